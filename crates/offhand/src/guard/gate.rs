//! The gate that every command passes: the pause, the profile, the audit log and the masks.

use std::time::Instant;

use offhand_core::{Code, Error, LogError, Result, Retry, Route, Window, quote};
use serde_json::Value;

use super::permit::Permit;
use crate::behaviour::Class;
use crate::desktop::call::Call;
use crate::desktop::privacy::Privacy;
use crate::overlay::note::Note;
use crate::overlay::relay::Overlay;
use crate::policy::audit::{Entry, Log, Stage};
use crate::policy::pause::PauseShortcut;
use crate::policy::profile::Foreground;
use crate::policy::rules::denied;
use crate::tree::view::ElementRef;

/// Admits a command, permits each thing that it sends, and logs both.
pub(crate) struct Gate<'a> {
    pub call: &'a Call<'a>,
    pub privacy: &'a Privacy<'a>,
    pub log: &'a Log,
    pub overlay: &'a Overlay,
    pub pause_shortcut: &'a PauseShortcut,
}

impl Gate<'_> {
    /// Runs a command unless the person has paused. Logs it if it acted or was refused, and masks what it says.
    pub fn admit(&self, command: impl FnOnce() -> Result<Value>) -> Result<Value> {
        let mut outcome = self.check_admission().and_then(|()| command());
        // An action that had nothing to do has asked for no permit.
        if effect_of(&outcome).is_some() && self.call.policy.is_read_only() {
            outcome = self.call.check_may_act().and(outcome);
        }
        self.log_end(&outcome);
        let masker = self.privacy.masker();
        match &mut outcome {
            Ok(reply) => masker.mask_reply(reply),
            Err(error) => {
                self.explain_timeout(error);
                error.message = masker.mask(&error.message).into_owned();
                error.hint = masker.mask(&error.hint).into_owned();
                for candidate in &mut error.candidates {
                    masker.mask_reply(candidate);
                }
            }
        }
        outcome
    }

    /// The one way to change anything on the desktop. It fails unless the profile allows actions, nobody has paused or
    /// cancelled, and the audit log has the command.
    pub fn permit(&self) -> Result<Permit<'_>> {
        self.call.check_may_act()?;
        self.call.desktop.persons_turn.check_free()?;
        if self.call.audit.borrow().begun.is_none() {
            let number = self.log.append(Entry { stage: Stage::Begun, ..self.masked_entry() })?;
            self.call.audit.borrow_mut().begun = Some(number);
        }
        Ok(Permit::new(self.call))
    }

    /// Logs that this has become of a command which is no action.
    pub fn log_event(&self, effect: &str) -> Result<()> {
        self.log.append(Entry { effect: Some(effect.into()), ..self.masked_entry() })?;
        Ok(())
    }

    /// Notes what the action is aimed at, for the log and the overlay.
    pub fn aim_at(&self, target: &ElementRef) {
        let name = if target.name.is_empty() { String::new() } else { format!(" {}", quote(&target.name)) };
        let mut audit = self.call.audit.borrow_mut();
        audit.app = Some(target.window().app.clone());
        audit.target = Some(format!("{}{name}", target.role.name()));
    }

    /// Says in the log and the overlay what else there is to the action. Never typed text.
    pub fn note_detail(&self, detail: String) {
        self.call.audit.borrow_mut().detail = Some(detail);
    }

    /// Whether the foreground may be used. An error if asking for it would not help.
    pub fn may_use_foreground(&self) -> Result<bool> {
        if self.call.desktop.is_private {
            return Ok(true);
        }
        let is_asked_for = self.call.options.foreground;
        match self.call.policy.foreground() {
            Foreground::Never if is_asked_for => Err(denied("the profile never lends the person's pointer and focus")),
            Foreground::Never => Ok(false),
            Foreground::OnRequest => Ok(is_asked_for),
            Foreground::Always => Ok(true),
        }
    }

    /// Marks the target on the screen, unless that would be on top of another window.
    pub fn show_target(&self, target: &ElementRef, all: &[Window]) {
        let front_at = |point| all.iter().rfind(|window| !window.minimized && window.bounds.contains(point));
        let is_in_front =
            target.visible_center().and_then(front_at).is_some_and(|front| front.pid == target.window().pid);
        if is_in_front && let Some(bounds) = target.bounds {
            self.show(Note::Mark(bounds));
        }
    }

    /// Tells the person that their pointer and keyboard are borrowed, and how to pause.
    pub fn show_foreground_taken(&self) {
        self.show(Note::Foreground(Some(self.pause_shortcut.describe(&self.call.policy))));
    }

    pub fn show_foreground_returned(&self) {
        self.show(Note::Foreground(None));
    }

    fn show(&self, note: Note) {
        self.overlay.show(self.call.policy.overlay(), self.call.desktop.is_private, note);
    }

    pub fn check_admission(&self) -> Result<()> {
        if self.call.behaviour.class == Class::Manage {
            return Ok(());
        }
        self.call.check_paused()?;
        match &self.call.profile_error {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    fn masked_entry(&self) -> Entry {
        let mut entry = self.call.audit.borrow().clone();
        let masker = self.privacy.masker();
        for text in [&mut entry.target, &mut entry.detail].into_iter().flatten() {
            *text = masker.mask(text).into_owned();
        }
        entry
    }

    fn log_end(&self, outcome: &Result<Value>) {
        let has_begun = self.call.audit.borrow().begun.is_some();
        let is_logged = match outcome {
            Ok(_) => effect_of(outcome).is_some(),
            Err(error) => self.call.behaviour.acts() || is_refusal_by_person(error),
        };
        if !has_begun && !is_logged {
            return;
        }
        let mut entry = self.masked_entry();
        entry.ms = Some(self.call.began.elapsed().as_millis() as u64);
        match outcome {
            Ok(_) => {
                // A look that has scrolled a list tells of no effect.
                entry.effect = Some(effect_of(outcome).unwrap_or("sent").into());
                entry.route = entry.route.or(Some(Route::Semantic));
            }
            Err(error) => {
                entry.effect = Some(error.code.to_string());
                entry.stage = if error.retry == Retry::Unsafe { Stage::Ended } else { Stage::Refused };
            }
        }
        self.show(Note::Done(entry.clone().into()));
        // What is done stays done, and its beginning is on record. The next action fails if this goes on.
        self.log.append(entry).or_log("log the end of an action");
    }

    fn explain_timeout(&self, error: &mut Error) {
        let has_waited_in_vain = error.retry == Retry::Safe && self.call.deadline.passed();
        if has_waited_in_vain || matches!(error.code, Code::Timeout | Code::AppUnresponsive) {
            error.message = self.call.stages.borrow().explain(&error.message, Instant::now());
        }
    }
}

fn effect_of(outcome: &Result<Value>) -> Option<&str> {
    outcome.as_ref().ok()?["effect"].as_str()
}

fn is_refusal_by_person(error: &Error) -> bool {
    matches!(error.code, Code::Paused | Code::PolicyDenied | Code::BadProfile)
}
