//! Running a flow once for each row, on one desktop or on several.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use offhand_core::{Code, Error, Result};
use parking_lot::Mutex;

use super::jobs::Job;
use super::journal::Head;
use super::key;
use super::plan::{Flow, Planned, Variables};
use super::play::{Played, play};
use super::report::{Case, Table, write_junit};
use super::resume::Ledger;
use super::rows::Rows;
use super::secrecy::{Secrecy, Typed};
use crate::Client;
use crate::client::Link;
use crate::commands::{Options, Ran, RowOutcome, RowRead, RowStatus, Run};

/// The variables that every row has, unless a column or `--set` has their name.
const BUILT_IN: [&str; 2] = ["row", "job"];
/// With `--keep-going`, a desktop is given up after this many failures in a row.
const MOST_FAILURES: usize = 10;

struct Batch<'a> {
    run: &'a Run,
    flow: &'a Flow,
    setup: Option<&'a Flow>,
    set: &'a Variables<'a>,
    rows: Rows,
}

/// What the desktops share while rows are run.
struct Progress<'a> {
    ledger: Ledger<'a>,
    table: Option<Table>,
    /// Every row of the shard.
    outcomes: BTreeMap<usize, RowOutcome>,
    waiting: VecDeque<usize>,
    secrecy: Secrecy,
    /// What has ended the run, other than a row.
    error: Option<Error>,
    bar: ProgressBar,
}

fn reads(step: &Planned) -> bool {
    matches!(step.entry.name, "read" | "js") || step.entry.name == "clipboard" && step.args["op"] == "get"
}

/// Runs the steps of `--setup`, and gives the options that the flow goes on with.
pub(crate) fn set_up(plan: Vec<Planned>, link: &Link, evidence: Option<&Path>) -> Result<Options> {
    let Played { error, options, .. } = play(plan, link, evidence);
    error.map_or(Ok(options), |error| Err(in_part("the setup", error)))
}

pub(crate) fn in_part(part: &str, mut error: Error) -> Error {
    error.message = format!("{part}, {}", error.message);
    error
}

