//! The conditions on windows, elements and notifications that can be waited for.

use std::iter::once;
use std::sync::Arc;
use std::time::{Duration, Instant};

use offhand_core::{Code, Deadline, Error, Limits, Result, Role, States, Traits, quote};

use crate::commands::notifications::{Notification, says};
use crate::context::Context;
use crate::desktop::search::Search;
use crate::reply::window::WindowInfo;
use crate::runs::claims::{StateTest, row_count};
use crate::text::values::same_value;
use crate::text::{names, ocr_match};
use crate::tree::diff::differences;
use crate::tree::selector::{Selector, Target, prefer, unquote};
use crate::tree::view::{ElementRef, View};

/// A window is stable once it has not changed for this long.
const STABLE_TIME: Duration = Duration::from_millis(500);
/// Rows beyond a snapshot's are searched only this often, since that keeps a large app busy.
const DEEP_READ_INTERVAL: Duration = Duration::from_millis(1500);
/// A shorter text is like too many others to be taken for one that OCR has misread.
const MIN_MISREAD_LENGTH: usize = 6;
const MAY_BE_MASKED: &str = "some text is masked, and may be that";

/// What has met a condition, or else how things stand instead.
pub(super) type Look<T> = Result<Result<T, String>>;

/// An element that has to be there, in this state and with this value if those are given.
pub(super) struct TargetCondition<'a> {
    pub search: Search<'a>,
    pub state: Option<StateTest>,
    pub value: Option<&'a str>,
    pub rows: Option<usize>,
    /// Set if it has to have another value, or another number of rows.
    pub is_negated: bool,
}

/// What has to go.
#[derive(Clone, Copy)]
enum Leaving<'a> {
    /// Each element that has the text, and what it matches if it can be read as a selector.
    Text(Option<&'a Selector>),
    Matches(&'a Selector),
}

/// The last reading, and since when the window has been like that.
struct Unchanged {
    view: Arc<View>,
    since: Instant,
}

/// Tests conditions, and keeps what one wait has to know from one look to the next.
pub(super) struct Watcher<'a> {
    cx: &'a Context<'a>,
    target: Option<TargetCondition<'a>>,
    /// The process whose events say when to look again. 0 until a window has been seen.
    pub pid: u32,
    next_deep_read: Deadline,
    unchanged: Option<Unchanged>,
}

impl<'a> Watcher<'a> {
    pub fn new(cx: &'a Context<'a>, target: Option<TargetCondition<'a>>) -> Self {
        Self { cx, target, pid: 0, next_deep_read: Deadline::after(DEEP_READ_INTERVAL), unchanged: None }
    }

    pub fn read_scope(&mut self) -> Look<Arc<View>> {
        let window = match self.cx.windows.scope_now() {
            Err(error) if self.cx.windows.scope_may_come(&error) => return Ok(Err(error.message)),
            window => window?,
        };
        self.pid = window.pid;
        self.cx.reader.read(&window, Limits::recalling()).map(Ok)
    }

    /// A window with this in its title. It becomes the current one if it is the only such.
    pub fn title(&self, title: &str) -> Look<WindowInfo> {
        let all = self.cx.windows.visible()?;
        let mut found = self.cx.windows.named(&all);
        found.retain(|window| names::contains(&window.title, &names::normal(title)));
        prefer(&mut found, |window| names::same(&window.title, title));
        if let [only] = &found[..] {
            self.cx.windows.make_current(only, &all);
        }
        let front = found.last().map(|window| self.cx.presenter.window_info(window));
        Ok(front.ok_or_else(|| format!("no window has {} in its title", quote(title))))
    }

    pub fn notification(&self, text: &str) -> Look<Notification> {
        let all = self.cx.notifications.list()?;
        let newest = all.iter().rfind(|notification| says(notification, text));
        Ok(newest.map(Notification::of).ok_or_else(|| format!("no notification says {}", quote(text))))
    }

