//! The `unlower` command.

/// It is quicker with small objects, and uses freed memory again instead of faulting in new pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    unlower::main()
}
