//! Setting the number of a spin box or a slider.

use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Action, Error, Input, Key, Result, Role, Traits, quote};

use super::keys::{keys_on, press, replacing};
use crate::action::acting::Acting;
use crate::action::observe::{Observed, ReadBack};
use crate::context::Context;
use crate::guard::strategy::Strategy;
use crate::text::values::{NoNumber, Number, number_for, same_value};
use crate::tree::view::{ElementRef, View};

/// How long a number gets to follow a key.
const STEP_TIME: Duration = Duration::from_millis(500);
/// The most arrow keys that move a slider to its place.
const MAX_STEPS: f64 = 1000.0;

/// The number that a text is for this field. None if the text is empty.
fn parse_number(title: &str, field: &ElementRef, text: &str) -> Result<Option<Number>> {
    match number_for(field, text) {
        Ok(number) => Ok(Some(number)),
        Err(_) if text.is_empty() && field.role == Role::SpinButton => Ok(None),
        Err(NoNumber::Unreadable) => {
            Err(Error::invalid(format!("{title} takes a number"), "write it with digits and a point, like 12.5"))
        }
        Err(NoNumber::Ambiguous) => Err(Error::invalid(
            format!("the comma in {} may part thousands or a fraction, and {title} does not show which", quote(text)),
            "write it with digits and a point, like 1250 or 1.25",
        )),
    }
}

/// Presses an arrow key, and gives the slider's number once that is no longer `from`.
fn step(acting: &mut Acting, field: &ElementRef, what: &str, from: f64, key: Key) -> Result<f64> {
    acting.send(what, &[keys_on(field, [press(key)])])?;
    let number = |view: &Arc<View>| view.get(&field.id).and_then(|now| now.number).unwrap_or(from);
    Ok(number(&acting.observe(STEP_TIME, |view| Ok(number(view) != from))?))
}

/// Moves a slider so that its last move is a key's, since many apps listen only for a person's.
fn slide(acting: &mut Acting, field: &ElementRef, what: &str, wanted: f64) -> Result<()> {
    let old = field.number.unwrap_or_default();
    let forth = if wanted > old { Key::Right } else { Key::Left };
    let back = if wanted > old { Key::Left } else { Key::Right };
    acting.prepare(|acting| acting.send(what, &[keys_on(field, [])]))?;
    if acting.try_action(&field.id, &Action::SetNumber(wanted))? {
        let view =
            acting.observe(STEP_TIME, |view| Ok(view.get(&field.id).is_none_or(|now| now.number != field.number)))?;
        let set = view.get(&field.id).and_then(|now| now.number).unwrap_or(wanted);
        // Back first, so that it never goes beyond its goal.
        let stepped_back = step(acting, field, what, set, back)?;
        if stepped_back != set {
            step(acting, field, what, stepped_back, forth)?;
        }
        return Ok(());
    }
    let first = step(acting, field, what, old, forth)?;
    let steps = ((wanted - first) / (first - old)).round();
    if steps.abs() <= MAX_STEPS && steps != 0.0 {
        let key = press(if steps > 0.0 { forth } else { back });
        acting.send(what, &[keys_on(field, std::iter::repeat_n(key, steps.abs() as usize))])?;
    }
    Ok(())
}

/// Types into a spin box. One that has not taken the number as it was typed is left, which makes it decide.
fn type_number(cx: &Context, acting: &mut Acting, field: &ElementRef, what: &str, keys: &str) -> Result<()> {
    acting.send(what, &[keys_on(field, replacing(field, Input::Text(keys.into())))])?;
    let Some(typed) = acting.peek()?.get(&field.id) else { return Ok(()) };
    let has_taken = !keys.is_empty() && same_value(&typed, typed.text(), keys);
    if !field.has(Traits::WEB) && !has_taken {
        acting.leave(field, None)?;
        if acting.peek()?.get(&field.id).is_some_and(|now| now.number == field.number && now.value != field.value) {
            acting.tab_out(field)?;
        }
        cx.edits.forget(&field.view);
    } else {
        acting.note_edit(&typed, Some(keys))?;
    }
    Ok(())
}

/// Sets a spin box or a slider to the number in a text, and reads it back.
pub(crate) fn set_number(cx: &Context, acting: &mut Acting, field: &ElementRef, text: &str) -> Result<Observed> {
    let title = cx.presenter.element(field).title();
    let what = format!("set {title}");
    let number = parse_number(&title, field, text)?;
    let keys = number.as_ref().map_or("", |number| &number.keys);
    match &number {
        Some(number) if field.role == Role::Slider && field.has(Traits::NEEDS_KEYS) => {
            if field.number != Some(number.value) {
                slide(acting, field, &what, number.value)?;
            }
        }
        Some(number) if field.role == Role::Slider => {
            acting.send(&what, &[Strategy::Semantic(field.id.clone(), Action::SetNumber(number.value))])?;
        }
        // A part of a page's date field takes only digits, one by one.
        _ if field.has(Traits::WEB) && !field.has(Traits::EDITABLE) => {
            acting.send(&what, &[keys_on(field, [press(Key::Backspace), Input::Text(text.to_owned())])])?;
        }
        Some(number) if acting.try_action(&field.id, &Action::SetNumber(number.value))? => {}
        _ => type_number(cx, acting, field, &what, keys)?,
    }
    let observed = acting.verify(field, |now| {
        Ok(if same_value(now, now.text(), keys) { ReadBack::Holds } else { ReadBack::miss(field, now) })
    });
    if observed.is_err() {
        cx.edits.forget(&field.view);
    }
    observed
}