    /// The target, once it is as it has to be. None if there is none to wait for.
    pub fn target(&mut self) -> Look<Option<ElementRef>> {
        let Some(condition) = &mut self.target else { return Ok(Ok(None)) };
        let element = match self.cx.resolver.attempt(&mut condition.search)? {
            Ok(element) => element,
            Err((absent, pid)) => {
                self.pid = pid;
                return Ok(Err(format!("{} ({})", absent.message, absent.hint)));
            }
        };
        self.pid = element.window().pid;

        let has_state = condition.state.is_none_or(|state| state.holds_for(&element));
        let has_value = match condition.value {
            Some(_) if element.is(States::SECRET) => {
                return Err(Error::unsupported("a password cannot be compared", "wait for something else"));
            }
            Some(_) if element.is(States::UNKNOWN) => {
                return Err(Error::unsupported("the app does not tell that value", "wait for something else"));
            }
            Some(value) if condition.is_negated && self.cx.privacy.may_hide(value, once(element.clone())) => false,
            Some(value) => same_value(&element, &self.cx.reader.whole_text(&element)?, value) != condition.is_negated,
            None => true,
        };
        let has_rows = match condition.rows {
            Some(_) if element.grid.is_none() && !element.role.is_collection() => {
                let message = format!("{} is no table or list", self.cx.presenter.element(&element).title());
                return Err(Error::invalid(message, "name the table itself"));
            }
            Some(rows) => (row_count(&element) == rows) != condition.is_negated,
            None => true,
        };
        if !has_state || !has_value || !has_rows {
            return Ok(Err(format!("it is {}", self.cx.presenter.element(&element))));
        }
        Ok(Ok(Some(element)))
    }

    /// An element with this text, inside `within` if that is given.
    pub fn text(&mut self, view: &Arc<View>, within: Option<&ElementRef>, text: &str) -> Look<ElementRef> {
        let mut found = self.find_text(view, within, text)?;
        if found.is_none() && view.is_cut() && self.next_deep_read.passed() && !self.cx.call.deadline.passed() {
            let deep_view = self.read_deeply(view)?;
            found = self.find_text(&deep_view, within, text)?;
        }
        Ok(found.ok_or_else(|| format!("the text {} is not shown", quote(text))))
    }

    /// Whether no element has this text, inside `within` if that is given.
    pub fn lacks_text(&mut self, view: &Arc<View>, within: Option<&ElementRef>, text: &str) -> Look<()> {
        let is_in_scope =
            |element: &ElementRef| within.is_none_or(|outer| element.id == outer.id || element.is_inside(outer));
        let is_unread = |element: ElementRef| (element.unread > 0 || element.is_withheld()) && is_in_scope(&element);
        let view = if view.all().any(is_unread) { self.read_deeply(view)? } else { view.clone() };
        let outer = within.map(|outer| view.get(&outer.id));
        if outer.as_ref().is_some_and(Option::is_none) || view.all().any(is_unread) {
            return Ok(Err("part of the window could not be read".into()));
        }
        match self.find_text(&view, outer.flatten().as_ref(), text)? {
            Some(element) => self.still_there(&element),
            None if self.cx.privacy.may_hide(text, view.all().filter(is_in_scope)) => Ok(Err(MAY_BE_MASKED.into())),
            None => Ok(Ok(())),
        }
    }

    /// The window, once a selector matches this many elements in it, or any other number if `is_negated`.
    pub fn count(&mut self, selector: &str, wanted: usize, is_negated: bool) -> Look<WindowInfo> {
        let window = match self.cx.windows.scope_now() {
            Err(error) if self.cx.windows.scope_may_come(&error) => return Ok(Err(error.message)),
            window => window?,
        };
        self.pid = window.pid;
        let count = self.cx.resolver.count(selector, &window)?;
        if (count == wanted) == is_negated {
            return Ok(Err(format!("the number of matches of {} is {count}", quote(selector))));
        }
        Ok(Ok(self.cx.presenter.window_info(&window)))
    }

    /// Notes a reading, and says whether the window has been like that for long enough.
    pub fn is_stable(&mut self, view: &Arc<View>) -> bool {
        let since = match self.unchanged.take() {
            Some(last) if differences(&last.view, view).is_empty() => last.since,
            _ => Instant::now(),
        };
        self.unchanged = Some(Unchanged { view: view.clone(), since });
        since.elapsed() >= STABLE_TIME
    }

    /// Whether a text, an element or a window is no longer there.
    pub fn gone(&mut self, gone: &str) -> Look<()> {
        match gone.parse() {
            Ok(Target::Selector(selector)) => self.all_gone(gone, Leaving::Text(Some(&selector))),
            Ok(_) => self.ref_gone(gone),
            Err(_) => self.all_gone(gone, Leaving::Text(None)),
        }
    }

    /// Whether a target matches nothing any more. Unlike with [`Self::gone`], a part of a text does not count.
    pub fn target_gone(&mut self, target: &str) -> Look<()> {
        match target.parse()? {
            Target::Selector(selector) => self.all_gone(target, Leaving::Matches(&selector)),
            _ => self.ref_gone(target),
        }
    }

