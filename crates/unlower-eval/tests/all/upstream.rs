//! The upstream mapping.
