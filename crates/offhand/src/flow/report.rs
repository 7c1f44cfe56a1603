//! What a run writes for others to read: a table for a spreadsheet, and JUnit XML for CI.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use offhand_core::{Error, Result, escape};

use crate::commands::{RowOutcome, RowStatus};
use crate::files;

/// A cell of Excel holds 32,767 UTF-16 units.
const MOST_CHARS: usize = 16_000;

/// Text with tabs and line breaks as they are, and escapes for what a terminal or XML would stumble over.
fn printable(text: &str) -> impl Iterator<Item = String> {
    text.chars().map(|c| match c {
        '\n' | '\t' | '\\' => c.to_string(),
        '\u{fffe}' | '\u{ffff}' => c.escape_unicode().to_string(),
        _ => escape(&c.to_string()),
    })
}

/// Text that no spreadsheet takes for a formula.
fn cell(text: &str) -> String {
    let mut plain: String = printable(&text.replace("\r\n", "\n")).take(MOST_CHARS).collect();
    plain.extend(text.chars().nth(MOST_CHARS).map(|_| "… (cut)"));
    let is_number = text.len() > 1 && text.bytes().skip(1).all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    let is_formula = plain.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula && !(is_number && text.starts_with('-')) { format!("'{plain}") } else { plain }
}

/// The table of `--out`.
pub(super) struct Table {
    pub path: PathBuf,
    pub separator: u8,
    /// The titles of the input's columns, and the steps that read.
    pub inputs: Vec<String>,
    pub reads: Vec<String>,
}

impl Table {
    fn encode(&self, cells: impl Iterator<Item = String>) -> Result<Vec<u8>> {
        let mut builder = csv::WriterBuilder::new();
        builder.delimiter(self.separator).terminator(csv::Terminator::CRLF);
        // A spreadsheet that splits at another separator must not find a formula either.
        let cells: Vec<String> = cells.map(|text| cell(&text)).collect();
        if cells.iter().any(|text| text.contains([',', ';', '\t'])) {
            builder.quote_style(csv::QuoteStyle::NonNumeric);
        }
        let mut writer = builder.from_writer(Vec::new());
        writer.write_record(cells).map_err(Error::internal)?;
        writer.into_inner().map_err(Error::internal)
    }

    fn line(&self, outcome: &RowOutcome, inputs: Vec<String>) -> Result<Vec<u8>> {
        let mut unused: Vec<_> = outcome.read.iter().collect();
        let read =
            |step: &String| unused.iter().position(|own| own.step == *step).map(|at| unused.remove(at).text.clone());
        let reads: Vec<String> = self.reads.iter().map(read).map(Option::unwrap_or_default).collect();
        let error = outcome.error.as_ref().map(|error| format!("{}: {}; {}", error.code, error.message, error.hint));
        let files = [&outcome.snapshot, &outcome.screenshot]
            .map(|path| path.as_ref().map(|path| path.to_string_lossy().into()));
        let first = [outcome.row.to_string(), outcome.status.to_string()];
        let last = [error.or(outcome.note.clone())].into_iter().chain(files).map(Option::unwrap_or_default);
        self.encode(first.into_iter().chain(inputs).chain(reads).chain(last))
    }

