//! Tells what an action has changed from what changes by itself: a clock, a spinner, a part that is rebuilt the same,
//! or a Paste button that becomes enabled.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use offhand_core::{NodeId, Role, States};

use super::diff::Difference;
use super::rebuilt::is_rebuilt_unchanged;
use super::view::ElementRef;

/// A little longer than a clock takes for a second.
pub(crate) const TICK_TIME: Duration = Duration::from_millis(1150);
const MAX_WATCHED: usize = 1000;

/// What a difference says of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    /// It came about by itself.
    Ambient,
    /// It is of the kind that a clock or a progress bar makes. Only watching it for a while can tell.
    Unknown,
    Action,
}

/// What has been learnt of an element by watching it.
struct Watched {
    /// Its text then.
    text: String,
    ticks: bool,
}

/// The elements that have been seen to change by themselves, or not to.
#[derive(Default)]
pub(crate) struct Tickers {
    watched: HashMap<NodeId, Watched>,
    /// Whether a timer sets a message again and again to the text that it has.
    refreshed: HashMap<NodeId, bool>,
}

fn name_and_value(element: &ElementRef) -> String {
    format!("{}\n{}", element.name, element.value.as_deref().unwrap_or_default())
}

/// Whether only digits and signs differ, as when time passes, in something that takes no input.
pub(crate) fn may_tick(old: &ElementRef, new: &ElementRef) -> bool {
    let letters =
        |element: &ElementRef| name_and_value(element).chars().filter(|c| c.is_alphabetic()).collect::<String>();
    let same_states = (old.states ^ new.states) - (States::FOCUSED | States::OFFSCREEN) == States::empty();
    let animates = matches!(new.role, Role::Image | Role::ProgressBar | Role::Meter);
    same_states
        && name_and_value(old) != name_and_value(new)
        && !new.role.is_field()
        && (animates || letters(old) == letters(new))
}

/// Whether it shows a time of day just as the minute has turned. Such a clock is too slow to be watched.
fn is_turn_of_minute(new: &ElementRef) -> bool {
    let seconds = SystemTime::UNIX_EPOCH.elapsed().map_or(30, |since| since.as_secs() % 60);
    let is_time = |three: &[u8]| three[0].is_ascii_digit() && three[1] == b':' && three[2].is_ascii_digit();
    seconds < 3 && name_and_value(new).as_bytes().windows(3).any(is_time)
}

impl Tickers {
    fn cause_of_change(&self, old: &ElementRef, new: &ElementRef) -> Cause {
        let is_only_enabled_or_disabled =
            (old.states ^ new.states).contains(States::DISABLED) && name_and_value(old) == name_and_value(new);
        if is_only_enabled_or_disabled && is_paste(new) {
            return Cause::Ambient;
        }
        if !may_tick(old, new) {
            return Cause::Action;
        }
        match self.watched.get(&old.id) {
            _ if is_turn_of_minute(new) => Cause::Ambient,
            Some(known) if known.ticks && known.text != name_and_value(old) => Cause::Ambient,
            Some(known) if !known.ticks && known.text == name_and_value(old) => Cause::Action,
            _ => Cause::Unknown,
        }
    }

    /// The strongest thing that these differences say.
    pub fn cause(&self, differences: &[Difference]) -> Cause {
        let mut removed: Vec<&ElementRef> =
            differences.iter().filter(|(_, new)| new.is_none()).filter_map(|(old, _)| old.as_ref()).collect();
        let mut strongest = Cause::Ambient;
        for difference in differences {
            match difference {
                (Some(old), Some(new)) => strongest = strongest.max(self.cause_of_change(old, new)),
                (None, Some(new)) => {
                    let Some(index) = removed.iter().position(|old| is_rebuilt_unchanged(old, new)) else {
                        return Cause::Action;
                    };
                    removed.swap_remove(index);
                }
                _ => {}
            }
        }
        if removed.is_empty() { strongest } else { Cause::Action }
    }

