//! What a reply says of an action's effect, on apps that refuse, alter, lag, tick, hang and die.

use std::time::Duration;

use offhand_core::{States, Traits};
use offhand_testkit::memory::widgets::*;
use offhand_testkit::memory::{App, Event, Ui};
use offhand_testkit::{assert_contains, message};

use crate::apps;
use crate::desk::{with_desk, with_orders};

fn count(ui: &mut Ui, key: &str) {
    let text = ui.text(key);
    let (number, unit) = text.split_once(' ').unwrap();
    ui.set_text(key, &format!("{} {unit}", number.parse::<u32>().unwrap() + 1));
}

fn tick(ui: &mut Ui) {
    count(ui, "clock");
    ui.after(Duration::from_millis(200), tick);
}

#[test]
fn an_effect_is_verified_changed_or_sent() {
    with_orders(|desk, _| {
        assert_eq!(desk.text("type Customer Ada"), "typed into @e1 textbox \"Customer\": verified\n");
        let silent = desk.ok("click 'Billing > Edit'");
        assert_eq!(silent["effect"], "sent");
        desk.once("edit");
        let asked = desk.ok("menu 'File > Clean up'");
        assert_eq!(asked["effect"], "changed");
        assert_eq!(asked["changes"][0]["op"], "added");
        assert_eq!(asked["changes"][0]["after"]["name"], "Clean up");
    });
}

#[test]
fn a_control_that_stays_as_it_was_is_no_effect() {
    with_desk(|desk| {
        let fixed = textbox("Fixed").states(States::READONLY).with(|node| node.traits -= Traits::EDITABLE);
        let app = App::new("stubborn", window("Stubborn", [checkbox("Tick"), fixed]))
            .on(Event::Press, "Tick", |ui| ui.set_state("Tick", States::CHECKED, false));
        let app = desk.open(app);
        assert_contains(message(&desk.fails("check Tick --timeout 1", "NO_EFFECT unsafe")), &["still not checked"]);
        desk.fails("type Fixed x", "NOT_ACTIONABLE safe");
        assert_eq!(app.received(), ["semantic Activate Tick"]);
    });
}

#[test]
fn a_value_that_the_app_alters_is_a_mismatch() {
    with_orders(|desk, orders| {
        assert_contains(message(&desk.fails("type Code abcdef --timeout 1", "MISMATCH unsafe")), &["\"abcd\""]);
        assert_eq!(orders.received(), ["semantic SetText Code"]);
    });
}

#[test]
fn a_toolkits_lag_is_waited_out() {
    with_desk(|desk| {
        desk.open(apps::orders(1).lagging(Duration::from_millis(900)));
        assert_eq!(desk.effect("click Save"), "changed");
        desk.once("save");
    });
}

#[test]
fn an_action_that_changes_nothing_ends_once_the_app_has_caught_up_unless_it_may_be_a_command() {
    with_desk(|desk| {
        let items = [("Reload", "ctrl+r"), ("Next", "ctrl+pagedown"), ("Reply", "r")];
        let menus = menubar([menu("View", items.map(|(name, keys)| menuitem(name).shortcut(keys)))]);
        let app = desk.open(App::new("books", window("Books", [menus, label("Hint"), button("Sync")])).catching_up());
        let times_asked = |line: &str| {
            let before = app.received().len();
            assert_eq!(desk.effect(line), "sent", "{line}");
            app.received()[before..].iter().filter(|entry| *entry == "caught up?").count()
        };
        for line in ["key right", "key f9", "click Hint"] {
            assert_eq!(times_asked(line), 1, "{line}");
        }
        for line in ["key ctrl+r", "key ctrl+pagedown", "key r", "key enter", "click Sync"] {
            assert_eq!(times_asked(line), 0, "{line}");
        }

        let bare = desk.open(App::new("bare", window("Bare", [button("Sync")])).catching_up());
        assert_eq!(desk.effect("key f9 --app bare"), "sent");
        assert!(!bare.received().contains(&"caught up?".into()), "its shortcuts are not known");
    });
}

