//! Private desktops by name.

use std::path::Path;

use offhand_testkit::{Home, until, wait_for};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::desk::{Desk, OFFHAND, app_path, is_running, signal};

/// Stops the desktop even if the test fails.
struct Named<'a>(&'a Home);

impl Drop for Named<'_> {
    fn drop(&mut self) {
        self.0.output("desktop stop work");
    }
}

#[test]
fn stopping_a_desktop_leaves_no_process_or_file() {
    let home = Home::new(OFFHAND);
    home.fails("windows", "NO_DESKTOP safe");
    home.fails("windows --desktop work", "NO_DESKTOP safe");
    home.fails("desktop start ../work", "INVALID_ARGS never");
    let _guard = Named(&home);
    let started = home.ok("desktop start work --size 900x700");
    assert_eq!(home.ok("desktop start work"), started);
    assert_eq!(home.ok("desktop list")["desktops"][0]["name"], "work");

    let app = home.ok(&format!("--desktop work launch {} -- log", app_path("orders-gtk3")));
    // With no person there, even the foreground needs no flag.
    assert_eq!(home.ok("key x --on Code --desktop work")["changes"][0]["after"]["value"], "x");
    let stubborn = "trap \"\" TERM; setsid sleep 600 >/dev/null 2>&1 & echo $!";
    let stray: Value = home.text(&format!("--desktop work desktop run -- sh -c '{stubborn}'")).trim().parse().unwrap();
    // Like a browser, this one has no marker, and outlives the parent by which it is known.
    let unmarked = "(env -i setsid sh -c 'trap \"\" TERM; echo $$ >orphan; exec sleep 600'; :) >/dev/null 2>&1 &";
    home.write("unmarked.sh", unmarked);
    home.text("--desktop work desktop run -- sh unmarked.sh");
    let orphan: Value = until("the orphan", || std::fs::read_to_string(home.path("orphan")).ok()?.trim().parse().ok());
    let service = home.ok("status --desktop work")["pid"].take();
    let marker = format!("XAUTHORITY={}", started["env"]["XAUTHORITY"].as_str().unwrap());
    let members = || {
        let environments = std::fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| std::fs::read(entry.ok()?.path().join("environ")).ok());
        environments.filter(|variables| String::from_utf8_lossy(variables).contains(&marker)).count()
    };
    assert!(members() >= 7);

    home.ok("desktop stop work");
    assert!(!is_running(&orphan));
    assert_eq!(members(), 0);
    assert!([&app["window"]["pid"], &stray, &service].iter().all(|pid| !is_running(pid)));
    assert!(!Path::new(&marker["XAUTHORITY=".len()..]).parent().unwrap().exists());
    assert!(!home.path(".cache/openbox").exists() && !home.path("offhand/desktops").exists());
    assert_eq!(home.ok("desktop list"), json!({"desktops": []}));
    home.fails("desktop stop work", "NO_DESKTOP safe");
}

#[test]
fn a_desktop_is_stopped_although_the_document_portal_has_mounted_a_folder_in_it() {
    let home = Home::new(OFFHAND);
    let _guard = Named(&home);
    let started = home.ok("desktop start work");
    let folder = started["env"]["XDG_RUNTIME_DIR"].as_str().unwrap();
    let is_mounted = || std::fs::read_to_string("/proc/self/mountinfo").unwrap().contains(folder);
    home.write("portal.sh", "/usr/libexec/xdg-document-portal >/dev/null 2>&1 & echo $!");
    let portal: Value = home.text("--desktop work desktop run -- sh portal.sh").trim().parse().unwrap();
    wait_for("the mount", is_mounted);
    // Its mount outlasts it.
    signal(&portal, Signal::KILL);

    home.ok("desktop stop work");
    assert!(!is_mounted() && !Path::new(folder).exists());
}

#[test]
fn a_desktop_for_one_command_passes_its_status_on_and_admits_no_stranger() {
    let home = Home::new(OFFHAND);
    let script = format!(
        "{OFFHAND} windows; {OFFHAND} stop; env -u OFFHAND_DESKTOP XAUTHORITY=/dev/null {OFFHAND} serve 2>&1; exit 7"
    );
    let output = home.output(&format!("desktop run -- sh -c '{script}'"));
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.starts_with("no windows\nstopped\nNO_DESKTOP"), "{said}");
    assert_eq!(output.status.code(), Some(7));
    assert_eq!(home.ok("desktop list"), json!({"desktops": []}));
}

/// What keeps Chromium off the network, and lets it run as root.
const BROWSER_FLAGS: &str = "--no-first-run --no-sandbox --disable-gpu --disable-quic --disable-background-networking \
    --disable-component-update --disable-sync --password-store=basic '--host-resolver-rules=MAP * ~NOTFOUND' about:blank";

/// Starts an app as the person would, with the profile in their home folder, and counts their windows once it has one.
fn open_as_the_person(desk: &Desk, program: &str, flags: &str) -> usize {
    let mut command = desk.command(program);
    command.args(shlex::split(flags).unwrap()).env_remove("CHROME_CONFIG_HOME").env_remove("UserInstallation");
    desk.spawn(&mut command);
    until("the person's window", || Some(window_count(desk)).filter(|count| *count > 0))
}

fn window_count(desk: &Desk) -> usize {
    desk.ok("windows")["windows"].as_array().unwrap().len()
}

#[test]
fn a_single_instance_app_opens_on_the_private_desktop_although_the_person_has_it_open() {
    for (program, flags) in [("chromium", BROWSER_FLAGS), ("soffice", "--norestore --nologo")] {
        let desk = Desk::attended();
        let persons_windows = open_as_the_person(&desk, program, flags);
        let _guard = Named(&desk);
        desk.ok("desktop start work");
        let launched = desk.ok(&format!("--desktop work launch {program} -- {flags}"));
        assert!(launched["window"]["id"].is_string(), "{launched}");
        assert_eq!(window_count(&desk), persons_windows, "{program}");
    }
}

#[test]
fn a_profile_that_is_open_on_another_desktop_is_refused() {
    let desk = Desk::attended();
    let flags = format!("--user-data-dir={} {BROWSER_FLAGS}", desk.path("profile").display());
    let persons_windows = open_as_the_person(&desk, "chromium", &flags);
    let _guard = Named(&desk);
    desk.ok("desktop start work");
    desk.fails(&format!("--desktop work launch chromium -- {flags}"), "ACTION_NOT_SUPPORTED never");
    assert_eq!(window_count(&desk), persons_windows);
}

#[test]
fn an_app_gets_the_sessions_preferences_from_a_client_that_has_none() {
    let mut desk = Desk::private();
    desk.env.insert("XDG_CURRENT_DESKTOP".into(), "KDE".into());
    desk.ok("windows");
    desk.env.remove("XDG_CURRENT_DESKTOP");
    desk.ok(&format!("launch sh -- -c 'echo $XDG_CURRENT_DESKTOP > seen; exec {} log'", app_path("orders-gtk3")));
    assert_eq!(desk.read("seen"), "KDE\n");
}
