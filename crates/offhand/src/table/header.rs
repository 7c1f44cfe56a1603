//! Finding a table's header by the columns that a flow wants.

use std::collections::HashSet;

use offhand_core::{Error, Result, quote};

use super::limits::MAX_COLUMNS;
use crate::text::names::variable_key;

/// The header may follow a title, and has to be among this many first rows.
const HEADER_WITHIN: usize = 20;

/// What to look for in a file.
#[derive(Default)]
pub(crate) struct Wanted<'a> {
    /// The columns that have to be there. They tell the header, the separator and the sheet.
    pub needed: &'a [String],
    /// Those that may be.
    pub optional: &'a [String],
    pub encoding: Option<&'a str>,
    pub sheet: Option<&'a str>,
}

/// A row that may be the header.
pub(crate) struct Header {
    /// How many of the wanted columns it names.
    pub score: usize,
    pub index: usize,
    pub titles: Vec<String>,
}

impl Wanted<'_> {
    fn names(&self) -> impl Iterator<Item = &String> {
        self.needed.iter().chain(self.optional)
    }

    /// The first of the records that names the most columns.
    pub(super) fn header_among(&self, records: impl Iterator<Item = Vec<String>>) -> Option<Header> {
        let candidates = records.take(HEADER_WITHIN).enumerate().map(|(index, titles)| {
            let keys: HashSet<String> = titles.iter().take(MAX_COLUMNS).map(|title| variable_key(title)).collect();
            Header { score: self.names().filter(|name| keys.contains(*name)).count(), index, titles }
        });
        candidates.min_by_key(|header| std::cmp::Reverse(header.score))
    }

    pub fn check_header(&self, titles: &[String]) -> Result<()> {
        for name in self.names() {
            match titles.iter().filter(|title| variable_key(title) == *name).count() {
                0 if self.needed.contains(name) => {
                    let present: Vec<String> = titles.iter().take(20).map(|title| quote(title.trim())).collect();
                    let present = present.join(", ");
                    let hint = format!("name one so in the first row, which has {present}, or pass --set {name}=VALUE");
                    return Err(Error::invalid(format!("there is no column for ${{{name}}}"), hint));
                }
                0 | 1 => {}
                _ => return Err(Error::invalid(format!("two columns could be ${{{name}}}"), "rename one of them")),
            }
        }
        Ok(())
    }
}
