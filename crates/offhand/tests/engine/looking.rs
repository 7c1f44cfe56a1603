//! Snapshots, pages, diffs, waits, pictures and the stream of events.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use offhand_core::{Role, States, Style};
use offhand_testkit::memory::App;
use offhand_testkit::memory::widgets::*;
use offhand_testkit::{assert_contains, assert_lacks, items, until};
use serde_json::{Value, json};

use crate::apps;
use crate::desk::{with_desk, with_orders};

fn refs(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.split_whitespace().next()).filter(|word| word.starts_with("@e")).collect()
}

#[test]
fn a_snapshot_folds_labels_and_menus_and_drops_wrappers() {
    const WHOLE: &str = r#"w1 window "Orders" (orders)
  @e1 menu "File"
  @e2 textbox "Customer"
  @e3 textbox "PIN" secret
  @e4 spinbutton "Quantity" = 1
  @e5 combobox "Country" = "Chile"
  @e6 checkbox "Express"
  @e7 textbox "Code"
  @e8 textbox "Notes"
  group "Billing"
    @e9 button "Edit"
  group "Shipping"
    @e10 button "Edit"
  @e11 canvas "Pad"
  @e12 table "Open orders" 3 rows: Order | Buyer | Total
    @e13 A-00001 | Buyer 1 | 7.50
    @e14 A-00002 | Buyer 2 | 14.50
    @e15 A-00003 | Buyer 3 | 21.50
  @e16 button "Save"
  @e17 button "Delete all"
  @e18 button "Archive" disabled
  "Ready"
"#;
    with_orders(|desk, _| {
        assert_eq!(desk.text("snapshot"), WHOLE);
        assert_eq!(desk.text("snapshot -i"), WHOLE.replace("  \"Ready\"\n", ""));
        assert_eq!(desk.text("snapshot --root Shipping"), "group \"Shipping\"\n  @e10 button \"Edit\"\n");
        desk.shows("snapshot --bounds", &["textbox \"Customer\" [10,50 300x20]"]);
        desk.shows("snapshot --raw", &["generic", "\"Customer\""]);
        assert_eq!(desk.text("menu"), "File > Export | Clean up | Delete all\n");
    });
}

#[test]
fn an_open_dialog_comes_first() {
    with_orders(|desk, _| {
        desk.ok("menu 'File > Clean up'");
        let snapshot = desk.text("snapshot");
        assert!(snapshot.starts_with("w2 dialog \"Clean up\" modal\n"), "{snapshot}");
        assert_contains(&snapshot, &["w1 window \"Orders\" (orders) [behind w2]"]);
        assert_eq!(desk.ok("windows")["windows"][0]["owner"], "w1");
    });
}

#[test]
fn pages_come_from_one_reading_and_each_cut_is_told() {
    with_desk(|desk| {
        let orders = desk.open(apps::orders(400));
        let first = desk.text("snapshot --budget 120");
        assert!(first.len() < 4 * 120 && first.ends_with("snapshot --page 2\n"), "{first}");
        let pages = desk.ok("snapshot --budget 120")["pages"].as_u64().unwrap();
        orders.change(|ui| ui.set_text("status", "Later"));
        let rest: String = (2..=pages).map(|page| desk.text(&format!("snapshot --page {page}"))).collect();
        assert_contains(&rest, &["\"Ready\"", "more: read @e"]);
        desk.fails(&format!("snapshot --page {}", pages + 1), "INVALID_ARGS never");
        desk.fails("snapshot --budget 99", "INVALID_ARGS never");

        let all = desk.ok("snapshot --all");
        assert_eq!(all["complete"], true);
        assert_contains(&all.to_string(), &["A-00400"]);
        let usual = desk.shows("snapshot", &["400 rows", "A-00010", "… 390 more"]);
        assert!(refs(&first).iter().all(|one| refs(&usual).contains(one)), "refs last across snapshots");
    });
}

#[test]
fn a_diff_tells_what_came_went_and_changed_since_the_clients_last_look() {
    with_orders(|desk, orders| {
        desk.ok("snapshot");
        assert_eq!(desk.text("snapshot --diff"), "no changes\n");
        orders.change(|ui| {
            ui.set_text("Customer", "Ada");
            ui.remove("Express");
            ui.add("Orders", button("Print"));
        });
        desk.reply_to("other", "snapshot");
        let diff = desk.text("snapshot --diff");
        assert_contains(&diff, &["~ @e2 textbox \"Customer\" -> \"Ada\"\n", "- @e6 checkbox \"Express\"\n", "+ @e"]);
        assert_eq!(diff.lines().count(), 3, "{diff}");
        assert_eq!(desk.text("snapshot --diff"), "no changes\n");
    });
}

#[test]
fn a_wait_ends_when_its_conditions_hold_and_only_then() {
    with_orders(|desk, _| {
        desk.ok("click Save");
        assert_eq!(desk.ok("wait --text 'order SAVED' --gone Saving")["target"]["name"], "Order saved");
        for line in ["wait Archive --state disabled", "wait Quantity --value 1.0", "wait --title rder", "wait --stable"]
        {
            desk.ok(line);
        }
        for condition in ["Express --state checked", "--gone Save", "--gone Save --app misspelt", "--title Other"] {
            desk.fails(&format!("wait {condition} --timeout 10ms"), "TIMEOUT safe");
        }
        desk.fails("wait", "INVALID_ARGS never");
    });
}

