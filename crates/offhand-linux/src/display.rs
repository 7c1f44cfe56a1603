//! The two kinds of desktop, and what the rest of the back end asks of either.

use std::sync::Arc;

use offhand_core::{Deadline, LogError, Result, Window, WindowKind, WindowOp};

use crate::atspi::{Placement, WindowSource};
use crate::errors::window_gone;
use crate::input_session::{InputSession, InputTarget, Obstacle};
use crate::repaints::Repaints;
use crate::wayland::Wayland;
use crate::x11::{DamageTracker, X11, X11Input, xid};

pub(crate) enum Display {
    X11(Arc<X11>, X11Input),
    Wayland(Box<Wayland>),
}

/// Calls the method that both kinds have, and that may fail.
macro_rules! on_either {
    ($display:expr, $($call:tt)*) => {
        match &$display {
            $crate::display::Display::X11(x11, _) => x11.$($call)*.map_err(offhand_core::Error::from),
            $crate::display::Display::Wayland(wayland) => wayland.$($call)*,
        }
    };
}
pub(crate) use on_either;

/// A dialog that the portal shows for an app, such as its file chooser, goes by that app's names. So a profile's rules
/// for the app hold for it too.
fn lend_portal_dialogs(windows: &mut [Window]) {
    // Files is GNOME's file chooser.
    let is_portals = |window: &Window| window.app.starts_with("xdg-desktop-portal") || window.app == "nautilus";
    // A dialog comes after its owner, which may be one too.
    for index in 0..windows.len() {
        let dialog = &windows[index];
        if !is_portals(dialog) {
            continue;
        }
        let owner = windows.iter().find(|owner| Some(owner.id) == dialog.owner);
        if let Some(Window { app, package, .. }) = owner.cloned() {
            windows[index].app = app;
            windows[index].package = package;
        }
    }
}

impl Display {
    pub fn is_wayland(&self) -> bool {
        matches!(self, Self::Wayland(_))
    }

    pub fn windows(&self) -> Result<Vec<Window>> {
        let mut windows: Vec<Window> = on_either!(self, windows())?;
        lend_portal_dialogs(&mut windows);
        Ok(windows)
    }

    pub fn manage(&self, window: &Window, op: WindowOp) -> Result<()> {
        on_either!(self, manage(window, op))
    }

    /// Whether a process has a menu or list open.
    pub fn has_popup(&self, pid: u32) -> Result<bool> {
        Ok(self.windows()?.iter().any(|window| window.pid == pid && window.kind == WindowKind::Popup))
    }

    /// Whether the window believes that it has the keyboard.
    pub fn is_active(&self, window: &Window) -> bool {
        match self {
            Self::X11(_, input) => input.is_active(window.id),
            Self::Wayland(wayland) => {
                wayland.user_state().or_log("ask for the focus").is_some_and(|state| state.focus == Some(window.id))
            }
        }
    }

    /// Lends a route under the lock for input, or gives the reason why it is closed.
    pub fn with_session<T>(
        &self,
        target: &InputTarget,
        deadline: Deadline,
        work: impl FnOnce(&mut dyn InputSession) -> Result<T>,
    ) -> Result<Result<T, Obstacle>> {
        match self {
            Self::X11(_, input) => input.with_session(target, deadline, work),
            Self::Wayland(wayland) => wayland.with_session(target, deadline, work),
        }
    }
}

impl WindowSource for Display {
    fn placement(&self, window: &Window) -> Result<Placement> {
        let mut placement = match self {
            Self::X11(x11, _) => Placement { siblings: x11.recent_windows(window)?, anchor: None },
            Self::Wayland(wayland) => wayland.placement(window)?,
        };
        placement.siblings.retain(|other| other.pid == window.pid);
        if placement.siblings.iter().all(|other| other.id != window.id) {
            return Err(window_gone());
        }
        Ok(placement)
    }

    fn is_viewable(&self, window: &Window) -> bool {
        match self {
            Self::X11(x11, _) => x11.is_viewable(xid(window.id)),
            // A compositor draws no window that is wholly covered, and its app then rests.
            Self::Wayland(_) => window.active && !window.minimized,
        }
    }

    fn uncover(&self, window: &Window) -> Result<bool> {
        match self {
            Self::X11(x11, _) => x11.uncover(xid(window.id)).map_err(Into::into),
            Self::Wayland(_) => Ok(false),
        }
    }

    /// A Wayland compositor tells that to no other client.
    fn watch_repaints(&self, window: &Window) -> Option<Box<dyn Repaints>> {
        let Self::X11(x11, _) = self else { return None };
        Some(Box::new(DamageTracker::start(x11, xid(window.id)).or_log("collect a window's repaints")?))
    }
}
