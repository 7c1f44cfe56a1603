//! The real binary on real apps, each test on a private desktop of its own. What happened is judged by the app's
//! log or saved file, and by a window that stands in for the person.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cli;
mod contract;
mod desk;
mod desktops;
mod faults;
mod form;
mod looking;
mod mcp;
mod person;
mod real_apps;
mod run;
mod service;
mod setup;
