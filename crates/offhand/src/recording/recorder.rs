//! Recording a client's steps in a form that lasts: selectors for refs, names for windows, and no password.

use std::sync::Arc;
use std::time::{Duration, Instant};

use offhand_core::{Code, Error, Limits, LogError, Result, Retry, Route, Window, WindowKind};
use serde_json::{Value, json};

use super::command_line::{Argument, CommandLine};
use super::draft::{Draft, Password, is_ref, lasting_title};
use super::line::{Line, Place};
use super::proof::{ProofFinder, no_proof};
use super::script::{self, Script};
use super::state::{LastReading, Recording};
use super::waits;
use crate::behaviour::{ArgumentKind, Purpose, Scope};
use crate::desktop::call::Call;
use crate::desktop::privacy::Privacy;
use crate::desktop::reader::Reader;
use crate::desktop::trace::Trace;
use crate::desktop::trails::Trails;
use crate::desktop::windows::WindowFinder;
use crate::ipc::options::DEFAULT_TIMEOUT;
use crate::per_client::PerClient;
use crate::runs::claims::Claims;
use crate::runs::judge::Judge;
use crate::text::flow_format::{MISSING, Settings};
use crate::text::shell_words::MARK;
use crate::tree::dialogs::place_of_action;
use crate::tree::trail::Trail;
use crate::tree::view::View;

fn app_flag(window: &Window) -> Argument {
    Argument::flag("app", ArgumentKind::Literal, window.app.clone())
}

/// The flags that take a replay from the `last` main window to this one.
pub(super) fn flags_to_reach(
    windows: &WindowFinder,
    root: &Window,
    last: Option<&Window>,
    typed: &[String],
) -> Vec<Argument> {
    if last.is_some_and(|last| last.id == root.id) {
        return Vec::new();
    }
    let mut flags = vec![app_flag(root)];
    let is_sibling = |other: &Window| other.id != root.id && other.app == root.app && other.owner.is_none();
    let open = windows.of_app(&root.app).or_log("list the windows of an app").unwrap_or_default();
    let has_sibling = last.into_iter().chain(&open).any(is_sibling);
    if has_sibling && !root.title.is_empty() {
        flags.push(Argument::flag("window", ArgumentKind::Text, lasting_title(windows, root, typed)));
    }
    flags
}

/// Turns a client's commands into the lines of a flow.
pub(crate) struct Recorder<'a> {
    pub call: &'a Call<'a>,
    pub privacy: &'a Privacy<'a>,
    pub windows: &'a WindowFinder<'a>,
    pub trails: &'a Trails<'a>,
    pub reader: &'a Reader<'a>,
    pub claims: &'a Claims<'a>,
    pub recordings: &'a PerClient<Recording>,
}

