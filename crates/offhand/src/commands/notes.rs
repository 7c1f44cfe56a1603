//! `notes`: what the person has written about their apps, and what past use has taught.

use std::fmt::{self, Display};

use clap::Args;
use offhand_core::{Code, Error, Limits, LogError, Result, Window, escape, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::Behaviour;
use crate::context::Context;
use crate::desktop::memory::recall::find_remembered;
use crate::text::names;
use crate::tree::view::ElementRef;

/// Read the person's notes, and what is remembered of this app
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Notes {
    /// Clear what is remembered of the app; the person's notes stay
    #[arg(long)]
    #[schemars(skip)]
    pub forget: bool,
}

/// A target or a name that is remembered.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Recalled {
    /// The app that it is in.
    pub app: String,
    /// What to pass as a target.
    pub selector: String,
    /// Whether it is a name that `remember` gave.
    pub named: bool,
    /// Whether exactly one element fits it now. None if no window was looked at.
    pub present: Option<bool>,
    /// That element's ref.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
}

/// The reply to [`Notes`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NotesText {
    /// The profile's notes, or nothing.
    pub text: String,
    /// What is remembered.
    #[serde(default)]
    pub targets: Vec<Recalled>,
    /// After `--forget`, the apps that have been forgotten.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forgotten: Option<Vec<String>>,
}

/// What the command is about.
struct Subject {
    apps: Vec<String>,
    /// The window of the one app, if it has one that is meant.
    window: Option<Window>,
}

/// Without any scope that is every app.
fn subject(cx: &Context) -> Result<Subject> {
    let mut apps = cx.memory.remembered_apps();
    let error = match cx.windows.scope_now() {
        Ok(window) => return Ok(Subject { apps: vec![window.app.clone()], window: Some(window) }),
        Err(error) => error,
    };
    if let Some(wanted) = &cx.call.options.app {
        // It may not run, or have several windows.
        match cx.windows.of_app(wanted).ok().and_then(|own| own.into_iter().next()) {
            Some(window) => apps = vec![window.app],
            None => apps.retain(|app| names::is_app(app, wanted)),
        }
    } else if cx.windows.names_a_scope() {
        return Err(error);
    }
    Ok(Subject { apps, window: None })
}

fn recall(cx: &Context, app: &str, window: Option<&Window>) -> Result<Vec<Recalled>> {
    let memory = cx.memory.of_app(app)?;
    if memory.names.is_empty() && memory.targets.is_empty() && memory.digests.is_empty() {
        return Ok(Vec::new());
    }
    let view = window.and_then(|window| cx.reader.read(window, Limits::default()).or_log("read the window for notes"));
    let recalled = |selector: &str, found: Option<&ElementRef>| Recalled {
        app: app.into(),
        selector: selector.into(),
        named: false,
        present: view.is_some().then_some(found.is_some()),
        reference: found.map(|element| cx.presenter.element(element).reference),
    };

    let mut all = Vec::new();
    let named_now = view.as_ref().map(|view| cx.memory.named(view, |_| true)).unwrap_or_default();
    for named in &memory.names {
        let only = named_now.iter().find(|(name, found)| *name == named.name && found.len() == 1);
        all.push(Recalled { named: true, ..recalled(&named.name, only.map(|(_, found)| &found[0])) });
    }
    for target in &memory.targets {
        let found = view.as_ref().and_then(|view| find_remembered(target, view));
        all.push(recalled(target, found.as_ref()));
    }
    if let Some(view) = &view {
        for (selector, element) in memory.recognised(view) {
            all.push(recalled(&selector, Some(&element)));
        }
    }
    Ok(all)
}

impl Define for Notes {
    const BEHAVIOUR: Behaviour = Behaviour::LOOK;
    const EXAMPLES: &[&str] = &["notes", "notes --app orders", "notes --forget --app orders"];

    fn run(&self, cx: &Context) -> Result<NotesText> {
        let Subject { apps, window } = subject(cx)?;
        if self.forget {
            // That a window has closed must not widen this to every app.
            if apps.len() > 1 && !cx.windows.names_a_scope() {
                let hint = format!("pass --app with one of {}", escape(&apps.join(", ")));
                return Err(Error::new(Code::Ambiguous, format!("{} apps are remembered", apps.len()), hint));
            }
            for app in &apps {
                cx.memory.forget(app)?;
            }
            return Ok(NotesText { text: String::new(), targets: Vec::new(), forgotten: Some(apps) });
        }
        let mut text = cx.call.policy.notes().join("\n");
        let mut targets = Vec::new();
        for app in &apps {
            // The person's notes are wanted all the same.
            match recall(cx, app, window.as_ref()) {
                Ok(own) => targets.extend(own),
                Err(error) => text.extend(["\n", &error.message, "; ", &error.hint]),
            }
        }
        Ok(NotesText { text, targets, forgotten: None })
    }
}

impl Display for NotesText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.forgotten {
            Some(apps) if apps.is_empty() => return writeln!(f, "nothing was remembered"),
            Some(apps) => return writeln!(f, "forgot {}", escape(&apps.join(", "))),
            None if self.text.trim().is_empty() && self.targets.is_empty() => return writeln!(f, "no notes"),
            None => {}
        }
        let mut lines = self.text.lines().map(|line| line.replace(|c: char| c.is_control() && c != '\t', ""));
        lines.try_for_each(|line| writeln!(f, "{line}"))?;
        for targets in self.targets.chunk_by(|a, b| a.app == b.app) {
            writeln!(f, "remembered in {}:", quote(&targets[0].app))?;
            for target in targets {
                let reference = target.reference.as_ref().map(|own| format!("{own} ")).unwrap_or_default();
                let named = if target.named { " named" } else { "" };
                let absent = if target.present == Some(false) { " [not in the window now]" } else { "" };
                writeln!(f, "  {reference}{}{named}{absent}", quote(&target.selector))?;
            }
        }
        Ok(())
    }
}
