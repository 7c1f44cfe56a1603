//! A failure with all that led to it, for the HTML report.

use base64::prelude::{BASE64_STANDARD, Engine};
use offhand_core::{Error, LogError};

use crate::commands::probe::Probe;
use crate::commands::ran::Step;
use crate::flow::played::Played;
use crate::ipc::link::Link;

pub(crate) struct Failure {
    pub title: String,
    pub row: Option<usize>,
    /// The row's cells, by their titles.
    pub values: Vec<(String, String)>,
    pub error: Error,
    pub steps: Vec<Step>,
    /// What their numbers count.
    pub noun: &'static str,
    /// The window at the failure, as a PNG in Base64.
    pub picture: Option<String>,
    /// The same as text.
    pub snapshot: Option<String>,
    /// What the apps that the run has launched have printed.
    pub outputs: Vec<String>,
}

impl Failure {
    pub fn new(title: String, error: &Error, played: &Played, link: &Link) -> Self {
        let evidence = &played.evidence;
        let png = evidence.screenshot.as_ref().and_then(|path| std::fs::read(path).or_log("read a failure's shot"));
        let snapshot = evidence
            .snapshot
            .as_ref()
            .and_then(|path| std::fs::read_to_string(path).or_log("read a failure's snapshot"));
        Self {
            title,
            row: None,
            values: Vec::new(),
            error: error.clone(),
            steps: played.last_steps().to_vec(),
            noun: played.noun(),
            picture: png.map(|png| BASE64_STANDARD.encode(png)),
            snapshot,
            outputs: outputs(link),
        }
    }
}

fn outputs(link: &Link) -> Vec<String> {
    if !link.options.in_run.keeps_output {
        return Vec::new();
    }
    let answer = Probe::Output.send(link).map_err(|error| error.code).or_log("get what the apps have printed");
    answer.map(|answer| answer.outputs).unwrap_or_default()
}
