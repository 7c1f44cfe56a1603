//! Pressing a sequence of keys, and keeping track of the field that they edit or commit.

use std::sync::Arc;

use offhand_core::{Chord, Code, Error, Input, Key, Limits, Modifiers, Result, Role, States, Traits};

use super::keys::keys_on;
use crate::action::acting::Acting;
use crate::action::commit::{EditOutcome, after_enter};
use crate::context::Context;
use crate::text::shortcuts::is_navigation;
use crate::tree::selector::prefer;
use crate::tree::view::{ElementRef, View};

/// Whether a key types a character.
pub(crate) fn is_character(chord: Chord) -> bool {
    matches!(chord.key, Key::Char(_)) && !chord.is_command()
}

/// Parts keys into batches. What a key presses depends on what those before it have done, so the window is read again
/// before each that can press anything. A run of letters is typing, unless a menu is open.
pub(crate) fn batches_of(chords: &[Chord], view: &Arc<View>) -> Vec<Vec<Input>> {
    let is_menu_open = view.tops().any(|top| top.role == Role::Menu);
    let is_typing = !is_menu_open && chords.iter().all(|chord| !chord.is_command() && chord.key != Key::Menu);
    let is_letter = |chord: &Chord| is_character(*chord) && chord.key != Key::Char(' ');
    let go_together =
        |last: &Chord, next: &Chord| is_navigation(*next) || is_typing && is_letter(last) && is_letter(next);
    chords.chunk_by(go_together).map(|batch| batch.iter().copied().map(Input::Key).collect()).collect()
}

/// Sends the first batch to the target, and each later one to whatever is in front by then.
pub(crate) fn send_batches(
    cx: &Context,
    acting: &mut Acting,
    target: &ElementRef,
    batches: Vec<Vec<Input>>,
) -> Result<()> {
    let what = format!("send keys to {}", cx.presenter.element(target).title());
    for (index, steps) in batches.into_iter().enumerate() {
        if index > 0 {
            let Some(front) = acting.look()?.front() else {
                let message = "the window closed before all keys were sent";
                return Err(Error::new(Code::WindowNotFound, message, "run `windows`").after_sending());
            };
            acting.send_input(&what, front.window(), steps)?;
        } else if target.is_top() {
            acting.send_input(&what, target.window(), steps)?;
        } else {
            acting.send(&what, &[keys_on(target, steps)])?;
        }
    }
    Ok(())
}

/// Whether one of these keys may press a button or a menu's item, by what the window tells of their shortcuts.
pub(crate) fn may_give_command(acting: &Acting, chords: &[Chord]) -> Result<bool> {
    let presses = |chord: &Chord| matches!(chord.key, Key::Enter | Key::Char(' ') | Key::Delete | Key::Menu);
    if chords.iter().any(presses) || !acting.actor.held.modifiers().is_empty() {
        return Ok(true);
    }
    // Menus list Select All, which no timer or server answers.
    if chords.iter().all(|chord| *chord == Chord::ctrl(Key::Char('a'))) {
        return Ok(false);
    }
    let limits = Limits { folded: true, keys: true, ..acting.limits.clone() };
    let view = match acting.actor.reader.read(&acting.before.root, limits) {
        Err(error) if error.code == Code::WindowNotFound => return Ok(true),
        view => view?,
    };
    let declared: Vec<Chord> = view.everything().flat_map(|element| element.keys.clone()).collect();
    // A window that tells of mnemonics at most keeps its shortcuts to itself.
    let tells_shortcuts = declared.iter().any(|chord| chord.is_command() && chord.modifiers != Modifiers::ALT);
    let may_be_untold = |chord: Chord| !tells_shortcuts && chord.is_command() && !is_navigation(chord);
    Ok(chords.iter().any(|chord| may_be_untold(*chord) || declared.iter().any(|own| own.is_like(*chord))))
}

/// The element that keys for a target have gone to. In a window that is the one which had the focus.
pub(crate) fn receiver_of_keys(target: ElementRef) -> ElementRef {
    if !target.is_top() {
        return target;
    }
    let mut focused: Vec<ElementRef> = target.descendants().filter(|inner| inner.is(States::FOCUSED)).collect();
    prefer(&mut focused, ElementRef::is_in_front);
    focused.pop().unwrap_or(target)
}

/// The element that has gained the focus. One that has only just appeared says so among the changes.
pub(crate) fn new_focus(before: &Arc<View>, after: &Arc<View>) -> Option<ElementRef> {
    let has_gained = |element: &ElementRef| {
        element.is(States::FOCUSED) && before.get(&element.id).is_some_and(|old| !old.is(States::FOCUSED))
    };
    after.all().filter(has_gained).filter(|element| element.blocker().is_none()).last()
}

/// Keeps track of the field that has been typed into. Tab and Enter commit it, and other keys may edit it.
pub(crate) fn track_edit(cx: &Context, acting: &Acting, chords: &[Chord], after: &Arc<View>) -> Result<()> {
    let are_only = |keys: &[Key]| !chords.is_empty() && chords.iter().all(|chord| keys.contains(&chord.key));
    let field = cx.edits.field(after);
    let is_multiline = field.as_ref().is_some_and(|field| field.has(Traits::MULTILINE));
    let begins_with_tab = chords.first().is_some_and(|first| first.key == Key::Tab);
    let has_left = begins_with_tab && (are_only(&[Key::Tab]) || field.is_some_and(|field| !field.is(States::FOCUSED)));
    let commits =
        (has_left || are_only(&[Key::Tab, Key::Enter])) && !cx.edits.has_suggestions(&acting.before) && !is_multiline;
    let has_enter = chords.iter().any(|chord| chord.key == Key::Enter);

    let outcome = acting.edit_outcome(after)?;
    if commits && has_left || !matches!(outcome, EditOutcome::Holds) {
        cx.edits.forget(after);
    }
    match outcome {
        EditOutcome::Holds => Ok(()),
        _ if !commits => note_edited_field(acting, after),
        EditOutcome::Altered(error) if has_enter => Err(after_enter(error)),
        EditOutcome::Altered(error) | EditOutcome::Emptied(error) if !has_enter => Err(error),
        _ => Ok(()),
    }
}

/// Notes the field with the focus as typed into, if the keys have changed its text.
fn note_edited_field(acting: &Acting, after: &Arc<View>) -> Result<()> {
    let is_edited = |field: &ElementRef| {
        field.role.is_field()
            && field.is(States::FOCUSED)
            && field.has(Traits::EDITABLE)
            && acting.before.get(&field.id).is_some_and(|old| old.value != field.value || old.length != field.length)
    };
    let Some(field) = after.all().find(is_edited) else { return Ok(()) };
    let value = if field.masked == 0 { field.value.as_deref() } else { None };
    acting.note_edit(&field, value)
}
