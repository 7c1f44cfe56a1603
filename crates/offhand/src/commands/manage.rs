//! `status` and `doctor`: how the service and its desktop are.

use std::fmt::{self, Display};

use clap::Args;
use offhand_core::{Capability, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Class, Define};
use crate::client::Link;
use crate::engine::Context;

/// Say whether the service runs, without starting it
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Status {}

/// The reply to [`Status`].
#[derive(Clone, Debug, Serialize, Deserialize)]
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
}

impl Define for Status {
    const CLASS: Class = Class::Manage;
    const EXAMPLES: &[&str] = &["status"];

    fn call(self, link: &Link) -> Result<ServiceStatus> {
        link.client.check_running().and_then(|()| link.exchange(&self, false))
    }

    fn run(&self, cx: &Context) -> Result<ServiceStatus> {
        let (version, uptime) = (env!("CARGO_PKG_VERSION").to_owned(), cx.engine.started.elapsed().as_secs());
        Ok(ServiceStatus { pid: std::process::id(), version, uptime, private: cx.engine.private })
    }
}

impl Display for ServiceStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let desktop = if self.private { ", on a private desktop" } else { "" };
        writeln!(f, "offhand {} is running: pid {}, for {} s{desktop}", self.version, self.pid, self.uptime)
    }
}

/// Say what works on this desktop, what does not, and the fix for each
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Doctor {
    /// Switch the desktop's accessibility on; the screen reader stays off
    #[arg(long)]
    #[schemars(skip)]
    pub fix: bool,
}

/// The reply to [`Doctor`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Health {
    /// What was checked.
    pub checks: Vec<Capability>,
    /// The service's last errors, newest first, each as a command and a code.
    pub recent_errors: Vec<String>,
}

impl Define for Doctor {
    const CLASS: Class = Class::Manage;
    const EXAMPLES: &[&str] = &["doctor", "doctor --fix"];
    const TOOL: bool = true;
    const SCOPED: bool = false;

    fn run(&self, cx: &Context) -> Result<Health> {
        Ok(Health { checks: cx.capabilities(self.fix), recent_errors: cx.engine.recent_errors() })
    }
}

impl Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for check in &self.checks {
            writeln!(f, "{} {}: {}", if check.ok { "ok  " } else { "FAIL" }, check.name, check.detail)?;
            check.fix.iter().try_for_each(|fix| writeln!(f, "     fix: {fix}"))?;
        }
        if self.recent_errors.is_empty() {
            Ok(())
        } else {
            writeln!(f, "recent errors: {}", self.recent_errors.join(", "))
        }
    }
}
