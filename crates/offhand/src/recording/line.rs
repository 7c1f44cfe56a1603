//! One line of a recording.

use std::time::Duration;

use offhand_core::Role;

use super::command_line::{Argument, CommandLine};
use crate::behaviour::ArgumentKind;
use crate::tree::view::ElementRef;

/// The case into which an app puts what is typed.
#[derive(Clone, Copy)]
pub(super) enum Case {
    Upper,
    Lower,
}

/// A window or a dialog.
#[derive(Clone)]
pub(super) struct Place {
    pub role: Role,
    pub title: String,
}

#[derive(Clone, Default)]
pub(super) struct Line {
    /// None if the step cannot be replayed, and only its remarks are written.
    pub command: Option<CommandLine>,
    /// `--app`, `--window` and `--timeout`.
    pub shared: Vec<Argument>,
    /// What a reader has to know, as a comment above it.
    pub remarks: Vec<String>,
    /// Set on a wait that stands for the time that an agent took.
    pub is_inferred: bool,
    /// The window or dialog that it was in.
    pub place: Option<Place>,
    /// The role of its target.
    pub role: Option<Role>,
    /// The field that it has typed into.
    pub field: Option<ElementRef>,
    /// Whether the app has made something else of the text.
    pub is_altered: bool,
    /// Set if that is only another case.
    pub case: Option<Case>,
}

impl Line {
    pub fn new(command: CommandLine) -> Self {
        Self { command: Some(command), ..Self::default() }
    }

    pub fn comment(remark: String) -> Self {
        Self { remarks: vec![remark], ..Self::default() }
    }

    pub fn set_timeout(&mut self, time: Duration) {
        self.shared.push(Argument::flag("timeout", ArgumentKind::Literal, format!("{}s", time.as_secs_f64().ceil())));
    }

    pub fn values_of(&mut self, kind: ArgumentKind) -> impl Iterator<Item = &mut String> {
        self.command.iter_mut().flat_map(move |command| command.values_of(kind))
    }

    /// Its values that are free text.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let own = self.command.iter_mut().flat_map(|command| &mut command.arguments);
        own.chain(&mut self.shared).filter(|argument| argument.is_free_text()).map(|argument| &mut argument.value)
    }
}