impl Batch<'_> {
    fn plan(&self, row: usize, job: usize) -> Result<Vec<Planned>> {
        let numbers = [row, job].map(|number| number.to_string());
        let cells =
            self.rows.header.iter().zip(&self.rows.rows[row - 1]).map(|(name, cell)| (key(name), cell.as_str()));
        let set = self.set.iter().map(|(name, value)| (key(name), *value));
        let built_in = BUILT_IN.map(String::from).into_iter().zip(numbers.iter().map(String::as_str));
        let all: Vec<(String, &str)> = built_in.chain(cells).chain(set).collect();
        let variables: Vec<_> = all.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        self.flow.fill(&variables, false).map_err(|error| in_part(&format!("row {row}"), error))
    }

    fn plan_setup(&self, job: usize) -> Result<Vec<Planned>> {
        let job = job.to_string();
        let variables = [&[("job", job.as_str())], self.set].concat();
        self.setup
            .map_or(Ok(Vec::new()), |setup| setup.fill(&variables, false))
            .map_err(|error| in_part("the setup", error))
    }

    /// Where to keep what a failure has shown.
    fn evidence(&self, name: String) -> Option<PathBuf> {
        let report = self.run.out.as_deref().or(self.run.junit.as_deref())?;
        Some(report.with_added_extension("failures").join(name))
    }

    fn inputs(&self, row: usize, progress: &Progress) -> Vec<String> {
        let shown = |(column, cell): (usize, &String)| {
            if progress.secrecy.hides(column) { String::new() } else { cell.clone() }
        };
        self.rows.rows[row - 1].iter().enumerate().map(shown).collect()
    }

    /// Takes the next row. Until it has ended it is in doubt, on the disk too.
    fn take(&self, progress: &mut Progress) -> Result<Option<usize>> {
        let Some(row) = progress.waiting.pop_front() else { return Ok(None) };
        let hint = format!("see in the app whether it was done; if not, pass --resume --redo {row}");
        let error = Error::new(Code::Timeout, "the run was cut off during this row", hint).after_sending();
        let outcome = RowOutcome { error: Some(error), ..RowOutcome::new(row, RowStatus::InDoubt) };
        progress.ledger.note(&[outcome])?;
        Ok(Some(row))
    }

    fn run_row(&self, (row, job): (usize, usize), link: &Link) -> Result<RowOutcome> {
        let (plan, began) = (self.plan(row, job)?, Instant::now());
        let reading: Vec<bool> = plan.iter().map(reads).collect();
        let played = play(plan, link, self.evidence(format!("row-{row}")).as_deref());
        let status = match (&played.error, played.committed) {
            (None, _) => RowStatus::Ok,
            (_, false) => RowStatus::Failed,
            (_, true) => RowStatus::InDoubt,
        };
        let mut outcome = RowOutcome::new(row, status);
        (outcome.elapsed_ms, outcome.typed) = (began.elapsed().as_millis() as u64, Typed::of(self.flow, &played.steps));
        let last = played.steps.last().filter(|step| step.data.as_ref().is_some_and(|data| data["effect"] == "sent"));
        outcome.note = last.map(|step| format!("nothing was seen of line {}; end the flow with a wait", step.line));
        for (step, reads) in played.steps.into_iter().zip(reading) {
            let text = |data: &serde_json::Value| {
                let value = if data["text"].is_null() { &data["value"] } else { &data["text"] };
                value
                    .as_str()
                    .map_or_else(|| if value.is_null() { String::new() } else { value.to_string() }, String::from)
            };
            outcome.read.extend(
                step.data.as_ref().filter(|_| reads).map(|data| RowRead { step: step.source, text: text(data) }),
            );
            (outcome.snapshot, outcome.screenshot) = (step.snapshot, step.screenshot);
        }
        Ok(RowOutcome { error: played.error, ..outcome })
    }

    fn book(&self, progress: &mut Progress, outcome: RowOutcome) -> Result<()> {
        progress.secrecy.learn(&outcome.typed, &self.rows);
        progress.outcomes.insert(outcome.row, outcome.clone());
        progress.ledger.note(std::slice::from_ref(&outcome))?;
        progress.bar.inc(1);
        progress.table.iter().try_for_each(|table| table.append(&outcome, self.inputs(outcome.row, progress)))
    }

    /// Runs rows on one desktop until none is left.
    fn work(&self, job: usize, client: &Client, options: &Options, progress: &Mutex<Progress>) -> Result<()> {
        let own = self.run.jobs.map(|_| Job::start(client)).transpose()?;
        let client = own.as_ref().map_or(client, |own| &own.client);
        let options = Options { batch: Some(crate::client::unique_name()), ..options.clone() };
        let link = Link { client, options, cancelled: None, confined: false, ask: None };
        let options = set_up(self.plan_setup(job)?, &link, self.evidence(format!("setup-{job}")).as_deref())?;
        let (link, mut failures) = (Link { options, ..link }, 0);
        loop {
            let Some(row) = self.take(&mut progress.lock())? else { return Ok(()) };
            let outcome = self.run_row((row, job), &link)?;
            failures = if outcome.error.is_some() { failures + 1 } else { 0 };
            let is_paused = outcome.error.as_ref().is_some_and(|error| error.code == Code::Paused);
            let mut progress = progress.lock();
            // What a failure leaves in the app may spoil the next row.
            if failures > 0 && !self.run.keep_going || is_paused {
                progress.waiting.clear();
            }
            self.book(&mut progress, outcome)?;
            if failures == MOST_FAILURES {
                return Ok(());
            }
        }
    }

    /// Writes the table, with the rows that are waiting or without them, and the report for CI.
    fn report(&self, progress: &Progress) -> Result<()> {
        let waiting: HashSet<_> = progress.waiting.iter().collect();
        let settled = progress.outcomes.values().filter(|outcome| !waiting.contains(&outcome.row));
        if let Some(table) = &progress.table {
            table.write(settled.map(|outcome| (outcome, self.inputs(outcome.row, progress))))?;
        }
        let cases = progress.outcomes.values().map(|outcome| Case {
            name: format!("row {}", outcome.row),
            status: outcome.status,
            time: Duration::from_millis(outcome.elapsed_ms),
            error: outcome.error.as_ref(),
            files: [&outcome.snapshot, &outcome.screenshot],
        });
        let cases: Vec<Case> = progress.error.iter().map(Case::beside).chain(cases).collect();
        self.run.junit.iter().try_for_each(|path| write_junit(path, &self.run.title(), &cases))
    }

    fn prepare(&self, each: &Path, head: &Head) -> Result<Progress<'_>> {
        self.plan_setup(1)?;
        let first = self.plan(1, 1)?;
        head.numbers().try_for_each(|row| self.plan(row, 1).map(drop))?;
        let (ledger, mut known) = Ledger::open(self.run, each, &self.rows, head.clone())?;
        let outcome = |row| (row, known.remove(&row).unwrap_or(RowOutcome::new(row, RowStatus::NotRun)));
        let outcomes: BTreeMap<_, _> = head.numbers().map(outcome).collect();
        let is_due = |outcome: &&RowOutcome| {
            matches!(outcome.status, RowStatus::NotRun | RowStatus::Failed) || self.run.redo.contains(&outcome.row)
        };
        let waiting: VecDeque<_> = outcomes.values().filter(is_due).map(|outcome| outcome.row).collect();
        let mut secrecy = Secrecy::new(self.flow, &self.rows);
        outcomes.values().for_each(|outcome| secrecy.learn(&outcome.typed, &self.rows));
        let bar = if self.run.progress { ProgressBar::new(waiting.len() as u64) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {eta} left").map_err(Error::internal)?;
        let table = self.run.out.clone().map(|path| Table {
            path,
            separator: self.rows.separator,
            inputs: self.rows.header.clone(),
            reads: first.into_iter().filter(reads).map(|step| step.text).collect(),
        });
        Ok(Progress { ledger, table, outcomes, waiting, secrecy, error: None, bar: bar.with_style(style) })
    }
}

