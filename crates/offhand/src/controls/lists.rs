//! Selecting a row, a tab or an option.

use offhand_core::{Action, Code, Error, Limits, Result, Role, States, Traits, quote};

use super::choices::one_of;
use super::click::click_unless;
use super::combo::pick_option;
use super::drop_down;
use super::states::{open_branch, turn};
use crate::action::acting::Acting;
use crate::action::observe::{Observed, ReadBack};
use crate::action::virtual_lists::{Scan, ScannedRow};
use crate::context::Context;
use crate::guard::strategy::Strategy;
use crate::reply::acted::Acted;
use crate::text::names;
use crate::tree::branches::rows_under;
use crate::tree::selector::split_path;
use crate::tree::view::ElementRef;

pub(crate) fn holds_items(element: &ElementRef) -> bool {
    element.role.is_collection() || matches!(element.role, Role::ComboBox | Role::TabList)
}

/// Whether `select` can pick something in it.
pub(crate) fn offers_choices(element: &ElementRef) -> bool {
    holds_items(element) || drop_down::opener_of(element).is_some()
}

/// Selects the item with this text in a combo box, a list, a table or a tab list.
pub(crate) fn select_in(cx: &Context, mut acting: Acting, container: &ElementRef, text: &str) -> Result<Acted> {
    if container.role == Role::ComboBox || container.ocr.is_some() && container.role.is_field() {
        return select_option(cx, acting, container, text);
    }
    if drop_down::opener_of(container).is_some() {
        let observed = drop_down::pick(cx, &mut acting, container, text)?;
        return Ok(acting.report(&format!("selected {} in", quote(text)), container, observed));
    }
    let radios: Vec<ElementRef> = container.parts().filter(|part| part.role == Role::Radio).collect();
    if container.role == Role::Group && !radios.is_empty() {
        let radio = one_of(cx, &radios, text, &cx.presenter.element(container).title())?;
        return turn(cx, acting, &radio, true);
    }
    if !holds_items(container) {
        return Err(has_no_items(cx, container));
    }
    let item = match find_item(cx, &mut acting, container, text) {
        Err(error) if error.code == Code::NotFound && text.contains(" > ") => {
            find_by_path(cx, &mut acting, container, text)?
        }
        item => item?,
    };
    select_item(cx, acting, &item)
}

/// Selects the item that an element is, or lies in.
pub(crate) fn select_itself(cx: &Context, acting: Acting, target: &ElementRef) -> Result<Acted> {
    let Some(item) = target.row() else {
        if holds_items(target) {
            return Err(Error::invalid("there is no option to pick", "give its text after the target"));
        }
        return Err(has_no_items(cx, target));
    };
    match item.container() {
        Some(combo) if combo.role == Role::ComboBox => select_option(cx, acting, &combo, &item.name),
        _ => select_item(cx, acting, &item),
    }
}

fn has_no_items(cx: &Context, element: &ElementRef) -> Error {
    let message = format!("{} has no options, rows or tabs", cx.presenter.element(element).title());
    Error::unsupported(message, "use `click` for a button, `check` for a radio button, and --text for text")
}

fn select_option(cx: &Context, mut acting: Acting, combo: &ElementRef, text: &str) -> Result<Acted> {
    let observed = pick_option(cx, &mut acting, combo, text)?;
    Ok(acting.report(&format!("selected {} in", quote(text)), combo, observed))
}

fn select_item(cx: &Context, mut acting: Acting, item: &ElementRef) -> Result<Acted> {
    if let Some(obstacle) = cx.presenter.obstacle(item) {
        return Err(obstacle);
    }
    if item.is(States::SELECTED) {
        return Ok(acting.report("selected", item, Observed::verified(item.view.clone())));
    }

    let select = Strategy::Semantic(item.parent.clone(), Action::SelectChild(item.index));
    let activate = Strategy::Semantic(item.id.clone(), Action::Activate);
    // A page's own script keeps its selection, and listens for clicks.
    let strategies = if item.has(Traits::WEB) { vec![activate, select] } else { vec![select, activate] };
    click_unless(cx, &mut acting, item, &format!("select {}", cx.presenter.element(item).title()), strategies)?;

    let observed = acting.verify(item, |now| {
        Ok(if !now.is(States::SELECTED) {
            ReadBack::Unchanged("not selected".into())
        } else if now.name == item.name {
            ReadBack::Holds
        } else {
            ReadBack::Other(quote(&now.name))
        })
    })?;
    Ok(acting.report("selected", item, observed))
}

