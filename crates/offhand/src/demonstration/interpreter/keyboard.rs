//! Typing, and keys. Characters are written down only as the value of a field that is known to be no password.

use offhand_core::{Chord, Key, Modifiers, Role, States, Traits};

use super::evidence::{TOO_FAST, focus_before, had_no_effect};
use super::state::{Interpreter, as_choice, has_value, is_picker};
use crate::demonstration::deed::Deed;
use crate::demonstration::entry::{Spelling, has_changed, value_of};
use crate::demonstration::timeline::{Episode, Since};
use crate::tree::view::ElementRef;

const SPACE: Chord = Chord { modifiers: Modifiers::empty(), key: Key::Char(' ') };
const ARROWS: [Key; 4] = [Key::Up, Key::Down, Key::Left, Key::Right];
const CLOSE: Chord = Chord { modifiers: Modifiers::ALT, key: Key::Function(4) };

pub(super) fn is_character(chord: Chord) -> bool {
    matches!(chord.key, Key::Char(_)) && !chord.is_command()
}

pub(super) fn moves_about(chord: Chord) -> bool {
    let moves = ARROWS.contains(&chord.key) || matches!(chord.key, Key::Home | Key::End | Key::PageUp | Key::PageDown);
    moves && !chord.modifiers.contains(Modifiers::ALT)
}

/// Whether the desktop takes it, to switch windows or the like.
fn is_for_desktop(chord: Chord) -> bool {
    let switches = matches!(chord.key, Key::Tab | Key::Escape) && chord.modifiers.contains(Modifiers::ALT);
    let is_for_workspace = chord.modifiers.contains(Modifiers::CTRL | Modifiers::ALT) && ARROWS.contains(&chord.key);
    switches || is_for_workspace || chord.modifiers.contains(Modifiers::SUPER)
}

/// The fields that typing has gone into. A form may move the focus on as a field becomes full.
fn fields_typed_into(episode: &Episode, keys: &[Option<Chord>]) -> Vec<ElementRef> {
    let focus_after = episode.after.as_ref().and_then(|after| after.focus_in(episode.window));
    let as_before = |field: ElementRef| episode.before.get(&field).unwrap_or(field);
    let mut focused: Vec<ElementRef> = focus_before(episode).into_iter().chain(focus_after.map(as_before)).collect();
    focused.dedup();
    let is_edited =
        |field: &ElementRef| has_value(field) && episode.later.get(field).is_some_and(|now| has_changed(field, &now));
    let edited: Vec<ElementRef> = focused.iter().filter(|field| is_edited(field)).cloned().collect();
    if !edited.is_empty() {
        return edited;
    }
    if let [only] = &focused[..] {
        return if has_value(only) { focused } else { Vec::new() };
    }

    // Nothing tells where the focus was, but one field may have come to hold just what was typed.
    let typed = Spelling::of(keys).text;
    let holds_typed = |field: &ElementRef| {
        episode.later.get(field).is_some_and(|now| {
            if now.is(States::SECRET) {
                now.length == typed.chars().count()
            } else {
                value_of(&now) == Some(typed.as_str())
            }
        })
    };
    let holders: Vec<ElementRef> =
        episode.before.all().filter(|field| is_edited(field) && holds_typed(field)).collect();
    if holders.len() == 1 && !typed.is_empty() { holders } else { Vec::new() }
}

impl Interpreter {
    pub(super) fn type_keys(&mut self, episode: &Episode, keys: &[Option<Chord>]) {
        let focus = focus_before(episode);
        if keys == [Some(SPACE)]
            && let Some(focus) = &focus
            && self.activate(episode, focus, SPACE)
        {
            return;
        }
        match &fields_typed_into(episode, keys)[..] {
            [] => self.press_outside_fields(episode, keys),
            [only] => self.edit(episode, only.clone(), Some(keys)),
            several => several.iter().for_each(|field| self.edit(episode, field.clone(), None)),
        }
    }

    /// Follows Enter or Space on a button, a check box or a closed list. False if the key does not work those.
    fn activate(&mut self, episode: &Episode, focus: &ElementRef, chord: Chord) -> bool {
        let is_pressed = focus.role.is_pressable() && (chord == SPACE || !focus.role.is_checkable());
        if (is_picker(focus) || is_pressed) && episode.later.has_opened_list(&episode.before) {
            self.open_list(episode, Some(focus), Deed::click(focus.clone()));
        } else if is_pressed {
            self.press(episode, focus, 1);
        } else {
            return false;
        }
        true
    }

    /// The row, tab or radio button that keys have moved to.
    fn newly_chosen(episode: &Episode) -> Option<Deed> {
        let after = episode.after.as_ref()?;
        let focus = after.focus_in(episode.window)?;
        let is_new =
            |now: &ElementRef, state| now.is(state) && episode.before.get(now).is_none_or(|old| !old.is(state));
        if focus.role == Role::Radio {
            return is_new(&focus, States::CHECKED).then_some(Deed::Tick(focus, true));
        }
        if let Some(row) = focus.row()
            && episode.before.get(&row).is_some_and(|old| old.is(States::EXPANDED) != row.is(States::EXPANDED))
        {
            return Some(Deed::Expand(row.clone(), row.is(States::EXPANDED)));
        }
        let list = focus.row().and_then(|row| row.container()).unwrap_or(focus);
        let selected: Vec<ElementRef> =
            list.descendants().filter(|item| item.role.is_item() && item.is(States::SELECTED)).collect();
        let [item] = &selected[..] else { return None };
        is_new(item, States::SELECTED).then(|| Deed::Select(item.clone()))
    }

