//! Which keys make a chord, given what is known of the person's keyboard. A key is pressed only if it means the same
//! in every layout that may be active.

use std::ops::Range;

use offhand_core::{Chord, Key, Modifiers};
use xkeysym::key;

use super::layout::{KeyPosition, Layout};
use crate::keymap::MODIFIER_KEYS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Press {
    Code(u8),
    /// The compositor looks it up in the active layout, and adds Shift or AltGr itself.
    Symbol(u32),
    Text(char),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ActiveLayout {
    Number(usize),
    /// GNOME puts the layout of the person's language after their own, for shortcuts to be found in.
    AnyButLast,
    #[default]
    Any,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct KeyboardState {
    pub active: ActiveLayout,
    pub caps_lock: bool,
}

impl ActiveLayout {
    /// The numbers that it may have among so many layouts.
    fn among(self, count: usize) -> Range<usize> {
        match self {
            Self::Number(number) => number % count..number % count + 1,
            Self::AnyButLast => 0..(count - 1).max(1),
            Self::Any => 0..count,
        }
    }
}

/// Under a layout of another script, toolkits look a shortcut's key up in the other layouts. Those have to agree.
fn shortcut_position(layout: &Layout, mut possible: Range<usize>, key: Key) -> Option<KeyPosition> {
    let mut found = (0..layout.groups()).filter_map(|group| layout.find(key, group));
    let position = found.next()?;
    let is_other_latin = |group| {
        layout.character(position.code, group, position.level).is_some_and(|c| c.is_ascii() && key != Key::Char(c))
    };
    (found.all(|other| other == position) && !possible.any(is_other_latin)).then_some(position)
}

/// Whether Shift has to be down. None if Caps Lock makes the character a capital either way, as it does French `é`.
fn needs_shift(layout: &Layout, group: usize, position: KeyPosition, caps_lock: bool, chord: Chord) -> Option<bool> {
    let is_shifted = position.level % 2 == 1;
    match chord.key {
        Key::Char(c) if caps_lock && !chord.is_command() && (c.is_lowercase() || c.is_uppercase()) => {
            let other_case = layout.character(position.code, group, position.level ^ 1)?;
            (other_case != c && other_case.to_lowercase().eq(c.to_lowercase())).then_some(!is_shifted)
        }
        _ => Some(is_shifted),
    }
}

/// The keys to press for a chord, in order.
pub(super) fn presses(layout: &Layout, state: KeyboardState, chord: Chord) -> Option<Vec<Press>> {
    let possible = state.active.among(layout.groups());
    let positions: Vec<Option<KeyPosition>> = possible.clone().map(|group| layout.find(chord.key, group)).collect();
    let plain = |symbol: u32| Some(Press::Code(layout.plain(symbol, possible.start)?.code));
    let held = |modifiers: Modifiers| {
        let wanted = MODIFIER_KEYS.into_iter().filter(|(own, _)| modifiers.contains(*own));
        wanted.map(|(_, symbols)| symbols.into_iter().find_map(plain)).collect::<Option<Vec<Press>>>()
    };
    let position = match positions[0] {
        Some(position) if positions.iter().all(|other| *other == Some(position)) => position,
        Some(position) if positions.iter().all(|other| other.is_some_and(|other| other.symbol == position.symbol)) => {
            // The compositor does not make up for Caps Lock.
            let is_safe = !state.caps_lock || chord.is_command();
            return is_safe.then_some([held(chord.modifiers)?, vec![Press::Symbol(position.symbol)]].concat());
        }
        _ if chord.is_command() => shortcut_position(layout, possible.clone(), chord.key)?,
        _ => return None,
    };
    let shifted = needs_shift(layout, possible.start, position, state.caps_lock, chord)?;
    let mut all = held(if shifted { chord.modifiers | Modifiers::SHIFT } else { chord.modifiers })?;
    if position.level >= 2 {
        all.push(plain(key::ISO_Level3_Shift)?);
    }
    all.push(Press::Code(position.code));
    Some(all)
}

#[cfg(test)]
mod tests {
    use super::super::layout::tests::GERMAN_AND_RUSSIAN;
    use super::ActiveLayout::{Any, AnyButLast, Number};
    use super::Press::{Code, Symbol};
    use super::*;

    const FRENCH_RUSSIAN_AND_ENGLISH: &str = r#"xkb_keymap {
        xkb_keycodes { <AE02> = 11; <AD01> = 24; <LCTL> = 37; <AC01> = 38; <AC02> = 39; <LFSH> = 50; };
        xkb_types { type "ONE_LEVEL" { modifiers = none; }; type "TWO_LEVEL" { modifiers = Shift; map[Shift] = 2; };
        type "ALPHABETIC" { modifiers = Shift+Lock; map[Shift] = 2; map[Lock] = 2; }; };
        xkb_symbols { key <LCTL> { [ Control_L ] }; key <LFSH> { [ Shift_L ] };
        key <AE02> { [ eacute, 2 ], [ 2, quotedbl ], [ 2, at ] };
        key <AD01> { [ a, A ], [ Cyrillic_shorti, Cyrillic_SHORTI ], [ q, Q ] };
        key <AC01> { [ q, Q ], [ Cyrillic_ef, Cyrillic_EF ], [ a, A ] };
        key <AC02> { [ s, S ], [ Cyrillic_yeru, Cyrillic_YERU ], [ s, S ] }; }; };"#;

    fn keys(keymap: &str, chord: &str, active: ActiveLayout, caps_lock: bool) -> Option<Vec<Press>> {
        presses(&Layout::parse(keymap), KeyboardState { active, caps_lock }, chord.parse().unwrap())
    }

    #[test]
    fn a_key_is_pressed_only_if_it_means_the_same_in_every_layout_that_may_be_active() {
        let keys = |chord, active, caps_lock| keys(GERMAN_AND_RUSSIAN, chord, active, caps_lock);
        assert_eq!(keys("z", Any, false), None);
        assert_eq!(keys("z", AnyButLast, false), Some(vec![Code(29)]));
        assert_eq!(keys("esc", Any, false), Some(vec![Code(9)]));
        assert_eq!(keys("ctrl+z", Number(1), false), Some(vec![Code(37), Code(29)]));
        assert_eq!(keys("Ω", Number(0), false), Some(vec![Code(50), Code(92), Code(24)]));
        assert_eq!(keys("н", Number(1), true), Some(vec![Code(50), Code(29)]));
    }

    #[test]
    fn select_all_never_becomes_quit() {
        let keys = |chord, active| keys(FRENCH_RUSSIAN_AND_ENGLISH, chord, active, false);
        assert_eq!(keys("ctrl+a", Number(0)), Some(vec![Code(37), Code(24)]));
        assert_eq!(keys("ctrl+a", Number(2)), Some(vec![Code(37), Code(38)]));
        for active in [Number(1), AnyButLast, Any] {
            assert_eq!(keys("ctrl+a", active), None, "{active:?}");
            assert_eq!(keys("ctrl+s", active), Some(vec![Code(37), Code(39)]), "{active:?}");
        }
        assert_eq!(keys("ctrl+й", Number(2)), None);
        assert_eq!(keys("2", Any), Some(vec![Symbol('2'.into())]));
    }

    #[test]
    fn caps_lock_is_undone_only_where_shift_can() {
        let keys = |chord| keys(FRENCH_RUSSIAN_AND_ENGLISH, chord, Number(0), true);
        assert_eq!([keys("a"), keys("A")], [Some(vec![Code(50), Code(24)]), Some(vec![Code(24)])]);
        assert_eq!([keys("é"), keys("2")], [None, Some(vec![Code(50), Code(11)])]);
    }
}
