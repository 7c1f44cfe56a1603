//! The table of toolkits, and what is asked of all of them.

use std::path::Path;

use offhand_core::Role;

use super::defaults::input::InputRules;
use super::defaults::launch::{Additions, Launch, LaunchRules};
use super::defaults::tree::{self, TreeRules};
use super::defaults::{DEFAULT, Identity, Toolkit};
use super::{chromium, firefox, gtk3, gtk4, libreoffice, qt, swing, tk};
use crate::process;

/// The first that matches counts. Those that load GTK for its theme come before it, and older versions before newer.
const TOOLKITS: &[&Toolkit] = &[
    &chromium::CHROMIUM,
    &firefox::FIREFOX,
    &libreoffice::LIBREOFFICE,
    &libreoffice::LIBREOFFICE_QT,
    &swing::SWING,
    &qt::QT,
    &gtk4::GTK4_8,
    &gtk4::GTK4_10,
    &gtk4::GTK4_18,
    &gtk4::GTK4,
    &gtk3::GTK3,
    &tk::TK,
];

/// A toolkit of which nothing is known.
pub(crate) const UNKNOWN: &Toolkit = &Toolkit {
    name: "unknown",
    launch: LaunchRules {
        advice: "its toolkit may have no accessibility: use `shot`, then `click WINDOW --at X,Y` and `key`; or try \
                 restarting it with `offhand launch`",
        display_preferences: &["SDL_VIDEODRIVER", "CLUTTER_BACKEND"],
        ..DEFAULT.launch
    },
    // Its labels may have their text in place of a name.
    tree: TreeRules { is_plain: |role| role != Role::Text && tree::is_plain(role), ..DEFAULT.tree },
    input: InputRules { stays_active: false, ..DEFAULT.input },
    ..DEFAULT
};

/// By what an app says of itself over AT-SPI.
pub(crate) fn identify(app: &Identity) -> &'static Toolkit {
    TOOLKITS.iter().copied().find(|toolkit| (toolkit.matches)(app)).unwrap_or(UNKNOWN)
}

/// By what a process has loaded, for an app that is not on the bus.
pub(crate) fn of_process(pid: u32) -> &'static Toolkit {
    by_libraries(&process::mapped_files(pid))
}

fn by_libraries(mapped_files: &str) -> &'static Toolkit {
    let is_loaded = |toolkit: &&Toolkit| toolkit.libraries.iter().any(|library| mapped_files.contains(library));
    TOOLKITS.iter().copied().find(is_loaded).unwrap_or(UNKNOWN)
}

/// What to do about an app that exposes no tree.
pub(crate) fn advice(pid: u32) -> String {
    let rules = &of_process(pid).launch;
    match rules.blockers.iter().find(|name| process::variable(pid, name).is_some()) {
        Some(name) => {
            format!("it was started with {name} set: restart it with `offhand launch`, or without that variable")
        }
        None => rules.advice.to_owned(),
    }
}

/// Whether an empty page of this process really is so.
pub(crate) fn tells_pages(pid: u32) -> bool {
    (of_process(pid).launch.tells_pages)(pid)
}

fn launch_rules() -> impl Iterator<Item = &'static LaunchRules> {
    TOOLKITS.iter().copied().chain([UNKNOWN]).map(|toolkit| &toolkit.launch)
}

/// The variables that switch accessibility on in any toolkit.
pub(crate) fn switches() -> impl Iterator<Item = (&'static str, &'static str)> {
    launch_rules().flat_map(|rules| rules.switches).copied()
}

/// The same for an app that is given these variables. A list keeps what the user has put into it.
pub(crate) fn switches_beside(given: &[(String, String)]) -> impl Iterator<Item = (&'static str, String)> {
    switches().map(|(name, wanted)| {
        let is_list = launch_rules().any(|rules| rules.lists.contains(&name));
        let users = given.iter().find(|(own, _)| is_list && own == name).map_or("", |(_, list)| list);
        let mut entries: Vec<&str> = wanted.split(':').collect();
        entries
            .extend(users.split(':').filter(|entry| !entry.is_empty() && wanted.split(':').all(|own| own != *entry)));
        (name, entries.join(":"))
    })
}

/// Those that switch it off.
pub(crate) fn blockers() -> impl Iterator<Item = &'static str> {
    launch_rules().flat_map(|rules| rules.blockers).copied()
}

/// Those that make a toolkit insist on Wayland or on X11.
pub(crate) fn display_preferences() -> impl Iterator<Item = &'static str> {
    launch_rules().flat_map(|rules| rules.display_preferences).copied()
}

/// Those that keep a toolkit on X11.
pub(crate) fn x11_variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    launch_rules().flat_map(|rules| rules.x11_variables).copied()
}

/// Those that keep apps' profiles in this folder.
pub(crate) fn profile_variables(profiles: &Path) -> impl Iterator<Item = (&'static str, String)> {
    launch_rules().filter_map(|rules| (rules.profile_variable)(profiles))
}

