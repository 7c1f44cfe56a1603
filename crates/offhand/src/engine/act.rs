//! The one action path: resolve, wait until ready, send once, settle, verify, diff.

use std::fmt::{self, Display};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use offhand_core::{
    Action, Code, Deadline, Delivery, Error, Held, Input, Key, LaunchSpec, Limits, NodeId, Pixels, Result, Role, Route,
    States, Traits, Window, WindowOp,
};
use serde::{Deserialize, Serialize};

use super::diff::differences;
use super::focus::FocusGuard;
use super::reach::Concern;
use super::redraw::Before;
use super::sight::is_sighted;
use super::view::{At, View};
use super::{Context, Engine, POLL, Search, scope};
use crate::element::{Change, Element, write_changes};
use crate::overlay::Note;

/// An app has settled once it has sent no event for this long.
const QUIET: Duration = Duration::from_millis(25);
/// An app that never falls quiet is read after this long all the same.
const RESTLESS: Duration = Duration::from_millis(300);
/// How long an action gets to show any effect. Popovers have been seen to take 690 ms.
const SHOW_TIME: Duration = Duration::from_millis(750);
/// How long a control gets to reach its intended state, and a new window to show its content.
const VERIFY_TIME: Duration = Duration::from_secs(2);

/// What was seen of an action's effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// The control's intended state was read back.
    Verified,
    /// The app changed.
    Changed,
    /// It was sent, and nothing was seen.
    Sent,
}

/// The outcome of an action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Acted {
    /// What was done, such as `clicked`.
    pub did: String,
    /// The element that was hit.
    pub target: Element,
    /// What was seen of the effect.
    pub effect: Effect,
    /// The most intrusive route that any part of it took.
    pub route: Route,
    /// False if the person's pointer or keyboard focus was moved, even if it was put back.
    pub undisturbed: bool,
    /// What changed in the snapshot.
    pub changes: Vec<Change>,
    /// How many more elements changed than `changes` has room for.
    #[serde(default)]
    pub changes_omitted: usize,
    /// What else to know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Display for Acted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: ", self.did, self.target.title())?;
        self.effect.serialize(&mut *f)?;
        if self.route == Route::Foreground {
            f.write_str(", in the foreground")?;
        }
        writeln!(f, "{}", self.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default())?;
        // That a verified target has changed goes without saying.
        let is_own = |change: &Change| {
            [&change.before, &change.after]
                .iter()
                .all(|side| side.as_ref().is_some_and(|side| side.reference == self.target.reference))
        };
        let news = self.changes.iter().filter(|change| self.effect != Effect::Verified || !is_own(change));
        write_changes(f, news, self.changes_omitted)
    }
}

/// One way to do an action. The first that is delivered is the only one.
pub(crate) enum Way {
    Semantic(NodeId, Action),
    Input(Window, Vec<Input>),
}

/// What reading a control back has shown.
pub(crate) enum Check {
    Holds,
    /// It is as it was, which this describes.
    Unchanged(String),
    /// It is in neither the old state nor the intended one.
    Other(String),
    /// It cannot be read back, as when it has gone.
    Unknown,
}

fn needs_foreground(what: &str, reason: &str) -> Error {
    let hint = "add --foreground, which borrows the person's pointer and focus";
    Error::new(Code::NeedsForeground, format!("cannot {what} in the background: {reason}"), hint)
}

/// Holds one app for one action.
struct AppLock<'a>(&'a Engine, u32);

impl Drop for AppLock<'_> {
    fn drop(&mut self) {
        self.0.busy.lock().remove(&self.1);
        self.0.freed.notify_all();
    }
}

/// An action under way.
pub(crate) struct Acting<'a> {
    cx: &'a Context<'a>,
    /// The reading that the action's changes are told against.
    before: Arc<View>,
    /// The newest reading.
    latest: Arc<View>,
    /// What has been approved and not yet sent.
    approved: Vec<Concern>,
    /// The pixels of what the app draws itself, if the target is or holds that.
    pub drawn: Option<Before>,
    pub limits: Limits,
    /// How long what it presses may stay down.
    pub hold_time: Duration,
    guard: Option<FocusGuard>,
    route: Option<Route>,
    /// Until when the toolkit is known to sit on what was sent.
    lag: Deadline,
    lock: Option<AppLock<'a>>,
}

