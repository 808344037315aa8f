//! Tables as an `.xlsx` workbook, with real dates and filters. Users' text is never a formula.

use std::io::{self, Write};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use rust_xlsxwriter::{ExcelDateTime, Format, FormatAlign, Url, Workbook, Worksheet, XlsxError};

use super::document::{Cover, Section};
use super::table::{Cell, Table};
use crate::parse::text::printable;

/// Excel's limit for a cell is 32,767 units of UTF-16, and a character may take two.
const MOST_CHARACTERS: usize = 16_000;
const MOST_ROWS: usize = 1_000_000;
const WIDEST_COLUMN: usize = 60;
const WIDTHS_OF_THE_COVER: [usize; 3] = [26, 12, 100];
const HEIGHT_OF_A_LINE: f64 = 15.0;

struct Formats {
    heading: Format,
    title: Format,
    /// A cell of this format stays text when someone edits it.
    text: Format,
    number: Format,
    day: Format,
    time: Format,
}

/// The cover, which is written from top to bottom.
struct CoverSheet<'a> {
    worksheet: &'a mut Worksheet,
    formats: &'a Formats,
    row: u32,
}

pub fn write(sheets: &[Table], out: &mut dyn Write) -> io::Result<()> {
    save(out, |workbook, formats| {
        sheets.iter().try_for_each(|sheet| add_sheets(workbook, sheet.name, sheet, formats))
    })
}

pub fn write_with_cover(cover: &Cover, sections: &[Section], out: &mut dyn Write) -> io::Result<()> {
    save(out, |workbook, formats| {
        CoverSheet { worksheet: workbook.add_worksheet(), formats, row: 0 }.fill(cover, sections)?;
        sections.iter().try_for_each(|section| add_sheets(workbook, section.title, &section.table, formats))
    })
}

fn save(
    out: &mut dyn Write,
    fill: impl FnOnce(&mut Workbook, &Formats) -> Result<(), XlsxError>,
) -> io::Result<()> {
    let cell = Format::new().set_align(FormatAlign::Top);
    let formats = Formats {
        heading: Format::new().set_bold().set_font_size(14),
        title: cell.clone().set_bold(),
        text: cell.clone().set_num_format("@").set_text_wrap(),
        number: cell.clone().set_align(FormatAlign::Left),
        day: cell.clone().set_num_format("yyyy-mm-dd").set_align(FormatAlign::Left),
        time: cell.set_num_format("yyyy-mm-dd hh:mm \"UTC\"").set_align(FormatAlign::Left),
    };
    let mut workbook = Workbook::new();
    let bytes = fill(&mut workbook, &formats).and_then(|()| workbook.save_to_buffer());
    out.write_all(&bytes.map_err(|error| io::Error::other(format!("cannot make the workbook: {error}")))?)
}

/// On paper a sheet is one page wide, and has its name and the page's number at the foot.
fn set_up<'a>(worksheet: &'a mut Worksheet, name: &str) -> Result<&'a mut Worksheet, XlsxError> {
    Ok(worksheet
        .set_name(name)?
        .set_landscape()
        .set_print_fit_to_pages(1, 0)
        .set_footer("&L&A&RPage &P of &N"))
}

/// A table that is too long for one sheet goes on in `Name 2`.
fn add_sheets(
    workbook: &mut Workbook,
    name: &str,
    table: &Table,
    formats: &Formats,
) -> Result<(), XlsxError> {
    let (titles, rows) = (table.names(), Vec::from_iter(table.data()));
    let mut parts = rows.chunks(MOST_ROWS);
    fill(workbook.add_worksheet(), name, &titles, parts.next().unwrap_or_default(), formats)?;
    (2..).zip(parts).try_for_each(|(number, rows)| {
        fill(workbook.add_worksheet(), &format!("{name} {number}"), &titles, rows, formats)
    })
}

fn fill(
    worksheet: &mut Worksheet,
    name: &str,
    titles: &[&str],
    rows: &[Vec<&Cell>],
    formats: &Formats,
) -> Result<(), XlsxError> {
    set_up(worksheet, name)?.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
    for (column, title) in (0..).zip(titles) {
        worksheet.write_string_with_format(0, column, *title, &formats.title)?;
        let lengths = rows.iter().map(|row| row[usize::from(column)].to_text().chars().count());
        let widest = if titles.len() == 1 { 3 * WIDEST_COLUMN } else { WIDEST_COLUMN };
        // The filter's button needs room beside the title.
        let width = lengths.fold(title.len() + 2, usize::max).min(widest) + 2;
        worksheet.set_column_width(column, width as f64)?;
    }
    for (row, cells) in (1..).zip(rows) {
        for (column, cell) in (0..).zip(cells) {
            write_cell(worksheet, row, column, cell, formats)?;
        }
    }
    worksheet.autofilter(0, 0, rows.len() as u32, titles.len() as u16 - 1)?;
    Ok(())
}

