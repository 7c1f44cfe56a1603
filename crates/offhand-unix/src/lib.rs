//! What offhand does alike on Linux and macOS: the service's socket, private folders, signals and child processes.
//!
//! This crate is internal: only what the `offhand` crate re-exports is a stable interface.

#![cfg(unix)]

mod process;
mod socket;
mod sys;

pub use process::{encoded, first_line, kill, locate, prepare, reap, signal, start, stop_signal};
pub use socket::{Stream, dial, listen, private_folder, runtime_folder, user};
pub use sys::detach;