    fn press_outside_fields(&mut self, episode: &Episode, keys: &[Option<Chord>]) {
        let has_characters = keys.iter().any(|key| key.is_none_or(is_character));
        let only_looks = keys.iter().all(|key| key.is_some_and(|key| moves_about(key) || is_character(key)));
        let is_in_sheet = focus_before(episode).is_some_and(|focus| focus.is_sheet_cell());
        if let Some(deed) = Self::newly_chosen(episode).filter(|_| only_looks && !is_in_sheet) {
            self.add(deed);
        } else if has_characters {
            let why = if episode.after.is_none() { TOO_FAST } else { "no field that the app tells of has taken it" };
            self.miss(episode, "typing", why);
        } else if only_looks && !is_in_sheet && had_no_effect(episode) {
            self.entry = None;
        } else {
            keys.iter().flatten().for_each(|chord| self.press_on_focus(episode, *chord));
        }
    }

    /// Writes a key whose meaning depends on the focus.
    fn press_on_focus(&mut self, episode: &Episode, chord: Chord) {
        let top = episode.before.top_of(episode.window).filter(|_| episode.since <= Since::Typing);
        match focus_before(episode).or(top) {
            Some(receiver) => self.add(Deed::Key(receiver, chord)),
            None => self.miss(episode, &format!("the key {chord}"), TOO_FAST),
        }
    }

    /// Follows a key that belongs to the work in a field. False if it is none.
    fn press_in_field(&mut self, episode: &Episode, field: ElementRef, chord: Chord) -> bool {
        let is_enter = chord.key == Key::Enter && !chord.is_command();
        let lines = |field: &ElementRef| value_of(field).unwrap_or_default().matches('\n').count();
        let has_new_line = episode.later.get(&field).is_some_and(|now| lines(&now) > lines(&field));
        let offers_completions = episode.before.has_popup();
        if episode.later.get(&field).is_some_and(|now| now.is(States::EXPANDED) && !field.is(States::EXPANDED)) {
            return false;
        }
        if is_enter && field.has(Traits::MULTILINE) && has_new_line {
            self.edit(episode, field, Some(&[Some(Key::Char('\n').into())]));
        } else if moves_about(chord) || is_enter && offers_completions && episode.before.highlighted().is_some() {
            self.edit(episode, field, None);
        } else if chord.key != Key::Escape || !offers_completions {
            return false;
        }
        true
    }

    /// A replay names each control, so it needs no Tab. The app may complete a value as its field is left.
    fn press_tab(&mut self, episode: &Episode) {
        let Some(entry) = &mut self.entry else { return };
        let completed = episode.after.as_ref().and_then(|after| entry.complete(after));
        entry.interrupt();
        self.deeds.extend(completed.map(as_choice));
    }

    pub(super) fn press_key(&mut self, episode: &Episode, chord: Chord) {
        if is_for_desktop(chord) {
            return;
        }
        if chord == CLOSE {
            return self.close_if_gone(episode);
        }
        if chord.key == Key::Tab && !chord.is_command() {
            return self.press_tab(episode);
        }
        let is_taken_by_focus = focus_before(episode).is_some_and(|focus| {
            if has_value(&focus) && !is_picker(&focus) || moves_about(chord) && is_picker(&focus) {
                self.press_in_field(episode, focus, chord)
            } else {
                chord == Key::Enter.into() && self.activate(episode, &focus, chord)
            }
        });
        if !is_taken_by_focus {
            self.press_in_window(episode, chord);
        }
    }

    fn press_in_window(&mut self, episode: &Episode, chord: Chord) {
        let Some(top) = episode.before.top_of(episode.window).or_else(|| episode.later.top_of(episode.window)) else {
            return self.miss(episode, &format!("the key {chord}"), TOO_FAST);
        };
        let focus = focus_before(episode);
        let is_in_row = focus.as_ref().is_some_and(|focus| focus.row().is_some());
        let depends_on_focus = match chord.key {
            Key::Escape => false,
            Key::Function(_) => is_in_row,
            _ => !chord.is_command(),
        };
        let has_opened_list = episode.after.as_ref().is_some_and(|after| after.has_opened_list(&episode.before));
        let has_moved_focus = episode.later.focus_in(episode.window).is_some_and(|now| Some(now) != focus);
        let is_mnemonic_of_field = chord.modifiers == Modifiers::ALT && has_moved_focus && had_no_effect(episode);

        if has_opened_list && chord.key != Key::Enter {
            let drops_down = matches!(chord.key, Key::Down | Key::Up | Key::Function(4));
            let combo = focus.clone().filter(|focus| drops_down && focus.role == Role::ComboBox);
            let receiver = focus.filter(|_| depends_on_focus).unwrap_or(top);
            self.open_list(episode, combo.as_ref(), Deed::Key(receiver, chord));
        } else if moves_about(chord) {
            self.press_outside_fields(episode, &[Some(chord)]);
        } else if depends_on_focus {
            self.press_on_focus(episode, chord);
        } else if is_mnemonic_of_field {
            self.entry = None;
        } else {
            self.add(Deed::Key(top, chord));
        }
    }
}
