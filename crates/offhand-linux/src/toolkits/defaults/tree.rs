//! Reading a tree: which calls an app takes, and what its answers mean.

use std::time::Duration;

use offhand_core::{Node, Point, Role};

use crate::accessible::{Ancestry, Element, Presence, RawStates};

/// What the one call that lists all of an app's objects is good for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BulkCache {
    Nothing,
    Properties,
    /// Also for which object is whose child.
    PropertiesAndParents,
}

/// Where a combo box has the option that it shows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ComboValue {
    /// As the selected child of itself or of its list.
    Selection,
    Name,
    Nowhere,
}

/// Whether an element that calls itself visible has a place on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mapping {
    Mapped,
    Unmapped,
    /// Only if the app says that it contains this point of the window.
    IfContains(Point),
}

pub(crate) struct TreeRules {
    /// Whether the app has a socket of its own, which spares the way through the bus.
    pub has_direct_socket: bool,
    pub bulk_cache: BulkCache,
    /// Whether all of an object's properties can be asked for in one call.
    pub answers_get_all: bool,
    /// Whether an element of this role, which holds nothing that can be edited, has no interface that matters.
    pub is_plain: fn(Role) -> bool,
    /// Whether all that a table gives for a place is a cell, with no id and nothing in it.
    pub has_plain_cells: bool,
    /// Whether a container of this role makes a new object, or uses one again, each time that it is asked for a cell
    /// or a header. Those then go by their places.
    pub renews_objects: fn(Role) -> bool,
    /// The same for its children.
    pub renews_children: fn(Role) -> bool,
    /// How many rows of a longer list it makes objects for.
    pub realised_rows: Option<usize>,
    /// Tells by a list's actions whether only its rows in view are its children.
    pub hides_rows_out_of_view: Option<fn(&[String]) -> bool>,

    /// Whether its apps show web pages, which have no scroll bars, embed objects in their text, and draw their menus.
    pub shows_web_pages: bool,
    /// Whether it builds a tree only once asked, and stops updating it while it thinks that nobody sees the window.
    pub sleeps_unseen: bool,
    /// Whether text has no objects, and is in its container's own, between the marks for that one's children.
    pub text_is_in_containers: bool,

    /// Corrects a role before anything else is made of it.
    pub role: fn(Role, &Ancestry) -> Role,
    pub presence: fn(Role, RawStates, &Ancestry) -> Presence,
    /// Whether a combo box's list calls itself showing while it is closed.
    pub combo_list_always_shows: bool,
    pub mapping: fn(&Element) -> Mapping,
    /// Whether a row that is scrolled out is unmapped as if it were hidden.
    pub unmaps_rows_out_of_view: bool,
    /// Whether `refine` needs the element's actions.
    pub needs_actions: fn(&Element) -> bool,
    /// Corrects the node that was made of an element, before its value is read.
    pub refine: fn(&Element, &mut Node),
    /// Corrects what the children of that node inherit.
    pub pass_down: fn(&Element, &Node, &mut Ancestry),
    /// Whether it lists the items of a closed menu as children, each of which would have to be asked.
    pub lists_closed_menus: bool,

    /// Whether a label or cell without a name may have text.
    pub unnamed_labels_have_text: bool,
    /// Whether a menu item's name is only in its label, which may be in no tree.
    pub menu_items_hold_labels: bool,
    /// Whether a label's name has the mark of its mnemonic, which its text has not.
    pub names_keep_mnemonics: bool,
    /// Whether the title of a frame labels what is in the frame, and not the frame.
    pub frames_label_their_content: bool,
    /// Whether a text document has the role of any other, so that only its paragraphs tell.
    pub documents_are_frames: bool,
    /// Whether a spreadsheet crashes when the cell that is being edited is asked for its text.
    pub edited_cell_ends_app: bool,
    /// Whether an action of this name says nothing to a user.
    pub is_internal_action: fn(&str) -> bool,
    /// Whether only a switch, or a cell with a tick, has the action `toggle`.
    pub toggle_means_switch: bool,
    /// Whether a cell without a name may be a tick, which only its actions tell.
    pub cells_may_be_ticks: bool,
    /// Whether a number field's text may be old while it is typed into, and its attribute `valuetext` is not.
    pub number_text_lags: bool,
    pub combo_value: ComboValue,
    /// Whether a combo box that its app has not named has the name of its value.
    pub names_combos_after_values: bool,
    /// Whether its apps hide each combo box, and show a field and a button in its place.
    pub disguises_combo_boxes: bool,
    /// Whether it tells mnemonics, shortcuts and the default button.
    pub tells_keys: bool,

