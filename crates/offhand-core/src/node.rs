//! An app's tree as plain data, and the limits within which it is fetched.

#![allow(missing_docs, reason = "the flags are named as users know them")]

use std::sync::Arc;

use crate::{Chord, Deadline, Rect, Role};

/// Names a native object to the back end that issued it. It stays the same for as long as the object lives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(pub Arc<str>);

bitflags::bitflags! {
    /// The states that users see. Their names in output are these in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct States: u16 {
        const DISABLED = 1;
        const FOCUSED = 1 << 1;
        const CHECKED = 1 << 2;
        const MIXED = 1 << 3;
        const SELECTED = 1 << 4;
        const EXPANDED = 1 << 5;
        const COLLAPSED = 1 << 6;
        const READONLY = 1 << 7;
        const REQUIRED = 1 << 8;
        const INVALID = 1 << 9;
        const BUSY = 1 << 10;
        const MODAL = 1 << 11;
        const OFFSCREEN = 1 << 12;
        const SECRET = 1 << 13;
        /// Its app does not tell whether it is on, or what it holds.
        const UNKNOWN = 1 << 14;
    }

    /// What the engine needs to know of a node and users do not.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u64 {
        /// Can take the keyboard focus.
        const FOCUSABLE = 1;
        /// Has text that [`crate::Accessibility::text`] reads.
        const TEXT = 1 << 1;
        /// Takes line breaks.
        const MULTILINE = 1 << 2;
        /// Its text can be changed.
        const EDITABLE = 1 << 3;
        /// Not shown now, as the items of a closed menu are not.
        const FOLDED = 1 << 4;
        /// Shows only the part of its children that lies within its bounds.
        const SCROLLS = 1 << 5;
        /// Part of a web page, whose children come in reading order already.
        const WEB = 1 << 6;
        /// Opens a menu.
        const POPUP = 1 << 7;
        /// A button that stays down.
        const TOGGLE = 1 << 8;
        /// A run of text that continues the one before it.
        const INLINE = 1 << 9;
        /// Reacts to a click, although its role does not say so.
        const CLICKABLE = 1 << 10;
        /// A spreadsheet, whose size says nothing of its content.
        const SHEET = 1 << 11;
        /// Only its text was read: its states and bounds are unknown.
        const TEXT_ONLY = 1 << 12;
        /// A list whose toolkit exposes only the rows near those on screen.
        const PARTIAL = 1 << 13;
        /// Enter in a field may press it.
        const DEFAULT = 1 << 14;
        /// Its toolkit does not tell its keys, nor whether it is the default button.
        const KEYS_UNKNOWN = 1 << 15;
        /// A document whose paragraphs only the Enter key makes. [`crate::Action::InsertText`] takes one line.
        const PARAGRAPHS = 1 << 16;
        /// One of [`Limits::required_rows`]. Set by the engine.
        const REQUIRED_ROW = 1 << 17;
        /// An item of an open menu that [`crate::Action::Activate`] runs without closing the menu.
        const KEEPS_MENU_OPEN = 1 << 18;
        /// What is in it was read from pixels. Set by the engine.
        const FROM_PIXELS = 1 << 19;
        /// Its shortcuts for editing are held with Super, as on a Mac, and not with Ctrl.
        const SUPER_EDITS = 1 << 20;
        /// An option that exists only while its list is open, and that [`crate::Action::Activate`] then commits.
        const COMMITS = 1 << 21;
        /// Its toolkit gives it the focus only for a click or the Tab key.
        const CLICK_FOCUS = 1 << 22;
        /// The pointer is a better way to press it than the keyboard.
        const POINTER_FIRST = 1 << 23;
        /// Its app tells a person's edits from a program's, so a new value has to end with a key.
        const NEEDS_KEYS = 1 << 24;
        /// An item that may have a tick at its left edge. Its toolkit tells of that only once it is ticked.
        const MAY_TICK = 1 << 25;
        /// A spin box that may hold a date or a time, in sections that Tab moves between.
        const SECTIONS = 1 << 26;
        /// A text that becomes a field on [`crate::Action::Edit`], and that Enter commits.
        const EDITS_IN_PLACE = 1 << 27;
        /// A combo box whose toolkit does not tell which option it shows.
        const HIDES_VALUE = 1 << 28;
        /// A box of text on a slide, which takes keys only once it has the caret.
        const SHAPE = 1 << 29;
        /// A row whose app tells a click from its being selected.
        const NEEDS_CLICK = 1 << 32;
        /// Its app brings its controls up to date by a timer, a while after an action, and its menus only as they open.
        const UPDATES_LATE = 1 << 30;
        /// A cell of a spreadsheet that spans others. Told only of [`Limits::required_rows`].
        const MERGED = 1 << 31;
        /// A spreadsheet that takes [`crate::Action::SetCells`] and [`crate::Action::SelectCells`] in place of keys. All of
        /// its cells tell their numbers and formulas, and the [`crate::Accessibility::text`] of one is what it shows.
        const DIRECT_CELLS = 1 << 40;
        /// A password field that does not even tell how long its text is.
        const HIDES_LENGTH = 1 << 41;
        /// A [`Self::PARTIAL`] list that exposes just the rows on screen. A row keeps its id while it stays there.
        const ROWS_IN_VIEW = 1 << 42;
        /// A table whose app's dialogs take Enter and Space as presses even with Shift.
        const SHIFT_PRESSES = 1 << 43;
    }
}

