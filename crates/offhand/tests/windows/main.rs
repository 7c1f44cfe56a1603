//! The real binary on real Windows apps, under Wine or on Windows. What happened is judged by the app's log or saved
//! file, and by a window that stands in for the person.
//!
//! The tests take over the desktop that they run on, one at a time. `OFFHAND_TEST_APPS` names the built test apps.

#![cfg(windows)]
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod contract;
mod controls;
mod demonstration;
mod desk;
mod entries;
mod everyday;
mod excel;
mod orders;
mod person;
mod pixels;
mod real_apps;
mod real_input;
mod sap;
mod selftest;
mod service;
mod swing;
mod toolkits;
mod webview;
