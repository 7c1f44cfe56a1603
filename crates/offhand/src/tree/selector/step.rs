//! One step of a selector, such as `button:Save[2]`.

use offhand_core::Role;

use super::columns::is_in_column;
use super::syntax::{address, unquote};
use crate::text::names;
use crate::tree::view::ElementRef;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Step {
    pub role: Option<Role>,
    pub name: Name,
    /// From 1.
    pub nth: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Name {
    Any,
    Id(String),
    /// Normalised, with wildcards.
    Pattern(String),
    Literal(String),
    /// The cell of a row that is under this title.
    Column(String),
}

/// Splits a known role off the start of a step.
fn split_role(text: &str) -> (Option<Role>, &str) {
    match text.split_once(':') {
        Some((prefix, rest)) if let Some(role) = Role::from_name(prefix) => (Some(role), rest.trim()),
        _ => (None, text),
    }
}

/// Splits a count such as `[2]` off its end.
fn split_count(text: &str) -> (&str, Option<usize>) {
    match text.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
        Some((rest, digits)) if let Ok(nth) = digits.parse() => (rest.trim_end(), Some(nth)),
        _ => (text, None),
    }
}

/// A step's role, its name as it is written, and its count.
pub(crate) fn split_step(text: &str) -> (Option<Role>, &str, Option<usize>) {
    let (role, text) = split_role(text);
    let (name, nth) = split_count(text);
    (role, name, nth)
}

impl Name {
    fn parse(text: &str) -> Self {
        if let Some(literal) = unquote(text) {
            return Self::Literal(literal);
        }
        match text.strip_prefix('#') {
            Some(id) if !id.is_empty() => Self::Id(id.to_owned()),
            _ if text.is_empty() => Self::Any,
            _ => Self::Pattern(names::normal(text)),
        }
    }
}

impl Step {
    /// None if it is empty, or counts from 0.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(title) = text.strip_prefix("column:").map(str::trim).filter(|title| !title.is_empty()) {
            return Some(Self { role: None, name: Name::Column(unquote(title).unwrap_or(title.into())), nth: None });
        }
        let (role, text, nth) = split_step(text);
        if role.is_none() && text.is_empty() || nth == Some(0) {
            return None;
        }
        Some(Self { role, name: Name::parse(text), nth })
    }

    pub fn fits_role(&self, role: Role) -> bool {
        match self.role {
            None => true,
            Some(Role::MenuItem) => role.is_menu_item() || role == Role::Menu,
            Some(wanted) => wanted == role,
        }
    }

    /// Whether it has this name, and no wildcard for it.
    pub fn is_called(&self, name: &str) -> bool {
        matches!(&self.name, Name::Pattern(own) | Name::Literal(own) if names::normal(own) == names::normal(name))
    }

    fn fits_text(&self, text: &str) -> bool {
        match &self.name {
            Name::Any | Name::Id(_) | Name::Column(_) => true,
            Name::Literal(literal) => names::normal(literal) == names::normal(text),
            Name::Pattern(pattern) => names::glob(pattern, &names::normal(text)),
        }
    }

    /// Whether it fits a label but for a mnemonic. In data an underscore is none.
    fn fits_without_mnemonic(&self, element: &ElementRef) -> bool {
        let role = element.role;
        let has_label = role.is_pressable() || role.is_field() || matches!(role, Role::Menu | Role::Tab | Role::Group);
        has_label && matches!(&self.name, Name::Pattern(pattern) if names::same(pattern, &element.name))
    }

    /// A row is also called by any of its cells.
    fn fits_cell_of(&self, row: &ElementRef) -> bool {
        self.role == Some(Role::Row) && row.parts().any(|cell| self.fits_text(cell.text()))
    }

    pub fn fits(&self, element: &ElementRef) -> bool {
        if !self.fits_role(element.role) {
            return false;
        }
        match &self.name {
            // Qt's ids are paths through the names of all ancestors.
            Name::Id(id) => {
                let path = &element.automation_id;
                path == id || path.rsplit_once('.').is_some_and(|(_, last)| last == id)
            }
            Name::Column(title) => is_in_column(element, title),
            // The name of a spreadsheet's cell is its address, which quotes do not mean.
            Name::Literal(_) if element.is_sheet_cell() => self.fits_text(element.text()),
            Name::Pattern(pattern) if element.is_sheet_cell() => {
                let is_address = self.role.is_some() && address(pattern).is_some();
                self.fits_text(&element.name)
                    || !is_address && !element.text().is_empty() && self.fits_text(element.text())
            }
            _ => self.fits_text(&element.name) || self.fits_without_mnemonic(element) || self.fits_cell_of(element),
        }
    }
}
