//! Passwords, masked text and secrets stay out of every reply, picture and log.

use offhand_core::States;
use offhand_testkit::assert_lacks;
use offhand_testkit::memory::App;
use offhand_testkit::memory::widgets::*;
use serde_json::json;

use crate::apps;
use crate::desk::{Desk, in_own_process, with_desk, with_orders};

#[track_caller]
fn assert_hidden(desk: &Desk, texts: &[&str]) {
    for line in ["snapshot --all", "snapshot --raw --all", "snapshot --diff", "find", "read w1", "notes", "log"] {
        assert_lacks(&desk.said(line), texts);
    }
}

/// Whether a field is all black in a shot of its window.
fn is_blacked_out(desk: &Desk, field: &str) -> bool {
    desk.ok(&format!("shot {field} -o field.png"));
    image::open(desk.path("field.png")).unwrap().to_rgb8().pixels().all(|pixel| pixel.0 == [0; 3])
}

#[test]
fn what_is_redacted_cannot_be_read_seen_or_probed() {
    with_orders(|desk, orders| {
        desk.verified("type Customer ada@example.org");
        desk.verified("type Notes 'card 4111 1111 1111 1111 ok'");
        desk.set_profile(r#"{"redact": ["email", "card", "/Buyer 2/"]}"#);
        assert_hidden(desk, &["example.org", "4111", "Buyer 2"]);
        for line in ["read 'Open orders'", "click Buyr --timeout 10ms", "wait Customer --value x --timeout 10ms"] {
            assert_lacks(&desk.said(line), &["example.org", "Buyer 2"]);
        }
        assert_eq!(desk.ok("read Notes")["text"], format!("card {} ok", "*".repeat(19)));
        assert_eq!(desk.ok("find ada@")["elements"], json!([]));
        desk.fails("wait --text 4111 --timeout 10ms", "TIMEOUT safe");
        desk.fails("wait Customer --value ada@example.org --timeout 10ms", "TIMEOUT safe");
        desk.fails("select Notes --text 4111", "NOT_FOUND safe");
        assert!(is_blacked_out(desk, "Customer") && !is_blacked_out(desk, "Code"));
        desk.verified("type Customer bo@example.org");
        assert_eq!(orders.text("Customer"), "bo@example.org");
    });
}

#[test]
fn what_is_masked_is_not_taken_for_absent() {
    with_orders(|desk, _| {
        desk.verified("type Customer ada@example.org");
        desk.set_profile(r#"{"redact": ["email", "/Buyer 2/"]}"#);
        for claim in [
            "Customer --value ada@example.org --not",
            "Customer --text ada@example.org --not",
            "--text ada@example.org --not",
            "--gone ada@example.org",
            "'row:Buyer 2' --count 0",
        ] {
            desk.fails(&format!("wait {claim} --timeout 10ms"), "TIMEOUT safe");
        }
        desk.fails("wait 'row:Buyer 2' --count 1 --not", "ACTION_NOT_SUPPORTED never");
        for claim in ["Customer --value Ada --not", "Code --text ada@example.org --not", "--gone Loading"] {
            desk.ok(&format!("wait {claim}"));
        }
    });
}

#[test]
fn a_raw_snapshot_bares_nothing_in_its_native_fields() {
    with_desk(|desk| {
        let parts = [
            textbox("Mail").with(|node| node.placeholder = "ada@example.org".into()),
            table("People", &["bo@example.org"], []),
            spinbutton("Card", 0.0, 1.0).value("4111111111111111").with(|node| node.number = Some(4111111111111111.0)),
            spinbutton("PIN", 4711.0, 4711.0).states(States::SECRET),
        ];
        desk.open(App::new("private", window("cy@example.org", parts)));
        desk.set_profile(r#"{"redact": ["email", "card"]}"#);
        let raw = desk.ok("snapshot --raw --all");
        assert_lacks(&raw.to_string(), &["example.org", "4111", "4711"]);
        assert_eq!(raw["tree"][0]["children"][3]["native"]["length"], 0);
    });
}

#[test]
fn a_secret_is_bound_to_its_apps_and_makes_any_field_a_password() {
    let secrets = [
        ("OFFHAND_SECRET_TOKEN", "barracuda"),
        ("OFFHAND_SECRET_BANK", "marlin"),
        ("OFFHAND_SECRET_BANK__APPS", "bank"),
    ];
    in_own_process(&secrets, || {
        let desk = &Desk::serve();
        let orders = desk.open(apps::orders(1));
        desk.fails("type Customer --secret bank", "POLICY_DENIED never");
        desk.fails("type Customer --secret other", "NOT_FOUND safe");
        desk.verified("type Customer --secret token");
        assert_eq!(orders.text("Customer"), "barracuda");
        desk.fails("drag Customer Code", "POLICY_DENIED never");
        desk.ok("key end backspace ctrl+a ctrl+c --on Customer");
        desk.fails("clipboard get", "POLICY_DENIED never");
        orders.change(|ui| ui.set_text("status", "Hello barracuda"));
        assert_hidden(desk, &["barr"]);
        assert!(is_blacked_out(desk, "Customer"));
        desk.verified("type Customer Ada");
        assert_eq!(desk.ok("read Customer")["text"], "Ada");
    });
}
