//! GNOME Shell 48.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::process::{Child, Stdio};

use offhand_testkit::{assert_contains, hint, wait_for};

use super::cases::cases;
use super::session::{Session, assert_unharmed};
use crate::compositor::{self, Diary};
use crate::desk::{Desk, app_path};
use crate::wayland::assert_shot_is_the_form;

/// The person's keyboard. It goes when the screen locks, or when they stop all sharing.
struct Keyboard(Child);

impl Keyboard {
    fn plug_in(desk: &Desk) -> Self {
        let mut command = desk.command(app_path("gnome-person"));
        let mut keyboard = Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        keyboard.await_press();
        keyboard
    }

    fn await_press(&mut self) {
        assert_eq!(BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap(), "pressed");
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        // This closes its input.
        let _ = self.0.wait();
    }
}

struct Gnome {
    keyboard: RefCell<Keyboard>,
    desk: Desk,
}

impl Deref for Gnome {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

impl Session for Gnome {
    const AGREE: &str = "desktop-portal 'Allow Remote Interaction' Share";

    fn start(layouts: &[&str]) -> Self {
        let desk = compositor::gnome();
        let sources: Vec<String> = layouts.iter().map(|layout| format!("('xkb', '{layout}')")).collect();
        desk.run(&format!("gsettings set org.gnome.desktop.input-sources sources \"[{}]\"", sources.join(", ")));
        Self { keyboard: Keyboard::plug_in(&desk).into(), desk }
    }

    fn press(&self, keys: &[u8]) {
        let keyboard = &mut *self.keyboard.borrow_mut();
        let numbers: Vec<String> = keys.iter().map(u8::to_string).collect();
        writeln!(keyboard.0.stdin.as_mut().unwrap(), "{}", numbers.join("+")).unwrap();
        keyboard.await_press();
    }

    fn switch_layout(&self, _: usize) {
        // Shift+Super+Space
        self.press(&[42, 125, 57]);
    }

    fn accept_shortcut(&self) {
        self.answer("global-shortcuts Add");
    }
}

impl Gnome {
    /// The shell has a lock screen only where it finds a display manager and systemd's seats.
    fn with_lock_screen() -> Self {
        let desk = Desk::attended();
        desk.spawn(&mut desk.command(app_path("display-manager")));
        desk.run("gdbus wait -e -t 60 org.gnome.DisplayManager");
        let shell = "bwrap --dev-bind / / --tmpfs /run --dir /run/systemd/seats gnome-shell --unsafe-mode";
        let desk = compositor::gnome_by(desk, shell);
        Self { keyboard: Keyboard::plug_in(&desk).into(), desk }
    }

    fn set_locked(&self, is_locked: bool) {
        let saver = "-d org.gnome.ScreenSaver -o /org/gnome/ScreenSaver -m org.gnome.ScreenSaver";
        self.run(&format!("gdbus call -e {saver}.SetActive {is_locked}"));
        // The shell makes this call itself only if it has a screen.
        let change = if is_locked { "inhibit" } else { "uninhibit" };
        self.evaluate(&format!("global.backend.get_remote_access_controller().{change}_remote_access()"));
    }

    fn evaluate(&self, code: &str) {
        let done =
            self.run(&format!("gdbus call -e -d org.gnome.Shell -o /org/gnome/Shell -m org.gnome.Shell.Eval '{code}'"));
        assert!(done.starts_with("(true"), "{done}");
    }
}

cases!(Gnome);

#[test]
fn consent_outlasts_the_lock_screen_and_ends_when_the_person_stops_sharing() {
    let gnome = Gnome::with_lock_screen();
    let _diary = gnome.consent();
    gnome.launch_form("gtk3");
    gnome.ok("type Customer Ada --foreground");

    gnome.set_locked(true);
    gnome.await_consent("allowed earlier");
    for line in ["key x --on Customer --foreground", "shot"] {
        gnome.fails(line, "NOT_ACTIONABLE safe");
    }
    gnome.set_locked(false);
    gnome.keyboard.replace(Keyboard::plug_in(&gnome));
    assert_eq!(gnome.once_possible("key end m --on Customer --foreground")["ok"], true);
    gnome.ok("click Save");
    assert_eq!(gnome.once("save")["customer"], "Adam");

    // What a click on the top bar's indicator does.
    gnome.evaluate("Main.panel.statusArea.screenSharing._stopSharing()");
    gnome.await_consent("is asked on first use");
    assert!(!gnome.path("offhand/portal.json").exists());
    gnome.fails("key x --foreground --timeout 3", "TIMEOUT safe");
    gnome.await_consent("is being asked");
}

#[test]
fn a_shot_is_asked_for_and_a_refusal_says_how_to_undo_it() {
    let gnome = Gnome::start(&["us"]);
    gnome.launch_form("gtk3");
    gnome.fails("shot --timeout 3", "TIMEOUT safe");
    gnome.answer("gnome-shell Deny");
    let refusal = gnome.once_possible("shot")["error"].take();
    assert_eq!(refusal["code"], "PERMISSION_DENIED");

    gnome.run(hint(&refusal).split('`').nth(1).unwrap());
    gnome.fails("shot --timeout 3", "TIMEOUT safe");
    gnome.answer("gnome-shell Allow");
    gnome.once_possible("shot");
    assert_shot_is_the_form(&gnome);
    assert_eq!(gnome.run("find . -name Screenshot*"), "");

    let _diary = Diary::open(&gnome);
    assert_contains(hint(&gnome.fails("shot", "ACTION_NOT_SUPPORTED never")), &["`offhand desktop start"]);
}

#[test]
fn text_editor_is_reached_behind_two_windows_and_saves() {
    let gnome = Gnome::start(&["us"]);
    drop(gnome.consent());
    gnome.ok("launch gnome-text-editor -- note.txt");
    let _other = Diary::open(&gnome);
    let diary = Diary::open(&gnome);
    gnome.ok("type textbox: 'Grüße, 山田' --foreground");
    gnome.ok("key ctrl+s --foreground");
    wait_for("the note to be saved", || {
        std::fs::read_to_string(gnome.path("note.txt")).is_ok_and(|text| text == "Grüße, 山田\n")
    });
    assert_unharmed(&diary);

    // This corner is missed if libadwaita's shadow is misjudged by a few pixels.
    let height = gnome.ok("find 'New Tab' --role button")["elements"][0]["bounds"]["height"].as_i64().unwrap();
    gnome.ok(&format!("click 'button:New Tab' --at 12,{} --foreground", height - 2));
    gnome.ok("wait 'tab:New Document'");
    assert_eq!(gnome.ok("quit gnome-text-editor")["effect"], "verified");
}
