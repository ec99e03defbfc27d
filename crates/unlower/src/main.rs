//! The `unlower` command.

/// Reading a large module is mostly page faults, and this allocator asks the system for large pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    unlower::main()
}