#[test]
fn a_message_that_is_written_again_is_told_and_is_no_change() {
    with_desk(|desk| {
        let app = App::new("books", window("Books", [button("Sync"), button("Idle"), label("Done").key("status")])).on(
            Event::Press,
            "Sync",
            |ui| ui.set_text("status", "Done"),
        );
        desk.open(app);
        let again = desk.ok("click Sync");
        assert_eq!(again["effect"], "sent");
        assert_eq!(again["note"], "the app has written \"Done\" again");
        assert!(desk.ok("click Idle")["note"].is_null());
    });
}

#[test]
fn a_message_that_is_replaced_just_after_a_reading_is_a_change() {
    with_desk(|desk| {
        let fail = |ui: &mut Ui| ui.after_next_reading(|ui| ui.set_text("status", "Failed"));
        let window = window("Books", [button("Sync"), label("Done").key("status")]);
        desk.open(App::new("books", window).on(Event::Press, "Sync", fail));
        let reply = desk.ok("click Sync");
        assert_eq!(reply["changes"][0]["after"]["name"], "Failed", "{reply}");
        assert!(reply["note"].is_null(), "{reply}");
    });
}

#[test]
fn what_comes_with_a_repeated_message_is_told() {
    with_desk(|desk| {
        let answer = |ui: &mut Ui| {
            ui.set_text("status", "Done");
            ui.set_text("count", "One new");
        };
        let window = window("Books", [button("Sync"), label("Done").key("status"), label("None").key("count")]);
        desk.open(App::new("books", window).on(Event::Press, "Sync", move |ui| ui.after_next_reading(answer)));
        let reply = desk.ok("click Sync");
        assert_eq!(reply["changes"][0]["after"]["name"], "One new", "{reply}");
    });
}

#[test]
fn a_clock_is_no_effect_but_a_count_is() {
    with_desk(|desk| {
        let parts =
            [label("0 seconds").key("clock"), label("0 counted").key("counter"), button("Idle"), button("Count")];
        let app = App::new("restless", window("Restless", parts)).on(Event::Press, "Count", |ui| count(ui, "counter"));
        desk.open(app.on_start(tick));
        assert_eq!(desk.effect("click Idle"), "sent");
        assert_eq!(desk.effect("click Count"), "changed");
    });
}

#[test]
fn an_edit_beyond_what_a_reading_holds_is_an_effect() {
    with_desk(|desk| {
        let long = textarea("Long").value(&("a".repeat(3000) + "END"));
        let app = desk.open(App::new("editor", window("Editor", [long])));
        desk.ok("do Long focus");
        desk.ok("select Long --text E");
        assert_eq!(desk.effect("key x"), "changed");
        assert!(app.text("Long").ends_with("axND"));
    });
}

#[test]
fn an_app_that_dies_is_an_error_and_one_that_ends_is_not() {
    with_desk(|desk| {
        let app = |name| {
            App::new(name, window(name, [button("Crash"), button("Done"), label("Saving")]))
                .on(Event::Press, "Crash", Ui::die)
                .on(Event::Press, "Done", Ui::quit)
        };
        desk.open(app("first"));
        assert_contains(message(&desk.fails("click Crash", "APP_ERROR unsafe")), &["SIGKILL"]);
        desk.fails("wait --gone Saving", "APP_ERROR unsafe");
        desk.open(app("second"));
        assert_eq!(desk.effect("click Done --app second"), "changed");
        desk.ok("wait --gone w2");
    });
}

#[test]
fn a_hung_app_gets_nothing_and_holds_up_no_other() {
    with_orders(|desk, orders| {
        desk.open(apps::bookings(""));
        orders.change(Ui::hang);
        desk.fails("click Save --app orders --timeout 10ms", "APP_UNRESPONSIVE safe");
        desk.verified("type Customer Ada --app bookings");
        orders.change(Ui::wake);
        desk.ok("snapshot --app orders");
        assert_eq!(orders.received(), [""; 0]);
    });
}

#[test]
fn an_app_that_hangs_on_an_action_makes_it_unsafe_to_repeat() {
    with_desk(|desk| {
        let app = App::new("frozen", window("Frozen", [button("Freeze")])).on(Event::Press, "Freeze", Ui::hang);
        let app = desk.open(app);
        desk.fails("click Freeze --timeout 1", "APP_UNRESPONSIVE unsafe");
        assert_eq!(app.received(), ["semantic Activate Freeze"]);
        desk.verified("quit frozen --force");
        assert!(!app.is_running());
    });
}
