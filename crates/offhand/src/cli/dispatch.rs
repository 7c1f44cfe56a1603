//! From the process's arguments to the code that runs the command.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, FromArgMatches};
use offhand_core::{Error, Result};
use serde_json::json;

use super::grammar::{self, Local};
use super::output::{Output, USAGE_STATUS, print};
use super::{judge, manual, setup};
use crate::commands::definition::{Outcome, usage_error};
use crate::flow::jobs;
use crate::input::held::guardian;
use crate::ipc::connection::Connection;
use crate::ipc::link::Link;
use crate::ipc::options::Options;
use crate::overlay::process;
use crate::policy::profile;
use crate::random::unique_name;
use crate::{bridge, catalog, diagnostics, mcp, service, system};

/// Runs the `offhand` command with this process's arguments.
pub fn main() -> ExitCode {
    if offhand_selftest::is_form() {
        return offhand_selftest::run_form();
    }
    let args: Vec<OsString> = match system::prepare(std::env::args_os().collect()) {
        Ok(args) => args,
        Err(error) => return Output::Text.error(&error),
    };
    match grammar::parse(&args) {
        Ok(matches) => {
            let output = if matches.get_flag("json") { Output::Json } else { Output::Text };
            run(&matches, output).unwrap_or_else(|error| output.error(&error))
        }
        Err(error) => print_help_or_error(&error, &args),
    }
}

fn print_help_or_error(error: &clap::Error, args: &[OsString]) -> ExitCode {
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => print(&error.render().to_string()),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            // There is nowhere left to complain to.
            let _ = write!(std::io::stderr(), "{}", error.render());
            ExitCode::from(USAGE_STATUS)
        }
        _ => {
            let wants_json = args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json");
            let output = if wants_json { Output::Json } else { Output::Text };
            output.error(&usage_error(error))
        }
    }
}

fn run(matches: &ArgMatches, output: Output) -> Result<ExitCode> {
    diagnostics::log::start(matches.get_flag("verbose"))?;
    let client = connection(matches)?;
    let mut options = Options::from_arg_matches(matches).map_err(Error::internal)?;
    if let Some(profile) = matches.get_one::<String>("profile") {
        options = options.with_profile(profile)?;
    }
    match Local::from_arg_matches(matches) {
        Ok(command) => run_local(command, matches, client, options, output),
        Err(error) => {
            let (name, args) = matches.subcommand().ok_or_else(|| usage_error(&error))?;
            run_from_catalog(name, args, &Link::new(&client.without_anchor(), options), output)
        }
    }
}

/// The private desktop that the flag or the environment names.
fn desktop(matches: &ArgMatches) -> Option<&str> {
    matches.get_one::<String>("desktop").map(String::as_str).filter(|name| !name.is_empty())
}

fn connection(matches: &ArgMatches) -> Result<Connection> {
    let name = std::env::var("OFFHAND_CLIENT").unwrap_or_default();
    let name = if name.is_empty() { "cli".into() } else { format!("cli-{name}") };
    let program = std::env::current_exe().map_err(Error::internal)?;
    let mut client = Connection::new().named(name).with_program(program);
    if let Some(desktop) = desktop(matches) {
        client = client.on_desktop(desktop);
    }
    Ok(client)
}

fn run_from_catalog(name: &str, args: &ArgMatches, link: &Link, output: Output) -> Result<ExitCode> {
    let entry = catalog::lookup(name)?;
    if let Some(stream) = entry.stream {
        stream(link, &mut |part| output.part(part))?;
        return Ok(ExitCode::SUCCESS);
    }
    let args = (entry.parse)(args)?;
    let outcome = (entry.call)(args, link)?;
    Ok(output.outcome(&outcome))
}

fn run_local(
    command: Local,
    matches: &ArgMatches,
    client: Connection,
    options: Options,
    output: Output,
) -> Result<ExitCode> {
    let outcome = match command {
        Local::Control(control) => control.run(&client, &options)?,
        Local::Selftest(selftest) => selftest.run(client, &options, output)?,
        Local::Stop => stop(&client)?,
        Local::Setup(setup) => {
            // A desktop that only the environment names is not one to write into a client's configuration.
            let is_flag = matches.value_source("desktop") == Some(ValueSource::CommandLine);
            setup.run(if is_flag { desktop(matches) } else { None })?
        }
        Local::Models(command) => command.run(std::io::stderr().is_terminal())?,
        Local::ProfileSchema => Outcome::new(profile::schema(), format!("{:#}\n", profile::schema())),
        Local::ApiSchema => Outcome::new(bridge::api_schema(), format!("{:#}\n", bridge::api_schema())),
        Local::Completions { shell } => page(manual::completions(&grammar::definition(), shell)),
        Local::Man => page(manual::man_page(&grammar::definition())?),
        Local::Judge => page(judge::judge_lines(std::io::stdin().lock())?),
        Local::Skill => page(setup::SKILL.into()),

        // These print by themselves, or nothing.
        Local::Desktop(command) => return command.run(desktop(matches), output),
        Local::Prompt => return process::prompt().map(ExitCode::from),
        Local::Overlay => return exit_status(process::overlay()),
        Local::Guardian => return exit_status(guardian()),
        Local::Keeper { name } => return exit_status(jobs::keep(&name, client)),
        Local::Mcp { no_images } => {
            let client = client.named(format!("mcp-{}", &unique_name()[..8])).finding_desktop();
            return exit_status(mcp::serve(client, options, !no_images));
        }
        Local::Bridge { private: true, setup } => {
            return exit_status(bridge::serve_private(client, options, |name| setup.start(name)));
        }
        Local::Bridge { .. } => return exit_status(bridge::serve(client, options, desktop(matches))),
        Local::Serve => {
            return exit_status(service::serve(|| {
                output.outcome(&Outcome::new(json!({}), "serving\n"));
            }));
        }
    };
    Ok(output.outcome(&outcome))
}

fn exit_status(ended: Result<()>) -> Result<ExitCode> {
    ended.map(|()| ExitCode::SUCCESS)
}

fn stop(client: &Connection) -> Result<Outcome> {
    let stopped = client.stop()?;
    let text = if stopped { "stopped\n" } else { "the service was not running\n" };
    Ok(Outcome::new(json!({"stopped": stopped}), text))
}

fn page(text: String) -> Outcome {
    Outcome::new(json!({"text": text}), text)
}
