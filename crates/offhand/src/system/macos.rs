//! macOS: one desktop, and a service whose main thread belongs to the system's run loop.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use offhand_core::{Error, Result};
pub(crate) use offhand_macos::{Screen, connect, keyring};
pub(crate) use offhand_unix::{Stream, dial, encoded, prepare, private_folder, start, stop_signal};

/// This executable.
pub(crate) fn own_executable() -> PathBuf {
    std::env::current_exe().unwrap_or_else(|_| "offhand".into())
}

/// Where the service has its socket. A user has one desktop.
pub(crate) fn service_folder(_: Option<&Desktop>) -> Result<PathBuf> {
    Ok(offhand_unix::runtime_folder()?.join("macos"))
}

/// The connections of this user's clients. Waiting for one runs the loop that brings apps' events and the pause chord.
pub(crate) fn listen(folder: &Path) -> Result<impl Iterator<Item = io::Result<Stream>> + use<>> {
    offhand_macos::beside_run_loop(offhand_unix::listen(folder)?)
}

fn none_private() -> Error {
    Error::unsupported(
        "macOS has no private desktops",
        "leave out --desktop and OFFHAND_DESKTOP; to keep an agent off your screen, run it in a virtual machine",
    )
}

/// The person's desktop, which is the only one.
#[derive(Clone, Debug)]
pub(crate) struct Desktop {
    pub name: String,
    pub attended: bool,
    pub env: BTreeMap<String, String>,
}

impl Desktop {
    /// Every process of the user is on it already.
    pub fn host<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
    }
}

/// The user's desktop, which no variable has to name.
pub(crate) fn discover() -> Result<Desktop> {
    Ok(Desktop { name: String::new(), attended: true, env: BTreeMap::new() })
}

/// What the system calls a desktop.
pub(crate) fn display(_: &Desktop) -> &str {
    "Aqua"
}

/// Refuses to run a command on a private desktop.
pub(crate) struct Runner;

impl Runner {
    pub fn new() -> Result<Self> {
        Ok(Self)
    }

    pub fn run(self, _: &Desktop, _: &[OsString]) -> Result<ExitCode> {
        Err(none_private())
    }
}

/// The window server gives a user one session, so each way to a private desktop says that there is none.
pub(crate) mod desktop {
    use super::{Desktop, PathBuf, Result, discover, none_private};

    pub const SIZE: (u16, u16) = (1600, 1000);

    pub fn start(_: &str, _: (u16, u16), _: bool) -> Result<(Desktop, bool)> {
        Err(none_private())
    }

    pub fn find(_: &str) -> Result<Desktop> {
        Err(none_private())
    }

    pub fn stop(_: &str) -> Result<()> {
        Err(none_private())
    }

    pub fn view(_: &Desktop) -> Result<(PathBuf, bool)> {
        Err(none_private())
    }

    pub fn list() -> Result<Vec<Desktop>> {
        Ok(Vec::new())
    }

    pub fn is_unattended() -> bool {
        false
    }

    pub fn persons() -> Option<Desktop> {
        discover().ok()
    }
}
