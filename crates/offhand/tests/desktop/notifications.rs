//! Notifications, with dunst, and the stream of events.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::desk::{Desk, until};
use crate::form::Form;

fn start_daemon(desk: &Desk) {
    desk.ok("start");
    desk.spawn(&mut desk.command("dunst"));
    until("dunst", || desk.command("dunstctl").arg("count").output().unwrap().status.success().then_some(()));
}

#[test]
fn a_notification_is_awaited_listed_answered_and_dismissed() {
    let desk = Desk::private();
    start_daemon(&desk);
    desk.run("dunstify -t 0 -a Mail 'New mail' 'From Ada'");
    let sender = desk
        .command("dunstify")
        .args(["-t", "0", "-a", "Books", "-A", "yes,Delete it", "Export done"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    assert_eq!(desk.ok("wait --notification 'export DONE'")["notification"]["actions"], json!(["Delete it"]));
    assert!(desk.text("notifications").contains("\"New mail\" \"From Ada\" (Mail)"));
    desk.fails("notifications dismiss", "AMBIGUOUS safe");
    desk.fails("notifications act Export", "NEEDS_CONFIRMATION never");

    desk.set_profile(r#"{"deny": ["mail"]}"#);
    assert!(!desk.said("notifications").contains("Ada"));
    desk.fails("wait --notification Ada --timeout 1", "TIMEOUT safe");
    desk.ok("start");
    assert_eq!(desk.ok("notifications dismiss Ada")["effect"], "verified");
    assert!(desk.run("dunstctl history").contains("From Ada"));
    until("the other to be shown", || (desk.run("dunstctl count displayed").trim() == "1").then_some(()));
    assert_eq!(desk.ok("notifications act Export --confirm")["effect"], "verified");
    assert!(sender.wait_with_output().unwrap().stdout.starts_with(b"yes"));
}

#[test]
fn events_come_as_lines_and_end_with_their_reader() {
    let form = Form::covered("gtk3", 3);
    let desk = &form.desk;
    start_daemon(desk);
    let mut stream = desk.offhand("events --json --timeout 2m").stdout(Stdio::piped()).spawn().unwrap();
    let (sender, lines) = std::sync::mpsc::channel::<Value>();
    let output = BufReader::new(stream.stdout.take().unwrap());
    std::thread::spawn(move || {
        output.lines().try_for_each(|line| sender.send(serde_json::from_str(&line.unwrap()).unwrap()))
    });
    let hear = |part: &str| until(part, || lines.try_iter().find(|event| event.to_string().contains(part)));
    // Only what happens after the stream has begun is told.
    until("the stream to begin", || {
        desk.ok("do Express toggle");
        lines.try_recv().ok()
    });
    desk.ok("click Save");
    assert_eq!(hear("\"after\":{")["event"], "element");
    hear("Order saved");
    desk.run("dunstify Hello");
    assert_eq!(hear("Hello")["event"], "notified");
    desk.ok("menu 'File > Clean up'");
    assert_eq!(hear("\"opened\"")["window"]["title"], "Clean up");
    drop(lines);
    desk.ok("click Keep");
    until("the stream to end", || {
        desk.ok("do Express toggle");
        stream.try_wait().unwrap()
    });
}
