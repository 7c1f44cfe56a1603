//! What has changed between two readings, as replies hold it.

use std::fmt::{self, Display};

use offhand_core::quote;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::element::{Element, is_zero};

/// How an element differs between two readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Op {
    Added,
    Removed,
    Changed,
}

/// One difference between two readings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// What happened.
    pub op: Op,
    /// The element as it was.
    pub before: Option<Element>,
    /// The element as it is; an added one with all that is in it.
    pub after: Option<Element>,
    /// For a text that is long or has lines, the first lines that changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<LineChange>,
    /// How many more lines changed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub lines_omitted: usize,
}

/// A line that a text has lost or gained.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LineChange {
    /// Added or removed.
    pub op: Op,
    /// Its number from 1, in the text that has it.
    pub number: usize,
    /// Its text. A long one is cut to where it changed.
    pub text: String,
}

impl Change {
    pub(crate) fn new(before: Option<Element>, after: Option<Element>) -> Self {
        let op = match (&before, &after) {
            (None, _) => Op::Added,
            (_, None) => Op::Removed,
            _ => Op::Changed,
        };
        Self { op, before, after, lines: Vec::new(), lines_omitted: 0 }
    }

    fn write_lines(&self, f: &mut fmt::Formatter<'_>, text: &Element) -> fmt::Result {
        writeln!(f, "~ {}", comparable_line(&Element { value: None, length: 0, ..text.clone() }))?;
        for line in &self.lines {
            let sign = if line.op == Op::Added { '+' } else { '-' };
            writeln!(f, "  {sign} {} {}", line.number, quote(&line.text))?;
        }
        if self.lines_omitted > 0 {
            writeln!(f, "  … {} more lines: read {}", self.lines_omitted, text.reference)?;
        }
        Ok(())
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.before, &self.after) {
            (_, Some(after)) if !self.lines.is_empty() => self.write_lines(f, after),
            (Some(before), Some(after)) => writeln!(f, "~ {} -> {}", comparable_line(before), new_part(before, after)),
            (Some(before), None) => {
                // The text that a field had before the action would pass for the one that it has gone with.
                let value = before.value.clone().filter(|_| before.role != "textbox");
                writeln!(f, "- {}", Element { value, length: 0, ..before.clone() }.snapshot_line())
            }
            (None, Some(after)) => after.write_tree(f, "+ ", false),
            (None, None) => Ok(()),
        }
    }
}

/// An element's line without the focus and the app, which are no part of a change.
fn comparable_line(element: &Element) -> String {
    let states = element.states.iter().filter(|state| *state != "focused").cloned().collect();
    Element { states, app: None, ..element.clone() }.snapshot_line()
}

/// The one state that an element has lost, if that is all that has changed.
fn only_lost_state<'a>(before: &'a Element, after: &Element) -> Option<&'a String> {
    let line = comparable_line(after);
    before.states.iter().filter(|state| *state != "focused").find(|lost| {
        let states = before.states.iter().filter(|state| state != lost).cloned().collect();
        comparable_line(&Element { states, ..before.clone() }) == line && line != comparable_line(before)
    })
}

/// The line of `after`, less the beginning that it shares with that of `before`.
fn new_part(before: &Element, after: &Element) -> String {
    let line = comparable_line(after);
    if let Some(lost) = only_lost_state(before, after) {
        return if lost == "disabled" { "enabled".into() } else { format!("not {lost}") };
    }
    // A field that has been emptied would seem to hold its own name.
    if line == before.title() && before.value.is_some() {
        return "\"\"".into();
    }
    if after.role == "row" && !after.cells.is_empty() {
        let without_states = Element { states: Vec::new(), ..before.clone() }.snapshot_line();
        let rest = line.strip_prefix(&without_states).filter(|rest| rest.starts_with(" ("));
        let rest = rest.or(line.strip_prefix(&before.reference)).and_then(|rest| rest.strip_prefix(' '));
        return rest.unwrap_or(&line).to_owned();
    }
    let ref_and_role = format!("{} {}", before.reference, before.role);
    let rest = [before.title(), ref_and_role].iter().find_map(|start| line.strip_prefix(start)?.strip_prefix(' '));
    match rest {
        Some(rest) if before.name == after.name || rest.starts_with('"') => rest.trim_start_matches("= ").to_owned(),
        _ => line,
    }
}

/// Writes changes, with a long run of removals cut short.
pub(crate) fn write_changes<'a>(
    f: &mut fmt::Formatter<'_>,
    changes: impl Iterator<Item = &'a Change>,
    omitted: usize,
) -> fmt::Result {
    const MAX_REMOVALS: usize = 4;
    let mut removed = 0;
    for change in changes {
        removed += usize::from(change.op == Op::Removed);
        if change.op != Op::Removed || removed <= MAX_REMOVALS {
            change.fmt(f)?;
        }
    }
    if removed > MAX_REMOVALS {
        writeln!(f, "- … {} more", removed - MAX_REMOVALS)?;
    }
    if omitted > 0 {
        writeln!(f, "… {omitted} more changed: snapshot")?;
    }
    Ok(())
}
