//! Reading a flow, and filling its variables in. Nothing is run before all of it has been checked.

use std::path::Path;

use clap::error::ErrorKind;
use clap::{Args, FromArgMatches};
use offhand_core::{Error, Result, quote};
use serde_json::Value;

use super::words::{self, MARK};
use super::{HEADING, MISSING, MOST_BYTES, MOST_STEPS, TARGETS, VERSION, key};
use crate::commands::{Class, Command, Entry, Options, Run, TABLE, definitions, lookup, usage_error};
use crate::files;

/// Names and their values. Of two with one name the later counts.
pub(crate) type Variables<'a> = [(&'a str, &'a str)];

/// A step that has been checked.
pub(crate) struct Planned {
    pub line: usize,
    /// As it is written, and so without the values of its variables.
    pub text: String,
    pub entry: &'static Entry,
    pub args: Value,
    pub options: Options,
}

/// A line with a command.
pub(crate) struct Line {
    pub number: usize,
    pub text: String,
    pub words: Vec<String>,
    /// Its command, and its arguments and options. None where a variable stands for a number, a time or a choice.
    parsed: Option<(&'static Entry, Value)>,
}

pub(crate) struct Flow {
    pub lines: Vec<Line>,
}

/// The pairs of `--set`.
pub(crate) fn settings(pairs: &[String]) -> Result<Vec<(&str, &str)>> {
    let refuse = |pair: &str| Error::invalid(format!("{} sets nothing", quote(pair)), "write NAME=VALUE");
    pairs
        .iter()
        .map(|pair| pair.split_once('=').filter(|(name, _)| words::is_name(name)).ok_or_else(|| refuse(pair)))
        .collect()
}

pub(crate) fn at_line(line: usize, mut error: Error, after: &str) -> Error {
    error.message = format!("line {line}: {}; {after}", error.message);
    error
}

fn value_of<'a>(name: &str, variables: &Variables<'a>) -> Result<&'a str> {
    let exact = variables.iter().rfind(|(own, _)| *own == name);
    let found = exact.or_else(|| variables.iter().rfind(|(own, _)| key(own) == key(name)));
    found.map(|(_, value)| *value).ok_or_else(|| {
        Error::invalid(
            format!("${{{name}}} has no value"),
            format!("pass --set {name}=VALUE, or put it in single quotes"),
        )
    })
}

fn filled(word: &str, variables: &Variables) -> Result<String> {
    let parts = word.split(MARK).enumerate();
    parts.map(|(index, part)| if index % 2 == 0 { Ok(part) } else { value_of(part, variables) }).collect()
}

/// Fills a target in. A value that is only a part of it is a name, and never a wildcard, a count or another step.
fn filled_target(target: &str, variables: &Variables) -> Result<String> {
    let (parts, mut text) = (target.split(MARK).collect::<Vec<_>>(), String::new());
    for (index, part) in parts.iter().enumerate() {
        let value = if index % 2 == 0 { part } else { value_of(part, variables)? };
        let is_plain = !value.trim().is_empty() && !value.contains(['*', '>', '[', '"', '\\', ':', '#']);
        if index % 2 == 0 || is_plain || parts == ["", part, ""] {
            text.push_str(value);
            continue;
        }
        let (after, quoted) = (parts[index + 1], quote(value));
        let ends = after.starts_with(" > ") || after.starts_with('[') || after.is_empty() && index + 2 == parts.len();
        if text.replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 1 {
            text.push_str(&quoted[1..quoted.len() - 1]);
        } else if ends && (text.is_empty() || text.ends_with(" > ") || text.ends_with(':')) {
            text.push_str(&quoted);
        } else {
            let message = format!("${{{part}}} would change what the selector means");
            return Err(Error::invalid(message, "put the whole name in double quotes, inside the selector"));
        }
    }
    Ok(text)
}

/// Fills variables in after parsing, so that a value is never a flag or several arguments.
fn fill(value: &mut Value, variables: &Variables) -> Result<()> {
    match value {
        Value::String(text) if text.contains(MARK) => filled(text, variables).map(|new| *text = new),
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill(item, variables)),
        Value::Object(fields) => fields.iter_mut().try_for_each(|(name, field)| match field {
            Value::String(target) if TARGETS.contains(&name.as_str()) => {
                filled_target(target, variables).map(|new| *target = new)
            }
            _ => fill(field, variables),
        }),
        _ => Ok(()),
    }
}

