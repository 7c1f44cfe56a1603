//! A table, whatever kind of file it has come from.

use std::collections::HashSet;

use offhand_core::{Error, Result};
use serde_json::{Map, Value};

use super::header::Wanted;
use super::limits::{MAX_CELLS, MAX_COLUMNS, MAX_ROWS, no_rows, too_large};
use super::result_columns::{is_result_header, restore_titles};
use crate::text::names::variable_key;

/// A row of a file that is not empty.
#[derive(Debug)]
pub(crate) struct Record {
    /// Its line in the file, or its row in the sheet.
    pub line: usize,
    pub cells: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Row {
    /// Its line in the file, or its row in the sheet.
    pub line: usize,
    /// As many as the header has.
    pub cells: Vec<String>,
    /// How many of them the file lacks.
    pub(super) missing: usize,
}

#[derive(Debug)]
pub(crate) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    pub separator: u8,
    /// The line and column of each cell in which a workbook has a number, and no text. Its decimal mark is the point.
    pub numeric: HashSet<(usize, usize)>,
    /// What was assumed in reading it.
    pub note: Option<String>,
}

pub(crate) fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

impl Table {
    /// Makes a table of the records that follow a header.
    pub(super) fn assemble(
        titles: Vec<String>,
        records: impl Iterator<Item = Result<Record>>,
        wanted: &Wanted,
    ) -> Result<Self> {
        let mut header: Vec<String> = titles.iter().map(|title| title.trim().to_owned()).collect();
        header.truncate(header.iter().rposition(|title| !title.is_empty()).map_or(0, |last| last + 1));
        if header.len() > MAX_COLUMNS {
            return Err(too_large());
        }
        if is_result_header(&header) {
            restore_titles(&mut header);
        }
        wanted.check_header(&header)?;
        // With a space after each separator, the header has them too.
        let is_padded = titles.len() > 1 && titles[1..].iter().all(|title| title.starts_with(' '));
        let mut rows = Vec::new();
        for record in records {
            let Record { line, mut cells } = record?;
            if cells == titles {
                continue;
            }
            if !cells.iter().skip(titles.len()).all(|cell| is_blank(cell)) {
                return Err(Error::invalid(
                    format!("line {line} has {} cells, and the header {}", cells.len(), header.len()),
                    "give each row a cell for each column, and quote a cell that holds the separator",
                ));
            }
            if rows.len() == MAX_ROWS || rows.len() * header.len() > MAX_CELLS {
                return Err(too_large());
            }
            let missing = header.len().saturating_sub(cells.len());
            cells.resize(header.len(), String::new());
            if is_padded {
                cells = cells.iter().map(|cell| cell.trim().to_owned()).collect();
            }
            rows.push(Row { line, cells, missing });
        }
        if rows.is_empty() {
            return Err(no_rows());
        }
        Ok(Self { header, rows, separator: b',', numeric: HashSet::new(), note: None })
    }

    /// A table of a program's own rows, which all have the same keys and only texts.
    pub fn of_records(records: &[Map<String, Value>]) -> Result<Self> {
        let first = records.first().ok_or_else(|| Error::invalid("there are no rows", "give at least one"))?;
        let header: Vec<String> = first.keys().cloned().collect();
        if records.len() > MAX_ROWS || header.len() > MAX_COLUMNS || records.len() * header.len() > MAX_CELLS {
            return Err(too_large());
        }
        let mut rows = Vec::new();
        for (line, record) in (1..).zip(records) {
            let cells: Option<Vec<String>> = header.iter().map(|key| Some(record.get(key)?.as_str()?.into())).collect();
            let Some(cells) = cells.filter(|cells| cells.len() == record.len()) else {
                let message = format!("row {line} has other keys than the first; nothing was run");
                return Err(Error::invalid(message, "give each row a text for each column"));
            };
            rows.push(Row { line, cells, missing: 0 });
        }
        Ok(Self { header, rows, separator: b',', numeric: HashSet::new(), note: None })
    }

    /// The column for a variable.
    pub fn column(&self, name: &str) -> Option<usize> {
        let wanted = variable_key(name);
        self.header.iter().position(|title| variable_key(title) == wanted)
    }

    /// The cells of a column that are filled.
    pub fn values(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row.cells[column].as_str()).filter(|cell| !is_blank(cell))
    }
}
