//! What a command has to say of itself, and the entry of the table that is made of that.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgMatches, Args};
use offhand_core::{Error, Result, quote};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::behaviour::{ArgumentKind, Behaviour};
use crate::context::{self, Context};
use crate::desktop::call::{Caller, Invocation};
use crate::engine::Engine;
use crate::ipc::link::Link;
use crate::ipc::options::DEFAULT_TIMEOUT;
use crate::recording::command_line::CommandLine;
use crate::recording::draft::Draft;
use crate::tree::selector::Target;

/// A command, and the reply that it gets. Only offhand implements this.
pub trait Command: Serialize + DeserializeOwned {
    /// Its name on the command line.
    const NAME: &'static str;
    /// What it answers.
    type Reply: Serialize + DeserializeOwned + Display + JsonSchema;
}

/// Prints part of a reply. False once nobody reads any more.
pub(crate) type Print<'a> = &'a mut dyn FnMut(Outcome) -> bool;
pub(crate) type Streamer = fn(&Link, Print) -> Result<()>;

/// The private half of a command. A new one needs only `BEHAVIOUR`, `EXAMPLES` and `run`.
pub(crate) trait Define: Command + Args + JsonSchema + Clone {
    const BEHAVIOUR: Behaviour;
    /// Command lines, less `offhand`.
    const EXAMPLES: &'static [&'static str];
    /// What the command line does in place of one call, for a command that goes on printing.
    const STREAM: Option<Streamer> = None;

    /// The service's side.
    fn run(&self, cx: &Context) -> Result<Self::Reply>;

    /// Its behaviour with these arguments.
    fn behaviour(&self) -> Behaviour {
        Self::BEHAVIOUR
    }

    /// How long it may take unless the caller says.
    fn timeout(&self) -> Duration {
        DEFAULT_TIMEOUT
    }

    /// Refuses arguments that can never work, without asking the desktop.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Fits it to an MCP client, which names no paths and takes short replies.
    fn confine(&mut self) -> Result<()> {
        Ok(())
    }

    /// The client's side. Only clients touch the files that a command names.
    fn call(self, link: &Link) -> Result<Self::Reply> {
        self.send(link)
    }

    /// Rewrites for a recording what is good only for now, or is secret. The recorder itself sees to targets.
    fn make_lasting(&mut self, _draft: &mut Draft) {}

    /// The error in a reply that tells of more than its failure.
    fn failure(_reply: &Self::Reply) -> Option<Error> {
        None
    }

    /// The file with the picture that a reply is about, which an MCP client is shown.
    fn picture(_reply: &Self::Reply) -> Option<&Path> {
        None
    }

    /// Has the service run it.
    fn send(&self, link: &Link) -> Result<Self::Reply> {
        link.exchange(Self::NAME, self, &self.behaviour())
    }
}

/// A reply in all of its forms.
pub(crate) struct Outcome {
    pub data: Value,
    pub text: String,
    /// Set if the command failed after doing what the rest tells of.
    pub error: Option<Error>,
    pub picture: Option<PathBuf>,
}

impl Outcome {
    pub fn new(data: Value, text: impl Into<String>) -> Self {
        Self { data, text: text.into(), error: None, picture: None }
    }
}

/// A command with its types erased.
pub(crate) struct Entry {
    pub name: &'static str,
    /// Whatever its arguments are.
    pub behaviour: Behaviour,
    pub examples: &'static [&'static str],
    pub define: fn(clap::Command) -> clap::Command,
    pub schema: fn() -> Value,
    pub reply_schema: fn(&mut SchemaGenerator) -> Schema,
    pub parse: fn(&ArgMatches) -> Result<Value>,
    /// Checks arguments, for an MCP client if the flag is set, and gives the behaviour with them.
    pub check: fn(Value, bool) -> Result<Behaviour>,
    /// The client's side.
    pub call: fn(Value, &Link) -> Result<Outcome>,
    pub stream: Option<Streamer>,
    /// The service's side.
    pub serve: fn(Value, &Engine, Caller) -> Result<Value>,
}

