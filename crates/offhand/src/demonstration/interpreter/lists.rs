//! Acts in an open menu or drop-down list, which come to one step.

use offhand_core::{Button, Chord, Key, Point, Role, States, Traits, WindowId};

use super::evidence::{element_at, focus_before, path_to, target_of};
use super::keyboard::is_character;
use super::state::{Interpreter, OpenList, as_choice, has_value, title};
use crate::demonstration::deed::{Deed, Value};
use crate::demonstration::entry::{has_changed, value_of};
use crate::demonstration::reading::{Reading, is_in_list};
use crate::demonstration::timeline::{Act, Episode, Since};
use crate::tree::hit::elements_at;
use crate::tree::view::ElementRef;

/// What a click or the end of a drag has hit while a list is open.
fn target_in_list(
    episode: &Episode,
    closed: &Reading,
    window: WindowId,
    point: Point,
) -> Result<ElementRef, &'static str> {
    let target = match episode.act {
        Act::Drag { .. } => element_at(&episode.before_end, window, point),
        _ => target_of(episode, point),
    };
    // A list that lies inside its window covers what was there.
    target.or_else(|why| {
        let view = episode.before_end.view_of(window).filter(|_| episode.since == Since::Nothing).ok_or(why)?;
        let mut found = elements_at(view, window, point);
        found.retain(|element| closed.get(element).is_none());
        found.pop().filter(|_| found.is_empty()).ok_or(why)
    })
}

impl OpenList {
    fn holds(&self, element: &ElementRef) -> bool {
        is_in_list(element) || self.closed.get(element).is_none()
    }

    fn is_opened_by(&self, element: &ElementRef) -> bool {
        self.deeds.iter().any(|deed| matches!(deed, Deed::Click { target, .. } if target == element))
    }

    /// Its control as a reading has it, if that has another value there.
    fn changed_control(&self, reading: &Reading) -> Option<ElementRef> {
        let control = self.control.as_ref()?;
        reading.get(control).filter(|now| has_changed(control, now))
    }
}

impl Interpreter {
    /// Follows an act while a list is open. False if there is none, or the act is outside it.
    pub(super) fn act_in_list(&mut self, episode: &Episode) -> bool {
        let Some(mut list) = self.list.take() else { return false };
        let is_open = episode.before_end.has_opened_list(&list.closed);
        if !is_open && episode.since == Since::Nothing && !matches!(episode.act, Act::Drag { .. }) {
            self.leave_list(list, &episode.before);
            return false;
        }
        list.has_shown |= is_open;
        match &episode.act {
            &Act::Click { at, .. } => return self.click_in_list(episode, list, episode.window, at),
            &Act::Drag { to, to_window, .. } => return self.click_in_list(episode, list, to_window, to),
            Act::Wheel(_) => self.list = Some(list),
            Act::Typing(keys) => return self.press_in_list(episode, list, keys),
            &Act::Key(chord) => return self.press_in_list(episode, list, &[Some(chord)]),
        }
        true
    }

    /// Ends a list that has closed without a choice being seen.
    pub(super) fn leave_list(&mut self, mut list: OpenList, now: &Reading) {
        if let Some((control, changed)) = list.control.clone().zip(list.changed_control(now)) {
            let shown = value_of(&changed).filter(|_| changed.masked == 0);
            let value = shown.map_or(Value::Unknown, |text| Value::Text(text.into()));
            return self.add(as_choice(Deed::Type(control, value)));
        }
        // What has opened it may have done something else too.
        list.deeds.truncate(1);
        match list.deeds.pop() {
            Some(Deed::Click { target, button: Button::Right, .. }) if list.has_shown => {
                let is_newly_selected = |row: &ElementRef| {
                    !row.is(States::SELECTED) && now.get(row).is_some_and(|now| now.is(States::SELECTED))
                };
                target.row().filter(is_newly_selected).into_iter().for_each(|row| self.add(Deed::Select(row)));
            }
            Some(Deed::Click { target, button: Button::Left, .. })
                if target.role == Role::Menu || has_value(&target) => {}
            Some(deed) if !list.has_shown || now.shows_effect(&list.closed, self.edited_field()) => self.add(deed),
            _ => {}
        }
    }

    /// Writes the clicks and keys as they were.
    fn spell_out(&mut self, list: OpenList) {
        list.deeds.into_iter().for_each(|deed| self.add(deed));
    }

