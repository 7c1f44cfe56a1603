//! Which window takes a click where.
//!
//! A click may close its window before anybody can ask the server, so this is taken beforehand.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use offhand_core::{LogError, Point, Rect, Window, WindowId, WindowKind};
use x11rb::protocol::shape::{ConnectionExt as _, SK};
use x11rb::protocol::xproto::Rectangle;

use crate::x11::connection::{XResult, xid};
use crate::x11::server::X11;

/// A child of the root.
struct Layer {
    /// Where it takes clicks. A shadow and the overlay take none.
    areas: Vec<Rect>,
    window: Option<Window>,
}

/// What is on screen, back to front.
pub(super) struct Stack(Vec<Layer>);

/// A stack, and when it was read.
struct Snapshot {
    began: Instant,
    ended: Instant,
    stack: Stack,
}

/// The stacks of the last moments. Events are handled a little after they have happened, when the screen may be another.
pub(super) struct History {
    /// Oldest first, and never empty.
    snapshots: VecDeque<Snapshot>,
    /// The time of the last change that has been reported.
    changed: Instant,
}

impl Snapshot {
    fn read(x11: &X11) -> XResult<Self> {
        let began = Instant::now();
        let stack = Stack::read(x11)?;
        Ok(Self { began, ended: Instant::now(), stack })
    }
}

impl History {
    pub fn new(x11: &X11) -> XResult<Self> {
        let first = Snapshot::read(x11)?;
        Ok(Self { changed: first.began, snapshots: [first].into() })
    }

    /// Notes that windows or the focus have changed at this time.
    pub fn note_change(&mut self, x11: &X11, time: Instant) -> XResult<()> {
        self.changed = time;
        self.forget_before(time);
        // The server's clock counts whole milliseconds.
        if self.snapshots.back().is_none_or(|last| last.began < time + Duration::from_millis(1)) {
            self.snapshots.push_back(Snapshot::read(x11)?);
        }
        Ok(())
    }

    fn forget_before(&mut self, time: Instant) {
        while self.snapshots.get(1).is_some_and(|next| next.ended <= time) {
            self.snapshots.pop_front();
        }
    }

    pub fn latest(&self) -> &Stack {
        &self.snapshots[self.snapshots.len() - 1].stack
    }

    /// The two stacks between which the screen was at this time. They are one if that is known.
    pub fn around(&mut self, time: Instant) -> [&Stack; 2] {
        self.forget_before(time);
        let before = &self.snapshots[0];
        let after = self.snapshots.get(1).filter(|_| before.began < self.changed).unwrap_or(before);
        [&before.stack, &after.stack]
    }
}

impl Stack {
    pub fn read(x11: &X11) -> XResult<Self> {
        let framed: Vec<_> = x11.windows()?.into_iter().map(|window| (x11.frame(xid(window.id)), window)).collect();
        let mut layers = Vec::new();
        for child in x11.root_children()? {
            let shape = x11.conn.shape_get_rectangles(child.xid, SK::INPUT)?.reply();
            let Some(shape) = shape.or_log("ask where a window takes clicks") else { continue };
            let on_desktop = |part: &Rectangle| {
                let x = child.area.x + i32::from(part.x);
                let y = child.area.y + i32::from(part.y);
                Rect::new(x, y, part.width.into(), part.height.into()).intersect(child.area)
            };
            let window = framed.iter().find(|(frame, _)| *frame == Some(child.xid)).map(|(_, window)| window.clone());
            layers.push(Layer { areas: shape.rectangles.iter().filter_map(on_desktop).collect(), window });
        }
        Ok(Self(layers))
    }

    fn windows(&self) -> impl Iterator<Item = &Window> {
        self.0.iter().filter_map(|layer| layer.window.as_ref())
    }

    pub fn window_at(&self, point: Point) -> Option<&Window> {
        self.0.iter().rfind(|layer| layer.areas.iter().any(|area| area.contains(point)))?.window.as_ref()
    }

    /// The window of this process that has the focus.
    pub fn focused(&self, pid: u32) -> Option<WindowId> {
        self.windows().find(|window| window.active && window.pid == pid).map(|window| window.id)
    }

    pub fn has_popup(&self, pid: u32) -> bool {
        self.windows().any(|window| window.pid == pid && window.kind == WindowKind::Popup)
    }
}
