//! Which window and which element a command means: scopes, selectors, ambiguity, refs and staleness.

use std::time::Duration;

use offhand_core::States;
use offhand_testkit::memory::widgets::*;
use offhand_testkit::memory::{App, Event};
use offhand_testkit::{assert_contains, hint, items, message};
use serde_json::{Value, json};

use crate::apps;
use crate::desk::{Desk, with_desk, with_orders};

#[test]
fn each_kind_of_selector_names_its_element() {
    with_desk(|desk| {
        let parts = [
            label("Save as…"),
            button("Sum").with(|node| node.automation_id = "add-up".into()),
            button("a*b"),
            button("axb"),
            textbox("First").value("one"),
            textbox("Second:").value("two"),
            group("Inner", [textbox("First").value("three")]),
        ];
        desk.open(App::new("names", window("Names", parts)));
        for (target, text) in [
            (" SAVE AS", "Save as…"),
            ("Sav*", "Save as…"),
            ("#add-up", "Sum"),
            ("\"a*b\"", "a*b"),
            ("textbox:second", "two"),
            ("textbox:[2]", "two"),
            ("Inner > textbox:First", "three"),
        ] {
            assert_eq!(desk.ok(&format!("read '{target}'"))["text"], text, "{target}");
        }
        desk.fails("read a*b", "AMBIGUOUS safe");
        desk.fails("read Sav --timeout 10ms", "NOT_FOUND safe");
        desk.fails("read textbox:[4] --timeout 10ms", "NOT_FOUND safe");
    });
}

#[test]
fn twins_and_misses_are_refused_with_what_could_be_meant() {
    with_orders(|desk, orders| {
        let twins = desk.fails("click Edit", "AMBIGUOUS safe");
        assert_eq!(items(&twins["candidates"]).len(), 2);
        assert_contains(hint(&twins), &["(Billing > button:Edit)", "(Shipping > button:Edit)"]);
        assert_eq!(desk.fails("click Svae --timeout 10ms", "NOT_FOUND safe")["candidates"][0]["name"], "Save");
        desk.fails("click e99999", "UNKNOWN_REF safe");
        desk.fails("click Archive --timeout 10ms", "NOT_ACTIONABLE safe");
        assert_eq!(orders.received(), [""; 0]);
    });
}

#[test]
fn of_namesakes_the_one_that_can_act_wins_then_the_one_in_front_then_the_enabled_one() {
    with_desk(|desk| {
        let parts = [label("Go").key("text"), button("Go").key("off").states(States::DISABLED), button("Go")];
        let app = App::new("twins", window("Twins", parts))
            .on(Event::Press, "Go", |ui| ui.open(message_box("Again", "Once more", &["Go"])));
        let app = desk.open(app);
        desk.ok("click Go");
        desk.ok("click Go");
        assert_eq!(app.received(), ["semantic Activate Go", "semantic Activate Again/Go"]);
    });
}

#[test]
fn a_ref_lasts_until_its_element_is_renamed_or_gone() {
    with_desk(|desk| {
        let app = App::new("player", window("Player", [button("Play"), button("Next"), textbox("Title")])).on(
            Event::Press,
            "Play",
            |ui| ui.set_text("Play", "Stop"),
        );
        let app = desk.open(app);
        let [play, next, title] = ["Play", "Next", "Title"].map(|name| desk.find(name));
        desk.verified(&format!("type {title} Intro"));
        assert_eq!(desk.find("Title"), title);
        desk.ok(&format!("click {}", &play[1..]));
        app.received();

        desk.fails(&format!("click {play}"), "STALE_REF safe");
        assert_ne!(desk.find("Stop"), play);
        app.change(|ui| {
            ui.remove("Next");
            ui.add("Player", button("Next"));
        });
        desk.fails(&format!("click {next}"), "STALE_REF safe");
        assert_eq!(app.received(), [""; 0]);
    });
}

#[test]
fn a_ref_in_a_row_goes_stale_when_the_row_has_another_text() {
    with_orders(|desk, orders| {
        let total = desk.find("14.50 --role cell");
        orders.change(|ui| ui.set_text("Buyer 2", "Somebody else"));
        desk.fails(&format!("click {total}"), "STALE_REF safe");
        assert_eq!(orders.received(), [""; 0]);
    });
}

#[test]
fn what_lies_behind_a_modal_dialog_is_refused_by_name_and_by_ref() {
    with_orders(|desk, orders| {
        let save = desk.find("Save");
        desk.ok("menu 'File > Clean up'");
        orders.received();
        for target in ["Save", &save] {
            let behind = desk.fails(&format!("click {target} --timeout 10ms"), "NOT_ACTIONABLE safe");
            assert_contains(message(&behind), &["Clean up"]);
        }
        desk.fails("window w1 close", "NOT_ACTIONABLE safe");
        assert_eq!(orders.received(), [""; 0]);
    });
}

