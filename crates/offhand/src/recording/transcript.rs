//! Writing down the steps that the person has shown, with the waits and proofs between them.

use std::sync::Arc;
use std::time::Instant;

use offhand_core::NodeId;

use super::command_line::CommandLine;
use super::line::{Line, Place};
use super::proof::{ProofFinder, no_proof};
use super::recorder::flags_to_reach;
use super::state::{LastReading, Recording};
use super::waits;
use crate::desktop::windows::WindowFinder;
use crate::runs::claims::Claims;
use crate::runs::judge::Judge;
use crate::tree::dialogs::{is_busy, place_of_action};
use crate::tree::diff::differences;
use crate::tree::trail::Trail;
use crate::tree::view::{ElementRef, View};

/// One thing about a control that a step sets.
#[derive(Clone, PartialEq)]
pub(crate) enum Setting {
    Value(NodeId),
    /// What follows this many characters of a text.
    TextAfter(NodeId, usize),
    Tick(NodeId),
    Expansion(NodeId),
    /// Which of its items is selected.
    Selection(NodeId),
}

pub(crate) struct Step {
    /// None if only its remarks are written.
    pub command: Option<CommandLine>,
    pub remarks: Vec<String>,
    /// What it was aimed at, as that was before.
    pub target: ElementRef,
    /// The next step takes its place if that sets the same.
    pub sets: Option<Setting>,
}

#[derive(Default)]
pub(crate) struct Transcript {
    recording: Recording,
    trail: Trail,
    /// What the last step has set, and the recording as it was before that.
    checkpoint: Option<(Setting, Recording)>,
    /// The last reading since the last step in which the app said that it was at work.
    busy: Option<Arc<View>>,
    /// The wait for data that has come by itself since the last step.
    wait_for_data: Option<CommandLine>,
    /// What has shown since the last step that the app took it.
    sign: Option<CommandLine>,
    /// Whether there have been readings since a sign was last looked for.
    has_news: bool,
}

impl Transcript {
    /// Whether a step that sets this takes the place of the last one.
    pub fn has_just_set(&self, sets: Option<&Setting>) -> bool {
        self.checkpoint.as_ref().is_some_and(|(setting, _)| Some(setting) == sets)
    }

    /// The values that were entered before a step that sets this.
    pub fn typed_before(&self, sets: Option<&Setting>) -> &[String] {
        match &self.checkpoint {
            Some((_, earlier)) if self.has_just_set(sets) => &earlier.typed,
            _ => &self.recording.typed,
        }
    }

    /// Takes the next reading. Readings and steps have to come in the order in which they have happened.
    pub fn see(&mut self, view: &Arc<View>) {
        if self.trail.last(view.root.id).is_some_and(|last| differences(last, view).is_empty()) {
            return;
        }
        self.trail.push(view);
        self.has_news = true;
        if view.all().any(|element| is_busy(&element)) {
            self.busy = Some(view.clone());
        }
        self.recording.note_case(&self.trail);
    }

    /// Notes how the person has found a window as they began an act. Messages make no wait, since many only follow the
    /// pointer.
    pub fn note_beginning(&mut self, view: &Arc<View>) {
        if let Some(last) = self.recording.after.as_ref().filter(|last| last.view.root.id == view.root.id) {
            self.wait_for_data = self.wait_for_data.take().or_else(|| waits::for_data(&differences(&last.view, view)));
        }
    }

    /// Notes how their last act has left its window.
    pub fn note_outcome(&mut self, view: Option<&Arc<View>>) {
        self.recording.after = view.map(|view| LastReading { view: view.clone(), step_ended: Instant::now() });
    }

    pub fn add_comment(&mut self, remark: String) {
        let is_repeated = self.recording.lines.last().is_some_and(|last| last.remarks == [remark.clone()]);
        if !is_repeated && !self.recording.is_full() {
            self.checkpoint = None;
            self.recording.add(Line::comment(remark));
        }
    }

