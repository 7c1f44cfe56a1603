//! From a target to the one element that it means, in a fresh reading. None is ever picked among several.

use std::collections::HashSet;
use std::sync::Arc;

use offhand_core::{Code, Error, Limits, LogError, NodeId, Pixels, Result, States, Traits, Window, quote};

use super::call::{Attempt, Call};
use super::cells::CellFinder;
use super::memory::recall::Recall;
use super::places::Places;
use super::presenter::Presenter;
use super::reader::Reader;
use super::search::{DeepSearch, Search};
use super::tracer::Tracer;
use super::windows::{WindowFinder, closed, head};
use crate::reply::element::Element;
use crate::text::ocr_match;
use crate::tree::pixel_nodes::is_from_pixels;
use crate::tree::refs::{Identity, Known, stale};
use crate::tree::selector::{Selector, Target, prefer};
use crate::tree::view::{Blocker, ElementRef, View};

fn is_among_unread(element: &ElementRef) -> bool {
    element.ancestors().any(|above| above.unread > 0 && !above.has(Traits::SHEET))
}

/// Whether rows that a reading has left out could change what a selector means.
fn needs_all_rows(selector: &Selector, found: &[ElementRef], search: &Search) -> bool {
    match found {
        [] => !selector.ends_in_place(),
        [only] => is_among_unread(only) && !selector.counts() || !(search.suits)(only),
        _ => false,
    }
}

/// The elements that OCR may have read differently from this one, though they say the same.
fn misread_twins(element: &ElementRef) -> Vec<ElementRef> {
    let skeleton = ocr_match::skeleton(&element.name);
    let is_twin = |other: &ElementRef| {
        other.ocr.is_some()
            && other.name != element.name
            && other.role == element.role
            && other.blocker().is_none()
            && ocr_match::skeleton(&other.name) == skeleton
    };
    element.view.all().filter(is_twin).collect()
}

/// What a selector means in one reading.
struct Matches {
    view: Arc<View>,
    found: Vec<ElementRef>,
    /// Set if there are matches, but none in the window or dialog that the step belongs in.
    misplaced: Option<Error>,
}

/// Finds the element that a target means.
pub(crate) struct Resolver<'a> {
    pub call: &'a Call<'a>,
    pub presenter: &'a Presenter<'a>,
    pub windows: &'a WindowFinder<'a>,
    pub reader: &'a Reader<'a>,
    pub memory: &'a Recall<'a>,
    pub places: &'a Places<'a>,
    pub tracer: &'a Tracer<'a>,
}

impl<'a> Resolver<'a> {
    /// The element that a look means. It is waited for only if the client asks for that.
    pub fn find_one(&self, search: &mut Search) -> Result<ElementRef> {
        if self.call.options.awaits_target {
            return self.call.retry(self.call.deadline, || {
                self.yield_to_handlers()?;
                self.attempt(search)
            });
        }
        if matches!(search.target, Target::Selector(_)) {
            self.windows.scope()?;
        }
        self.attempt(search)?.map_err(|(error, _)| error)
    }

    /// Fails if a dialog is there that the client has a handler for. The error's candidate says which.
    pub fn yield_to_handlers(&self) -> Result<()> {
        let selectors = &self.call.options.yields_to;
        if selectors.is_empty() {
            return Ok(());
        }
        let Some(window) = self.windows.scope_now().or_log("find the window of a handler") else { return Ok(()) };
        let view = self.reader.read(&window, Limits::default())?;
        for source in selectors {
            if !self.matches(&Selector::parse(source)?, &view, &|_| true).is_empty() {
                let error = Error::new(Code::NotActionable, format!("{} is in the way", quote(source)), "answer it");
                return Err(error.with_candidates(&[serde_json::json!({"handler": source})]));
            }
        }
        Ok(())
    }

