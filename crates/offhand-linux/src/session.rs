//! Whether a desktop is Wayland's or X11's. Variables outlive their servers and are inherited into other desktops,
//! so they only say where to knock: the sockets that answer decide.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

use crate::process;

/// Connects, and writes, within this time. A plain connect waits for good once a hung server's queue is full.
pub(crate) fn connect(socket: &Path, patience: Duration) -> std::io::Result<UnixStream> {
    let link = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
    set_socket_timeout(&link, Timeout::Send, Some(patience))?;
    rustix::net::connect(&link, &SocketAddrUnix::new(socket)?)?;
    Ok(link.into())
}

/// The process that listens on a socket, or 0 if it is too busy to tell. None if nothing listens.
pub(crate) fn listener(socket: &Path) -> Option<u32> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let link = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None).ok()?;
    match rustix::net::connect(&link, &SocketAddrUnix::new(socket).ok()?) {
        Ok(()) => Some(crate::sys::peer(&link)),
        Err(cause) => (cause == rustix::io::Errno::AGAIN).then_some(0),
    }
}

/// The live sockets in a folder whose names begin so, with their processes.
pub(crate) fn listeners(folder: &Path, prefix: &str) -> Vec<(PathBuf, u32)> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    named.filter_map(|entry| Some((entry.path(), listener(&entry.path())?))).collect()
}

/// The socket that `WAYLAND_DISPLAY` names, alive or not.
pub(crate) fn named_socket(variable: impl Fn(&str) -> Option<String>) -> Option<PathBuf> {
    let name = variable("WAYLAND_DISPLAY").filter(|name| !name.is_empty())?;
    Some(Path::new(&variable("XDG_RUNTIME_DIR").unwrap_or_default()).join(name)).filter(|path| path.is_absolute())
}

/// The process behind a local X display. A compositor holds the display of its Xwayland itself.
fn x_server(display: &str, compositors: &[(PathBuf, u32)]) -> Option<u32> {
    let number: u16 = display.trim_start_matches("unix").strip_prefix(':')?.split('.').next()?.parse().ok()?;
    // The lock file is asked first, because a knock would start an Xwayland that sleeps.
    let locker = std::fs::read_to_string(format!("/tmp/.X{number}-lock")).ok().and_then(|pid| pid.trim().parse().ok());
    let locker = locker.filter(|pid| compositors.iter().any(|(_, own)| own == pid));
    locker.or_else(|| listener(Path::new(&format!("/tmp/.X11-unix/X{number}"))))
}

/// The compositor's socket and process, if these variables name a Wayland desktop.
pub(crate) fn compositor(variable: impl Fn(&str) -> Option<String>) -> Option<(PathBuf, u32)> {
    let display = variable("DISPLAY").filter(|display| !display.is_empty());
    let named = named_socket(&variable).and_then(|socket| Some((socket.clone(), listener(&socket)?)));
    if let Some(named) = named {
        // As under xvfb-run: an X server of its own was started inside the Wayland session.
        let server = display.and_then(|display| x_server(&display, std::slice::from_ref(&named)));
        let is_apart = |name: String| name.starts_with('X') && name != "Xwayland";
        return (!server.and_then(process::app_name).is_some_and(is_apart)).then_some(named);
    }
    let mut all = listeners(Path::new(&variable("XDG_RUNTIME_DIR")?), "wayland-");
    if let Some(display) = display.filter(|_| !all.is_empty()) {
        let server = x_server(&display, &all);
        all.retain(|(_, pid)| Some(*pid) == server);
    }
    all.pop().filter(|_| all.is_empty())
}

/// The same for this process.
pub(crate) fn own_compositor() -> Option<(PathBuf, u32)> {
    compositor(|name| std::env::var(name).ok())
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn a_server_that_accepts_nobody_is_given_up_on() {
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("wayland-0");
        let hung = UnixListener::bind(&socket).unwrap();
        rustix::net::listen(&hung, 1).unwrap();
        let refusal = (0..10).find_map(|_| connect(&socket, Duration::from_millis(10)).err());
        assert_eq!(refusal.map(|cause| cause.kind()), Some(std::io::ErrorKind::WouldBlock));
    }
}
