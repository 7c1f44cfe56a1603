//! `menu`: listing menus, and choosing from them by path.

use std::fmt::{self, Display, Write};

use clap::Args;
use offhand_core::{Result, Traits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::{ArgumentKind, Behaviour, Consequence};
use crate::context::Context;
use crate::controls::menu_search::{only_path_to, with_other_paths};
use crate::controls::menus::{PathEnd, check_readable, follow_path, menu_limits, top_entries};
use crate::reply::acted::Acted;
use crate::reply::element::{Element, cell};
use crate::tree::budget;
use crate::tree::outline::Style;
use crate::tree::selector::split_path;
use crate::tree::view::ElementRef;

/// The most tokens of a listing.
const BUDGET: usize = 1200;

/// Choose a menu item by its path, or list a menu
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Menu {
    /// Such as File > Save As, or * > Save As for any menu; a path to a menu lists it, and none lists all
    pub path: Option<String>,
}

impl Menu {
    /// Chooses the item at this path.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: Some(path.into()) }
    }
}

/// The reply to [`Menu`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum MenuReply {
    /// An item was chosen, or a menu opened.
    Acted(Box<Acted>),
    /// Nothing was done.
    Listed {
        /// The menus, with the items that they show while closed.
        tree: Vec<Element>,
    },
}

/// The names in a path, from the menu bar down.
fn names_in(path: &str) -> Vec<String> {
    let parts = if path.contains(" > ") { split_path(path) } else { path.split('>').map(str::trim).collect() };
    parts.into_iter().map(String::from).collect()
}

fn list(cx: &Context, menus: &[ElementRef]) -> MenuReply {
    let mut tree = cx.presenter.trees(menus, Style { folded: true, ..Style::default() });
    // Such an app has brought up to date only the menu that was opened for this.
    if menus.iter().any(|menu| menu.has(Traits::UPDATES_LATE)) {
        let levels_opened = usize::from(menus.len() == 1);
        tree.iter_mut().for_each(|menu| forget_states(menu, levels_opened));
    }
    // Deep levels go first. Each cut says which path lists the rest.
    for depth in [2, 1, 0] {
        if tokens_of(&tree) > BUDGET {
            for menu in &mut tree {
                prune(menu, depth);
            }
        }
    }
    MenuReply::Listed { tree }
}

fn forget_states(menu: &mut Element, levels_kept: usize) {
    for entry in &mut menu.children {
        if levels_kept == 0 {
            entry.states.clear();
        }
        forget_states(entry, levels_kept.saturating_sub(1));
    }
}

fn prune(menu: &mut Element, depth: usize) {
    if depth > 0 {
        for entry in &mut menu.children {
            prune(entry, depth - 1);
        }
    } else if !menu.children.is_empty() {
        menu.note = Some(format!("{} items: give its path to `menu`", menu.children.len()));
        menu.children.clear();
    }
}

/// An item's name, with the states that matter.
fn label(entry: &Element) -> String {
    let states = ["checked", "disabled"].into_iter().filter(|state| entry.is(state));
    states.fold(cell(entry.name.trim_end_matches(['.', '…'])), |label, state| format!("{label} ({state})"))
}

/// Writes a line for each menu, with its items. A path reaches those, so they need no refs.
fn write_menus(f: &mut impl Write, menus: &[Element], margin: &str) -> fmt::Result {
    for menu in menus {
        let is_submenu = |entry: &&Element| !entry.children.is_empty();
        let item = |entry: &Element| if entry.role == "menu" { label(entry) + " >" } else { label(entry) };
        let items: Vec<String> = menu.children.iter().filter(|entry| !is_submenu(entry)).map(item).collect();
        let arrow = if menu.role == "menu" || !items.is_empty() { " >" } else { "" };
        writeln!(f, "{}", format!("{margin}{}{arrow} {}", label(menu), items.join(" | ")).trim_end())?;
        for submenu in menu.children.iter().filter(is_submenu) {
            write_menus(f, std::slice::from_ref(submenu), &format!("{margin}  "))?;
        }
    }
    Ok(())
}

fn tokens_of(menus: &[Element]) -> usize {
    let mut text = String::new();
    write_menus(&mut text, menus, "").map_or(usize::MAX, |()| text.lines().map(budget::tokens).sum())
}

impl Define for Menu {
    const BEHAVIOUR: Behaviour = Behaviour {
        consequence: Consequence::Presses,
        arguments: &[("path", ArgumentKind::MenuPath)],
        ..Behaviour::ACT
    };
    const EXAMPLES: &[&str] = &["menu", "menu File", "menu 'File > Save As'", "menu '* > Fill Down'"];

    fn run(&self, cx: &Context) -> Result<MenuReply> {
        let Some(path) = self.path.as_deref().filter(|path| !path.trim().is_empty()) else {
            let view = cx.reader.read(&cx.windows.scope()?, menu_limits())?;
            let menus = top_entries(&view);
            if menus.is_empty() {
                check_readable(&view)?;
            }
            return Ok(list(cx, &menus));
        };
        let mut names = names_in(path);
        if let [any, name] = &names[..]
            && any == "*"
        {
            names = only_path_to(cx, name)?;
        }
        match follow_path(cx, &names).map_err(|error| with_other_paths(cx, &names, error))? {
            PathEnd::Chosen(acted) => Ok(MenuReply::Acted(acted)),
            PathEnd::Menu(menu) => Ok(list(cx, &[menu])),
        }
    }
}

impl Display for MenuReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Acted(acted) => acted.fmt(f),
            Self::Listed { tree } if tree.is_empty() => writeln!(f, "no menus"),
            Self::Listed { tree } => write_menus(f, tree, ""),
        }
    }
}
