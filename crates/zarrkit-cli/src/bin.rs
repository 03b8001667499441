//! The `zarrkit` binary.

fn main() -> std::process::ExitCode {
    zarrkit_cli::run(std::env::args_os()).into()
}
