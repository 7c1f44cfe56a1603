//! Waiting for whatever an action changes, and telling that from a clock's doing.

use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Deadline, Result, Traits};

use super::acting::Acting;
use super::observe::{Observed, QUIET_TIME};
use crate::desktop::call::POLL;
use crate::desktop::rewrites::is_written_again;
use crate::reply::acted::Effect;
use crate::tree::ambient::{Cause, TICK_TIME, may_tick};
use crate::tree::dialogs::{is_busy, is_message};
use crate::tree::diff::differences;
use crate::tree::view::{ElementRef, View};

/// How long an action gets to show any effect. Popovers have been seen to take 690 ms.
const SHOW_TIME: Duration = Duration::from_millis(750);

impl Acting<'_> {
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

    /// A message that the app has written since the last sending, and that reads as it did before.
    fn repeated_message(&self, view: &Arc<View>) -> Result<Option<ElementRef>> {
        let is_as_before = |message: &ElementRef| {
            is_message(message)
                && !message.text().is_empty()
                && !is_busy(message)
                && self.before.get(&message.id).is_some_and(|old| old.text() == message.text())
        };
        for message in view.all().filter(is_as_before) {
            if is_written_again(self.actor.reader, &message, self.work.sent_mark)? {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }

    /// Once `is_finished` holds of an app that has shown no change, the next reading is the last.
    fn watch_until(
        &mut self,
        step: &Arc<View>,
        mut is_finished: impl FnMut(&Self) -> Result<bool>,
    ) -> Result<Observed> {
        let patience = Deadline::after(self.lag.left() + SHOW_TIME);
        let mut is_first = true;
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
            // Such a message is the app's answer only if it comes at once. Later it may be any timer's.
            if std::mem::take(&mut is_first) && effect == Effect::Sent {
                self.work.repeated = self.repeated_message(&view).map_err(|error| self.qualify_error(error))?;
                is_last = self.work.repeated.is_some();
                // More may have come since the reading, such as the rest of that answer.
                if self.has_event_since_reading() {
                    continue;
                }
            }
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