impl States {
    /// The names of the states that are set.
    pub fn names(self) -> Vec<String> {
        self.iter_names().map(|(name, _)| name.to_lowercase()).collect()
    }
}

/// The size and header of a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// How many rows it has, without the header.
    pub rows: usize,
    /// How many columns it has.
    pub columns: usize,
    /// The titles of the columns; empty if it has none.
    pub header: Vec<String>,
}

/// What is known of an element that was read from pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OcrInfo {
    /// Its main colour.
    pub color: &'static str,
    /// Its shape; empty for text.
    pub shape: &'static str,
    /// Where others look the same, a digest of the text on its line, which is all that tells them apart.
    pub beside: u64,
    /// Whether its text needed confirmation before it was masked.
    pub guarded: bool,
}

/// Where the engine reads pixels. Back ends pay it no heed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pixels {
    /// Where the tree is blank, if there are models.
    #[default]
    Blanks,
    /// Nowhere.
    Never,
    /// Everywhere, in place of the tree.
    Only,
    /// Everywhere, for what the tree lacks.
    Also,
}

/// A child, by its container and its index there.
pub type ChildAt = (NodeId, usize);

/// One native object and what was fetched below it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// The native object.
    pub id: NodeId,
    /// Its role in the shared model.
    pub role: Role,
    /// Its role as the system has it.
    pub native_role: &'static str,
    /// Its name.
    pub name: String,
    /// Its description or tooltip.
    pub description: String,
    /// What an empty field shows.
    pub placeholder: String,
    /// The id that the app's author gave it.
    pub automation_id: String,
    /// Its value, or the start of a long text. Back ends never fill this in for a secret.
    pub value: Option<String>,
    /// The length of its whole text, in characters.
    pub length: usize,
    /// Its value as a number.
    pub number: Option<f64>,
    /// The least and the greatest number that it can have, if it is a slider or a part of a date.
    pub range: Option<(f64, f64)>,
    /// Its states.
    pub states: States,
    /// Its traits.
    pub traits: Traits,
    /// The names of its native actions.
    pub actions: Vec<String>,
    /// Its mnemonic and shortcut, if [`Limits::keys`] asked for them.
    pub keys: Vec<Chord>,
    /// Where it is on the desktop, if that is known.
    pub bounds: Option<Rect>,
    /// The part of its bounds in which its children show, where a header takes the rest.
    pub viewport: Option<Rect>,
    /// The part of the desktop to which what it lies in confines it. Set by the engine.
    pub clip: Option<Rect>,
    /// The nodes that the app says are its label.
    pub labelled_by: Vec<NodeId>,
    /// Set on a table or list that the back end reads by rows.
    pub grid: Option<Grid>,
    /// Its index among its native siblings; for a row of a [`Grid`], the row's.
    pub index: usize,
    /// For a row of a tree that is listed flat, how many rows it lies under.
    pub level: usize,
    /// Its native parent; for a row of a [`Grid`], the table.
    pub parent: NodeId,
    /// The children that were fetched.
    pub children: Vec<Node>,
    /// How many children or rows were not.
    pub unread: usize,
    /// Set where the app exposes nothing here: why, and what to do.
    pub blank: Option<String>,
    /// The inner node that takes this one's clicks or text. Set by the engine when it merges the two.
    pub inner: Option<NodeId>,
    /// Not zero once the engine has masked some of its text: a digest of what was there.
    pub masked: u64,
    /// Set by the engine on what it has read from pixels.
    pub ocr: Option<OcrInfo>,
}