/// None of the flags that choose a desktop or a profile are in this grammar, and no command that a line may not reach.
fn parse(words: &[String]) -> Result<clap::ArgMatches, clap::Error> {
    let grammar = |entries: &mut dyn Iterator<Item = &Entry>| {
        let reachable = entries.filter(|entry| entry.class != Class::Manage && entry.name != Run::NAME);
        let steps = definitions(reachable).map(|step| step.disable_help_flag(true));
        let root = clap::Command::new("").subcommands(steps).no_binary_name(true).subcommand_required(true);
        Options::augment_args(root).disable_help_flag(true).disable_help_subcommand(true)
    };
    // Defining every command is slow, and needed only to suggest one.
    let mut named = TABLE.iter().filter(|entry| words.iter().any(|word| word == entry.name));
    grammar(&mut named).try_get_matches_from(words).or_else(|_| grammar(&mut TABLE.iter()).try_get_matches_from(words))
}

fn command_of(matches: &clap::ArgMatches) -> Result<(&'static Entry, Value)> {
    let (name, own) =
        matches.subcommand().ok_or_else(|| Error::invalid("the line has no command", "begin it with one"))?;
    let (entry, options) = (lookup(name)?, Options::from_arg_matches(matches).map_err(Error::internal)?);
    Ok((entry, serde_json::json!([(entry.parse)(own)?, options])))
}

impl Line {
    /// None for one that is empty or a comment.
    fn new(number: usize, text: &str) -> Result<Option<Self>> {
        if text.strip_prefix("# ").is_some_and(|comment| comment.starts_with(MISSING)) {
            return Err(Error::invalid("steps are missing here", "write them in the place of that comment"));
        }
        let mut words = words::split(text)?;
        if words.is_empty() {
            return Ok(None);
        }
        words.drain(..usize::from(words[0] == "offhand"));
        let is_typed = |error: &clap::Error| {
            matches!(error.kind(), ErrorKind::ValueValidation | ErrorKind::InvalidValue)
                && error.context().any(|(_, value)| value.to_string().contains(MARK))
        };
        let parsed = match parse(&words) {
            Err(error) if is_typed(&error) => None,
            matches => Some(command_of(&matches.map_err(|error| usage_error(&error))?)?),
        };
        Ok(Some(Self { number, text: text.trim().to_owned(), words, parsed }))
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.words.iter().flat_map(|word| word.split(MARK).skip(1).step_by(2))
    }

    /// Parses with those values in place that cannot pass for a flag. A number, a time or a choice is always such.
    fn parse_with(&self, variables: &Variables) -> Result<(&'static Entry, Value)> {
        let mut words = Vec::new();
        for word in &self.words {
            let values = word.split(MARK).skip(1).step_by(2).map(|name| value_of(name, variables));
            let is_plain = |value: &&str| !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || c == '.');
            words.push(if values.collect::<Result<Vec<_>>>()?.iter().all(is_plain) {
                filled(word, variables)?
            } else {
                word.clone()
            });
        }
        command_of(&parse(&words).map_err(|error| usage_error(&error))?)
    }

    fn plan(&self, variables: &Variables, confined: bool) -> Result<Planned> {
        let (entry, mut both) = self.parsed.clone().map_or_else(|| self.parse_with(variables), Ok)?;
        fill(&mut both, variables)?;
        let (args, options): (Value, Options) = serde_json::from_value(both).map_err(Error::internal)?;
        if args["stdin"] == true {
            return Err(Error::invalid("a step cannot read standard input", "write the text in the line"));
        }
        (entry.check)(args.clone(), confined)?;
        Ok(Planned { line: self.number, text: self.text.clone(), entry, args, options })
    }
}

impl Flow {
    pub fn new(texts: &[String]) -> Result<Self> {
        let version = texts.first().and_then(|first| first.strip_prefix(HEADING)?.trim().parse::<u32>().ok());
        if let Some(version) = version.filter(|version| *version > VERSION) {
            return Err(Error::invalid(format!("this is a flow of version {version}"), "update offhand"));
        }
        let mut lines = Vec::new();
        for (number, text) in (1..).zip(texts) {
            lines.extend(Line::new(number, text).map_err(|error| at_line(number, error, "nothing was run"))?);
            if lines.len() > MOST_STEPS {
                return Err(Error::invalid(
                    format!("there are over {MOST_STEPS} steps"),
                    "split them over several runs",
                ));
            }
        }
        if lines.is_empty() {
            Err(Error::invalid("there are no steps", "give one command a line"))
        } else {
            Ok(Self { lines })
        }
    }

