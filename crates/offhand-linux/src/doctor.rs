//! What works on this desktop, and the fix for what does not.

use offhand_core::{Capability, Deadline, Error, Result, Window, WindowKind, quote};

use crate::display::Display;
use crate::x11::X11;
use crate::{Linux, desktop, toolkit};

/// What the desktop is, and what it allows.
fn of_x11(x11: &X11) -> (Vec<Capability>, Vec<Capability>) {
    let extension = |name: &'static str| match x11.has_extension(name) {
        true => Ok(name.to_owned()),
        false => {
            Err(Error::unsupported(format!("the X server lacks {name}"), format!("start it with +extension {name}")))
        }
    };
    let manager = x11
        .window_manager()
        .map(|name| quote(&name))
        .ok_or_else(|| Error::unsupported("none runs, so windows cannot be listed", "start one, such as openbox"));
    let display = Ok(format!("X11 on {}", std::env::var("DISPLAY").unwrap_or_default()));
    let abilities = vec![
        Capability::checked("processes of windows", extension("X-Resource")),
        Capability::checked("second keyboard and pointer", extension("XTEST").and(extension("XInputExtension"))),
        Capability::checked("shots of covered windows", extension("Composite")),
    ];
    (vec![Capability::checked("display", display), Capability::checked("window manager", manager)], abilities)
}

pub(crate) fn examine(linux: &Linux, windows: &[Window], repair: bool, deadline: Deadline) -> Vec<Capability> {
    let switch = linux.atspi.switch(repair, deadline).and_then(|on| match on {
        true => Ok("on".to_owned()),
        false => Err(Error::unsupported(
            "off, so some apps that offhand did not launch have no tree",
            "run `offhand doctor --fix`, which leaves the screen reader off, or start apps with `offhand launch`",
        )),
    });
    let (mut checks, abilities) = match &linux.display {
        Display::X11(x11, _) => of_x11(x11),
        Display::Wayland(wayland) => wayland.examine(repair, deadline),
    };
    checks.push(Capability::checked("accessibility bus", linux.atspi.join(deadline).map(|()| "joined".to_owned())));
    checks.push(Capability::checked("accessibility switch", switch));
    checks.extend(abilities);
    checks
        .push(Capability::checked("private desktops", desktop::Programs::find().map(|_| "can be started".to_owned())));
    checks.extend(absent_apps(linux, windows, deadline).unwrap_or_default());
    checks
}

/// The apps that have a window and are not on the bus.
fn absent_apps(linux: &Linux, windows: &[Window], deadline: Deadline) -> Result<Vec<Capability>> {
    let mut seen = linux.atspi.processes(deadline)?;
    let mut checks = Vec::new();
    for window in windows {
        if window.kind != WindowKind::Popup && !seen.contains(&window.pid) {
            seen.push(window.pid);
            let error = Error::unsupported("exposes no tree", toolkit::remedy(window.pid));
            checks.push(Capability::checked(&format!("app {}", quote(&window.app)), Err(error)));
        }
    }
    Ok(checks)
}
