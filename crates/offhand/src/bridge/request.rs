//! What a library sends.

use std::path::PathBuf;
use std::time::Duration;

use offhand_core::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::ipc::options::{MAX_TIMEOUT, Options};

/// One line of standard input. Its reply has the same `id`.
#[derive(Clone, Deserialize)]
pub(super) struct Request {
    pub id: u64,
    pub command: String,
    #[serde(default)]
    pub args: Value,
    /// A [`CallOptions`]. It is read later, so that a fault in it is an error of this call alone.
    #[serde(default)]
    pub options: Value,
    /// The program's current folder, which may have changed since it started this process.
    pub cwd: Option<PathBuf>,
}

/// What can still be read of a request with a text that is no Unicode.
#[derive(Deserialize)]
pub(super) struct Numbered {
    pub id: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CallOptions {
    app: Option<String>,
    window: Option<String>,
    /// In milliseconds.
    timeout: Option<f64>,
    foreground: bool,
    confirm: bool,
    place: Option<String>,
    yields_to: Vec<String>,
}

impl Request {
    /// Makes the program's current folder that of this process.
    pub fn enter_folder(&self) -> Result<()> {
        let gone = |cause| Error::invalid(format!("cannot enter the current folder: {cause}"), "change to another");
        self.cwd.iter().try_for_each(|folder| std::env::set_current_dir(folder).map_err(gone))
    }

    /// This call's options, on top of those of every call.
    pub fn options(&self, shared: &Options) -> Result<Options> {
        let own = Option::<CallOptions>::deserialize(&self.options).map_err(|cause| {
            Error::invalid(format!("bad options: {cause}"), "a call takes timeout, foreground and confirm")
        })?;
        let own = own.unwrap_or_default();
        let mut options = Options {
            app: own.app,
            window: own.window,
            timeout: own.timeout.map(duration).transpose()?,
            foreground: own.foreground || shared.foreground,
            confirm: own.confirm,
            awaits_target: true,
            yields_to: own.yields_to,
            ..shared.clone()
        };
        options.in_run.place = own.place;
        Ok(options)
    }
}

fn duration(milliseconds: f64) -> Result<Duration> {
    match Duration::try_from_secs_f64(milliseconds / 1000.0) {
        Ok(time) if time <= MAX_TIMEOUT => Ok(time),
        _ => Err(Error::invalid(format!("{milliseconds} is no timeout"), "give milliseconds, from 0 to 24 hours")),
    }
}
