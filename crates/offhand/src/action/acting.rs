//! An action under way: sending it once, by the least intrusive route.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use offhand_core::{
    Action, Code, Deadline, Delivery, Error, Held, Input, Key, Limits, NodeId, Pixels, Result, Route, Window, WindowId,
    WindowOp,
};

use super::actor::{Actor, LongTextsRead};
use super::app_locks::AppLock;
use super::redraw::PixelsBefore;
use super::work::Work;
use crate::guard::question::{Concern, Question};
use crate::guard::strategy::{Alternatives, Strategy};
use crate::input::focus_guard::FocusGuard;
use crate::input::held::InputRequest;
use crate::tree::pixel_nodes::is_from_pixels;
use crate::tree::view::{ElementRef, View};

const ROUTES: [Route; 4] = [Route::Semantic, Route::Addressed, Route::Seat, Route::Foreground];
/// An action with one of these in its target or keys is meant to end its app.
const QUIT_WORDS: &[&str] = &["quit", "exit", "close", "ctrl+q", "ctrl+w", "alt+f4"];

fn log_delivery(strategy: &Strategy, route: Route, delivery: &Result<Delivery>) {
    let strategy = strategy.summary();
    match delivery {
        Ok(Delivery::Sent { .. }) => tracing::debug!(%route, %strategy, "sent"),
        Ok(Delivery::Declined(reason)) => tracing::debug!(%route, %strategy, "declined: {reason}"),
        Ok(Delivery::Unsuited) => tracing::debug!(%route, %strategy, "declined: its toolkit never takes this route"),
        Err(error) => tracing::debug!(%route, %strategy, "failed: {error:#}"),
    }
}

fn needs_foreground(what: &str, reason: &str) -> Error {
    let mut hint = "add --foreground, which borrows the person's pointer and focus".to_owned();
    if !cfg!(target_os = "macos") {
        hint += "; a private desktop needs neither: `offhand desktop start NAME`";
    }
    Error::new(Code::NeedsForeground, format!("cannot {what} in the background: {reason}"), hint)
}

/// An action under way.
pub(crate) struct Acting<'a> {
    pub actor: &'a Actor<'a>,
    /// The reading that the reply's changes are measured against.
    pub first: Arc<View>,
    /// The one that the action's effect is judged against, taken after all that prepares it.
    pub before: Arc<View>,
    /// The newest reading.
    pub latest: Arc<View>,
    /// The texts that are longer than `before` holds.
    pub long_texts: LongTextsRead,
    pub work: Work,
    /// Whether it acts on whole windows, which may well end their app.
    pub is_on_windows: bool,
    /// Whether something has reached the app that must not reach it twice.
    pub has_sent: bool,
    /// Set while a borrowed focus is not to be handed back between two steps.
    pub keeps_focus: bool,
    /// What has been approved and not yet sent.
    pub approved: Vec<Concern>,
    /// What it has needed an approval of its own for.
    pub confirmed: Vec<Concern>,
    /// The windows that were open as that was confirmed.
    pub windows_before: Vec<WindowId>,
    /// The pixels of what the app draws itself, if the target is or holds that.
    pub pixels_before: Option<PixelsBefore>,
    pub limits: Limits,
    /// How long what it presses may stay down.
    pub hold_time: Duration,
    pub focus_guard: Option<FocusGuard>,
    /// The most intrusive route that it has used.
    pub route: Option<Route>,
    /// Until when the toolkit is known to sit on what was sent.
    pub lag: Deadline,
    /// Whether `latest` may serve as the next look's reading.
    pub has_peeked: bool,
    pub lock: Option<AppLock<'a>>,
}

impl Drop for Acting<'_> {
    fn drop(&mut self) {
        if self.has_sent {
            // An approval that is left over is for something that was never sent, and so covers no follow-up.
            let sent: &[Concern] = if self.approved.is_empty() { &self.confirmed } else { &[] };
            self.actor.approver.note_approved(&self.first, &self.windows_before, sent);
        }
        if let Some(mut guard) = self.focus_guard.take()
            && self.route.is_some()
        {
            guard.check();
            guard.linger(self.actor.foreground_uses.clone());
        }
    }
}

