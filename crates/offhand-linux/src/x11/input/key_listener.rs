//! Hears the person's command keys, for the pause. Raw events need no grab, and come also while a menu holds one.
//!
//! Keys that are typing are dropped here, and none is kept.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use offhand_core::{Chord, Key, Modifiers, Person};
use parking_lot::Mutex;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{ConnectionExt as _, EventMask, XIEventMask};
use x11rb::protocol::xproto::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::seat_record::CORE_KEYBOARD;
use crate::keymap::Keymap;
use crate::x11::connection::{XResult, connect};

/// What offhand itself is doing with the person's keyboard.
#[derive(Default)]
pub(super) struct ForegroundUse {
    pub is_held: AtomicBool,
    /// The keycodes of its presses that have yet to be heard.
    pub presses: Mutex<Vec<u8>>,
}

impl ForegroundUse {
    /// Whether a press that has been heard was offhand's own.
    fn take_press(&self, code: u8) -> bool {
        let mut presses = self.presses.lock();
        let index = presses.iter().position(|own| *own == code);
        index.map(|index| presses.remove(index)).is_some()
    }
}

/// The keymap of the keyboard that this connection means.
pub(in crate::x11) fn read_keymap(conn: &RustConnection) -> XResult<Keymap> {
    let first = conn.setup().min_keycode;
    let last = conn.setup().max_keycode;
    let reply = conn.get_keyboard_mapping(first, last - first + 1)?.reply()?;
    Ok(Keymap { first, width: reply.keysyms_per_keycode.into(), symbols: reply.keysyms })
}

/// Runs until the display ends.
pub(super) fn listen(person: &dyn Person, foreground: &ForegroundUse) -> XResult<()> {
    let (conn, root) = connect()?;
    conn.xinput_xi_query_version(2, 2)?.reply()?;
    let mask = vec![XIEventMask::RAW_KEY_PRESS | XIEventMask::RAW_KEY_RELEASE];
    conn.xinput_xi_select_events(root, &[EventMask { deviceid: CORE_KEYBOARD, mask }])?;
    conn.sync()?;
    let mut keymap = read_keymap(&conn)?;
    let mut down = HashMap::<u8, Modifiers>::new();
    loop {
        match conn.wait_for_event()? {
            Event::MappingNotify(_) => keymap = read_keymap(&conn)?,
            Event::XinputRawKeyRelease(key) => {
                down.remove(&(key.detail as u8));
            }
            Event::XinputRawKeyPress(key) if !foreground.take_press(key.detail as u8) => {
                let code = key.detail as u8;
                let is_repeat = down.insert(code, keymap.modifier(code)).is_some();
                let modifiers = down.values().copied().collect();
                let chords = keymap.meanings(code).map(|key| Chord { modifiers, key });
                let commands: Vec<Chord> =
                    chords.filter(|chord| chord.is_command() || chord.key == Key::Escape).collect();
                if !is_repeat && !commands.is_empty() {
                    person.pressed(&commands, foreground.is_held.load(Ordering::Relaxed));
                }
            }
            _ => {}
        }
    }
}
