//! What apps hand to the desktop and to each other: styled text, the clipboard and notifications.

use std::ops::Range;
use std::path::PathBuf;

/// How part of a text is set.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Style {
    Bold,
    Italic,
    /// With its address.
    Link(String),
    /// With its level, from 1.
    Heading(u8),
    /// An item of a list.
    Item,
}

/// A style, and the characters of [`crate::Accessibility::text`] that have it.
pub type Span = (Range<usize>, Style);

/// A form of what is on the clipboard.
#[derive(Clone, Debug, PartialEq)]
pub enum Clip {
    /// Text.
    Text(String),
    /// An image, as PNG.
    Image(Vec<u8>),
    /// A list of files.
    Files(Vec<PathBuf>),
    /// Every format by the system's name for it, only for putting it back.
    Native(Vec<(String, Vec<u8>)>),
}

/// Which [`Clip`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ClipKind {
    Text,
    Image,
    Files,
    Native,
}

/// What can be told of the clipboard without its content.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clipboard {
    /// The app that filled it, named as in [`crate::Window::app`]. Empty if that is unknown. None if it is empty, or
    /// if offhand filled it on its own account.
    pub from: Option<String>,
    /// That app's [`crate::Window::package`].
    pub package: Option<String>,
    /// Whether it is marked as a password.
    pub secret: bool,
    /// The forms that it has. Empty only if it is; anything has a native one.
    pub kinds: Vec<ClipKind>,
}

/// A notification that is showing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notification {
    /// Its number.
    pub id: u64,
    /// What its sender calls itself, then any other name that it is known by.
    pub apps: Vec<String>,
    /// Its heading.
    pub title: String,
    /// Its text.
    pub body: String,
    /// The key and label of each action.
    pub actions: Vec<(String, String)>,
}
