//! `status`: whether the service runs.

use std::fmt::{self, Display};
use std::path::PathBuf;

use clap::Args;
use offhand_core::{LogError, Result, escape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::Behaviour;
use crate::context::Context;
use crate::home::Home;
use crate::ipc::link::Link;

/// Say whether the service runs, without starting it
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Status {}

/// The reply to [`Status`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ServiceStatus {
    /// The service's process.
    pub pid: u32,
    /// Its version.
    pub version: String,
    /// How long it has run, in seconds.
    pub uptime: u64,
    /// Whether its desktop is a private one that nobody attends, where every route is open.
    pub private: bool,
    /// The profile in force, and the flags that narrow it. Empty while it is broken.
    pub profile: Vec<String>,
    /// Whether the person has paused.
    pub paused: bool,
    /// Where the user's profiles are.
    pub config_folder: PathBuf,
    /// Where the log is.
    pub data_folder: PathBuf,
    /// How many calls it has made into apps. They are counted on Linux only.
    #[serde(default)]
    pub calls: u64,
}

/// The files of this desktop's service, which may have been started with another environment.
pub(crate) fn home_in_use(link: &Link) -> Result<Home> {
    match Status::default().send(link).or_log("ask the service for its folders") {
        Some(status) => Ok(Home { config: status.config_folder, data: status.data_folder }),
        None => Home::find(),
    }
}

impl Define for Status {
    const BEHAVIOUR: Behaviour = Behaviour { starts_service: false, ..Behaviour::MANAGE };
    const EXAMPLES: &[&str] = &["status"];

    fn run(&self, cx: &Context) -> Result<ServiceStatus> {
        let version = env!("CARGO_PKG_VERSION").to_owned();
        let uptime = cx.call.desktop.started.elapsed().as_secs();
        let Home { config: config_folder, data: data_folder } = cx.call.desktop.home.clone();
        let profile = cx.call.desktop.policies.policy().map(|policy| policy.sources()).unwrap_or_default();
        let paused = cx.call.check_paused().is_err();
        Ok(ServiceStatus {
            pid: std::process::id(),
            version,
            uptime,
            private: cx.call.desktop.is_private,
            profile,
            paused,
            config_folder,
            data_folder,
            calls: offhand_core::call_count::calls(),
        })
    }
}

impl Display for ServiceStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let desktop = if self.private { ", on a private desktop" } else { "" };
        let state = if self.paused { "paused" } else { "running" };
        writeln!(f, "offhand {} is {state}: pid {}, for {} s{desktop}", self.version, self.pid, self.uptime)?;
        if self.profile.is_empty() {
            return writeln!(f, "profile: broken; see `offhand doctor`");
        }
        writeln!(f, "profile: {}", escape(&self.profile.join(" ")))
    }
}
