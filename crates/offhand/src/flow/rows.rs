//! The rows that a flow runs for: CSV as spreadsheets save it.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use offhand_core::{Error, Result, quote};

use super::key;
use crate::files;

const MOST_BYTES: usize = 64 << 20;
const MOST_ROWS: usize = 100_000;
/// The header may follow a title, and has to be among this many first rows.
const HEADER_WITHIN: usize = 20;
/// A last record that an unclosed quote would swallow. No text holds it.
const END: &str = "\0";

pub(super) struct Rows {
    pub header: Vec<String>,
    /// Each as long as the header.
    pub rows: Vec<Vec<String>>,
    pub separator: u8,
    /// What was assumed in reading them.
    pub note: Option<String>,
}

/// Excel's plain CSV is in the system's code page, which the file does not name.
fn decode(bytes: &[u8], named: Option<&str>) -> Result<(String, Option<String>)> {
    let unknown = |name: &str| Error::invalid(format!("{} is no encoding", quote(name)), "name one like windows-1250");
    let named = named.map(|name| Encoding::for_label(name.as_bytes()).ok_or_else(|| unknown(name))).transpose()?;
    let refuse = |what: String, example: &str| {
        Error::invalid(what, format!("save it as CSV UTF-8, or name its encoding, as in --encoding {example}"))
    };
    let (text, used, broken) = named.unwrap_or(UTF_8).decode(bytes);
    if text.contains('\0') {
        return Err(refuse("it has NUL bytes, as a workbook has, or UTF-16 without its mark".into(), "utf-16le"));
    }
    if !broken {
        return Ok((text.into(), None));
    }
    if named.is_some() || Encoding::for_bom(bytes).is_some() {
        return Err(refuse(format!("it is not {}", used.name()), "windows-1252"));
    }
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let (likely, western) = (detector.guess(None, chardetng::Utf8Detection::Deny), WINDOWS_1252.decode(bytes).0);
    // Any other guess is too unsure to type its result into an app.
    if likely.decode(bytes).0 == western && !text.contains(|c: char| !c.is_ascii() && c != char::REPLACEMENT_CHARACTER)
    {
        return Ok((western.into(), Some("the rows are not UTF-8, and were read as Windows-1252".into())));
    }
    Err(refuse("it is not UTF-8".into(), &likely.name().to_lowercase()))
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = (u64, Vec<String>)> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    reader.into_records().flatten().filter(|record| record.iter().any(|cell| !cell.trim().is_empty())).map(|record| {
        // A record begins before the empty lines that precede it.
        let (line, byte) = record.position().map_or((0, 0), |at| (at.line(), at.byte() as usize));
        let skipped =
            text.as_bytes()[byte..].iter().take_while(|byte| b"\r\n".contains(byte)).filter(|byte| **byte == b'\n');
        (line + skipped.count() as u64, record.iter().map(String::from).collect())
    })
}

/// The first row that has the most of these names, and how many it has.
fn find_header(text: &str, separator: u8, names: &[String]) -> Option<(usize, usize, Vec<String>)> {
    let has = |row: &[String]| names.iter().filter(|name| row.iter().any(|cell| key(cell) == key(name))).count();
    let first = records(text, separator).take(HEADER_WITHIN).filter(|(_, row)| row != &[END]).enumerate();
    first.map(|(index, (_, row))| (has(&row), index, row)).min_by_key(|(count, ..)| std::cmp::Reverse(*count))
}

