//! One call's input on its way, from taking the route to giving it back.

use std::time::{Duration, Instant};

use offhand_backend::input::{Step, Stop};
use offhand_core::{Deadline, Error, LogError, Pulse, Result, Route, Window, WindowOp};
use parking_lot::Mutex;

use crate::atspi::{Atspi, TreeReader};
use crate::display::Display;
use crate::input_session::{InputSession, InputTarget, Obstacle};
use crate::toolkits::Toolkit;
use crate::wait;

/// How long an app gets to react to one thing that it was sent, such as reporting the focus that it was given.
pub(super) const REACTION_TIME: Duration = Duration::from_secs(1);

/// What one input has to know of earlier ones.
#[derive(Default)]
pub(crate) struct InputHistory {
    pub(super) last_click: Mutex<Option<Instant>>,
    /// The window that has lost the keyboard so that its field commits, and whose focus has yet to leave that field.
    pub(super) deactivated: Mutex<Option<Window>>,
}

/// The parts of the back end that input needs.
#[derive(Clone, Copy)]
pub(crate) struct InputContext<'a> {
    pub display: &'a Display,
    pub atspi: &'a Atspi,
    pub trees: &'a TreeReader,
    pub pulse: &'a Pulse,
    pub history: &'a InputHistory,
}

pub(super) struct InputSender<'a> {
    pub cx: InputContext<'a>,
    pub session: &'a mut dyn InputSession,
    pub window: &'a Window,
    pub toolkit: &'static Toolkit,
    pub route: Route,
    pub deadline: Deadline,
    /// Set while the window has yet to be made to believe that it has the keyboard.
    pub activates_late: bool,
    /// Whether the app is given time to become idle after each key. One that once did not is not waited for again.
    pub awaits_idle: bool,
}

/// Does something on a route under the lock for input, or gives the reason why the route is closed.
pub(super) fn with_sender<T>(
    cx: InputContext,
    target: InputTarget,
    deadline: Deadline,
    work: impl FnOnce(&mut InputSender) -> Result<T>,
) -> Result<Result<T, Obstacle>> {
    let InputTarget { window, toolkit, route, .. } = target;
    cx.display.with_session(&target, deadline, |session| {
        let awaits_idle = toolkit.input.defers_shortcuts;
        let mut sender =
            InputSender { cx, session, window, toolkit, route, deadline, activates_late: false, awaits_idle };
        let outcome = work(&mut sender);
        let finished = sender.finish(outcome.is_err());
        finished.and(outcome).map_err(|error| if sender.session.has_sent() { error.after_sending() } else { error })
    })
}

/// What blocked a step, if anything did.
pub(super) fn obstacle_in(step: Step<Error>) -> Result<Option<Obstacle>> {
    match step {
        Ok(()) => Ok(None),
        Err(Stop::Blocked(obstacle)) => Ok(Some(obstacle)),
        Err(Stop::Failed(error)) => Err(error),
    }
}

impl InputSender<'_> {
    pub fn has_popup(&self) -> Result<bool> {
        self.cx.display.has_popup(self.window.pid)
    }

    /// Waits for the app, for this long at most.
    pub fn until(&self, time: Duration, holds: impl FnMut() -> bool) -> bool {
        wait::until(self.cx.pulse, self.deadline.at_most(time), holds)
    }

    /// Has a page that is not on screen bring its tree up to date.
    pub fn wake_tree(&self) -> Result<()> {
        self.cx.trees.wake(self.cx.display, self.window, self.deadline)
    }

    /// Makes the window believe that it has the keyboard.
    pub fn activate(&mut self) -> Step<Error> {
        self.activates_late = false;
        self.cx.history.deactivated.lock().take_if(|deactivated| deactivated.id == self.window.id);
        let mut obstacle = self.session.activate(self.deadline)?;
        if obstacle.is_none() && self.is_left_inactive()? {
            tracing::debug!("a popup has left the window inactive, so it gets the keyboard anew");
            self.session.deactivate(self.deadline)?;
            obstacle = self.session.activate(self.deadline)?;
        }
        self.ping_by_bus()?;
        obstacle.map_or(Ok(()), |obstacle| Err(Stop::Blocked(obstacle)))
    }

    fn is_left_inactive(&self) -> Result<bool> {
        Ok(self.toolkit.input.popups_deactivate
            && self.route == Route::Seat
            && !self.cx.atspi.has_active_window(self.window.pid, self.deadline)?
            && !self.has_popup()?)
    }

    /// Waits for an app that the display cannot ping.
    pub fn ping_by_bus(&self) -> Result<()> {
        if self.toolkit.input.pings_by_bus {
            self.cx.atspi.ping(self.window.pid, self.deadline.at_least(REACTION_TIME))?;
        }
        Ok(())
    }

    /// Sends input that only prepares the action, which may therefore still go another way.
    pub fn without_counting(&mut self, send: impl FnOnce(&mut dyn InputSession) -> Result<()>) -> Result<()> {
        let had_sent = self.session.has_sent();
        send(self.session)?;
        self.session.set_sent(had_sent);
        Ok(())
    }

    fn finish(&mut self, has_failed: bool) -> Result<()> {
        if self.route == Route::Addressed && self.has_popup().or_log("look for an open menu") == Some(true) {
            self.session.keep_active();
        }
        let keeps_holding = self.session.is_holding() && !has_failed;
        self.session.finish(has_failed)?;
        if self.route == Route::Foreground && self.window.minimized && !keeps_holding {
            self.cx.display.manage(self.window, WindowOp::Minimize)?;
        }
        Ok(())
    }
}
