//! Users' text, in an element or an attribute.

use std::fmt::{self, Write};

use crate::parse::text::printable;

pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for character in printable(self.0).chars() {
            match character {
                '<' => out.write_str("&lt;")?,
                '>' => out.write_str("&gt;")?,
                '&' => out.write_str("&amp;")?,
                '"' => out.write_str("&quot;")?,
                _ => out.write_char(character)?,
            }
        }
        Ok(())
    }
}
