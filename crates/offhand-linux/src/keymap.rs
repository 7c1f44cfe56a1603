//! From keys and text to keycodes, under any layout. What the layout lacks borrows a keycode that has no symbol.

use offhand_core::{Chord, Error, Held, Key, Modifiers};
use xkeysym::{Keysym, key};

/// The symbols on each keycode, as the core protocol lists them: the first two are those of the first layout.
pub(crate) struct Keymap {
    pub first: u8,
    pub width: usize,
    pub symbols: Vec<u32>,
}

/// One press and release.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stroke {
    pub code: u8,
    pub modifiers: Modifiers,
}

/// Strokes that can be sent under one keymap.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    /// Spare keycodes, and the symbols to put on them meanwhile.
    pub borrowed: Vec<(u8, u32)>,
    pub strokes: Vec<Stroke>,
}

/// An app is asked after this many whether it keeps up.
pub(crate) const BATCH_SIZE: usize = 64;

pub(crate) const MODIFIER_KEYS: [(Modifiers, [u32; 2]); 4] = [
    (Modifiers::CTRL, [key::Control_L, key::Control_R]),
    (Modifiers::ALT, [key::Alt_L, key::Alt_R]),
    (Modifiers::SHIFT, [key::Shift_L, key::Shift_R]),
    (Modifiers::SUPER, [key::Super_L, key::Super_R]),
];

pub(crate) fn no_such_key() -> Error {
    Error::unsupported("the keyboard layout lacks that key", "press it without --down")
}

pub(crate) fn keysym(key: Key) -> u32 {
    match key {
        Key::Char('\n') | Key::Enter => key::Return,
        // The Unicode form is understood everywhere, and apps disagree on some of the older ones.
        Key::Char(c) if c.is_control() || u32::from(c) > 0xff => 0x0100_0000 | u32::from(c),
        Key::Char(c) => c.into(),
        Key::Function(number) => key::F1 + u32::from(number) - 1,
        Key::Tab => key::Tab,
        Key::Escape => key::Escape,
        Key::Backspace => key::BackSpace,
        Key::Delete => key::Delete,
        Key::Insert => key::Insert,
        Key::Home => key::Home,
        Key::End => key::End,
        Key::PageUp => key::Page_Up,
        Key::PageDown => key::Page_Down,
        Key::Up => key::Up,
        Key::Down => key::Down,
        Key::Left => key::Left,
        Key::Right => key::Right,
        Key::Menu => key::Menu,
    }
}

/// The keys that enter a character by its number, in GTK and under the usual input methods.
pub(crate) fn by_number(c: char) -> Vec<Chord> {
    let mut chords = vec![Chord { modifiers: Modifiers::CTRL | Modifiers::SHIFT, key: Key::Char('u') }];
    chords.extend(format!("{:x} ", u32::from(c)).chars().map(|digit| Chord::from(Key::Char(digit))));
    chords
}

impl Batch {
    /// The spare keycode that has this symbol.
    fn borrowed_code(&self, symbol: u32) -> Option<u8> {
        self.borrowed.iter().find(|(_, own)| *own == symbol).map(|(code, _)| *code)
    }

    /// The same, after taking the next one if need be. None if all are taken.
    fn borrow(&mut self, symbol: u32, spare: &[u8]) -> Option<u8> {
        if let Some(code) = self.borrowed_code(symbol) {
            return Some(code);
        }
        let code = *spare.get(self.borrowed.len())?;
        self.borrowed.push((code, symbol));
        Some(code)
    }
}

impl Keymap {
    fn keys(&self) -> impl Iterator<Item = (u8, &[u32])> {
        (self.first..=u8::MAX).zip(self.symbols.chunks(self.width.max(1)))
    }

    fn find(&self, symbol: u32) -> Option<Stroke> {
        let on_level = |level: usize, modifiers| {
            // Num Lock, not Shift, chooses a keypad key's level.
            let fits = |row: &[u32]| row.get(level) == Some(&symbol) && !Keysym::new(row[0]).is_keypad_key();
            self.keys().find(|(_, row)| fits(row)).map(|(code, _)| Stroke { code, modifiers })
        };
        on_level(0, Modifiers::empty()).or_else(|| on_level(1, Modifiers::SHIFT))
    }

