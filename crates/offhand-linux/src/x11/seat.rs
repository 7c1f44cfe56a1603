//! A second keyboard and pointer: an XInput 2 master pair, driven by XTEST from a connection of its own.
//!
//! It exists only for the moment of one input, or while a key or button is held. Chromium and Electron take keys from
//! the newest keyboard alone, so while it is there the person cannot type in them. If they are in such an app, their
//! keys are held back meanwhile.

use std::sync::Arc;

use offhand_core::Error;
use x11rb::connection::Connection;
use x11rb::protocol::xinput::{
    ChangeMode, ConnectionExt as _, DeviceType, HierarchyChange, HierarchyChangeData, HierarchyChangeDataAddMaster,
    HierarchyChangeDataRemoveMaster,
};
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    AutoRepeatMode, ChangeKeyboardControlAux, ConnectionExt, CreateWindowAux, GrabMode, InputFocus, ModMask,
    WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::{Failure, Xid, open};

const NAME: &[u8] = b"offhand";

pub(super) struct Seat {
    pub link: RustConnection,
    /// Drives the person's devices.
    persons: Arc<RustConnection>,
    keyboard: u16,
    /// A pixel in the far corner, where the second arrow is off the screen and over no app.
    dock: Xid,
}

fn masters(link: &RustConnection, kind: DeviceType) -> Result<Vec<u16>, Failure> {
    const ALL_MASTERS: u16 = 1;
    link.xinput_xi_query_version(2, 2)?.reply()?;
    let devices = link.xinput_xi_query_device(ALL_MASTERS)?.reply()?.infos;
    let ours = devices.iter().filter(|device| device.type_ == kind && device.name.starts_with(NAME));
    Ok(ours.map(|device| device.deviceid).collect())
}

/// Removes every seat of offhand's, also one that a killed service has left.
pub(super) fn remove_all(link: &RustConnection) {
    for deviceid in masters(link, DeviceType::MASTER_POINTER).unwrap_or_default() {
        let (return_mode, return_pointer, return_keyboard) = (ChangeMode::FLOAT, 0, 0);
        let remove = HierarchyChangeDataRemoveMaster { deviceid, return_mode, return_pointer, return_keyboard };
        let change = HierarchyChange { len: 3, data: HierarchyChangeData::RemoveMaster(remove) };
        // The server may have gone, and the seat with it.
        let _ = link.xinput_xi_change_hierarchy(&[change]).map(|sent| sent.check());
    }
}

impl Seat {
    /// With `hold`, the person's keys queue up in the server and reach their window once the seat has gone.
    pub fn add(persons: &Arc<RustConnection>, hold: Option<Xid>) -> Result<Self, Failure> {
        let (link, root) = open()?;
        let (dock, screen) = (link.generate_id()?, link.get_geometry(root)?.reply()?);
        let (x, y, unmanaged) =
            (screen.width as i16 - 1, screen.height as i16 - 1, CreateWindowAux::new().override_redirect(1));
        link.create_window(0, dock, root, x, y, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &unmanaged)?;
        link.map_window(dock)?;
        link.xkb_use_extension(1, 0)?.reply()?;
        // From here on, dropping it undoes whatever has been done.
        let mut seat = Self { link, persons: persons.clone(), keyboard: 0, dock };
        if let Some(window) = hold {
            // This is refused while a menu has the keyboard, and then no key goes to that window anyway.
            persons.grab_keyboard(false, window, CURRENT_TIME, GrabMode::ASYNC, GrabMode::SYNC)?.reply()?;
        }
        let add = HierarchyChangeDataAddMaster { send_core: true, enable: true, name: NAME.to_vec() };
        let change =
            HierarchyChange { len: 2 + NAME.len().div_ceil(4) as u16, data: HierarchyChangeData::AddMaster(add) };
        persons.xinput_xi_change_hierarchy(&[change])?.check()?;
        let made =
            |kind| Ok::<_, Failure>(masters(&seat.link, kind)?.pop().ok_or_else(|| Error::internal("no second seat"))?);
        let (pointer, keyboard) = (made(DeviceType::MASTER_POINTER)?, made(DeviceType::MASTER_KEYBOARD)?);
        seat.keyboard = keyboard;
        seat.link.xinput_xi_set_client_pointer(NONE, pointer)?.check()?;
        // A key that is held would repeat into whatever it opens.
        seat.link.change_keyboard_control(&ChangeKeyboardControlAux::new().auto_repeat_mode(AutoRepeatMode::OFF))?;
        seat.park()?;
        seat.aim(NONE)?;
        Ok(seat)
    }

    pub fn aim(&self, window: Xid) -> Result<(), Failure> {
        // Should the window close, a focus that fell to its frame would make the window manager move the person's.
        self.link.set_input_focus(InputFocus::NONE, window, CURRENT_TIME)?;
        Ok(())
    }

    /// Locks a modifier that nothing uses. A window manager catches plain clicks to raise and focus their window,
    /// and lets these through.
    pub fn disguise(&self, on: bool) -> Result<(), Failure> {
        let (none, locks) = (ModMask::from(0_u16), if on { ModMask::M3 } else { 0_u16.into() });
        self.link.xkb_latch_lock_state(self.keyboard, ModMask::M3, locks, false, xkb::Group::M1, none, false, 0)?;
        Ok(())
    }

    pub fn park(&self) -> Result<(), Failure> {
        self.link.warp_pointer(NONE, self.dock, 0, 0, 0, 0, 0, 0)?;
        Ok(self.link.sync()?)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        remove_all(&self.persons);
        // If this fails the connection has gone, and the grab with it.
        let _ = self.persons.ungrab_keyboard(CURRENT_TIME).map(|sent| sent.check());
    }
}
