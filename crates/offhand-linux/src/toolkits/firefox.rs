//! Firefox and Thunderbird, whose windows are GTK 3's.

use offhand_core::{Action, Node, Role, States, Traits};

use super::chromium::CHROMIUM;
use super::defaults::actions::{ActionRules, Control, ONLY_KEYS, skips_page_handlers};
use super::defaults::input::InputRules;
use super::defaults::launch::{Additions, Launch, LaunchRules};
use super::defaults::text::TextRules;
use super::defaults::tree::{self, TreeRules};
use super::defaults::windows::{HitTest, WindowRules};
use super::defaults::{DEFAULT, Toolkit};
use super::gtk3::GTK3;
use crate::accessible::{Ancestry, Element, Presence, RawStates};
use crate::process;

pub(super) const FIREFOX: Toolkit = Toolkit {
    name: "Firefox",
    matches: |app| app.name == "gecko",
    libraries: &["libxul"],
    launch: LaunchRules {
        advice: "Firefox decides at start-up: restart it with `offhand launch`, or with GNOME_ACCESSIBILITY=1",
        switches: &[("GNOME_ACCESSIBILITY", "1")],
        display_preferences: &["MOZ_ENABLE_WAYLAND"],
        prepare,
        ..DEFAULT.launch
    },
    windows: WindowRules { has_untold_shadow: true, hit_test: HitTest::Child, ..DEFAULT.windows },
    tree: TreeRules {
        shows_web_pages: true,
        text_is_in_containers: true,
        presence,
        pass_down,
        is_internal_action: |name| name == "clickAncestor",
        can_be_mirrored: true,
        lag_after_paint: CHROMIUM.tree.lag_after_paint,
        ..DEFAULT.tree
    },
    text: TextRules { counts_utf16: true, ..DEFAULT.text },
    actions: ActionRules {
        skips_handlers,
        traits: |_, _| Traits::POINTER_FIRST,
        scrolls_to_element: true,
        ..DEFAULT.actions
    },
    input: InputRules {
        takes: GTK3.input.takes,
        activation: GTK3.input.activation,
        pointer_target: GTK3.input.pointer_target,
        ..DEFAULT.input
    },
};

/// A profile serves one process. Its variable for that would override the caller's own choice, so this uses the option.
fn prepare(launch: &Launch, additions: &mut Additions) {
    let Some(profile) = &launch.profile else { return };
    let is_wrapper = ["firefox", "thunderbird"].contains(&process::file_name(&launch.spec.program));
    let chooses_profile = |arg: &String| {
        let option = arg.trim_start_matches('-').split('=').next().unwrap_or_default().to_lowercase();
        arg.starts_with('-') && ["p", "profile", "profilemanager"].contains(&option.as_str())
    };
    if (is_wrapper || launch.has_file("libxul.so")) && !launch.spec.args.iter().any(chooses_profile) {
        additions.args.extend(["--profile".into(), profile.to_string_lossy().into_owned()]);
    }
}

fn presence(role: Role, states: RawStates, ancestry: &Ancestry) -> Presence {
    if ancestry.in_page {
        tree::presence_by_visible(role, states, ancestry)
    } else {
        tree::presence(role, states, ancestry)
    }
}

/// It calls the list of a closed combo box showing.
fn pass_down(_: &Element, node: &Node, inside: &mut Ancestry) {
    inside.folded |= node.role == Role::ComboBox && !node.is(States::EXPANDED);
}

fn skips_handlers(control: Control, action: &Action) -> Option<&'static str> {
    match action {
        // It answers true, and ignores the text.
        Action::InsertText { .. } | Action::Choose(_) => Some(ONLY_KEYS),
        _ => skips_page_handlers(control, action),
    }
}