    /// Writes all of it. The byte order mark makes Excel read UTF-8.
    pub fn write<'a>(&self, rows: impl Iterator<Item = (&'a RowOutcome, Vec<String>)>) -> Result<()> {
        let own = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect::<Vec<_>>();
        let (first, last) = (own(&["row", "status"]), own(&["error", "snapshot", "screenshot"]));
        let taken = |name: &String| first.iter().chain(&last).any(|own| own.eq_ignore_ascii_case(name));
        let inputs = self.inputs.iter().map(|name| if taken(name) { format!("{name} (input)") } else { name.clone() });
        let header = [first.clone(), inputs.collect(), self.reads.clone(), last.clone()].concat();
        let mut bytes = ["\u{feff}".into(), self.encode(header.into_iter())?].concat();
        for (outcome, inputs) in rows {
            bytes.extend(self.line(outcome, inputs)?);
        }
        files::replace(&self.path, &bytes)
    }

    /// Adds a row that has ended, so that the table is true also if the run is killed.
    pub fn append(&self, outcome: &RowOutcome, inputs: Vec<String>) -> Result<()> {
        let (line, file) = (self.line(outcome, inputs)?, std::fs::File::options().append(true).open(&self.path));
        let written = file.and_then(|mut file| std::io::Write::write_all(&mut file, &line));
        written.map_err(|cause| files::failure("write", &self.path, &cause))
    }
}

/// A row or a step, as a test.
pub(crate) struct Case<'a> {
    pub name: String,
    pub status: RowStatus,
    pub time: Duration,
    pub error: Option<&'a Error>,
    pub files: [&'a Option<PathBuf>; 2],
}

impl<'a> Case<'a> {
    /// What has failed beside the rows or steps, such as the setup.
    pub fn beside(error: &'a Error) -> Self {
        Self {
            name: "the run".into(),
            status: RowStatus::Failed,
            time: Duration::ZERO,
            error: Some(error),
            files: [&None; 2],
        }
    }
}

fn xml(text: &str) -> String {
    let entity = |part: String| match part.as_str() {
        "&" | "<" | ">" | "\"" | "\n" | "\t" => format!("&#{};", part.as_bytes()[0]),
        _ => part,
    };
    printable(text).map(entity).collect()
}

pub(crate) fn write_junit(path: &Path, suite: &str, cases: &[Case]) -> Result<()> {
    let (suite, count) = (xml(suite), |status| cases.iter().filter(|case| case.status == status).count());
    let totals = format!(
        "name=\"{suite}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3}\"",
        cases.len(),
        count(RowStatus::Failed),
        count(RowStatus::InDoubt),
        count(RowStatus::NotRun),
        cases.iter().map(|case| case.time).sum::<Duration>().as_secs_f64()
    );
    let mut text = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n<testsuite {totals}>\n");
    for case in cases {
        let (name, seconds) = (xml(&case.name), case.time.as_secs_f64());
        let _ = write!(text, "<testcase classname=\"{suite}\" name=\"{name}\" time=\"{seconds:.3}\">");
        if let Some(error) = case.error {
            let tag = if case.status == RowStatus::InDoubt { "error" } else { "failure" };
            let (code, message, whole) = (error.code, xml(&error.message), xml(&error.to_string()));
            let _ = write!(text, "<{tag} type=\"{code}\" message=\"{message}\">{whole}</{tag}>");
        } else if case.status == RowStatus::NotRun {
            text.push_str("<skipped message=\"not run\"/>");
        }
        // Jenkins and GitLab show files that are named so.
        let attached =
            case.files.into_iter().flatten().map(|file| format!("[[ATTACHMENT|{}]]\n", xml(&file.to_string_lossy())));
        if let Some(attached) = attached.rev().reduce(|all, next| all + &next) {
            let _ = write!(text, "<system-out>\n{attached}</system-out>");
        }
        text.push_str("</testcase>\n");
    }
    files::replace(path, (text + "</testsuite>\n</testsuites>\n").as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_is_a_formula_and_a_number_stays_one() {
        for formula in ["=1+1", " =A1", "\t@SUM(A1)", "+49 30", "-2+3", "-", "＝1", "\r\n=1"] {
            assert!(cell(formula).starts_with('\''), "{formula}");
        }
        assert_eq!(["-7.50", "a=b", "C:\\x\n\u{1b}"].map(cell), ["-7.50", "a=b", "C:\\x\n\\u{1b}"]);
        assert!(cell(&"🙂".repeat(20_000)).encode_utf16().count() <= 32_767);
    }
}
