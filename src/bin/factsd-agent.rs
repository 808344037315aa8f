fn main() -> std::process::ExitCode {
    factsd::run_agent()
}
