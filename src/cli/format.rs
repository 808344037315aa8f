//! The flag `--format`, which takes only the formats that its command has.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::report::format::Format;

pub const FORMAT_HELP: &str =
    "The form of the output [default: the one that the extension of -o names, or text]";
pub const TEXT_OR_JSON: &[Format] = &[Format::Text, Format::Json];
pub const TABLES: &[Format] =
    &[Format::Text, Format::Json, Format::Csv, Format::Markdown, Format::Xlsx, Format::Tickets];

pub fn one_of(formats: &[Format]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(formats.iter().filter_map(Format::to_possible_value))
        .try_map(|name| Format::from_str(&name, false))
}
