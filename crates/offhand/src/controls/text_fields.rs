//! Putting text into a field or a document, and reading it back.

use std::ops::Range;

use offhand_core::{Action, Error, Input, Key, Result, States, Text, Traits, quote};

use super::keys::{editing, keys_on, press, replacing};
use super::office;
use crate::action::acting::Acting;
use crate::action::clipboard::BorrowedClipboard;
use crate::action::observe::{Observed, ReadBack};
use crate::context::Context;
use crate::guard::strategy::Strategy;
use crate::ipc::options::LONG_TIMEOUT;
use crate::text::lines::{PastEnd, chars_of_lines};
use crate::text::values::same_value;
use crate::tree::view::ElementRef;

/// Where a text goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// In place of all that is there, unless that is a document with content.
    Replace,
    /// In place of all that is there.
    Overwrite,
    Append,
    /// At the caret, in place of what is selected.
    Insert,
    /// In place of the lines from the first up to the second, which count from 0.
    Lines(usize, usize),
}

/// A text, and how it is to go in.
pub(crate) struct Typing<'a> {
    pub text: &'a str,
    pub mode: Mode,
    /// Whether it goes through the clipboard.
    pub paste: bool,
    /// Whether its lines are rows of a spreadsheet, although it has no tab.
    pub is_block: bool,
    /// Whether it is a stored secret.
    pub is_secret: bool,
}

impl Typing<'_> {
    fn replaces_all(&self) -> bool {
        matches!(self.mode, Mode::Replace | Mode::Overwrite)
    }

    /// Whether the text is simply a control's new value, which may then be set by any means.
    pub fn is_whole_value(&self) -> bool {
        self.replaces_all() && !self.paste && !self.is_secret
    }

    /// Whether the text may be neither shown nor remembered.
    pub fn is_hidden_in(&self, field: &ElementRef) -> bool {
        self.is_secret || field.is(States::SECRET)
    }

    /// Keeps the text on the clipboard until the result is dropped, if it is to be pasted.
    pub fn borrow_clipboard<'c>(&self, cx: &'c Context) -> Result<Option<BorrowedClipboard<'c>>> {
        if !self.paste {
            return Ok(None);
        }
        cx.clipboard_writer.borrow(self.text).map(Some)
    }
}

/// The characters that a text takes the place of. Lines that are replaced by nothing go with a line break.
fn place_of_lines(old: &Text, lines: &Range<usize>, text: &str) -> Result<Range<usize>> {
    let place = chars_of_lines(&old.content, lines, PastEnd::Refuse)?;
    Ok(if !text.is_empty() {
        place
    } else if place.end < old.length {
        place.start..place.end + 1
    } else {
        place.start.saturating_sub(1)..place.end
    })
}

/// The change that typing is to make to a field's text.
struct Edit<'a> {
    typed: &'a str,
    old: Text,
    /// The characters that it replaces.
    place: Range<usize>,
    /// All that the field is to hold.
    wanted: String,
    is_hidden: bool,
}

impl<'a> Edit<'a> {
    fn new(field: &ElementRef, old: Text, typing: &Typing<'a>) -> Result<Self> {
        let place = match typing.mode {
            Mode::Replace | Mode::Overwrite => 0..old.length,
            Mode::Append => old.length..old.length,
            Mode::Insert => old.selection.start.min(old.length)..old.selection.end.min(old.length),
            Mode::Lines(start, end) => place_of_lines(&old, &(start..end), typing.text)?,
        };
        let head = old.content.chars().take(place.start);
        let tail = old.content.chars().skip(place.end);
        let wanted = head.chain(typing.text.chars()).chain(tail).collect();
        Ok(Self { typed: typing.text, old, place, wanted, is_hidden: typing.is_hidden_in(field) })
    }

    fn read_back(&self, cx: &Context, field: &ElementRef, new: &Text) -> ReadBack {
        if field.has(Traits::HIDES_LENGTH) {
            return ReadBack::Unknown;
        }
        // A field that only offhand treats as secret can still be compared in full.
        if field.is(States::SECRET) && new.content.is_empty() {
            return self.read_back_length(new.length);
        }
        if new.content == self.wanted || !self.is_hidden && same_value(field, &new.content, &self.wanted) {
            return ReadBack::Holds;
        }
        let is_unchanged = new.content == self.old.content;
        // Neither a secret nor what the app has made of it is quoted.
        if self.is_hidden && is_unchanged {
            return ReadBack::Unchanged("as it was".into());
        }
        if self.is_hidden {
            return ReadBack::Other(format!("{} characters that differ from what was typed", new.length));
        }
        let shown = excerpt(&cx.privacy.mask(&new.content), &cx.privacy.mask(&self.wanted));
        if is_unchanged { ReadBack::Unchanged(shown) } else { ReadBack::Other(shown) }
    }

