//! Which jobs of an earlier walk have to be done again.
//!
//! Toolkits drop events, but none changes what it shows without painting. So a node that is in view is as it was unless
//! it has sent an event or its place has been repainted. Nothing vouches for one that is out of view.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use offhand_core::{Limits, Node, NodeId, Rect, Role, States, Traits};

use super::job::{JobKey, Visit, Visits};

/// How far a focus ring or shadow reaches beyond its widget.
const HALO: i32 = 8;

pub(super) fn is_small(bounds: Rect) -> bool {
    bounds.width.max(bounds.height) <= 32
}

fn bounds_of(visit: &Visit) -> Option<Rect> {
    visit.node()?.bounds
}

/// Whether it is what is painted in its place, and no box around other things.
fn is_solid(visit: &Visit) -> bool {
    let Some(node) = visit.node() else { return false };
    let is_large_box = matches!(node.role, Role::Generic | Role::Group) && !node.bounds.is_some_and(is_small);
    let is_container = !visit.is_leaf() || node.grid.is_some() || node.role.is_collection() || is_large_box;
    !is_container || node.role.is_field() || node.role.is_pressable()
}

/// The id under which its element sends events.
fn id_of(visit: &Visit) -> Option<&NodeId> {
    match visit.node() {
        Some(node) => Some(&node.id),
        None => visit.job.is_direct().then_some(&visit.job.object.id),
    }
}

/// Those that have sent an event or were painted over, and what changes with them.
pub(super) fn touched(visits: &Visits, with_events: &HashSet<NodeId>, painted: &[Rect]) -> HashSet<JobKey> {
    // Paint that lies on something solid says nothing of the boxes around that.
    let is_explained = |area: Rect| {
        let covers = |own: Rect| own.grown(HALO).intersect(area) == Some(area);
        visits.values().any(|visit| bounds_of(visit).is_some_and(covers) && is_solid(visit))
    };
    let unexplained: Vec<Rect> = painted.iter().copied().filter(|area| !is_explained(*area)).collect();
    let is_touched = |visit: &Visit| {
        let areas = if is_solid(visit) { painted } else { &unexplained };
        // What loses the focus may show no sign of it.
        let has_focus = is_solid(visit) && visit.node().is_some_and(|node| node.is(States::FOCUSED));
        has_focus
            || id_of(visit).is_some_and(|id| with_events.contains(id))
            || bounds_of(visit).is_some_and(|own| areas.iter().any(|area| area.intersect(own).is_some()))
    };
    with_parts(visits, visits.iter().filter(|(_, visit)| is_touched(visit)).map(|(key, _)| key.clone()))
}

/// Rows and the parts of a control change with it. So may what is hidden, and what goes by its index.
fn with_parts(visits: &Visits, keys: impl Iterator<Item = JobKey>) -> HashSet<JobKey> {
    // Each with whether all below it goes with it.
    let mut open: Vec<(JobKey, bool)> = keys.map(|key| (key, false)).collect();
    let mut done = HashMap::new();
    while let Some((key, is_whole)) = open.pop() {
        let Some(visit) = visits.get(&key) else { continue };
        if done.get(&key).is_some_and(|was_whole| *was_whole || !is_whole) {
            continue;
        }
        let is_whole = is_whole || is_solid(visit) || visit.node().is_some_and(|node| node.role.is_collection());
        let follows = |inner: &Arc<Visit>| is_whole || inner.found.is_none() || !inner.job.is_direct();
        let parts = visit.keys_below().filter(|inner| visits.get(inner).is_some_and(follows));
        open.extend(parts.map(|inner| (inner, is_whole)));
        done.insert(key, is_whole);
    }
    done.into_keys().collect()
}

/// Those below `root` that could change without a repaint, since some of what they say is not on the screen.
pub(super) fn out_of_view(visits: &Visits, root: &JobKey) -> HashSet<JobKey> {
    let window = visits.get(root).and_then(|visit| bounds_of(visit)).unwrap_or_default();
    let mut search = ViewSearch { visits, seen: HashSet::new(), out_of_view: HashSet::new() };
    search.check(root, window, true);
    search.out_of_view
}

struct ViewSearch<'a> {
    visits: &'a Visits,
    /// An app may list an object twice.
    seen: HashSet<JobKey>,
    out_of_view: HashSet<JobKey>,
}

impl ViewSearch<'_> {
    /// Notes what is out of view in a subtree, of which only `clip` shows. True if its own node is in view. The depth
    /// of a walk is bounded, and so is this.
    fn check(&mut self, key: &JobKey, clip: Rect, is_parent_in_view: bool) -> bool {
        let visits = self.visits;
        let Some(visit) = visits.get(key) else { return true };
        if !self.seen.insert(key.clone()) {
            return !self.out_of_view.contains(key);
        }
        let is_in_view = match visit.node() {
            // What is hidden would appear somewhere in its parent.
            None => is_parent_in_view,
            Some(node) => {
                let shows_all = shows_all(node, clip);
                let inner_clip = clip_inside(node, clip);
                let mut are_parts_in_view = true;
                for part in visit.keys_below() {
                    are_parts_in_view &= self.check(&part, inner_clip, shows_all);
                }
                // A row that has no place of its own is where its cells are.
                shows_all || node.role == Role::Row && node.bounds.is_none() && !visit.is_leaf() && are_parts_in_view
            }
        };
        if !is_in_view {
            self.out_of_view.insert(key.clone());
        }
        is_in_view
    }
}

/// Whether all that a node says is on the screen. A list may gain a row, and a text a line, beyond what it shows.
fn shows_all(node: &Node, clip: Rect) -> bool {
    let Some(bounds) = node.bounds else { return false };
    let may_overflow =
        node.role.is_collection() || node.grid.is_some() || node.has(Traits::SCROLLS | Traits::MULTILINE);
    let room = clip.grown(HALO);
    let is_inside = room.union(bounds) == room && (bounds.is_empty() || clip.intersect(bounds).is_some());
    is_inside && !may_overflow && !node.is(States::OFFSCREEN)
}

fn clip_inside(node: &Node, clip: Rect) -> Rect {
    match node.viewport.or(node.bounds) {
        Some(own) if node.has(Traits::SCROLLS) || node.role.is_collection() => clip.intersect(own).unwrap_or_default(),
        _ => clip,
    }
}

/// Those that may have changed because these have: all around them, and what they are the label of.
pub(super) fn dependants(visits: &Visits, changed: &[JobKey]) -> HashSet<JobKey> {
    let parents: HashMap<JobKey, &JobKey> =
        visits.iter().flat_map(|(key, visit)| visit.keys_below().map(move |inner| (inner, key))).collect();
    let node_of = |key: &JobKey| visits.get(key)?.node();
    let ancestors = changed.iter().flat_map(|key| {
        std::iter::successors(parents.get(key).copied(), |key| parents.get(*key).copied()).take(Limits::DEPTH)
    });
    // A table is asked by its rows, and does not change with the text of one.
    let around = ancestors.filter(|key| node_of(key).is_none_or(|node| node.grid.is_none()));
    let changed_ids: HashSet<&NodeId> = changed.iter().filter_map(node_of).map(|node| &node.id).collect();
    let is_labelled = |node: &Node| node.labelled_by.iter().any(|label| changed_ids.contains(label));
    let labelled = visits.iter().filter(|(_, visit)| visit.node().is_some_and(is_labelled)).map(|(key, _)| key);
    around.chain(labelled).cloned().collect()
}
