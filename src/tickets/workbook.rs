//! The rows of an `.xlsx` workbook, as text.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use calamine::{DataRef, Reader, SheetType, Xlsx};

use super::table::Row;

/// For the workbook unpacked, and for its cells once each has its own copy of a shared string.
const MOST_BYTES: usize = 256 << 20;
const TOO_LARGE: &str = "it unpacks to more than 256 MiB";

pub fn sheets(bytes: &[u8]) -> Result<Vec<Vec<Row>>> {
    let unreadable = "it is not an .xlsx workbook that can be read; save it as .xlsx or CSV";
    let unpacked = zip::ZipArchive::new(Cursor::new(bytes)).context(unreadable)?.decompressed_size();
    if unpacked.is_none_or(|size| size > MOST_BYTES as u128) {
        bail!(TOO_LARGE);
    }
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context(unreadable)?;
    let mut room = MOST_BYTES;
    let mut sheets = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet {
            sheets.push(rows(&mut workbook, &sheet.name, &mut room)?);
        }
    }
    Ok(sheets)
}

/// Cell by cell, since a single cell in a far corner would make a whole grid huge.
fn rows(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, room: &mut usize) -> Result<Vec<Row>> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    let mut rows = std::collections::BTreeMap::<u32, Row>::new();
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        let text = text_of(cell.get_value());
        *room = room.checked_sub(text.len()).context(TOO_LARGE)?;
        if !text.is_empty() {
            rows.entry(row).or_default().push((column as usize, text));
        }
    }
    Ok(rows.into_values().collect())
}

fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(_) | DataRef::Empty => String::new(),
    }
}
