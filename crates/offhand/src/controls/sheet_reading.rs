//! What a spreadsheet's tree does not tell of its cells: how it shows them, and all of a formula. In most apps both take keys.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Clip, ClipKind, Code, Deadline, Error, Key, Limits, Node, Result, Traits};

use super::choices::OPEN_TIME;
use super::keys::{editing, keys_on, press};
use super::sheet_direct::shown_text;
use super::sheet_ranges::{requiring, select_area};
use crate::action::acting::Acting;
use crate::context::Context;
use crate::desktop::search::Search;
use crate::ipc::options::{DEFAULT_TIMEOUT, LONG_TIMEOUT};
use crate::tree::area::Area;
use crate::tree::view::{ElementRef, View};

const MAX_FORMULA_CELLS: usize = 5000;
/// The most cells that are asked one by one how they are shown.
const MAX_SHOWN_CELLS: usize = 5000;
/// The most formulas that are opened to be read whole.
const MAX_OPENED: usize = 200;
const COPY_TIME: Duration = Duration::from_secs(3);

fn begin<'a>(cx: &'a Context, sheet: &ElementRef) -> Result<(Acting<'a>, ElementRef)> {
    Acting::begin(cx.actor, &mut Search::new(&cx.presenter.element(sheet).reference, &|_| true)?)
}

/// Opens a cell's editor, reads it, and closes it without a change.
fn read_editor(acting: &mut Acting, cell: &ElementRef) -> Result<Option<String>> {
    let start = cell.description.trim_end_matches('…');
    let closed = acting.latest.clone();
    let editor = |view: &Arc<View>| {
        view.all().find(|editor| closed.get(&editor.id).is_none() && editor.text().starts_with(start))
    };
    acting.send("read a formula", &[keys_on(cell, [press(Key::Function(2))])])?;
    let view = acting.observe(OPEN_TIME, |view| Ok(editor(view).is_some()));
    acting.send_input("close the cell's editor", cell.window(), vec![press(Key::Escape)])?;
    let formula = editor(&view?).map(|editor| editor.text().to_owned());
    acting.look()?;
    Ok(formula)
}

/// The cells of an area, with its formula for each that has one. One that could not be read whole ends in `…`.
pub(crate) fn formulas(cx: &Context, sheet: &ElementRef, area: &Area) -> Result<Vec<Vec<String>>> {
    if area.rows.len() * area.columns.len() > MAX_FORMULA_CELLS {
        let message = format!("the formulas of at most {MAX_FORMULA_CELLS} cells are read at once");
        return Err(Error::invalid(message, "give a smaller --range"));
    }
    cx.call.extend_deadline(LONG_TIMEOUT);
    let rows = cx.reader.rows(&sheet.id, area.rows.clone(), area.columns.clone())?;
    if sheet.has(Traits::DIRECT_CELLS) {
        let content =
            |cell: &Node| if cell.description.is_empty() { cell.text().into() } else { cell.description.clone() };
        return Ok(rows.iter().map(|row| row.children.iter().map(content).collect()).collect());
    }
    let cells = rows.iter().flat_map(|row| row.children.iter().map(move |cell| (row, cell)));
    let limits = Limits { required_rows: requiring(sheet, cells), nodes: 100_000, ..Limits::default() };
    let view = cx.reader.read(&sheet.view.root, limits)?;

    let is_cut =
        |cell: &ElementRef| cell.is_sheet_cell() && cell.has(Traits::REQUIRED_ROW) && cell.description.ends_with('…');
    let cut: Vec<ElementRef> = view.all().filter(is_cut).take(MAX_OPENED).collect();
    let mut whole = HashMap::new();
    if !cut.is_empty() && !cx.call.policy.is_read_only() {
        let (mut acting, _) = begin(cx, sheet)?;
        for cell in &cut {
            cx.call.extend_deadline(DEFAULT_TIMEOUT);
            whole.extend(read_editor(&mut acting, cell)?.map(|formula| (&cell.id, formula)));
        }
    }
    let content = |cell: &Node| match view.get(&cell.id).filter(|full| full.description.starts_with('=')) {
        Some(full) => whole.get(&cell.id).unwrap_or(&full.description).clone(),
        None => cell.text().to_owned(),
    };
    Ok(rows.iter().map(|row| row.children.iter().map(content).collect()).collect())
}

/// The cells of an area as the sheet shows them.
pub(crate) fn shown(cx: &Context, sheet: &ElementRef, area: &Area) -> Result<Vec<Vec<String>>> {
    let is_direct = sheet.has(Traits::DIRECT_CELLS);
    if is_direct && area.rows.len() * area.columns.len() > MAX_SHOWN_CELLS {
        let message = format!("at most {MAX_SHOWN_CELLS} cells of this app are read as they are shown at once");
        return Err(Error::invalid(message, "give a smaller --range"));
    }
    let own_rows = cx.reader.rows(&sheet.id, area.rows.clone(), area.columns.clone())?;
    let ask = |row: &Node| {
        cx.call.extend_deadline(LONG_TIMEOUT);
        row.children.iter().map(|cell| shown_text(cx, cell)).collect()
    };
    let mut rows = if is_direct { own_rows.iter().map(ask).collect::<Result<_>>()? } else { copied(cx, sheet, area)? };
    // A format may hide from a mask what the cell's own text shows it.
    for (text, cell) in rows.iter_mut().flatten().zip(own_rows.iter().flat_map(|row| &row.children)) {
        if cell.masked != 0 {
            *text = "*".repeat(text.chars().count());
        }
    }
    Ok(rows)
}

/// The same from an app that tells it only to the clipboard, which is put back afterwards.
fn copied(cx: &Context, sheet: &ElementRef, area: &Area) -> Result<Vec<Vec<String>>> {
    let (mut acting, sheet) = begin(cx, sheet)?;
    let mut borrowed = cx.clipboard_writer.borrow("")?;
    borrowed.copier = Some(sheet.window().app.clone());
    select_area(cx, &mut acting, &sheet, area)?;
    acting.send_input("copy the cells", sheet.window(), vec![editing(&sheet, Key::Char('c'))])?;
    cx.call.wait_for("the app to put the cells on the clipboard");
    let copied = cx.call.retry(Deadline::after(COPY_TIME), || {
        if cx.clipboard.state()?.from != borrowed.copier {
            let error = Error::new(Code::NoEffect, "the app did not copy the cells", "take a `shot` of them");
            return Ok(Err((error, sheet.window().pid)));
        }
        cx.clipboard.read(ClipKind::Text).map(Ok)
    });
    // Escape ends the copying, or the next Enter would paste.
    acting.send_input("end the copying", sheet.window(), vec![press(Key::Escape)])?;
    let Clip::Text(text) = copied? else { return Err(Error::internal("the clipboard gave no text")) };
    let rows: Vec<Vec<String>> =
        text.lines().map(|line| line.split('\t').map(|cell| cx.privacy.mask(cell)).collect()).collect();
    if rows.len() != area.rows.len() || rows.iter().any(|row| row.len() != area.columns.len()) {
        let message = "the range has filtered rows, or cells with line breaks, so its copy has another shape";
        return Err(Error::unsupported(message, "read a range without those"));
    }
    Ok(rows)
}
