//! Gives the person their focus back when an action, or the app after it, has taken it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use offhand_core::{Deadline, LogError, Platform, Result, UserState, Window, WindowId, WindowKind, WindowOp};
use parking_lot::Mutex;

/// How long the window manager gets to return the focus.
const RETURN_TIME: Duration = Duration::from_secs(1);
/// How long a reply waits for a new window to claim the focus.
const LATE_CLAIM: Duration = Duration::from_millis(200);
/// How long after an action a new window of the app is still its doing.
const LINGER_TIME: Duration = Duration::from_secs(5);
/// How often to look while the window manager is waited for, which may send no event.
const RAISE_POLL: Duration = Duration::from_millis(10);
const FOCUS_POLL: Duration = Duration::from_millis(20);

/// An earlier action's guard may still be watching, and be the first to see what a later action has caused.
static LAST_RETURN: Mutex<Option<FocusReturn>> = Mutex::new(None);

/// The app that the focus was taken back from, and when.
#[derive(Clone, Copy)]
struct FocusReturn {
    pid: u32,
    time: Instant,
}

/// Which of the app's windows the focus is taken back from.
#[derive(Clone, Copy, PartialEq)]
enum TakeFrom {
    AnyWindow,
    NewWindows,
}

/// Watches the focus over one action.
pub(crate) struct FocusGuard {
    platform: Arc<dyn Platform>,
    before: UserState,
    began: Instant,
    /// Where the person works. None if they have no window, or work in the one that is acted on.
    persons_window: Option<Window>,
    /// The windows that are not new.
    known_windows: Vec<WindowId>,
    /// The windows that lay over the person's already.
    above: Vec<WindowId>,
    /// The app. None while one is being launched.
    pub pid: Option<u32>,
    /// Whether the focus has left the person's window.
    pub taken: bool,
}

/// The windows that come after this one in a list that goes from back to front.
fn over<'a>(all: &'a [Window], window: &Window) -> impl Iterator<Item = &'a Window> {
    let id = window.id;
    all.iter().skip_while(move |other| other.id != id).skip(1)
}

impl FocusGuard {
    /// `family` are the windows that are acted on. Without `watch` the guard does nothing.
    pub fn new(platform: Arc<dyn Platform>, all: &[Window], family: &[Window], watch: bool) -> Result<Self> {
        let before = platform.user_state()?;
        let focused = all.iter().find(|window| Some(window.id) == before.focus);
        let persons_window = match focused {
            Some(focused) if watch && family.iter().all(|window| window.id != focused.id) => Some(focused.clone()),
            _ => None,
        };
        let above = persons_window.iter().flat_map(|window| over(all, window)).map(|window| window.id).collect();
        Ok(Self {
            platform,
            before,
            began: Instant::now(),
            persons_window,
            known_windows: all.iter().map(|window| window.id).collect(),
            above,
            pid: family.first().map(|window| window.pid),
            taken: false,
        })
    }

    /// Returns the focus if the app has it. False if that failed.
    pub fn check(&mut self) -> bool {
        let is_back = self.take_back(TakeFrom::AnyWindow).or_log("return the focus").unwrap_or(false);
        self.taken |= LAST_RETURN.lock().is_some_and(|last| Some(last.pid) == self.pid && last.time > self.began);
        is_back
    }

    /// The same at the end of an action. A window that has just opened may ask for the focus a moment later.
    /// With `uncovers`, the person's window is raised again if the app's has come over it.
    pub fn last_check(&mut self, uncovers: bool) -> bool {
        let may_claim_late = self.persons_window.is_some() && self.has_opened_window();
        let deadline = Deadline::after(if may_claim_late { LATE_CLAIM } else { Duration::ZERO });
        loop {
            let mark = self.platform.pulse().mark();
            let is_back = self.check();
            if self.taken || deadline.passed() || !self.platform.pulse().wait(0, mark, deadline) {
                if uncovers {
                    // The window may have closed.
                    self.uncover().or_log("raise the person's window");
                }
                return is_back;
            }
        }
    }

    /// Another process may show a dialog for the app, as a portal does.
    fn is_apps_window(&self, window: &Window, all: &[Window]) -> bool {
        let owner = |window: &&Window| all.iter().find(|other| Some(other.id) == window.owner);
        let mut owners = std::iter::successors(Some(window), owner).take(all.len());
        window.kind != WindowKind::Popup && owners.any(|window| Some(window.pid) == self.pid)
    }

    fn has_opened_window(&self) -> bool {
        let all = self.platform.windows().or_log("list the windows").unwrap_or_default();
        all.iter().any(|window| self.is_apps_window(window, &all) && !self.known_windows.contains(&window.id))
    }

