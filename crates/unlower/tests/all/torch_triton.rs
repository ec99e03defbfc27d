//! torch_triton
