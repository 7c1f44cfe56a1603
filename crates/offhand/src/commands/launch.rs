//! `launch`: starting an app.

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use offhand_core::{Error, LaunchSpec, Result, escape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use super::snapshot::{Snapshot, Tree};
use crate::action::acting::Acting;
use crate::action::observe::Observed;
use crate::behaviour::{Behaviour, Scope};
use crate::context::Context;
use crate::ipc::link::Link;
use crate::ipc::options::LONG_TIMEOUT;
use crate::policy::secrets;
use crate::reply::acted::Acted;
use crate::reply::window::WindowInfo;

/// Start an app, wait until it has loaded and show its snapshot
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Launch {
    /// A program, an installed app's name, or a desktop entry
    #[arg(value_name = "APP")]
    pub app: String,
    /// Its arguments
    #[arg(last = true)]
    #[serde(default)]
    pub args: Vec<String>,
    #[arg(skip)]
    #[serde(default)]
    #[schemars(skip)]
    folder: PathBuf,
    #[arg(skip)]
    #[serde(default)]
    #[schemars(skip)]
    env: Vec<(String, String)>,
}

impl Launch {
    /// Starts this program in the caller's folder and environment.
    pub fn new(app: impl Into<String>, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { app: app.into(), args: args.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

/// The reply to [`Launch`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Launched {
    /// The action.
    #[serde(flatten)]
    pub acted: Acted,
    /// The app's window.
    pub window: WindowInfo,
    /// Its snapshot.
    #[serde(flatten)]
    pub snapshot: Tree,
}

impl Define for Launch {
    const BEHAVIOUR: Behaviour = Behaviour { scope: Scope::NewWindow, ..Behaviour::ACT };
    const EXAMPLES: &[&str] = &["launch gnome-calculator", "launch mousepad -- notes.txt"];

    fn timeout(&self) -> Duration {
        LONG_TIMEOUT
    }

    fn call(mut self, link: &Link) -> Result<Launched> {
        // A library sends its program's environment, and may name a folder.
        let own = |folder: PathBuf| if self.folder.as_os_str().is_empty() { folder } else { folder.join(&self.folder) };
        let folder = std::env::current_dir().ok().map(own).filter(|folder| folder.to_str().is_some());
        self.folder = folder
            .ok_or_else(|| Error::invalid("the current folder is gone or has no Unicode name", "change to another"))?;
        let text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
        if self.env.is_empty() {
            self.env = std::env::vars_os().filter_map(text).collect();
        }
        self.env.retain(|(name, _)| !name.starts_with(secrets::PREFIX));
        self.send(link)
    }

    fn run(&self, cx: &Context) -> Result<Launched> {
        let spec = LaunchSpec {
            program: self.app.clone(),
            args: self.args.clone(),
            folder: self.folder.clone(),
            env: self.env.clone(),
            output: cx.outputs.new_file(),
        };
        let (acting, window) = Acting::launch(cx.actor, &spec)?;
        let snapshot = Snapshot::default().show(cx, &window.view.tops().collect::<Vec<_>>())?;
        let acted = acting.report("launched", &window, Observed::verified(window.view.clone()));
        Ok(Launched { acted, window: cx.presenter.window_info(window.window()), snapshot })
    }
}

impl Display for Launched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let note = self.acted.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        write!(f, "launched {}, pid {}{note}\n{}", escape(&self.window.app), self.window.pid, self.snapshot)
    }
}
