//! A function of a library's program, which stands in place of a flow's lines.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use offhand_core::{Error, Result};
use serde::Serialize;
use serde_json::Value;

use super::settings::Subject;
use crate::commands::definition::{Entry, Outcome};
use crate::commands::ran::RowRead;
use crate::ipc::link::Link;
use crate::ipc::options::Options;

/// What a function is for.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Setup,
    Row,
    OnFailure,
    Teardown,
}

/// How a function has ended.
#[derive(Default)]
pub(crate) struct Returned {
    /// What it has raised.
    pub error: Option<Error>,
    /// The columns that it adds to its row's results.
    pub results: Vec<RowRead>,
}

/// What makes the calls of a function that runs, in that function's turn.
pub(crate) trait Steps {
    /// Carries out a command that a flow could have as a line. Its failure ends nothing, since the function may catch it.
    fn step(&mut self, entry: &Entry, args: &Value, options: Options, cancelled: &AtomicBool) -> Result<Outcome>;

    /// The link for another call, which must not act.
    fn link_for_look<'c>(&'c mut self, options: Options, cancelled: &'c AtomicBool) -> Link<'c>;
}

/// What has the functions.
pub(crate) trait Program: Send + Sync {
    /// Runs one to its end, and makes each of its calls through `steps`.
    fn call(&self, role: Role, subject: &Subject, steps: &mut dyn Steps) -> Returned;
}

pub(crate) struct Function {
    pub program: Arc<dyn Program>,
    pub role: Role,
    /// Whether the program has another to run after this one has failed.
    pub has_on_failure: bool,
}
