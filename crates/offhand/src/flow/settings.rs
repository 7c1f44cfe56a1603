//! What the flags of `run` come to for the flows that it plays.

use std::collections::BTreeMap;
use std::path::PathBuf;

use offhand_core::Result;

use super::formats::Notation;
use super::variables::Variables;
use crate::commands::run::Run;
use crate::ipc::options::{InRun, Options};
use crate::random::unique_name;
use crate::text::flow_format;

/// The desktop and the row that a function is called for.
#[derive(Clone, Default)]
pub(crate) struct Subject {
    /// The desktop's number, from 1.
    pub job: usize,
    /// Its name, if the run has started it.
    pub desktop: Option<String>,
    pub row: Option<usize>,
    /// The names of the columns that are used, and the row's cells in them.
    pub cells: Vec<(String, String)>,
}

/// What holds for all steps of a row or single run.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub is_row: bool,
    pub subject: Subject,
    /// Where what a failure has shown is saved.
    pub evidence: Option<PathBuf>,
    pub takes_pictures: bool,
    pub confirmed_lines: Vec<usize>,
    /// For lines that name no place, the one that they have had in an earlier row.
    pub learned_places: BTreeMap<usize, String>,
    /// The values of the row before, if that has gone wrong. A service that was restarted does not know what it has left.
    pub bad_row: Option<Variables>,
}

/// The settings for a part of a run, whose evidence is kept under this name.
pub(crate) fn settings_for(run: &Run, name: &str) -> Settings {
    let report = run.out.as_ref().or(run.junit.as_ref()).or(run.html.as_ref());
    let evidence = report.map(|report| report.with_added_extension("failures").join(name));
    Settings { evidence, takes_pictures: run.html.is_some(), ..Settings::default() }
}

/// The options of a new run.
pub(crate) fn options_for(run: &Run, options: &Options) -> Options {
    let in_run = InRun { run: Some(unique_name()), keeps_output: run.html.is_some(), ..InRun::default() };
    Options { in_run, ..options.clone() }
}

/// The variables that `--set` gives, on the desktop of this number.
pub(crate) fn variables_for(run: &Run, job: usize) -> Result<Variables> {
    let mut variables = Variables::with_notation(Notation { decimal: run.decimal, dates: run.dates });
    variables.set("job", &job.to_string());
    for (name, value) in &flow_format::settings(&run.set)? {
        variables.set(name, value);
    }
    Ok(variables)
}
