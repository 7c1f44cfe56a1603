//! A command with its arguments, as a flow has it.

use serde_json::Value;

use crate::behaviour::{ArgumentKind, Behaviour};
use crate::text::shell_words::quoted;

#[derive(Clone, PartialEq)]
enum Syntax {
    Positional,
    /// Positional, and only after `--`.
    Trailing,
    Flag(String),
    /// A flag without a value.
    Switch(String),
}

/// What an argument is in a script, where not all is text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Text,
    Number,
    Switch,
    /// A text in a list.
    Item,
}

#[derive(Clone)]
pub(crate) struct Argument {
    syntax: Syntax,
    /// Its name in the command's type.
    pub(super) field: String,
    pub(super) shape: Shape,
    pub kind: ArgumentKind,
    pub value: String,
}

impl Argument {
    pub fn flag(name: &str, kind: ArgumentKind, value: String) -> Self {
        Self { syntax: Syntax::Flag(name.into()), field: name.into(), shape: Shape::Text, kind, value }
    }

    pub fn is_flag(&self, name: &str) -> bool {
        matches!(&self.syntax, Syntax::Flag(own) if own == name)
    }

    /// Whether it holds what an agent has made up, and no word of offhand's.
    pub fn is_free_text(&self) -> bool {
        !matches!(self.kind, ArgumentKind::Keys | ArgumentKind::ImageId | ArgumentKind::Literal)
    }

    fn as_flag(&self) -> Option<String> {
        match &self.syntax {
            Syntax::Positional | Syntax::Trailing => None,
            Syntax::Switch(name) => Some(format!("--{name}")),
            Syntax::Flag(name) if self.value.starts_with('-') => Some(format!("--{name}={}", quoted(&self.value))),
            Syntax::Flag(name) => Some(format!("--{name} {}", quoted(&self.value))),
        }
    }
}

#[derive(Clone)]
pub(crate) struct CommandLine {
    pub command: &'static str,
    pub arguments: Vec<Argument>,
}

/// The words that give one of clap's arguments this value.
fn arguments_for(definition: &clap::Arg, kind: ArgumentKind, value: &Value) -> Vec<Argument> {
    let syntax = match definition.get_long() {
        None if definition.is_last_set() => Syntax::Trailing,
        None => Syntax::Positional,
        Some(name) if value.is_boolean() => Syntax::Switch(name.into()),
        Some(name) => Syntax::Flag(name.into()),
    };
    let is_choice = !definition.get_possible_values().is_empty();
    let shape = match value {
        Value::Array(_) => Shape::Item,
        Value::Bool(_) => Shape::Switch,
        Value::Number(_) => Shape::Number,
        _ => Shape::Text,
    };
    let argument = |value: &Value| Argument {
        syntax: syntax.clone(),
        field: definition.get_id().to_string(),
        shape,
        kind: if value.is_string() && !is_choice { kind } else { ArgumentKind::Literal },
        value: value.as_str().map_or_else(|| value.to_string(), String::from),
    };
    let arguments = match value {
        Value::Null | Value::Bool(false) => Vec::new(),
        Value::Array(items) => items.iter().map(argument).collect(),
        one => vec![argument(one)],
    };
    let is_default = arguments.iter().map(|argument| argument.value.as_str()).eq(definition.get_default_values());
    if is_default && matches!(syntax, Syntax::Flag(_)) { Vec::new() } else { arguments }
}

impl CommandLine {
    pub fn new(command: &'static str) -> Self {
        Self { command, arguments: Vec::new() }
    }

    /// The line that clap would parse into these arguments.
    pub fn of(command: &'static str, definition: &clap::Command, behaviour: &Behaviour, args: &Value) -> Self {
        let arguments = definition.get_arguments().flat_map(|argument| {
            let field = argument.get_id().as_str();
            arguments_for(argument, behaviour.kind_of(field), &args[field])
        });
        Self { command, arguments: arguments.collect() }
    }

    pub fn with_target(self, selector: String) -> Self {
        self.with_value("target", ArgumentKind::Target, selector)
    }

    /// With a positional argument for this field of the command.
    pub fn with_value(mut self, field: &str, kind: ArgumentKind, value: String) -> Self {
        self.arguments.push(Argument { syntax: Syntax::Positional, ..Argument::flag(field, kind, value) });
        self
    }

    /// The same for a field that is a list.
    pub fn with_item(mut self, field: &str, kind: ArgumentKind, value: String) -> Self {
        let item = Argument::flag(field, kind, value);
        self.arguments.push(Argument { syntax: Syntax::Positional, shape: Shape::Item, ..item });
        self
    }

    /// With this flag, if there is a number for it.
    pub fn with_number(mut self, name: &str, number: Option<u8>) -> Self {
        let flag = number.map(|number| Argument::flag(name, ArgumentKind::Literal, number.to_string()));
        self.arguments.extend(flag.map(|flag| Argument { shape: Shape::Number, ..flag }));
        self
    }

    pub fn with_switch(mut self, name: &str) -> Self {
        self.arguments.push(Argument {
            syntax: Syntax::Switch(name.into()),
            field: name.into(),
            shape: Shape::Switch,
            kind: ArgumentKind::Literal,
            value: String::new(),
        });
        self
    }

    /// With this flag, if there is a value for it.
    pub fn with_flag(mut self, name: &str, kind: ArgumentKind, value: Option<String>) -> Self {
        if let Some(value) = value {
            self.arguments.push(Argument::flag(name, kind, value));
        }
        self
    }

    pub fn values_of(&mut self, kind: ArgumentKind) -> impl Iterator<Item = &mut String> {
        self.arguments.iter_mut().filter(move |argument| argument.kind == kind).map(|argument| &mut argument.value)
    }

    /// The line, with `shared` after its own flags.
    pub fn write(&self, shared: &[Argument]) -> String {
        let with = |syntax: Syntax| self.arguments.iter().filter(move |argument| argument.syntax == syntax);
        let mut leading: Vec<&Argument> = with(Syntax::Positional).collect();
        let mut trailing: Vec<&Argument> = with(Syntax::Trailing).collect();
        // A value that looks like a flag has to come after `--`, and so do its neighbours.
        if leading.iter().any(|argument| argument.value.starts_with('-')) {
            trailing.splice(..0, leading.drain(..));
        }
        let mut words = vec![self.command.to_owned()];
        words.extend(leading.iter().map(|argument| quoted(&argument.value)));
        words.extend(self.arguments.iter().chain(shared).filter_map(Argument::as_flag));
        if !trailing.is_empty() {
            words.push("--".into());
        }
        words.extend(trailing.iter().map(|argument| quoted(&argument.value)));
        words.join(" ")
    }
}
