//! Speed may not cost truth, and is held by counting calls, not by the clock.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use offhand_testkit::{until, wait_for};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::desk::{Desk, app_path, signal};
use crate::versions::python_in;

const CHANGES: &[&str] = &[
    "status", "label", "text", "tick", "enable", "hide", "amount", "page", "scroll", "rows", "cell", "pick", "dialog",
    "extra",
];

/// A window that changes itself without offhand's hand in it.
enum Mutant {
    Native {
        orders: std::fs::File,
        log: String,
    },
    /// The page's request for its next change is held until there is one.
    Page(TcpListener, TcpStream),
}

fn next_request(listener: &TcpListener) -> TcpStream {
    let is_whole =
        |stream: &TcpStream| BufReader::new(stream).lines().map_while(Result::ok).any(|line| line.is_empty());
    listener.set_nonblocking(true).unwrap();
    until("the page to ask", || listener.accept().ok().map(|(stream, _)| stream).filter(is_whole))
}

impl Mutant {
    fn launch(desk: &Desk, toolkit: &str) -> Self {
        if ["web", "firefox"].contains(&toolkit) {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let orders = format!("http://{}", listener.local_addr().unwrap());
            if toolkit == "web" {
                let page = std::fs::read_to_string(app_path("mutants.html")).unwrap();
                desk.open_page(&page.replace("\"ORDERS\"", &format!("\"{orders}\"")));
            } else {
                desk.ok(&format!("launch {} -- log {orders}", app_path("mutants-firefox")));
                desk.ok("wait document:Page");
            }
            let request = next_request(&listener);
            return Self::Page(listener, request);
        }
        let pipe = format!("orders-{toolkit}");
        let log = format!("log-{toolkit}");
        desk.run(&format!("mkfifo {pipe}"));
        desk.ok(&format!("launch {} -- {toolkit} {log} {pipe}", app_path("mutants")));
        Self::Native { orders: std::fs::File::options().write(true).open(desk.path(&pipe)).unwrap(), log }
    }

    /// Returns once the change has been painted.
    fn change(&mut self, desk: &Desk, order: &str) {
        match self {
            Self::Native { orders, log } => {
                let done = desk.logged(log).len();
                orders.write_all(format!("{order}\n").as_bytes()).unwrap();
                wait_for(order, || desk.logged(log).len() > done);
            }
            Self::Page(listener, request) => {
                let head = "HTTP/1.1 200 OK\r\nAccess-Control-Allow-Origin: *\r\nConnection: close";
                write!(request, "{head}\r\nContent-Length: {}\r\n\r\n{order}", order.len()).unwrap();
                *request = next_request(listener);
            }
        }
    }
}

/// A reply, and the calls into apps that it took.
fn counted(desk: &Desk, line: &str) -> (Value, u64) {
    let calls = || desk.ok("status")["calls"].as_u64().unwrap();
    let before = calls();
    let reply = desk.ok(line);
    (reply, calls() - before)
}

/// Waits for a snapshot that takes clearly fewer calls than a whole reading. What is out of view is always asked about.
fn wait_until_recalled(desk: &Desk, whole: u64) {
    wait_for("a snapshot that asks less", || 4 * counted(desk, "snapshot").1 < 3 * whole);
}

/// Where two replies first differ.
fn difference(a: &Value, b: &Value) -> Option<String> {
    match (a, b) {
        _ if a == b => None,
        (Value::Array(own), Value::Array(other)) if own.len() == other.len() => {
            own.iter().zip(other).find_map(|(a, b)| difference(a, b))
        }
        (Value::Object(own), _) => own
            .iter()
            .find_map(|(key, value)| Some(format!("{} {key} {}", a["name"], difference(value, &b[key])?)))
            .or(Some(format!("{a} and {b}"))),
        _ => Some(format!("{a} and {b}")),
    }
}

/// A tree may follow a while after its picture, so only a snapshot between two equal readings is judged.
fn assert_snapshot_is_fresh(desk: &Desk, done: &[String]) {
    wait_for("the window to come to rest", || {
        let [before, kept, after] = ["snapshot --fresh", "snapshot", "snapshot --fresh"].map(|line| desk.ok(line));
        if before == after {
            assert_eq!(difference(&kept, &after), None, "after {done:?}");
        }
        before == after
    });
}