    /// How many elements a selector matches in a window, in all of its rows.
    pub fn count(&self, source: &str, window: &Window) -> Result<usize> {
        let selector = Selector::parse(source)?;
        let may_hide_one = |element: ElementRef| {
            let has_more = element.unread > 0 || element.has(Traits::PARTIAL);
            has_more && !element.has(Traits::SHEET) && (selector.may_be_in_rows() || !element.role.is_collection())
        };
        let mut view = self.reader.read(window, Limits::default())?;
        if view.all().any(may_hide_one) {
            view = self.reader.read(window, self.reader.deep_limits())?;
        }
        if view.all().any(|element| element.is_withheld() || may_hide_one(element)) {
            let message = format!("{} cannot be counted, since part of the window could not be read", quote(source));
            return Err(Error::unsupported(message, "give a longer --timeout, or `read` the list"));
        }
        if self.reader.privacy.may_hide(source, view.all()) {
            let message = format!("{} cannot be counted, since such text is masked", quote(source));
            return Err(Error::unsupported(message, "name it by a text that is shown"));
        }
        Ok(self.matches_in_place(&selector, &view).len())
    }

    /// What a selector matches in the step's place.
    pub fn matches_in_place(&self, selector: &Selector, view: &Arc<View>) -> Vec<ElementRef> {
        let mut found = self.matches(selector, view, &|_| true);
        self.places.keep_in_place(selector, &mut found).or_log("keep to the step's place");
        found
    }

    /// Looks for the target once.
    pub fn attempt(&self, search: &mut Search) -> Attempt<ElementRef> {
        let outcome = self.resolve(search)?;
        if let Ok(element) = &outcome {
            self.tracer.note_target(search, element);
        }
        Ok(outcome)
    }

    fn resolve(&self, search: &mut Search) -> Attempt<ElementRef> {
        match search.target.clone() {
            Target::Window(number) => {
                let (window, head) = self.windows.window_by_number(number)?;
                let view = self.reader.read(&head, search.limits.clone())?;
                view.top_of(window.id).map(Ok).ok_or_else(|| closed(&window))
            }
            Target::Ref(number) => self.by_ref(number, search),
            Target::Selector(selector) => match self.windows.scope_now() {
                Ok(window) => self.by_selector(&selector, &window, search),
                Err(error) if self.windows.scope_may_come(&error) => Ok(Err((error, 0))),
                Err(error) => Err(error),
            },
        }
    }

    /// Gives the process that a target is in, without asking any app.
    pub fn pid_for(&self, target: &Target) -> impl Fn() -> Option<u32> + use<'_, 'a> {
        let target = target.clone();
        move || {
            let id = match &target {
                Target::Ref(number) => self.call.desktop.refs.lock().element(*number).ok()?.window(),
                Target::Window(number) => self.call.desktop.refs.lock().window(*number)?,
                Target::Selector(_) => return self.windows.scope_now().ok().map(|window| window.pid),
            };
            let all = self.windows.visible().or_log("list the windows")?;
            Some(head(&all, all.iter().find(|window| window.id == id)?).pid)
        }
    }

    fn by_ref(&self, number: u64, search: &Search) -> Attempt<ElementRef> {
        let all = self.windows.visible()?;
        let mut known: Known = self.call.desktop.refs.lock().element(number)?;
        let window_closed = || stale(number, "its window has closed");
        let window = all.iter().find(|window| window.id == known.window()).ok_or_else(window_closed)?;
        let head = self.windows.enter(window, &all)?;
        let view = match self.read_for_ref(&head, &known, search) {
            Err(error) if error.code == Code::WindowNotFound => return Err(window_closed()),
            view => view?,
        };

        if view.get(&known.identity.node).is_none() {
            self.presenter.keep_refs(&view);
            known = self.call.desktop.refs.lock().element(number)?;
        }
        let node = &known.identity.node;
        if let Some(element) = view.get(node) {
            if Identity::of(&element) == known.identity {
                return Ok(Ok(element));
            }
            let successor = element.container().and_then(|container| container.row()).unwrap_or(element);
            return Err(stale(
                number,
                &format!("its place is taken by {}", self.presenter.element(&successor).title()),
            ));
        }
        if let Some(modal) = view.page_modal()
            && self.uncovered(&view).is_some_and(|page| page.get(node).is_some())
        {
            let error = self.presenter.behind(&format!("@e{number}"), &Blocker::Element(modal));
            return Ok(Err((error, head.pid)));
        }
        let why = if is_from_pixels(node) {
            "the window looks different there now"
        } else {
            "it was removed or is hidden now"
        };
        Err(stale(number, why))
    }

