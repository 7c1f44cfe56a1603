//! Keys for an element, and giving it the focus for them.

use offhand_core::{Button, Chord, Input, Key, Modifiers, Node, Point, Role, Traits, Window, WindowKind};

use crate::guard::strategy::Strategy;
use crate::tree::view::ElementRef;

/// A longer text is replaced by selecting it all the same.
const MAX_ERASED: usize = 100;

/// Where a click gives a slider the focus: at its edge, beside the handle, where it moves nothing.
fn slider_spot(element: &ElementRef) -> Option<Point> {
    let area = element.visible_area().filter(|area| Some(*area) == element.bounds)?;
    let (min, max) = element.range.filter(|(min, max)| max > min)?;
    let share = ((element.number? - min) / (max - min)).clamp(0.05, 0.95);
    let along = |start: i32, length: i32| start + (f64::from(length) * share) as i32;
    if area.width > area.height {
        Some(Point { x: along(area.x, area.width), y: area.y + 1 })
    } else {
        Some(Point { x: area.x + 1, y: along(area.y, area.height) })
    }
}

/// Where a click gives a field the focus, clear of a spin box's arrows.
fn focus_spot(element: &ElementRef) -> Option<Point> {
    if element.role == Role::Slider {
        return slider_spot(element);
    }
    if !element.has(Traits::EDITABLE) || !element.role.is_field() {
        return None;
    }
    let area = element.visible_area()?;
    let has_arrows = element.role != Role::TextBox && area.width > area.height;
    Some(if has_arrows { Point { x: area.x + (area.height / 2).min(12), ..area.center() } } else { area.center() })
}

/// Whether a click at this spot of a field could press something else, such as the button of a toast.
fn is_overlaid(field: &ElementRef, spot: Point) -> bool {
    field.view.all().any(|other| {
        other.role.is_pressable()
            && other.visible_area().is_some_and(|area| area.contains(spot))
            && other.window().id == field.window().id
            && !field.is_inside(&other)
            && other.blocker().is_none()
    })
}

/// Keys for an element, which is given its window's focus first.
pub(crate) fn keys_on(element: &ElementRef, steps: impl IntoIterator<Item = Input>) -> Strategy {
    let focus = match element.visible_center() {
        Some(spot) if element.ocr.is_some() && element.role == Role::TextBox => {
            Input::Click { at: spot, button: Button::Left, count: 1 }
        }
        _ => Input::Focus(element.receiver().clone(), focus_spot(element).filter(|spot| !is_overlaid(element, *spot))),
    };
    let steps = std::iter::once(focus).chain(steps);
    Strategy::Input(keyboard_window(element), steps.collect())
}

/// The window that takes an element's keys. Those for a popup go to the window in front.
fn keyboard_window(element: &ElementRef) -> Window {
    match element.view.front() {
        Some(front) if element.window().kind == WindowKind::Popup => front.window().clone(),
        _ => element.window().clone(),
    }
}

pub(crate) fn press(key: impl Into<Chord>) -> Input {
    Input::Key(key.into())
}

/// Ends the selection of a range, which stays when the focus is put on a cell. The focus returns to this cell.
pub(crate) fn collapse_selection(cell: &Node) -> [Input; 2] {
    [press(Key::Right), Input::Focus(cell.id.clone(), None)]
}

/// A shortcut for editing, as this field takes it.
pub(crate) fn editing(element: &ElementRef, key: Key) -> Input {
    press(Chord { modifiers: if element.has(Traits::SUPER_EDITS) { Modifiers::SUPER } else { Modifiers::CTRL }, key })
}

/// The keys that put something in place of all that a field holds.
pub(crate) fn replacing(element: &ElementRef, typed: Input) -> Vec<Input> {
    let mut keys = Vec::new();
    // Selecting it would take the selection from the person's own GTK app, which drops what they have marked.
    if element.has(Traits::CLICK_FOCUS) && element.length <= MAX_ERASED && !element.has(Traits::MULTILINE) {
        let mut erasing = vec![Key::End.into()];
        erasing.extend(std::iter::repeat_n(Chord::from(Key::Backspace), element.length));
        keys.push(Input::Burst(erasing));
    }
    keys.push(editing(element, Key::Char('a')));
    keys.push(if typed == Input::Text(String::new()) { press(Key::Backspace) } else { typed });
    keys
}
