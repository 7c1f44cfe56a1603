//! What a run or a library asks of the service between its steps. None of it is a command that users can give.

use std::time::Duration;

use offhand_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::definition::to_json;
use super::expect::Expect;
use crate::action::commit::commit_pending;
use crate::behaviour::{Behaviour, Consequence};
use crate::context::{self, Context};
use crate::desktop::call::{Caller, Invocation};
use crate::engine::Engine;
use crate::ipc::link::Link;
use crate::ipc::options::DEFAULT_TIMEOUT;
use crate::reply::window::WindowInfo;
use crate::runs::ending::Ending;

#[derive(Serialize, Deserialize)]
pub(crate) enum Probe {
    /// Whether the condition of an `if` holds.
    Holds { condition: Box<Expect>, within: Option<Duration> },
    /// How many elements a selector matches.
    Count { selector: String },
    /// The window that the options mean, once it is there.
    Window,
    /// Has the app take the value that a function has typed last. This one acts.
    Commit,
    /// How the apps of a row stand.
    End { is_proved: bool, has_failed: bool, may_quit: bool },
    /// Returns once a process has been still for this long.
    Rest { pid: u32, quiet: Duration },
    /// Returns once a process has ended, or has had its time for that.
    Exit { pid: u32 },
    /// What the apps of the run have printed.
    Output,
}

/// Each probe fills its own part.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub holds: bool,
    #[serde(default)]
    pub count: usize,
    pub window: Option<WindowInfo>,
    pub ending: Ending,
    pub outputs: Vec<String>,
}

impl Probe {
    pub const NAME: &str = "probe";

    fn answer(&self, cx: &Context) -> Result<Answer> {
        let mut answer = Answer::default();
        match *self {
            Self::Holds { ref condition, within } => answer.holds = condition.holds(cx, within)?,
            Self::Count { ref selector } => answer.count = cx.resolver.count(selector, &cx.windows.scope()?)?,
            Self::Window => answer.window = Some(cx.presenter.window_info(&cx.windows.scope()?)),
            Self::Commit => commit_pending(cx.actor)?,
            Self::End { is_proved, has_failed, may_quit } => {
                answer.ending = cx.row_end.inspect(is_proved, has_failed, may_quit)?
            }
            Self::Rest { pid, quiet } => cx.idle.await_rest(pid, quiet)?,
            Self::Exit { pid } => cx.exits.await_exit(pid)?,
            Self::Output => answer.outputs = cx.outputs.last_lines(),
        }
        Ok(answer)
    }

    fn behaviour(&self) -> Behaviour {
        match self {
            Self::Commit => Behaviour { consequence: Consequence::SetsControl, ..Behaviour::ACT },
            _ => Behaviour::LOOK,
        }
    }

    pub fn send(&self, link: &Link) -> Result<Answer> {
        link.exchange(Self::NAME, self, &self.behaviour())
    }

    /// The service's side.
    pub fn serve(args: Value, engine: &Engine, caller: Caller) -> Result<Value> {
        let probe: Self = serde_json::from_value(args).map_err(Error::internal)?;
        // The audit log shows this name.
        let command = if matches!(probe, Self::Commit) { "commit" } else { Self::NAME };
        let invocation = Invocation { command, behaviour: probe.behaviour(), timeout: DEFAULT_TIMEOUT };
        context::run(engine, caller, &invocation, |cx| to_json(&probe.answer(cx)?))
    }
}
