//! What the person has done, in terms of controls.

use offhand_core::{Button, Chord, Point};

use crate::tree::view::ElementRef;

/// What has gone into a field.
#[derive(Clone, PartialEq)]
pub(super) enum Value {
    Text(String),
    Secret,
    /// The profile masks it.
    Masked,
    Unknown,
}

/// Each element is as it was before.
#[derive(Clone)]
pub(super) enum Deed {
    Type(ElementRef, Value),
    /// An option of a drop-down list.
    Choose(ElementRef, String),
    /// A row or a tab.
    Select(ElementRef),
    Tick(ElementRef, bool),
    Expand(ElementRef, bool),
    /// With a point only where the element has no one place to click.
    Click {
        target: ElementRef,
        button: Button,
        count: u8,
        at: Option<Point>,
    },
    /// The entries from the menu bar down.
    Menu(Vec<ElementRef>),
    /// To a window, or to the control that has to have the focus.
    Key(ElementRef, Chord),
    Close(ElementRef),
    /// Something that a replay needs, and that cannot be named for sure.
    Missing(String),
    /// Something that the app has shown no reaction to.
    LeftOut(String),
}

impl Deed {
    pub fn click(target: ElementRef) -> Self {
        Self::Click { target, button: Button::Left, count: 1, at: None }
    }
}
