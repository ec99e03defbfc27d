//! The `unlower` command.

fn main() -> std::process::ExitCode {
    unlower::main()
}
