//! `js`: a script in a window's page.

use std::fmt::{self, Display};

use clap::Args;
use offhand_core::{Result, escape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::definition::Define;
use crate::action::acting::Acting;
use crate::behaviour::{Behaviour, Purpose};
use crate::context::Context;
use crate::reply::acted::Acted;

/// The most of a value that the text shows.
const MAX_SHOWN_BYTES: usize = 8000;

/// Evaluate JavaScript in the window's page, and give its value as JSON
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Js {
    /// An expression; a promise is waited for
    #[arg(allow_hyphen_values = true)]
    pub expression: String,
}

impl Js {
    /// Evaluates this.
    pub fn new(expression: impl Into<String>) -> Self {
        Self { expression: expression.into() }
    }
}

/// The reply to [`Js`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evaluated {
    /// The action.
    #[serde(flatten)]
    pub acted: Acted,
    /// The expression's value.
    pub value: Value,
}

impl Define for Js {
    const BEHAVIOUR: Behaviour = Behaviour { purpose: Purpose::Reads, is_tool: false, ..Behaviour::ACT };
    const EXAMPLES: &[&str] = &["js document.title --confirm"];

    fn run(&self, cx: &Context) -> Result<Evaluated> {
        cx.gate.note_detail(format!("{} characters", self.expression.chars().count()));
        let (mut acting, window) = Acting::begin_in_front(cx.actor)?;
        let value = acting.script(&window, &self.expression)?;
        let observed = acting.watch()?;
        Ok(Evaluated { acted: acting.report("ran a script in", &window, observed), value })
    }
}

impl Display for Evaluated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value.to_string();
        let (shown, rest) = value.split_at(value.floor_char_boundary(MAX_SHOWN_BYTES));
        // JSON has escaped its own backslashes, and leaves some characters that a terminal acts on.
        let shown = escape(shown).replace(r"\\", r"\");
        write!(f, "{}= {shown}", self.acted)?;
        if !rest.is_empty() {
            write!(f, "… ({} bytes more: --json)", rest.len())?;
        }
        writeln!(f)
    }
}
