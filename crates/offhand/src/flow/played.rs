//! Following what the steps of a flow have done and proved.

use offhand_core::{Code, Error, Retry, escape};
use serde_json::Value;

use super::evidence::Evidence;
use super::line::Line;
use crate::behaviour::{ArgumentKind, Behaviour, Consequence, Purpose};
use crate::commands::ran::{RowRead, Step, TypedVariables};

/// How many of the last steps keep their pictures.
const MAX_PICTURES: usize = 12;
/// How many of the lines that have acted an error lists.
const MAX_LISTED_LINES: usize = 20;

/// What came of some steps.
#[derive(Default)]
pub(crate) struct Played {
    /// Whether the steps are the calls of a function. They are then counted from 1, in place of lines.
    pub is_of_function: bool,
    pub steps: Vec<Step>,
    pub error: Option<Error>,
    /// Whether that error only says that the proof has not come.
    pub lacks_proof: bool,
    pub evidence: Evidence,
    /// The lines that have acted.
    pub acted: Vec<usize>,
    /// Whether something was sent that must not be sent twice.
    pub committed: bool,
    /// The line of the last action that was not read back, unless an `expect` has followed it.
    pub unproved: Option<usize>,
    /// The text of a `wait` that has followed it.
    pub awaited_text: Option<String>,
    /// Whether the last action was meant to close a window or an app.
    pub may_quit: bool,
    pub read: Vec<RowRead>,
    pub typed: TypedVariables,
}

/// Whether this is the reply of an action on a password field.
pub(crate) fn goes_into_secret(reply: &Value) -> bool {
    is_secret_field(&reply["target"])
}

/// Whether this element of a reply is a password field.
pub(super) fn is_secret_field(element: &Value) -> bool {
    element["states"].as_array().is_some_and(|states| states.contains(&"secret".into()))
}

impl Played {
    /// What the number of a step counts.
    pub fn noun(&self) -> &'static str {
        if self.is_of_function { "call" } else { "line" }
    }

    /// Adds a step after which more may follow.
    pub fn push(&mut self, step: Step) {
        self.steps.push(step);
        if let Some(old) = self.steps.iter_mut().nth_back(MAX_PICTURES) {
            old.picture = None;
        }
    }

    /// The steps that may still have their pictures.
    pub fn last_steps(&self) -> &[Step] {
        &self.steps[self.steps.len().saturating_sub(MAX_PICTURES)..]
    }

    pub fn note_sent(&mut self, number: usize, behaviour: &Behaviour) {
        self.acted.push(number);
        self.committed |= !behaviour.is_repeatable();
        self.may_quit = behaviour.consequence == Consequence::ClosesWindow;
    }

    pub fn note_unproved(&mut self, number: usize) {
        self.unproved = Some(number);
        self.awaited_text = None;
    }

    pub fn note_wait(&mut self, behaviour: &Behaviour, args: &Value) {
        // That a message has gone is not the message.
        if let Some(text) = behaviour.values_of(ArgumentKind::Message, args).next().filter(|_| args["negated"] != true)
        {
            self.awaited_text = Some(text.into());
        }
    }

    pub fn note_action(&mut self, line: &Line, behaviour: &Behaviour, reply: &Value) {
        self.note_sent(line.number, behaviour);
        let is_secret = goes_into_secret(reply);
        if is_secret || line.types_text() {
            for name in line.variables() {
                self.typed.note(name, is_secret);
            }
        }
        // A script whose value is named is taken to read.
        if behaviour.needs_proof(reply) && line.result.is_none() {
            self.note_unproved(line.number);
        }
    }

    pub fn note_failure(&mut self, behaviour: &Behaviour, error: &Error) {
        // The field before the press was wrong, and the press was not sent.
        let was_withheld = error.code == Code::Mismatch && behaviour.consequence == Consequence::Presses;
        let may_have_acted = behaviour.acts() && error.retry == Retry::Unsafe;
        self.committed |= may_have_acted && !behaviour.is_repeatable() && !was_withheld;
        self.lacks_proof = behaviour.purpose == Purpose::Proves && error.code == Code::NoEffect;
    }

    /// Says which lines have acted, for the message of a failure.
    pub fn describe_actions(&self) -> String {
        let last = &self.acted[self.acted.len().saturating_sub(MAX_LISTED_LINES)..];
        let lines = last.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        let noun = self.noun();
        match self.acted.len() {
            0 => format!("no earlier {noun} acted"),
            1 => format!("{noun} {lines} was carried out"),
            2..=MAX_LISTED_LINES => format!("{noun}s {lines} were carried out"),
            _ => format!("{noun}s …, {lines} were carried out"),
        }
    }

    /// Says which action lacks its proof, if one does.
    pub fn describe_unproved(&self) -> Option<String> {
        let number = self.unproved?;
        if !self.is_of_function {
            return Some(format!("nothing proves that the app took line {number}; add an `expect` after it"));
        }
        Some(match self.steps.iter().rfind(|step| step.line == number) {
            Some(step) => format!("nothing proves that the app took `{}`; call `prove` after it", escape(&step.source)),
            None => "the function has made no call on the desktop that it was given".into(),
        })
    }
}
