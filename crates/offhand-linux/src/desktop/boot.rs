//! Starting the programs that make a private desktop.

use std::fs::{self, File};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use offhand_core::{Deadline, Error, Result};
use offhand_unix::{detach, first_line, locate, private_folder, reap};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt};
use x11rb::rust_connection::{DefaultStream, RustConnection};

use super::record::{Desktop, MARKER, RECORD, Variables, profiles_folder};
use crate::{toolkits, wait};

/// The file that takes what the desktop's programs print.
pub(super) const LOG: &str = "log";
const AUTHORITY: &str = "Xauthority";
const COOKIE_KIND: &[u8] = b"MIT-MAGIC-COOKIE-1";
const START_TIME: Duration = Duration::from_secs(30);

/// Binds no key, so that every chord reaches the apps.
const OPENBOX_CONFIG: &str = r#"<openbox_config xmlns="http://openbox.org/3.4/rc">
<desktops><number>1</number></desktops>
<theme><animateIconify>no</animateIconify></theme>
<keyboard><chainQuitKey/><keybind key="W-C-A-S-F35"><action name="Focus"/></keybind></keyboard>
<mouse><context name="Client Titlebar">
<mousebind button="Left" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
</context></mouse>
</openbox_config>
"#;

type BootResult<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// What a private desktop is made of.
pub(crate) struct Programs {
    server: PathBuf,
    session_bus: PathBuf,
    accessibility_bus: PathBuf,
    window_manager: PathBuf,
}

impl Programs {
    pub(crate) fn find() -> Result<Self> {
        let path = std::env::var("PATH").unwrap_or_default()
            + ":/usr/bin:/usr/libexec:/usr/lib/at-spi2-core:/usr/lib:/usr/lib/at-spi2";
        let find = |name: &str| {
            locate(name, Path::new("/"), &path).ok_or_else(|| {
                let hint = "on Debian or Ubuntu: sudo apt-get install xvfb dbus at-spi2-core openbox";
                Error::unsupported(format!("a private desktop needs {name}, which is not installed"), hint)
            })
        };
        Ok(Self {
            server: find("Xvfb")?,
            session_bus: find("dbus-daemon")?,
            accessibility_bus: find("at-spi-bus-launcher")?,
            window_manager: find("openbox")?,
        })
    }
}

/// An X authority file with one cookie, good for any display number.
fn authority(cookie: &[u8]) -> Vec<u8> {
    const ANY_HOST: [u8; 2] = [0xff, 0xff];
    let field = |field: &[u8]| [&(field.len() as u16).to_be_bytes()[..], field].concat();
    [ANY_HOST.to_vec(), field(b""), field(b""), field(COOKIE_KIND), field(cookie)].concat()
}

fn bus_address(folder: &Path) -> String {
    format!("unix:path={}", folder.join("run/bus").display())
}

/// All that a process on the desktop needs but its display, whose number the server chooses.
fn variables(name: &str, folder: &Path) -> Variables {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let own = [
        (MARKER, text(folder)),
        ("OFFHAND_DESKTOP", name.to_owned()),
        ("XAUTHORITY", text(&folder.join(AUTHORITY))),
        ("XDG_RUNTIME_DIR", text(&folder.join("run"))),
        ("XDG_SESSION_TYPE", "x11".to_owned()),
        ("DBUS_SESSION_BUS_ADDRESS", bus_address(folder)),
        // It would mount the person's network folders inside the desktop's own.
        ("GVFS_DISABLE_FUSE", "1".to_owned()),
    ];
    let given: Vec<(String, String)> =
        toolkits::switches().filter_map(|(name, _)| Some((name.to_owned(), std::env::var(name).ok()?))).collect();
    let switches = toolkits::switches_beside(&given);
    let profiles = profiles_folder(folder);
    let all = own.into_iter().chain(switches).chain(toolkits::profile_variables(&profiles));
    all.map(|(name, value)| (name.to_owned(), value)).collect()
}

struct Boot<'a> {
    desktop: &'a mut Desktop,
    folder: &'a Path,
    programs: &'a Programs,
    cookie: [u8; 16],
    log: File,
    deadline: Deadline,
}

