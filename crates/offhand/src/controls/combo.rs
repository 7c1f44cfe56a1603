//! Committing an option of a combo box.

use std::sync::Arc;

use offhand_core::{
    Action, Button, Chord, Code, Error, Input, Key, Limits, LogError, Modifiers, Point, Rect, Result, Route, States,
    Traits, WindowKind, quote,
};

use super::choices::{OPEN_TIME, one_of};
use super::click::click;
use super::keys::{keys_on, press};
use super::pointer::click_at;
use super::{drop_down, pixels};
use crate::action::acting::Acting;
use crate::action::observe::{Observed, ReadBack};
use crate::context::Context;
use crate::guard::strategy::Strategy;
use crate::text::names;
use crate::tree::view::{ElementRef, View};

/// The most options that are stepped through.
const MAX_STEPS: usize = 300;
/// How often the keys are sent to move the highlight to an option.
const HIGHLIGHT_ATTEMPTS: usize = 3;

/// The combo box, read with all its options.
fn with_options(cx: &Context, combo: &ElementRef) -> Result<ElementRef> {
    let read = |limits: Limits| -> Result<ElementRef> {
        let view = cx.reader.read(&combo.view.root, Limits { folded: true, ..limits })?;
        Ok(view.get(&combo.id).unwrap_or(combo.clone()))
    };
    let unfolded = read(combo.view.limits.clone())?;
    if unfolded.unread == 0 { Ok(unfolded) } else { read(cx.reader.deep_limits()) }
}

/// The options of an open list. A page may keep them elsewhere than in the combo box.
fn open_options(combo: &ElementRef, view: &Arc<View>) -> Vec<ElementRef> {
    let own: Vec<ElementRef> =
        view.get(&combo.id).iter().flat_map(ElementRef::parts).filter(|option| !option.has(Traits::FOLDED)).collect();
    // A list that was there before may merely have new objects for its items.
    let showed_items = |list: ElementRef| {
        let old = combo.view.get(&list.id).filter(|old| !old.has(Traits::WEB));
        old.is_some_and(|old| old.parts().any(|part| part.role.is_item() && !part.has(Traits::FOLDED)))
    };
    let is_new = |element: &ElementRef| {
        element.role.is_item()
            && combo.view.get(&element.id).is_none_or(|old| old.has(Traits::FOLDED))
            && !element.container().is_some_and(showed_items)
    };
    if own.is_empty() { view.all().filter(is_new).collect() } else { own }
}

/// Opens the list, and gives a reading with all its options.
fn open(cx: &Context, acting: &mut Acting, combo: &ElementRef) -> Result<Arc<View>> {
    let what = format!("open {}", cx.presenter.element(combo).title());
    let is_open = |view: &Arc<View>| Ok(!open_options(combo, view).is_empty());
    if !combo.is(States::EXPANDED) {
        // A click on an editable one only places the caret.
        if combo.has(Traits::EDITABLE) && combo.has(Traits::NEEDS_KEYS) {
            let alt_down = press(Chord { modifiers: Modifiers::ALT, key: Key::Down });
            acting.send(&what, &[keys_on(combo, [alt_down])])?;
            if combo.has(Traits::WEB) && !is_open(&acting.observe(OPEN_TIME / 4, is_open)?)? {
                click(cx, acting, combo, &what)?;
            }
        } else {
            click(cx, acting, combo, &what)?;
        }
    }

    let view = acting.observe(OPEN_TIME, is_open)?;
    let is_cut = view.get(&combo.id).is_some_and(|combo| combo.unread > 0)
        || open_options(combo, &view).iter().filter_map(ElementRef::container).any(|list| list.unread > 0);
    if is_cut { cx.reader.read(&view.root, cx.reader.deep_limits()) } else { Ok(view) }
}

/// Moves the highlight of an open list to an option, and sees that it is there.
fn highlight(acting: &mut Acting, combo: &ElementRef, option: &ElementRef, what: &str) -> Result<()> {
    acting.limits.required_rows.extend(option.required_rows());
    let is_there = if acting.try_action(&option.parent, &Action::Highlight(option.index))? {
        let view = acting.observe(OPEN_TIME, |view| Ok(is_highlighted(option, view)))?;
        is_highlighted(option, &view)
    } else {
        highlight_by_keys(acting, combo, option, what)?
    };
    if !is_there {
        let message = format!("the keys did not reach {}", quote(&option.name));
        return Err(Error::new(Code::NoEffect, message, "open it with `click`, and look"));
    }
    Ok(())
}

