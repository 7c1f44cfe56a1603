//! Ending an action: its reply.

use std::sync::Arc;

use offhand_core::{Route, quote};

use super::acting::Acting;
use super::actor::LongTextsRead;
use super::observe::Observed;
use crate::reply::acted::{Acted, Effect};
use crate::tree::diff::{Difference, differences, drop_side_panels};
use crate::tree::view::{ElementRef, View};

impl Acting<'_> {
    /// What the reply is to tell of: also a change far down a long text, and a window of its own that has opened.
    fn differences_to(&self, after: &Arc<View>, long_texts: &LongTextsRead) -> Vec<Difference> {
        let mut found = differences(&self.first, after);
        for (id, digest) in &self.long_texts.digests {
            let has_changed = long_texts.digests.get(id).is_some_and(|now| now != digest);
            let difference = (self.first.get(id), after.get(id));
            if has_changed && difference.0.is_some() && !found.contains(&difference) {
                found.push(difference);
            }
        }
        found.extend(self.work.opened.iter().flat_map(View::tops).map(|top| (None, Some(top))));
        found
    }

    /// Ends the action. `did` says what it was, in the past tense.
    pub fn report(mut self, did: &str, target: &ElementRef, observed: Observed) -> Acted {
        let actor = self.actor;
        let Observed { mut effect, view: after } = observed;
        actor.presenter.keep_refs(&self.first);
        actor.presenter.pass_on_refs(&self.first, &after);
        let long_texts = actor.long_texts(&after);
        let mut differences = self.differences_to(&after, &long_texts);
        let in_side_panels = drop_side_panels(&mut differences, target);
        let (changes, without_room) =
            actor.presenter.changes_with(&differences, &self.long_texts.masked, &long_texts.masked);
        let changes_omitted = without_room + in_side_panels;
        actor.gate.aim_at(target);
        // Pixels show that something has happened, and never that a control is in a state.
        if effect == Effect::Verified && target.ocr.is_some() {
            effect = self.effect(&after);
        }
        actor.call.desktop.tickers.lock().follow(&differences);
        if matches!(self.route, Some(Route::Addressed | Route::Seat)) {
            self.note_focus(&after);
        }

        let now = after.get(&target.id).filter(|now| now.name == target.name);
        if effect == Effect::Verified
            && let Some(now) = &now
        {
            actor.memory.learn(now);
        }
        let target = actor.presenter.element(now.as_ref().unwrap_or(target));

        let route = self.route.unwrap_or(Route::Semantic);
        let is_focus_back = self.focus_guard.as_mut().is_none_or(|guard| guard.last_check(!self.is_on_windows));
        let was_taken = self.focus_guard.as_ref().is_some_and(|guard| guard.taken);
        let was_borrowed = route == Route::Foreground && !actor.call.desktop.is_private;
        let note = if !is_focus_back {
            Some("the app has taken the person's focus, and it could not be handed back".to_owned())
        } else if was_taken && !was_borrowed {
            Some("the app took the person's focus, which was handed back".to_owned())
        } else if self.shows_work(&after) {
            Some("the app is still at work; `wait` for its result".to_owned())
        } else if self.work.was_seen && differences.is_empty() {
            Some("the app was at work, and now shows the same as before".to_owned())
        } else {
            let repeated = self.work.repeated.as_ref().filter(|_| effect == Effect::Sent);
            repeated.map(|message| format!("the app has written {} again", quote(message.text())))
        };

        actor.call.session(|session| session.seen = Some(after));
        let undisturbed = !was_taken && !was_borrowed;
        Acted { did: did.to_owned(), target, effect, route, undisturbed, changes, changes_omitted, focus: None, note }
    }
}
