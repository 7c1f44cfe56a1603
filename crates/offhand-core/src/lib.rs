//! The data model of offhand and the trait that each system implements. No I/O, no unsafe.
//!
//! This crate is internal: only what the `offhand` crate re-exports is a stable interface.

#![forbid(unsafe_code)]

mod action;
pub mod call_count;
mod content;
mod deadline;
mod dropped;
mod error;
mod geometry;
mod hearing;
mod keys;
mod node;
mod platform;
mod pulse;
mod role;
mod text;
mod window;

pub use action::{Action, Delivery, Input, Route};
pub use content::{Clip, ClipKind, Clipboard, Notification, Span, Style};
pub use deadline::Deadline;
pub use dropped::LogError;
pub use error::{Code, Error, Result, Retry};
pub use geometry::{Point, Rect};
pub use hearing::{Gesture, Heard, Hearing};
pub use keys::{Button, Chord, Held, Key, Modifiers};
pub use node::{ChildAt, Grid, Limits, Node, NodeId, OcrInfo, Pixels, Recall, States, Traits, cell_address};
pub use platform::{
    Accessibility, Capability, Clipboards, Exit, Frame, InputDevices, InstalledApp, LaunchSpec, Launcher, Monitor,
    NotificationCenter, Panel, Person, Platform, ScrollPosition, Text, UserState, WindowSystem,
};
pub use pulse::Pulse;
pub use role::Role;
pub use text::{escape, quote};
pub use window::{Window, WindowId, WindowKind, WindowOp};
