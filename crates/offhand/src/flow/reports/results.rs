//! The file of `--out`: each row with its status, its cells and what it has read. It can be the input of another run.

use std::path::Path;

use offhand_core::Result;

use crate::commands::ran::RowOutcome;
use crate::flow::syntax::Flow;
use crate::table::{FIRST_RESULTS, INPUT_SUFFIX, LAST_RESULTS, Table, write};
use crate::text::names::variable_key;

pub(crate) struct Row {
    pub outcome: RowOutcome,
    /// The cells of its input, as they may be shown.
    pub inputs: Vec<String>,
}

/// The titles of what a flow reads, each once. Those of a function show only in its rows.
pub(crate) fn reads<'a>(flow: &'a Flow, outcomes: impl Iterator<Item = &'a RowOutcome>) -> Vec<&'a str> {
    let of_lines = flow.steps().filter(|line| line.reads()).map(|line| line.title());
    let of_function = outcomes.filter(|_| flow.is_function()).flat_map(|outcome| &outcome.read);
    let mut titles = Vec::new();
    for title in of_lines.chain(of_function.map(|read| read.step.as_str())) {
        if !titles.contains(&title) {
            titles.push(title);
        }
    }
    titles
}

/// A title that would stand twice gets a suffix.
fn header(input: &Table, reads: &[&str]) -> Vec<String> {
    let fixed = || FIRST_RESULTS.iter().chain(&LAST_RESULTS);
    let taken: Vec<String> = fixed().chain(reads).map(|title| variable_key(title)).collect();

    let mut header = Vec::from(FIRST_RESULTS.map(String::from));
    for title in &input.header {
        let suffix = if taken.contains(&variable_key(title)) { INPUT_SUFFIX } else { "" };
        header.push(format!("{title}{suffix}"));
    }
    for title in reads {
        let suffix = if fixed().any(|own| *own == variable_key(title)) { " (read)" } else { "" };
        header.push(format!("{title}{suffix}"));
    }
    header.extend(LAST_RESULTS.map(String::from));
    header
}

fn cells(row: Row, reads: &[&str]) -> Vec<String> {
    let Row { outcome, inputs } = row;
    let mut cells = vec![outcome.row.to_string(), outcome.status.to_string()];
    cells.extend(inputs);
    for title in reads {
        // A step in a loop reads more than once.
        let texts: Vec<&str> =
            outcome.read.iter().filter(|read| read.step == *title).map(|read| read.text.as_str()).collect();
        cells.push(texts.join("\n"));
    }
    let error = outcome.error.as_ref().map(|error| format!("{}: {}; {}", error.code, error.message, error.hint));
    cells.push(error.or(outcome.note.clone()).unwrap_or_default());
    for file in [&outcome.snapshot, &outcome.screenshot] {
        cells.push(file.as_ref().map(|path| path.to_string_lossy().into()).unwrap_or_default());
    }
    cells
}

pub(crate) fn write(path: &Path, input: &Table, reads: &[&str], rows: impl Iterator<Item = Row>) -> Result<()> {
    let lines = rows.map(|row| cells(row, reads));
    write::save(path, input.separator, std::iter::once(header(input, reads)).chain(lines))
}