fn items_of(list: &ElementRef) -> Vec<ElementRef> {
    list.descendants().filter(|inner| inner.role.is_item() && !inner.has(Traits::FOLDED)).collect()
}

/// Finds a row by its text, however far down it is.
fn find_item(cx: &Context, acting: &mut Acting, list: &ElementRef, text: &str) -> Result<ElementRef> {
    let title = cx.presenter.element(list).title();
    if let Some(scan) = cx.lists.read_all(list, usize::MAX)? {
        scroll_to_row(cx, list, &scan, text)?;
    } else if list.has(Traits::PARTIAL) {
        let message = format!("not all rows of {title} can be searched");
        return Err(Error::unsupported(message, "restore its window, or use the row's ref"));
    } else if list.unread == 0 {
        return one_of(cx, &items_of(list), text, &title);
    }

    let whole = cx.reader.read(&list.view.root, cx.reader.deep_limits())?.get(&list.id).unwrap_or(list.clone());
    if whole.unread > 0 && !whole.has(Traits::SHEET) {
        let message = format!("there was no time to search the last {} rows of {title}", whole.unread);
        return Err(Error::new(Code::Timeout, message, "give a longer --timeout"));
    }
    let item = one_of(cx, &items_of(&whole), text, &title)?;
    match acting.include(&item)? {
        Some(again) if again.name == item.name => Ok(again),
        _ => Err(Error::new(Code::StaleRef, format!("the rows of {title} changed during the search"), "try again")),
    }
}

/// Finds a row of a tree by a path such as `Calc > General`, and expands the rows on the way.
fn find_by_path(cx: &Context, acting: &mut Acting, tree: &ElementRef, path: &str) -> Result<ElementRef> {
    let read_whole = || -> Result<ElementRef> {
        let whole = cx.reader.read(&tree.view.root, Limits { exact_rows: usize::MAX, ..cx.reader.deep_limits() })?;
        whole.get(&tree.id).ok_or_else(|| Error::new(Code::StaleRef, "the tree has gone", "take a new snapshot"))
    };
    let names: Vec<&str> = split_path(path);
    let topmost: Vec<ElementRef> = read_whole()?.parts().filter(|row| row.role.is_item() && row.level == 0).collect();
    let mut row = one_of(cx, &topmost, names[0], &cx.presenter.element(tree).title())?;
    for name in &names[1..] {
        acting.limits.required_rows.extend(row.required_rows());
        if row.is(States::COLLAPSED) {
            acting.prepare(|acting| open_branch(cx, acting, &row))?;
        }
        let now = read_whole()?.view.get(&row.id).unwrap_or(row);
        row = one_of(cx, &rows_under(&now), name, &format!("the row {}", quote(&now.name)))?;
    }
    acting.limits.required_rows.extend(row.required_rows());
    let now = acting.look()?.get(&row.id).filter(|now| now.name == row.name);
    now.ok_or_else(|| Error::new(Code::StaleRef, "the tree changed during the search", "try again"))
}

/// Scrolls a list that has been scanned to the one row with this text, or else back to where it was.
fn scroll_to_row(cx: &Context, list: &ElementRef, scan: &Scan, text: &str) -> Result<()> {
    let wanted = names::normal(text);
    let has_text = |row: &&ScannedRow| row.node.walk().any(|part| names::normal(part.text()) == wanted);
    let found: Vec<&ScannedRow> = scan.rows.iter().filter(has_text).collect();
    if let [only] = found[..] {
        return cx.lists.scroll(list, only.position).map(drop);
    }
    cx.lists.scroll(list, scan.original_position)?;
    if found.len() > 1 {
        let message = format!("{} rows of {} have {}", found.len(), cx.presenter.element(list).title(), quote(text));
        return Err(Error::new(Code::Ambiguous, message, "give the text of another cell"));
    }
    Ok(())
}
