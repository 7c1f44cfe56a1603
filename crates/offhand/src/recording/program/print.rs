//! Writing a script down. An app's text is only ever in a string or a comment, which it cannot leave.

use std::fmt::Write;

use offhand_core::escape;

use super::names::camel_case;
use super::syntax::{Expr, Language, Parameter, Program, Statement};
use crate::text::shell_words::MARK;

/// A longer list of fields or values gets a line for each.
const WIDTH: usize = 88;
const UNSETTLED: &str = "settle the MISSING steps below, then delete this line";

struct Printer<'a> {
    language: Language,
    parameters: &'a [Parameter],
}

pub(super) fn program(program: &Program, language: Language) -> String {
    let printer = Printer { language, parameters: &program.parameters };
    match language {
        Language::Python => printer.python(program),
        Language::TypeScript => printer.typescript(program),
    }
}

/// Whether a character cannot be seen, ends a line, or turns the text around it.
fn is_unsafe(c: char) -> bool {
    c != '\\' && escape(&c.to_string()) != c.to_string()
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.chars().all(|c| c.is_ascii_alphanumeric())
}

impl Printer<'_> {
    fn either<T>(&self, python: T, typescript: T) -> T {
        if self.language == Language::Python { python } else { typescript }
    }

    fn indent(&self) -> &'static str {
        self.either("    ", "  ")
    }

    fn indented(&self, text: &str) -> String {
        let line = |line: &str| if line.is_empty() { "\n".into() } else { format!("{}{line}\n", self.indent()) };
        text.split('\n').map(line).collect()
    }

    fn name(&self, name: &str) -> String {
        self.either(name.to_owned(), camel_case(name))
    }

    /// `special` are the characters that get a backslash.
    fn escaped(&self, text: &str, special: &[char]) -> String {
        let mut escaped = String::new();
        for c in text.chars() {
            let code = u32::from(c);
            // Writing to a string cannot fail.
            let _ = match c {
                '\n' => write!(escaped, "\\n"),
                '\t' => write!(escaped, "\\t"),
                _ if special.contains(&c) => write!(escaped, "\\{c}"),
                _ if !is_unsafe(c) => write!(escaped, "{c}"),
                _ if code <= 0xffff => write!(escaped, "\\u{code:04x}"),
                _ => write!(escaped, "{}", self.either(format!("\\U{code:08x}"), format!("\\u{{{code:x}}}"))),
            };
        }
        escaped
    }

    fn string(&self, text: &str) -> String {
        format!("\"{}\"", self.escaped(text, &['\\', '"']))
    }

    /// A reference such as `code:upper`.
    fn variable(&self, reference: &str) -> String {
        let (variable, format) = reference.split_once(':').unwrap_or((reference, ""));
        let parameter = self.parameters.iter().find(|parameter| parameter.variable == variable);
        let method = match format {
            "upper" => self.either(".upper()", ".toUpperCase()"),
            "lower" => self.either(".lower()", ".toLowerCase()"),
            _ => "",
        };
        self.name(parameter.map_or("", |parameter| &parameter.name)) + method
    }

    fn text(&self, text: &str) -> String {
        let parts: Vec<&str> = text.split(MARK).collect();
        let part = |(index, part): (usize, &&str)| match (index % 2, self.language) {
            (0, Language::Python) => self.escaped(part, &['\\', '"']).replace('{', "{{").replace('}', "}}"),
            (0, Language::TypeScript) => self.escaped(part, &['\\', '`']).replace("${", "\\${"),
            _ => format!("{}{{{}}}", self.either("", "$"), self.variable(part)),
        };
        match parts[..] {
            [plain] => self.string(plain),
            ["", reference, ""] => self.variable(reference),
            _ => {
                let (start, end) = self.either(("f\"", "\""), ("`", "`"));
                format!("{start}{}{end}", parts.iter().enumerate().map(part).collect::<String>())
            }
        }
    }

    /// Items between brackets, each on a line of its own if they are long.
    fn listed(&self, open: &str, items: &[String], close: &str) -> String {
        const ROOM_FOR_THE_CALL: usize = 28;
        let in_line = items.join(", ");
        if items.len() < 2 || in_line.chars().count() + ROOM_FOR_THE_CALL <= WIDTH {
            let space = if open == "{" { self.either("", " ") } else { "" };
            return format!("{open}{space}{in_line}{space}{close}");
        }
        format!("{open}\n{}{close}", self.indented(&(items.join(",\n") + ",")))
    }

    fn object(&self, entries: &[(String, String)]) -> String {
        let entry = |(key, value): &(String, String)| match self.language {
            Language::TypeScript if key == value && is_identifier(key) => key.clone(),
            Language::TypeScript if is_identifier(key) => format!("{key}: {value}"),
            _ => format!("{}: {value}", self.string(key)),
        };
        self.listed("{", &entries.iter().map(entry).collect::<Vec<_>>(), "}")
    }

    fn all(&self, items: &[Expr]) -> Vec<String> {
        items.iter().map(|item| self.expr(item)).collect()
    }

    fn arguments(&self, mut arguments: Vec<String>, named: &[(String, String)]) -> String {
        if self.language == Language::Python {
            arguments.retain(|argument| !argument.is_empty());
            let keyword = |name: &str| if name == "from" { "from_".to_owned() } else { name.to_owned() };
            arguments.extend(named.iter().map(|(name, value)| format!("{}={value}", keyword(name))));
            return match &arguments[..] {
                [only] if only.contains('\n') => format!("(\n{})", self.indented(only)),
                _ => self.listed("(", &arguments, ")"),
            };
        }
        if named.is_empty() {
            arguments.pop_if(|last| last == "[]");
        } else {
            let named: Vec<_> = named.iter().map(|(name, value)| (camel_case(name), value.clone())).collect();
            arguments.push(self.object(&named));
        }
        format!("({})", arguments.join(", "))
    }

    fn expr(&self, expr: &Expr) -> String {
        let pairs = |entries: &[(String, Expr)]| -> Vec<(String, String)> {
            entries.iter().map(|(key, value)| (key.clone(), self.expr(value))).collect()
        };
        match expr {
            Expr::Text(text) => self.text(text),
            Expr::Number(number) => number.clone(),
            Expr::True => self.either("True", "true").into(),
            Expr::Name(name) => self.name(name),
            Expr::Spread(items) if self.language == Language::Python => self.all(items).join(", "),
            Expr::List(items) | Expr::Spread(items) => self.listed("[", &self.all(items), "]"),
            Expr::Map(entries) => self.object(&pairs(entries)),
            Expr::Property(owner, name) => {
                let needs_brackets = self.language == Language::TypeScript && matches!(**owner, Expr::Await(_));
                let owner = if needs_brackets { format!("({})", self.expr(owner)) } else { self.expr(owner) };
                format!("{owner}.{}", self.name(name))
            }
            Expr::Call { function, positional, named } => {
                self.expr(function) + &self.arguments(self.all(positional), &pairs(named))
            }
            Expr::Await(call) => format!("{}{}", self.either("", "await "), self.expr(call)),
        }
    }

    fn statement(&self, statement: &Statement) -> String {
        let end = self.either("", ";");
        match statement {
            Statement::Blank => String::new(),
            Statement::Comment(text) => format!("{} {}", self.either("#", "//"), self.escaped(text, &[])),
            Statement::Do(expr) => format!("{}{end}", self.expr(expr)),
            Statement::Let(name, expr) => {
                format!("{}{} = {}{end}", self.either("", "const "), self.name(name), self.expr(expr))
            }
        }
    }

    fn body(&self, program: &Program) -> String {
        let mut lines = Vec::new();
        if program.has_missing_steps {
            let message = self.string(UNSETTLED);
            lines.push(
                self.either(format!("raise NotImplementedError({message})"), format!("throw new Error({message});")),
            );
        }
        lines.extend(program.body.iter().map(|statement| self.statement(statement)));
        if !program.results.is_empty() {
            let results: Vec<_> = program.results.iter().map(|name| (self.name(name), self.name(name))).collect();
            lines.push(format!("return {}{}", self.object(&results), self.either("", ";")));
        }
        if program.body.iter().all(|statement| matches!(statement, Statement::Comment(_))) {
            lines.push(self.either("return", "return;").into());
        }
        self.indented(&lines.join("\n"))
    }

    /// The call of `job` with the values of the recording.
    fn first_call(&self) -> String {
        let value = |parameter: &Parameter| match &parameter.value {
            Some(value) => self.string(value),
            None => {
                // Without the prefix, `user` or `home` would take the system's own variable.
                let name = self.string(&format!("JOB_{}", parameter.name.to_uppercase()));
                self.either(format!("os.environ[{name}]"), format!("variable({name})"))
            }
        };
        let values: Vec<_> = self.parameters.iter().map(|own| (own.name.clone(), value(own))).collect();
        format!("job{}", self.arguments(vec!["desktop".into()], &values))
    }

    fn imports(program: &Program) -> &'static str {
        if program.body.iter().any(|statement| statement.uses("expect")) { "Desktop, expect" } else { "Desktop" }
    }

    fn reads_environment(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.value.is_none())
    }

    fn python(&self, program: &Program) -> String {
        let own = self.parameters.iter().map(|parameter| format!("{}: str", parameter.name));
        let parameters: Vec<String> = std::iter::once("desktop: Desktop".to_owned()).chain(own).collect();
        let (returns, call) = match program.results[..] {
            [] => ("None", self.first_call()),
            _ => ("dict[str, object]", format!("print({})", self.first_call())),
        };
        let main = format!("with Desktop() as desktop, desktop.watch():\n{}", self.indented(&call));
        format!(
            "\"\"\"Recorded with offhand.\"\"\"\n\n{}from offhand import {}\n\n\n\
             def job{} -> {returns}:\n{}\n\nif __name__ == \"__main__\":\n{}",
            if self.reads_environment() { "import os\n\n" } else { "" },
            Self::imports(program),
            self.listed("(", &parameters, ")"),
            self.body(program),
            self.indented(main.trim_end()),
        )
    }

    /// It has no `await` outside a function, so that it runs as a module of either kind.
    fn typescript(&self, program: &Program) -> String {
        let mut script =
            format!("// Recorded with offhand.\n\nimport {{ {} }} from \"offhand\";\n\n", Self::imports(program));
        let names: Vec<String> = self.parameters.iter().map(|parameter| self.name(&parameter.name)).collect();
        let mut parameters = "desktop: Desktop".to_owned();
        if !names.is_empty() {
            let fields: Vec<String> = names.iter().map(|name| format!("{name}: string;")).collect();
            script += &format!("interface Values {{\n{}}}\n\n", self.indented(&fields.join("\n")));
            parameters += &format!(", {}: Values", self.listed("{", &names, "}"));
        }
        script += &format!("async function job({parameters}) {{\n{}}}\n\n", self.body(program));
        if self.reads_environment() {
            script += READ_VARIABLE;
        }
        let mut call = format!("await desktop.watch(() => {})", self.first_call());
        if !program.results.is_empty() {
            call = format!("console.log({call})");
        }
        let call = self.indented(self.indented(&format!("{call};")).trim_end());
        script + &MAIN.replace("    CALL\n", &call)
    }
}

const READ_VARIABLE: &str = "\
function variable(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`set the environment variable ${name}`);
  return value;
}

";

const MAIN: &str = "\
async function main() {
  const desktop = await Desktop.connect();
  try {
    CALL
  } finally {
    await desktop.close();
  }
}

void main();
";

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_text_stays_one_string_on_one_line(text in "[a\"'`\\\\{}$#/*\n\r\t\u{1b}\u{85}\u{2028}\u{202e}é😀]{0,12}") {
            for language in [Language::Python, Language::TypeScript] {
                let printer = Printer { language, parameters: &[] };
                // Both languages read these escapes as JSON does.
                prop_assert_eq!(&serde_json::from_str::<String>(&printer.text(&text)).unwrap(), &text);
                let comment = printer.statement(&Statement::Comment(text.clone()));
                let both = comment + &printer.text(&text);
                prop_assert!(!both.contains(['\n', '\r', '\u{1b}', '\u{85}', '\u{2028}', '\u{202e}']), "{:?}", both);
            }
        }
    }
}
