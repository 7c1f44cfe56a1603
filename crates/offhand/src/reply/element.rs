//! Elements as replies hold them, and their lines of text.

use std::fmt::{self, Display, Write};

use offhand_core::{Rect, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::native::Native;

/// Roles that are only read, whose refs a line leaves out.
const PASSIVE: &[&str] = &["text", "group", "heading", "img", "toolbar", "alert", "status", "tooltip"];

pub(super) fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// Something in a window, or a window itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Element {
    /// What to pass as a target: `@e12`, or `w1` for a window.
    #[serde(rename = "ref")]
    pub reference: String,
    /// From `find` and `pick`, a selector that means this element alone in its window. None if no such one is sure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// Its ARIA role.
    pub role: String,
    /// Its name or label.
    pub name: String,
    /// Its description or tooltip.
    pub description: String,
    /// The id that the app's author gave it.
    pub id: String,
    /// Its value. A password has none.
    pub value: Option<String>,
    /// Its states, such as `checked`.
    pub states: Vec<String>,
    /// The native actions that `do` takes.
    pub actions: Vec<String>,
    /// Where it was read from: `tree` or `pixels`.
    pub source: String,
    /// False if it was read from pixels, so that its text may be misread and its role is a guess.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<bool>,
    /// If it was read from pixels, its main colour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    /// If it was read from pixels and is no text, its shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<String>,
    /// The window that it is in.
    pub window: String,
    /// Where it is, from the corner of its window's shot; for a window, from the corner of the desktop.
    pub bounds: Option<Rect>,
    /// For a window, its app.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    /// For a table or list, how many rows it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<usize>,
    /// For a table, its header; for a row, its cells.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<String>,
    /// How many characters its text has, where that was cut. `read` gives all.
    #[serde(skip_serializing_if = "is_zero")]
    pub length: usize,
    /// How many rows or children are left out here. `read` and `find` reach them.
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: usize,
    /// How many of its parts are folded away. A snapshot with it as the root shows them.
    #[serde(skip_serializing_if = "is_zero")]
    pub folded: usize,
    /// For a row of a tree, how many rows it lies under.
    #[serde(skip_serializing_if = "is_zero")]
    pub level: usize,
    /// What else to know of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// In a raw snapshot, the rest of what the back end has told.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    pub(crate) native: Option<Box<Native>>,
    /// What is in it, in a tree.
    pub children: Vec<Element>,
}

/// A cell goes unquoted only if nothing in it could pass for the syntax around it.
pub(crate) fn cell(text: &str) -> String {
    let plain = text.chars().all(|c| c.is_alphanumeric() || " .,-_/%+$€£¥'".contains(c)) && text.trim() == text;
    if plain { text.to_owned() } else { quote(text) }
}

impl Element {
    /// The element and all in it, in reading order.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || stack.pop().inspect(|next| stack.extend(next.children.iter().rev())))
    }

    /// Whether it has this state.
    pub fn is(&self, state: &str) -> bool {
        self.states.iter().any(|own| own == state)
    }

    /// Text in pixels may be a menu, a tab or a link.
    pub(crate) fn is_passive(&self) -> bool {
        let is_whole = self.length == 0 && self.omitted == 0 && self.folded == 0;
        PASSIVE.contains(&self.role.as_str()) && self.exact.is_none() && is_whole
    }

    /// Its ref, role and name: `@e2 textbox "Customer"`.
    pub(crate) fn title(&self) -> String {
        format!("{} {}", self.reference, self.role_and_name())
    }

    fn role_and_name(&self) -> String {
        if self.name.is_empty() { self.role.clone() } else { format!("{} {}", self.role, quote(&self.name)) }
    }

    /// Its title, or for a row its line.
    pub(crate) fn heading(&self) -> String {
        if self.role == "row" { self.line() } else { self.title() }
    }

    /// Its line, beginning with its ref.
    pub(crate) fn line(&self) -> String {
        let start =
            if self.is_row_of_cells() { format!("{} {}", self.reference, self.joined_cells()) } else { self.title() };
        start + &self.details()
    }

    /// Its line of a snapshot, which saves tokens on what is only read.
    pub(crate) fn snapshot_line(&self) -> String {
        let start = match self.role.as_str() {
            "text" if self.is_passive() => quote(&self.name),
            "text" if self.exact.is_some() => format!("{} {}", self.reference, quote(&self.name)),
            _ if self.is_passive() => self.role_and_name(),
            _ => return self.line(),
        };
        start + &self.details()
    }

    fn is_row_of_cells(&self) -> bool {
        self.role == "row" && !self.cells.is_empty()
    }

    fn joined_cells(&self) -> String {
        self.cells.iter().map(|text| cell(text)).collect::<Vec<_>>().join(" | ")
    }

    /// What follows its name on its line.
    fn details(&self) -> String {
        let mut details = String::new();
        if self.name.is_empty()
            && self.value.is_none()
            && let (Some(color), Some(shape)) = (&self.color, &self.shape)
        {
            details += &format!(" {color} {shape}");
        }
        if let Some(app) = &self.app {
            details += &format!(" ({})", cell(app));
        }
        if let Some(value) = self.value.as_deref().filter(|value| !value.is_empty()) {
            let is_number = self.role != "textbox" && value.trim_end_matches('%').parse::<f64>().is_ok();
            details += &format!(" = {}", if is_number { value.to_owned() } else { quote(value) });
        }
        if self.length > 0 {
            details += &format!("… ({} characters: read {})", self.length, self.reference);
        }
        for state in self.states.iter().filter(|state| *state != "offscreen") {
            details += &if self.is_row_of_cells() { format!(" ({state})") } else { format!(" {state}") };
        }
        if let Some(rows) = self.rows {
            details += &format!(" {rows} row{}", if rows == 1 { "" } else { "s" });
            if !self.cells.is_empty() {
                details += &format!(": {}", self.joined_cells());
            }
        }
        if let Some(note) = &self.note {
            details += &format!(" [{note}]");
        }
        if self.folded > 0 {
            details += &format!(" … {} more: snapshot --root {}", self.folded, self.reference);
        }
        details
    }

    /// The line that says what is left out of it.
    pub(crate) fn omission(&self) -> Option<String> {
        match self.omitted {
            0 => None,
            count if self.role == "combobox" => Some(format!("… {count} more: select it by its text")),
            count => Some(format!("… {count} more: read {}", self.reference)),
        }
    }

    /// Writes its lines and those of all in it, each after `margin`.
    pub(crate) fn write_tree(&self, out: &mut impl Write, margin: &str, with_bounds: bool) -> fmt::Result {
        write!(out, "{margin}{}{}", "  ".repeat(self.level), self.snapshot_line())?;
        if with_bounds && let Some(bounds) = self.bounds {
            write!(out, " [{bounds}]")?;
        }
        writeln!(out)?;

        let margin = format!("{margin}  ");
        for child in &self.children {
            child.write_tree(out, &margin, with_bounds)?;
        }
        if let Some(omission) = self.omission() {
            writeln!(out, "{margin}{omission}")?;
        }
        Ok(())
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line())
    }
}
