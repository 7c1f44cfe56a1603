//! Signs that an app has not taken a row: a complaint, or a field that is marked as invalid.

use std::sync::Arc;

use offhand_core::{Code, Error, Result, States, quote};

use super::judge::Judge;
use crate::desktop::rewrites::rewritten;
use crate::text::messages::complains;
use crate::tree::dialogs::{dialog_around, is_message, quoted_dialog};
use crate::tree::trail::{Since, Trail};
use crate::tree::view::{ElementRef, View};

/// What the app objects to, in a message or a field's mark that has come during this row and is not expected.
pub(crate) fn find_objection(judge: &Judge) -> Result<Option<Error>> {
    let Some(first) = judge.trail.first(judge.now.root.id) else { return Ok(None) };
    for element in judge.now.all().filter(|element| !judge.trail.expects(element)) {
        if has_become_invalid(&element, first) {
            let title = judge.claims.presenter.element(&element).title();
            return Ok(Some(row_error(format!("the app has marked {title} as invalid"))));
        }
        if let Some(complaint) = new_complaint(judge, &element, first)? {
            let message = match new_dialog_around(&complaint, first) {
                Some(dialog) => format!("the app shows {}", quoted_dialog(&dialog)),
                None => format!("the app says {}", quote(complaint.text())),
            };
            return Ok(Some(row_error(message)));
        }
    }
    let complaint = vanished_complaint(judge);
    Ok(complaint.map(|complaint| row_error(format!("the app has said {}", quote(complaint.text())))))
}

/// The error for a row of which it is unknown whether the app has it.
pub(super) fn row_error(message: String) -> Error {
    Error::new(Code::AppError, message, "see in the app whether it has taken the row")
}

fn has_become_invalid(field: &ElementRef, before: &Arc<View>) -> bool {
    field.is(States::INVALID)
        && !field.text().is_empty()
        && before.get(&field.id).is_some_and(|old| !old.is(States::INVALID))
}

fn is_complaint(element: &ElementRef, trail: &Trail) -> bool {
    is_message(element) && complains(&trail.own_words(element.text()))
}

fn shows_text(view: &Arc<View>, text: &str) -> bool {
    view.all().any(|element| element.text() == text)
}

fn new_dialog_around(element: &ElementRef, before: &Arc<View>) -> Option<ElementRef> {
    dialog_around(element).filter(|dialog| before.get(&dialog.id).is_none())
}

/// The complaint in an element, if the app has made it since an earlier reading.
fn new_complaint(judge: &Judge, element: &ElementRef, before: &Arc<View>) -> Result<Option<ElementRef>> {
    if !is_complaint(element, &judge.trail) || is_label_in_form(element, &judge.trail) {
        return Ok(None);
    }
    if !shows_text(before, element.text()) {
        return Ok(Some(element.clone()));
    }
    if before.get(&element.id).is_none_or(|old| old.text() != element.text()) {
        return Ok(None);
    }
    let latest = rewritten(judge.claims.reader, element, judge.trail.action_mark)?;
    Ok(latest.filter(|latest| is_complaint(latest, &judge.trail)))
}

/// A complaint that came after the values were entered, and has gone again. What a dialog says is the flow's to answer.
fn vanished_complaint(judge: &Judge) -> Option<ElementRef> {
    let readings = judge.readings(Since::Commit);
    let (before, later) = readings.split_first()?;
    later.iter().flat_map(|view| view.all()).find(|element| {
        is_complaint(element, &judge.trail)
            && !shows_text(before, element.text())
            && !judge.trail.expects(element)
            && new_dialog_around(element, before).is_none()
    })
}

/// Whether a text has come together with the fields that the row then filled, as the hints of a form do.
fn is_label_in_form(label: &ElementRef, trail: &Trail) -> bool {
    let is_new =
        |control: &&ElementRef| trail.first(control.view.root.id).is_some_and(|first| first.get(&control.id).is_none());
    let Some(control) = trail.set_controls.iter().find(is_new) else { return false };
    control.view.get(&label.id).is_some_and(|old| old.text() == label.text())
}
