//! The reply to `run`: its steps, or how each of its rows has ended.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use offhand_core::{Error, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::reply::change::{Change, write_changes};

/// The reply to one step of a [`Run`](super::Run).
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
    /// Whether its reply spells out keys that a variable has given, which may be a password.
    #[serde(skip)]
    pub(crate) has_variable_keys: bool,
    /// The window after it, as a PNG in Base64, if a report wants that.
    #[serde(skip)]
    pub(crate) picture: Option<String>,
}

/// How a row has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RowStatus {
    /// Every step was carried out, and there is proof that the app took the row.
    Ok,
    /// A step failed when controls had only been set, so the row can be run again.
    Failed,
    /// It was cut off, or failed after a click, a key or the like. The app may have it or not.
    InDoubt,
    /// It was not begun.
    NotRun,
    /// Its actions were carried out and nothing speaks against it, but it has no proof.
    Unconfirmed,
}

impl RowStatus {
    /// How surely the app has the row.
    pub(crate) fn certainty(self) -> u8 {
        match self {
            Self::NotRun => 0,
            Self::Failed => 1,
            Self::InDoubt => 2,
            Self::Unconfirmed => 3,
            Self::Ok => 4,
        }
    }

    /// Whether the app surely lacks the row.
    pub(crate) fn is_due(self) -> bool {
        matches!(self, Self::Failed | Self::NotRun)
    }

    /// Whether only a look at the app tells if it has the row.
    pub(crate) fn is_unknown(self) -> bool {
        matches!(self, Self::InDoubt | Self::Unconfirmed)
    }

    /// How many there are of each, as in `7 ok, 1 failed`.
    pub(crate) fn tally(all: impl Iterator<Item = Self> + Clone) -> String {
        let kinds = [Self::Ok, Self::Unconfirmed, Self::Failed, Self::InDoubt, Self::NotRun];
        let counts = kinds.map(|kind| (all.clone().filter(|status| *status == kind).count(), kind));
        let present = counts.iter().filter(|(count, kind)| *count > 0 || *kind == Self::Ok);
        present.map(|(count, kind)| format!("{count} {kind}")).collect::<Vec<_>>().join(", ")
    }
}

/// What `--dry-run` would do.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlannedRow {
    /// The row's number, in a run over rows.
    pub row: Option<usize>,
    /// Each step with its values, after the number of its line.
    pub steps: Vec<String>,
}

/// What a step of a row has read.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RowRead {
    /// Its name from `--as`, or else the step as it is written.
    pub step: String,
    /// What it read.
    pub text: String,
}

/// What came of one row.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
    /// Why it is unconfirmed, if no step has failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "TypedVariables::is_empty")]
    #[schemars(skip)]
    pub(crate) typed: TypedVariables,
}

impl RowOutcome {
    pub(crate) fn new(row: usize, status: RowStatus) -> Self {
        Self {
            row,
            status,
            elapsed_ms: 0,
            read: Vec::new(),
            error: None,
            snapshot: None,
            screenshot: None,
            note: None,
            typed: TypedVariables::default(),
        }
    }
}

/// The reply to [`Run`](super::Run).
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
    /// For `--dry-run`, what would be done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Vec<PlannedRow>>,
    /// What else to know, such as why there is no diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip)]
    pub(crate) error: Option<Error>,
}

impl Display for RowStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ok => "ok",
            Self::Unconfirmed => "unconfirmed",
            Self::Failed => "failed",
            Self::InDoubt => "in doubt",
            Self::NotRun => "not run",
        })
    }
}

fn write_rows(f: &mut fmt::Formatter<'_>, rows: &[RowOutcome]) -> fmt::Result {
    /// The rest is in `--out` and in the JSON.
    const MAX_LISTED: usize = 20;
    let failed = rows.iter().filter(|row| row.error.is_some());
    let with_readings = rows.iter().filter(|row| row.error.is_none() && !row.read.is_empty());
    let mut notable = failed.chain(with_readings);
    for row in notable.by_ref().take(MAX_LISTED) {
        write!(f, "row {} {}:", row.row, row.status)?;
        match &row.error {
            Some(error) => writeln!(f, " {}", error.to_string().replace('\n', "\n  "))?,
            None => {
                let cut = |read: &RowRead| quote(&read.text.chars().take(200).collect::<String>());
                writeln!(f, " {}", row.read.iter().map(cut).collect::<Vec<_>>().join(" "))?;
            }
        }
    }
    if notable.next().is_some() {
        writeln!(f, "… --out and --json have every row")?;
    }
    if let Some(note) = rows.iter().find_map(|row| row.note.as_ref()) {
        writeln!(f, "… in {} rows {note}", rows.iter().filter(|row| row.note.is_some()).count())?;
    }
    writeln!(f, "{} rows: {}", rows.len(), RowStatus::tally(rows.iter().map(|row| row.status)))
}

fn write_plan(f: &mut fmt::Formatter<'_>, plan: &[PlannedRow]) -> fmt::Result {
    for planned in plan {
        if let Some(row) = &planned.row {
            writeln!(f, "row {row}")?;
        }
        planned.steps.iter().try_for_each(|step| writeln!(f, "  {step}"))?;
    }
    writeln!(f, "nothing was sent")
}

impl Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().filter(|step| step.ok).try_for_each(|step| write!(f, "{}: {}", step.line, step.text))?;
        if let Some(rows) = &self.rows {
            write_rows(f, rows)?;
        }
        if let Some(plan) = &self.plan {
            write_plan(f, plan)?;
        }
        write_changes(f, self.changes.iter(), self.changes_omitted)?;
        if let Some(note) = &self.note {
            writeln!(f, "… {note}")?;
        }
        Ok(())
    }
}

/// The variables that a row has typed, by the kind of field that they went into.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TypedVariables {
    pub plain: Vec<String>,
    pub secret: Vec<String>,
}

impl TypedVariables {
    /// Notes a variable that has gone into a field.
    pub fn note(&mut self, name: &str, is_secret: bool) {
        let names = if is_secret { &mut self.secret } else { &mut self.plain };
        if !names.iter().any(|known| known == name) {
            names.push(name.into());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.secret.is_empty()
    }
}
