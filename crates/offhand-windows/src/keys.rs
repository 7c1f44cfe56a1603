//! Keys and buttons as virtual keys, as the messages that carry them, and as events for `SendInput`.

use offhand_core::{Button, Chord, Gesture, Held, Key, Modifiers, Point};

pub const SHIFT: u8 = 0x10;
pub const CTRL: u8 = 0x11;
pub const ALT: u8 = 0x12;
pub const SUPER: u8 = 0x5b;
pub const WM_CHAR: u32 = 0x102;
pub const WM_MOUSEMOVE: u32 = 0x200;
const WM_KEYDOWN: u32 = 0x100;
const WM_SYSKEYDOWN: u32 = 0x104;
const F1: u8 = 0x70;
const F10: u8 = 0x79;

pub const MODIFIERS: [(Modifiers, u8); 4] =
    [(Modifiers::CTRL, CTRL), (Modifiers::ALT, ALT), (Modifiers::SHIFT, SHIFT), (Modifiers::SUPER, SUPER)];

const NAMED: [(Key, u8); 15] = [
    (Key::Backspace, 0x08),
    (Key::Tab, 0x09),
    (Key::Enter, 0x0d),
    (Key::Escape, 0x1b),
    (Key::PageUp, 0x21),
    (Key::PageDown, 0x22),
    (Key::End, 0x23),
    (Key::Home, 0x24),
    (Key::Left, 0x25),
    (Key::Up, 0x26),
    (Key::Right, 0x27),
    (Key::Down, 0x28),
    (Key::Insert, 0x2d),
    (Key::Delete, 0x2e),
    (Key::Menu, 0x5d),
];

/// An event for `SendInput`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputEvent {
    Key {
        key: u8,
        scan: u8,
        down: bool,
    },
    Unit {
        unit: u16,
        down: bool,
    },
    /// In the units of [`crate::dpi::absolute`].
    Move(Point),
    Button {
        button: Button,
        down: bool,
    },
    Wheel {
        sideways: bool,
        by: i32,
    },
}

/// How a chord is pressed.
#[derive(Debug, PartialEq)]
pub enum Stroke {
    Key {
        around: Vec<u8>,
        key: u8,
    },
    /// A character that the layout has no plain key for.
    Character(char),
}

/// Whether a key is one of those that have a twin on the number pad, or that keyboards got late.
pub fn is_extended(key: u8) -> bool {
    matches!(key, 0x21..=0x28 | 0x2d | 0x2e | SUPER | 0x5d)
}

/// `layout` gives a character's key and its modifiers. None if a command has no key there.
pub fn stroke(chord: Chord, layout: impl Fn(char) -> Option<(u8, u8)>) -> Option<Stroke> {
    let mut modifiers = chord.modifiers;
    let key = match chord.key {
        Key::Function(number) => F1 + number.checked_sub(1)?,
        // Shortcuts go by the Latin letters under every layout.
        Key::Char(c) if chord.is_command() && c.is_ascii_alphanumeric() => c.to_ascii_uppercase() as u8,
        Key::Char(c) => match layout(c).filter(|(_, with)| *with <= 1) {
            Some((key, with)) => {
                modifiers.set(Modifiers::SHIFT, with == 1 || modifiers.contains(Modifiers::SHIFT));
                key
            }
            None if chord.is_command() => return None,
            None => return Some(Stroke::Character(c)),
        },
        named => NAMED.iter().find(|(own, _)| *own == named)?.1,
    };
    Some(Stroke::Key {
        around: MODIFIERS.iter().filter(|(own, _)| modifiers.contains(*own)).map(|(_, key)| *key).collect(),
        key,
    })
}

/// The key of what can be held, if it is one.
pub fn held_key(held: Held, layout: impl Fn(char) -> Option<(u8, u8)>) -> Option<u8> {
    match held {
        Held::Key(key) => match stroke(key.into(), layout)? {
            Stroke::Key { key, .. } => Some(key),
            Stroke::Character(_) => None,
        },
        _ => MODIFIERS.iter().find(|(own, _)| *own == held.modifier()).map(|(_, key)| *key),
    }
}

/// The message for a key while these others are down, and its last parameter.
pub fn key_message(key: u8, scan: u8, down: bool, others: &[u8]) -> (u32, isize) {
    let with_alt = (others.contains(&ALT) || key == ALT) && !others.contains(&CTRL);
    let press = if with_alt || key == F10 { WM_SYSKEYDOWN } else { WM_KEYDOWN };
    let message = if down { press } else { press + 1 };
    let flags = u32::from(is_extended(key)) << 24 | u32::from(with_alt) << 29 | if down { 0 } else { 3 << 30 };
    (message, (1 | u32::from(scan) << 16 | flags) as isize)
}

/// The buttons and modifiers as a mouse message tells them.
pub fn mouse_flags(down: &[u8]) -> usize {
    [(1, 1), (2, 2), (SHIFT, 4), (CTRL, 8), (4, 0x10)]
        .iter()
        .filter(|(key, _)| down.contains(key))
        .map(|(_, flag)| flag)
        .sum()
}

/// The message that presses a button, and its virtual key.
pub fn button_codes(button: Button) -> (u32, u8) {
    match button {
        Button::Left => (0x201, 1),
        Button::Right => (0x204, 2),
        Button::Middle => (0x207, 4),
    }
}

