//! `apps`: those that run, or can be launched.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use clap::Args;
use offhand_core::{Result, escape, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use super::windows::{listed, write_all};
use crate::behaviour::Behaviour;
use crate::context::Context;

/// List the apps that have a window
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Apps {
    /// List those that can be launched instead
    #[arg(long)]
    #[serde(default)]
    pub installed: bool,
}

/// An app that can be launched.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Installed {
    /// What the desktop's menu calls it.
    pub name: String,
    /// What `launch` takes, if the name is not enough.
    pub id: String,
    /// The program that it starts.
    pub program: String,
}

/// A running app.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct App {
    /// What `--app` takes.
    pub name: String,
    /// The id of its Flatpak app or snap, which `--app` takes too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Its process.
    pub pid: u32,
    /// The ids of its windows.
    pub windows: Vec<String>,
}

/// The reply to [`Apps`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AppList {
    /// By name.
    pub apps: Vec<App>,
    /// With `--installed`, those, by name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub installed: Option<Vec<Installed>>,
}

impl Define for Apps {
    const BEHAVIOUR: Behaviour = Behaviour { is_tool: false, ..Behaviour::LOOK };
    const EXAMPLES: &[&str] = &["apps", "apps --installed"];

    fn run(&self, cx: &Context) -> Result<AppList> {
        if self.installed {
            let installed = cx.apps.installed().into_iter();
            let mut all: Vec<Installed> =
                installed.map(|app| Installed { name: app.name, id: app.id, program: app.program }).collect();
            all.sort_by_key(|app| app.name.to_lowercase());
            return Ok(AppList { apps: Vec::new(), installed: Some(all) });
        }
        let mut by_process = BTreeMap::<_, Vec<String>>::new();
        for window in listed(cx)? {
            by_process.entry((window.app, window.pid, window.package)).or_default().push(window.id);
        }
        let apps =
            by_process.into_iter().map(|((name, pid, package), windows)| App { name, package, pid, windows }).collect();
        Ok(AppList { apps, installed: None })
    }
}

impl Display for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let package = self.package.as_ref().map(|id| format!(" in {}", quote(id))).unwrap_or_default();
        write!(f, "{}{package} pid {}: {}", quote(&self.name), self.pid, self.windows.join(" "))
    }
}

impl Display for AppList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.installed {
            Some(all) => all.iter().try_for_each(|app| writeln!(f, "{}: {}", quote(&app.name), escape(&app.id))),
            None => write_all(f, &self.apps),
        }
    }
}
