//! The `expect` that ends a recording: what the app showed after the last action, and would show again only if it took
//! another row.

use offhand_core::{Role, States};

use super::command_line::CommandLine;
use super::line::Line;
use super::script::place_selector;
use super::state::Recording;
use super::waits::{MAX_MESSAGES, lasting_parts};
use crate::behaviour::ArgumentKind;
use crate::runs::claims::{Claim, Finding, row_count};
use crate::runs::judge::Judge;
use crate::text::messages::{complains, tells_of_success, tells_of_work};
use crate::tree::dialogs::is_message;
use crate::tree::namer::Namer;
use crate::tree::selector::prefer;
use crate::tree::trail::Since;
use crate::tree::view::ElementRef;

/// Looks for what proves that an app has taken the recorded steps.
pub(super) struct ProofFinder<'a> {
    pub judge: Judge<'a>,
    pub typed: &'a [String],
}

impl ProofFinder<'_> {
    fn is_new(&self, claim: &Claim) -> bool {
        matches!(self.judge.judge(claim), Ok(Finding::New(_)))
    }

    fn selector(&self, element: &ElementRef, suits: &dyn Fn(&ElementRef) -> bool) -> Option<String> {
        Namer { element, suits, typed: self.typed }.by_name()
    }

    /// The words of a message that has come, the latest first.
    fn message(&self, suits: impl Fn(&ElementRef, &str) -> bool) -> Option<String> {
        let readings = self.judge.readings(Since::Action);
        let messages = readings.iter().rev().flat_map(|view| view.all().filter(is_message));
        let phrases = messages.filter_map(|element| {
            lasting_parts(&element, self.typed).into_iter().filter(|part| suits(&element, part)).max_by_key(String::len)
        });
        phrases.take(MAX_MESSAGES).find(|phrase| self.is_new(&Claim::Says(phrase)))
    }

    /// A status line that has changed, though no word tells that this means success.
    fn other_message(&self) -> Option<String> {
        let before = self.judge.readings(Since::Action).into_iter().next()?;
        self.message(|element, _| {
            let has_changed = before.get(&element.id).is_some_and(|old| old.text() != element.text());
            let stays = self.judge.now.get(&element.id).is_some_and(|now| now.text() == element.text());
            let is_status = has_changed || matches!(element.role, Role::Status | Role::Alert);
            is_status && stays && !complains(element.text()) && !tells_of_work(element.text())
        })
    }

    fn grown_table(&self) -> Option<String> {
        // A form may add an empty row as it opens.
        let trail = &self.judge.trail;
        let root = self.judge.now.root.id;
        let last_set = trail.set_controls.last().map(|control| &control.view).filter(|view| view.root.id == root);
        let before = last_set.or(trail.first(root))?;
        let has_grown = |element: &ElementRef| {
            element.role.is_collection()
                && before.get(&element.id).is_some_and(|old| row_count(&old) < row_count(element))
        };
        let tables = self.judge.now.all().filter(has_grown);
        let mut selectors = tables.filter_map(|table| self.selector(&table, &|other| other.role.is_collection()));
        selectors.find(|table| self.is_new(&Claim::Grown(table)))
    }

    fn cleared_field(&self) -> Option<String> {
        let typed_into = self.judge.trail.set_controls.iter().filter(|control| control.role == Role::TextBox);
        let same_now = |old: &ElementRef| {
            let now = &self.judge.now;
            now.get(&old.id).or_else(|| now.all().find(|element| element.role == old.role && element.name == old.name))
        };
        let mut selectors =
            typed_into.filter_map(|old| self.selector(&same_now(old)?, &|element| element.role.is_field()));
        selectors.find(|field| self.is_new(&Claim::Cleared(field)))
    }

    fn closed_dialog(&self, recording: &Recording) -> Option<String> {
        let mut places = recording.lines.iter().rev().filter_map(|line| line.place.as_ref());
        let dialog = places.find(|place| place.role == Role::Dialog)?;
        let selector = place_selector(dialog, self.typed);
        if self.is_new(&Claim::Gone(&selector)) { Some(selector) } else { None }
    }

    /// An `expect` for a message of success or a table that has grown.
    pub fn plain_success(&self) -> Option<CommandLine> {
        let text = self.message(|element, part| tells_of_success(part) && !complains(element.text()));
        let grown = self.grown_table();
        if text.is_none() && grown.is_none() {
            return None;
        }
        Some(expect().with_flag("text", ArgumentKind::Message, text).with_flag("grown", ArgumentKind::Target, grown))
    }

    /// The same, or for a form that has been emptied.
    pub fn success(&self) -> Option<CommandLine> {
        let mut proof = self.plain_success().unwrap_or_else(expect);
        if !proof.arguments.iter().any(|argument| argument.is_flag("grown")) {
            proof = proof.with_flag("cleared", ArgumentKind::Target, self.cleared_field());
        }
        Some(proof).filter(|proof| !proof.arguments.is_empty())
    }

    /// An `expect` for a button that the last action has disabled, as saving does to Save.
    fn disabled_button(&self, last: Option<&Line>) -> Option<CommandLine> {
        let before = self.judge.readings(Since::Action).into_iter().next()?;
        let is_newly_disabled = |button: &ElementRef| {
            button.role == Role::Button
                && button.is(States::DISABLED)
                && before.get(&button.id).is_some_and(|old| !old.is(States::DISABLED))
        };
        let buttons = self.judge.now.all().filter(is_newly_disabled);
        let mut selectors: Vec<String> =
            buttons.filter_map(|button| self.selector(&button, &|element| element.role.is_control())).collect();
        let arguments = last.and_then(|line| line.command.as_ref()).map_or(&[][..], |command| &command.arguments);
        prefer(&mut selectors, |selector| arguments.iter().any(|argument| argument.value == *selector));
        let selector = selectors.pop().filter(|_| selectors.is_empty())?;
        Some(expect().with_target(selector).with_flag("state", ArgumentKind::Literal, Some("disabled".into())))
    }

    /// The line that proves the recording's last action.
    pub fn last_proof(&self, recording: &Recording) -> Option<Line> {
        let closed = || Some(expect().with_flag("gone", ArgumentKind::Target, Some(self.closed_dialog(recording)?)));
        let last = recording.lines.iter().rfind(|line| line.place.is_some());
        let was_in_dialog = last.and_then(|line| line.place.as_ref()).is_some_and(|place| place.role == Role::Dialog);
        let disabled = || if was_in_dialog { None } else { self.disabled_button(last) };
        if let Some(proof) = self.success().or_else(disabled).or_else(closed) {
            return Some(Line::new(proof));
        }
        let weak_proof = expect().with_flag("text", ArgumentKind::Message, Some(self.other_message()?));
        Some(Line {
            remarks: vec!["Check that the app says this only when it has taken a row.".into()],
            ..Line::new(weak_proof)
        })
    }
}

/// What stands in the place of a proof that was not found.
pub(super) fn no_proof() -> Line {
    Line::comment("Nothing showed that the app took this. Rows are `unconfirmed` until an `expect` stands here.".into())
}

fn expect() -> CommandLine {
    CommandLine::new("expect")
}