fn is_highlighted(option: &ElementRef, view: &Arc<View>) -> bool {
    view.get(&option.id).is_some_and(|now| now.name == option.name && now.is(States::SELECTED))
}

/// True once the highlight is seen on the option.
fn highlight_by_keys(acting: &mut Acting, combo: &ElementRef, option: &ElementRef, what: &str) -> Result<bool> {
    let mut options = open_options(combo, &option.view);
    // The keys skip what is disabled, and separators.
    options.retain(|other| !other.is(States::DISABLED) && (!other.name.is_empty() || other == option));
    let goal = options.iter().position(|other| other == option).unwrap_or(0);
    let mut steps = vec![press(Key::Home)];
    steps.extend(std::iter::repeat_n(press(Key::Down), goal));

    // They may skip more, so the highlight is put right from where it has got to.
    for _ in 0..HIGHLIGHT_ATTEMPTS {
        acting.send_input(what, combo.window(), steps)?;
        let view = acting.observe(OPEN_TIME / 2, |view| Ok(is_highlighted(option, view)))?;
        if is_highlighted(option, &view) {
            return Ok(true);
        }
        let is_current = |other: &ElementRef| view.get(&other.id).is_some_and(|now| now.is(States::SELECTED));
        let Some(current) = options.iter().position(is_current) else { break };
        steps = vec![press(if current < goal { Key::Down } else { Key::Up }); current.abs_diff(goal)];
    }
    Ok(false)
}

/// Clicks an option if it shows and its list takes a click in the background.
fn click_option(acting: &mut Acting, option: &ElementRef) -> Result<bool> {
    if !option.has(Traits::POINTER_FIRST) {
        return Ok(false);
    }
    let Some(spot) = spot_in_list(option) else { return Ok(false) };
    acting.try_up_to(Route::Addressed, &[click_at(option, spot, Button::Left, 1)])
}

fn spot_in_list(option: &ElementRef) -> Option<Point> {
    let lists = || option.view.windows.iter().filter(|list| list.kind == WindowKind::Popup);
    if let Some(spot) = option.visible_center()
        && (option.clip.is_some() || lists().any(|list| list.bounds.contains(spot)))
    {
        return Some(spot);
    }
    if option.is(States::OFFSCREEN) {
        return None;
    }
    // Qt may tell its options to be much wider than their list.
    let bounds = option.bounds?;
    lists().filter_map(|list| bounds.intersect(list.bounds)).find(|part| part.height == bounds.height).map(Rect::center)
}

/// Commits an option of an open list: by a click where it shows, else by Enter once it is seen highlighted.
fn commit(cx: &Context, acting: &mut Acting, combo: &ElementRef, option: &ElementRef) -> Result<()> {
    let what = format!("choose in {}", cx.presenter.element(combo).title());
    if option.has(Traits::COMMITS) {
        return acting.send(&what, &[Strategy::Semantic(option.id.clone(), Action::Activate)]);
    }
    if option.has(Traits::WEB) && !option.is_inside(combo) {
        return click(cx, acting, option, &what);
    }
    if click_option(acting, option)? {
        return Ok(());
    }
    highlight(acting, combo, option, &what)?;
    // That has scrolled to it. Qt tells the app twice of an Enter in the background.
    if option.has(Traits::POINTER_FIRST)
        && let Some(shown) = acting.look()?.get(&option.id).filter(|now| now.name == option.name)
        && click_option(acting, &shown)?
    {
        return Ok(());
    }
    acting.send_input(&what, combo.window(), vec![press(Key::Enter)])
}

/// Opens the list and chooses from it. Gives the option's name.
fn pick_from_list(cx: &Context, acting: &mut Acting, combo: &ElementRef, text: &str) -> Result<String> {
    let title = cx.presenter.element(combo).title();
    let limits = acting.limits.clone();
    let view = open(cx, acting, combo)?;
    let options = open_options(combo, &view);
    let chosen = one_of(cx, &options, text, &title)
        .and_then(|option| commit(cx, acting, combo, &option).map(|()| option.name.clone()));
    acting.limits = limits;
    let is_open = !options.is_empty() || view.get(&combo.id).is_some_and(|now| now.is(States::EXPANDED));
    if chosen.is_err() && is_open {
        // A list left open would hold the person's keyboard. The first error is the one to report.
        let closed = acting.send_input("close the list", combo.window(), vec![press(Key::Escape)]);
        closed.map_err(|error| error.code).or_log("close the list");
    }
    chosen.map_err(|error| acting.qualify_error(error))
}