/// The messages of some clicks, each with its first parameter.
pub fn click_messages(button: Button, count: u8, down: &[u8]) -> Vec<(u32, usize)> {
    let (press, key) = button_codes(button);
    let flags = mouse_flags(down);
    let flag = mouse_flags(&[key]);
    let click = |number: u8| [(if number % 2 == 1 { press + 2 } else { press }, flags | flag), (press + 1, flags)];
    std::iter::once((WM_MOUSEMOVE, flags)).chain((0..count).flat_map(click)).collect()
}

fn named(key: u8) -> Option<Key> {
    let function = (F1..F1 + 24).contains(&key).then(|| Key::Function(key - F1 + 1));
    NAMED.iter().find(|(_, own)| *own == key).map(|(named, _)| *named).or(function)
}

/// What the person does by pressing a key, which types `typed`. None for a modifier or a lock.
pub fn gesture(key: u8, modifiers: Modifiers, typed: Option<char>) -> Option<Gesture> {
    if matches!(key, SHIFT | CTRL | ALT | SUPER | 0x5c | 0x14 | 0x90 | 0x91 | 0xa0..=0xa5) {
        return None;
    }
    let held = modifiers - Modifiers::SHIFT;
    // AltGr counts as Ctrl and Alt.
    let typed = typed.filter(|c| !c.is_control() && (held.is_empty() || held == Modifiers::CTRL | Modifiers::ALT));
    let chord = match (named(key), typed) {
        (Some(key), _) => Some(Chord { modifiers, key }),
        (None, Some(character)) => Some(Key::Char(character).into()),
        (None, None) => meanings(key, modifiers, None).first().copied(),
    };
    Some(chord.map_or(Gesture::OtherKey, Gesture::Key))
}

/// What a key that the person has pressed may mean, if it is Escape or a command. `written` is what is on the key.
pub fn meanings(key: u8, modifiers: Modifiers, written: Option<char>) -> Vec<Chord> {
    // These keys have the same place under every layout.
    let latin = match key {
        0xbb => Some('+'),
        0xbc => Some(','),
        0xbd => Some('-'),
        0xbe => Some('.'),
        b'0'..=b'9' | b'A'..=b'Z' => Some(char::from(key)),
        _ => None,
    };
    let characters = [latin, written].into_iter().flatten().filter(|c| !c.is_control()).flat_map(char::to_lowercase);
    let chords = named(key).into_iter().chain(characters.map(Key::Char)).map(|key| Chord { modifiers, key });
    chords.filter(|chord| chord.is_command() || chord.key == Key::Escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_what_it_types_unless_it_is_a_command() {
        let alt_gr = Modifiers::CTRL | Modifiers::ALT;
        for (key, modifiers, typed, expected) in [
            (b'G', Modifiers::SHIFT, Some('П'), "П"),
            (b'Q', alt_gr, Some('@'), "@"),
            (b'S', Modifiers::CTRL, Some('\u{13}'), "ctrl+s"),
            (b'F', Modifiers::ALT, Some('f'), "alt+f"),
            (0x09, Modifiers::SHIFT, Some('\t'), "shift+tab"),
        ] {
            assert!(
                matches!(gesture(key, modifiers, typed), Some(Gesture::Key(chord)) if chord.to_string() == expected)
            );
        }
        assert!(gesture(0xdd, Modifiers::empty(), None) == Some(Gesture::OtherKey));
        assert!(gesture(0xa0, Modifiers::SHIFT, None).is_none());
    }

    fn under_russian(chord: &str) -> Option<Stroke> {
        stroke(chord.parse().unwrap(), |c| {
            [('п', (b'G', 0)), ('П', (b'G', 1)), ('₽', (b'8', 6))]
                .iter()
                .find(|(own, _)| *own == c)
                .map(|(_, key)| *key)
        })
    }

    #[test]
    fn a_shortcut_has_its_key_under_any_layout_and_a_letter_without_one_goes_as_text() {
        assert_eq!(under_russian("ctrl+g"), Some(Stroke::Key { around: vec![CTRL], key: b'G' }));
        assert_eq!(under_russian("П"), Some(Stroke::Key { around: vec![SHIFT], key: b'G' }));
        assert_eq!(
            (under_russian("g"), under_russian("₽")),
            (Some(Stroke::Character('g')), Some(Stroke::Character('₽')))
        );
        assert_eq!(under_russian("ctrl+山"), None);
    }

    #[test]
    fn key_messages_carry_what_a_keyboard_would_give_them() {
        assert_eq!(key_message(0x26, 0x48, true, &[]), (0x100, 0x0148_0001));
        assert_eq!(key_message(b'F', 0x21, false, &[ALT]), (0x105, 0xe021_0001));
        assert_eq!(key_message(b'F', 0x21, true, &[CTRL, ALT]).0, 0x100);
    }

    #[test]
    fn the_second_of_two_clicks_is_a_double_click() {
        assert_eq!(
            click_messages(Button::Left, 2, &[CTRL]),
            [(0x200, 8), (0x201, 9), (0x202, 8), (0x203, 9), (0x202, 8)]
        );
    }

    #[test]
    fn the_persons_typing_means_nothing_and_their_pause_chord_does_under_any_layout() {
        assert_eq!(meanings(b'A', Modifiers::SHIFT, Some('a')), []);
        assert!(
            meanings(0xbe, Modifiers::CTRL | Modifiers::ALT, Some('ю')).contains(&"ctrl+alt+period".parse().unwrap())
        );
        assert_eq!(meanings(0x1b, Modifiers::empty(), Some('\u{1b}')), [Key::Escape.into()]);
    }
}
