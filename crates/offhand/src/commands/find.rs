//! `find`: elements by any part of a name or value, also beyond a snapshot's budget.

use std::fmt::{self, Display};
use std::time::Duration;

use clap::Args;
use offhand_core::{Error, Limits, Result, Role, Traits, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Class, Define, Source};
use crate::Element;
use crate::engine::selector::prefer;
use crate::engine::view::At;
use crate::engine::{Context, names};

/// Find elements by any part of their name or value, best first
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Find {
    /// What to look for, in any case
    pub text: Option<String>,
    /// Only elements of this role, such as button
    #[arg(long)]
    pub role: Option<String>,
    /// The most matches to list (20)
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Where to read elements from
    #[arg(long, value_enum, default_value_t)]
    pub source: Source,
}

impl Find {
    /// Looks for this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }
}

/// The reply to [`Find`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Found {
    /// The matches, best first. Each one's `note` says which row or group it is in.
    pub elements: Vec<Element>,
    /// How many matches there are, listed or not.
    pub total: usize,
    /// False if some rows could not be searched.
    pub complete: bool,
}

/// How well an element matches; lower is better.
fn rank(cx: &Context, at: &At, wanted: &str) -> Result<Option<usize>> {
    let name = names::normal(&at.name);
    let word = |text: &str| text.match_indices(wanted).any(|(at, _)| !text[..at].ends_with(char::is_alphanumeric));
    let by_name = [name == wanted, name.starts_with(wanted), word(&name), name.contains(wanted)];
    Ok(match by_name.iter().position(|fits| *fits) {
        Some(rank) => Some(rank),
        None if at.value.is_some() && names::contains(&cx.whole_text(at)?, wanted) => Some(4),
        None => {
            (names::contains(&at.description, wanted) || at.automation_id.eq_ignore_ascii_case(wanted)).then_some(5)
        }
    })
}

/// Scrolls a list that lacks its far rows to the best match, and counts the rows that match. None if it cannot be scrolled.
fn bring_into_reach(cx: &Context, list: &At, wanted: &str) -> Result<Option<usize>> {
    let Some(swept) = cx.sweep(list, usize::MAX)? else { return Ok(None) };
    let mut found: Vec<_> = swept.rows.iter().filter(|(row, _)| names::contains(&row.name, wanted)).collect();
    let count = found.len();
    prefer(&mut found, |(row, _)| row.walk().any(|part| names::normal(&part.name) == wanted));
    cx.scroll_list(list, found.first().map_or(swept.home, |(_, position)| *position))?;
    Ok(Some(count))
}

impl Define for Find {
    const CLASS: Class = Class::Look;
    const EXAMPLES: &[&str] = &["find save", "find --role checkbox", "find 'Buyer 1999' --limit 1"];

    fn timeout(&self) -> Duration {
        super::LONG
    }

    fn run(&self, cx: &Context) -> Result<Found> {
        let role = self.role.as_deref().map(|name| {
            let all = Role::ALL.iter().map(|role| role.name()).collect::<Vec<_>>().join(", ");
            Role::from_name(name)
                .ok_or_else(|| Error::invalid(format!("{} is no role", quote(name)), format!("the roles are {all}")))
        });
        let (role, wanted) = (role.transpose()?, names::normal(self.text.as_deref().unwrap_or_default()));
        let window = cx.scope()?;
        let mut view = cx.read_soon(&window, Limits::default())?;
        if view.is_cut() {
            view = cx.read(&window, cx.deep_limits())?;
        }
        let lists: Vec<At> = view.all().filter(|at| at.has(Traits::PARTIAL) && !wanted.is_empty()).collect();
        let (mut unrealised, mut swept) = (0, Vec::new());
        for list in &lists {
            if !view.all().any(|at| names::normal(&at.name) == wanted)
                && let Some(more) = bring_into_reach(cx, list, &wanted)?
            {
                (unrealised, view) = (unrealised + more, cx.read(&window, cx.deep_limits())?);
                swept.push(list.id.clone());
            }
        }
        let mut ranked = Vec::new();
        // A row's name is its cells', so only one of the two is listed.
        let kind = |at: &At| role.map_or(at.role != Role::Row && !at.is_top(), |role| at.role == role);
        for at in view.all().filter(kind) {
            ranked.extend(
                rank(cx, &at, &wanted)?
                    .map(|rank| (if wanted.is_empty() { (0, false) } else { (rank, !at.role.is_control()) }, at)),
            );
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let total = ranked.len().max(unrealised);
        let mut best: Vec<At> = ranked.into_iter().take(self.limit.unwrap_or(20)).map(|(_, at)| at).collect();
        if best.iter().any(|at| at.has(Traits::SKETCH)) {
            let exact = cx.read(
                &window,
                Limits { pins: best.iter().flat_map(At::pins).collect(), nodes: 100_000, ..Limits::default() },
            )?;
            best = best.iter().filter_map(|at| exact.get(&at.id)).collect();
        }
        let describe = |at: &At| {
            let mut element = cx.element(at);
            let place = at
                .ancestors()
                .find(|above| !above.name.is_empty() && !above.role.is_cell() && above.role != Role::Document);
            if let Some(place) = place.filter(|place| !place.is_top() || place.window().id != window.id) {
                element.note = element.note.or(Some(format!("in {}", cx.element(&place).heading())));
            }
            element
        };
        let complete = view
            .all()
            .all(|at| at.unread == 0 && (!at.has(Traits::PARTIAL) || swept.contains(&at.id)) && at.blank.is_none());
        Ok(Found { elements: best.iter().map(describe).collect(), total, complete })
    }
}

impl Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.elements.iter().try_for_each(|element| writeln!(f, "{element}"))?;
        match self.total - self.elements.len() {
            0 if self.total == 0 => writeln!(f, "no match")?,
            0 => {}
            more => writeln!(f, "… {more} more: raise --limit")?,
        }
        if self.complete { Ok(()) } else { writeln!(f, "… part of the window could not be searched: see `snapshot`") }
    }
}
