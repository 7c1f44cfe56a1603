//! `quit`: closing an app.

use clap::Args;
use offhand_core::{Error, Result, Window, WindowOp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::{Behaviour, Consequence, Scope};
use crate::context::Context;
use crate::controls::closing::{Verb, close};
use crate::recording::draft::Draft;
use crate::reply::acted::Acted;

/// Close an app's windows, as their close buttons would
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Quit {
    /// The app's name or process id; without it, the app that you last used
    #[arg(value_name = "APP")]
    pub app: Option<String>,
    /// End its process at once; unsaved work is lost
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

impl Quit {
    /// Asks this app to quit.
    pub fn new(app: impl Into<String>) -> Self {
        Self { app: Some(app.into()), force: false }
    }
}

/// The process of the current window. A client that has none has to name an app, even if only one is open.
fn current_app(cx: &Context) -> Result<String> {
    if !cx.windows.names_a_scope() && cx.windows.current().is_none() {
        return Err(Error::invalid("you have used no app yet", "name the one to quit; `apps` lists them"));
    }
    let window = cx.windows.scope()?;
    Ok(if window.pid == 0 { window.app } else { window.pid.to_string() })
}

impl Define for Quit {
    const BEHAVIOUR: Behaviour =
        Behaviour { scope: Scope::Desktop, consequence: Consequence::ClosesWindow, is_tool: false, ..Behaviour::ACT };
    const EXAMPLES: &[&str] = &["quit", "quit mousepad", "quit 4242 --force"];

    fn behaviour(&self) -> Behaviour {
        Behaviour { scope: if self.app.is_none() { Scope::Current } else { Scope::Desktop }, ..Self::BEHAVIOUR }
    }

    fn make_lasting(&mut self, draft: &mut Draft) {
        if let Some(window) = draft.window() {
            self.app = Some(window.app.clone());
        }
    }

    fn run(&self, cx: &Context) -> Result<Acted> {
        if self.force {
            cx.gate.note_detail("by force".into());
        }
        let app = match (&self.app, &cx.call.options.app) {
            (Some(app), _) => app.clone(),
            (None, Some(app)) if cx.call.options.window.is_none() => app.clone(),
            _ => current_app(cx)?,
        };
        let windows = cx.windows.of_app(&app)?;
        let is_main = |window: &&Window| !windows.iter().any(|other| Some(other.id) == window.owner);
        let main_windows: Vec<Window> = windows.iter().filter(is_main).cloned().collect();
        if main_windows.iter().any(|window| window.pid != main_windows[0].pid) {
            let problem = "windows belong to different processes of that name";
            return Err(cx.windows.ambiguous(problem, &main_windows, "give the pid (see `apps`) of"));
        }

        if self.force {
            return close(cx, &main_windows, WindowOp::Kill, Verb::QUIT);
        }
        // A Mac app runs on without windows, so nothing has been seen to quit.
        if cfg!(target_os = "macos") {
            let mut acted = close(cx, &main_windows, WindowOp::Close, Verb::CLOSE)?;
            acted.note.get_or_insert_with(|| "the app may run on; its menu's Quit ends it".into());
            return Ok(acted);
        }
        close(cx, &main_windows, WindowOp::Close, Verb::QUIT)
    }
}
