//! The `dropsolve` command.

fn main() -> std::process::ExitCode {
    dropsolve::command_line()
}
