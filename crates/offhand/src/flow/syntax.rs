//! A flow's lines, and the blocks that they form: `if`, `for` and `on failure`.

use std::collections::BTreeSet;
use std::path::Path;

use offhand_core::{Error, Result};

use super::function::Function;
use super::line::{Line, Place};
use super::parts::at_line;
use super::variables::{format_in, name_in};
use crate::commands::definition::Command;
use crate::commands::expect::Expect;
use crate::commands::read::Read;
use crate::files;
use crate::text::flow_format::{HEADING, MAX_BYTES, MAX_STEPS, MISSING, VERSION};
use crate::text::names::variable_key;
use crate::text::shell_words::{self, references};
use crate::tree::selector::Target;

/// The most blocks inside each other.
const MAX_DEPTH: usize = 16;

pub(crate) enum Condition {
    /// That a word with variables comes out filled, or else empty.
    Filled { word: String, is_wanted: bool },
    /// That the app shows something, written as a line of `expect`.
    Shows(Box<Line>),
}

pub(crate) enum Statement {
    Step(Line),
    If {
        number: usize,
        text: String,
        condition: Condition,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// `table` is a line of `read`.
    For {
        item: String,
        table: Line,
        body: Vec<Statement>,
    },
}

pub(crate) struct Flow {
    pub body: Vec<Statement>,
    /// What brings the app back to the start after a failure.
    pub recovery: Vec<Statement>,
    /// What runs in place of both. Its steps show only as it runs.
    pub function: Option<Function>,
}

/// A line that is not empty or a comment.
struct Source<'a> {
    number: usize,
    text: &'a str,
    words: Vec<String>,
}

struct Parser<'a> {
    lines: std::vec::IntoIter<Source<'a>>,
    recovery: Option<Vec<Statement>>,
}

/// What has ended a block.
#[derive(PartialEq)]
enum Closer {
    Else(usize),
    End(usize),
    File,
}

fn refusal(number: usize, error: Error) -> Error {
    at_line(number, error, "nothing was run")
}

impl Source<'_> {
    fn refuse(&self, message: &str, hint: &str) -> Error {
        refusal(self.number, Error::invalid(message, hint))
    }

    /// A step of some of its words, which `first` are put before.
    fn step(&self, first: &[&str], words: &[String], place: &Place) -> Result<Line> {
        let all = first.iter().map(|word| (*word).to_owned()).chain(words.iter().cloned()).collect();
        let mut line = Line::new(self.number, self.text, all).map_err(|error| refusal(self.number, error))?;
        line.place = place.clone();
        Ok(line)
    }

    fn condition(&self, words: &[String]) -> Result<Condition> {
        let shows = |first| Ok(Condition::Shows(Box::new(self.step(first, &words[1..], &Place::Any)?)));
        match (words.first().map(String::as_str), words.len()) {
            (Some(kind @ ("filled" | "empty")), 2) if words[1].contains(shell_words::MARK) => {
                for reference in references(&words[1]) {
                    format_in(reference).map_err(|error| refusal(self.number, error))?;
                }
                Ok(Condition::Filled { word: words[1].clone(), is_wanted: kind == "filled" })
            }
            (Some("shows"), 2..) => shows(&[Expect::NAME]),
            (Some("gone"), 2..) => shows(&[Expect::NAME, "--gone"]),
            _ => Err(self.refuse(
                "this is no condition",
                "write `if filled ${x}`, `if empty ${x}`, `if shows TARGET` or `if gone TARGET`",
            )),
        }
    }

    fn place(&self) -> Result<Place> {
        let is_place = |word: &str| matches!(word.parse(), Ok(Target::Selector(place)) if place.names_its_place());
        match &self.words[1..] {
            [any] if any == "any" => Ok(Place::Any),
            [place] if is_place(place) => Ok(Place::Named(place.clone())),
            _ => Err(self.refuse("this is no place", "write `in window:`, `in 'dialog:Its title'` or `in any`")),
        }
    }
}

