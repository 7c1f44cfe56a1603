//! GTK 4 and libadwaita. They drop addressed events, so all input takes the second seat.

use std::time::Duration;

use offhand_core::{Action, Key, Node, Rect, Role, States, Traits, WindowKind};

use super::defaults::actions::{ActionRules, Control, Expansion, ONLY_A_CLICK, skips_edit_handlers};
use super::defaults::input::{Focusing, InputRules};
use super::defaults::text::TextRules;
use super::defaults::tree::{self, BulkCache, ComboValue, Mapping, TreeRules};
use super::defaults::windows::{Coordinates, Margins, OpenMenus, WindowRules};
use super::defaults::{DEFAULT, Identity, Toolkit};
use super::gtk3::{self, GTK3};
use crate::accessible::{Ancestry, Element, Presence, RawStates, interfaces, roles};

/// The action that opens or closes a row of a tree.
const EXPAND: &str = "listitem.toggle-expand";
/// The action of a label that can be edited.
const EDIT: &str = "editing.start";

/// From 4.20.
pub(super) const GTK4: Toolkit = Toolkit {
    name: "GTK 4",
    matches: is_gtk4,
    libraries: &["libgtk-4"],
    launch: GTK3.launch,
    windows: WindowRules {
        coordinates: Coordinates::Window,
        scales_by_integers: true,
        margins,
        tells_activation: true,
        open_menus: OpenMenus::InWindow(is_popover),
        ..DEFAULT.windows
    },
    tree: TreeRules {
        has_direct_socket: false,
        bulk_cache: BulkCache::PropertiesAndParents,
        // Only its interfaces tell the page of a stack from a box.
        is_plain: |_| false,
        realised_rows: Some(200),
        hides_rows_out_of_view: Some(is_view_of_model),
        presence,
        mapping,
        unmaps_rows_out_of_view: true,
        needs_actions,
        refine: refine_with_padding,
        pass_down: pass_down_with_offset,
        unnamed_labels_have_text: false,
        menu_items_hold_labels: true,
        names_keep_mnemonics: true,
        frames_label_their_content: true,
        // It lists the app's own commands.
        is_internal_action: |name| name.contains('.'),
        toggle_means_switch: true,
        combo_value: ComboValue::Nowhere,
        tells_keys: false,
        // It tells of no page that comes or goes.
        can_be_mirrored: false,
        ..DEFAULT.tree
    },
    text: TextRules { exposes_masked_text: true, ..DEFAULT.text },
    actions: ActionRules {
        skips_handlers,
        press_time: |role| Duration::from_millis(if role.is_pressable() { 270 } else { 0 }),
        edits: &[EDIT],
        expansion: Expansion::ActionOrClick(EXPAND),
        // Any other list is a list box, whose rows a click activates.
        rows_need_click: Some(|actions| !is_view_of_model(actions)),
        scroll_value_is_in_child: true,
        ..GTK3.actions
    },
    input: InputRules {
        // It has no call that focuses an element.
        focusing: Focusing::ClickOrTab,
        popups_deactivate: true,
        works_in_one_thread: true,
        menu_bar_key: Some(Key::Function(10)),
        takes_characters_by_number: true,
        ..DEFAULT.input
    },
};

/// From 4.12 to 4.18.
pub(super) const GTK4_18: Toolkit = Toolkit {
    name: "GTK 4.18",
    matches: |app| is_gtk4(app) && app.version < (4, 20),
    libraries: &[],
    actions: ActionRules { scroll_range_includes_page: true, ..GTK4.actions },
    ..GTK4
};

/// 4.10 still names a nameless widget after its class.
pub(super) const GTK4_10: Toolkit = Toolkit {
    name: "GTK 4.10",
    matches: |app| is_gtk4(app) && app.version < (4, 12),
    libraries: &[],
    tree: TreeRules {
        refine: refine_with_class_names,
        hides_rows_out_of_view: None,
        names_keep_mnemonics: false,
        ..GTK4.tree
    },
    input: InputRules { popups_deactivate: false, ..GTK4.input },
    ..GTK4
};

/// Up to 4.8 it also calls hidden pages visible, gives the places of contents without their padding, and gives wrong
/// ones in a popover.
pub(super) const GTK4_8: Toolkit = Toolkit {
    name: "GTK 4.8",
    matches: |app| is_gtk4(app) && app.version < (4, 10),
    tree: TreeRules {
        is_plain: tree::is_plain,
        mapping: mapping_4_8,
        refine: refine_4_8,
        pass_down: pass_down_4_8,
        can_be_mirrored: true,
        ..GTK4_10.tree
    },
    ..GTK4_10
};

