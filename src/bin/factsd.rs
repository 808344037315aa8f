fn main() -> std::process::ExitCode {
    factsd::run()
}
