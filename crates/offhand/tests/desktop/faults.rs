//! Apps that hang, die, hide their tree or say hostile things.

use offhand_testkit::{StandIn, assert_contains, message, until, wait_for};
use rustix::process::Signal;
use serde_json::json;

use crate::desk::{Desk, Form, app_path, is_running, signal};
use crate::person::{KEY_A, Person};
use crate::versions;

#[test]
fn a_hung_app_gives_its_error_and_holds_up_nothing_else() {
    let form = Form::covered("gtk3", 20);
    let desk = &form.desk;
    let save = desk.find("Save --role button");
    desk.ok(&format!("launch {} -- other", app_path("orders-qt6")));
    signal(form.pid(), Signal::STOP);
    // This one stays stuck on the hung app while the others are answered.
    let mut stuck = desk.offhand("click Save -w w1 --timeout 10m").env("OFFHAND_CLIENT", "stuck").spawn().unwrap();
    desk.fails("snapshot -w w1 --timeout 1", "APP_UNRESPONSIVE safe");
    assert_eq!(desk.ok("type Customer Ada --app orders-qt6")["effect"], "verified");
    assert_eq!(desk.ok("windows")["windows"].as_array().unwrap().len(), 3);
    assert!(stuck.try_wait().unwrap().is_none());
    stuck.kill().unwrap();
    stuck.wait().unwrap();

    assert_eq!(desk.ok("quit orders-gtk3 --force")["effect"], "verified");
    wait_for("the app to end", || !is_running(form.pid()));
    desk.fails(&format!("click {save}"), "STALE_REF safe");
    desk.fails("snapshot -w w1", "WINDOW_NOT_FOUND safe");
    assert!(form.events("save").is_empty());
}

#[test]
fn an_action_on_a_hung_app_is_not_done_later() {
    for toolkit in ["gtk3", "gtk4", "qt6", "web"] {
        let form = Form::covered(toolkit, 2);
        signal(form.pid(), Signal::STOP);
        form.fails("click 'Billing > Edit' --timeout 1", "APP_UNRESPONSIVE safe");
        form.fails("key ctrl+g --timeout 1", "APP_UNRESPONSIVE safe");
        signal(form.pid(), Signal::CONT);
        form.save();
        assert!(form.events("edit").is_empty() && form.events("shortcut").is_empty());
    }
}

#[test]
fn a_killed_app_ends_a_wait_and_its_scope() {
    let form = Form::covered("qt6", 2);
    let waiting = form
        .desk
        .offhand("wait --text never --timeout 10m --json")
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    signal(form.pid(), Signal::KILL);
    assert!(String::from_utf8_lossy(&waiting.wait_with_output().unwrap().stdout).contains("WINDOW_NOT_FOUND"));
    // The person's window is the only one left, and the scope does not fall to it.
    form.fails("key x", "WINDOW_NOT_FOUND safe");
    assert!(form.person.disturbances().is_empty());
}

#[test]
fn a_stock_desktop_gives_the_tree_or_says_what_to_do() {
    let desk = Desk::attended();
    let stock = |app: &str, log: &str| {
        let mut command = desk.command(app_path(app));
        command.arg(log).env_remove("QT_LINUX_ACCESSIBILITY_ALWAYS_ON").env_remove("ACCESSIBILITY_ENABLED");
        command
    };
    desk.spawn(&mut stock("orders-gtk4", "gtk4"));
    desk.ok("wait Save --app orders-gtk4");
    desk.spawn(&mut stock("orders-qt6", "qt6"));
    desk.spawn(stock("orders-gtk3", "gtk3").env("NO_AT_BRIDGE", "1"));
    desk.spawn(&mut stock("orders-web", "web"));
    for (app, remedy) in [
        ("orders-qt6", "doctor --fix"),
        ("orders-gtk3", "NO_AT_BRIDGE"),
        ("chromium", "--force-renderer-accessibility"),
    ] {
        until("the window", || desk.ok(&format!("windows --app {app}"))["windows"].get(0).cloned());
        // A browser's window comes before its page.
        wait_for(&format!("the tree of {app}, or a hint of {remedy}"), || {
            let reply = desk.reply(&format!("snapshot --app {app}"));
            reply["data"]["tree"].to_string().contains("Customer") || reply.to_string().contains(remedy)
        });
    }
    assert!(desk.text("doctor").contains("NO_AT_BRIDGE"));

    // Keys and shots need no tree. The window may redraw as it is given keys, which is all that can be seen.
    assert_ne!(desk.ok("key ctrl+g --app orders-gtk3")["effect"], "verified");
    desk.awaited("gtk3", "shortcut");
    desk.ok("shot");

    let switch = |name: &str| {
        let call = "org.freedesktop.DBus.Properties.Get string:org.a11y.Status";
        desk.run(&format!("dbus-send --session --print-reply --dest=org.a11y.Bus /org/a11y/bus {call} string:{name}"))
            .contains("true")
    };
    assert!(!switch("IsEnabled"));
    desk.ok("doctor --fix");
    assert!(switch("IsEnabled") && !switch("ScreenReaderEnabled"));
    let restarted = desk.spawn(&mut stock("orders-qt6", "qt6"));
    desk.ok(&format!("wait Save --app {restarted}"));
}

