//! `offhand desktop`: private desktops from the command line.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use offhand_core::{Result, quote};
use serde_json::{Value, json};

use super::output::Output;
use crate::commands::definition::Outcome;
use crate::system::{self, Desktop, Runner, desktop};

pub(crate) const EXAMPLES: &[&str] = &[
    "desktop start work",
    "--desktop work launch mousepad",
    "desktop view work",
    "desktop stop work",
    "desktop run -- ./fill-in-orders.sh",
];

#[derive(Subcommand)]
pub(crate) enum DesktopCommand {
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
    /// Watch a private desktop in a viewer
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
pub(crate) struct Setup {
    /// The size of its screen (1600x1000)
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<(u16, u16)>,
    /// A person works on it too: leave their pointer and focus alone, as on their own desktop
    #[arg(long)]
    attended: bool,
}

impl Setup {
    /// Starts the desktop of this name, unless it runs. The flag says whether it was started.
    pub(super) fn start(&self, name: &str) -> Result<(Desktop, bool)> {
        desktop::start(name, self.size.unwrap_or(desktop::SIZE), self.attended)
    }
}

fn parse_size(text: &str) -> Result<(u16, u16), &'static str> {
    let side = |side: &str| side.parse().ok().filter(|side| (200..=8192).contains(side));
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));
    size.ok_or("write it like 1920x1080, with sides from 200 to 8192")
}

impl DesktopCommand {
    /// `named` is the desktop of `--desktop`.
    pub(super) fn run(self, named: Option<&str>, output: Output) -> Result<ExitCode> {
        let outcome = match self {
            Self::Start { name, setup } => start(&name, &setup)?,
            Self::Stop { name } => {
                desktop::stop(&name)?;
                Outcome::new(json!({"name": name}), format!("stopped {name}\n"))
            }
            Self::View { name } => view(&name)?,
            Self::List => list()?,
            Self::Run { setup, command } => return run_program(named, &setup, &command),
        };
        Ok(output.outcome(&outcome))
    }
}

fn as_json(desktop: &Desktop) -> Value {
    let display = system::display(desktop);
    json!({"name": desktop.name, "display": display, "attended": desktop.attended, "env": desktop.env})
}

fn as_text(desktop: &Desktop) -> String {
    let attended = if desktop.attended { ", attended" } else { "" };
    format!("{} on display {}{attended}", desktop.name, system::display(desktop))
}

fn start(name: &str, setup: &Setup) -> Result<Outcome> {
    let (desktop, started) = setup.start(name)?;
    let state = if started { "started" } else { "already running:" };
    Ok(Outcome::new(as_json(&desktop), format!("{state} {}: pass --desktop {name}\n", as_text(&desktop))))
}

fn view(name: &str) -> Result<Outcome> {
    let (socket, opened) = desktop::view(&desktop::find(name)?)?;
    // The viewer on Windows is offhand's own, and needs no socket.
    if socket.as_os_str().is_empty() {
        let data = json!({"name": name, "socket": null, "viewer": opened});
        return Ok(Outcome::new(data, format!("a viewer shows {name}\n")));
    }
    let what = if opened { "a viewer is opening on" } else { "with no display here, point a VNC viewer at" };
    let text = format!("{what} {}\n", quote(&socket.to_string_lossy()));
    Ok(Outcome::new(json!({"name": name, "socket": socket, "viewer": opened}), text))
}

fn list() -> Result<Outcome> {
    let desktops = desktop::list()?;
    let data: Vec<Value> = desktops.iter().map(as_json).collect();
    let text: String = if desktops.is_empty() {
        "no private desktops\n".into()
    } else {
        desktops.iter().map(|desktop| as_text(desktop) + "\n").collect()
    };
    Ok(Outcome::new(json!({"desktops": data}), text))
}

fn run_program(named: Option<&str>, setup: &Setup, command: &[OsString]) -> Result<ExitCode> {
    // From here on a signal waits until there is a desktop to take down again.
    let runner = Runner::new()?;
    if let Some(name) = named {
        return runner.run(&desktop::find(name)?, command);
    }
    let name = format!("run-{}", std::process::id());
    let (desktop, _) = setup.start(&name)?;
    let status = runner.run(&desktop, command);
    desktop::stop(&desktop.name)?;
    status
}
