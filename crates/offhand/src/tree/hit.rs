//! Which element of a reading is at a point.

use std::sync::Arc;

use offhand_core::{Point, Role, Window, WindowId, WindowKind};

use super::selector::prefer;
use super::view::{ElementRef, View};

/// Whether it is drawn in this window. The entries of a menu or a list may be in the tree of the popup's owner.
fn is_drawn_in(element: &ElementRef, window: &Window, point: Point) -> bool {
    if element.window().id == window.id {
        return element.window_at(point).id == window.id;
    }
    let may_pop_up = |above: ElementRef| above.role == Role::Menu || above.role == Role::ComboBox;
    window.kind == WindowKind::Popup && element.ancestors().any(may_pop_up)
}

/// The control that a label or an icon is a part of, or else the element itself.
fn operable(element: ElementRef) -> ElementRef {
    let is_operable = |above: &ElementRef| above.role.is_control() || above.role.is_cell();
    if !matches!(element.role, Role::Text | Role::Image | Role::Generic | Role::Heading | Role::Paragraph) {
        return element;
    }
    // A tab may hold its whole page.
    element.ancestors().find(is_operable).filter(|above| above.role != Role::Tab).unwrap_or(element)
}

/// What a click at this point of a window goes to. There are several where elements overlap and the reading does not
/// tell which lies on top, and none in a popup whose content has no place.
pub(crate) fn elements_at(view: &Arc<View>, window: WindowId, point: Point) -> Vec<ElementRef> {
    let Some(window) = view.windows.iter().find(|own| own.id == window) else { return Vec::new() };
    let is_there = |element: &ElementRef| {
        element.visible_area().is_some_and(|area| area.contains(point)) && is_drawn_in(element, window, point)
    };
    let mut all: Vec<ElementRef> = view.all().filter(is_there).collect();
    if window.kind == WindowKind::Popup {
        all.retain(|element| !element.is_top());
    }
    let is_innermost = |element: &&ElementRef| all.iter().all(|other| !other.is_inside(element));
    let mut found: Vec<ElementRef> = all.iter().filter(is_innermost).cloned().map(operable).collect();
    found.dedup();
    prefer(&mut found, |element| element.blocker().is_none());
    prefer(&mut found, ElementRef::is_in_front);
    // A frame or a label may span the controls beside it.
    prefer(&mut found, |element| !matches!(element.role, Role::Group | Role::Text | Role::Separator));
    found
}

#[cfg(test)]
mod tests {
    use offhand_core::{Node, Rect};

    use super::*;
    use crate::tree::distill::tests::node;
    use crate::tree::testing::view_of;

    #[test]
    fn overlapping_controls_are_all_given() {
        let button = |name, x| Node { bounds: Some(Rect::new(x, 0, 30, 20)), ..node(Role::Button, name, vec![]) };
        let view = view_of(vec![button("Save", 0), button("Send", 20)]);
        let names_at = |x| -> Vec<String> {
            elements_at(&view, WindowId(1), Point { x, y: 5 }).iter().map(|found| found.name.clone()).collect()
        };
        assert_eq!([names_at(5), names_at(25), names_at(90)], [&["Save"][..], &["Save", "Send"], &["Test"]]);
    }
}
