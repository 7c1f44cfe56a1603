//! What has to hold on both desktops.

use offhand_testkit::{assert_contains, hint, wait_for};
use serde_json::Value;

use super::session::{CAPS_LOCK, PAUSE_CHORD, Session, assert_unharmed};
use crate::compositor::Diary;
use crate::desk::app_path;
use crate::wayland::check;

/// Makes a test of each case.
macro_rules! cases {
    ($session:ty) => {
        $crate::current_desktops::cases::cases!($session:
            the_background_needs_no_consent_and_input_is_asked_for_once
            keys_and_clicks_reach_each_toolkit_and_not_the_person
            keys_follow_the_persons_layout_and_caps_lock
        );
    };
    ($session:ty: $($case:ident)*) => {$(
        #[test]
        fn $case() {
            $crate::current_desktops::cases::$case::<$session>();
        }
    )*};
}
pub(super) use cases;

fn assert_chord_pauses_and_resumes(session: &impl Session) {
    wait_for("the chord to be bound", || check(session, "pause chord")["ok"] == true);
    session.press(PAUSE_CHORD);
    wait_for("the pause", || session.text("status").contains("is paused"));
    assert_eq!(session.reply("click Save -w Orders")["error"]["code"], "PAUSED");
    session.press(PAUSE_CHORD);
    wait_for("the end of the pause", || session.text("status").contains("is running"));
    assert!(session.events("save").is_empty());
}

pub fn the_background_needs_no_consent_and_input_is_asked_for_once<S: Session>() {
    let session = &S::start(&["us"]);
    session.launch_form("gtk3");
    let diary = Diary::open(session);
    for line in ["select Country Norway", "check Express"] {
        let acted = session.ok(line);
        assert_eq!([&acted["effect"], &acted["route"]], ["verified", "semantic"], "{line}");
    }
    assert_contains(hint(&session.fails("type Customer Ada", "NEEDS_FOREGROUND safe")), &["`offhand desktop start"]);
    assert!(diary.disturbances().is_empty());

    session.fails("key a --foreground --timeout 3", "TIMEOUT safe");
    wait_for("a question to take the focus", || !diary.has_focus());
    assert_eq!(session.ok("windows")["windows"].as_array().unwrap().len(), 2, "the agent could answer it");
    session.accept_shortcut();
    session.answer("desktop-portal Cancel");
    session.await_consent("has not allowed");
    session.fails("key a --foreground", "PERMISSION_DENIED never");
    assert_chord_pauses_and_resumes(session);

    session.reply("doctor --fix --timeout 5");
    session.answer(S::AGREE);
    session.await_consent("; allowed");
    session.ok("type Customer Ada --foreground");

    // Nobody answers from here on.
    session.ok("stop");
    assert_chord_pauses_and_resumes(session);
    session.ok("type Code 42 --foreground -w Orders");
    session.ok("click Save");
    let saved = session.once("save");
    assert_eq!([&saved["customer"], &saved["country"]], ["Ada", "Norway"]);
}

/// Works the form that was launched last.
fn work_form(session: &impl Session, name: &str) {
    session.ok(&format!("type Customer '{name}' --foreground"));
    session.ok("select Country Japan --foreground");
    session.ok("click Save --at 3,3 --foreground");
    let saved = session.once("save");
    assert_eq!([&saved["customer"], &saved["country"]], [name, "Japan"]);
}

/// The pointer is at the pixel that was named, which a toolkit may round up.
#[track_caller]
fn assert_pointer_is_exact(session: &impl Session) {
    session.ok("drag Pad --path '20,10 60,30' --foreground");
    let stroke = session.once("up")["stroke"].take();
    let end: &Value = stroke.as_array().unwrap().last().unwrap();
    assert!(matches!((end[0].as_i64(), end[1].as_i64()), (Some(60 | 61), Some(30 | 31))), "{stroke}");
}

pub fn keys_and_clicks_reach_each_toolkit_and_not_the_person<S: Session>() {
    let session = &S::start(&["us"]);
    let diary = session.consent();
    // Qt takes no character that the layout lacks.
    for (variable, toolkit, name) in [("", "gtk3", "Zoë 山田"), ("", "qt6", "Ada"), ("GDK_BACKEND=x11", "gtk3", "Zoë")]
    {
        session.ok(&format!("launch env -- {variable} {} log 3", app_path(&format!("orders-{toolkit}"))));
        work_form(session, name);
        assert_pointer_is_exact(session);
        session.ok("click Pad --at 5,5 --button right --foreground");
        session.ok("click Duplicate --foreground");
        session.once("duplicate");
        assert_unharmed(&diary);
        session.ok(&format!("quit orders-{toolkit} --force"));
        session.write("log", "");
    }

    session.launch_form("qt6");
    let refusal = session.reply("type PIN 山 --foreground")["error"].take();
    assert_contains(hint(&refusal), &["--paste"]);
    assert!(!refusal.to_string().contains('山'), "{refusal}");
    session.run("sh -c 'wl-copy theirs >/dev/null 2>&1'");
    session.ok("type Customer 山田 --paste --foreground");
    session.ok("click Save --foreground");
    assert_eq!(session.once("save")["customer"], "山田");
    assert_eq!(session.ok("clipboard get")["text"], "theirs");
}

pub fn keys_follow_the_persons_layout_and_caps_lock<S: Session>() {
    // GNOME adds the layout of the person's language, which here is the same as the last.
    let session = &S::start(&["fr", "ru", "us"]);
    let _diary = session.consent();
    session.launch_form("qt6");
    // Qt takes nothing that the layout lacks.
    let assert_typed = |words: &str, wanted: &str| {
        session.write("log", "");
        session.ok(&format!("type Customer {words} --foreground"));
        session.ok("click Save --foreground");
        assert_eq!(session.once("save")["customer"], wanted);
    };
    assert_typed("Aqé1", "Aqé1");
    session.switch_layout(2);
    assert_typed("Qa2", "Qa2");
    session.press(CAPS_LOCK);
    assert_typed("Ada3", "Ada3");
    session.switch_layout(1);
    assert_typed("Йод --append", "Ada3Йод");
    // An app would look the key up in the other two layouts, and where one has A the other has Q.
    session.fails("key ctrl+a --foreground", "ACTION_NOT_SUPPORTED never");
}
