//! Keeps the last walk of a window, so that the next look asks only about what may have changed.
//!
//! Whatever this cannot account for means a whole new walk.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use offhand_core::{Limits, LogError, Node, NodeId, Recall, Rect, Role, Traits, Window, WindowId, WindowKind};
use parking_lot::Mutex;

use super::context::Context;
use super::job::{Job, JobKey, Visit, Visits};
use super::projection::Projection;
use super::suspects;
use super::visit::visit;
use super::walk::Walk;
use crate::atspi::bus::Bus;
use crate::atspi::object::{Object, only_if};
use crate::atspi::transport::{Answer, CallResult};
use crate::repaints::Repaints;

/// After this a mirror is freed, and the window walked anew.
const LIFE: Duration = Duration::from_secs(10);
const MAX_MIRRORS: usize = 16;
const MAX_PAINTED_AREAS: usize = 200;

/// All that a walk depends on besides its app.
#[derive(PartialEq)]
pub(super) struct MirrorKey {
    window: WindowId,
    limits: Limits,
    /// The place and focus of each window of the app.
    siblings: Vec<(WindowId, Rect, bool)>,
}

impl MirrorKey {
    /// None where nothing is to be recalled. What is in a menu has no certain place.
    pub fn of(window: &Window, limits: &Limits, siblings: &[Window]) -> Option<Self> {
        let has_popup = siblings.iter().any(|own| own.kind == WindowKind::Popup);
        if limits.recall == Recall::Never || limits.until.is_some() || has_popup {
            return None;
        }
        let siblings = siblings.iter().map(|own| (own.id, own.bounds, own.active)).collect();
        Some(Self { window: window.id, limits: Limits { recall: Recall::Never, ..limits.clone() }, siblings })
    }
}

/// What a window has painted, with what its tree may have yet to follow.
pub(super) struct PaintLog {
    repaints: Box<dyn Repaints>,
    /// Each area with the time at which it was learnt.
    recent: Vec<(Instant, Rect)>,
}

impl PaintLog {
    /// Nothing is known of what was painted just before, so for a tree that lags all of the window counts.
    pub fn new(repaints: Box<dyn Repaints>, window: &Window, lag: Duration) -> Self {
        let recent = if lag.is_zero() { Vec::new() } else { vec![(Instant::now(), window.bounds)] };
        Self { repaints, recent }
    }

    /// What was painted since the last call, or no more than `lag` before that.
    pub fn take(&mut self, lag: Duration) -> Option<Vec<Rect>> {
        let painted = self.repaints.take().or_log("ask what was painted")?;
        self.recent.extend(painted.into_iter().map(|area| (Instant::now(), area)));
        let all = self.recent.iter().map(|(_, area)| *area).collect();
        self.recent.retain(|(learnt, _)| learnt.elapsed() < lag);
        Some(all)
    }
}

pub(super) struct Mirror {
    key: MirrorKey,
    made: Instant,
    pub top_level: Object,
    projection: Projection,
    pub paint: PaintLog,
    /// How many events of the app are accounted for.
    events: u64,
    visits: Visits,
    tree: Node,
}

/// A mirror is taken out while it is used, so that no lock is held over a call.
#[derive(Clone, Default)]
pub(super) struct Mirrors(Arc<Mutex<Vec<Mirror>>>);

impl Mirrors {
    pub fn take(&self, key: &MirrorKey) -> Option<Mirror> {
        let mut all = self.0.lock();
        let index = all.iter().position(|mirror| mirror.key == *key)?;
        Some(all.remove(index)).filter(Mirror::is_alive)
    }

    pub fn put_back(&self, mirror: Mirror) {
        let mut all = self.0.lock();
        all.retain(|old| old.key.window != mirror.key.window || old.key.limits != mirror.key.limits);
        all.truncate(MAX_MIRRORS - 1);
        all.insert(0, mirror);
    }

