//! The one trait between the engine and a system.
//!
//! A back end reports and delivers. Selectors, waits, diffs and the order of routes are the engine's.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Action, Chord, Clip, ClipKind, Clipboard, Deadline, Delivery, Hearing, Held, Input, Limits, Node, NodeId,
    Notification, Point, Pulse, Rect, Result, Route, Span, Window, WindowId, WindowOp,
};

/// One thing that works or does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Capability {
    /// What was checked.
    pub name: String,
    /// Whether it works.
    pub ok: bool,
    /// What was found.
    pub detail: String,
    /// What to do if it does not work.
    pub fix: Option<String>,
}

impl Capability {
    /// The outcome of a check.
    pub fn checked(name: &str, outcome: Result<String>) -> Self {
        match outcome {
            Ok(detail) => Self { name: name.into(), ok: true, detail, fix: None },
            Err(error) => Self { name: name.into(), ok: false, detail: error.message, fix: Some(error.hint) },
        }
    }
}

/// An app to start.
#[derive(Clone, Debug)]
pub struct LaunchSpec {
    /// Its name or path.
    pub program: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// The client's folder.
    pub folder: PathBuf,
    /// The client's environment. The back end overrides what names the desktop.
    pub env: Vec<(String, String)>,
    /// Takes what the app prints, where the back end can arrange that.
    pub output: Option<Arc<std::fs::File>>,
}

/// Part of an element's text. Offsets count characters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    /// The characters that were asked for.
    pub content: String,
    /// The length of the whole text.
    pub length: usize,
    /// What is selected; an empty range is the caret.
    pub selection: Range<usize>,
}

/// How far something is scrolled, to the right and down, in units of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ScrollPosition {
    /// Where it is.
    pub at: [f64; 2],
    /// How far it can go.
    pub end: [f64; 2],
}

/// A picture of part of the desktop.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The area that it shows, one pixel for one.
    pub area: Rect,
    /// Red, green and blue, row by row.
    pub rgb: Vec<u8>,
}

/// What belongs to the person, compared around each action.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UserState {
    /// Where their pointer is.
    pub pointer: Point,
    /// The window that gets their keys.
    pub focus: Option<WindowId>,
}

/// A program that the desktop lists as an app.
#[derive(Clone, Debug, PartialEq)]
pub struct InstalledApp {
    /// What the desktop's menu calls it.
    pub name: String,
    /// The name of its entry or shortcut, without the extension.
    pub id: String,
    /// Its name or path, as its entry starts it.
    pub program: String,
    /// The arguments that its entry gives.
    pub args: Vec<String>,
    /// The folder that its entry starts it in. Only Windows tells one.
    pub folder: Option<PathBuf>,
    /// Whether the program is the app itself, and no interpreter or launcher that runs whatever it is given.
    pub direct: bool,
    /// Whether it is a terminal.
    pub terminal: bool,
    /// The id of the Flatpak app or snap that it starts.
    pub package: Option<String>,
}

/// A monitor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Monitor {
    /// Its part of the desktop.
    pub area: Rect,
    /// Its pixels for one of a design.
    pub scale: f32,
}

/// A painted piece of the overlay.
#[derive(Clone, Debug)]
pub struct Panel {
    /// Where it goes on the desktop.
    pub area: Rect,
    /// Red, green, blue and alpha, row by row.
    pub rgba: Vec<u8>,
}

/// What has become of an app's process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It runs, as far as the system tells.
    Running,
    /// It has ended by itself, with success.
    Clean,
    /// It has crashed, failed or been killed, as this says.
    Failed(String),
    /// It has ended, and the system does not tell how.
    Unknown,
}

/// The person, as a back end has to heed them.
pub trait Person: Send + Sync {
    /// They have pressed Escape or a command key, which may mean any of these. Never called for offhand's own keys.
    fn pressed(&self, meanings: &[Chord], foreground_is_held: bool);

    /// Whether they have paused, or the command that this thread carries out has been called off. Long input then
    /// stops at the next point where no key is down.
    fn stops_input(&self) -> bool;

    /// The chord that pauses and resumes, for a desktop that has to be asked to report it.
    fn pause_chord(&self) -> Chord;

