//! `run`: several steps in one call, once or for each row of a table.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use offhand_core::{Error, Result, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Class, Define, Options};
use crate::client::Link;
use crate::element::write_changes;
use crate::engine::Context;
use crate::flow::plan::{Flow, Variables, settings};
use crate::flow::play::{Played, play};
use crate::flow::report::{Case, write_junit};
use crate::flow::secrecy::Typed;
use crate::flow::{batch, words};
use crate::{Change, files};

const MOST_JOBS: usize = 64;

/// Run several commands in order, stop at the first failure, and report one diff
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Run {
    /// A file with one command a line, or - for standard input
    #[arg(required = true)]
    #[schemars(description = "In place of steps, a flow that `record stop -o NAME` wrote")]
    pub file: Option<PathBuf>,
    /// Lines quoted as in a shell, such as: type Customer 'Ada L'; check Express; quit APP; record start; remember e7 Export
    #[arg(skip)]
    pub steps: Vec<String>,
    /// Give ${NAME} a value, as NAME=VALUE
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// Run it once for each row of this table, whose columns fill the variables
    #[arg(long, value_name = "ROWS.csv")]
    #[schemars(skip)]
    pub each: Option<PathBuf>,
    /// Run this file first, once on each desktop, as to launch the app
    #[arg(long, value_name = "FILE")]
    #[schemars(skip)]
    pub setup: Option<PathBuf>,
    /// Write each row's outcome and what it read to this CSV file
    #[arg(long, value_name = "FILE", requires = "each")]
    #[schemars(skip)]
    pub out: Option<PathBuf>,
    /// Go on after a failure or a kill; no row that is done or in doubt is repeated
    #[arg(long, requires = "each")]
    #[schemars(skip)]
    pub resume: bool,
    /// With --resume, run these rows again although they are in doubt, as in 3,17
    #[arg(long, value_name = "ROWS", value_delimiter = ',', requires = "resume")]
    #[schemars(skip)]
    pub redo: Vec<usize>,
    /// Run every row, although an earlier run has done some of them
    #[arg(long, requires = "each", conflicts_with = "resume")]
    #[schemars(skip)]
    pub restart: bool,
    /// Go on with the next row after one has failed
    #[arg(long, requires = "each")]
    #[schemars(skip)]
    pub keep_going: bool,
    /// Spread the rows over this many new private desktops
    #[arg(long, value_name = "N", requires = "each")]
    #[schemars(skip)]
    pub jobs: Option<usize>,
    /// Run only every Nth row, beginning with row I
    #[arg(long, value_name = "I/N", requires = "each")]
    #[schemars(skip)]
    pub shard: Option<String>,
    /// The encoding of the rows, such as windows-1250, if it is not Unicode
    #[arg(long, value_name = "NAME", requires = "each")]
    #[schemars(skip)]
    pub encoding: Option<String>,
    /// Write a JUnit report, with a test for each row or else for each step
    #[arg(long, value_name = "FILE")]
    #[schemars(skip)]
    pub junit: Option<PathBuf>,
    /// Whether a terminal is shown a progress bar, as it is for the command line.
    #[arg(skip = true)]
    #[schemars(skip)]
    pub(crate) progress: bool,
}

impl Run {
    /// Runs these lines.
    pub fn new(steps: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { steps: steps.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

/// The reply to one step of a [`Run`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// Whether it worked.
    pub ok: bool,
    /// Its line, from 1.
    pub line: usize,
    /// What it answered, if it worked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    /// Why not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// The file with its window's snapshot, if it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<PathBuf>,
    /// The file with its window's picture, if it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<PathBuf>,
    /// Its line as written, and its reply as text.
    #[serde(skip)]
    pub(crate) source: String,
    #[serde(skip)]
    pub(crate) text: String,
    #[serde(skip)]
    pub(crate) time: Duration,
}

/// How a row has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RowStatus {
    /// Every step was carried out, and every wait was met.
    Ok,
    /// A step failed when controls had only been set, so the row can be run again.
    Failed,
    /// It was cut off, or failed after a click, a key or the like. The app may have it or not.
    InDoubt,
    /// It was not begun.
    NotRun,
}

/// What a step of a row has read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RowRead {
    /// The step, as it is written.
    pub step: String,
    /// What it read.
    pub text: String,
}

