//! Starting and stopping a private desktop.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use offhand_core::{Code, Error, LogError, Result, quote};

use super::boot::{self, Programs};
use super::record::{self, Desktop, Variables};
use super::{discover, members, mounts};
use crate::host;

/// The size of a private desktop's screen unless one is given.
pub const SIZE: (u16, u16) = (1600, 1000);

/// Makes starting and stopping one desktop exclusive. The folder may be removed while this waits for it.
fn lock(folder: &Path) -> Result<File> {
    loop {
        if let Err(error) = host::private_folder(folder)
            && folder.exists()
        {
            return Err(error);
        }
        let lock = match File::open(folder) {
            Ok(lock) => lock,
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => continue,
            Err(cause) => return Err(Error::internal(cause)),
        };
        lock.lock().map_err(Error::internal)?;
        if lock.metadata().is_ok_and(|locked| folder.metadata().is_ok_and(|now| now.ino() == locked.ino())) {
            return Ok(lock);
        }
    }
}

/// The variables of the desktop where the person is.
fn outer_variables() -> Option<Variables> {
    if record::is_unattended() { discover::persons().map(|desktop| desktop.env) } else { discover::inherited() }
}

/// Starts a desktop, unless one of this name runs. True if this call started it.
pub fn start(name: &str, size: (u16, u16), attended: bool) -> Result<(Desktop, bool)> {
    let folder = record::folder(name)?;
    let programs = Programs::find()?;
    let mut _lock = lock(&folder)?;
    while fs::read_dir(&folder).map_err(Error::internal)?.next().is_some() {
        if let Some(desktop) = Desktop::read(&folder).filter(Desktop::is_running) {
            return Ok((desktop, false));
        }
        tracing::debug!("clearing what a crashed desktop has left");
        clear(&folder)?;
        _lock = lock(&folder)?;
    }
    let mut desktop =
        Desktop { name: name.into(), attended, env: Variables::new(), server: 0, outer: outer_variables() };
    if let Err(cause) = boot::boot(&mut desktop, &folder, &programs, size) {
        let log = fs::read_to_string(folder.join(boot::LOG)).or_log("read the desktop's log").unwrap_or_default();
        let last_line = quote(log.lines().rfind(|line| line.len() > 5).unwrap_or_default());
        clear(&folder)?;
        let message = format!("the desktop did not start: {cause}; its last words were {last_line}");
        return Err(Error::new(Code::NoDesktop, message, "check that Xvfb, dbus-daemon and openbox run"));
    }
    Ok((desktop, true))
}

/// Ends every process of a desktop and removes its files.
pub fn stop(name: &str) -> Result<()> {
    let folder = record::folder(name)?;
    if !folder.exists() {
        return Err(record::not_running(name));
    }
    let _lock = lock(&folder)?;
    clear(&folder)
}

fn clear(folder: &Path) -> Result<()> {
    // Before the server ends: the next one may get its display's number at once, and with it the service's folder.
    if let Some(desktop) = Desktop::read(folder).filter(Desktop::is_running) {
        members::end(folder, |pid| pid != desktop.server);
        let service_folder = host::service_folder(|name| desktop.env.get(name).cloned())?;
        fs::remove_dir_all(service_folder).or_log("remove the folder of the desktop's service");
    }
    members::end(folder, |_| true);
    mounts::unmount_all(folder)?;
    fs::remove_dir_all(folder).map_err(|cause| Error::internal(format!("cannot remove {}: {cause}", folder.display())))
}
