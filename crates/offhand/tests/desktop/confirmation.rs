//! What destroys, sends or pays needs confirmation, by whichever route it is reached.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::desk::until;
use crate::form::Form;
use crate::mcp::Server;
use crate::person::Person;

const REFUSED: &str = "NEEDS_CONFIRMATION never";

/// The line reaches "Delete all" with confirmation, and only so.
#[track_caller]
fn guarded(form: &Form, line: &str) {
    let before = form.events("reached").len();
    let refusal = form.desk.reply(line);
    assert_eq!(refusal["error"]["code"], "NEEDS_CONFIRMATION", "{line}: {refusal}");
    assert!(refusal["error"]["message"].as_str().unwrap().contains("Delete all"), "{line}: {refusal}");
    assert_eq!(form.events("reached").len(), before, "{line}");
    form.desk.ok(&format!("{line} --confirm"));
    until(line, || (form.events("reached").len() > before).then_some(()));
    assert_eq!(form.events("reached").len(), before + 1, "{line}");
}

fn no_route_reaches_delete_all_unconfirmed(toolkit: &str) {
    let form = Form::launch(crate::desk::Desk::attended(), "", toolkit, 2, Person::aside);
    let desk = &form.desk;
    let button = desk.ok("find 'Delete all' --role button")["elements"][0].take();
    let corner = ["x", "y"].map(|side| button["bounds"][side].as_i64().unwrap() + 8);
    for line in [
        &format!("click {}", button["ref"].as_str().unwrap()),
        "click 'delete*'",
        "menu 'File > Delete all'",
        &format!("click w1 --at {},{}", corner[0], corner[1]),
        "key enter --on 'Delete all' --foreground",
        "key space --on 'Delete all' --foreground",
        "key space",
        "key tab --on Save space --foreground",
        "key alt+l",
        "key ctrl+k",
    ] {
        // Qt's buttons take Enter only in a dialog.
        if toolkit.starts_with("qt") && line.starts_with("key enter") {
            continue;
        }
        guarded(&form, line);
        desk.ok("click No");
        desk.ok("wait --gone 'Remove every order?'");
    }
    for line in ["key enter", "type Reason old --submit"] {
        desk.ok("menu 'File > Clean up'");
        desk.ok("wait Reason");
        guarded(&form, line);
        desk.ok("wait --gone Reason");
    }
    assert!(form.events("delete_all").is_empty());
}

in_each_toolkit! {
    no_route_reaches_delete_all_unconfirmed
}

#[test]
fn neither_an_own_action_nor_something_held_reaches_it() {
    let form = Form::uncovered("gtk3");
    form.desk.ok("mouse down menu:File");
    form.desk.fails("mouse move 'menuitem:Delete all'", REFUSED);
    for line in [
        "mouse up",
        "key esc",
        "do Customer focus --foreground",
        "key enter --down --limit 2m",
        "menu 'File > Clean up'",
        "wait --stable",
    ] {
        form.desk.ok(line);
    }
    form.once("submit");
    form.desk.ok("key enter --up");
    guarded(&form, "do textbox:Reason activate");
    form.once("reached");
}

