//! Wine's own programs, which nobody wrote for these tests. Those of Windows differ, so its workflow leaves these out.

use crate::desk::{Desk, until};

#[test]
fn notepad_is_filled_and_saves() {
    let desk = Desk::new();
    std::fs::write(desk.path("note.txt"), "\u{feff}old").unwrap();
    desk.launch("notepad -- note.txt");
    desk.seat("front");
    desk.fails("type textbox: new", "INVALID_ARGS never");
    desk.verified("type textbox: '안녕하세요\n你好' --overwrite");
    desk.quietly("key ctrl+s");
    until("the saved file", || {
        std::fs::read_to_string(desk.path("note.txt")).ok().filter(|text| text == "\u{feff}안녕하세요\r\n你好")
    });
}

#[test]
fn winecfg_is_read_page_by_page() {
    let desk = Desk::new();
    desk.launch("winecfg");
    desk.seat("front");
    desk.shows(
        "snapshot",
        &[
            "tab \"Applications\" selected",
            "combobox \"Windows Version\" = \"Windows 10\"",
            "button \"Apply\" disabled",
        ],
    );
    desk.act("select tab:Drives");
    assert!(desk.ok("read table:")["text"].as_str().unwrap().contains("C:\t../drive_c"));
}

#[test]
fn regedit_is_read_in_both_sizes() {
    for program in [r"C:\windows\regedit.exe", r"C:\windows\syswow64\regedit.exe"] {
        let desk = Desk::new();
        // It opens where it was last left, and was never left in an orderly way.
        desk.launch(&format!("'{program}'"));
        desk.seat("front");
        for key in ["HKEY_CURRENT_USER", "'Control Panel'"] {
            desk.verified(&format!("do treeitem:{key} expand"));
        }
        desk.verified("select tree: Colors");
        let table = desk.ok("read table:");
        assert_eq!(table["header"], serde_json::json!(["Name", "Type", "Data"]), "{program}");
        assert!(table["text"].as_str().unwrap().contains("WindowText\tREG_SZ\t0 0 0"), "{program}: {table}");
    }
}
