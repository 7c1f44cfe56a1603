//! Where a desktop's service lives, and how processes are left running.

use std::fs::{self, DirBuilder};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use offhand_core::{Code, Deadline, Error, Result};

/// The user that this process runs as.
pub fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Makes a folder that only this user can enter, or checks that the one that is there is such.
pub fn private_folder(path: &Path) -> Result<()> {
    let denied = |cause: &str| {
        Error::new(Code::PermissionDenied, format!("cannot use {}: {cause}", path.display()), "remove it and try again")
    };
    if let Err(cause) = DirBuilder::new().mode(0o700).create(path)
        && cause.kind() != std::io::ErrorKind::AlreadyExists
    {
        return Err(denied(&cause.to_string()));
    }
    match fs::symlink_metadata(path) {
        Ok(meta) if meta.is_dir() && meta.uid() == user() && meta.mode() & 0o077 == 0 => Ok(()),
        _ => Err(denied("it is not a folder of this user alone")),
    }
}

/// The user's folder for sockets. Like X's own it is under `/tmp` and depends on no variable, so that all clients
/// of a display find one service, whatever is left of their environments.
pub(crate) fn runtime_folder() -> Result<PathBuf> {
    let path = PathBuf::from(format!("/tmp/offhand-{}", user()));
    private_folder(&path).map(|()| path)
}

/// The folder of the service for the desktop that these variables name. It may not exist yet.
pub fn service_folder(variable: impl Fn(&str) -> Option<String>) -> Result<PathBuf> {
    if let Some((socket, _)) = crate::session::compositor(&variable) {
        let path = socket.canonicalize().unwrap_or(socket);
        let name: String = path.to_string_lossy().chars().filter(char::is_ascii_alphanumeric).collect();
        return Ok(runtime_folder()?.join(format!("wl-{}", &name[name.len().saturating_sub(50)..])));
    }
    let display = variable("DISPLAY").filter(|display| !display.is_empty()).ok_or_else(|| {
        Error::new(
            Code::NoDesktop,
            "DISPLAY is not set, and no Wayland compositor answers",
            "run this in a desktop session, or run `offhand desktop start NAME` and pass --desktop NAME",
        )
    })?;
    // `:0`, `:0.0` and `unix:0` are one display.
    let (host, number) = display.rsplit_once(':').unwrap_or(("", &display));
    let name = format!("x11-{}{}", host.trim_start_matches("unix"), number.split('.').next().unwrap_or_default());
    let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(60).collect();
    Ok(runtime_folder()?.join(name))
}

/// The same for this process's desktop. It exists.
pub(crate) fn own_service_folder() -> Result<PathBuf> {
    let folder = service_folder(|name| std::env::var(name).ok())?;
    private_folder(&folder).map(|()| folder)
}

/// The session bus, or the one at this address.
pub(crate) async fn bus(address: Option<&str>) -> zbus::Result<zbus::Connection> {
    use zbus::connection::Builder;
    address.map_or_else(Builder::session, Builder::address)?.build().await
}

/// This very executable, also after an upgrade has replaced its file.
pub fn own_executable() -> PathBuf {
    "/proc/self/exe".into()
}

/// Lets the command outlive its caller and the caller's terminal.
pub fn detach(command: &mut Command) -> &mut Command {
    crate::sys::detach(command)
}

/// The line that a child prints once it is ready, or None if it ends or is late.
pub fn first_line(child: &mut Child, deadline: Deadline) -> Option<String> {
    let (output, (sender, line)) = (child.stdout.take()?, std::sync::mpsc::channel());
    std::thread::spawn(move || sender.send(BufReader::new(output).lines().next()));
    line.recv_timeout(deadline.left()).ok()??.ok()
}

/// Leaves a child running, and no zombie behind when it ends.
pub fn reap(mut child: Child) {
    // Without the thread there is only a zombie, until this process ends.
    let _ = std::thread::Builder::new().name("reaper".into()).stack_size(64 << 10).spawn(move || child.wait());
}
