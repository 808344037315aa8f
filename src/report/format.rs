//! Every form that a command's output can take. Each command has some of them.

#[derive(Clone, Copy, Debug, Eq, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    Xlsx,
    #[value(alias = "htm")]
    Html,
    Sarif,
    #[value(alias = "xml")]
    Junit,
    Github,
    Gitlab,
    #[value(alias = "prom")]
    Prometheus,
    /// The ids of the tickets, one a line
    Tickets,
    /// For `--limit @FILE`: prints `!all` if nothing matches, since an empty file would mean every host
    Limit,
}
