//! The flow that the lines of a recording make.

use offhand_core::{Error, Result, Role, escape, quote};

use super::draft::Password;
use super::line::{Line, Place};
use super::variables::{conceal_passwords, has_password, in_case, insert_variables};
use crate::behaviour::ArgumentKind;
use crate::text::flow_format::{HEADING, Settings, VERSION};
use crate::text::patterns::lasting_pattern;
use crate::text::shell_words;

/// A selector for a window or dialog, without the `varying` values, which will differ next time.
pub(super) fn place_selector(place: &Place, varying: &[String]) -> String {
    let title = lasting_pattern(&place.title, varying);
    let is_usable =
        place.role == Role::Dialog && title.contains(char::is_alphabetic) && !title.contains(['"', '>', '[', '#']);
    format!("{}:{}", place.role.name(), if is_usable { title.as_str() } else { "" })
}

/// Takes a line's passwords out, and adds what a reader has to know of its values.
fn finish_line(mut line: Line, passwords: &[Password]) -> Line {
    let had_password = conceal_passwords(&mut line, passwords);
    if let Some(case) = line.case {
        for text in line.values_of(ArgumentKind::TypedText) {
            *text = in_case(case, text);
        }
    } else if line.is_altered {
        let remark = "The app altered this value. A row stops here unless it has the value as the app keeps it.";
        line.remarks.push(remark.into());
    }
    if had_password {
        line.remarks.push("A password is left out here. Give it with --set.".into());
    }
    line
}

/// A line with the comments above it.
fn write_line(line: &Line) -> String {
    let comments = line.remarks.iter().map(|remark| format!("# {}\n", escape(remark).replace("\\\\", "\\")));
    comments.chain(line.command.as_ref().map(|command| command.write(&line.shared) + "\n")).collect()
}

/// The text of a flow.
pub(crate) struct Script {
    pub text: String,
    /// How many of its lines are commands.
    pub steps: usize,
    /// Its lines, each with the selector of its own place.
    pub(super) lines: Vec<(Line, Option<String>)>,
    /// The values of `--set` that have no password in them.
    pub(super) values: Vec<(String, String)>,
}

/// The flow of these lines. `passwords` and `set` are values to write as variables.
pub(super) fn flow(lines: Vec<Line>, passwords: &[Password], set: &Settings, typed: &[String]) -> Result<Script> {
    let steps = lines.iter().filter(|line| line.command.is_some()).count();
    let mut varying: Vec<String> = set.iter().map(|(_, value)| (*value).to_owned()).collect();
    varying.extend(passwords.iter().map(|password| password.value.clone()));
    varying.extend_from_slice(typed);

    let mut flow = format!("{HEADING}{VERSION}\n");
    let mut used = Vec::new();
    let mut last_place = None;
    let mut finished = Vec::new();
    for mut line in lines {
        let place = line.place.as_ref().map(|place| place_selector(place, &varying));
        if line.command.is_some()
            && let Some(place) = &place
            && last_place.as_ref() != Some(place)
        {
            flow += &format!("in {}\n", shell_words::quoted(place));
            last_place = Some(place.clone());
        }
        used.extend(insert_variables(&mut line, set));
        let line = finish_line(line, passwords);
        flow += &write_line(&line);
        finished.push((line, place));
    }
    let public = set.iter().filter(|(_, value)| !has_password(value, passwords));
    let values = public.map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
    match set.iter().find(|(name, _)| !used.contains(name)) {
        Some((name, value)) => Err(Error::invalid(
            format!("no step has exactly {} for {name}, or another name has that value too", quote(value)),
            "the recording goes on; stop it with the value as it was typed",
        )),
        None => Ok(Script { text: flow, steps, lines: finished, values }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::commands::lookup;

    fn line(command: &str, args: serde_json::Value) -> Line {
        Line::new(lookup(command).unwrap().command_line(&args))
    }

    #[test]
    fn a_value_is_replaced_in_typed_text_and_never_in_an_address() {
        let lines = vec![line("type", json!({"target": "cell:C2", "text": "code C2, not C22"}))];
        let Script { text, .. } = flow(lines, &[], &[("code", "C2")], &[]).unwrap();
        assert_eq!(text.lines().last(), Some("type cell:C2 'code '${code}', not C22'"));
    }

    #[test]
    fn a_password_is_nowhere_in_the_clear() {
        let lines = vec![
            line("launch", json!({"app": "erp", "args": ["--login=ada:hunter2"]})),
            line("type", json!({"target": "Name", "text": "Ada 12"})),
            line("click", json!({"target": "row:Ada 12 > Edit"})),
            line("type", json!({"target": "Again", "text": "12"})),
        ];
        let passwords = [("PASSWORD", "hunter2"), ("PIN", "12")]
            .map(|(name, value)| Password { name: name.into(), value: value.into() });
        let Script { text, steps, .. } = flow(lines, &passwords, &[("name", "Ada 12")], &[]).unwrap();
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
