//! A recording as a script for the Python or TypeScript library.

mod locators;
mod names;
mod print;
mod steps;
mod syntax;
mod translate;

pub(crate) use self::syntax::Language;
use super::script::Script;

pub(crate) fn write(flow: &Script, language: Language) -> String {
    print::program(&translate::program(flow), language)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::behaviour::ArgumentKind;
    use crate::commands::lookup;
    use crate::recording::command_line::Argument;
    use crate::recording::draft::Password;
    use crate::recording::line::Line;
    use crate::recording::script::flow;
    use crate::text::flow_format::MISSING;

    fn line(command: &str, args: &Value) -> Line {
        Line::new(lookup(command).unwrap().command_line(args))
    }

    #[test]
    fn a_password_comes_from_the_environment_also_if_it_was_given_with_set() {
        let lines = vec![
            line("launch", &json!({"app": "erp", "args": ["--login=ada:hunter2"]})),
            line("type", &json!({"target": "Hint", "text": "it is hunter2"})),
        ];
        let passwords = [Password { name: "PASSWORD".into(), value: "hunter2".into() }];
        let recorded = flow(lines, &passwords, &[("hint", "it is hunter2")], &[]).unwrap();
        for (language, from_environment) in [
            (Language::Python, r#"hint=os.environ["JOB_HINT"]"#),
            (Language::TypeScript, r#"hint: variable("JOB_HINT")"#),
        ] {
            let script = write(&recorded, language);
            assert!(!script.contains("hunter2") && script.contains(from_environment), "{script}");
        }
    }

    #[test]
    fn an_app_is_looked_up_again_after_a_window_that_was_known_by_its_title() {
        let in_erp = |line| Line { shared: vec![Argument::flag("app", ArgumentKind::Text, "erp".into())], ..line };
        let lines = vec![
            line("launch", &json!({"app": "erp"})),
            in_erp(line("wait", &json!({"title": "Print"}))),
            line("key", &json!({"keys": ["esc"]})),
            in_erp(line("key", &json!({"keys": ["f5"]}))),
        ];
        let script = write(&flow(lines, &[], &[], &[]).unwrap(), Language::Python);
        let after_closing = script.split_once("esc").unwrap().1;
        assert!(after_closing.contains(r#"desktop.window(app="erp")"#), "{script}");
    }

    #[test]
    fn a_script_with_a_missing_step_stops_before_its_first() {
        let lines = vec![line("key", &json!({"keys": ["f5"]})), Line::comment(format!("{MISSING} a `click`."))];
        let script = write(&flow(lines, &[], &[], &[]).unwrap(), Language::Python);
        assert!(script.find("raise ").unwrap() < script.find("f5").unwrap(), "{script}");
    }
}
