//! Carrying a flow's statements out.

use std::time::{Duration, Instant};

use offhand_core::{Error, LogError, Result, quote};
use serde_json::Value;

use super::evidence::{Evidence, for_look};
use super::line::{Line, Origin, Place, Planned};
use super::parts::at_line;
use super::played::Played;
use super::settings::Settings;
use super::syntax::{Condition, Statement};
use super::variables::Variables;
use crate::behaviour::{ArgumentKind, Behaviour, Purpose, Scope};
use crate::commands::definition::{Define, Outcome};
use crate::commands::expect::Expect;
use crate::commands::probe::Probe;
use crate::commands::ran::{RowRead, Step};
use crate::commands::read::{Read, Reading};
use crate::commands::shot::Shot;
use crate::ipc::link::Link;
use crate::ipc::options::{InRun, Options};
use crate::runs::leftovers::holds_leftover;
use crate::text::names;

/// The most steps of one row or single run, with those that loops repeat.
pub(super) const MAX_PLAYED_STEPS: usize = 100_000;
/// How long the message of a closing `wait --text` gets to prove the row.
const PROOF_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct Player<'a> {
    /// Its options hold the scope, as the steps so far have left it.
    pub link: Link<'a>,
    pub settings: Settings,
    pub variables: Variables,
    pub played: Played,
}