    /// Of a password only the length is told, which toolkits count in characters or in UTF-16 units.
    fn read_back_length(&self, length: usize) -> ReadBack {
        let kept = self.old.length - self.place.len();
        if length == kept + self.typed.chars().count() || length == kept + self.typed.encode_utf16().count() {
            ReadBack::Holds
        } else if length == self.old.length {
            ReadBack::Unchanged("as long as it was".into())
        } else {
            ReadBack::Other(format!("{length} characters long"))
        }
    }
}

/// Types into a field whose app does not tell its text, and leaves it, since nothing could be checked later.
pub(crate) fn set_unknown_text(
    cx: &Context,
    acting: &mut Acting,
    field: &ElementRef,
    typing: &Typing,
) -> Result<Observed> {
    let title = cx.presenter.element(field).title();
    let may_hold_document = field.has(Traits::MULTILINE) && typing.mode == Mode::Replace;
    if !typing.replaces_all() || may_hold_document || typing.text.contains(['\n', '\t']) {
        let message = format!("the app does not tell what {title} holds");
        return Err(Error::unsupported(message, "replace all of it by one line with --overwrite, or use `key`"));
    }
    let _borrowed = typing.borrow_clipboard(cx)?;
    acting.keeping_focus(|acting| {
        acting.send(&format!("type into {title}"), &[keys_on(field, keys_to_put(field, typing, None))])?;
        acting.leave(field, None)
    })?;
    acting.watch()
}

/// Types into a field, and reads it back.
pub(crate) fn set_text(cx: &Context, acting: &mut Acting, field: &ElementRef, typing: &Typing) -> Result<Observed> {
    let title = cx.presenter.element(field).title();
    if field.has(Traits::PARAGRAPHS) {
        cx.call.extend_deadline(LONG_TIMEOUT);
    }
    let old = cx.reader.unmasked_text(field.receiver())?;
    if typing.mode == Mode::Replace && field.has(Traits::MULTILINE) && !old.content.trim().is_empty() {
        let message = format!("{title} holds {} characters already", old.length);
        return Err(Error::invalid(message, "add --append, --insert (at the caret), --lines N-M or --overwrite"));
    }

    let edit = Edit::new(field, old, typing)?;
    let _borrowed = typing.borrow_clipboard(cx)?;
    acting.keeping_focus(|acting| {
        let place = if typing.replaces_all() { None } else { Some(edit.place.clone()) };
        send_text(cx, acting, field, typing, place)?;
        if !edit.is_hidden && !field.has(Traits::MULTILINE) && field.has(Traits::NEEDS_KEYS) {
            drop_completion(cx, acting, field, &format!("type into {title}"), &edit.wanted)?;
        }
        Ok(())
    })?;

    let mut last_content = String::new();
    let observed = acting.verify(field, |now| {
        let new = cx.reader.unmasked_text(field.receiver())?;
        last_content.clone_from(&new.content);
        Ok(edit.read_back(cx, now, &new))
    });
    if observed.is_err() && typing.is_secret && field.has(Traits::MULTILINE) {
        hide_new_lines(cx, &edit.old.content, &last_content);
    }
    if observed.is_ok() && !typing.is_secret && typing.replaces_all() {
        cx.privacy.unhide_field(field);
    }

    match observed.as_ref().ok().and_then(|observed| observed.view.get(&field.id)) {
        Some(now) if edit.is_hidden || now.is(States::SECRET) => acting.note_edit(&now, None)?,
        Some(now) => acting.note_edit(&now, Some(&edit.wanted))?,
        None => cx.edits.forget(&field.view),
    }
    observed
}

/// Masks what an app has made of a secret, which the secret's own mask would miss.
fn hide_new_lines(cx: &Context, old: &str, new: &str) {
    for line in new.lines().filter(|line| !old.contains(line)) {
        cx.privacy.hide(line);
    }
}

