//! Whether a claim holds, and whether it has come about during this row or was so before.

use std::sync::Arc;

use offhand_core::{Code, Deadline, Error, Limits, Result, Role, States, Traits, quote};

use super::claims::{Claim, Claims, Finding, StateTest, row_count};
use crate::desktop::rewrites::is_written_again;
use crate::desktop::search::Search;
use crate::text::messages::{complains, negates};
use crate::text::names;
use crate::text::values::same_value;
use crate::tree::ambient::{TICK_TIME, may_tick};
use crate::tree::dialogs::is_message;
use crate::tree::selector::Target;
use crate::tree::trail::{Since, Trail};
use crate::tree::view::{ElementRef, View};

/// Whether an element that takes no input has this text, from the start of a word on.
fn mentions(element: &ElementRef, wanted: &str) -> bool {
    let text = names::normal(element.text());
    let wanted = names::normal(wanted);
    let is_spelt = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
    let begins_word = |(start, _): (usize, &str)| !(text[..start].ends_with(is_spelt) && wanted.starts_with(is_spelt));
    element.role != Role::Row
        && !element.has(Traits::EDITABLE)
        && !element.role.is_pressable()
        && text.match_indices(&wanted).any(begins_word)
}

/// The same, unless it denies the text, as `not saved` does.
fn says(element: &ElementRef, wanted: &str, trail: &Trail) -> bool {
    if !mentions(element, wanted) {
        return false;
    }
    let words = trail.own_words(element.text());
    complains(wanted) || !complains(&words) && !negates(&words, wanted)
}

fn table_around(element: &ElementRef) -> Option<ElementRef> {
    element.ancestors().find(|above| above.role.is_collection())
}

/// Whether a reading would have had an element, had it been there.
fn would_show(view: &Arc<View>, element: &ElementRef) -> bool {
    let is_covered = view.page_modal().is_some() && element.has(Traits::WEB);
    let is_cut = |table: ElementRef| table.unread > 0 || table.has(Traits::PARTIAL);
    let is_blank = view.all().any(|part| part.is_withheld() && part.window().id == element.window().id);
    !is_covered && !is_blank && !table_around(element).and_then(|table| view.get(&table.id)).is_some_and(is_cut)
}

/// Whether a table had another number of rows in an earlier reading.
fn is_resized(table: &ElementRef, before: &Arc<View>) -> bool {
    before.get(&table.id).is_some_and(|old| row_count(&old) != row_count(table))
}

/// The finding for a text that is not new.
fn old_message(message: Option<ElementRef>, text: &str) -> Finding {
    match message {
        Some(message) => Finding::Old(Some(message)),
        None => Finding::Unmet(format!("nothing says {}", quote(text))),
    }
}

/// What was found, or else how things are instead.
type Lookup<T> = Result<Result<T, String>>;

/// Judges claims by a trail, in which the present reading is the last.
pub(crate) struct Judge<'a> {
    pub claims: &'a Claims<'a>,
    pub trail: Trail,
    pub now: Arc<View>,
}

