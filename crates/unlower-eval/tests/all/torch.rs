//! The torch mapping.
