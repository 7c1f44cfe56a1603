//! One client's recording so far.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use offhand_core::{Result, Window};

use super::draft::Passwords;
use super::line::{Case, Line};
use crate::behaviour::ArgumentKind;
use crate::text::flow_format::{MAX_BYTES, MAX_STEPS};
use crate::tree::trail::Trail;
use crate::tree::view::{ElementRef, View};

/// A longer text is not looked for in titles and messages.
const MAX_TYPED_LENGTH: usize = 200;

/// The window as it was last read.
#[derive(Clone)]
pub(super) struct LastReading {
    pub view: Arc<View>,
    /// When the last step ended.
    pub step_ended: Instant,
}

/// A job that the person is showing. It is watched until this is dropped.
pub(crate) struct Demonstration {
    /// The client that has started it.
    pub client: String,
    /// Asks for the recording so far.
    pub requests: Sender<Sender<Result<Recording>>>,
}

#[derive(Clone, Default)]
pub(crate) struct Recording {
    pub(super) lines: Vec<Line>,
    /// The size of their arguments.
    bytes: usize,
    /// The window that a replay has as its scope by now.
    pub(super) root: Option<Window>,
    /// The window or dialog of the last step.
    pub(super) front: Option<ElementRef>,
    pub(super) after: Option<LastReading>,
    /// The values that have been entered, which will differ in a replay.
    pub(super) typed: Vec<String>,
    pub(super) passwords: Passwords,
    /// Set while an action that was not read back has no `expect` after it.
    pub(super) is_unproved: bool,
}

impl Recording {
    pub(super) fn is_full(&self) -> bool {
        self.lines.len() >= MAX_STEPS - 2 || self.bytes > MAX_BYTES / 2
    }

    /// Adds a step. One that types a field again takes the place of the attempt that the app has altered.
    pub(super) fn add(&mut self, mut line: Line) {
        if let Some(attempt) = self.lines.pop_if(|last| last.is_altered && last.field == line.field) {
            line.shared.splice(..0, attempt.shared.into_iter().filter(|flag| !flag.is_flag("timeout")));
        }
        self.bytes += line.texts().map(|text| text.len()).sum::<usize>();
        self.lines.push(line);
    }

    pub(super) fn note_entered_values(&mut self, line: &mut Line) {
        for kind in [ArgumentKind::TypedText, ArgumentKind::Value, ArgumentKind::Selection] {
            let entered = line.values_of(kind).filter(|text| (1..=MAX_TYPED_LENGTH).contains(&text.len()));
            self.typed.extend(entered.map(|text| text.clone()));
        }
    }

    /// Adds an `expect`. It takes the place of a wait that was written for the same outcome.
    pub(super) fn add_proof(&mut self, proof: Line) {
        let wait = self.lines.pop_if(|last| last.is_inferred && proof.command.is_some());
        self.lines.push(Line { shared: wait.map(|wait| wait.shared).unwrap_or_default(), ..proof });
    }

    /// Notes if the app has changed the case of what was last typed, at once or as the focus left.
    pub(super) fn note_case(&mut self, trail: &Trail) {
        for line in self.lines.iter_mut().rev().take(2) {
            let Some(field) = &line.field else { continue };
            let Some(now) = trail.last(field.view.root.id).and_then(|view| view.get(&field.id)) else { continue };
            let Some(typed) = line.values_of(ArgumentKind::TypedText).next().cloned() else { continue };
            match now.text() {
                kept if kept == typed => {}
                kept if kept == typed.to_uppercase() => line.case = Some(Case::Upper),
                kept if kept == typed.to_lowercase() => line.case = Some(Case::Lower),
                _ => {}
            }
        }
    }
}
