//! Native Wayland apps on sway and GNOME Shell.

use offhand_testkit::{McpServer, PERSONS_COLOUR, Seat, StandIn, assert_contains, hint, until, wait_for};
use serde_json::{Value, json};

use crate::compositor::{self, Diary, on_sway};
use crate::desk::{Desk, Form, OFFHAND, app_path};
use crate::person::Person;

/// GTK 4 works its menus and lists only in the foreground here, so it is not held to the rest of the contract.
#[test]
fn the_pointer_hits_a_moved_gtk4_window_and_never_its_cover() {
    on_sway(|| offhand_testkit::contract::the_pointer_hits_a_moved_window_and_never_its_cover::<Desk>("gtk4"));
}

fn on_sway_with(config: &str, toolkit: &str) -> Form {
    Form::launch(compositor::sway(Desk::attended(), config), toolkit, 3, Seat::Aside)
}

/// The shot of the form, which has to be whole, and to hold nothing of the person's window or of the overlay.
#[track_caller]
pub fn assert_shot_is_the_form(desk: &Desk) {
    const OVERLAY: [u8; 3] = [0x1f, 0x24, 0x2c];
    desk.ok("shot -o form.png --max-size 4000");
    let picture = image::open(desk.path("form.png")).unwrap().to_rgb8();
    assert!(picture.pixels().all(|pixel| pixel.0 != PERSONS_COLOUR), "the person's window is in the shot");
    assert!(picture.pixels().filter(|pixel| pixel.0 == OVERLAY).count() < 100, "the overlay is in the shot");
    let light = picture.pixels().filter(|pixel| pixel.0.iter().all(|part| *part > 200)).count();
    assert!((80..100).contains(&(100 * light / picture.pixels().len())), "the shot is not of a form with text");
    // An empty field is white, and what is around it is not.
    let field = desk.ok("find PIN --role textbox")["elements"][0]["bounds"].take();
    let [x, y, width, height] = ["x", "y", "width", "height"].map(|side| field[side].as_u64().unwrap() as u32);
    let is_white = |y| picture.get_pixel(x + width / 2, y).0.iter().all(|part| *part > 248);
    assert_eq!([y - 2, y + 5, y + height - 6, y + height + 1].map(is_white), [false, true, true, false]);
}

fn screen(desk: &Desk) -> image::RgbImage {
    desk.run("grim screen.png");
    image::open(desk.path("screen.png")).unwrap().to_rgb8()
}