    /// From a file, or for `-` from standard input.
    pub fn read(file: &Path) -> Result<Self> {
        let text = match file.to_str() {
            Some("-") => files::read_text(std::io::stdin().lock(), "standard input", MOST_BYTES)?,
            _ => files::read_file(file, MOST_BYTES)?.text,
        };
        Self::new(&text.replace("\r\n", "\n").split(['\n', '\r']).map(String::from).collect::<Vec<_>>())
    }

    /// Its steps with these values, each checked.
    pub fn fill(&self, variables: &Variables, confined: bool) -> Result<Vec<Planned>> {
        let plan = |line: &Line| {
            line.plan(variables, confined).map_err(|error| at_line(line.number, error, "nothing was run"))
        };
        self.lines.iter().map(plan).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn plan(lines: &[&str], value: &str) -> Result<Vec<Planned>> {
        Flow::new(&lines.iter().map(|line| (*line).to_owned()).collect::<Vec<_>>())?
            .fill(&[("v", value), ("n", "2")], true)
    }

    fn typed(line: &str, value: &str) -> Result<Value> {
        Ok(plan(&[line, "# a comment"], value)?.remove(0).args["text"].take())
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
            "record stop -o ../x.flow",
            "key hyper+x",
            "click 'a",
            "read a --rows x",
            "wait",
            "click 'a > > b[0]'",
            "click --help",
            "${v} a",
            "click a --${v}",
        ] {
            assert!(
                plan(&["windows", line], "click").is_err_and(|error| error.message.starts_with("line 2")),
                "{line}"
            );
        }
    }

    #[test]
    fn variables_expand_where_a_shell_would() {
        assert_eq!(typed(r#"type a "it's ${v}"'${v}'\${v}$'\n${v}'"#, "1"), Ok("it's 1${v}${v}\n${v}".into()));
        assert!(typed("type a ${other}", "1").is_err());
    }

    #[test]
    fn a_variable_can_be_a_number_or_a_choice() {
        let step = plan(&["scroll a ${v} ${n} --timeout=${n}"], "down").unwrap().remove(0);
        assert_eq!((&step.args["direction"], &step.args["amount"]), (&"down".into(), &2.into()));
        assert_eq!(step.options.timeout.map(|time| time.as_secs()), Some(2));
        assert!(plan(&["scroll a down ${v}"], "--confirm").is_err());
    }

    #[test]
    fn a_value_inside_a_selector_is_a_name() {
        let target = |line, value| plan(&[line], value).map(|mut steps| steps.remove(0).args["target"].take());
        assert_eq!(target(r#"click "row:${v} > Delete""#, "A* [2]"), Ok(r#"row:"A* [2]" > Delete"#.into()));
        assert_eq!(target(r#"click '"No. '${v}'"'"#, "7\" > x"), Ok(r#""No. 7\" > x""#.into()));
        assert_eq!(target("click row:${v}", ""), Ok(r#"row:"""#.into()));
        assert_eq!(target("click cell:${v}", "B7"), Ok("cell:B7".into()));
        assert_eq!(target("click ${v}", "a > b"), Ok("a > b".into()));
        assert!(target("click No.${v}", "*").is_err());
    }

    #[test]
    fn a_flow_of_a_later_version_or_with_a_gap_is_refused() {
        assert!(plan(&["# offhand flow 1", "windows"], "").is_ok());
        assert!(plan(&["# MISSING: a drag", "windows"], "").is_err());
        assert!(plan(&["# offhand flow 2", "windows"], "").is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_value_is_one_argument_whatever_it_holds(value in "(--submit|[ a'\"#$\\\\{}=é-]){0,8}") {
            prop_assert_eq!(typed("type a ${v}", &value), Ok(value.clone().into()));
            prop_assert_eq!(typed("type a ${v} --timeout ${n}", &value), Ok(value.clone().into()));
            prop_assert_eq!(typed(&format!("type a -- {}", shlex::try_quote(&value).unwrap()), ""), Ok(value.into()));
        }
    }
}
