//! Watching a private desktop: a VNC server on a socket in its folder, which only its user can enter, and a viewer.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use offhand_core::{Code, Deadline, Error, Result};

use crate::desktop::{self, Desktop};
use crate::{host, launch};

fn program(names: &[&str]) -> Result<PathBuf> {
    let path = std::env::var("PATH").unwrap_or_default() + ":/usr/bin";
    names.iter().find_map(|name| launch::locate(name, Path::new("/"), &path)).ok_or_else(|| {
        Error::unsupported(
            format!("viewing needs {}, which is not installed", names[0]),
            "on Debian or Ubuntu: sudo apt-get install x11vnc tigervnc-viewer",
        )
    })
}

fn start(command: &mut Command) -> Result<()> {
    host::detach(command)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(host::reap)
        .map_err(Error::internal)
}

/// Serves a desktop for looking only, until it stops, and opens a viewer if the caller has a display. Gives the socket,
/// and whether a viewer was started.
pub fn view(desktop: &Desktop) -> Result<(PathBuf, bool)> {
    let socket = desktop::folder(&desktop.name)?.join("view");
    if !socket.exists() {
        let mut server = Command::new(program(&["x11vnc"])?);
        desktop.host(&mut server).args([
            "-norc",
            "-rfbport",
            "0",
            "-rfbportv6",
            "0",
            "-no6",
            "-nopw",
            "-forever",
            "-shared",
        ]);
        start(server.args(["-viewonly", "-nosel", "-noremote", "-repeat", "-unixsock"]).arg(&socket).current_dir("/"))?;
    }
    if !desktop::poll(Deadline::after(Duration::from_secs(20)), || socket.exists()) {
        return Err(Error::new(Code::NoDesktop, "x11vnc did not start", "run it on that desktop to see why"));
    }
    let elsewhere = std::env::var("DISPLAY")
        .ok()
        .filter(|own| !own.is_empty() && Some(own) != desktop.env.get("DISPLAY"))
        .is_some();
    if elsewhere {
        start(
            Command::new(program(&["xtigervncviewer", "vncviewer"])?)
                .args(["-ViewOnly", "-RemoteResize=0"])
                .arg(&socket),
        )?;
    }
    Ok((socket, elsewhere))
}
