//! The reply to an action.

use std::fmt::{self, Display};

use offhand_core::Route;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::{Change, write_changes};
use super::element::Element;

/// What was seen of an action's effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// The control's intended state was read back.
    Verified,
    /// The app changed, and not by itself.
    Changed,
    /// It was sent, and nothing was seen.
    Sent,
}

/// The outcome of an action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Acted {
    /// What was done, such as `clicked`.
    pub did: String,
    /// The element that was hit.
    pub target: Element,
    /// What was seen of the effect.
    pub effect: Effect,
    /// The most intrusive route that any part of it took.
    pub route: Route,
    /// False if the person's pointer or keyboard focus was moved, even if it was put back.
    pub undisturbed: bool,
    /// What changed in the snapshot.
    pub changes: Vec<Change>,
    /// How many more elements changed than `changes` has room for.
    #[serde(default)]
    pub changes_omitted: usize,
    /// After keys, the element that the focus has gone to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focus: Option<Element>,
    /// What else to know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Acted {
    /// Writes the effect, and what else is to know.
    pub(crate) fn write_effect(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.effect.serialize(&mut *f)?;
        if self.route == Route::Foreground {
            f.write_str(", in the foreground")?;
        }
        if let Some(note) = &self.note {
            write!(f, " ({note})")?;
        }
        Ok(())
    }
}

impl Display for Acted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: ", self.did, self.target.title())?;
        self.write_effect(f)?;
        writeln!(f)?;

        // That a verified target has changed goes without saying.
        let is_target =
            |side: &Option<Element>| side.as_ref().is_some_and(|element| element.reference == self.target.reference);
        let is_implied =
            |change: &Change| self.effect == Effect::Verified && is_target(&change.before) && is_target(&change.after);
        write_changes(f, self.changes.iter().filter(|change| !is_implied(change)), self.changes_omitted)?;
        match &self.focus {
            Some(element) => writeln!(f, "focus: {}", element.heading()),
            None => Ok(()),
        }
    }
}
