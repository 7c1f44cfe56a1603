//! Which columns may hold passwords, and are left blank in a run's table.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::plan::{Flow, Line};
use super::rows::Rows;
use super::sounds_secret;
use crate::commands::Step;

/// The variables that a row has typed, by the kind of field that they went into.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Typed {
    plain: Vec<String>,
    secret: Vec<String>,
}

fn types(line: &Line) -> bool {
    line.words.iter().any(|word| word == "type")
}

impl Typed {
    pub(super) fn of(flow: &Flow, steps: &[Step]) -> Self {
        let mut typed = Self::default();
        for (line, reply) in flow.lines.iter().zip(steps).filter_map(|(line, step)| Some((line, step.data.as_ref()?))) {
            let is_secret =
                reply["target"]["states"].as_array().is_some_and(|states| states.contains(&"secret".into()));
            let names = line.variables().map(String::from);
            if is_secret { typed.secret.extend(names) } else { typed.plain.extend(names.filter(|_| types(line))) }
        }
        typed
    }

    pub fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.secret.is_empty()
    }
}

pub(super) struct Secrecy {
    secret: HashSet<usize>,
    /// Those that are typed somewhere, and have not been seen to go into an ordinary field.
    unknown: HashSet<usize>,
}

impl Secrecy {
    pub fn new(flow: &Flow, rows: &Rows) -> Self {
        let typed = flow.lines.iter().filter(|line| types(line)).flat_map(Line::variables);
        Self {
            secret: (0..rows.header.len()).filter(|column| sounds_secret(&rows.header[*column])).collect(),
            unknown: typed.filter_map(|name| rows.column(name)).collect(),
        }
    }

    pub fn learn(&mut self, typed: &Typed, rows: &Rows) {
        self.secret.extend(typed.secret.iter().filter_map(|name| rows.column(name)));
        typed.plain.iter().filter_map(|name| rows.column(name)).for_each(|column| _ = self.unknown.remove(&column));
    }

    pub fn hides(&self, column: usize) -> bool {
        self.secret.contains(&column) || self.unknown.contains(&column)
    }
}
