//! A form driven by its pixels alone.

use serde_json::json;

use crate::desk::Desk;

#[test]
fn a_form_is_filled_and_saved_by_refs_from_its_pixels() {
    let desk = Desk::beside("orders-win32");
    let models =
        std::env::var_os("OFFHAND_TEST_MODELS").expect("OFFHAND_TEST_MODELS names the folder of the OCR models");
    std::fs::create_dir(desk.path(r"home\models")).unwrap();
    for model in std::fs::read_dir(models).unwrap().map(Result::unwrap) {
        std::fs::copy(model.path(), desk.path(r"home\models").join(model.file_name())).unwrap();
    }
    let seen = |name: &str| desk.find(&format!("'{name}' --source pixels"));
    assert_eq!(desk.act(&format!("type {} Ada --foreground", seen("Customer")))["effect"], "changed");
    assert_eq!(desk.act(&format!("check {} --foreground", seen("Express")))["target"]["source"], "pixels");
    desk.fails(&format!("click {}", seen("Delete all")), "NEEDS_CONFIRMATION never");
    desk.act(&format!("click {} --foreground", seen("Save")));
    let saved = desk.once("save");
    assert_eq!((&saved["customer"], &saved["express"]), (&json!("Ada"), &json!(true)));
}
