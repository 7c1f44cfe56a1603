//! GTK 2 and 3, and so ATK.

use std::time::Duration;

use offhand_core::{Action, Node, Role, Route, States, Traits};

use super::defaults::actions::{ActionRules, Control, ONLY_A_CLICK, skips_edit_handlers};
use super::defaults::input::{Activation, Focusing, Gesture, InputRules, PointerTarget, is_pointing};
use super::defaults::launch::LaunchRules;
use super::defaults::tree::{self, BulkCache, Mapping, TreeRules};
use super::defaults::windows::{OpenMenus, WindowRules};
use super::defaults::{DEFAULT, Identity, Toolkit};
use crate::accessible::{Ancestry, Element, Presence, RawStates, is_parked, roles};

pub(super) const GTK3: Toolkit = Toolkit {
    name: "GTK 3",
    matches,
    libraries: &["libgtk-3", "libgtk-x11"],
    launch: LaunchRules {
        // GTK 2 has a tree only with these modules. GTK 3 passes them over.
        switches: &[("GTK_MODULES", "gail:atk-bridge")],
        lists: &["GTK_MODULES"],
        blockers: &["NO_AT_BRIDGE", "GTK_A11Y"],
        display_preferences: &["GDK_BACKEND"],
        x11_variables: &[("GDK_BACKEND", "x11")],
        ..DEFAULT.launch
    },
    windows: WindowRules {
        scales_by_integers: true,
        children_exclude_shadow: true,
        plain_window_is_popup: true,
        tells_activation: true,
        open_menus: OpenMenus::ByItemEvents,
        ..DEFAULT.windows
    },
    tree: TreeRules {
        bulk_cache: BulkCache::Properties,
        role,
        presence,
        mapping,
        refine,
        lists_closed_menus: true,
        toggle_means_switch: true,
        cells_may_be_ticks: true,
        names_combos_after_values: true,
        can_be_mirrored: true,
        tells_changes_at_once: true,
        ..DEFAULT.tree
    },
    text: DEFAULT.text,
    actions: ActionRules {
        skips_handlers,
        traits: |_, _| Traits::CLICK_FOCUS | Traits::POINTER_FIRST,
        wheel_step: Some(|length| f64::from(length.max(100)).powf(2.0 / 3.0)),
        ..DEFAULT.actions
    },
    input: InputRules {
        takes,
        activation: Activation::FocusEvent,
        pointer_target: PointerTarget::EnteredWindow,
        // When it is asked to focus an element, it asks the window manager for the person's focus.
        focusing: Focusing::ClickOrTab,
        focuses_on_request_when_active: true,
        moves_own_cursor: Some(|_, is_sheet_cell| is_sheet_cell),
        loses_track_of_focus: true,
        menu_opening_time: Duration::from_millis(520),
        defers_shortcuts: true,
        works_in_one_thread: true,
        takes_characters_by_number: true,
        ..DEFAULT.input
    },
};

pub(super) fn matches(app: &Identity) -> bool {
    app.name == "gail" || app.name == "gtk" && matches!(app.version.0, 2 | 3)
}

/// An icon in a view of icons is one of its items.
fn role(role: Role, ancestry: &Ancestry) -> Role {
    if role == Role::Image && ancestry.parent == Role::ListBox { Role::ListItem } else { role }
}

/// It keeps VISIBLE on the items that a closed menu will show. Other toolkits clear it on all.
fn presence(role: Role, states: RawStates, ancestry: &Ancestry) -> Presence {
    if ancestry.folded && role.is_menu_item() && !states.contains(RawStates::VISIBLE) {
        return Presence::Hidden;
    }
    tree::presence(role, states, ancestry)
}

/// A widget that has never been laid out is parked, and one pixel wide.
fn mapping(element: &Element) -> Mapping {
    match element.extents() {
        Some(extents) if is_parked(extents) && extents.width <= 1 && !element.ancestry.in_grid => Mapping::Unmapped,
        _ => Mapping::Mapped,
    }
}

pub(super) fn refine(element: &Element, node: &mut Node) {
    // A widget of the app's own that takes keys and tells of nothing in it, such as a view of icons.
    if element.number == roles::PANEL && element.child_count == 0 && element.is(RawStates::FOCUSABLE) {
        node.role = Role::Canvas;
    }
    // The toolkit's own view of icons.
    if element.number == roles::LAYERED_PANE && element.is(RawStates::FOCUSABLE) {
        node.role = Role::ListBox;
    }
    // A combo box is named after its model's first text, which may be the name of an icon.
    if node.role == Role::ComboBox && is_icon_name(&node.name) {
        node.name.clear();
    }
    // A popover lies over its window, and blocks it.
    if element.ancestry.depth == 1 && node.role == Role::Group && node.is(States::MODAL) {
        node.role = Role::Dialog;
    }
}

fn is_icon_name(name: &str) -> bool {
    name.contains('-') && name.chars().all(|c| c.is_ascii_lowercase() || c == '-')
}

fn skips_handlers(control: Control, action: &Action) -> Option<&'static str> {
    match (action, control.role) {
        // A row that is selected does not get the cursor, and is not activated.
        (Action::SelectChild(_), role) if role != Role::TabList => Some(ONLY_A_CLICK),
        // The `activate` of a cell or an icon is a double click, and a cell's `toggle` leaves the cursor behind.
        (Action::Activate, Role::Cell | Role::ListItem | Role::Image) => Some(ONLY_A_CLICK),
        _ => skips_edit_handlers(control, action),
    }
}

/// GDK takes keys and clicks that are addressed to the window's owner. Tooltips, drags and open menus ask the server
/// where the pointer is, so those need a real one.
fn takes(route: Route, gesture: Gesture) -> bool {
    match route {
        Route::Addressed => gesture.is_plain() && !(gesture.in_popup && gesture.has(is_pointing)),
        _ => true,
    }
}
