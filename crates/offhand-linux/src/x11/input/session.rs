//! One route to one window, and how a single event leaves on it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use offhand_core::{Button, Deadline, Held, LogError, Point, Result, Route};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    self, AtomEnum, ButtonPressEvent, ConnectionExt, EventMask, KeyButMask, PropMode, TranslateCoordinatesReply,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::state::{InputState, Position, RouteState};
use crate::input_session::check_not_paused;
use crate::x11::connection::{XResult, Xid, helper_window, round_trip};
use crate::x11::server::X11;

/// How long an app that answers a ping early gets for the second.
const SECOND_PING_TIME: Duration = Duration::from_secs(1);

pub(super) struct Session<'a> {
    pub x11: &'a Arc<X11>,
    pub shared: &'a mut InputState,
    pub state: RouteState,
    /// Whether a key or click has left.
    pub sent: bool,
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let is_held = self.shared.holding.as_ref().is_some_and(|holding| holding.route == Route::Foreground);
        self.shared.foreground.is_held.store(is_held, Ordering::Relaxed);
    }
}

pub(super) fn button_number(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

/// What an event's state has while this is down.
fn state_mask(held: Held) -> KeyButMask {
    match held {
        Held::Ctrl => KeyButMask::CONTROL,
        Held::Alt => KeyButMask::MOD1,
        Held::Shift => KeyButMask::SHIFT,
        Held::Super => KeyButMask::MOD4,
        Held::Button(button) => (u16::from(KeyButMask::BUTTON1) << (button_number(button) - 1)).into(),
        Held::Key(_) | Held::Pointer => KeyButMask::default(),
    }
}

impl Session<'_> {
    pub fn check_not_paused(&self) -> Result<()> {
        check_not_paused(self.shared.person.as_ref())
    }

    pub fn has_persons_focus(&self) -> bool {
        self.x11.focused() == Some(self.state.window)
    }

    /// The connection that carries keys and clicks. A seat beside addressed events only holds the app's focus.
    pub fn input_conn(&self) -> &RustConnection {
        match &self.state.seat {
            Some(seat) if self.state.route != Route::Addressed => &seat.conn,
            _ => &self.shared.conn,
        }
    }

    /// Waits until the server has taken all that was sent.
    pub fn flush(&self) -> XResult<()> {
        round_trip(self.input_conn())
    }

    /// Waits until the app has read it.
    pub fn await_app(&self, deadline: Deadline) -> XResult<()> {
        self.x11.sync(self.state.window, deadline)?;
        if self.state.toolkit.input.answers_ping_early {
            // The input has arrived by now, so a handler that takes long is no failure.
            self.x11.sync(self.state.window, deadline.at_most(SECOND_PING_TIME)).or_log("wait for the app's handler");
        }
        Ok(())
    }

    /// The server's clock, by which an app tells a double click from two clicks.
    pub fn server_time(&self) -> XResult<u32> {
        let conn = &*self.shared.conn;
        let window = helper_window(conn, self.x11.root)?;
        conn.change_property8(PropMode::APPEND, window, AtomEnum::WM_NAME, AtomEnum::STRING, &[])?;
        conn.destroy_window(window)?.check()?;
        while let Some(event) = conn.poll_for_event()? {
            if let Event::PropertyNotify(change) = event {
                return Ok(change.time);
            }
        }
        Ok(CURRENT_TIME)
    }

    /// Where the pointer is in a window, and which child of that is there.
    pub fn translate_pointer(&self, window: Xid) -> XResult<TranslateCoordinatesReply> {
        let at = self.state.pointer.on_desktop;
        let reply = self.shared.conn.translate_coordinates(self.x11.root, window, at.x as i16, at.y as i16)?.reply()?;
        Ok(reply)
    }

    /// A widget may have gone with the press.
    pub fn pointer_in(&self, widget: Xid) -> Point {
        match self.translate_pointer(widget).or_log("find the pointer in a widget") {
            Some(at) => Point { x: at.dst_x.into(), y: at.dst_y.into() },
            None => self.state.pointer.in_window,
        }
    }

    /// Sends an event where the pointer is.
    pub fn send_here(&self, kind: u8, detail: u8) -> XResult<()> {
        let time = if self.state.route == Route::Addressed { self.server_time()? } else { CURRENT_TIME };
        self.send(kind, detail, KeyButMask::default(), self.state.pointer, time)
    }

    /// Sends one press, release or motion. `modifiers` and `time` matter only where it is addressed.
    pub fn send(&self, kind: u8, detail: u8, modifiers: KeyButMask, at: Position, time: u32) -> XResult<()> {
        let root = self.x11.root;
        let root_x = at.on_desktop.x as i16;
        let root_y = at.on_desktop.y as i16;
        if self.state.route == Route::Foreground && kind == xproto::KEY_PRESS_EVENT {
            self.shared.foreground.presses.lock().push(detail);
        }
        if self.state.route != Route::Addressed {
            match &self.state.seat {
                Some(seat) => seat.send(kind, detail, at.on_desktop)?,
                None => drop(self.shared.conn.xtest_fake_input(kind, detail, CURRENT_TIME, root, root_x, root_y, 0)?),
            }
            return Ok(());
        }
        let is_key = matches!(kind, xproto::KEY_PRESS_EVENT | xproto::KEY_RELEASE_EVENT);
        let (window, inside) = match self.state.entered {
            Some(widget) if widget != NONE && !is_key => (widget, self.pointer_in(widget)),
            _ => (self.state.window, at.in_window),
        };
        // Key, button and motion events have one layout.
        let event = ButtonPressEvent {
            response_type: kind,
            detail,
            sequence: 0,
            time,
            root,
            event: window,
            child: NONE,
            root_x,
            root_y,
            event_x: inside.x as i16,
            event_y: inside.y as i16,
            state: self.state.held.as_slice().iter().fold(modifiers, |state, held| state | state_mask(*held)),
            same_screen: true,
        };
        self.shared.conn.send_event(false, window, EventMask::NO_EVENT, event)?;
        Ok(())
    }
}