impl Parser<'_> {
    /// The statements up to an `end`.
    fn closed_block(&mut self, opener: &Source, place: &Place, depth: usize) -> Result<Vec<Statement>> {
        match self.block(place.clone(), depth + 1)? {
            (statements, Closer::End(_)) => Ok(statements),
            (_, Closer::Else(number)) => Err(stray(number, "else")),
            (_, Closer::File) => Err(unclosed(opener)),
        }
    }

    fn conditional(&mut self, source: &Source, place: &Place, depth: usize) -> Result<Statement> {
        let words = &source.words[1..];
        let then_at = words.iter().skip(2).position(|word| word == "then").map_or(words.len(), |index| index + 2);
        let condition = source.condition(&words[..then_at])?;
        let mut otherwise = Vec::new();
        let then = if let Some(step @ [_, ..]) = words.get(then_at + 1..) {
            vec![Statement::Step(source.step(&[], step, place)?)]
        } else {
            let (then, closer) = self.block(place.clone(), depth + 1)?;
            match closer {
                Closer::End(_) => {}
                Closer::Else(_) => otherwise = self.closed_block(source, place, depth)?,
                Closer::File => return Err(unclosed(source)),
            }
            then
        };
        Ok(Statement::If { number: source.number, text: source.text.trim().into(), condition, then, otherwise })
    }

    fn repetition(&mut self, source: &Source, place: &Place, depth: usize) -> Result<Statement> {
        match &source.words[1..] {
            [item, word, table @ ..] if word == "in" && shell_words::is_name(item) && !table.is_empty() => {
                let table = source.step(&[Read::NAME], table, place)?;
                Ok(Statement::For { item: item.clone(), table, body: self.closed_block(source, place, depth)? })
            }
            _ => Err(source.refuse("this is no loop", "write `for item in TABLE`")),
        }
    }

    fn block(&mut self, mut place: Place, depth: usize) -> Result<(Vec<Statement>, Closer)> {
        let mut statements = Vec::new();
        while let Some(source) = self.lines.next() {
            if depth > MAX_DEPTH {
                return Err(source.refuse(&format!("over {MAX_DEPTH} blocks lie inside each other"), "flatten them"));
            }
            let words: Vec<&str> = source.words.iter().map(String::as_str).collect();
            match words[..] {
                ["end"] => return Ok((statements, Closer::End(source.number))),
                ["else"] => return Ok((statements, Closer::Else(source.number))),
                ["in", ..] => place = source.place()?,
                ["if", ..] => statements.push(self.conditional(&source, &place, depth)?),
                ["for", ..] => statements.push(self.repetition(&source, &place, depth)?),
                ["on", "failure"] if depth == 0 && self.recovery.is_none() => {
                    self.recovery = Some(self.closed_block(&source, &Place::Any, depth)?);
                }
                ["on", ..] => {
                    return Err(source
                        .refuse("this block cannot stand here", "a flow has one `on failure`, outside other blocks"));
                }
                _ => statements.push(Statement::Step(source.step(&[], &source.words, &place)?)),
            }
        }
        Ok((statements, Closer::File))
    }
}

fn stray(number: usize, word: &str) -> Error {
    refusal(
        number,
        Error::invalid(format!("this `{word}` belongs to no block"), "delete it; an `if` with `then` needs none"),
    )
}

fn unclosed(opener: &Source) -> Error {
    opener.refuse("this block has no end", "close it with a line `end`")
}

fn sources(texts: &[String]) -> Result<Vec<Source<'_>>> {
    let mut all = Vec::new();
    for (number, text) in (1..).zip(texts) {
        if text.trim_start().strip_prefix("# ").is_some_and(|comment| comment.starts_with(MISSING)) {
            let error = Error::invalid("steps are missing here", "write them in the place of that comment");
            return Err(refusal(number, error));
        }
        let words = shell_words::split(text).map_err(|error| refusal(number, error))?;
        if !words.is_empty() {
            all.push(Source { number, text, words });
        }
        if all.len() > MAX_STEPS {
            return Err(Error::invalid(format!("there are over {MAX_STEPS} steps"), "split them over several runs"));
        }
    }
    Ok(all)
}

impl Statement {
    /// Its steps, with those in its blocks.
    pub fn steps(&self) -> Vec<&Line> {
        match self {
            Self::Step(line) => vec![line],
            Self::If { then, otherwise, .. } => then.iter().chain(otherwise).flat_map(Self::steps).collect(),
            Self::For { body, .. } => body.iter().flat_map(Self::steps).collect(),
        }
    }

    /// The variables of its own line, without those in its blocks.
    fn variables(&self) -> Vec<&str> {
        match self {
            Self::Step(line) | Self::For { table: line, .. } => line.variables().collect(),
            Self::If { condition: Condition::Shows(line), .. } => line.variables().collect(),
            Self::If { condition: Condition::Filled { word, .. }, .. } => references(word).map(name_in).collect(),
        }
    }

    /// Adds the variables that it uses before the flow has given them a value.
    fn add_inputs(&self, defined: &mut BTreeSet<String>, inputs: &mut BTreeSet<String>) {
        for name in self.variables() {
            let item = name.split('.').next().unwrap_or(name);
            if !defined.contains(&variable_key(name)) && !defined.contains(&variable_key(item)) {
                inputs.insert(variable_key(name));
            }
        }
        match self {
            Self::Step(line) => defined.extend(line.result.as_deref().map(variable_key)),
            Self::For { item, body, .. } => {
                defined.insert(variable_key(item));
                for statement in body {
                    statement.add_inputs(defined, inputs);
                }
            }
            Self::If { then, otherwise, .. } => {
                for statement in then.iter().chain(otherwise) {
                    statement.add_inputs(defined, inputs);
                }
            }
        }
    }
}

