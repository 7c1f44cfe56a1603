//! `hover`: resting the pointer on an element.

use std::fmt::{self, Display};
use std::time::Duration;

use clap::Args;
use offhand_core::{Held, Input, Point, Result, Role, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::parse_at;
use super::definition::Define;
use super::pointer::{PointerAction, PointerUse, begin_at};
use crate::behaviour::{ArgumentKind, Behaviour, Consequence};
use crate::context::Context;
use crate::controls::pointer::move_over;
use crate::reply::acted::Acted;
use crate::text::names;
use crate::tree::diff::differences;

/// How long the pointer rests before it is taken that nothing will show.
const HOVER_TIME: Duration = Duration::from_millis(1200);

/// Rest the pointer on an element, and report its tooltip and what appeared
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Hover {
    /// A ref, a selector, or X,Y in the window
    pub target: String,
    /// At this point, in pixels from the target's corner: X,Y
    #[arg(long, value_name = "X,Y")]
    pub at: Option<String>,
}

impl Hover {
    /// Over this target.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: target.into(), at: None }
    }
}

/// The reply to [`Hover`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Hovered {
    /// The action.
    #[serde(flatten)]
    pub acted: Acted,
    /// The tooltip that appeared, else the one that the element declares.
    pub tooltip: Option<String>,
}

impl Define for Hover {
    const BEHAVIOUR: Behaviour = Behaviour {
        consequence: Consequence::MovesView,
        is_tool: false,
        arguments: &[("at", ArgumentKind::Literal)],
        ..Behaviour::ACT
    };
    const EXAMPLES: &[&str] = &["hover Save", "hover e7 --at 20,10"];

    fn check(&self) -> Result<()> {
        parse_at(self.at.as_deref())?;
        Ok(())
    }

    fn run(&self, cx: &Context) -> Result<Hovered> {
        let offset = parse_at(self.at.as_deref())?;
        let PointerAction { mut acting, target, point } = begin_at(cx, &self.target, offset, PointerUse::Move)?;
        let window = target.window_at(point);
        let what = format!("hover over {}", cx.presenter.element(&target).title());
        // The first move of a pointer that has come from nowhere is only its arrival.
        let near = Input::Move { to: Point { x: point.x - 1, ..point }, over: None };
        acting.send_input(&what, window, vec![near, move_over(window, point), Input::Down(Held::Pointer)])?;

        let before = acting.before.clone();
        let view = acting.observe(HOVER_TIME, |view| Ok(!differences(&before, view).is_empty()));
        // The pointer leaves even if the window could not be read.
        let left = acting.send_input(&what, window, vec![Input::Up(Held::Pointer)]);
        let view = view?;
        left?;

        let appeared = view.all().find(|element| element.role == Role::Tooltip && before.get(&element.id).is_none());
        let declared = Some(names::from_tooltip(&target.description)).filter(|text| !text.is_empty());
        let tooltip = appeared.map(|tooltip| tooltip.name.clone()).or(declared);
        let observed = acting.compare(view);
        Ok(Hovered { acted: acting.report("hovered over", &target, observed), tooltip })
    }
}

impl Display for Hovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.acted.fmt(f)?;
        if let Some(tooltip) = &self.tooltip {
            writeln!(f, "tooltip: {}", quote(tooltip))?;
        }
        Ok(())
    }
}
