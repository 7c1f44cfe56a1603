//! Qt 5 and 6.

use std::time::Duration;

use offhand_core::{Action, Input, Node, Role, Route, States, Traits, WindowKind};

use super::defaults::actions::{ActionRules, Control, ONLY_A_CLICK, skips_edit_handlers};
use super::defaults::input::{Activation, Gesture, InputRules};
use super::defaults::launch::LaunchRules;
use super::defaults::text::TextRules;
use super::defaults::tree::{ComboValue, TreeRules, presence_by_visible};
use super::defaults::windows::{Margins, OpenMenus, WindowRules};
use super::defaults::{DEFAULT, Toolkit};
use crate::accessible::Element;

pub(super) const QT: Toolkit = Toolkit {
    name: "Qt",
    matches: |app| app.name == "qt",
    libraries: &["libQt5Gui", "libQt6Gui"],
    launch: LaunchRules {
        advice: "Qt decides at start-up: restart it with `offhand launch`, or after `offhand doctor --fix`",
        switches: &[("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1")],
        display_preferences: &["QT_QPA_PLATFORM"],
        x11_variables: &[("QT_QPA_PLATFORM", "xcb")],
        ..DEFAULT.launch
    },
    windows: WindowRules {
        margins,
        margins_are_opaque: true,
        tells_modality: false,
        tells_activation: true,
        open_menus: OpenMenus::ByOwnEvent,
        ..DEFAULT.windows
    },
    tree: TreeRules {
        has_direct_socket: false,
        // Qt 6 rejects that call, and Qt 5 can crash on it.
        answers_get_all: false,
        has_plain_cells: true,
        renews_objects: |container| container == Role::Tree,
        presence: presence_by_visible,
        combo_list_always_shows: true,
        refine,
        combo_value: ComboValue::Name,
        can_be_mirrored: true,
        tells_changes_at_once: true,
        // It also calls a cell showing that lies under its header.
        cells_change_silently: true,
        ..DEFAULT.tree
    },
    text: TextRules { counts_utf16: true, insert_length: |text| text.encode_utf16().count(), ..DEFAULT.text },
    actions: ActionRules {
        skips_handlers,
        traits,
        // `Toggle` changes the state and never signals `clicked` or `triggered`.
        clicks: &["press", "showmenu"],
        press_time: |role| Duration::from_millis(if role.is_pressable() && !role.is_menu_item() { 110 } else { 0 }),
        leaves_menu_open: true,
        boxes_scroll_bars: true,
        tables_hide_scroll_bars: true,
        ..DEFAULT.actions
    },
    input: InputRules {
        takes,
        activation: Activation::FocusEvent,
        keeps_list_of_devices: true,
        completer_takes_keyboard: true,
        activates_popups: true,
        answers_ping_early: true,
        works_in_one_thread: true,
        ..DEFAULT.input
    },
};

/// It draws a frame of its own, with a title bar.
fn margins(_: WindowKind, extra_width: i32, extra_height: i32) -> Option<Margins> {
    match (extra_width, extra_height) {
        (0, 0) => Some(Margins::default()),
        // Its plain frame.
        (6, 33) => Some(Margins { left: 3, top: 30, uncertainty: 0 }),
        // The one that it draws on GNOME from 6.8.
        (22, 60) => Some(Margins { left: 11, top: 49, uncertainty: 0 }),
        (0..=Margins::MAX, 0..=Margins::MAX) if extra_height > extra_width => {
            Some(Margins { left: extra_width / 2, top: extra_height - extra_width / 2, uncertainty: 8 })
        }
        _ => None,
    }
}

fn refine(element: &Element, node: &mut Node) {
    if node.role == Role::MenuItem && element.child_count > 0 {
        node.traits |= Traits::POPUP;
    }
    // It marks the current tab as focused.
    if node.role == Role::Tab && node.is(States::FOCUSED) {
        node.states.remove(States::FOCUSED);
        node.states.insert(States::SELECTED);
    }
}

fn skips_handlers(control: Control, action: &Action) -> Option<&'static str> {
    match (action, control.role) {
        // A selected item does not become the current one, which is what apps act on.
        (Action::SelectChild(_), _) => Some(ONLY_A_CLICK),
        (Action::Activate, role) if role.is_item() || role.is_cell() => Some(ONLY_A_CLICK),
        // Its option answers true and does nothing.
        (Action::Choose(_), _) => Some(ONLY_A_CLICK),
        _ => skips_edit_handlers(control, action),
    }
}

/// A check box takes a click only on its mark and its text, however wide it is.
fn traits(control: Control, parent: Role) -> Traits {
    let is_wide = matches!(control.role, Role::CheckBox | Role::Radio) && parent != Role::ToolBar;
    let mut traits = Traits::empty();
    traits.set(Traits::POINTER_FIRST, !is_wide);
    traits.set(Traits::MAY_TICK, matches!(control.role, Role::Cell | Role::ListItem | Role::TreeItem));
    traits.set(Traits::SECTIONS, control.role == Role::SpinButton);
    traits
}

/// It misreads a second keyboard, because it takes Shift and Ctrl from the person's, but takes a wheel only from a
/// device.
fn takes(route: Route, gesture: Gesture) -> bool {
    let turns_wheel = gesture.has(|step| matches!(step, Input::Wheel { .. }));
    route == if turns_wheel { Route::Seat } else { Route::Addressed }
}
