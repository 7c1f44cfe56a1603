//! `run`: several steps in one call. The client makes each step a call of its own, so none can skip a check.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::path::PathBuf;

use clap::{Args, FromArgMatches};
use offhand_core::{Error, Result, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Class, Command, Define, Entry, Launch, Options, TABLE, definitions, lookup, usage_error};
use crate::client::Link;
use crate::element::write_changes;
use crate::engine::Context;
use crate::{Change, files};

const MOST_BYTES: usize = 4 << 20;
const MOST_STEPS: usize = 10_000;
/// Stands around a variable's name between splitting a line and filling it in. No line may hold it.
const MARK: char = '\0';

/// Run several commands in order, stop at the first failure, and report one diff
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Run {
    /// A file with one command a line, or - for standard input
    #[arg(required = true)]
    #[serde(default)]
    #[schemars(skip)]
    pub file: Option<PathBuf>,
    /// Lines quoted as in a shell, such as: type Customer 'Ada L'; check Express; key ctrl+s; quit APP
    #[arg(skip)]
    pub steps: Vec<String>,
    /// Give ${NAME} a value, as NAME=VALUE
    #[arg(long, value_name = "NAME=VALUE")]
    #[serde(default)]
    pub set: Vec<String>,
}

impl Run {
    /// Runs these lines.
    pub fn new(steps: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { steps: steps.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

/// The reply to one step of a [`Run`].
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    #[serde(skip)]
    text: String,
}

/// The reply to [`Run`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ran {
    /// The steps that were run.
    pub steps: Vec<Step>,
    /// What has changed from before the first action to the end.
    pub changes: Vec<Change>,
    /// How many more elements changed than `changes` has room for.
    pub changes_omitted: usize,
    /// Why there is no diff, if the app could not be read at the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip)]
    error: Option<Error>,
}

/// A step that has been checked.
struct Planned {
    line: usize,
    entry: &'static Entry,
    args: Value,
    options: Options,
}

/// Marks each `${name}` that a shell would expand: all but those in single quotes or after a backslash.
fn mark_variables(line: &str) -> String {
    let (mut marked, mut rest, mut quote) = (String::new(), line, None);
    while let Some(c) = rest.chars().next() {
        let is_name = |(name, _): &(&str, &str)| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        let variable = rest.strip_prefix("${").and_then(|rest| rest.split_once('}')).filter(is_name);
        if let Some((name, after)) = variable.filter(|_| quote != Some('\'')) {
            marked.extend([format!("{MARK}{name}{MARK}")]);
            rest = after;
            continue;
        }
        let taken = if c == '\\' && quote != Some('\'') { 2 } else { 1 };
        if matches!(c, '\'' | '"') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
        let end = rest.char_indices().nth(taken).map_or(rest.len(), |(at, _)| at);
        marked.push_str(&rest[..end]);
        rest = &rest[end..];
    }
    marked
}

/// Fills variables in after parsing, so that a value is never a flag or several arguments.
fn fill(value: &mut Value, variables: &HashMap<&str, &str>) -> Result<()> {
    match value {
        Value::String(text) if text.contains(MARK) => {
            let unset = |name: &str| {
                Error::invalid(
                    format!("${{{name}}} has no value"),
                    format!("pass --set {name}=VALUE, or put it in single quotes"),
                )
            };
            let part = |(index, part)| {
                if index % 2 == 0 { Ok(part) } else { variables.get(part).copied().ok_or_else(|| unset(part)) }
            };
            *text = text.split(MARK).enumerate().map(part).collect::<Result<String>>()?;
            Ok(())
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill(item, variables)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| fill(field, variables)),
        _ => Ok(()),
    }
}

/// The commands that a line can reach. It has none of the flags that choose a desktop or a profile.
fn grammar() -> clap::Command {
    let reachable = TABLE.iter().filter(|entry| entry.class != Class::Manage && entry.name != Run::NAME);
    let steps = definitions(reachable).map(|step| step.disable_help_flag(true));
    let root = clap::Command::new("").subcommands(steps).no_binary_name(true).subcommand_required(true);
    Options::augment_args(root).disable_help_flag(true).disable_help_subcommand(true)
}

/// None for a line that is empty or a comment.
fn plan_line(
    grammar: &mut clap::Command,
    line: usize,
    text: &str,
    variables: &HashMap<&str, &str>,
    confined: bool,
) -> Result<Option<Planned>> {
    let unclosed = || {
        Error::invalid(
            "a quote is not closed, or the line has a NUL",
            "quote as in a POSIX shell, with one command a line",
        )
    };
    let words = Some(text)
        .filter(|text| !text.contains(MARK))
        .and_then(|text| shlex::split(&mark_variables(text)))
        .ok_or_else(unclosed)?;
    if words.is_empty() {
        return Ok(None);
    }
    let matches = grammar
        .try_get_matches_from_mut(&words[usize::from(words[0] == "offhand")..])
        .map_err(|error| usage_error(&error))?;
    let (name, own) =
        matches.subcommand().ok_or_else(|| Error::invalid("the line has no command", "begin it with one"))?;
    let entry = lookup(name)?;
    let options = Options::from_arg_matches(&matches).map_err(Error::internal)?;
    let mut both = serde_json::json!([(entry.parse)(own)?, options]);
    fill(&mut both, variables)?;
    let (args, options): (Value, Options) = serde_json::from_value(both).map_err(Error::internal)?;
    if args["stdin"] == true {
        return Err(Error::invalid("a step cannot read standard input", "write the text in the line"));
    }
    (entry.check)(args.clone(), confined)?;
    Ok(Some(Planned { line, entry, args, options }))
}

fn at_line(line: usize, mut error: Error, after: &str) -> Error {
    error.message = format!("line {line}: {}; {after}", error.message);
    error
}

impl Run {
    fn plan(&self, confined: bool) -> Result<Vec<Planned>> {
        let lines: Vec<String> = match &self.file {
            // A client may send all lines as one.
            None if self.steps.len() == 1 && self.steps[0].lines().all(|line| shlex::split(line).is_some()) => {
                self.steps[0].lines().map(String::from).collect()
            }
            None => self.steps.clone(),
            Some(file) => {
                let text = match file.to_str() {
                    Some("-") => files::read_text(std::io::stdin().lock(), "standard input", MOST_BYTES)?,
                    _ => files::read_file(file, MOST_BYTES)?.text,
                };
                text.replace("\r\n", "\n").split(['\n', '\r']).map(String::from).collect()
            }
        };
        let pairs = self.set.iter().map(|pair| {
            pair.split_once('=')
                .ok_or_else(|| Error::invalid(format!("{} sets nothing", quote(pair)), "write NAME=VALUE"))
        });
        let (variables, mut grammar) = (pairs.collect::<Result<_>>()?, grammar());
        let mut plan = Vec::new();
        for (line, text) in (1..).zip(&lines) {
            plan.extend(
                plan_line(&mut grammar, line, text, &variables, confined)
                    .map_err(|error| at_line(line, error, "nothing was run"))?,
            );
            if plan.len() > MOST_STEPS {
                return Err(Error::invalid(
                    format!("there are over {MOST_STEPS} steps"),
                    "split them over several runs",
                ));
            }
        }
        if plan.is_empty() { Err(Error::invalid("there are no steps", "give one command a line")) } else { Ok(plan) }
    }
}

impl Define for Run {
    const CLASS: Class = Class::Act;
    const EXAMPLES: &[&str] = &["run order.txt --app orders", "run - --set name=Ada"];

