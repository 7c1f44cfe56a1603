//! A second keyboard and pointer: an XInput 2 master pair, driven by XTEST from a connection of its own.
//!
//! It exists only for the moment of one input, or while a key or button is held, since some apps ignore the person's
//! keyboard meanwhile. If they are in such an app, their keys are held back, and forwarded should the seat have to stay.
//!
//! Other apps die of asking about a device that has gone. So a seat goes in one way only: all on it is released, and it
//! is removed once each app that it has touched has caught up. One process at a time has it, by owning a selection.

use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Deadline, Error, LogError, Point};
use x11rb::connection::Connection;
use x11rb::protocol::res::ConnectionExt as _;
use x11rb::protocol::xinput::ConnectionExt as _;
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    self, AutoRepeatMode, ChangeKeyboardControlAux, ConnectionExt, CreateWindowAux, InputFocus, KeyButMask, ModMask,
    WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::freeze::KeyboardFreeze;
use super::key_forwarder;
use super::seat_devices::SeatDevices;
use super::seat_record::{self, CORE_POINTER};
use crate::input_session::DROP_TIME;
use crate::toolkits;
use crate::x11::connection::{XResult, Xid, connect};
use crate::x11::server::X11;

/// How long an app gets to catch up before the seat is left for later.
const CATCH_UP_TIME: Duration = Duration::from_millis(500);
/// How long another process gets to let go of the seat.
const CLAIM_TIME: Duration = Duration::from_secs(3);

/// Dropping it removes the seat, if that is safe by then.
pub(super) struct Seat {
    pub conn: RustConnection,
    x11: Arc<X11>,
    devices: SeatDevices,
    /// A pixel in the far corner, where the second arrow is off the screen and over no app.
    parking: Xid,
    /// Holds the person's keys back, until it is dropped after the seat.
    _freeze: Option<KeyboardFreeze>,
}

fn parking_window(conn: &RustConnection, root: Xid) -> XResult<Xid> {
    let window = conn.generate_id()?;
    let screen = conn.get_geometry(root)?.reply()?;
    let x = screen.width as i16 - 1;
    let y = screen.height as i16 - 1;
    let unmanaged = CreateWindowAux::new().override_redirect(1);
    conn.create_window(0, window, root, x, y, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &unmanaged)?;
    Ok(window)
}

impl Seat {
    /// Adds the seat, or takes over the one that is there.
    pub fn acquire(x11: &Arc<X11>, freeze: Option<KeyboardFreeze>, needs_xtest_pointer: bool) -> XResult<Self> {
        let (conn, root) = connect()?;
        let parking = parking_window(&conn, root)?;
        let claim = || seat_record::claim(&conn, x11.atoms._OFFHAND_SEAT_OWNER, parking).or_log("claim the seat");
        if !x11.until(Deadline::after(CLAIM_TIME), || claim() == Some(true)) {
            return Err(Error::internal("another process has the second seat").into());
        }
        conn.map_window(parking)?;
        conn.xkb_use_extension(1, 0)?.reply()?;
        let is_new = !seat_record::exists(&conn);
        if !is_new {
            // The process that forwarded keys may have been killed.
            key_forwarder::start(x11);
        }
        let devices = if is_new { SeatDevices::add(x11, needs_xtest_pointer)? } else { SeatDevices::find(&conn)? };
        conn.xinput_xi_set_client_pointer(NONE, devices.pointer)?.check()?;
        let seat = Self { conn, x11: x11.clone(), devices, parking, _freeze: freeze };
        if is_new {
            // A key that is held would repeat into whatever it opens.
            seat.conn
                .change_keyboard_control(&ChangeKeyboardControlAux::new().auto_repeat_mode(AutoRepeatMode::OFF))?;
            seat.park()?;
            seat.set_focus(NONE)?;
        }
        Ok(seat)
    }

    pub fn set_focus(&self, window: Xid) -> XResult<()> {
        // Should the window close, a focus that fell to its frame would make the window manager move the person's.
        self.conn.set_input_focus(InputFocus::NONE, window, CURRENT_TIME)?;
        Ok(())
    }

    /// The window that has the second keyboard's focus.
    pub fn focus(&self) -> XResult<Xid> {
        Ok(self.conn.get_input_focus()?.reply()?.focus)
    }

    /// Makes this the seat that the window's app means when it asks for the focus or a grab.
    pub fn lend_to(&self, window: Xid) -> XResult<()> {
        self.conn.xinput_xi_set_client_pointer(window, self.devices.pointer)?.check()?;
        Ok(())
    }

    /// Makes the window's app mean the person's seat again. It hears of changes only to the keymap of the one it means.
    pub fn take_back_from(&self, window: Xid) -> XResult<()> {
        self.conn.xinput_xi_set_client_pointer(window, CORE_POINTER)?.check()?;
        Ok(())
    }

