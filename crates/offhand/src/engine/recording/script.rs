//! The lines of a recording, and the flow that they make.

use std::time::Duration;

use offhand_core::{Error, Result, Role, escape, quote};
use serde_json::Value;

use crate::commands::Entry;
use crate::engine::selector::split_path;
use crate::flow::words::{self, MARK};
use crate::flow::{HEADING, TARGETS, VERSION, plan::Variables};

/// A shorter password is looked for only as a whole value, since it is a part of too many.
const SHORTEST_PART: usize = 4;
/// The arguments that hold what an agent has made up, and no word of offhand's.
const FREE: &[&str] =
    &["target", "on", "from", "to", "text", "option", "value", "gone", "title", "expression", "args", "path"];

#[derive(Clone)]
pub(super) struct Line {
    pub entry: &'static Entry,
    pub args: Value,
    /// `--app`, `--window` and `--timeout`.
    pub shared: Vec<(&'static str, String)>,
    /// What a reader has to know, as a comment above it.
    pub remarks: Vec<String>,
    /// If this is set it cannot be replayed, and only its remarks are written.
    pub left_out: bool,
}

impl Line {
    pub fn new(entry: &'static Entry, args: Value) -> Self {
        Self { entry, args, shared: Vec::new(), remarks: Vec::new(), left_out: false }
    }

    pub fn allow(&mut self, time: Duration) {
        self.shared.push(("timeout", format!("{}s", time.as_secs_f64().ceil())));
    }

    /// Its values that are free text.
    pub fn texts(&mut self) -> Vec<&mut String> {
        let own = self.args.as_object_mut().into_iter().flatten().filter(|(name, _)| FREE.contains(&name.as_str()));
        let values = own.flat_map(|(_, value)| match value {
            Value::Array(items) => items.iter_mut().collect(),
            one => vec![one],
        });
        let texts = values.filter_map(|value| if let Value::String(text) = value { Some(text) } else { None });
        texts.chain(self.shared.iter_mut().filter(|(flag, _)| *flag == "window").map(|(_, title)| title)).collect()
    }
}

/// Puts a variable in the place of a password, and leaves the variables that are there alone.
fn conceal(text: &str, password: &str, name: &str) -> String {
    let conceal =
        |(index, part): (usize, &str)| match index % 2 == 0 && (part == password || password.len() >= SHORTEST_PART) {
            true => part.replace(password, &words::variable(name)),
            false => part.to_owned(),
        };
    text.split(MARK).enumerate().map(conceal).collect::<Vec<_>>().join("\0")
}

/// The selector with a variable for each name in it that is this value, if there is one.
fn with_variable(selector: &str, value: &str, name: &str) -> Option<String> {
    let steps = split_path(selector).into_iter().map(|step| {
        let role = step.split_once(':').filter(|(role, _)| Role::from_name(role).is_some());
        let (role, own) = step.split_at(role.map_or(0, |(role, _)| role.len() + 1));
        match (own == value || own == quote(value), role) {
            (true, "") => format!("\"{}\"", words::variable(name)),
            (true, _) => format!("{role}{}", words::variable(name)),
            _ => step.to_owned(),
        }
    });
    Some(steps.collect::<Vec<_>>().join(" > ")).filter(|new| new != selector && !value.is_empty())
}

/// The flow and its number of steps. `passwords` and `set` are values to write as variables.
pub(super) fn flow(mut lines: Vec<Line>, passwords: &[(String, String)], set: &Variables) -> Result<(String, usize)> {
    let (mut flow, mut unused) = (format!("{HEADING}{VERSION}\n"), set.to_vec());
    for line in &mut lines {
        let mut concealed = false;
        for (field, (name, value)) in TARGETS.iter().flat_map(|field| set.iter().map(move |pair| (field, pair))) {
            if let Some(new) = line.args[field].as_str().and_then(|selector| with_variable(selector, value, name)) {
                unused.retain(|(own, _)| own != name);
                line.args[field] = new.into();
            }
        }
        for text in line.texts() {
            if let Some((name, _)) = set.iter().find(|(_, value)| value == text) {
                unused.retain(|(own, _)| own != name);
                *text = words::variable(name);
            }
            for (name, password) in passwords.iter().filter(|(_, password)| !password.is_empty()) {
                let new = conceal(text, password, name);
                concealed |= new != std::mem::replace(text, new.clone());
            }
        }
        line.remarks.extend(concealed.then(|| "A password is left out here. Give it with --set.".to_owned()));
        flow.extend(line.remarks.iter().map(|remark| format!("# {}\n", escape(remark).replace("\\\\", "\\"))));
        flow.extend((!line.left_out).then(|| words::line(line.entry, &line.args, &line.shared) + "\n"));
    }
    match unused.first() {
        Some((name, value)) => Err(Error::invalid(
            format!("no step has exactly {} for {name}, or another name has that value too", quote(value)),
            "the recording goes on; stop it with the value as it was typed",
        )),
        None => Ok((flow, lines.iter().filter(|line| !line.left_out).count())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_password_is_nowhere_in_the_clear() {
        let line = |name, args| Line::new(crate::commands::lookup(name).unwrap(), args);
        let lines = vec![
            line("launch", json!({"app": "erp", "args": ["--login=ada:hunter2"]})),
            line("type", json!({"target": "Name", "text": "Ada 12"})),
            line("click", json!({"target": "row:Ada 12 > Edit"})),
            line("type", json!({"target": "Again", "text": "12"})),
        ];
        let passwords = [("PASSWORD".into(), "hunter2".into()), ("PIN".into(), "12".into())];
        let (text, steps) = flow(lines, &passwords, &[("name", "Ada 12")]).unwrap();
        let lines: Vec<&str> = text.lines().filter(|line| !line.starts_with('#')).collect();
        assert_eq!(
            lines,
            [
                "launch erp -- --login=ada:${PASSWORD}",
                "type Name ${name}",
                "click row:${name}' > Edit'",
                "type Again ${PIN}"
            ]
        );
        assert_eq!(steps, 4);
    }
}
