//! The clipboard, judged by another program that reads and fills it.

use offhand_testkit::{StandIn, wait_for};
use serde_json::json;
use x11rb::CURRENT_TIME;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, EventMask, PropMode, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent,
    WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::desk::{Desk, Form};
use crate::person::connect;

fn pasted(desk: &Desk, format: &str) -> Vec<u8> {
    // xclip waits for good if the clipboard's owner goes away as it asks.
    let xclip = ["10", "xclip", "-o", "-selection", "clipboard", "-t", format];
    desk.command("timeout").args(xclip).output().unwrap().stdout
}

fn copy(desk: &Desk, format: &str, bytes: &[u8]) {
    desk.write("copied", bytes);
    desk.spawn(desk.command("xclip").args(["-selection", "clipboard", "-t", format, "copied"]));
    wait_for("the copy", || pasted(desk, format) == bytes);
}

/// As GTK does with one that comes while its app copies anew.
#[test]
fn a_request_that_the_owner_drops_is_made_again() {
    let desk = Desk::private();
    let x = connect(&desk);
    let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
    let window = x.generate_id().unwrap();
    let root = x.setup().roots[0].root;
    x.create_window(0, window, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &Default::default()).unwrap();
    x.set_selection_owner(window, atom("CLIPBOARD"), CURRENT_TIME).unwrap().check().unwrap();
    let answer = |request: SelectionRequestEvent| {
        let SelectionRequestEvent { time, requestor, selection, target, property, .. } = request;
        if target == atom("TARGETS") {
            x.change_property32(PropMode::REPLACE, requestor, property, AtomEnum::ATOM, &[atom("UTF8_STRING")])
                .unwrap();
        } else {
            x.change_property8(PropMode::REPLACE, requestor, property, target, b"Late").unwrap();
        }
        let response_type = SELECTION_NOTIFY_EVENT;
        let event = SelectionNotifyEvent { response_type, sequence: 0, time, requestor, selection, target, property };
        x.send_event(false, requestor, EventMask::NO_EVENT, event).unwrap();
        x.flush().unwrap();
    };
    std::thread::scope(|scope| {
        let reading = scope.spawn(|| desk.ok("clipboard get"));
        let mut has_dropped = false;
        wait_for("the reading", || {
            while let Some(event) = x.poll_for_event().unwrap() {
                if let Event::SelectionRequest(request) = event
                    && std::mem::replace(&mut has_dropped, true)
                {
                    answer(request);
                }
            }
            reading.is_finished()
        });
        assert_eq!(reading.join().unwrap()["text"], "Late");
    });
}

#[test]
fn text_images_and_files_go_both_ways() {
    let desk = Desk::private();
    desk.ok("clipboard set 'Zoë 山田'");
    assert_eq!(pasted(&desk, "UTF8_STRING"), "Zoë 山田".as_bytes());
    let long = "line 🙂\n".repeat(300_000);
    copy(&desk, "UTF8_STRING", long.as_bytes());
    assert!(desk.ok("clipboard get")["text"] == long);

    let picture = image::RgbImage::from_fn(30, 20, |x, y| [x as u8, y as u8, 7].into());
    picture.save(desk.path("a b.png")).unwrap();
    desk.ok("clipboard set --image 'a b.png'");
    assert_eq!(image::load_from_memory(&pasted(&desk, "image/png")).unwrap().to_rgb8(), picture);
    copy(&desk, "image/png", &std::fs::read(desk.path("a b.png")).unwrap());
    desk.ok("clipboard get -o got.png");
    assert_eq!(image::open(desk.path("got.png")).unwrap().to_rgb8(), picture);

    desk.ok("clipboard set --files 'a b.png'");
    assert!(pasted(&desk, "text/uri-list").ends_with(b"/a%20b.png\r\n"));
    assert_eq!(desk.ok("clipboard get")["files"], json!([desk.path("a b.png")]));
    desk.fails("clipboard set --files absent", "INVALID_ARGS never");
    desk.ok("clipboard clear");
    assert!(pasted(&desk, "TARGETS").is_empty() && desk.text("clipboard get") == "the clipboard is empty\n");
}

#[test]
fn text_is_copied_between_apps_unless_its_app_is_hidden() {
    let form = Form::covered("gtk3", 3);
    let desk = &form.desk;
    desk.ok("launch mousepad");
    for line in [
        "type textbox: Confidential",
        "key ctrl+a ctrl+c",
        "do Customer focus --app orders-gtk3 --foreground",
        "key ctrl+v",
    ] {
        desk.ok(line);
    }
    form.person.disturbances();
    assert_eq!(form.save()["customer"], "Confidential");

    form.verified("type Customer ''");
    desk.set_profile(r#"{"deny": ["mousepad"]}"#);
    for line in
        ["clipboard get", "key ctrl+v", "key shift+insert", "click Customer --button middle", "type Customer x --paste"]
    {
        desk.fails(line, "POLICY_DENIED never");
    }
    assert_eq!(desk.ok("read Customer")["text"], "");
}

#[test]
fn typing_leaves_the_clipboard_and_pasting_puts_it_back() {
    let form = Form::covered("qt6", 3);
    copy(&form.desk, "application/x-own", b"\0\x01own");
    form.verified("type Notes typed");
    form.verified("type Customer 'Zoë 🙂' --paste");
    assert_eq!(pasted(&form.desk, "application/x-own"), b"\0\x01own");
    assert_eq!(form.save()["customer"], "Zoë 🙂");
    form.set_profile(r#"{"deny": ["xclip"]}"#);
    form.fails("clipboard get", "POLICY_DENIED never");
}
