//! Writes the man pages into the directory given: `cargo run --example man DIR`.

fn main() -> std::io::Result<()> {
    let directory = std::env::args_os().nth(1).unwrap_or_else(|| ".".into());
    clap_mangen::generate_to(factsd::command(), directory)
}
