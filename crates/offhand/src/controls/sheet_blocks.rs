//! Entering a block of rows into a spreadsheet.
//!
//! An app that redraws for each cell takes minutes for a thousand, so the keys go in bursts. Only the keys that an open
//! editor takes keep their order then, which rules the arrows out. Enter is out too, since it would answer a dialog that
//! the app has opened for a cell. That leaves Tab and Shift+Enter, so the rows of a burst go from the bottom up.
//! Where even that would answer a dialog, each cell is read back before the next is typed.

use std::ops::Range;
use std::sync::Arc;

use offhand_core::{Chord, Code, Error, Input, Key, Limits, Modifiers, Node, Result, Retry, Role, Traits, quote};

use super::keys::{collapse_selection, editing, press};
use super::office::read_back;
use super::sheet_direct::{compare, set_cells};
use super::sheet_ranges::{requiring, select_area, sheet_of};
use super::text_fields::Typing;
use crate::action::acting::Acting;
use crate::action::observe::{Observed, ReadBack, VERIFY_TIME};
use crate::context::Context;
use crate::ipc::options::LONG_TIMEOUT;
use crate::reply::acted::Effect;
use crate::tree::area::Area;
use crate::tree::dialogs::dialogs;
use crate::tree::view::{ElementRef, View};

const MAX_CELLS: usize = 20_000;
const MAX_COLUMNS: usize = 256;
/// The most cells that are typed before they are read back. The first batch is one row, and each later one is longer.
const MAX_BATCH_CELLS: usize = 250;

/// A dialog that asks how to split a text offers at least this many separators. A warning has one check box at most.
const SEPARATORS: usize = 4;

/// The cells of tab-separated lines. The line break that ends a file begins no row.
fn parse(text: &str) -> Result<Vec<Vec<&str>>> {
    let lines = text.strip_suffix('\n').unwrap_or(text).split('\n');
    let rows: Vec<Vec<&str>> = lines.map(|line| line.split('\t').collect()).collect();
    if rows.iter().map(Vec::len).sum::<usize>() > MAX_CELLS || rows.iter().any(|row| row.len() > MAX_COLUMNS) {
        let message = format!("a block has at most {MAX_CELLS} cells and {MAX_COLUMNS} columns");
        return Err(Error::invalid(message, "enter it in parts"));
    }
    Ok(rows)
}

fn shifted(key: Key) -> Chord {
    Chord { modifiers: Modifiers::SHIFT, key }
}

/// The keys that open a cell's editor and leave this text in it.
fn keys_for(text: &str) -> Vec<Chord> {
    // A space would press a dialog's button, which one with Shift does not. Outside an editor that selects a row.
    let key = |c: char| if c == ' ' { shifted(Key::Char(c)) } else { Key::Char(c).into() };
    let mut keys = Vec::new();
    if text.is_empty() || text.starts_with(' ') {
        keys.extend([Key::Char('0'), Key::Backspace].map(Chord::from));
    }
    keys.extend(text.chars().map(key));
    // Delete drops what the app offers to complete the text with.
    if text.contains(|c: char| !c.is_ascii_digit() && c != '.') {
        keys.push(Key::Delete.into());
    }
    keys
}

/// The input for these rows. Shift+Enter goes to the row above, in the column where the tabs began.
fn steps_for(last_row: &Node, rows: &[Vec<&str>]) -> Vec<Input> {
    let mut keys = Vec::new();
    for texts in rows.iter().rev() {
        for (index, text) in texts.iter().enumerate() {
            keys.extend(keys_for(text));
            keys.push(if index + 1 < texts.len() { Key::Tab.into() } else { shifted(Key::Enter) });
        }
    }
    vec![Input::Focus(last_row.children[0].id.clone(), None), Input::Burst(keys)]
}

/// The rows as a spreadsheet copies them. Quotes keep any other separator that the app knows from splitting a cell.
fn as_pasted(rows: &[Vec<&str>]) -> Result<String> {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(b'\t')
        .flexible(true)
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.write_record(row)).map_err(Error::internal)?;
    String::from_utf8(writer.into_inner().map_err(Error::internal)?).map_err(Error::internal)
}