impl Entry {
    pub const fn of<C: Define>() -> Self {
        Self {
            name: C::NAME,
            behaviour: C::BEHAVIOUR,
            examples: C::EXAMPLES,
            define: C::augment_args,
            schema: || schemars::schema_for!(C).to_value(),
            reply_schema: SchemaGenerator::subschema_for::<C::Reply>,
            parse: |matches| to_json(&C::from_arg_matches(matches).map_err(|error| usage_error(&error))?),
            check: |args, is_confined| Ok(checked::<C>(args, is_confined)?.behaviour()),
            call: call::<C>,
            stream: C::STREAM,
            serve: serve::<C>,
        }
    }

    /// How a flow would have it with these arguments.
    pub fn command_line(&self, args: &Value) -> CommandLine {
        CommandLine::of(self.name, &(self.define)(clap::Command::new(self.name)), &self.behaviour, args)
    }
}

/// A command from its arguments.
fn checked<C: Define>(args: Value, is_confined: bool) -> Result<C> {
    // A point of an image needs no target.
    let has_image = C::BEHAVIOUR.values_of(ArgumentKind::ImageId, &args).next().is_some();
    for target in C::BEHAVIOUR.values_of(ArgumentKind::Target, &args) {
        if !(target.is_empty() && has_image) {
            target.parse::<Target>()?;
        }
    }
    let mut command: C = serde_json::from_value(args).map_err(|cause| {
        Error::invalid(format!("bad arguments for {}: {cause}", C::NAME), format!("for example: {}", C::EXAMPLES[0]))
    })?;
    command.check()?;
    if is_confined {
        command.confine()?;
    }
    Ok(command)
}

fn call<C: Define>(args: Value, link: &Link) -> Result<Outcome> {
    let reply = checked::<C>(args, link.is_confined)?.call(link)?;
    Ok(Outcome {
        data: to_json(&reply)?,
        text: reply.to_string(),
        error: C::failure(&reply),
        picture: C::picture(&reply).map(Path::to_owned),
    })
}

fn serve<C: Define>(args: Value, engine: &Engine, caller: Caller) -> Result<Value> {
    let command: C = checked(args, false)?;
    let invocation = Invocation { command: C::NAME, behaviour: command.behaviour(), timeout: command.timeout() };
    let lasting_line = |draft: &mut Draft| {
        let mut lasting = command.clone();
        lasting.make_lasting(draft);
        Ok(Entry::of::<C>().command_line(&to_json(&lasting)?))
    };
    context::run(engine, caller, &invocation, |cx| cx.recorder.record(|| to_json(&command.run(cx)?), lasting_line))
}

pub(crate) fn to_json(value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(Error::internal)
}

pub(crate) fn no_such_command(name: &str) -> Error {
    Error::invalid(format!("there is no command {}", quote(name)), "see `offhand --help`")
}

pub(crate) fn examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".to_owned(), |text, line| format!("{text}\n  offhand {line}"))
}

/// These commands as a command line has them.
pub(crate) fn definitions<'a>(entries: impl Iterator<Item = &'a Entry>) -> impl Iterator<Item = clap::Command> {
    entries.map(|entry| (entry.define)(clap::Command::new(entry.name)).after_help(examples(entry.examples)))
}

/// Clap's complaint as one of offhand's errors.
pub(crate) fn usage_error(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    let mut parts = text.split("\n\n").map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    let message = parts.next().unwrap_or_default();
    let hints: Vec<String> = parts
        .filter(|part| !part.starts_with("For more"))
        .map(|part| part.replace("tip: ", "").replace("Usage:", "usage:"))
        .collect();
    let hint = if hints.is_empty() { "see `offhand COMMAND --help`".to_owned() } else { hints.join("; ") };
    Error::invalid(message.trim_start_matches("error: "), hint)
}
