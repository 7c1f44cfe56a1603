//! After an action is sent: waiting for the app to settle, and reading its target back.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use offhand_core::{Code, Deadline, Error, Limits, Recall, Result, Role, Route, Traits, Window, quote};

use super::acting::Acting;
use super::work::is_empty_page;
use crate::desktop::call::POLL;
use crate::reply::acted::Effect;
use crate::tree::ambient::TICK_TIME;
use crate::tree::view::{ElementRef, TreeForm, View};

/// An app has settled once it has sent no event for this long.
pub(super) const QUIET_TIME: Duration = Duration::from_millis(25);
/// An app that never falls quiet is read after this long all the same.
const MAX_SETTLE_TIME: Duration = Duration::from_millis(300);
/// How long a control gets to reach its intended state, and a new window to show its content.
pub(crate) const VERIFY_TIME: Duration = Duration::from_secs(2);
/// How often a reading is taken again because a window has opened or closed during it.
const MAX_REREADS: usize = 2;

/// What reading a control back has shown.
pub(crate) enum ReadBack {
    Holds,
    /// It is as it was, which this describes.
    Unchanged(String),
    /// It is in neither the old state nor the intended one.
    Other(String),
    /// It cannot be read back, as when it has gone.
    Unknown,
}

impl ReadBack {
    /// For a control that has not reached the intended state, and shows this text.
    pub fn miss(before: &ElementRef, now: &ElementRef) -> Self {
        let shown = quote(now.text());
        if now.value == before.value { Self::Unchanged(shown) } else { Self::Other(shown) }
    }
}

/// What was seen of an action.
pub(crate) struct Observed {
    pub effect: Effect,
    /// The reading that has shown it.
    pub view: Arc<View>,
}

impl Observed {
    pub fn verified(view: Arc<View>) -> Self {
        Self { effect: Effect::Verified, view }
    }
}

