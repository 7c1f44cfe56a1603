//! Reading requests, running each on a thread, and writing the replies as they are ready.

use std::collections::HashMap;
use std::io::{BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::thread::{self, Scope};
use std::time::Duration;

use offhand_core::{Error, LogError, Result};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::calls;
use super::request::{Numbered, Request};
use super::rows::{RUN_ROWS, Rows};
use super::watch::Watch;
use crate::commands::Windows;
use crate::commands::definition::{Define, Outcome};
use crate::commands::probe::Probe;
use crate::ipc::connection::Connection;
use crate::ipc::link::Link;
use crate::ipc::options::Options;
use crate::ipc::protocol::STACK;
use crate::random::unique_name;
use crate::system::{Desktop, desktop};

/// Gives up the call that has the request's id. It has no reply of its own.
const CANCEL: &str = "cancel";
/// Ends the serving, as the end of the input does. A process that the program has forked may keep that open.
const CLOSE: &str = "close";
/// How long an app has to be still before its private desktop ends.
const QUIET: Duration = Duration::from_millis(300);

struct Server<'a> {
    client: Connection,
    options: Options,
    /// The name of a private desktop.
    desktop: Option<&'a str>,
    /// The flag that cancels each call under way.
    running: Mutex<HashMap<u64, Arc<AtomicBool>>>,
    watch: Watch,
    rows: Rows,
}

/// Serves until standard input closes.
pub(crate) fn serve(client: Connection, options: Options, desktop: Option<&str>) -> Result<()> {
    desktop.map(desktop::find).transpose()?;
    let client = client.named(format!("library-{}", &unique_name()[..8]));
    let server =
        Server { client, options, desktop, running: Mutex::default(), watch: Watch::default(), rows: Rows::default() };
    thread::scope(|scope| {
        let ended = server.read_requests(scope);
        server.running.lock().values().for_each(|cancelled| cancelled.store(true, Ordering::Relaxed));
        server.rows.close();
        ended
    })
}

/// The same on a new private desktop. The system closes standard input even if the program is killed.
pub(crate) fn serve_private(
    client: Connection,
    options: Options,
    start: impl FnOnce(&str) -> Result<(Desktop, bool)>,
) -> Result<()> {
    let name = format!("library-{}", &unique_name()[..8]);
    start(&name)?;
    let client = client.on_desktop(&name);
    let ended = serve(client.clone(), options, Some(&name));
    await_rest(&client).or_log("wait for the apps to rest");
    desktop::stop(&name).and(ended)
}

/// An app may still be writing what it was last told to save.
fn await_rest(client: &Connection) -> Result<()> {
    if client.connect()?.is_none() {
        return Ok(());
    }
    let link = Link::new(client, Options::default());
    let mut pids: Vec<u32> = Windows {}.send(&link)?.windows.iter().map(|window| window.pid).collect();
    pids.sort_unstable();
    pids.dedup();
    for pid in pids {
        Probe::Rest { pid, quiet: QUIET }.send(&link).or_log("wait for an app to rest");
    }
    Ok(())
}

fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) -> Result<()> {
    thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).map(drop).map_err(Error::internal)
}

fn reply(id: u64, outcome: Result<Outcome>) {
    let reply = match outcome {
        Ok(Outcome { data, text, error, .. }) => json!({"id": id, "data": data, "text": text, "error": error}),
        Err(error) => json!({"id": id, "data": Value::Null, "text": "", "error": error}),
    };
    std::io::stdout().lock().write_all(format!("{reply}\n").as_bytes()).or_log("reply to the library");
}

impl Server<'_> {
    fn read_requests<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) -> Result<()> {
        let (tool_calls, queue) = channel::<(Request, Arc<AtomicBool>)>();
        spawn(scope, move || queue.iter().for_each(|(request, cancelled)| self.answer(request, &cancelled)))?;
        for line in std::io::stdin().lock().lines() {
            let line = line.map_err(Error::internal)?;
            let mut request: Request = match serde_json::from_str(&line) {
                Ok(request) => request,
                Err(cause) => {
                    let Numbered { id } = serde_json::from_str(&line).map_err(Error::internal)?;
                    reply(id, Err(Error::invalid(format!("bad arguments: {cause}"), "send only Unicode text")));
                    continue;
                }
            };
            if request.command == CLOSE {
                break;
            }
            if request.command == CANCEL {
                self.running.lock().get(&request.id).inspect(|cancelled| cancelled.store(true, Ordering::Relaxed));
                continue;
            }
            let cancelled = self.running.lock().entry(request.id).or_default().clone();
            if let Some(promised) = self.rows.route(&mut request, &cancelled, &self.options) {
                spawn(scope, move || self.conclude(request.id, promised.wait()))?;
            } else if request.command == calls::TOOL {
                tool_calls.send((request, cancelled)).map_err(Error::internal)?;
            } else {
                spawn(scope, move || self.answer(request, &cancelled))?;
            }
        }
        Ok(())
    }

    fn answer(&self, request: Request, cancelled: &AtomicBool) {
        let id = request.id;
        let outcome = catch_unwind(AssertUnwindSafe(|| self.run(request, cancelled)));
        self.conclude(id, outcome.unwrap_or_else(|_| Err(Error::internal("the command crashed"))));
    }

    fn conclude(&self, id: u64, outcome: Result<Outcome>) {
        self.running.lock().remove(&id);
        self.rows.end(id);
        reply(id, outcome);
    }

    fn run(&self, request: Request, cancelled: &AtomicBool) -> Result<Outcome> {
        request.enter_folder()?;
        let mut options = request.options(&self.options)?;
        options.in_run.turn = self.watch.turn();
        let link = Link { cancelled: Some(cancelled), ..Link::new(&self.client, options) };
        match request.command.as_str() {
            "hello" => return Ok(Outcome::new(json!({"desktop": self.desktop}), "")),
            "begin_watch" => self.watch.begin(&link)?,
            "end_watch" => self.watch.end(),
            RUN_ROWS => return self.rows.run(request.id, request.args, &link),
            command => return calls::call(command, request.args, &link),
        }
        Ok(Outcome::new(Value::Null, ""))
    }
}
