//! A run over rows with a program's functions, where `run --each` has flows.

use std::path::Path;
use std::sync::Arc;

use offhand_core::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::flows::Flows;
use super::function::{Function, Program, Role};
use super::input::Input;
use super::syntax::Flow;
use super::{each, reports};
use crate::commands::definition::Define;
use crate::commands::ran::Ran;
use crate::commands::run::Run;
use crate::files;
use crate::ipc::link::Link;
use crate::table::Table;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProgramRun {
    /// The flags of `run`. Its `file` only names the function, for the journal and the reports.
    run: Run,
    /// The rows themselves, where `each` names no file.
    records: Vec<Map<String, Value>>,
    /// Those that the function gets. None means all.
    columns: Option<Vec<String>>,
    has_setup: bool,
    has_teardown: bool,
    has_on_failure: bool,
}

impl ProgramRun {
    fn input(&self) -> Result<Input> {
        match &self.run.each {
            Some(path) => Input::read_for_function(&self.run, path, self.columns.as_deref()),
            None => Input::for_function(Table::of_records(&self.records)?, self.columns.as_deref()),
        }
    }

    /// The rows as the function would get them.
    pub fn rows(&self) -> Result<Vec<Vec<(String, String)>>> {
        let input = self.input()?;
        Ok((1..=input.table.rows.len()).map(|row| input.named_cells(row)).collect())
    }

    /// What the command line's grammar refuses.
    fn check_flags(&self) -> Result<()> {
        if self.run.resume && self.run.restart {
            return Err(Error::invalid("resume and restart exclude each other", "give one of them"));
        }
        if !self.run.redo.is_empty() && !self.run.resume {
            return Err(Error::invalid("redo is for a run that resumes", "give resume too"));
        }
        Ok(())
    }

    /// The program may change its current folder while the run goes on.
    fn fix_paths(&mut self) -> Result<()> {
        let Run { each, out, junit, html, .. } = &mut self.run;
        for path in [each, out, junit, html].into_iter().flatten() {
            *path = std::path::absolute(&*path).map_err(|cause| files::failure("find", path, &cause))?;
        }
        Ok(())
    }

    fn flows(&self, program: &Arc<dyn Program>) -> Flows {
        let flow =
            |role, has_on_failure| Flow::of_function(Function { program: program.clone(), role, has_on_failure });
        Flows {
            main: flow(Role::Row, self.has_on_failure),
            setup: self.has_setup.then(|| flow(Role::Setup, false)),
            teardown: self.has_teardown.then(|| flow(Role::Teardown, false)),
        }
    }

    pub fn run(mut self, program: &Arc<dyn Program>, link: &Link) -> Result<Ran> {
        self.check_flags()?;
        self.fix_paths()?;
        self.run.check()?;
        reports::check_paths(&self.run)?;
        let input = self.input()?;
        let source = self.run.each.as_deref().unwrap_or(Path::new(""));
        each::run(&self.run, source, &input, &self.flows(program), link)
    }
}
