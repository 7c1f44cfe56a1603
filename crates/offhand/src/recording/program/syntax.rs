//! A script in a form that both languages share. Names are in snake case.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    Python,
    TypeScript,
}

impl Language {
    pub fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "py" => Some(Self::Python),
            "ts" | "mts" => Some(Self::TypeScript),
            _ => None,
        }
    }
}

#[derive(Clone, PartialEq)]
pub(super) enum Expr {
    /// A text, in which a variable's name stands between two marks.
    Text(String),
    Number(String),
    True,
    Name(String),
    List(Vec<Expr>),
    /// Several arguments in Python, and a list in TypeScript.
    Spread(Vec<Expr>),
    Map(Vec<(String, Expr)>),
    Property(Box<Expr>, &'static str),
    /// The named arguments are one last object in TypeScript.
    Call {
        function: Box<Expr>,
        positional: Vec<Expr>,
        named: Vec<(String, Expr)>,
    },
    Await(Box<Expr>),
}

impl Expr {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn name(name: &str) -> Self {
        Self::Name(name.into())
    }

    pub fn property(self, name: &'static str) -> Self {
        Self::Property(Box::new(self), name)
    }

    pub fn call(self, positional: impl IntoIterator<Item = Self>) -> Self {
        Self::Call { function: Box::new(self), positional: positional.into_iter().collect(), named: Vec::new() }
    }

    pub fn method(self, name: &'static str, positional: impl IntoIterator<Item = Self>) -> Self {
        self.property(name).call(positional)
    }

    /// This call with these named arguments too.
    pub fn with(mut self, more: impl IntoIterator<Item = (String, Self)>) -> Self {
        if let Self::Call { named, .. } = &mut self {
            named.extend(more);
        }
        self
    }

    pub fn awaited(self) -> Self {
        Self::Await(Box::new(self))
    }

    pub fn uses(&self, name: &str) -> bool {
        match self {
            Self::Text(_) | Self::Number(_) | Self::True => false,
            Self::Name(own) => own == name,
            Self::List(items) | Self::Spread(items) => items.iter().any(|item| item.uses(name)),
            Self::Map(entries) => entries.iter().any(|(_, value)| value.uses(name)),
            Self::Property(inner, _) | Self::Await(inner) => inner.uses(name),
            Self::Call { function, positional, named } => {
                let mut arguments = positional.iter().chain(named.iter().map(|(_, value)| value));
                function.uses(name) || arguments.any(|argument| argument.uses(name))
            }
        }
    }
}

pub(super) enum Statement {
    Blank,
    Comment(String),
    Do(Expr),
    Let(String, Expr),
}

impl Statement {
    pub fn uses(&self, name: &str) -> bool {
        matches!(self, Self::Do(expr) | Self::Let(_, expr) if expr.uses(name))
    }
}

/// A variable of the flow.
pub(super) struct Parameter {
    pub variable: String,
    pub name: String,
    /// None for a password, which comes from the environment.
    pub value: Option<String>,
}

#[derive(Default)]
pub(super) struct Program {
    pub parameters: Vec<Parameter>,
    pub body: Vec<Statement>,
    /// The names of what it has read.
    pub results: Vec<String>,
    pub has_missing_steps: bool,
}
