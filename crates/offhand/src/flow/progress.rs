//! What the desktops of a run share: which rows wait, how each has ended, and the files that say so.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::Duration;

use offhand_core::{Code, Error, LogError, Result};

use super::input::Input;
use super::journal::JournalWriter;
use super::learned::Learned;
use super::reports::{self, Case, Failure, results};
use super::resume::Start;
use super::row::Ended;
use super::secrecy::Secrecy;
use super::syntax::Flow;
use super::terminal::Terminal;
use crate::commands::ran::{RowOutcome, RowStatus};
use crate::commands::run::Run;

/// The result file is written anew about this often, so that time grows no faster than the rows.
const REWRITES: usize = 100;
/// The most failures that a report explains in full.
const MAX_FAILURES_SHOWN: usize = 20;

pub(crate) struct Progress<'a> {
    run: &'a Run,
    flow: &'a Flow,
    input: &'a Input,
    terminal: &'a Terminal<'a>,
    journal: JournalWriter<'a>,
    /// Every row of the shard.
    pub outcomes: BTreeMap<usize, RowOutcome>,
    waiting: VecDeque<usize>,
    /// How many of those the result file has as in doubt already. It never calls a row that was begun `not run`.
    announced: usize,
    pub learned: Learned,
    secrecy: Secrecy,
    failures: Vec<Failure>,
    pub notes: Vec<String>,
    /// What has ended the run, other than a row.
    pub error: Option<Error>,
}

fn in_doubt(row: usize, message: &str, hint: String) -> RowOutcome {
    let error = Error::new(Code::Timeout, message, hint).after_sending();
    RowOutcome { error: Some(error), ..RowOutcome::new(row, RowStatus::InDoubt) }
}

impl<'a> Progress<'a> {
    pub fn new(
        run: &'a Run,
        flow: &'a Flow,
        input: &'a Input,
        terminal: &'a Terminal<'a>,
        start: Start,
        journal: JournalWriter<'a>,
    ) -> Self {
        let mut secrecy = Secrecy::new(flow, input);
        for outcome in start.outcomes.values() {
            secrecy.learn(&outcome.typed, &input.table);
        }
        Self {
            run,
            flow,
            input,
            terminal,
            journal,
            outcomes: start.outcomes,
            waiting: start.due.into(),
            announced: 0,
            learned: start.learned,
            secrecy,
            failures: Vec::new(),
            notes: input.table.note.iter().cloned().chain(start.note).collect(),
            error: None,
        }
    }

    pub fn has_rows(&self) -> bool {
        !self.waiting.is_empty() && !self.terminal.is_interrupted()
    }

    /// The last row that an earlier run has begun, if that has gone wrong.
    pub fn last_bad_row(&self) -> Option<usize> {
        let begun = self.outcomes.values().rev().filter(|outcome| outcome.status != RowStatus::NotRun);
        let mut bad = begun.take_while(|outcome| outcome.error.is_some());
        // One that has failed at once has left nothing.
        bad.find(|outcome| outcome.status != RowStatus::Failed || !outcome.typed.is_empty()).map(|outcome| outcome.row)
    }

    /// Lets no further row begin.
    pub fn stop(&mut self) {
        self.waiting.clear();
    }

    /// Ends the run because a worker cannot go on. Errors after the first become notes.
    pub fn abort(&mut self, error: Error) {
        tracing::debug!(code = %error.code, "a worker has given up");
        self.stop();
        if self.error.is_some() {
            self.note_error(&error);
        } else {
            self.error = Some(error);
        }
    }

    pub fn note_error(&mut self, error: &Error) {
        self.notes.push(format!("{}; {}", error.message, error.hint));
    }

    /// Takes the outcomes over, even if the journal cannot be written.
    fn record(&mut self, outcomes: Vec<RowOutcome>, learned: Option<Learned>) -> Result<()> {
        let written = self.journal.append(&outcomes, learned);
        self.outcomes.extend(outcomes.into_iter().map(|outcome| (outcome.row, outcome)));
        written
    }