    /// Whether the person's window has the focus, and one of the app's has come over it.
    fn is_covered(&self, persons_window: &Window) -> Result<bool> {
        let all = self.platform.windows()?;
        let covers = |window: &Window| {
            self.is_apps_window(window, &all)
                && !window.pinned
                && !window.minimized
                && !self.above.contains(&window.id)
                && window.bounds.intersect(persons_window.bounds).is_some()
        };
        let is_active = all.iter().any(|window| window.id == persons_window.id && window.active);
        Ok(is_active && over(&all, persons_window).any(covers))
    }

    /// Raises the person's window again, if the app has put one of its own over it and left them the focus.
    fn uncover(&self) -> Result<()> {
        let Some(persons_window) = &self.persons_window else { return Ok(()) };
        if !self.is_covered(persons_window)? {
            return Ok(());
        }
        tracing::debug!("the app has covered the person's window");
        self.focus(persons_window)?;
        let deadline = Deadline::after(RETURN_TIME);
        let pulse = self.platform.pulse();
        while self.is_covered(persons_window)? && !deadline.passed() {
            pulse.wait(0, pulse.mark(), deadline.at_most(RAISE_POLL));
        }
        Ok(())
    }

    #[expect(clippy::disallowed_methods, reason = "the person gets their focus back even during a pause")]
    fn focus(&self, window: &Window) -> Result<()> {
        self.platform.manage(window, WindowOp::Focus)
    }

    /// False if the app has the focus and keeps it.
    fn take_back(&mut self, from: TakeFrom) -> Result<bool> {
        let Some(persons_window) = &self.persons_window else { return Ok(true) };
        let now = self.platform.user_state()?;
        if now.focus == Some(persons_window.id) {
            return Ok(true);
        }
        let all = self.platform.windows()?;
        let Some(focused) = all.iter().find(|window| Some(window.id) == now.focus) else { return Ok(true) };

        let is_new = !self.known_windows.contains(&focused.id);
        let is_of_app = self.pid.map_or(is_new, |pid| pid == focused.pid || self.is_apps_window(focused, &all));
        let by_app = is_of_app && (is_new || from == TakeFrom::AnyWindow);
        let by_person = !is_new && now.pointer != self.before.pointer && focused.bounds.contains(now.pointer);
        let has_closed = all.iter().all(|window| window.id != persons_window.id);
        if !by_app || by_person || has_closed {
            // The person has gone elsewhere, and that is where to return to from now on.
            tracing::debug!(by_app, by_person, has_closed, "the focus has moved, and is left there");
            self.before = now;
            self.persons_window = if by_app { None } else { Some(focused.clone()) };
            return Ok(true);
        }

        self.taken = true;
        *LAST_RETURN.lock() = Some(FocusReturn { pid: self.pid.unwrap_or(focused.pid), time: Instant::now() });
        self.known_windows.push(focused.id);
        tracing::debug!(app = %focused.app, "the app has taken the person's focus");
        self.focus(persons_window)?;
        self.await_focus(persons_window.id)
    }

    /// Whether the window gets the focus in time.
    fn await_focus(&self, window: WindowId) -> Result<bool> {
        let deadline = Deadline::after(RETURN_TIME);
        loop {
            let mark = self.platform.pulse().mark();
            let has_focus = self.platform.user_state()?.focus == Some(window);
            if has_focus || deadline.passed() {
                return Ok(has_focus);
            }
            self.platform.pulse().wait(0, mark, deadline.at_most(FOCUS_POLL));
        }
    }

    /// Keeps watching for a dialog that opens after the action has been answered, until the foreground is used again.
    pub fn linger(mut self, foreground_uses: Arc<AtomicU64>) {
        if self.persons_window.is_none() {
            return;
        }
        let uses_before = foreground_uses.load(Ordering::Relaxed);
        let watch = move || {
            let deadline = Deadline::after(LINGER_TIME);
            while !deadline.passed() {
                let mark = self.platform.pulse().mark();
                if foreground_uses.load(Ordering::Relaxed) != uses_before {
                    return;
                }
                if self.take_back(TakeFrom::NewWindows).or_log("return the focus from a late window").is_none() {
                    return;
                }
                let has_event = self.platform.pulse().wait(0, mark, deadline);
                if !has_event {
                    return;
                }
            }
        };
        // Without the thread a late dialog keeps the focus, as it would without offhand.
        std::thread::Builder::new().name("focus".into()).spawn(watch).or_log("watch for a late window");
    }
}
