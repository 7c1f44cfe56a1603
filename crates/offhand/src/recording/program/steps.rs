//! The library's own method for a command, where it has one for these arguments.

use offhand_core::Role;

use super::locators::{last_role, locator};
use super::syntax::Expr;
use crate::recording::command_line::{Argument, CommandLine, Shape};

/// A command's arguments by their fields.
#[derive(Clone)]
pub(super) struct Step<'a> {
    pub command: &'static str,
    arguments: Vec<&'a Argument>,
}

impl<'a> Step<'a> {
    pub fn of(line: &'a CommandLine) -> Self {
        Self { command: line.command, arguments: line.arguments.iter().collect() }
    }

    pub fn get(&self, field: &str) -> Option<&'a str> {
        self.arguments.iter().find(|argument| argument.field == field).map(|argument| argument.value.as_str())
    }

    pub fn has_only(&self, fields: &[&str]) -> bool {
        self.arguments.iter().all(|argument| fields.contains(&argument.field.as_str()))
    }

    pub fn without(&self, field: &str) -> Self {
        let arguments = self.arguments.iter().copied().filter(|argument| argument.field != field).collect();
        Self { arguments, ..*self }
    }

    pub fn items(&self, field: &str) -> Vec<Expr> {
        let own = self.arguments.iter().filter(|argument| argument.field == field);
        own.map(|argument| Expr::text(&argument.value)).collect()
    }

    fn value(&self, field: &str) -> Option<Expr> {
        let argument = self.arguments.iter().find(|argument| argument.field == field)?;
        Some(match argument.shape {
            Shape::Text => Expr::text(&argument.value),
            Shape::Number => Expr::Number(argument.value.clone()),
            Shape::Switch => Expr::True,
            Shape::Item => Expr::List(self.items(field)),
        })
    }

    fn named(&self, fields: &[&str]) -> Vec<(String, Expr)> {
        fields.iter().filter_map(|field| Some(((*field).to_owned(), self.value(field)?))).collect()
    }

    /// The selector of what it acts on or reads.
    pub fn target(&self) -> Option<&'a str> {
        self.get("target").or_else(|| self.get("on"))
    }

    /// As it is in the command table, which serves for any arguments.
    pub fn as_command(&self, owner: Expr) -> Expr {
        let mut fields: Vec<&str> = self.arguments.iter().map(|argument| argument.field.as_str()).collect();
        fields.dedup();
        owner.property("commands").method(self.command, []).with(self.named(&fields))
    }

    /// As a method of a locator in this window or dialog.
    pub fn as_method(&self, container: Expr) -> Option<Expr> {
        if self.command == "key" && self.has_only(&["keys", "on"]) {
            let keys = self.items("keys");
            let keys = if keys.len() == 1 { keys } else { vec![Expr::Spread(keys)] };
            let subject = self.target().map_or(container.clone(), |target| locator(container, target, true));
            return Some(subject.method("press", keys));
        }
        let selector = self.target()?;
        let is_field = !matches!(self.command, "click" | "hover" | "do");
        let target = locator(container, selector, is_field);
        let with_only = |fields: &[&str]| self.without("target").has_only(fields);
        match self.command {
            "click" if with_only(&["at", "button", "count"]) => self.click(target),
            "type" if with_only(&["text", "append", "overwrite", "submit"]) => {
                Some(target.method("fill", [self.value("text")?]).with(self.named(&["append", "overwrite", "submit"])))
            }
            "type" if with_only(&["secret", "submit"]) => {
                Some(target.method("fill_secret", [self.value("secret")?]).with(self.named(&["submit"])))
            }
            "select" if with_only(&[]) => Some(target.method("select", [])),
            "select" if with_only(&["option"]) => Some(target.method("select_option", self.value("option"))),
            "check" | "uncheck" | "hover" if with_only(&[]) => Some(target.method(self.command, [])),
            "do" => {
                let mut methods = ["check", "uncheck", "expand", "collapse", "focus"].into_iter();
                Some(target.method(methods.find(|method| self.get("action") == Some(method))?, []))
            }
            "read" if with_only(&[]) && last_role(selector) == Some(Role::Table) => Some(target.method("records", [])),
            "read" if with_only(&[]) => Some(target.method("inner_text", [])),
            _ => None,
        }
    }

    fn click(&self, target: Expr) -> Option<Expr> {
        let mut options = self.named(&["button"]);
        if let Some(point) = self.get("at") {
            let (x, y) = point.split_once(',')?;
            let number = |text: &str| text.trim().parse::<i32>().ok().map(|number| Expr::Number(number.to_string()));
            options.push(("position".into(), Expr::Map(vec![("x".into(), number(x)?), ("y".into(), number(y)?)])));
        }
        if self.get("count") == Some("2") && self.get("button").is_none() {
            return Some(target.method("dblclick", []).with(options));
        }
        options.extend(self.value("count").map(|count| ("click_count".into(), count)));
        Some(target.method("click", []).with(options))
    }

    /// An `expect` of a flow.
    pub fn as_proof(&self, window: &Expr) -> Expr {
        let selectors = [("target", "shows"), ("gone", "gone"), ("grown", "grown"), ("cleared", "cleared")];
        let locators = selectors.into_iter().filter_map(|(field, name)| {
            Some((name.to_owned(), locator(window.clone(), self.get(field)?, field != "gone")))
        });
        window.clone().method("prove", []).with(locators).with(self.named(&["value", "state", "text"]))
    }

    /// A `wait`, with an assertion for each condition.
    pub fn as_assertions(&self, window: &Expr) -> Option<Vec<Expr>> {
        // Without a role, what has to go may be any part of a text.
        let is_text_gone = self.get("gone").is_some_and(|gone| last_role(gone).is_none());
        if is_text_gone || !self.has_only(&["target", "text", "gone", "state", "value", "rows", "count"]) {
            return None;
        }
        let expect = |selector: Option<&str>| {
            let subject = selector.map_or(window.clone(), |selector| locator(window.clone(), selector, false));
            Expr::name("expect").call([subject])
        };
        let subject = expect(self.target());
        let mut assertions = Vec::new();
        if let Some(state) = self.get("state") {
            assertions.push(match state {
                "enabled" => subject.clone().method("to_be_enabled", []),
                "disabled" => subject.clone().method("to_be_disabled", []),
                "checked" => subject.clone().method("to_be_checked", []),
                _ => subject.clone().method("to_have_state", [Expr::text(state)]),
            });
        }
        let compared = [
            ("value", "to_have_value"),
            ("rows", "to_have_rows"),
            ("count", "to_have_count"),
            ("text", "to_contain_text"),
        ];
        for (field, method) in compared {
            assertions.extend(self.value(field).map(|value| subject.clone().method(method, [value])));
        }
        if assertions.is_empty() && self.target().is_some() {
            assertions.push(subject.method("to_be_visible", []));
        }
        // The new message may be showing still from the last time, so the old one has to go first.
        let gone = self.get("gone").map(|gone| expect(Some(gone)).method("to_be_hidden", []));
        Some(gone.into_iter().chain(assertions).collect())
    }
}
