//! What the cases need of a desktop, and the steps that they share.

use std::ops::Deref;

use offhand_testkit::{until, wait_for};
use serde_json::Value;

use crate::compositor::Diary;
use crate::desk::{Desk, app_path};
use crate::wayland::check;

/// Keys by the kernel's numbers.
pub const PAUSE_CHORD: &[u8] = &[29, 56, 52];
pub const CAPS_LOCK: &[u8] = &[58];
pub const ESCAPE: &[u8] = &[1];

/// A running desktop, and the person at it.
pub trait Session: Deref<Target = Desk> + Sized {
    /// What the person presses to agree to input, for `answer`.
    const AGREE: &str;

    /// With these keyboard layouts, of which the first is active.
    fn start(layouts: &[&str]) -> Self;

    /// Presses keys together on the person's own keyboard.
    fn press(&self, keys: &[u8]);

    /// Has the person switch to the layout that they have used longest ago, which is this one.
    fn switch_layout(&self, number: usize);

    /// Has the person agree to the pause chord, where the desktop asks.
    fn accept_shortcut(&self) {}

    fn answer(&self, what: &str) {
        self.run(&format!("{} {what}", app_path("answer")));
    }

    /// Launches the order form, which logs to `log`.
    fn launch_form(&self, toolkit: &str) -> Value {
        self.ok(&format!("launch {} -- log 3", app_path(&format!("orders-{toolkit}"))))
    }

    /// Waits until `doctor` says this of consent to input.
    #[track_caller]
    fn await_consent(&self, state: &str) {
        wait_for(state, || check(self, "keyboard and pointer")["detail"].as_str().unwrap().contains(state));
    }

    /// Has the person agree to input and to the pause chord, and turn to their own window.
    fn consent(&self) -> Diary {
        self.reply("doctor --fix --timeout 5");
        self.accept_shortcut();
        self.answer(Self::AGREE);
        self.await_consent("; allowed");
        Diary::open(self)
    }

    /// The reply to a line, once the desktop no longer refuses it for the time being.
    #[track_caller]
    fn once_possible(&self, line: &str) -> Value {
        until(line, || Some(self.reply(line)).filter(|reply| reply["error"]["retry"] != "safe"))
    }
}

/// The person has their focus back, and has got no key or click but the Alt by which GNOME moves it.
#[track_caller]
pub fn assert_unharmed(diary: &Diary) {
    wait_for("the person to have the focus", || diary.has_focus());
    let is_input = |entry: &Value| entry["event"] == "click" || entry["event"] == "key" && entry["name"] != "Alt_L";
    let strays: Vec<Value> = diary.entries().into_iter().filter(is_input).collect();
    assert!(strays.is_empty(), "{strays:?}");
}
