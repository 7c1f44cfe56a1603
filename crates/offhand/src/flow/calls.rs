//! Playing a function: each call that it makes is a step.

use std::sync::atomic::AtomicBool;
use std::time::Instant;

use offhand_core::{Code, Error, Result, Retry};
use serde::Deserialize;
use serde_json::Value;

use super::evidence::Evidence;
use super::function::{Program, Returned, Role, Steps};
use super::play::{MAX_PLAYED_STEPS, Player};
use super::played::{goes_into_secret, is_secret_field};
use super::spellings::hide_spellings;
use crate::behaviour::{ArgumentKind, Behaviour, Purpose};
use crate::commands::definition::{Entry, Outcome};
use crate::commands::fill::Fill;
use crate::commands::probe::Probe;
use crate::commands::ran::Step;
use crate::ipc::link::Link;
use crate::ipc::options::{InRun, Options};
use crate::text::secret_names::sounds_secret;

/// How much of what a function has raised goes into the journal and the reports.
const MAX_MESSAGE_CHARS: usize = 2000;

/// The calls of a function that runs.
struct Calls<'p, 'a> {
    player: &'p mut Player<'a>,
    count: usize,
    /// The options of the last action, if that has typed into a field.
    last_typing: Option<Options>,
}

/// Every text in a command's arguments.
fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

/// A function has no lines to confirm.
fn with_hint_for_code(mut error: Error) -> Error {
    if error.code == Code::NeedsConfirmation && error.hint.contains("--confirm-line") {
        error.hint = "ask the person, and give this call the option `confirm` if they agree".into();
    }
    error
}

impl Steps for Calls<'_, '_> {
    fn link_for_look<'c>(&'c mut self, options: Options, cancelled: &'c AtomicBool) -> Link<'c> {
        self.next_link(options, cancelled)
    }

    fn step(&mut self, entry: &Entry, args: &Value, options: Options, cancelled: &AtomicBool) -> Result<Outcome> {
        let link = &self.next_link(options, cancelled);
        if self.count > MAX_PLAYED_STEPS {
            return Err(Error::invalid(format!("the function has made {MAX_PLAYED_STEPS} calls"), "do less in a row"));
        }
        let behaviour = (entry.check)(args.clone(), false)?;
        let began = Instant::now();
        let outcome = (entry.call)(args.clone(), link).map_err(with_hint_for_code);
        let target = behaviour.values_of(ArgumentKind::Target, args).next().unwrap_or_default();
        let step = Step {
            line: self.count,
            source: format!("{} {target}", entry.name).trim_end().into(),
            time: began.elapsed(),
            has_variable_keys: behaviour.takes(ArgumentKind::Keys),
            ..Step::default()
        };
        match &outcome {
            Ok(Outcome { data, text, .. }) => {
                self.note_success(&behaviour, args, data, link);
                self.player.add_step(step, Outcome::new(data.clone(), text), link);
            }
            Err(error) => {
                self.note_failure(&behaviour, error);
                self.player.played.push(Step { error: Some(error.clone()), ..step });
            }
        }
        outcome
    }
}

impl<'a> Calls<'_, 'a> {
    fn next_link<'c>(&mut self, own: Options, cancelled: &'c AtomicBool) -> Link<'c>
    where
        'a: 'c,
    {
        self.count += 1;
        let in_run = InRun { line: self.count, place: own.in_run.place, ..self.player.link.options.in_run.clone() };
        Link { cancelled: Some(cancelled), ..Link::new(self.player.link.client, Options { in_run, ..own }) }
    }

    fn note_success(&mut self, behaviour: &Behaviour, args: &Value, reply: &Value, link: &Link) {
        let played = &mut self.player.played;
        played.lacks_proof = false;
        match behaviour.purpose {
            Purpose::Proves => played.unproved = None,
            Purpose::Waits => played.note_wait(behaviour, args),
            Purpose::None | Purpose::Reads | Purpose::Shows => {}
        }
        if !reply["effect"].is_string() {
            return;
        }
        played.note_sent(self.count, behaviour);
        if behaviour.needs_proof(reply) {
            played.note_unproved(self.count);
        }
        let types = behaviour.takes(ArgumentKind::TypedText);
        let is_secret = goes_into_secret(reply);
        self.last_typing = if types { Some(link.options.clone()) } else { None };
        if let (Some(controls), Ok(fill)) = (reply["fields"].as_array(), Fill::deserialize(args)) {
            for (field, control) in fill.fields.iter().zip(controls) {
                self.note_typed(&[&field.text], is_secret_field(control));
            }
        } else if types || is_secret {
            self.note_typed(&texts_in(args), is_secret);
        }
    }

    /// Only their values tell which of a row's cells a function has typed.
    fn note_typed(&mut self, texts: &[&str], is_secret: bool) {
        for (name, cell) in &self.player.settings.subject.cells {
            let cell = cell.trim();
            let is_in = |text: &&str| if is_secret { text.contains(cell) } else { text.trim() == cell };
            if !cell.is_empty() && texts.iter().any(is_in) {
                self.player.played.typed.note(name, is_secret);
            }
        }
    }

    fn note_failure(&mut self, behaviour: &Behaviour, error: &Error) {
        let played = &mut self.player.played;
        played.note_failure(behaviour, error);
        // If the function goes on, nothing has shown what came of it.
        if behaviour.acts() && error.retry == Retry::Unsafe {
            played.note_unproved(self.count);
        }
    }

    /// Has the app take what was typed last, as a flow's last line would.
    fn commit(&self) -> Result<()> {
        if let Some(options) = self.last_typing.clone().filter(|_| self.player.settings.is_row) {
            Probe::Commit.send(&Link { options, ..self.player.link })?;
        }
        Ok(())
    }
}

/// What a function has raised may quote a password of its row.
fn without_secrets(message: &str, player: &Player) -> String {
    let mut message = message.to_owned();
    for (name, cell) in &player.settings.subject.cells {
        if sounds_secret(name) || player.played.typed.secret.contains(name) {
            message = hide_spellings(&message, cell.trim());
        }
    }
    message.chars().take(MAX_MESSAGE_CHARS).collect()
}

fn fail(player: &mut Player, mut error: Error) -> Error {
    error.message = format!("{}; {}", without_secrets(&error.message, player), player.played.describe_actions());
    error.hint = without_secrets(&error.hint, player);
    if !player.played.acted.is_empty() {
        error = error.after_sending();
    }
    player.played.lacks_proof &= error.code == Code::NoEffect;
    player.played.evidence = Evidence::keep(&player.link, player.settings.evidence.as_deref(), &mut error);
    error
}

/// Has the program run one of its functions, as [`Player::play`] runs statements.
pub(crate) fn play(program: &dyn Program, role: Role, player: &mut Player) {
    player.played.is_of_function = true;
    let subject = player.settings.subject.clone();
    let mut calls = Calls { player, count: 0, last_typing: None };
    let Returned { error, results } = program.call(role, &subject, &mut calls);
    let error = error.or_else(|| calls.commit().err());
    let has_called = calls.count > 0;

    player.played.read = results;
    if let Some(error) = error {
        player.played.error = Some(fail(player, error));
    } else if has_called {
        // What has not gone into a password field by now is taken for no password.
        for (name, _) in &subject.cells {
            player.played.typed.note(name, false);
        }
    } else {
        // It may have worked through another connection, of which nothing is known.
        player.played.note_unproved(0);
    }
}