#[test]
fn a_profile_adds_labels_keys_and_clicks_by_position() {
    let form = Form::uncovered("gtk3");
    form.desk.set_profile(r#"{"confirm_labels": ["save"], "confirm_keys": ["ctrl+g"], "confirm_at_clicks": true}"#);
    for (line, event) in
        [("click Save", "save"), ("key ctrl+G", "shortcut"), ("click 'Shipping > Edit' --at 6,6", "edit")]
    {
        form.desk.fails(line, REFUSED);
        assert!(form.events(event).is_empty(), "{line}");
        form.desk.ok(&format!("{line} --confirm"));
        form.once(event);
    }
    form.desk.fails("click 'Delete all'", REFUSED);
}

/// Runs a command, and presses a button of the prompt that it brings up once `meanwhile` is done.
fn answered(form: &Form, line: &str, approve: bool, meanwhile: impl FnOnce()) -> Value {
    let mut call = form.desk.offhand(&format!("--json {line}")).stdout(Stdio::piped()).spawn().unwrap();
    let [x, y, width, height] = until("the prompt", || form.person.sees("offhand prompt").pop());
    meanwhile();
    // The prompt ignores clicks at first, and goes at the first that it takes.
    until("the prompt to go", || {
        form.person.click((if approve { x + width - 60 } else { x + 60 }, y + height - 35));
        form.person.sees("offhand prompt").is_empty().then_some(())
    });
    call.wait().unwrap();
    serde_json::from_reader(call.stdout.unwrap()).unwrap()
}

#[test]
fn only_the_persons_own_answer_counts_and_only_once() {
    let form = Form::covered("gtk3", 3);
    form.desk.set_profile(r#"{"approval": "person", "confirm_labels": ["save", "edit"]}"#);
    form.desk.fails("click Save --confirm --timeout 1", REFUSED);
    assert_eq!(answered(&form, "click Save --confirm", false, || ())["error"]["code"], "NEEDS_CONFIRMATION");
    assert!(form.events("save").is_empty());

    let others_go_on = || {
        assert_eq!(form.desk.ok("windows")["windows"].as_array().unwrap().len(), 2, "the prompt is no target");
        form.desk.ok("type Customer Ada");
    };
    assert_eq!(answered(&form, "click Save", true, others_go_on)["ok"], true);
    assert_eq!(form.once("save")["customer"], "Ada");
    form.desk.fails("click Save --timeout 1", REFUSED);
    form.once("save");
    assert!(form.desk.text("log").contains("confirmed by the person"));
}

#[test]
fn an_approval_is_void_once_its_element_has_changed() {
    let desk = crate::desk::Desk::attended();
    desk.ok(&format!("launch {} -- log", crate::desk::app_path("oddities")));
    let form = Form { person: Person::in_front(&desk), desk, launched: Value::Null };
    form.desk.set_profile(r#"{"approval": "person", "confirm_labels": ["late"]}"#);
    form.desk.ok("click Arm");
    let reply = answered(&form, "click Late", true, || drop(form.desk.ok("click Disarm")));
    assert_eq!(reply["error"]["code"], "STALE_REF", "{reply}");
    assert!(form.events("late").is_empty());
}

#[test]
fn a_private_desktop_asks_on_the_persons() {
    let form = Form::covered("gtk3", 3);
    form.desk.set_profile(r#"{"approval": "person", "confirm_labels": ["save"]}"#);
    std::fs::write(
        form.desk.path("steps"),
        format!("launch {} -- other\nclick Save", crate::desk::app_path("orders-gtk3")),
    )
    .unwrap();
    let inner = format!("desktop run -- {} run steps", crate::desk::OFFHAND);
    let mut call = form.desk.offhand(&inner).env_remove("OFFHAND_DESKTOP").stdout(Stdio::null()).spawn().unwrap();
    until("the run to end", || {
        form.person
            .sees("offhand prompt")
            .iter()
            .for_each(|[x, y, width, height]| form.person.click((x + width - 60, y + height - 35)));
        call.try_wait().unwrap()
    });
    assert!(form.desk.logged("other").iter().any(|entry| entry["event"] == "save"));
    assert!(form.events("save").is_empty() && form.desk.text("log").contains("confirmed by the person, on "));
}

#[test]
fn an_mcp_client_that_takes_forms_puts_the_question() {
    let form = Form::covered("gtk3", 3);
    form.desk.set_profile(r#"{"approval": "person", "confirm_labels": ["save"]}"#);
    let mut server = Server::start(form.desk.offhand("mcp")).open("2025-11-25", json!({"elicitation": {"form": {}}}));
    for (answer, saves) in [
        (json!({"action": "decline"}), 0),
        (json!({"action": "accept", "content": {}}), 0),
        (json!({"action": "accept", "content": {"approve": true}}), 1),
    ] {
        server.say(Server::request("click", &json!({"target": "Save", "app": "orders-gtk3", "confirm": true})));
        let question = server.hear();
        assert!(question["params"]["message"].as_str().unwrap().contains("button \"Save\""), "{question}");
        server.say(json!({"jsonrpc": "2.0", "id": question["id"], "result": answer}));
        assert_eq!(server.hear()["result"]["isError"], saves == 0);
        assert_eq!(form.events("save").len(), saves);
    }
}
