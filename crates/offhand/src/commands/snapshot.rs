//! `snapshot`: a window as a short tree, within a budget.

use std::fmt::{self, Display};
use std::time::Duration;

use clap::{Args, ValueEnum};
use offhand_core::{Error, Limits, LogError, Pixels, Recall, Result, Traits, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::{ArgumentKind, Behaviour};
use crate::context::Context;
use crate::desktop::search::Search;
use crate::desktop::sheet_extent::data_extent;
use crate::ipc::link::Link;
use crate::ipc::options::{DEFAULT_TIMEOUT, LONG_TIMEOUT};
use crate::reply::change::{Change, write_changes};
use crate::reply::element::Element;
use crate::tree::budget;
use crate::tree::diff::differences;
use crate::tree::outline::{BEHIND, MINIMIZED, Style};
use crate::tree::view::ElementRef;

const DEFAULT_BUDGET: usize = 2000;
const MIN_BUDGET: usize = 100;

/// Where elements are read from.
#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// The tree, and pixels where that is blank
    #[default]
    Auto,
    /// The accessibility tree
    Tree,
    /// Pixels alone
    Pixels,
    /// The tree, and all that pixels add to it
    All,
}

impl From<Source> for Pixels {
    fn from(source: Source) -> Self {
        match source {
            Source::Auto => Self::Blanks,
            Source::Tree => Self::Never,
            Source::Pixels => Self::Only,
            Source::All => Self::Also,
        }
    }
}

/// Show a window as a tree of elements with refs
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Snapshot {
    /// Only what can be acted on
    #[arg(short, long)]
    pub interactive: bool,
    /// Only this element and its parts
    #[arg(long, value_name = "TARGET")]
    pub root: Option<String>,
    /// Only what changed since your last reply
    #[arg(long, conflicts_with_all = ["raw", "page", "root", "all", "interactive"])]
    pub diff: bool,
    /// The most tokens (2000)
    #[arg(long, value_name = "TOKENS")]
    pub budget: Option<usize>,
    /// Another page of the last snapshot
    #[arg(long, value_name = "N")]
    pub page: Option<usize>,
    /// Everything, without a budget
    #[arg(long, conflicts_with_all = ["budget", "page"])]
    pub all: bool,
    /// Add positions and sizes
    #[arg(long)]
    pub bounds: bool,
    /// The native tree
    #[arg(long, conflicts_with = "root")]
    pub raw: bool,
    /// Where to read elements from
    #[arg(long, value_enum, default_value_t)]
    pub source: Source,
    /// Ask the app about everything again, also what shows no sign of a change
    #[arg(long)]
    #[schemars(skip)]
    pub fresh: bool,
}

/// The reply to [`Snapshot`].
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tree {
    /// The window, after its open dialogs and popups. Empty for a diff.
    pub tree: Vec<Element>,
    /// Whether nothing was left out.
    pub complete: bool,
    /// Which page this is, from 1.
    pub page: usize,
    /// How many pages there are.
    pub pages: usize,
    /// For a diff, what changed.
    #[serde(default, rename = "changes", skip_serializing_if = "Option::is_none")]
    pub diff: Option<Vec<Change>>,
    /// How many more elements changed than a diff has room for.
    #[serde(default, rename = "changes_omitted", skip_serializing_if = "Option::is_none")]
    pub diff_omitted: Option<usize>,
    #[serde(skip)]
    bounds: bool,
}

impl Tree {
    fn page(pages: &[Vec<Element>], page: usize) -> Result<Self> {
        let Some(tree) = page.checked_sub(1).and_then(|index| pages.get(index)) else {
            return Err(Error::invalid(
                format!("there is no page {page}"),
                format!("pages run from 1 to {}", pages.len()),
            ));
        };
        let is_whole = |element: &Element| {
            element.omitted == 0
                && element.length == 0
                && element.folded == 0
                && element.note.as_deref().is_none_or(|note| note.starts_with(BEHIND) || note == MINIMIZED)
        };
        let complete = pages.len() == 1 && tree.iter().flat_map(Element::walk).all(is_whole);
        Ok(Self { tree: tree.clone(), complete, page, pages: pages.len(), ..Self::default() })
    }
}

/// Has each spreadsheet say how far its data goes, since only its corner is shown.
fn note_extents(cx: &Context, roots: &[ElementRef], trees: &mut [Element]) {
    let all = roots.iter().flat_map(|root| root.descendants().chain([root.clone()]));
    for sheet in all.filter(|element| element.has(Traits::SHEET) && element.blocker().is_none()) {
        let Some(extent) = data_extent(cx.reader, &sheet).or_log("find the end of a sheet's data") else { continue };
        let reference = cx.presenter.element(&sheet).reference;
        let mut rest: Vec<&mut Element> = trees.iter_mut().collect();
        while let Some(element) = rest.pop() {
            if element.reference == reference {
                element.note = Some(extent.describe(&reference));
            }
            rest.extend(&mut element.children);
        }
    }
}

impl Snapshot {
    fn budget(&self) -> usize {
        self.budget.unwrap_or(DEFAULT_BUDGET)
    }

    /// A row takes about twenty tokens, and one table should not take over a quarter of the budget.
    fn whole_rows(&self) -> usize {
        (self.budget() / 80).clamp(Style::default().whole_rows, 2000)
    }

    /// How many rows of a longer list are shown.
    fn shown_rows(&self) -> usize {
        self.whole_rows() * 2 / 5
    }

