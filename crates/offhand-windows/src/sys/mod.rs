//! The calls into Windows. Behind the traits of `api` they only yield plain data and run steps. The public modules are
//! what the service and its clients need besides: a pipe, desktops, elevation, secrets and the console.

#![allow(unsafe_code, reason = "this is the one module that calls Windows")]
#![allow(clippy::missing_const_for_thread_local, reason = "it fires on constants where the target is MinGW")]

mod arrange;
mod clipboard;
mod com;
pub mod console;
pub mod desktop;
mod desktop_object;
mod devtools;
pub mod elevation;
mod environment;
mod events;
#[cfg(test)]
mod fakes;
mod folders;
mod foster;
mod handles;
mod hooks;
pub mod host;
mod input;
mod java;
mod java_listener;
mod java_memory;
pub mod keyring;
mod launch;
mod native;
pub mod pipe;
mod pixels;
mod privilege;
mod process;
mod screen;
mod signals;
mod sockets;
mod spawn;
mod start_menu;
mod store_app;
mod uia;
mod user;
mod viewer;

pub use native::connect;
pub use screen::Screen;
