//! The arguments of `read`, its reply and its definition.

use std::fmt::{self, Display};
use std::path::PathBuf;

use clap::Args;
use offhand_core::{Error, Result, Role, States, Traits, escape, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paging::{Page, split_pages};
use super::table::{CellForm, Table, read_sheet, read_table};
use super::text::{Content, document_text, pixel_text, plain_text, selected_text};
use crate::behaviour::{ArgumentKind, Behaviour, Purpose};
use crate::commands::definition::Define;
use crate::context::Context;
use crate::controls::sheet_ranges::sheet_of;
use crate::desktop::search::Search;
use crate::files;
use crate::ipc::link::Link;
use crate::reply::element::cell;
use crate::table::write;
use crate::text::lines::{PastEnd, chars_of_lines};
use crate::text::markdown::markdown;
use crate::tree::area::Area;
use crate::tree::view::ElementRef;

/// Read a value, a document, or a table as tab-separated rows
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Read {
    /// A ref such as e12, or a selector such as button:Save
    pub target: String,
    /// Only these rows, from 1: 5-20
    #[arg(long, value_name = "FROM-TO")]
    pub rows: Option<String>,
    /// Only these cells: A1:C20
    #[arg(long, conflicts_with = "rows")]
    pub range: Option<String>,
    /// Only these lines or paragraphs: 5-20
    #[arg(long, value_name = "FROM-TO", conflicts_with_all = ["rows", "range", "selection", "markdown", "output"])]
    pub lines: Option<String>,
    /// A sheet's formulas
    #[arg(long, conflicts_with_all = ["lines", "selection", "markdown"])]
    #[serde(default)]
    pub formulas: bool,
    /// A sheet's cells as formatted
    #[arg(long, conflicts_with_all = ["lines", "selection", "markdown", "formulas"])]
    #[serde(default)]
    pub shown: bool,
    /// Only the selected text
    #[arg(long, conflicts_with_all = ["rows", "range"])]
    #[serde(default)]
    pub selection: bool,
    /// With headings, emphasis and links
    #[arg(long, conflicts_with_all = ["rows", "range", "selection"])]
    #[serde(default)]
    pub markdown: bool,
    /// Only this page of it, from 1
    #[arg(long, value_name = "N")]
    pub page: Option<usize>,
    /// Write a table to this .csv or .xlsx file
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["selection", "markdown", "page"])]
    pub output: Option<PathBuf>,
    /// With -o, replace a file that is there
    #[arg(long, requires = "output")]
    #[serde(default)]
    #[schemars(skip)]
    pub overwrite: bool,
}

