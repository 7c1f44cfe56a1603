//! The person's keyboard layout, from the XKB text that a compositor hands out. A portal has no keymap of its own, and
//! drops without a word what the layout lacks.

use kbvm::xkb::Context;
use kbvm::xkb::keymap::KeyGroup;
use offhand_core::{Key, LogError};
use xkeysym::Keysym;

use crate::keymap::keysym;

/// A key, by XKB's number, and which of plain, Shift, AltGr and both it takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct KeyPosition {
    pub code: u8,
    pub level: usize,
    pub symbol: u32,
}

/// Each key's symbols, by layout and level.
#[derive(Debug, Default)]
pub(super) struct Layout(Vec<(u8, Vec<Vec<u32>>)>);

/// The symbols on plain, Shift, AltGr and both. A level that makes none, or several at once, has 0.
fn symbols(group: Option<&KeyGroup>) -> Vec<u32> {
    let levels = group.into_iter().flat_map(KeyGroup::levels).take(4);
    levels.map(|level| if let [only] = level.symbols() { only.0 } else { 0 }).collect()
}

impl Layout {
    /// A text that is no keymap gives a layout without keys.
    pub fn parse(text: &str) -> Self {
        // A keymap that is handed out is whole, so no file is read for it.
        let mut context = Context::builder();
        context.enable_default_includes(false);
        context.enable_environment(false);
        let warnings = Vec::new();
        let Some(keymap) = context.build().keymap_from_bytes(warnings, None, text).or_log("parse the keymap") else {
            return Self::default();
        };
        let keys = keymap.keys().filter_map(|key| {
            let code = u8::try_from(key.keycode().to_x11()).ok().filter(|code| *code > 8)?;
            let groups: Vec<Vec<u32>> = key.groups().take(4).map(symbols).collect();
            (!groups.is_empty()).then_some((code, groups))
        });
        Self(keys.collect())
    }

    /// How many layouts the person can switch between.
    pub fn groups(&self) -> usize {
        self.0.iter().map(|(_, groups)| groups.len()).max().unwrap_or(1)
    }

    fn search(&self, group: usize, fits: impl Fn(Keysym) -> bool) -> Option<KeyPosition> {
        /// Keys beyond this one are those that few keyboards have, and apps treat as special.
        const LAST_PLAIN: u8 = 135;
        let rows = self.0.iter().map(|(code, groups)| (*code, &groups[group % groups.len()]));
        // Num Lock, not Shift, chooses a keypad key's level.
        let rows = rows.filter(|(_, row)| !row.iter().any(|symbol| Keysym::new(*symbol).is_keypad_key()));
        let positions = rows.flat_map(|(code, row)| {
            row.iter().enumerate().map(move |(level, &symbol)| KeyPosition { code, level, symbol })
        });
        positions
            .filter(|position| fits(Keysym::new(position.symbol)))
            .min_by_key(|position| (position.code > LAST_PLAIN, position.level, position.code))
    }

    pub fn find(&self, key: Key, group: usize) -> Option<KeyPosition> {
        match key {
            Key::Char(c) if !c.is_control() => self.search(group, |symbol| symbol.key_char() == Some(c)),
            _ => self.plain(keysym(key), group),
        }
    }

    /// What a key types on one level of one layout.
    pub fn character(&self, code: u8, group: usize, level: usize) -> Option<char> {
        let (_, groups) = self.0.iter().find(|(own, _)| *own == code)?;
        Keysym::new(*groups[group % groups.len()].get(level)?).key_char()
    }

    /// The key that makes a symbol with no modifier.
    pub fn plain(&self, wanted: u32, group: usize) -> Option<KeyPosition> {
        self.search(group, |symbol| symbol.raw() == wanted).filter(|position| position.level == 0)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Written by hand, in both of the ways in which libxkbcommon prints a keymap.
    pub const GERMAN_AND_RUSSIAN: &str = r#"xkb_keymap { xkb_keycodes "x" { minimum = 8;
        <ESC> = 9; <AD01> = 24; <AD06> = 29; <LCTL> = 37; <LFSH> = 50; <KP1> = 87; <LVL3> = 92; <I443> = 443;
        alias <LatQ> = <AD01>; };
        xkb_types "z" { type "ONE_LEVEL" { modifiers = none; };
        type "TWO_LEVEL" { modifiers = Shift; map[Shift] = 2; };
        type "FOUR_LEVEL" { modifiers = Shift+Mod5; map[Shift] = 2; map[Mod5] = 3; map[Shift+Mod5] = 4; }; };
        xkb_symbols "y" { name[Group1]="German";
        key <ESC> { [ Escape ] }; key <LCTL> { [ 0xffe3 ] }; key <LFSH> { [ Shift_L ] }; key <LVL3> { [ ISO_Level3_Shift ] };
        key <AD01> { type[Group1]= "FOUR_LEVEL", symbols[Group1]= [ q, Q, at, U03A9 ],
            symbols[Group2]= [ Cyrillic_shorti, Cyrillic_SHORTI ] };
        key <AD06> { symbols[1]= [ 0x7a, 0x5a ], actions[1]= [ NoAction(), NoAction() ], symbols[2]= [ 0x6ce, 0x6ee ] };
        key <KP1> { [ KP_End, KP_1 ] }; key <I443> { [ EuroSign ] }; modifier_map Shift { <LFSH> }; }; };"#;

    #[test]
    fn a_character_is_found_only_in_the_layout_that_has_it() {
        let layout = Layout::parse(GERMAN_AND_RUSSIAN);
        let find = |c, group| layout.find(Key::Char(c), group).map(|position| (position.code, position.level));
        assert_eq!(
            ['z', 'Q', '@', 'Ω', 'й'].map(|c| find(c, 0)),
            [Some((29, 0)), Some((24, 1)), Some((24, 2)), Some((24, 3)), None]
        );
        assert_eq!(['н', 'Й', 'q', '1', '€'].map(|c| find(c, 1)), [Some((29, 0)), Some((24, 1)), None, None, None]);
        assert_eq!((layout.groups(), layout.find(Key::Escape, 1).unwrap().code), (2, 9));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_found_in_a_damaged_keymap_is_still_that_character(at in 0..GERMAN_AND_RUSSIAN.len(), damage in "[\\[\\]{}<>;=,山 ]{0,4}") {
            let layout = Layout::parse(&[&GERMAN_AND_RUSSIAN[..at], &damage, &GERMAN_AND_RUSSIAN[at..]].concat());
            for position in (0..layout.groups()).filter_map(|group| layout.find(Key::Char('q'), group)) {
                prop_assert!(position.symbol == u32::from('q') && position.level < 4);
            }
        }
    }
}
