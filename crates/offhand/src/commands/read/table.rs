//! Reading the cells of a table, a list or a spreadsheet.

use offhand_core::{Error, Grid, Result, Traits, cell_address};

use super::paging::Page;
use crate::context::Context;
use crate::controls::sheet_reading::{formulas, shown};
use crate::desktop::reader::rows_per_chunk;
use crate::desktop::sheet_extent::data_extent;
use crate::tree::area::Area;
use crate::tree::distill::tables::cell_texts;
use crate::tree::view::ElementRef;

const PAGE_CELLS: usize = 400;
/// The most of one reply.
const MAX_CELLS: usize = 1_000_000;
const MAX_COLUMNS: usize = 256;
/// The corner of a spreadsheet that is read unless a range is given.
const SHEET_ROWS: usize = 200;
const SHEET_COLUMNS: usize = 26;

impl Area {
    /// Narrows it to one page, and gives the note that leads to the next.
    fn turn_to_page(&mut self, number: usize) -> Result<Option<String>> {
        let rows_per_page = (PAGE_CELLS / self.columns.len().max(4)).max(10);
        let page = Page::of(number, self.rows.len().div_ceil(rows_per_page))?;
        let start = self.rows.start + page.index * rows_per_page;
        self.rows = start..self.rows.end.min(start + rows_per_page);
        Ok(page.note)
    }

    fn check_size(&self) -> Result<()> {
        if self.columns.len() > MAX_COLUMNS || self.rows.len().saturating_mul(self.columns.len()) > MAX_CELLS {
            let message = "one read gives at most 256 columns and a million cells";
            return Err(Error::invalid(message, "read it in parts, with --rows or --range"));
        }
        Ok(())
    }

    /// Those cells of a whole row that lie in its columns.
    fn cut(&self, cells: Vec<String>) -> Vec<String> {
        cells.into_iter().take(self.columns.end).skip(self.columns.start).collect()
    }
}

/// What was read of a table.
pub(super) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// Whether this is all of what was asked for.
    pub is_exact: bool,
    pub notes: Vec<String>,
}

impl Table {
    fn note_inexact(&mut self, why: &str) {
        self.is_exact = false;
        self.notes.push(why.into());
    }

    /// Drops the empty columns at the right of a spreadsheet's corner, and the empty rows at its end unless they were
    /// asked for.
    fn trim_sheet(&mut self, area: &Area, asked: Option<&Area>, page: Option<usize>) {
        let used = |row: &Vec<String>| row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let width = self.rows.iter().map(used).max().unwrap_or(0);
        // What touches the edge of the corner may go on beyond it.
        let may_go_on_below = asked.is_none() && page.is_none() && self.rows.last().is_some_and(|last| used(last) > 0);
        if width >= SHEET_COLUMNS || may_go_on_below {
            self.is_exact = false;
        }

        if asked.is_none() {
            let height = self.rows.iter().rposition(|row| used(row) > 0).map_or(0, |last| last + 1);
            self.rows.truncate(height);
        }
        for row in &mut self.rows {
            row.truncate(width);
        }
        let rows = format!("rows {} to {}", area.rows.start + 1, area.rows.end);
        self.notes.push(format!("only columns A to Z, {rows} were looked at; use --range for others"));
    }
}

/// What is read of each cell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CellForm {
    Value,
    Formula,
    Shown,
}

/// Reads cells of a spreadsheet in one of the forms that its tree does not have. Without an area it is all of the data.
pub(super) fn read_sheet(cx: &Context, sheet: &ElementRef, asked: Option<Area>, form: CellForm) -> Result<Table> {
    let is_guessed = asked.as_ref().is_none_or(|area| area.columns.end == usize::MAX);
    let area = match asked {
        Some(area) if area.columns.end < usize::MAX => area,
        asked => {
            let extent = data_extent(cx.reader, sheet)?;
            let rows = asked.map_or(0..usize::MAX, |asked| asked.rows);
            Area { rows: rows.start..rows.end.min(extent.rows).max(rows.start + 1), columns: 0..extent.columns.max(1) }
        }
    };
    area.check_size()?;
    let rows = if form == CellForm::Formula { formulas(cx, sheet, &area)? } else { shown(cx, sheet, &area)? };
    let mut read = Table { header: Vec::new(), rows, is_exact: true, notes: Vec::new() };
    if is_guessed {
        let end = cell_address(area.rows.end - 1, area.columns.end - 1);
        read.notes.push(format!("only the data up to {end} was looked at; use --range for other cells"));
    }
    if form == CellForm::Formula && read.rows.iter().flatten().any(|cell| cell.starts_with('=') && cell.ends_with('…'))
    {
        read.note_inexact("the app has cut the formulas that end in …");
    }
    Ok(read)
}