impl Acting<'_> {
    /// Reads again, and takes that as how things were before the action.
    pub fn reset_baseline(&mut self) -> Result<Arc<View>> {
        self.before = self.look()?;
        Ok(self.before.clone())
    }

    /// Waits for the app to fall quiet, and reads it. Its window may have closed.
    pub fn look(&mut self) -> Result<Arc<View>> {
        if !std::mem::take(&mut self.has_peeked) || self.has_event_since_reading() {
            self.settle_and_read()?;
        }
        Ok(self.latest.clone())
    }

    /// The same, where a look follows. That takes this reading, unless something is sent or happens in between.
    pub fn peek(&mut self) -> Result<Arc<View>> {
        self.settle_and_read()?;
        // A borrowed focus is handed back in between, at which a field may change.
        self.has_peeked = self.route != Some(Route::Foreground);
        Ok(self.latest.clone())
    }

    fn settle_and_read(&mut self) -> Result<()> {
        self.actor.call.wait_for("the app to settle and answer a reading");
        self.await_computed();
        let limit = Deadline::after(self.lag.left() + MAX_SETTLE_TIME);
        self.look_once(limit)?;
        // An app that has sent an event meanwhile may have been read half as it was and half as it is.
        if self.has_event_since_reading() && self.latest.all().any(|element| element.has(Traits::WEB)) {
            self.look_once(limit)?;
        }
        Ok(())
    }

    pub(super) fn has_event_since_reading(&self) -> bool {
        let pulse = self.actor.call.platform().pulse();
        pulse.wait_for_event(self.before.root.pid, self.latest.mark, Deadline::after(Duration::ZERO))
    }

    /// Waits for the app to fall quiet, where a reading is not needed.
    pub fn await_quiet(&mut self) {
        self.await_computed();
        self.await_last_event(Deadline::after(MAX_SETTLE_TIME));
    }

    /// The time that the app computes for is not taken from that which it gets to answer.
    fn await_computed(&mut self) {
        let began = Instant::now();
        while self.is_computing() {
            self.restore_focus();
        }
        let deadline = &self.actor.call.app_deadline;
        deadline.set(deadline.get().later_by(began.elapsed()));
    }

    fn await_last_event(&mut self, limit: Deadline) {
        let pulse = self.actor.call.platform().pulse();
        let pid = self.before.root.pid;
        while pulse.wait_for_event(pid, pulse.mark(), self.lag.at_least(QUIET_TIME).min(limit)) && !limit.passed() {
            self.restore_focus();
        }
        self.restore_focus();
    }

    fn look_once(&mut self, limit: Deadline) -> Result<()> {
        self.await_last_event(limit);
        let deadline = self.actor.call.next_deadline().at_least(VERIFY_TIME / 2);
        let limits = Limits { recall: Recall::InAction, ..self.limits.clone() };
        let read_until =
            |deadline| self.actor.reader.read_until(&self.before.root, limits.clone(), TreeForm::Distilled, deadline);
        let reading = match read_until(deadline) {
            // The app answers, and waiting for its work has left too little time for what that has brought.
            Err(error) if error.code == Code::Timeout => read_until(Deadline::after(self.actor.call.timeout)),
            reading => reading,
        };
        self.latest = match reading {
            Ok(view) => view,
            Err(error) if error.code == Code::WindowNotFound => {
                self.check_alive()?;
                self.before.closed()
            }
            Err(error) => return Err(self.qualify_error(error)),
        };
        Ok(())
    }

    /// After an action on whole windows, reads the one that it has opened, and tells only of that.
    pub fn read_opened_window(&mut self, opened: &Window) -> Result<Arc<View>> {
        self.before = View::of(opened.clone(), Vec::new());
        self.first = self.before.clone();
        self.observe(VERIFY_TIME, |_| Ok(true))
    }

    /// Looks until `done` holds of a reading that nothing has disturbed, or for as long as `patience`.
    pub fn observe(
        &mut self,
        patience: Duration,
        mut done: impl FnMut(&Arc<View>) -> Result<bool>,
    ) -> Result<Arc<View>> {
        let pulse = self.actor.call.platform().pulse();
        let pid = self.before.root.pid;
        let patience = Deadline::after(self.lag.left() + patience.min(self.actor.call.timeout.max(TICK_TIME)));
        let content_time = Deadline::after(VERIFY_TIME);
        let mut rereads = 0;
        loop {
            let view = self.look()?;
            let mark = pulse.mark();
            let is_done = done(&view).map_err(|error| self.qualify_error(error))?;
            let awaits_content = !content_time.passed() && self.has_unfilled_window(&view) || self.is_at_work(&view);
            if rereads < MAX_REREADS && self.is_outdated(&view)? {
                rereads += 1;
                continue;
            }
            if !awaits_content && (is_done || patience.passed() || view.windows.is_empty()) {
                return Ok(view);
            }
            pulse.wait(pid, mark, patience.at_least(QUIET_TIME).at_most(POLL / 2));
        }
    }

    /// Whether a window shows no content yet, and was not like that before the action.
    fn has_unfilled_window(&self, view: &Arc<View>) -> bool {
        // Where the window that it belongs to has no tree, a dialog will get none either.
        let root_has_tree = view.top_of(view.root.id).is_some_and(|root| !root.has(Traits::FROM_PIXELS));
        let lacks_content = |top: &ElementRef| {
            top.blank.is_some() || top.has(Traits::FROM_PIXELS) && (root_has_tree || top.parts().next().is_none())
        };
        let lacked_tree = |top: &ElementRef| {
            let old = self.before.top_of(top.window().id);
            old.is_some_and(|old| old.blank.is_some() || old.has(Traits::FROM_PIXELS))
        };
        let is_new_empty_page = |page: ElementRef| is_empty_page(&page) && self.before.get(&page.id).is_none();
        view.tops().any(|top| lacks_content(&top) && top.role != Role::Menu && !lacked_tree(&top))
            || view.all().any(is_new_empty_page)
    }

    /// A dialog may have opened or closed while its app was too busy to answer.
    fn is_outdated(&self, view: &View) -> Result<bool> {
        let ids = |windows: &[Window]| windows.iter().map(|window| window.id).collect::<HashSet<_>>();
        Ok(ids(&self.actor.windows.family_of(&view.root)?) != ids(&view.windows))
    }

    /// Reads the target back until it is in the intended state.
    pub fn verify(
        &mut self,
        target: &ElementRef,
        mut check: impl FnMut(&ElementRef) -> Result<ReadBack>,
    ) -> Result<Observed> {
        let mut read_back = ReadBack::Unknown;
        let view = self.observe(VERIFY_TIME, |view| {
            read_back = match view.get(&target.id) {
                Some(now) => check(&now)?,
                None => ReadBack::Unknown,
            };
            Ok(matches!(read_back, ReadBack::Holds | ReadBack::Unknown))
        })?;

        let title = self.actor.presenter.element(target).title();
        match read_back {
            ReadBack::Holds => Ok(Observed::verified(view)),
            ReadBack::Unknown if self.has_app_ended(&view)? => {
                let message = format!("the app ended before {title} could be read back");
                Err(Error::new(Code::AppError, message, "run `windows`"))
            }
            ReadBack::Unknown => {
                tracing::debug!("the target cannot be read back");
                Ok(self.compare(view))
            }
            ReadBack::Unchanged(state) => {
                let hint = "the app refused or ignored it; take a snapshot";
                Err(Error::new(Code::NoEffect, format!("{title} is still {state}"), hint))
            }
            ReadBack::Other(state) => {
                let hint = "the app altered what was sent; keep that, or send something that it accepts";
                Err(Error::new(Code::Mismatch, format!("{title} is now {state}"), hint))
            }
        }
    }

    fn has_app_ended(&self, view: &View) -> Result<bool> {
        Ok(view.windows.is_empty() && self.actor.windows.visible()?.iter().all(|window| window.pid != view.root.pid))
    }
}
