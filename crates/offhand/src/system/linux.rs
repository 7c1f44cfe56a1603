//! Linux: a Unix socket, and signals.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::{Listener, Stream as _, StreamCommon};
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Name, ToFsName};
use offhand_core::{Code, Deadline, Error, Platform, Result, quote};
pub(crate) use offhand_linux::desktop::{self, Desktop};
use offhand_linux::host;
pub(crate) use offhand_linux::host::{own_executable, private_folder};
pub(crate) use offhand_linux::{Screen, discover, keyring};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Readies the process, and gives the arguments to parse.
pub(crate) fn prepare(args: Vec<OsString>) -> Result<Vec<OsString>> {
    Ok(args)
}

/// The bytes to write to a standard stream for this text.
pub(crate) fn encoded<T>(_: &T, text: &str) -> Vec<u8> {
    text.into()
}

/// The desktop that this process's environment names.
pub(crate) fn connect() -> Result<Arc<dyn Platform>> {
    Ok(Arc::new(offhand_linux::Linux::connect(&crate::files::Home::find()?.data)?))
}

/// What the system calls a desktop.
pub(crate) fn display(desktop: &Desktop) -> &str {
    desktop.env.get("DISPLAY").map_or("", String::as_str)
}

/// Where the service of a private desktop, or of this process's own, has its socket.
pub(crate) fn service_folder(desktop: Option<&Desktop>) -> Result<PathBuf> {
    host::service_folder(|name| match desktop {
        Some(desktop) => desktop.env.get(name).cloned(),
        None => std::env::var(name).ok(),
    })
}

fn socket(folder: &Path) -> io::Result<Name<'static>> {
    folder.join("socket").to_fs_name::<GenericFilePath>()
}

/// Connects to the service that has this folder. None if none runs.
pub(crate) fn dial(folder: &Path, patience: Duration) -> Result<Option<Stream>> {
    let Ok(stream) = socket(folder).and_then(Stream::connect) else { return Ok(None) };
    stream.set_recv_timeout(Some(patience)).and(stream.set_send_timeout(Some(patience))).map_err(Error::internal)?;
    Ok(Some(stream))
}

/// The connections of this user's clients.
pub(crate) fn listen(folder: &Path) -> Result<impl Iterator<Item = io::Result<Stream>> + use<>> {
    let listener = socket(folder).and_then(|name| ListenerOptions::new().name(name).try_overwrite(true).create_sync());
    let listener = listener.map_err(Error::internal)?;
    let is_own = |stream: &Stream| stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(host::user()));
    Ok(std::iter::repeat_with(move || listener.accept()).filter(move |stream| stream.as_ref().map_or(true, is_own)))
}

/// Takes over the signals that end a process. What it gives waits for one.
pub(crate) fn stop_signal() -> Result<impl FnOnce() + Send> {
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP]).map_err(Error::internal)?;
    Ok(move || _ = signals.forever().next())
}

/// Leaves a command running, and gives the line that it prints once it is ready, or None if it ends or is late.
pub(crate) fn start(command: &mut Command, deadline: Deadline) -> io::Result<Option<String>> {
    let mut child = host::detach(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null())).spawn()?;
    let line = host::first_line(&mut child, deadline);
    host::reap(child);
    Ok(line)
}

/// Runs a command on a desktop. From its making on, a signal waits for that.
pub(crate) struct Runner(Signals);

impl Runner {
    pub fn new() -> Result<Self> {
        Signals::new([SIGCHLD, SIGINT, SIGTERM, SIGHUP]).map(Self).map_err(Error::internal)
    }

    /// Runs a command until it ends or this process is told to.
    pub fn run(mut self, desktop: &Desktop, command: &[OsString]) -> Result<ExitCode> {
        let mut child = desktop.host(Command::new(&command[0]).args(&command[1..])).spawn().map_err(|cause| {
            let message = format!("cannot run {}: {cause}", quote(&command[0].to_string_lossy()));
            Error::new(Code::NotFound, message, "check its name and path")
        })?;
        let killed_by = |signal: i32| ExitCode::from(128 + signal as u8);
        loop {
            if let Some(status) = child.try_wait().map_err(Error::internal)? {
                let exited = |code| ExitCode::from(code as u8);
                return Ok(status.code().map_or_else(|| killed_by(status.signal().unwrap_or(0)), exited));
            }
            if let Some(signal) = self.0.wait().find(|signal| *signal != SIGCHLD) {
                desktop::terminate(&mut child);
                return Ok(killed_by(signal));
            }
        }
    }
}