impl Recorder<'_> {
    fn with_recording<T>(&self, with: impl FnOnce(&mut Recording) -> T) -> Option<T> {
        self.recordings.with_existing(self.call.client, with)
    }

    pub fn is_recording(&self) -> bool {
        self.with_recording(|_| ()).is_some()
    }

    /// Fails if a new recording would take the place of steps.
    pub fn check_empty(&self) -> Result<()> {
        if let Some(steps @ 1..) = self.with_recording(|recording| recording.lines.len()) {
            let message = format!("a recording is under way, with {steps} steps");
            return Err(Error::invalid(message, "end it with `record stop`"));
        }
        Ok(())
    }

    /// Has a recording of the person's stand in for this client's own while `work` runs.
    pub fn with_loan<T>(&self, loan: Recording, work: impl FnOnce() -> T) -> T {
        self.recordings.with(self.call.client, |recording| *recording = loan);
        let outcome = work();
        self.end();
        outcome
    }

    pub fn start(&self) -> Result<()> {
        self.check_empty()?;
        self.recordings.with(self.call.client, |recording| *recording = Recording::default());
        self.call.desktop.recording_trails.with(self.call.client, |trail| *trail = Trail::default());
        Ok(())
    }

    pub fn end(&self) {
        self.recordings.remove(self.call.client);
        self.call.desktop.recording_trails.remove(self.call.client);
    }

    /// The flow so far.
    pub fn flow(&self, set: &Settings) -> Result<Script> {
        self.add_inferred_wait();
        let Some(mut recording) = self.with_recording(|recording| recording.clone()) else {
            let hint = "begin with `record start`; a recording is lost if the service stops";
            return Err(Error::new(Code::NotFound, "this client is not recording", hint));
        };
        if recording.is_unproved {
            let proof = self.proof_finder(&recording).and_then(|finder| finder.last_proof(&recording));
            recording.add_proof(proof.unwrap_or_else(no_proof));
        }
        if recording.is_full() {
            recording.lines.push(Line::comment(format!("{MISSING} all later steps, since the recording was full.")));
        }
        let mut passwords = recording.passwords.named;
        let secrets = self.privacy.masker().secrets;
        passwords.extend(secrets.into_iter().map(|value| Password { name: "secret".into(), value }));
        script::flow(recording.lines, &passwords, set, &recording.typed)
    }

    /// Runs a command, and writes it down if it is a step and its client records. `write` gives its line.
    pub fn record(
        &self,
        command: impl FnOnce() -> Result<Value>,
        write: impl Fn(&mut Draft) -> Result<CommandLine>,
    ) -> Result<Value> {
        let behaviour = self.call.behaviour;
        if !behaviour.is_recorded {
            return command();
        }
        let Some(typed) = self.with_recording(|recording| recording.typed.clone()) else { return command() };
        if !behaviour.waits() {
            self.add_inferred_wait();
            self.prove_so_far();
        }
        *self.call.trace.borrow_mut() = Some(Trace { typed, ..Trace::default() });
        let outcome = command();
        let trace = self.call.trace.take().unwrap_or_default();
        match &outcome {
            // An action's command may only have listed something.
            Ok(reply) if behaviour.acts() && !reply["effect"].is_string() && behaviour.purpose != Purpose::Reads => {}
            Ok(reply) => {
                let mut line = self.lasting_line(&trace, reply, write).map_err(Error::after_sending)?;
                if let Some(timeout) = self.timeout_for_replay() {
                    line.set_timeout(timeout);
                }
                self.add_step(line, &trace, reply);
            }
            Err(_) if trace.is_withheld || !behaviour.acts() => {}
            // The field has a value now, which the replay must not go without.
            Err(error) if error.code == Code::Mismatch && behaviour.takes(ArgumentKind::TypedText) => {
                let line = self.lasting_line(&trace, &Value::Null, write)?;
                self.add_step(Line { is_altered: true, ..line }, &trace, &Value::Null);
            }
            Err(error) if error.retry == Retry::Unsafe => self.add_failure(&trace, error),
            Err(_) => {}
        }
        let trail = self.trails.of_recording().unwrap_or_default();
        self.with_recording(|recording| recording.note_case(&trail));
        outcome
    }

    /// Adds a wait for what the app has done by itself since the last step.
    fn add_inferred_wait(&self) {
        let Some(last) = self.with_recording(|recording| recording.after.take()).flatten() else { return };
        let now = self.reader.read_soon(&last.view.root, last.view.limits.clone());
        let Some(now) = now.or_log("read the window for a recorded wait") else { return };
        self.with_recording(|recording| {
            if !recording.is_full()
                && let Some(wait) = waits::between(&last.view, &now, &recording.typed)
            {
                let mut line = Line { is_inferred: true, ..Line::new(wait) };
                if let Some(timeout) = waits::timeout_for(last.step_ended.elapsed()) {
                    line.set_timeout(timeout);
                }
                recording.lines.push(line);
            }
            // The coming step may fail, and leave none.
            recording.after = Some(LastReading { view: now, ..last });
        });
    }

    fn proof_finder<'a>(&'a self, recording: &'a Recording) -> Option<ProofFinder<'a>> {
        let now = self.reader.read_soon(recording.root.as_ref()?, Limits::default());
        let now = now.or_log("read the window for a proof")?;
        let judge = Judge { claims: self.claims, now, trail: self.trails.copy()? };
        Some(ProofFinder { judge, typed: &recording.typed })
    }

    /// Before a further action, which may wipe the sign, adds an `expect` if the app has plainly taken what was
    /// entered.
    fn prove_so_far(&self) {
        let has_set_controls = self.trails.of_recording().is_some_and(|trail| !trail.set_controls.is_empty());
        let is_due = self.with_recording(|recording| recording.is_unproved && !recording.is_full()) == Some(true);
        if !has_set_controls || !is_due {
            return;
        }
        let recording = self.with_recording(|recording| recording.clone()).unwrap_or_default();
        let Some(expect) = self.proof_finder(&recording).and_then(|finder| finder.plain_success()) else { return };
        self.with_recording(|recording| {
            recording.is_unproved = false;
            recording.add_proof(Line::new(expect));
        });
        self.trails.note_proof();
    }

    /// The timeout that the step needs, unless the default will do.
    fn timeout_for_replay(&self) -> Option<Duration> {
        let call = self.call;
        // The timeout of a wait is part of what was meant.
        if call.behaviour.waits() && call.options.timeout > Some(DEFAULT_TIMEOUT) {
            return call.options.timeout;
        }
        let took = call.began.elapsed();
        let is_slow = took > DEFAULT_TIMEOUT / 2 && call.behaviour.scope != Scope::NewWindow;
        if is_slow { Some(call.timeout.max(3 * took)) } else { None }
    }

    /// The step without what is good only for now: refs, ids of windows, processes, images and notifications.
    fn lasting_line(
        &self,
        trace: &Trace,
        reply: &Value,
        write: impl Fn(&mut Draft) -> Result<CommandLine>,
    ) -> Result<Line> {
        let steps = self.with_recording(|recording| recording.lines.len()).unwrap_or_default();
        let passwords = self.with_recording(|recording| recording.passwords.clone()).unwrap_or_default();
        let mut draft =
            Draft { windows: self.windows, trace, reply, step_number: steps + 1, passwords, remarks: Vec::new() };
        let mut command = write(&mut draft)?;
        self.with_recording(|recording| recording.passwords = draft.passwords);

        let mut remarks = Vec::new();
        let is_target =
            |argument: &&mut Argument| matches!(argument.kind, ArgumentKind::Target | ArgumentKind::TargetOrText);
        for target in command.arguments.iter_mut().filter(is_target) {
            let Some(traced) = trace.targets.iter().find(|traced| traced.given == target.value) else { continue };
            target.value.clone_from(&traced.selector);
            if traced.is_by_position {
                remarks.push("This goes by position, and holds only while the order does.".into());
            }
        }
        let is_temporary = |argument: &Argument| match argument.kind {
            ArgumentKind::ImageId => true,
            ArgumentKind::Target if is_ref(&argument.value) => true,
            _ => argument.is_free_text() && argument.value.contains(MARK),
        };
        if command.arguments.iter().any(is_temporary) {
            return Ok(Line::comment(format!("{MISSING} a `{}` that has no lasting form.", command.command)));
        }
        if self.call.audit.borrow().confirmed.is_some() {
            remarks.push("This asks for confirmation, in a replay too.".into());
        }
        if reply["route"] == json!(Route::Foreground) && !self.call.desktop.is_private {
            remarks.push("This needs --foreground, or a private desktop.".into());
        }
        remarks.extend(draft.remarks);
        Ok(Line { remarks, ..Line::new(command) })
    }

    /// Leaves a comment for a step that has failed after it was sent. Unless the app has ignored it, a replay without
    /// it would go another way, so the flow does not run until somebody has decided.
    fn add_failure(&self, trace: &Trace, error: &Error) {
        let target = trace.targets.first().map(|traced| format!(" {}", traced.selector)).unwrap_or_default();
        let step = format!("`{}{target}` failed with {}", self.call.audit.borrow().command, error.code);
        let remark = match error.code {
            Code::NoEffect => format!("Left out: {step}."),
            _ => format!("{MISSING} {step}, but may have reached the app. Write it here, or delete this line."),
        };
        self.with_recording(|recording| {
            if !recording.is_full() {
                recording.add(Line::comment(remark));
            }
        });
    }

    /// The main window that the step was in.
    fn root_of_step(&self, trace: &Trace) -> Option<Window> {
        if self.call.behaviour.scope == Scope::Desktop {
            return None;
        }
        if let Some(element) = &trace.element {
            return Some(element.view.root.clone());
        }
        let current = self.windows.current()?;
        self.windows.visible().or_log("list the windows")?.into_iter().find(|window| window.id == current)
    }

    /// The flags that take a replay from the window of the last step to that of this one.
    fn scope_flags(&self, trace: &Trace, root: Option<&Window>) -> Vec<Argument> {
        if self.call.behaviour.searches_titles {
            let window = trace.element.as_ref().map(|element| element.window()).or(root);
            return window.map(app_flag).into_iter().collect();
        }
        let Some(root) = root.filter(|_| self.call.behaviour.scope != Scope::NewWindow) else { return Vec::new() };
        let last = self.with_recording(|recording| recording.root.clone()).flatten();
        flags_to_reach(self.windows, root, last.as_ref(), &trace.typed)
    }

    fn reading_after_step(&self, root: &Window) -> Option<Arc<View>> {
        if self.call.behaviour.acts() {
            return self.call.session(|session| session.seen.clone());
        }
        self.reader.read_soon(root, Limits::default()).or_log("read the window after a recorded step")
    }

    fn add_step(&self, mut line: Line, trace: &Trace, reply: &Value) {
        let behaviour = self.call.behaviour;
        let root = self.root_of_step(trace);
        let scope_flags = self.scope_flags(trace, root.as_ref());
        let after = root.as_ref().and_then(|root| self.reading_after_step(root));
        let element = if root.is_some() { trace.element.as_ref() } else { None };
        let top = element.and_then(|element| element.lineage().last());
        let top = top.filter(|top| top.window().kind != WindowKind::Popup);
        if !behaviour.waits() {
            line.place =
                element.and_then(place_of_action).map(|place| Place { role: place.role, title: place.name.clone() });
        }
        line.role = element.map(|element| element.role);
        if behaviour.takes(ArgumentKind::TypedText) {
            line.field.clone_from(&trace.element);
        }
        self.with_recording(|recording| {
            if recording.is_full() {
                return;
            }
            if behaviour.acts() {
                recording.note_entered_values(&mut line);
            }
            // A reading does not wait for its window by itself.
            let wait = match &top {
                Some(top) if behaviour.reads_target() => waits::for_window(top, recording),
                _ => None,
            };
            if let Some(wait) = wait {
                recording.lines.push(Line { shared: scope_flags, ..Line::new(wait) });
            } else {
                line.shared.splice(..0, scope_flags);
            }
            recording.add(line);
            if behaviour.needs_proof(reply) {
                recording.is_unproved = true;
            } else if behaviour.purpose == Purpose::Proves {
                recording.is_unproved = false;
            }
            recording.root = root.or(recording.root.take());
            if top.is_some() || behaviour.scope == Scope::NewWindow {
                recording.front = top;
            }
            recording.after = after.map(|view| LastReading { view, step_ended: Instant::now() });
        });
    }
}
