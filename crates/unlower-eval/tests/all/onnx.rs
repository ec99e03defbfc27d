//! The onnx mapping.
