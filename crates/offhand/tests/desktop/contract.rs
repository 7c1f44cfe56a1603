//! The contract on Linux, and how its toolkits differ from it.

use offhand_testkit::{Differences, Harness, Seat};
use serde_json::Value;

use crate::compositor::on_sway;
use crate::desk::Desk;
use crate::person::Person;
use crate::versions::{self, GTK4_MINOR};

/// Whether a line takes real input, which Wayland gives only in the foreground.
fn is_input(line: &str) -> bool {
    ["key ", "drag ", "type "].iter().any(|verb| line.starts_with(verb))
        || ["--at ", "increment"].iter().any(|part| line.contains(part))
}

/// Qt takes no accessibility action in two more controls.
fn is_input_in_qt(line: &str) -> bool {
    is_input(line) || ["select Country", "check Express"].iter().any(|part| line.contains(part))
}

fn differences_on_x11(toolkit: &str) -> Differences {
    match toolkit {
        // GTK 4 takes input only from a device, which reaches no covered or minimized window.
        "gtk4" => Differences {
            covered_click_needs_foreground: true,
            minimized_takes_no_keys: true,
            hides_default_button: true,
            hides_row_count: true,
            exposes_only_rows_in_view: *GTK4_MINOR >= 12,
            ..Differences::default()
        },
        "web" => Differences { minimized_takes_no_keys: true, ..Differences::default() },
        _ => Differences::default(),
    }
}

impl Harness for Desk {
    type Person = Person;

    fn attended() -> Self {
        Self::attended()
    }

    fn launch_orders(&self, toolkit: &str, rows: usize) -> Value {
        let program = versions::command(&format!("orders-{toolkit}"), toolkit);
        let launched = self.ok(&format!("launch env -- {} {program} log {rows}", self.form_variables));
        self.awaited("log", "ready");
        launched
    }

    fn seat(&self, seat: Seat) -> Person {
        match seat {
            Seat::InFront => Person::in_front(self),
            Seat::Aside => Person::aside(self),
        }
    }

    fn differences(&self, toolkit: &str) -> Differences {
        if !self.is_wayland() {
            return differences_on_x11(toolkit);
        }
        Differences {
            needs_foreground: if toolkit.starts_with("qt") { is_input_in_qt } else { is_input },
            covered_click_needs_foreground: true,
            covered_shot_error: Some("ACTION_NOT_SUPPORTED never"),
            ..differences_on_x11(toolkit)
        }
    }

    fn move_form(&self, person: &Person, left: i32, top: i32) {
        person.move_app(left, top);
    }

    fn minimize_form(&self, person: &Person) {
        match person {
            Person::X11(person) => person.minimize_app(),
            // sway has no button for it.
            Person::Wayland(_) => assert_eq!(self.ok("window Orders minimize")["effect"], "verified"),
        }
    }
}

offhand_testkit::contract!(Desk: gtk3 gtk4 qt5 qt6 web);

mod sway {
    use super::*;

    offhand_testkit::contract!(Desk, on_sway: gtk3 qt6);
}
