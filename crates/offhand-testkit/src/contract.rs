//! The contract: what the order form has to allow in every toolkit and on every back end, in the background.
//!
//! [`crate::contract!`] makes a test of each case. A back end leaves none out, and declares its
//! [`Differences`](crate::Differences) instead.

use serde_json::json;

use crate::form::Form;
use crate::harness::{Harness, Menus, PERSONS_COLOUR, Seat, StandIn};
use crate::reply::{assert_contains, assert_lacks, hint, items, message};
use crate::wait::wait_for;

/// A name that few keyboards can type.
pub const NAME: &str = "Zoë 山田 김 🙂";
const PIN: &str = "hunter2€🙂";
/// The most bytes of the form's snapshot, however many rows it has.
const SNAPSHOT_SIZE: usize = 2000;

/// Makes a module for each toolkit, with a test of each case on this [`Harness`].
///
/// `contract!(Desk: gtk3 qt6)` runs them as they are. `contract!(Desk, on_sway: gtk3 qt6)` hands each to that function.
#[macro_export]
macro_rules! contract {
    (@cases $harness:ty, $runner:path, $marks:tt $toolkit:ident: $($case:ident)*) => {
        $($crate::contract!(@case $harness, $runner, $marks $toolkit $case);)*
    };
    (@case $harness:ty, $runner:path, [$($mark:tt)*] $toolkit:ident $case:ident) => {
        #[test]
        $($mark)*
        fn $case() {
            $runner(|| $crate::contract::$case::<$harness>(stringify!($toolkit)));
        }
    };
    ($harness:ty: $($toolkits:tt)*) => {
        $crate::contract!($harness, $crate::contract::directly: $($toolkits)*);
    };
    ($harness:ty, $runner:path: $($(#[$mark:meta])? $toolkit:ident)*) => {$(
        mod $toolkit {
            use super::*;

            $crate::contract!(@cases $harness, $runner, [$(#[$mark])?] $toolkit:
                the_whole_form_is_worked_behind_the_persons_window
                what_cannot_be_done_is_refused_with_its_reason
                no_output_holds_a_password
                ten_thousand_rows_fit_the_budget
                the_pointer_hits_a_moved_window_and_never_its_cover
                a_shot_never_shows_the_cover_and_a_minimized_window_is_worked
                keys_go_to_the_field_that_is_named
            );
        }
    )*};
}

/// Runs a case that needs nothing around it.
pub fn directly(case: impl FnOnce()) {
    case();
}

/// It is read, filled, saved and emptied.
pub fn the_whole_form_is_worked_behind_the_persons_window<H: Harness>(toolkit: &str) {
    let form = Form::<H>::covered(toolkit, 20);
    check_snapshot(&form);
    fill_and_save(&form);

    let table = form.ok("read 'Open orders'");
    assert_eq!(table["header"], json!(["Order", "Buyer", "Total"]));
    assert_eq!(table["exact"], true);
    assert_eq!(items(&table["rows"]).len(), 20);
    assert_eq!(table["rows"][19], json!(["A-00020", "Buyer 20", "140.50"]));
    assert_eq!(form.ok("read Customer")["text"], NAME);

    choose_from_menu(&form);
    form.quietly("key ctrl+g");
    form.once("shortcut");
    delete_through_dialog(&form);
    form.person.press_letter();
    assert_eq!(form.person.disturbances(), ["key"], "the person's keyboard is theirs");
}

fn check_snapshot<H: Harness>(form: &Form<H>) {
    let quantity = format!("{} \"Quantity\" = 1", form.differences.number_role);
    let is_uncounted = form.differences.exposes_only_rows_in_view;
    let row = if form.differences.hides_rows_out_of_view || is_uncounted {
        "A-00002 | Buyer 2 | 14.50"
    } else {
        "A-00020 | Buyer 20 | 140.50"
    };
    let lines = [
        "textbox \"Customer\"",
        &quantity,
        "combobox \"Country\" = \"Chile\"",
        "group \"Shipping\"",
        if is_uncounted {
            "only the rows near those in view"
        } else {
            "table \"Open orders\" 20 rows: Order | Buyer | Total"
        },
        row,
        "button \"Archive\" disabled",
        if form.differences.menus == Menus::Unreadable { "this menu bar" } else { "menu \"File\"" },
    ];
    let snapshot = form.shows("snapshot", &lines);
    assert!(snapshot.len() < SNAPSHOT_SIZE, "{} bytes:\n{snapshot}", snapshot.len());
    assert_eq!(snapshot.matches("Customer").count(), 1, "the label is not folded:\n{snapshot}");
}

fn fill_and_save<H: Harness>(form: &Form<H>) {
    form.verified("type Customer 'to be replaced'");
    form.verified(&format!("type Customer '{NAME}'"));
    form.verified(&format!("type PIN {PIN}"));
    form.verified("type Quantity 3.0");
    form.verified("select Country norway");
    assert_eq!(form.once("country")["country"], "Norway");
    form.verified("check Express");
    assert_eq!(form.ok("check Express")["note"], "it was so already");
    form.verified("type Notes 'one 🙂\n\ttwo'");
    form.verified("type Notes ' Ж' --append");
    form.quietly("click 'Shipping > button:Edit'");
    assert_eq!(form.once("edit")["address"], "Shipping");
    assert_eq!(form.quietly("click Save")["effect"], "changed");
    assert_eq!(form.ok("wait --text 'Order saved'")["target"]["name"], "Order saved");
    let wanted = json!({"event": "save", "customer": NAME, "pin": PIN, "quantity": 3, "country": "Norway",
        "express": true, "notes": "one 🙂\n\ttwo Ж"});
    assert_eq!(form.once("save"), wanted);
}

fn choose_from_menu<H: Harness>(form: &Form<H>) {
    const LINE: &str = "menu 'File > Export'";
    match form.differences.menus {
        Menus::Quiet => form.quietly(LINE),
        Menus::TakeFocus => form.may_take_focus(LINE),
        Menus::Unreadable => {
            form.fails(LINE, "ACTION_NOT_SUPPORTED never");
            form.fails("menu", "ACTION_NOT_SUPPORTED never");
            return assert!(form.events("export").is_empty());
        }
    };
    form.once("export");
}

fn delete_through_dialog<H: Harness>(form: &Form<H>) {
    let asked = form.with_dialog("click 'Delete all' --confirm");
    assert_contains(&asked["changes"].to_string(), &["Remove every order?"]);
    let snapshot = form.shows("snapshot", &["Are you sure?"]);
    let before_dialog = snapshot.split("Are you sure?").next().unwrap();
    assert!(!before_dialog.contains("Customer"), "the dialog does not come first:\n{snapshot}");
    form.with_dialog("click Yes");
    form.once("delete_all");
    assert_eq!(form.ok("read 'Open orders'")["rows"], json!([]));
}

/// Nothing of what is refused reaches the app.
pub fn what_cannot_be_done_is_refused_with_its_reason<H: Harness>(toolkit: &str) {
    let form = Form::<H>::covered(toolkit, 20);
    let twins = form.fails("click Edit", "AMBIGUOUS safe");
    assert_eq!(items(&twins["candidates"]).len(), 2);
    assert_contains(hint(&twins), &["(Shipping > button:Edit)"]);
    form.fails_in_time("click Archive", "NOT_ACTIONABLE safe");
    form.fails("click 'Delete all'", "NEEDS_CONFIRMATION never");
    assert_eq!(form.fails_in_time("click Svae", "NOT_FOUND safe")["candidates"][0]["name"], "Save");
    refuse_values(&form);
    refuse_behind_dialog(&form);
    for kind in ["edit", "archive", "save", "country", "pick"] {
        assert!(form.events(kind).is_empty(), "{kind} was reached");
    }
}

fn refuse_values<H: Harness>(form: &Form<H>) {
    if form.differences.limits_only_keys {
        form.verified("type Code abcdef");
    } else {
        let cut = form.fails(&form.allowed("type Code abcdef"), "MISMATCH unsafe");
        assert_contains(message(&cut), &["\"abcd\""]);
    }
    form.fails("type Customer 'two\nlines'", "INVALID_ARGS never");
    form.fails("type Customer 'two\tfields'", "INVALID_ARGS never");
    form.fails("type Quantity many", "INVALID_ARGS never");
    // Some toolkits tell their options only once the list is open, so the advice to retry differs.
    assert_eq!(form.reply("select Country Atlantis")["error"]["code"], "NOT_FOUND");
    form.assert_person_unharmed("the refusals");
    form.verified("type Notes precious");
    form.fails("type Notes other", "INVALID_ARGS never");
    assert_eq!(form.ok("read Notes")["text"], "precious");
}

fn refuse_behind_dialog<H: Harness>(form: &Form<H>) {
    let save = form.find("Save --role button");
    let row = form.find("A-00002 --role row");
    form.with_dialog("click 'Delete all' --confirm");
    for target in ["Save", &save] {
        let behind = form.fails_in_time(&format!("click {target}"), "NOT_ACTIONABLE safe");
        assert_contains(message(&behind), &["Are you sure?"]);
    }
    let yes = form.find("Yes --role button");
    form.with_dialog(&format!("click {yes}"));
    form.once("delete_all");
    form.fails(&format!("click {yes}"), "STALE_REF safe");
    form.fails(&format!("click {row}"), "STALE_REF safe");
}

/// Neither can it be searched for.
pub fn no_output_holds_a_password<H: Harness>(toolkit: &str) {
    let form = Form::<H>::covered(toolkit, 2);
    for line in [
        "type PIN hunter2",
        "snapshot --all",
        "snapshot --raw --all",
        "snapshot --diff",
        "find",
        "read PIN",
        &format!("read {}", form.window()),
        "read PIN --selection",
        "type PIN x --append",
        "select PIN --text unter",
        "wait PIN --value x --timeout 1",
        "doctor",
    ] {
        assert_lacks(&form.said(&form.allowed(line)), &["hunter"]);
    }
    assert_eq!(form.ok("find hunter")["elements"], json!([]));
    form.fails_in_time("wait --text hunter", "TIMEOUT safe");
    form.shows("snapshot", &["textbox \"PIN\" "]);
    form.assert_person_unharmed("the looks");
    // Each line has run twice.
    assert_eq!(form.save()["pin"], "hunter2xx");
}

/// Any of them can be read all the same.
pub fn ten_thousand_rows_fit_the_budget<H: Harness>(toolkit: &str) {
    let form = Form::<H>::covered(toolkit, 10_000);
    let snapshot = form.shows("snapshot", &["button \"Save\""]);
    assert!(snapshot.len() < SNAPSHOT_SIZE, "{snapshot}");
    if !form.differences.exposes_only_rows_in_view {
        assert_contains(&snapshot, &["more: read @e"]);
    }
    assert_eq!(form.ok("snapshot")["complete"], false);
    form.verified("type Customer Ada");
    let far = form.ok("read 'Open orders' --rows 150-151");
    assert_eq!(far["rows"], json!([["A-00150", "Buyer 150", "50.50"], ["A-00151", "Buyer 151", "57.50"]]));
    assert_eq!(far["exact"], true);
    if form.differences.hides_row_count {
        assert_contains(&snapshot, &["the app exposes only the rows near those in view"]);
    } else {
        assert_contains(&snapshot, &["10000 rows"]);
        assert_eq!(form.ok("read 'Open orders > cell:B10000'")["text"], "Buyer 10000");
        assert_eq!(form.ok("read 'Open orders' --range B10000")["rows"], json!([["Buyer 10000"]]));
    }
}

/// A click by position goes where the control is now.
pub fn the_pointer_hits_a_moved_window_and_never_its_cover<H: Harness>(toolkit: &str) {
    let mut form = Form::<H>::uncovered(toolkit);
    form.move_form(&form.person, 150, 90);
    // The app learns of the move a moment after the system.
    wait_for("the app to know its place", || {
        form.ok("find Customer")["elements"][0]["bounds"]["x"].as_i64().is_some_and(|x| (0..200).contains(&x))
    });
    form.act("click 'Shipping > Edit' --at 6,6");
    assert_eq!(form.once("edit")["address"], "Shipping");
    form.fails("click 'Shipping > Edit' --at 900,6", "INVALID_ARGS never");
    form.fails(&format!("click {}", form.window()), "INVALID_ARGS never");

    form.reseat(Seat::InFront);
    let needs_foreground = form.differences.covered_click_needs_foreground;
    if needs_foreground {
        form.fails("click Save --at 6,6", "NEEDS_FOREGROUND safe");
        assert!(form.person.disturbances().is_empty() && form.events("save").is_empty());
    }
    let clicked = form.act("click Save --at 6,6 --foreground");
    assert_eq!(clicked["route"], if needs_foreground { "foreground" } else { "addressed" });
    form.once("save");
}

/// Where a covered window has no pixels of its own, it is refused.
pub fn a_shot_never_shows_the_cover_and_a_minimized_window_is_worked<H: Harness>(toolkit: &str) {
    let mut form = Form::<H>::covered(toolkit, 20);
    if let Some(error) = form.differences.covered_shot_error {
        form.fails("shot", error);
        form.reseat(Seat::Aside);
        wait_for("the window to be uncovered", || form.reply("shot")["ok"] == true);
    }
    check_shot(&form);

    form.minimize_form(&form.person);
    form.fails("shot", "WINDOW_MINIMIZED safe");
    form.shows("snapshot", &["textbox \"Customer\""]);
    if form.differences.minimized_takes_no_keys {
        form.fails("type Quantity 7", "NEEDS_FOREGROUND safe");
        form.ok("window Orders restore");
        form.ok("click Save");
        return assert_eq!(form.once("save")["quantity"], 1);
    }
    for line in ["type Quantity 7", "type Customer Zoë", "check Express"] {
        form.verified(line);
    }
    let saved = form.save();
    assert_eq!(saved["quantity"], 7);
    assert_eq!(saved["customer"], "Zoë");
    assert_eq!(saved["express"], true);
    assert_eq!(form.ok("windows -w Orders")["windows"][0]["minimized"], true);
}

fn check_shot<H: Harness>(form: &Form<H>) {
    let shot = form.ok("shot -o form.png");
    let bounds = &form.ok("windows -w Orders")["windows"][0]["bounds"];
    assert_eq!(shot["width"], bounds["width"]);
    assert_eq!(shot["height"], bounds["height"]);
    let picture = image::open(form.path("form.png")).unwrap().to_rgb8();
    assert!(picture.pixels().all(|pixel| pixel.0 != PERSONS_COLOUR), "the cover is in the shot");
    let light = picture.pixels().filter(|pixel| pixel.0.iter().all(|part| *part > 180)).count();
    assert!((70..100).contains(&(100 * light / picture.pixels().len())), "the shot is not of a form with text");
    form.person.assert_in_place();
}

/// Text goes in at the caret too.
pub fn keys_go_to_the_field_that_is_named<H: Harness>(toolkit: &str) {
    let form = Form::<H>::covered(toolkit, 20);
    let mut submit = form.allowed("type Customer Ada --submit");
    if form.differences.hides_default_button {
        assert_eq!(form.reply(&submit)["error"]["code"], "NEEDS_CONFIRMATION");
        submit += " --confirm";
    }
    form.verified(&submit);
    assert_eq!(form.once("submit")["customer"], "Ada");
    form.quietly("key x Y é 山 --on Code");
    form.ok("wait Code --value xYé山");
    form.verified("do Quantity increment");
    form.verified("type Notes '🙂\none three'");
    form.verified("select Notes --text one");
    assert_eq!(form.ok("read Notes --selection")["text"], "one");
    form.verified("select Notes --text three --caret before");
    form.feed(&form.allowed("type Notes --insert --stdin"), "\u{feff}two\r\n");
    form.assert_person_unharmed("typing from standard input");
    let saved = form.save();
    assert_eq!(saved["notes"], "🙂\none two\nthree");
    assert_eq!(saved["quantity"], 2);
}