    /// The back end hears no keys. This is the shortcut that the desktop reports to it as the chord, if there is one.
    fn set_pause_shortcut(&self, shortcut: Option<&str>);
}

/// The windows and screens of a desktop, as the system tells of them without asking an app.
pub trait WindowSystem {
    /// Every window, dialog and popup, back to front. Asks no app, so a hung one cannot hold it up.
    fn windows(&self) -> Result<Vec<Window>>;

    /// The monitors, the primary one first.
    fn monitors(&self) -> Result<Vec<Monitor>>;

    /// Asks for a change to a window, without waiting for it.
    fn manage(&self, window: &Window, op: WindowOp) -> Result<()>;

    /// The window's own pixels, also while it is covered.
    fn capture(&self, window: &Window, deadline: Deadline) -> Result<Frame>;

    /// The same, and refused if a window for which `is_hidden` holds could show in the picture. Only a back end that cuts
    /// its pictures from the screen has more to do here.
    fn capture_without(
        &self,
        window: &Window,
        _is_hidden: &dyn Fn(&Window) -> bool,
        deadline: Deadline,
    ) -> Result<Frame> {
        self.capture(window, deadline)
    }

    /// Whether a capture goes unnoticed. Where it asks the person or flashes their screen, only pictures that were asked
    /// for are taken.
    fn captures_quietly(&self) -> bool {
        true
    }
}

/// The programs of a desktop.
pub trait Launcher {
    /// The apps that the desktop offers to start.
    fn installed(&self) -> Vec<InstalledApp>;

    /// The app that a desktop entry or shortcut starts. None if the file is no such thing.
    fn shortcut(&self, file: &Path) -> Option<InstalledApp>;

    /// Starts an app with accessibility on, and waits for its window.
    fn launch(&self, spec: &LaunchSpec, deadline: Deadline) -> Result<WindowId>;

    /// What has become of a process whose window has been read. Waits until the deadline for it to end.
    fn exit(&self, _pid: u32, _: Deadline) -> Exit {
        Exit::Running
    }

    /// Whether a process is computing or loading at this moment, and not waiting for input. False if that is not told.
    fn is_working(&self, _pid: u32) -> bool {
        false
    }
}

/// What is in an app's windows, and acting on it without input.
pub trait Accessibility {
    /// Whether a window's app has handled all that it was sent, and has then done nothing for a few frames. False if
    /// that cannot be told.
    fn has_caught_up(&self, _: &Window, _: Deadline) -> bool {
        false
    }

    /// A window's tree without what is hidden, marked where it was cut.
    fn fetch(&self, window: &Window, limits: &Limits, deadline: Deadline) -> Result<Node>;

    /// Part of an element's text. A secret gives its length and no content.
    fn text(&self, node: &NodeId, range: Range<usize>, deadline: Deadline) -> Result<Text>;

    /// The styles of an element's text. Empty where the toolkit tells none.
    fn styles(&self, node: &NodeId, deadline: Deadline) -> Result<Vec<Span>>;

    /// How far the element, or the nearest thing around it that scrolls, is scrolled. None if that is not told.
    fn scrolled(&self, node: &NodeId, deadline: Deadline) -> Result<Option<ScrollPosition>>;

    /// Rows of a table as nodes, in which only the text need be exact. `columns` applies to a [`crate::Grid`].
    fn cells(&self, table: &NodeId, rows: Range<usize>, columns: Range<usize>, deadline: Deadline)
    -> Result<Vec<Node>>;

    /// The node that would take a click at this point, then its ancestors. Empty if the toolkit cannot tell.
    fn node_at(&self, window: &Window, point: Point, deadline: Deadline) -> Result<Vec<NodeId>>;

    /// Which of these would get a key sent to the window. None if that cannot be told.
    fn focus_among(&self, window: &Window, nodes: &[NodeId], deadline: Deadline) -> Result<Option<NodeId>>;

    /// The text field that has the focus in the window. It may be in no tree, as the editor of a cell often is not.
    fn focused_field(&self, _window: &Window, _: Deadline) -> Result<Option<NodeId>> {
        Ok(None)
    }

    /// Acts on an element through the accessibility interface. Returns even if that opens a modal dialog.
    fn act(&self, node: &NodeId, action: &Action, deadline: Deadline) -> Result<Delivery>;