/// What came of one row.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RowOutcome {
    /// Its number, from 1 under the header. Empty rows do not count.
    pub row: usize,
    /// How it ended.
    pub status: RowStatus,
    /// How long it took.
    #[serde(default)]
    pub elapsed_ms: u64,
    /// What its steps have read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<RowRead>,
    /// Why it failed or is in doubt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// The file with the snapshot of a failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<PathBuf>,
    /// The file with its picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<PathBuf>,
    /// Set if nothing was seen of its last step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Typed::is_empty")]
    pub(crate) typed: Typed,
}

impl RowOutcome {
    pub(crate) fn new(row: usize, status: RowStatus) -> Self {
        let (read, error, snapshot, screenshot, note, typed) = Default::default();
        Self { row, status, elapsed_ms: 0, read, error, snapshot, screenshot, note, typed }
    }
}

/// The reply to [`Run`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ran {
    /// The steps that were run. Empty for a run over rows.
    pub steps: Vec<Step>,
    /// What has changed from before the first action to the end.
    pub changes: Vec<Change>,
    /// How many more elements changed than `changes` has room for.
    pub changes_omitted: usize,
    /// For a run over rows, each of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<Vec<RowOutcome>>,
    /// What else to know, such as why there is no diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip)]
    pub(crate) error: Option<Error>,
}

impl Run {
    /// The first row of its shard, and how many shards there are.
    pub(crate) fn share(&self) -> Result<(usize, usize)> {
        let Some(shard) = &self.shard else { return Ok((1, 1)) };
        let both = shard.split_once('/').and_then(|(own, all)| own.trim().parse().ok().zip(all.trim().parse().ok()));
        both.filter(|(own, all)| (1..=*all).contains(own)).ok_or_else(|| {
            Error::invalid(format!("{} is no shard", quote(shard)), "write I/N with I from 1 to N, like 1/4")
        })
    }

    /// What a report calls it.
    pub(crate) fn title(&self) -> String {
        let name = self.file.as_deref().and_then(Path::file_name).filter(|name| *name != "-");
        name.map_or("flow".into(), |name| name.to_string_lossy().into())
    }

    fn flow(&self) -> Result<Flow> {
        match (&self.file, &self.steps[..]) {
            (Some(file), _) => Flow::read(file),
            // A client may send all lines as one.
            (None, [all]) if all.lines().all(|line| words::split(line).is_ok()) => {
                Flow::new(&all.lines().map(String::from).collect::<Vec<_>>())
            }
            (None, steps) => Flow::new(steps),
        }
    }

    fn once(&self, flow: &Flow, setup: Option<&Flow>, set: &Variables, link: &Link) -> Result<Ran> {
        let plan = flow.fill(set, link.confined)?;
        let setup = setup.map(|setup| setup.fill(&[&[("job", "1")], set].concat(), false));
        let setup = setup.transpose().map_err(|error| batch::in_part("the setup", error))?;
        let evidence = self.junit.as_deref().map(|junit| junit.with_added_extension("failures"));
        let place = |name: &str| evidence.as_ref().map(|folder| folder.join(name));
        self.report(flow, &[], None)?;
        let link =
            Link { options: Options { batch: Some(crate::client::unique_name()), ..link.options.clone() }, ..*link };
        let options = batch::set_up(setup.unwrap_or_default(), &link, place("setup").as_deref());
        let link = Link { options: options.inspect_err(|error| _ = self.report(flow, &[], Some(error)))?, ..link };
        let Played { steps, error, options, .. } = play(plan, &link, place("step").as_deref());
        let diff = Link { options, ..link }.exchange(&Self::default(), false);
        let diff =
            diff.unwrap_or_else(|cause| Ran { note: Some(format!("no diff: {}", cause.message)), ..Ran::default() });
        let unwritten = self.report(flow, &steps, None).err().map(Error::after_sending);
        Ok(Ran { steps, error: error.or(unwritten), ..diff })
    }

    /// Writes the JUnit report of a single run, if one is wanted.
    fn report(&self, flow: &Flow, steps: &[Step], beside: Option<&Error>) -> Result<()> {
        let Some(path) = &self.junit else { return Ok(()) };
        let cases = flow.lines.iter().enumerate().map(|(index, line)| {
            let step = steps.get(index);
            Case {
                // The rest of the line may be a password.
                name: format!("line {}: {}", line.number, line.words.first().map_or("", String::as_str)),
                status: step.map_or(RowStatus::NotRun, |step| if step.ok { RowStatus::Ok } else { RowStatus::Failed }),
                time: step.map_or(Duration::ZERO, |step| step.time),
                error: step.and_then(|step| step.error.as_ref()),
                files: step.map_or([&None; 2], |step| [&step.snapshot, &step.screenshot]),
            }
        });
        write_junit(path, &self.title(), &beside.map(Case::beside).into_iter().chain(cases).collect::<Vec<_>>())
    }
}

