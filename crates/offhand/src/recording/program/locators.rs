//! A selector as a chain of a library's locators.

use offhand_core::Role;

use super::syntax::Expr;
use crate::text::shell_words::{MARK, references};
use crate::tree::selector::{split_path, split_step, unquote};

/// The roles that have a method of their own.
const SHORTHANDS: [&str; 7] = ["button", "checkbox", "combobox", "dialog", "row", "table", "textbox"];

/// What a name stands for, unless it is a pattern or an id.
fn plain(name: &str) -> Option<String> {
    unquote(name).or_else(|| (!name.contains('*') && !name.starts_with('#')).then(|| name.to_owned()))
}

/// The label, if that is all of a selector.
pub(super) fn only_label(selector: &str) -> Option<String> {
    match (&split_path(selector)[..], split_step(selector)) {
        ([_], (None, name, None)) if !selector.contains(MARK) && !selector.starts_with("column:") => plain(name),
        _ => None,
    }
}

/// The title of a place such as `dialog:Add transaction`, unless it is a pattern. It may be empty.
pub(super) fn dialog_title(place: &str) -> Option<String> {
    plain(place.strip_prefix("dialog:")?)
}

/// Whether it means the same after a dialog's own step as in that dialog's place. A count or an address would not.
pub(super) fn fits_inside_dialog(selector: &str) -> bool {
    split_path(selector).into_iter().map(split_step).all(|(role, _, nth)| {
        nth.is_none() && !matches!(role, Some(Role::Window | Role::Dialog | Role::Cell | Role::MenuItem))
    })
}

/// The same selector for a button, whose last step says so.
pub(super) fn for_button(selector: &str) -> String {
    let mut steps = split_path(selector);
    let Some(last) = steps.pop() else { return selector.into() };
    let is_only_name = matches!(split_step(last), (None, _, None)) && !last.starts_with([MARK, '#']);
    let role = if is_only_name && !last.starts_with("column:") { "button:" } else { "" };
    steps.iter().map(|step| format!("{step} > ")).chain([format!("{role}{last}")]).collect()
}

pub(super) fn last_role(selector: &str) -> Option<Role> {
    split_step(split_path(selector).last()?).0
}

/// The last name in a selector, or else its last step.
pub(super) fn last_name(selector: &str) -> &str {
    let step = split_path(selector).pop().unwrap_or_default();
    let (_, name, _) = split_step(step.strip_prefix("column:").unwrap_or(step));
    if name.is_empty() { step } else { name }
}

fn with_step(outer: Expr, step: &str, by_name: &'static str) -> Expr {
    if let Some(title) = step.strip_prefix("column:").and_then(plain) {
        return outer.method("column", [Expr::Text(title)]);
    }
    let (role, written, nth) = split_step(step);
    let is_address = role == Some(Role::Cell) && unquote(written).is_none();
    let Some(name) = plain(written).filter(|_| !is_address) else { return outer.method("locator", [Expr::text(step)]) };
    let name = if written.is_empty() { None } else { Some(Expr::Text(name)) };
    let found = match role.map(Role::name) {
        None => outer.method(by_name, name),
        Some(role) if let Some(method) = SHORTHANDS.into_iter().find(|own| *own == role) => outer.method(method, name),
        Some(role) => outer.method("get_by_role", [Expr::text(role)]).with(name.map(|name| ("name".into(), name))),
    };
    match nth {
        Some(nth) => found.method("nth", [Expr::Number(nth.saturating_sub(1).to_string())]),
        None => found,
    }
}

/// `is_field` says that a name without a role is a label, and no text.
pub(super) fn locator(container: Expr, selector: &str, is_field: bool) -> Expr {
    let is_variable = selector.starts_with(MARK) && selector.ends_with(MARK) && references(selector).count() == 1;
    if is_variable {
        return container.method("locator", [Expr::text(selector)]);
    }
    let steps = split_path(selector);
    steps.iter().enumerate().fold(container, |outer, (index, step)| {
        let is_label = is_field && index + 1 == steps.len();
        with_step(outer, step, if is_label { "get_by_label" } else { "get_by_text" })
    })
}