/// Reads the area that is asked for, or else all of a table and the corner of a spreadsheet.
pub(super) fn read_table(
    cx: &Context,
    table: &ElementRef,
    grid: &Grid,
    asked: Option<Area>,
    page: Option<usize>,
) -> Result<Table> {
    let asked = asked.as_ref();
    let scan = cx.lists.read_all(table, asked.map_or(usize::MAX, |asked| asked.rows.end))?;
    let mut grid = grid.clone();
    if let Some(scan) = &scan {
        cx.lists.scroll(table, scan.original_position)?;
        grid.rows = scan.rows.len();
    }

    let mut area = area_to_read(table, &grid, asked)?;
    let mut notes = Vec::new();
    if let Some(number) = page {
        notes.extend(area.turn_to_page(number)?);
    }
    area.check_size()?;
    let rows = match &scan {
        Some(scan) => scan.rows[area.rows.clone()].iter().map(|row| area.cut(cell_texts(&row.node))).collect(),
        None => read_rows(cx, table, &area)?,
    };

    let mut read = Table { header: area.cut(grid.header), rows, is_exact: true, notes };
    if read.rows.len() != area.rows.len() {
        read.note_inexact("the table changed while it was read; read it again");
    }
    if is_sheet_corner(table, asked) {
        read.trim_sheet(&area, asked, page);
    }
    if table.has(Traits::PARTIAL) {
        match scan {
            None => read.note_inexact("the app exposes only the rows near those in view"),
            Some(scan) if !scan.is_exact => read.note_inexact("rows that read the same may be miscounted"),
            Some(_) => {}
        }
    }
    Ok(read)
}

/// Whether it is a spreadsheet, and no columns are asked for.
fn is_sheet_corner(table: &ElementRef, asked: Option<&Area>) -> bool {
    table.has(Traits::SHEET) && asked.is_none_or(|asked| asked.columns.end == usize::MAX)
}

/// What is asked for, with its ends inside the table.
fn area_to_read(table: &ElementRef, grid: &Grid, asked: Option<&Area>) -> Result<Area> {
    let mut area = match asked {
        Some(asked) if asked.rows.start >= grid.rows || asked.columns.start >= grid.columns => {
            let size = format!("{} rows and {} columns can be read", grid.rows, grid.columns);
            return Err(Error::invalid("that lies beyond the table", size));
        }
        Some(asked) => asked.clone(),
        None if table.has(Traits::SHEET) => Area { rows: 0..SHEET_ROWS, columns: 0..usize::MAX },
        None => Area { rows: 0..usize::MAX, columns: 0..usize::MAX },
    };
    let columns = if is_sheet_corner(table, asked) { SHEET_COLUMNS } else { grid.columns };
    area.rows.end = area.rows.end.min(grid.rows);
    area.columns.end = area.columns.end.min(columns);
    Ok(area)
}

fn read_rows(cx: &Context, table: &ElementRef, area: &Area) -> Result<Vec<Vec<String>>> {
    let Area { rows, columns } = area;
    let known: Vec<ElementRef> = table.parts().filter(|part| part.role.is_item()).collect();
    if table.unread == 0 && !table.has(Traits::SHEET) {
        let wanted = known.iter().take(rows.end).skip(rows.start);
        return Ok(wanted.map(|row| area.cut(cell_texts(&row.subtree()))).collect());
    }

    // Rows lie in a native container of their own, or after the header.
    let first_row = if table.has(Traits::SHEET) { None } else { known.first() };
    let body = first_row.map_or(&table.id, |row| &row.parent);
    let offset = first_row.map_or(0, |row| row.index);
    let rows_per_chunk = rows_per_chunk(columns.len());
    let mut cells = Vec::new();
    for start in rows.clone().step_by(rows_per_chunk) {
        let end = rows.end.min(start + rows_per_chunk);
        let chunk = cx.reader.rows(body, offset + start..offset + end, columns.clone())?;
        for row in chunk.iter().filter(|row| row.role.is_item()) {
            // A back end may give all columns, whichever were asked for.
            let is_whole_row = row.children.first().is_none_or(|cell| cell.index < columns.start)
                || row.children.len() > columns.len();
            cells.push(if is_whole_row { area.cut(cell_texts(row)) } else { cell_texts(row) });
        }
    }
    Ok(cells)
}
