//! A value that has been typed, and that its app may take only when the field loses the focus.
//!
//! The field keeps the focus after `type`, so that its completer and its editor last. The next action in the app takes
//! the focus away, reads the field again, and goes on only if it still has the value.

use std::sync::Arc;

use offhand_core::{Code, Delivery, Error, Input, Key, Limits, LogError, Result, States, Traits, quote};

use super::acting::Acting;
use super::actor::Actor;
use super::pending_edits::{PendingEdit, takes_focus};
use crate::text::values::{holds_number, same_value};
use crate::tree::view::{ElementRef, View};

/// A longer value is not quoted in an error.
const MAX_QUOTED_LENGTH: usize = 200;

/// The element that a person's click on this one gives the focus to.
fn next_focus(target: &ElementRef) -> Option<ElementRef> {
    if !takes_focus(target) {
        return None;
    }
    let holder = match target.row() {
        Some(row) if !target.has(Traits::WEB) && !target.role.is_field() => row.container(),
        _ => Some(target.clone()),
    };
    holder.filter(|holder| holder.has(Traits::FOCUSABLE) && !holder.is_top() && holder.ocr.is_none())
}

fn mismatch(message: String) -> Error {
    let hint = "the app refused or altered the value; type one that it accepts, or go on if this one will do";
    Error::new(Code::Mismatch, message, hint)
}

/// The error for a field that has another value after Enter, on which its app may have acted all the same.
pub(crate) fn after_enter(error: Error) -> Error {
    let hint = "the app may have taken the value and then reset the field: take a snapshot before you type it again";
    Error::new(error.code, format!("Enter was pressed, and {}", error.message), hint)
}

/// What has become of a pending edit.
pub(crate) enum EditOutcome {
    Holds,
    /// The field has gone, or nothing was typed into it.
    Gone,
    /// The field is empty, which after Enter may mean that the app has used the value.
    Emptied(Error),
    Altered(Error),
}

/// Has the app of the scope take what was typed last, where that call did not know that no other action would follow.
pub(crate) fn commit_pending<'a>(actor: &'a Actor<'a>) -> Result<()> {
    let window = actor.windows.scope_now().or_log("find the window that was typed into");
    let Some(edit) = window.and_then(|window| actor.edits.get(window.pid)) else { return Ok(()) };
    let limits = Limits { required_rows: edit.required_rows, ..Limits::default() };
    let (mut acting, _) = Acting::begin_in_scope(actor, &limits, |front| {
        let field = actor.edits.field(&front.view).filter(|field| actor.presenter.obstacle(field).is_none());
        Ok(Ok(field.unwrap_or(front)))
    })?;
    let typed = acting.before.clone();
    acting.commit_now(&typed).map(drop)
}

