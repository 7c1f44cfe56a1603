//! A window as replies hold it.

use std::fmt::{self, Display};

use offhand_core::{Rect, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::element::cell;

/// A window or dialog.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct WindowInfo {
    /// Its id, such as `w1`.
    pub id: String,
    /// Its title.
    pub title: String,
    /// Its app.
    pub app: String,
    /// The id of its Flatpak app or snap, which names it as well.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Its process.
    pub pid: u32,
    /// Where it is on the desktop.
    pub bounds: Rect,
    /// Whether it is minimized.
    pub minimized: bool,
    /// Whether it has the person's keyboard focus.
    pub active: bool,
    /// Whether it is maximized.
    pub maximized: bool,
    /// Whether it stays above others.
    pub pinned: bool,
    /// Whether it blocks its owner.
    pub modal: bool,
    /// For a dialog, the window that it belongs to.
    pub owner: Option<String>,
}

impl Display for WindowInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let package = self.package.as_ref().map(|id| format!(" in {}", cell(id))).unwrap_or_default();
        write!(f, "{} {} ({}{package}, pid {})", self.id, quote(&self.title), cell(&self.app), self.pid)?;
        let flags = [
            (self.active, "active"),
            (self.minimized, "minimized"),
            (self.maximized, "maximized"),
            (self.pinned, "pinned"),
            (self.modal, "modal"),
        ];
        for (is_set, name) in flags {
            if is_set {
                write!(f, " {name}")?;
            }
        }
        if let Some(owner) = &self.owner {
            write!(f, " dialog of {owner}")?;
        }
        Ok(())
    }
}
