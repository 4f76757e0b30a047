//! The `dropsolve` command.

fn main() -> std::process::ExitCode {
    dropsolve::cli::main().into()
}