impl Acting<'_> {
    /// Notes that a field has been typed into. `wanted` is what it is to hold, unless that is secret.
    pub fn note_edit(&self, field: &ElementRef, wanted: Option<&str>) -> Result<()> {
        if !field.has(Traits::TEXT) || field.has(Traits::PARAGRAPHS) {
            return Ok(());
        }
        let text = self.actor.reader.unmasked_text(field.receiver())?;
        self.actor.edits.keep(PendingEdit {
            digest: Some(self.actor.edits.digest(&text)),
            wanted: if field.has(Traits::MULTILINE) { None } else { wanted.map(String::from) },
            was_invalid: self.before.get(&field.id).is_some_and(|old| old.is(States::INVALID)),
            ..PendingEdit::untouched(field, &self.before)
        });
        Ok(())
    }

    /// Notes a field that input has left the focus in, which a person's next click would take it from too.
    pub fn note_focus(&self, after: &Arc<View>) {
        let has_focus = |element: &ElementRef| {
            element.role.is_field() && element.is(States::FOCUSED) && element.has(Traits::EDITABLE)
        };
        if !self.actor.edits.has_one(after.root.pid)
            && let Some(field) = after.all().find(has_focus).filter(|field| field.has(Traits::NEEDS_KEYS))
        {
            self.actor.edits.keep(PendingEdit::untouched(&field, after));
        }
    }

    /// Reads the field of the pending edit again, in a reading of its window.
    pub fn edit_outcome(&self, view: &Arc<View>) -> Result<EditOutcome> {
        let actor = self.actor;
        let Some(edit) = actor.edits.get(view.root.pid) else { return Ok(EditOutcome::Gone) };
        let Some(field) = view.get(&edit.field) else { return Ok(EditOutcome::Gone) };
        let text = match actor.reader.unmasked_text(field.receiver()) {
            Err(error) if error.code == Code::StaleRef => return Ok(EditOutcome::Gone),
            text => text?,
        };
        let title = actor.presenter.element(&field).title();

        let holds = match &edit.wanted {
            Some(wanted) if holds_number(&field) => same_value(&field, field.text(), wanted),
            Some(wanted) => same_value(&field, &text.content, wanted),
            None => edit.digest.is_none_or(|digest| actor.edits.digest(&text) == digest),
        };
        if holds && field.is(States::INVALID) && !edit.was_invalid {
            return Ok(EditOutcome::Altered(mismatch(format!("the app has marked {title} as invalid"))));
        }
        if holds {
            return Ok(if edit.digest.is_some() { EditOutcome::Holds } else { EditOutcome::Gone });
        }

        let masked = |text: &str| quote(&actor.privacy.mask(text));
        let error = mismatch(match &edit.wanted {
            Some(wanted) if text.length <= MAX_QUOTED_LENGTH && !field.is(States::SECRET) => {
                format!("{title} is now {}, not {}", masked(&text.content), masked(wanted))
            }
            _ => format!("{title} no longer holds what was typed"),
        });
        Ok(if text.length == 0 { EditOutcome::Emptied(error) } else { EditOutcome::Altered(error) })
    }

    /// Takes the focus from a field, on the way to `target` if there is one.
    pub fn leave(&mut self, field: &ElementRef, target: Option<&ElementRef>) -> Result<()> {
        let actor = self.actor;
        let permit = actor.gate.permit()?;
        self.has_peeked = false;
        actor.call.wait_for("the field that was typed into to lose the focus");
        let next = target.filter(|target| target.window().id == field.window().id).and_then(next_focus);
        let next = next.as_ref().map(|next| next.receiver());
        let left = permit.leave_field(field.window(), field.receiver(), next);
        tracing::debug!(delivery = ?left.as_ref().map_err(|error| error.code), "asked the field to commit");
        self.restore_focus();
        match left.map_err(|error| self.qualify_error(error))? {
            Delivery::Declined(_) if !field.has(Traits::MULTILINE) => self.tab_out(field),
            _ => Ok(()),
        }
    }

    pub fn tab_out(&mut self, field: &ElementRef) -> Result<()> {
        let what = format!("move the focus out of {}", self.actor.presenter.element(field).title());
        let tab = vec![Input::Focus(field.receiver().clone(), None), Input::Key(Key::Tab.into())];
        self.prepare(|acting| acting.send_input(&what, field.window(), tab))
    }

    /// Has the app take what this action has typed, since no other action follows.
    pub fn commit_now(&mut self, typed: &Arc<View>) -> Result<Arc<View>> {
        let Some(field) = self.actor.edits.field(typed) else { return Ok(typed.clone()) };
        self.leave(&field, None)?;
        let after = self.look()?;
        match self.edit_outcome(&after)? {
            EditOutcome::Altered(error) | EditOutcome::Emptied(error) => {
                self.actor.edits.forget(&after);
                Err(error)
            }
            _ => Ok(after),
        }
    }

    /// Before an action on `target`, has the app take the value that was typed last, and fails if it has not. The
    /// action then begins from a new reading. True if there was such a value.
    pub fn commit_edit(&mut self, target: &ElementRef) -> Result<bool> {
        let actor = self.actor;
        let Some(edit) = actor.edits.get(target.view.root.pid) else { return Ok(false) };
        let is_in_reading = edit.root.id == target.view.root.id && target.view.get(&edit.field).is_some();
        let view = if is_in_reading { Some(target.view.clone()) } else { self.read_window_of(&edit) };
        let field = view.and_then(|view| view.get(&edit.field));
        let Some(field) = field.filter(|field| field.blocker().is_none()) else {
            actor.edits.forget(&target.view);
            return Ok(false);
        };
        if edit.is_continued_by(&field, target) {
            if *target != field {
                actor.edits.forget(&target.view);
            }
            return Ok(false);
        }

        self.leave(&field, Some(target))?;
        let mut after = self.reset_baseline()?;
        actor.trails.note_field_left();
        if !is_in_reading {
            after = self.read_window_of(&edit).unwrap_or(after);
        }
        let outcome = self.edit_outcome(&after)?;
        actor.edits.forget(&target.view);

        let refusal = match outcome {
            EditOutcome::Altered(error) | EditOutcome::Emptied(error) => Some(error),
            EditOutcome::Holds | EditOutcome::Gone => self.refusal_by_dialog(&field, &after),
        };
        let Some(error) = refusal else { return Ok(true) };
        actor.tracer.note_withheld();
        let message = format!("{}; so {} was left alone", error.message, actor.presenter.element(target).title());
        Err(Error::new(error.code, message, error.hint))
    }

    fn read_window_of(&self, edit: &PendingEdit) -> Option<Arc<View>> {
        let limits = Limits { required_rows: edit.required_rows.clone(), ..Limits::default() };
        self.actor.reader.read(&edit.root, limits).or_log("read the window of the field that was typed into")
    }

    /// The error for a dialog that has come in front of a field as it lost the focus.
    fn refusal_by_dialog(&self, field: &ElementRef, after: &Arc<View>) -> Option<Error> {
        let dialog = after.get(&field.id)?.blocker()?;
        let title = self.actor.presenter.element(field).title();
        let message =
            format!("the app has answered the value of {title} with {}", self.actor.presenter.name_of(&dialog));
        Some(Error::new(Code::Mismatch, message, "read that dialog and answer it"))
    }
}
