//! Finding the user's desktop for a process whose environment has been stripped, as MCP clients strip it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use offhand_core::{Code, Error, LogError, Result};

use super::record::{Desktop, VARIABLES, Variables};
use crate::{process, session};

/// These go with a desktop, so that a service started for it finds the person's profile and pause.
const SETTINGS: &[&str] = &["OFFHAND_HOME"];

/// What tells an app its language, its theme and its settings. These go with a desktop too, and on to its apps.
pub(crate) const PREFERENCES: &[&str] = &[
    "LANG",
    "LANGUAGE",
    "LC_MONETARY",
    "LC_NUMERIC",
    "LC_TIME",
    "XDG_CONFIG_HOME",
    "XDG_CONFIG_DIRS",
    "XDG_DATA_HOME",
    "XDG_DATA_DIRS",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_DESKTOP",
    "DESKTOP_SESSION",
    "KDE_FULL_SESSION",
    "KDE_SESSION_VERSION",
    "QT_QPA_PLATFORMTHEME",
];

/// The desktop that a process of this user was started on, if it is still there.
fn of_process(pid: u32) -> Option<Variables> {
    if !process::is_own_user(pid) {
        return None;
    }
    let mut variables = process::variables(pid);
    variables.retain(|name, _| [VARIABLES, SETTINGS, PREFERENCES].iter().any(|names| names.contains(&name.as_str())));
    let is_alive = compositor(&variables).is_some() || may_be_alive(display(&variables));
    is_alive.then_some(variables)
}

/// Only of a local display can that be told.
fn may_be_alive(display: &str) -> bool {
    match display.strip_prefix(':').and_then(|rest| rest.split('.').next()) {
        Some(number) => Path::new(&format!("/tmp/.X11-unix/X{number}")).exists(),
        None => !display.is_empty(),
    }
}

/// The compositor's socket, if it is still there.
fn compositor(variables: &Variables) -> Option<PathBuf> {
    session::named_socket(|name| variables.get(name).cloned()).filter(|socket| socket.exists())
}

/// Empty without one.
fn display(variables: &Variables) -> &str {
    variables.get("DISPLAY").map_or("", |display| display.strip_suffix(".0").unwrap_or(display))
}

fn is_private(variables: &Variables) -> bool {
    variables.contains_key("OFFHAND_DESKTOP")
}

/// The assignment that tells a desktop from others.
fn identity(variables: &Variables) -> String {
    match (display(variables), compositor(variables)) {
        ("", Some(socket)) => format!("WAYLAND_DISPLAY={}", socket.display()),
        (display, _) => format!("DISPLAY={display}"),
    }
}

/// For each desktop, the variables of that one of its processes which knows most.
fn distinct(processes: Vec<Variables>) -> Vec<Variables> {
    // What a compositor starts before its Xwayland has no DISPLAY, and is on the same desktop.
    let with_x11: Vec<PathBuf> =
        processes.iter().filter(|one| !display(one).is_empty()).filter_map(compositor).collect();
    let is_early =
        |one: &_| display(one).is_empty() && compositor(one).is_some_and(|socket| with_x11.contains(&socket));
    let mut desktops = BTreeMap::<String, Variables>::new();
    for variables in processes.into_iter().filter(|one| !is_early(one)) {
        let best = desktops.entry(identity(&variables)).or_default();
        if variables.len() > best.len() {
            *best = variables;
        }
    }
    desktops.into_values().collect()
}

/// The only desktop of these processes, where the person's own come before private ones.
fn choose(processes: Vec<Variables>) -> Result<Variables> {
    let mut desktops = distinct(processes);
    if !desktops.iter().all(is_private) {
        desktops.retain(|desktop| !is_private(desktop));
    }
    match desktops.len() {
        1 => Ok(desktops.remove(0)),
        0 => {
            let hint = "start the server with --desktop NAME for a private one";
            Err(Error::new(Code::NoDesktop, "this user has no desktop running", hint))
        }
        count => {
            let choices: Vec<String> = desktops.iter().map(how_to_choose).collect();
            let hint = format!("start the server with one of: {}", choices.join(", "));
            Err(Error::new(Code::NoDesktop, format!("this user has {count} desktops"), hint))
        }
    }
}

fn how_to_choose(variables: &Variables) -> String {
    match variables.get("OFFHAND_DESKTOP") {
        Some(name) => format!("--desktop {name}"),
        None => identity(variables),
    }
}

fn of_all_processes() -> impl Iterator<Item = Variables> {
    process::all().filter_map(of_process)
}

/// This process's desktop, else its nearest ancestor's, else the user's only one.
pub fn discover() -> Result<Desktop> {
    let variables = match inherited() {
        Some(variables) => variables,
        None => choose(of_all_processes().collect())?,
    };
    tracing::debug!("found the desktop {}", identity(&variables));
    Ok(Desktop::existing(variables))
}

/// From a private desktop, the one where the person is: that on which it was started, else their only one.
pub fn persons() -> Option<Desktop> {
    let only_attended = || {
        let attended = of_all_processes().filter(|variables| !is_private(variables));
        choose(attended.collect()).or_log("find the person's desktop")
    };
    Desktop::own()?.outer.or_else(only_attended).map(Desktop::existing)
}

/// The display or compositor that this process's own environment names.
fn named_here() -> Option<Variables> {
    let assignment = match std::env::var("DISPLAY") {
        Ok(display) if !display.is_empty() => ("DISPLAY".to_owned(), display),
        _ => ("WAYLAND_DISPLAY".to_owned(), session::own_compositor()?.socket.to_string_lossy().into_owned()),
    };
    Some(Variables::from([assignment]))
}

/// This process's desktop, else its nearest ancestor's.
pub(super) fn inherited() -> Option<Variables> {
    let ancestors: Vec<Variables> = process::lineage(std::process::id()).filter_map(of_process).collect();
    let mut variables = named_here().or_else(|| ancestors.first().cloned())?;
    // Some clients pass DISPLAY on, and drop the variables that are needed with it.
    let wanted = display(&variables).to_owned();
    let socket = compositor(&variables);
    let is_same = |other: &_| if wanted.is_empty() { compositor(other) == socket } else { display(other) == wanted };
    for other in ancestors.into_iter().chain(of_all_processes()).filter(is_same) {
        variables = other.into_iter().chain(variables).collect();
        if ["XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"].iter().all(|name| variables.contains_key(*name)) {
            break;
        }
    }
    Some(variables)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(processes: &[&str]) -> Result<String> {
        let variables = |text: &&str| {
            text.split(' ').filter_map(|pair| pair.split_once('=')).map(|(a, b)| (a.into(), b.into())).collect()
        };
        choose(processes.iter().map(variables).collect()).map(|found| found.into_values().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn the_only_desktop_is_taken_and_several_are_named() {
        assert_eq!(
            chosen(&["DISPLAY=:0.0", "DISPLAY=:0 XAUTHORITY=a", "DISPLAY=:1 OFFHAND_DESKTOP=b"]),
            Ok(":0 a".into())
        );
        assert_eq!(chosen(&["DISPLAY=:1 OFFHAND_DESKTOP=b"]), Ok(":1 b".into()));
        assert!(chosen(&["DISPLAY=:0", "DISPLAY=:2"]).unwrap_err().hint.ends_with("DISPLAY=:0, DISPLAY=:2"));
        assert_eq!(chosen(&[]).unwrap_err().code, Code::NoDesktop);
    }
}
