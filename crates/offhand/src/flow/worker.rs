//! One desktop's share of a run: its setup, its rows, its teardown and its end.

use std::collections::BTreeSet;

use offhand_core::{Code, Error, LogError, Result};
use serde_json::Value;

use super::batch::Batch;
use super::jobs::Job;
use super::parts::{SETUP, TEARDOWN, in_part};
use super::play::Player;
use super::played::Played;
use super::reports::Failure;
use super::row::{self, Ended};
use super::settings::{Settings, Subject, options_for, settings_for, variables_for};
use super::turn::{self, in_turn};
use super::variables::Variables;
use crate::commands::definition::Define;
use crate::commands::ran::{RowOutcome, RowStatus};
use crate::commands::windows::Windows;
use crate::ipc::link::{Link, OpenTurn};
use crate::ipc::options::Options;
use crate::ipc::protocol::TurnRequest;

/// A desktop is given up after this many rows in a row have gone wrong.
const MAX_FAILURES: usize = 10;

struct Worker<'a, 'b> {
    batch: &'a Batch<'b>,
    job: usize,
    /// The name of its desktop, if the run has started that.
    desktop: Option<String>,
    link: Link<'a>,
    /// The options with which it began, before a setup changed their scope.
    first_options: Options,
    variables: Variables,
    needs_setup: bool,
    /// Whether the app may still be at work on an earlier row.
    awaits_rest: bool,
    /// The service and the process that the last row was in.
    service: Option<Value>,
    pid: Option<u32>,
    /// The processes that the rows have worked in and left running.
    apps: BTreeSet<u32>,
    /// The last row, if it has gone wrong or been cut off.
    bad_row: Option<usize>,
    /// The rows that the app has taken since it was started, and perhaps not saved.
    entered: Vec<usize>,
    /// Those of them that have their proof.
    proved: Vec<usize>,
    has_failed: bool,
}

