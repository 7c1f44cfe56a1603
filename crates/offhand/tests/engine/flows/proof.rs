//! A row is `ok` only with proof that came during it.

use std::time::Duration;

use offhand_testkit::flows::{ENTER, EXPECT, RUN, cause, prepare, statuses, stored};
use offhand_testkit::memory::widgets::{button, label, row, textbox, window};
use offhand_testkit::memory::{App, Event, Ui};
use offhand_testkit::{assert_contains, assert_lacks, message};

use super::recording::record_booking;
use super::{EXPECT_SOON, with_bookings};
use crate::apps;
use crate::desk::with_desk;

/// A form that ignores its button, and has this in its status line from before.
fn idle_form(status: &str) -> App {
    App::new("books", window("Books", [textbox("Name"), button("Enter"), label(status).key("status")]))
}

const ENTER_AND_EXPECT: &str = "type Name ${name}\nclick Enter\nexpect --text Booked --timeout 1s\n";

#[test]
fn a_refused_row_is_quoted_and_an_ignored_one_unconfirmed() {
    with_bookings("", |desk| {
        let rows = ["Ada", "Bo,refuse", "Cy,ignore", "Error Ltd", "Ed,alert", "Flo"];
        prepare(desk, &format!("{ENTER}{EXPECT}"), &rows);
        let reply = desk.reply(&format!("{RUN} --keep-going --timeout 1s"));
        assert_eq!(statuses(&reply), ["ok", "in_doubt", "unconfirmed", "ok", "in_doubt", "failed"], "{reply}");
        assert_contains(cause(&reply, 2), &["\"This customer is blocked\""]);
        assert_contains(cause(&reply, 5), &["\"The period is closed\""]);
        assert_eq!(stored(desk), ["Ada", "Error Ltd"]);
    });
}

#[test]
fn a_clock_proves_no_row_and_resuming_skips_it() {
    with_bookings("clock", |desk| {
        let flow = record_booking(desk);
        assert_lacks(&flow, &["\nexpect"]);
        assert_contains(&flow, &["unconfirmed"]);
        prepare(desk, &format!("{ENTER}{EXPECT_SOON}"), &["Ada"]);
        assert_eq!(statuses(&desk.reply(RUN)), ["unconfirmed"]);
        assert_contains(message(&desk.reply(&format!("{RUN} --resume"))["error"]), &["1 of 1 row"]);
        assert_eq!(stored(desk), ["Zed", "Ada"]);
    });
}

#[test]
fn an_error_counts_although_a_later_step_has_wiped_it() {
    with_bookings("", |desk| {
        prepare(desk, &format!("{ENTER}click 'Write file'\nexpect --text written\n"), &["Ann,refuse"]);
        let reply = desk.reply(RUN);
        assert_eq!(statuses(&reply), ["in_doubt"]);
        assert_contains(cause(&reply, 1), &["blocked"]);
    });
}

#[test]
fn a_closing_wait_proves_a_row_only_if_its_message_is_new() {
    with_bookings("", |desk| {
        prepare(desk, &format!("# offhand flow 1\n{ENTER}wait --text Booked\n"), &["Ada", "Bo,ignore", "Cy"]);
        assert_eq!(statuses(&desk.reply(RUN)), ["ok", "unconfirmed", "ok"]);
    });
}

#[test]
fn an_old_message_that_is_replaced_just_after_a_reading_proves_nothing() {
    with_desk(|desk| {
        let refuse = |ui: &mut Ui| ui.after_next_reading(|ui| ui.set_text("status", "Error: the period is closed"));
        // By then the click has ended, and `expect` is waiting.
        let enter = move |ui: &mut Ui| ui.after(Duration::from_millis(1500), refuse);
        desk.open(idle_form("Booked").on(Event::Press, "Enter", enter));
        prepare(desk, "type Name ${name}\nclick Enter\nexpect --text Booked --timeout 30s\n", &["Ada"]);
        let reply = desk.reply(RUN);
        assert_eq!(statuses(&reply), ["in_doubt"], "{reply}");
        assert_contains(cause(&reply, 1), &["the period is closed"]);
    });
}