/// Starts the desktop in its folder, and writes its record there once it is ready.
pub(super) fn boot(desktop: &mut Desktop, folder: &Path, programs: &Programs, size: (u16, u16)) -> BootResult {
    let mut cookie = [0; 16];
    rustix::rand::getrandom(&mut cookie, rustix::rand::GetRandomFlags::empty())?;
    fs::write(folder.join(AUTHORITY), authority(&cookie))?;
    private_folder(&folder.join("run"))?;
    private_folder(&profiles_folder(folder))?;
    desktop.env = variables(&desktop.name, folder);
    let log = File::options().create(true).append(true).open(folder.join(LOG))?;
    let mut boot = Boot { desktop, folder, programs, cookie, log, deadline: Deadline::after(START_TIME) };
    let display = boot.start_server(size)?;
    boot.start_buses()?;
    boot.start_window_manager()?;
    boot.await_ready(display)?;
    fs::write(folder.join(RECORD), serde_json::to_vec(desktop)?)?;
    tracing::debug!(display = desktop.env.get("DISPLAY"), "started a private desktop");
    Ok(())
}

impl Boot<'_> {
    fn command(&self, program: &Path) -> BootResult<Command> {
        let mut command = Command::new(program);
        // Whatever the bus starts would inherit them.
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("OFFHAND_SECRET_") {
                command.env_remove(name);
            }
        }
        self.desktop.host(&mut command).current_dir("/");
        detach(&mut command).stdin(Stdio::null()).stdout(Stdio::null()).stderr(self.log.try_clone()?);
        Ok(command)
    }

    /// Gives the number of the display.
    fn start_server(&mut self, (width, height): (u16, u16)) -> BootResult<u16> {
        let mut command = self.command(&self.programs.server)?;
        command.args(["-displayfd", "1", "-screen", "0", &format!("{width}x{height}x24"), "-nolisten", "tcp"]);
        // Without -noreset the server forgets the accessibility bus's address, and Qt apps never join.
        command.args(["-noreset", "-auth"]).arg(self.folder.join(AUTHORITY));
        let mut server = command.stdout(Stdio::piped()).spawn()?;
        let display: u16 = first_line(&mut server, self.deadline).ok_or("Xvfb did not start")?.trim().parse()?;
        self.desktop.server = server.id();
        self.desktop.env.insert("DISPLAY".into(), format!(":{display}"));
        reap(server);
        Ok(display)
    }

    fn start_buses(&self) -> BootResult {
        let mut command = self.command(&self.programs.session_bus)?;
        command.args(["--session", "--nofork", "--print-address", "--address", &bus_address(self.folder)]);
        let mut session_bus = command.stdout(Stdio::piped()).spawn()?;
        first_line(&mut session_bus, self.deadline).ok_or("the bus did not start")?;
        reap(session_bus);

        let mut command = self.command(&self.programs.accessibility_bus)?;
        // Its switches must not be written to the person's settings.
        command.arg("--launch-immediately").env("GSETTINGS_BACKEND", "memory");
        // Fedora and Arch prefer dbus-broker, which starts the registry only through systemd.
        command.env("ATSPI_DBUS_IMPLEMENTATION", "dbus-daemon");
        reap(command.spawn()?);
        Ok(())
    }

    fn start_window_manager(&self) -> BootResult {
        let config = self.folder.join("openbox.xml");
        fs::write(&config, OPENBOX_CONFIG)?;
        let mut command = self.command(&self.programs.window_manager)?;
        // Its log must not be written to the person's cache.
        command.args(["--sm-disable", "--config-file"]).arg(config).env("XDG_CACHE_HOME", self.folder.join("run"));
        reap(command.spawn()?);
        Ok(())
    }

    fn await_ready(&self, display: u16) -> BootResult {
        let socket = UnixStream::connect(format!("/tmp/.X11-unix/X{display}"))?;
        let (stream, _) = DefaultStream::from_unix_stream(socket)?;
        let conn = RustConnection::connect_to_stream_with_auth_info(stream, 0, COOKIE_KIND.into(), self.cookie.into())?;
        let root = conn.setup().roots.first().ok_or("the server has no screen")?.root;
        // Openbox publishes its list of windows last.
        for (property, owner) in [("AT_SPI_BUS", "accessibility bus"), ("_NET_CLIENT_LIST", "window manager")] {
            let atom = conn.intern_atom(false, property.as_bytes())?.reply()?.atom;
            let is_set = || -> BootResult<bool> {
                Ok(conn.get_property(false, root, atom, AtomEnum::ANY, 0, 0)?.reply()?.type_ != x11rb::NONE)
            };
            if !offhand_backend::wait::poll(self.deadline, wait::INTERVAL, is_set)? {
                return Err(format!("no {owner} appeared").into());
            }
        }
        Ok(())
    }
}