    /// Whether events and repaints have proved to cover all changes in view, so that a tree may be mirrored.
    pub can_be_mirrored: bool,
    /// Whether they also come at once, so that an action may draw on the mirror after its first reading.
    pub tells_changes_at_once: bool,
    /// How long after painting it may tell its tree of new places.
    pub lag_after_paint: Duration,
    /// Whether a cell's text changes with no event, where no repaint is sure to show it.
    pub cells_change_silently: bool,
}

impl TreeRules {
    pub const DEFAULT: Self = Self {
        has_direct_socket: true,
        bulk_cache: BulkCache::Nothing,
        answers_get_all: true,
        is_plain,
        has_plain_cells: false,
        renews_objects: |_| false,
        renews_children: |_| false,
        realised_rows: None,
        hides_rows_out_of_view: None,
        shows_web_pages: false,
        sleeps_unseen: false,
        text_is_in_containers: false,
        role: |role, _| role,
        presence,
        combo_list_always_shows: false,
        mapping: |_| Mapping::Mapped,
        unmaps_rows_out_of_view: false,
        needs_actions: |_| false,
        refine: |_, _| {},
        pass_down: |_, _, _| {},
        lists_closed_menus: false,
        unnamed_labels_have_text: true,
        menu_items_hold_labels: false,
        names_keep_mnemonics: false,
        frames_label_their_content: false,
        documents_are_frames: false,
        edited_cell_ends_app: false,
        is_internal_action: |_| false,
        toggle_means_switch: false,
        cells_may_be_ticks: false,
        number_text_lags: false,
        combo_value: ComboValue::Selection,
        names_combos_after_values: false,
        disguises_combo_boxes: false,
        tells_keys: true,
        can_be_mirrored: false,
        tells_changes_at_once: false,
        lag_after_paint: Duration::ZERO,
        cells_change_silently: false,
    };
}

pub(in crate::toolkits) fn is_plain(role: Role) -> bool {
    matches!(role, Role::Generic | Role::Group | Role::Separator | Role::Image | Role::Text)
}

pub(in crate::toolkits) fn presence(role: Role, states: RawStates, ancestry: &Ancestry) -> Presence {
    let is_in_list = role.is_menu_item() || role == Role::Menu || ancestry.in_combo && role.is_collection();
    if ancestry.folded {
        Presence::Folded
    } else if states.contains(RawStates::SHOWING) {
        Presence::Shown
    } else if ancestry.in_grid {
        // A cell may call itself invisible once it is scrolled out.
        Presence::Offscreen
    } else if is_in_list && ancestry.parent != Role::MenuBar {
        Presence::Folded
    } else if states.contains(RawStates::VISIBLE) && ancestry.in_scroller && ancestry.parent != Role::Tab {
        Presence::Offscreen
    } else {
        Presence::Hidden
    }
}

/// For a toolkit that calls nothing visible which is hidden, so that what is not showing is merely out of view.
pub(in crate::toolkits) fn presence_by_visible(role: Role, states: RawStates, ancestry: &Ancestry) -> Presence {
    let is_out_of_view = states.contains(RawStates::VISIBLE) && !states.contains(RawStates::SHOWING);
    if is_out_of_view && !ancestry.folded { Presence::Offscreen } else { presence(role, states, ancestry) }
}
