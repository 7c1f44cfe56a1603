//! What the service tells the overlay's process.

use std::time::Duration;

use offhand_core::Rect;
use serde::{Deserialize, Serialize};

use crate::policy::audit::Entry;

/// How often [`Note::Listening`] is sent again, which also brings back an overlay that was ended.
pub(crate) const RENEWAL_TIME: Duration = Duration::from_secs(5);

/// Something to show.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Note {
    /// The element that is being acted on.
    Mark(Rect),
    /// An action has ended.
    Done(Box<Entry>),
    /// The foreground is held, and this pauses; or it is given back.
    Foreground(Option<String>),
    /// The person has paused, and this chord resumes; or they have resumed.
    Paused(Option<String>),
    /// Whether the feed stays when idle.
    Stay(bool),
    /// offhand follows the person's input, as this says; or it no longer does. It has to be renewed.
    Listening(Option<String>),
    /// A step of the person's has been recorded, or could not be.
    Step { action: String, is_missing: bool },
}

/// A question for the person.
#[derive(Serialize, Deserialize)]
pub(crate) struct Prompt {
    pub question: String,
    /// Whether they can approve it for later times too.
    pub offers_always: bool,
}
