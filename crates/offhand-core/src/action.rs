//! What can be asked of an element or sent to a window, and what became of it.

use std::ops::Range;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Button, Chord, Held, NodeId, Point, WindowId};

/// A request through the system's accessibility interface.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Whatever one plain click does. Declined where the native default action means something else.
    Activate,
    /// Whatever Enter does in a field.
    Submit,
    /// Open or close a disclosure. The engine has checked the present state.
    Expand(bool),
    /// Scroll the element into view.
    Reveal,
    /// Move a number one step up or down.
    Step {
        /// Towards the maximum.
        up: bool,
    },
    /// Replace all of the text.
    SetText(String),
    /// Insert text before a character.
    InsertText {
        /// The offset, in characters.
        at: usize,
        /// What to insert.
        text: String,
    },
    /// Select these characters. An empty range places the caret.
    SelectText(Range<usize>),
    /// Set a number.
    SetNumber(f64),
    /// Make this child or row the container's only selected one.
    SelectChild(usize),
    /// Make these cells a spreadsheet's selection. Rows and columns count from 0.
    SelectCells {
        /// Their rows.
        rows: Range<usize>,
        /// Their columns.
        columns: Range<usize>,
    },
    /// Enter texts into a spreadsheet's cells, which reads them as it would if they were typed.
    SetCells {
        /// The row of the first.
        row: usize,
        /// The column at which each row of texts begins.
        column: usize,
        /// The texts, row by row.
        texts: Vec<Vec<String>>,
    },
    /// Open the editor of a table's cell.
    Edit,
    /// Commit this option of a combo box as a person's choice would.
    Choose(NodeId),
    /// Highlight the option of this index in a combo box's open list, so that Enter commits it.
    Highlight(usize),
    /// Scroll the element, or the nearest thing around it that scrolls, as these notches of a wheel would.
    Scroll {
        /// Negative is left.
        right: i32,
        /// Negative is up.
        down: i32,
    },
    /// Scroll it to this vertical position, in the units of [`crate::ScrollPosition`].
    ScrollTo(f64),
    /// A native action, by the name that the element lists.
    Named(String),
}

/// One step of keyboard or pointer input. The steps of one call arrive in order.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Give this element its window's keyboard focus. Later steps are sent only once it has it. The point, if any, is
    /// where a click would do that and nothing else.
    Focus(NodeId, Option<Point>),
    /// Select these characters of the focused element. An empty range places the caret.
    Select(NodeId, Range<usize>),
    /// Open this entry of the menu bar with the keys that its toolkit has for that.
    OpenMenu(NodeId),
    /// Press and release a key.
    Key(Chord),
    /// Press and release keys without waiting for the app in between, so that it need not redraw for each. Only for keys
    /// that it handles in their order and that press nothing: text, Tab, the arrows and Shift+Enter.
    Burst(Vec<Chord>),
    /// Type text.
    Text(String),
    /// Click at a point of the desktop, which must lie in the window.
    Click {
        /// Where.
        at: Point,
        /// With which button.
        button: Button,
        /// How many times.
        count: u8,
    },
    /// Move the pointer to a point of the desktop.
    Move {
        /// Where.
        to: Point,
        /// The window that has to be under it there. All steps are declined if another would be.
        over: Option<WindowId>,
    },
    /// Press something, a button where the last [`Input::Move`] went. What is down when the call ends stays down, and
    /// applies to later input to the same app. If the call fails, everything is released.
    Down(Held),
    /// Release it.
    Up(Held),
    /// Turn the wheel by these notches where the last [`Input::Move`] went.
    Wheel {
        /// Negative is left.
        right: i32,
        /// Negative is up.
        down: i32,
    },
    /// Do nothing for this long, as a hand does before it drops something.
    Rest(Duration),
}

/// How an action reached the app. Routes are tried in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Route {
    /// Through the accessibility interface.
    Semantic,
    /// As events sent to that one window.
    Addressed,
    /// With a second keyboard or pointer.
    Seat,
    /// With the person's own keyboard focus or pointer.
    Foreground,
}

/// As it is spelled in JSON.
impl std::fmt::Display for Route {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What became of an action. Once it is sent, the engine tries no other way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Delivery {
    /// It reached the app.
    Sent {
        /// How long the toolkit is known to sit on it, as for a button's press animation.
        lag: Duration,
    },
    /// Nothing reached the app, for this reason.
    Declined(String),
    /// Nothing reached the app, because its toolkit never takes this route.
    Unsuited,
}

impl Delivery {
    /// Sent, with no known lag.
    pub const SENT: Self = Self::Sent { lag: Duration::ZERO };

    /// Nothing was sent.
    pub fn declined(reason: impl Into<String>) -> Self {
        Self::Declined(reason.into())
    }
}
