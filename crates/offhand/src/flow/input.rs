//! The table that a flow runs over, as the variables of each row.

use std::ops::RangeInclusive;
use std::path::Path;

use offhand_core::{Error, Result, quote};

use super::dry_run;
use super::formats::Notation;
use super::line::Origin;
use super::parts::in_part;
use super::syntax::Flow;
use super::variables::Variables;
use crate::commands::run::Run;
use crate::table::{self, Row, Table, Wanted, suspects};
use crate::text::flow_format::settings;
use crate::text::names::variable_key;

/// The variables that every row has, unless a column or `--set` has their name.
const BUILT_IN: [&str; 2] = ["row", "job"];

/// A column that the flow uses.
struct Column {
    /// What the flow or the function calls it.
    name: String,
    key: String,
    index: usize,
    notation: Notation,
}

impl Column {
    fn find(name: String, table: &Table, run: &Run) -> Option<Self> {
        let key = variable_key(&name);
        let index = table.column(&key)?;
        let is_text = |row: &&Row| !table.numeric.contains(&(row.line, index));
        let texts = table.rows.iter().filter(is_text).map(|row| row.cells[index].as_str());
        let notation = Notation { decimal: run.decimal, dates: run.dates }.or_inferred_from(texts);
        Some(Self { name, key, index, notation })
    }
}

pub(crate) struct Input {
    pub table: Table,
    columns: Vec<Column>,
    /// Whether `--set` gives `row` a value.
    has_row_set: bool,
}

/// Reads `3` or `3-17`.
fn row_range(text: &str) -> Result<RangeInclusive<usize>> {
    let (from, to) = text.split_once('-').unwrap_or((text, text));
    let number = |part: &str| {
        part.trim()
            .parse()
            .map_err(|_| Error::invalid(format!("{} names no rows", quote(text)), "write it like --accept 3,17-20"))
    };
    Ok(number(from)?..=number(to)?)
}

impl Input {
    pub fn read(run: &Run, path: &Path, flow: &Flow) -> Result<Self> {
        let set: Vec<String> = settings(&run.set)?.iter().map(|(name, _)| variable_key(name)).collect();
        let used = flow.inputs();
        if used.iter().all(|name| set.contains(name)) {
            let hint = "write ${column} in place of the values that change from row to row";
            return Err(Error::invalid(
                "the flow uses no column, so every row would be the same; nothing was run",
                hint,
            ));
        }
        let (optional, needed): (Vec<String>, Vec<String>) =
            used.iter().cloned().partition(|name| set.contains(name) || BUILT_IN.contains(&name.as_str()));
        let wanted = Wanted {
            needed: &needed,
            optional: &optional,
            encoding: run.encoding.as_deref(),
            sheet: run.sheet.as_deref(),
        };
        let table = table::read(path, &wanted)?;

        let columns: Vec<Column> = used.into_iter().filter_map(|key| Column::find(key, &table, run)).collect();
        if let Some(Column { key, .. }) = columns.iter().find(|column| set.contains(&column.key)) {
            return Err(Error::invalid(
                format!("${{{key}}} is a column and is set too; nothing was run"),
                "leave out its --set",
            ));
        }
        let input = Self { table, columns, has_row_set: set.iter().any(|name| name == "row") };
        input.check_suspects(run, path)?;
        Ok(input)
    }

    /// The same for a function that gets the columns of these names, or else all that have a title.
    pub fn read_for_function(run: &Run, path: &Path, names: Option<&[String]>) -> Result<Self> {
        let needed: Vec<String> = names.unwrap_or_default().iter().map(|name| variable_key(name)).collect();
        let wanted =
            Wanted { needed: &needed, optional: &[], encoding: run.encoding.as_deref(), sheet: run.sheet.as_deref() };
        let input =
            Self::for_function(table::read(path, &wanted)?, names).map_err(|error| table::in_file(path, error))?;
        input.check_suspects(run, path)?;
        Ok(input)
    }

    pub fn for_function(table: Table, names: Option<&[String]>) -> Result<Self> {
        let names: Vec<String> = match names {
            Some(names) => names.to_vec(),
            None => table.header.iter().filter(|title| !title.is_empty()).cloned().collect(),
        };
        if names.is_empty() {
            return Err(Error::invalid("the function would get no column", "name those that it uses in `columns`"));
        }
        let needed: Vec<String> = names.iter().map(|name| variable_key(name)).collect();
        Wanted { needed: &needed, ..Wanted::default() }.check_header(&table.header)?;
        let columns = names.into_iter().filter_map(|name| Column::find(name, &table, &Run::default())).collect();
        Ok(Self { table, columns, has_row_set: false })
    }

    fn check_suspects(&self, run: &Run, path: &Path) -> Result<()> {
        let accepted = run.accept.iter().map(|text| row_range(text)).collect::<Result<Vec<_>>>()?;
        let indices: Vec<usize> = self.columns.iter().map(|column| column.index).collect();
        let checked = suspects::check(&self.table, &indices, |row| accepted.iter().any(|range| range.contains(&row)));
        checked.map_err(|error| table::in_file(path, error))
    }

    /// The keys of the columns that the flow uses.
    pub fn keys(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.key.clone()).collect()
    }

    pub fn cells(&self, row: usize) -> &[String] {
        &self.table.rows[row - 1].cells
    }

    /// The cells of a row in the columns that are used, with their names.
    pub fn named_cells(&self, row: usize) -> Vec<(String, String)> {
        self.columns.iter().map(|column| (column.name.clone(), self.cells(row)[column.index].clone())).collect()
    }

    /// The variables of the row of this number, besides those of its desktop.
    pub fn variables(&self, row: usize, of_desktop: &Variables) -> Variables {
        let mut variables = of_desktop.clone();
        if !self.has_row_set {
            variables.set("row", &row.to_string());
        }
        for column in &self.columns {
            let is_number = self.table.numeric.contains(&(self.table.rows[row - 1].line, column.index));
            let decimal = if is_number { Some('.') } else { column.notation.decimal };
            variables.set_data(&column.key, &self.cells(row)[column.index], Notation { decimal, ..column.notation });
        }
        variables
    }

    pub fn check(&self, row: usize, flow: &Flow, of_desktop: &Variables) -> Result<()> {
        let variables = self.variables(row, of_desktop);
        dry_run::check(flow, &variables, Origin::User).map_err(|error| in_part(&format!("row {row}"), error))
    }
}
