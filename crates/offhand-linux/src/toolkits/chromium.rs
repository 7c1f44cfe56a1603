//! Chromium and Electron.

use std::path::Path;
use std::time::Duration;

use offhand_core::{Node, Role, Route, States, Traits, WindowKind};

use super::defaults::actions::{ActionRules, skips_page_handlers};
use super::defaults::input::{Activation, InputRules};
use super::defaults::launch::{Additions, Launch, LaunchRules};
use super::defaults::text::TextRules;
use super::defaults::tree::{TreeRules, presence_by_visible};
use super::defaults::windows::{HitTest, Margins, WindowRules, no_margins};
use super::defaults::{DEFAULT, Toolkit};
use crate::accessible::Element;
use crate::process;

const RESOURCES: &str = "resources.pak";
const ACCESSIBILITY_OPTION: &str = "--force-renderer-accessibility";
const PROFILE_OPTION: &str = "--user-data-dir=";
const CLICKS: &[&str] = &[
    "click",
    "press",
    "toggle",
    "check",
    "uncheck",
    "jump",
    "select",
    "open",
    "showmenu",
    "activate",
    "clickancestor",
    "dodefault",
];

pub(super) const CHROMIUM: Toolkit = Toolkit {
    name: "Chromium",
    matches: |app| app.name == "chromium",
    libraries: &[RESOURCES],
    launch: LaunchRules {
        advice: "Chromium and Electron decide at start-up: restart it with `offhand launch`, or with \
                 ACCESSIBILITY_ENABLED=1 and --force-renderer-accessibility",
        tells_pages: |pid| process::arguments(pid).iter().any(|arg| arg.contains(ACCESSIBILITY_OPTION)),
        switches: &[("ACCESSIBILITY_ENABLED", "1")],
        // An editor sets it for its extensions, such as an MCP client. With it an Electron app ends at once.
        blockers: &["ELECTRON_RUN_AS_NODE"],
        display_preferences: &["ELECTRON_OZONE_PLATFORM_HINT"],
        // Browsers heed this. Electron needs the option.
        profile_variable: |profiles| Some(("CHROME_CONFIG_HOME", profiles.to_string_lossy().into_owned())),
        prepare,
        running_instances,
        ..DEFAULT.launch
    },
    windows: WindowRules { has_untold_shadow: true, margins, hit_test: HitTest::Innermost, ..DEFAULT.windows },
    // Its bulk cache holds the whole page, however long.
    tree: TreeRules {
        shows_web_pages: true,
        sleeps_unseen: true,
        presence: presence_by_visible,
        refine,
        is_internal_action: |name| matches!(name, "doDefault" | "showContextMenu" | "clickAncestor"),
        number_text_lags: true,
        can_be_mirrored: true,
        lag_after_paint: Duration::from_secs(1),
        ..DEFAULT.tree
    },
    text: TextRules { converts_selection_twice: true, ..DEFAULT.text },
    actions: ActionRules {
        skips_handlers: skips_page_handlers,
        traits: |_, _| Traits::POINTER_FIRST,
        clicks: CLICKS,
        scrolls_to_element: true,
        ..DEFAULT.actions
    },
    input: InputRules {
        takes: |route, _| route == Route::Addressed,
        activation: Activation::FocusEvent,
        listens_while_minimized: false,
        takes_only_newest_keyboard: true,
        reports_focus_late: true,
        has_devtools: true,
        ..DEFAULT.input
    },
};

/// The resources lie beside the executable. Browsers on the path are wrapper scripts.
fn is_own_program(launch: &Launch) -> bool {
    // In a package they may be those of a plug-in that embeds a browser.
    let is_embedded = launch.packaged.is_some() && launch.has_file("libcef.so");
    launch.has_file(RESOURCES) && !is_embedded
        || launch.is_script_with(&["CHROME_WRAPPER", "CHROMIUM_FLAGS", "ELECTRON_RUN_AS_NODE"])
}

fn prepare(launch: &Launch, additions: &mut Additions) {
    if !is_own_program(launch) {
        return;
    }
    additions.args.push(ACCESSIBILITY_OPTION.into());
    // A browser ends if it is told of a channel that its sandbox has not passed on.
    additions.devtools = launch.packaged.is_none();
    if let Some(profile) = &launch.profile
        && launch.option(PROFILE_OPTION).is_none()
    {
        additions.args.push(format!("{PROFILE_OPTION}{}", profile.display()));
    }
}

/// One process serves each profile, on whichever display it was started.
fn running_instances(launch: &Launch) -> Vec<u32> {
    match launch.option(PROFILE_OPTION) {
        Some(profile) => Vec::from_iter(lock_owner(&launch.spec.folder.join(profile))),
        None if is_own_program(launch) => Vec::new(),
        // Behind another launcher an Electron app cannot be given a profile.
        None => process::all().filter(|pid| is_named_by(launch, *pid) && is_electron(*pid)).collect(),
    }
}

/// The lock is a link to `HOST-PID`. One that a crash has left names a process that has ended, or by now another.
fn lock_owner(profile: &Path) -> Option<u32> {
    let target = std::fs::read_link(profile.join("SingletonLock")).ok()?;
    let pid = target.to_str()?.rsplit('-').next()?.parse().ok()?;
    process::mapped_files(pid).contains(RESOURCES).then_some(pid)
}

/// Whether the command names the app of this process: as its program, or as what `env` or Flatpak is to run.
fn is_named_by(launch: &Launch, pid: u32) -> bool {
    let program = process::file_name(&launch.spec.program);
    let args = &launch.spec.args;
    let is_meant = |name: String| {
        let is_it = |word: &str| process::file_name(word).eq_ignore_ascii_case(&name);
        is_it(program) || process::is_interpreter(program) && args.iter().any(|arg| is_it(arg))
    };
    process::app_name(pid).is_some_and(is_meant)
        || process::package(pid).is_some_and(|id| id == program || args.contains(&id))
}

/// Only Electron keeps an app in the folder `resources`, beside the file of that name.
fn is_electron(pid: u32) -> bool {
    let Some(program) = process::executable(pid) else { return false };
    // A sandbox has other files at that path.
    let program = Path::new(&format!("/proc/{pid}/root")).join(program.strip_prefix("/").unwrap_or(&program));
    let has = |name: &str| program.with_file_name(name).exists();
    has(RESOURCES) && ["resources/app.asar", "resources/app", "resources/default_app.asar"].into_iter().any(has)
}

/// It counts its shadow in, and does not tell its size.
fn margins(kind: WindowKind, extra_width: i32, extra_height: i32) -> Option<Margins> {
    let uncertainty = if kind == WindowKind::Popup { 0 } else { 32 };
    no_margins(kind, extra_width, extra_height).map(|margins| Margins { uncertainty, ..margins })
}

/// A page's alert lies over its window, and blocks it.
fn refine(element: &Element, node: &mut Node) {
    if element.ancestry.depth == 1 && node.role == Role::Dialog {
        node.states |= States::MODAL;
    }
}
