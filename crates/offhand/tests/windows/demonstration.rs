//! Recording what the person does, and their picking a control.

use std::process::Stdio;

use offhand_core::Rect;
use offhand_testkit::{assert_contains, assert_lacks, until};
use serde_json::Value;

use crate::desk::{Desk, app_path, is_wine};

fn by_hand(desk: &Desk, steps: &str) {
    assert!(desk.command(app_path("hand")).args(steps.split(' ')).status().unwrap().success());
}

/// The step of `hand` that clicks an element.
fn click(desk: &Desk, selector: &str) -> String {
    desk.ok(&format!("wait '{selector}'"));
    let element = desk.ok(&format!("snapshot --root '{selector}'"))["tree"][0].take();
    let window = desk.ok(&format!("snapshot --root {}", element["window"].as_str().unwrap()))["tree"][0].take();
    let [own, window] = [element, window].map(|it| serde_json::from_value::<Rect>(it["bounds"].clone()).unwrap());
    format!("click {} {}", window.x + own.x + own.width / 3, window.y + own.center().y)
}

/// Runs a command, and repeats these steps of `hand` until it ends.
fn answered(desk: &Desk, line: &str, steps: &str) -> Value {
    let mut call = desk.offhand(&format!("--json {line}")).stdout(Stdio::piped()).spawn().unwrap();
    until("the command to end", || {
        by_hand(desk, steps);
        call.try_wait().unwrap()
    });
    serde_json::from_reader(call.stdout.unwrap()).unwrap()
}

#[test]
fn an_order_replays_as_it_was_shown() {
    let mut desk = Desk::new();
    desk.set("OFFHAND_SECRET_PIN", "hunter2");
    desk.launch_test_app("orders-win32", "");
    let started = answered(&desk, "record start --person --app orders-win32 --timeout 20", "approve prompt");
    // On Windows no program can stand in for the person here.
    if !is_wine() {
        return assert_eq!(started["error"]["code"], "NEEDS_CONFIRMATION");
    }
    assert_eq!(started["ok"], true, "{started}");
    // The recording's catching up stands in for the time that a person takes.
    let act = |steps: &str| {
        by_hand(&desk, steps);
        desk.ok("record show");
    };
    for (field, text) in [("textbox:Customer", "Ada"), ("textbox:PIN", "hunter2")] {
        act(&click(&desk, field));
        act(&format!("type {text}"));
    }
    act(&click(&desk, "combobox:Country"));
    act("press 40");
    act("press 13");
    for target in ["checkbox:Express", "Shipping > Edit", "button:Save"] {
        act(&click(&desk, target));
    }
    desk.ok("wait --text 'Order saved' --timeout 30s");
    desk.ok("record stop -o job.flow --set name=Ada");
    let flow = desk.read("job.flow");
    assert_contains(
        &flow,
        &["type Customer ${name}", "type PIN --secret PIN", "select Country Japan", "check Express"],
    );
    assert_lacks(&flow, &["hunter2", "MISSING"]);

    let mut expected = desk.once("save");
    for line in ["type PIN ''", "select Country Chile", "uncheck Express", "run job.flow --set name=Grace"] {
        desk.ok(line);
    }
    expected["customer"] = "Grace".into();
    assert_eq!(until("the second save", || desk.events("save").into_iter().nth(1)), expected, "{flow}");
}

#[test]
fn a_picked_control_is_not_pressed_and_its_selector_reaches_it() {
    let desk = Desk::new();
    desk.launch_test_app("orders-win32", "");
    let mut call = desk.offhand("--json pick").stdout(Stdio::piped()).spawn().unwrap();
    by_hand(&desk, &format!("await overlay {}", click(&desk, "Shipping > Edit")));
    until("pick to end", || call.try_wait().unwrap());
    let picked: Value = serde_json::from_reader(call.stdout.unwrap()).unwrap();
    let selector = picked["data"]["element"]["selector"].as_str().unwrap_or_else(|| panic!("{picked}"));
    desk.ok(&format!("click '{selector}'"));
    assert_eq!(desk.once("edit")["address"], "Shipping");
}
