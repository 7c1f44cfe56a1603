//! `expect`: the proof that an app has taken what a flow has done.

use std::time::{Duration, Instant};

use clap::Args;
use offhand_core::{Code, Deadline, Error, Limits, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::parse_state;
use super::definition::Define;
use super::wait::Waited;
use crate::behaviour::{ArgumentKind, Behaviour, Purpose};
use crate::context::Context;
use crate::desktop::idle::IdleTimer;
use crate::ipc::options::DEFAULT_TIMEOUT;
use crate::runs::claims::{Claim, Finding};
use crate::runs::judge::Judge;
use crate::runs::objections::find_objection;
use crate::tree::trail::Trail;
use crate::tree::view::ElementRef;

/// A condition of a flow is false once the window has been still for this long without it holding.
const SETTLE_TIME: Duration = Duration::from_millis(250);

/// In a flow, wait for the proof that the app has taken a row: all of this holds, and some of it is new
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Expect {
    /// A selector for what has to be there, such as row:A-17
    pub target: Option<String>,
    /// The target has this value
    #[arg(long, requires = "target", allow_hyphen_values = true)]
    pub value: Option<String>,
    /// The target has this state, such as disabled
    #[arg(long, requires = "target")]
    pub state: Option<String>,
    /// A message has this text, in any case
    #[arg(long)]
    pub text: Option<String>,
    /// This element or dialog is no longer there
    #[arg(long, value_name = "TARGET")]
    pub gone: Option<String>,
    /// This table or list has more rows than it had
    #[arg(long, value_name = "TARGET")]
    pub grown: Option<String>,
    /// This field is empty
    #[arg(long, value_name = "TARGET")]
    pub cleared: Option<String>,
}

/// What one look has shown.
struct Look {
    /// How things are instead, if a claim does not hold.
    unmet: Option<String>,
    is_new: bool,
    element: Option<ElementRef>,
}

impl Expect {
    fn claims(&self) -> Result<Vec<Claim<'_>>> {
        let value = self.value.as_deref();
        let state = self.state.as_deref().map(parse_state).transpose()?;
        let all = [
            self.target.as_deref().map(|target| Claim::Shows { target, value, state }),
            self.text.as_deref().map(Claim::Says),
            self.gone.as_deref().map(Claim::Gone),
            self.grown.as_deref().map(Claim::Grown),
            self.cleared.as_deref().map(Claim::Cleared),
        ];
        Ok(all.into_iter().flatten().collect())
    }

    /// Reads the scope. None if its window is not there.
    fn judge<'a>(cx: &'a Context<'a>) -> Result<Option<Judge<'a>>> {
        match cx.windows.scope_now().and_then(|window| cx.reader.read(&window, Limits::recalling())) {
            Ok(now) => Ok(Some(Judge { claims: cx.claims, trail: cx.trails.copy().unwrap_or_default(), now })),
            Err(error) if error.code == Code::WindowNotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn look(claims: &[Claim], judge: &Judge) -> Result<Look> {
        let mut look = Look { unmet: None, is_new: false, element: None };
        for claim in claims {
            let finding = judge.judge(claim)?;
            look.is_new |= matches!(finding, Finding::New(_));
            match finding {
                Finding::Unmet(state) => return Ok(Look { unmet: Some(state), ..look }),
                Finding::Old(Some(element)) | Finding::New(Some(element)) => {
                    judge.claims.trails.note_expected(&element);
                    look.element.get_or_insert(element);
                }
                Finding::Old(None) | Finding::New(None) => {}
            }
        }
        Ok(look)
    }

    fn is_only_of_absence(&self) -> bool {
        self.gone.is_some() && self.claims().is_ok_and(|claims| claims.len() == 1)
    }

    /// As the condition of an `if`: whether it holds once the window has settled, or within the time that is given.
    pub(super) fn holds(&self, cx: &Context, within: Option<Duration>) -> Result<bool> {
        let mut idle_timer = IdleTimer::new();
        let lenient = |claim| if let Claim::Says(text) = claim { Claim::Mentions(text) } else { claim };
        let claims: Vec<Claim> = self.claims()?.into_iter().map(lenient).collect();
        let deadline = Deadline::after(within.unwrap_or(DEFAULT_TIMEOUT));
        cx.call.retry(deadline.later_by(cx.call.timeout), || {
            // A window that is not there has nothing to settle.
            let mut holds = self.is_only_of_absence();
            let mut idle_time = SETTLE_TIME;
            let mut pid = 0;
            if let Some(mut judge) = Self::judge(cx)? {
                judge.trail = Trail::default();
                holds = Self::look(&claims, &judge)?.unmet.is_none();
                idle_time = idle_timer.update(&judge.now);
                pid = judge.now.root.pid;
            }
            let is_settled = within.is_none() && idle_time >= SETTLE_TIME || deadline.passed();
            // What is not there yet may be about to come.
            let is_sure = if self.is_only_of_absence() && within.is_none() { !holds } else { holds };
            if is_sure || is_settled {
                return Ok(Ok(holds));
            }
            let error = Error::new(Code::Timeout, "the window has not settled", "wait for it in an earlier step");
            Ok(Err((error, pid)))
        })
    }

    /// Whether the window that the flow was in has closed as `--gone` says, and its app has not died of that.
    fn has_closed(&self, cx: &Context) -> Result<bool> {
        let Some(pid) = cx.windows.owner_of(None) else { return Ok(false) };
        let names_window =
            self.gone.as_ref().is_some_and(|gone| gone.starts_with("window:") || gone.starts_with("dialog:"));
        cx.exits.check_exit(pid, names_window)?;
        Ok(names_window && self.is_only_of_absence())
    }
}

impl Define for Expect {
    const BEHAVIOUR: Behaviour = Behaviour {
        purpose: Purpose::Proves,
        arguments: &[
            ("value", ArgumentKind::Value),
            ("state", ArgumentKind::Literal),
            ("text", ArgumentKind::Message),
            ("gone", ArgumentKind::Target),
            ("grown", ArgumentKind::Target),
            ("cleared", ArgumentKind::Target),
        ],
        is_tool: false,
        is_recorded: true,
        ..Behaviour::LOOK
    };
    const EXAMPLES: &[&str] = &[
        "expect --text 'Order saved'",
        "expect --grown Orders --cleared Customer",
        "expect 'row:A-17 > column:Total' --value 120.50",
        "expect --gone 'dialog:New order'",
    ];

    fn check(&self) -> Result<()> {
        let texts = [&self.target, &self.text, &self.gone, &self.grown, &self.cleared];
        if self.claims()?.is_empty() || texts.into_iter().flatten().any(|text| text.trim().is_empty()) {
            return Err(Error::invalid(
                "there is nothing to expect",
                "give a target, --text, --gone, --grown or --cleared",
            ));
        }
        if self.target.is_none() && (self.state.is_some() || self.value.is_some()) {
            return Err(Error::invalid("a state or value needs a target", "name the element that is to have it"));
        }
        Ok(())
    }

    fn run(&self, cx: &Context) -> Result<Waited> {
        if cx.trails.copy().is_none() {
            let message = "only a run or a recording knows what is new";
            let hint = "make this a step of `run` or of a library's `watch`, after the action, or use `wait`";
            return Err(Error::invalid(message, hint));
        }
        let began = Instant::now();
        let unproved = |state: &str, pid| {
            let hint = "see in the app whether it has taken this; if it is slow, give this step a longer --timeout";
            Ok(Err((Error::new(Code::NoEffect, format!("after {:?}, {state}", cx.call.timeout), hint), pid)))
        };
        let element = cx.call.retry(cx.call.deadline, || {
            let Some(judge) = Self::judge(cx)? else {
                return if self.has_closed(cx)? { Ok(Ok(None)) } else { unproved("the window is not there", 0) };
            };
            let look = Self::look(&self.claims()?, &judge)?;
            if look.unmet.is_none() && look.is_new {
                return Ok(Ok(look.element));
            }
            if let Some(objection) = find_objection(&judge)? {
                return Err(objection);
            }
            unproved(look.unmet.as_deref().unwrap_or("it holds, but it did so before"), judge.now.root.pid)
        })?;
        cx.trails.note_proof();
        let target = element.map(|element| cx.presenter.element(&element));
        Ok(Waited { elapsed_ms: began.elapsed().as_millis() as u64, target, ..Waited::default() })
    }
}
