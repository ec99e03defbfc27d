//! The `unlower` command.

/// It uses huge pages where it can. Page faults are otherwise a fifth of the time for a large module.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    unlower::main()
}
