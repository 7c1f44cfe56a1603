//! Which children of a node are read, within the limits.

use std::collections::{HashMap, HashSet};

use futures_util::future::try_join_all;
use offhand_backend::rows::RowChoice;
use offhand_backend::text::head;
use offhand_core::{Limits, Node, Rect, Role, States, Traits};

use super::context::Context;
use super::job::{Job, Task};
use crate::accessible::interfaces::{ACCESSIBLE, COLLECTION, TEXT};
use crate::accessible::{Ancestry, RawStates};
use crate::atspi::hidden_rows;
use crate::atspi::ids::{Reference, child_id, count, part_id, to_i32};
use crate::atspi::object::{FROM_SCREEN, Object};
use crate::atspi::text::{self, EMBEDDED};
use crate::atspi::transport::{Answer, CallResult};

/// A container that is no list gets this many times the rows of one that is.
const CHILDREN_PER_ROW: usize = 20;
/// More children than this are asked for one by one.
const MAX_LISTED: usize = 1000;
const MAX_CONTAINER_TEXT: usize = 100_000;

/// The index and ancestry of the first `max` of `total` children, and of the required ones. Notes the rest as unread.
pub(super) fn choose(
    limits: &Limits,
    node: &mut Node,
    total: usize,
    max: usize,
    inside: Ancestry,
) -> Vec<(usize, Ancestry)> {
    let choice = RowChoice::new(limits, &node.id, total).with_first(max);
    node.unread = choice.unread();
    let is_grid = node.grid.is_some();
    let is_long = node.role.is_collection() && total > max && !inside.in_sheet && !inside.in_combo;
    let shown = match limits.shown_rows {
        Some(shown) if is_long && is_grid => shown,
        // Two more, for a header and for a row that is hidden.
        Some(shown) if is_long => shown + 2,
        _ => usize::MAX,
    };
    let ancestry_of = |index| Ancestry {
        text_only: inside.text_only || is_grid && choice.is_text_only(index),
        if_selected: index >= shown && !choice.is_required(index),
        ..inside
    };
    choice.indices().map(|index| (index, ancestry_of(index))).collect()
}

/// The jobs for the children of a node that has `total`.
pub(super) async fn jobs(
    cx: &Context<'_>,
    object: &Object,
    node: &mut Node,
    total: usize,
    inside: Ancestry,
) -> CallResult<Vec<Job>> {
    let rules = &object.toolkit().tree;
    let is_list = node.role.is_collection();
    if is_list && rules.realised_rows.is_some_and(|realised| total >= realised) {
        node.traits |= Traits::PARTIAL;
    } else if is_list && hidden_rows::has_more(object, total).await? {
        node.traits |= Traits::PARTIAL | Traits::ROWS_IN_VIEW;
    }
    if total == 0 {
        return Ok(Vec::new());
    }
    // One more, for a header that is a row like any other.
    let max = if is_list { cx.limits.rows + 1 } else { cx.limits.rows * CHILDREN_PER_ROW };
    let is_renewed = (rules.renews_children)(node.role);
    if !is_renewed && total <= max.min(MAX_LISTED) {
        let children = list(cx, object, total, inside).await?.into_iter().take(max);
        return Ok(children
            .map(|(index, object)| Job { task: Task::Object, object, index, ancestry: inside })
            .collect());
    }
    let mut jobs = Vec::new();
    for (index, ancestry) in choose(cx.limits, node, total, max, inside) {
        let task = if is_renewed { Task::RenewedChild(child_id(&node.id, index)) } else { Task::Child };
        jobs.push(Job { task, object: object.clone(), index, ancestry });
    }
    // Only a page is searched: the search lists every child, which a spreadsheet does not survive.
    if cx.limits.probe && node.unread > 0 && inside.in_page {
        let mut known: HashSet<usize> = jobs.iter().map(|job| job.index).collect();
        for (index, row) in rows_with_controls(object).await? {
            if known.insert(index) {
                node.unread = node.unread.saturating_sub(1);
                jobs.push(Job { task: Task::Object, object: row, index, ancestry: inside });
            }
        }
    }
    Ok(jobs)
}

