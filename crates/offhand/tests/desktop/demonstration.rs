//! Recording what the person does, and their picking a control.

use std::process::Stdio;

use offhand_testkit::{assert_contains, assert_lacks, until, wait_for};
use serde_json::Value;

use crate::clerk::Clerk;
use crate::desk::{Desk, app_path};

/// Launches the order form, and gives its process.
fn launch_orders(desk: &Desk, toolkit: &str, log: &str) -> String {
    let launched = desk.ok(&format!("launch {} -- {log} 5 --timeout 60s", app_path(&format!("orders-{toolkit}"))));
    desk.awaited(log, "ready");
    launched["window"]["pid"].to_string()
}

fn an_order_replays_as_it_was_shown(toolkit: &str) {
    let mut desk = Desk::attended();
    desk.set("OFFHAND_SECRET_PIN", "hunter2");
    let clerk = Clerk::recorded(&desk, &launch_orders(&desk, toolkit, "log"));
    clerk.click("textbox:Customer");
    clerk.write("Ada King");
    clerk.press("Tab");
    clerk.write("hunter2");
    clerk.replace("spinbutton:Quantity", "7");
    clerk.click("combobox:Country");
    clerk.press("Down Return");
    clerk.click("checkbox:Express");
    clerk.click("Shipping > Edit");
    clerk.click("button:Save");
    desk.ok("wait --text 'Order saved' --timeout 30s");
    let lines = clerk.finish("--set name='Ada King'");
    let flow = lines.join("\n");
    let steps = ["type PIN --secret PIN", "type Quantity 7", "select Country Japan", "check Express", "click Save"];
    assert_contains(&flow, &steps);
    assert_contains(&flow, &["type Customer ${name} --app ", "expect --text 'Order saved'"]);
    assert_lacks(&flow, &["hunter2", "MISSING"]);

    let shown = desk.once("save");
    let pid = desk.ok("windows")["windows"][0]["pid"].take();
    desk.ok(&format!("quit {pid} --force --confirm"));
    launch_orders(&desk, toolkit, "again");
    desk.ok("run job.flow --set name='Ada King' --foreground --timeout 30s");
    assert_eq!(desk.awaited("again", "save"), shown, "{flow}");
    assert_eq!(desk.awaited("again", "edit")["address"], "Shipping");
}

in_each_toolkit! {
    an_order_replays_as_it_was_shown
}

#[test]
fn menus_rows_and_dialogs_are_steps_and_a_drag_is_owned_up_to() {
    let desk = Desk::attended();
    let clerk = Clerk::recorded(&desk, &launch_orders(&desk, "gtk3", "log"));
    for target in ["cell:A-00003", "menu:File", "menuitem:Clean up"] {
        clerk.click(target);
    }
    desk.ok("wait Reason");
    clerk.write("old");
    clerk.click("button:Keep");
    clerk.click("menu:File");
    clerk.press("Escape");
    clerk.point_at("Pad");
    clerk.act("mousedown 1 mousemove_relative 40 5 mouseup 1");
    clerk.act("click 3");
    clerk.click("menuitem:Duplicate");
    let lines = clerk.finish("");
    let missing = "# MISSING: a drag from the canvas \"Pad\" in the window \"Orders\": write it with `drag`.";
    let expected = [
        "in window:",
        "select row:A-00003 --app orders-gtk3",
        "menu 'File > Clean up'",
        "in 'dialog:Clean up'",
        "type Reason old",
        "click Keep",
        missing,
        "in window:",
        "click Pad --at ",
        "menu Duplicate",
    ];
    assert!(lines.iter().zip(expected).all(|(line, start)| line.starts_with(start)), "{lines:#?}");
    assert_eq!(lines.len(), expected.len() + 1, "{lines:#?}");
    desk.fails("run job.flow", "INVALID_ARGS never");
}

#[test]
fn two_passwords_in_one_field_are_two_secrets_unless_the_second_corrects_the_first() {
    let desk = Desk::attended();
    let clerk = Clerk::recorded(&desk, &launch_orders(&desk, "gtk3", "log"));
    clerk.replace("textbox:PIN", "first");
    clerk.click("checkbox:Express");
    clerk.replace("textbox:PIN", "secodn");
    clerk.replace("textbox:PIN", "second");
    let lines = clerk.finish("");
    let names: Vec<_> = lines.iter().filter_map(|line| line.split("--secret ").nth(1)?.split(' ').next()).collect();
    assert_eq!(names, ["PIN", "PIN_2"], "{lines:#?}");
}

#[test]
fn opening_a_branch_stays_a_step_when_an_item_in_it_is_selected() {
    let desk = Desk::attended();
    desk.open_page(
        r#"<title>Page</title><ul role="tree" aria-label="Places">
        <li role="treeitem" aria-label="Barn" aria-expanded="false" onclick="this.ariaExpanded = true; inner.hidden = false">
        Barn<ul role="group" id="inner" hidden>
        <li role="treeitem" aria-selected="false" onclick="this.ariaSelected = true">Loft</li></ul></li></ul>"#,
    );
    let clerk = Clerk::recorded(&desk, &desk.ok("windows")["windows"][0]["pid"].to_string());
    clerk.click("treeitem:Barn");
    clerk.click("treeitem:Loft");
    assert_contains(&clerk.finish("").join("\n"), &["do Barn expand", "select Loft"]);
}