    /// The keycode of a key that is to stay down, which therefore cannot borrow one.
    pub fn code_of(&self, held: Held) -> Option<u8> {
        match held {
            Held::Key(key) => Some(self.find(keysym(key))?.code),
            _ => self.modifier_codes(held.modifier())?.pop(),
        }
    }

    pub fn symbols_on(&self, code: u8) -> &[u32] {
        self.keys().find(|(own, _)| *own == code).map_or(&[], |(_, row)| row)
    }

    /// The modifier that a key is, if any.
    pub fn modifier(&self, code: u8) -> Modifiers {
        let is = |symbols: &[u32; 2]| self.symbols_on(code).first().is_some_and(|symbol| symbols.contains(symbol));
        MODIFIER_KEYS.iter().filter(|(_, symbols)| is(symbols)).map(|(modifier, _)| *modifier).collect()
    }

    /// What a key means, on any level of any layout.
    pub fn meanings(&self, code: u8) -> impl Iterator<Item = Key> {
        use Key::*;
        let named =
            [Enter, Tab, Escape, Backspace, Delete, Insert, Home, End, PageUp, PageDown, Up, Down, Left, Right, Menu];
        let meaning = move |symbol: &u32| {
            let named = named.into_iter().chain((1..=24).map(Function)).find(|key| keysym(*key) == *symbol);
            named.or_else(|| Keysym::new(*symbol).key_char().filter(|c| !c.is_control()).map(Char))
        };
        self.symbols_on(code).iter().filter_map(meaning)
    }

    /// The keycodes to hold for these modifiers, or None if the keyboard lacks one.
    pub fn modifier_codes(&self, modifiers: Modifiers) -> Option<Vec<u8>> {
        let code = |symbols: [u32; 2]| symbols.into_iter().find_map(|symbol| Some(self.find(symbol)?.code));
        MODIFIER_KEYS
            .into_iter()
            .filter(|(modifier, _)| modifiers.contains(*modifier))
            .map(|(_, symbols)| code(symbols))
            .collect()
    }

    /// None if a symbol is missing and no keycode is spare.
    pub fn plan(&self, chords: &[Chord]) -> Option<Vec<Batch>> {
        // Keycode 8 stands for no key at all.
        let is_spare = |(code, row): &(u8, &[u32])| *code > 8 && row.iter().all(|symbol| *symbol == 0);
        let spare: Vec<u8> = self.keys().filter(is_spare).map(|(code, _)| code).collect();
        let mut batches = Vec::new();
        let mut batch = Batch::default();
        for chord in chords {
            let symbol = keysym(chord.key);
            let own = self.find(symbol);
            let needs_spare = own.is_none() && batch.borrowed_code(symbol).is_none();
            if needs_spare && batch.borrowed.len() == spare.len() || batch.strokes.len() == BATCH_SIZE {
                batches.push(std::mem::take(&mut batch));
            }
            let stroke = match own {
                Some(stroke) => stroke,
                None => Stroke { code: batch.borrow(symbol, &spare)?, modifiers: Modifiers::empty() },
            };
            batch.strokes.push(Stroke { modifiers: stroke.modifiers | chord.modifiers, ..stroke });
        }
        batches.push(batch);
        Some(batches)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_plan_decodes_to_its_text(text in "[aAz1!é山田🙂Ж]{0,200}", spares in 1_usize..4) {
            let mut symbols = vec![0, 0, 'a'.into(), 'A'.into(), '1'.into(), '!'.into()];
            symbols.resize(symbols.len() + 2 * spares, 0);
            let keymap = Keymap { first: 8, width: 2, symbols };
            let chords: Vec<Chord> = text.chars().map(|c| Key::Char(c).into()).collect();
            let mut typed = String::new();
            for batch in keymap.plan(&chords).unwrap() {
                for stroke in &batch.strokes {
                    let lent = batch.borrowed.iter().find(|(code, _)| *code == stroke.code).map(|(_, symbol)| *symbol);
                    let level = usize::from(stroke.modifiers.contains(Modifiers::SHIFT));
                    typed.extend(Keysym::new(lent.unwrap_or(keymap.symbols[2 * usize::from(stroke.code - 8) + level])).key_char());
                }
            }
            prop_assert_eq!(typed, text);
        }
    }
}
