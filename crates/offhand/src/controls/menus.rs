//! Following a path through menus, and choosing the item at its end.

use std::sync::Arc;
use std::time::Duration;

use offhand_core::{
    Code, Error, Input, Key, Limits, LogError, Result, Role, States, Traits, Window, WindowKind, quote,
};

use super::choices::{OPEN_TIME, one_of};
use super::click::{click, close_menu_left_open};
use super::keys::press;
use super::pointer::{move_over, point_in};
use crate::action::acting::Acting;
use crate::context::Context;
use crate::reply::acted::Acted;
use crate::text::names;
use crate::tree::selector::unquote;
use crate::tree::view::{ElementRef, View};

/// How long the pointer rests on an item for its submenu to open.
const HOVER_TIME: Duration = Duration::from_millis(400);

/// What a path has led to.
pub(crate) enum PathEnd {
    /// An item, which was chosen, or a menu, which was opened.
    Chosen(Box<Acted>),
    /// A menu that shows its items while it is closed. Nothing was done.
    Menu(ElementRef),
}

/// The limits of a reading that has the items of closed menus.
pub(crate) fn menu_limits() -> Limits {
    Limits { folded: true, ..Limits::default() }
}

pub(crate) fn is_entry(element: &ElementRef) -> bool {
    element.role == Role::Menu && element.has(Traits::POPUP) || element.role.is_menu_item()
}

/// Whether it is a word on the first line of a window that was read from pixels, where a menu bar is.
fn is_in_drawn_bar(element: &ElementRef) -> bool {
    const BAR_HEIGHT: i32 = 30;
    let is_at_top = element.bounds.is_some_and(|own| own.center().y - element.window().bounds.y < BAR_HEIGHT);
    let is_in_main_window = element.container().is_some_and(|top| top.is_top() && top.role == Role::Window);
    element.ocr.is_some() && !element.name.is_empty() && is_at_top && is_in_main_window
}

/// The entries in a menu, without those of its submenus.
fn entries(menu: &ElementRef) -> Vec<ElementRef> {
    let own = |entry: &ElementRef| !entry.ancestors().take_while(|above| above != menu).any(|above| is_entry(&above));
    menu.descendants().filter(|element| is_entry(element) && own(element)).collect()
}

/// The menu bar's entries, buttons that open a menu, and the items of an open context menu.
pub(crate) fn top_entries(view: &Arc<View>) -> Vec<ElementRef> {
    let opens = |element: &ElementRef| {
        let is_menu_button = element.role == Role::Button && element.has(Traits::POPUP) && !element.name.is_empty();
        is_entry(element) || is_menu_button || is_in_drawn_bar(element)
    };
    view.all().filter(|element| opens(element) && !element.ancestors().any(|above| opens(&above))).collect()
}

/// The one entry that a part of a path means. Outside quotes, `*` stands for any text.
fn entry_named(cx: &Context, entries: &[ElementRef], part: &str, within: &str) -> Result<ElementRef> {
    if let Some(literal) = unquote(part) {
        return one_of(cx, entries, &literal, within);
    }
    let fits = |entry: &&ElementRef| names::glob(&names::normal(part), &names::normal(&entry.name));
    match (one_of(cx, entries, part, within), &entries.iter().filter(fits).cloned().collect::<Vec<_>>()[..]) {
        (Err(_), [only]) => Ok(only.clone()),
        (Err(_), several @ [_, _, ..]) => Err(cx.presenter.ambiguous(&quote(part), several)),
        (exact, _) => exact,
    }
}

/// Opens a menu that shows its items only while it is open, and gives those.
fn open(cx: &Context, acting: &mut Acting, menu: &ElementRef) -> Result<Vec<ElementRef>> {
    // They appear inside it, beside it, or in a window of their own.
    let appeared = |view: &Arc<View>| -> Vec<ElementRef> {
        let is_new = |element: &ElementRef| menu.view.get(&element.id).is_none_or(|old| old.has(Traits::FOLDED));
        view.all()
            .filter(|element| {
                (is_entry(element) || element.role.is_pressable() && element.is_inside(menu)) && is_new(element)
            })
            .collect()
    };
    let what = format!("open {}", cx.presenter.element(menu).title());
    if menu.ocr.is_some() && menu.role.is_menu_item() {
        // Pixels do not tell that it is a submenu, and a click would run it if it is none.
        let over = move_over(menu.window(), point_in(cx, menu, None)?);
        acting.send_input(&what, menu.window(), vec![over, Input::Rest(HOVER_TIME)])?;
    } else {
        click(cx, acting, menu, &what)?;
    }
    let view = acting.observe(OPEN_TIME, |view| Ok(!appeared(view).is_empty()))?;
    Ok(appeared(&view))
}

