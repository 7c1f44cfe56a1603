//! Apps of Debian 13, judged by the files that they leave. `scripts/test-current` runs these there.

use offhand_testkit::{StandIn, assert_contains, items, wait_for};

use crate::desk::Desk;
use crate::person::Person;

const TEXT: &str = "Zoë 山田 🙂";

fn launch(line: &str) -> (Desk, Person) {
    let desk = Desk::attended();
    desk.write("note.txt", "Dear ");
    for number in 1..=90 {
        desk.write(&format!("files/file {number}.txt"), number.to_string());
    }
    desk.ok(&format!("launch {line}"));
    let person = Person::aside(&desk);
    (desk, person)
}

#[track_caller]
fn await_text(desk: &Desk, file: &str, wanted: &str) {
    wait_for(file, || std::fs::read_to_string(desk.path(file)).is_ok_and(|text| text.trim_end() == wanted));
}

#[test]
fn text_editor_saves_by_its_menu_and_by_the_portals_file_chooser() {
    let (desk, person) = launch("gnome-text-editor -- note.txt");
    desk.set_profile(r#"{"allow": ["gnome-text-editor"]}"#);
    assert_eq!(desk.ok(&format!("type textbox: '{TEXT}' --append"))["effect"], "verified");
    desk.ok("menu 'Main Menu > Save'");
    await_text(&desk, "note.txt", &format!("Dear {TEXT}"));

    desk.ok("menu 'Main Menu > Save As'");
    desk.ok("wait textbox:Name");
    desk.ok("type textbox:Name copy.txt");
    desk.ok("click button:Save");
    await_text(&desk, "copy.txt", &format!("Dear {TEXT}"));
    person.assert_in_place();
}

#[test]
fn files_lists_all_icons_and_renames_one_that_is_out_of_view() {
    let (desk, person) = launch("nautilus -- files");
    desk.ok("wait 'file 1.txt'");
    let all = desk.ok("read 'Content View'");
    assert_eq!(all["exact"], true);
    let names: Vec<&str> = items(&all["rows"]).iter().map(|row| row[0].as_str().unwrap()).collect();
    assert_eq!(names, (1..=90).map(|number| format!("file {number}.txt")).collect::<Vec<_>>());

    assert_eq!(desk.ok("select 'Content View' 'file 77.txt'")["effect"], "verified");
    desk.ok("key F2");
    desk.ok("type 'New Filename' renamed.txt");
    desk.ok("click button:Rename");
    await_text(&desk, "files/renamed.txt", "77");
    person.assert_in_place();
}

#[test]
fn dolphin_lists_all_icons_and_renames_one() {
    let (desk, person) = launch("dolphin -- files");
    desk.ok("wait 'file 1.txt'");
    assert_eq!(items(&desk.ok("read list:files")["rows"]).len(), 90);

    assert_eq!(desk.ok("select list:files 'file 77.txt'")["effect"], "verified");
    // Its editor is in no tree.
    desk.ok("key F2 n e w Enter");
    await_text(&desk, "files/new.txt", "77");
    person.assert_in_place();
}

#[test]
fn kate_saves_text_under_a_new_name() {
    let (desk, person) = launch("kate -- note.txt");
    assert_eq!(desk.ok(&format!("type textbox:note.txt '{TEXT}' --append"))["effect"], "verified");
    desk.ok("menu 'File > Save As'");
    desk.ok("type 'File name' copy.txt");
    desk.ok("click 'dialog: > Save'");
    await_text(&desk, "copy.txt", &format!("Dear {TEXT}"));
    person.assert_in_place();
}

#[test]
fn gimp_exports_a_new_image() {
    let (desk, _person) = launch("gimp --timeout 200s");
    desk.ok("click button:Close");
    assert_contains(&desk.text("find Repeat"), &["combobox \"Repeat\" = \"None (extend)\""]);
    desk.ok("menu 'File > New'");
    desk.ok("fill Width 64 Height 48");
    desk.ok("click OK");
    desk.ok("menu 'File > Export As'");
    desk.ok("type textbox:Name new.png");
    desk.ok("click button:Export");
    desk.ok("click button:Export -w 'Export Image as PNG'");
    wait_for("the picture", || image::image_dimensions(desk.path("new.png")).is_ok_and(|size| size == (64, 48)));
}
