//! `displays`: the monitors.

use std::fmt::{self, Display};

use clap::Args;
use offhand_core::{Rect, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::Behaviour;
use crate::context::Context;

/// List the monitors
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Displays {}

/// A monitor.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MonitorInfo {
    /// Its part of the desktop.
    pub bounds: Rect,
    /// Its pixels for one of a design.
    pub scale: f32,
    /// Whether it is the main one.
    pub primary: bool,
}

/// The reply to [`Displays`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MonitorList {
    /// The primary one first.
    pub displays: Vec<MonitorInfo>,
}

impl Define for Displays {
    const BEHAVIOUR: Behaviour = Behaviour { is_tool: false, ..Behaviour::LOOK };
    const EXAMPLES: &[&str] = &["displays"];

    fn run(&self, cx: &Context) -> Result<MonitorList> {
        let info = |(index, monitor): (usize, offhand_core::Monitor)| MonitorInfo {
            bounds: monitor.area,
            scale: monitor.scale,
            primary: index == 0,
        };
        Ok(MonitorList { displays: cx.windows.monitors()?.into_iter().enumerate().map(info).collect() })
    }
}

impl Display for MonitorList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for monitor in &self.displays {
            let primary = if monitor.primary { ", primary" } else { "" };
            writeln!(f, "{}, scale {}{primary}", monitor.bounds, monitor.scale)?;
        }
        Ok(())
    }
}
