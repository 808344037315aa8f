//! Values, and pure readers of text. None of them touches a file, a process or the clock.

pub mod cause;
pub mod conventional;
pub mod date;
mod days;
pub mod diagnose;
pub mod document;
pub mod encoding;
pub mod fact;
pub mod facter;
pub mod hash;
pub mod ini;
pub mod jinja;
pub mod json;
pub mod lines;
pub mod python;
pub mod quantity;
pub mod scalar;
pub mod secret;
pub mod shell;
pub mod skim;
pub mod text;
pub mod time;
pub mod value;
pub mod window;
pub mod words;
pub mod yaml;
pub mod zone;
