//! The binary. All of it is in the library's `cli` module.

fn main() -> std::process::ExitCode {
    robotest::run_cli()
}