impl Read {
    /// Reads all of this target.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: target.into(), ..Self::default() }
    }

    fn area(&self) -> Result<Option<Area>> {
        match &self.range {
            Some(range) => Area::from_range(range).map(Some),
            None => self.rows.as_deref().map(Area::from_rows).transpose(),
        }
    }

    fn read(&self, cx: &Context) -> Result<Reading> {
        let area = self.area()?;
        let has_content = |element: &ElementRef| {
            element.value.is_some()
                || element.grid.is_some()
                || element.role == Role::Document
                || element.is(States::SECRET)
        };
        let found = cx.resolver.find_one(&mut Search::new(&self.target, &has_content)?)?;
        // A spreadsheet's document is its sheet.
        let target = found.parts().find(|part| part.has(Traits::SHEET)).unwrap_or(found);

        if self.cell_form() != CellForm::Value {
            return self.read_cells(cx, &target, area).map(Reading::of_table);
        }
        if let Some(grid) = &target.grid
            && target.role != Role::ComboBox
            && !self.selection
            && self.lines.is_none()
        {
            return read_table(cx, &target, grid, area, self.page).map(Reading::of_table);
        }
        if area.is_some() {
            let message = format!("{} is no table", cx.presenter.element(&target).title());
            return Err(Error::invalid(message, "leave out --rows and --range; --lines gives lines of a text"));
        }
        if target.is(States::SECRET) {
            return Ok(Reading { note: Some("a password is never shown".into()), ..Reading::default() });
        }
        if target.is(States::UNKNOWN) || target.role == Role::ComboBox && target.value.is_none() {
            let note = "its value is unknown: the app tells none; a `shot` shows it";
            return Ok(Reading { note: Some(note.into()), ..Reading::default() });
        }
        if target.has(Traits::HIDES_VALUE) {
            return Ok(Reading {
                text: target.text().into(),
                note: Some("read from pixels".into()),
                ..Reading::default()
            });
        }
        self.read_text(cx, &target)
    }

    fn cell_form(&self) -> CellForm {
        if self.formulas {
            CellForm::Formula
        } else if self.shown {
            CellForm::Shown
        } else {
            CellForm::Value
        }
    }

    fn read_cells(&self, cx: &Context, target: &ElementRef, area: Option<Area>) -> Result<Table> {
        let Some(sheet) = sheet_of(target) else {
            let message = format!("{} is no spreadsheet", cx.presenter.element(target).title());
            return Err(Error::invalid(message, "leave out --formulas and --shown"));
        };
        let own_area = target.row().map(|row| {
            let columns = if target.role.is_cell() { target.index..target.index + 1 } else { 0..usize::MAX };
            Area { rows: row.index..row.index + 1, columns }
        });
        read_sheet(cx, &sheet, area.or(own_area), self.cell_form())
    }

    fn read_text(&self, cx: &Context, target: &ElementRef) -> Result<Reading> {
        let is_plain = !self.selection && !self.markdown;
        if is_plain && target.ocr.is_some() || target.descendants().any(|inner| inner.ocr.is_some()) {
            let reading = self.paged(Content::exact(pixel_text(cx, target)?))?;
            return Ok(Reading { exact: false, note: reading.note.or(Some("read from pixels".into())), ..reading });
        }
        let content = if self.selection {
            Content::exact(selected_text(cx, target)?)
        } else if self.markdown {
            let text = document_text(cx, target)?;
            Content::exact(markdown(&text, &cx.reader.styles(target.receiver())?))
        } else {
            plain_text(cx, target)?
        };
        self.paged(content)
    }

    /// The reply for a text, or for the page of it that is asked for.
    fn paged(&self, content: Content) -> Result<Reading> {
        let Content { mut text, is_exact } = content;
        if let Some(lines) = &self.lines {
            let chars = chars_of_lines(&text, &Area::from_rows(lines)?.rows, PastEnd::Stop)?;
            text = text.chars().take(chars.end).skip(chars.start).collect();
        }
        let mut note = if is_exact { None } else { Some("some of it could not be read; see `snapshot`".to_owned()) };
        if let Some(number) = self.page {
            let pages = split_pages(&text);
            let page = Page::of(number, pages.len())?;
            text = pages.get(page.index).copied().unwrap_or_default().to_owned();
            note = page.note.or(note);
        }
        Ok(Reading { text, exact: is_exact, note, ..Reading::default() })
    }
}

/// The reply to [`Read`].
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reading {
    /// The text. For a table, tab-separated values with backslash escapes for tabs and line breaks.
    pub text: String,
    /// Whether this is the app's own text, and all of what was asked for.
    pub exact: bool,
    /// For a table, the titles of its columns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<Vec<String>>,
    /// For a table, the text of each cell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<Vec<Vec<String>>>,
    /// What was left out, and how to get it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The file that a table was written to. The reply then has no rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
}

impl Reading {
    fn of_table(table: Table) -> Self {
        let Table { header, rows, is_exact, notes } = table;
        let line = |row: &Vec<String>| row.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join("\t");
        let mut lines = Vec::new();
        if !header.is_empty() {
            lines.push(line(&header));
        }
        lines.extend(rows.iter().map(line));
        let note = if notes.is_empty() { None } else { Some(notes.join("; ")) };
        Self { text: lines.join("\n"), exact: is_exact, header: Some(header), rows: Some(rows), note, path: None }
    }
}

