//! Elements, windows and changes as a reply holds them, with their refs.

use std::collections::HashMap;
use std::sync::Arc;

use offhand_core::{Code, Error, Limits, NodeId, Role, States, Traits, Window, quote};

use super::call::Call;
use crate::reply::change::{Change, LineChange, Op};
use crate::reply::element::Element;
use crate::reply::window::WindowInfo;
use crate::text::line_changes::changed_lines;
use crate::tree::budget;
use crate::tree::diff::{Difference, worth_telling};
use crate::tree::outline::{BEHIND, Style, build_tree, element_without_ref};
use crate::tree::rebuilt::successors;
use crate::tree::selector::unique_selector;
use crate::tree::view::{Blocker, ElementRef, View};

/// The tokens that the changes of one reply may take.
const BUDGET: usize = 1500;
/// With fewer tokens left, no further change is told.
const MIN_ROOM: usize = 50;
/// How many of the elements that could be meant an error lists, and how many its hint names.
const MAX_CANDIDATES: usize = 20;
const MAX_IN_HINT: usize = 5;

/// How many changed lines of one text, and how many paragraphs, a reply has.
const MAX_LINES: usize = 10;
const MAX_PARAGRAPHS: usize = 6;
/// A change to a text of one line and up to this many bytes is told by the old and the new value.
const MAX_PLAIN_VALUE: usize = 100;

/// The texts that are longer than a reading holds, masked.
pub(crate) type LongTexts = HashMap<NodeId, String>;

fn whole_text<'a>(element: &'a ElementRef, long_texts: &'a LongTexts) -> Option<&'a str> {
    match long_texts.get(&element.id) {
        Some(text) => Some(text),
        None if element.length > Limits::TEXT || element.is(States::SECRET) => None,
        None => element.value.as_deref(),
    }
}

fn add_lines(change: &mut Change, old: &str, new: &str) {
    if [old, new].iter().all(|text| text.len() <= MAX_PLAIN_VALUE && !text.contains('\n')) {
        return;
    }
    let lines = changed_lines(old, new);
    change.lines_omitted = lines.len().saturating_sub(MAX_LINES);
    for line in lines.into_iter().take(MAX_LINES) {
        let op = if line.is_added { Op::Added } else { Op::Removed };
        change.lines.push(LineChange { op, number: line.number, text: line.text });
    }
}

/// Gives refs, and names elements in replies and errors.
pub(crate) struct Presenter<'a> {
    pub call: &'a Call<'a>,
}

