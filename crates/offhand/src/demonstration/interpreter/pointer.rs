//! Clicks, drags and the wheel.

use offhand_core::{Button, Point, Role, States, Traits, WindowKind};

use super::evidence::{TOO_FAST, element_at, had_no_effect, path_to, target_of};
use super::state::{Interpreter, OpenList, has_value, is_picker, title};
use crate::controls::drop_down::opener_of;
use crate::controls::states::is_switch;
use crate::demonstration::deed::Deed;
use crate::demonstration::reading::Reading;
use crate::demonstration::timeline::{Episode, Since};
use crate::tree::view::ElementRef;

/// Whether a point is on the frame that the desktop draws around a window.
fn is_on_frame(episode: &Episode, point: Point) -> bool {
    let top = episode.before.top_of(episode.window);
    top.is_some_and(|top| top.window().kind != WindowKind::Popup && !top.window().bounds.contains(point))
}

fn opens_list(target: &ElementRef) -> bool {
    target.role == Role::Menu && target.has(Traits::POPUP) || is_picker(target)
}

/// The combo box or field whose list this drops down.
fn owner_of_list(opener: &ElementRef) -> Option<ElementRef> {
    if opener.role == Role::ComboBox {
        return Some(opener.clone());
    }
    let previous = opener.container()?.parts().take_while(|other| other != opener).last()?;
    Some(previous).filter(|field| field.role == Role::TextBox && opener_of(field).as_ref() == Some(opener))
}

impl Interpreter {
    pub(super) fn open_list(&mut self, episode: &Episode, opener: Option<&ElementRef>, deed: Deed) {
        self.list = Some(OpenList {
            closed: episode.before.clone(),
            control: opener.and_then(owner_of_list),
            deeds: vec![deed],
            has_shown: episode.later.has_opened_list(&episode.before),
        });
    }

    pub(super) fn click(&mut self, episode: &Episode, point: Point, button: Button, count: u8) {
        if is_on_frame(episode, point) {
            return self.close_if_gone(episode);
        }
        let target = target_of(episode, point);
        let is_choice =
            |target: &ElementRef| target.role.is_menu_item() || target.container().is_some_and(|it| is_picker(&it));
        let offers_completions = episode.before.is_popup(episode.window) && !target.as_ref().is_ok_and(is_choice);
        if let Some(field) = self.edited_field().filter(|_| offers_completions) {
            return self.edit(episode, field.clone(), None);
        }
        match target {
            Ok(target) => self.click_on(episode, target, point, button, count),
            Err(why) => self.miss(episode, "a click", why),
        }
    }

    pub(super) fn close_if_gone(&mut self, episode: &Episode) {
        let Some(top) = episode.before.top_of(episode.window) else { return };
        let asks_first = |now: ElementRef| now.blocker().is_some() && top.blocker().is_none();
        if episode.later.top_of(episode.window).is_none_or(asks_first) {
            self.add(Deed::Close(top));
        }
    }

    fn click_on(&mut self, episode: &Episode, target: ElementRef, point: Point, button: Button, count: u8) {
        let is_inert = target.blocker().is_some() || target.is(States::DISABLED);
        let is_unchanged = episode.since == Since::Nothing && episode.before.outdated.is_none();
        if is_inert && (is_unchanged || had_no_effect(episode)) {
            return;
        }
        if button == Button::Right {
            let at = has_no_one_place(&target).then_some(point);
            return self.open_list(episode, None, Deed::Click { target, button, count: 1, at });
        }
        let has_opened_list = episode.after.as_ref().is_some_and(|after| after.has_opened_list(&episode.before));
        if opens_list(&target) || has_opened_list && (target.role == Role::Button || has_value(&target)) {
            return self.open_list(episode, Some(&target), Deed::click(target.clone()));
        }
        if has_value(&target) {
            return self.edit(episode, target, None);
        }
        // Some toolkits use a click up to close a popup.
        if episode.before.has_popup() && target.window().kind != WindowKind::Popup && had_no_effect(episode) {
            return self.add(Deed::LeftOut(format!("a click on {}, which only closed a list", title(&target))));
        }
        // The list has opened too late for its opening to be noticed.
        if let Some(combo) = target.container().filter(|combo| is_picker(combo) && !target.name.is_empty()) {
            return self.add(Deed::Choose(combo, target.name.clone()));
        }
        if let Some(path) = target.role.is_menu_item().then(|| path_to(&target)).flatten() {
            return self.add(Deed::Menu(path));
        }
        if button == Button::Left && target.role.is_pressable() {
            return self.press(episode, &target, count);
        }
        match target.row().filter(|_| target.role.is_item() || target.role.is_cell()) {
            Some(item) if button == Button::Left => self.click_item(episode, &item, &target, count),
            _ => self.click_elsewhere(episode, target, point, button, count),
        }
    }

