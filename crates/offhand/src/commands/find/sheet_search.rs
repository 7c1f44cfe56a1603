//! Searching a spreadsheet beyond the corner that a reading holds.

use offhand_core::{ChildAt, Deadline, Node, Result, cell_address};

use crate::context::Context;
use crate::controls::sheet_ranges::requiring;
use crate::desktop::reader::rows_per_chunk;
use crate::desktop::sheet_extent::data_extent;
use crate::text::names;
use crate::tree::view::ElementRef;

/// The most matches that are read in full. The others are only counted.
const MAX_KEPT: usize = 200;

/// What a search of a sheet's data has found.
pub(super) struct SheetSearch {
    /// What a reading needs to have the best matches.
    pub required_rows: Vec<ChildAt>,
    pub matches: usize,
    /// The cells that were searched, as a range.
    pub range: String,
}

/// Searches from the top until the data ends or the time is up. None if the sheet is empty.
pub(super) fn search(cx: &Context, sheet: &ElementRef, wanted: &str, until: Deadline) -> Result<Option<SheetSearch>> {
    let extent = data_extent(cx.reader, sheet)?;
    if extent.rows == 0 {
        return Ok(None);
    }
    // Each cell with its row.
    let mut kept: Vec<(Node, Node)> = Vec::new();
    let mut matches = 0;
    let mut searched = 0;
    while searched < extent.rows && (searched == 0 || !until.passed()) {
        let end = extent.rows.min(searched + rows_per_chunk(extent.columns));
        for mut row in cx.reader.rows(&sheet.id, searched..end, 0..extent.columns)? {
            for cell in std::mem::take(&mut row.children) {
                if names::contains(cell.text(), wanted) {
                    matches += 1;
                    kept.push((row.clone(), cell));
                }
            }
        }
        kept.sort_by_cached_key(|(_, cell)| names::normal(cell.text()) != wanted);
        kept.truncate(MAX_KEPT);
        searched = end;
    }
    Ok(Some(SheetSearch {
        required_rows: requiring(sheet, kept.iter().map(|(row, cell)| (row, cell))),
        matches,
        range: format!("A1:{}", cell_address(searched - 1, extent.columns - 1)),
    }))
}
