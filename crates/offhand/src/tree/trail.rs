//! The readings that were taken during a row or a recording. They tell what is new from what was there before.

use std::sync::Arc;

use offhand_core::{NodeId, States, WindowId};

use super::dialogs::{dialog_around, place_of_action};
use super::view::{ElementRef, View};
use crate::text::patterns::without_typed;

const MAX_READINGS: usize = 48;
const MAX_NOTED: usize = 1000;

/// How far back readings are looked at.
#[derive(Clone, Copy)]
pub(crate) enum Since {
    /// The first action, or the first after something was last proved.
    Start,
    /// The last action. One that only answers a dialog belongs to the action that has opened that.
    Action,
    /// The first action after the last value was entered.
    Commit,
}

#[derive(Clone)]
struct Reading {
    /// From 1.
    number: u64,
    view: Arc<View>,
}

/// An element, with all that an app may object by.
#[derive(Clone, PartialEq)]
struct Sighting {
    id: NodeId,
    text: String,
    is_invalid: bool,
}

impl Sighting {
    fn of(element: &ElementRef) -> Self {
        Self { id: element.id.clone(), text: element.text().into(), is_invalid: element.is(States::INVALID) }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Trail {
    /// Oldest first. One that shows nothing new is left out.
    readings: Vec<Reading>,
    /// How many there have been.
    count: u64,
    /// The count at each of the moments that [`Since`] names.
    start: u64,
    action: u64,
    commit: u64,
    /// Set while the last action has done more than set a control.
    is_committing: bool,
    /// The pulse's mark at the last action.
    pub action_mark: u64,
    /// The same once that has left the field before it. A message that this has rewritten tells nothing of the action.
    pub proof_mark: u64,
    /// Set from the first action on, until something is proved.
    pub is_under_way: bool,
    /// The controls that have been set.
    pub set_controls: Vec<ElementRef>,
    /// The dialogs that an action has been in.
    pub used_dialogs: Vec<NodeId>,
    /// The dialogs that the flow has named, and so expects.
    pub expected_dialogs: Vec<NodeId>,
    /// The elements that it has looked for, as they were then. A status line may say something else later.
    expected: Vec<Sighting>,
    pub typed: Vec<String>,
}

pub(crate) fn add_once<T: PartialEq>(all: &mut Vec<T>, one: T) {
    if all.len() < MAX_NOTED && !all.contains(&one) {
        all.push(one);
    }
}

impl Trail {
    /// Notes an element that the flow has looked for, and the dialog that it is in.
    pub fn note_expected(&mut self, element: &ElementRef) {
        if let Some(dialog) = dialog_around(element) {
            add_once(&mut self.expected_dialogs, dialog.id.clone());
        }
        add_once(&mut self.expected, Sighting::of(element));
    }

    /// Whether the flow has looked for an element as it is here.
    pub fn expects(&self, element: &ElementRef) -> bool {
        self.expected.contains(&Sighting::of(element))
    }

    fn of(&self, root: WindowId) -> impl DoubleEndedIterator<Item = &Reading> {
        self.readings.iter().filter(move |reading| reading.view.root.id == root)
    }

    /// The number of the reading that shows a window as it was at a moment.
    fn base(&self, root: WindowId, since: Since) -> u64 {
        let moment = match since {
            Since::Start => self.start,
            Since::Action => self.action,
            Since::Commit => self.commit,
        };
        self.of(root).map(|reading| reading.number).rfind(|number| *number <= moment).unwrap_or(0)
    }

    pub fn push(&mut self, view: &Arc<View>) {
        self.count += 1;
        self.readings.push(Reading { number: self.count, view: view.clone() });
        if self.readings.len() > MAX_READINGS {
            let oldest = self.readings.iter().position(|reading| !self.is_baseline(reading));
            self.readings.remove(oldest.unwrap_or(0));
        }
    }

    /// Whether later readings of its window are compared with this one.
    fn is_baseline(&self, reading: &Reading) -> bool {
        let root = reading.view.root.id;
        let first = self.of(root).next().map_or(0, |first| first.number);
        [first, self.base(root, Since::Start), self.base(root, Since::Action)].contains(&reading.number)
    }

    pub fn forget_app(&mut self, pid: u32) {
        self.readings.retain(|reading| reading.view.root.pid != pid);
    }

    pub fn first(&self, root: WindowId) -> Option<&Arc<View>> {
        self.of(root).next().map(|reading| &reading.view)
    }

    pub fn last(&self, root: WindowId) -> Option<&Arc<View>> {
        self.of(root).next_back().map(|reading| &reading.view)
    }

    /// The last reading of each window.
    pub fn latest(&self) -> Vec<Arc<View>> {
        let is_last = |view: &&Arc<View>| self.last(view.root.id).is_some_and(|last| Arc::ptr_eq(last, view));
        self.readings.iter().map(|reading| &reading.view).filter(is_last).cloned().collect()
    }

    /// A window as it was at a moment, and each reading of it since. A page is out of the tree while it has a modal
    /// dialog, so this goes back to before that.
    pub fn since(&self, root: WindowId, since: Since) -> Vec<Arc<View>> {
        let base = self.base(root, since);
        let last_whole = self.of(root).rfind(|reading| reading.number <= base && reading.view.page_modal().is_none());
        let from = last_whole.map_or(base, |reading| reading.number);
        self.of(root).filter(|reading| reading.number >= from).map(|reading| reading.view.clone()).collect()
    }

    pub fn note_action(&mut self, target: &ElementRef, only_sets: bool, mark: u64) {
        if !self.is_under_way {
            self.start = self.count;
        }
        let dialog = place_of_action(target).as_ref().and_then(dialog_around);
        let is_form =
            |dialog: &ElementRef| only_sets || self.set_controls.iter().any(|control| control.is_inside(dialog));
        if dialog.as_ref().is_none_or(is_form) || !self.is_under_way {
            self.action = self.count;
            self.action_mark = mark;
            self.proof_mark = mark;
        }
        if !self.is_committing {
            self.commit = self.count;
        }
        self.is_committing = !only_sets;
        self.is_under_way = true;
        if only_sets {
            add_once(&mut self.set_controls, target.clone());
        }
        if let Some(dialog) = dialog {
            add_once(&mut self.used_dialogs, dialog.id.clone());
        }
    }

    /// The text of a message without what was typed, which is no word of the app's.
    pub fn own_words(&self, text: &str) -> String {
        without_typed(text, &self.typed)
    }
}
