//! The second seat's devices in the server.
//!
//! The server gives each master pair two XTEST devices of its own. Qt 6.8 frees those twice if it sees them go together
//! with the pair, which ends each of its apps on the desktop. It overlooks a device that floats, as a grabbed one does.
//! So the two are grabbed from the first moment, and events are given to the masters themselves.
//!
//! Qt takes a wheel only from a device that it knows. For that the XTEST pointer stays attached, and is withdrawn
//! before the pair goes.

use offhand_core::{Error, Point};
use x11rb::connection::RequestConnection;
use x11rb::protocol::xinput::{
    self, ChangeMode, ConnectionExt as _, DeviceType, GrabOwner, HierarchyChange, HierarchyChangeData,
    HierarchyChangeDataAddMaster, HierarchyChangeDataRemoveMaster, XIDeviceInfo,
};
use x11rb::protocol::xproto::{self, ConnectionExt as _, GrabMode};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;
use x11rb::{CURRENT_TIME, NONE};

use super::seat_record::{self, NAME};
use crate::x11::connection::{ServerGrab, XResult, Xid};
use crate::x11::server::X11;

/// The two masters.
#[derive(Clone, Copy)]
pub(super) struct SeatDevices {
    pub pointer: u16,
    pub keyboard: u16,
    has_xtest_pointer: bool,
}

/// The pair that only makes apps look at the devices again.
const PASSING_NAME: &[u8] = b"passing offhand";

fn add_masters(conn: &RustConnection, name: &[u8]) -> XResult<()> {
    let add = HierarchyChangeDataAddMaster { send_core: true, enable: true, name: name.to_vec() };
    let len = 2 + name.len().div_ceil(4) as u16;
    conn.xinput_xi_change_hierarchy(&[HierarchyChange { len, data: HierarchyChangeData::AddMaster(add) }])?.check()?;
    Ok(())
}

fn remove_masters(conn: &RustConnection, pointer: u16) -> XResult<()> {
    let remove = HierarchyChangeDataRemoveMaster {
        deviceid: pointer,
        return_mode: ChangeMode::FLOAT,
        return_pointer: 0,
        return_keyboard: 0,
    };
    let change = HierarchyChange { len: 3, data: HierarchyChangeData::RemoveMaster(remove) };
    conn.xinput_xi_change_hierarchy(&[change])?.check()?;
    Ok(())
}

fn all_devices(conn: &RustConnection) -> XResult<Vec<XIDeviceInfo>> {
    const ALL_DEVICES: u16 = 0;
    Ok(conn.xinput_xi_query_device(ALL_DEVICES)?.reply()?.infos)
}

/// Makes the devices of these masters float. False if they had none. The grabs last as long as the service.
fn float_slaves(x11: &X11, masters: &[u16]) -> XResult<bool> {
    let is_slave = |device: &XIDeviceInfo| {
        [DeviceType::SLAVE_POINTER, DeviceType::SLAVE_KEYBOARD].contains(&device.type_)
            && masters.contains(&device.attachment)
    };
    let slaves: Vec<XIDeviceInfo> = all_devices(&x11.conn)?.into_iter().filter(is_slave).collect();
    for slave in &slaves {
        let mode = GrabMode::ASYNC;
        x11.conn
            .xinput_xi_grab_device(x11.root, CURRENT_TIME, NONE, slave.deviceid, mode, mode, GrabOwner::NO_OWNER, &[])?
            .reply()?;
    }
    Ok(!slaves.is_empty())
}

impl SeatDevices {
    /// Those that are there.
    pub fn find(conn: &RustConnection) -> XResult<Self> {
        let missing = || Error::internal("no second seat");
        let pointer = seat_record::device(conn, DeviceType::MASTER_POINTER)?.ok_or_else(missing)?;
        let keyboard = seat_record::device(conn, DeviceType::MASTER_KEYBOARD)?.ok_or_else(missing)?;
        let is_slave =
            |device: &XIDeviceInfo| device.type_ == DeviceType::SLAVE_POINTER && device.attachment == pointer;
        Ok(Self { pointer, keyboard, has_xtest_pointer: all_devices(conn)?.iter().any(is_slave) })
    }

    pub fn add(x11: &X11, has_xtest_pointer: bool) -> XResult<Self> {
        let _grab = ServerGrab::new(&x11.conn)?;
        add_masters(&x11.conn, NAME)?;
        tracing::debug!("added the second seat");
        let Self { pointer, keyboard, .. } = Self::find(&x11.conn)?;
        let masters: &[u16] = if has_xtest_pointer { &[keyboard] } else { &[keyboard, pointer] };
        float_slaves(x11, masters)?;
        Ok(Self { pointer, keyboard, has_xtest_pointer })
    }

    /// Has apps forget the XTEST devices that are attached. False if none was.
    pub fn withdraw_xtest_devices(self, x11: &X11) -> XResult<bool> {
        if !float_slaves(x11, &[self.pointer, self.keyboard])? {
            return Ok(false);
        }
        // Qt looks again only when a device comes or goes. Nobody gets to see this one.
        let _grab = ServerGrab::new(&x11.conn)?;
        add_masters(&x11.conn, PASSING_NAME)?;
        let is_passing = |device: &&XIDeviceInfo| {
            device.type_ == DeviceType::MASTER_POINTER && device.name.starts_with(PASSING_NAME)
        };
        for device in all_devices(&x11.conn)?.iter().filter(is_passing) {
            remove_masters(&x11.conn, device.deviceid)?;
        }
        Ok(true)
    }

    /// Sends one press, release or motion, from a connection whose client pointer is the seat's.
    pub fn send(self, conn: &RustConnection, root: Xid, kind: u8, detail: u8, at: Point) -> XResult<()> {
        let (device, number) = match kind {
            xproto::KEY_PRESS_EVENT => (self.keyboard, xinput::DEVICE_KEY_PRESS_EVENT),
            xproto::KEY_RELEASE_EVENT => (self.keyboard, xinput::DEVICE_KEY_RELEASE_EVENT),
            _ if self.has_xtest_pointer => {
                conn.xtest_fake_input(kind, detail, CURRENT_TIME, root, at.x as i16, at.y as i16, 0)?;
                return Ok(());
            }
            xproto::BUTTON_PRESS_EVENT => (self.pointer, xinput::DEVICE_BUTTON_PRESS_EVENT),
            xproto::BUTTON_RELEASE_EVENT => (self.pointer, xinput::DEVICE_BUTTON_RELEASE_EVENT),
            _ => {
                conn.warp_pointer(NONE, root, 0, 0, 0, 0, at.x as i16, at.y as i16)?;
                return Ok(());
            }
        };
        // Only an event of the first XInput names its device, in seven bits.
        let xinput = conn.extension_information(xinput::X11_EXTENSION_NAME)?;
        let first_event = xinput.ok_or_else(|| Error::internal("the server has no XInput"))?.first_event;
        let device = i8::try_from(device).map_err(|_| Error::internal("the server has too many input devices"))?;
        conn.xtest_fake_input(first_event + number, detail, CURRENT_TIME, NONE, 0, 0, device as u8)?;
        Ok(())
    }

    pub fn remove(self, conn: &RustConnection) -> XResult<()> {
        remove_masters(conn, self.pointer)?;
        tracing::debug!("removed the second seat");
        Ok(())
    }
}