    /// Keeps a new one, and frees it once it is too old to be used.
    pub fn add(&self, mirror: Mirror) {
        self.put_back(mirror);
        let all = self.0.clone();
        tokio::spawn(async move {
            tokio::time::sleep(LIFE).await;
            all.lock().retain(Mirror::is_alive);
        });
    }
}

/// Gives up on a mirror.
fn walk_anew<T>(reason: &str) -> Answer<T> {
    tracing::debug!("reading the whole window again, since {reason}");
    Ok(None)
}

/// What doing some jobs again has shown.
#[derive(Default)]
struct Differences {
    any: bool,
    /// The jobs whose name, size or parts are others now, on which other nodes may depend.
    structural: Vec<JobKey>,
    /// What has moved may have moved others that are not painted.
    has_moved: bool,
}

impl Differences {
    fn note(&mut self, old: &Visit, new: &Visit) {
        // Nothing is laid out by a spinner, which may wander as it turns.
        let is_spinner = |node: &Node| {
            let is_picture = node.name.is_empty() && matches!(node.role, Role::Generic | Role::Image);
            new.is_leaf() && is_picture && node.bounds.is_some_and(suspects::is_small)
        };
        let bounds = |visit: &Visit| visit.node().map(|node| if is_spinner(node) { None } else { node.bounds });
        let corner = |visit: &Visit| bounds(visit).map(|bounds| bounds.map(|own| (own.x, own.y)));
        let has_same_name = old.node().map(|node| &node.name) == new.node().map(|node| &node.name);
        let has_same_parts = old.keys_below().eq(new.keys_below());
        self.has_moved |= corner(old) != corner(new);
        self.any |= old.node() != new.node() || !has_same_parts;
        if !has_same_name || !has_same_parts || bounds(old) != bounds(new) {
            self.structural.push(old.job.key());
        }
    }
}

impl Mirror {
    /// Begins one, before its walk. None if the app has left the bus.
    pub fn begin(
        bus: &Bus,
        key: MirrorKey,
        top_level: &Object,
        projection: Projection,
        paint: PaintLog,
    ) -> Option<Self> {
        Some(Self {
            key,
            made: Instant::now(),
            top_level: top_level.clone(),
            projection,
            paint,
            events: bus.with_peer(&top_level.app.name, |peer| peer.events.count)?,
            visits: Visits::new(),
            tree: Node::default(),
        })
    }

    /// Takes in a whole walk. None if part of it is another process's, or an office document, whose app changes its
    /// status bar with no sign that points to the part.
    pub fn filled(self, visits: Visits, tree: &Node) -> Option<Self> {
        let is_plain = |node: &Node| self.top_level.app.owns(&node.id) && !node.has(Traits::SHEET | Traits::PARAGRAPHS);
        if !tree.walk().all(is_plain) {
            return None;
        }
        self.paint.repaints.uncover();
        Some(Self { visits, tree: tree.clone(), ..self })
    }

    fn is_alive(&self) -> bool {
        self.made.elapsed() < LIFE
    }

    fn knows(&self, id: &NodeId) -> bool {
        self.visits.values().any(|visit| visit.job.object.id == *id || visit.node().is_some_and(|node| node.id == *id))
    }

    /// The cells that have changed with no sign, which two calls tell where describing one takes six.
    async fn changed_cells(
        &self,
        stale: &HashSet<JobKey>,
        out_of_view: &HashSet<JobKey>,
    ) -> CallResult<HashSet<JobKey>> {
        let may_be_silent = self.top_level.toolkit().tree.cells_change_silently;
        let check = async |(key, visit): (&JobKey, &Arc<Visit>)| -> Answer<JobKey> {
            let Some(found) = &visit.found else { return Ok(None) };
            if !visit.job.is_direct() {
                return Ok(Some(key.clone()));
            }
            let cell = &visit.job.object;
            let asks_states = out_of_view.contains(key);
            let (name, states) = tokio::try_join!(cell.name(), only_if(asks_states, cell.states()))?;
            let is_same = name == found.node.name && (!asks_states || states == found.states);
            Ok(if is_same { None } else { Some(key.clone()) })
        };
        let is_in_doubt = |(key, visit): &(&JobKey, &Arc<Visit>)| {
            !stale.contains(*key) && (out_of_view.contains(*key) || may_be_silent && visit.job.ancestry.in_grid)
        };
        let changed = try_join_all(self.visits.iter().filter(is_in_doubt).map(check)).await?;
        Ok(changed.into_iter().flatten().collect())
    }

