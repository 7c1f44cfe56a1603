//! The start of a row: it takes over neither a dialog nor a value that an earlier row has left behind.

use std::collections::VecDeque;
use std::sync::Arc;

use offhand_core::{Code, Error, NodeId, Result, States};
use parking_lot::Mutex;

use crate::desktop::call::Call;
use crate::desktop::presenter::Presenter;
use crate::desktop::turn_queue::Turn;
use crate::desktop::turns::Turns;
use crate::text::names;
use crate::tree::dialogs::{dialogs, quoted_dialog};
use crate::tree::trail::Trail;
use crate::tree::view::{ElementRef, View};

const MAX_LEFTOVERS: usize = 256;

/// What a control holds.
#[derive(Clone, PartialEq)]
struct Content {
    value: Option<String>,
    is_checked: bool,
}

impl Content {
    fn of(control: &ElementRef) -> Self {
        Self { value: control.value.clone(), is_checked: control.is(States::CHECKED) }
    }

    fn is_empty(&self) -> bool {
        !self.is_checked && self.value.as_ref().is_none_or(String::is_empty)
    }
}

/// Something that a row has opened or set, and not seen through.
#[derive(Clone)]
pub(crate) struct Leftover {
    pid: u32,
    element: NodeId,
    /// None for a dialog.
    content: Option<Content>,
}

fn leftovers_of(trail: &Trail) -> Vec<Leftover> {
    let mut leftovers = Vec::new();
    for view in trail.latest() {
        let pid = view.root.pid;
        let first = trail.first(view.root.id).unwrap_or(&view);
        for dialog in dialogs(&view).filter(|dialog| first.get(&dialog.id).is_none()) {
            leftovers.push(Leftover { pid, element: dialog.id.clone(), content: None });
        }
        for before in trail.set_controls.iter().filter(|control| control.role.is_field() || control.role.is_checkable())
        {
            let Some(now) = view.get(&before.id) else { continue };
            let content = Content::of(&now);
            if content != Content::of(before) && !content.is_empty() {
                leftovers.push(Leftover { pid, element: now.id.clone(), content: Some(content) });
            }
        }
    }
    leftovers
}

/// What the last rows that went wrong have left in their apps.
#[derive(Default)]
pub(crate) struct Leftovers(Mutex<VecDeque<Leftover>>);

impl Leftovers {
    pub fn note(&self, turn: &Turn) {
        let mut leftovers = self.0.lock();
        if turn.went_well {
            leftovers.retain(|left| !turn.apps.contains(&left.pid));
        } else if turn.request.is_row {
            for leftover in leftovers_of(&turn.trail) {
                leftovers.push_front(leftover);
            }
            leftovers.truncate(MAX_LEFTOVERS);
        }
    }
}

/// Checks what a row finds as it begins.
pub(crate) struct RowStart<'a> {
    pub call: &'a Call<'a>,
    pub presenter: &'a Presenter<'a>,
    pub turns: &'a Turns<'a>,
    pub leftovers: &'a Leftovers,
}

impl RowStart<'_> {
    /// Refuses an action of a row that has begun where it should not have.
    pub fn check(&self, target: &ElementRef) -> Result<()> {
        if self.call.options.in_run.recovers {
            return Ok(());
        }
        let row = self.turns.with_own(|turn| {
            if !turn.request.is_row {
                return None;
            }
            Some(RowSoFar { allowed_dialogs: turn.request.usual_dialogs.clone(), trail: turn.trail.clone() })
        });
        let Some(row) = row.flatten() else { return Ok(()) };
        let leftovers = self.leftovers.0.lock().clone();
        check_dialogs(&target.view, &row, &leftovers)?;
        self.check_values(target, &row.trail, &leftovers)
    }

    /// Refuses an action that could save a value which an earlier row has left.
    fn check_values(&self, target: &ElementRef, trail: &Trail, leftovers: &VecDeque<Leftover>) -> Result<()> {
        // Only what comes after the entry of values could save one.
        if self.call.behaviour.is_repeatable() || trail.set_controls.is_empty() {
            return Ok(());
        }
        for leftover in leftovers {
            let Some(control) = target.view.get(&leftover.element) else { continue };
            let is_unchanged = leftover.content == Some(Content::of(&control));
            if is_unchanged && !trail.set_controls.contains(&control) && control != *target {
                return Err(holds_leftover(&self.presenter.element(&control).title()));
            }
        }
        Ok(())
    }
}

/// A copy of what is known of the row under way.
struct RowSoFar {
    /// Patterns for the titles of the dialogs that it may begin in. None allows any.
    allowed_dialogs: Option<Vec<String>>,
    trail: Trail,
}

/// Refuses to go on in a dialog that was open before the row began, unless rows do begin there.
fn check_dialogs(view: &Arc<View>, row: &RowSoFar, leftovers: &VecDeque<Leftover>) -> Result<()> {
    let first = row.trail.first(view.root.id).unwrap_or(view);
    for dialog in dialogs(view).filter(|dialog| first.get(&dialog.id).is_some()) {
        let title = names::normal(&dialog.name);
        let is_allowed = row
            .allowed_dialogs
            .as_ref()
            .is_none_or(|patterns| patterns.iter().any(|pattern| names::glob(pattern, &title)));
        let is_leftover = leftovers.iter().any(|leftover| leftover.element == dialog.id);
        if (!is_allowed || is_leftover) && !row.trail.expected_dialogs.contains(&dialog.id) {
            let message = format!("the row would begin in {}", quoted_dialog(&dialog));
            let hint = "close it, or say how in an `on failure` block; if rows do begin there, name it in an `in` line";
            return Err(Error::new(Code::NotActionable, message, hint));
        }
    }
    Ok(())
}

/// The error for a control that a row would leave as an earlier one has.
pub(crate) fn holds_leftover(control: &str) -> Error {
    let message = format!("{control} still holds the value of a row that did not go in");
    Error::new(Code::NotActionable, message, "empty it, or set it in each row or in an `on failure` block")
}