impl Presenter<'_> {
    /// The changes that fit a reply, and how many more there are.
    pub fn changes(&self, differences: &[Difference]) -> (Vec<Change>, usize) {
        self.changes_with(differences, &LongTexts::new(), &LongTexts::new())
    }

    /// The same, with the texts that were and are longer than the readings hold.
    pub fn changes_with(&self, differences: &[Difference], old: &LongTexts, new: &LongTexts) -> (Vec<Change>, usize) {
        let mut changes = Vec::new();
        let mut room = BUDGET;
        let mut omitted = 0;
        let mut paragraphs = 0;
        for (before, after) in worth_telling(differences) {
            let is_paragraph = after.as_ref().is_some_and(|element| element.role == Role::Paragraph);
            paragraphs += usize::from(is_paragraph);
            if room < MIN_ROOM || is_paragraph && paragraphs > MAX_PARAGRAPHS {
                omitted += 1;
                continue;
            }
            let change = match (before, after) {
                (None, Some(added)) => {
                    let tree = self.trees(std::slice::from_ref(added), Style::default());
                    let size = |page: &[Element]| page.iter().flat_map(Element::walk).count();
                    let whole = size(&tree);
                    let mut first = budget::paginate(tree, room, false).swap_remove(0);
                    omitted += whole - size(&first);
                    Change::new(None, first.pop())
                }
                (Some(before), Some(after)) => {
                    let mut change = Change::new(Some(self.element(before)), Some(self.element(after)));
                    if let Some((old, new)) = whole_text(before, old).zip(whole_text(after, new)) {
                        add_lines(&mut change, old, new);
                    }
                    change
                }
                (before, None) => Change::new(before.as_ref().map(|old| self.element(old)), None),
            };
            room = room.saturating_sub(change.to_string().lines().map(budget::tokens).sum());
            changes.push(change);
        }
        (changes, omitted)
    }

    /// Takes a reading as the last that the client was told of. What was rebuilt since the one before keeps its ref.
    pub fn note_seen(&self, view: &Arc<View>) {
        self.keep_refs(view);
        self.call.session(|session| session.seen = Some(view.clone()));
    }

    /// Passes on the refs of what was rebuilt since the client's last reading.
    pub fn keep_refs(&self, view: &Arc<View>) {
        let Some(seen) = self.call.session(|session| session.seen.clone()) else { return };
        self.pass_on_refs(&seen, view);
    }

    /// The same between any two readings.
    pub fn pass_on_refs(&self, before: &Arc<View>, after: &Arc<View>) {
        for (old, new) in successors(before, after) {
            self.call.desktop.refs.lock().pass_on(&old, &new);
        }
    }

    /// An element with its ref and without what is in it.
    pub fn element(&self, source: &ElementRef) -> Element {
        let mut element = element_without_ref(source, Style::default());
        self.give_ref(source, &mut element);
        element
    }

    fn give_ref(&self, source: &ElementRef, element: &mut Element) {
        let mut refs = self.call.desktop.refs.lock();
        element.window = refs.window_name(source.window().id);
        element.reference = refs.name(source);
    }

    /// Elements with all that is shown in them.
    pub fn trees(&self, roots: &[ElementRef], style: Style) -> Vec<Element> {
        let mut sources = Vec::new();
        let mut trees: Vec<Element> = roots.iter().map(|root| build_tree(root, style, &mut sources)).collect();
        // Those whose refs are printed are numbered first, so that the numbers run without gaps.
        visit(&mut trees, &sources, |element, source| {
            if !element.is_passive() {
                self.give_ref(source, element);
            }
            if source.is_top()
                && let Some(Blocker::Window(modal)) = source.blocker()
            {
                let dialog = self.call.desktop.refs.lock().window_name(modal.id);
                element.note = Some(format!("{BEHIND} {dialog}"));
            }
        });
        visit(&mut trees, &sources, |element, source| {
            if element.is_passive() {
                self.give_ref(source, element);
            }
        });
        trees
    }

    pub fn window_info(&self, window: &Window) -> WindowInfo {
        let mut refs = self.call.desktop.refs.lock();
        WindowInfo {
            owner: window.owner.map(|owner| refs.window_name(owner)),
            id: refs.window_name(window.id),
            title: window.title.clone(),
            app: window.app.clone(),
            package: window.package.clone(),
            pid: window.pid,
            bounds: window.bounds,
            minimized: window.minimized,
            active: window.active,
            modal: window.modal,
            maximized: window.maximized,
            pinned: window.pinned,
        }
    }

    /// `what` is quoted already.
    pub fn ambiguous(&self, what: &str, found: &[ElementRef]) -> Error {
        let candidates = self.candidates(found);
        let choices: Vec<String> = std::iter::zip(&candidates, found)
            .take(MAX_IN_HINT)
            .map(|(candidate, source)| format!("{} ({})", candidate.reference, unique_selector(source)))
            .collect();
        let more = if found.len() > MAX_IN_HINT { ", or see all with `find`" } else { "" };
        let hint = format!("use {}{more}", choices.join(" or "));
        Error::new(Code::Ambiguous, format!("{} elements match {what}", found.len()), hint).with_candidates(&candidates)
    }

    /// The first of the elements that could be meant, for an error to list.
    pub fn candidates(&self, found: &[ElementRef]) -> Vec<Element> {
        found.iter().take(MAX_CANDIDATES).map(|source| self.element(source)).collect()
    }

    pub fn name_of(&self, blocker: &Blocker) -> String {
        match blocker {
            Blocker::Window(window) => format!("{} dialog {}", self.window_info(window).id, quote(&window.title)),
            Blocker::Element(dialog) => self.element(dialog).title(),
        }
    }

    pub fn behind(&self, what: &str, blocker: &Blocker) -> Error {
        let dialog = self.name_of(blocker);
        Error::new(Code::NotActionable, format!("{what} is behind {dialog}"), "answer or close that dialog first")
    }

    /// What keeps a person from operating this element, if anything.
    pub fn obstacle(&self, target: &ElementRef) -> Option<Error> {
        let title = || self.element(target).title();
        if let Some(blocker) = target.blocker() {
            return Some(self.behind(&title(), &blocker));
        }
        let disables_content = |above: ElementRef| above.is(States::DISABLED) && !above.has(Traits::WEB);
        if target.is(States::DISABLED) || target.ancestors().any(disables_content) {
            let message = format!("{} is disabled", title());
            return Some(Error::new(Code::NotActionable, message, "do first what the app needs to enable it"));
        }
        None
    }
}

/// Visits each element in reading order, with what it was made of.
fn visit(trees: &mut [Element], sources: &[ElementRef], mut visitor: impl FnMut(&mut Element, &ElementRef)) {
    let mut stack: Vec<&mut Element> = trees.iter_mut().rev().collect();
    for source in sources {
        let Some(element) = stack.pop() else { return };
        visitor(element, source);
        stack.extend(element.children.iter_mut().rev());
    }
}
