//! Carrying out one request: a command of the catalog, or one of the few that only the libraries have.

use offhand_core::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::catalog;
use crate::commands::Expect;
use crate::commands::definition::Outcome;
use crate::commands::probe::Probe;
use crate::flow::program::ProgramRun;
use crate::ipc::link::Link;
use crate::ipc::options::Options;
use crate::mcp::direct;

/// Calls of it run one at a time, in the order in which a model has made them.
pub(super) const TOOL: &str = "call_tool";

#[derive(Deserialize)]
struct Targeted {
    target: String,
}

#[derive(Deserialize)]
struct ToolCall {
    name: String,
    arguments: Value,
}

pub(super) fn parse<T: DeserializeOwned>(args: Value) -> Result<T> {
    serde_json::from_value(args).map_err(|cause| Error::invalid(format!("bad arguments: {cause}"), "see the manual"))
}

pub(super) fn call(command: &str, args: Value, link: &Link) -> Result<Outcome> {
    let data = match command {
        "exists" => json!({"exists": exists(parse::<Targeted>(args)?.target, link)?}),
        "count" => json!({"count": Probe::Count { selector: parse::<Targeted>(args)?.target }.send(link)?.count}),
        "window_info" => json!(Probe::Window.send(link)?.window),
        "read_rows" => json!(parse::<ProgramRun>(args)?.rows()?),
        "list_tools" => direct::definitions(),
        TOOL => {
            let ToolCall { name, arguments } = parse(args)?;
            direct::call(&name, arguments, link)
        }
        _ => return call_from_catalog(command, args, link),
    };
    Ok(Outcome::new(data, ""))
}

/// As a flow's `if shows`: the timeout is how long the target may take to come.
fn exists(target: String, link: &Link) -> Result<bool> {
    let condition = Box::new(Expect { target: Some(target), ..Expect::default() });
    let probe = Probe::Holds { condition, within: link.options.timeout };
    let options = Options { timeout: None, ..link.options.clone() };
    Ok(probe.send(&Link { options, ..*link })?.holds)
}

pub(super) fn check_no_stdin(args: &Value) -> Result<()> {
    if args["stdin"] == true || args["file"] == "-" {
        return Err(Error::invalid("a library's call has no standard input", "pass the text or the steps themselves"));
    }
    Ok(())
}

fn call_from_catalog(command: &str, args: Value, link: &Link) -> Result<Outcome> {
    let entry = catalog::lookup(command)?;
    check_no_stdin(&args)?;
    // The service keeps one stream of events for each client.
    if let Some(stream) = args["stream"].as_str() {
        let listener = link.client.clone().named(format!("events-{stream}"));
        return (entry.call)(args, &Link { client: &listener, options: link.options.clone(), ..*link });
    }
    (entry.call)(args, link)
}
