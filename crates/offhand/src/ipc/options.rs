//! The options that every command takes.

use std::time::Duration;

use clap::Args;
use offhand_core::Result;
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::policy::profile::{self, Loaded};

/// The timeout of most commands.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
/// The timeout of those that start an app or read all of a window.
pub(crate) const LONG_TIMEOUT: Duration = Duration::from_secs(30);
/// Longer timeouts are refused.
pub(crate) const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// What every command takes.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Options {
    /// The app to look at or act in, by name or process id
    // The ids leave `app` and `window` to commands that have such arguments of their own.
    #[arg(id = "in_app", long = "app", global = true, value_name = "NAME|PID")]
    pub app: Option<String>,
    /// The window, by id or title; without this and --app, the one that you last used
    #[arg(id = "in_window", short = 'w', long = "window", global = true, value_name = "ID|TITLE")]
    pub window: Option<String>,
    /// How long to wait: 5s, 500ms, 2m or 5
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Borrow the person's pointer and focus where nothing else works
    #[arg(long, global = true, visible_alias = "headed")]
    pub foreground: bool,
    /// Confirm an action that asks for it
    #[arg(long, global = true)]
    pub confirm: bool,
    /// The run that this call is a step of.
    #[arg(skip)]
    pub(crate) in_run: InRun,
    /// Whether a look waits for its target, as an action does.
    #[arg(skip)]
    pub(crate) awaits_target: bool,
    /// Selectors of dialogs that the client deals with. While one is there, a call that waits for its target gives way.
    #[arg(skip)]
    pub(crate) yields_to: Vec<String>,
    /// Narrows the service's profile for this call.
    #[arg(skip)]
    pub(crate) profile: Option<Loaded>,
}

impl Options {
    /// Narrows the service's profile by another, given by name or file. It can allow nothing more.
    pub fn with_profile(self, name_or_file: &str) -> Result<Self> {
        let profile = profile::load(&Home::find()?, name_or_file)?;
        Ok(Self { profile: Some(profile), ..self })
    }
}

pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    const SECONDS_PER_UNIT: [(&str, f64); 5] = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let text = text.trim().to_lowercase();
    let seconds = SECONDS_PER_UNIT.iter().find_map(|(unit, seconds)| {
        let count: f64 = text.strip_suffix(unit)?.trim().parse().ok()?;
        Some(count * seconds)
    });
    match seconds.map(Duration::try_from_secs_f64) {
        Some(Ok(time)) if time <= MAX_TIMEOUT => Ok(time),
        _ => Err("write a time of up to 24h, like 5s, 500ms, 2m or 5".into()),
    }
}

/// What a call that is a step of a run says of that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct InRun {
    /// Names the run.
    pub run: Option<String>,
    /// Names the turn, which is one row or all of a single run.
    pub turn: Option<String>,
    pub line: usize,
    /// A selector for the window or dialog that the step belongs in.
    pub place: Option<String>,
    /// Set on the last action of a row, after which nothing would take the focus from a field.
    pub ends_row: bool,
    /// Set on the steps that clear up after a failure, which take the app as they find it.
    pub recovers: bool,
    /// Whether what a launched app prints is kept for a report.
    pub keeps_output: bool,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_time_reads_the_same_in_each_unit(seconds in 0_u64..80_000) {
            for text in [format!("{seconds}"), format!("{seconds}s"), format!("{seconds}000 MS")] {
                prop_assert_eq!(parse_duration(&text).map(|time| time.as_secs_f64().round() as u64), Ok(seconds));
            }
        }
    }

    #[test]
    fn a_time_that_makes_no_sense_is_refused() {
        for text in ["", "-1", "nan", "inf", "5 days", "25h"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
