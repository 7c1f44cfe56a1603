//! From the lines of a flow to statements. What a flow keeps implicit, its window and its place, becomes a variable.

use std::collections::HashMap;
use std::path::Path;

use offhand_core::Role;

use super::locators::{dialog_title, fits_inside_dialog, for_button, last_name, only_label};
use super::names::Names;
use super::steps::Step;
use super::syntax::{Expr, Parameter, Program, Statement};
use crate::ipc::options::parse_duration;
use crate::recording::command_line::CommandLine;
use crate::recording::line::Line;
use crate::recording::script::Script;
use crate::text::flow_format::MISSING;
use crate::text::shell_words::references;

/// A longer run of fields is easier to read in parts.
const MAX_FIELDS: usize = 30;

/// Fields that one `fill` sets.
struct Form {
    container: Expr,
    fields: Vec<(String, Expr)>,
}

#[derive(Default)]
struct Translator {
    program: Program,
    names: Names,
    /// The variable of the window that the flow is in.
    current: Option<String>,
    /// The variable of each app's last window.
    apps: HashMap<String, String>,
    /// The variable of each dialog, by that of its window and by its place.
    dialogs: HashMap<(String, String), String>,
    /// What is not yet written, since the next line may add to it.
    form: Option<Form>,
}

pub(super) fn program(flow: &Script) -> Program {
    let mut translator = Translator::default();
    translator.declare_parameters(flow);
    for (line, place) in &flow.lines {
        translator.add(line, place.as_deref().filter(|place| *place != "window:"));
    }
    translator.finish()
}

fn desktop() -> Expr {
    Expr::name("desktop")
}

fn shared<'a>(line: &'a Line, flag: &str) -> Option<&'a str> {
    line.shared.iter().find(|argument| argument.is_flag(flag)).map(|argument| argument.value.as_str())
}

fn timeout(line: &Line) -> Option<(String, Expr)> {
    let time = parse_duration(shared(line, "timeout")?).ok()?;
    Some(("timeout".into(), Expr::Number(time.as_millis().to_string())))
}

fn query(title: Option<&str>, app: Option<&str>) -> Vec<(String, Expr)> {
    let parts = [("title", title), ("app", app)].into_iter();
    parts.filter_map(|(name, value)| Some((name.to_owned(), Expr::text(value?)))).collect()
}

/// A flow has the shortest selector that is unique. A script has its dialog in a variable, and says `button`.
fn with_plain_target(line: &Line, place: Option<&str>) -> Option<CommandLine> {
    let mut command = line.command.clone()?;
    let is_button = line.role == Some(Role::Button) && Step::of(&command).has_only(&["target", "value", "state"]);
    for target in command.arguments.iter_mut().filter(|argument| argument.field == "target") {
        let inside = place.and_then(|place| target.value.strip_prefix(place)?.strip_prefix(" > "));
        let selector = inside.filter(|inside| fits_inside_dialog(inside)).unwrap_or(&target.value);
        target.value = if is_button { for_button(selector) } else { selector.into() };
    }
    Some(command)
}

/// A remark without what only a flow has.
fn reworded(remark: &str) -> String {
    let remark = remark.replace("--foreground", "the foreground option").replace("an `expect`", "a `prove`");
    match remark.split_once(" Give ") {
        Some((start, advice)) if advice.contains("--set") => format!("{start} See the environment variables below."),
        _ => remark,
    }
}

impl Translator {
    fn declare_parameters(&mut self, flow: &Script) {
        let lines = flow.lines.iter().map(|(line, _)| line);
        let arguments = lines.flat_map(|line| line.command.iter().flat_map(|own| &own.arguments).chain(&line.shared));
        for reference in arguments.flat_map(|argument| references(&argument.value)) {
            let variable = reference.split_once(':').map_or(reference, |(name, _)| name);
            if self.program.parameters.iter().all(|known| known.variable != variable) {
                let value = flow.values.iter().find(|(name, _)| name == variable).map(|(_, value)| value.clone());
                let name = self.names.fresh(variable, "value");
                self.program.parameters.push(Parameter { variable: variable.into(), name, value });
            }
        }
    }

    fn push(&mut self, statement: Statement) {
        self.end_form();
        self.program.body.push(statement);
    }

    fn end_form(&mut self) {
        let Some(Form { container, fields }) = self.form.take() else { return };
        let call = match &fields[..] {
            [(label, value)] => container.method("get_by_label", [Expr::text(label)]).method("fill", [value.clone()]),
            _ => container.method("fill", [Expr::Map(fields)]),
        };
        self.program.body.push(Statement::Do(call.awaited()));
    }

    /// Begins a paragraph with a new variable. The comments of its step stay in that paragraph.
    fn bind(&mut self, text: &str, kind: &str, value: Expr) -> String {
        self.end_form();
        let body = &mut self.program.body;
        let comments = body.iter().rev().take_while(|statement| matches!(statement, Statement::Comment(_))).count();
        let start = body.len() - comments;
        let name = self.names.fresh(text, kind);
        let is_own_step = matches!(&value, Expr::Property(inner, _) if matches!(**inner, Expr::Await(_)));
        body.insert(if is_own_step { body.len() } else { start }, Statement::Let(name.clone(), value));
        if start > 0 && !matches!(body[start - 1], Statement::Let(..)) {
            body.insert(start, Statement::Blank);
        }
        name
    }