impl Node {
    /// The node and all below it, in order.
    pub fn walk(&self) -> impl Iterator<Item = &Node> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// Whether it has any of these states.
    pub fn is(&self, states: States) -> bool {
        self.states.intersects(states)
    }

    /// Whether it has any of these traits.
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// The native object to which clicks and text go.
    pub fn receiver(&self) -> &NodeId {
        self.inner.as_ref().unwrap_or(&self.id)
    }

    /// What it says: its value, else its name.
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or(&self.name)
    }
}

/// How much of a tree to fetch. What is left out is counted in [`Node::unread`].
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// The most rows of one table or list.
    pub rows: usize,
    /// Rows from this one on may be [`Traits::TEXT_ONLY`].
    pub exact_rows: usize,
    /// The most nodes in all.
    pub nodes: usize,
    /// Also fetch the items of closed menus and combo boxes, as [`Traits::FOLDED`].
    pub folded: bool,
    /// Also fetch the controls in rows that were left out, where the toolkit can list them cheaply.
    pub probe: bool,
    /// Also fetch the mnemonics and shortcuts of what can be pressed.
    pub keys: bool,
    /// Children to fetch in full wherever they are.
    pub required_rows: Vec<ChildAt>,
    /// Start on no further rows after this.
    pub until: Option<Deadline>,
    /// Where to read pixels.
    pub pixels: Pixels,
    /// Set for a snapshot, which shows only this many rows of a list that has over `rows`, and the selected ones. The
    /// others may be left out, and so may all that a row's line does not show of its cells.
    pub shown_rows: Option<usize>,
    /// What may be taken from an earlier fetch.
    pub recall: Recall,
}

/// Whether a fetch may leave out the calls for what is known not to have changed. A back end is free to ask for all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recall {
    /// All is asked for.
    Never,
    /// The same, as an action looks for its target. Its later fetches may draw on this one.
    ActionBegins,
    /// For those. Only a toolkit that tells of each change at once is taken at its word.
    InAction,
    /// For a look, which may wait for a change to be painted.
    InLook,
}

impl Recall {
    /// The one for a look, which is `fresh` if it is to ask for all.
    pub fn for_look(fresh: bool) -> Self {
        if fresh { Self::Never } else { Self::InLook }
    }
}

impl Limits {
    /// Deeper nodes are left out, so that no walk can overflow a stack.
    pub const DEPTH: usize = 100;
    /// The most characters of a text that a node carries.
    pub const TEXT: usize = 2000;

    /// The usual ones, for a look that may draw on an earlier one.
    pub fn recalling() -> Self {
        Self { recall: Recall::InLook, ..Self::default() }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            rows: 25,
            exact_rows: 25,
            nodes: 5000,
            folded: false,
            probe: false,
            keys: false,
            required_rows: Vec::new(),
            until: None,
            pixels: Pixels::Blanks,
            shown_rows: None,
            recall: Recall::Never,
        }
    }
}

/// The spreadsheet address of a row and column, which count from 0.
pub fn cell_address(row: usize, column: usize) -> String {
    let places = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    let letters: Vec<char> = places.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), row + 1)
}