/// Follows the rest of a path from an entry, opening menus where it has to. Counts those in `opened`.
fn follow(
    cx: &Context,
    acting: &mut Acting,
    mut entry: ElementRef,
    rest: &[String],
    opened: &mut usize,
) -> Result<ElementRef> {
    for name in rest {
        if entry.role != Role::Menu && !entry.has(Traits::POPUP) && entry.ocr.is_none() {
            let message = format!("{} is an item, not a menu with {} in it", quote(&entry.name), quote(name));
            return Err(Error::new(Code::NotFound, message, "run `menu` to list the menus"));
        }
        let mut items = entries(&entry);
        if items.is_empty() && entry.is(States::EXPANDED) {
            items = entry.view.all().filter(|element| element.role.is_menu_item()).collect();
        } else if items.is_empty() {
            items = open(cx, acting, &entry)?;
            *opened += 1;
        }
        if !items.is_empty() && items.iter().all(|item| item.name.is_empty()) {
            let message = format!("the items of the menu {} have no names", quote(&entry.name));
            let hint = "open it with `click`, and take a snapshot with --source all";
            return Err(Error::unsupported(message, hint));
        }
        entry = entry_named(cx, &items, name, &format!("the menu {}", quote(&entry.name)))?;
        cx.gate.aim_at(&entry);
        if let Some(obstacle) = cx.presenter.obstacle(&entry) {
            return Err(obstacle);
        }
    }
    Ok(entry)
}

/// The entry at the end of a path, if the closed menus on the way show their items.
fn peek(cx: &Context, first: &ElementRef, rest: &[String]) -> Option<ElementRef> {
    rest.iter().try_fold(first.clone(), |menu, name| entry_named(cx, &entries(&menu), name, "").ok())
}

/// Fails if a menu bar is there and tells nothing, so that it does not pass for empty.
pub(crate) fn check_readable(view: &Arc<View>) -> Result<()> {
    match view.all().find_map(|bar| bar.blank.clone().filter(|_| bar.role == Role::MenuBar)) {
        Some(remedy) => Err(Error::unsupported("the window has menus that cannot be read", remedy)),
        None => Ok(()),
    }
}

fn top_entry(cx: &Context, view: &Arc<View>, name: &str) -> Result<ElementRef> {
    let entries = top_entries(view);
    if entries.is_empty() {
        check_readable(view)?;
    }
    entry_named(cx, &entries, name, "the menu bar").map_err(|mut error| {
        if error.code == Code::NotFound && entries.iter().all(|entry| entry.role == Role::Button) {
            error.hint += "; if the app hides its menu bar, `key f10` may show it";
        }
        error
    })
}

/// Opens the menus of a path, as far as it leads, and closes them again. Many apps fill a menu, or enable its items, only
/// as it opens.
fn refresh(cx: &Context, acting: &mut Acting, first: &ElementRef, rest: &[String]) -> Result<()> {
    let mut opened = 0;
    let mut next = Some(first.clone());
    let mut outcome = Ok(());
    for name in rest.iter().map(Some).chain([None]) {
        let Some(menu) = next.filter(|menu| menu.role == Role::Menu && cx.presenter.obstacle(menu).is_none()) else {
            break;
        };
        outcome = open(cx, acting, &menu).map(|items| opened += usize::from(!items.is_empty()));
        let now = acting.latest.get(&menu.id).filter(|_| outcome.is_ok());
        next = now.zip(name).and_then(|(menu, name)| entry_named(cx, &entries(&menu), name, "").ok());
    }
    close_menus(acting, first.window(), opened)?;
    outcome
}

/// Presses Escape for each of these menus that is still open. One more would close a dialog.
fn close_menus(acting: &mut Acting, window: &Window, opened: usize) -> Result<()> {
    for _ in 0..opened {
        let is_open = |element: ElementRef| element.role == Role::Menu && element.is(States::EXPANDED);
        let view = acting.look()?;
        if !view.all().any(is_open) && view.windows.iter().all(|window| window.kind != WindowKind::Popup) {
            break;
        }
        acting.send_input("close the menu", window, vec![press(Key::Escape)])?;
    }
    Ok(())
}

