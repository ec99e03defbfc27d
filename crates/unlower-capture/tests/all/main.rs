//! Recording in a real Chromium, and reading what it wrote.
#![allow(clippy::unwrap_used, clippy::panic)]

mod calls;
mod files;
mod released;
mod runs;
mod support;