async fn list(cx: &Context<'_>, object: &Object, total: usize, inside: Ancestry) -> CallResult<Vec<(usize, Object)>> {
    let cached = |index| Some((index, Object::new(&object.app, cx.cache.child(&object.id, index)?.clone())));
    // Only a row's small parts are taken from the cache, whose parents are not always the tree's.
    if inside.text_only
        && let Some(children) = (0..total).map(cached).collect()
    {
        return Ok(children);
    }
    object.indexed_children().await
}

/// The children that hold something focusable, with their indices. The app itself finds those things, in one call.
async fn rows_with_controls(container: &Object) -> CallResult<Vec<(usize, Object)>> {
    const MATCH_ALL: i32 = 1;
    const IN_ORDER: u32 = 1;
    const MAX_CONTROLS: usize = 200;
    let states = vec![RawStates::FOCUSABLE.bits() as i32, 0];
    let attributes = HashMap::<&str, &str>::new();
    let roles = Vec::<i32>::new();
    let interfaces = Vec::<&str>::new();
    let rule = (states, MATCH_ALL, attributes, MATCH_ALL, roles, MATCH_ALL, interfaces, MATCH_ALL, false);
    let body = (rule, IN_ORDER, to_i32(MAX_CONTROLS), true);
    let found: Vec<Reference> = container.call(COLLECTION, "GetMatches", &body).await?.unwrap_or_default();
    let controls = found.iter().take(MAX_CONTROLS).filter_map(|reference| container.follow(reference));
    let rows = try_join_all(controls.map(|control| row_of(control, container))).await?;
    Ok(rows.into_iter().flatten().collect())
}

/// The child of `container` that holds `inner`, with its index.
async fn row_of(inner: Object, container: &Object) -> Answer<(usize, Object)> {
    let mut row = inner;
    for _ in 0..Limits::DEPTH {
        let Some(parent) = row.parent().await? else { break };
        if parent.id == container.id {
            let index = count(row.call(ACCESSIBLE, "GetIndexInParent", &()).await?);
            return Ok(Some((index, row)));
        }
        row = parent;
    }
    Ok(None)
}

fn may_hold_text(node: &Node) -> bool {
    use Role::{Alert, Cell, Dialog, Document, Generic, Group, Paragraph, Status, Text};
    match node.role {
        Generic | Group | Paragraph | Status | Alert | Dialog | Document => true,
        // Some versions name a cell after its text.
        Text | Cell => node.name.is_empty(),
        _ => false,
    }
}

/// Nodes for the text that a container has between its children, where the toolkit has no objects for that.
pub(super) async fn runs_of_text(cx: &Context<'_>, object: &Object, node: &Node) -> CallResult<Vec<Node>> {
    if !may_hold_text(node) {
        return Ok(Vec::new());
    }
    let length = text::length(object).await?.unwrap_or(0).min(MAX_CONTAINER_TEXT);
    let whole = text::slice(object, 0..length).await?;
    let mut runs = Vec::new();
    let mut start = 0;
    for (index, run) in whole.split(EMBEDDED).enumerate().take(cx.limits.rows * CHILDREN_PER_ROW) {
        let end = start + run.chars().count();
        if !run.trim().is_empty() {
            let extents: Option<(i32, i32, i32, i32)> =
                object.call(TEXT, "GetRangeExtents", &(to_i32(start), to_i32(end), FROM_SCREEN)).await?;
            runs.push(Node {
                id: part_id(&node.id, &format!("text{index}")),
                role: Role::Text,
                native_role: "static",
                name: text::unpadded(head(run, Limits::TEXT)),
                states: node.states & States::OFFSCREEN,
                traits: Traits::WEB | node.traits & Traits::FOLDED,
                bounds: extents.map(|(x, y, width, height)| cx.projection.apply(Rect::new(x, y, width, height))),
                index,
                parent: node.id.clone(),
                ..Node::default()
            });
        }
        start = end + 1;
    }
    Ok(runs)
}
