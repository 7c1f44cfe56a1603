//! One call of one command: who has made it, what the profile allows it, and how much time it has.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use offhand_core::{Code, Deadline, Error, Frame, InstalledApp, Platform, Result, Window};

use super::session::Session;
use super::stages::Stages;
use super::state::DesktopState;
use super::trace::Trace;
use crate::behaviour::Behaviour;
use crate::ipc::options::{MAX_TIMEOUT, Options};
use crate::ipc::protocol::Answer;
use crate::policy::apps::AppNames;
use crate::policy::rules::{Policy, denied};
use crate::policy::{audit, pause};

/// How often to look when no event says to. Toolkits drop events, and some never send any.
pub(crate) const POLL: Duration = Duration::from_millis(200);
/// What one look gets even when the command's time is nearly up.
pub(crate) const LAST_LOOK: Duration = Duration::from_millis(500);

/// Puts a question to the person through the client. None if the client cannot.
pub(crate) type AskPerson<'a> = &'a (dyn Fn(&str, Deadline) -> Option<Answer> + Sync);

/// What one attempt of [`Call::retry`] gives.
///
/// - `Ok(Ok(value))`: it is done.
/// - `Ok(Err((error, pid)))`: not yet. It is tried again once that process or the desktop sends an event.
///   `pid` is 0 while no process is known. The error is reported if the time runs out.
/// - `Err(error)`: it has failed, and is not tried again.
pub(crate) type Attempt<T> = Result<Result<T, (Error, u32)>>;

/// Who calls, and how.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub client: &'a str,
    pub options: &'a Options,
    /// Whether it is an MCP client, which may have no other way to the machine.
    pub is_confined: bool,
    /// Set once the client has gone.
    pub cancelled: &'a Arc<AtomicBool>,
    /// Whether the client has offered to put questions to the person.
    pub can_ask: bool,
    pub ask: AskPerson<'a>,
}

/// What is called.
pub(crate) struct Invocation {
    pub command: &'static str,
    pub behaviour: Behaviour,
    /// What it gets unless the caller has set one.
    pub timeout: Duration,
}

pub(crate) struct Call<'a> {
    caller: Caller<'a>,
    pub desktop: &'a DesktopState,
    pub behaviour: Behaviour,
    /// While the profile is broken this is one that allows nothing.
    pub policy: Arc<Policy>,
    pub profile_error: Option<Error>,

    pub began: Instant,
    pub timeout: Duration,
    pub deadline: Deadline,
    /// The deadline of calls into apps. It moves on when the person or a long job has taken time.
    pub app_deadline: Cell<Deadline>,
    /// How long it has waited for its turn in an app, which does not count against its timeout.
    pub queue_time: Cell<Duration>,
    pub stages: RefCell<Stages>,

    /// What the audit log is to say of it.
    pub audit: RefCell<audit::Entry>,
    /// The last listing of the windows, and when it ended.
    pub window_list: RefCell<Option<(Instant, Vec<Window>)>>,
    /// Set while the command is being recorded.
    pub trace: RefCell<Option<Trace>>,
}

impl<'a> std::ops::Deref for Call<'a> {
    type Target = Caller<'a>;

    fn deref(&self) -> &Caller<'a> {
        &self.caller
    }
}

fn policy_for(desktop: &DesktopState, options: &Options) -> Result<Arc<Policy>> {
    let active = desktop.policies.policy()?;
    match &options.profile {
        Some(own) => Policy::clone(&active).narrowed(own.clone()).map(Arc::new),
        None => Ok(active),
    }
}

impl<'a> Call<'a> {
    pub fn new(desktop: &'a DesktopState, caller: Caller<'a>, invocation: &Invocation) -> Self {
        let policy = policy_for(desktop, caller.options);
        let timeout = caller.options.timeout.unwrap_or(invocation.timeout).min(MAX_TIMEOUT);
        let deadline = Deadline::after(timeout);
        let audit = audit::Entry {
            client: caller.client.into(),
            command: invocation.command.into(),
            desktop: if desktop.is_private { std::env::var("OFFHAND_DESKTOP").ok() } else { None },
            ..audit::Entry::default()
        };
        Self {
            caller,
            desktop,
            behaviour: invocation.behaviour,
            profile_error: policy.as_ref().err().cloned(),
            policy: policy.unwrap_or_else(|_| Arc::new(Policy::closed())),
            began: Instant::now(),
            timeout,
            deadline,
            app_deadline: Cell::new(deadline),
            queue_time: Cell::default(),
            stages: RefCell::default(),
            audit: audit.into(),
            window_list: RefCell::default(),
            trace: RefCell::default(),
        }
    }

