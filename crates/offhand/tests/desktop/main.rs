//! The real binary on real apps, each test on a private desktop of its own. What happened is judged by the app's
//! log or saved file, and by a window that stands in for the person.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

/// Makes a test of each function for each toolkit's order form.
macro_rules! in_each_toolkit {
    ($($test:ident)*) => {$(
        mod $test {
            in_each_toolkit!(@$test: gtk3 gtk4 qt5 qt6 web);
        }
    )*};
    (@$test:ident: $($toolkit:ident)*) => {$(
        #[test]
        fn $toolkit() {
            super::$test(stringify!($toolkit));
        }
    )*};
}

mod bookkeeping;
mod clerk;
mod cli;
mod clipboard;
mod compositor;
mod confirmation;
mod contract;
mod current_apps;
mod current_desktops;
mod demonstration;
mod desk;
mod desktops;
mod differential;
mod faults;
mod flatpak;
mod flows;
mod mcp;
mod meaning;
mod memory;
mod notifications;
mod office;
mod office_blocks;
mod pages;
mod pause;
mod person;
mod pixels;
mod pointer;
mod privacy;
mod profiles;
mod real_apps;
mod routes;
mod selftest;
mod service;
mod speed;
mod table;
mod toolkits;
mod truth;
mod tutorial;
mod versions;
mod wayland;
mod windows;
