//! `run`: several steps in one call, once or for each row of a table.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use offhand_core::{Error, Result, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Command;
use super::ran::Ran;

/// The order of day, month and year in a date such as 01/02/26.
#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

/// Run several commands in order, stop at the first failure, and report one diff
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Run {
    /// A file with one command a line, or - for standard input
    #[arg(required = true)]
    #[schemars(description = "In place of steps, a flow that `record stop -o NAME` wrote")]
    pub file: Option<PathBuf>,
    /// Lines quoted as in a shell, such as: type Customer 'Ada L'; quit; record start; remember e7 Export
    #[arg(skip)]
    pub steps: Vec<String>,
    /// Give ${NAME} a value, as NAME=VALUE
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// Run it once for each row of this CSV, .xlsx or .ods file, whose columns fill the variables
    #[arg(long, value_name = "TABLE")]
    #[schemars(skip)]
    pub each: Option<PathBuf>,
    /// The sheet of the workbook, by name or number
    #[arg(long, value_name = "NAME", requires = "each")]
    #[schemars(skip)]
    pub sheet: Option<String>,
    /// Run this file first on each desktop, and again after a crash, as to launch the app
    #[arg(long, value_name = "FILE")]
    #[schemars(skip)]
    pub setup: Option<PathBuf>,
    /// Run this file last on each desktop, as to save; until then no row is ok
    #[arg(long, value_name = "FILE")]
    #[schemars(skip)]
    pub teardown: Option<PathBuf>,
    /// Write each row's outcome and what it read to this .csv or .xlsx file
    #[arg(long, value_name = "FILE", requires = "each")]
    #[schemars(skip)]
    pub out: Option<PathBuf>,
    /// Go on after a failure or a kill; no row that the app may have is repeated
    #[arg(long, requires = "each")]
    #[schemars(skip)]
    pub resume: bool,
    /// With --resume, run these rows again although they are in doubt or unconfirmed, as in 3,17
    #[arg(long, value_name = "ROWS", value_delimiter = ',', requires = "resume")]
    #[schemars(skip)]
    pub redo: Vec<usize>,
    /// Run every row, although an earlier run has entered some of them
    #[arg(long, requires = "each", conflicts_with = "resume")]
    #[schemars(skip)]
    pub restart: bool,
    /// Go on with the next row after one has failed
    #[arg(long, requires = "each")]
    #[schemars(skip)]
    pub keep_going: bool,
    /// Show each step with its values, and send nothing
    #[arg(long)]
    #[schemars(skip)]
    pub dry_run: bool,
    /// Run only the first N of the rows that are due
    #[arg(long, value_name = "N", requires = "each")]
    #[schemars(skip)]
    pub limit: Option<usize>,
    /// Confirm the steps on these lines, and no others, as in 7,12
    #[arg(long, value_name = "LINES", value_delimiter = ',')]
    #[schemars(skip)]
    pub confirm_line: Vec<usize>,
    /// Spread the rows over this many new private desktops
    #[arg(long, value_name = "N", requires = "each")]
    #[schemars(skip)]
    pub jobs: Option<usize>,
    /// Leave a desktop running on which something has failed
    #[arg(long, requires = "jobs")]
    #[schemars(skip)]
    pub keep_failed: bool,
    /// Run only every Nth row, beginning with row I
    #[arg(long, value_name = "I/N", requires = "each")]
    #[schemars(skip)]
    pub shard: Option<String>,
    /// The encoding of the rows, such as windows-1250, if it is told wrong
    #[arg(long, value_name = "NAME", requires = "each")]
    #[schemars(skip)]
    pub encoding: Option<String>,
    /// Enter these rows although they look like no data, as in 3,17-20
    #[arg(long, value_name = "ROWS", value_delimiter = ',', requires = "each")]
    #[schemars(skip)]
    pub accept: Vec<String>,
    /// How to read a date such as 01/02/26 for a format, where its column does not tell
    #[arg(long, value_enum, value_name = "ORDER")]
    #[schemars(skip)]
    pub dates: Option<DateOrder>,
    /// The decimal mark in a number such as 1.250, where its column does not tell
    #[arg(long, value_name = "MARK")]
    #[schemars(skip)]
    pub decimal: Option<char>,
    /// Write a JUnit report, with a test for each row or else for each step
    #[arg(long, value_name = "FILE")]
    #[schemars(skip)]
    pub junit: Option<PathBuf>,
    /// Write a page that explains each failure, with pictures
    #[arg(long, value_name = "FILE")]
    #[schemars(skip)]
    pub html: Option<PathBuf>,
    /// Whether it prints its progress and heeds Ctrl-C, as it does for the command line.
    #[arg(skip = true)]
    #[schemars(skip)]
    pub(crate) is_watched: bool,
    /// Whether the app may still be at work on a row that another run has left, as after `--resume`.
    #[arg(skip)]
    #[schemars(skip)]
    pub(crate) follows_failure: bool,
}

impl Run {
    /// Runs these lines.
    pub fn new(steps: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { steps: steps.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// The first row of its shard, and how many shards there are.
    pub(crate) fn shard_range(&self) -> Result<(usize, usize)> {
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
}

impl Command for Run {
    const NAME: &'static str = "run";
    type Reply = Ran;
}