#[test]
fn an_action_waits_for_its_target_to_come_and_to_be_enabled() {
    const DELAY: Duration = Duration::from_millis(150);
    with_desk(|desk| {
        let app = desk.open(App::new("late", window("Late", [label("Loading")])));
        app.change(|ui| {
            ui.after(DELAY, |ui| {
                ui.add("Late", checkbox("Agree").states(States::DISABLED));
                ui.after(DELAY, |ui| ui.set_state("Agree", States::DISABLED, false));
            });
        });
        desk.verified("check Agree");
        assert_eq!(app.received(), ["semantic Activate Agree"]);
    });
}

#[test]
fn each_client_keeps_its_own_window_and_none_is_guessed() {
    with_orders(|desk, first| {
        let second = desk.ok("launch orders -- second")["window"]["pid"].take();
        assert_eq!(items(&desk.reply_to("other", "snapshot")["error"]["candidates"]).len(), 2);
        for line in ["snapshot --app orders", "snapshot -w rder", "quit orders"] {
            desk.fails(line, "AMBIGUOUS safe");
        }
        desk.fails("snapshot -w 'Ord*'", "WINDOW_NOT_FOUND safe");
        let typed = desk.reply_to("other", &format!("type Customer first --app {}", first.pid));
        let first_window = typed["data"]["target"]["window"].as_str().unwrap();
        desk.ok("type Customer second");
        assert_eq!(desk.reply_to("other", "read Customer")["data"]["text"], "first");
        assert_eq!(first.text("Customer"), "first");
        desk.fails(&format!("click {} -w {first_window}", desk.find("Save")), "NOT_FOUND safe");

        desk.verified(&format!("quit {second}"));
        desk.fails("snapshot", "WINDOW_NOT_FOUND safe");
        assert_eq!(desk.ok("apps")["apps"], json!([{"name": "orders", "pid": first.pid, "windows": [first_window]}]));
    });
}

#[test]
fn a_cell_is_named_by_its_address_its_text_or_its_row_and_column() {
    with_desk(|desk| {
        let rows = [["B2", "Ada"], ["X9", "Linus"], ["A3", "Grace"]].map(|cells| row(&cells));
        desk.open(App::new("codes", window("Codes", [table("Codes", &["Code", "Name"], rows)])));
        desk.fails("read cell:B2", "AMBIGUOUS safe");
        for (target, text) in [
            ("cell:$B$2", "Linus"),
            ("cell:\"B2\"", "B2"),
            ("cell:B3", "Grace"),
            ("cell:X9", "X9"),
            ("row:X9 > column:Name", "Linus"),
        ] {
            assert_eq!(desk.ok(&format!("read '{target}'"))["text"], text, "{target}");
        }
        assert_contains(
            hint(&desk.fails("read 'row:X9 > column:Age' --timeout 10ms", "NOT_FOUND safe")),
            &["\"Name\""],
        );
    });
}

#[test]
fn a_twin_among_the_rows_that_a_snapshot_leaves_out_makes_a_name_ambiguous() {
    with_desk(|desk| {
        let orders = desk.open(apps::orders(200));
        desk.fails("click 'cell:Buyer 17*'", "AMBIGUOUS safe");
        desk.ok("click 'Buyer 170'");
        assert_eq!(desk.once("pick")["order"], "A-00170");
        assert_eq!(orders.received().len(), 1);
    });
}

/// Every selector that `find` gives has to lead back to its element. Gives how many there were, and how many matches.
fn count_sound_selectors(desk: &Desk, arguments: &str) -> (usize, usize) {
    let found = desk.ok(&format!("find {arguments} --limit 200"))["elements"].take();
    let found = found.as_array().unwrap();
    let with_selector = found.iter().filter_map(|element| Some((element, element["selector"].as_str()?)));
    let check = |(element, selector): &(&Value, &str)| {
        let reached = desk.ok(&format!("snapshot --root '{selector}'"))["tree"][0].take();
        assert_eq!(reached["ref"], element["ref"], "{selector}");
    };
    (with_selector.inspect(check).count(), found.len())
}

#[test]
fn the_selector_of_each_match_means_that_element() {
    with_desk(|desk| {
        desk.open(apps::orders(3));
        let (sound, all) = count_sound_selectors(desk, "");
        assert!(sound == all && all > 20, "{sound} of {all}");
    });
}

#[test]
fn a_selector_tells_a_match_from_twins_in_far_rows_or_is_left_out() {
    with_desk(|desk| {
        let rows = (1..=60).map(|n| row(&[format!("A-{n}"), if n % 29 == 0 { "Twin" } else { "Other" }.to_owned()]));
        let parts = [table("Orders", &["Order", "Kind"], rows), button("Twin").key("one"), button("Twin").key("two")];
        desk.open(App::new("twins", window("Twins", parts)));
        assert_eq!(count_sound_selectors(desk, "Twin"), (4, 4));
    });
}

#[test]
fn a_desktop_that_cannot_follow_the_person_says_so() {
    with_orders(|desk, _| {
        for line in ["record start --person --app orders", "pick"] {
            desk.fails(line, "ACTION_NOT_SUPPORTED never");
        }
    });
}
