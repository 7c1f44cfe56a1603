//! `type`: putting text or a number into a field, and reading it back.

use std::sync::Arc;

use clap::Args;
use offhand_core::{Action, Chord, Error, Input, Key, Modifiers, Result, Role, States, Traits, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ways::{keys_on, press};
use super::{Class, Define, choose, office, sighted};
use crate::client::Link;
use crate::engine::view::{At, View};
use crate::engine::{Acting, Check, Context, Effect, Search, Way};
use crate::{Acted, files};

/// The most text that one call types.
const MOST_BYTES: usize = 1 << 20;

/// Replace a field's content with text, set a number or pick an option, and read it back
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Type {
    /// A ref such as e12, or a selector such as textbox:Name
    pub target: String,
    /// The text
    #[arg(required_unless_present_any = ["stdin", "secret"], allow_negative_numbers = true)]
    pub text: Option<String>,
    /// Add it at the end of what is there
    #[arg(long, group = "mode")]
    #[serde(default)]
    pub append: bool,
    /// Add it at the caret
    #[arg(long, group = "mode")]
    #[serde(default)]
    pub insert: bool,
    /// Replace a document that has content
    #[arg(long, group = "mode")]
    #[serde(default)]
    pub overwrite: bool,
    /// Press Enter afterwards
    #[arg(long)]
    #[serde(default)]
    pub submit: bool,
    /// Go through the clipboard, which is put back afterwards
    #[arg(long, conflicts_with = "secret")]
    #[serde(default)]
    pub paste: bool,
    /// Type the secret of this name, which you never see
    #[arg(long, value_name = "NAME", conflicts_with_all = ["text", "stdin"])]
    pub secret: Option<String>,
    /// Take the text from standard input
    #[arg(long, conflicts_with = "text")]
    #[serde(default)]
    #[schemars(skip)]
    pub stdin: bool,
}

impl Type {
    /// Replaces this target's content with this text.
    pub fn new(target: impl Into<String>, text: impl Into<String>) -> Self {
        Self { target: target.into(), text: Some(text.into()), ..Self::default() }
    }
}

/// A shortcut for editing, as this field takes it.
fn editing(at: &At, key: Key) -> Input {
    press(Chord { modifiers: if at.has(Traits::SUPER_EDITS) { Modifiers::SUPER } else { Modifiers::CTRL }, key })
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether an element that says `text` has the value `wanted`. Numbers are compared as numbers.
pub(super) fn same_value(at: &At, text: &str, wanted: &str) -> bool {
    let near = |(own, wanted): (f64, f64)| (own - wanted).abs() <= 1e-6 * wanted.abs().clamp(1.0, 100.0);
    text == wanted || at.number.zip(number(wanted)).is_some_and(near)
}

/// A value for an error, cut to where it starts to differ if it is long.
fn excerpt(found: &str, wanted: &str) -> String {
    let same = found.chars().zip(wanted.chars()).take_while(|(a, b)| a == b).count();
    let (start, length) = (same.saturating_sub(40), found.chars().count());
    match length {
        0..=200 => quote(found),
        _ => format!(
            "{length} characters, from character {} on {}",
            start + 1,
            quote(&found.chars().skip(start).take(120).collect::<String>())
        ),
    }
}

impl Type {
    /// The text as this element takes it.
    fn text_for(&self, cx: &Context, at: &At) -> Result<String> {
        let secret = self.secret.as_ref().map(|name| cx.secret_for(name, at)).transpose()?;
        let mut text =
            secret.as_deref().or(self.text.as_deref()).unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n");
        if !at.has(Traits::MULTILINE) && !office::is_sheet_cell(at) {
            // The line break that `echo` adds is not part of the value.
            if self.stdin && text.ends_with('\n') {
                text.pop();
            }
            if text.contains('\n') {
                return Err(Error::invalid(
                    "the text has a line break, and the field holds one line",
                    "leave it out; --submit presses Enter",
                ));
            }
        }
        Ok(text)
    }

    fn set_number(cx: &Context, acting: &mut Acting, at: &At, text: &str, wanted: f64) -> Result<(Effect, Arc<View>)> {
        let mut ways = vec![Way::Semantic(at.id.clone(), Action::SetNumber(wanted))];
        // A part of a page's date field takes only digits, one by one.
        if at.role == Role::SpinButton && at.has(Traits::ORDERED) && !at.has(Traits::EDITABLE) {
            ways = vec![keys_on(at, [press(Key::Backspace), Input::Text(text.to_owned())])];
        } else if at.role == Role::SpinButton {
            ways.push(keys_on(at, [editing(at, Key::Char('a')), Input::Text(text.to_owned()), press(Key::Tab)]));
        }
        acting.send(&format!("set {}", cx.element(at).title()), &ways)?;
        acting.verify(at, |now| {
            // A field that rounds may keep more digits inside than it shows or hands to the app.
            let shown = number(now.text())
                .filter(|_| now.role == Role::SpinButton)
                .is_none_or(|shown| (shown - wanted).abs() < 1e-6);
            Ok(match same_value(now, now.text(), text) && shown {
                true => Check::Holds,
                false if now.value == at.value => Check::Unchanged(quote(now.text())),
                false => Check::Other(quote(now.text())),
            })
        })
    }

    fn set_text(&self, cx: &Context, acting: &mut Acting, at: &At, text: &str) -> Result<(Effect, Arc<View>)> {
        let (title, node) = (cx.element(at).title(), at.receiver());
        if at.has(Traits::PARAGRAPHS) {
            cx.allow(super::LONG);
        }
        let old = cx.unmasked_text(node)?;
        let replaces = !self.append && !self.insert;
        if replaces && !self.overwrite && at.has(Traits::MULTILINE) && !old.content.trim().is_empty() {
            let message = format!("{title} holds {} characters already", old.length);
            return Err(Error::invalid(message, "add --append, --insert (at the caret) or --overwrite"));
        }
        let typed = if self.paste { editing(at, Key::Char('v')) } else { Input::Text(text.to_owned()) };
        let split = if self.append { old.length } else { old.selection.end.min(old.length) };
        let (wanted, ways) = if replaces {
            let keys = [editing(at, Key::Char('a')), if text.is_empty() { press(Key::Backspace) } else { typed }];
            (text.to_owned(), [Way::Semantic(node.clone(), Action::SetText(text.to_owned())), keys_on(at, keys)])
        } else {
            // Typing over a selection would lose it, so the caret is placed first.
            let to_end = editing(at, if at.has(Traits::SUPER_EDITS) { Key::Down } else { Key::End });
            let keys = if split == old.length {
                vec![to_end, typed]
            } else {
                vec![Input::Select(node.clone(), split..split), typed]
            };
            let chars = old.content.chars();
            let wanted = chars.clone().take(split).chain(text.chars()).chain(chars.skip(split)).collect();
            (
                wanted,
                [
                    Way::Semantic(node.clone(), Action::InsertText { at: split, text: text.to_owned() }),
                    keys_on(at, keys),
                ],
            )
        };
        let _borrowed = self.paste.then(|| cx.borrow_clipboard(text)).transpose()?;
        match at.has(Traits::PARAGRAPHS) && !self.paste {
            true => office::write_paragraphs(cx, acting, at, text, (!replaces).then_some(split))?,
            false => acting.send(&format!("type into {title}"), &ways[usize::from(self.paste)..])?,
        }
        let hidden = self.secret.is_some() || at.is(States::SECRET);
        let kept = if replaces { 0 } else { old.length };
        let shown = |found: &str| excerpt(&cx.mask(found), &cx.mask(&wanted));
        let mut last = String::new();
        let seen = acting.verify(at, |now| {
            let new = cx.unmasked_text(node)?;
            last.clone_from(&new.content);
            // A field that only offhand treats as secret can still be compared in full.
            Ok(match now.is(States::SECRET) && new.content.is_empty() {
                // Toolkits count a password in characters or in UTF-16 units.
                true if [text.chars().count(), text.encode_utf16().count()]
                    .iter()
                    .any(|added| new.length == kept + added) =>
                {
                    Check::Holds
                }
                true if new.length == old.length => Check::Unchanged("as long as it was".into()),
                true => Check::Other(format!("{} characters long", new.length)),
                false if new.content == wanted => Check::Holds,
                // A page keeps spaces from collapsing that way.
                false
                    if now.has(Traits::ORDERED)
                        && new.content.replace('\u{a0}', " ") == wanted.replace('\u{a0}', " ") =>
                {
                    Check::Holds
                }
                // Neither a secret nor what the app has made of it is quoted.
                false if hidden && new.content == old.content => Check::Unchanged("as it was".into()),
                false if hidden => Check::Other(format!("{} characters that differ from what was typed", new.length)),
                false if new.content == old.content => Check::Unchanged(shown(&new.content)),
                false => Check::Other(shown(&new.content)),
            })
        });
        match (&self.secret, &seen) {
            (Some(_), Err(_)) if last != old.content && at.has(Traits::MULTILINE) => {
                last.lines().filter(|line| !old.content.contains(line)).for_each(|line| cx.hide(line))
            }
            (None, Ok(_)) if replaces => cx.unhide_field(at),
            _ => {}
        }
        seen
    }
}

impl Define for Type {
    const CLASS: Class = Class::Act;
    const EXAMPLES: &[&str] = &[
        "type Customer 'Ada Lovelace'",
        "type Quantity 3",
        "type e5 'One more line' --append",
        "type Search cats --submit",
    ];

    fn call(mut self, link: &Link) -> Result<Acted> {
        if self.stdin && self.text.is_none() {
            self.text = Some(files::read_text(std::io::stdin().lock(), "standard input", MOST_BYTES)?);
        }
        link.exchange(&self, true)
    }

    fn check(&self) -> Result<()> {
        let Some(text) = self.text.as_deref().or((self.stdin || self.secret.is_some()).then_some("")) else {
            return Err(Error::invalid("there is no text to type", "give it after the target; \"\" empties a field"));
        };
        if self.paste && self.secret.is_some() {
            return Err(Error::invalid("a secret is never put on the clipboard", "leave out --paste"));
        }
        if text.len() > MOST_BYTES {
            return Err(Error::invalid("the text has over a megabyte", "type it in parts, with --append"));
        }
        if text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t')) {
            return Err(Error::invalid("the text has a control character", "leave it out; `key` presses keys"));
        }
        if [self.append, self.insert, self.overwrite].iter().filter(|mode| **mode).count() > 1 {
            return Err(Error::invalid("append, insert and overwrite exclude each other", "give one of them"));
        }
        Ok(())
    }

    fn run(&self, cx: &Context) -> Result<Acted> {
        let length = self.text.as_deref().unwrap_or_default().chars().count();
        cx.note_detail(
            self.secret.as_ref().map_or(format!("{length} characters"), |name| format!("the secret {name}")),
        );
        let writable = |at: &At| at.has(Traits::EDITABLE) && at.has(Traits::TEXT);
        let suits = |at: &At| {
            writable(at)
                || at.sight.is_some() && at.role.is_field()
                || matches!(at.role, Role::SpinButton | Role::Slider | Role::ComboBox)
                || office::is_sheet_cell(at)
        };
        let mut search = Search::new(&self.target, &suits)?;
        let (mut acting, at) = cx.begin(&mut search)?;
        // A cell may have its field inside.
        let at = at.descendants().find(|inner| at.role == Role::Cell && inner.role.is_field()).unwrap_or(at);
        let (title, text) = (cx.element(&at).title(), self.text_for(cx, &at)?);
        (self.secret.is_none() && !at.is(States::SECRET)).then(|| cx.note_typed(&text));
        // A page's empty number field has no number to set.
        let empty = at.has(Traits::ORDERED) && at.has(Traits::EDITABLE) && at.value.as_deref() == Some("");
        let counted = at.number.is_some() && self.secret.is_none() && !self.paste && !empty;
        let mut seen = match number(&text).filter(|_| counted && !self.append && !self.insert) {
            _ if at.sight.is_some() && at.role != Role::ComboBox => {
                sighted::type_into(cx, &mut acting, &at, self, &text)?
            }
            _ if at.role == Role::Cell && (office::is_sheet_cell(&at) || at.has(Traits::EDITABLE)) => {
                if self.append || self.insert || self.paste || self.secret.is_some() {
                    return Err(Error::invalid(
                        "a cell is typed whole",
                        "leave out --append, --insert, --paste and --secret",
                    ));
                }
                office::type_cell(cx, &mut acting, &at, &text)?
            }
            Some(wanted) => Self::set_number(cx, &mut acting, &at, &text, wanted)?,
            None if at.role == Role::Slider
                || counted && number(at.text()).is_some() && !text.is_empty() && !self.append && !self.insert =>
            {
                return Err(Error::invalid(
                    format!("{title} takes a number"),
                    "write it with digits and a point, like 12.5",
                ));
            }
            None if writable(&at) || at.role == Role::SpinButton => self.set_text(cx, &mut acting, &at, &text)?,
            None if at.role == Role::ComboBox && self.secret.is_none() => {
                choose::pick_option(cx, &mut acting, &at, &text)?
            }
            None if at.is(States::READONLY) => {
                return Err(Error::new(
                    offhand_core::Code::NotActionable,
                    format!("{title} is read-only"),
                    "do first what the app needs to unlock it",
                ));
            }
            None => {
                return Err(Error::unsupported(
                    format!("{title} takes no text"),
                    "name a field; `snapshot -i` lists them",
                ));
            }
        };
        if self.submit {
            let ways = [Way::Semantic(at.receiver().clone(), Action::Submit), keys_on(&at, [press(Key::Enter)])];
            acting.send(&format!("press Enter in {title} after typing"), &ways)?;
            seen.1 = acting.watch_after(&seen.1)?.1;
        }
        Ok(acting.report("typed into", &at, seen))
    }
}