    /// A reading that has a ref's element in it, if that is still there.
    fn read_for_ref(&self, window: &Window, known: &Known, search: &Search) -> Result<Arc<View>> {
        let limits = |required_rows| Limits {
            required_rows,
            pixels: if known.pixels == Pixels::default() { search.limits.pixels } else { known.pixels },
            folded: search.limits.folded || known.folded,
            ..search.limits.clone()
        };
        let view = self.reader.read(window, limits(known.required_rows.clone()))?;
        if view.get(&known.identity.node).is_some() || known.required_rows.is_empty() || !view.is_cut() {
            return Ok(view);
        }
        // Rows above it may have come or gone.
        tracing::debug!("the ref's row has moved, so all rows are searched");
        match self.reader.read(window, self.reader.deep_limits())?.get(&known.identity.node) {
            Some(moved) => self.reader.read(window, limits(moved.required_rows())),
            None => Ok(view),
        }
    }

    fn uncovered(&self, view: &View) -> Option<Arc<View>> {
        self.call.desktop.uncovered.lock().get(&view.root.id).cloned()
    }

    /// What a selector matches, by remembered names too.
    pub fn matches(
        &self,
        selector: &Selector,
        view: &Arc<View>,
        suits: &dyn Fn(&ElementRef) -> bool,
    ) -> Vec<ElementRef> {
        selector.matches_with(view, suits, &self.memory.named(view, |name| selector.mentions(name)))
    }

