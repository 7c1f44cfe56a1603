//! What works on this desktop, and the fix for what does not.

use offhand_core::{Capability, Deadline, Error, LogError, Result, Window, WindowKind, quote};

use crate::atspi::Atspi;
use crate::display::Display;
use crate::process::app_name;
use crate::x11::X11;
use crate::{desktop, toolkits};

/// What an X11 desktop is.
fn describe_x11(x11: &X11) -> Vec<Capability> {
    let display = format!("X11 on {}", std::env::var("DISPLAY").unwrap_or_default());
    let no_manager = || Error::unsupported("none runs, so windows cannot be listed", "start one, such as openbox");
    let manager = x11.window_manager().map(|name| quote(&name)).ok_or_else(no_manager);
    vec![Capability::checked("display", Ok(display)), Capability::checked("window manager", manager)]
}

/// What it allows.
fn x11_abilities(x11: &X11) -> Vec<Capability> {
    let extension = |name: &'static str| {
        if !x11.has_extension(name) {
            return Err(Error::unsupported(
                format!("the X server lacks {name}"),
                format!("start it with +extension {name}"),
            ));
        }
        Ok(name.to_owned())
    };
    vec![
        Capability::checked("processes of windows", extension("X-Resource")),
        Capability::checked("second keyboard and pointer", extension("XTEST").and(extension("XInputExtension"))),
        Capability::checked("shots of covered windows", extension("Composite")),
    ]
}

fn check_switch(atspi: &Atspi, repair: bool, deadline: Deadline) -> Result<String> {
    if !atspi.switch(repair, deadline)? {
        return Err(Error::unsupported(
            "off, so some apps that offhand did not launch have no tree",
            "run `offhand doctor --fix`, which leaves the screen reader off, or start apps with `offhand launch`",
        ));
    }
    Ok("on".to_owned())
}

/// The apps that have a window and are not on the bus.
fn apps_without_tree(atspi: &Atspi, windows: &[Window], deadline: Deadline) -> Vec<Capability> {
    let Some(mut seen) = atspi.processes(deadline).or_log("list the apps on the bus") else { return Vec::new() };
    let mut checks = Vec::new();
    for window in windows {
        if window.kind != WindowKind::Popup && !seen.contains(&window.pid) {
            seen.push(window.pid);
            let error = Error::unsupported("exposes no tree", toolkits::advice(window.pid));
            checks.push(Capability::checked(&format!("app {}", quote(&window.app)), Err(error)));
        }
    }
    checks
}

/// The apps that offhand may not call. Where only apps tell of their windows, as on GNOME, nothing else shows them.
fn forbidden_apps(atspi: &Atspi, deadline: Deadline) -> Vec<Capability> {
    let forbidden = atspi.forbidden_processes(deadline).or_log("call the apps on the bus").unwrap_or_default();
    let check = |(pid, error)| Some(Capability::checked(&format!("app {}", quote(&app_name(pid)?)), Err(error)));
    forbidden.into_iter().filter_map(check).collect()
}

pub(crate) fn examine(
    display: &Display,
    atspi: &Atspi,
    windows: &[Window],
    repair: bool,
    deadline: Deadline,
) -> Vec<Capability> {
    let switch = check_switch(atspi, repair, deadline);
    let mut checks = match display {
        Display::X11(x11, _) => describe_x11(x11),
        Display::Wayland(wayland) => wayland.describe(),
    };
    checks.push(Capability::checked("accessibility bus", atspi.join(deadline).map(|()| "joined".to_owned())));
    checks.push(Capability::checked("accessibility switch", switch));
    // Before a repair, which may spend the deadline waiting for the person.
    let mut apps = apps_without_tree(atspi, windows, deadline);
    apps.extend(forbidden_apps(atspi, deadline));
    checks.extend(match display {
        Display::X11(x11, _) => x11_abilities(x11),
        Display::Wayland(wayland) => wayland.abilities(repair, deadline),
    });
    checks
        .push(Capability::checked("private desktops", desktop::Programs::find().map(|_| "can be started".to_owned())));
    checks.extend(apps);
    checks
}
