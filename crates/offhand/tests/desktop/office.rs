//! LibreOffice Calc and Writer, judged by the files that they save.

use image::imageops;
use offhand_testkit::{PERSONS_COLOUR, StandIn, until};
use serde_json::json;

use crate::desk::Desk;
use crate::person::Person;

/// What LibreOffice draws with.
pub fn plugin() -> String {
    std::env::var("OFFHAND_TEST_OFFICE_PLUGIN").unwrap_or("gtk3".into())
}

/// Opens a flat XML file with this body, behind the person's window.
pub fn open(file: &str, kind: &str, body: &str) -> (Desk, Person) {
    open_styled(file, kind, "", body)
}

/// The same with these automatic styles.
pub fn open_styled(file: &str, kind: &str, styles: &str, body: &str) -> (Desk, Person) {
    let desk = Desk::attended();
    let spaces = ["office", "text", "table", "style", "datastyle"]
        .map(|name| format!("xmlns:{name}='urn:oasis:names:tc:opendocument:xmlns:{name}:1.0'"))
        .join(" ");
    let whole = format!(
        "<?xml version='1.0'?><office:document {spaces} office:version='1.3' office:mimetype=\"application/vnd.oasis.opendocument.{kind}\">\
         <office:automatic-styles>{styles}</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    );
    std::fs::write(desk.path(file), whole).unwrap();
    let plugin = plugin();
    // Listing a sheet's cells would take all memory, so a fault must not take the machine with it.
    desk.ok(&format!(
        "launch prlimit -- --as=4000000000 env SAL_USE_VCLPLUGIN={plugin} soffice --norestore --nologo {file}"
    ));
    desk.ok("wait document:");
    let person = Person::in_front(&desk);
    (desk, person)
}

#[track_caller]
pub fn verified(desk: &Desk, line: &str) {
    let done = desk.ok(line);
    assert_eq!(done["effect"], "verified", "{line}");
    assert_eq!(done["undisturbed"], true, "{line}");
}

pub fn saved(desk: &Desk, person: &Person, file: &str) -> String {
    desk.ok("key ctrl+s");
    let text = until("the file", || {
        std::fs::read_to_string(desk.path(file))
            .ok()
            .filter(|text| text.contains("generator") && text.trim_end().ends_with("document>"))
    });
    person.assert_in_place();
    text
}

#[test]
fn find_searches_all_of_a_sheets_data_and_says_how_far_that_goes() {
    let row = |number: usize| {
        let cell = |text: String| format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>");
        format!("<table:table-row>{}{}</table:table-row>", cell(format!("A-{number}")), cell(format!("Buyer {number}")))
    };
    let mut rows: String = (1..=400).rev().map(row).collect();
    rows += "<table:table-row><table:table-cell><text:p>Data</text:p></table:table-cell></table:table-row>";
    let (desk, _person) =
        open("a.fods", "spreadsheet", &format!("<table:table table:name='Stock'>{rows}</table:table>"));
    let found = desk.ok("find 'Buyer 39' --limit 2");
    assert_eq!((&found["total"], &found["range"], &found["complete"]), (&json!(11), &json!("A1:B401"), &json!(false)));
    assert_eq!((&found["elements"][0]["name"], &found["elements"][1]["name"]), (&json!("B362"), &json!("B2")));
    assert_eq!(desk.ok(&format!("read {}", found["elements"][0]["ref"]))["text"], "Buyer 39");
    // A menu has that name too.
    assert_eq!(desk.ok("find Data --role cell")["elements"][0]["name"], "A401");
}

#[test]
fn calc_is_read_and_gets_a_row_with_a_formula() {
    let text =
        |text: &str| format!("<table:table-cell office:value-type='string'><text:p>{text}</text:p></table:table-cell>");
    let row = |n: usize| {
        format!(
            "<table:table-row>{}<table:table-cell office:value-type='float' office:value='{n}'/></table:table-row>",
            text(&format!("Apple {n}"))
        )
    };
    let (desk, person) = open(
        "a.fods",
        "spreadsheet",
        &format!("<table:table table:name='Stock'>{}</table:table>", (1..=20).map(row).collect::<String>()),
    );
    assert!(desk.text("snapshot").contains("Apple 2 | 2\n"));
    assert_eq!(
        desk.ok("read table: --range A1:C20")["rows"],
        (1..=20).map(|n| json!([format!("Apple {n}"), n.to_string(), ""])).collect::<serde_json::Value>()
    );
    assert_eq!(desk.ok("read table:")["rows"].as_array().unwrap().len(), 20);
    assert_eq!(desk.ok("find 'Apple 17'")["elements"][0]["name"], "A17");
    assert_eq!(desk.text("snapshot --all").matches("menu \"File\"").count(), 1);
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", desk.ok("windows -w Calc")["windows"][0]["pid"])).unwrap();
    let peak: u64 = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(peak < 1_000_000, "LibreOffice grew to {peak} kB");

    for line in [
        "type cell:A21 'Apple 2'",
        "type cell:C21 =b20*2",
        "type cell:AB700 42.50",
        "type cell:D1 'Zoë\n山田'",
        "type cell:A1 ''",
    ] {
        verified(&desk, line);
    }
    assert_eq!(desk.ok("read '\"Apple 7\" > cell:[2]'")["text"], "7");
    verified(&desk, "type cell:C3 A9");
    desk.fails("read 'A9 > cell:[2]'", "AMBIGUOUS safe");
    assert_eq!(desk.ok("read '\"A9\" > cell:[2]'")["text"], "3");
    desk.ok("key delete enter --on cell:A5 --confirm");
    desk.ok("type cell:B21 '=SUM(B1:B20)'");
    assert_eq!(desk.ok("read table: --range A21:C21")["rows"], json!([["Apple 2", "210", "40"]]));
    assert_eq!(desk.ok("read table: --range C1:D1")["text"], "\tZoë\\n山田");
    let file = saved(&desk, &person, "a.fods");
    for part in ["of:=SUM([.B1:.B20])", "of:=[.B20]*2", "office:value=\"42.5\"", "<text:p>山田</text:p>"] {
        assert!(file.contains(part), "no {part}");
    }
    assert_eq!([1, 2, 5, 6].map(|n| file.matches(&format!(">Apple {n}<")).count()), [0, 2, 0, 1]);
    let (_, body) = file.split_once("<office:body>").unwrap();
    assert!(!body.contains("<text:s/>") && !body.contains("<text:p/></table:table-cell>"));
}

#[test]
fn writer_gets_a_heading_and_a_bold_word_and_reads_as_markdown() {
    let (desk, person) = open("a.fodt", "text", "<text:p>Old</text:p>");
    desk.fails("type document: new", "INVALID_ARGS never");
    verified(&desk, "type document: 'the report\nsome 🙂 teh bold words' --overwrite");
    verified(&desk, "select document: --text report --caret after");
    desk.ok("key ctrl+1");
    verified(&desk, "select document: --text bold");
    assert_eq!(desk.ok("read document: --selection")["text"], "bold");
    desk.ok("key ctrl+b");
    verified(&desk, "select document: --text words --caret before");
    verified(&desk, "type document: 'new ' --insert");
    verified(&desk, "select document: --text teh");
    verified(&desk, "type document: the --insert");
    assert_eq!(desk.ok("read document: --markdown")["text"], "# the report\n\nsome 🙂 the **bold** new words");
    let file = saved(&desk, &person, "a.fodt");
    assert!(
        file.contains(">the report</text:h>")
            && file.contains(">bold</text:span> new words")
            && file.contains("font-weight=\"bold\""),
        "{file}"
    );
}

#[test]
fn a_document_is_read_and_appended_to_beyond_what_is_in_view() {
    let lines: Vec<String> = (1..=400).map(|n| format!("This is paragraph number {n}.")).collect();
    let (desk, person) =
        open("a.fodt", "text", &lines.iter().map(|line| format!("<text:p>{line}</text:p>")).collect::<String>());
    assert_eq!(desk.ok("read document:")["text"], lines.join("\n"));
    assert!(desk.text("read document: --page 1").contains("page 1 of 2"));
    verified(&desk, "type document: '\nThe end' --append");
    let file = saved(&desk, &person, "a.fodt");
    assert!(file.find("number 400.<") < file.find(">The end<") && file.contains("number 1.<"));
}

#[test]
fn a_shot_of_calc_shows_an_open_validation_list_and_nothing_of_the_cover() {
    let body = "<table:content-validations><table:content-validation table:name='fruit' table:display-list='unsorted' \
        xmlns:of='urn:oasis:names:tc:opendocument:xmlns:of:1.2' table:base-cell-address='Stock.A1' \
        table:condition='of:cell-content-is-in-list(\"Apple\";\"Melon\";\"Quince\")'/></table:content-validations>\
        <table:table table:name='Stock'><table:table-row><table:table-cell table:content-validation-name='fruit'/>\
        </table:table-row></table:table>";
    let (desk, person) = open("a.fods", "spreadsheet", body);
    let shot = |file: &str| {
        desk.ok(&format!("shot -o {file} --max-size 4000"));
        image::open(desk.path(file)).unwrap().to_rgb8()
    };
    let closed = shot("closed.png");
    desk.ok("key alt+down");
    desk.ok("wait Quince");
    desk.ok("wait --stable");
    let tree = desk.ok("snapshot")["tree"].take();
    let place = |role: &str| {
        let bounds = &tree.as_array().unwrap().iter().find(|top| top["role"] == role).unwrap()["bounds"];
        ["x", "y", "width", "height"].map(|key| bounds[key].as_u64().unwrap() as u32)
    };
    let [left, top, ..] = place("window");
    let [x, y, width, height] = place("menu");
    let open = shot("open.png");
    assert!(open.pixels().all(|pixel| pixel.0 != PERSONS_COLOUR), "the cover is in the shot");
    for choice in 0..3 {
        let ink = |picture: &image::RgbImage| {
            let row =
                imageops::crop_imm(picture, x - left + 4, y - top + choice * height / 3 + 4, width - 8, height / 3 - 8);
            let row = row.to_image();
            100 * row.pixels().filter(|pixel| pixel.0.iter().all(|part| *part < 128)).count() / row.pixels().len()
        };
        assert!(ink(&closed) == 0 && (2..40).contains(&ink(&open)), "choice {choice} is {}% ink", ink(&open));
    }
    person.assert_in_place();
}
