//! `windows`: the open windows and dialogs.

use std::fmt::{self, Display};

use clap::Args;
use offhand_core::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::Behaviour;
use crate::context::Context;
use crate::reply::window::WindowInfo;

/// List the open windows and dialogs, front first
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Windows {}

/// The reply to [`Windows`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WindowList {
    /// Front first.
    pub windows: Vec<WindowInfo>,
}

pub(crate) fn listed(cx: &Context) -> Result<Vec<WindowInfo>> {
    let mut windows: Vec<WindowInfo> =
        cx.windows.named(&cx.windows.visible()?).iter().map(|one| cx.presenter.window_info(one)).collect();
    windows.reverse();
    Ok(windows)
}

impl Define for Windows {
    const BEHAVIOUR: Behaviour = Behaviour::LOOK;
    const EXAMPLES: &[&str] = &["windows", "windows --app mousepad"];

    fn run(&self, cx: &Context) -> Result<WindowList> {
        Ok(WindowList { windows: listed(cx)? })
    }
}

pub(crate) fn write_all(f: &mut fmt::Formatter<'_>, lines: &[impl Display]) -> fmt::Result {
    if lines.is_empty() {
        writeln!(f, "no windows")?;
    }
    lines.iter().try_for_each(|line| writeln!(f, "{line}"))
}

impl Display for WindowList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_all(f, &self.windows)
    }
}