    /// The jobs that events and repaints point to. None if they say too much, or too little.
    async fn touched(&mut self, bus: &Bus) -> Answer<HashSet<JobKey>> {
        let app = self.top_level.app.clone();
        // This also shows that the app is not hung.
        app.flush_events().await?;
        if !bus.listener.catch_up().await {
            return walk_anew("events are no longer heard");
        }
        let Some(painted) = self.paint.take(app.toolkit.tree.lag_after_paint) else {
            return walk_anew("its repaints are not known");
        };
        let Some(changes) = bus.with_peer(&app.name, |peer| peer.events.since(self.events)).flatten() else {
            return walk_anew("it has sent too many events");
        };
        self.events = changes.count;
        if painted.len() > MAX_PAINTED_AREAS {
            return walk_anew("much was painted");
        }
        if !changes.shown_or_hidden.iter().all(|id| self.knows(id)) {
            return walk_anew("something new was shown or hidden");
        }
        Ok(Some(suspects::touched(&self.visits, &changes.all, &painted)))
    }

    /// Does these jobs again, all at once.
    async fn revisit(&mut self, cx: &Context<'_>, keys: impl Iterator<Item = &JobKey>) -> CallResult<Differences> {
        let old: Vec<Arc<Visit>> = keys.filter_map(|key| self.visits.get(key).cloned()).collect();
        let found = try_join_all(old.iter().map(|old| Box::pin(visit(cx, &old.job)))).await?;
        let mut differences = Differences::default();
        for (old, found) in old.iter().zip(found) {
            let new = Visit { job: old.job.clone(), found };
            differences.note(old, &new);
            self.visits.insert(old.job.key(), Arc::new(new));
        }
        Ok(differences)
    }

    /// The tree as it is now. None if only a whole walk can tell.
    pub async fn refresh(&mut self, bus: &Bus, limits: &Limits) -> Answer<Node> {
        let Some(mut stale) = self.touched(bus).await? else { return Ok(None) };
        let mut out_of_view = suspects::out_of_view(&self.visits, &Job::root(&self.top_level).key());
        stale.extend(out_of_view.extract_if(|key| self.visits.get(key).is_none_or(|visit| !visit.is_plain_cell())));
        // A whole walk has the app's bulk cache to help it. A row that is only checked for selection costs little.
        let costly = stale.iter().filter(|(.., ancestry)| !ancestry.if_selected).count();
        if costly > 40.max(self.visits.len() / 2) {
            return walk_anew("much of it has changed or is out of view");
        }
        stale.extend(self.changed_cells(&stale, &out_of_view).await?);
        let cx = Context::new(limits, self.projection, Vec::new());
        let differences = self.revisit(&cx, stale.iter()).await?;
        if differences.has_moved {
            return walk_anew("something has moved, come or gone");
        }
        if !differences.any {
            return Ok(Some(self.tree.clone()));
        }
        let dependants = suspects::dependants(&self.visits, &differences.structural);
        if self.revisit(&cx, dependants.difference(&stale)).await?.has_moved {
            return walk_anew("something around a change has moved");
        }
        let mut walk = Walk::new(cx, std::mem::take(&mut self.visits));
        let Some(tree) = walk.tree(&self.top_level).await? else { return walk_anew("its top level has gone") };
        self.visits = walk.into_visits();
        self.tree = tree.clone();
        Ok(Some(tree))
    }
}