    fn call(self, link: &Link) -> Result<Ran> {
        let plan = self.plan(link.confined)?;
        let mut shared = Options { batch: Some(crate::client::unique_name()), ..link.options.clone() };
        let (mut steps, mut acted, mut error) = (Vec::new(), Vec::new(), None);
        for Planned { line, entry, args, options: own } in plan {
            // The run's window holds until a step names or launches another.
            if own.app.is_some() || own.window.is_some() || entry.name == Launch::NAME {
                (shared.app, shared.window) = (None, None);
            }
            let options = Options {
                app: own.app.or(shared.app.clone()),
                window: own.window.or(shared.window.clone()),
                timeout: own.timeout.or(shared.timeout),
                foreground: own.foreground || shared.foreground,
                confirm: own.confirm || shared.confirm,
                ..shared.clone()
            };
            match (entry.call)(args, &Link { options, ..*link }) {
                Ok(outcome) => {
                    let acts = outcome.data["effect"].is_string();
                    acted.extend(acts.then(|| line.to_string()));
                    // An action's changes are part of the one diff.
                    let brief = acts && outcome.data["tree"].is_null();
                    let is_change = |line: &&str| brief && line.starts_with(['+', '-', '~', '…']);
                    let text = outcome.text.split_inclusive('\n').filter(|line| !is_change(line)).collect();
                    steps.push(Step { ok: true, line, data: Some(outcome.data), error: None, text });
                }
                Err(own) => {
                    error = Some(match &acted[..] {
                        [] => at_line(line, own.clone(), "no earlier line acted"),
                        [only] => at_line(line, own.clone(), &format!("line {only} was carried out")).after_sending(),
                        _ => at_line(line, own.clone(), &format!("lines {} were carried out", acted.join(", ")))
                            .after_sending(),
                    });
                    steps.push(Step { ok: false, line, data: None, error: Some(own), text: String::new() });
                    break;
                }
            }
        }
        let diff = Link { options: shared, ..*link }.exchange(&Self::default(), false);
        let diff =
            diff.unwrap_or_else(|cause| Ran { note: Some(format!("no diff: {}", cause.message)), ..Ran::default() });
        Ok(Ran { steps, error, ..diff })
    }

