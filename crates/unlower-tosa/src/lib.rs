//! TOSA flatbuffers.