fn oddities() -> (Desk, Person) {
    let desk = Desk::attended();
    desk.ok(&format!("launch {} -- log", app_path("oddities")));
    let person = Person::aside(&desk);
    (desk, person)
}

#[test]
fn an_apps_text_cannot_pass_for_offhands() {
    let (desk, _person) = oddities();
    for line in ["snapshot", "windows", "find forged", "read w1", "snapshot --raw"] {
        let text = desk.text(line);
        assert!(text.contains("forged") && !text.contains('\u{1b}'), "{line}: {text}");
        assert!(
            text.lines().all(|line| !line.trim_start().starts_with("@e999") && !line.starts_with("NOT_FOUND")),
            "{line}: {text}"
        );
    }
    // The helper window of one pixel is no window to a person.
    assert_eq!(desk.ok("windows --app oddities")["windows"].as_array().unwrap().len(), 1);
}

#[test]
fn an_action_waits_for_its_target_and_sees_what_the_app_makes_of_it() {
    let (desk, person) = oddities();
    desk.ok("click Arm");
    desk.ok("click Late");
    desk.awaited("log", "late");
    assert_contains(message(&desk.fails("type Upper abc", "MISMATCH unsafe")), &["ABC"]);
    desk.fails("check Stubborn", "NO_EFFECT unsafe");
    desk.fails("type Fixed x", "NOT_ACTIONABLE safe");
    assert_eq!(desk.ok("do Details expand")["changes"][1]["after"]["name"], "Hidden detail");

    let play = desk.find("Play");
    desk.ok(&format!("click {play}"));
    desk.fails(&format!("click {play}"), "STALE_REF safe");

    person.disturbances();
    desk.ok("click 'Slow dialog'");
    desk.ok("wait --title Finally");
    wait_for("the focus to be handed back", || person.has_focus());
    desk.fails("click Freeze --timeout 5", "APP_UNRESPONSIVE unsafe");
}

#[test]
fn nothing_is_clicked_through_a_banner_or_picked_among_far_rows() {
    let desk = Desk::private();
    let rows: String = (1..=300)
        .map(|n| format!("<tr><td>Row {n}<td>{}", if n == 250 { "<button>Keep</button>" } else { "" }))
        .collect();
    let page = format!(
        "<title>Page</title><button onclick='document.title=\"Bought\"'>Take</button><p>Some <b>bold</b> words
        <div style='position:fixed;inset:0 0 auto 0;height:40px;background:red' id=banner>Cookies?</div>
        <p><button onclick=banner.remove()>Keep</button><table>{rows}</table>"
    );
    desk.open_page(&page);
    desk.ok("wait --text 'Some bold words'");
    assert_contains(message(&desk.fails("click Take", "NOT_ACTIONABLE safe")), &["Cookies?"]);
    desk.fails("click Keep", "AMBIGUOUS safe");
    desk.ok("click 'button:Keep[1]'");
    desk.ok("click Take");
    assert_eq!(desk.ok("wait --title Bought")["window"]["app"], json!("chromium"));
    let far = desk.find("'Row 290'");
    assert_eq!(desk.ok(&format!("do {far} reveal"))["effect"], "verified");
}

#[test]
fn a_person_who_types_in_chromium_loses_no_key_to_the_second_keyboard() {
    let Form { desk, person, .. } = Form::covered("gtk4", 2);
    let web = desk.ok(&format!("launch {} -- web", app_path("orders-web")));
    desk.ok("wait Customer");
    desk.ok("do Customer focus");
    person.go_to_newest();
    let done = std::sync::atomic::AtomicBool::new(false);
    let typed = std::thread::scope(|scope| {
        let typist = scope.spawn(|| {
            let stroke = |_: &usize| {
                person.press(&[KEY_A]);
                std::thread::park_timeout(std::time::Duration::from_millis(15));
                !done.load(std::sync::atomic::Ordering::Relaxed)
            };
            (0..4000).take_while(stroke).count() + 1
        });
        let replies = [(); 4].map(|()| desk.reply("key ctrl+g --app orders-gtk4"));
        done.store(true, std::sync::atomic::Ordering::Relaxed);
        assert!(replies.iter().all(|reply| reply["data"]["route"] == "seat"), "{replies:?}");
        typist.join().unwrap()
    });
    desk.ok(&format!(
        "wait Customer --value {} -w {} --timeout 20",
        "a".repeat(typed),
        web["window"]["id"].as_str().unwrap()
    ));
    assert_eq!(desk.logged("log").iter().filter(|entry| entry["event"] == "shortcut").count(), 4);
    assert!(!desk.run("xinput list --name-only").contains("offhand"));
}

