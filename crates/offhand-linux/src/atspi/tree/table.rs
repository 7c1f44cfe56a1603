//! Tables and long lists, read by row so that their size costs nothing.

use std::collections::BTreeSet;
use std::ops::Range;

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use offhand_core::{Grid, Limits, Node, NodeId, Rect, Role, Traits, cell_address};

use super::children;
use super::context::Context;
use super::describe::describe;
use super::job::{Found, Job, Task};
use crate::accessible::interfaces::{TABLE, TEXT, VALUE};
use crate::accessible::{Ancestry, RawStates};
use crate::atspi::ids::{cell_id, count, row_id, to_i32};
use crate::atspi::object::{Object, only_if};
use crate::atspi::transport::{Answer, CallResult};

/// The most columns that are read at once.
pub(super) const MAX_COLUMNS: usize = 256;

/// No table but a spreadsheet is this wide and this long.
pub(super) fn is_sheet(grid: &Grid) -> bool {
    grid.columns >= 256 && grid.rows >= 65_536
}

/// How many rows and columns to fetch with a tree. Most of a spreadsheet is empty, so only its corner is.
fn size_to_read(grid: &Grid, rows: usize) -> (usize, usize) {
    if !is_sheet(grid) {
        (rows, grid.columns.min(MAX_COLUMNS))
    } else if rows <= Limits::default().rows {
        (12, 10)
    } else {
        (100, 26)
    }
}

/// The grid without its header.
pub(super) async fn size(table: &Object) -> CallResult<Grid> {
    let (rows, columns) = tokio::try_join!(table.get(TABLE, "NRows"), table.get(TABLE, "NColumns"))?;
    Ok(Grid { rows: count(rows), columns: count(columns), header: Vec::new() })
}

/// Whether it is a list whose items lie side by side, as icons do. Its Table interface then tells only their layout.
pub(super) async fn is_icon_view(table: &Object, role: Role) -> CallResult<bool> {
    if role != Role::List || count(table.get(TABLE, "NColumns").await?) < 2 {
        return Ok(false);
    }
    // A list of one column of a wider model has no place for the others.
    let Some(second) = table.cell(0, 1).await? else { return Ok(false) };
    let (role, extents) = tokio::try_join!(second.shared_role(), second.extents())?;
    Ok(role == Some(Role::ListItem) && extents.is_some_and(|extents| !extents.is_empty()))
}

/// Why no cell of a spreadsheet may be asked for its text just now.
pub(super) async fn why_unreadable(sheet: &Object) -> Answer<&'static str> {
    let document = only_if(sheet.toolkit().tree.edited_cell_ends_app, sheet.parent()).await?;
    let Some(document) = document else { return Ok(None) };
    let Some(last) = document.child(document.child_count().await?.saturating_sub(1)).await? else { return Ok(None) };
    // The editor comes after the sheet and its shapes, which can be selected.
    let is_edited = last.id != sheet.id && !last.is(RawStates::SELECTABLE).await?;
    Ok(is_edited.then_some("a cell is being edited; end that with Enter or Escape"))
}

async fn column_header(table: &Object, column: usize) -> Answer<Object> {
    table.call_for_object(TABLE, "GetColumnHeader", &to_i32(column)).await
}

/// Empty if no column has one.
async fn titles(table: &Object, role: Role, columns: usize) -> CallResult<Vec<String>> {
    let title = async |column: usize| match column_header(table, column).await? {
        Some(header) => header.name().await,
        None => Ok(String::new()),
    };
    // One object may stand for whichever header was asked for last.
    let at_once = if (table.toolkit().tree.renews_objects)(role) { 1 } else { MAX_COLUMNS };
    let titles: Vec<String> =
        stream::iter(0..columns.min(MAX_COLUMNS)).map(title).buffered(at_once).try_collect().await?;
    Ok(if titles.iter().all(String::is_empty) { Vec::new() } else { titles })
}

/// The part of a table that its header leaves for the rows, if the header lies at its top.
async fn viewport(cx: &Context<'_>, table: &Object, bounds: Rect) -> Answer<Rect> {
    let Some(header) = column_header(table, 0).await? else { return Ok(None) };
    let Some(header) = header.extents().await?.map(|extents| cx.projection.apply(extents)) else { return Ok(None) };
    if header.y.abs_diff(bounds.y) > 4 || !(1..bounds.height / 2).contains(&header.height) {
        return Ok(None);
    }
    Ok(Some(Rect { y: header.bottom(), height: bounds.bottom().saturating_sub(header.bottom()), ..bounds }))
}

/// Gives a table's node its grid, and gives the jobs for its rows.
pub(super) async fn row_jobs(
    cx: &Context<'_>,
    table: &Object,
    node: &mut Node,
    mut inside: Ancestry,
) -> CallResult<Vec<Job>> {
    let mut grid = size(table).await?;
    inside.in_sheet = is_sheet(&grid);
    node.traits.set(Traits::SHEET, inside.in_sheet);
    if let Some(reason) = only_if(inside.in_sheet, why_unreadable(table)).await? {
        node.blank = Some(reason.into());
        node.grid = Some(grid);
        return Ok(Vec::new());
    }
    if !inside.in_sheet && !matches!(node.role, Role::List | Role::ListBox) {
        grid.header = titles(table, node.role, grid.columns).await?;
    }
    if let Some(bounds) = node.bounds
        && !grid.header.is_empty()
    {
        node.viewport = viewport(cx, table, bounds).await?;
    }
    let (rows, columns) = size_to_read(&grid, cx.limits.rows);
    let total = grid.rows;
    node.grid = Some(grid);
    let job = |(index, ancestry)| Job { task: Task::Row(0..columns), object: table.clone(), index, ancestry };
    Ok(children::choose(cx.limits, node, total, rows, inside).into_iter().map(job).collect())
}

