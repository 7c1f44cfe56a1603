//! The page of `--html`: one file without scripts, which explains each failure by itself.

use std::fmt::{self, Write as _};
use std::path::Path;

use offhand_core::{Error, Result};

use super::case::Case;
use super::failure::Failure;
use crate::commands::ran::{RowStatus, Step};
use crate::files;
use crate::table::write::printable;

/// What tells such a file from any other.
pub(crate) const MARK: &str = r#"<meta name="generator" content="offhand run">"#;
/// The most rows or steps that the page lists.
const MAX_LISTED: usize = 1000;
/// How much of a step's reply the page shows.
const MAX_REPLY_CHARS: usize = 600;

const STYLE: &str = r#"<meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
:root { color-scheme: light dark }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem } h3 { font-size: 1rem; margin-bottom: .3rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .4rem .6rem; border-bottom: 1px solid #8884; text-align: left; vertical-align: top; overflow-wrap: anywhere }
th, td:first-child, td.status { white-space: nowrap }
img { max-width: 100%; max-height: 30rem; border: 1px solid #8886 } td img { max-width: 24rem; max-height: 14rem }
pre { background: #8881; padding: .6rem; overflow: auto; white-space: pre-wrap }
.cause { border-left: 4px solid #d23838; padding-left: .8rem }
.ok { color: #1a8a45 } .bad { color: #d23838 } small { opacity: .75 }
</style>
"#;

/// Text that stays text in HTML.
fn markup(text: &str) -> String {
    let mut safe = String::new();
    for c in printable(text).chars() {
        match c {
            '&' | '<' | '>' | '"' | '\n' | '\t' => safe += &format!("&#{};", u32::from(c)),
            _ => safe.push(c),
        }
    }
    safe
}

fn write_step(page: &mut String, noun: &str, step: &Step) -> fmt::Result {
    let class = if step.error.is_some() { "bad" } else { "" };
    let reply = match &step.error {
        Some(error) => &error.message,
        // The reply names the keys, which may spell a password.
        None if step.has_variable_keys => "",
        None => step.text.trim_end(),
    };
    let reply = markup(&reply.chars().take(MAX_REPLY_CHARS).collect::<String>());
    let picture = step.picture.as_ref().map(|png| image(png, "The window after this step")).unwrap_or_default();
    let source = markup(&step.source);
    let line = step.line;
    writeln!(
        page,
        "<tr><td>{noun} {line}<td><code>{source}</code><br><small class=\"{class}\">{reply}</small><td>{picture}"
    )
}

fn write_failure(page: &mut String, failure: &Failure) -> fmt::Result {
    writeln!(page, "<h2 id=\"{}\">What happened in {}</h2>", anchor(&failure.title), markup(&failure.title))?;
    let Error { code, message, hint, .. } = &failure.error;
    writeln!(page, "<p class=\"cause\"><b>{code}</b> {}<br><small>{}</small>", markup(message), markup(hint))?;
    if !failure.values.is_empty() {
        let titles: String = failure.values.iter().map(|(title, _)| format!("<th>{}", markup(title))).collect();
        let cells: String = failure.values.iter().map(|(_, cell)| format!("<td>{}", markup(cell))).collect();
        writeln!(page, "<table><tr>{titles}<tr>{cells}</table>")?;
    }
    if let Some(png) = &failure.picture {
        writeln!(page, "<h3>The window then</h3>{}", image(png, "The window at the failure"))?;
    }

    writeln!(page, "<h3>The steps before</h3><table>")?;
    for step in &failure.steps {
        write_step(page, failure.noun, step)?;
    }
    writeln!(page, "</table>")?;

    for output in &failure.outputs {
        writeln!(page, "<h3>What the app printed</h3><pre>{}</pre>", markup(output))?;
    }
    if let Some(text) = &failure.snapshot {
        writeln!(page, "<details><summary>The window as text</summary><pre>{}</pre></details>", markup(text))?;
    }
    Ok(())
}

fn anchor(title: &str) -> String {
    markup(&title.replace(' ', "-"))
}

fn image(png: &str, description: &str) -> String {
    format!("<img alt=\"{description}\" src=\"data:image/png;base64,{}\">", markup(png))
}

fn write_overview(page: &mut String, cases: &[Case], failures: &[Failure]) -> fmt::Result {
    writeln!(page, "<p>{}", RowStatus::tally(cases.iter().map(|case| case.status)))?;
    let mut open = cases.iter().filter(|case| !matches!(case.status, RowStatus::Ok | RowStatus::NotRun));
    writeln!(page, "<table>")?;
    for case in open.by_ref().take(MAX_LISTED) {
        let mut name = markup(&case.name);
        if failures.iter().any(|failure| failure.title == case.name) {
            name = format!("<a href=\"#{}\">{name}</a>", anchor(&case.name));
        }
        let cause = case.error.map(|error| error.message.as_str()).or(case.note).unwrap_or_default();
        writeln!(page, "<tr><td>{name}<td class=\"status bad\">{}<td>{}", case.status, markup(cause))?;
    }
    writeln!(page, "</table>")?;
    match open.count() {
        0 => Ok(()),
        more => writeln!(page, "<p>{more} more are in the file of --out."),
    }
}

pub(crate) fn write(path: &Path, title: &str, cases: &[Case], failures: &[Failure]) -> Result<()> {
    let title = markup(title);
    let mut page = format!("<!doctype html><html lang=\"en\">{MARK}\n{STYLE}<title>{title}</title><h1>{title}</h1>\n");
    write_overview(&mut page, cases, failures).map_err(Error::internal)?;
    for failure in failures {
        write_failure(&mut page, failure).map_err(Error::internal)?;
    }
    files::replace(path, page.as_bytes())
}