/// A cell that has been typed into.
struct Typed<'a> {
    row: &'a Node,
    before: &'a Node,
    text: &'a str,
}

/// False if a cell could not be compared, and an error if it has another text.
fn holds(read: &ReadBack, cell: &Node, text: &str) -> Result<bool> {
    if let ReadBack::Unchanged(shown) | ReadBack::Other(shown) = read {
        let message = format!("{} is {shown}, not {}", cell.name, quote(text));
        let hint = "the app refused or altered it; a leading ' keeps a text as it is";
        return Err(Error::new(Code::Mismatch, message, hint));
    }
    Ok(matches!(read, ReadBack::Holds))
}

/// Adds to an error how far a block has come: `done` rows, and a batch that ends with this row.
fn stopped_at(mut error: Error, done: usize, last_row: usize) -> Error {
    error.message += &format!("; {done} rows went in, and perhaps more up to row {last_row}");
    error
}

struct Block<'a> {
    cx: &'a Context<'a>,
    sheet: ElementRef,
    columns: Range<usize>,
}

impl Block<'_> {
    fn read(&self, rows: Range<usize>) -> Result<Vec<Node>> {
        let found = self.cx.reader.rows(&self.sheet.id, rows.clone(), self.columns.clone())?;
        if found.len() != rows.len() || found.iter().any(|row| row.children.len() != self.columns.len()) {
            return Err(Error::invalid("the block goes beyond the sheet", "begin it further up or to the left"));
        }
        Ok(found)
    }

    /// Compares cells in a whole reading, which alone tells a formula or the number behind a text. False if one could not be.
    fn check_in_full(&self, acting: &mut Acting, cells: &[Typed]) -> Result<bool> {
        let limits = acting.limits.clone();
        acting.limits.required_rows = requiring(&self.sheet, cells.iter().map(|cell| (cell.row, cell.before)));
        let mut read_backs = Vec::new();
        let looked = acting.observe(VERIFY_TIME, |view| {
            let read = |cell: &Typed| match view.get(&cell.before.id) {
                Some(now) => read_back(self.cx, cell.before, &now, cell.text),
                None => ReadBack::Unknown,
            };
            read_backs = cells.iter().map(read).collect();
            Ok(read_backs.iter().all(|read| matches!(read, ReadBack::Holds | ReadBack::Unknown)))
        });
        acting.limits = limits;
        looked?;
        acting.check_no_new_window()?;
        let mut is_verified = true;
        for (read, cell) in read_backs.iter().zip(cells) {
            is_verified &= holds(read, cell.before, cell.text)?;
        }
        Ok(is_verified)
    }

    /// Whether the cursor is at the start of the row above this one. Where Enter goes is a setting of the app's.
    fn has_moved_up(&self, row: usize) -> Result<bool> {
        let Some(above) = row.checked_sub(1) else { return Ok(false) };
        let expected = [self.read(above..row)?[0].children[0].id.clone()];
        let call = self.cx.call;
        Ok(call.platform().focus_among(self.sheet.window(), &expected, call.next_deadline())?.is_some())
    }

    /// Refuses rows with a merged or locked cell, which Tab would skip on its way to a cell outside the block.
    fn check_none_is_skipped(&self, rows: &[Node]) -> Result<()> {
        let cells = || rows.iter().flat_map(|row| row.children.iter().map(move |cell| (row, cell)));
        let limits = Limits { required_rows: requiring(&self.sheet, cells()), ..Limits::default() };
        let view = self.cx.reader.read(&self.sheet.view.root, limits)?;
        let is_plain =
            |cell: &Node| view.get(&cell.id).is_some_and(|it| it.has(Traits::EDITABLE) && !it.has(Traits::MERGED));
        match cells().find(|(_, cell)| !is_plain(cell)) {
            Some((_, cell)) => {
                let message = format!("{} is merged or locked", cell.name);
                Err(Error::new(Code::NotActionable, message, "enter the cells around it as blocks of their own"))
            }
            None => Ok(()),
        }
    }

    /// Types rows from this one on, and reads them back. False if some cell could not be compared.
    fn enter(&self, acting: &mut Acting, first: usize, rows: &[Vec<&str>]) -> Result<bool> {
        self.cx.call.extend_deadline(LONG_TIMEOUT);
        let before = self.read(first..first + rows.len())?;
        self.check_none_is_skipped(&before)?;
        if self.sheet.has(Traits::SHIFT_PRESSES) {
            self.enter_each_cell(acting, &before, rows)
        } else {
            self.enter_at_once(acting, &before, rows)
        }
    }

    fn enter_at_once(&self, acting: &mut Acting, before: &[Node], rows: &[Vec<&str>]) -> Result<bool> {
        acting.send_input("enter the block", self.sheet.window(), steps_for(&before[rows.len() - 1], rows))?;
        acting.check_no_new_window()?;
        match self.check(acting, before, rows) {
            // A cell is still being edited: the app is slow, or its dialog about that cell has yet to show.
            Err(error) if error.code == Code::NotActionable => {
                let first = before[0].index;
                let is_new = |dialog: ElementRef| self.sheet.view.get(&dialog.id).is_none();
                let has_answered = |view: &Arc<View>| dialogs(view).any(is_new) || self.read(first..first + 1).is_ok();
                acting.observe(VERIFY_TIME, |view| Ok(has_answered(view)))?;
                acting.check_no_new_window()?;
                self.check(acting, before, rows)
            }
            checked => checked,
        }
    }

    fn enter_each_cell(&self, acting: &mut Acting, before: &[Node], rows: &[Vec<&str>]) -> Result<bool> {
        let mut is_verified = true;
        for (row, texts) in before.iter().zip(rows) {
            for ((cell, column), text) in row.children.iter().zip(self.columns.clone()).zip(texts) {
                self.cx.call.extend_deadline(LONG_TIMEOUT);
                let single = Self { cx: self.cx, sheet: self.sheet.clone(), columns: column..column + 1 };
                let row = Node { children: vec![cell.clone()], ..row.clone() };
                is_verified &= single.enter_at_once(acting, &[row], &[vec![text]])?;
            }
        }
        Ok(is_verified)
    }

    /// Pastes rows from this one on, and reads them back.
    fn paste(&self, acting: &mut Acting, first: usize, rows: &[Vec<&str>]) -> Result<bool> {
        self.cx.call.extend_deadline(LONG_TIMEOUT);
        let before = self.read(first..first + rows.len())?;
        let corner = &before[0].children[0];
        let _borrowed = self.cx.clipboard_writer.borrow(&as_pasted(rows)?)?;
        let mut steps = vec![Input::Focus(corner.id.clone(), None)];
        steps.extend(collapse_selection(corner));
        steps.push(editing(&self.sheet, Key::Char('v')));
        acting.send_input("paste the block", self.sheet.window(), steps)?;

        // An app may ask how to split the text, with a preview of it and the tab as its default.
        let is_new = |dialog: &ElementRef| self.sheet.view.get(&dialog.id).is_none();
        let has_arrived = || self.read(first..first + rows.len()).map(|now| now != before);
        let view = acting.observe(VERIFY_TIME, |view| Ok(dialogs(view).any(|it| is_new(&it)) || has_arrived()?))?;
        let asks_how_to_split = |dialog: &ElementRef| {
            dialog.descendants().filter(|inner| inner.role == Role::CheckBox).count() >= SEPARATORS
        };
        if let Some(dialog) = dialogs(&view).filter(is_new).find(asks_how_to_split) {
            acting.send_input("accept the pasted text", dialog.window(), vec![press(Key::Enter)])?;
            acting.observe(VERIFY_TIME, |view| Ok(view.get(&dialog.id).is_none() && has_arrived()?))?;
        }
        acting.check_no_new_window()?;
        self.check(acting, &before, rows)
    }

    /// Reads rows back. False if some cell could not be compared.
    fn check(&self, acting: &mut Acting, before: &[Node], rows: &[Vec<&str>]) -> Result<bool> {
        let first = before[0].index;
        let after = self.read(first..first + rows.len())?;
        let mut doubtful = Vec::new();
        for ((row, now), texts) in before.iter().zip(&after).zip(rows) {
            for ((before, now), text) in row.children.iter().zip(&now.children).zip(texts) {
                // A cell that showed this text before may still hold the formula that gave it.
                let is_unchanged = now.text() == before.text() && !text.is_empty();
                if now.text() != *text || now.masked != 0 || is_unchanged {
                    doubtful.push(Typed { row, before, text });
                }
            }
        }
        let mut is_verified = true;
        for cells in doubtful.chunks(MAX_BATCH_CELLS) {
            self.cx.call.extend_deadline(LONG_TIMEOUT);
            is_verified &= self.check_in_full(acting, cells)?;
        }
        Ok(is_verified)
    }

    /// Types all rows, in batches that grow.
    fn type_all(&self, acting: &mut Acting, first: usize, rows: &[Vec<&str>]) -> Result<bool> {
        // The keys would skip a hidden cell, and write over others. Selecting the block shows that it has none.
        let area = Area { rows: first..first + rows.len(), columns: self.columns.clone() };
        acting.prepare(|acting| select_area(self.cx, acting, &self.sheet, &area))?;
        acting
            .prepare(|acting| acting.send_input("unselect the block", self.sheet.window(), vec![press(Key::Right)]))?;

        let width = self.columns.len();
        let mut is_verified = true;
        let mut moves_up = false;
        let mut done = 0;
        while done < rows.len() {
            let count = if moves_up { (4 * done).min(MAX_BATCH_CELLS / width).clamp(1, rows.len() - done) } else { 1 };
            let entered = self.enter(acting, first + done, &rows[done..done + count]);
            is_verified &= entered.map_err(|error| stopped_at(error, done, first + done + count))?;
            moves_up = moves_up || rows.len() > 3 && rows[done].len() == width && self.has_moved_up(first + done)?;
            done += count;
        }
        Ok(is_verified)
    }

    /// Sets rows without keys, and reads them back. False if some cell could not be compared.
    fn set(&self, acting: &mut Acting, first: usize, rows: &[Vec<&str>]) -> Result<bool> {
        let before = self.read(first..first + rows.len())?;
        set_cells(acting, &self.sheet, first, self.columns.start, rows)?;
        acting.check_no_new_window()?;
        let after = self.read(first..first + rows.len())?;
        let mut is_verified = true;
        for ((before, now), texts) in before.iter().zip(&after).zip(rows) {
            for ((before, now), text) in before.children.iter().zip(&now.children).zip(texts) {
                is_verified &= holds(&compare(self.cx, before, now, text)?, before, text)?;
            }
        }
        Ok(is_verified)
    }

    /// Sets all rows, in batches between which the person can pause.
    fn set_all(&self, acting: &mut Acting, first: usize, rows: &[Vec<&str>]) -> Result<bool> {
        let mut is_verified = true;
        let mut done = 0;
        for batch in rows.chunks((MAX_BATCH_CELLS / self.columns.len()).max(1)) {
            is_verified &= self.set(acting, first + done, batch).map_err(|error| {
                let has_begun = acting.has_sent || error.retry == Retry::Unsafe;
                if has_begun { stopped_at(error, done, first + done + batch.len()) } else { error }
            })?;
            done += batch.len();
        }
        Ok(is_verified)
    }
}

/// Types or pastes tab-separated lines over the cells from this one on.
pub(crate) fn type_block(cx: &Context, acting: &mut Acting, corner: &ElementRef, typing: &Typing) -> Result<Observed> {
    let rows = parse(typing.text)?;
    let (sheet, corner_row) = sheet_of(corner).zip(corner.row()).ok_or_else(|| Error::internal("it is in no sheet"))?;
    let width = rows.iter().map(Vec::len).max().unwrap_or(1);
    let block = Block { cx, sheet, columns: corner.index..corner.index + width };
    let first = corner_row.index;
    let entered = if block.sheet.has(Traits::DIRECT_CELLS) {
        block.set_all(acting, first, &rows)
    } else if typing.paste {
        block.paste(acting, first, &rows)
    } else {
        block.type_all(acting, first, &rows)
    };
    let is_verified = entered.map_err(|error| acting.qualify_error(error))?;
    let view = acting.look()?;
    acting.check_no_new_window()?;
    Ok(if is_verified { Observed::verified(view) } else { Observed { effect: Effect::Changed, view } })
}
