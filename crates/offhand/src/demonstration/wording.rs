//! The step of a flow for a deed.

use offhand_core::{Button, Chord, Point, Role, Traits, quote};

use super::deed::{Deed, Value};
use crate::behaviour::ArgumentKind;
use crate::context::Context;
use crate::controls::lists::offers_choices;
use crate::controls::states::is_switch;
use crate::controls::typing::takes_typing;
use crate::recording::command_line::CommandLine;
use crate::recording::draft::{lasting_title, secret_name};
use crate::recording::transcript::{Setting, Step};
use crate::text::flow_format::MISSING;
use crate::text::shell_words::{MARK, variable};
use crate::tree::namer::{Among, Namer};
use crate::tree::view::ElementRef;

/// A command, or else why there is none.
type Worded = Result<CommandLine, &'static str>;

/// The comment that keeps a flow from running until somebody has settled it.
pub(super) fn missing(what: &str) -> String {
    format!("{MISSING} {what}. Write the step here, or delete this line.")
}

/// The element that a deed is aimed at.
pub(super) fn target_of(deed: &Deed) -> Option<&ElementRef> {
    match deed {
        Deed::Type(target, _)
        | Deed::Choose(target, _)
        | Deed::Select(target)
        | Deed::Tick(target, _)
        | Deed::Expand(target, _)
        | Deed::Click { target, .. }
        | Deed::Key(target, _)
        | Deed::Close(target) => Some(target),
        Deed::Menu(path) => path.first(),
        Deed::Missing(_) | Deed::LeftOut(_) => None,
    }
}

/// What a deed only sets.
pub(super) fn setting_of(deed: &Deed) -> Option<Setting> {
    Some(match deed {
        // What is added to a text depends on what was there.
        Deed::Type(text, _) if text.has(Traits::MULTILINE) => Setting::TextAfter(text.id.clone(), text.length),
        Deed::Type(control, _) | Deed::Choose(control, _) => Setting::Value(control.id.clone()),
        Deed::Tick(control, _) => Setting::Tick(control.id.clone()),
        Deed::Expand(item, _) => Setting::Expansion(item.id.clone()),
        Deed::Select(item) => Setting::Selection(item.parent.clone()),
        _ => return None,
    })
}

/// The names that stand for what is not written down. Each step has its own, since the values cannot be compared.
#[derive(Default)]
pub(super) struct HiddenValues {
    names: Vec<String>,
    /// How many names there were before the last step.
    count_before_last_step: usize,
}

impl HiddenValues {
    /// A step that takes the place of the last one frees its name.
    pub fn begin_step(&mut self, replaces_last: bool) {
        if replaces_last {
            self.names.truncate(self.count_before_last_step);
        }
        self.count_before_last_step = self.names.len();
    }

    fn name_for(&mut self, field: &ElementRef) -> String {
        let stem = secret_name(&field.name);
        let mut name = stem.clone();
        for number in 2.. {
            if !self.names.contains(&name) {
                break;
            }
            name = format!("{stem}_{number}");
        }
        self.names.push(name.clone());
        name
    }
}

pub(super) struct Writer<'a> {
    pub cx: &'a Context<'a>,
    /// The values so far, which no selector is to depend on.
    pub typed: &'a [String],
    pub hidden: &'a mut HiddenValues,
    pub remarks: Vec<String>,
}