    /// Presses a button, a link or a check box.
    pub(super) fn press(&mut self, episode: &Episode, target: &ElementRef, count: u8) {
        if !is_switch(target) || target.role.is_menu_item() || target.is(States::UNKNOWN) {
            return (0..count).for_each(|_| self.add(Deed::click(target.clone())));
        }
        let was_on = target.is(States::CHECKED);
        let now = episode.after.as_ref().and_then(|after| after.get(target)).map(|now| now.is(States::CHECKED));
        match now {
            _ if target.role == Role::Radio => self.add(Deed::Tick(target.clone(), true)),
            Some(is_on) if is_on != was_on || episode.is_settled && count > 1 => {
                self.add(Deed::Tick(target.clone(), is_on))
            }
            // A button that springs back.
            Some(_) if episode.is_settled && target.role == Role::Button => self.add(Deed::click(target.clone())),
            _ if episode.since <= Since::Typing && !target.is(States::MIXED) => {
                self.add(Deed::Tick(target.clone(), was_on != (count % 2 == 1)));
            }
            _ => self.miss(episode, &format!("a change of {}", title(target)), TOO_FAST),
        }
    }

    fn click_item(&mut self, episode: &Episode, item: &ElementRef, part: &ElementRef, count: u8) {
        let change_of = |element: &ElementRef, state: States| {
            let now = episode.after.as_ref()?.get(element)?;
            (now.is(state) != element.is(state)).then_some(now.is(state))
        };
        if count > 1 {
            let target = if part.is_sheet_cell() { part } else { item };
            self.add(Deed::Click { target: target.clone(), button: Button::Left, count, at: None });
        } else if part.is_sheet_cell() {
            self.add(Deed::click(part.clone()));
        } else if let Some(is_on) = change_of(part, States::CHECKED) {
            self.add(Deed::Tick(part.clone(), is_on));
        } else if let Some(is_open) = change_of(item, States::EXPANDED) {
            self.add(Deed::Expand(item.clone(), is_open));
        } else if episode.later.get(item).is_some_and(|now| now.is(States::SELECTED)) && !item.has(Traits::NEEDS_CLICK)
        {
            self.add(Deed::Select(item.clone()));
        } else {
            self.add(Deed::click(item.clone()));
        }
    }

    /// A click on what is no control.
    fn click_elsewhere(&mut self, episode: &Episode, target: ElementRef, point: Point, button: Button, count: u8) {
        // A reading lacks the far rows of a long list, but for the selected ones.
        let now = episode.after.as_ref().and_then(|after| element_at(after, episode.window, point).ok());
        let selected = now.and_then(|now| now.row()).filter(|item| item.is(States::SELECTED));
        if let Some(item) = selected.filter(|_| target.unread > 0) {
            return self.click_item(episode, &item, &item, count);
        }

        let may_hide_effect = matches!(target.role, Role::Canvas | Role::Image) || target.blank.is_some();
        // A field may tidy its value as it loses the focus.
        let shows_nothing = |after: &Reading| !after.shows_effect(&episode.before, self.edited_field());
        let is_idle = !may_hide_effect && episode.settled().is_some_and(shows_nothing);
        if is_idle || matches!(target.role, Role::ScrollBar | Role::Separator) {
            self.entry = None;
        } else if target.role == Role::Canvas {
            self.add(Deed::Click { target, button, count, at: Some(point) });
        } else if has_no_one_place(&target) {
            self.miss(episode, "a click", "the app tells of no control at that point");
        } else {
            self.add(Deed::Click { target, button, count, at: None });
        }
    }

    pub(super) fn click_with_keys(&mut self, episode: &Episode, point: Point, is_left: bool) {
        match target_of(episode, point) {
            Ok(field) if has_value(&field) && is_left => self.edit(episode, field, None),
            _ => self.miss(episode, "a click with a key held down", "write it with `key --down` and `key --up`"),
        }
    }

    pub(super) fn drag(&mut self, episode: &Episode, from: Point, to: Point) {
        if is_on_frame(episode, from) {
            return;
        }
        let target = match target_of(episode, from) {
            Ok(target) => target,
            Err(why) => return self.miss(episode, "a drag", why),
        };
        let has_slipped = element_at(&episode.before, episode.window, to).is_ok_and(|end| end == target);
        if opens_list(&target) {
            self.open_list(episode, Some(&target), Deed::click(target.clone()));
            self.act_in_list(episode);
        } else if has_value(&target) {
            self.edit(episode, target, None);
        } else if has_slipped && (target.role.is_control() || target.role.is_cell()) {
            self.click_on(episode, target, from, Button::Left, 1);
        } else if target.role == Role::Canvas || target.role != Role::ScrollBar && !had_no_effect(episode) {
            self.miss(episode, &format!("a drag from {}", title(&target)), "write it with `drag`");
        }
    }

    /// A replay scrolls by itself, so only a value that the wheel has changed is a step.
    pub(super) fn turn_wheel(&mut self, episode: &Episode, point: Point) {
        if let Some(field) = target_of(episode, point).ok().filter(has_value) {
            self.edit(episode, field, None);
        }
    }
}

fn has_no_one_place(target: &ElementRef) -> bool {
    !target.role.is_control()
        && !target.role.is_cell()
        && !matches!(target.role, Role::Text | Role::Image | Role::Heading)
}
