//! The standard controls that the order form lacks, and an app that hangs.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::desk::{Desk, is_wine, until};

#[test]
fn each_standard_control_is_read_and_tells_its_parent_of_a_change() {
    let desk = Desk::covering("gallery", "");
    desk.shows(
        "snapshot",
        &["tab \"General\" selected", "a🙂\u{fffd}z", "\"Line 7\"", "progressbar", "= 40", "canvas"],
    );
    desk.verified("select tab:Advanced");
    assert_eq!(desk.once("tab")["index"], 1);
    desk.verified("do Asia expand");
    desk.verified("select Places 서울");
    assert_eq!(desk.events("branch").pop().unwrap()["number"], 2);
    desk.verified("select Fruit 'Apple 50'");
    assert_eq!(desk.once("fruit")["index"], 50);
    // Wine tells no other process where a scroll bar is.
    assert_eq!(desk.quietly("scroll Fruit up 2")["effect"], if is_wine() { "changed" } else { "verified" });
    desk.verified("check checkbox:Wrap");
    assert_eq!(desk.once("task")["index"], 1);
    desk.verified("type Volume 30");
    assert_eq!(desk.once("volume")["value"], 30);
    desk.verified("type City Bergen");
    assert_eq!(desk.once("city")["text"], "Bergen");
    desk.verified("type Letter 'Dear\nAda'");
    desk.verified("select Letter --text Ada --caret before");
    desk.verified("type Letter 'Ms ' --insert");
    desk.quietly("click 'Note the letter'");
    assert_eq!(desk.once("letter")["text"], "Dear\nMs Ada");
    desk.verified("window Gallery minimize");
    desk.verified("check Large");
    assert_eq!(desk.once("size"), json!({"event": "size", "small": 0, "large": 1}));
}

#[test]
fn a_hung_window_costs_a_timeout_and_no_more() {
    let desk = Desk::covering("gallery", "");
    desk.fails("click Hang --timeout 2", "APP_UNRESPONSIVE unsafe");
    desk.once("hang");
    for line in ["snapshot", "type City Bergen", "key a", "shot"] {
        let began = Instant::now();
        desk.fails(&format!("{line} --timeout 1"), "APP_UNRESPONSIVE safe");
        assert!(began.elapsed() < Duration::from_secs(8), "{line}");
    }
    desk.shows("windows", &["Gallery"]);
    desk.shows("doctor", &["FAIL app gallery.exe", "ok   ui automation"]);
    until("the app to be let go", || std::fs::remove_file(desk.path("log")).ok());
    desk.once("awake");
    assert_eq!(desk.ok("read City")["text"], "");
}
