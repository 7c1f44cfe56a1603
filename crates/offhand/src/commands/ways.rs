//! The ways in which commands reach an element: by its actions, by keys and by the pointer.

use std::time::Duration;

use offhand_core::{Action, Button, Chord, Code, Error, Input, Key as Keyboard, Point, Result, Role, Traits, Window};

use super::numbers;
use crate::engine::view::{At, View};
use crate::engine::{Acting, Context, Search, Way};

/// How long a menu or list gets to open, and its highlight to move.
pub(super) const OPEN_TIME: Duration = Duration::from_secs(2);

pub(super) fn parse_at(at: Option<&str>) -> Result<Option<[i32; 2]>> {
    at.map(|at| numbers(at, "--at", "X,Y")).transpose()
}

/// Keys for an element, which is given its window's focus first.
pub(super) fn keys_on(at: &At, steps: impl IntoIterator<Item = Input>) -> Way {
    let click = at.spot().filter(|_| at.sight.is_some() && at.role == Role::TextBox);
    let focus =
        click.map_or(Input::Focus(at.receiver().clone()), |at| Input::Click { at, button: Button::Left, count: 1 });
    let steps = std::iter::once(focus).chain(steps);
    Way::Input(
        at.view.front().map_or(at.window().clone(), |front| {
            if at.window().kind == offhand_core::WindowKind::Popup {
                front.window().clone()
            } else {
                at.window().clone()
            }
        }),
        steps.collect(),
    )
}

pub(super) fn press(key: impl Into<Chord>) -> Input {
    Input::Key(key.into())
}

pub(super) fn pointer(at: &At, point: Point, button: Button, count: u8) -> Way {
    Way::Input(at.window_at(point).clone(), vec![Input::Click { at: point, button, count }])
}

/// A real click in the middle of an element, if that is in view.
pub(super) fn pointer_on(at: &At) -> Option<Way> {
    at.spot().map(|point| pointer(at, point, Button::Left, 1))
}

/// The ways to do what one click on an element does.
pub(super) fn click_ways(at: &At) -> Vec<Way> {
    let mut ways = vec![Way::Semantic(at.receiver().clone(), Action::Activate)];
    let item = at.row().filter(|_| at.role.is_item() || at.role.is_cell());
    // A spreadsheet's cursor is its selection.
    if super::office::is_sheet_cell(at) {
        return vec![keys_on(at, [])];
    }
    // A click on an item of a list may run it too, which selecting would not.
    if let Some(item) = item.filter(|item| {
        item.role != Role::ListItem
            || !item.has(Traits::FOCUSABLE)
            || item.container().is_some_and(|list| list.unread > 0)
    }) {
        ways.push(Way::Semantic(item.parent.clone(), Action::SelectChild(item.index)));
    }
    // Keys come before the pointer, which needs the element uncovered and may take the focus.
    if at.role == Role::Menu && at.container().is_none_or(|above| above.role != Role::Menu) {
        ways.push(Way::Input(at.window().clone(), vec![Input::OpenMenu(at.id.clone())]));
    }
    if at.has(Traits::FOCUSABLE) && (at.role.is_pressable() || matches!(at.role, Role::Menu | Role::ComboBox)) {
        let key = if matches!(at.role, Role::Link | Role::Menu) { Keyboard::Enter } else { Keyboard::Char(' ') };
        ways.push(keys_on(at, [press(key)]));
    }
    ways.extend(pointer_on(at));
    ways
}

/// Closes the menu that an item has left open, which would hold the person's pointer and keyboard.
pub(super) fn close_lingering(acting: &mut Acting, item: &At) -> Result<()> {
    let is_open = |view: &std::sync::Arc<View>| view.get(&item.id).is_some_and(|now| now.has(Traits::LINGERS));
    match item.has(Traits::LINGERS) && is_open(&acting.look()?) {
        true => acting.send("close the menu", &[Way::Input(item.window().clone(), vec![press(Keyboard::Escape)])]),
        false => Ok(()),
    }
}

/// Refuses to reach through something that a page has put over the element.
pub(super) fn check_uncovered(cx: &Context, acting: &Acting, at: &At) -> Result<()> {
    // The first answer to a hit test is a guess, and a cover may be fading.
    cx.retry(cx.deadline.at_most(Duration::from_secs(1)), || {
        Ok(acting.cover(at)?.map_or(Ok(()), |cover| {
            let message = format!("{} is covered by {}", cx.element(at).title(), cx.element(&cover).title());
            Err((Error::new(Code::NotActionable, message, "dismiss what covers it first"), at.window().pid))
        }))
    })
}

/// The point of the desktop at this offset in an element, or in its middle.
pub(super) fn point_in(cx: &Context, at: &At, offset: Option<[i32; 2]>) -> Result<Point> {
    let title = cx.element(at).title();
    let hidden = || {
        Error::new(
            Code::NotActionable,
            format!("{title} is out of view or has no known position"),
            "try `do TARGET reveal` first",
        )
    };
    let Some([x, y]) = offset else { return at.spot().ok_or_else(hidden) };
    let bounds = at.bounds.ok_or_else(hidden)?;
    let point = Point { x: bounds.x.saturating_add(x), y: bounds.y.saturating_add(y) };
    if !bounds.contains(point) {
        return Err(Error::invalid(
            format!("{x},{y} lies outside {title}"),
            format!("it is {}x{} pixels", bounds.width, bounds.height),
        ));
    }
    if at.shows(point) { Ok(point) } else { Err(hidden()) }
}

/// Begins an action at points of an image, which has to show them as they are. A target has to hold the first.
/// Gives the window that is in front there, and the points on the desktop.
pub(super) fn begin_in_image<'a>(
    cx: &'a Context,
    image: &str,
    target: &str,
    points: &[[i32; 2]],
) -> Result<(Acting<'a>, At, Window, Vec<Point>)> {
    let front = cx.window_info(&cx.locate(image, points)?.0);
    let (acting, at) = cx.begin(&mut Search::new(if target.is_empty() { &front.id } else { target }, &|_| true)?)?;
    cx.check_image(image, points)?;
    let (window, points) = cx.locate(image, points)?;
    let holds =
        |first: &Point| at.window_at(*first).id == window.id && at.bounds.is_some_and(|bounds| bounds.contains(*first));
    if !points.first().is_some_and(holds) {
        let message = format!("that point of the image lies outside {}", cx.element(&at).title());
        return Err(Error::invalid(message, "leave out the target"));
    }
    cx.trace_points(&points);
    Ok((acting, at, window, points))
}