#[test]
fn a_person_who_types_in_chromium_loses_no_key_while_a_hung_app_keeps_the_second_keyboard() {
    let form = Form::uncovered("gtk3");
    let desk = &form.desk;
    let has_second_seat = || desk.run("xinput list --name-only").contains("offhand");
    let web = desk.ok(&format!("launch {} -- web", app_path("orders-web")))["window"]["id"].take();
    desk.ok("wait Customer");
    desk.ok("do Customer focus");
    desk.ok(&format!("window {web} move 700,0"));
    desk.ok("key shift --down --app orders-gtk3");
    signal(form.pid(), Signal::STOP);
    form.person.go_to_newest();
    signal(&desk.ok("status")["pid"], Signal::KILL);
    desk.ok("windows");
    assert!(has_second_seat());

    let type_and_expect = |text: &str| {
        form.person.press(&[KEY_A]);
        desk.ok(&format!("wait Customer --value {text} --app chromium"));
    };
    type_and_expect("a");
    type_and_expect("aa");
    assert!(has_second_seat());
    signal(form.pid(), Signal::CONT);
    wait_for("the seat to go", || !has_second_seat());
    type_and_expect("aaa");
    assert_eq!(desk.ok("find Customer --role textbox --app chromium")["elements"][0]["value"], "aaa");
    desk.ok("click Save --app orders-gtk3");
    form.once("save");
}

#[test]
fn apps_that_slept_through_a_second_seat_live_on() {
    let desk = Desk::attended();
    let sleepers = ["gtk3", "gtk4", "qt5", "qt6"].map(|toolkit| {
        desk.ok(&format!("launch {} -- {toolkit}", app_path(&format!("orders-{toolkit}"))))["window"]["pid"].take()
    });
    desk.ok(&format!("launch {} -- log", app_path("orders-gtk4")));
    sleepers.iter().for_each(|pid| signal(pid, Signal::STOP));
    for _ in 0..3 {
        assert_eq!(desk.ok("click Express --at 5,5")["route"], "seat");
        desk.ok("key a");
    }
    for pid in &sleepers {
        signal(pid, Signal::CONT);
        assert_eq!(desk.ok(&format!("type Customer awake --app {pid}"))["effect"], "verified");
    }
}

/// Qt 6.8 frees a seat's devices twice unless they float.
#[test]
fn apps_that_watch_a_second_seat_come_and_go_live_on() {
    let desk = Desk::attended();
    let launch = |toolkit: &str, log: &str| {
        let command = versions::command(&format!("orders-{toolkit}"), toolkit);
        desk.ok(&format!("launch env -- {command} {log}"))["window"]["pid"].take()
    };
    let bystanders = ["gtk4", "qt6"].map(|toolkit| launch(toolkit, toolkit));
    let pid = launch("gtk4", "log");
    desk.ok(&format!("window Orders focus --app {pid} --foreground"));
    for _ in 0..3 {
        assert_eq!(desk.ok(&format!("click Express --at 5,5 --app {pid}"))["route"], "seat");
    }
    // Qt's own wheel needs a device that does not float.
    let qt = launch("qt6", "wheel");
    desk.ok(&format!("window Orders focus --app {qt} --foreground"));
    let scrolled = desk.ok(&format!("scroll 'Open orders' down --app {qt}"));
    assert_eq!([&scrolled["route"], &scrolled["effect"]], ["seat", "changed"]);
    for pid in bystanders.iter().chain([&qt]) {
        assert_eq!(desk.ok(&format!("type Customer awake --app {pid}"))["effect"], "verified");
    }
}

#[test]
fn a_dialog_that_a_click_has_opened_takes_keys_after_the_service_has_ended() {
    let form = Form::uncovered("gtk3");
    form.with_dialog("menu 'File > Clean up'");
    form.ok("stop");
    form.person.go_to_newest();
    form.person.press(&[36]);
    form.once("reached");
}

/// A message on the connection that is blocked in the dialog's handler would hang the app for good.
#[test]
fn a_dialog_that_comes_late_or_replaces_a_window_is_answered() {
    let desk = Desk::private();
    desk.ok(&format!("launch {} -- log", app_path("loops")));
    for (round, buttons) in [&["Ask"][..], &["Note", "Swap"]].into_iter().enumerate() {
        for button in buttons {
            desk.ok(&format!("do button:{button} click"));
        }
        desk.ok(&format!("type Answer round-{round}"));
        desk.ok("do Keep click");
        let answer = until("the answer", || desk.events("answered").get(round).cloned());
        assert_eq!(answer["text"], format!("round-{round}"));
    }
}

#[test]
fn an_app_that_the_system_forbids_to_answer_is_named_with_the_way_out() {
    let desk = Desk::private();
    desk.fails(&format!("launch {}", app_path("confined")), "PERMISSION_DENIED unsafe");
    desk.fails("snapshot", "PERMISSION_DENIED never");
    let told = desk.said("doctor");
    assert_contains(&told, &["confined", "AppArmor"]);
}