impl<'a> Worker<'a, '_> {
    fn settings(&self, name: &str) -> Settings {
        Settings { subject: self.subject(), ..settings_for(self.batch.run, name) }
    }

    fn subject(&self) -> Subject {
        Subject { job: self.job, desktop: self.desktop.clone(), ..Subject::default() }
    }

    /// Notes a failure of the setup or the teardown for the report.
    fn failed_in(&mut self, part: &str, error: Error, played: &Played) -> Error {
        let error = in_part(part, error);
        self.has_failed = true;
        let failure = Failure::new(part.into(), &error, played, &self.link);
        self.batch.progress.lock().add_failure(failure);
        error
    }

    /// Plays the setup, if it is due.
    fn set_up(&mut self) -> Result<()> {
        if !self.needs_setup {
            return Ok(());
        }
        self.needs_setup = false;
        let Some(setup) = &self.batch.flows.setup else { return Ok(()) };

        self.link.options = self.first_options.clone();
        self.service = None;
        self.pid = None;
        let settings = self.settings(&format!("setup-{}", self.job));
        let played = turn::play(setup, &mut self.link, settings, &self.variables);
        match played.error.clone() {
            Some(error) => Err(self.failed_in(SETUP, error, &played)),
            None => Ok(()),
        }
    }

    fn open_turn(&mut self, usual_dialogs: Option<Vec<String>>) -> Result<(OpenTurn, Link<'a>)> {
        let opening =
            TurnRequest { is_row: true, awaits_rest: self.awaits_rest, usual_dialogs, ..TurnRequest::default() };
        let (turn, mut link) = in_turn(&self.link, opening)?;
        // A new service does not know which window the run was in.
        let is_new_service = self.service.replace(turn.service.clone()).is_some_and(|last| last != turn.service);
        if is_new_service && link.options.app.is_none() && link.options.window.is_none() {
            self.link.options.app = self.pid.map(|pid| pid.to_string());
            link.options.app.clone_from(&self.link.options.app);
        }
        Ok((turn, link))
    }

    fn play_row(&mut self, row: usize) -> Result<Ended> {
        let input = self.batch.input;
        let flow = &self.batch.flows.main;
        let learned = self.batch.progress.lock().learned.clone();
        let (_turn, link) = self.open_turn(learned.dialogs.as_ref().map(|titles| titles.iter().cloned().collect()))?;
        let settings = Settings {
            is_row: true,
            subject: Subject { row: Some(row), cells: input.named_cells(row), ..self.subject() },
            confirmed_lines: self.batch.run.confirm_line.clone(),
            learned_places: learned.places_in(flow),
            bad_row: self.bad_row.map(|bad| input.variables(bad, &self.variables)),
            ..self.settings(&format!("row-{row}"))
        };
        let ended = row::play(row, flow, Player::new(link, settings, input.variables(row, &self.variables)));
        self.pid = ended.ending.pid.or(self.pid);
        self.awaits_rest = ended.outcome.error.is_some();
        Ok(ended)
    }

    /// Whether an app of the earlier rows has no window any more, which a row that never met it does not notice.
    fn is_app_missing(&self) -> bool {
        let options = Options { app: None, window: None, ..self.link.options.clone() };
        let listed = Windows {}.send(&Link { options, ..self.link });
        let Some(listed) = listed.map_err(|error| error.code).or_log("list the windows") else { return false };
        self.apps.iter().any(|pid| listed.windows.iter().all(|window| window.pid != *pid))
    }

    fn has_lost_app(&self, ended: &Ended) -> bool {
        let Some(error) = &ended.outcome.error else { return ended.ending.has_lost_app };
        ended.ending.has_lost_app
            || self.is_app_missing()
            || (self.apps.is_empty() && error.code == Code::WindowNotFound)
    }

    fn note_lost_app(&mut self) -> Result<()> {
        tracing::debug!(job = self.job, "the app has ended, so the setup is due again");
        self.needs_setup = true;
        self.proved.clear();
        self.apps.clear();
        let unsaved = std::mem::take(&mut self.entered);
        if self.batch.flows.teardown.is_none() {
            return Ok(());
        }
        let error = Error::new(
            Code::AppError,
            "the app ended before the teardown could save this row",
            "see in the app whether it has it",
        );
        self.batch.progress.lock().revise(&unsaved, |outcome| {
            outcome.status = RowStatus::InDoubt;
            outcome.error = Some(error.clone());
            outcome.note = None;
        })
    }

    /// Plays a row. If it has only found the app in the wrong state, and the flow says how to get back, it is played once more.
    fn play_from_start(&mut self, row: usize) -> Result<Ended> {
        let ended = self.play_row(row)?;
        let is_blocked = ended.outcome.error.as_ref().is_some_and(|error| error.code == Code::NotActionable);
        let is_untouched = ended.outcome.status == RowStatus::Failed && ended.played.acted.is_empty();
        if is_blocked && is_untouched && ended.recovery == Some(Ok(())) {
            tracing::debug!(row, "the row is played again after its recovery");
            return self.play_row(row);
        }
        Ok(ended)
    }

    /// Follows what a row has left in the apps.
    fn track(&mut self, ended: &Ended) {
        let RowOutcome { row, status, .. } = ended.outcome;
        if ended.outcome.error.is_none() {
            self.bad_row = None;
        } else if !ended.played.acted.is_empty() {
            self.bad_row = Some(row);
        }
        if ended.played.may_quit {
            self.apps.clear();
        }
        self.apps.extend(&ended.ending.apps);
        if matches!(status, RowStatus::Ok | RowStatus::Unconfirmed) {
            self.entered.push(row);
        }
        if status == RowStatus::Ok {
            self.proved.push(row);
        }
    }

    fn record(&mut self, mut ended: Ended) -> Result<()> {
        let RowOutcome { row, status, .. } = ended.outcome;
        let has_lost_app = self.has_lost_app(&ended);
        self.track(&ended);
        if status == RowStatus::Ok && self.batch.flows.teardown.is_some() {
            ended.outcome.status = RowStatus::Unconfirmed;
            ended.outcome.note = Some("the app took it, but no teardown has saved it".into());
        }
        if self.batch.run.html.is_some()
            && let Some(error) = &ended.outcome.error
        {
            let failure = Failure::new(format!("row {row}"), error, &ended.played, &self.link);
            self.batch.progress.lock().add_failure(Failure { row: Some(row), ..failure });
        }
        self.batch.progress.lock().end_row(ended, status)?;
        if has_lost_app {
            self.note_lost_app()?;
        }
        Ok(())
    }

    fn run_rows(&mut self) -> Result<()> {
        let mut failures = 0;
        self.set_up()?;
        while self.batch.progress.lock().has_rows() {
            self.set_up()?;
            let Some(row) = self.batch.progress.lock().begin_row()? else { break };
            let mut ended =
                self.play_from_start(row).inspect_err(|error| self.batch.progress.lock().fail_unplayed(row, error))?;
            let recovery = ended.recovery.take();
            let error = ended.outcome.error.as_ref();
            failures = if error.is_some() { failures + 1 } else { 0 };
            self.has_failed |= error.is_some();
            // What a failure leaves in the app may spoil the next row.
            let is_failure = matches!(ended.outcome.status, RowStatus::Failed | RowStatus::InDoubt);
            let is_paused = error.is_some_and(|error| error.code == Code::Paused);
            if is_paused || (is_failure && !self.batch.run.keep_going) {
                self.batch.progress.lock().stop();
            }
            self.record(ended)?;
            if let Some(Err(error)) = recovery {
                return Err(in_part(&format!("row {row}"), error));
            }
            if failures == MAX_FAILURES {
                tracing::debug!(job = self.job, "too many rows have failed one after another");
                break;
            }
        }
        Ok(())
    }

    /// Saves the rows that the app has taken, if the run says how. That needs proof as a row does, and makes them `ok`.
    fn tear_down(&mut self) -> Result<()> {
        let Some(teardown) = &self.batch.flows.teardown else { return Ok(()) };
        if self.is_app_missing() {
            self.note_lost_app()?;
        }
        // What is left of a crash has nothing to save.
        if self.needs_setup {
            return Ok(());
        }
        let (_turn, link) = self.open_turn(None)?;
        let settings = Settings { is_row: true, ..self.settings(&format!("teardown-{}", self.job)) };
        let Ended { outcome, played, .. } = row::play(0, teardown, Player::new(link, settings, self.variables.clone()));
        let unproved = outcome.note.map(|note| Error::new(Code::NoEffect, note, "see in the app whether it has saved"));
        if let Some(error) = outcome.error.or(unproved) {
            return Err(self.failed_in(TEARDOWN, error, &played));
        }
        self.batch.progress.lock().revise(&self.proved, |outcome| {
            outcome.status = RowStatus::Ok;
            outcome.note = None;
        })
    }

    /// Ends a private desktop, unless there is something on it to look at or to save.
    fn close(&mut self, desktop: Job) -> Result<()> {
        let name = desktop.name.clone();
        let commands = format!("`offhand desktop view {name}` shows it, and `offhand desktop stop {name}` ends it");
        if self.has_failed && self.batch.run.keep_failed {
            desktop.keep();
            self.batch.progress.lock().notes.push(format!("the desktop {name} is kept: {commands}"));
            return Ok(());
        }
        let Err(cause) = desktop.close(self.entered.len() > self.proved.len()) else { return Ok(()) };
        self.batch.progress.lock().revise(&self.proved, |outcome| {
            outcome.status = RowStatus::Unconfirmed;
            outcome.note =
                Some(format!("the app took it, but has not closed on the desktop {name}, and may not have saved it"));
        })?;
        let message = format!("the desktop {name} is kept, since its work may not be saved: {}", cause.message);
        Err(Error::new(cause.code, message, format!("{commands}; a --teardown flow can save the work next time")))
    }
}

