//! Keeping the trails of a row and of a recording.

use std::sync::Arc;

use offhand_core::Limits;

use super::call::Call;
use super::turns::Turns;
use crate::tree::dialogs::place_of_action;
use crate::tree::diff::differences;
use crate::tree::trail::{Trail, add_once};
use crate::tree::view::{ElementRef, View};

/// Writes to the trail of this call's turn, and to that of its client's recording.
pub(crate) struct Trails<'a> {
    pub call: &'a Call<'a>,
    pub turns: &'a Turns<'a>,
}

impl Trails<'_> {
    /// Does something to the trail of this call's turn, and to that of its client's recording.
    fn each_trail(&self, mut with: impl FnMut(&mut Trail)) {
        self.turns.with_own(|turn| with(&mut turn.trail));
        self.call.desktop.recording_trails.with_existing(self.call.client, with);
    }

    /// A copy of the turn's trail, or else of the recording's.
    pub fn copy(&self) -> Option<Trail> {
        self.turns.with_own(|turn| turn.trail.clone()).or_else(|| self.of_recording())
    }

    /// A copy of the recording's trail.
    pub fn of_recording(&self) -> Option<Trail> {
        self.call.desktop.recording_trails.with_existing(self.call.client, |trail| trail.clone())
    }

    pub fn note_reading(&self, view: &Arc<View>) {
        // One that reaches far into tables is too large to keep.
        if view.limits.rows > Limits::default().rows {
            return;
        }
        self.each_trail(|trail| {
            let is_same = |last: &Arc<View>| {
                last.limits.required_rows == view.limits.required_rows && differences(last, view).is_empty()
            };
            if !trail.last(view.root.id).is_some_and(is_same) {
                trail.push(view);
            }
        });
    }

    pub fn note_action(&self, target: &ElementRef) {
        let mark = self.call.platform().pulse().mark();
        self.each_trail(|trail| trail.note_action(target, self.call.behaviour.is_repeatable(), mark));
        if let Some(place) = place_of_action(target) {
            let selector = format!("{}:", place.role.name());
            self.turns.with_own(|turn| turn.places.insert(self.call.options.in_run.line, selector));
        }
    }

    /// Notes that an action has taken the focus from the field that was typed into, and has yet to be sent.
    pub fn note_field_left(&self) {
        let mark = self.call.platform().pulse().mark();
        self.each_trail(|trail| trail.proof_mark = mark);
    }

    pub fn note_text(&self, text: &str) {
        self.each_trail(|trail| add_once(&mut trail.typed, text.chars().take(200).collect()));
    }

    pub fn note_expected(&self, element: &ElementRef) {
        self.each_trail(|trail| trail.note_expected(element));
    }

    /// What has proved one action cannot prove the next.
    pub fn note_proof(&self) {
        self.each_trail(|trail| trail.is_under_way = false);
    }
}