impl<'a> Context<'a> {
    fn lock_app(&self, pid: u32) -> Result<AppLock<'a>> {
        let mut busy = self.engine.busy.lock();
        self.engine.freed.wait_while_until(&mut busy, |busy| busy.contains(&pid), self.renewed.get().instant());
        match busy.insert(pid) {
            true => Ok(AppLock(self.engine, pid)),
            false => Err(Error::new(Code::Timeout, "another client's action in this app has not ended", "try again")),
        }
    }

    fn guard(&self, family: &[Window]) -> Result<FocusGuard> {
        FocusGuard::new(self.engine.platform.clone(), &self.all_windows()?, family, !self.engine.private)
    }

    fn acting(&'a self, before: &Arc<View>, lock: Option<AppLock<'a>>) -> Result<Acting<'a>> {
        let (guard, lag) = (Some(self.guard(&before.windows)?), Deadline::after(Duration::ZERO));
        Ok(Acting {
            cx: self,
            before: before.clone(),
            limits: before.limits.clone(),
            guard,
            route: None,
            lag,
            latest: before.clone(),
            approved: Vec::new(),
            drawn: None,
            hold_time: super::holds::USUAL,
            lock,
        })
    }

    /// Waits until the target exists and can be operated, and holds its app from the reading on.
    pub fn begin(&'a self, search: &mut Search) -> Result<(Acting<'a>, At)> {
        self.begin_with(self.pid_for(&search.target), || {
            Ok(self.attempt(search)?.and_then(|at| match self.obstacle(&at) {
                Some(obstacle) => Err((obstacle, at.window().pid)),
                None => Ok(at),
            }))
        })
    }

    /// The same for the scope's front dialog or window, which `pick` may narrow down.
    pub fn begin_in_scope(
        &'a self,
        limits: &Limits,
        pick: impl Fn(At) -> Result<Result<At>>,
    ) -> Result<(Acting<'a>, At)> {
        self.begin_with(
            || self.scope_now().ok().map(|window| window.pid),
            || {
                let window = match self.scope_now() {
                    Err(error) if self.scope_may_come(&error) => return Ok(Err((error, 0))),
                    window => window?,
                };
                let front = self.read(&window, limits.clone())?.front().ok_or_else(|| scope::closed(&window))?;
                let ready = pick(front)?.and_then(|at| self.obstacle(&at).map_or(Ok(at), Err));
                Ok(ready.map_err(|obstacle| (obstacle, window.pid)))
            },
        )
    }

    fn begin_with(
        &'a self,
        pid: impl Fn() -> Option<u32>,
        mut attempt: impl FnMut() -> super::resolve::Attempt<At>,
    ) -> Result<(Acting<'a>, At)> {
        let (at, lock) = self.retry(self.deadline, || {
            let lock = pid().map(|pid| self.lock_app(pid)).transpose()?;
            Ok(attempt()?.and_then(|at| match lock {
                Some(lock) if lock.1 == at.view.root.pid => Ok((at, lock)),
                // The window came between the two looks.
                _ => Err((Error::new(Code::Timeout, "the window has only just opened", "try again"), 0)),
            }))
        })?;
        self.note_baseline(&at.view);
        self.trace_beginning(&at);
        self.aim_at(&at);
        self.show_target(&at, &self.all_windows()?);
        let mut acting = self.acting(&at.view, Some(lock))?;
        acting.drawn = Before::of(self, &at);
        Ok((acting, at))
    }

    /// Starts an app, and reads its window once that has come to rest.
    pub fn launch(&'a self, spec: &LaunchSpec) -> Result<(Acting<'a>, At)> {
        let spec = &self.check_launch(spec)?;
        let mut guard = self.guard(&[])?;
        let launched = self.platform_to_act().launch(spec, self.deadline);
        guard.check();
        let (id, all) = (launched?, self.windows()?);
        let gone = || {
            Error::new(
                Code::AppError,
                "the app closed its window at once, or the profile hides it",
                "run `windows` to see what is open",
            )
        };
        let window = self.make_current(all.iter().find(|window| window.id == id).ok_or_else(gone)?, &all);
        guard.pid = Some(window.pid);
        let before = View::of(window, Vec::new());
        let mut acting = self.acting(&before, None)?;
        (acting.guard, acting.route) = (Some(guard), Some(Route::Semantic));
        // A web page fills in long after its window is there.
        let mut last = acting.look()?;
        let view = acting.observe(2 * VERIFY_TIME, |view| {
            let changes = differences(&std::mem::replace(&mut last, view.clone()), view);
            let loading = view.all().any(|at| at.role == Role::Document && at.is(States::BUSY));
            Ok(!loading && changes.iter().all(|(old, new)| old.is_some() && new.is_some()))
        })?;
        acting.before = view.clone();
        Ok((acting, view.top_of(view.root.id).ok_or_else(gone)?))
    }

    /// Starts an action on whole windows, which needs no answer from their app.
    pub fn begin_on_windows(&'a self, windows: &[Window]) -> Result<(Acting<'a>, At)> {
        let none = || Error::internal("no window to act on");
        let view = View::of_windows(windows.first().ok_or_else(none)?, windows);
        let target = view.top_of(view.root.id).ok_or_else(none)?;
        self.aim_at(&target);
        self.trace_beginning(&target);
        Ok((self.acting(&view, None)?, target))
    }
}