#[test]
fn only_the_person_starts_it_and_nothing_else_is_seen() {
    let desk = Desk::attended();
    desk.set_profile(r#"{"approval": "agent", "overlay": "off"}"#);
    launch_orders(&desk, "gtk3", "other");
    desk.ok("window w1 move 20,60");
    let pid = launch_orders(&desk, "gtk3", "log");
    desk.ok("window w2 move 700,60");
    let start = format!("record start --person --app {pid}");
    desk.fails("record start --person", "INVALID_ARGS never");
    desk.fails(&format!("{start} --confirm --timeout 1"), "NEEDS_CONFIRMATION never");
    assert_eq!(Clerk(&desk).answer(&start, false)["error"]["code"], "NEEDS_CONFIRMATION");
    desk.fails("record stop", "NOT_FOUND safe");

    let clerk = Clerk::recorded(&desk, &pid);
    wait_for("the overlay", || !clerk.panels("offhand overlay").is_empty());
    assert_eq!(desk.reply("click Save")["error"]["code"], "NOT_ACTIONABLE");
    clerk.replace("textbox:Customer", "Ada");
    desk.ok("snapshot -w w1");
    clerk.replace("textbox:Customer", "private");
    clerk.click("button:Save");
    desk.ok("snapshot -w w2");
    clerk.click("textbox:Code");
    desk.ok("pause");
    clerk.xdotool("type hush");
    wait_for("the keys", || desk.events("key").iter().filter(|key| key["name"] == "h").count() == 4);
    desk.ok("resume");
    let flow = clerk.finish("").join("\n");
    assert_eq!(desk.awaited("other", "save")["customer"], "private");
    assert_contains(&flow, &["type Customer Ada", "MISSING: what was done while offhand was paused"]);
    assert_lacks(&flow, &["private", "Save", "hush"]);
    wait_for("the overlay to go", || Clerk(&desk).panels("offhand overlay").is_empty());
    assert_contains(&desk.text("log"), &["began to record the person, confirmed by the person"]);
}

/// Nothing waits here for the recording to catch up.
#[test]
fn input_that_is_too_fast_is_right_or_missing() {
    let desk = Desk::attended();
    let clerk = Clerk::recorded(&desk, &launch_orders(&desk, "gtk3", "log"));
    let click = |selector| {
        let spot = clerk.area_of(selector).center();
        format!("mousemove {} {} click --delay 0 1", spot.x, spot.y)
    };
    let (express, save) = (click("Express"), click("Save"));
    clerk.click("Customer");
    clerk.xdotool(&format!("key --delay 1 A d a Tab h u n t e r Tab 7 {express}"));
    // The window manager holds a click back, and a move meanwhile would take its release elsewhere.
    desk.ok("wait Express --state checked --timeout 30s");
    clerk.xdotool(&save);
    desk.once("saved");
    let lines = clerk.finish("");
    let has_gap = lines.iter().any(|line| line.starts_with("# MISSING"));
    let steps: Vec<&str> = lines.iter().map(|line| line.trim_end_matches(" --app orders-gtk3")).collect();
    let right = ["type Customer Ada", "type PIN --secret PIN", "type Quantity 7", "check Express", "click Save"];
    let is_step = |line: &&&str| !["#", "in ", "expect", "wait"].iter().any(|start| line.starts_with(start));
    assert!(steps.iter().filter(is_step).all(|step| right.contains(step)), "{lines:#?}");
    assert!(has_gap || right.iter().all(|step| steps.contains(step)), "{lines:#?}");
}

/// Runs `pick`, and does this once it has the pointer.
fn pick(clerk: &Clerk, input: &str) -> Value {
    wait_for("the overlay to go", || clerk.panels("offhand overlay").is_empty());
    let mut call = clerk.0.offhand("--json pick").stdout(Stdio::piped()).spawn().unwrap();
    wait_for("the overlay", || !clerk.panels("offhand overlay").is_empty());
    clerk.xdotool(input);
    until("pick to end", || call.try_wait().unwrap());
    serde_json::from_reader(call.stdout.unwrap()).unwrap()
}

#[test]
fn a_picked_control_is_not_pressed_and_its_selector_reaches_it() {
    let desk = Desk::attended();
    desk.set_profile(r#"{"overlay": "off"}"#);
    launch_orders(&desk, "gtk3", "log");
    let clerk = Clerk(&desk);
    clerk.point_at("Shipping > Edit");
    assert_eq!(pick(&clerk, "key Escape")["error"]["code"], "NOT_FOUND");
    let picked = pick(&clerk, "click 1");
    let selector = picked["data"]["element"]["selector"].as_str().unwrap_or_else(|| panic!("{picked}"));
    desk.ok(&format!("click '{selector}'"));
    assert_eq!(desk.once("edit")["address"], "Shipping");

    desk.set_profile(r#"{"overlay": "off", "deny": ["orders-gtk3"]}"#);
    assert_eq!(pick(&clerk, "click 1")["error"]["code"], "NOT_FOUND");
    desk.once("edit");
}

#[test]
fn a_sum_that_was_shown_in_gnome_calculator_replays() {
    let desk = Desk::attended();
    desk.ok("launch gnome-calculator");
    let clerk = Clerk::recorded(&desk, "gnome-calculator");
    clerk.press("Escape");
    clerk.write("12");
    for key in ["×", "3", "4", "="] {
        clerk.click(&format!("button:{key}"));
    }
    let lines = clerk.finish("--set factor=12");
    desk.ok("run job.flow --set factor=50 --foreground --timeout 30s");
    // Its history is the app's own record.
    assert_eq!(desk.reply("wait --text '50×34 = 1700'")["ok"], true, "{lines:#?}");
}