    /// The value of a JavaScript expression in the window's page, or `APP_ERROR` with what it threw. The content of
    /// password fields is masked in both.
    fn script(&self, window: &Window, expression: &str, deadline: Deadline) -> Result<serde_json::Value>;

    /// Beats whenever an app or the list of windows may have changed.
    fn pulse(&self) -> &Pulse;
}

/// The keyboard and the pointer: offhand's input, and the person's.
pub trait InputDevices {
    /// Sends input to a window by one route, or declines if the window would not get all of it that way.
    ///
    /// On the foreground route this focuses the window and puts the pointer back; the engine returns the focus.
    fn input(&self, window: &Window, steps: &[Input], route: Route, deadline: Deadline) -> Result<Delivery>;

    /// Takes the focus from a field that has been typed into, so that its app takes the value. `next` is the element
    /// that a person's click would give the focus to. Declines where only the Tab key would do it.
    fn leave_field(&self, _window: &Window, _field: &NodeId, _next: Option<&NodeId>, _: Deadline) -> Result<Delivery> {
        Ok(Delivery::Unsuited)
    }

    /// Whether an app may drop keys of the addressed route without a sign, so that `--foreground` has to mean real ones.
    fn may_lose_addressed_keys(&self) -> bool {
        false
    }

    /// Releases what [`Input::Down`] has left down on this route, and puts a borrowed pointer back. It works during a
    /// pause, after the window has closed, and in another process after the service has crashed.
    fn release_held(&self, window: WindowId, held: &[Held], route: Route);

    /// The person's pointer and focus.
    fn user_state(&self) -> Result<UserState>;

    /// Begins to heed the person. Called once.
    fn watch_person(&self, person: Arc<dyn Person>);

    /// Whether [`Self::overhear`] and [`Self::catch_pointer`] can work here.
    fn can_hear(&self) -> bool {
        false
    }

    /// Reports the keys and clicks that go to the windows of this process, and nothing of any other. It holds none back.
    fn overhear(&self, _pid: u32) -> Result<Hearing> {
        Err(Hearing::unsupported())
    }

    /// Takes the pointer's buttons and the Escape key from all apps, and reports them and where the pointer goes.
    fn catch_pointer(&self) -> Result<Hearing> {
        Err(Hearing::unsupported())
    }
}

/// What apps pass to each other.
pub trait Clipboards {
    /// Who has filled the clipboard, and with what kinds of thing.
    fn clipboard(&self, deadline: Deadline) -> Result<Clipboard>;

    /// The clipboard in one of its forms. The native one is an error unless every format could be had.
    fn clip(&self, kind: ClipKind, deadline: Deadline) -> Result<Clip>;

    /// Fills or empties the clipboard. `from` is the app whose content is being put back.
    fn set_clipboard(&self, clip: Option<&Clip>, from: Option<&str>) -> Result<()>;
}

/// The desktop's notifications.
pub trait NotificationCenter {
    /// The notifications that are showing, oldest first.
    fn notifications(&self) -> Result<Vec<Notification>>;

    /// Runs a notification's action by its key, or dismisses it. True if that was seen to happen.
    fn answer(&self, notification: u64, action: Option<&str>, deadline: Deadline) -> Result<bool>;
}

/// A desktop. Calls block, may come from any thread, and return by their deadline whatever an app does.
///
/// An object that has gone is `STALE_REF`, a window that has gone `WINDOW_NOT_FOUND`, and an app that does not
/// answer `APP_UNRESPONSIVE`. An error after something was sent is marked with [`crate::Error::after_sending`].
pub trait Platform:
    WindowSystem + Launcher + Accessibility + InputDevices + Clipboards + NotificationCenter + Send + Sync
{
    /// What works here, and the fix for what does not. With `repair`, applies the fixes that it can first.
    /// Of apps it speaks only of those with these windows.
    fn capabilities(&self, windows: &[Window], repair: bool, deadline: Deadline) -> Vec<Capability>;

    /// Blocks until the desktop ends.
    fn wait_for_end(&self);

    /// Takes back whatever the back end added to the desktop. Called once, as the service stops.
    fn release(&self);
}