impl Judge<'_> {
    pub fn judge(&self, claim: &Claim) -> Result<Finding> {
        match *claim {
            Claim::Shows { target, value, state } => self.shows(target, value, state),
            Claim::Says(text) => self.says(text),
            Claim::Mentions(text) => Ok(old_message(self.now.all().find(|element| mentions(element, text)), text)),
            Claim::Gone(target) => self.gone(target),
            Claim::Grown(target) => self.grown(target),
            Claim::Cleared(target) => self.cleared(target),
        }
    }

    /// The readings of this window since some point of the row, oldest first.
    pub fn readings(&self, since: Since) -> Vec<Arc<View>> {
        self.trail.since(self.now.root.id, since)
    }

    /// Whether a message that showed before has been given again: rewritten, or on a page that was loaded anew.
    fn is_given_again(&self, message: &ElementRef, before: &Arc<View>) -> Result<bool> {
        let Some(old) = before.get(&message.id) else {
            let page = message.ancestors().find(|above| above.role == Role::Document);
            return Ok(before.page_modal().is_none() && page.is_some_and(|page| before.get(&page.id).is_none()));
        };
        if may_tick(&old, message) {
            return Ok(!self.ticks(message)?);
        }
        if old.text() != message.text() {
            return Ok(true);
        }
        is_written_again(self.claims.reader, message, self.trail.proof_mark)
    }

    fn shows(&self, target: &str, value: Option<&str>, state: Option<StateTest>) -> Result<Finding> {
        let suits = |element: &ElementRef| element.role != Role::Text;
        let lookup = if value.is_some() || state.is_some() {
            self.find_one(target, &suits)?.map(|element| vec![element])
        } else {
            self.find_all(target, &suits)?
        };
        let found = match lookup {
            Ok(found) => found,
            Err(absent) => return Ok(Finding::Unmet(absent)),
        };
        let Some(first) = found.first() else { return Ok(Finding::Unmet(String::new())) };
        if first.is(States::SECRET) && value.is_some() {
            return Err(Error::unsupported("a password cannot be compared", "expect something else"));
        }

        if first.is(States::UNKNOWN) && value.is_some() {
            return Err(Error::unsupported("the app does not tell that value", "expect something else"));
        }

        let fits = |element: &ElementRef| {
            state.is_none_or(|state| state.holds_for(element))
                && value.is_none_or(|value| same_value(element, element.text(), value))
        };
        if !fits(first) {
            return Ok(Finding::Unmet(format!("it is {}", self.claims.presenter.element(first))));
        }
        let fitting = |view: &Arc<View>| {
            let mut all = self.matches(target, view);
            // An address finds its cell by other means than a name does.
            all.extend(view.get(&first.id).filter(|old| old.name == first.name && !all.contains(old)));
            all.retain(fits);
            all
        };
        // That a field holds what was typed says nothing of the click that followed.
        let since = if table_around(first).is_some() { Since::Start } else { Since::Action };
        let is_new = self.has_appeared(&found, &self.readings(since), &fitting)?;
        Ok(Finding::met(Some(first.clone()), is_new))
    }

    /// A message counts also if it has gone again, as one in a toast does.
    fn says(&self, text: &str) -> Result<Finding> {
        let fitting = |view: &Arc<View>| -> Vec<ElementRef> {
            view.all().filter(|element| says(element, text, &self.trail)).collect()
        };
        let readings = self.readings(Since::Action);
        let mut present = fitting(&self.now);
        if present.is_empty() && self.now.is_cut() && readings.iter().any(|view| self.has_resized_table(view)) {
            present = fitting(&self.read_deeply()?);
        }
        if self.has_appeared(&present, &readings, &fitting)? {
            return Ok(Finding::New(present.pop()));
        }
        if present.is_empty() {
            for (before, after) in readings.iter().zip(readings.iter().skip(1)) {
                let mut messages = fitting(after);
                if messages.len() > fitting(before).len() && would_show(before, &messages[0]) {
                    return Ok(Finding::New(messages.pop()));
                }
            }
        }
        Ok(old_message(present.pop(), text))
    }

    fn gone(&self, target: &str) -> Result<Finding> {
        if let Ok(found) = self.find_all(target, &|_| true)?
            && let Some(element) = found.first()
        {
            self.claims.trails.note_expected(element);
            return Ok(Finding::Unmet(format!("{} is still there", self.claims.presenter.element(element).title())));
        }
        if self.claims.reader.privacy.may_hide(target, self.now.all()) {
            return Ok(Finding::Unmet("some text is masked, and may be that".into()));
        }
        let was_there = self.readings(Since::Start).iter().any(|view| !self.matches(target, view).is_empty());
        Ok(Finding::met(None, was_there && self.now.page_modal().is_none()))
    }

    fn grown(&self, target: &str) -> Result<Finding> {
        let table = match self.find_one(target, &|element| element.role.is_collection())? {
            Ok(table) => table,
            Err(absent) => return Ok(Finding::Unmet(absent)),
        };
        let title = self.claims.presenter.element(&table).title();
        if !table.role.is_collection() || table.has(Traits::SHEET) {
            return Err(Error::unsupported(format!("{title} has no rows to count"), "name a table or a list"));
        }
        let before = self.readings(Since::Start).iter().find_map(|view| self.counterpart(target, &table, view));
        let old_rows = before.as_ref().map(row_count);
        let rows = row_count(&table);
        if old_rows.is_some_and(|old_rows| old_rows < rows) {
            return Ok(Finding::New(Some(table)));
        }
        Ok(Finding::Unmet(format!("{title} had {} rows, and has {rows}", old_rows.unwrap_or(0))))
    }

    fn cleared(&self, target: &str) -> Result<Finding> {
        let field = match self.find_one(target, &|element| element.role.is_field())? {
            Ok(field) => field,
            Err(absent) => return Ok(Finding::Unmet(absent)),
        };
        let is_empty = |field: &ElementRef| field.length == 0 && field.value.as_ref().is_none_or(String::is_empty);
        if !is_empty(&field) {
            return Ok(Finding::Unmet(format!("{} is not empty", self.claims.presenter.element(&field).title())));
        }
        let readings = self.readings(Since::Start);
        let was_filled =
            readings.iter().filter_map(|view| self.counterpart(target, &field, view)).any(|old| !is_empty(&old));
        Ok(Finding::met(Some(field), was_filled))
    }

    fn read_deeply(&self) -> Result<Arc<View>> {
        self.claims.reader.read(&self.now.root, self.claims.reader.deep_limits())
    }

    fn matches(&self, target: &str, view: &Arc<View>) -> Vec<ElementRef> {
        let Ok(Target::Selector(selector)) = target.parse() else { return Vec::new() };
        self.claims.resolver.matches(&selector, view, &|element| element.role != Role::Text)
    }

    /// The element that a target means now, however far down in a table.
    fn find_one(&self, target: &str, suits: &dyn Fn(&ElementRef) -> bool) -> Lookup<ElementRef> {
        let attempt = self.claims.resolver.attempt(&mut Search::new(target, suits)?.recalling())?;
        Ok(attempt.map_err(|(absent, _)| absent.message))
    }

    /// The same where several may fit.
    fn find_all(&self, target: &str, suits: &dyn Fn(&ElementRef) -> bool) -> Lookup<Vec<ElementRef>> {
        match self.find_one(target, suits) {
            Ok(lookup) => Ok(lookup.map(|element| vec![element])),
            Err(error) if error.code == Code::Ambiguous => {
                let mut found = self.matches(target, &self.now);
                if found.is_empty() {
                    found = self.matches(target, &self.read_deeply()?);
                }
                Ok(Ok(found))
            }
            Err(error) => Err(error),
        }
    }

    /// The element of an earlier reading that a target meant then.
    fn counterpart(&self, target: &str, element: &ElementRef, view: &Arc<View>) -> Option<ElementRef> {
        if let Some(old) = view.get(&element.id) {
            return Some(old);
        }
        let mut namesakes = self.matches(target, view);
        namesakes.retain(|old| old.role == element.role);
        if namesakes.len() == 1 { namesakes.pop() } else { None }
    }

    fn has_resized_table(&self, before: &Arc<View>) -> bool {
        self.now.all().any(|element| element.role.is_collection() && is_resized(&element, before))
    }

    /// Whether a text that differs only in its digits goes on changing. Each element is watched for that once.
    fn ticks(&self, element: &ElementRef) -> Result<bool> {
        let call = self.claims.call;
        if let Some(known) = call.desktop.tickers.lock().ticks(element) {
            return Ok(known);
        }
        let root = &element.view.root;
        let changed = call.retry(Deadline::after(TICK_TIME), || {
            let view = self.claims.reader.read(root, Limits::recalling())?;
            let later = view.get(&element.id).filter(|later| may_tick(element, later));
            Ok(later.ok_or_else(|| (Error::internal("it stands still"), root.pid)))
        });
        let ticks = changed.is_ok();
        call.desktop.tickers.lock().learn(changed.as_ref().unwrap_or(element), ticks);
        call.check_cancelled()?;
        Ok(ticks)
    }

    /// Whether one of `found` has appeared since one of the earlier readings, in which `fitting` gives their like.
    fn has_appeared(
        &self,
        found: &[ElementRef],
        earlier: &[Arc<View>],
        fitting: &dyn Fn(&Arc<View>) -> Vec<ElementRef>,
    ) -> Result<bool> {
        let Some(last) = found.last() else { return Ok(false) };
        let window = last.window().id;
        let is_new_window = self.claims.turns.with_own(|turn| !turn.first_windows.contains(&window)) == Some(true);
        if is_new_window && earlier.first().is_none_or(|first| first.root.id == window) {
            return Ok(true);
        }

        let table = table_around(last);
        for view in earlier {
            let before = fitting(view);
            let is_conclusive = would_show(view, last);
            let did_not_fit = |element: &ElementRef| view.get(&element.id).is_some() && !before.contains(element);
            if before.len() < found.len() && (is_conclusive || found.iter().any(did_not_fit)) {
                return Ok(true);
            }
            // Of a table that was not read whole, only its size tells.
            if !is_conclusive && table.as_ref().is_some_and(|table| is_resized(table, view)) {
                return Ok(true);
            }
        }

        let Some(first) = earlier.first() else { return Ok(false) };
        for message in found.iter().filter(|element| is_message(element)) {
            if self.is_given_again(message, first)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use offhand_core::Node;

    use super::*;
    use crate::tree::distill::tests::node;
    use crate::tree::testing::view_of;

    #[test]
    fn a_text_is_said_by_no_denial_field_or_button() {
        let field =
            Node { traits: Traits::EDITABLE, value: Some("saved".into()), ..node(Role::TextBox, "Note", vec![]) };
        let texts =
            ["Order saved.", "Order not saved", "Nothing saved", "It cannot be saved", "Unsaved", "Saved: Error Ltd"]
                .map(|text| node(Role::Text, text, vec![]));
        let view = view_of([&texts[..], &[field, node(Role::Button, "Saved", vec![])]].concat());
        let mut trail = Trail::default();
        trail.typed = vec!["Error Ltd".into(), "Ann".into()];
        let found: Vec<String> =
            view.all().filter(|element| says(element, "saved", &trail)).map(|element| element.name.clone()).collect();
        assert_eq!(found, ["Order saved.", "Saved: Error Ltd"]);
    }
}
