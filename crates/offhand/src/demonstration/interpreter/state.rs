//! What the interpreter keeps from one act to the next.

use std::collections::HashSet;

use offhand_core::{Chord, NodeId, Role, States, Traits, quote};

use crate::demonstration::deed::{Deed, Value};
use crate::demonstration::entry::Entry;
use crate::demonstration::reading::Reading;
use crate::demonstration::timeline::Episode;
use crate::tree::view::ElementRef;

const MAX_PASSWORDS: usize = 1000;

/// A menu or a drop-down list that the person has opened. Only what they choose there tells which step this is.
pub(super) struct OpenList {
    /// The app as it was before.
    pub closed: Reading,
    /// The combo box or field that the list belongs to.
    pub control: Option<ElementRef>,
    /// The clicks and keys so far, which are written if no one step says the same.
    pub deeds: Vec<Deed>,
    /// Whether it has been seen open.
    pub has_shown: bool,
}

#[derive(Default)]
pub(in crate::demonstration) struct Interpreter {
    /// Those of the present act.
    pub(super) deeds: Vec<Deed>,
    /// The field that the last act was in.
    pub(super) entry: Option<Entry>,
    pub(super) list: Option<OpenList>,
    /// The fields that have been seen to hide their text. An app may show it on request.
    passwords: HashSet<NodeId>,
}

pub(super) fn title(element: &ElementRef) -> String {
    let role = element.role.name();
    if element.name.is_empty() { format!("a {role}") } else { format!("the {role} {}", quote(&element.name)) }
}

/// Whether it has a value that is typed, stepped or chosen.
pub(super) fn has_value(element: &ElementRef) -> bool {
    let is_text = element.has(Traits::EDITABLE) && element.role == Role::TextBox;
    is_text || matches!(element.role, Role::SpinButton | Role::Slider | Role::ComboBox)
}

/// Whether it is a combo box that takes no text.
pub(super) fn is_picker(element: &ElementRef) -> bool {
    element.role == Role::ComboBox && !element.has(Traits::EDITABLE)
}

impl Interpreter {
    pub(super) fn note_passwords(&mut self, reading: &Reading) {
        let room = MAX_PASSWORDS.saturating_sub(self.passwords.len());
        let fields = reading.all().filter(|field| field.is(States::SECRET));
        self.passwords.extend(fields.map(|field| field.id.clone()).take(room));
    }

    /// Adds a deed that ends the work in a field.
    pub(super) fn add(&mut self, deed: Deed) {
        self.entry = None;
        self.deeds.push(deed);
    }

    /// Notes an act that cannot be named, such as `a click`.
    pub(super) fn miss(&mut self, episode: &Episode, act: &str, why: &str) {
        let top = episode.before.top_of(episode.window).or_else(|| episode.later.top_of(episode.window));
        let place = top.map(|top| format!(" in {}", title(&top))).unwrap_or_default();
        self.add(Deed::Missing(format!("{act}{place}: {why}")));
    }

    /// Follows an act in a field. `keys` is None for one that is no typing.
    pub(super) fn edit(&mut self, episode: &Episode, field: ElementRef, keys: Option<&[Option<Chord>]>) {
        let was_secret = self.passwords.contains(&field.id);
        let entry = self.entry.take().filter(|entry| entry.field == field);
        let entry = self.entry.insert(entry.unwrap_or_else(|| Entry::new(field, was_secret)));
        match keys {
            Some(keys) => entry.press(keys),
            None => entry.interrupt(),
        }
        self.deeds.extend(entry.update(episode).map(as_choice));
    }

    /// Whether a step has begun that is not written yet.
    pub(in crate::demonstration) fn is_in_list(&self) -> bool {
        self.list.is_some()
    }

    pub(super) fn edited_field(&self) -> Option<&ElementRef> {
        self.entry.as_ref().map(|entry| &entry.field)
    }
}

/// A combo box that takes no text has its value chosen.
pub(super) fn as_choice(deed: Deed) -> Deed {
    match deed {
        Deed::Type(combo, Value::Text(option)) if is_picker(&combo) => Deed::Choose(combo, option),
        other => other,
    }
}