    /// `mark` is that of the pulse before the step.
    pub fn add(&mut self, windows: &WindowFinder, step: Step, mark: u64) {
        if self.recording.is_full() {
            return;
        }
        let Step { command, remarks, target, sets } = step;
        let place = place_of_action(&target).map(|place| Place { role: place.role, title: place.name.clone() });
        let mut line = Line { command, remarks, place, role: Some(target.role), ..Line::default() };
        match self.checkpoint.take() {
            Some((setting, earlier)) if Some(&setting) == sets.as_ref() => self.recording = earlier,
            _ => self.add_proof_or_wait(&target, &mut line),
        }
        self.recording.after = None;
        self.wait_for_data = None;
        self.checkpoint = sets.clone().map(|setting| (setting, self.recording.clone()));

        let recording = &mut self.recording;
        if line.command.is_some() {
            let root = &target.view.root;
            line.shared.splice(..0, flags_to_reach(windows, root, recording.root.as_ref(), &recording.typed));
            recording.root = Some(root.clone());
            recording.is_unproved |= sets.is_none();
        }
        recording.note_entered_values(&mut line);
        // Each keeps a whole reading, and only the last is still looked at.
        if let Some(last) = recording.lines.last_mut() {
            last.field = None;
        }
        line.field = sets.is_some().then(|| target.clone());
        recording.add(line);
        self.trail.note_action(&target, sets.is_some(), mark);
    }

    /// Adds what the person has waited for before this step.
    fn add_proof_or_wait(&mut self, target: &ElementRef, step: &mut Line) {
        let busy = self.busy.take();
        let last = self.recording.after.take().filter(|last| last.view.root.id == target.view.root.id);
        let timeout = last.as_ref().and_then(|last| waits::timeout_for(last.step_ended.elapsed()));
        let has_come_late = last.as_ref().is_some_and(|last| last.view.get(&target.id).is_none());
        if let Some(timeout) = timeout.filter(|_| has_come_late) {
            step.set_timeout(timeout);
        }

        let wait_for_work = busy.and_then(|busy| waits::between(&busy, &target.view, &self.recording.typed));
        let wait = wait_for_work.or(self.wait_for_data.take());
        if let Some(wait) = wait.filter(|_| self.recording.root.is_some()) {
            let mut line = Line { is_inferred: true, ..Line::new(wait) };
            if let Some(timeout) = timeout {
                line.set_timeout(timeout);
            }
            self.recording.lines.push(line);
        }
        if let Some(sign) = self.sign.take() {
            self.recording.add_proof(Line::new(sign));
            self.recording.is_unproved = false;
            self.trail.is_under_way = false;
        }
    }

    /// The judge asks about the window as it is now, so this is for when the person is doing nothing.
    fn proof_finder<'a>(&'a self, windows: &WindowFinder, claims: &'a Claims<'a>) -> Option<ProofFinder<'a>> {
        let now = self.trail.last(self.recording.root.as_ref()?.id)?.clone();
        windows.make_current(&now.root, &now.windows);
        Some(ProofFinder { judge: Judge { claims, now, trail: self.trail.clone() }, typed: &self.recording.typed })
    }

    /// A sign that the app has taken what was entered, which the next step may wipe.
    pub fn find_sign(&mut self, windows: &WindowFinder, claims: &Claims) -> Option<CommandLine> {
        let is_due = self.recording.is_unproved && self.checkpoint.is_none() && !self.trail.set_controls.is_empty();
        if !std::mem::take(&mut self.has_news) || !is_due {
            return None;
        }
        self.proof_finder(windows, claims)?.success()
    }

    pub fn keep_sign(&mut self, sign: CommandLine) {
        self.sign = Some(sign);
    }

    /// The recording so far, with the proof of its last action.
    pub fn recording(&self, windows: &WindowFinder, claims: &Claims) -> Recording {
        let mut recording = self.recording.clone();
        recording.after = None;
        if std::mem::take(&mut recording.is_unproved) {
            let found = || self.proof_finder(windows, claims)?.last_proof(&self.recording);
            recording.add_proof(self.sign.clone().map(Line::new).or_else(found).unwrap_or_else(no_proof));
        }
        recording
    }
}