impl Define for Read {
    const BEHAVIOUR: Behaviour = Behaviour {
        purpose: Purpose::Reads,
        is_recorded: true,
        arguments: &[
            ("rows", ArgumentKind::Literal),
            ("range", ArgumentKind::Literal),
            ("lines", ArgumentKind::Literal),
        ],
        ..Behaviour::LOOK
    };
    const EXAMPLES: &[&str] = &[
        "read Customer",
        "read e9 --rows 5-20",
        "read table: --range A1:C20",
        "read table: -o orders.xlsx",
        "read cell:B7 --formulas",
        "read document: --lines 40-60",
    ];

    fn check(&self) -> Result<()> {
        self.output.as_deref().map(write::check_name).transpose()?;
        self.area()?;
        self.lines.as_deref().map(Area::from_rows).transpose()?;
        Ok(())
    }

    fn confine(&mut self) -> Result<()> {
        match &self.output {
            Some(name) => self.output = Some(files::in_output_folder(name)?),
            None => self.page = self.page.or(Some(1)),
        }
        Ok(())
    }

    fn call(self, link: &Link) -> Result<Reading> {
        let Some(path) = &self.output else { return self.send(link) };
        files::check_free(path, "name another file, or add --overwrite", |_| self.overwrite && !link.is_confined)?;
        let reading = self.send(link)?;
        let Some(rows) = reading.rows else {
            return Err(Error::invalid(format!("{} is no table", quote(&self.target)), "leave out -o"));
        };
        if !reading.exact {
            let cause = reading.note.as_deref().unwrap_or("some of it is masked");
            return Err(Error::unsupported(format!("the table was not read whole: {cause}"), "nothing was written"));
        }
        let text = format!("wrote {} rows to {}", rows.len(), quote(&path.to_string_lossy()));
        let header = reading.header.clone().filter(|header| !header.is_empty());
        write::save(path, b',', header.into_iter().chain(rows))?;
        Ok(Reading { text, rows: None, path: std::path::absolute(path).ok(), ..reading })
    }

    fn run(&self, cx: &Context) -> Result<Reading> {
        let reading = self.read(cx)?;
        let may_be_masked = reading.text.contains("***") && cx.privacy.is_masking();
        Ok(Reading { exact: reading.exact && !may_be_masked, ..reading })
    }
}

impl Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Every line is in quotes unless it is part of a table, so that none can pass for one of offhand's own.
        match &self.rows {
            Some(rows) => {
                let line = |row: &Vec<String>| row.iter().map(|text| cell(text)).collect::<Vec<_>>().join("\t");
                let header = self.header.as_ref().filter(|header| !header.is_empty());
                for row in header.into_iter().chain(rows) {
                    writeln!(f, "{}", line(row))?;
                }
            }
            None if self.path.is_some() => writeln!(f, "{}", self.text)?,
            None if self.text.is_empty() && self.note.is_some() => {}
            None => self.text.split('\n').try_for_each(|line| writeln!(f, "{}", quote(line)))?,
        }
        if let Some(note) = &self.note {
            writeln!(f, "… {note}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_and_rows_count_from_one() {
        let area = |rows: Option<&str>, range: Option<&str>| {
            Read { rows: rows.map(Into::into), range: range.map(Into::into), ..Read::default() }.area()
        };
        assert_eq!(area(None, Some("c20:$A$1")), Ok(Some(Area { rows: 0..20, columns: 0..3 })));
        assert_eq!(area(None, Some("AA7")), Ok(Some(Area { rows: 6..7, columns: 26..27 })));
        assert_eq!(area(Some("5-20"), None), Ok(Some(Area { rows: 4..20, columns: 0..usize::MAX })));
        for bad in ["0", "9-3", "x", "-4"] {
            assert!(area(Some(bad), None).is_err(), "{bad}");
        }
        for bad in ["A0", "7", "A", "AAAA1", "é1"] {
            assert!(area(None, Some(bad)).is_err(), "{bad}");
        }
    }
}
