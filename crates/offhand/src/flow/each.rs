//! `run --each`: running a flow once for each row, on one desktop or on several.

use std::path::Path;
use std::time::Duration;

use offhand_core::{Code, Error, Result};
use parking_lot::Mutex;

use super::batch::Batch;
use super::flows::Flows;
use super::input::Input;
use super::journal::{Head, Journal, JournalWriter};
use super::journal_paths::JournalPaths;
use super::progress::Progress;
use super::resume::{NewRun, Start};
use super::settings::variables_for;
use super::terminal::Terminal;
use super::{dry_run, worker};
use crate::commands::ran::{PlannedRow, Ran, RowOutcome, RowStatus};
use crate::commands::run::Run;
use crate::ipc::link::{Ask, Link};
use crate::ipc::protocol::{self, Answer};

/// How many rows of unknown outcome a hint names.
const MAX_LISTED_ROWS: usize = 20;

/// Runs the main flow for each row of the input, which is from the file `each`.
pub(crate) fn run(run: &Run, each: &Path, input: &Input, flows: &Flows, link: &Link) -> Result<Ran> {
    let head = Head::new(input.keys(), run.shard_range()?, input.table.rows.len());
    let variables = variables_for(run, 1)?;
    flows.check_setup_and_teardown(&variables)?;
    for row in head.numbers() {
        input.check(row, &flows.main, &variables)?;
    }

    let paths = JournalPaths::new(run.file.as_deref(), each, head.shard, run.out.as_deref())?;
    let new_run = NewRun { run, table: &input.table, head, acts: flows.main.acts() };
    if run.dry_run {
        let start = new_run.start(&paths, || Journal::peek(&paths.own))?;
        return plan(run, flows, input, &start);
    }
    let mut journal = Journal::open(&paths.own)?;
    let start = new_run.start(&paths, || journal.read()).inspect_err(|_| journal.remove_if_empty())?;
    if !start.continues_journal {
        journal.restart(&start.head)?;
    }
    let mut journal = JournalWriter::new(journal, start.head.clone(), &input.table);
    journal.append(&start.taken_over_outcomes(), Some(start.learned.clone()))?;
    paths.remember_own()?;

    let jobs = job_count(run, flows, &start);
    tracing::debug!(jobs, due = start.due.len(), "the rows begin");
    let terminal = Terminal::new(run.is_watched, start.due.len(), link.cancelled)?;
    let mut progress = Progress::new(run, &flows.main, input, &terminal, start, journal);
    progress.write_all()?;
    let batch = Batch { run, flows, input, progress: Mutex::new(progress) };
    let spawn_error = run_workers(&batch, jobs, &terminal, link).err();
    terminal.finish();

    let is_limited = run.limit.is_some() && !terminal.is_interrupted();
    Ok(conclude(batch.progress.into_inner(), spawn_error, is_limited))
}

/// The reply to `--dry-run`.
fn plan(run: &Run, flows: &Flows, input: &Input, start: &Start) -> Result<Ran> {
    let variables = variables_for(run, 1)?;
    let mut plan = Vec::new();
    for &row in &start.due {
        let steps = dry_run::script(&flows.main, &input.variables(row, &variables))?;
        plan.push(PlannedRow { row: Some(row), steps });
    }
    Ok(Ran { plan: Some(plan), note: input.table.note.clone(), ..Ran::default() })
}

fn job_count(run: &Run, flows: &Flows, start: &Start) -> usize {
    // Rows of an earlier run may still wait in the app to be saved.
    let has_unsaved = start.outcomes.values().any(|outcome| outcome.status == RowStatus::Unconfirmed);
    if run.jobs.is_none() && flows.teardown.is_some() && has_unsaved {
        return 1;
    }
    run.jobs.unwrap_or(1).min(start.due.len())
}

/// Returns once every worker has ended. The error is that of a thread which could not be started.
fn run_workers(batch: &Batch, jobs: usize, terminal: &Terminal, link: &Link) -> Result<()> {
    let client = link.client;
    let options = &link.options;
    let work = |job: usize| {
        let ask = |question: &str, _: Duration| Some(if terminal.ask(question) { Answer::Once } else { Answer::No });
        let ask = if terminal.can_ask() { Some(&ask as Ask) } else { None };
        let link = Link { client, options: options.clone(), cancelled: None, is_confined: false, ask };
        if let Err(error) = worker::work(batch, job, &link) {
            batch.progress.lock().abort(error);
        }
    };
    std::thread::scope(|scope| {
        for job in 1..=jobs {
            // Replies are trees, which are read recursively.
            let thread = std::thread::Builder::new().stack_size(protocol::STACK);
            thread.spawn_scoped(scope, move || work(job)).map_err(Error::internal)?;
        }
        Ok(())
    })
}

/// Writes the reports, and makes the reply.
fn conclude(mut progress: Progress, spawn_error: Option<Error>, is_limited: bool) -> Ran {
    let write_error = progress.write_all().err();
    let rows: Vec<RowOutcome> = progress.outcomes.into_values().collect();
    let has_begun = rows.iter().any(|outcome| outcome.status != RowStatus::NotRun);
    let error = match progress.error.or(spawn_error).or(write_error) {
        Some(error) if has_begun => Some(error.after_sending()),
        Some(error) => Some(error),
        None => unfinished_error(&rows, is_limited),
    };

    let mut notes = progress.notes;
    if is_limited && rows.iter().any(|outcome| outcome.status == RowStatus::NotRun) {
        notes.push("--resume runs the other rows".into());
    }
    let note = if notes.is_empty() { None } else { Some(notes.join("; ")) };
    Ran { rows: Some(rows), note, error, ..Ran::default() }
}

/// Why not every row is done, if so. Rows beyond `--limit` do not count.
fn unfinished_error(rows: &[RowOutcome], is_limited: bool) -> Option<Error> {
    let is_unfinished = |outcome: &&RowOutcome| match outcome.status {
        RowStatus::Ok => false,
        RowStatus::NotRun => !is_limited,
        _ => true,
    };
    let unfinished: Vec<&RowOutcome> = rows.iter().filter(is_unfinished).collect();
    let first = unfinished.iter().find(|outcome| outcome.error.is_some()).or(unfinished.first())?;
    let cause = first.error.clone().unwrap_or_else(|| match &first.note {
        Some(note) => Error::new(Code::NoEffect, note, ""),
        None => Error::new(Code::Timeout, "the run was stopped before it", ""),
    });
    let count = unfinished.len();
    let message =
        format!("{count} of {} rows are not known to be done; row {}: {}", rows.len(), first.row, cause.message);
    Some(Error::new(cause.code, message, resume_hint(&unfinished)).with_candidates(&cause.candidates).after_sending())
}

fn resume_hint(unfinished: &[&RowOutcome]) -> String {
    let mut hints = Vec::new();
    if unfinished.iter().any(|outcome| outcome.status.is_due()) {
        hints.push("--resume runs the rows that failed or were not run".to_owned());
    }
    let unknown = unfinished.iter().filter(|outcome| outcome.status.is_unknown());
    let unknown: Vec<String> = unknown.take(MAX_LISTED_ROWS).map(|outcome| outcome.row.to_string()).collect();
    if !unknown.is_empty() {
        let rows = unknown.join(",");
        hints.push(format!(
            "see in the app whether it has rows {rows}, and name those that it lacks in --resume --redo"
        ));
    }
    hints.join("; ")
}