fn a_snapshot_equals_a_fresh_reading_whatever_has_changed(toolkit: &str) {
    let desk = Desk::private();
    let mut mutant = Mutant::launch(&desk, toolkit);
    let steps = std::env::var("OFFHAND_TEST_STEPS").map_or(12, |steps| steps.parse().unwrap());
    let step = prop::collection::vec((0..CHANGES.len() + 2, 0..1000), 1..3);
    let plan = prop::collection::vec(step, steps).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let mut done = Vec::new();
    let whole = counted(&desk, "snapshot --fresh").1;
    for step in plan {
        // Only a window that is being recalled puts the mirror to the test.
        wait_until_recalled(&desk, whole);
        for (change, number) in step {
            done.push(format!("{} {number}", CHANGES.get(change).unwrap_or(&"offhand")));
            match CHANGES.get(change) {
                Some(_) => mutant.change(&desk, done.last().unwrap()),
                None => {
                    desk.ok(if number % 2 == 0 { "click Go" } else { "do Tick toggle" });
                }
            }
        }
        assert_snapshot_is_fresh(&desk, &done);
    }
}

in_each_toolkit!(a_snapshot_equals_a_fresh_reading_whatever_has_changed);

/// An action's later readings draw on its first, so its reply has to hold all that a fresh reading shows to be new.
fn an_action_tells_of_all_that_it_has_changed(toolkit: &str) {
    let desk = Desk::private();
    desk.run("mkfifo orders");
    desk.ok(&format!("launch {} -- {toolkit} log orders", app_path("mutants")));
    let steps = std::env::var("OFFHAND_TEST_STEPS").map_or(CHANGES.len(), |steps| steps.parse().unwrap());
    let numbers = prop::collection::vec(0..1000, steps).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    // A busy window manager may show a dialog only after the action has ended.
    let changes = CHANGES.iter().filter(|change| **change != "dialog");
    for (change, number) in changes.cycle().zip(numbers) {
        // This field's last key makes the change.
        let order = format!("{change} {number}.");
        assert_eq!(desk.ok(&format!("type Order '{order}'"))["effect"], "verified");
        let missed = desk.ok("snapshot --diff --fresh");
        assert_eq!(missed["changes"], json!([]), "after {order}");
    }
    let whole = counted(&desk, "find --role window").1;
    // An event that comes late costs another reading.
    let mut texts = ["nothing", "naught"].iter().cycle();
    wait_for("typing that takes fewer calls than two readings and a half", || {
        2 * counted(&desk, &format!("type Order {}", texts.next().unwrap())).1 < 5 * whole
    });
}

mod an_action_tells_of_all_that_it_has_changed {
    in_each_toolkit!(@an_action_tells_of_all_that_it_has_changed: gtk3 qt6);
}

#[test]
fn firefox_is_mirrored_too() {
    a_snapshot_equals_a_fresh_reading_whatever_has_changed("firefox");
}

#[test]
fn a_snapshot_shows_a_change_that_is_out_of_view_and_sends_no_event() {
    let desk = Desk::private();
    let launched = desk.ok(&format!("launch {} -- log", app_path("silent")));
    let whole = counted(&desk, "snapshot --fresh").1;
    wait_until_recalled(&desk, whole);
    assert!(desk.text("snapshot").contains("Button 11"));
    signal(&launched["window"]["pid"], Signal::USR1);
    desk.once("renamed");
    assert!(desk.text("snapshot").contains("Renamed"));
}

#[test]
fn a_long_list_of_current_gtk_is_read_with_each_row_once() {
    let desk = Desk::private();
    desk.ok(&format!("launch {} -- {} log 2000", python_in("OFFHAND_TEST_GTK"), app_path("orders-gtk4")));
    let row = |number: usize| {
        json!([format!("A-{number:05}"), format!("Buyer {number}"), format!("{}.50", number * 7 % 1000)])
    };
    let read = desk.ok("read 'Open orders'");
    assert_eq!(read["rows"].as_array().unwrap().len(), 2000);
    assert_eq!(read["rows"], (1..=2000).map(row).collect::<Value>());
}

