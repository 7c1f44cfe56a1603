//! Keys and clicks on the three routes that are input: addressed, a second seat, and the person's own devices.
//!
//! [`X11Input`] in `devices` holds the lock and what outlasts a call (`state`). It lends a `session`, whose parts are in
//! `keyboard`, `pointer`, `activation` and `lifecycle`.

mod activation;
mod cleanup;
mod completer;
mod devices;
mod freeze;
mod key_forwarder;
mod key_listener;
mod keyboard;
mod lifecycle;
mod pointer;
mod seat;
mod seat_devices;
mod seat_record;
mod session;
mod state;

pub(crate) use self::devices::X11Input;
pub(super) use self::key_listener::read_keymap;
