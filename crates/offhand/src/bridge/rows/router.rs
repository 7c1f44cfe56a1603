//! Passing a library's requests on to the run that is under way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};

use offhand_core::{Code, Error, Result};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use super::functions::{Functions, Message, NEXT_FUNCTION};
use crate::behaviour::Class;
use crate::bridge::calls::parse;
use crate::bridge::request::Request;
use crate::catalog;
use crate::commands::definition::{Outcome, to_json};
use crate::flow::MAX_JOBS;
use crate::flow::function::Program;
use crate::flow::program::ProgramRun;
use crate::ipc::link::Link;
use crate::ipc::options::Options;

pub(in crate::bridge) const RUN_ROWS: &str = "run_rows";
/// The program gives the run up, and calls no more functions for it.
const LEAVE_ROWS: &str = "leave_rows";

/// The option `job` of a request that is for one desktop of a run.
#[derive(Deserialize)]
struct Job {
    /// The library's name for the run.
    run: String,
    /// From 1.
    number: usize,
}

struct OpenRun {
    /// That of its request.
    id: u64,
    name: String,
    has_own_desktops: bool,
    /// Once this is set, no further row begins.
    is_stopped: Arc<AtomicBool>,
    /// One for each desktop.
    inboxes: Vec<Sender<Message>>,
    /// Until the run takes them. With them ends all that waits in their inboxes.
    functions: Option<Functions>,
}

/// The reply that a run is yet to give to a request.
pub(in crate::bridge) struct Promised {
    reply: Receiver<Result<Outcome>>,
    /// What it is if the run drops the request.
    otherwise: Result<Outcome>,
}

impl Promised {
    fn at_once(outcome: Result<Outcome>) -> Self {
        Self { reply: channel().1, otherwise: outcome }
    }

    pub fn wait(self) -> Result<Outcome> {
        self.reply.recv().unwrap_or(self.otherwise)
    }
}

/// The run of one connection, if it has one.
#[derive(Default)]
pub(in crate::bridge) struct Rows(Mutex<Option<OpenRun>>);

/// Whether a request has nothing to do with any row, and need not wait for one.
fn passes_by(request: &Request) -> bool {
    let manages = catalog::lookup(&request.command).is_ok_and(|entry| entry.behaviour.class == Class::Manage);
    manages || ["hello", "events", "list_tools"].contains(&request.command.as_str())
}

fn nothing() -> Result<Outcome> {
    Ok(Outcome::new(Value::Null, ""))
}

fn reply_without_function(request: &Request) -> Result<Outcome> {
    if request.command == NEXT_FUNCTION {
        return nothing();
    }
    let hint = "make it in a function of the run, on the desktop that this is given, and wait for its end";
    Err(Error::new(Code::NotRunning, "this call was not sent, since it belongs to no function that runs", hint))
}

impl OpenRun {
    fn new(request: &Request, job: Job, is_stopped: &Arc<AtomicBool>, shared: &Options) -> Self {
        // The run itself refuses a number that makes no sense.
        let jobs = request.args["run"]["jobs"].as_u64();
        let count = jobs.unwrap_or(1).min(MAX_JOBS as u64);
        let (inboxes, receivers) = (0..count).map(|_| channel()).unzip();
        Self {
            id: request.id,
            name: job.run,
            has_own_desktops: jobs.is_some(),
            is_stopped: is_stopped.clone(),
            inboxes,
            functions: Some(Functions::new(receivers, shared.clone())),
        }
    }

    fn inbox(&self, job: Option<&Job>) -> Option<&Sender<Message>> {
        match job {
            Some(job) if job.run == self.name => self.inboxes.get(job.number.checked_sub(1)?),
            None if !self.has_own_desktops => self.inboxes.first(),
            _ => None,
        }
    }
}

impl Rows {
    /// Takes a request that is for a run. None if it is to be carried out as usual.
    pub fn route(&self, request: &mut Request, cancelled: &Arc<AtomicBool>, shared: &Options) -> Option<Promised> {
        let job = request.options.as_object_mut().and_then(|options| options.shift_remove("job"));
        let job = job.and_then(|job| serde_json::from_value::<Job>(job).ok());
        let mut open = self.0.lock();
        if request.command == RUN_ROWS {
            if open.is_none() {
                *open = job.map(|job| OpenRun::new(request, job, cancelled, shared));
            }
            return None;
        }
        if request.command == LEAVE_ROWS {
            if let Some(run) = open.take_if(|run| run.inbox(job.as_ref()).is_some()) {
                run.is_stopped.store(true, Ordering::Relaxed);
            }
            return Some(Promised::at_once(nothing()));
        }
        if job.is_none() && (open.is_none() || passes_by(request)) {
            return None;
        }

        let otherwise = reply_without_function(request);
        let (reply_to, reply) = channel();
        if let Some(inbox) = open.as_ref().and_then(|run| run.inbox(job.as_ref())) {
            // A run that has just ended drops it.
            let _ = inbox.send(Message { request: request.clone(), cancelled: cancelled.clone(), reply_to });
        }
        Some(Promised { reply, otherwise })
    }

    /// Carries out the request `run_rows` of this id.
    pub fn run(&self, id: u64, args: Value, link: &Link) -> Result<Outcome> {
        let functions = self.0.lock().as_mut().filter(|run| run.id == id).and_then(|run| run.functions.take());
        let Some(functions) = functions else {
            return Err(Error::invalid("this Desktop is in a run already", "give each run a Desktop of its own"));
        };
        if link.options.in_run.turn.is_some() {
            return Err(Error::invalid("a watch keeps rows out of its apps", "begin the run outside of it"));
        }
        let program: Arc<dyn Program> = Arc::new(functions);
        let ran = parse::<ProgramRun>(args)?.run(&program, link)?;
        Ok(Outcome { error: ran.error.clone(), ..Outcome::new(to_json(&ran)?, ran.to_string()) })
    }

    /// Notes that the request of this id has ended, which may be the run's.
    pub fn end(&self, id: u64) {
        self.0.lock().take_if(|run| run.id == id);
    }

    /// Fails the functions that run, since the program has gone.
    pub fn close(&self) {
        self.0.lock().take();
    }
}
