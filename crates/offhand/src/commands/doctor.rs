//! `doctor`: what works on this desktop, and the fix for what does not.

use std::fmt::{self, Display};
use std::path::PathBuf;

use clap::Args;
use offhand_core::{Capability, LogError, Result, escape, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use super::status::home_in_use;
use crate::behaviour::{Behaviour, Scope};
use crate::context::Context;
use crate::diagnostics::{permissions, report};
use crate::ipc::link::Link;

/// Say what works on this desktop, and how to fix the rest
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Doctor {
    /// Switch the desktop's accessibility on, but no screen reader, and mend the data folder's permissions
    #[arg(long)]
    #[schemars(skip)]
    pub fix: bool,
    /// Also write what a bug report needs to this file, without any text of your apps
    #[arg(long, value_name = "FILE")]
    #[schemars(skip)]
    pub report: Option<PathBuf>,
}

/// The reply to [`Doctor`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Health {
    /// What was checked.
    pub checks: Vec<Capability>,
    /// The service's last errors, newest first, each as a command and a code.
    pub recent_errors: Vec<String>,
    /// The file for a bug report, if one was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<PathBuf>,
}

impl Define for Doctor {
    const BEHAVIOUR: Behaviour = Behaviour { scope: Scope::Desktop, is_tool: true, ..Behaviour::MANAGE };
    const EXAMPLES: &[&str] = &["doctor", "doctor --fix", "doctor --report report.txt"];

    fn call(self, link: &Link) -> Result<Health> {
        let Some(path) = &self.report else { return self.send(link) };
        report::check_path(path)?;
        // A report is needed most when the service does not start.
        let health = self.send(link).unwrap_or_else(|error| Health {
            checks: vec![Capability::checked("service", Err(error))],
            recent_errors: Vec::new(),
            report: None,
        });
        report::write(path, &home_in_use(link)?, &health.to_string())?;
        Ok(Health { report: Some(path.clone()), ..health })
    }

    fn run(&self, cx: &Context) -> Result<Health> {
        let desktop = cx.call.desktop;
        // This comes first, since the profile is in that folder.
        let data_folder = Capability::checked("data folder", permissions::check(&desktop.home, self.fix));
        let profile = desktop.policies.policy().map(|policy| escape(&policy.sources().join(" ")));
        let mut checks = vec![
            Capability::checked("profile", profile),
            Capability::checked("pause", cx.call.check_paused().map(|()| "not paused".into())),
            Capability::checked("pixels", Ok(cx.ocr.status())),
            data_folder,
        ];
        let windows = cx.windows.visible().or_log("list the windows").unwrap_or_default();
        checks.extend(cx.call.platform().capabilities(&windows, self.fix, cx.call.deadline));
        Ok(Health { checks, recent_errors: cx.recent_errors.newest_first(), report: None })
    }
}

impl Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for check in &self.checks {
            writeln!(f, "{} {}: {}", if check.ok { "ok  " } else { "FAIL" }, check.name, check.detail)?;
            if let Some(fix) = &check.fix {
                writeln!(f, "     fix: {fix}")?;
            }
        }
        if !self.recent_errors.is_empty() {
            writeln!(f, "recent errors: {}", self.recent_errors.join(", "))?;
        }
        if let Some(path) = &self.report {
            writeln!(f, "wrote {}; read it before you send it", quote(&path.to_string_lossy()))?;
        }
        Ok(())
    }
}
