//! What a click or a held button would press.

use std::sync::Arc;

use offhand_core::{Button, Point, Result, States, Traits, Window, WindowKind};

use super::inspection::{Certainty, Inspection};
use crate::desktop::call::Call;
use crate::guard::question::Concern;
use crate::policy::apps::AppNames;
use crate::policy::rules::denied;
use crate::tree::ambient::is_paste;
use crate::tree::view::{ElementRef, View};

/// How far a button may be drawn beyond the bounds that its toolkit gives.
const BUTTON_PADDING: i32 = 20;
/// How far from a text in pixels a click still counts as on it.
const OCR_PADDING: i32 = 2;

/// Notes a click by position, if the profile wants each of those confirmed.
pub(super) fn note_click_if_listed(inspection: &mut Inspection, window: &Window, point: Point) {
    if inspection.call.policy.confirms_clicks() {
        let x = point.x - window.bounds.x;
        let y = point.y - window.bounds.y;
        inspection.concerns.push(Concern::listed(format!("click at {x},{y}"), "confirm_at_clicks"));
    }
}

/// Notes each risky element that a click at this point could press.
pub(super) fn inspect_click(inspection: &mut Inspection, point: Point, button: Button) -> Result<()> {
    let view = view_with_rows_at(inspection, point)?;
    let hits = elements_hit(inspection, &view, point)?;
    if hits.iter().any(is_paste) {
        inspection.check_paste()?;
    }
    if button == Button::Middle {
        check_middle_click(inspection.call)?;
    }

    for element in &hits {
        inspection.note_press(element, Certainty::Certain);
    }
    if !hits.iter().any(|element| element.role.is_control()) {
        for nearby in elements_at(&view, point, BUTTON_PADDING).filter(|element| element.role.is_pressable()) {
            inspection.note_press(&nearby, Certainty::Possible);
        }
    }
    // An element that tells no position may be anywhere in a popup.
    if view.windows.iter().any(|window| window.kind == WindowKind::Popup && window.bounds.contains(point)) {
        for unplaced in view.all().filter(|element| element.bounds.is_none() && !element.is(States::OFFSCREEN)) {
            inspection.note_press(&unplaced, Certainty::Possible);
        }
    }
    Ok(())
}

/// Refuses to hold a button down on a secret, which could drag it into a field that shows it.
pub(super) fn check_no_secret_at(view: &Arc<View>, point: Point) -> Result<()> {
    let mut secrets = view.all().filter(|element| element.is(States::SECRET));
    if secrets.any(|secret| secret.bounds.is_some_and(|bounds| bounds.contains(point))) {
        return Err(denied("a drag could take a secret out of its field"));
    }
    Ok(())
}

/// The elements in view that come within `margin` of a point, outermost first.
fn elements_at(view: &Arc<View>, point: Point, margin: i32) -> impl Iterator<Item = ElementRef> {
    view.all()
        .filter(|element| !element.is(States::OFFSCREEN))
        .filter(move |element| element.bounds.is_some_and(|bounds| bounds.grown(margin).contains(point)))
}

/// The inspection's reading, or a deeper one if the row under the pointer may be one that was not read.
fn view_with_rows_at(inspection: &Inspection, point: Point) -> Result<Arc<View>> {
    let innermost = elements_at(&inspection.view, point, 0).last();
    if innermost.is_some_and(|element| element.unread > 0 && !element.has(Traits::SHEET)) {
        return inspection.reader.read(&inspection.view.root, inspection.reader.deep_limits());
    }
    Ok(inspection.view.clone())
}

fn elements_hit(inspection: &Inspection, view: &Arc<View>, point: Point) -> Result<Vec<ElementRef>> {
    let mut hits: Vec<ElementRef> = elements_at(view, point, 0).collect();
    // What was taken for the label of a field or check box may be a flat button.
    let is_in_pixels = hits.iter().any(|element| element.has(Traits::FROM_PIXELS));
    if is_in_pixels && hits.iter().all(|element| element.ocr.is_none()) {
        let raw_view = inspection.reader.read_raw(&view.root, view.limits.clone())?;
        hits.extend(elements_at(&raw_view, point, OCR_PADDING).filter(|element| element.ocr.is_some()));
    }
    Ok(hits)
}

/// On X11 a middle click pastes whatever is selected, in any window.
fn check_middle_click(call: &Call) -> Result<()> {
    let is_hidden =
        |window: &Window| !call.may_see(AppNames::of(window)) || call.desktop.secrets.was_typed_in(&window.app);
    if call.platform().windows()?.iter().any(is_hidden) {
        return Err(denied(
            "a middle click could paste a secret, or what is selected in an app that the profile hides",
        ));
    }
    Ok(())
}