/// Refuses a row of units under the header and one of totals at the end, which would be typed into the app.
fn check_all_are_data(rows: &[Vec<String>]) -> Result<()> {
    let filled = |row: &[String]| {
        row.iter().map(|cell| cell.trim().to_owned()).filter(|cell| !cell.is_empty()).collect::<Vec<_>>()
    };
    let is_unit = |cell: &String| cell == "-" || cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    let is_total = |cell: &String| ["total", "totals", "grand_total", "sum"].contains(&key(cell).as_str());
    let (row, kind) = match rows {
        [first, second, ..] if filled(first).iter().all(is_unit) && !filled(second).iter().all(is_unit) => (1, "units"),
        [_, .., last] if filled(last).len() < last.len() && filled(last).first().is_some_and(is_total) => {
            (rows.len(), "totals")
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(
        format!("row {row} looks like {kind}, and not like data"),
        "delete it, or if it is data move it",
    ))
}

fn table(text: &str, separator: u8, after: usize, mut header: Vec<String>) -> Result<Rows> {
    let (written, mut rows) = (header.clone(), Vec::new());
    // With a space after each separator, the header has them too.
    let padded = header.len() > 1 && header[1..].iter().all(|name| name.starts_with(' '));
    header.iter_mut().for_each(|name| *name = name.trim().to_owned());
    let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    for (line, mut row) in records(text, separator).skip(after + 1).filter(|(_, row)| *row != written) {
        if row == [END] {
            header.truncate(named);
            check_all_are_data(&rows)?;
            return Ok(Rows { header, rows, separator, note: None });
        }
        if row.last().is_some_and(|cell| cell.ends_with(END)) {
            return Err(Error::invalid(
                format!("line {line} opens a quote that is never closed"),
                "close it, or double it",
            ));
        }
        if row.len() < named || row.iter().skip(header.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(Error::invalid(
                format!("line {line} has {} cells, and the header {named}", row.len()),
                "give each row a cell for each column, and quote a cell that holds the separator",
            ));
        }
        if rows.len() == MOST_ROWS {
            return Err(Error::invalid(format!("it has over {MOST_ROWS} rows"), "split it"));
        }
        row.truncate(named);
        row.iter_mut().filter(|_| padded).for_each(|cell| *cell = cell.trim().to_owned());
        rows.push(row);
    }
    Err(Error::invalid("its header opens a quote that is never closed", "close it, or double it"))
}

impl Rows {
    /// `needed` and `optional` are the variables of the flow, by which the header and the separator are told.
    pub fn read(path: &Path, encoding: Option<&str>, needed: &[String], optional: &[String]) -> Result<Self> {
        let name = quote(&path.to_string_lossy());
        let rows = Self::parse(&files::read_bytes(path, MOST_BYTES)?, encoding, needed, optional);
        rows.map_err(|error| Error::invalid(format!("{name}: {}; nothing was run", error.message), error.hint))
    }

    fn parse(bytes: &[u8], encoding: Option<&str>, needed: &[String], optional: &[String]) -> Result<Self> {
        let (text, note) = decode(bytes, encoding)?;
        // Old programs end a file with Ctrl+Z.
        let text = format!("{}\n{END}", text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}'));
        let declared = text.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next());
        let separators = declared.filter(u8::is_ascii).map_or(b",;\t|".to_vec(), |only| vec![only]);
        let names = [needed, optional].concat();
        let mut headers: Vec<_> =
            separators.iter().filter_map(|own| Some((find_header(&text, *own, &names)?, *own))).collect();
        let rank = |((count, _, header), _): &((usize, usize, Vec<String>), u8)| (*count, header.len());
        let best = headers.iter().map(rank).max();
        headers.retain(|header| Some(rank(header)) == best);
        let header = headers.first().map(|((.., header), _)| header.clone()).unwrap_or_default();
        for name in names.iter().filter(|_| !header.is_empty()) {
            let columns = header.iter().take(20).map(|name| quote(name.trim())).collect::<Vec<_>>().join(", ");
            match header.iter().filter(|column| key(column) == key(name)).count() {
                0 if needed.contains(name) => {
                    let hint = format!("name one so in the first row, which has {columns}, or pass --set {name}=VALUE");
                    return Err(Error::invalid(format!("there is no column for ${{{name}}}"), hint));
                }
                0 | 1 => {}
                _ => return Err(Error::invalid(format!("two columns could be ${{{name}}}"), "rename one of them")),
            }
        }
        // A header of one column fits every separator, and its rows tell.
        let tables = headers.into_iter().map(|((_, index, header), separator)| table(&text, separator, index, header));
        match tables.reduce(|first, next| first.or_else(|error| next.or(Err(error)))).transpose()? {
            Some(rows) if !rows.rows.is_empty() => Ok(Self { note, ..rows }),
            _ => Err(Error::invalid("it has no rows", "give a header with the flow's variables, and a row under it")),
        }
    }

    /// The column for a variable.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|column| key(column) == key(name))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(bytes: impl AsRef<[u8]>, names: &[&str]) -> Result<Vec<Vec<String>>> {
        let names: Vec<String> = names.iter().map(|name| (*name).to_owned()).collect();
        Ok(Rows::parse(bytes.as_ref(), None, &names, &[])?.rows)
    }

    #[test]
    fn a_table_reads_the_same_however_it_was_saved() {
        for saved in [
            &b"Name,Unit price\nZo\xc3\xab M\xc3\xbcller,7\n"[..],
            b"\xef\xbb\xbfNAME;unit_price\r\nZo\xc3\xab M\xc3\xbcller;7",
            b"sep=:\r\nname:unit-price\r\nZo\xeb M\xfcller:7\r\n:\r\n\x1a",
            b"Orders,,\n\nname,Unit Price (*),\n,,\nZo\xc3\xab M\xc3\xbcller,7,\nname,Unit Price (*),\n",
            b"name, unit price\rZo\xc3\xab M\xc3\xbcller, 7\r",
        ] {
            assert_eq!(read(saved, &["name", "unit_price"]).unwrap(), [["Zoë Müller", "7"]], "{saved:?}");
        }
        assert_eq!(read("name\nLovelace, Ada\n", &["name"]).unwrap(), [["Lovelace, Ada"]]);
    }

    #[test]
    fn what_could_be_misread_is_refused_with_its_line() {
        for (saved, cause) in [
            (&b"a,b\n1,2\n\n3,4,5\n"[..], "line 4 has 3 cells"),
            (b"a,b\r\n1,2\r\n3\r\n", "line 3 has 1 cells"),
            (b"a,b\n1,\"2\n3,4\n", "line 2 opens a quote"),
            (b"a,b,A\n1,2,3\n", "two columns"),
            (b"a,c\n1,2\n", "no column for ${b}"),
            (b"a,b,c\nx,1,y\nTotal,1,\n", "row 2 looks like totals"),
            (b"a,b\n,(kg)\nx,1\n", "row 1 looks like units"),
            (b"a,b\n", "no rows"),
            (b"", "no rows"),
            (b"PK\x03\x04\0\0", "workbook"),
            (b"a,b\n\xc8\xe2\xe0\xed \xcf\xe5\xf2\xf0\xee\xe2,1\n", "not UTF-8"),
            (b"a,b\nZo\xc3\xab,Zo\xeb\n", "not UTF-8"),
        ] {
            let error = read(saved, &["a", "b"]).unwrap_err();
            assert!(error.message.contains(cause), "{saved:?}: {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn cells_come_back_whole(
            rows in prop::collection::vec(["x[ ,;\t\"\n=é山|]{0,5}", "[ ,;\t\"\n=é山|]{0,5}"], 1..5),
            separator in prop::sample::select(&b",;\t"[..]),
            wide: bool,
        ) {
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            writer.write_record(["a", "b"]).unwrap();
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = format!("\u{feff}{}", String::from_utf8(writer.into_inner().unwrap()).unwrap());
            let bytes = if wide { text.encode_utf16().flat_map(u16::to_le_bytes).collect() } else { text.into_bytes() };
            prop_assert_eq!(read(bytes, &["a", "b"]).unwrap(), rows);
        }
    }
}
