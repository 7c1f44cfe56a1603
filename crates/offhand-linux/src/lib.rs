//! The Linux back end of offhand: trees and actions through AT-SPI; windows, input and pixels through X11 or
//! Wayland.
//!
//! This crate is internal: only what the `offhand` crate re-exports is a stable interface.
//!
//! Its layers, each of which imports only those before it:
//!
//! 1. `process`, `session`, `keymap`, `accessible` and other small modules: the system, and plain data.
//! 2. `toolkits`: how each toolkit differs, as named behaviours.
//! 3. `atspi` and `x11`, then `wayland`, which uses both. Beside them, `desktop` starts private desktops.
//! 4. `display`: either kind of desktop.
//! 5. `input`, `launch` and `doctor`: the jobs that need a display and the accessibility bus together.
//! 6. `backend`: [`Linux`], which implements the platform's traits with all of those.

#![cfg(target_os = "linux")]

mod accessible;
mod atspi;
mod backend;
mod clipboard_formats;
pub mod desktop;
mod devtools;
mod display;
mod doctor;
mod errors;
pub mod host;
mod input;
mod input_session;
mod installed;
mod keymap;
pub mod keyring;
mod launch;
pub mod memory;
mod notifications;
mod overlay;
mod overlay_lock;
mod package;
mod process;
mod repaints;
mod session;
mod sys;
mod toolkits;
mod wait;
mod wayland;
mod x11;

pub use crate::backend::{Linux, prepare};
pub use crate::desktop::discover;
pub use crate::overlay::Screen;
