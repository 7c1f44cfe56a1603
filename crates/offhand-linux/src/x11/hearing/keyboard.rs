//! What the person's keys mean.

use std::collections::HashMap;

use offhand_core::{Chord, Gesture, Key, Modifiers};
use x11rb::protocol::xproto::KeyButMask;
use xkeysym::{Keysym, key};

use crate::keymap::Keymap;

/// The bits of a key's state that number its layout.
const LAYOUT_BITS: u16 = 0x6000;

pub(super) struct Keyboard {
    pub keymap: Keymap,
    /// The modifiers that are down, by keycode. An event that has had to queue tells none.
    held: HashMap<u8, Modifiers>,
}

fn named_key(symbol: u32) -> Option<Key> {
    Some(match symbol {
        key::Return | key::KP_Enter => Key::Enter,
        key::Tab | key::ISO_Left_Tab => Key::Tab,
        key::Escape => Key::Escape,
        key::BackSpace => Key::Backspace,
        key::Delete | key::KP_Delete => Key::Delete,
        key::Insert | key::KP_Insert => Key::Insert,
        key::Home | key::KP_Home => Key::Home,
        key::End | key::KP_End => Key::End,
        key::Page_Up | key::KP_Page_Up => Key::PageUp,
        key::Page_Down | key::KP_Page_Down => Key::PageDown,
        key::Up | key::KP_Up => Key::Up,
        key::Down | key::KP_Down => Key::Down,
        key::Left | key::KP_Left => Key::Left,
        key::Right | key::KP_Right => Key::Right,
        key::Menu => Key::Menu,
        key::F1..=key::F24 => Key::Function((symbol - key::F1 + 1) as u8),
        _ => return None,
    })
}

impl Keyboard {
    pub fn new(keymap: Keymap) -> Self {
        Self { keymap, held: HashMap::new() }
    }

    pub fn modifiers(&self) -> Modifiers {
        self.held.values().copied().collect()
    }

    pub fn release(&mut self, code: u8) {
        self.held.remove(&code);
    }

    /// None for a modifier.
    pub fn press(&mut self, code: u8, state: KeyButMask) -> Option<Gesture> {
        let first = Keysym::new(self.keymap.symbols_on(code).first().copied().unwrap_or_default());
        if first.is_modifier_key() {
            self.held.insert(code, self.keymap.modifier(code));
            return None;
        }
        let mut modifiers = self.modifiers();
        let is_command = !(modifiers - Modifiers::SHIFT).is_empty();
        let symbol = if is_command { first } else { self.symbol(code, state) };
        if let Some(key) = named_key(symbol.raw()) {
            return Some(Gesture::Key(Chord { modifiers, key }));
        }
        let Some(mut character) = symbol.key_char().filter(|c| !c.is_control()) else { return Some(Gesture::OtherKey) };
        if !is_command {
            if state.contains(KeyButMask::LOCK) {
                character = other_case(character);
            }
            modifiers = Modifiers::empty();
        }
        Some(Gesture::Key(Chord { modifiers, key: Key::Char(character) }))
    }

    /// The symbol that a key types, but for Caps Lock. There is none where the core keymap does not tell.
    fn symbol(&self, code: u8, state: KeyButMask) -> Keysym {
        let symbols = self.keymap.symbols_on(code);
        let on_level = |level: usize| Keysym::new(symbols.get(level).copied().unwrap_or_default());
        let is_shifted = self.modifiers().contains(Modifiers::SHIFT);
        if on_level(1).is_keypad_key() {
            return on_level(usize::from(state.contains(KeyButMask::MOD2) != is_shifted));
        }
        if named_key(on_level(0).raw()).is_some() {
            return on_level(0);
        }
        let layout = usize::from((u16::from(state) & LAYOUT_BITS) >> LAYOUT_BITS.trailing_zeros());
        let has_alt_gr = state.contains(KeyButMask::MOD5);
        if layout > 1 || has_alt_gr {
            return Keysym::NoSymbol;
        }
        on_level(2 * layout + usize::from(is_shifted))
    }
}

fn other_case(character: char) -> char {
    let upper = character.to_uppercase().next().filter(|upper| *upper != character);
    upper.or_else(|| character.to_lowercase().next()).unwrap_or(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_means_what_it_types_and_a_command_keeps_its_letter() {
        let rows = [
            [key::a, key::A, key::Cyrillic_ef, key::Cyrillic_EF],
            [key::Shift_L, 0, 0, 0],
            [key::Control_L, 0, 0, 0],
            [key::KP_End, key::KP_1, 0, 0],
            [key::dead_acute, 0, 0, 0],
        ];
        let meaning = |codes: &[u8], state: u16| {
            let mut keyboard = Keyboard::new(Keymap { first: 0, width: 4, symbols: rows.concat() });
            let gestures: Vec<Gesture> = codes.iter().filter_map(|code| keyboard.press(*code, state.into())).collect();
            if let [Gesture::Key(chord)] = gestures[..] { chord.to_string() } else { "?".into() }
        };
        let [caps_lock, num_lock, alt_gr, second_layout] = [0x2, 0x10, 0x80, 0x2000];
        for (codes, state, expected) in [
            (&[0][..], 0, "a"),
            (&[1, 0], 0, "A"),
            (&[0], caps_lock, "A"),
            (&[1, 0], caps_lock, "a"),
            (&[0], second_layout, "ф"),
            (&[2, 1, 0], second_layout, "ctrl+shift+a"),
            (&[3], 0, "end"),
            (&[3], num_lock, "1"),
            (&[0], alt_gr, "?"),
            (&[4], 0, "?"),
        ] {
            assert_eq!(meaning(codes, state), expected);
        }
    }
}