/// What this program needs besides those.
pub(crate) fn additions(launch: &Launch) -> Additions {
    let mut additions = Additions::default();
    for rules in launch_rules() {
        (rules.prepare)(launch, &mut additions);
    }
    additions
}

/// The processes that would take this launch over, and open its window wherever they run.
pub(crate) fn running_instances(launch: &Launch) -> impl Iterator<Item = u32> {
    launch_rules().flat_map(|rules| (rules.running_instances)(launch))
}

#[cfg(test)]
mod tests {
    use offhand_core::LaunchSpec;

    use super::*;

    #[test]
    fn a_users_modules_are_kept_and_a_switch_that_is_off_is_not() {
        let value = |name: &str, users: &str| {
            switches_beside(&[(name.into(), users.into())]).find(|(own, _)| *own == name).unwrap().1
        };
        assert_eq!(value("GTK_MODULES", "canberra-gtk-module:gail"), "gail:atk-bridge:canberra-gtk-module");
        assert_eq!(value("GTK_MODULES", ""), "gail:atk-bridge");
        assert_eq!(value("ACCESSIBILITY_ENABLED", "0"), "1");
    }

    #[test]
    fn an_app_on_the_bus_is_known_by_its_toolkit_version_and_program() {
        for (name, version, program, wanted) in [
            ("gtk", "3.24.38", "mousepad", "GTK 3"),
            ("GAIL", "", "gimp", "GTK 3"),
            ("gtk", "3.24.38", "soffice.bin", "LibreOffice"),
            ("gtk", "3.24.38", "oosplash", "LibreOffice"),
            ("Qt", "5.15.8", "soffice.bin", "LibreOffice on Qt"),
            ("GTK", "4.8.3", "app", "GTK 4.8"),
            ("GTK", "4.9.1", "app", "GTK 4.8"),
            ("GTK", "4.10.0", "app", "GTK 4.10"),
            ("GTK", "4.12.5", "app", "GTK 4.18"),
            ("GTK", "4.22.4", "app", "GTK 4"),
            ("GTK", "5.0.0", "app", "GTK 4"),
            ("Chromium", "1.0", "code", "Chromium"),
            ("Gecko", "140.0", "firefox-esr", "Firefox"),
            ("J2SE-access-bridge", "1.0", "java", "Swing"),
            ("clutter", "1.26", "gnome-shell", "unknown"),
            ("", "", "", "unknown"),
        ] {
            assert_eq!(identify(&Identity::new(name, version, program)).name, wanted, "{name} {version}");
        }
    }

    #[test]
    fn an_app_that_loads_gtk_for_its_theme_is_known_by_its_own_toolkit() {
        for (own, wanted) in [
            ("/usr/lib/chromium/resources.pak", "Chromium"),
            ("/usr/lib/firefox/libxul.so", "Firefox"),
            ("/usr/lib/libreoffice/program/libvclplug_gtk3lo.so", "LibreOffice"),
            ("/usr/lib/jvm/lib/libawt_xawt.so", "Swing"),
            ("/usr/lib/libQt6Gui.so.6", "Qt"),
            ("", "GTK 3"),
        ] {
            assert_eq!(by_libraries(&format!("/usr/lib/libgtk-3.so.0\n{own}")).name, wanted);
        }
        assert_eq!(by_libraries("/usr/lib/libgtk-4.so.1").name, "GTK 4");
        assert_eq!(by_libraries("/usr/lib/libtk8.6.so").name, "Tk");
        assert_eq!(by_libraries("/usr/lib/libc.so.6").name, "unknown");
    }

    #[test]
    fn a_program_gets_a_profile_only_on_a_private_desktop_and_unless_it_names_one() {
        let args_for = |beside: &str, args: &[&str], profile: Option<&str>| {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join(beside), "").unwrap();
            let args = args.iter().map(|arg| arg.to_string()).collect();
            let spec = LaunchSpec { program: "app".into(), args, folder: "/".into(), env: Vec::new(), output: None };
            let launch = Launch {
                spec: &spec,
                file: folder.path().join("app"),
                packaged: None,
                profile: profile.map(Into::into),
            };
            additions(&launch).args.join(" ")
        };
        let accessible = "--force-renderer-accessibility";
        assert_eq!(args_for("resources.pak", &[], Some("/own")), format!("{accessible} --user-data-dir=/own"));
        assert_eq!(args_for("resources.pak", &["--user-data-dir=mine"], Some("/own")), accessible);
        assert_eq!(args_for("resources.pak", &[], None), accessible);
        assert_eq!(args_for("libxul.so", &["page.html"], Some("/own")), "--profile /own");
        assert_eq!(args_for("libxul.so", &["-P", "work"], Some("/own")), "");
        assert_eq!(args_for("libxul.so", &[], None), "");
        assert_eq!(args_for("other", &[], Some("/own")), "");
    }
}
