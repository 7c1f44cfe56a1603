//! Wayland desktops without a screen, and the person at one.
//!
//! Each runs inside a private desktop, which gives it buses and ends all its processes, and whose display it forgets.

use std::cell::Cell;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use offhand_testkit::{until, wait_for};
use rustix::process::Signal;
use serde_json::Value;

use crate::desk::{Desk, app_path, is_running, signal};

/// The user that sway runs as where the tests run as root, which it refuses to be.
const NOBODY: u32 = 65_534;

thread_local! {
    static ON_SWAY: Cell<bool> = const { Cell::new(false) };
}

/// Runs a test whose attended desktops are sway's.
pub fn on_sway(test: impl FnOnce()) {
    ON_SWAY.set(true);
    test();
    ON_SWAY.set(false);
}

pub fn is_sway_wanted() -> bool {
    ON_SWAY.get()
}

/// The service of such a desktop is ended with it, too soon to remove its own folder. That is named after the socket.
pub fn service_folders(desk: &Desk) -> Vec<PathBuf> {
    let socket = PathBuf::from(&desk.env["XDG_RUNTIME_DIR"]).join(&desk.env["WAYLAND_DISPLAY"]);
    let letters: String = socket.to_string_lossy().chars().filter(char::is_ascii_alphanumeric).collect();
    let all = std::fs::read_dir(format!("/tmp/offhand-{}", rustix::process::geteuid().as_raw()))
        .into_iter()
        .flatten()
        .flatten();
    let is_own = |name: &str| name.strip_prefix("wl-").is_some_and(|end| letters.ends_with(end));
    all.filter(|entry| is_own(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect()
}

pub fn leave_x11(desk: &mut Desk) {
    for name in ["DISPLAY", "XAUTHORITY", "OFFHAND_DESKTOP"] {
        desk.env.remove(name);
    }
    desk.set("XDG_SESSION_TYPE", "wayland");
}

/// Turns the desktop into a sway on which every window floats, with these lines in its configuration.
pub fn sway(mut desk: Desk, config: &str) -> Desk {
    leave_x11(&mut desk);
    let folder = desk.path("sway");
    let mut command = desk.command("sway");
    let common = "output * resolution 1600x1000\nswaybg_command -\nswaynag_command -\nfocus_follows_mouse no\n\
                  for_window [title=\".*\"] floating enable\nfor_window [title=Diary] border none";
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(
        folder.join("config"),
        format!("{common}\n{config}\nexec env >variables.new && mv variables.new variables\n"),
    )
    .unwrap();
    if rustix::process::geteuid().is_root() {
        std::fs::set_permissions(desk.path(""), PermissionsExt::from_mode(0o711)).unwrap();
        std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    let headless = [("WLR_BACKENDS", "headless"), ("WLR_RENDERER", "pixman"), ("WLR_LIBINPUT_NO_DEVICES", "1")];
    desk.spawn(command.args(["-c", "config"]).current_dir(&folder).env("XDG_RUNTIME_DIR", &folder).envs(headless));
    let variables = until("sway to start", || std::fs::read_to_string(folder.join("variables")).ok());
    for (name, value) in variables.lines().filter_map(|line| line.split_once('=')) {
        match name {
            "DISPLAY" | "SWAYSOCK" => desk.set(name, value),
            "WAYLAND_DISPLAY" => desk.set(name, folder.join(value).to_str().unwrap()),
            _ => {}
        }
    }
    desk
}

/// GNOME Shell with its portals, and a log of its own in `shell.log`.
pub fn gnome() -> Desk {
    gnome_by(Desk::attended(), "gnome-shell")
}

/// Turns the desktop into the same, with this command for the shell.
pub fn gnome_by(mut desk: Desk, command: &str) -> Desk {
    leave_x11(&mut desk);
    let settings = "[org/gnome/desktop/interface]\nenable-animations=false\nenable-hot-corners=false\n\
                    [org/gnome/desktop/notifications]\nshow-banners=false\n[org/gnome/desktop/session]\nidle-delay=uint32 0\n\
                    [org/gnome/shell]\nwelcome-dialog-last-shown-version='999'\n";
    desk.write(".config/glib-2.0/settings/keyfile", settings);
    // The shell needs a system bus, and must not be given the machine's.
    let bus = desk.env["DBUS_SESSION_BUS_ADDRESS"].clone();
    desk.set("DBUS_SYSTEM_BUS_ADDRESS", &bus);
    desk.set("XDG_CURRENT_DESKTOP", "GNOME");
    desk.run("dbus-update-activation-environment WAYLAND_DISPLAY=wayland-0 DISPLAY= XDG_CURRENT_DESKTOP XDG_SESSION_TYPE DBUS_SYSTEM_BUS_ADDRESS");
    desk.spawn(&mut desk.command("pipewire"));
    let shell = format!("exec {command} --headless --wayland --virtual-monitor 1280x800 >shell.log 2>&1");
    desk.spawn(desk.command("sh").args(["-c", &shell]));
    let started =
        || std::fs::read_to_string(desk.path("shell.log")).ok().filter(|log| log.contains("GNOME Shell started"));
    let log = until("GNOME Shell to start", started);
    let display = log.split("public X11 display ").nth(1).unwrap().split(',').next().unwrap();
    let mut files = std::fs::read_dir(&desk.env["XDG_RUNTIME_DIR"]).unwrap().map(|entry| entry.unwrap().path());
    let authority: PathBuf = files.find(|file| file.to_str().unwrap().contains("Xwaylandauth")).unwrap();
    for (name, value) in
        [("WAYLAND_DISPLAY", "wayland-0"), ("DISPLAY", display), ("XAUTHORITY", authority.to_str().unwrap())]
    {
        desk.set(name, value);
    }
    desk.run("gdbus call -e -d org.gnome.Shell -o /org/gnome/Shell -m org.freedesktop.DBus.Properties.Set org.gnome.Shell OverviewActive '<false>'");
    desk
}

/// The window in which the person works, and which logs whatever would disturb them.
pub struct Diary {
    pub pid: Value,
    /// What the desktop's programs need.
    env: std::collections::HashMap<String, String>,
    log: PathBuf,
    read: AtomicUsize,
}

impl Diary {
    pub fn open(desk: &Desk) -> Self {
        let name = (0..).map(|number| format!("diary{number}.log")).find(|name| !desk.path(name).exists()).unwrap();
        let pid = desk.spawn(desk.command(app_path("diary")).args([&name, "Diary"]));
        desk.awaited(&name, "drawn");
        let diary = Self { pid, env: desk.env.clone(), log: desk.path(&name), read: 0.into() };
        wait_for("the person to have the focus", || diary.has_focus());
        diary.disturbances();
        diary
    }

    /// On sway, in this place and size.
    pub fn at(desk: &Desk, (left, top): (i32, i32), (width, height): (u16, u16)) -> Self {
        let diary = Self::open(desk);
        wait_for("sway to have the window", || diary.front()["pid"] == diary.pid);
        diary.place(&format!("pid={}", diary.pid), &format!("resize set {width} {height}, "), (left, top));
        wait_for("the window to get its size", || diary.front()["rect"]["width"] == width);
        diary.disturbances();
        diary
    }

    pub fn run(&self, program: &str, args: &[&str]) -> String {
        let output = Command::new(program).args(args).env_clear().envs(&self.env).output().unwrap();
        assert!(output.status.success(), "{program} {args:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn place(&self, which: &str, first: &str, (left, top): (i32, i32)) {
        self.run("swaymsg", &[&format!("[{which}] {first}move absolute position {left} {top}")]);
    }

    pub fn move_app(&self, left: i32, top: i32) {
        self.place("title=Orders", "", (left, top));
    }

    /// What sway has on top.
    fn front(&self) -> Value {
        let tree: Value = serde_json::from_str(&self.run("swaymsg", &["-t", "get_tree"])).unwrap();
        tree["nodes"][1]["nodes"][0]["floating_nodes"].as_array().unwrap().last().unwrap().clone()
    }

    /// All that it has seen so far.
    pub fn entries(&self) -> Vec<Value> {
        let read = || {
            let log = std::fs::read_to_string(&self.log).unwrap();
            log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect::<Vec<Value>>()
        };
        let syncs = |all: &[Value]| all.iter().filter(|entry| entry["event"] == "synced").count();
        let before = syncs(&read());
        signal(&self.pid, Signal::USR1);
        until("the person's window to catch up", || Some(read()).filter(|all| syncs(all) > before))
    }

    pub fn has_focus(&self) -> bool {
        let mut events = self.entries().into_iter().map(|mut entry| entry["event"].take());
        events.rfind(|event| event == "focus" || event == "focus lost").is_some_and(|last| last == "focus")
    }

    /// What has happened to the window since the last call.
    pub fn disturbances(&self) -> Vec<&'static str> {
        let all = self.entries();
        let kind = |entry: &Value| ["key", "click", "focus lost"].into_iter().find(|kind| entry["event"] == *kind);
        all[self.read.swap(all.len(), Ordering::Relaxed)..].iter().filter_map(kind).collect()
    }

    #[track_caller]
    pub fn assert_in_place(&self) {
        wait_for("the person to have the focus", || self.has_focus());
        assert_eq!(self.front()["pid"], self.pid, "a window was raised");
    }
}

impl Drop for Diary {
    fn drop(&mut self) {
        if is_running(&self.pid) {
            signal(&self.pid, Signal::KILL);
        }
    }
}