    /// Makes a window the current one. Its own steps keep out of its dialogs, as with `in window:`.
    fn enter(&mut self, title: Option<&str>, app: Option<&str>, window: Expr) {
        let program = app.map(|app| Path::new(app).file_name().and_then(|name| name.to_str()).unwrap_or(app));
        let name = self.bind(title.or(program).unwrap_or_default(), "window", window.property("main"));
        if title.is_some() {
            // This window or the one before it may close while their app goes on.
            self.apps.clear();
        } else {
            self.apps.extend(program.map(|program| (program.to_owned(), name.clone())));
        }
        self.current = Some(name);
    }

    fn follow_scope(&mut self, line: &Line) {
        let (title, app) = (shared(line, "window"), shared(line, "app"));
        match app.and_then(|app| self.apps.get(app)) {
            _ if app.is_none() && title.is_none() => {}
            Some(known) if title.is_none() => self.current = Some(known.clone()),
            _ => self.enter(title, app, desktop().method("window", []).with(query(title, app))),
        }
    }

    fn window(&self) -> Expr {
        self.current.as_deref().map_or_else(|| desktop().method("window", []), Expr::name)
    }

    /// The window, held to a place.
    fn within(&self, place: Option<&str>) -> Expr {
        place.map_or(self.window(), |place| self.window().method("within", [Expr::text(place)]))
    }

    /// What a step's locator begins with.
    fn container(&mut self, place: Option<&str>, selector: Option<&str>) -> Expr {
        let Some(place) = place.filter(|_| selector.is_none_or(fits_inside_dialog)) else { return self.within(place) };
        let key = (self.current.clone().unwrap_or_default(), place.to_owned());
        if let Some(known) = self.dialogs.get(&key) {
            return Expr::name(known);
        }
        let dialog = match dialog_title(place) {
            Some(title) => self.window().method("dialog", (!title.is_empty()).then_some(Expr::Text(title))),
            None => self.within(Some(place)),
        };
        let name = self.bind(last_name(place), "dialog", dialog);
        self.dialogs.insert(key, name.clone());
        Expr::Name(name)
    }

    fn add(&mut self, line: &Line, place: Option<&str>) {
        for remark in &line.remarks {
            self.program.has_missing_steps |= remark.starts_with(MISSING);
            self.push(Statement::Comment(reworded(remark)));
        }
        let Some(command) = with_plain_target(line, place) else { return };
        let step = Step::of(&command);
        let app = shared(line, "app");
        let calls = match step.command {
            "launch" => {
                let program = step.get("app").unwrap_or_default();
                let launch = desktop().method("launch", [Expr::text(program), Expr::Spread(step.items("args"))]);
                return self.enter(None, Some(program), launch.with(timeout(line)).awaited());
            }
            "wait" if let Some(title) = step.get("title") => {
                let found = desktop().method("wait_for_window", []).with(query(Some(title), app));
                self.enter(Some(title), app, found.with(timeout(line)).awaited());
                self.calls(&step.without("title"), None)
            }
            "window" => vec![step.as_command(desktop().method("window", []).with(query(None, app)))],
            "quit" | "clipboard" | "notifications" => vec![step.as_command(desktop())],
            _ => {
                self.follow_scope(line);
                if line.remarks.is_empty() && timeout(line).is_none() && self.add_field(&step, place) {
                    return;
                }
                self.calls(&step, place)
            }
        };
        for call in calls {
            self.add_call(&step, call.with(timeout(line)).awaited());
        }
    }

    fn calls(&mut self, step: &Step, place: Option<&str>) -> Vec<Expr> {
        let window = self.window();
        let call = match step.command {
            "wait" => return step.as_assertions(&window).unwrap_or_else(|| vec![step.as_command(window)]),
            "expect" => step.as_proof(&window),
            "menu" => self.within(place).method("menu", step.items("path")),
            _ => {
                let has_method = step.as_method(window).is_some();
                let method = if has_method { step.as_method(self.container(place, step.target())) } else { None };
                method.unwrap_or_else(|| step.as_command(self.within(place)))
            }
        };
        vec![call]
    }

    fn add_call(&mut self, step: &Step, call: Expr) {
        let reads =
            matches!(step.command, "read" | "js") || step.command == "clipboard" && step.get("op") == Some("get");
        if !reads {
            return self.push(Statement::Do(call));
        }
        let name = self.names.fresh(step.target().map_or(step.command, last_name), "text");
        self.program.results.push(name.clone());
        self.push(Statement::Let(name, call));
    }

    /// Adds a step to the form, if it only types into a field that has a label.
    fn add_field(&mut self, step: &Step, place: Option<&str>) -> bool {
        let label = step.target().and_then(only_label);
        // A JavaScript object would move a number to its front, and has a use for `__proto__`.
        let label = label.filter(|label| label.starts_with(char::is_alphabetic));
        let (Some(label), Some(text)) = (label, step.get("text")) else { return false };
        if step.command != "type" || !step.has_only(&["target", "text"]) {
            return false;
        }
        let container = self.container(place, None);
        let goes_on = |form: &Form| {
            let is_new = form.fields.iter().all(|(other, _)| other.to_lowercase() != label.to_lowercase());
            form.container == container && form.fields.len() < MAX_FIELDS && is_new
        };
        if !self.form.as_ref().is_some_and(goes_on) {
            self.end_form();
        }
        self.form.get_or_insert(Form { container, fields: Vec::new() }).fields.push((label, Expr::text(text)));
        true
    }

    /// A window that is only launched or waited for needs no name.
    fn finish(mut self) -> Program {
        self.end_form();
        let Program { body, results, .. } = &mut self.program;
        for index in 0..body.len() {
            if let Statement::Let(name, Expr::Property(window, _)) = &body[index]
                && !results.contains(name)
                && !body[index..].iter().any(|statement| statement.uses(name))
            {
                body[index] = Statement::Do((**window).clone());
            }
        }
        self.program
    }
}
