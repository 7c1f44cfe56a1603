//! The waits that an agent's thinking time has stood in for, and that a replay needs.

use std::sync::Arc;
use std::time::Duration;

use super::command_line::CommandLine;
use super::state::Recording;
use crate::behaviour::ArgumentKind;
use crate::ipc::options::DEFAULT_TIMEOUT;
use crate::text::names;
use crate::text::patterns::lasting_pattern;
use crate::tree::dialogs::is_message;
use crate::tree::diff::{Difference, differences};
use crate::tree::namer::Namer;
use crate::tree::view::{ElementRef, View};

/// Each is looked for in a whole reading, and a new page may bring thousands.
pub(super) const MAX_MESSAGES: usize = 50;
/// The most that a step gets for the time that an agent or a person has taken to think.
const MAX_WAIT: Duration = Duration::from_secs(60);
/// Characters that have a meaning of their own in a selector.
const SELECTOR_MARKS: [char; 3] = ['"', '>', '['];

/// The parts of a message that will be the same next time.
pub(super) fn lasting_parts(message: &ElementRef, typed: &[String]) -> Vec<String> {
    let text = lasting_pattern(message.text(), typed);
    let parts = text.split('*').map(|part| part.trim_matches(|c: char| !c.is_alphanumeric()));
    parts.filter(|part| (3..=80).contains(&part.chars().count())).map(String::from).collect()
}

/// The longest of those that `other` does not show.
fn phrase(message: &ElementRef, other: &Arc<View>, typed: &[String]) -> Option<String> {
    let shows = |part: &str| {
        other.all().any(|element| names::contains(&element.name, part) || names::contains(element.text(), part))
    };
    lasting_parts(message, typed).into_iter().filter(|part| !shows(&names::normal(part))).max_by_key(String::len)
}

/// A message, and the words that tell it from all else.
struct Message {
    element: ElementRef,
    phrase: String,
}

impl Message {
    /// The message in these elements with the longest phrase that `other` does not show.
    fn best_in(elements: impl Iterator<Item = ElementRef>, other: &Arc<View>, typed: &[String]) -> Option<Self> {
        elements
            .flat_map(|element| element.descendants().chain([element]))
            .filter(is_message)
            .take(MAX_MESSAGES)
            .filter_map(|element| Some(Self { phrase: phrase(&element, other, typed)?, element }))
            .max_by_key(|message| message.phrase.len())
    }

    /// A selector spares the search of every row that plain text would need. None if the phrase cannot stand in one.
    fn selector(&self) -> Option<String> {
        let Self { element, phrase } = self;
        if phrase.contains(SELECTOR_MARKS) {
            return None;
        }
        let wildcard = if names::normal(phrase) == names::normal(&element.name) { "" } else { "*" };
        Some(format!("{}:{wildcard}{phrase}{wildcard}", element.role.name()))
    }
}

/// Whether a field, an item or a table has come or holds something else.
fn brings_data((old, new): &Difference) -> bool {
    let Some(new) = new else { return false };
    let is_data = new.role.is_field() || new.role.is_item() || new.role.is_collection();
    is_data && old.as_ref().is_none_or(|old| old.name != new.name || old.value != new.value || old.grid != new.grid)
}

/// A wait for what has happened by itself between two readings, if that was anything but a clock.
pub(super) fn between(before: &Arc<View>, after: &Arc<View>, typed: &[String]) -> Option<CommandLine> {
    let changes = differences(before, after);
    let vanished = Message::best_in(changes.iter().filter_map(|(old, _)| old.clone()), after, typed);
    let appeared = Message::best_in(changes.iter().filter_map(|(_, new)| new.clone()), before, typed);
    let gone = vanished.and_then(|message| message.selector());
    let text = appeared.map(|message| message.phrase);

    // It waits for both, since from the second row on the new message may be showing still.
    if text.is_some() || gone.is_some() {
        return Some(wait().with_flag("text", ArgumentKind::Message, text).with_flag(
            "gone",
            ArgumentKind::TargetOrText,
            gone,
        ));
    }
    for_data(&changes)
}

/// A wait for fields and tables to be filled, if that is among these changes.
pub(super) fn for_data(changes: &[Difference]) -> Option<CommandLine> {
    if changes.iter().any(brings_data) { Some(wait().with_switch("stable")) } else { None }
}

/// The timeout for what has come about within this time, unless the default will do.
pub(super) fn timeout_for(thinking_time: Duration) -> Option<Duration> {
    (thinking_time > DEFAULT_TIMEOUT / 2).then(|| (2 * thinking_time).min(MAX_WAIT))
}

/// A wait for the window or dialog of a step, unless the last step was there too.
pub(super) fn for_window(top: &ElementRef, recording: &Recording) -> Option<CommandLine> {
    let selector_of = |top: &ElementRef| {
        let title = lasting_pattern(&top.name, &recording.typed);
        let is_plain = title.contains(char::is_alphabetic) && !title.contains(SELECTOR_MARKS);
        format!("{}:{}", top.role.name(), if is_plain { title.as_str() } else { "" })
    };
    let is_unique =
        |element: &ElementRef, selector: &str| Namer { element, suits: &|_| true, typed: &[] }.is_unique(selector);
    match &recording.front {
        Some(last) if last.window().id == top.window().id => None,
        Some(dialog) if dialog.window().owner == Some(top.window().id) => {
            let selector = selector_of(dialog);
            let has_closed = is_unique(dialog, &selector) && top.view.top_of(dialog.window().id).is_none();
            if has_closed { Some(wait().with_flag("gone", ArgumentKind::TargetOrText, Some(selector))) } else { None }
        }
        None if top.window().owner.is_none() => None,
        _ => {
            let selector = selector_of(top);
            if is_unique(top, &selector) { Some(wait().with_target(selector)) } else { None }
        }
    }
}

fn wait() -> CommandLine {
    CommandLine::new("wait")
}

#[cfg(test)]
mod tests {
    use offhand_core::Role;

    use super::*;
    use crate::tree::distill::tests::node;
    use crate::tree::testing::view_of;

    #[test]
    fn a_wait_is_for_words_that_will_come_again() {
        let view = |text| view_of(vec![node(Role::Button, "Order", vec![]), node(Role::Text, text, vec![])]);
        for (before, after, wait) in [
            ("Saving", "Order saved", Some("wait --text 'Order saved' --gone text:Saving")),
            ("Saving", "Order 17: posted for Ada King.", Some("wait --text 'posted for' --gone text:Saving")),
            ("Loading…", "42", Some("wait --gone text:Loading")),
            ("Time 12:00:01", "Time 12:00:04", None),
        ] {
            let written = between(&view(before), &view(after), &["Ada King".into()]).map(|wait| wait.write(&[]));
            assert_eq!(written.as_deref(), wait, "{after}");
        }
    }
}