    /// The service's part is only the diff.
    fn run(&self, cx: &Context) -> Result<Ran> {
        let (changes, changes_omitted) = cx.changes(&cx.batch_differences()?);
        Ok(Ran { changes, changes_omitted, ..Ran::default() })
    }

    fn failure(reply: &Ran) -> Option<Error> {
        reply.error.clone()
    }
}

impl Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().filter(|step| step.ok).try_for_each(|step| write!(f, "{}: {}", step.line, step.text))?;
        write_changes(f, self.changes.iter(), self.changes_omitted)?;
        self.note.iter().try_for_each(|note| writeln!(f, "… {note}"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn typed(line: &str, value: &str) -> Result<Value> {
        let run = Run { set: vec![format!("v={value}")], ..Run::new([line, "# a comment"]) };
        Ok(run.plan(true)?.remove(0).args["text"].take())
    }

    #[test]
    fn a_line_reaches_no_manage_command_desktop_or_file() {
        for line in [
            "stop",
            "doctor --fix",
            "status",
            "run x",
            "desktop list",
            "snapshot --desktop x",
            "snapshot --profile x",
            "type a --stdin",
            "shot -o ../x.png",
            "key hyper+x",
            "click 'a",
            "read a --rows x",
            "wait",
            "click 'a > > b[0]'",
            "click --help",
        ] {
            assert!(
                Run::new(["windows", line]).plan(true).is_err_and(|error| error.message.starts_with("line 2")),
                "{line}"
            );
        }
    }

    #[test]
    fn variables_expand_where_a_shell_would() {
        assert_eq!(typed(r#"type a "it's ${v}"'${v}'\${v}"#, "1"), Ok("it's 1${v}${v}".into()));
        assert!(typed("type a ${other}", "1").is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_value_is_one_argument_whatever_it_holds(value in "(--submit|[ a'\"#$\\\\{}=é-]){0,8}") {
            prop_assert_eq!(typed("type a ${v}", &value), Ok(value.clone().into()));
            prop_assert_eq!(typed(&format!("type a -- {}", shlex::try_quote(&value).unwrap()), ""), Ok(value.into()));
        }
    }
}
