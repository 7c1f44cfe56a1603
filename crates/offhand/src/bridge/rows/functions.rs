//! The run's side: telling the program which function is due, and serving its calls until it has ended.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{Receiver, Sender};

use offhand_core::{Code, Error, Result, quote};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::returned;
use crate::behaviour::Class;
use crate::bridge::calls;
use crate::bridge::request::Request;
use crate::commands::definition::{Command, Outcome};
use crate::commands::{Events, Run, lookup};
use crate::flow::function::{Program, Returned, Role, Steps};
use crate::flow::settings::Subject;
use crate::ipc::options::Options;

/// Its arguments say how the last function has ended. It is answered once another is due, or with null at the run's end.
pub(super) const NEXT_FUNCTION: &str = "next_function";

/// A request for one desktop of the run. If it is dropped, the program is told that no function runs.
pub(super) struct Message {
    pub request: Request,
    pub cancelled: Arc<AtomicBool>,
    pub reply_to: Sender<Result<Outcome>>,
}

impl Message {
    fn asks_for_next(&self) -> bool {
        self.request.command == NEXT_FUNCTION
    }

    fn reply(&self, outcome: Result<Outcome>) {
        // Its thread waits for this until the process ends.
        let _ = self.reply_to.send(outcome);
    }
}

struct Inbox {
    messages: Receiver<Message>,
    /// The request for the next function, which came with the end of the last.
    asking: Option<Message>,
}

impl Inbox {
    /// Drops the calls that have come between two functions, so that none counts for the wrong row.
    fn await_asking(&mut self) -> Option<Message> {
        let asking = self.asking.take().or_else(|| self.messages.iter().find(Message::asks_for_next));
        self.messages.try_iter().for_each(drop);
        asking
    }
}

pub(super) struct Functions {
    /// One for each desktop.
    inboxes: Vec<Mutex<Inbox>>,
    /// The options of every call.
    shared: Options,
}

impl Functions {
    pub fn new(inboxes: Vec<Receiver<Message>>, shared: Options) -> Self {
        let inboxes = inboxes.into_iter().map(|messages| Mutex::new(Inbox { messages, asking: None })).collect();
        Self { inboxes, shared }
    }

    fn serve(&self, message: &Message, subject: &Subject, steps: &mut dyn Steps) -> Result<Outcome> {
        let Request { command, args, .. } = &message.request;
        match command.as_str() {
            "hello" => return Ok(Outcome::new(json!({"desktop": subject.desktop}), "")),
            // A function is watched anyway.
            "begin_watch" | "end_watch" => return Ok(Outcome::new(Value::Null, "")),
            Run::NAME | calls::TOOL => {
                let message = format!("{} cannot be part of a row", quote(command));
                return Err(Error::invalid(message, "make its calls one by one"));
            }
            _ => {}
        }
        message.request.enter_folder()?;
        let options = message.request.options(&self.shared)?;
        match lookup(command) {
            Ok(entry) if entry.behaviour.class != Class::Manage && command != Events::NAME => {
                calls::check_no_stdin(args)?;
                steps.step(entry, args, options, &message.cancelled)
            }
            _ => calls::call(command, args.clone(), &steps.link_for_look(options, &message.cancelled)),
        }
    }

    /// None if the program has left the run.
    fn try_call(&self, role: Role, subject: &Subject, steps: &mut dyn Steps) -> Option<Returned> {
        let mut inbox = self.inboxes.get(subject.job.checked_sub(1)?)?.lock();
        let due = json!({"role": role, "desktop": subject.desktop, "row": subject.row, "cells": subject.cells});
        inbox.await_asking()?.reply(Ok(Outcome::new(due, "")));
        loop {
            let mut message = inbox.messages.recv().ok()?;
            if message.asks_for_next() {
                let returned = returned::read(message.request.args.take());
                inbox.asking = Some(message);
                return Some(returned);
            }
            message.reply(self.serve(&message, subject, steps));
        }
    }
}

impl Program for Functions {
    fn call(&self, role: Role, subject: &Subject, steps: &mut dyn Steps) -> Returned {
        self.try_call(role, subject, steps).unwrap_or_else(|| {
            let error = Error::new(Code::Timeout, "the program has left the run", "run it again with resume");
            Returned { error: Some(error), ..Returned::default() }
        })
    }
}