impl Writer<'_> {
    pub fn step(mut self, deed: &Deed, target: &ElementRef) -> Step {
        let has_mark = |command: &CommandLine| {
            !matches!(deed, Deed::Type(..)) && command.arguments.iter().any(|argument| argument.value.contains(MARK))
        };
        let worded = self
            .command(deed)
            .and_then(|command| if has_mark(&command) { Err("a flow cannot hold its name") } else { Ok(command) });
        if let Err(why) = worded {
            self.remarks =
                vec![missing(&format!("what was done to the {} {}: {why}", target.role.name(), quote(&target.name)))];
        }
        Step { command: worded.ok(), remarks: self.remarks, target: target.clone(), sets: setting_of(deed) }
    }

    fn command(&mut self, deed: &Deed) -> Worded {
        match deed {
            Deed::Type(field, value) => self.type_into(field, value),
            Deed::Choose(combo, option) => Ok(self.aimed("select", combo, &offers_choices)?.with_value(
                "option",
                ArgumentKind::Value,
                option.clone(),
            )),
            Deed::Select(item) => self.aimed("select", item, &|element| element.row().is_some()),
            Deed::Tick(target, is_on) => self.aimed(if *is_on { "check" } else { "uncheck" }, target, &is_switch),
            Deed::Expand(item, is_open) => {
                let action = if *is_open { "expand" } else { "collapse" };
                Ok(self.aimed("do", item, &|_| true)?.with_value("action", ArgumentKind::Literal, action.into()))
            }
            Deed::Click { target, button, count, at } => self.click(target, *button, *count, *at),
            Deed::Menu(path) => {
                Ok(CommandLine::new("menu").with_value("path", ArgumentKind::MenuPath, menu_path(path)))
            }
            Deed::Key(receiver, chord) => self.key(receiver, *chord),
            Deed::Close(top) if top.name.is_empty() => Err("it was closed, and has no title"),
            Deed::Close(top) => {
                let title = lasting_title(self.cx.windows, top.window(), self.typed);
                let window = CommandLine::new("window").with_value("window", ArgumentKind::Text, title);
                Ok(window.with_value("op", ArgumentKind::Literal, "close".into()))
            }
            Deed::Missing(_) | Deed::LeftOut(_) => Err("it is not known"),
        }
    }

    fn selector(&mut self, element: &ElementRef, suits: &dyn Fn(&ElementRef) -> bool) -> Result<String, &'static str> {
        if element.masked != 0 && !element.role.is_field() {
            return Err("the profile masks its name");
        }
        let namer = Namer { element, suits, typed: self.typed };
        if let Some(selector) = namer.by_name() {
            return Ok(selector);
        }
        let by_place = namer.by_place(Among::Namesakes);
        let lacks_rows = |above: ElementRef| above.unread > 0 || above.has(Traits::PARTIAL);
        if !namer.is_unique(&by_place) || element.row().is_some() && element.ancestors().any(lacks_rows) {
            return Err("nothing tells it from its like");
        }
        self.remarks.push("This goes by position, and holds only while the order does.".into());
        Ok(by_place)
    }

    fn aimed(&mut self, command: &'static str, target: &ElementRef, suits: &dyn Fn(&ElementRef) -> bool) -> Worded {
        Ok(CommandLine::new(command).with_target(self.selector(target, suits)?))
    }

    fn type_into(&mut self, field: &ElementRef, value: &Value) -> Worded {
        let command = self.aimed("type", field, &takes_typing)?;
        let text = match value {
            Value::Unknown => return Err("its value could not be read"),
            Value::Secret => {
                let name = self.hidden.name_for(field);
                self.remarks.push(format!("Needs a secret: offhand secret set {name}"));
                return Ok(command.with_flag("secret", ArgumentKind::Literal, Some(name)));
            }
            Value::Text(text) if text.contains(MARK) => return Err("a flow cannot hold its value"),
            Value::Text(text) if self.cx.privacy.mask(text) == *text => text,
            Value::Text(_) | Value::Masked => {
                let name = self.hidden.name_for(field).to_lowercase();
                self.remarks.push(format!("This value is masked. Give it with --set {name}=VALUE."));
                return Ok(command.with_value("text", ArgumentKind::TypedText, variable(&name)));
            }
        };
        let old = field.value.as_deref().filter(|old| !old.is_empty() && field.has(Traits::MULTILINE));
        Ok(match old.map(|old| text.strip_prefix(old)) {
            None => command.with_value("text", ArgumentKind::TypedText, text.clone()),
            Some(Some(added)) => {
                command.with_value("text", ArgumentKind::TypedText, added.into()).with_switch("append")
            }
            Some(None) => command.with_value("text", ArgumentKind::TypedText, text.clone()).with_switch("overwrite"),
        })
    }

    fn click(&mut self, target: &ElementRef, button: Button, count: u8, at: Option<Point>) -> Worded {
        let suits = |element: &ElementRef| element.role.is_control() || element.role == Role::Menu;
        let offset = at.zip(target.bounds).map(|(at, own)| format!("{},{}", at.x - own.x, at.y - own.y));
        let button = (button != Button::Left).then(|| format!("{button:?}").to_lowercase());
        Ok(self
            .aimed("click", target, &suits)?
            .with_flag("at", ArgumentKind::Literal, offset)
            .with_flag("button", ArgumentKind::Literal, button)
            .with_number("count", Some(count).filter(|count| *count > 1)))
    }

    fn key(&mut self, receiver: &ElementRef, chord: Chord) -> Worded {
        let command = CommandLine::new("key").with_item("keys", ArgumentKind::Keys, chord.to_string());
        if receiver.is_top() {
            return Ok(command);
        }
        // The row that has the cursor has been selected by a step of its own.
        let list = receiver.row().and_then(|row| row.ancestors().find(|above| above.role.is_collection()));
        let receiver =
            list.as_ref().filter(|_| !receiver.role.is_field() && !receiver.is_sheet_cell()).unwrap_or(receiver);
        let on = self.selector(receiver, &|element| element.has(Traits::FOCUSABLE))?;
        Ok(command.with_flag("on", ArgumentKind::Target, Some(on)))
    }
}

fn menu_path(path: &[ElementRef]) -> String {
    let part =
        |entry: &ElementRef| if entry.name.contains(['>', '*', '"']) { quote(&entry.name) } else { entry.name.clone() };
    path.iter().map(part).collect::<Vec<_>>().join(" > ")
}
