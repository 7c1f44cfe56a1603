//! After an action is sent: waiting for the app to settle, and seeing what has come of it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use offhand_core::{Code, Deadline, Error, Limits, Recall, Result, Role, Route, Traits, Window, quote};

use super::acting::Acting;
use super::work::is_empty_page;
use crate::desktop::call::POLL;
use crate::reply::acted::Effect;
use crate::tree::ambient::{Cause, TICK_TIME, may_tick};
use crate::tree::diff::differences;
use crate::tree::view::{ElementRef, TreeForm, View};

/// An app has settled once it has sent no event for this long.
const QUIET_TIME: Duration = Duration::from_millis(25);
/// An app that never falls quiet is read after this long all the same.
const MAX_SETTLE_TIME: Duration = Duration::from_millis(300);
/// How long an action gets to show any effect. Popovers have been seen to take 690 ms.
const SHOW_TIME: Duration = Duration::from_millis(750);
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
        if self.peeked.take().is_none_or(|mark| self.has_event_since(mark)) {
            self.settle_and_read()?;
        }
        Ok(self.latest.clone())
    }

    /// The same, where a look follows. That takes this reading, unless something is sent or happens in between.
    pub fn peek(&mut self) -> Result<Arc<View>> {
        let mark = self.settle_and_read()?;
        // A borrowed focus is handed back in between, at which a field may change.
        self.peeked = if self.route == Some(Route::Foreground) { None } else { Some(mark) };
        Ok(self.latest.clone())
    }

    /// Gives the moment at which the reading began.
    fn settle_and_read(&mut self) -> Result<u64> {
        self.actor.call.wait_for("the app to settle and answer a reading");
        self.await_computed();
        let limit = Deadline::after(self.lag.left() + MAX_SETTLE_TIME);
        let mark = self.look_once(limit)?;
        // An app that has sent an event meanwhile may have been read half as it was and half as it is.
        if self.has_event_since(mark) && self.latest.all().any(|element| element.has(Traits::WEB)) {
            return self.look_once(limit);
        }
        Ok(mark)
    }

    fn has_event_since(&self, mark: u64) -> bool {
        self.actor.call.platform().pulse().wait_for_event(self.before.root.pid, mark, Deadline::after(Duration::ZERO))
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

    /// Gives the moment at which the reading began.
    fn look_once(&mut self, limit: Deadline) -> Result<u64> {
        self.await_last_event(limit);
        let mark = self.actor.call.platform().pulse().mark();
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
        Ok(mark)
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

    fn cause(&self, before: &Arc<View>, after: &Arc<View>) -> Cause {
        self.actor.call.desktop.tickers.lock().cause(&differences(before, after))
    }

    /// Whether something has changed that a reading does not hold: pixels, or the rest of a long text.
    fn has_changed_unread(&self, after: &Arc<View>) -> bool {
        self.pixels_before.as_ref().is_some_and(|before| before.has_changed(self.actor))
            || !self.long_texts.digests.is_empty() && self.long_texts.digests != self.actor.long_texts(after).digests
    }

    /// The effect that this reading shows, together with it.
    pub fn compare(&self, after: Arc<View>) -> Observed {
        Observed { effect: self.effect(&after), view: after }
    }

    /// Whether the action has changed anything, as opposed to a clock or nothing at all.
    pub fn effect(&self, after: &Arc<View>) -> Effect {
        let has_changed =
            self.work.was_seen || self.cause(&self.before, after) == Cause::Action || self.has_changed_unread(after);
        if has_changed { Effect::Changed } else { Effect::Sent }
    }

    /// Watches what may be a clock for longer than one takes to tick, and notes which elements have.
    fn watch_for_ticks(&mut self, first: &Arc<View>) -> Result<Arc<View>> {
        let changed = |before: &Arc<View>, after: &Arc<View>| -> Vec<(ElementRef, ElementRef)> {
            let pairs = differences(before, after).into_iter().filter_map(|(old, new)| old.zip(new));
            pairs.filter(|(old, new)| may_tick(old, new)).collect()
        };
        let suspects = changed(&self.before, first);
        let ticks =
            |suspect: &ElementRef, view: &Arc<View>| changed(first, view).into_iter().find(|(old, _)| old == suspect);
        let last =
            self.observe(TICK_TIME, |view| Ok(suspects.iter().all(|(_, suspect)| ticks(suspect, view).is_some())))?;
        let mut tickers = self.actor.call.desktop.tickers.lock();
        for (old, suspect) in &suspects {
            match ticks(suspect, &last) {
                Some((_, now)) => tickers.learn(&now, true),
                None => tickers.learn(old, false),
            }
        }
        Ok(last)
    }

    /// Waits for any change, for an action that has no intended state to read back.
    pub fn watch(&mut self) -> Result<Observed> {
        self.watch_after(&self.before.clone())
    }

    /// The same after a later step, whose effect is what has changed since the step before it too.
    pub fn watch_after(&mut self, step: &Arc<View>) -> Result<Observed> {
        self.watch_until(step, |_| Ok(false))
    }

    /// Waits for any change, but only until the app has caught up, unless the action may have given it a command. That
    /// may be answered later, by a timer or a server. `may_be_command` is asked only if nothing has changed so far.
    pub fn watch_input(&mut self, may_be_command: impl Fn(&Self) -> Result<bool>) -> Result<Observed> {
        let mut is_command = None;
        self.watch_until(&self.before.clone(), |acting| {
            if is_command.is_none() {
                is_command = Some(may_be_command(acting).map_err(|error| acting.qualify_error(error))?);
            }
            Ok(is_command == Some(false) && acting.has_caught_up())
        })
    }

    fn has_caught_up(&self) -> bool {
        // What another process draws or lays out is not done when the window's own sleeps.
        let is_foreign = |element: ElementRef| element.has(Traits::WEB | Traits::FROM_PIXELS);
        let call = self.actor.call;
        self.lag.passed()
            && !self.latest.all().any(is_foreign)
            && call.platform().has_caught_up(&self.before.root, call.next_deadline())
    }

    /// Once `is_finished` holds of an app that has shown no change, the next reading is the last.
    fn watch_until(
        &mut self,
        step: &Arc<View>,
        mut is_finished: impl FnMut(&Self) -> Result<bool>,
    ) -> Result<Observed> {
        let patience = Deadline::after(self.lag.left() + SHOW_TIME);
        let mut is_last = false;
        loop {
            let mark = self.actor.call.platform().pulse().mark();
            let mut view = self.observe(Duration::ZERO, |_| Ok(true))?;
            if self.cause(&self.before, &view) == Cause::Unknown {
                view = self.watch_for_ticks(&view)?;
            }
            if self.find_opened_window()? {
                return Ok(Observed { effect: Effect::Changed, view: self.look()? });
            }
            let effect = self.effect(&view);
            let is_new =
                Arc::ptr_eq(&self.before, step) || self.work.was_seen || self.cause(step, &view) == Cause::Action;
            let is_over = effect == Effect::Changed && is_new || patience.passed() || is_last;
            if is_over && !self.awaits_promise(&view) || view.windows.is_empty() {
                return Ok(Observed { effect, view });
            }
            is_last = !is_over && is_finished(self)?;
            if !is_last {
                let next_look = patience.at_least(QUIET_TIME).at_most(POLL / 2);
                self.actor.call.platform().pulse().wait_for_event(view.root.pid, mark, next_look);
            }
        }
    }
}
