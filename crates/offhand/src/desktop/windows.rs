//! Which window a command means. The answer never depends on where the person's focus is.

use std::time::{Duration, Instant};

use offhand_core::{Code, Error, Monitor, Result, Window, WindowId, WindowKind, quote};

use super::call::Call;
use super::presenter::Presenter;
use super::privacy::Privacy;
use crate::policy::apps::AppNames;
use crate::reply::window::WindowInfo;
use crate::text::names;
use crate::tree::selector::{Target, numbered, prefer};

/// How long a look waits for a window that it names, which may belong to an app that has just been started.
const LATE_WINDOW: Duration = Duration::from_secs(1);
/// Of an app with more windows than this, only the front ones are read as a row begins.
const MAX_MAIN_WINDOWS: usize = 4;
/// Less than any app takes to answer with a window.
const LISTING_LIFETIME: Duration = Duration::from_micros(500);

/// A window and those that belong to it, each after its owner.
pub(crate) fn family(all: &[Window], root: WindowId) -> Vec<Window> {
    let mut family: Vec<Window> = all.iter().filter(|window| window.id == root).cloned().collect();
    let mut next = 0;
    while let Some(owner) = family.get(next).map(|window| window.id) {
        family.extend(all.iter().filter(|window| window.owner == Some(owner) && window.id != root).cloned());
        next += 1;
    }
    family
}

/// The window that this one belongs to, or itself. Apps can make owners go in a circle.
pub(crate) fn head<'a>(all: &'a [Window], window: &'a Window) -> &'a Window {
    let owner = |window: &&Window| all.iter().find(|other| Some(other.id) == window.owner);
    std::iter::successors(Some(window), owner).take(16).last().unwrap_or(window)
}

pub(crate) fn closed(window: &Window) -> Error {
    Error::new(
        Code::WindowNotFound,
        format!("the window {} has closed", quote(&window.title)),
        "run `windows` to see what is open",
    )
}

/// Lists windows, and knows which one the command means.
pub(crate) struct WindowFinder<'a> {
    pub call: &'a Call<'a>,
    pub privacy: &'a Privacy<'a>,
    pub presenter: &'a Presenter<'a>,
}

