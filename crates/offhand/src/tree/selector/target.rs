//! Parsing a target, and finding what a selector matches.

use std::collections::HashSet;
use std::str::FromStr;
use std::sync::Arc;

use offhand_core::{Error, NodeId, Result, Role, Traits, quote};

use super::step::{Name, Step};
use super::syntax::{address, numbered, split_path};
use crate::text::names;
use crate::tree::branches::rows_above;
use crate::tree::view::{ElementRef, View};

const MAX_BYTES: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    Ref(u64),
    Window(u64),
    Selector(Selector),
}

/// Steps, each somewhere inside the one before.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Selector {
    pub source: String,
    steps: Vec<Step>,
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = |why: &str| {
            let hint =
                "write a ref (e12), a window (w1) or a selector: Save, button:Save, #id, Shipping > button:Edit[2]";
            Error::invalid(why, hint)
        };
        if text.len() > MAX_BYTES {
            return Err(bad("a target has at most 2000 bytes"));
        }
        let text = text.trim();
        if let Some(number) = numbered(text.strip_prefix('@').unwrap_or(text), 'e') {
            return Ok(Self::Ref(number));
        }
        if let Some(number) = numbered(text, 'w') {
            return Ok(Self::Window(number));
        }
        let steps: Option<Vec<Step>> = split_path(text).into_iter().map(Step::parse).collect();
        let steps =
            steps.ok_or_else(|| bad(&format!("{} is no target: a part is empty, or counts from 0", quote(text))))?;
        Ok(Self::Selector(Selector { source: text.to_owned(), steps }))
    }
}

/// A cell's place in its table, from 0.
#[derive(Clone, Copy)]
pub(crate) struct CellPosition {
    pub column: usize,
    pub row: usize,
}

/// A remembered name, with the elements that it fits now.
pub(crate) type RememberedName = (String, Vec<ElementRef>);

/// Keeps those that pass, unless none does.
pub(crate) fn prefer<T>(all: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if all.iter().any(&passes) {
        all.retain(passes);
    }
}

impl Selector {
    /// Refuses a ref and a window's id.
    pub fn parse(text: &str) -> Result<Self> {
        match text.parse()? {
            Target::Selector(selector) => Ok(selector),
            _ => Err(Error::invalid(format!("{} is no selector", quote(text)), "write one such as button:Save")),
        }
    }

    /// The matches in reading order. Those of a kind that `suits` win over the rest.
    pub fn matches(&self, view: &Arc<View>, suits: &dyn Fn(&ElementRef) -> bool) -> Vec<ElementRef> {
        self.matches_with(view, suits, &[])
    }

    /// The same, with the names that some elements are remembered by.
    pub fn matches_with(
        &self,
        view: &Arc<View>,
        suits: &dyn Fn(&ElementRef) -> bool,
        remembered: &[RememberedName],
    ) -> Vec<ElementRef> {
        let mut found: Option<Vec<ElementRef>> = None;
        for (index, step) in self.steps.iter().enumerate() {
            let mut matches = matches_of_step(step, view, found.as_deref(), remembered);
            let is_name_only = step.role.is_none() && !matches!(step.name, Name::Column(_));
            let is_last = index + 1 == self.steps.len();
            if is_last {
                if is_name_only {
                    matches.retain(|element| !only_wraps(element));
                }
                prefer(&mut matches, suits);
            } else if is_name_only {
                // `A-7 > Edit` means the row of that cell.
                matches = matches.into_iter().map(row_if_cell).collect();
            }
            if let Some(nth) = step.nth {
                matches = matches.into_iter().skip(nth - 1).take(1).collect();
            }
            found = Some(matches);
        }
        found.unwrap_or_default()
    }

    /// For one that ends like `cell:B7`, a selector of the table, and the cell's place in that.
    pub fn cell(&self) -> Option<(Self, CellPosition)> {
        let (last, outer) = self.steps.split_last()?;
        let Step { role: Some(Role::Cell), name: Name::Pattern(name), nth: None } = last else { return None };
        let (column, row) = address(name)?;
        let any_table = Step { role: Some(Role::Table), name: Name::Any, nth: None };
        let steps = if outer.is_empty() { vec![any_table] } else { outer.to_vec() };
        Some((Self { source: self.source.clone(), steps }, CellPosition { column, row }))
    }

    /// For one that ends like `column:Total`, a selector of the row, and the title.
    pub fn row_and_column(&self) -> Option<(Self, &str)> {
        match self.steps.split_last()? {
            (Step { name: Name::Column(title), .. }, outer) if !outer.is_empty() => {
                Some((Self { source: self.source.clone(), steps: outer.to_vec() }, title))
            }
            _ => None,
        }
    }

    /// Whether it begins with a window or a dialog.
    pub fn names_its_place(&self) -> bool {
        self.steps.first().is_some_and(|step| matches!(step.role, Some(Role::Window | Role::Dialog)))
    }

    /// Whether it means a window or a dialog, which is in no row.
    pub fn ends_in_place(&self) -> bool {
        self.steps.last().is_some_and(|step| matches!(step.role, Some(Role::Window | Role::Dialog)))
    }

    /// Whether it says more than a role.
    pub fn has_name(&self) -> bool {
        self.steps.iter().any(|step| step.name != Name::Any)
    }

    /// The first name in it that has no role and could be a cell's address.
    pub fn address_without_role(&self) -> Option<&str> {
        self.steps.iter().find_map(|step| match &step.name {
            Name::Pattern(name) if step.role.is_none() && address(name).is_some() => Some(name.as_str()),
            _ => None,
        })
    }

