//! Flatpak apps, built here. Their runtime is a few links to this system's own files.

use std::os::unix::fs::{PermissionsExt, symlink};

use offhand_testkit::wait_for;
use serde_json::Value;

use crate::desk::{Desk, app_path, is_running};

const RUNTIME: &str = "org.example.Platform";
const BOOKINGS: &str = "org.example.Bookings";
const DECISIONS: &str = "org.example.Decisions";

fn architecture(desk: &Desk) -> String {
    desk.run("flatpak --default-arch").trim().to_owned()
}

fn install_runtime(desk: &Desk) {
    desk.write("runtime/metadata", format!("[Runtime]\nname={RUNTIME}\n"));
    for folder in ["runtime/files", "runtime/usr/bin", "runtime/usr/etc"] {
        std::fs::create_dir_all(desk.path(folder)).unwrap();
    }
    for path in ["lib", "lib64", "share", "bin/python3", "bin/sh"] {
        symlink(format!("/run/host/usr/{path}"), desk.path(&format!("runtime/usr/{path}"))).unwrap();
    }
    // Flatpak runs it in a sandbox that has nothing of this system.
    std::fs::copy("/sbin/ldconfig", desk.path("runtime/usr/bin/ldconfig")).unwrap();
    desk.run("flatpak build-export --runtime repo runtime");
    desk.run(&format!("flatpak install --user --noninteractive ./repo {RUNTIME}"));
}

/// Installs a program as `main`, which is then what any of these apps is called. It may write to the folder `shared`.
fn install(desk: &Desk, id: &str, program: &str, other_files: &[&str]) {
    let runtime = format!("{RUNTIME}/{}/master", architecture(desk));
    desk.write(&format!("{id}/metadata"), format!("[Application]\nname={id}\nruntime={runtime}\n"));
    let main = format!("{id}/files/bin/main");
    desk.write(&main, program);
    std::fs::set_permissions(desk.path(&main), PermissionsExt::from_mode(0o755)).unwrap();
    for file in other_files {
        desk.write(&format!("{id}/files/{file}"), "");
    }
    let name = id.rsplit('.').next().unwrap();
    let entry = format!("[Desktop Entry]\nType=Application\nName={name}\nExec=main %U\n");
    desk.write(&format!("{id}/files/share/applications/{id}.desktop"), entry);
    std::fs::create_dir_all(desk.path("shared")).unwrap();
    let rights = format!("--socket=x11 --filesystem=host-os:ro --filesystem={}", desk.path("shared").display());
    desk.run(&format!("flatpak build-finish --command=main {rights} {id}"));
    desk.run(&format!("flatpak build-export repo {id}"));
    desk.run(&format!("flatpak install --user --noninteractive --no-deps ./repo {id}"));
}

fn launch(desk: &Desk, id: &str) -> Value {
    desk.ok(&format!("launch {id} -- {}", desk.path(&format!("shared/{id}.log")).display()))
}

#[test]
fn each_app_is_known_by_its_id_has_its_own_tree_and_is_ended_itself() {
    let desk = Desk::private();
    install_runtime(&desk);
    for (id, app) in [(BOOKINGS, "bookings"), (DECISIONS, "decisions")] {
        install(&desk, id, &std::fs::read_to_string(app_path(app)).unwrap(), &[]);
    }
    let decisions = launch(&desk, DECISIONS)["window"].take();
    let bookings = launch(&desk, BOOKINGS)["window"].take();
    assert_eq!([&bookings["app"], &bookings["package"]], ["main", BOOKINGS]);
    desk.shows("apps", &[BOOKINGS, DECISIONS]);
    desk.fails("quit main", "AMBIGUOUS safe");
    desk.ok(&format!("wait Housekeeping --app {DECISIONS}"));

    desk.ok(&format!("type Customer Ada --app {BOOKINGS}"));
    desk.ok("key ctrl+a ctrl+c --on Customer");
    wait_for("the copy", || desk.reply("clipboard get")["data"]["text"] == "Ada");
    desk.set_profile(r#"{"deny": ["org.example.Book*"]}"#);
    desk.fails("clipboard get", "POLICY_DENIED never");
    desk.fails(&format!("launch {BOOKINGS}"), "POLICY_DENIED never");

    desk.set_profile(&format!(r#"{{"allow": ["{BOOKINGS}"]}}"#));
    assert!(!desk.text("windows").contains(DECISIONS));
    let tree = desk.text("snapshot --all --app main");
    assert!(tree.contains("Customer") && !tree.contains("Housekeeping"), "{tree}");
    desk.ok(&format!("quit {BOOKINGS} --force --confirm"));
    wait_for("the app to end", || !is_running(&bookings["pid"]));
    assert!(is_running(&decisions["pid"]));
}

#[test]
fn an_electron_app_gets_its_switch_and_a_profile_that_it_can_write_to() {
    let desk = Desk::private();
    install_runtime(&desk);
    let script = "#!/bin/sh\n: > \"${2#*=}/written\" && echo \"$1 ${ELECTRON_RUN_AS_NODE-unset}\" > \"$3\"\nexit 1\n";
    install(&desk, "org.example.Chat", script, &["lib/chat/resources.pak"]);
    let profiles = format!("{}/profiles", desk.env["OFFHAND_DESKTOP_MARKER"]);
    let location = desk.run("flatpak info --show-location org.example.Chat");
    let installation = location.split("/app/").next().unwrap();
    // Its desktop entry, and the script that some systems have on the path.
    for program in ["Chat".to_owned(), format!("{installation}/exports/bin/org.example.Chat")] {
        let line = format!("launch {program} -- {}", desk.path("shared/arguments").display());
        desk.offhand(&line).env("ELECTRON_RUN_AS_NODE", "1").output().unwrap();
        assert_eq!(desk.read("shared/arguments"), "--force-renderer-accessibility unset\n", "{program}");
        std::fs::remove_file(desk.path("shared/arguments")).unwrap();
        std::fs::remove_file(format!("{profiles}/org.example.Chat/written")).unwrap();
    }
}
