//! The calls into Windows. Behind the traits of `api` they only yield records and run steps. The public modules are
//! what the service and its clients need besides: a pipe, desktops, elevation, secrets and the console.

#![allow(unsafe_code, reason = "this is the one module that calls Windows")]
#![allow(clippy::missing_const_for_thread_local, reason = "it fires on constants where the target is MinGW")]

mod com;
pub mod console;
pub mod desktop;
mod devtools;
pub mod elevation;
mod events;
#[cfg(test)]
mod fakes;
pub mod host;
pub mod keyring;
pub mod pipe;
mod pixels;
mod process;
mod screen;
mod shell;
mod uia;
mod user;
mod viewer;

use std::sync::Arc;

use offhand_core::{Error, Platform, Pulse, Result};
use windows::Win32::Foundation::{CloseHandle, HANDLE, HWND};
use windows::Win32::System::Com::CoIncrementMTAUsage;

pub use self::screen::Screen;
use crate::api::{Fault, Hwnd};
use crate::backend::Windows;
use crate::rights::Rights;

/// Marks offhand's own input, so that it is not taken for the person's.
const OWN_INPUT: usize = 0x6f66_6668;

/// The desktop that this process is on.
struct Native {
    pulse: Arc<Pulse>,
    automation: uia::Lazy,
    idle: events::Idle,
}

impl Native {
    fn new() -> Result<Self> {
        // SAFETY: no arguments. It is never undone, so every thread is in the one multithreaded apartment.
        unsafe { CoIncrementMTAUsage() }.map_err(Error::internal)?;
        Ok(Self { pulse: Arc::default(), automation: uia::Lazy::default(), idle: events::Idle::default() })
    }
}

/// The back end for the desktop that this process is on.
pub fn connect() -> Result<Arc<dyn Platform>> {
    let native = Native::new()?;
    let pulse = native.pulse.clone();
    let rights = Rights { integrity: process::own_integrity(), only: elevation::lent().map(|lent| lent.only.clone()) };
    Ok(Arc::new(Windows::new(Arc::new(native), rights, pulse)))
}

fn handle(hwnd: Hwnd) -> HWND {
    HWND(hwnd as i32 as isize as _)
}

fn number(hwnd: HWND) -> Hwnd {
    hwnd.0 as usize as Hwnd
}

/// A kernel handle that is closed when it is dropped.
#[derive(Debug)]
struct Owned(HANDLE);

// SAFETY: a kernel handle is valid in every thread of its process.
unsafe impl Send for Owned {}
// SAFETY: the kernel orders the calls on one handle.
unsafe impl Sync for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: it is owned, and not used again.
        let _ = unsafe { CloseHandle(self.0) };
    }
}

impl From<windows::core::Error> for Fault {
    fn from(error: windows::core::Error) -> Self {
        match error.code().0 as u32 {
            // A success without an object, and the ways to say "no such member, pattern or argument".
            0 | 0x8000_4001..=0x8000_4003 | 0x8002_0003 | 0x8002_0006 | 0x8004_0204 | 0x8007_0057 => Self::Unsupported,
            // The element, the object, the window or the server has gone.
            0x8004_0201 | 0x8004_01fd | 0x8001_0007 | 0x8001_0012 | 0x8001_0108 | 0x8007_06ba | 0x8007_06be
            | 0x8007_0578 => Self::Gone,
            0x8013_1505 | 0x8007_05b4 | 0x8001_0001 | 0x8001_010a => Self::Late,
            0x8007_0005 => Self::Denied,
            // The message that an app attaches may quote anything on its screen.
            code => Self::Failed(format!("error {code:#x}")),
        }
    }
}
