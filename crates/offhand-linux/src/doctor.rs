//! What works on this desktop, and the fix for what does not.

use offhand_core::{Capability, Deadline, Error, Result, Window, WindowKind, quote};

use crate::{Linux, desktop, toolkit};

pub(crate) fn examine(linux: &Linux, windows: &[Window], repair: bool, deadline: Deadline) -> Vec<Capability> {
    let extension = |name: &'static str| match linux.x11.has_extension(name) {
        true => Ok(name.to_owned()),
        false => {
            Err(Error::unsupported(format!("the X server lacks {name}"), format!("start it with +extension {name}")))
        }
    };
    let manager = linux
        .x11
        .window_manager()
        .map(|name| quote(&name))
        .ok_or_else(|| Error::unsupported("none runs, so windows cannot be listed", "start one, such as openbox"));
    let display = match std::env::var_os("WAYLAND_DISPLAY") {
        None => Ok(format!("X11 on {}", std::env::var("DISPLAY").unwrap_or_default())),
        Some(_) => Err(Error::unsupported(
            "this is a Wayland session, in which only X11 apps are seen",
            "start apps with `offhand launch`, or use `offhand desktop start NAME`",
        )),
    };
    let switch = linux.atspi.switch(repair, deadline).and_then(|on| match on {
        true => Ok("on".to_owned()),
        false => Err(Error::unsupported(
            "off, so some apps that offhand did not launch have no tree",
            "run `offhand doctor --fix`, which leaves the screen reader off, or start apps with `offhand launch`",
        )),
    });
    let mut checks = vec![
        Capability::checked("display", display),
        Capability::checked("window manager", manager),
        Capability::checked("accessibility bus", linux.atspi.join(deadline).map(|()| "joined".to_owned())),
        Capability::checked("accessibility switch", switch),
        Capability::checked("processes of windows", extension("X-Resource")),
        Capability::checked("second keyboard and pointer", extension("XTEST").and(extension("XInputExtension"))),
        Capability::checked("shots of covered windows", extension("Composite")),
        Capability::checked("private desktops", desktop::Programs::find().map(|_| "can be started".to_owned())),
    ];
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