pub fn check(desk: &Desk, name: &str) -> Value {
    desk.ok("doctor")["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap().clone()
}

#[test]
fn a_shot_holds_nothing_of_the_overlay_or_of_a_hidden_window() {
    for toolkit in ["gtk3", "qt6"] {
        let form = on_sway_with("xwayland disable", toolkit);
        let desk = &form.desk;
        desk.set_profile(r#"{"overlay": "always", "deny": ["diary"]}"#);
        // Under the overlay's feed.
        form.person.move_app(770, 400);
        form.verified("type Quantity 2");
        wait_for("the feed to show", || screen(desk).get_pixel(1102, 936).0 == [0x1f, 0x24, 0x2c]);
        assert_shot_is_the_form(desk);

        form.person.move_app(900, 400);
        assert_contains(hint(&desk.fails("shot", "ACTION_NOT_SUPPORTED never")), &["private desktop"]);
        assert_eq!(desk.ok("window w1 move 100,100")["effect"], "verified");
        desk.fails("window w1 maximize", "ACTION_NOT_SUPPORTED never");
    }
}

#[test]
fn no_shot_is_taken_of_a_window_through_which_a_hidden_one_could_show() {
    let desk = compositor::sway(Desk::attended(), "xwayland disable");
    let diary = Diary::at(&desk, (300, 300), (160, 140));
    let form = desk.ok(&format!("launch {} -- log 3", app_path("orders-gtk3")))["window"]["id"].take();
    diary.move_app(100, 100);
    desk.ok(&format!("window {form} focus --foreground"));
    desk.ok("shot -o allowed.png");

    desk.set_profile(r#"{"deny": ["diary"]}"#);
    let refusal = desk.fails("shot", "ACTION_NOT_SUPPORTED never");
    assert!(!refusal.to_string().to_lowercase().contains("diary"), "{refusal}");
    diary.move_app(600, 100);
    assert_shot_is_the_form(&desk);
}

#[test]
fn the_first_key_and_any_text_arrive_and_none_reaches_the_person() {
    let form = on_sway_with("xwayland disable", "gtk3");
    let desk = &form.desk;
    let text = "aŻółć@{👩‍👧".chars().chain(('一'..).take(20)).collect::<String>();
    // The seat has had no keyboard so far.
    let keys: Vec<String> = text.chars().map(|c| format!("'{c}'")).collect();
    assert_eq!(form.act(&format!("key {} --on Customer", keys.join(" ")))["route"], "foreground");

    // A menu that opens in the background pins the keyboard to the person's window.
    desk.fails("click File", "NEEDS_FOREGROUND safe");
    desk.ok("do File click");
    form.act("key ctrl+g");
    form.once("shortcut");

    desk.ok("click File --foreground");
    desk.ok("click Export --at 4,4 --foreground");
    form.once("export");
    form.person.assert_in_place();
    desk.ok("click Pad --at 5,5 --button right --foreground");
    desk.ok("click Duplicate");
    form.once("duplicate");
    form.person.assert_in_place();
    assert!(!form.person.disturbances().contains(&"key"));

    desk.ok("key shift --down --foreground");
    desk.ok("click Pad --at 5,5 --foreground");
    desk.ok("key shift --up --foreground");
    assert_eq!(form.once("down")["shift"], true);
    form.person.assert_in_place();
    form.person.disturbances();

    desk.ok("clipboard set 山田");
    assert_eq!(desk.run("wl-paste -n"), "山田");
    desk.spawn(desk.command("wl-copy").args(["--foreground", "theirs"]));
    wait_for("the person to have copied", || desk.reply("clipboard get")["data"]["text"] == "theirs");
    form.act("type Notes pasted --paste --foreground");
    assert_eq!(desk.run("wl-paste -n"), "theirs");
    let saved = form.save();
    assert_eq!(saved["customer"], json!(text));
    assert_eq!(saved["notes"], "pasted");
}

#[test]
fn the_pointer_hits_on_a_turned_and_scaled_monitor_and_goes_back() {
    let config = "xwayland disable\noutput * resolution 2000x3200 transform 90 scale 2\nfocus_follows_mouse yes";
    let form = on_sway_with(config, "gtk3");
    let Person::Wayland(diary) = &form.person else { unreachable!() };
    form.run("swaymsg seat - cursor set 1500 900");
    form.act("click 'Shipping > Edit' --at 8,8");
    assert_eq!(form.once("edit")["address"], "Shipping");
    assert_eq!(diary.entries().iter().rfind(|entry| entry["event"] == "pointer").unwrap()["at"], json!([80, 80]));
    assert_eq!(form.ok("displays")["displays"][0]["bounds"], json!({"x": 0, "y": 0, "width": 3200, "height": 2000}));
    form.act("drag Pad --path '20,20 60,40'");
    assert_eq!(form.once("up")["stroke"].as_array().unwrap().last(), Some(&json!([30, 20])));
    assert_shot_is_the_form(&form.desk);
}

#[test]
fn x11_and_wayland_apps_share_one_service_and_a_private_desktop_keeps_its_own() {
    // Xwayland lets in only the user that it runs as.
    let form = on_sway_with("xwayland force\nexec xhost +si:localuser:root && touch let-in", "qt6");
    let desk = &form.desk;
    wait_for("Xwayland to let the tests in", || desk.path("sway/let-in").exists());
    form.person.move_app(20, 20);
    let launched = desk.ok(&format!("launch env -- GDK_BACKEND=x11 {} x11.log 2", app_path("orders-gtk3")));
    assert!(desk.run("xlsclients").contains("orders-gtk3"), "{launched}");
    form.person.assert_in_place();
    form.person.disturbances();
    form.act("key Ж é --on Code");
    form.act("click Save --at 6,6");
    desk.ok("wait Code --value Жé");
    desk.awaited("x11.log", "save");

    let windows = |unset: &[&str], set: &[(&str, &str)]| {
        let mut command = desk.offhand("--json windows");
        for name in unset {
            command.env_remove(name);
        }
        serde_json::from_slice::<Value>(&command.envs(set.iter().copied()).output().unwrap().stdout).unwrap()
    };
    let all = windows(&[], &[]);
    let sockets = desk.path("sway");
    assert_eq!(all["data"]["windows"].as_array().unwrap().len(), 3, "{all}");
    let sockets = ("XDG_RUNTIME_DIR", sockets.to_str().unwrap());
    assert_eq!(windows(&["DISPLAY"], &[("XDG_SESSION_TYPE", "x11")]), all);
    assert_eq!(windows(&["DISPLAY", "WAYLAND_DISPLAY"], &[sockets]), all);
    assert_eq!(windows(&[], &[sockets, ("WAYLAND_DISPLAY", "wayland-9")]), all);

    let mut stripped = desk.command("sh");
    stripped.env_remove("DISPLAY").args(["-c", "env -i OFFHAND_HOME=\"$OFFHAND_HOME\" \"$0\" mcp; exit", OFFHAND]);
    let mut server = McpServer::start(stripped).open("2025-11-25", json!({}));
    assert!(server.call("windows", json!({})).to_string().contains("Diary"));

    // The script also asks as a client would that has kept the person's compositor, as under xvfb-run.
    let script = format!(
        "\"$0\" --timeout 60 launch {} -- private.log >/dev/null && WAYLAND_DISPLAY=$1 env -u OFFHAND_DESKTOP \"$0\" windows",
        app_path("orders-gtk3")
    );
    let mut private = desk.offhand("desktop run -- sh -c");
    let listed =
        private.args([&script, OFFHAND, &desk.env["WAYLAND_DISPLAY"]]).env("GDK_BACKEND", "wayland").output().unwrap();
    let listed = String::from_utf8(listed.stdout).unwrap();
    assert!(listed.lines().count() == 1 && listed.contains("orders-gtk3"), "{listed}");
    assert!(form.person.disturbances().is_empty());
}

#[test]
fn the_focus_stays_with_a_gtk4_popover_until_it_has_closed() {
    let form = on_sway_with("xwayland disable", "gtk4");
    form.act("select Country Norway --foreground");
    assert_eq!(form.once("country")["country"], "Norway");
    form.act("menu 'File > Export' --foreground");
    form.once("export");
}

#[test]
fn only_the_person_answers_a_prompt_on_the_layer_shell() {
    let form = on_sway_with("xwayland disable", "gtk3");
    let desk = &form.desk;
    // This also gives the seat a pointer, for the person.
    form.act("click 'Billing > Edit' --at 4,4");
    desk.set_profile(r#"{"approval": "person", "confirm_labels": ["save"], "overlay": "off"}"#);
    let mut asking = desk.offhand("click Save --timeout 60s").stdout(std::process::Stdio::null()).spawn().unwrap();
    let approve = || {
        screen(desk)
            .enumerate_pixels()
            .find(|(x, y, pixel)| *x > 900 && *y < 400 && pixel.0 == [0x2f, 0x81, 0xf7])
            .map(|(x, y, _)| (x, y))
    };
    let (x, y) = until("the prompt to show", approve);
    desk.fails("click 'Shipping > Edit' --at 4,4 --foreground", "ACTION_NOT_SUPPORTED never");
    desk.fails("shot", "NOT_ACTIONABLE safe");
    until("the person's click to count", || {
        desk.run(&format!(
            "swaymsg 'seat - cursor set {} {}; seat - cursor press button1; seat - cursor release button1'",
            x + 20,
            y + 10
        ));
        asking.try_wait().unwrap()
    });
    assert!(asking.wait().unwrap().success());
    form.once("save");
    form.once("edit");
}

#[test]
fn a_compositor_that_tells_no_positions_takes_keys_and_refuses_the_pointer() {
    let desk = compositor::sway(Desk::attended(), "xwayland disable");
    // Without its own socket, sway is any wlroots compositor.
    std::fs::remove_file(&desk.env["SWAYSOCK"]).unwrap();
    let diary = Diary::open(&desk);
    desk.ok(&format!("launch {} -- log 2", app_path("orders-gtk3")));
    assert_eq!(desk.ok("check Express")["undisturbed"], true);
    desk.ok("key é --on Code --foreground");
    desk.ok("wait Code --value é");
    for line in ["click Save --at 4,4 --foreground", "shot", "window w1 move 0,0"] {
        assert!(desk.fails(line, "ACTION_NOT_SUPPORTED never").to_string().contains("private desktop"), "{line}");
    }
    desk.ok("click 'Delete all' --confirm");
    desk.fails("click Save --timeout 1", "NOT_ACTIONABLE safe");
    desk.ok("click No");
    assert_eq!(check(&desk, "places of windows")["ok"], false);
    assert_eq!(desk.ok("quit orders-gtk3")["effect"], "verified");
    wait_for("the person to have the focus", || diary.has_focus());
    assert!(!diary.disturbances().contains(&"key") && desk.logged("log").iter().all(|entry| entry["event"] != "save"));
}

/// Runs a line while the person answers the question that it brings up.
pub fn answering(desk: &Desk, line: &str, answer: &str) -> Value {
    std::thread::scope(|scope| {
        scope.spawn(|| desk.run(&format!("{} {answer}", app_path("answer"))));
        desk.reply(line)
    })
}

fn get_consent_for_input(desk: &Desk) {
    desk.fails("key a --foreground --timeout 3", "TIMEOUT safe");
    assert!(!desk.text("windows").contains("portal"), "the agent could answer the question");
    assert_eq!(answering(desk, "key a --foreground", "portal Cancel")["error"]["code"], "PERMISSION_DENIED");
    desk.fails("key a --foreground", "PERMISSION_DENIED never");
    answering(desk, "doctor --fix", "portal 'Allow remote interaction' Share");
    assert!(check(desk, "keyboard and pointer")["detail"].as_str().unwrap().ends_with("allowed"));
    wait_for("the person to be back", || desk.text("windows -w Diary").contains("active"));
}

fn type_and_click_through_the_portal(desk: &Desk, diary: &Diary) {
    desk.ok("type Customer 'Zoë 山田' --foreground");
    desk.ok("key x Y é 山 --on Code --foreground");
    desk.ok("wait Code --value xYé山");
    assert_eq!(desk.ok("click 'Shipping > Edit' --at 3,3 --foreground")["undisturbed"], false);
    assert_eq!(desk.awaited("log", "edit")["address"], "Shipping");
    wait_for("the person to have the focus", || diary.has_focus());
    let seen = diary.entries();
    let is_input = |entry: &Value| entry["event"] == "click" || entry["event"] == "key";
    // Alt moves the focus, and the Shift that wakes the portal's keyboard arrives if the app is quick.
    let is_known = |entry: &Value| entry["name"] == "Alt_L" || entry["name"] == "Shift_L";
    assert!(seen.iter().all(|entry| !is_input(entry) || is_known(entry)), "{}", json!(seen));
}

fn get_consent_for_shots(desk: &Desk) {
    desk.ok("window w1 focus --foreground");
    desk.fails("shot --timeout 3", "TIMEOUT safe");
    // Escape would answer the shell's question.
    desk.fails("key esc --foreground --timeout 2", "TIMEOUT safe");
    desk.run(&format!("{} gnome-shell Allow", app_path("answer")));
    until("the first shot to be over", || desk.reply("shot")["ok"].as_bool().filter(|ok| *ok));
    assert_shot_is_the_form(desk);
    assert!(
        std::fs::read_dir(desk.path("")).unwrap().all(|file| !file
            .unwrap()
            .file_name()
            .to_str()
            .unwrap()
            .starts_with("Screenshot"))
    );
}

fn work_qt_and_x11_apps(desk: &Desk) {
    // Qt takes no character by its number, and its frame is the toolkit's own.
    desk.ok(&format!("launch {} -- qt.log 3", app_path("orders-qt6")));
    desk.fails("shot", "ACTION_NOT_SUPPORTED never");
    desk.fails("key 山 --on Code --foreground", "ACTION_NOT_SUPPORTED never");
    desk.ok("click 'Billing > Edit' --at 3,3 --foreground");
    assert_eq!(desk.awaited("qt.log", "edit")["address"], "Billing");

    desk.ok(&format!("launch env -- GDK_BACKEND=x11 {} x11.log 3", app_path("orders-gtk3")));
    desk.ok("click 'Billing > Edit' --at 3,3 --foreground");
    assert_eq!(desk.awaited("x11.log", "edit")["address"], "Billing");
    desk.ok("key é --on Code --foreground");
    desk.ok("wait Code --value é");
}

#[test]
fn gnome_is_read_without_consent_and_worked_through_its_portals() {
    let desk = &compositor::gnome();
    desk.ok(&format!("launch {} -- log 3", app_path("orders-gtk3")));
    let diary = Diary::open(desk);
    assert!(desk.text("snapshot").contains("table \"Open orders\" 3 rows"));
    for line in ["select Country Norway", "check Express"] {
        let acted = desk.ok(line);
        assert_eq!(acted["effect"], "verified", "{line}");
        assert_eq!(acted["route"], "semantic", "{line}");
    }
    desk.fails("type Customer Ada", "NEEDS_FOREGROUND safe");
    assert!(diary.disturbances().is_empty());
    assert!(check(desk, "pause chord")["fix"].as_str().unwrap().contains("`offhand pause`"));

    get_consent_for_input(desk);
    type_and_click_through_the_portal(desk, &diary);
    get_consent_for_shots(desk);
    desk.ok("click Save");
    let saved = desk.awaited("log", "save");
    assert_eq!(saved["customer"], "Zoë 山田");
    assert_eq!(saved["country"], "Norway");
    work_qt_and_x11_apps(desk);

    // No key may reach the shell's own dialogs.
    desk.ok("window w1 focus --foreground");
    desk.ok("key alt+f2 --foreground -w w1");
    wait_for("the shell's dialog to open", || !desk.text("windows -w w1").contains("active"));
    desk.fails("key a --foreground", "NOT_ACTIONABLE safe");
}
