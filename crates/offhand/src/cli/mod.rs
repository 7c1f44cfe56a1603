//! The command line: parsing by the command table, and the only printing.

mod desktops;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Subcommand};
use offhand_core::{Code, Error, Result};
use serde_json::json;

use crate::commands::{self, Command as _, Options, Outcome, Status, TABLE};
use crate::{Client, service};

const LOOP: &str = "The loop:
  offhand launch mousepad          start an app, or find one with `offhand windows`
  offhand snapshot                 see its elements, each with a ref such as @e12
  offhand type e3 'Hello'          act on a ref, or on a name
  offhand menu 'File > Save'       each reply says what changed

`offhand COMMAND --help` has examples.";

/// The commands that the service does not run.
#[derive(Subcommand)]
enum Local {
    /// Start the service of this desktop; any other command does so too
    #[command(after_help = examples(&["start"]))]
    Start,
    /// Stop the service of this desktop
    #[command(after_help = examples(&["stop"]))]
    Stop,
    /// Start, stop, list and use private desktops, which need no screen
    #[command(subcommand, after_help = examples(desktops::EXAMPLES))]
    Desktop(desktops::DesktopCommand),
    /// Run the service in this process
    #[command(hide = true)]
    Serve,
}

fn examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".to_owned(), |text, line| format!("{text}\n  offhand {line}"))
}

pub(crate) fn definition() -> clap::Command {
    let served =
        TABLE.iter().map(|entry| (entry.define)(clap::Command::new(entry.name)).after_help(examples(entry.examples)));
    let root = Local::augment_subcommands(clap::Command::new("offhand").subcommands(served));
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print one JSON object");
    let desktop = Arg::new("desktop")
        .long("desktop")
        .value_name("NAME")
        .env("OFFHAND_DESKTOP")
        .help("Work on this private desktop");
    Options::augment_args(root.next_help_heading("Options of every command"))
        .args([json, desktop].map(|arg| arg.global(true)))
        .about("Read and operate desktop apps while the person keeps their mouse and keyboard")
        .long_about(None)
        .version(env!("CARGO_PKG_VERSION"))
        .after_help(LOOP)
        .arg_required_else_help(true)
        .subcommand_required(true)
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

/// A reader that has gone, as `head` does, is no failure.
fn print(text: &str) -> ExitCode {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            fail(&Error::internal(format!("cannot print the reply: {cause}")), false)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn succeed(outcome: &Outcome, json: bool) -> ExitCode {
    if json { print(&format!("{}\n", json!({"ok": true, "data": outcome.data}))) } else { print(&outcome.text) }
}

fn fail(error: &Error, json: bool) -> ExitCode {
    if json {
        print(&format!("{}\n", json!({"ok": false, "error": error})));
    } else {
        // There is nowhere left to complain to.
        let _ = writeln!(std::io::stderr(), "{error}");
    }
    ExitCode::from(if error.code == Code::InvalidArgs { 2 } else { 1 })
}

fn run(matches: &ArgMatches, json: bool) -> Result<ExitCode> {
    let desktop = matches.get_one::<String>("desktop").filter(|name| !name.is_empty());
    let name = std::env::var("OFFHAND_CLIENT").unwrap_or_default();
    let mut client =
        Client::new().named(format!("cli-{name}")).with_program(std::env::current_exe().map_err(Error::internal)?);
    if let Some(desktop) = desktop {
        client = client.on_desktop(desktop);
    }
    let options = Options::from_arg_matches(matches).map_err(Error::internal)?;
    let outcome = match (Local::from_arg_matches(matches), matches.subcommand()) {
        (Ok(Local::Start), _) => {
            client.start().and_then(|()| client.run(commands::lookup(Status::NAME)?, json!({}), &options))?
        }
        (Ok(Local::Stop), _) => {
            let stopped = client.stop()?;
            Outcome {
                data: json!({"stopped": stopped}),
                text: if stopped { "stopped\n" } else { "the service was not running\n" }.into(),
            }
        }
        (Ok(Local::Desktop(command)), _) => match command.run(desktop.map(String::as_str))? {
            desktops::Done::Said(outcome) => outcome,
            desktops::Done::Ran(status) => return Ok(status),
        },
        (Ok(Local::Serve), _) => {
            let ready = Outcome { data: json!({}), text: "serving\n".into() };
            return service::serve(|| _ = succeed(&ready, json)).map(|()| ExitCode::SUCCESS);
        }
        (Err(_), Some((name, args))) => {
            let entry = commands::lookup(name)?;
            client.run(entry, (entry.parse)(args)?, &options)?
        }
        (Err(error), None) => return Err(usage_error(&error)),
    };
    Ok(succeed(&outcome, json))
}

/// Runs the `offhand` command with this process's arguments.
pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    match definition().try_get_matches_from(&args) {
        Ok(matches) => {
            let json = matches.get_flag("json");
            run(&matches, json).unwrap_or_else(|error| fail(&error, json))
        }
        Err(help) if matches!(help.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) => {
            print(&help.render().to_string())
        }
        Err(help) if help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            let _ = write!(std::io::stderr(), "{}", help.render());
            ExitCode::from(2)
        }
        Err(error) => fail(&usage_error(&error), args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_parses() {
        definition().debug_assert();
        for line in TABLE.iter().flat_map(|entry| entry.examples).chain(desktops::EXAMPLES) {
            let words = shlex::split(&format!("offhand {line}")).unwrap();
            assert!(definition().try_get_matches_from(words).is_ok(), "{line}");
        }
    }
}
