//! LibreOffice. Its documents are its own, whether it draws with GTK 3 or with Qt.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use offhand_core::{Action, Chord, Key, Modifiers, Node, Rect, Role, Traits};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::defaults::actions::{ActionRules, Control, FocusHolder};
use super::defaults::input::InputRules;
use super::defaults::launch::{Launch, LaunchRules};
use super::defaults::text::TextRules;
use super::defaults::tree::{Mapping, TreeRules};
use super::defaults::windows::WindowRules;
use super::defaults::{Identity, Toolkit};
use super::gtk3::{self, GTK3};
use super::qt::QT;
use crate::accessible::{Ancestry, Element, RawStates, is_parked, roles};
use crate::process;

const PROGRAM: &str = "soffice.bin";
/// Its parent, which is what a Flatpak instance is known by.
const LAUNCHER: &str = "oosplash";

const MAX_MENU_BAR_HEIGHT: u32 = 100;

/// Its dialogs are GTK's.
pub(super) const LIBREOFFICE: Toolkit = Toolkit {
    name: "LibreOffice",
    matches: |app| is_libreoffice(app) && gtk3::matches(app),
    libraries: &["libvclplug_gtk3"],
    launch: LaunchRules { profile_variable, running_instances, ..GTK3.launch },
    tree: TreeRules {
        refine: |element, node| refine(element, node, gtk3::refine),
        pass_down,
        disguises_combo_boxes: true,
        tells_changes_at_once: false,
        ..GTK3.tree
    },
    text: TextRules { keeps_selection: true, ..GTK3.text },
    actions: ActionRules {
        skips_handlers: |control, action| skips_handlers(control, action, &GTK3),
        traits: |control, parent| (GTK3.actions.traits)(control, parent) | Traits::UPDATES_LATE,
        focus_holder: Some(focus_holder),
        ..GTK3.actions
    },
    input: InputRules { moves_own_cursor: Some(moves_own_cursor), works_in_one_thread: false, ..GTK3.input },
    ..GTK3
};

/// As on KDE. Its menus and a few dialogs are Qt's, and all other controls its own.
pub(super) const LIBREOFFICE_QT: Toolkit = Toolkit {
    name: "LibreOffice on Qt",
    matches: |app| is_libreoffice(app) && (QT.matches)(app),
    libraries: &["libvclplug_qt", "libvclplug_kf"],
    windows: WindowRules { lists_are_tooltips: true, ..QT.windows },
    tree: TreeRules {
        has_plain_cells: false,
        renews_objects: |_| false,
        documents_are_frames: true,
        edited_cell_ends_app: true,
        mapping: mapping_on_qt,
        pass_down: |_, node, inside| inside.in_tool_bar |= node.role == Role::ToolBar,
        refine: refine_on_qt,
        can_be_mirrored: false,
        ..QT.tree
    },
    // A document's offsets are converted as it is read.
    text: TextRules { keeps_selection: true, counts_utf16: false, ..QT.text },
    actions: ActionRules {
        skips_handlers: |control, action| skips_handlers(control, action, &QT),
        traits: |control, parent| (QT.actions.traits)(control, parent) | Traits::UPDATES_LATE,
        focus_holder: Some(focus_holder),
        ..QT.actions
    },
    input: InputRules {
        name_box_chord: Some(Chord { modifiers: Modifiers::CTRL.union(Modifiers::SHIFT), key: Key::Function(5) }),
        defers_shortcuts: true,
        works_in_one_thread: false,
        ..QT.input
    },
    ..QT
};

fn refine_on_qt(element: &Element, node: &mut Node) {
    refine(element, node, QT.tree.refine);
    node.traits.set(Traits::SHIFT_PRESSES, node.role == Role::Table);
}

/// Leaves out two things that Qt's bridge exposes.
fn mapping_on_qt(element: &Element) -> Mapping {
    // Its own menus, with all their items, lie unseen behind Qt's.
    let is_replaced =
        element.role == Role::MenuBar && element.ancestry.depth > 1 && element.extents().is_none_or(Rect::is_empty);
    // Calc's input line miscounts its paragraphs after a line break, and ends the app when they are listed.
    let is_input_line = element.ancestry.in_tool_bar
        && element.number == roles::PANEL
        && element.ancestry.parent != Role::ToolBar
        && !element.name.is_empty();
    if is_replaced || is_input_line { Mapping::Unmapped } else { Mapping::Mapped }
}

fn is_libreoffice(app: &Identity) -> bool {
    [PROGRAM, LAUNCHER].contains(&app.program.as_str())
}

/// One process serves each profile, on whichever display it was started.
fn profile_variable(profiles: &Path) -> Option<(&'static str, String)> {
    const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_');
    let folder = profiles.join("libreoffice");
    Some(("UserInstallation", format!("file://{}", percent_encode(folder.as_os_str().as_bytes(), IN_URL))))
}

/// Those that have the profile which the caller names.
fn running_instances(launch: &Launch) -> Vec<u32> {
    const OPTION: &str = "-env:UserInstallation=";
    let Some(profile) = launch.option(OPTION) else { return Vec::new() };
    let has_profile = |pid: &u32| process::arguments(*pid).iter().any(|arg| arg.strip_prefix(OPTION) == Some(profile));
    process::all()
        .filter(|pid| process::executable_name(*pid).as_deref() == Some(PROGRAM))
        .filter(has_profile)
        .collect()
}

/// Until the pointer has been in a window, its own widgets lie higher than they are by the height of GTK's menu bar.
/// That shows where one kind of widget fills the other, and has another corner.
fn pass_down(element: &Element, _: &Node, inside: &mut Ancestry) {
    let Some(mut own) = element.extents() else { return };
    if let Some((x, y, width, height)) = element.ancestry.layout.parent_extents
        && (x, width, height) == (own.x, own.width, own.height)
        && !is_parked(own)
        && own.y.abs_diff(y) < MAX_MENU_BAR_HEIGHT
    {
        inside.layout.offset.1 += own.y - y;
        own.y = y;
    }
    inside.layout.parent_extents = Some((own.x, own.y, own.width, own.height));
}

/// Slides and the shapes on them are all panels.
fn refine(element: &Element, node: &mut Node, refine_widget: fn(&Element, &mut Node)) {
    let is_in_document = element.number == roles::PANEL && element.ancestry.parent == Role::Document;
    if !is_in_document {
        refine_widget(element, node);
    } else if element.is(RawStates::EDITABLE | RawStates::SELECTABLE) && element.child_count > 0 {
        node.traits |= Traits::SHAPE;
    } else if element.is(RawStates::SELECTABLE) && element.child_count == 0 && !element.is(RawStates::EDITABLE) {
        node.role = Role::Option;
    }
}

fn skips_handlers(control: Control, action: &Action, widgets: &Toolkit) -> Option<&'static str> {
    match (action, control.role) {
        (Action::InsertText { .. }, Role::Paragraph | Role::Heading) => None,
        _ => (widgets.actions.skips_handlers)(control, action),
    }
}

fn focus_holder(role: u32) -> FocusHolder {
    if role == roles::DOCUMENT_TEXT { FocusHolder::Paragraph } else { FocusHolder::Itself }
}

/// In a document it moves its cursor without asking for the person's focus.
fn moves_own_cursor(role: u32, is_sheet_cell: bool) -> bool {
    is_sheet_cell || role == roles::DOCUMENT_TEXT || matches!(roles::shared(role), Role::Paragraph | Role::Heading)
}