#[test]
fn a_snapshot_takes_few_calls_however_many_rows_there_are() {
    let desk = Desk::private();
    for (toolkit, most) in [("gtk3", 340), ("gtk4", 520), ("qt6", 520), ("web", 1100)] {
        let launched = desk.ok(&format!("launch {} -- log 2000", app_path(&format!("orders-{toolkit}"))));
        // Under the pointer it would show a tooltip.
        desk.ok(&format!("window {} move 0,30", launched["window"]["id"]));
        desk.ok("wait 'Open orders' --stable");
        let first = counted(&desk, "snapshot --fresh").1;
        assert!(first <= most, "{toolkit}: {first} calls");
        wait_until_recalled(&desk, first);
        desk.ok(&format!("quit {} --force --confirm", launched["window"]["pid"]));
    }
}

#[test]
fn an_app_that_floods_events_holds_up_no_action_and_costs_others_no_call() {
    let desk = Desk::private();
    let mut flooding = Mutant::launch(&desk, "gtk3");
    desk.ok("snapshot");
    desk.ok(&format!("launch {} -- log", app_path("orders-qt6")));
    let calm = counted(&desk, "snapshot --fresh").1;
    flooding.change(&desk, "flood 1");
    assert_eq!(counted(&desk, "snapshot --fresh").1, calm);
    assert_eq!(desk.ok("type Customer Ada")["effect"], "verified");
    assert_eq!(desk.ok("check Tick -w Mutants")["effect"], "verified");
    // The flood is no effect of the click.
    assert_eq!(desk.ok("click Go")["effect"], "sent");
}

#[test]
fn actions_leave_nothing_behind_in_the_apps_main_loop() {
    let desk = Desk::private();
    desk.ok(&format!("launch {} -- log", app_path("loops")));
    let sources = |nth: usize| {
        desk.ok("click Count");
        until("the count", || desk.events("count").get(nth)?["sources"].as_u64())
    };
    let before = sources(0);
    for step in 0..30 {
        desk.ok(&format!("type Text {step}"));
    }
    let after = sources(1);
    assert!(after < before + 15, "{before} sources, then {after}");

    // The connection that this came over stays blocked, and no new window shows it.
    desk.ok("click Work");
    desk.once("working");
    desk.ok("click Done");
    desk.once("done");
}

#[test]
fn eight_clients_on_four_apps_get_their_own_answers_and_their_text_stays_whole() {
    let desk = Desk::private();
    let toolkits = ["gtk3", "gtk4", "qt6", "web"];
    let launch = |toolkit| {
        desk.ok(&format!("launch {} -- log-{toolkit}", app_path(&format!("orders-{toolkit}"))))["window"]["id"].clone()
    };
    let windows = toolkits.map(launch);
    let piece = |client: usize| char::from(b'a' + client as u8).to_string().repeat(20);
    std::thread::scope(|scope| {
        for client in 0..8 {
            let desk = &desk;
            let window = &windows[client / 2];
            let text = piece(client);
            scope.spawn(move || {
                let ask = |line: &str| desk.reply_to(&client.to_string(), &format!("--timeout 2m {line}"));
                ask(&format!("wait Notes -w {window}"));
                for round in 1..=2 {
                    let typed = ask(&format!("type Notes {text} --append"));
                    assert_eq!(typed["data"]["effect"], "verified", "{typed}");
                    assert_eq!(typed["data"]["target"]["window"], *window, "{typed}");
                    assert_eq!(ask("snapshot")["data"].to_string().matches(&text).count(), round);
                }
            });
        }
    });
    for (index, (toolkit, window)) in toolkits.iter().zip(&windows).enumerate() {
        desk.ok(&format!("click Save -w {window}"));
        let saved = until("the save", || {
            desk.logged(&format!("log-{toolkit}")).into_iter().find(|entry| entry["event"] == "save")
        });
        let mut pieces: Vec<&[u8]> = saved["notes"].as_str().unwrap().as_bytes().chunks(20).collect();
        pieces.sort();
        assert_eq!(pieces, [0, 0, 1, 1].map(|own| piece(2 * index + own).into_bytes()), "{toolkit}");
    }
}
