//! offhand lets an AI agent read and operate desktop apps while the person keeps their mouse and keyboard.
//!
//! A [`Client`] sends [`commands`] to the service of a desktop, and starts that service from the `offhand`
//! executable when it does not run. Commands and replies are those of the command line.

// The modules, from the lowest layer to the highest. Each imports only those before it; see docs/architecture.md.

mod behaviour;
mod home;
mod per_client;
mod random;
mod reply;
mod system;
mod text;

mod files;

mod models;
mod policy;
mod table;

mod diagnostics;
mod helper_process;
mod tree;

mod ipc;

mod input;
mod overlay;

mod desktop;

mod guard;
mod runs;

mod action;
mod recording;

mod engine;

mod context;

mod controls;

mod demonstration;

pub mod commands;

mod flow;

mod catalog;

mod client;
mod mcp;
mod selftest;
mod service;

mod bridge;

#[doc(hidden)]
pub mod cli;

pub use offhand_core::{Capability, Code, Error, Rect, Result, Retry, Route};

pub use crate::client::Client;
pub use crate::reply::acted::{Acted, Effect};
pub use crate::reply::change::{Change, LineChange, Op};
pub use crate::reply::element::Element;
pub use crate::reply::window::WindowInfo;
// For the tests of the macOS back end on Linux. No release build has it.
#[cfg(all(debug_assertions, target_os = "linux"))]
#[doc(hidden)]
pub use crate::service::serve_on;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