/// What a `for` loops over.
struct AppTable {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// What a step has read, as text.
fn text_of(reply: &Value) -> String {
    let read = if reply["text"].is_null() { &reply["value"] } else { &reply["text"] };
    match read {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn inexact(note: Option<&str>) -> Error {
    let message = format!("what was read is not exact ({}), and so is not used", note.unwrap_or("some is masked"));
    Error::unsupported(message, "read something that the app exposes whole")
}

fn always_acts(statement: &Statement) -> bool {
    matches!(statement, Statement::Step(line) if line.entry.behaviour.acts())
}

impl<'a> Player<'a> {
    pub fn new(link: Link<'a>, settings: Settings, variables: Variables) -> Self {
        Self { link, settings, variables, played: Played::default() }
    }

    /// The link for one step. The run's window holds until a step names or launches another.
    fn link_for(&mut self, line: &Line, own: Options) -> Link<'a> {
        let shared = &mut self.link.options;
        if own.app.is_some() || own.window.is_some() || line.entry.behaviour.scope == Scope::NewWindow {
            shared.app = None;
            shared.window = None;
        }
        let learned_place = match line.place {
            Place::Learned => self.settings.learned_places.get(&line.number).cloned(),
            Place::Any | Place::Named(_) => None,
        };
        let place = own.in_run.place.or(learned_place);
        let options = Options {
            app: own.app.or(shared.app.clone()),
            window: own.window.or(shared.window.clone()),
            timeout: own.timeout.or(shared.timeout),
            foreground: own.foreground || shared.foreground,
            confirm: own.confirm || shared.confirm || self.settings.confirmed_lines.contains(&line.number),
            in_run: InRun { line: line.number, place, ends_row: false, ..shared.in_run.clone() },
            ..shared.clone()
        };
        Link { options, ..self.link }
    }

    /// Records the failure of a line, and gives the error of the whole.
    fn fail(&mut self, step: Step, own: Error, link: &Link) -> Error {
        let mut error = at_line(step.line, own.clone(), &self.played.describe_actions());
        if !self.played.acted.is_empty() {
            error = error.after_sending();
        }
        self.played.evidence = Evidence::keep(link, self.settings.evidence.as_deref(), &mut error);
        let Evidence { snapshot, screenshot } = self.played.evidence.clone();
        self.played.steps.push(Step { error: Some(own), snapshot, screenshot, ..step });
        error
    }

    /// The same for a line that has not got as far as a call.
    fn fail_at(&mut self, line: usize, source: &str, own: Error) -> Error {
        let link = Link { options: self.link.options.clone(), ..self.link };
        self.fail(Step { line, source: source.into(), ..Step::default() }, own, &link)
    }

    fn plan(&mut self, line: &Line) -> Result<Planned> {
        let planned = match self.played.steps.len() {
            0..MAX_PLAYED_STEPS => line.plan(&self.variables, Origin::of(&self.link)),
            _ => Err(Error::invalid(
                format!("it has taken {MAX_PLAYED_STEPS} steps"),
                "loop over fewer rows, with --rows",
            )),
        };
        planned.map_err(|error| self.fail_at(line.number, &line.text, error))
    }

    fn note_reading(&mut self, line: &Line, reply: &Value) -> Result<()> {
        let text = text_of(reply);
        if let Some(name) = &line.result {
            if reply["exact"] == false {
                return Err(inexact(reply["note"].as_str()));
            }
            let notation = self.variables.notation.or_inferred_from(std::iter::once(text.as_str()));
            self.variables.set_data(name, &text, notation);
        }
        self.played.read.push(RowRead { step: line.title().into(), text });
        Ok(())
    }

    fn note_success(&mut self, line: &Line, behaviour: &Behaviour, args: &Value, reply: &Value) -> Result<()> {
        if reply["effect"].is_string() {
            self.played.note_action(line, behaviour, reply);
        }
        match behaviour.purpose {
            Purpose::Proves => self.played.unproved = None,
            Purpose::Waits => self.played.note_wait(behaviour, args),
            Purpose::Reads => self.note_reading(line, reply)?,
            Purpose::None | Purpose::Shows => {}
        }
        Ok(())
    }

    pub fn add_step(&mut self, step: Step, outcome: Outcome, link: &Link) {
        let acts = outcome.data["effect"].is_string();
        // An action's changes are part of the one diff.
        let is_brief = acts && outcome.data["tree"].is_null();
        let is_change = |line: &&str| is_brief && line.trim_start().starts_with(['+', '-', '~', '…']);
        let text = outcome.text.split_inclusive('\n').filter(|line| !is_change(line)).collect();
        let picture = if acts && self.settings.takes_pictures {
            Shot::thumbnail(&for_look(link)).map_err(|error| error.code).or_log("take the picture after a step")
        } else {
            None
        };
        self.played.push(Step { ok: true, data: Some(outcome.data), text, picture, ..step });
    }

    fn step(&mut self, line: &Line, ends_row: bool) -> Result<()> {
        let Planned { entry, behaviour, args, options } = self.plan(line)?;
        let mut link = self.link_for(line, options);
        link.options.in_run.ends_row = ends_row;
        let began = Instant::now();
        let outcome = (entry.call)(args.clone(), &link);
        let has_variable_keys = behaviour.takes(ArgumentKind::Keys) && line.references().next().is_some();
        let step = Step {
            line: line.number,
            source: line.text.clone(),
            time: began.elapsed(),
            has_variable_keys,
            ..Step::default()
        };
        let outcome = outcome.and_then(|outcome| {
            self.note_success(line, &behaviour, &args, &outcome.data)?;
            Ok(outcome)
        });
        match outcome {
            Ok(outcome) => {
                self.add_step(step, outcome, &link);
                Ok(())
            }
            Err(error) => {
                tracing::debug!(line = line.number, code = %error.code, "a step has failed");
                self.played.note_failure(&behaviour, &error);
                Err(self.fail(step, error, &link))
            }
        }
    }

    fn shows(&mut self, line: &Line) -> Result<bool> {
        let Planned { args, options, .. } = self.plan(line)?;
        let within = options.timeout;
        let link = self.link_for(line, options);
        let probe = serde_json::from_value(args).map(|condition| Probe::Holds { condition, within });
        let answer = probe.map_err(Error::internal).and_then(|probe| probe.send(&link));
        answer.map(|answer| answer.holds).map_err(|error| self.fail_at(line.number, &line.text, error))
    }

    /// Refuses to skip a field in which a row that went wrong has left its value.
    fn check_skipped(&mut self, line: &Line) -> Result<()> {
        let planned = self.settings.bad_row.as_ref().and_then(|values| line.plan(values, Origin::User).ok());
        let Some(Planned { behaviour, args, options, .. }) = planned else { return Ok(()) };
        // A command for several fields has them in a list.
        let listed = args.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_array()).flatten();
        listed.chain([&args]).try_for_each(|field| self.check_skipped_field(line, &behaviour, field, options.clone()))
    }

    fn check_skipped_field(
        &mut self,
        line: &Line,
        behaviour: &Behaviour,
        args: &Value,
        options: Options,
    ) -> Result<()> {
        let text_of = |kind| behaviour.values_of(kind, args).find(|text| !text.is_empty()).map(String::from);
        let (Some(target), Some(value)) = (text_of(ArgumentKind::Target), text_of(ArgumentKind::TypedText)) else {
            return Ok(());
        };
        let error = holds_leftover(&quote(&target));
        let condition = Box::new(Expect { target: Some(target), value: Some(value), ..Expect::default() });
        let probe = Probe::Holds { condition, within: Some(Duration::ZERO) };
        let answer =
            probe.send(&self.link_for(line, options)).map_err(|error| error.code).or_log("look at a skipped field");
        if answer.is_some_and(|answer| answer.holds) {
            return Err(self.fail_at(line.number, &line.text, error));
        }
        Ok(())
    }

    fn read_table(&mut self, line: &Line) -> Result<AppTable> {
        let Planned { args, options, .. } = self.plan(line)?;
        let link = self.link_for(line, options);
        let read = serde_json::from_value::<Read>(args).map_err(Error::internal);
        let table = read.and_then(|read| read.send(&link)).and_then(|reading| match reading {
            Reading { exact: false, note, .. } => Err(inexact(note.as_deref())),
            Reading { header, rows: Some(rows), .. } => Ok(AppTable { header: header.unwrap_or_default(), rows }),
            _ => Err(Error::invalid("that is no table", "name a table or a list")),
        });
        table.map_err(|error| self.fail_at(line.number, &line.text, error))
    }

    fn repeat(&mut self, item: &str, table: &Line, body: &[Statement], action_follows: bool) -> Result<()> {
        let AppTable { header, rows } = self.read_table(table)?;
        let cells_of = |column: usize| rows.iter().filter_map(move |row| row.get(column)).map(String::as_str);
        let notations: Vec<_> =
            (0..header.len().max(1)).map(|column| self.variables.notation.or_inferred_from(cells_of(column))).collect();
        for (number, row) in (1_usize..).zip(&rows) {
            self.variables.set(&format!("{item}.row"), &number.to_string());
            self.variables.set_data(item, row.first().map_or("", String::as_str), notations[0]);
            for (column, title) in header.iter().enumerate() {
                if names::variable_key(title).is_empty() {
                    continue;
                }
                let cell = row.get(column).map_or("", String::as_str);
                self.variables.set_data(&format!("{item}.{title}"), cell, notations[column]);
            }
            self.block(body, action_follows)?;
        }
        Ok(())
    }

    /// `action_follows` says that an action is sure to come after these, and to take the focus from their last field.
    fn block(&mut self, statements: &[Statement], action_follows: bool) -> Result<()> {
        let last_action = statements.iter().rposition(always_acts);
        for (index, statement) in statements.iter().enumerate() {
            let action_follows = action_follows || last_action.is_some_and(|last| index < last);
            match statement {
                Statement::Step(line) => self.step(line, !action_follows)?,
                Statement::For { item, table, body } => self.repeat(item, table, body, action_follows)?,
                Statement::If { number, text, condition, then, otherwise } => {
                    let holds = match condition {
                        Condition::Shows(line) => self.shows(line)?,
                        Condition::Filled { word, is_wanted } => {
                            let is_filled =
                                self.variables.is_filled(word).map_err(|error| self.fail_at(*number, text, error))?;
                            is_filled == *is_wanted
                        }
                    };
                    let taken = if holds { then } else { otherwise };
                    let skipped = if holds { otherwise } else { then };
                    self.block(taken, action_follows)?;
                    if matches!(condition, Condition::Filled { .. }) && taken.is_empty() {
                        for line in skipped.iter().flat_map(Statement::steps) {
                            self.check_skipped(line)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Runs statements until one fails.
    pub fn play(&mut self, statements: &[Statement]) {
        self.played.error = self.block(statements, !self.settings.is_row).err();
    }

    /// Takes a closing `wait --text` for the proof, if its message is new.
    pub fn prove_by_wait(&mut self) {
        let Some(text) = self.played.awaited_text.take() else { return };
        if self.played.unproved.is_none() || self.played.error.is_some() {
            return;
        }
        let link = Link { options: Options { timeout: Some(PROOF_TIMEOUT), ..self.link.options.clone() }, ..self.link };
        let proof = Expect { text: Some(text), ..Expect::default() };
        if proof.send(&link).map_err(|error| error.code).or_log("take a wait for the proof").is_some() {
            self.played.unproved = None;
        }
    }
}