impl WindowFinder<'_> {
    /// Every window, hidden ones too. The steps of one command that follow each other at once share a listing.
    pub fn including_hidden(&self) -> Result<Vec<Window>> {
        if let Some((listed, all)) = &*self.call.window_list.borrow()
            && listed.elapsed() < LISTING_LIFETIME
        {
            return Ok(all.clone());
        }
        let all = self.call.platform().windows()?;
        self.call.window_list.replace(Some((Instant::now(), all.clone())));
        Ok(all)
    }

    /// Every window, dialog and popup that the profile lets this client see, back to front.
    pub fn visible(&self) -> Result<Vec<Window>> {
        let mut all = self.including_hidden()?;
        self.forget_closed(&all);

        let count_before = all.len();
        all.retain(|window| self.call.may_see(AppNames::of(window)));
        // A task bar shows the titles of the windows that are hidden.
        if all.len() < count_before {
            all.retain(|window| !window.panel || self.call.policy.names(AppNames::of(window)));
        }

        let masker = self.privacy.masker();
        let visible_ids: Vec<WindowId> = all.iter().map(|window| window.id).collect();
        for window in &mut all {
            window.title = masker.mask(&window.title).into_owned();
            window.owner = window.owner.filter(|owner| visible_ids.contains(owner));
        }
        Ok(all)
    }

    /// Frees what the service keeps for windows that are not among these.
    fn forget_closed(&self, open: &[Window]) {
        let is_open = |id: &WindowId| open.iter().any(|window| window.id == *id);
        self.call.desktop.refs.lock().keep(open);
        self.call.desktop.uncovered.lock().retain(|id, _| is_open(id));
        self.call.desktop.ocr.keep(is_open);
    }

    /// Lets an app be called what it was launched by, which may be a script or a menu's name for it.
    pub fn note_launch(&self, name: &str, pid: u32) {
        const MAX_LAUNCHES: usize = 64;
        let mut launched = self.call.desktop.launched.lock();
        launched.truncate(MAX_LAUNCHES);
        launched.push_front((name.into(), pid));
    }

    fn is_of_app(&self, window: &Window, app: &str) -> bool {
        let is_launch = |(name, pid): &(String, u32)| *pid == window.pid && name.eq_ignore_ascii_case(app);
        app.parse() == Ok(window.pid)
            || names::is_app(&window.app, app)
            || window.package.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(app))
            || self.call.desktop.launched.lock().iter().any(is_launch)
    }

    /// The windows and dialogs of an app, by its name or process id.
    pub fn of_app(&self, app: &str) -> Result<Vec<Window>> {
        let mut all = self.visible()?;
        all.retain(|window| window.kind != WindowKind::Popup);
        let own: Vec<Window> = all.iter().filter(|window| self.is_of_app(window, app)).cloned().collect();
        if own.is_empty() { Err(self.no_window(format!("no app {} has a window", quote(app)), &all)) } else { Ok(own) }
    }

    /// The windows and dialogs that `--app` and `--window` name; all of them without either.
    pub fn named(&self, all: &[Window]) -> Vec<Window> {
        self.matching(all, self.call.options.window.as_deref())
    }

    /// The one window or dialog with this id or title.
    pub fn called(&self, name: &str) -> Result<Window> {
        let all = self.visible()?;
        match &self.matching(&all, Some(name))[..] {
            [only] => Ok(only.clone()),
            [] => Err(self.no_window(format!("no window matches {}", quote(name)), &all)),
            several => Err(self.ambiguous("windows could be meant", several, "give")),
        }
    }

    fn matching(&self, all: &[Window], window: Option<&str>) -> Vec<Window> {
        let mut named: Vec<Window> = all.iter().filter(|window| window.kind != WindowKind::Popup).cloned().collect();
        if let Some(app) = &self.call.options.app {
            named.retain(|window| self.is_of_app(window, app));
        }
        if let Some(wanted) = window {
            if let Some(number) = numbered(wanted, 'w') {
                let id = self.call.desktop.refs.lock().window(number);
                named.retain(|window| Some(window.id) == id);
            } else {
                let wanted = wanted.to_lowercase();
                named.retain(|window| window.title.to_lowercase().contains(&wanted));
                prefer(&mut named, |window| names::normal(&window.title) == names::normal(&wanted));
            }
        }
        named
    }

    pub fn names_a_scope(&self) -> bool {
        self.call.options.app.is_some() || self.call.options.window.is_some()
    }

    /// An error that lists windows to choose from. `lead` begins its hint.
    fn choice_error(&self, code: Code, message: String, lead: &str, windows: &[Window]) -> Error {
        const MAX_CANDIDATES: usize = 20;
        const MAX_IN_HINT: usize = 8;
        let candidates: Vec<WindowInfo> =
            windows.iter().take(MAX_CANDIDATES).map(|window| self.presenter.window_info(window)).collect();
        let describe =
            |info: &WindowInfo| format!("{} {} ({})", info.id, quote(&info.title), offhand_core::escape(&info.app));
        let choices: Vec<String> = candidates.iter().take(MAX_IN_HINT).map(describe).collect();
        Error::new(code, message, format!("{lead} one of {}", choices.join(", "))).with_candidates(&candidates)
    }

    fn no_window(&self, message: String, all: &[Window]) -> Error {
        let open: Vec<Window> = all.iter().filter(|window| window.owner.is_none()).cloned().collect();
        if open.is_empty() {
            return Error::new(Code::WindowNotFound, message, "start an app with `launch`");
        }
        self.choice_error(Code::WindowNotFound, message, "pass -w with", &open)
    }

    pub fn ambiguous(&self, what: &str, windows: &[Window], lead: &str) -> Error {
        self.choice_error(Code::Ambiguous, format!("{} {what}", windows.len()), lead, windows)
    }

    pub fn note_owners(&self, windows: &[Window]) {
        const MAX_OWNERS: usize = 256;
        let mut owners = self.call.desktop.owners.lock();
        for window in windows {
            if !owners.contains(&(window.id, window.pid)) {
                owners.truncate(MAX_OWNERS);
                owners.push_front((window.id, window.pid));
            }
        }
    }

    /// The process that a target's window belonged to, also if that has closed since.
    pub fn owner_of(&self, target: Option<&Target>) -> Option<u32> {
        let id = match target {
            Some(Target::Ref(number)) => self.call.desktop.refs.lock().element(*number).ok()?.window(),
            Some(Target::Window(number)) => self.call.desktop.refs.lock().window(*number)?,
            _ => self.implied()?,
        };
        self.call.desktop.owners.lock().iter().find(|(window, _)| *window == id).map(|(_, pid)| *pid)
    }

    /// Makes this window's family the client's scope.
    pub fn make_current(&self, window: &Window, all: &[Window]) -> Window {
        let head = head(all, window).clone();
        self.call.desktop.refs.lock().window_name(head.id);
        self.call.session(|session| session.window = Some(head.id));
        self.keep_for_run(head.id);
        head
    }

    fn keep_for_run(&self, window: WindowId) {
        const MAX_RUNS: usize = 64;
        self.call.session(|session| {
            if let Some(run) = &self.call.options.in_run.run {
                session.run_windows.retain(|(other, _)| other != run);
                session.run_windows.truncate(MAX_RUNS);
                session.run_windows.push_front((run.clone(), window));
            }
        });
    }

    /// The window that this run, or else this client, has last used.
    pub fn current(&self) -> Option<WindowId> {
        let current = self.call.session(|session| {
            let own = session.run_windows.iter().find(|(run, _)| Some(run) == self.call.options.in_run.run.as_ref());
            own.map(|(_, window)| *window).or(session.window)
        });
        if let Some(window) = current {
            self.keep_for_run(window);
        }
        current
    }

    /// The current window, unless the command names one. A run keeps its window either way.
    fn implied(&self) -> Option<WindowId> {
        let current = self.current();
        if self.names_a_scope() { None } else { current }
    }

    fn no_match_message(&self) -> String {
        let options = self.call.options;
        let names: Vec<String> =
            [&options.app, &options.window].into_iter().flatten().map(|name| quote(name)).collect();
        if names.is_empty() { "no window is open".into() } else { format!("no window matches {}", names.join(" and ")) }
    }

    /// The window that the command means, as things are now.
    pub fn scope_now(&self) -> Result<Window> {
        let all = self.visible()?;
        if let Some(last) = self.implied() {
            let last = all.iter().find(|window| window.id == last).cloned();
            return last.ok_or_else(|| self.no_window("the window that you last used has closed".into(), &all));
        }
        let mut named = self.named(&all);
        prefer(&mut named, |window| !window.panel);
        let ids: Vec<WindowId> = named.iter().map(|window| window.id).collect();
        named.retain(|window| !window.owner.is_some_and(|owner| ids.contains(&owner)));
        match &named[..] {
            [only] => {
                self.make_current(only, &all);
                Ok(only.clone())
            }
            [] => Err(self.no_window(self.no_match_message(), &all)),
            several => Err(self.ambiguous("windows could be meant", several, "pass -w with")),
        }
    }

    /// Whether a window that is not there now may yet come. One that has an id has been there and has closed.
    pub fn scope_may_come(&self, error: &Error) -> bool {
        let by_id = self.call.options.window.as_deref().is_some_and(|window| numbered(window, 'w').is_some());
        error.code == Code::WindowNotFound && self.names_a_scope() && !by_id
    }

    /// The window that a look means.
    pub fn scope(&self) -> Result<Window> {
        let deadline = self.call.deadline;
        let deadline = if self.call.options.awaits_target { deadline } else { deadline.at_most(LATE_WINDOW) };
        self.call.retry(deadline, || match self.scope_now() {
            Err(error) if self.scope_may_come(&error) => Ok(Err((error, 0))),
            outcome => outcome.map(Ok),
        })
    }

    /// The window of an id such as `w1`, and the one that it belongs to, which becomes the scope.
    pub fn window_by_number(&self, number: u64) -> Result<(Window, Window)> {
        let all = self.visible()?;
        let id = self.call.desktop.refs.lock().window(number);
        let window = all.iter().find(|window| Some(window.id) == id);
        let window = window.ok_or_else(|| self.no_window(format!("w{number} is not open"), &all))?;
        let head = self.enter(window, &all)?;
        Ok((window.clone(), head))
    }

    /// Takes a target's window as the scope, unless the command names another.
    pub fn enter(&self, window: &Window, all: &[Window]) -> Result<Window> {
        let own = head(all, window);
        if self.names_a_scope() && !self.named(all).iter().any(|named| head(all, named).id == own.id) {
            let message = format!("the target is in {}, not in the window that you named", quote(&own.title));
            return Err(Error::new(Code::NotFound, message, "leave out --app and -w, or take a ref from that window"));
        }
        Ok(self.make_current(window, all))
    }

    /// A window and those that belong to it, back to front. No app is asked.
    pub fn family_of(&self, window: &Window) -> Result<Vec<Window>> {
        let all = self.visible()?;
        Ok(family(&all, window.id))
    }

    /// The window that a target such as `w1` is, without asking its app.
    pub fn numbered(&self, number: u64) -> Result<Window> {
        let (window, _) = self.window_by_number(number)?;
        Ok(window)
    }

    /// The windows of a process that belong to no other, front first.
    pub fn main_windows(&self, pid: u32) -> Result<Vec<Window>> {
        let is_main = |window: &Window| window.pid == pid && window.owner.is_none() && window.kind != WindowKind::Popup;
        Ok(self.visible()?.into_iter().rev().filter(is_main).take(MAX_MAIN_WINDOWS).collect())
    }

    pub fn monitors(&self) -> Result<Vec<Monitor>> {
        self.call.platform().monitors()
    }
}
