//! Every command, each defined once: its arguments, its reply, and how the service runs it.
//!
//! Pass one to [`Client::call`](crate::Client::call). A reply's `Display` is the text that the CLI prints.

mod apps;
mod choose;
mod click;
mod find;
mod manage;
mod menu;
mod read;
mod shot;
mod snapshot;
mod typing;
mod wait;

use std::fmt::Display;
use std::time::Duration;

use clap::{ArgMatches, Args};
use offhand_core::{Error, Result, quote};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::apps::{App, AppList, Apps, Launch, Launched, Quit, WindowList, Windows};
pub use self::choose::{Caret, Select};
pub use self::click::{Check, Click, Do, Key, MouseButton, Uncheck};
pub use self::find::{Find, Found};
pub use self::manage::{Doctor, Health, ServiceStatus, Status};
pub use self::menu::{Menu, MenuReply};
pub use self::read::{Read, Reading};
pub use self::shot::{Picture, Shot};
pub use self::snapshot::{Snapshot, Source, Tree};
pub use self::typing::Type;
pub use self::wait::{Wait, Waited};
use crate::engine::{Caller, Context};

/// A command, and the reply that it gets. Only offhand implements this.
pub trait Command: Serialize + DeserializeOwned {
    /// Its name on the command line.
    const NAME: &'static str;
    /// What it answers.
    type Reply: Serialize + DeserializeOwned + Display;
}

/// What a command may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Look,
    Act,
    Manage,
}

/// The private half of a command.
pub(crate) trait Run: Command + Args + JsonSchema {
    const CLASS: Class;
    /// Command lines, less `offhand`.
    const EXAMPLES: &'static [&'static str];

    /// How long it may take unless the caller says.
    fn timeout(&self) -> Duration {
        USUAL
    }

    /// Runs in the client before the call. Only clients touch the files that a command names.
    fn prepare(&mut self) -> Result<()> {
        Ok(())
    }

    /// Runs in the service.
    fn run(&self, cx: &Context) -> Result<Self::Reply>;

    /// Runs in the client after the call.
    fn finish(&self, _reply: &mut Self::Reply) -> Result<()> {
        Ok(())
    }
}

/// What every command takes.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Options {
    /// The app to look at or act in, by name or process id
    #[arg(long, global = true, value_name = "NAME|PID")]
    pub app: Option<String>,
    /// The window, by id or title; without this and --app, the one that you last used
    #[arg(short, long, global = true, value_name = "ID|TITLE")]
    pub window: Option<String>,
    /// How long to wait: 5s, 500ms, 2m or 5
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Borrow the person's pointer and focus where nothing else works
    #[arg(long, global = true, visible_alias = "headed")]
    pub foreground: bool,
    /// Confirm an action that asks for it
    #[arg(long, global = true)]
    pub confirm: bool,
}

/// The timeout of most commands.
pub(crate) const USUAL: Duration = Duration::from_secs(5);
/// The timeout of those that start an app or read all of a window.
const LONG: Duration = Duration::from_secs(30);
/// Longer timeouts are refused.
const LONGEST: Duration = Duration::from_secs(24 * 3600);

pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    let text = text.trim().to_lowercase();
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds =
        units.iter().find_map(|(unit, size)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size));
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|time| *time <= LONGEST);
    time.ok_or_else(|| "write a time of up to 24h, like 5s, 500ms, 2m or 5".into())
}

/// Reads `N` whole numbers with commas between them.
fn numbers<const N: usize>(text: &str, flag: &str, form: &str) -> Result<[i32; N]> {
    let parsed: Option<Vec<i32>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let parsed = parsed.and_then(|parsed| parsed.try_into().ok());
    parsed.ok_or_else(|| {
        Error::invalid(format!("{} is no value for {flag}", quote(text)), format!("write {form} in whole pixels"))
    })
}

/// A reply in both of its forms.
pub(crate) struct Outcome {
    pub data: Value,
    pub text: String,
}

/// Takes a command's arguments to the service, and brings back its data.
pub(crate) type Transport<'a> = &'a mut dyn FnMut(Value) -> Result<Value>;

/// A command with its types erased.
pub(crate) struct Entry {
    pub name: &'static str,
    pub class: Class,
    pub examples: &'static [&'static str],
    pub define: fn(clap::Command) -> clap::Command,
    pub parse: fn(&ArgMatches) -> Result<Value>,
    /// The client's side.
    pub call: fn(Value, Transport) -> Result<Outcome>,
    /// The service's side.
    pub serve: fn(Value, Caller) -> Result<Value>,
}

fn arguments<C: Run>(args: Value) -> Result<C> {
    serde_json::from_value(args).map_err(|cause| {
        Error::invalid(format!("bad arguments for {}: {cause}", C::NAME), format!("see `offhand {} --help`", C::NAME))
    })
}

fn to_json(value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(Error::internal)
}

const fn entry<C: Run>() -> Entry {
    Entry {
        name: C::NAME,
        class: C::CLASS,
        examples: C::EXAMPLES,
        define: C::augment_args,
        parse: |matches| to_json(&C::from_arg_matches(matches).map_err(Error::internal)?),
        call: |args, transport| {
            let mut command: C = arguments(args)?;
            command.prepare()?;
            let mut reply = serde_json::from_value(transport(to_json(&command)?)?).map_err(Error::internal)?;
            command.finish(&mut reply)?;
            Ok(Outcome { data: to_json(&reply)?, text: reply.to_string() })
        },
        serve: |args, caller| {
            let command: C = arguments(args)?;
            let timeout = caller.options.timeout.unwrap_or(command.timeout()).min(LONGEST);
            to_json(&command.run(&Context::new(caller, timeout))?)
        },
    }
}

macro_rules! table {
    ($($command:ident $name:literal -> $reply:ty,)*) => {
        $(impl Command for $command {
            const NAME: &'static str = $name;
            type Reply = $reply;
        })*

        /// Every command that the service runs.
        pub(crate) const TABLE: &[Entry] = &[$(entry::<$command>()),*];
    };
}

table! {
    Windows "windows" -> WindowList,
    Apps "apps" -> AppList,
    Snapshot "snapshot" -> Tree,
    Find "find" -> Found,
    Read "read" -> Reading,
    Shot "shot" -> Picture,
    Wait "wait" -> Waited,
    Click "click" -> crate::Acted,
    Type "type" -> crate::Acted,
    Select "select" -> crate::Acted,
    Check "check" -> crate::Acted,
    Uncheck "uncheck" -> crate::Acted,
    Do "do" -> crate::Acted,
    Key "key" -> crate::Acted,
    Menu "menu" -> MenuReply,
    Launch "launch" -> Launched,
    Quit "quit" -> crate::Acted,
    Status "status" -> ServiceStatus,
    Doctor "doctor" -> Health,
}

pub(crate) fn lookup(name: &str) -> Result<&'static Entry> {
    let entry = TABLE.iter().find(|entry| entry.name == name);
    entry.ok_or_else(|| Error::invalid(format!("there is no command {}", quote(name)), "see `offhand --help`"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_time_reads_the_same_in_each_unit(seconds in 0_u64..80_000) {
            for text in [format!("{seconds}"), format!("{seconds}s"), format!("{seconds}000 MS")] {
                prop_assert_eq!(parse_duration(&text).map(|time| time.as_secs_f64().round() as u64), Ok(seconds));
            }
        }
    }

    #[test]
    fn a_time_that_makes_no_sense_is_refused() {
        for text in ["", "-1", "nan", "inf", "5 days", "25h"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