    fn click_in_list(&mut self, episode: &Episode, mut list: OpenList, window: WindowId, point: Point) -> bool {
        let target = match target_in_list(episode, &list.closed, window, point) {
            Ok(target) => target,
            Err(_) if list.control.is_some() => {
                self.take_value(episode, list, None);
                return true;
            }
            Err(why) => {
                self.miss(episode, "a choice from a menu", why);
                return true;
            }
        };
        let item = target.lineage().find(|above| above.role.is_menu_item() || above.role.is_item());
        let is_inert = target.is(States::DISABLED) || matches!(target.role, Role::ScrollBar | Role::Separator);
        let is_search_field = list.control.is_some() && has_value(&target);

        if target.role == Role::Menu {
            list.deeds.push(Deed::click(target));
            self.list = Some(list);
        } else if !list.holds(&target) {
            // A click on what has opened the list only closes it again.
            let is_used_up = list.is_opened_by(&target);
            self.leave_list(list, episode.after.as_ref().unwrap_or(&episode.before));
            return is_used_up;
        } else if is_inert || is_search_field {
            self.list = Some(list);
        } else if let Some(item) = item {
            self.choose(episode, list, &item);
        } else if list.control.is_some() {
            self.take_value(episode, list, None);
        } else {
            // It is a panel with controls of its own.
            self.spell_out(list);
            return false;
        }
        true
    }

    fn press_in_list(&mut self, episode: &Episode, list: OpenList, keys: &[Option<Chord>]) -> bool {
        let last = keys.last().copied().flatten().map(|chord| chord.key);
        let is_still_open = episode.later.has_opened_list(&list.closed);
        let has_chosen = matches!(last, Some(Key::Enter | Key::Char(' '))) && keys.len() == 1 && !is_still_open;
        let chosen = episode.before.highlighted().filter(|_| has_chosen && episode.since == Since::Nothing);
        let is_in_own_field = focus_before(episode).is_some_and(|focus| has_value(&focus) && list.holds(&focus));
        let is_typing = matches!(episode.act, Act::Typing(_)) && !is_in_own_field;
        let edited_field = list.control.clone().filter(|field| is_typing && field.has(Traits::EDITABLE));

        let is_edited = |field: ElementRef| episode.later.get(&field).is_some_and(|now| has_changed(&field, &now));
        if is_typing && list.control.is_none() && focus_before(episode).filter(has_value).is_some_and(is_edited) {
            self.leave_list(list, &episode.before);
            return false;
        }
        if let Some(item) = chosen {
            self.choose(episode, list, &item);
        } else if last == Some(Key::Escape) && !is_still_open {
            self.leave_list(list, episode.after.as_ref().unwrap_or(&episode.before));
        } else if let Some(field) = edited_field {
            self.edit(episode, field, Some(keys));
        } else if list.control.is_some() && is_still_open {
            self.list = Some(list);
        } else if list.control.is_some() {
            self.take_value(episode, list, None);
        } else if is_in_own_field || !list.has_shown {
            self.spell_out(list);
            return false;
        } else {
            self.press_in_menu(episode, list, keys, is_still_open);
        }
        true
    }

    /// Keeps keys whose item is not known. Of characters only a few are taken for mnemonics.
    fn press_in_menu(&mut self, episode: &Episode, mut list: OpenList, keys: &[Option<Chord>], is_still_open: bool) {
        const MAX_MNEMONICS: usize = 2;
        let top = list.closed.top_of(episode.window).or_else(|| list.closed.views.first()?.front());
        let is_text =
            keys.contains(&None) || keys.iter().flatten().filter(|key| is_character(**key)).count() > MAX_MNEMONICS;
        let Some(top) = top.filter(|_| !is_text) else {
            return self.miss(episode, "typing", "it went to a menu");
        };
        list.deeds.extend(keys.iter().flatten().map(|chord| Deed::Key(top.clone(), *chord)));
        if is_still_open { self.list = Some(list) } else { self.spell_out(list) }
    }

    fn choose(&mut self, episode: &Episode, mut list: OpenList, item: &ElementRef) {
        if list.control.is_some() {
            return self.take_value(episode, list, Some(item));
        }
        let Some(path) = path_to(item) else {
            self.spell_out(list);
            return self.add(Deed::click(item.clone()));
        };
        // A context menu is not there until it is opened.
        if list.closed.get(&path[0]).is_none() {
            list.deeds.truncate(1);
            self.spell_out(list);
        }
        self.add(Deed::Menu(path));
    }

    /// Writes what a list has put into its control. `item` is what was chosen, if that is known.
    fn take_value(&mut self, episode: &Episode, list: OpenList, item: Option<&ElementRef>) {
        let Some(control) = list.control.clone() else { return };
        let now = episode.after.as_ref().and_then(|after| after.get(&control)).filter(|now| now.masked == 0);
        let is_sure = |now: &ElementRef| has_changed(&control, now) || episode.is_settled;
        let shown =
            now.filter(is_sure).and_then(|now| value_of(&now).map(String::from)).filter(|shown| !shown.is_empty());
        let named = item.filter(|item| !item.name.is_empty() && item.masked == 0).map(|item| item.name.clone());
        match (shown, named) {
            (Some(shown), _) if control.has(Traits::EDITABLE) => self.add(Deed::Type(control, Value::Text(shown))),
            (_, Some(option)) | (Some(option), None) => self.add(Deed::Choose(control, option)),
            (None, None) => {
                self.miss(episode, &format!("a choice for {}", title(&control)), "the app does not tell which")
            }
        }
        // A calendar stays open for another try.
        if episode.after.as_ref().is_some_and(|after| after.has_opened_list(&list.closed)) {
            self.list = Some(list);
        }
    }
}
