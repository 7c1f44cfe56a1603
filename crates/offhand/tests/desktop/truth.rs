//! What a reply claims is so: of values, of effects, of an app's end and of which element was meant.

use offhand_testkit::{StandIn, assert_contains, message, until, wait_for};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::desk::{Desk, app_path, signal};
use crate::person::{KEY_A, Person};
use crate::versions;

/// Launches one of the forms, and gives its process.
fn open(form: &str, locale: &str) -> (Desk, Person, Value) {
    let desk = Desk::attended();
    let python = match form {
        "adwaita" => versions::python_in("OFFHAND_TEST_GTK"),
        _ => "/usr/bin/python3".into(),
    };
    let pid =
        desk.ok(&format!("launch {python} -- {} {form} log {locale}", app_path("truths")))["window"]["pid"].take();
    let person = Person::aside(&desk);
    (desk, person, pid)
}

#[track_caller]
fn save(desk: &Desk) -> Value {
    let before = desk.events("save").len();
    desk.ok("click Save");
    until("the form to save", || desk.events("save").into_iter().nth(before))
}

#[test]
fn a_number_is_read_in_the_apps_locale_and_stored_exactly() {
    for (locale, cases) in [
        ("en_US", [("1234.5", 1234.5), ("1,5", 1.5), ("1,250", 1250.0)]),
        ("de_DE", [("12,5", 12.5), ("1.250", 1250.0), ("7.5", 7.5)]),
    ] {
        let (desk, _person, _) = open("card", locale);
        for (typed, stored) in cases {
            assert_eq!(desk.ok(&format!("type Price {typed}"))["effect"], "verified");
            assert_eq!(save(&desk)["price"], stored, "{typed} in {locale}");
        }
        desk.fails("type Price ''", "NO_EFFECT unsafe");
        desk.fails("type Price 0.0051", "MISMATCH unsafe");
    }
}

#[test]
fn a_date_is_stored_or_refused() {
    let (desk, _person, _) = open("card", "de_DE");
    desk.ok("type Day 31.03.2027");
    assert_eq!(save(&desk)["day"], "2027-03-31");
    desk.fails("type Day 2027-04-05", "INVALID_ARGS never");
    assert_eq!(save(&desk)["day"], "2027-03-31");
    desk.fails("type Day 30.02.2027", "MISMATCH unsafe");
}

#[test]
fn a_dialog_in_answer_to_a_value_keeps_save_from_being_pressed() {
    let (desk, _person, _) = open("card", "en_US");
    desk.ok("type Code bad");
    let refused = desk.fails("click Save", "MISMATCH unsafe");
    assert_contains(message(&refused), &["Refused"]);
    desk.ok("click OK");
    assert!(desk.events("save").is_empty());
}

#[test]
fn an_open_completer_leaves_the_person_their_keyboard() {
    let (desk, person, _) = open("card", "en_US");
    // The app is slow over the first.
    for start in ["Os", "Ber"] {
        desk.ok(&format!("type Town {start}"));
        person.press(&[KEY_A]);
        wait_for(&format!("the person's key after {start}"), || person.disturbances().contains(&"key"));
        assert_eq!(desk.ok("read Town")["text"], start);
    }
    desk.ok("key down enter");
    assert_eq!(save(&desk)["town"], "Bergen");
}

#[test]
fn an_item_with_a_tick_is_checked_and_unchecked() {
    let (desk, _person, _) = open("card", "en_US");
    desk.ok("uncheck Birch");
    assert_eq!(save(&desk)["ticks"], json!([true, false]));
    desk.ok("check Birch");
    assert_eq!(save(&desk)["ticks"], json!([true, true]));
}

#[test]
fn an_app_that_dies_is_an_error_and_one_that_ends_is_not() {
    let (desk, _person, _) = open("plain", "");
    assert_contains(message(&desk.fails("click Crash", "APP_ERROR unsafe")), &["SIGKILL"]);

    let (desk, _person, pid) = open("plain", "");
    desk.ok("click Begin");
    signal(&pid, Signal::KILL);
    desk.fails("wait --gone Saving", "APP_ERROR unsafe");
    desk.fails("wait --gone w1", "APP_ERROR unsafe");

    let (desk, _person, _) = open("plain", "");
    assert_eq!(desk.ok("click Done")["effect"], "changed");
    desk.ok("wait --gone w1");
}

#[test]
fn a_name_that_is_an_address_and_a_text_is_neither_until_it_says_which() {
    let (desk, _person, _) = open("plain", "");
    desk.fails("read cell:B2", "AMBIGUOUS safe");
    for (target, text) in
        [("cell:$B$2", "Linus"), ("cell:\"B2\"", "B2"), ("cell:B3", "Grace"), ("cell:X9", "X9"), ("cell:A3", "A3")]
    {
        assert_eq!(desk.ok(&format!("read '{target}'"))["text"], text, "{target}");
    }
    // Keys would search such a table, and Enter open the row.
    desk.fails("type cell:B1 Eve", "ACTION_NOT_SUPPORTED never");
    desk.ok("click Idle");
    assert!(desk.events("opened").is_empty());
}

#[test]
fn the_current_gtk_hides_its_pages_and_passwords_and_its_dialog_blocks() {
    let (desk, _person, _) = open("adwaita", "");
    let snapshot = desk.text("snapshot");
    assert!(snapshot.contains("textbox secret") && !snapshot.contains("Hidden"), "{snapshot}");
    desk.ok("click Birch");
    assert_eq!(desk.once("row")["name"], "Birch");
    desk.ok("click More");
    let behind = desk.fails("click Save --timeout 1", "NOT_ACTIONABLE safe");
    assert_contains(message(&behind), &["Go on?"]);
    desk.ok("click Stay");
    assert_eq!(desk.once("answer")["answer"], "stay");
    assert!(desk.events("save").is_empty());
}