impl Acting<'_> {
    /// The reading with which the action began.
    pub fn before(&self) -> &Arc<View> {
        &self.before
    }

    fn mend_focus(&mut self) {
        self.cx.engine.holds.adopt(&mut self.guard);
        self.guard.as_mut().map(FocusGuard::check);
    }

    /// Marks an error as unsafe to retry if anything has been sent.
    pub fn blame(&self, error: Error) -> Error {
        if self.route.is_some() { error.after_sending() } else { error }
    }

    /// Sends the action by the least intrusive route that delivers it. `what` says what it is, for an error.
    pub fn send(&mut self, what: &str, ways: &[Way]) -> Result<()> {
        let outcome = self.cx.check_may_act().and_then(|()| self.try_routes(what, ways));
        self.mend_focus();
        outcome.map_err(|error| self.blame(error))
    }

    /// What has yet to be approved in a way.
    fn concerns(&self, way: &Way, alone: bool) -> Result<Vec<Concern>> {
        let mut views = vec![self.latest.clone()];
        // Looking at pixels alone is no way round what the tree tells.
        if self.limits.pixels == Pixels::Only {
            views.push(self.cx.read(&self.latest.root, Limits { pixels: Pixels::Never, ..self.limits.clone() })?);
        }
        let mut concerns: Vec<Concern> = Vec::new();
        for view in views {
            view.tops().try_for_each(|top| self.cx.check_no_terminal(&top, way))?;
            concerns.extend(self.cx.concerns(&view, way, alone)?);
        }
        concerns.retain(|concern| !self.approved.contains(concern));
        Ok(concerns)
    }

    /// Lets a way through, after confirmation if what it reaches needs that.
    fn authorize(&mut self, way: &Way, alone: bool) -> Result<()> {
        let cx = self.cx;
        let concerns = self.concerns(way, alone)?;
        let mut what: Vec<&str> = concerns.iter().map(|concern| concern.what.as_str()).collect();
        what.dedup();
        let question = format!(
            "{} in {} ({})",
            what.join(" or "),
            offhand_core::quote(&self.latest.root.title),
            offhand_core::escape(&self.latest.root.app)
        );
        if !concerns.is_empty() && !cx.confirmed_by_agent(&question)? {
            // Other clients go on meanwhile, so what was approved has to be what is there afterwards.
            let held = self.lock.take().map(|lock| lock.1);
            cx.ask_person(&question)?;
            self.lock = held.map(|pid| cx.lock_app(pid)).transpose()?;
            self.guard = Some(cx.guard(&self.latest.windows)?);
            self.latest = cx.read(&self.latest.root, self.limits.clone())?;
            if self.concerns(way, alone)? != concerns {
                return Err(Error::new(
                    Code::StaleRef,
                    "the window changed while the person was asked",
                    "take a new snapshot",
                ));
            }
        }
        self.approved.extend(concerns);
        cx.log_beginning()
    }

    fn try_routes(&mut self, what: &str, ways: &[Way]) -> Result<()> {
        let (cx, mut reason) = (self.cx, "it has no action for that and no place on the screen".to_owned());
        let mut cleared = vec![false; ways.len()];
        for route in [Route::Semantic, Route::Addressed, Route::Seat, Route::Foreground] {
            for (way, cleared) in ways
                .iter()
                .zip(&mut cleared)
                .filter(|(way, _)| matches!(way, Way::Semantic(..)) == (route == Route::Semantic))
            {
                if route == Route::Foreground && !cx.foreground_is_open()? {
                    return Err(needs_foreground(what, &reason));
                }
                if !std::mem::replace(cleared, true) {
                    self.authorize(way, ways.len() == 1)?;
                }
                match self.deliver(way, route)? {
                    Delivery::Sent { lag } => {
                        (self.route, self.lag) = (self.route.max(Some(route)), Deadline::after(lag));
                        cx.record.borrow_mut().route = self.route;
                        self.approved.clear();
                        return Ok(());
                    }
                    Delivery::Declined(why) => reason = why,
                    Delivery::Unsuited => {}
                }
            }
        }
        Err(Error::unsupported(
            format!("cannot {what}: {reason}"),
            "try `key`, `menu`, or `click --at` on what a `shot` shows",
        ))
    }

    fn deliver(&self, way: &Way, route: Route) -> Result<Delivery> {
        let (cx, borrows) = (self.cx, route == Route::Foreground);
        match way {
            Way::Semantic(node, _) if is_sighted(node) => Ok(Delivery::Unsuited),
            Way::Input(_, steps) if matches!(steps.first(), Some(Input::Focus(node)) if is_sighted(node)) => {
                Ok(Delivery::declined("only a click gives the focus to what was read from pixels"))
            }
            Way::Semantic(node, action) => cx.platform_to_act().act(node, action, cx.call_deadline()),
            Way::Input(_, steps)
                if borrows
                    && [Key::Enter, Key::Char(' ')].iter().any(|key| steps.contains(&Input::Down(Held::Key(*key)))) =>
            {
                Ok(Delivery::declined("held on the real keyboard, it would repeat into whatever it opens"))
            }
            Way::Input(window, steps) => {
                borrows.then(|| cx.show(Note::Foreground(Some(cx.engine.way_to_pause(&cx.policy)))));
                cx.engine.borrows.fetch_add(borrows.into(), Ordering::Relaxed);
                let mut delivery = Delivery::Unsuited;
                let sent = cx.engine.holds.around((cx.client, self.hold_time), (window.id, steps, route), || {
                    delivery = cx.platform_to_act().input(window, steps, route, cx.call_deadline())?;
                    Ok(matches!(delivery, Delivery::Sent { .. }))
                });
                borrows.then(|| cx.show(Note::Foreground(None)));
                sent.map(|()| delivery)
            }
        }
    }

    /// Sends a semantic action if the toolkit has it. False if it has not, and nothing was sent.
    pub fn offer(&mut self, node: &NodeId, action: &Action) -> Result<bool> {
        match self.send("", &[Way::Semantic(node.clone(), action.clone())]) {
            Err(error) if error.code == Code::ActionNotSupported => Ok(false),
            sent => sent.map(|()| true),
        }
    }

    /// Reads again, before anything is sent, with an element that lies beyond the usual limits.
    pub fn include(&mut self, at: &At) -> Result<Option<At>> {
        self.limits.pins.extend(at.pins());
        self.before = self.cx.read(&self.before.root, self.limits.clone())?;
        self.latest = self.before.clone();
        Ok(self.before.get(&at.id))
    }

    /// Asks for a change to a window.
    pub fn manage(&mut self, window: &Window, op: WindowOp) -> Result<()> {
        self.cx.check_may_act().and_then(|()| self.cx.log_beginning()).map_err(|error| self.blame(error))?;
        if op == WindowOp::Focus {
            if !self.cx.foreground_is_open()? {
                return Err(needs_foreground("focus a window", "that moves the person's focus"));
            }
            self.guard = None;
            self.cx.engine.borrows.fetch_add(1, Ordering::Relaxed);
        }
        self.cx.platform_to_act().manage(window, op).map_err(|error| self.blame(error))?;
        self.route = self.route.max(Some(if op == WindowOp::Focus { Route::Foreground } else { Route::Semantic }));
        self.cx.record.borrow_mut().route = self.route;
        Ok(())
    }

    /// Runs a script in a window's page.
    pub fn script(&mut self, at: &At, expression: &str) -> Result<serde_json::Value> {
        self.cx.check_script(at, expression)?;
        let value = self.cx.platform_to_act().script(at.window(), expression, self.cx.call_deadline())?;
        self.route = Some(Route::Semantic);
        Ok(value)
    }

    /// What lies over the middle of an element in a page, and would take a person's click.
    pub fn cover(&self, at: &At) -> Result<Option<At>> {
        let Some(point) = at.spot().filter(|_| at.has(Traits::ORDERED) && !at.window().minimized) else {
            return Ok(None);
        };
        let chain = self.cx.platform().node_at(at.window(), point, self.cx.call_deadline())?;
        let around = |hit: &NodeId| at.labelled_by.contains(hit) || at.native_path().any(|(above, _)| above == hit);
        if chain.contains(&at.id)
            || chain.first().is_none_or(around)
            || chain.iter().any(|hit| at.labelled_by.contains(hit))
        {
            return Ok(None);
        }
        // Text in a wrapper has no element of its own to be named by.
        let within =
            |wrapper: &NodeId| at.view.all().find(|inner| inner.native_path().any(|(above, _)| above == wrapper));
        Ok(chain.iter().find_map(|hit| at.view.get(hit).or_else(|| within(hit))).filter(|cover| cover != at))
    }

    /// Waits for the app to fall quiet, and reads it. Its window may have closed.
    pub fn look(&mut self) -> Result<Arc<View>> {
        let (pulse, pid) = (self.cx.platform().pulse(), self.before.root.pid);
        let limit = Deadline::after(self.lag.left() + RESTLESS);
        while pulse.wait(pid, pulse.mark(), self.lag.at_least(QUIET).min(limit)) && !limit.passed() {
            self.mend_focus();
        }
        self.mend_focus();
        match self.cx.read_as(
            &self.before.root,
            self.limits.clone(),
            false,
            self.cx.call_deadline().at_least(VERIFY_TIME / 2),
        ) {
            Err(error) if error.code == Code::WindowNotFound => self.latest = self.before.closed(),
            view => self.latest = view.map_err(|error| self.blame(error))?,
        }
        Ok(self.latest.clone())
    }

    /// After an action on whole windows, reads the one that it has opened, and tells only of that.
    pub fn read_beside(&mut self, opened: &Window) -> Result<Arc<View>> {
        self.before = View::of(opened.clone(), Vec::new());
        self.observe(VERIFY_TIME, |_| Ok(true))
    }

    /// Looks until `done` holds of a reading that nothing has disturbed, or for as long as `patience`.
    pub fn observe(
        &mut self,
        patience: Duration,
        mut done: impl FnMut(&Arc<View>) -> Result<bool>,
    ) -> Result<Arc<View>> {
        let (pulse, pid) = (self.cx.platform().pulse(), self.before.root.pid);
        let patience = Deadline::after(self.lag.left() + patience.min(self.cx.timeout.max(SHOW_TIME)));
        let before = self.before.clone();
        let was_sighted = |top: &At| before.top_of(top.window().id).is_some_and(|old| old.has(Traits::SIGHTED));
        let (content_time, mut second_looks) = (Deadline::after(VERIFY_TIME), 2);
        loop {
            let view = self.look()?;
            let mark = pulse.mark();
            let done = done(&view).map_err(|error| self.blame(error))?;
            let was_blank = |top: &At| self.before.top_of(top.window().id).is_some_and(|old| old.blank.is_some());
            // Where the window that it belongs to has no tree, a dialog will get none either.
            let has_tree = view.top_of(view.root.id).is_some_and(|root| !root.has(Traits::SIGHTED));
            let is_bare = |top: &At| {
                top.blank.is_some() || top.has(Traits::SIGHTED) && (has_tree || top.parts().next().is_none())
            };
            let unready = !content_time.passed()
                && view
                    .tops()
                    .any(|top| is_bare(&top) && top.role != Role::Menu && !was_blank(&top) && !was_sighted(&top));
            // A dialog may have opened or closed while its app was too busy to answer.
            let ids =
                |windows: &[Window]| windows.iter().map(|window| window.id).collect::<std::collections::HashSet<_>>();
            let outdated = second_looks > 0 && ids(&self.cx.family_of(&view.root)?) != ids(&view.windows);
            second_looks -= i32::from(outdated);
            if !outdated && !unready && (done || patience.passed() || view.windows.is_empty()) {
                return Ok(view);
            }
            if !outdated {
                pulse.wait(pid, mark, patience.at_least(QUIET).at_most(POLL / 2));
            }
        }
    }

    /// Reads the target back until it is in the intended state.
    pub fn verify(&mut self, target: &At, mut check: impl FnMut(&At) -> Result<Check>) -> Result<(Effect, Arc<View>)> {
        let mut outcome = Check::Unknown;
        let view = self.observe(VERIFY_TIME, |view| {
            outcome = view.get(&target.id).map_or(Ok(Check::Unknown), |now| check(&now))?;
            Ok(matches!(outcome, Check::Holds | Check::Unknown))
        })?;
        let title = self.cx.element(target).title();
        match outcome {
            Check::Holds => Ok((Effect::Verified, view)),
            Check::Unknown
                if view.windows.is_empty() && self.cx.windows()?.iter().all(|window| window.pid != view.root.pid) =>
            {
                Err(Error::new(
                    Code::AppError,
                    format!("the app ended before {title} could be read back"),
                    "run `windows`",
                ))
            }
            Check::Unknown => Ok((self.effect(&view), view)),
            Check::Unchanged(state) => Err(Error::new(
                Code::NoEffect,
                format!("{title} is still {state}"),
                "the app refused or ignored it; take a snapshot",
            )),
            Check::Other(state) => Err(Error::new(
                Code::Mismatch,
                format!("{title} is now {state}"),
                "the app altered what was sent; keep that, or send something that it accepts",
            )),
        }
    }

    pub fn effect(&self, after: &Arc<View>) -> Effect {
        let redrawn = || self.drawn.as_ref().is_some_and(|before| before.has_changed(self.cx));
        if !differences(&self.before, after).is_empty() || redrawn() { Effect::Changed } else { Effect::Sent }
    }

    /// Waits for any change, for an action that has no intended state to read back.
    pub fn watch(&mut self) -> Result<(Effect, Arc<View>)> {
        self.watch_after(&self.before.clone())
    }

    /// The same after a later step, whose effect is what has changed since the step before it too.
    pub fn watch_after(&mut self, step: &Arc<View>) -> Result<(Effect, Arc<View>)> {
        let before = self.before.clone();
        let differs = |view: &Arc<View>| [&before, step].iter().all(|earlier| !differences(earlier, view).is_empty());
        let (cx, drawn) = (self.cx, self.drawn.take());
        let redrawn = || Arc::ptr_eq(&before, step) && drawn.as_ref().is_some_and(|before| before.has_changed(cx));
        let view = self.observe(SHOW_TIME, |view| Ok(differs(view) || redrawn()))?;
        self.drawn = drawn;
        Ok((self.effect(&view), view))
    }

    /// Ends the action.
    pub fn report(mut self, did: &str, target: &At, (effect, after): (Effect, Arc<View>)) -> Acted {
        let (changes, changes_omitted) = self.cx.changes(&differences(&self.before, &after));
        self.cx.aim_at(target);
        // Pixels show that something has happened, and never that a control is in a state.
        let effect = if effect == Effect::Verified && target.sight.is_some() { self.effect(&after) } else { effect };
        let now = after.get(&target.id).filter(|now| now.name == target.name);
        now.iter().filter(|_| effect == Effect::Verified).for_each(|now| self.cx.learn(now));
        let target = self.cx.element(now.as_ref().unwrap_or(target));
        let (back, route) =
            (self.guard.as_mut().is_none_or(FocusGuard::last_check), self.route.unwrap_or(Route::Semantic));
        let taken = self.guard.as_ref().is_some_and(|guard| guard.taken);
        let borrowed = route == Route::Foreground && !self.cx.engine.private;
        let note = match (back, taken && !borrowed) {
            (false, _) => Some("the app has taken the person's focus, and it could not be handed back"),
            (_, true) => Some("the app took the person's focus, which was handed back"),
            _ => None,
        };
        self.cx.session(|session| session.seen = Some(after));
        let (did, undisturbed, note) = (did.to_owned(), !taken && !borrowed, note.map(String::from));
        Acted { did, target, effect, route, undisturbed, changes, changes_omitted, note }
    }
}

impl Drop for Acting<'_> {
    fn drop(&mut self) {
        if let Some(mut guard) = self.guard.take().filter(|_| self.route.is_some()) {
            guard.check();
            guard.linger(self.cx.engine.borrows.clone());
        }
    }
}
