//! Windows: a named pipe, and a service that can be elevated.

pub(crate) use offhand_windows::console::encoded;
pub(crate) use offhand_windows::desktop::{self, Desktop, Runner, discover, display};
pub(crate) use offhand_windows::host::{own_executable, prepare, private_folder, service_folder, start, stop_signal};
pub(crate) use offhand_windows::pipe::{Stream, dial, listen};
pub(crate) use offhand_windows::{Screen, connect, elevation, keyring};
