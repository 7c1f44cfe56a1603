//! Taking the pointer from all apps, so that the person can point at a control without pressing it.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Instant;

use offhand_core::{Code, Error, Gesture, Heard, Hearing, Held, Key, LogError, Modifiers, Point};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, Cursor, EventMask, GrabMode, GrabStatus, ModMask, PropMode};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::button_of;
use super::stack::Stack;
use crate::x11::connection::{XResult, Xid, connect, helper_window};
use crate::x11::input::read_keymap;
use crate::x11::server::X11;

/// Its glyph in the font of cursors. The next one is its mask.
const CROSSHAIR: u16 = 34;

fn crosshair(conn: &RustConnection) -> XResult<Cursor> {
    let font = conn.generate_id()?;
    let cursor = conn.generate_id()?;
    let full = u16::MAX;
    conn.open_font(font, b"cursor")?;
    conn.create_glyph_cursor(cursor, font, font, CROSSHAIR, CROSSHAIR + 1, 0, 0, 0, full, full, full)?.check()?;
    Ok(cursor)
}

/// The grabs end with the connection.
fn grab(conn: &RustConnection, root: Xid) -> XResult<()> {
    let events = EventMask::BUTTON_PRESS | EventMask::BUTTON_RELEASE | EventMask::POINTER_MOTION;
    let mode = GrabMode::ASYNC;
    let cursor = crosshair(conn).or_log("make a crosshair").unwrap_or(NONE);
    let grabbed = conn.grab_pointer(false, root, events, mode, mode, NONE, cursor, CURRENT_TIME)?.reply()?;
    if grabbed.status != GrabStatus::SUCCESS {
        let hint = "close the menu that is open, or let go of the mouse button";
        return Err(Error::new(Code::NotActionable, "another program holds the pointer", hint).into());
    }
    if let Some(escape) = read_keymap(conn)?.code_of(Held::Key(Key::Escape)) {
        for locks in [ModMask::default(), ModMask::LOCK, ModMask::M2, ModMask::LOCK | ModMask::M2] {
            conn.grab_key(false, root, locks, escape, mode, mode)?.check().or_log("take the Escape key");
        }
    }
    Ok(())
}

/// Runs until a property of the helper window changes.
fn listen(x11: &X11, conn: &RustConnection, heard: &Sender<Heard>) -> XResult<()> {
    let point = |x: i16, y: i16| Point { x: x.into(), y: y.into() };
    // The child of the root that the pointer was last in, and its window.
    let mut known = (NONE, None);
    loop {
        let (child, at, gesture) = match conn.wait_for_event()? {
            Event::MotionNotify(event) => {
                let at = point(event.root_x, event.root_y);
                (event.child, at, Gesture::Move(at))
            }
            Event::ButtonPress(event) if let Some(button) = button_of(event.detail) => {
                let at = point(event.root_x, event.root_y);
                (event.child, at, Gesture::Down(at, button, Modifiers::empty()))
            }
            Event::ButtonRelease(event) if button_of(event.detail).is_some() => {
                let at = point(event.root_x, event.root_y);
                (event.child, at, Gesture::Up(at))
            }
            Event::KeyPress(_) => (NONE, Point::default(), Gesture::Key(Key::Escape.into())),
            Event::PropertyNotify(_) => return Ok(()),
            _ => continue,
        };
        if child != known.0 || matches!(gesture, Gesture::Down(..)) {
            known = (child, Stack::read(x11)?.window_at(at).map(|window| window.id));
        }
        heard.send(Heard { time: Instant::now(), window: known.1, gesture }).or_log("pass on the person's pointing");
    }
}

/// Gives the pointer back, and ends the thread that listens.
fn release(conn: &RustConnection, root: Xid, helper: Xid) -> XResult<()> {
    conn.ungrab_pointer(CURRENT_TIME)?;
    conn.ungrab_key(0_u8, root, ModMask::ANY)?;
    conn.change_property8(PropMode::REPLACE, helper, AtomEnum::WM_NAME, AtomEnum::STRING, &[])?.check()?;
    Ok(())
}

pub(crate) fn catch_pointer(x11: &Arc<X11>) -> XResult<Hearing> {
    let (conn, root) = connect()?;
    let helper = helper_window(&conn, root)?;
    grab(&conn, root)?;

    let conn = Arc::new(conn);
    let (heard, receiver) = channel();
    let work = {
        let x11 = x11.clone();
        let conn = conn.clone();
        move || listen(&x11, &conn, &heard).or_log("follow the person's pointer")
    };
    std::thread::Builder::new().name("catch".into()).spawn(work).map_err(Error::internal)?;
    Ok(Hearing::new(receiver, move || {
        release(&conn, root, helper).or_log("give the pointer back");
    }))
}
