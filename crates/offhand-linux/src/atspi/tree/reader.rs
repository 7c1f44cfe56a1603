//! Fetches the tree of a window: from its mirror where that can vouch for it, and else by a walk.

use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Code, Deadline, Error, Limits, Node, NodeId, Point, Recall, Result, Role, Window, WindowKind};

use super::context::Context;
use super::job::Visits;
use super::mirror::{Mirror, MirrorKey, Mirrors, PaintLog};
use super::walk::Walk;
use super::window_match::{self, Match, Placement};
use crate::atspi::app::App;
use crate::atspi::bus::Bus;
use crate::atspi::client::Atspi;
use crate::atspi::object::Object;
use crate::atspi::transport::{Answer, CallResult};
use crate::errors::window_gone;
use crate::process;
use crate::repaints::Repaints;
use crate::toolkits::{self, HitTest, TreeRules};

/// How long after its start an app may take to show a tree.
const START_UP_TIME: Duration = Duration::from_secs(4);
const START_UP_INTERVAL: Duration = Duration::from_millis(100);
/// What is left of a deadline for answering that there is no tree.
const ANSWER_TIME: Duration = Duration::from_millis(500);
/// How long a page takes to send its tree after being woken. No event says that nothing had changed, so this is a pause.
const WAKE_TIME: Duration = Duration::from_millis(120);

/// What reading a tree needs of the display.
pub(crate) trait WindowSource {
    fn placement(&self, window: &Window) -> Result<Placement>;

    /// Whether the window's app believes that it is on screen.
    fn is_viewable(&self, window: &Window) -> bool;

    /// Makes the app believe that nothing covers the window. True if that is news to it.
    fn uncover(&self, window: &Window) -> Result<bool>;

    /// Begins to collect what the app paints. None where the display does not tell.
    fn watch_repaints(&self, window: &Window) -> Option<Box<dyn Repaints>>;
}

pub(crate) struct TreeReader {
    atspi: Arc<Atspi>,
    mirrors: Mirrors,
}

/// One reading of one window.
struct Fetch<'a> {
    display: &'a dyn WindowSource,
    mirrors: &'a Mirrors,
    window: &'a Window,
    limits: &'a Limits,
    placement: Placement,
    is_viewable: bool,
    /// The window's app, once that is known.
    app: Option<Arc<App>>,
}

fn is_empty_page(node: &Node) -> bool {
    node.native_role == "document web" && node.children.is_empty() && node.unread == 0 && node.name.is_empty()
}

/// Whether the app tells nothing of what is in the window, or of its page.
fn is_bare(tree: &Node) -> bool {
    tree.walk().skip(1).all(|node| matches!(node.role, Role::Generic | Role::Group)) || tree.walk().any(is_empty_page)
}

/// Whether an app without a tree may still get one.
fn is_starting(pid: u32) -> bool {
    process::age(pid).is_some_and(|age| age < START_UP_TIME) && toolkits::of_process(pid).has_accessibility()
}

impl Fetch<'_> {
    fn may_recall(&self, rules: &TreeRules) -> bool {
        match self.limits.recall {
            Recall::Never | Recall::ActionBegins => false,
            Recall::InAction => rules.tells_changes_at_once,
            Recall::InLook => true,
        }
    }

    async fn tree(&mut self, bus: &Bus) -> Answer<Node> {
        let key =
            if self.is_viewable { MirrorKey::of(self.window, self.limits, &self.placement.siblings) } else { None };
        let mut paint = None;
        if let Some(mut mirror) = key.as_ref().and_then(|key| self.mirrors.take(key)) {
            self.app = Some(mirror.top_level.app.clone());
            let rules = &mirror.top_level.toolkit().tree;
            if !self.may_recall(rules) {
                // The walk will see all that has been painted so far.
                mirror.paint.take(rules.lag_after_paint);
            } else if let Some(tree) = mirror.refresh(bus, self.limits).await? {
                self.mirrors.put_back(mirror);
                return Ok(Some(tree));
            }
            paint = Some(mirror.paint);
        }
        let Some(top_level) = window_match::find(bus, self.window, &self.placement).await? else { return Ok(None) };
        self.app = Some(top_level.object.app.clone());
        if top_level.object.toolkit().tree.sleeps_unseen {
            self.wake(&top_level.object).await?;
        }
        let mirror = key.and_then(|key| self.begin_mirror(bus, key, &top_level, paint));
        self.walk(&top_level, mirror).await
    }

    /// Has an app build its tree, and bring it up to date if it thought that nobody sees it.
    async fn wake(&self, top_level: &Object) -> CallResult<()> {
        top_level.attributes().await?;
        if !self.is_viewable {
            // To answer a hit test the page has to bring its tree up to date.
            top_level.object_at(self.window.bounds.center()).await?;
        }
        if !self.is_viewable || self.window.kind != WindowKind::Popup && self.display.uncover(self.window)? {
            tokio::time::sleep(WAKE_TIME).await;
        }
        Ok(())
    }

    /// `paint` is that of the window's last mirror, if there was one.
    fn begin_mirror(&self, bus: &Bus, key: MirrorKey, top_level: &Match, paint: Option<PaintLog>) -> Option<Mirror> {
        let rules = &top_level.object.toolkit().tree;
        if !rules.can_be_mirrored || self.limits.recall != Recall::InLook && !rules.tells_changes_at_once {
            return None;
        }
        let paint = match paint {
            Some(paint) => paint,
            None => PaintLog::new(self.display.watch_repaints(self.window)?, self.window, rules.lag_after_paint),
        };
        Mirror::begin(bus, key, &top_level.object, top_level.projection, paint)
    }

    async fn walk(&self, top_level: &Match, mirror: Option<Mirror>) -> Answer<Node> {
        let popups = self.placement.siblings.iter().filter(|other| other.kind == WindowKind::Popup);
        let context = Context::new(self.limits, top_level.projection, popups.map(|popup| popup.bounds).collect());
        let mut walk = Walk::new(context, Visits::new());
        let Some(tree) = walk.tree(&top_level.object).await? else { return Ok(None) };
        if let Some(mirror) = mirror
            && !is_bare(&tree)
            && let Some(mirror) = mirror.filled(walk.into_visits(), &tree)
        {
            self.mirrors.add(mirror);
        }
        Ok(Some(tree))
    }
}

