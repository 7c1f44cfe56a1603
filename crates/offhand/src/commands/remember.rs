//! `remember`: giving an element a name.

use std::fmt::{self, Display};

use clap::Args;
use offhand_core::{Error, Result, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::Behaviour;
use crate::context::Context;
use crate::desktop::search::Search;
use crate::reply::element::Element;
use crate::text::names;
use crate::tree::selector::Target;
use crate::tree::view::ElementRef;

/// Give an element a name that selectors and `find` know from then on, also after a restart
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Remember {
    /// A ref such as e7, or a selector
    pub target: String,
    /// Its name
    pub name: String,
}

impl Remember {
    /// Gives this target this name.
    pub fn new(target: impl Into<String>, name: impl Into<String>) -> Self {
        Self { target: target.into(), name: name.into() }
    }
}

/// The reply to [`Remember`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Remembered {
    /// The element.
    pub target: Element,
    /// Its name.
    pub name: String,
    /// What it is known again by: `labels`, `picture` or `position`.
    pub known_by: String,
}

impl Define for Remember {
    const BEHAVIOUR: Behaviour = Behaviour { is_tool: false, ..Behaviour::LOOK };
    const EXAMPLES: &[&str] = &["remember e7 Export"];

    fn check(&self) -> Result<()> {
        let is_name = matches!(self.name.parse(), Ok(Target::Selector(own)) if own.is_plain_name());
        let needs_no_escape = quote(&self.name).len() == self.name.len() + 2;
        if is_name && self.name.chars().count() <= 80 && needs_no_escape {
            return Ok(());
        }
        let hint = "use up to 80 characters that are no ref and have no *, >, quote, role or count in them";
        Err(Error::invalid(format!("{} would not be read as a name", quote(&self.name)), hint))
    }

    fn run(&self, cx: &Context) -> Result<Remembered> {
        let element = cx.resolver.find_one(&mut Search::new(&self.target, &|element| element.role.is_control())?)?;
        let name = self.name.trim();
        if element.is_top() {
            return Err(Error::invalid("a window cannot be named", "name an element in it"));
        }
        let has_that_name = |other: &ElementRef| other.role.is_control() && names::same(&other.name, name);
        if let Some(other) = element.view.all().find(|other| *other != element && has_that_name(other)) {
            let message = format!("{} has that name", cx.presenter.element(&other).title());
            return Err(Error::invalid(message, "choose another"));
        }
        let known_by = cx.memory.name_element(&element, name)?.into();
        Ok(Remembered { target: cx.presenter.element(&element), name: name.into(), known_by })
    }
}

impl Display for Remembered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "remembered {} as {}, known by its {}", self.target.title(), quote(&self.name), self.known_by)
    }
}