#[test]
fn a_message_that_a_timer_refreshes_proves_nothing() {
    fn refresh(ui: &mut Ui) {
        ui.set_text("status", "Booked");
        ui.after(Duration::from_millis(200), refresh);
    }
    with_desk(|desk| {
        desk.open(idle_form("Booked")).change(refresh);
        prepare(desk, ENTER_AND_EXPECT, &["Ada"]);
        assert_eq!(statuses(&desk.reply(RUN)), ["unconfirmed"]);
    });
}

#[test]
fn a_message_that_is_refreshed_as_a_field_is_left_does_not_prove_the_click() {
    with_desk(|desk| {
        desk.open(idle_form("Booked").on(Event::Commit, "Name", |ui| ui.set_text("status", "Booked")));
        prepare(desk, ENTER_AND_EXPECT, &["Ada"]);
        assert_eq!(statuses(&desk.reply(RUN)), ["unconfirmed"]);
    });
}

#[test]
fn an_old_error_that_is_replaced_by_another_just_after_the_last_reading_counts() {
    with_desk(|desk| {
        let refuse = |ui: &mut Ui| ui.after_next_reading(|ui| ui.set_text("status", "Error: the day is locked"));
        // The first reading is that of the value, and the second that of the row's end.
        let commit = move |ui: &mut Ui| ui.after_next_reading(refuse);
        desk.open(idle_form("Error: no such name").on(Event::Commit, "Name", commit));
        prepare(desk, "type Name ${name}\n", &["Ada"]);
        let reply = desk.reply(RUN);
        assert_eq!(statuses(&reply), ["failed"], "{reply}");
        assert_contains(cause(&reply, 1), &["the day is locked"]);
    });
}

#[test]
fn an_error_counts_in_the_status_line_that_has_proved_an_earlier_step() {
    with_desk(|desk| {
        let controls = [textbox("Name"), button("Enter"), button("Close day"), label("Ready").key("status")];
        let app = App::new("books", window("Books", controls))
            .on(Event::Press, "Enter", |ui| ui.set_text("status", "Entered"))
            .on(Event::Press, "Close day", |ui| ui.set_text("status", "Error: the day is locked"));
        desk.open(app);
        prepare(desk, "type Name ${name}\nclick Enter\nexpect --text Entered\nclick 'Close day'\n", &["Ada"]);
        let reply = desk.reply(RUN);
        assert_eq!(statuses(&reply), ["in_doubt"], "{reply}");
        assert_contains(cause(&reply, 1), &["the day is locked"]);
    });
}

#[test]
fn a_row_read_back_from_a_long_table_is_proof_and_its_twin_is_not() {
    with_desk(|desk| {
        let bookings = desk.open(apps::bookings("quiet curt table"));
        // A reading holds 25 rows, so the table outgrows it during the run.
        bookings.change(|ui| (1..25).for_each(|n| ui.add("Entries", row(&[format!("Buyer {n}").as_str(), "", ""]))));
        prepare(desk, &format!("{ENTER}expect row:${{name}} --timeout 1s\n"), &["Ada", "Bo", "Cy", "Cy,ignore"]);
        let reply = desk.reply(RUN);
        assert_eq!(statuses(&reply), ["ok", "ok", "ok", "unconfirmed"], "{reply}");
    });
}

#[test]
fn a_row_whose_app_dies_is_in_doubt_and_the_setup_runs_again() {
    with_desk(|desk| {
        desk.write("setup.flow", "launch bookings -- log\n");
        prepare(desk, &format!("{ENTER}{EXPECT}"), &["Ada", "Bo,die", "Cy,store-and-die", "Di"]);
        let reply = desk.reply(&format!("{RUN} --setup setup.flow --keep-going"));
        assert_eq!(statuses(&reply), ["ok", "in_doubt", "in_doubt", "ok"], "{reply}");
        assert_contains(cause(&reply, 2), &["SIGKILL"]);
        assert_eq!(stored(desk), ["Ada", "Cy", "Di"]);
    });
}

#[test]
fn a_value_that_is_altered_at_the_end_of_a_row_fails_it() {
    with_bookings("capitals", |desk| {
        prepare(desk, "type Code ${name}\n", &["ADA", "bo"]);
        let reply = desk.reply(RUN);
        assert_eq!(statuses(&reply), ["ok", "failed"]);
        assert_contains(cause(&reply, 2), &["\"BO\""]);
    });
}
