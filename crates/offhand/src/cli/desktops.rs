//! `offhand desktop`: private desktops from the command line.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use offhand_core::{Code, Error, Result, quote};
use serde_json::{Value, json};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::commands::Outcome;
use crate::system::{Desktop, desktop};

pub(super) const EXAMPLES: &[&str] = &[
    "desktop start work",
    "--desktop work launch mousepad",
    "desktop view work",
    "desktop stop work",
    "desktop run -- ./fill-in-orders.sh",
];

#[derive(Subcommand)]
pub(super) enum DesktopCommand {
    /// Start a private desktop, unless one of this name runs
    Start {
        /// Its name, for --desktop
        name: String,
        #[command(flatten)]
        setup: Setup,
    },
    /// End a private desktop with everything on it; unsaved work is lost
    Stop {
        /// Its name
        name: String,
    },
    /// Watch a private desktop in a VNC viewer
    View {
        /// Its name
        name: String,
    },
    /// List the private desktops that run
    List,
    /// Run a command on the desktop that --desktop names, or on a new one that ends with the command
    Run {
        #[command(flatten)]
        setup: Setup,
        /// The command and its arguments
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
}

#[derive(Args)]
pub(super) struct Setup {
    /// The size of its screen (1600x1000)
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<(u16, u16)>,
    /// A person works on it too: leave their pointer and focus alone, as on their own desktop
    #[arg(long)]
    attended: bool,
}

fn parse_size(text: &str) -> Result<(u16, u16), &'static str> {
    let side = |side: &str| side.parse().ok().filter(|side| (200..=8192).contains(side));
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));
    size.ok_or("write it like 1920x1080, with sides from 200 to 8192")
}

pub(super) enum Done {
    Said(Outcome),
    Ran(ExitCode),
}

fn describe(desktop: &Desktop) -> (Value, String) {
    let display = desktop.env.get("DISPLAY").map_or("", String::as_str);
    let data = json!({"name": desktop.name, "display": display, "attended": desktop.attended, "env": desktop.env});
    (data, format!("{} on display {display}{}", desktop.name, if desktop.attended { ", attended" } else { "" }))
}

/// Runs a command until it ends or this process is told to.
fn run_on(desktop: &Desktop, command: &[OsString], mut signals: Signals) -> Result<ExitCode> {
    let mut child =
        desktop.host(std::process::Command::new(&command[0]).args(&command[1..])).spawn().map_err(|cause| {
            Error::new(
                Code::NotFound,
                format!("cannot run {}: {cause}", quote(&command[0].to_string_lossy())),
                "check its name and path",
            )
        })?;
    let killed_by = |signal: i32| ExitCode::from(128 + signal as u8);
    loop {
        if let Some(status) = child.try_wait().map_err(Error::internal)? {
            return Ok(status
                .code()
                .map_or_else(|| killed_by(status.signal().unwrap_or(0)), |code| ExitCode::from(code as u8)));
        }
        if let Some(signal) = signals.wait().find(|signal| *signal != SIGCHLD) {
            desktop::terminate(&mut child);
            return Ok(killed_by(signal));
        }
    }
}

impl DesktopCommand {
    pub(super) fn run(self, named: Option<&str>) -> Result<Done> {
        let (data, text) = match self {
            Self::Start { name, setup } => {
                let (desktop, started) = desktop::start(&name, setup.size.unwrap_or(desktop::SIZE), setup.attended)?;
                let (data, text) = describe(&desktop);
                (
                    data,
                    format!("{} {text}: pass --desktop {name}\n", if started { "started" } else { "already running:" }),
                )
            }
            Self::Stop { name } => {
                desktop::stop(&name).map(|()| (json!({"name": name}), format!("stopped {name}\n")))?
            }
            Self::View { name } => {
                let (socket, opened) = desktop::view(&desktop::find(&name)?)?;
                let what =
                    if opened { "a viewer is opening on" } else { "with no display here, point a VNC viewer at" };
                (
                    json!({"name": name, "socket": socket, "viewer": opened}),
                    format!("{what} {}\n", quote(&socket.to_string_lossy())),
                )
            }
            Self::List => {
                let (data, lines): (Vec<_>, Vec<_>) = desktop::list()?.iter().map(describe).unzip();
                (
                    json!({"desktops": data}),
                    if lines.is_empty() { "no private desktops".into() } else { lines.join("\n") } + "\n",
                )
            }
            Self::Run { setup, command } => {
                // From here on a signal waits until there is a desktop to take down again.
                let signals = Signals::new([SIGCHLD, SIGINT, SIGTERM, SIGHUP]).map_err(Error::internal)?;
                if let Some(name) = named {
                    return run_on(&desktop::find(name)?, &command, signals).map(Done::Ran);
                }
                let (desktop, _) = desktop::start(
                    &format!("run-{}", std::process::id()),
                    setup.size.unwrap_or(desktop::SIZE),
                    setup.attended,
                )?;
                let status = run_on(&desktop, &command, signals);
                return desktop::stop(&desktop.name).and(status).map(Done::Ran);
            }
        };
        Ok(Done::Said(Outcome::new(data, text)))
    }
}
