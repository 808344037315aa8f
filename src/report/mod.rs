//! Every output format. Each is given hosts one at a time, so none needs the fleet in memory.

pub mod ci;
pub mod explain;
mod grouped;
pub mod guard;
pub mod html;
pub mod json;
pub mod prometheus;
pub mod register;
pub mod table;
pub mod text;

use std::io::{self, Write};

use crate::audit::{HostReport, Summary};

pub trait Report {
    fn add(&mut self, report: &HostReport, out: &mut dyn Write) -> io::Result<()>;
    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()>;
}