/// Whether the closed menus list items, and the path ends at none of those, at a disabled one, or at a menu
/// whose states may be old.
fn may_be_stale(cx: &Context, first: &ElementRef, rest: &[String]) -> bool {
    let is_closed_and_filled = !first.is(States::EXPANDED) && !entries(first).is_empty() && !first.has(Traits::WEB);
    let would_list_old_states = |last: &ElementRef| last.role == Role::Menu && last.has(Traits::UPDATES_LATE);
    is_closed_and_filled
        && peek(cx, first, rest).is_none_or(|last| last.is(States::DISABLED) || would_list_old_states(&last))
}

/// Begins an action at the first entry of a path.
fn begin_at_path<'a>(cx: &'a Context, name: &str, rest: &[String]) -> Result<(Acting<'a>, ElementRef)> {
    let begin = |awaits_item: bool| {
        Acting::begin_in_scope(cx.actor, &menu_limits(), |front| {
            let first = match top_entry(cx, &front.view, name) {
                Ok(first) => first,
                Err(error) if matches!(error.code, Code::Ambiguous | Code::ActionNotSupported) => return Err(error),
                Err(absent) => return Ok(Err(absent)),
            };
            // An item that the app has yet to enable is waited for, as any target is.
            match peek(cx, &first, rest).and_then(|last| cx.presenter.obstacle(&last)) {
                Some(obstacle) if awaits_item => Ok(Err(obstacle)),
                _ => Ok(Ok(first)),
            }
        })
    };
    let (mut acting, mut first) = begin(false)?;
    if may_be_stale(cx, &first, rest) {
        // An open menu holds the person's keyboard, which is not worth it for what is most often a wrong name.
        if first.has(Traits::UPDATES_LATE) || cx.gate.may_use_foreground()? {
            acting.commit_edit(&first)?;
            let refreshed = acting.prepare(|acting| acting.keeping_focus(|acting| refresh(cx, acting, &first, rest)));
            refreshed.map_err(|error| error.code).or_log("open a menu to bring it up to date");
        }
        drop(acting);
        (acting, first) = begin(true)?;
    }
    let only_lists = peek(cx, &first, rest).is_some_and(|last| !entries(&last).is_empty());
    if !only_lists && acting.commit_edit(&first)? {
        first = top_entry(cx, &acting.before, name)?;
    }
    Ok((acting, first))
}

fn choose(cx: &Context, acting: &mut Acting, entry: &ElementRef) -> Result<()> {
    click(cx, acting, entry, &format!("choose {}", cx.presenter.element(entry).title()))?;
    close_menu_left_open(acting, entry)
}

/// Closes the menus that were opened on the way to an error, which would hold the person's keyboard. Gives the error.
fn back_out(acting: &mut Acting, window: &Window, opened: usize, error: Error) -> Error {
    if opened > 0 {
        let closed = acting.send_input("close the menu", window, vec![press(Key::Escape); opened]);
        closed.map_err(|error| error.code).or_log("close the menu");
    }
    // Opening a menu and closing it again is no part of what was refused.
    if error.code == Code::NeedsConfirmation {
        return Error::new(error.code, error.message, error.hint);
    }
    acting.qualify_error(error)
}

/// Goes along these names from the menu bar, of which there is at least one.
pub(crate) fn follow_path(cx: &Context, names: &[String]) -> Result<PathEnd> {
    let rest = &names[1..];
    let (mut acting, first) = begin_at_path(cx, &names[0], rest)?;
    let mut opened = 0;
    let is_listed = |entry: &ElementRef, opened| opened == 0 && !entries(entry).is_empty();
    // Some menus close as their window loses the focus.
    let entry = acting.keeping_focus(|acting| {
        let chosen = follow(cx, acting, first.clone(), rest, &mut opened).and_then(|entry| {
            if !is_listed(&entry, opened) {
                choose(cx, acting, &entry)?;
            }
            Ok(entry)
        });
        chosen.map_err(|error| back_out(acting, first.window(), opened, error))
    })?;
    if is_listed(&entry, opened) {
        return Ok(PathEnd::Menu(entry));
    }

    let observed = acting.watch_after(&entry.view)?;
    let did = if entry.has(Traits::POPUP) || is_in_drawn_bar(&entry) { "opened" } else { "chose" };
    Ok(PathEnd::Chosen(Box::new(acting.report(did, &entry, observed))))
}