fn is_gtk4(app: &Identity) -> bool {
    app.name == "gtk" && !gtk3::matches(app)
}

/// Whether a list with these actions makes its rows from a model.
fn is_view_of_model(actions: &[String]) -> bool {
    actions.iter().any(|action| action.starts_with("list."))
}

fn margins(kind: WindowKind, extra_width: i32, extra_height: i32) -> Option<Margins> {
    match (extra_width, extra_height) {
        _ if kind == WindowKind::Popup => None,
        (0, 0) => Some(Margins::default()),
        // The shadow of its own theme.
        (28, 29) => Some(Margins { left: 14, top: 12, uncertainty: 0 }),
        // That of libadwaita's.
        (122, 122) => Some(Margins { left: 61, top: 55, uncertainty: 0 }),
        (0..=Margins::MAX, _) if extra_height.abs_diff(extra_width) <= 8 => {
            Some(Margins { left: extra_width / 2, top: extra_height / 2, uncertainty: 8 })
        }
        _ => None,
    }
}

fn is_popover(role: Role, name: &str) -> bool {
    role == Role::Menu || role != Role::MenuBar && matches!(name, "GtkPopover" | "GtkPopoverMenu")
}

/// It sets SHOWING on little but windows and cells.
fn presence(role: Role, states: RawStates, ancestry: &Ancestry) -> Presence {
    if states.contains(RawStates::VISIBLE) && !ancestry.folded && !ancestry.in_grid {
        return Presence::Shown;
    }
    tree::presence(role, states, ancestry)
}

/// Every widget has actions, and the page of a stack is none.
fn is_stack_page(element: &Element) -> bool {
    element.number == roles::PANEL && !element.offers(interfaces::ACTION)
}

fn has_no_size(extents: Rect) -> bool {
    extents.width <= 0 && extents.height <= 0
}

/// A hidden page is empty, and what has no place leaves its size unset.
fn mapping(element: &Element) -> Mapping {
    let is_unset = |extents: Rect| has_no_size(extents) || extents.width.max(extents.height) > 1 << 24;
    if is_stack_page(element) && element.child_count == 0 || element.extents().is_some_and(is_unset) {
        return Mapping::Unmapped;
    }
    Mapping::Mapped
}

/// A hidden page keeps its last position, but only what is mapped contains a point. From 4.10 little does.
fn mapping_4_8(element: &Element) -> Mapping {
    let is_decoration = element.child_count == 0 && matches!(element.role, Role::Generic | Role::Image);
    match element.extents() {
        Some(extents) if has_no_size(extents) => Mapping::Unmapped,
        // An empty list has no height, and is there all the same.
        Some(extents) if extents.is_empty() => Mapping::Mapped,
        Some(_) if element.ancestry.layout.parent_shows_all || is_decoration => Mapping::Mapped,
        Some(extents) => Mapping::IfContains(extents.center()),
        None => Mapping::Mapped,
    }
}

/// Only its actions tell a row of a tree, or a label that can be edited, from a box.
fn needs_actions(element: &Element) -> bool {
    element.child_count > 0
        && element.is(RawStates::FOCUSABLE)
        && (tree::is_plain(element.role) || element.ancestry.parent == Role::ListItem)
}

/// A widget that draws itself is known only by being large and empty, which the shade behind a dialog is too.
fn looks_like_canvas(element: &Element) -> bool {
    let least = if element.is(RawStates::FOCUSABLE) || !element.name.is_empty() { 24 } else { 64 };
    element.child_count == 0
        && matches!(element.number, roles::PANEL | roles::FILLER)
        && !element.ancestry.in_dialog
        && element.extents().is_some_and(|own| own.width.min(own.height) >= least)
}

/// Only a widget that draws itself has a name of its own, or of the class for that, and nothing in it.
fn is_named_like_canvas(element: &Element) -> bool {
    let name = element.name.as_str();
    element.child_count == 0
        && element.number == roles::FILLER
        && (name == "GtkDrawingArea" || !name.is_empty() && !has_library_prefix(name))
}

fn has_library_prefix(name: &str) -> bool {
    name.starts_with("Gtk") || name.starts_with("Adw")
}