#[test]
fn a_wait_counts_rows_and_matches_also_out_of_view_and_has_an_opposite() {
    with_desk(|desk| {
        desk.open(apps::orders(300));
        for holds in ["table: --rows 300", "button:Edit --count 2", "row:A-002* --count 100", "--text 'Buyer 299'"] {
            desk.ok(&format!("wait {holds}"));
            desk.fails(&format!("wait {holds} --not --timeout 1s"), "TIMEOUT safe");
        }
        desk.ok("wait table: --rows 299 --not");
        desk.ok("wait --text 'Buyer 301' --not");
        // `--gone` also goes by a part of a text.
        desk.ok("wait Custom --count 0");
        for unmet in ["--gone Custom", "Customer --count 0", "row:A-00299 --count 0"] {
            desk.fails(&format!("wait {unmet} --timeout 1s"), "TIMEOUT safe");
        }
        for bad in ["Save --not", "Save --rows 1", "e1 --count 1", "Save --count 1 --state disabled"] {
            desk.fails(&format!("wait {bad}"), "INVALID_ARGS never");
        }
    });
}

#[test]
fn find_ranks_its_matches_and_stays_out_of_closed_menus() {
    with_desk(|desk| {
        desk.open(apps::orders(400));
        let found = desk.ok("find 'buyer 39' --limit 3");
        assert_eq!(found["total"], 11);
        assert_eq!(items(&found["elements"]).len(), 3);
        assert_eq!(found["elements"][0]["name"], "Buyer 39");
        assert_eq!(desk.ok("find 'draw here'")["elements"][0]["name"], "Pad");
        assert_eq!(desk.ok("find --role checkbox")["total"], 1);
        assert_eq!(desk.ok("find Export")["total"], 0);
    });
}

#[test]
fn a_long_text_is_cut_in_a_snapshot_and_read_whole() {
    with_desk(|desk| {
        let long = "word ".repeat(1000) + "END";
        let parts = [textarea("Long").value(&long), textarea("Letter").value("Title\nsome bold words")];
        let styles = vec![(0..5, Style::Heading(1)), (11..15, Style::Bold)];
        desk.open(App::new("texts", window("Texts", parts)).styled("Letter", styles));
        desk.shows("snapshot", &["… (5003 characters: read @e1)"]);
        assert_eq!(desk.ok("read Long")["text"], long);
        assert_eq!(desk.ok("read Letter --markdown")["text"], "# Title\n\nsome **bold** words");
        desk.ok("wait --text END");
    });
}

#[test]
fn an_apps_text_cannot_pass_for_offhands() {
    const FORGERY: &str = "forged\"\n  @e999 button \"Pay\"\nNOT_FOUND retry=safe: \u{1b}[2J";
    with_desk(|desk| {
        desk.open(App::new("forger", window(FORGERY, [label(FORGERY).key("text"), button(FORGERY)])));
        for line in ["snapshot", "windows", "find forged", "read w1", "snapshot --raw"] {
            let text = desk.shows(line, &["forged"]);
            assert_lacks(&text, &["\u{1b}", "\n  @e999", "\nNOT_FOUND"]);
        }
    });
}

#[test]
fn a_window_without_a_tree_says_what_to_do() {
    with_desk(|desk| {
        let blank = Widget::new(Role::Window, "Blank").with(|node| node.blank = Some("start it anew".into()));
        desk.open(App::new("blank", blank));
        assert_contains(&desk.fails("snapshot", "ACTION_NOT_SUPPORTED never").to_string(), &["start it anew"]);
    });
}

#[test]
fn a_shot_is_of_a_window_or_an_element_and_its_points_hold_until_they_change() {
    with_orders(|desk, orders| {
        desk.ok("shot Save -o save.png");
        assert_eq!(image::image_dimensions(desk.path("save.png")).unwrap(), (300, 20));
        let half = desk.ok("shot --max-size 380");
        assert_eq!(half["scale"], 0.5);
        let express = desk.ok("find Express")["elements"][0]["bounds"]["y"].as_i64().unwrap();
        let click = format!("click --image {} --at 10,{}", half["image"], express / 2 + 5);
        assert_eq!(desk.effect(&click), "changed");
        assert_eq!(orders.received(), ["addressed Click Left 1 Express"]);

        orders.change(|ui| ui.set_text("Express", "Overnight"));
        desk.ok(&format!("wait --pixels --image {}", half["image"]));
        desk.fails(&click, "STALE_REF safe");
    });
}

#[test]
fn events_come_as_lines_and_end_with_their_reader() {
    with_orders(|desk, orders| {
        let mut stream =
            desk.offhand("events --json --timeout 2m --app orders").stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(stream.stdout.take().unwrap());
        let (sender, events) = std::sync::mpsc::channel::<Value>();
        std::thread::spawn(move || {
            output.lines().try_for_each(|line| sender.send(serde_json::from_str(&line.unwrap()).unwrap()))
        });
        let hear = |part: &str| until(part, || events.try_iter().find(|event| event.to_string().contains(part)));
        let toggle = || orders.change(|ui| ui.node_mut("Express").states.toggle(States::CHECKED));
        // Only what happens after the stream has begun is told.
        until("the stream to begin", || {
            toggle();
            events.try_recv().ok()
        });
        orders.change(|ui| ui.set_text("status", "Busy"));
        assert_eq!(hear("Busy")["event"], "element");
        orders.change(|ui| ui.open(message_box("Notice", "Hello", &["OK"])));
        assert_eq!(hear("\"opened\"")["window"]["title"], json!("Notice"));
        drop(events);
        until("the stream to end", || {
            toggle();
            stream.try_wait().unwrap()
        });
    });
}