/// Sends the text in place of these characters, or of all.
fn send_text(
    cx: &Context,
    acting: &mut Acting,
    field: &ElementRef,
    typing: &Typing,
    place: Option<Range<usize>>,
) -> Result<()> {
    let what = format!("type into {}", cx.presenter.element(field).title());
    let text = typing.text;
    if typing.paste {
        let keys = keys_to_put(field, typing, place);
        return acting.send(&what, &[keys_on(field, keys)]);
    }
    if field.has(Traits::PARAGRAPHS) {
        return office::write_paragraphs(cx, acting, field, text, place);
    }
    if field.has(Traits::MULTILINE) && field.has(Traits::NEEDS_KEYS) && !field.has(Traits::WEB) {
        return write_lines(acting, field, &what, text, &place.unwrap_or(0..field.length));
    }

    let action = match &place {
        None => Some(Action::SetText(text.to_owned())),
        Some(place) if place.is_empty() => Some(Action::InsertText { at: place.start, text: text.to_owned() }),
        Some(_) => None,
    };
    let mut strategies = Vec::new();
    if let Some(action) = action {
        strategies.push(Strategy::Semantic(field.receiver().clone(), action));
    }
    strategies.push(keys_on(field, keys_to_put(field, typing, place)));
    acting.send(&what, &strategies)
}

/// The keys that type or paste the text in place of these characters, or of all.
fn keys_to_put(field: &ElementRef, typing: &Typing, place: Option<Range<usize>>) -> Vec<Input> {
    let typed = if typing.paste { editing(field, Key::Char('v')) } else { Input::Text(typing.text.to_owned()) };
    let Some(place) = place else { return replacing(field, typed) };
    if place.is_empty() && place.start == field.length {
        let to_end = editing(field, if field.has(Traits::SUPER_EDITS) { Key::Down } else { Key::End });
        return vec![to_end, typed];
    }
    let only_erases = !place.is_empty() && typing.text.is_empty();
    let select = Input::Select(field.receiver().clone(), place);
    vec![select, if only_erases { press(Key::Backspace) } else { typed }]
}

/// A value for an error, cut to where it starts to differ if it is long.
fn excerpt(found: &str, wanted: &str) -> String {
    let length = found.chars().count();
    if length <= 200 {
        return quote(found);
    }
    let same = found.chars().zip(wanted.chars()).take_while(|(a, b)| a == b).count();
    let start = same.saturating_sub(40);
    let part: String = found.chars().skip(start).take(120).collect();
    format!("{length} characters, from character {} on {}", start + 1, quote(&part))
}

/// Puts text with lines in place of these characters. Keys would be slow, and an editor would indent and pair them, so
/// the text is inserted whole, but for its last letter or digit. That is typed, so that the app hears of an edit.
fn write_lines(acting: &mut Acting, field: &ElementRef, what: &str, text: &str, place: &Range<usize>) -> Result<()> {
    let node = field.receiver();
    let clear = if place.is_empty() {
        vec![Input::Select(node.clone(), place.clone())]
    } else if place.len() == field.length {
        vec![editing(field, Key::Char('a')), press(Key::Backspace)]
    } else {
        // Some editors leave the caret where it was when a selection is made for them.
        let caret = Input::Select(node.clone(), place.start..place.start);
        vec![Input::Select(node.clone(), place.clone()), press(Key::Backspace), caret]
    };
    acting.send(what, &[keys_on(field, clear)])?;
    let last = |is_key: fn(char) -> bool| text.rmatch_indices(is_key).next();
    let split = last(|c| c.is_ascii_alphanumeric()).or_else(|| last(|c| c.is_alphanumeric() && c.len_utf16() == 1));
    let (start, typed) = split.unwrap_or((text.len(), ""));
    let head = &text[..start];
    let tail = &text[start + typed.len()..];
    let body = format!("{head}{tail}");
    if !body.is_empty() && !acting.try_action(node, &Action::InsertText { at: place.start, text: body })? {
        return acting.send(what, &[keys_on(field, [Input::Text(text.into())])]);
    }
    let caret = |after: &str| {
        let offset = place.start + after.chars().count();
        Input::Select(node.clone(), offset..offset)
    };
    acting.send(what, &[keys_on(field, [caret(head), Input::Text(typed.into()), caret(text)])])
}

/// Drops what an app has put, selected, after the typed text to complete it.
fn drop_completion(cx: &Context, acting: &mut Acting, field: &ElementRef, what: &str, wanted: &str) -> Result<()> {
    if acting.peek()?.get(&field.id).is_none_or(|now| now.length <= wanted.chars().count()) {
        return Ok(());
    }
    let now = cx.reader.unmasked_text(field.receiver())?;
    if now.selection == (wanted.chars().count()..now.length) {
        acting.send(what, &[keys_on(field, [press(Key::Delete)])])?;
    }
    Ok(())
}