    /// Locks a modifier that nothing uses. A window manager catches plain clicks to raise and focus their window,
    /// and lets these through.
    pub fn bypass_manager(&self, on: bool) -> XResult<()> {
        let none = ModMask::from(0_u16);
        let locks = if on { ModMask::M3 } else { none };
        let keyboard = self.devices.keyboard;
        self.conn.xkb_latch_lock_state(keyboard, ModMask::M3, locks, false, xkb::Group::M1, none, false, 0)?;
        Ok(())
    }

    fn park(&self) -> XResult<()> {
        self.conn.warp_pointer(NONE, self.parking, 0, 0, 0, 0, 0, 0)?;
        self.conn.sync()?;
        Ok(())
    }

    /// Sends one press, release or motion.
    pub fn send(&self, kind: u8, detail: u8, at: Point) -> XResult<()> {
        self.devices.send(&self.conn, self.x11.root, kind, detail, at)
    }

    fn fake_input(&self, kind: u8, detail: u8, at: Point) -> XResult<()> {
        self.send(kind, detail, at)?;
        self.conn.sync()?;
        Ok(())
    }

    /// A drag ends where it began, so that nothing is dropped on the way.
    fn release_buttons(&self) -> XResult<()> {
        let pointer = self.conn.query_pointer(self.x11.root)?.reply()?;
        let masks = [(1, KeyButMask::BUTTON1), (2, KeyButMask::BUTTON2), (3, KeyButMask::BUTTON3)];
        let down: Vec<u8> =
            masks.into_iter().filter(|(_, mask)| pointer.mask.contains(*mask)).map(|(button, _)| button).collect();
        if !down.is_empty()
            && let Some(start) = seat_record::last_press(&self.x11)
            && start != (Point { x: pointer.root_x.into(), y: pointer.root_y.into() })
        {
            self.fake_input(xproto::MOTION_NOTIFY_EVENT, 0, start)?;
            std::thread::sleep(DROP_TIME);
        }
        for button in down {
            self.fake_input(xproto::BUTTON_RELEASE_EVENT, button, Point::default())?;
        }
        Ok(())
    }

    fn release_keys(&self) -> XResult<()> {
        let down = self.conn.query_keymap()?.reply()?.keys;
        for code in (0..=u8::MAX).filter(|code| down[usize::from(code / 8)] & (1 << (code % 8)) != 0) {
            self.fake_input(xproto::KEY_RELEASE_EVENT, code, Point::default())?;
        }
        Ok(())
    }

    /// Whether this window's app will ask no more about the seat.
    fn has_caught_up(&self, window: Xid) -> bool {
        let x11 = &self.x11;
        let has_ended = x11.frame(window).is_none() && x11.pid(window) == 0;
        has_ended || x11.sync(window, Deadline::after(CATCH_UP_TIME)).is_ok() && x11.await_menus(window)
    }

    /// Waits for the apps that have to hear of the XTEST devices' end before the seat's. They may have no window.
    fn await_apps_that_knew_them(&self) -> XResult<()> {
        let x11 = &self.x11;
        let is_such_app = |window: &Xid| toolkits::of_process(x11.pid(*window)).input.keeps_list_of_devices;
        for window in x11.numbers(x11.root, x11.atoms._NET_CLIENT_LIST).into_iter().filter(is_such_app) {
            seat_record::add_dependent_window(x11, window)?;
        }
        let clients = x11.conn.res_query_clients()?.reply()?.clients;
        for client in clients.iter().map(|client| client.resource_base).filter(is_such_app) {
            x11.await_idle(client, CATCH_UP_TIME);
        }
        Ok(())
    }

    /// Releases all, and removes the seat unless an app may still ask about it.
    fn remove(&self) -> XResult<()> {
        self.release_buttons()?;
        self.release_keys()?;
        self.bypass_manager(false)?;
        self.park()?;
        if self.devices.withdraw_xtest_devices(&self.x11)? {
            self.await_apps_that_knew_them()?;
        }
        let windows = seat_record::dependent_windows(&self.x11);
        if let Some(window) = windows.iter().copied().find(|window| !self.has_caught_up(*window)) {
            tracing::debug!(window, "the second seat stays, since an app has not caught up");
            key_forwarder::start(&self.x11);
            return Ok(());
        }
        if seat_record::dependent_windows(&self.x11) != windows {
            tracing::debug!("the second seat stays, since another app has come to depend on it");
            return Ok(());
        }
        seat_record::clear(&self.conn, &self.x11)?;
        self.devices.remove(&self.conn)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.remove().or_log("remove the second seat");
        // The server would hear of the closed connection only later, and this frees the claim at once.
        let destroy = self.conn.destroy_window(self.parking).map_err(Into::into);
        destroy.and_then(|cookie| cookie.check()).or_log("let go of the second seat");
    }
}