/// Why not every row is done, if so.
fn shortfall(rows: &[RowOutcome]) -> Option<Error> {
    let has = |status| rows.iter().filter(move |outcome| outcome.status == status);
    let (first, cause) = rows.iter().find_map(|outcome| Some((outcome.row, outcome.error.clone()?)))?;
    let doubted: Vec<String> = has(RowStatus::InDoubt).take(20).map(|outcome| outcome.row.to_string()).collect();
    let redo = match &doubted[..] {
        [] => String::new(),
        _ => {
            format!("; see in the app whether the rows in doubt were done, and if not add --redo {}", doubted.join(","))
        }
    };
    let left = rows.len() - has(RowStatus::Ok).count();
    let message = format!("{left} of {} rows are not known to be done; row {first}: {}", rows.len(), cause.message);
    let error = Error::new(cause.code, message, format!("--resume runs the rows that failed or were not run{redo}"));
    Some(error.with_candidates(&cause.candidates).after_sending())
}

/// Runs `flow` for each row of the file `each`.
pub(crate) fn run(
    run: &Run,
    each: &Path,
    (flow, setup): (&Flow, Option<&Flow>),
    set: &Variables,
    link: &Link,
) -> Result<Ran> {
    let mut used: Vec<String> = flow.lines.iter().flat_map(|line| line.variables()).map(key).collect();
    used.sort_unstable();
    used.dedup();
    let is_set = |name: &String| set.iter().any(|(own, _)| key(own) == *name);
    let (optional, needed): (Vec<_>, Vec<_>) =
        used.iter().cloned().partition(|name| is_set(name) || BUILT_IN.contains(&name.as_str()));
    if used.iter().all(is_set) {
        let hint = "write ${column} in place of the values that change from row to row";
        return Err(Error::invalid("the flow uses no column, so every row would be the same; nothing was run", hint));
    }
    let rows = Rows::read(each, run.encoding.as_deref(), &needed, &optional)?;
    used.retain(|name| rows.column(name).is_some());
    if let Some(name) = used.iter().find(|name| is_set(name)) {
        return Err(Error::invalid(
            format!("${{{name}}} is a column and is set too; nothing was run"),
            "leave out its --set",
        ));
    }
    let batch = Batch { run, flow, setup, set, rows };
    let progress = batch.prepare(each, &Head::new(used, run.share()?, batch.rows.rows.len()))?;
    batch.report(&progress)?;
    progress.bar.tick();

    let (jobs, progress) = (run.jobs.unwrap_or(1).min(progress.waiting.len()), Mutex::new(progress));
    let (client, options) = (link.client, &link.options);
    std::thread::scope(|scope| {
        for job in 1..=jobs {
            let (batch, progress) = (&batch, &progress);
            let work = move || {
                if let Err(error) = batch.work(job, client, options, progress) {
                    let mut progress = progress.lock();
                    progress.waiting.clear();
                    progress.error.get_or_insert(error);
                }
            };
            // Replies are trees, which are read recursively.
            let thread = std::thread::Builder::new().stack_size(crate::service::STACK);
            thread.spawn_scoped(scope, work).map_err(Error::internal)?;
        }
        Ok::<_, Error>(())
    })?;

    let mut progress = progress.into_inner();
    progress.bar.finish_and_clear();
    progress.waiting.clear();
    let unwritten = batch.report(&progress).err();
    let rows: Vec<RowOutcome> = progress.outcomes.into_values().collect();
    let began = rows.iter().any(|outcome| outcome.status != RowStatus::NotRun);
    let error = progress.error.or(unwritten).map(|error| if began { error.after_sending() } else { error });
    let error = error.or_else(|| shortfall(&rows));
    Ok(Ran { rows: Some(rows), note: batch.rows.note.clone(), error, ..Ran::default() })
}
