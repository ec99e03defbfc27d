//! The tosa mapping.
