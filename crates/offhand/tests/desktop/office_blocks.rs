//! Ranges, blocks, formulas, paragraphs and drop-downs in LibreOffice, behind the person's window.

use offhand_testkit::{assert_contains, message};
use serde_json::json;

use crate::office::{self, open, open_styled, saved, verified};

fn number(value: usize) -> String {
    format!("<table:table-cell office:value-type='float' office:value='{value}'/>")
}

#[test]
fn calc_takes_blocks_and_ranges_and_tells_formulas_and_formats() {
    let row = |n: usize| {
        let visibility = if n == 45 { "collapse" } else { "visible" };
        format!("<table:table-row table:visibility='{visibility}'>{}{}</table:table-row>", number(n), number(2 * n))
    };
    let merged = "<table:table-row><table:table-cell/><table:table-cell table:number-columns-spanned='2'/>\
                  <table:covered-table-cell/></table:table-row>";
    let rows =
        (1..=90).map(row).collect::<String>() + "<table:table-row><table:table-cell/></table:table-row>" + merged;
    let (desk, person) =
        open("a.fods", "spreadsheet", &format!("<table:table table:name='Stock'>{rows}</table:table>"));
    assert_contains(&desk.text("snapshot"), &["data in A1:B90"]);

    // From the third row on, several go in one burst. `Ink` must not be completed to `Ink pad`.
    let block = [["Ink pad", "1.5"], ["Ink", ""], ["", "3"], ["Pen, red", "=SUM(A1:A4)"], ["Nib", "5"], ["Pad", "6"]];
    let text = block.map(|row| row.join("\t")).join("\n");
    desk.ok(&format!("type cell:D2 '{text}'"));
    assert_eq!(desk.ok("read table: --range D2:E7 --formulas")["rows"], json!(block));
    desk.ok(&format!("type cell:G2 '{text}' --paste"));
    assert_eq!(desk.ok("read table: --range G2:H7 --formulas")["rows"], json!(block));

    let refused = desk.fails("type cell:A44 'x\ny\nz' --block", "NOT_ACTIONABLE safe");
    assert_contains(refused["hint"].as_str().unwrap(), &["hidden"]);
    assert_eq!(desk.ok("read table: --range A44:A47")["rows"], json!([["44"], ["45"], ["46"], ["47"]]));

    let refused = desk.fails("type cell:A91 'a\tb\tc\td\na\tb\tc\td\na\tb\tc\td'", "NOT_ACTIONABLE unsafe");
    assert_contains(message(&refused), &["B92 is merged", "1 rows went in"]);
    assert_eq!(desk.ok("read table: --range D92:E92")["rows"], json!([["", ""]]));

    desk.ok("clipboard set kept");
    verified(&desk, "select table: --range B1:B3");
    desk.ok("menu '* > Currency'");
    assert_eq!(desk.ok("read table: --range B3:B4 --shown")["rows"], json!([["$6.00"], ["8"]]));
    assert_eq!(desk.ok("clipboard get")["text"], "kept");
    assert_contains(
        &saved(&desk, &person, "a.fods"),
        &["of:=SUM([.A1:.A4])", "<text:p>Ink</text:p>", "<text:p>$6.00</text:p>"],
    );
}

#[test]
fn a_block_stops_at_the_dialog_that_refuses_a_cell_and_writes_nowhere_else() {
    let rule = "<table:content-validations><table:content-validation table:name='small' \
                table:condition='cell-content-is-whole-number() and cell-content()&lt;9'>\
                <table:error-message table:display='true' table:message-type='stop'/>\
                </table:content-validation></table:content-validations>";
    let row = format!(
        "<table:table-row>{}<table:table-cell/><table:table-cell table:content-validation-name='small'/></table:table-row>",
        number(7)
    );
    let body = format!("{rule}<table:table table:name='Stock'>{}</table:table>", row.repeat(12));
    let (desk, _person) = open("a.fods", "spreadsheet", &body);
    let lines: Vec<String> = (1..=8).map(|n| format!("Box of {n}\t{}", if n == 6 { 99 } else { n })).collect();
    let refused = desk.fails(&format!("type cell:B1 '{}'", lines.join("\n")), "MISMATCH unsafe");
    assert_contains(message(&refused), &["has answered with", "dialog"]);
    desk.ok("click 'dialog: > OK'");
    let rows = desk.ok("read table: --range A1:D12")["rows"].clone();
    for (index, row) in rows.as_array().unwrap().iter().enumerate() {
        assert_eq!((&row[0], &row[3]), (&json!("7"), &json!("")), "{rows}");
        assert!(row[1] == "" || row[1] == format!("Box of {}", index + 1), "{rows}");
    }
}

#[test]
fn an_amount_is_not_verified_by_its_number_alone_and_overwrite_takes_a_block() {
    let euros = "<datastyle:currency-style style:name='euros'><datastyle:number datastyle:decimal-places='2'/>\
                 <datastyle:currency-symbol datastyle:language='de' datastyle:country='DE'>€</datastyle:currency-symbol>\
                 </datastyle:currency-style>\
                 <style:style style:name='price' style:family='table-cell' style:data-style-name='euros'/>";
    let body = "<table:table table:name='Stock'><table:table-row>\
                <table:table-cell table:style-name='price' office:value-type='currency' office:value='1'/>\
                </table:table-row></table:table>";
    let (desk, _person) = open_styled("a.fods", "spreadsheet", euros, body);
    let typed = desk.ok("type cell:A1 $5");
    assert_eq!(desk.ok("read cell:A1 --shown")["rows"], json!([["5.00€"]]));
    // Where only a number changes, that may be a clock's doing.
    assert!(typed["effect"] == "changed" || typed["effect"] == "sent", "{typed}");

    verified(&desk, "type cell:B1 'a\tb' --overwrite");
    assert_eq!(desk.ok("read table: --range B1:C1")["rows"], json!([["a", "b"]]));
}

#[test]
fn writer_replaces_paragraphs_without_restyling_the_next_and_takes_an_option_of_a_drop_down() {
    let body = "<text:p>Draft</text:p><text:h text:outline-level='1'>Terms</text:h>\
                <text:p>One</text:p><text:p>Two</text:p><text:p>Three</text:p>";
    let (desk, person) = open("a.fodt", "text", body);
    verified(&desk, "type document: 'Both' --lines 3-4");
    verified(&desk, "type document: '' --lines 1");
    assert_eq!(desk.ok("read document: --lines 2-9")["text"], "Both\nThree");

    desk.ok("menu 'Format > Page Style'");
    // Later versions list the pages at the side.
    let is_tab = desk.text("snapshot").contains("tab \"Page\"");
    desk.ok(if is_tab { "select tab:Page" } else { "select listitem:Page" });
    // Only under Qt are its options known while its list is closed.
    let retry = if office::plugin() == "gtk3" { "unsafe" } else { "safe" };
    assert_contains(message(&desk.fails("select Format A99", &format!("NOT_FOUND {retry}"))), &["has no"]);
    desk.ok("select Format A5");
    desk.ok("click 'dialog:Page* > OK'");
    let text = saved(&desk, &person, "a.fodt");
    assert_contains(&text, &[">Terms</text:h>", ">Both</text:p>"]);
    assert!(text.contains("page-width=\"5.82") || text.contains("page-width=\"14.8"), "{text}");
    assert!(!text.contains(">Draft<") && !text.contains(">Two<"));
}
