//! KDE Plasma 6.3. KWin draws in a window of the private desktop, whose keyboard and pointer are then the person's.

use std::ops::Deref;
use std::process::Command;

use offhand_testkit::{assert_contains, hint, message, until, wait_for};
use serde_json::json;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, ImageFormat};
use x11rb::rust_connection::RustConnection;

use super::cases::cases;
use super::session::{ESCAPE, Session, assert_unharmed};
use crate::compositor::{Diary, leave_x11};
use crate::desk::{Desk, app_path};
use crate::person;
use crate::wayland::assert_shot_is_the_form;

const WIDTH: u16 = 1280;
const HEIGHT: u16 = 800;
const VARIABLES: [(&str, &str); 5] = [
    ("XDG_CURRENT_DESKTOP", "KDE"),
    ("XDG_SESSION_TYPE", "wayland"),
    ("KDE_SESSION_VERSION", "6"),
    ("XDG_MENU_PREFIX", "plasma-"),
    ("QT_QUICK_BACKEND", "software"),
];

/// The X server on which KWin draws, and its window there.
struct Monitor {
    connection: RustConnection,
    variables: [(&'static str, String); 2],
    window: u32,
}

struct Plasma {
    monitor: Monitor,
    desk: Desk,
}

impl Deref for Plasma {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

/// Starts KWin as a session does, and gives the desktop its variables.
fn start_kwin(desk: &mut Desk) {
    // The original asks for a capability that not every container has. A copy does not, and draws all the same.
    std::fs::create_dir(desk.path("bin")).unwrap();
    std::fs::copy("/usr/bin/kwin_wayland", desk.path("bin/kwin_wayland")).unwrap();
    let mut kwin = desk.command("kwin_wayland_wrapper");
    kwin.env("PATH", format!("{}:{}", desk.path("bin").display(), desk.env["PATH"]));
    kwin.args(["--xwayland", "--no-kactivities", "--x11-display", &desk.env["DISPLAY"]]);
    kwin.args([format!("--width={WIDTH}"), format!("--height={HEIGHT}")]);
    desk.spawn(kwin.arg("sh -c 'env >variables.new && mv variables.new variables'"));
    let variables = until("KWin to start", || std::fs::read_to_string(desk.path("variables")).ok());
    leave_x11(desk);
    for (name, value) in variables.lines().filter_map(|line| line.split_once('=')) {
        if ["WAYLAND_DISPLAY", "DISPLAY", "XAUTHORITY"].contains(&name) {
            desk.set(name, value);
        }
    }
}

fn only_window(connection: &RustConnection) -> Option<u32> {
    let root = connection.setup().roots[0].root;
    let list = connection.intern_atom(false, b"_NET_CLIENT_LIST").unwrap().reply().unwrap().atom;
    connection.get_property(false, root, list, AtomEnum::WINDOW, 0, 1).unwrap().reply().unwrap().value32()?.next()
}

impl Session for Plasma {
    const AGREE: &str = "desktop-portal Share";

    fn start(layouts: &[&str]) -> Self {
        let mut desk = Desk::attended();
        let connection = person::connect(&desk);
        let variables = ["DISPLAY", "XAUTHORITY"].map(|name| (name, desk.env[name].clone()));
        desk.write(".config/kxkbrc", format!("[Layout]\nUse=true\nLayoutList={}\n", layouts.join(",")));
        // It must not be given the machine's system bus.
        let bus = desk.env["DBUS_SESSION_BUS_ADDRESS"].clone();
        for (name, value) in VARIABLES.into_iter().chain([("DBUS_SYSTEM_BUS_ADDRESS", bus.as_str())]) {
            desk.set(name, value);
        }
        desk.run("dbus-update-activation-environment --all");
        start_kwin(&mut desk);
        desk.spawn(&mut desk.command("plasmashell"));
        desk.run("gdbus wait -e -t 60 org.kde.plasmashell");
        let window = until("KWin's window", || only_window(&connection));
        Self { monitor: Monitor { connection, variables, window }, desk }
    }

    fn press(&self, keys: &[u8]) {
        // X11's numbers. One of a single digit would be taken for that digit's key.
        let numbers: Vec<String> = keys.iter().map(|key| format!("{:02}", key + 8)).collect();
        self.xdotool(&format!("key {}", numbers.join("+")));
    }

    fn switch_layout(&self, number: usize) {
        self.run(&format!("gdbus call -e -d org.kde.KWin -o /Layouts -m org.kde.KeyboardLayouts.setLayout {number}"));
    }
}

impl Plasma {
    fn on_monitor(&self, program: &str) -> Command {
        let mut command = self.command(program);
        command.env_remove("WAYLAND_DISPLAY").envs(self.monitor.variables.clone());
        command
    }

    fn xdotool(&self, words: &str) -> String {
        let output = self.on_monitor("xdotool").args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "{words}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The first point on the screen that has this colour.
    fn find_colour(&self, [red, green, blue]: [u8; 3]) -> Option<(usize, usize)> {
        let Monitor { connection, window, .. } = &self.monitor;
        let image = connection.get_image(ImageFormat::Z_PIXMAP, *window, 0, 0, WIDTH, HEIGHT, !0).unwrap();
        let index = image.reply().unwrap().data.chunks(4).position(|pixel| pixel[..3] == [blue, green, red])?;
        Some((index % usize::from(WIDTH), index / usize::from(WIDTH)))
    }
}

cases!(Plasma);

#[test]
fn windows_are_managed_and_shot() {
    let plasma = Plasma::start(&["us"]);
    plasma.launch_form("gtk3");
    let diary = Diary::open(&plasma);
    for change in ["move 20,60", "resize 700x600", "maximize", "restore", "minimize", "restore", "pin", "unpin"] {
        assert_eq!(plasma.ok(&format!("window Orders {change}"))["effect"], "verified", "{change}");
    }
    let bounds = plasma.ok("windows -w Orders")["windows"][0]["bounds"].take();
    assert_eq!(bounds, json!({"x": 20, "y": 60, "width": 700, "height": 600}));
    assert_unharmed(&diary);

    assert_contains(hint(&plasma.fails("shot -w Orders", "ACTION_NOT_SUPPORTED never")), &["`offhand desktop start"]);
    plasma.ok("window Diary move 900,100");
    // Without a graphics card KWin takes no picture, so a stand-in takes that part.
    assert_contains(message(&plasma.fails("shot -w Orders", "ACTION_NOT_SUPPORTED never")), &["OpenGL"]);
    std::fs::create_dir(plasma.path("Pictures")).unwrap();
    plasma.spawn(plasma.on_monitor(&app_path("kwin-screenshots")).arg(plasma.monitor.window.to_string()));
    plasma.run("gdbus wait -e -t 60 org.kde.KWin.ScreenShot2");
    assert_shot_is_the_form(&plasma);
    assert_eq!(plasma.run("ls Pictures"), "");
    assert_eq!(plasma.ok("quit orders-gtk3")["effect"], "verified");
}

#[test]
fn kate_saves_and_no_key_reaches_kwins_menu_or_the_lock_screen() {
    let plasma = Plasma::start(&["us"]);
    let diary = plasma.consent();
    plasma.write("note.txt", "");
    plasma.ok("launch kate -- --new note.txt");
    plasma.ok("type textbox:note.txt 'Dear Ada' --foreground");
    plasma.ok("menu 'File > Save' --foreground");
    wait_for("the note to be saved", || plasma.read("note.txt").trim_end() == "Dear Ada");
    assert_unharmed(&diary);

    plasma.ok("window w1 focus --foreground");
    plasma.ok("key alt+f3 --foreground");
    wait_for("the window's menu to open", || plasma.reply("key end --foreground")["ok"] == false);
    // It would close the window.
    plasma.fails("key c --foreground", "NOT_ACTIONABLE safe");
    plasma.press(ESCAPE);
    assert_eq!(plasma.once_possible("key end --foreground")["ok"], true);

    plasma.run("gdbus call -e -d org.freedesktop.ScreenSaver -o /ScreenSaver -m org.freedesktop.ScreenSaver.Lock");
    for line in ["key a --foreground", "shot"] {
        plasma.fails(line, "NOT_ACTIONABLE safe");
    }
    assert_eq!(plasma.ok("windows")["windows"].as_array().unwrap().len(), 2);
}

#[test]
fn only_the_person_answers_a_prompt() {
    const APPROVE: [u8; 3] = [0x2f, 0x81, 0xf7];
    let plasma = Plasma::start(&["us"]);
    plasma.launch_form("gtk3");
    plasma.set_profile(r#"{"approval": "person", "confirm_labels": ["save"], "overlay": "off"}"#);
    let mut asking = plasma.offhand("click Save --timeout 60s").stdout(std::process::Stdio::null()).spawn().unwrap();
    let (x, y) = until("the prompt to show", || plasma.find_colour(APPROVE));
    assert!(plasma.events("save").is_empty());
    until("the person's click to count", || {
        plasma.xdotool(&format!("mousemove --window {} {} {} click 1", plasma.monitor.window, x + 20, y + 10));
        asking.try_wait().unwrap()
    });
    assert!(asking.wait().unwrap().success());
    plasma.once("save");
}
