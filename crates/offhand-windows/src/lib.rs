//! The Windows back end of offhand: one tree out of control messages, MSAA, UI Automation and embedded pages.
//!
//! Only `sys` calls Windows. It implements the traits of `api`, so all else is tested on any system.
//!
//! This crate is internal: only what the `offhand` crate re-exports is a stable interface.

#![cfg_attr(not(windows), allow(dead_code, reason = "only `sys` connects the logic to a desktop"))]

mod api;
mod apps;
mod backend;
mod capture;
mod classes;
mod clipboard;
mod context;
mod devtools;
mod dpi;
#[cfg(test)]
mod fake;
mod focus;
mod hearing;
mod hit_test;
mod input;
mod java;
mod keys;
mod launch;
mod notifications;
mod output;
mod paths;
mod readers;
mod rights;
mod script;
#[cfg(windows)]
mod sys;
mod text;
mod toplevel;
mod view;
mod webview;

#[cfg(windows)]
pub use sys::{Screen, connect, console, desktop, elevation, host, keyring, pipe};

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
