//! The hlo mapping.
