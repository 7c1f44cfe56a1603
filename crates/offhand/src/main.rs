//! The `offhand` executable.

fn main() -> std::process::ExitCode {
    offhand::cli::main()
}
