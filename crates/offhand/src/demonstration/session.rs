//! Beginning and ending a recording of the person. A desktop has one at most.

use std::sync::mpsc::channel;

use offhand_core::{Deadline, Error, Hearing, Limits, LogError, Pixels, Result, Window, escape, quote};

use super::watcher::Watcher;
use crate::context::Context;
use crate::ipc::options::LONG_TIMEOUT;
use crate::ipc::protocol::STACK;
use crate::recording::state::Demonstration;

/// Whether this client's `record` means it. The person's own shell reaches one that another client has begun.
fn is_meant(cx: &Context, demonstration: &Demonstration) -> bool {
    demonstration.client == cx.call.client || !cx.call.is_confined && !cx.recorder.is_recording()
}

pub(crate) fn check_none(cx: &Context) -> Result<()> {
    if cx.demonstration.lock().is_some() {
        return Err(Error::invalid("a recording of the person is under way", "end it with `record stop`"));
    }
    Ok(())
}

/// A window of the one process that `--app` or `--window` names.
fn named_app(cx: &Context) -> Result<Window> {
    if !cx.windows.names_a_scope() {
        return Err(Error::invalid("a recording of the person watches one app", "name it with --app; see `windows`"));
    }
    let named = cx.windows.named(&cx.windows.visible()?);
    let Some(front) = named.last() else { return cx.windows.scope() };
    if named.iter().any(|other| other.pid != front.pid) {
        return Err(cx.windows.ambiguous("windows of several processes could be meant", &named, "pass -w with"));
    }
    Ok(front.clone())
}

fn check_readable(cx: &Context, window: &Window) -> Result<()> {
    if window.pid == 0 {
        let message = format!("the process of {} is not known", quote(&window.title));
        return Err(Error::unsupported(message, "record commands with `record start`"));
    }
    let view = cx.reader.read_soon(window, Limits { pixels: Pixels::Never, ..Limits::default() })?;
    match view.top_of(window.id).and_then(|top| top.blank.clone()) {
        Some(remedy) => Err(Error::unsupported("the app exposes no controls, so no step could be named", remedy)),
        None => Ok(()),
    }
}

/// Asks the person, and returns once their app is watched.
pub(crate) fn start(cx: &Context) -> Result<()> {
    if !cx.call.platform().can_hear() {
        return Err(Hearing::unsupported());
    }
    check_none(cx)?;
    cx.recorder.check_empty()?;
    let window = named_app(cx)?;
    check_readable(cx, &window)?;
    cx.call.audit.borrow_mut().app = Some(window.app.clone());
    let question = format!(
        "Record what you click and type in {}, until `offhand record stop`? Whoever has asked for this gets the steps, \
         with all that you enter there but passwords. No other app is watched.",
        escape(&window.app)
    );
    cx.approver.require_consent(question)?;

    let (requests, incoming) = channel();
    let watcher = Watcher::new(cx, &window, incoming)?;
    cx.gate.log_event("began to record the person")?;
    let (ready, is_ready) = channel();
    let thread = std::thread::Builder::new().name("demonstration".into()).stack_size(STACK);
    thread.spawn(move || watcher.run(ready)).map_err(Error::internal)?;
    is_ready.recv().map_err(Error::internal)??;
    cx.recorder.end();
    *cx.demonstration.lock() = Some(Demonstration { client: cx.call.client.into(), requests });
    Ok(())
}

/// Runs `work` with the person's recording, if there is one, in the place of this client's.
pub(crate) fn as_own<T>(cx: &Context, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let requests = cx.demonstration.lock().as_ref().filter(|it| is_meant(cx, it)).map(|it| it.requests.clone());
    let Some(requests) = requests else { return work() };
    let (reply, recording) = channel();
    if requests.send(reply).is_err() {
        cx.demonstration.lock().take();
        return Err(Error::internal("the recording of the person has crashed"));
    }
    let recording = recording.recv_timeout(LONG_TIMEOUT).map_err(Error::internal)??;
    cx.recorder.with_loan(recording, work)
}

pub(crate) fn end(cx: &Context) {
    let Some(Demonstration { requests, .. }) = cx.demonstration.lock().take_if(|it| is_meant(cx, it)) else { return };
    drop(requests);
    cx.gate.log_event("stopped recording the person").or_log("log the end of a recording");
    // The next command may be an action.
    let turn_has_ended = || Ok(cx.call.desktop.persons_turn.check_free().map_err(|error| (error, 0)));
    cx.call.retry(Deadline::after(LONG_TIMEOUT), turn_has_ended).or_log("wait for the watcher to end");
}