/// Steps through the options with the arrow keys, where only the field tells their names. Gives the option's name.
fn pick_by_stepping(cx: &Context, acting: &mut Acting, combo: &ElementRef, text: &str) -> Result<String> {
    let title = cx.presenter.element(combo).title();
    let mut shown = combo.value.clone().unwrap_or_default();
    for key in [Key::Down, Key::Up] {
        for _ in 0..MAX_STEPS {
            acting.send(&format!("choose in {title}"), &[keys_on(combo, [press(key)])])?;
            let now = acting.look()?.get(&combo.id).and_then(|now| now.value.clone()).unwrap_or_default();
            if names::normal(&now) == names::normal(text) {
                return Ok(now);
            }
            if now == shown {
                break;
            }
            shown = now;
        }
    }
    let message = format!("{title} has no {}, and is {} after the search", quote(text), quote(&shown));
    Err(Error::new(Code::NotFound, message, "select one that it has, or `type` the text").after_sending())
}

/// Opens a browser's own list, and commits the enabled option at this position. Tab does that, and submits no form.
fn pick_in_browser(acting: &mut Acting, combo: &ElementRef, position: usize, title: &str) -> Result<()> {
    // The list closes as soon as the keys end, so they go in one piece, and nothing can be read in between.
    let mut steps = vec![press(Key::Char(' ')), Input::Rest(OPEN_TIME / 3), press(Key::Home)];
    steps.extend(std::iter::repeat_n(press(Key::Down), position));
    steps.push(press(Key::Tab));
    acting.send(&format!("choose in {title}"), &[keys_on(combo, steps)])
}

/// Commits an option of a combo box, and reads the box back.
pub(crate) fn pick_option(cx: &Context, acting: &mut Acting, combo: &ElementRef, text: &str) -> Result<Observed> {
    if combo.ocr.is_some() {
        return pixels::pick(cx, acting, combo, text);
    }
    if combo.has(Traits::HIDES_VALUE) {
        return drop_down::pick(cx, acting, combo, text);
    }
    let title = cx.presenter.element(combo).title();
    let options: Vec<ElementRef> = with_options(cx, combo)?.parts().collect();
    // Some toolkits make their options only as the list opens.
    let option = if options.is_empty() { None } else { Some(one_of(cx, &options, text, &title)?) };
    if let Some(option) = &option
        && option.is(States::DISABLED)
        && let Some(obstacle) = cx.presenter.obstacle(option)
    {
        return Err(obstacle);
    }
    if is_chosen(combo, option.as_ref(), text) {
        return Ok(Observed::verified(combo.view.clone()));
    }

    let name = match option {
        Some(option) if acting.try_action(&combo.id, &Action::Choose(option.id.clone()))? => option.name.clone(),
        Some(option) if combo.has(Traits::WEB) && !combo.is(States::EXPANDED) => {
            let above = options.iter().take_while(|other| **other != option);
            let position = above.filter(|other| !other.is(States::DISABLED)).count();
            pick_in_browser(acting, combo, position, &title)?;
            option.name.clone()
        }
        None if combo.has(Traits::EDITABLE) && combo.has(Traits::CLICK_FOCUS) => {
            pick_by_stepping(cx, acting, combo, text)?
        }
        _ => acting.keeping_focus(|acting| pick_from_list(cx, acting, combo, text))?,
    };
    cx.edits.forget(&combo.view);
    acting.verify(combo, |now| {
        Ok(match now.value.as_deref() {
            None => ReadBack::Unknown,
            Some(value) if value.trim() == name => ReadBack::Holds,
            Some(value) if now.value == combo.value => ReadBack::Unchanged(quote(value)),
            Some(value) => ReadBack::Other(quote(value)),
        })
    })
}

/// Whether the combo box is closed and has this option already. Without the option, its text has to do.
fn is_chosen(combo: &ElementRef, option: Option<&ElementRef>, text: &str) -> bool {
    let name = option.map_or(text, |option| &option.name);
    // The text of an editable one may have been typed, and no option be chosen.
    let is_committed = !combo.has(Traits::EDITABLE) || option.is_some_and(|option| option.is(States::SELECTED));
    combo.value.as_deref() == Some(name) && !combo.is(States::EXPANDED) && is_committed
}