    /// For looking. Whatever changes something goes through a `Permit`, and clippy refuses any other use.
    pub fn platform(&self) -> &dyn Platform {
        &*self.desktop.platform
    }

    pub fn session<T>(&self, with: impl FnOnce(&mut Session) -> T) -> T {
        self.desktop.sessions.with(self.client, with)
    }

    /// The deadline for the next call into an app.
    pub fn next_deadline(&self) -> Deadline {
        self.app_deadline.get().at_least(LAST_LOOK)
    }

    /// Gives a long job this much time from now, unless the caller has set a timeout.
    pub fn extend_deadline(&self, time: Duration) {
        if self.options.timeout.is_none() {
            self.app_deadline.set(Deadline::after(time));
        }
    }

    /// Notes what is waited for from now on, for the message of a timeout.
    pub fn wait_for(&self, awaited: &str) {
        self.stages.borrow_mut().enter(awaited, Instant::now());
    }

    pub fn check_paused(&self) -> Result<()> {
        if pause::is_paused(&self.desktop.home) { Err(pause::paused_error()) } else { Ok(()) }
    }

    pub fn check_client_present(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(Code::Timeout, "the call was cancelled", "call again"));
        }
        Ok(())
    }

    /// Fails once the client has gone or the person has paused, so that nothing more is done or awaited.
    pub fn check_cancelled(&self) -> Result<()> {
        self.check_client_present()?;
        self.check_paused()
    }

    /// Refuses any action that the person has ruled out altogether.
    pub fn check_may_act(&self) -> Result<()> {
        self.check_cancelled()?;
        if !self.policy.is_read_only() {
            return Ok(());
        }
        let audit = self.audit.borrow();
        let target = audit.target.as_ref().map(|target| format!(" {target}")).unwrap_or_default();
        Err(denied(format!("the profile is read-only; this would have been: {}{target}", audit.command)))
    }

    /// Whether this client may know of an app at all.
    pub fn may_see(&self, app: AppNames) -> bool {
        if !self.policy.allows(app) {
            return false;
        }
        if !self.is_confined || self.policy.names(app) {
            return true;
        }
        let starts_it = |entry: &InstalledApp| app.fit(entry.package.as_ref().unwrap_or(&entry.program));
        let is_terminal = || self.desktop.installed().iter().any(|entry| entry.terminal && starts_it(entry));
        !Policy::is_shell(app) && !is_terminal()
    }

    /// A window's pixels, through which nothing shows of an app that this client may not see.
    pub fn capture(&self, window: &Window) -> Result<Frame> {
        self.platform().capture_without(window, &|other| !self.may_see(AppNames::of(other)), self.next_deadline())
    }

    /// Tries until it works or `deadline` passes, looking again whenever the app sends an event.
    pub fn retry<T>(&self, deadline: Deadline, mut attempt: impl FnMut() -> Attempt<T>) -> Result<T> {
        let mut last_obstacle: Option<Error> = None;
        let queue_time_before = self.queue_time.get();
        loop {
            self.check_cancelled()?;
            let mark = self.platform().pulse().mark();
            let began = Instant::now();
            let (obstacle, pid) = match attempt() {
                Ok(Ok(done)) => return Ok(done),
                Ok(Err(obstacle)) => obstacle,
                // The last look was cut short, which says nothing new.
                Err(error) if was_cut_short(&error, began) => return Err(last_obstacle.unwrap_or(error)),
                Err(error) => return Err(error),
            };
            if last_obstacle.is_none_or(|last| last.message != obstacle.message) {
                tracing::debug!(code = %obstacle.code, "not yet");
                self.stages.borrow_mut().note_obstacle(&obstacle.message);
            }
            let deadline = deadline.later_by(self.queue_time.get() - queue_time_before);
            if deadline.passed() {
                return Err(obstacle);
            }
            // An app that floods events is read for at most half of the time.
            let earliest = deadline.at_most(began.elapsed().min(POLL));
            self.platform().pulse().wait(pid, mark, deadline.at_most(POLL.max(began.elapsed())));
            std::thread::sleep(earliest.left());
            last_obstacle = Some(obstacle);
        }
    }
}

fn was_cut_short(error: &Error, began: Instant) -> bool {
    error.code == Code::Timeout || error.code == Code::AppUnresponsive && began.elapsed() < 2 * LAST_LOOK
}