/// The Table interface has no object for a row.
fn row_node(id: NodeId, index: usize) -> Node {
    Node { id, role: Role::Row, native_role: "table row", index, ..Node::default() }
}

fn inside_row(ancestry: Ancestry) -> Ancestry {
    Ancestry { depth: ancestry.depth + 1, parent: Role::Row, in_grid: true, ..ancestry }
}

pub(super) async fn row(
    cx: &Context<'_>,
    table: &Object,
    index: usize,
    columns: Range<usize>,
    ancestry: Ancestry,
) -> Answer<Found> {
    if ancestry.in_sheet || (table.toolkit().tree.renews_objects)(ancestry.parent) {
        return Ok(Some(row_by_positions(cx, table, index, columns, ancestry)));
    }
    let cells = try_join_all(columns.clone().map(|column| table.cell(index, column))).await?;
    let Some(first) = cells.iter().flatten().next() else { return Ok(None) };
    let node = row_node(row_id(&first.id), index);
    let ancestry = Ancestry { table: ancestry.parent, ..inside_row(ancestry) };
    let job = |(index, cell): (usize, Option<Object>)| Some(Job { task: Task::Object, object: cell?, index, ancestry });
    Ok(Some(Found { node, below: columns.zip(cells).filter_map(job).collect(), states: None }))
}

/// The columns of a row that the engine has asked for by name.
fn required_columns(limits: &Limits, table: &Object, row: usize) -> BTreeSet<usize> {
    let id = row_id(&cell_id(&table.id, row, 0));
    limits.required_rows.iter().filter(|(parent, _)| *parent == id).map(|(_, column)| *column).collect()
}

/// A row of cells that go by their places, since the table makes a new object each time that it is asked for one.
fn row_by_positions(cx: &Context, table: &Object, index: usize, columns: Range<usize>, ancestry: Ancestry) -> Found {
    let required = required_columns(cx.limits, table, index);
    let columns: BTreeSet<usize> = columns.chain(required.iter().copied()).collect();
    let job = |column| {
        let text_only = ancestry.text_only && !required.contains(&column);
        let ancestry = Ancestry { text_only, ..inside_row(ancestry) };
        Job { task: Task::Cell(index), object: table.clone(), index: column, ancestry }
    };
    Found {
        node: row_node(row_id(&cell_id(&table.id, index, 0)), index),
        below: columns.into_iter().map(job).collect(),
        states: None,
    }
}

/// One of those cells.
pub(super) async fn cell(
    cx: &Context<'_>,
    table: &Object,
    row: usize,
    column: usize,
    ancestry: Ancestry,
) -> Answer<Node> {
    let Some(cell) = table.cell(row, column).await? else { return Ok(None) };
    let node = if ancestry.in_sheet {
        let text: String = cell.call(TEXT, "GetText", &(0_i32, -1_i32)).await?.unwrap_or_default();
        // Most cells of a spreadsheet are empty, and of those nothing more is asked.
        let is_required = required_columns(cx.limits, table, row).contains(&column);
        if (text.is_empty() || ancestry.text_only) && !is_required {
            Some(text_only_sheet_cell(cell_address(row, column), text))
        } else {
            let (node, span) = tokio::try_join!(
                sheet_cell(cx, &cell, &text, ancestry),
                only_if(is_required, span(table, row, column))
            )?;
            node.map(|node| Node { traits: node.traits | span, ..node })
        }
    } else {
        describe(cx, &cell, ancestry).await?.map(|described| described.node)
    };
    Ok(node.map(|node| Node { id: cell_id(&table.id, row, column), index: column, ..node }))
}

/// The trait of a cell that spans others, or none.
async fn span(table: &Object, row: usize, column: usize) -> CallResult<Traits> {
    let place = (to_i32(row), to_i32(column));
    let (rows, columns) =
        tokio::try_join!(table.call(TABLE, "GetRowExtentAt", &place), table.call(TABLE, "GetColumnExtentAt", &place))?;
    Ok(if count(rows) > 1 || count(columns) > 1 { Traits::MERGED } else { Traits::empty() })
}

fn text_only_sheet_cell(address: String, text: String) -> Node {
    let traits = Traits::TEXT_ONLY | Traits::EDITABLE;
    Node { role: Role::Cell, native_role: "table cell", name: address, value: Some(text), traits, ..Node::default() }
}

/// With its number, and its formula as its description.
async fn sheet_cell(cx: &Context<'_>, cell: &Object, text: &str, ancestry: Ancestry) -> Answer<Node> {
    let (described, attributes, number) =
        tokio::try_join!(describe(cx, cell, ancestry), cell.attributes(), cell.get(VALUE, "CurrentValue"))?;
    let description = (cell.toolkit().text.formula)(&attributes).unwrap_or_default();
    let number = if text.contains(|c: char| c.is_ascii_digit()) { number } else { None };
    Ok(described.map(|described| Node { number, description, ..described.node }))
}