impl Define for Run {
    const CLASS: Class = Class::Act;
    const EXAMPLES: &[&str] = &[
        "run order.flow --app orders",
        "run - --set name=Ada",
        "run order.flow --each orders.csv --out done.csv --resume",
        "run order.flow --each orders.csv --setup launch.flow --jobs 4 --junit report.xml",
    ];

    fn check(&self) -> Result<()> {
        if self.file.is_some() && !self.steps.is_empty() {
            return Err(Error::invalid("there are both a file and steps", "give one of them"));
        }
        if self.jobs.is_some_and(|jobs| !(1..=MOST_JOBS).contains(&jobs)) {
            return Err(Error::invalid("that is no number of jobs", format!("give 1 to {MOST_JOBS}")));
        }
        let whole = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let named =
            [&self.out, &self.junit, &self.file, &self.each, &self.setup].map(|path| path.as_ref().and_then(whole));
        if let Some(twice) = (0..2).find_map(|at| named[at].as_ref().filter(|_| named[at + 1..].contains(&named[at]))) {
            let message = format!("{} would be written over", quote(&twice.to_string_lossy()));
            return Err(Error::invalid(message, "give --out and --junit files of their own"));
        }
        self.share().map(drop)
    }

    fn confine(&mut self) -> Result<()> {
        self.file = self.file.as_deref().map(files::in_output_folder).transpose()?;
        Ok(())
    }

    fn call(self, link: &Link) -> Result<Ran> {
        let (flow, set) = (self.flow()?, settings(&self.set)?);
        let setup =
            self.setup.as_deref().map(Flow::read).transpose().map_err(|error| batch::in_part("the setup", error))?;
        match &self.each {
            Some(each) => batch::run(&self, each, (&flow, setup.as_ref()), &set, link),
            None => self.once(&flow, setup.as_ref(), &set, link),
        }
    }

    /// The service's part is only the diff.
    fn run(&self, cx: &Context) -> Result<Ran> {
        let (changes, changes_omitted) = cx.changes(&cx.batch_differences()?);
        Ok(Ran { changes, changes_omitted, ..Ran::default() })
    }

    fn failure(reply: &Ran) -> Option<Error> {
        reply.error.clone()
    }
}

impl Display for RowStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::InDoubt => "in doubt",
            Self::NotRun => "not run",
        })
    }
}

fn write_rows(f: &mut fmt::Formatter<'_>, rows: &[RowOutcome]) -> fmt::Result {
    /// The rest is in `--out` and in the JSON.
    const LISTED: usize = 20;
    let mut telling = rows
        .iter()
        .filter(|row| row.error.is_some())
        .chain(rows.iter().filter(|row| row.error.is_none() && !row.read.is_empty()));
    for row in telling.by_ref().take(LISTED) {
        write!(f, "row {} {}:", row.row, row.status)?;
        match &row.error {
            Some(error) => writeln!(f, " {}", error.to_string().replace('\n', "\n  "))?,
            None => {
                let cut = |read: &RowRead| quote(&read.text.chars().take(200).collect::<String>());
                writeln!(f, " {}", row.read.iter().map(cut).collect::<Vec<_>>().join(" "))?;
            }
        }
    }
    if telling.next().is_some() {
        writeln!(f, "… --out and --json have every row")?;
    }
    if let Some(note) = rows.iter().find_map(|row| row.note.as_ref()) {
        writeln!(f, "… in {} rows {note}", rows.iter().filter(|row| row.note.is_some()).count())?;
    }
    let counts = [RowStatus::Ok, RowStatus::Failed, RowStatus::InDoubt, RowStatus::NotRun]
        .map(|status| (rows.iter().filter(|row| row.status == status).count(), status));
    let counts = counts.iter().filter(|(count, status)| *count > 0 || *status == RowStatus::Ok);
    writeln!(
        f,
        "{} rows: {}",
        rows.len(),
        counts.map(|(count, status)| format!("{count} {status}")).collect::<Vec<_>>().join(", ")
    )
}

impl Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().filter(|step| step.ok).try_for_each(|step| write!(f, "{}: {}", step.line, step.text))?;
        self.rows.iter().try_for_each(|rows| write_rows(f, rows))?;
        write_changes(f, self.changes.iter(), self.changes_omitted)?;
        self.note.iter().try_for_each(|note| writeln!(f, "… {note}"))
    }
}