    /// Fits these elements into the budget, and keeps the pages for the client.
    pub(super) fn show(&self, cx: &Context, roots: &[ElementRef]) -> Result<Tree> {
        let is_brief = !self.all && !self.raw && self.root.is_none();
        let mut style = Style { interactive: self.interactive, raw: self.raw, is_brief, ..Style::default() };
        if self.all {
            style = Style { whole_rows: usize::MAX, text: usize::MAX, ..style };
            cx.call.session(|session| session.pages = None);
            let mut trees = cx.presenter.trees(roots, style);
            note_extents(cx, roots, &mut trees);
            return Tree::page(&[trees], 1);
        }
        style = Style {
            whole_rows: self.whole_rows(),
            rows: self.shown_rows(),
            text: (self.budget() / 6).min(Limits::TEXT),
            ..style
        };
        let mut trees = cx.presenter.trees(roots, style);
        if budget::total(&trees, self.bounds) > self.budget() {
            // Rows are the first to go, since `read` gives them more cheaply.
            trees = cx.presenter.trees(roots, Style { whole_rows: 4, rows: 3, ..style });
        }
        note_extents(cx, roots, &mut trees);
        let pages = budget::paginate(trees, self.budget(), self.bounds);
        let tree = Tree::page(&pages, self.page.unwrap_or(1));
        let window = roots.first().map(|root| root.view.root.id);
        cx.call.session(|session| session.pages = window.map(|window| (window, pages)));
        tree
    }

    /// What has changed since the client last looked. None if there is nothing to compare with.
    fn diff(&self, cx: &Context) -> Result<Option<Tree>> {
        let window = cx.windows.scope()?;
        let Some(before) = cx.call.session(|session| session.seen.clone()) else { return Ok(None) };
        let has_same_source = self.source == Source::Auto || before.limits.pixels == self.source.into();
        if before.root.id != window.id || !has_same_source {
            return Ok(None);
        }

        let after = cx
            .reader
            .read(&window, Limits { until: None, recall: Recall::for_look(self.fresh), ..before.limits.clone() })?;
        cx.presenter.note_seen(&after);
        let (changes, omitted) = cx.presenter.changes(&differences(&before, &after));
        Ok(Some(Tree {
            complete: omitted == 0,
            page: 1,
            pages: 1,
            diff: Some(changes),
            diff_omitted: Some(omitted),
            ..Tree::default()
        }))
    }

    fn limits(&self, cx: &Context) -> Limits {
        let pixels = if self.raw && self.source == Source::Auto { Pixels::Never } else { self.source.into() };
        if self.all {
            return Limits { exact_rows: usize::MAX, pixels, ..cx.reader.deep_limits() };
        }
        let shown_rows = if self.raw || self.root.is_some() { None } else { Some(self.shown_rows()) };
        Limits {
            rows: self.whole_rows(),
            exact_rows: self.whole_rows(),
            shown_rows,
            recall: Recall::for_look(self.fresh),
            pixels,
            ..Limits::default()
        }
    }

    /// A later page of the client's last snapshot, if that is what is asked for and it was of this window.
    fn kept_page(&self, cx: &Context) -> Option<Result<Tree>> {
        let page = self.page.filter(|page| *page > 1)?;
        let window = cx.windows.scope_now().ok().map(|window| window.id);
        cx.call.session(|session| {
            let (_, pages) = session.pages.as_ref().filter(|(of, _)| Some(*of) == window || self.root.is_some())?;
            Some(Tree::page(pages, page))
        })
    }
}

impl Define for Snapshot {
    const BEHAVIOUR: Behaviour = Behaviour { arguments: &[("root", ArgumentKind::Target)], ..Behaviour::LOOK };
    const EXAMPLES: &[&str] =
        &["snapshot --app mousepad", "snapshot -i -w 'Save As'", "snapshot --root e9 --budget 500", "snapshot --diff"];

    fn timeout(&self) -> Duration {
        if self.all { LONG_TIMEOUT } else { DEFAULT_TIMEOUT }
    }

    fn check(&self) -> Result<()> {
        if self.budget() < MIN_BUDGET {
            return Err(Error::invalid(
                "the budget is too small for a snapshot",
                format!("give at least {MIN_BUDGET} tokens"),
            ));
        }
        Ok(())
    }

    fn run(&self, cx: &Context) -> Result<Tree> {
        if let Some(tree) = self.kept_page(cx) {
            return tree;
        }
        // With nothing to compare with, all of it is new.
        if self.diff
            && let Some(changes) = self.diff(cx)?
        {
            return Ok(changes);
        }
        if let Some(root) = &self.root {
            let mut search = Search::new(root, &|element| element.descendants().next().is_some())?;
            search.limits = self.limits(cx);
            return self.show(cx, &[cx.resolver.find_one(&mut search)?]);
        }
        let window = cx.windows.scope()?;
        let view = if self.raw {
            cx.reader.read_raw(&window, self.limits(cx))?
        } else {
            cx.reader.read(&window, self.limits(cx))?
        };
        if view.all().all(|element| element.is_top())
            && let Some(remedy) = view.top_of(window.id).and_then(|top| top.blank.clone())
        {
            return Err(Error::unsupported(format!("{} exposes no accessibility tree", quote(&window.title)), remedy));
        }
        if !self.raw {
            cx.presenter.note_seen(&view);
        }
        self.show(cx, &view.tops().collect::<Vec<_>>())
    }

    fn call(self, link: &Link) -> Result<Tree> {
        Ok(Tree { bounds: self.bounds, ..self.send(link)? })
    }
}

impl Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.diff {
            Some(changes) if changes.is_empty() => writeln!(f, "no changes")?,
            Some(changes) => write_changes(f, changes.iter(), self.diff_omitted.unwrap_or(0))?,
            None => self.tree.iter().try_for_each(|root| root.write_tree(f, "", self.bounds))?,
        }
        if self.page < self.pages {
            writeln!(f, "… page {} of {}: snapshot --page {}", self.page, self.pages, self.page + 1)?;
        }
        Ok(())
    }
}