    fn ref_gone(&self, reference: &str) -> Look<()> {
        match self.cx.resolver.attempt(&mut Search::new(reference, &|_| true)?) {
            Ok(Ok(element)) => self.still_there(&element),
            Ok(Err((hidden, _))) => Ok(Err(hidden.message)),
            Err(error) if means_gone(&error) => self.gone_unless_crashed(reference),
            Err(error) => Err(error),
        }
    }

    fn all_gone(&mut self, text: &str, leaving: Leaving) -> Look<()> {
        let mut view = match self.read_scope() {
            Ok(Ok(view)) => view,
            Err(error) if !means_gone(&error) => return Err(error),
            // A window that was never there proves nothing: its name may be misspelt.
            Ok(Err(absent)) if self.pid == 0 => return Ok(Err(absent)),
            _ => return self.gone_unless_crashed(text),
        };
        let may_be_in_rows = match leaving {
            Leaving::Text(None) => true,
            Leaving::Text(Some(selector)) | Leaving::Matches(selector) => selector.may_be_in_rows(),
        };
        let may_hide_it =
            |element: &ElementRef| element.unread > 0 && (may_be_in_rows || !element.role.is_collection());

        let mut found = self.find_remains(&view, text, leaving)?;
        if found.is_none() && view.all().any(|element| may_hide_it(&element)) {
            view = self.read_deeply(&view)?;
            found = self.find_remains(&view, text, leaving)?;
        }
        if let Some(element) = found {
            return self.still_there(&element);
        }
        let is_unread =
            |element: ElementRef| element.is_withheld() || may_hide_it(&element) && !element.has(Traits::SHEET);
        if view.all().any(is_unread) {
            return Ok(Err("part of the window could not be read".into()));
        }
        if self.cx.privacy.may_hide(text, view.all()) {
            return Ok(Err(MAY_BE_MASKED.into()));
        }
        Ok(Ok(()))
    }

    /// An element that has a text, fits it as a selector, or may be it as OCR has misread it.
    fn find_remains(&self, view: &Arc<View>, text: &str, leaving: Leaving) -> Result<Option<ElementRef>> {
        let resolver = self.cx.resolver;
        let found = match leaving {
            Leaving::Text(selector) => self
                .find_text(view, None, &unquote(text).unwrap_or(text.into()))?
                .or_else(|| resolver.matches(selector?, view, &|_| true).pop()),
            Leaving::Matches(selector) => resolver.matches_in_place(selector, view).pop(),
        };
        let is_misread = |element: &ElementRef| {
            element.ocr.is_some()
                && text.chars().count() >= MIN_MISREAD_LENGTH
                && ocr_match::nearly_contains(element.text(), text)
        };
        Ok(found.or_else(|| view.all().find(is_misread)))
    }

    fn still_there(&self, element: &ElementRef) -> Look<()> {
        Ok(Err(format!("{} is still there", self.cx.presenter.element(element).title())))
    }

    /// What is lost with an app that has died has not gone as it was expected to.
    fn gone_unless_crashed(&self, gone: &str) -> Look<()> {
        let target: Option<Target> = gone.parse().ok();
        let pid = if self.pid == 0 { self.cx.windows.owner_of(target.as_ref()) } else { Some(self.pid) };
        let is_window =
            matches!(target, Some(Target::Window(_))) || gone.starts_with("window:") || gone.starts_with("dialog:");
        if let Some(pid) = pid {
            self.cx.exits.check_exit(pid, is_window)?;
        }
        Ok(Ok(()))
    }

    /// The first element with this text, inside `within` if that is given.
    fn find_text(&self, view: &Arc<View>, within: Option<&ElementRef>, text: &str) -> Result<Option<ElementRef>> {
        let wanted = names::normal(text);
        let is_in_scope =
            |element: &ElementRef| within.is_none_or(|outer| element == outer || element.is_inside(outer));
        let is_in_pixels = |text: &str| ocr_match::contains(text, &wanted);
        for element in view.all().filter(|element| element.role != Role::Row && is_in_scope(element)) {
            if names::contains(&element.name, &wanted)
                || element.ocr.is_some() && (is_in_pixels(&element.name) || is_in_pixels(element.text()))
                || element.value.is_some() && names::contains(&self.cx.reader.whole_text(&element)?, &wanted)
            {
                return Ok(Some(element));
            }
        }
        Ok(None)
    }

    fn read_deeply(&mut self, view: &View) -> Result<Arc<View>> {
        let deep_view = self.cx.reader.read(&view.root, self.cx.reader.deep_limits());
        self.next_deep_read = Deadline::after(DEEP_READ_INTERVAL);
        deep_view
    }
}

fn means_gone(error: &Error) -> bool {
    matches!(error.code, Code::StaleRef | Code::WindowNotFound)
}