    /// Whether an element changes by itself, if it has been watched for that.
    pub fn ticks(&self, element: &ElementRef) -> Option<bool> {
        self.watched.get(&element.id).map(|known| known.ticks)
    }

    /// Notes whether an element, as it is now, changes by itself.
    pub fn learn(&mut self, element: &ElementRef, ticks: bool) {
        if self.watched.len() >= MAX_WATCHED {
            self.watched.clear();
        }
        self.watched.insert(element.id.clone(), Watched { text: name_and_value(element), ticks });
    }

    /// Whether a timer refreshes a message, if it has been watched for that.
    pub fn is_refreshed(&self, message: &ElementRef) -> Option<bool> {
        self.refreshed.get(&message.id).copied()
    }

    pub fn learn_refreshing(&mut self, message: &ElementRef, is_refreshed: bool) {
        if self.refreshed.len() >= MAX_WATCHED {
            self.refreshed.clear();
        }
        self.refreshed.insert(message.id.clone(), is_refreshed);
    }

    /// Keeps up with what an action has done to elements that do not tick.
    pub fn follow(&mut self, differences: &[Difference]) {
        for (old, new) in differences.iter().filter_map(|(old, new)| old.as_ref().zip(new.as_ref())) {
            if self.watched.get(&old.id).is_some_and(|known| !known.ticks && known.text == name_and_value(old)) {
                self.learn(new, false);
            }
        }
    }
}

pub(crate) fn is_paste(element: &ElementRef) -> bool {
    const WORDS: &[&str] = &["paste", "einfügen", "coller", "pegar", "вставить", "粘贴", "貼上", "貼り付け", "붙여"];
    element.role.is_pressable() && WORDS.iter().any(|word| element.name.to_lowercase().contains(word))
}

#[cfg(test)]
mod tests {
    use offhand_core::Node;

    use super::*;
    use crate::tree::diff::between;
    use crate::tree::diff::differences;
    use crate::tree::distill::tests::node;
    use crate::tree::testing::view_of;
    use crate::tree::view::View;

    fn cause(tickers: &Tickers, before: Node, after: Node) -> Cause {
        let before = view_of(vec![before]);
        let after = view_of(vec![after]);
        let parts = |view: &std::sync::Arc<View>| view.tops().flat_map(|top| top.parts()).collect();
        assert!(!differences(&before, &after).is_empty());
        tickers.cause(&between(parts(&before), parts(&after)))
    }

    #[test]
    fn a_part_that_is_rebuilt_the_same_and_a_paste_button_that_wakes_are_no_effect() {
        let sidebar = |label: &str| node(Role::Group, "Style", vec![node(Role::Button, label, vec![])]);
        assert_eq!(cause(&Tickers::default(), sidebar("Bold"), sidebar("Bold")), Cause::Ambient);
        assert_eq!(cause(&Tickers::default(), sidebar("Bold"), sidebar("Plain")), Cause::Action);
        for (name, wanted) in [("Paste", Cause::Ambient), ("Save", Cause::Action)] {
            let enabled = node(Role::Button, name, vec![]);
            let disabled = Node { states: States::DISABLED, ..enabled.clone() };
            assert_eq!(cause(&Tickers::default(), disabled, enabled), wanted);
        }
    }

    #[test]
    fn a_number_that_changes_counts_only_if_it_has_been_seen_to_stand_still() {
        let first = node(Role::Text, "3 items", vec![]);
        let saying = |name: &str| Node { name: name.into(), ..first.clone() };
        let seen = view_of(vec![first.clone()]).get(&first.id).unwrap();
        let mut tickers = Tickers::default();
        assert_eq!(cause(&tickers, saying("3 items"), saying("4 items")), Cause::Unknown);
        assert_eq!(cause(&tickers, saying("3 items"), saying("Saved")), Cause::Action);
        tickers.learn(&seen, false);
        assert_eq!(cause(&tickers, saying("3 items"), saying("4 items")), Cause::Action);
        tickers.learn(&seen, true);
        assert_eq!(cause(&tickers, saying("8 items"), saying("9 items")), Cause::Ambient);
    }
}
