//! Top-level windows as the system lists them, without asking their apps.

use crate::{Point, Rect};

/// Names a window to the back end that issued it. It is not reused while the service runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WindowId(pub u64);

/// What a window is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowKind {
    /// A window of its own.
    Normal,
    /// A dialog.
    Dialog,
    /// An open menu or drop-down list.
    Popup,
}

/// A top-level window.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// Its id.
    pub id: WindowId,
    /// What it is for.
    pub kind: WindowKind,
    /// The window that it belongs to.
    pub owner: Option<WindowId>,
    /// Its title.
    pub title: String,
    /// The name of its app's executable, or of the script where that is an interpreter.
    pub app: String,
    /// The id of the Flatpak app or snap that it runs from, which is a second name for its app.
    pub package: Option<String>,
    /// Its process, or 0 if that is unknown or on another machine.
    pub pid: u32,
    /// Where its content is on the desktop, without shadows. This is the area of its shot.
    pub bounds: Rect,
    /// Whether it blocks its owner.
    pub modal: bool,
    /// Whether it is minimized.
    pub minimized: bool,
    /// Whether it has the person's keyboard focus.
    pub active: bool,
    /// Whether it is maximized.
    pub maximized: bool,
    /// Whether it stays above others.
    pub pinned: bool,
    /// Whether it is a panel or task bar, which shows other apps' titles.
    pub panel: bool,
}

/// Something to do to a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowOp {
    /// Raise it and give it the person's keyboard focus.
    Focus,
    /// Ask it to close, as its close button does.
    Close,
    /// End its process at once.
    Kill,
    /// Minimize it.
    Minimize,
    /// Maximize it.
    Maximize,
    /// Show it again if it is minimized, else undo maximizing. It is not to get the focus.
    Restore,
    /// Put the corner of its [`Window::bounds`] here.
    Move(Point),
    /// Give its [`Window::bounds`] this width and height.
    Resize(i32, i32),
    /// Keep it above others, or no longer.
    Pin(bool),
}
