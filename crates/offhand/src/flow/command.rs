//! The command `run`. Its steps are commands, so it stands above their table.

use std::path::PathBuf;

use offhand_core::{Error, Result, quote};

use super::flows::Flows;
use super::input::Input;
use super::parts::{SETUP, TEARDOWN, in_part};
use super::syntax::Flow;
use super::{each, reports, single};
use crate::behaviour::{Behaviour, Consequence};
use crate::commands::definition::Define;
use crate::commands::ran::Ran;
use crate::commands::run::Run;
use crate::context::Context;
use crate::files;
use crate::ipc::link::Link;
use crate::text::shell_words;

pub(crate) const MAX_JOBS: usize = 64;

fn main_flow(run: &Run) -> Result<Flow> {
    if let Some(file) = &run.file {
        return Flow::read(file);
    }
    match &run.steps[..] {
        // A client may send all lines as one.
        [all] if all.lines().all(|line| shell_words::split(line).is_ok()) => {
            Flow::new(&all.lines().map(String::from).collect::<Vec<_>>())
        }
        steps => Flow::new(steps),
    }
}

/// Refuses a report that has the path of another file of the run.
fn check_reports_are_distinct(run: &Run) -> Result<()> {
    let absolute = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let reports: Vec<PathBuf> = [&run.out, &run.junit, &run.html].into_iter().flatten().filter_map(absolute).collect();
    let inputs = [&run.file, &run.each, &run.setup, &run.teardown];
    let inputs: Vec<PathBuf> = inputs.into_iter().flatten().filter_map(absolute).collect();
    for (index, report) in reports.iter().enumerate() {
        if reports[index + 1..].contains(report) || inputs.contains(report) {
            let message = format!("{} would be written over", quote(&report.to_string_lossy()));
            return Err(Error::invalid(message, "give --out, --junit and --html files of their own"));
        }
    }
    Ok(())
}

impl Define for Run {
    // The service's part only looks. The steps are calls of their own.
    const BEHAVIOUR: Behaviour = Behaviour { consequence: Consequence::None, is_recorded: false, ..Behaviour::ACT };
    const EXAMPLES: &[&str] = &[
        "run order.flow --app orders",
        "run - --set name=Ada",
        "run order.flow --each orders.xlsx --dry-run --limit 3",
        "run order.flow --each orders.csv --out done.csv --html report.html --resume",
        "run order.flow --each orders.csv --setup launch.flow --jobs 4 --junit report.xml",
    ];

    fn check(&self) -> Result<()> {
        if self.file.is_some() && !self.steps.is_empty() {
            return Err(Error::invalid("there are both a file and steps", "give one of them"));
        }
        if self.jobs.is_some_and(|jobs| !(1..=MAX_JOBS).contains(&jobs)) {
            return Err(Error::invalid("that is no number of jobs", format!("give 1 to {MAX_JOBS}")));
        }
        check_reports_are_distinct(self)?;
        if self.limit == Some(0) {
            return Err(Error::invalid("a limit of 0 runs nothing", "--dry-run shows the rows without running them"));
        }
        if self.decimal.is_some_and(|mark| !['.', ','].contains(&mark)) {
            return Err(Error::invalid("that is no decimal mark", "pass --decimal . or --decimal ,"));
        }
        self.shard_range()?;
        Ok(())
    }

    fn confine(&mut self) -> Result<()> {
        self.file = self.file.as_deref().map(files::in_output_folder).transpose()?;
        Ok(())
    }

    fn call(self, link: &Link) -> Result<Ran> {
        // What its steps hold down is released as it ends, also from the command line.
        let client = link.client.with_anchor();
        let link = &Link { client: &client, options: link.options.clone(), ..*link };
        let read_part = |path: &Option<PathBuf>, part| {
            path.as_deref().map(Flow::read).transpose().map_err(|error| in_part(part, error))
        };
        let flows = Flows {
            main: main_flow(&self)?,
            setup: read_part(&self.setup, SETUP)?,
            teardown: read_part(&self.teardown, TEARDOWN)?,
        };
        reports::check_paths(&self)?;
        match &self.each {
            Some(rows) => each::run(&self, rows, &Input::read(&self, rows, &flows.main)?, &flows, link),
            None => single::run(&self, &flows, link),
        }
    }

    /// The service's part is only the diff.
    fn run(&self, cx: &Context) -> Result<Ran> {
        let (changes, changes_omitted) = cx.presenter.changes(&cx.baselines.differences()?);
        Ok(Ran { changes, changes_omitted, ..Ran::default() })
    }

    fn failure(reply: &Ran) -> Option<Error> {
        reply.error.clone()
    }
}