impl CoverSheet<'_> {
    fn fill(mut self, cover: &Cover, sections: &[Section]) -> Result<(), XlsxError> {
        set_up(self.worksheet, "Cover")?.set_screen_gridlines(false);
        for (column, width) in (0..).zip(WIDTHS_OF_THE_COVER) {
            self.worksheet.set_column_width(column, width as f64)?;
        }
        self.heading(&cover.title)?;
        cover.terms.iter().try_for_each(|(label, words)| self.sentence(label, words))?;

        self.heading("Counts")?;
        for tally in &cover.counts {
            self.worksheet.write_string_with_format(self.row, 0, tally.title, &self.formats.title)?;
            self.number(tally.total(), "")?;
            for (state, number) in tally.by_state.iter().filter(|_| tally.by_state.len() > 1) {
                self.worksheet.write_string_with_format(self.row, 0, *state, &Format::new().set_indent(2))?;
                self.number(*number, "")?;
            }
        }

        self.heading("Sheets, with their numbers of rows")?;
        for Section { title, about, table, if_empty, .. } in sections {
            self.worksheet.write_url(
                self.row,
                0,
                Url::new(format!("internal:'{title}'!A1")).set_text(*title),
            )?;
            self.number(table.len(), if table.is_empty() { if_empty } else { about })?;
        }
        for (heading, lines) in [("Coverage", &cover.coverage), ("Judged by", &cover.judged_by)] {
            self.heading(heading)?;
            lines.iter().try_for_each(|line| self.sentence("", line))?;
        }
        Ok(())
    }

    fn heading(&mut self, words: &str) -> Result<(), XlsxError> {
        self.row += u32::from(self.row > 0);
        self.worksheet.write_string_with_format(self.row, 0, words, &self.formats.heading)?;
        self.row += 1;
        Ok(())
    }

    fn number(&mut self, number: usize, note: &str) -> Result<(), XlsxError> {
        write_cell(self.worksheet, self.row, 1, &Cell::count(number), self.formats)?;
        self.worksheet.write_string(self.row, 2, note)?;
        self.row += 1;
        Ok(())
    }

    /// It runs on over the columns beside it. A spreadsheet does not make room for the lines of such a cell itself.
    fn sentence(&mut self, label: &str, words: &str) -> Result<(), XlsxError> {
        let (first, words) = (usize::from(!label.is_empty()), fitted(words));
        let lines = words.chars().count().div_ceil(WIDTHS_OF_THE_COVER[first..].iter().sum::<usize>() - 10);
        self.worksheet.write_string_with_format(self.row, 0, label, &self.formats.title)?;
        self.worksheet.merge_range(self.row, first as u16, self.row, 2, &words, &self.formats.text)?;
        self.worksheet.set_row_height(self.row, lines.clamp(1, 27) as f64 * HEIGHT_OF_A_LINE)?;
        self.row += 1;
        Ok(())
    }
}

fn fitted(text: &str) -> String {
    let text = printable(text);
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}... (the rest is in JSON)", &text[..end]),
        None => text.into(),
    }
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
        Cell::Number(number) => {
            return worksheet
                .write_number_with_format(row, column, *number as f64, &formats.number)
                .map(drop);
        }
        Cell::Text(_) | Cell::List(_) => None,
        Cell::Day(day) => excel_day(*day).map(|day| (day, &formats.day)),
        Cell::Time(time) => excel_time(*time).map(|time| (time, &formats.time)),
    };
    if let Some((date, format)) = date {
        return worksheet.write_datetime_with_format(row, column, date, format).map(drop);
    }
    worksheet.write_string_with_format(row, column, fitted(&cell.to_text()), &formats.text).map(drop)
}

/// None before 1900, where Excel's dates begin.
fn excel_day(day: Date) -> Option<ExcelDateTime> {
    ExcelDateTime::from_ymd(day.year().try_into().ok()?, day.month() as u8, day.day() as u8).ok()
}

fn excel_time(time: Timestamp) -> Option<ExcelDateTime> {
    let time = Offset::UTC.to_datetime(time);
    excel_day(time.date())?.and_hms(time.hour() as u16, time.minute() as u8, time.second()).ok()
}