fn is_class_name(name: &str, role: Role) -> bool {
    let is_camel_case = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '+')
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().filter(char::is_ascii_uppercase).count() > 1
        && name.contains(|c: char| c.is_ascii_lowercase());
    is_camel_case && (has_library_prefix(name) || !role.is_pressable() && role != Role::Text)
}

/// A button's label is joined to itself: `_No No`.
fn undoubled(name: &str) -> Option<&str> {
    let mut halves = name.match_indices(' ').map(|(at, _)| (&name[..at], &name[at + 1..]));
    halves.find(|(first, second)| first.replacen('_', "", 1) == *second).map(|(_, second)| second)
}

fn true_role(element: &Element, is_canvas: bool) -> Role {
    let ancestry = &element.ancestry;
    match element.role {
        _ if is_canvas => Role::Canvas,
        // Libadwaita shows a combo box's value as a list of one row. Its real list scrolls.
        Role::List | Role::ListItem if ancestry.in_combo && !ancestry.in_scroller => Role::Generic,
        // An icon of a grid view.
        Role::Cell if ancestry.parent == Role::Table => Role::ListItem,
        // What an app has put into such an icon.
        Role::Cell if ancestry.parent == Role::ListItem => Role::Generic,
        _ if element.has_action(EXPAND) => Role::TreeItem,
        _ if element.has_action(EDIT) => Role::TextBox,
        // A row of libadwaita's that is there for the field in it.
        Role::ListItem if element.offers(interfaces::EDITABLE_TEXT) => Role::Generic,
        role => role,
    }
}

/// A dialog of libadwaita's lies inside its window, and over all of it.
fn covers_window(element: &Element) -> bool {
    let sizes = element.extents().zip(element.ancestry.layout.window_size);
    sizes.is_some_and(|(own, (width, height))| {
        own.width >= width.saturating_sub(40) && own.height >= height.saturating_sub(80)
    })
}

fn refine(element: &Element, node: &mut Node, is_canvas: bool) {
    let parent = element.ancestry.parent;
    node.role = true_role(element, is_canvas);
    let is_box = match node.role {
        Role::Canvas | Role::TreeItem => false,
        Role::Generic if element.role != Role::Generic => true,
        _ => element.number == roles::FILLER,
    };
    if element.ancestry.depth > 0 {
        if is_box {
            node.name.clear();
        } else if node.role != Role::Text {
            node.name = undoubled(&element.name).unwrap_or(&element.name).to_owned();
        }
    }
    // The button that shows a combo box's value may have the name of its label.
    if parent == Role::ComboBox && element.number == roles::TOGGLE_BUTTON && element.child_count > 0 {
        node.name.clear();
    }
    if element.has_action(EDIT) {
        node.traits |= Traits::EDITS_IN_PLACE | Traits::EDITABLE;
    }
    if node.role == Role::MenuItem && parent == Role::MenuBar {
        node.traits |= Traits::POPUP;
    }
    if is_box && parent == Role::Row {
        node.role = Role::ColumnHeader;
    }
    if matches!(node.role, Role::Dialog | Role::Alert) && covers_window(element) {
        node.role = Role::Dialog;
        node.states |= States::MODAL;
    }
    if matches!(element.name.as_str(), "GtkTreeView" | "GtkIconView") {
        node.role = Role::Table;
        node.blank = Some("GTK 4 exposes no rows of this kind of view; use `shot` and `click --at`".into());
    }
}

/// In 4.18 and later, what is in a cell has the cell's corner, whatever its padding. That puts a check box half off its mark.
fn padding_of_cell(element: &Element) -> (i32, i32) {
    const MAX_PADDING: i32 = 12;
    let Some((own, (x, y, _, height))) = element.extents().zip(element.ancestry.layout.parent_extents) else {
        return (0, 0);
    };
    let above = height.saturating_sub(own.height) / 2;
    let is_padded =
        element.ancestry.parent == Role::Cell && (own.x, own.y) == (x, y) && (1..=MAX_PADDING).contains(&above);
    // Its width does not tell, and themes have about this much.
    if is_padded { (6, above) } else { (0, 0) }
}

fn refine_with_padding(element: &Element, node: &mut Node) {
    refine(element, node, looks_like_canvas(element));
    let (right, down) = padding_of_cell(element);
    if let Some((bounds, own)) = node.bounds.as_mut().zip(element.extents()) {
        let scale = (bounds.height / own.height.max(1)).clamp(1, 4);
        bounds.x = bounds.x.saturating_add(right * scale);
        bounds.y = bounds.y.saturating_add(down * scale);
    }
}