/// Runs rows on the desktop of this number until none is left.
pub(crate) fn work(batch: &Batch, job: usize, link: &Link) -> Result<()> {
    let desktop = if batch.run.jobs.is_some() { Some(Job::start(link.client)?) } else { None };
    // What an earlier run has left is not on a new private desktop.
    let bad_row = if desktop.is_some() { None } else { batch.progress.lock().last_bad_row() };
    let client = desktop.as_ref().map_or(link.client, |desktop| &desktop.client).clone();
    let options = options_for(batch.run, &link.options);
    let mut worker = Worker {
        batch,
        job,
        desktop: desktop.as_ref().map(|desktop| desktop.name.clone()),
        link: Link { client: &client, options: options.clone(), ..*link },
        first_options: options,
        variables: variables_for(batch.run, job)?,
        needs_setup: true,
        awaits_rest: batch.run.resume || batch.run.follows_failure,
        service: None,
        pid: None,
        apps: BTreeSet::new(),
        bad_row,
        entered: Vec::new(),
        proved: Vec::new(),
        has_failed: false,
    };
    let rows = worker.run_rows().inspect_err(|_| batch.progress.lock().stop());
    let saved = if rows.is_ok() || !worker.entered.is_empty() { worker.tear_down() } else { Ok(()) };
    let closed = match desktop {
        Some(desktop) => worker.close(desktop),
        None => Ok(()),
    };
    let worked = rows.and(saved);
    // That a desktop is kept is said even where another error comes first.
    if worked.is_err()
        && let Err(kept) = &closed
    {
        batch.progress.lock().note_error(kept);
    }
    worked.and(closed)
}
