//! The value that the person is putting into a field. The field tells it; their keys tell how they wrote it, and stand
//! in where the field was emptied before it could be read.

use offhand_core::{Chord, Key, Limits, Modifiers, Role, States};

use super::deed::{Deed, Value};
use super::reading::Reading;
use super::timeline::Episode;
use crate::text::secret_names::sounds_secret;
use crate::text::values::same_value;
use crate::tree::view::ElementRef;

pub(super) fn is_password(field: &ElementRef) -> bool {
    field.is(States::SECRET) || sounds_secret(&field.name)
}

/// What a field shows. None if it does not tell.
pub(super) fn value_of(field: &ElementRef) -> Option<&str> {
    if field.is(States::UNKNOWN) { None } else { Some(field.value.as_deref().unwrap_or_default()) }
}

pub(super) fn has_changed(old: &ElementRef, new: &ElementRef) -> bool {
    old.value != new.value || old.length != new.length || old.masked != new.masked
}

fn is_part_of_unit(character: char) -> bool {
    !character.is_numeric() && !"-−(.,".contains(character)
}

/// The characters that were typed since the caret was last moved. They may be a password, so it cannot be printed.
#[derive(Default)]
pub(super) struct Spelling {
    pub text: String,
    /// Whether the field has been seen to hold their beginning and nothing else.
    is_whole: bool,
    /// Whether any key could have changed the text.
    has_edits: bool,
}

impl Spelling {
    pub fn of(keys: &[Option<Chord>]) -> Self {
        let mut spelling = Self::default();
        keys.iter().for_each(|key| spelling.press(*key));
        spelling
    }

    fn press(&mut self, chord: Option<Chord>) {
        let is_plain = chord.is_some_and(|chord| !chord.modifiers.contains(Modifiers::CTRL));
        match chord.map(|chord| chord.key) {
            Some(Key::Char(character)) if is_plain => {
                self.text.push(character);
                self.has_edits = true;
            }
            Some(Key::Backspace) if is_plain => drop(self.text.pop()),
            Some(Key::Char('c')) => {}
            _ => {
                self.text.clear();
                self.is_whole = false;
            }
        }
    }

    fn is_shown_in(&self, field: &ElementRef) -> bool {
        let shown = value_of(field).unwrap_or_default();
        let has_text = shown.to_lowercase().contains(&self.text.to_lowercase());
        !self.text.is_empty() && (has_text || same_value(field, shown, &self.text))
    }
}

pub(super) struct Entry {
    /// As it was before.
    pub field: ElementRef,
    spelling: Spelling,
    is_secret: bool,
    /// What has been written down.
    value: Option<Value>,
}

impl Entry {
    pub fn new(field: ElementRef, was_secret: bool) -> Self {
        Self { is_secret: was_secret || is_password(&field), field, spelling: Spelling::default(), value: None }
    }

    pub fn press(&mut self, keys: &[Option<Chord>]) {
        keys.iter().for_each(|key| self.spelling.press(*key));
        if self.is_secret {
            self.spelling.text.clear();
        }
    }

    /// Notes that the caret or the value was changed by other means than typing.
    pub fn interrupt(&mut self) {
        self.spelling.press(None);
    }

    /// The value that a field shows, as the person has written it if that is the same.
    fn shown_in(&self, now: &ElementRef) -> Value {
        let typed = &self.spelling.text;
        let is_typed = |shown: &str| {
            let is_recased = shown == typed.to_uppercase() || shown == typed.to_lowercase();
            let has_unit = now.role == Role::SpinButton && shown.trim_matches(is_part_of_unit) == typed;
            is_recased || has_unit || same_value(now, shown, typed)
        };
        match value_of(now) {
            _ if now.masked != 0 => Value::Masked,
            Some(shown) if !typed.is_empty() && is_typed(shown) => Value::Text(typed.clone()),
            Some(shown) if now.length <= Limits::TEXT => Value::Text(shown.into()),
            _ => Value::Unknown,
        }
    }

    fn value_after(&self, episode: &Episode) -> Option<Value> {
        let settled = episode.settled().and_then(|reading| reading.get(&self.field));
        let later = episode.later.get(&self.field);
        let is_untouched = later.as_ref().is_none_or(|later| !has_changed(&self.field, later));
        if !self.spelling.has_edits && self.value.is_none() && is_untouched {
            return None;
        }
        if self.is_secret {
            let is_emptied = settled.is_some_and(|now| now.length == 0 && self.field.length > 0);
            return Some(if is_emptied { Value::Text(String::new()) } else { Value::Secret });
        }
        // An app may take a value and empty the field as the last character comes.
        let settled = settled.filter(|now| value_of(now) != Some("") || self.spelling.text.is_empty());
        let now = settled.or(later.filter(|later| self.has_caught_up(later, episode)));
        Some(now.map_or_else(|| self.spelled(), |now| self.shown_in(&now)))
    }

    /// Whether a reading that the app had little time for, or that shows later acts too, has this act's value.
    fn has_caught_up(&self, later: &ElementRef, episode: &Episode) -> bool {
        let typed = &self.spelling.text;
        if episode.after.is_some() {
            return typed.is_empty() || self.spelling.is_shown_in(later);
        }
        let appended = format!("{}{typed}", value_of(&self.field).unwrap_or_default());
        !typed.is_empty() && matches!(self.shown_in(later), Value::Text(text) if text == *typed || text == appended)
    }

    /// The value by the keys alone. Their end could have gone on into a password field.
    fn spelled(&self) -> Value {
        let is_beside_password = self.field.view.all().any(|other| other.role.is_field() && is_password(&other));
        if self.spelling.is_whole && !is_beside_password {
            Value::Text(self.spelling.text.clone())
        } else {
            Value::Unknown
        }
    }

    fn write(&mut self, value: Value) -> Option<Deed> {
        let is_new = self.value.replace(value.clone()).is_none_or(|old| old != value);
        is_new.then(|| Deed::Type(self.field.clone(), value))
    }

    /// The deed after an act in the field, unless that has changed nothing.
    pub fn update(&mut self, episode: &Episode) -> Option<Deed> {
        // What was selected has been replaced.
        let holds_start = |now: ElementRef| {
            has_changed(&self.field, &now)
                && value_of(&now).is_some_and(|shown| !shown.is_empty() && self.spelling.text.starts_with(shown))
        };
        self.spelling.is_whole |= episode.before_end.get(&self.field).is_some_and(holds_start);
        let value = self.value_after(episode)?;
        self.write(value)
    }

    /// The deed once the app has completed the value, or has come round to showing it.
    pub fn complete(&mut self, reading: &Reading) -> Option<Deed> {
        let now = reading.get(&self.field).filter(|_| !self.is_secret)?;
        let shown = value_of(&now).filter(|shown| !shown.is_empty())?;
        let is_complete = match &self.value {
            Some(Value::Text(old)) => {
                !same_value(&now, shown, old) && shown.to_lowercase().starts_with(&old.to_lowercase())
            }
            Some(Value::Unknown) => true,
            Some(Value::Secret | Value::Masked) => false,
            None => has_changed(&self.field, &now),
        };
        if is_complete { self.write(self.shown_in(&now)) } else { None }
    }

    /// Whether the field has yet to show all that was typed.
    pub fn lags(&self) -> bool {
        let typed = &self.spelling.text;
        matches!(&self.value, Some(Value::Text(shown)) if shown != typed && typed.starts_with(shown.as_str()))
    }
}
