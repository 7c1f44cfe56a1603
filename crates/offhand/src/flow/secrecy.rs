//! Which columns may hold passwords, and are left out of a run's reports.

use std::collections::HashSet;

use super::input::Input;
use super::line::Line;
use super::syntax::Flow;
use crate::commands::ran::TypedVariables;
use crate::table::Table;
use crate::table::suspects::HIDDEN;
use crate::text::secret_names::sounds_secret;

pub(crate) struct Secrecy {
    secret: HashSet<usize>,
    /// Those that are typed somewhere, and have not been seen to go into an ordinary field.
    unknown: HashSet<usize>,
}

impl Secrecy {
    pub fn new(flow: &Flow, input: &Input) -> Self {
        let table = &input.table;
        let typed: Vec<String> = if flow.is_function() {
            input.keys()
        } else {
            flow.steps().filter(|line| line.types_text()).flat_map(Line::variables).map(String::from).collect()
        };
        Self {
            secret: (0..table.header.len()).filter(|column| sounds_secret(&table.header[*column])).collect(),
            unknown: typed.iter().filter_map(|name| table.column(name)).collect(),
        }
    }

    pub fn learn(&mut self, typed: &TypedVariables, table: &Table) {
        self.secret.extend(typed.secret.iter().filter_map(|name| table.column(name)));
        for column in typed.plain.iter().filter_map(|name| table.column(name)) {
            self.unknown.remove(&column);
        }
    }

    /// The cells of a row, as a report may show them.
    pub fn shown(&self, cells: &[String]) -> Vec<String> {
        let hides = |column: &usize| self.secret.contains(column) || self.unknown.contains(column);
        let shown = |(column, cell): (usize, &String)| {
            if hides(&column) && !cell.is_empty() { HIDDEN.into() } else { cell.clone() }
        };
        cells.iter().enumerate().map(shown).collect()
    }
}