fn refine_with_class_names(element: &Element, node: &mut Node) {
    refine(element, node, is_named_like_canvas(element));
    if element.ancestry.depth > 0 && is_class_name(&element.name, node.role) {
        node.name.clear();
    }
}

fn is_misplaced_4_8(element: &Element) -> bool {
    element.role == Role::Menu || element.role != Role::MenuBar && element.name.contains("Popover")
}

fn refine_4_8(element: &Element, node: &mut Node) {
    refine_with_class_names(element, node);
    if is_misplaced_4_8(element) {
        node.bounds = None;
    }
    // Its padding is where a click gives it the focus and does not move it.
    if node.role == Role::Slider {
        node.bounds = node.bounds.map(|own| own.grown(6));
    }
}

fn pass_down(element: &Element, node: &Node, inside: &mut Ancestry) {
    // Only a list that scrolls inside the combo box is its real one.
    if node.role == Role::ComboBox {
        inside.in_scroller = node.has(Traits::SCROLLS);
    }
    if inside.layout.window_size.is_none() {
        inside.layout.window_size = element.extents().map(|own| (own.width, own.height));
    }
}

/// From 4.10 the page of a stack has the place of its child, which then counts its offset a second time.
fn pass_down_with_offset(element: &Element, node: &Node, inside: &mut Ancestry) {
    pass_down(element, node, inside);
    let outside = element.ancestry.layout;
    let (right, down) = padding_of_cell(element);
    inside.layout.offset = (outside.offset.0.saturating_sub(right), outside.offset.1.saturating_sub(down));
    // In 4.14 a cell begins below its row, because its corner is that of its content already.
    let is_outer_edge =
        |own: &Rect| element.role != Role::Cell || outside.parent_extents.is_some_and(|row| row.1 == own.y);
    inside.layout.parent_extents =
        element.extents().filter(is_outer_edge).map(|own| (own.x, own.y, own.width, own.height));
    let corner = element.reported_extents.map(|own| (own.x, own.y));
    inside.layout.parent_corner = corner.unwrap_or_default();
    if let Some((x, y)) = corner
        && is_stack_page(element)
    {
        let along = |page: i32, stack: i32, offset: i32| offset.saturating_add(page.saturating_sub(stack));
        let right = along(x, outside.parent_corner.0, outside.offset.0);
        let down = along(y, outside.parent_corner.1, outside.offset.1);
        inside.layout.offset = (right, down);
    }
}

fn pass_down_4_8(element: &Element, node: &Node, inside: &mut Ancestry) {
    pass_down(element, node, inside);
    inside.layout.unknown |= is_misplaced_4_8(element);
    inside.layout.parent_shows_all =
        matches!(element.name.as_str(), "GtkBox" | "GtkGrid") && element.extents().is_some_and(|own| !own.is_empty());
}

fn skips_handlers(control: Control, action: &Action) -> Option<&'static str> {
    match action {
        // The option would only be highlighted.
        Action::Choose(_) => Some(ONLY_A_CLICK),
        _ => skips_edit_handlers(control, action),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name_in(toolkit: &Toolkit, name: &str, role: Role) -> String {
        let element = Element {
            number: 0,
            role,
            states: RawStates::VISIBLE,
            presence: Presence::Shown,
            ancestry: Ancestry { depth: 1, ..Ancestry::default() },
            name: name.into(),
            child_count: 0,
            interfaces: Vec::new(),
            reported_extents: None,
            actions: Vec::new(),
        };
        let mut node = Node { role, name: name.into(), ..Node::default() };
        (toolkit.tree.refine)(&element, &mut node);
        node.name
    }

    #[test]
    fn class_names_and_doubled_labels_are_undone() {
        for (name, role, wanted) in [
            ("GtkMenuButton", Role::Button, ""),
            ("HistoryView", Role::List, ""),
            ("_Save As Save As", Role::Button, "Save As"),
            ("4 4", Role::Button, "4"),
            ("4 4", Role::Text, "4 4"),
            ("YouTube", Role::Button, "YouTube"),
            ("PIN", Role::TextBox, "PIN"),
        ] {
            assert_eq!(name_in(&GTK4_8, name, role), wanted);
        }
        assert_eq!(name_in(&GTK4, "HistoryView", Role::List), "HistoryView");
    }
}