impl Acting<'_> {
    /// Hands the focus back to the person if the app has taken it.
    pub fn restore_focus(&mut self) {
        if self.keeps_focus && self.route == Some(Route::Foreground) {
            return;
        }
        self.actor.held.adopt(&mut self.focus_guard);
        if let Some(guard) = &mut self.focus_guard {
            guard.check();
        }
    }

    pub fn note_sent(&mut self, route: Route) {
        self.has_sent = true;
        self.has_peeked = false;
        self.route = self.route.max(Some(route));
        self.work.begin(self.actor.call.timeout);
        self.actor.call.audit.borrow_mut().route = self.route;
    }

    /// Marks an error as unsafe to retry if anything has been sent, and names the app's death if that is its cause.
    pub fn qualify_error(&self, error: Error) -> Error {
        let may_have_died = matches!(error.code, Code::StaleRef | Code::WindowNotFound | Code::AppUnresponsive);
        if may_have_died && let Err(crash) = self.check_alive() {
            return crash;
        }
        if self.has_sent { error.after_sending() } else { error }
    }

    /// Runs what only prepares the action, such as scrolling or moving the focus, and may safely be done again.
    pub fn prepare<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let has_sent = self.has_sent;
        let approved = self.approved.clone();
        let outcome = work(self);
        self.has_sent = has_sent;
        self.approved = approved;
        outcome
    }

    /// Runs steps between which the window must not lose the focus, as an editor or a list would close with that.
    pub fn keeping_focus<T>(&mut self, steps: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let kept_focus = std::mem::replace(&mut self.keeps_focus, true);
        let outcome = steps(self);
        self.keeps_focus = kept_focus;
        self.restore_focus();
        outcome
    }

    /// Sends by no route beyond this one. False if none delivers, and nothing was sent.
    pub fn try_up_to(&mut self, last: Route, strategies: &[Strategy]) -> Result<bool> {
        match self.send_by(&ROUTES[..=last as usize], "", strategies) {
            Ok(()) => Ok(true),
            Err(error) if error.code == Code::ActionNotSupported => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Sends the action by the least intrusive route that delivers it. `what` says what it is, for an error.
    pub fn send(&mut self, what: &str, strategies: &[Strategy]) -> Result<()> {
        self.send_by(&ROUTES, what, strategies)
    }

    fn send_by(&mut self, routes: &[Route], what: &str, strategies: &[Strategy]) -> Result<()> {
        let outcome = self.actor.call.check_may_act().and_then(|()| self.try_routes(routes, what, strategies));
        self.restore_focus();
        outcome.map_err(|error| self.qualify_error(error))
    }

    /// What has yet to be approved in a strategy.
    fn concerns(&self, strategy: &Strategy, alternatives: Alternatives) -> Result<Vec<Concern>> {
        let mut views = vec![self.latest.clone()];
        // Looking at pixels alone is no way round what the tree tells.
        if self.limits.pixels == Pixels::Only {
            let limits = Limits { pixels: Pixels::Never, ..self.limits.clone() };
            views.push(self.actor.reader.read(&self.latest.root, limits)?);
        }
        let mut concerns = Vec::new();
        for view in views {
            for top in view.tops() {
                self.actor.restrictions.check_no_terminal(&top, strategy)?;
            }
            concerns.extend(self.actor.inspector.concerns(&view, strategy, alternatives)?);
        }
        concerns.retain(|concern| !self.approved.contains(concern));
        Ok(concerns)
    }

    /// Lets a strategy through, after confirmation if what it presses needs that.
    fn authorize(&mut self, strategy: &Strategy, alternatives: Alternatives) -> Result<()> {
        let approver = self.actor.approver;
        let concerns = self.concerns(strategy, alternatives)?;
        if !concerns.is_empty() && !approver.is_follow_up(&self.latest, &concerns) {
            tracing::debug!(concerns = concerns.len(), "needs confirmation");
            let question = Question::about(&self.latest, &concerns);
            if !approver.is_confirmed(&question)? {
                self.ask_person(&question)?;
                // Other clients have gone on meanwhile, so what was approved has to be what is there now.
                if self.concerns(strategy, alternatives)? != concerns {
                    let message = "the window changed while the person was asked";
                    return Err(Error::new(Code::StaleRef, message, "take a new snapshot"));
                }
            }
            self.confirmed.clone_from(&concerns);
            self.windows_before = self.actor.call.platform().windows()?.iter().map(|window| window.id).collect();
        }
        self.approved.extend(concerns);
        Ok(())
    }

    /// Releases the app while the person is asked, then takes it again and reads it.
    fn ask_person(&mut self, question: &Question) -> Result<()> {
        let locked_pid = self.lock.take().map(|lock| lock.pid);
        self.actor.approver.ask_person(question)?;
        if let Some(pid) = locked_pid {
            self.lock = Some(self.actor.lock_app(pid)?);
        }
        self.focus_guard = Some(self.actor.focus_guard(&self.latest.windows)?);
        self.latest = self.actor.reader.read(&self.latest.root, self.limits.clone())?;
        Ok(())
    }

    fn try_routes(&mut self, routes: &[Route], what: &str, strategies: &[Strategy]) -> Result<()> {
        let mut reason = "it has no action for that and no place on the screen".to_owned();
        let alternatives = if strategies.len() == 1 { Alternatives::None } else { Alternatives::Some };
        let mut is_authorized = vec![false; strategies.len()];
        for route in routes.iter().copied() {
            for (index, strategy) in strategies.iter().enumerate().filter(|(_, strategy)| strategy.goes_by(route)) {
                if route == Route::Foreground && !self.actor.gate.may_use_foreground()? {
                    return Err(needs_foreground(what, &reason));
                }
                if route == Route::Addressed && strategy.has_keys() && self.asks_for_real_keys(routes) {
                    continue;
                }
                if !is_authorized[index] {
                    self.authorize(strategy, alternatives)?;
                    is_authorized[index] = true;
                }
                self.actor.call.wait_for(&format!("the app to take the action by the {route} route"));
                self.work.sent_mark = self.actor.call.platform().pulse().mark();
                let delivery = self.deliver(strategy, route);
                log_delivery(strategy, route, &delivery);
                match delivery? {
                    Delivery::Sent { lag } => {
                        self.note_sent(route);
                        self.lag = Deadline::after(lag);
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

    fn asks_for_real_keys(&self, routes: &[Route]) -> bool {
        self.actor.call.options.foreground
            && routes.contains(&Route::Foreground)
            && self.actor.call.platform().may_lose_addressed_keys()
            && self.actor.gate.may_use_foreground().is_ok()
    }

    fn deliver(&self, strategy: &Strategy, route: Route) -> Result<Delivery> {
        match strategy {
            Strategy::Semantic(node, _) if is_from_pixels(node) => Ok(Delivery::Unsuited),
            Strategy::Semantic(node, action) => {
                self.actor.gate.permit()?.act(node, action, self.actor.call.next_deadline())
            }
            Strategy::Input(window, steps) => self.deliver_input(window, steps, route),
        }
    }

    fn deliver_input(&self, window: &Window, steps: &[Input], route: Route) -> Result<Delivery> {
        let actor = self.actor;
        let is_foreground = route == Route::Foreground;
        if matches!(steps.first(), Some(Input::Focus(node, _)) if is_from_pixels(node)) {
            return Ok(Delivery::declined("only a click gives the focus to what was read from pixels"));
        }
        let holds = |key| steps.contains(&Input::Down(Held::Key(key)));
        if is_foreground && (holds(Key::Enter) || holds(Key::Char(' '))) {
            return Ok(Delivery::declined("held on the real keyboard, it would repeat into whatever it opens"));
        }
        let permit = actor.gate.permit()?;
        if is_foreground {
            actor.gate.show_foreground_taken();
            actor.foreground_uses.fetch_add(1, Ordering::Relaxed);
        }
        let mut delivery = Delivery::Unsuited;
        let request =
            InputRequest { client: actor.call.client, window: window.id, steps, route, hold_time: self.hold_time };
        let sent = actor.held.send_and_track(&request, || {
            delivery = permit.input(window, steps, route)?;
            Ok(matches!(delivery, Delivery::Sent { .. }))
        });
        if is_foreground {
            actor.gate.show_foreground_returned();
        }
        // The back end does not know whether a pause or a cancellation has stopped it.
        if sent.as_ref().is_err_and(|error| error.code == Code::Paused) {
            actor.call.check_client_present().map_err(Error::after_sending)?;
        }
        sent?;
        Ok(delivery)
    }

    /// Sends a semantic action if the toolkit has it. False if it has not, and nothing was sent.
    pub fn try_action(&mut self, node: &NodeId, action: &Action) -> Result<bool> {
        self.try_up_to(Route::Semantic, &[Strategy::Semantic(node.clone(), action.clone())])
    }

    /// Sends keys or pointer input to a window, where there is no other strategy.
    pub fn send_input(&mut self, what: &str, window: &Window, steps: Vec<Input>) -> Result<()> {
        self.send(what, &[Strategy::Input(window.clone(), steps)])
    }

    /// The text field that has the focus, which may be in no reading.
    pub fn focused_field(&self, window: &Window) -> Result<Option<NodeId>> {
        self.actor.call.platform().focused_field(window, self.actor.call.next_deadline())
    }

    /// Reads again, before anything is sent, with an element that lies beyond the default limits.
    pub fn include(&mut self, element: &ElementRef) -> Result<Option<ElementRef>> {
        self.limits.required_rows.extend(element.required_rows());
        self.before = self.actor.reader.read(&self.before.root, self.limits.clone())?;
        self.first = self.before.clone();
        self.latest = self.before.clone();
        Ok(self.before.get(&element.id))
    }

    /// Asks for a change to a window.
    pub fn manage(&mut self, window: &Window, op: WindowOp) -> Result<()> {
        let permit = self.actor.gate.permit().map_err(|error| self.qualify_error(error))?;
        if op == WindowOp::Focus {
            if !self.actor.gate.may_use_foreground()? {
                return Err(needs_foreground("focus a window", "that moves the person's focus"));
            }
            self.focus_guard = None;
            self.actor.foreground_uses.fetch_add(1, Ordering::Relaxed);
        }
        permit.manage(window, op).map_err(|error| self.qualify_error(error))?;
        self.note_sent(if op == WindowOp::Focus { Route::Foreground } else { Route::Semantic });
        Ok(())
    }

    /// Runs a script in a window's page.
    pub fn script(&mut self, element: &ElementRef, expression: &str) -> Result<serde_json::Value> {
        self.actor.restrictions.check_script(element, expression)?;
        let value = self.actor.gate.permit()?.script(element.window(), expression)?;
        self.note_sent(Route::Semantic);
        Ok(value)
    }

    /// An error if the app has died during the action.
    pub fn check_alive(&self) -> Result<()> {
        if self.is_on_windows {
            return Ok(());
        }
        let description: String = {
            let audit = self.actor.call.audit.borrow();
            [&audit.target, &audit.detail].into_iter().flatten().map(|text| text.to_lowercase()).collect()
        };
        let may_quit = QUIT_WORDS.iter().any(|word| description.contains(word));
        self.actor.exits.check_exit(self.before.root.pid, may_quit)
    }
}