/// The innermost element at a point. None where the toolkit's answer cannot be trusted.
async fn hit_test(top_level: &Object, point: Point) -> Answer<Object> {
    let hit_test = top_level.toolkit().windows.hit_test;
    if hit_test == HitTest::Unreliable {
        return Ok(None);
    }
    let Some(mut hit) = top_level.object_at(point).await? else { return Ok(None) };
    if hit_test == HitTest::Child {
        for _ in 0..Limits::DEPTH {
            match hit.object_at(point).await? {
                Some(inner) if inner.id != hit.id => hit = inner,
                _ => break,
            }
        }
    }
    Ok(Some(hit))
}

impl TreeReader {
    pub fn new(atspi: Arc<Atspi>) -> Self {
        Self { atspi, mirrors: Mirrors::default() }
    }

    /// Waits for the tree of an app that has only just started.
    pub fn fetch(
        &self,
        display: &dyn WindowSource,
        window: &Window,
        limits: &Limits,
        deadline: Deadline,
    ) -> Result<Node> {
        let pulse = &self.atspi.pulse;
        loop {
            let mark = pulse.mark();
            let mut tree = self.fetch_once(display, window, limits, deadline)?;
            if tree.blank.is_none() || deadline.left() < ANSWER_TIME || !is_starting(window.pid) {
                if tree.blank.is_some() && tree.walk().any(is_empty_page) && toolkits::tells_pages(window.pid) {
                    tree.blank = None;
                }
                return Ok(tree);
            }
            pulse.wait(window.pid, mark, deadline.at_most(START_UP_INTERVAL));
        }
    }

    fn fetch_once(
        &self,
        display: &dyn WindowSource,
        window: &Window,
        limits: &Limits,
        deadline: Deadline,
    ) -> Result<Node> {
        // Listing Wayland's windows uses the runtime, so it cannot be done inside it.
        let placement = display.placement(window)?;
        let is_viewable = display.is_viewable(window);
        let mut fetch = Fetch { display, mirrors: &self.mirrors, window, limits, placement, is_viewable, app: None };
        let mut tree = match self.atspi.run(deadline, window_gone, async |bus| fetch.tree(bus).await) {
            Ok(Some(tree)) => tree,
            Ok(None) => Node { id: NodeId(format!("x11:{}", window.id.0).into()), ..Node::default() },
            Err(error) if error.code == Code::AppUnresponsive && fetch.app.is_some_and(|app| app.is_answering()) => {
                let message = "the window has too much in it to read in this time";
                return Err(Error::new(Code::Timeout, message, "try again with a longer --timeout"));
            }
            Err(error) => return Err(error),
        };
        if window.kind != WindowKind::Popup && is_bare(&tree) {
            tree.blank = Some(toolkits::advice(window.pid));
        }
        Ok(tree)
    }

    /// Makes a page that is not on screen bring its tree up to date, for calls that do not fetch it.
    pub fn wake(&self, display: &dyn WindowSource, window: &Window, deadline: Deadline) -> Result<()> {
        if !display.is_viewable(window) && !self.node_at(display, window, window.bounds.center(), deadline)?.is_empty()
        {
            std::thread::sleep(WAKE_TIME);
        }
        Ok(())
    }

    /// The element at a point, then its ancestors. Empty where the toolkit's answer cannot be trusted.
    pub fn node_at(
        &self,
        display: &dyn WindowSource,
        window: &Window,
        point: Point,
        deadline: Deadline,
    ) -> Result<Vec<NodeId>> {
        let placement = display.placement(window)?;
        let point = placement.anchor.as_ref().map_or(point, |anchor| anchor.projection.undo(point));
        self.atspi.run(deadline, window_gone, async |bus| {
            let Some(top_level) = window_match::find(bus, window, &placement).await? else { return Ok(Vec::new()) };
            let mut next = hit_test(&top_level.object, point).await?;
            let mut lineage = Vec::new();
            while let Some(object) = next
                && lineage.len() < Limits::DEPTH
            {
                next = object.parent().await?;
                lineage.push(object.id);
            }
            Ok(lineage)
        })
    }
}