    /// Takes the next row. Until it has ended it is in doubt, on the disk too.
    pub fn begin_row(&mut self) -> Result<Option<usize>> {
        if !self.has_rows() {
            return Ok(None);
        }
        if self.announced == 0 {
            self.announced = self.outcomes.len().div_ceil(REWRITES);
            self.write_results()?;
        }
        let Some(row) = self.waiting.pop_front() else { return Ok(None) };
        self.announced -= 1;
        let hint = format!("see in the app whether it was done; if not, pass --resume --redo {row}");
        self.record(vec![in_doubt(row, "the run was cut off during this row", hint)], None)?;
        Ok(Some(row))
    }

    /// Notes that a row has failed before any of its steps.
    pub fn fail_unplayed(&mut self, row: usize, error: &Error) {
        let outcome = RowOutcome { error: Some(error.clone()), ..RowOutcome::new(row, RowStatus::Failed) };
        // If this cannot be written the row stays in doubt there, which is safe.
        self.record(vec![outcome], None).or_log("write a failed row to the journal");
    }

    /// `shown` is the status for the person who watches, which does not wait for a teardown.
    pub fn end_row(&mut self, ended: Ended, shown: RowStatus) -> Result<()> {
        let before = self.learned.clone();
        self.learned.learn(self.flow, &ended);
        let newly_learned = if self.learned == before { None } else { Some(self.learned.clone()) };
        self.secrecy.learn(&ended.outcome.typed, &self.input.table);

        let row = ended.outcome.row;
        let written = self.record(vec![ended.outcome], newly_learned);
        self.terminal.row_ended(row, shown);
        written
    }

    /// Changes the verdict on rows that have ended.
    pub fn revise(&mut self, rows: &[usize], change: impl Fn(&mut RowOutcome)) -> Result<()> {
        let mut outcomes: Vec<RowOutcome> = rows.iter().filter_map(|row| self.outcomes.get(row).cloned()).collect();
        outcomes.iter_mut().for_each(change);
        self.record(outcomes, None)?;
        self.write_results()
    }

    /// Keeps a failure for the HTML report. One of the setup or the teardown always has room.
    pub fn add_failure(&mut self, failure: Failure) {
        if self.failures.len() < MAX_FAILURES_SHOWN || failure.row.is_none() {
            self.failures.push(failure);
        }
    }

    fn write_results(&self) -> Result<()> {
        let Some(path) = &self.run.out else { return Ok(()) };
        let announced: HashSet<&usize> = self.waiting.iter().take(self.announced).collect();
        let rows = self.outcomes.values().map(|outcome| {
            let shown = if announced.contains(&outcome.row) {
                let hint = "--resume brings this file up to date".into();
                in_doubt(outcome.row, "the run was about here when this was written", hint)
            } else {
                outcome.clone()
            };
            results::Row { outcome: shown, inputs: self.secrecy.shown(self.input.cells(outcome.row)) }
        });
        results::write(path, &self.input.table, &results::reads(self.flow, self.outcomes.values()), rows)
    }

    /// Writes the result file and the reports.
    pub fn write_all(&mut self) -> Result<()> {
        self.announced = 0;
        self.write_results()?;
        for failure in &mut self.failures {
            let Some(row) = failure.row else { continue };
            let cells = self.secrecy.shown(self.input.cells(row));
            failure.values = self.input.table.header.iter().cloned().zip(cells).collect();
        }
        let cases = self.outcomes.values().map(|outcome| Case {
            name: format!("row {}", outcome.row),
            status: outcome.status,
            time: Duration::from_millis(outcome.elapsed_ms),
            error: outcome.error.as_ref(),
            note: outcome.note.as_deref(),
            attachments: [&outcome.screenshot, &outcome.snapshot].into_iter().flatten().collect(),
        });
        let cases: Vec<Case> = self.error.iter().map(Case::of_run).chain(cases).collect();
        reports::write(self.run, &cases, &self.failures)
    }
}