impl Flow {
    pub fn new(texts: &[String]) -> Result<Self> {
        let version = texts.first().and_then(|first| first.strip_prefix(HEADING)?.trim().parse::<u32>().ok());
        if let Some(version) = version.filter(|version| *version > VERSION) {
            return Err(Error::invalid(format!("this is a flow of version {version}"), "update offhand"));
        }
        let mut parser = Parser { lines: sources(texts)?.into_iter(), recovery: None };
        match parser.block(Place::Learned, 0)? {
            (_, Closer::Else(number)) => Err(stray(number, "else")),
            (_, Closer::End(number)) => Err(stray(number, "end")),
            (body, _) if body.is_empty() => Err(Error::invalid("there are no steps", "give one command a line")),
            (body, Closer::File) => Ok(Self { body, recovery: parser.recovery.unwrap_or_default(), function: None }),
        }
    }

    /// From a file, or for `-` from standard input.
    pub fn read(file: &Path) -> Result<Self> {
        let text = match file.to_str() {
            Some("-") => files::read_text(std::io::stdin().lock(), "standard input", MAX_BYTES)?,
            _ => files::read_file(file, MAX_BYTES)?.text,
        };
        Self::new(&text.replace("\r\n", "\n").split(['\n', '\r']).map(String::from).collect::<Vec<_>>())
    }

    /// Its steps, less those of its recovery.
    pub fn steps(&self) -> impl Iterator<Item = &Line> {
        self.body.iter().flat_map(Statement::steps)
    }

    pub fn of_function(function: Function) -> Self {
        Self { body: Vec::new(), recovery: Vec::new(), function: Some(function) }
    }

    pub fn is_function(&self) -> bool {
        self.function.is_some()
    }

    pub fn has_recovery(&self) -> bool {
        !self.recovery.is_empty() || self.function.as_ref().is_some_and(|function| function.has_on_failure)
    }

    pub fn acts(&self) -> bool {
        self.is_function() || self.steps().any(|line| line.entry.behaviour.acts())
    }

    /// The keys of the variables that have to be given to it.
    pub fn inputs(&self) -> BTreeSet<String> {
        let mut defined = BTreeSet::new();
        let mut inputs = BTreeSet::new();
        for statement in self.body.iter().chain(&self.recovery) {
            statement.add_inputs(&mut defined, &mut inputs);
        }
        inputs
    }
}

#[cfg(test)]
pub(crate) fn flow_of(text: &str) -> Result<Flow> {
    Flow::new(&text.lines().map(String::from).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_flow_of_a_later_version_or_with_a_gap_is_refused() {
        assert!(flow_of("# offhand flow 1\nwindows").is_ok() && flow_of("# offhand flow 2\nwindows").is_ok());
        assert!(flow_of("# MISSING: a drag\nwindows").is_err());
        assert!(flow_of("# offhand flow 3\nwindows").is_err());
    }

    #[test]
    fn a_broken_block_is_refused_with_its_line() {
        for (text, cause) in [
            ("windows\nif filled ${a}\nclick x", "line 2: this block has no end"),
            ("if filled ${a} then click x\nend", "line 2: this `end`"),
            ("for x in t\nelse\nend", "line 2: this `else`"),
            ("if ${a}\nend", "line 1: this is no condition"),
            ("if filled memo\nend", "line 1: this is no condition"),
            ("in Orders\nclick x", "line 1: this is no place"),
            ("for x t\nend", "line 1: this is no loop"),
            ("if shows x\non failure\nend\nend", "line 2: this block cannot stand here"),
            ("windows\ntype a ${b:dd}", "line 2: \"dd\" is no format"),
            (&"if shows x\n".repeat(20), "blocks lie inside each other"),
        ] {
            assert!(flow_of(text).is_err_and(|error| error.message.contains(cause)), "{text}");
        }
    }

    #[test]
    fn what_a_flow_reads_itself_needs_no_column() {
        let text = "read Rate --as rate\nif filled ${Memo text} then type Memo ${rate}\nfor line in ${table}\n\
                    type x ${line.Unit price:0.00}\nend\non failure\nclick ${back}\nend";
        assert_eq!(Vec::from_iter(flow_of(text).unwrap().inputs()), ["back", "memo_text", "table"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_step_of_a_flow_that_parses_is_lost(
            lines in prop::collection::vec(prop::sample::select(&["if shows x", "else", "end", "end", "for a in t", "key a", "key a"][..]), 1..9)
        ) {
            if let Ok(flow) = flow_of(&lines.join("\n")) {
                prop_assert_eq!(flow.steps().count(), lines.iter().filter(|line| **line == "key a").count());
            }
        }
    }
}
