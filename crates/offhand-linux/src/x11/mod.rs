//! The X server: windows, pixels, the clipboard and input.
//!
//! [`X11`] in `server` is the connection. `queries` asks about single windows, `windows` lists them, `sync` waits for an
//! app, and the other modules each add one job on top of those.

mod capture;
mod clipboard;
mod connection;
mod damage;
mod hearing;
mod input;
mod manage;
mod monitors;
mod overlay;
mod queries;
mod server;
mod sync;
mod windows;

pub(crate) use self::connection::xid;
pub(crate) use self::damage::DamageTracker;
pub(crate) use self::hearing::{catch_pointer, overhear};
pub(crate) use self::input::X11Input;
pub(crate) use self::overlay::X11Overlay;
pub(crate) use self::server::X11;