    fn cells(&self) -> CellFinder<'a> {
        CellFinder { presenter: self.presenter, reader: self.reader }
    }

    /// The matches that are in the step's place, and of those the ones that a person could use.
    fn best_matches(&self, selector: &Selector, view: Arc<View>, search: &Search) -> Matches {
        let mut found = self.matches(selector, &view, search.suits);
        let misplaced = self.places.keep_in_place(selector, &mut found).err();
        prefer(&mut found, ElementRef::is_in_front);
        if found.len() > 1 {
            // A remembered name does not stand in for the app's own control while that is disabled.
            let by_own_name: HashSet<NodeId> =
                selector.matches(&view, search.suits).iter().map(|element| element.id.clone()).collect();
            if found.iter().all(|element| by_own_name.contains(&element.id)) {
                prefer(&mut found, |element| !element.is(States::DISABLED) && element.blocker().is_none());
            }
        }
        Matches { view, found, misplaced }
    }

    fn by_selector(&self, selector: &Selector, window: &Window, search: &mut Search) -> Attempt<ElementRef> {
        search.limits.probe = true;
        let view = self.reader.read(window, search.limits.clone())?;
        let mut matches = self.best_matches(selector, view, search);

        if let Some(cell) = self.cells().by_address(selector, &matches.view, search)? {
            return match self.places.keep_in_place(selector, &mut vec![cell.clone()]) {
                Ok(()) => Ok(Ok(cell)),
                Err(misplaced) => Ok(Err((misplaced, window.pid))),
            };
        }
        if matches.found.is_empty()
            && let Some((row, title)) = selector.row_and_column()
        {
            return self.by_column(&row, title, window, search);
        }
        if needs_all_rows(selector, &matches.found, search)
            && matches.view.is_cut()
            && search.deep_search == DeepSearch::NotTried
        {
            matches = self.search_all_rows(selector, window, matches.view, search)?;
        }
        if let [only] = &matches.found[..]
            && only.ocr.is_some()
            && !selector.counts()
        {
            let twins = misread_twins(only);
            matches.found.extend(twins);
        }
        self.only_match(selector, matches, window.pid, search.deep_search)
    }

    /// Searches the rows that `view` has left out too.
    fn search_all_rows(
        &self,
        selector: &Selector,
        window: &Window,
        view: Arc<View>,
        search: &mut Search,
    ) -> Result<Matches> {
        let deep = self.reader.read(window, Limits { pixels: search.limits.pixels, ..self.reader.deep_limits() })?;
        let is_complete = deep.all().all(|element| element.unread == 0 || element.has(Traits::SHEET));
        search.deep_search = if is_complete { DeepSearch::Complete } else { DeepSearch::Unfinished };
        let matches = self.best_matches(selector, deep, search);
        tracing::debug!(is_complete, matches = matches.found.len(), "searched the rows beyond the limits");
        let [only] = &matches.found[..] else { return Ok(Matches { view, ..matches }) };

        // Read again, exactly and within the limits under which the action will look for changes.
        search.limits.required_rows = only.required_rows();
        let view = self.reader.read(window, search.limits.clone())?;
        let found = view.get(&only.id).filter(|again| again.name == only.name).into_iter().collect();
        Ok(Matches { view, found, ..matches })
    }

    fn only_match(
        &self,
        selector: &Selector,
        matches: Matches,
        pid: u32,
        deep_search: DeepSearch,
    ) -> Attempt<ElementRef> {
        let source = quote(&selector.source);
        match &matches.found[..] {
            [only] if deep_search == DeepSearch::Unfinished && is_among_unread(only) => Err(Error::new(
                Code::Timeout,
                format!("{source} matches one row, but there was no time to search all rows for another"),
                format!("use its ref {}, or a longer --timeout", self.presenter.element(only).reference),
            )),
            [only] => Ok(Ok(only.clone())),
            [] => {
                let error = matches.misplaced.unwrap_or_else(|| self.not_found(selector, &matches.view, deep_search));
                Ok(Err((error, pid)))
            }
            several => Err(self.presenter.ambiguous(&source, several)),
        }
    }

    /// The cell of a row under a column's title, where no reading has shown it yet: the row may be far down, and the
    /// empty cells of a spreadsheet are left out.
    fn by_column(&self, row: &Selector, title: &str, window: &Window, search: &mut Search) -> Attempt<ElementRef> {
        let mut row_search = Search { limits: search.limits.clone(), ..Search::new(&search.source, &|_| true)? };
        let found = match self.by_selector(row, window, &mut row_search)? {
            Ok(found) => found,
            not_yet => return Ok(not_yet),
        };
        search.limits = row_search.limits;
        self.cells().in_column(&found.row().unwrap_or(found), title, search)
    }

    fn not_found(&self, selector: &Selector, view: &Arc<View>, deep_search: DeepSearch) -> Error {
        let source = quote(&selector.source);
        if let Some(modal) = view.page_modal()
            && let Some(page) = self.uncovered(view)
            && !selector.matches(&page, &|_| true).is_empty()
        {
            return self.presenter.behind(&source, &Blocker::Element(modal));
        }
        let near_misses = self.presenter.candidates(&selector.near_misses(view));
        let hint = self.not_found_hint(selector, view, &near_misses);
        let caveat =
            if deep_search == DeepSearch::Unfinished { ", though there was no time to search all rows" } else { "" };
        Error::new(Code::NotFound, format!("nothing matches {source}{caveat}"), hint).with_candidates(&near_misses)
    }

    fn not_found_hint(&self, selector: &Selector, view: &Arc<View>, near_misses: &[Element]) -> String {
        if let Some(remedy) = view.tops().find_map(|top| top.blank.clone()) {
            return format!("the window exposes no tree: {remedy}");
        }
        if let Some(remedy) = view.all().filter(ElementRef::is_withheld).find_map(|part| part.blank.clone()) {
            return format!("part of the window cannot be read: {remedy}");
        }
        let remembered = self.memory.named(view, |name| selector.mentions(name));
        if remembered.iter().any(|(_, fitting)| fitting.is_empty()) {
            "the name is remembered, but no element fits it now; bring it into view, or `remember` it again".into()
        } else if view.all().any(|element| element.has(Traits::PARTIAL)) {
            "a list here exposes only the rows near those in view; `find` and `select` reach the others".into()
        } else if selector.cell().is_some() && view.all().any(|element| element.has(Traits::FROM_PIXELS)) {
            "the app does not tell its cells; click one or move with `key`, then `type window: TEXT`".into()
        } else if near_misses.is_empty() {
            "take a snapshot; what is in a closed menu is reached with `menu`".into()
        } else {
            let titles: Vec<String> = near_misses.iter().map(Element::title).collect();
            format!("did you mean {}?", titles.join(" or "))
        }
    }
}
