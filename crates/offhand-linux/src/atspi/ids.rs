//! The ids of nodes, and numbers as AT-SPI has them.
//!
//! An id is an object's bus name and path, joined. A bus name has no slash. What has no lasting object of its own goes
//! by another's id, a `#`, and its place there.

use offhand_core::{NodeId, cell_address};
use zbus::zvariant::OwnedObjectPath;

/// The path of an app's own object, whose children are its top levels.
pub(super) const ROOT: &str = "/org/a11y/atspi/accessible/root";

/// An object as a message names it: a bus name and a path.
pub(super) type Reference = (String, OwnedObjectPath);

pub(super) fn node_id(name: &str, path: &str) -> NodeId {
    NodeId(format!("{name}{path}").into())
}

/// The bus name and path in an id.
pub(super) fn split(id: &NodeId) -> (&str, &str) {
    let id = id.0.split('#').next().unwrap_or_default();
    id.split_at(id.find('/').unwrap_or(0))
}

/// The id of a part of something, such as its `row` or its `menu`.
pub(super) fn part_id(whole: &NodeId, part: &str) -> NodeId {
    NodeId(format!("{}#{part}", whole.0).into())
}

/// A row that the toolkit has no object for goes by its first cell.
pub(super) fn row_id(first_cell: &NodeId) -> NodeId {
    part_id(first_cell, "row")
}

pub(super) fn cell_id(table: &NodeId, row: usize, column: usize) -> NodeId {
    part_id(table, &format!("{row},{column}"))
}

/// The row and column in a cell's id.
pub(super) fn cell_position(id: &NodeId) -> Option<(i32, i32)> {
    let (row, column) = id.0.split('#').nth(1)?.split_once(',')?;
    row.parse().ok().zip(column.parse().ok())
}

/// The address, such as B7, of a cell that goes by its place.
pub(crate) fn address_of(cell: &NodeId) -> Option<String> {
    cell_position(cell).map(|(row, column)| cell_address(count(Some(row)), count(Some(column))))
}

pub(super) fn child_id(parent: &NodeId, index: usize) -> NodeId {
    part_id(parent, &format!("child{index}"))
}

/// The indices that lead from the object in an id to the descendant that it stands for.
pub(super) fn child_indices(id: &NodeId) -> Vec<usize> {
    id.0.split("#child").skip(1).filter_map(|index| index.parse().ok()).collect()
}

/// A count from an app, which may be missing or negative.
pub(super) fn count(number: Option<i32>) -> usize {
    number.and_then(|number| usize::try_from(number).ok()).unwrap_or(0)
}

/// An index for an app.
pub(super) fn to_i32(index: usize) -> i32 {
    i32::try_from(index).unwrap_or(i32::MAX)
}
