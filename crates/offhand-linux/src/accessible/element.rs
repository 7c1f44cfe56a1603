//! What an app has said of one object, before that becomes a node.

use offhand_core::{Rect, Role};

use super::states::RawStates;
use super::{interfaces, roles};

/// What an element inherits from those above it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Ancestry {
    pub depth: usize,
    pub parent: Role,
    /// In a closed menu or combo box.
    pub folded: bool,
    pub in_scroller: bool,
    pub in_page: bool,
    pub in_combo: bool,
    pub in_tool_bar: bool,
    pub in_grid: bool,
    pub in_sheet: bool,
    /// In a table whose rows lie under each other.
    pub in_tree_table: bool,
    /// Inside a dialog that lies in its window.
    pub in_dialog: bool,
    /// Inside a row that is out of view, and has no place on the screen.
    pub scrolled_out: bool,
    /// The kind of table that it is a cell of.
    pub table: Role,
    /// Only the text is wanted.
    pub text_only: bool,
    /// A row that is wanted only if it is selected.
    pub if_selected: bool,
    pub layout: Layout,
}

/// What a toolkit that reports wrong positions passes down to correct them. All is in its own units.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// The positions here are of no use.
    pub unknown: bool,
    /// The parent is on the screen, and hides no child that is visible.
    pub parent_shows_all: bool,
    pub window_size: Option<(i32, i32)>,
    /// Where the parent says that it is.
    pub parent_corner: (i32, i32),
    /// Where the parent really is.
    pub parent_extents: Option<(i32, i32, i32, i32)>,
    /// By how much the positions here are overstated.
    pub offset: (i32, i32),
}

/// Whether a person can see an element, going by its states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Presence {
    Shown,
    Offscreen,
    /// In a closed menu or combo box.
    Folded,
    Hidden,
}

pub(crate) struct Element {
    /// Its role as AT-SPI numbers it.
    pub number: u32,
    pub role: Role,
    pub states: RawStates,
    pub presence: Presence,
    pub ancestry: Ancestry,
    pub name: String,
    pub child_count: usize,
    /// Empty where they were not worth a call.
    pub interfaces: Vec<String>,
    /// Where the toolkit says that it is, in its own units.
    pub reported_extents: Option<Rect>,
    /// Empty unless the toolkit needs them to tell what the element is.
    pub actions: Vec<String>,
}

impl Element {
    pub fn is(&self, states: RawStates) -> bool {
        self.states.contains(states)
    }

    pub fn offers(&self, interface: &str) -> bool {
        self.interfaces.iter().any(|offered| offered == interface)
    }

    pub fn has_action(&self, action: &str) -> bool {
        self.actions.iter().any(|own| own == action)
    }

    /// Where it is, in the toolkit's units.
    pub fn extents(&self) -> Option<Rect> {
        let (right, down) = self.ancestry.layout.offset;
        self.reported_extents.map(|at| Rect { x: at.x.saturating_sub(right), y: at.y.saturating_sub(down), ..at })
    }

    /// ATK calls the item that opens a menu a menu. Elsewhere it is an item with the menu inside.
    pub fn is_submenu_item(&self) -> bool {
        // GTK 2 calls no item selectable.
        let is_in_menu = matches!(self.ancestry.parent, Role::MenuBar | Role::MenuItem | Role::Menu);
        let is_item = self.is(RawStates::SELECTABLE) || is_in_menu && self.offers(interfaces::ACTION);
        self.number == roles::MENU && is_item && !self.ancestry.in_page
    }
}

/// ATK gives what is not on screen the least coordinate.
pub(crate) fn is_parked(extents: Rect) -> bool {
    extents.x <= -1_000_000
}