    /// Whether what it means may be in a row. The text of a row is that of its cells.
    pub fn may_be_in_rows(&self) -> bool {
        let beside = [Role::Window, Role::Dialog, Role::Text, Role::Status, Role::Alert];
        self.steps.len() > 1 || self.steps.iter().all(|step| step.role.is_none_or(|role| !beside.contains(&role)))
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.steps.iter().any(|step| step.is_called(name))
    }

    /// Whether it is a name and no more.
    pub fn is_plain_name(&self) -> bool {
        matches!(&self.steps[..], [Step { role: None, name: Name::Pattern(name), nth: None }] if !name.contains('*'))
    }

    /// Whether rows that were not read can change which one is meant.
    pub fn counts(&self) -> bool {
        self.steps.iter().any(|step| step.nth.is_some())
    }

    /// Elements that could have been meant.
    pub fn near_misses(&self, view: &Arc<View>) -> Vec<ElementRef> {
        let Some(last) = self.steps.last() else { return Vec::new() };
        let all = view.all().filter(|element| !element.has(Traits::TEXT_ONLY) && element.role != Role::Row);
        match &last.name {
            Name::Any => all.filter(|element| last.fits_role(element.role)).take(3).collect(),
            Name::Id(id) => names::nearest(id, all, |element| element.automation_id.clone()),
            Name::Pattern(name) | Name::Literal(name) | Name::Column(name) => {
                names::nearest(name, all, |element| element.name.clone())
            }
        }
    }
}

/// What one step matches. `outer` is what the step before has matched, if there was one.
fn matches_of_step(
    step: &Step,
    view: &Arc<View>,
    outer: Option<&[ElementRef]>,
    remembered: &[RememberedName],
) -> Vec<ElementRef> {
    let outer_ids: Option<HashSet<&NodeId>> = outer.map(|outer| outer.iter().map(|element| &element.id).collect());
    let is_inside = |element: &ElementRef| match &outer_ids {
        Some(ids) => {
            let branches = || element.row().iter().flat_map(rows_above).collect::<Vec<_>>();
            element.ancestors().any(|above| ids.contains(&above.id))
                || branches().iter().any(|above| ids.contains(&above.id))
        }
        None => true,
    };
    let is_remembered = |element: &ElementRef| {
        remembered
            .iter()
            .any(|(name, fitting)| fitting.contains(element) && step.is_called(name) && step.fits_role(element.role))
    };
    let fits = |element: &ElementRef| step.fits(element) || is_remembered(element);

    // The cheaper test comes first.
    let mut matches: Vec<ElementRef> = match step.name {
        Name::Column(_) => view.all().filter(is_inside).filter(fits).collect(),
        _ => view.all().filter(fits).filter(is_inside).collect(),
    };
    if let Name::Literal(literal) = &step.name {
        prefer(&mut matches, |element| element.name == *literal || is_remembered(element));
    }
    matches
}

/// A row of one cell, or a cell around one link, is one thing to a person.
fn only_wraps(element: &ElementRef) -> bool {
    (element.role.is_cell() || element.role == Role::Row) && element.parts().any(|part| part.name == element.name)
}

fn row_if_cell(element: ElementRef) -> ElementRef {
    if element.role.is_cell() { element.row().unwrap_or(element) } else { element }
}

#[cfg(test)]
mod tests {
    use offhand_core::Node;
    use proptest::prelude::*;

    use super::*;
    use crate::tree::distill::tests::node;
    use crate::tree::selector::unique_selector;
    use crate::tree::testing::view_of;

    fn found(view: &Arc<View>, text: &str) -> Vec<String> {
        let Ok(Target::Selector(selector)) = text.parse() else { panic!("{text} is no selector") };
        selector
            .matches(view, &|element| element.role.is_control())
            .iter()
            .map(|element| element.name.clone())
            .collect()
    }

    #[test]
    fn only_lower_case_is_a_ref_and_only_a_known_role_a_prefix() {
        assert_eq!("@e12".parse(), Ok(Target::Ref(12)));
        assert_eq!("w3".parse(), Ok(Target::Window(3)));
        let view =
            view_of(["E12", "Note: 1", "a*", "ab", "Next >"].map(|name| node(Role::Button, name, vec![])).into());
        assert_eq!(found(&view, "E12"), ["E12"]);
        assert_eq!(found(&view, "note: 1"), ["Note: 1"]);
        assert_eq!(found(&view, "a*"), ["a*", "ab"]);
        assert_eq!(found(&view, "\"a*\""), ["a*"]);
        assert_eq!(found(&view, "Next >"), ["Next >"]);
        assert_eq!(found(&view, "button:[2]"), ["Note: 1"]);
        assert!("button:[0]".parse::<Target>().is_err() && "".parse::<Target>().is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_suggested_selector_finds_its_element_alone(
            groups in prop::collection::vec(prop::collection::vec("[aA_*#>\"\\\\ :\\[1\\]\n…]{0,4}", 1..4), 1..4)
        ) {
            let group = |names: &Vec<String>| -> Node {
                node(Role::Group, &names[0], names.iter().map(|name| node(Role::Button, name, vec![])).collect())
            };
            let view = view_of(groups.iter().map(group).collect());
            for button in view.all().filter(|part| part.role == Role::Button) {
                let text = unique_selector(&button);
                let Ok(Target::Selector(selector)) = text.parse() else { panic!("{text} is no selector") };
                prop_assert!(selector.matches(&view, &|_| true) == [button], "{text}");
            }
        }
    }
}
