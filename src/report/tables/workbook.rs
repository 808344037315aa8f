//! Tables as an `.xlsx` workbook, with real dates and filters. Users' text is never a formula.

use std::io::{self, Write};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::table::{Cell, Table};
use crate::parse::text::printable;

/// Excel's limit for a cell is 32,767 units of UTF-16, and a character may take two.
const MOST_CHARACTERS: usize = 16_000;
const WIDEST_COLUMN: usize = 60;

struct Formats {
    title: Format,
    /// A cell of this format stays text when someone edits it.
    text: Format,
    day: Format,
    time: Format,
}

pub fn write(sheets: &[Table], out: &mut dyn Write) -> io::Result<()> {
    let bytes =
        build(sheets).map_err(|error| io::Error::other(format!("cannot make the workbook: {error}")))?;
    out.write_all(&bytes)
}

fn build(sheets: &[Table]) -> Result<Vec<u8>, XlsxError> {
    let formats = Formats {
        title: Format::new().set_bold(),
        text: Format::new().set_num_format("@"),
        day: Format::new().set_num_format("yyyy-mm-dd"),
        time: Format::new().set_num_format("yyyy-mm-dd hh:mm \"UTC\""),
    };
    let mut workbook = Workbook::new();
    for sheet in sheets {
        fill(workbook.add_worksheet(), sheet, &formats)?;
    }
    workbook.save_to_buffer()
}

fn fill(worksheet: &mut Worksheet, sheet: &Table, formats: &Formats) -> Result<(), XlsxError> {
    let (titles, rows) = (sheet.names(), Vec::from_iter(sheet.data()));
    worksheet.set_name(sheet.name)?.set_freeze_panes(1, 0)?;
    for (column, title) in (0..).zip(&titles) {
        worksheet.write_string_with_format(0, column, *title, &formats.title)?;
        let lengths = rows.iter().map(|row| row[usize::from(column)].to_text().chars().count());
        let widest = if titles.len() == 1 { 3 * WIDEST_COLUMN } else { WIDEST_COLUMN };
        // The filter's button needs room beside the title.
        let width = lengths.fold(title.len() + 2, usize::max).min(widest) + 2;
        worksheet.set_column_width(column, width as f64)?;
    }
    for (row, cells) in (1..).zip(&rows) {
        for (column, cell) in (0..).zip(cells) {
            write_cell(worksheet, row, column, cell, formats)?;
        }
    }
    worksheet.autofilter(0, 0, rows.len() as u32, titles.len() as u16 - 1)?;
    Ok(())
}

fn write_cell(
    worksheet: &mut Worksheet,
    row: u32,
    column: u16,
    cell: &Cell,
    formats: &Formats,
) -> Result<(), XlsxError> {
    let date = match cell {
        Cell::Empty => return Ok(()),
        Cell::Number(number) => return worksheet.write_number(row, column, *number as f64).map(drop),
        Cell::Text(_) => None,
        Cell::Day(day) => excel_day(*day).map(|day| (day, &formats.day)),
        Cell::Time(time) => excel_time(*time).map(|time| (time, &formats.time)),
    };
    if let Some((date, format)) = date {
        return worksheet.write_datetime_with_format(row, column, date, format).map(drop);
    }
    let text: String = printable(&cell.to_text()).chars().take(MOST_CHARACTERS).collect();
    worksheet.write_string_with_format(row, column, text, &formats.text).map(drop)
}

/// None before 1900, where Excel's dates begin.
fn excel_day(day: Date) -> Option<ExcelDateTime> {
    ExcelDateTime::from_ymd(day.year().try_into().ok()?, day.month() as u8, day.day() as u8).ok()
}

fn excel_time(time: Timestamp) -> Option<ExcelDateTime> {
    let time = Offset::UTC.to_datetime(time);
    excel_day(time.date())?.and_hms(time.hour() as u16, time.minute() as u8, time.second()).ok()
}
