//! Moving the focus on GNOME, which lets no program do that, with the desktop's own keys.

use std::process::{Command, Stdio};
use std::time::Duration;

use offhand_core::{Deadline, Error, Held, Key, LogError, Result, WindowId};

use super::compositor::Wayland;
use super::devices::Devices;
use super::errors::{SHELL_IS_SILENT, TIMEOUT, USE_PRIVATE_DESKTOP};
use super::surface::{Keyboard, SurfaceKind};
use super::window_list::{Entry, WindowList};
use crate::wait;

const MAX_WINDOWS: usize = 16;
/// How long an app gets to say that it has been given the focus.
const SWITCH_TIME: Duration = Duration::from_secs(2);

/// Whether Alt+Escape goes round the windows, as it does unless the person has changed that.
fn escape_cycles() -> bool {
    let mut settings = Command::new("gsettings");
    settings.args(["get", "org.gnome.desktop.wm.keybindings", "cycle-windows"]);
    settings.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let Some(mut child) = settings.spawn().or_log("run gsettings") else { return false };
    let keys = offhand_unix::first_line(&mut child, Deadline::after(TIMEOUT));
    child.kill().and_then(|()| child.wait()).or_log("end gsettings");
    keys.is_some_and(|keys| keys.contains("'<Alt>Escape'"))
}

fn press_alt_escape(wayland: &Wayland, devices: &mut dyn Devices, times: usize) -> Result<()> {
    devices.hold(Held::Alt, true)?;
    let pressed = devices.chords(&vec![Key::Escape.into(); times]).and_then(|()| devices.flush());
    // If Alt is up by the time that the shell comes to the first Escape, each of them goes back and forth between two
    // windows. Otherwise it takes the focus for its switcher.
    if times > 1 && pressed.is_ok() {
        wait::until(&wayland.pulse, Deadline::after(SWITCH_TIME), || {
            wayland.list().or_log("see where the focus is").is_some_and(|list| list.active().is_none())
        });
    }
    devices.hold(Held::Alt, false)?;
    pressed?;
    devices.flush()
}

fn active_main_window(list: &WindowList) -> Option<WindowId> {
    list.active().map(|entry| list.main_window(entry))
}

/// Goes round to a window. True if it, or a dialog of it, has the focus then.
fn cycle_to(wayland: &Wayland, wanted: WindowId, devices: &mut dyn Devices) -> Result<bool> {
    let list = wayland.list()?;
    let goal = list.main_window(list.find(wanted)?);
    let is_stop = |entry: &&Entry| entry.visible && entry.kind != SurfaceKind::Panel && entry.window.owner.is_none();
    let stops = list.entries.iter().filter(is_stop).count().min(MAX_WINDOWS);
    // The order of stacking is mostly that of use. Failing that, each turn brings up one that has not been tried.
    let (_, _, in_front) = list.split_at(goal)?;
    let first_try = in_front.iter().filter(is_stop).count().clamp(1, MAX_WINDOWS);
    let mut now = active_main_window(&list);
    for presses in std::iter::once(first_try).chain(1..stops) {
        if now == Some(goal) {
            break;
        }
        wayland.check_not_paused()?;
        press_alt_escape(wayland, devices, presses)?;
        let before = now;
        wait::until(&wayland.pulse, Deadline::after(SWITCH_TIME), || {
            now = wayland.list().or_log("see where the focus is").as_ref().and_then(active_main_window);
            now.is_some() && now != before
        });
    }
    Ok(now == Some(goal))
}

pub(super) fn focus(wayland: &Wayland, entry: &Entry, devices: &mut dyn Devices) -> Result<()> {
    let refuse =
        |why: &str| Err(Error::unsupported(why, format!("have the person click the window, or {USE_PRIVATE_DESKTOP}")));
    let list = wayland.list_with_panels()?;
    if list.keyboard == Keyboard::Unknown {
        return refuse(SHELL_IS_SILENT);
    }
    if !entry.visible || list.keyboard == Keyboard::Shell {
        return refuse("GNOME lets no program bring up a window that is minimized, elsewhere or behind the overview");
    }
    if !escape_cycles() {
        return refuse("GNOME moves the focus only by its own keys, and Alt+Escape no longer goes round the windows");
    }
    if cycle_to(wayland, entry.window.id, devices)? {
        return Ok(());
    }
    if let Some(persons) = list.active() {
        cycle_to(wayland, persons.window.id, devices)?;
    }
    refuse("GNOME's Alt+Escape does not lead to the window")
}
