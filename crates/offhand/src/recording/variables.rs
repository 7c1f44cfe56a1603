//! Putting variables in the place of values and passwords. In a text, a variable's name stands between two marks.

use std::ops::Range;

use offhand_core::{Role, quote};

use super::draft::Password;
use super::line::{Case, Line};
use crate::behaviour::ArgumentKind;
use crate::text::flow_format::Settings;
use crate::text::shell_words::{self, MARK};
use crate::tree::selector::{address, split_path};

/// A shorter password is looked for only as a whole value, since it is a part of too many.
const MIN_EMBEDDED_PASSWORD: usize = 4;
const NUMBER_MARKS: [char; 5] = ['.', ',', '-', '/', ':'];

/// Rewrites the literal parts of a text, and the names of its variables.
fn map_parts(text: &str, literal: impl Fn(&str) -> String, variable: impl Fn(&str) -> String) -> String {
    let rewrite = |(index, part): (usize, &str)| if index % 2 == 0 { literal(part) } else { variable(part) };
    text.split(MARK).enumerate().map(rewrite).collect::<Vec<_>>().join(&MARK.to_string())
}

/// A text with its variables, in this case.
pub(super) fn in_case(case: Case, text: &str) -> String {
    match case {
        Case::Upper => map_parts(text, str::to_uppercase, |name| format!("{name}:upper")),
        Case::Lower => map_parts(text, str::to_lowercase, |name| format!("{name}:lower")),
    }
}

/// Puts a variable in the place of a password, and leaves the variables that are there alone.
fn conceal(text: &str, password: &Password) -> String {
    let conceal_in = |part: &str| {
        if part == password.value || password.value.len() >= MIN_EMBEDDED_PASSWORD {
            part.replace(&password.value, &shell_words::variable(&password.name))
        } else {
            part.to_owned()
        }
    };
    map_parts(text, conceal_in, str::to_owned)
}

pub(super) fn has_password(text: &str, passwords: &[Password]) -> bool {
    passwords.iter().any(|password| !password.value.is_empty() && conceal(text, password) != text)
}

/// Whether a value is whole words between these two texts.
fn stands_alone(before: &str, value: &str, after: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    // In `1,250.00` the marks do not end the number.
    let continues_number =
        value.starts_with(is_digit) && before.strip_suffix(NUMBER_MARKS).is_some_and(|rest| rest.ends_with(is_digit));
    let number_goes_on =
        value.ends_with(is_digit) && after.strip_prefix(NUMBER_MARKS).is_some_and(|rest| rest.starts_with(is_digit));
    let is_in_word = before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
    !is_in_word && !continues_number && !number_goes_on
}

/// The text with a variable wherever this value stands in it as whole words, if it does anywhere.
fn with_variable_inside(text: &str, value: &str, name: &str) -> Option<String> {
    // A digit or two stand in too many texts to mean the value.
    if value.chars().count() < 2 || value.len() < 3 && value.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let replace_in = |part: &str| {
        let places: Vec<Range<usize>> =
            part.match_indices(value).map(|(start, _)| start..start + value.len()).collect();
        let mut replaced = part.to_owned();
        for place in places.into_iter().rev() {
            if stands_alone(&part[..place.start], value, &part[place.end..]) {
                replaced.replace_range(place, &shell_words::variable(name));
            }
        }
        replaced
    };
    let new = map_parts(text, replace_in, str::to_owned);
    if new == text { None } else { Some(new) }
}

/// One step of a selector, with a variable for its name if that is this value.
fn step_with_variable(step: &str, value: &str, name: &str) -> String {
    let prefix_length = match step.split_once(':') {
        Some((role, _)) if Role::from_name(role).is_some() => role.len() + 1,
        _ => 0,
    };
    let (prefix, label) = step.split_at(prefix_length);
    // An address is a place, whatever value looks like it. The text of a cell has to stay a text.
    let is_cell = prefix.eq_ignore_ascii_case("cell:");
    let is_address = is_cell && address(label).is_some();
    let is_value = label == quote(value) || label == value && !is_address;
    if !is_value {
        return step.to_owned();
    }
    let variable = shell_words::variable(name);
    if prefix.is_empty() || is_cell { format!("{prefix}\"{variable}\"") } else { format!("{prefix}{variable}") }
}

/// The selector with a variable for each name in it that is this value, if there is one.
fn with_variable(selector: &str, value: &str, name: &str) -> Option<String> {
    if value.is_empty() {
        return None;
    }
    let steps: Vec<String> =
        split_path(selector).into_iter().map(|step| step_with_variable(step, value, name)).collect();
    let new = steps.join(" > ");
    if new == selector { None } else { Some(new) }
}

/// Writes the values of `--set` in a line as variables, and gives the names that it has used.
pub(super) fn insert_variables<'a>(line: &mut Line, set: &Settings<'a>) -> Vec<&'a str> {
    let mut used = Vec::new();
    for selector in line.values_of(ArgumentKind::Target) {
        for (name, value) in set {
            if let Some(new) = with_variable(selector, value, name) {
                *selector = new;
                used.push(*name);
            }
        }
    }
    for text in line.values_of(ArgumentKind::TypedText).filter(|text| set.iter().all(|(_, value)| value != text)) {
        for (name, value) in set {
            if let Some(new) = with_variable_inside(text, value, name) {
                *text = new;
                used.push(*name);
            }
        }
    }
    for text in line.texts() {
        if let Some((name, _)) = set.iter().find(|(_, value)| value == text) {
            *text = shell_words::variable(name);
            used.push(*name);
        }
    }
    used
}

/// Takes the passwords out of a line. True if it had one.
pub(super) fn conceal_passwords(line: &mut Line, passwords: &[Password]) -> bool {
    let mut had_one = false;
    for text in line.texts() {
        for password in passwords.iter().filter(|password| !password.value.is_empty()) {
            let concealed = conceal(text, password);
            had_one |= concealed != *text;
            *text = concealed;
        }
    }
    had_one
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_no_part_of_another_number() {
        assert_eq!(with_variable_inside("1,250 or 250.00", "250", "n"), None);
        assert_eq!(
            with_variable_inside("Send 250.", "250", "n"),
            Some(format!("Send {}.", shell_words::variable("n")))
        );
    }
}
