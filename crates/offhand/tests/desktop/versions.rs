//! Which release of GTK 4 and Qt 6 the test apps run on: the system's, or with `OFFHAND_TEST_CURRENT=1` the newest.

use std::process::Command;
use std::sync::LazyLock;

use crate::desk::app_path;

const SYSTEM_PYTHON: &str = "/usr/bin/python3";

pub fn is_current() -> bool {
    std::env::var_os("OFFHAND_TEST_CURRENT").is_some()
}

pub fn python_in(variable: &str) -> String {
    let folder = std::env::var(variable)
        .expect("scripts/test and scripts/test-current install the toolkits, and name their folders");
    format!("{folder}/bin/python")
}

/// The Python that has this toolkit. None for one that is not versioned so.
fn python_for(toolkit: &str) -> Option<String> {
    match toolkit {
        // Debian 12's libadwaita has too few rows.
        "adw" => Some(python_in("OFFHAND_TEST_GTK")),
        "gtk4" if is_current() => Some(python_in("OFFHAND_TEST_GTK")),
        "qt6" if is_current() => Some(python_in("OFFHAND_TEST_QT")),
        "gtk4" | "qt6" => Some(SYSTEM_PYTHON.into()),
        _ => None,
    }
}

/// The words that run a test app in this toolkit.
pub fn command(app: &str, toolkit: &str) -> String {
    format!("{} {}", python_for(toolkit).unwrap_or_default(), app_path(app))
}

/// The second number of the version of GTK 4.
pub static GTK4_MINOR: LazyLock<u32> = LazyLock::new(|| {
    let script = "import gi; gi.require_version('Gtk', '4.0'); from gi.repository import Gtk; print(Gtk.MINOR_VERSION)";
    let output = Command::new(python_for("gtk4").unwrap()).args(["-c", script]).output().unwrap();
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
});
