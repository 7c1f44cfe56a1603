//! Who the portals take offhand for. Left alone, they name it after the terminal or editor that started the service.
//!
//! Input and shortcuts go by an id of its own, which the questions show and the answers are kept under. Shots go by
//! none, since GNOME asks for those on behalf of a named app only while that app has the focus.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use offhand_core::{Deadline, LogError};
use zbus::Connection;
use zbus::zvariant::Value;

use crate::wayland::errors::TIMEOUT;
use crate::{host, wait};

pub(super) const PORTAL: &str = "org.freedesktop.portal.Desktop";
pub(super) const PORTAL_PATH: &str = "/org/freedesktop/portal/desktop";

const APP_ID: &str = "offhand.Offhand";
/// A portal takes an id only if it has a desktop entry whose program exists. No menu shows this one.
const DESKTOP_ENTRY: &str = "[Desktop Entry]\nType=Application\nName=offhand\n\
                             Comment=Names offhand in the desktop's questions and settings\nExec=true\nNoDisplay=true\n";
/// How long a portal gets to notice a new entry.
const NOTICE_TIME: Duration = Duration::from_secs(2);

/// Whether a list of control groups, as in `/proc/self/cgroup`, has a unit of systemd's that is named after an app.
fn is_in_app_unit(groups: &str) -> bool {
    let is_named = |unit: &str| unit.starts_with("app-") || unit.starts_with("snap.");
    groups.split(['/', '\n']).any(|unit| is_named(unit) && !unit.ends_with(".slice"))
}

/// Moves this process out of the unit of the app that started it. `groups` is the file that lists its control groups.
pub(super) async fn leave_app_unit(bus: &Connection, groups: &Path) -> zbus::Result<()> {
    let is_inside = || fs::read_to_string(groups).is_ok_and(|groups| is_in_app_unit(&groups));
    if !is_inside() {
        return Ok(());
    }
    let pid = std::process::id();
    let properties = vec![("PIDs", Value::from(vec![pid])), ("CollectMode", "inactive-or-failed".into())];
    let other_units: Vec<(&str, Vec<(&str, Value)>)> = Vec::new();
    let body = (format!("offhand-{pid}.scope"), "fail", properties, other_units);
    let manager = Some("org.freedesktop.systemd1.Manager");
    bus.call_method(
        Some("org.freedesktop.systemd1"),
        "/org/freedesktop/systemd1",
        manager,
        "StartTransientUnit",
        &body,
    )
    .await?;
    // The answer only says that the move is queued.
    let deadline = Deadline::after(TIMEOUT);
    while is_inside() && !deadline.passed() {
        tokio::time::sleep(wait::INTERVAL).await;
    }
    Ok(())
}

fn write_entry(folder: &Path) -> std::io::Result<()> {
    let file = folder.join(format!("{APP_ID}.desktop"));
    if !file.exists() {
        fs::create_dir_all(folder)?;
        fs::write(file, DESKTOP_ENTRY)?;
    }
    Ok(())
}

/// A new connection that goes by offhand's id. Portals before 1.20 give none. `entries` is the user's folder of
/// desktop entries.
pub(super) async fn named_bus(address: Option<&str>, entries: &Path) -> zbus::Result<Connection> {
    write_entry(entries).or_log("write offhand's desktop entry");
    let deadline = Deadline::after(NOTICE_TIME);
    loop {
        // A connection has one try.
        let bus = host::bus(address).await?;
        let body = (APP_ID, HashMap::<&str, Value>::new());
        let registry = Some("org.freedesktop.host.portal.Registry");
        match bus.call_method(Some(PORTAL), PORTAL_PATH, registry, "Register", &body).await {
            Ok(_) => return Ok(bus),
            Err(zbus::Error::MethodError(name, ..)) if !name.contains(".Unknown") && !deadline.passed() => {}
            Err(cause) => return Err(cause),
        }
        tokio::time::sleep(10 * wait::INTERVAL).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_scope_or_service_names_an_app() {
        let is_named = |end| is_in_app_unit(&format!("0::/user.slice/user-1000.slice/user@1000.service/{end}\n"));
        assert!(is_named("app.slice/app-gnome-code-4242.scope"));
        assert!(is_named("app.slice/app-org.kde.konsole@1f.service/tab"));
        assert!(is_named("app.slice/snap.code.code-1f.scope"));
        assert!(!is_named("app.slice/app-org.gnome.Terminal.slice/vte-spawn-1f.scope"));
        assert!(!is_named("app.slice/offhand-4242.scope"));
    }
}
