//! The manual's tables of routes, which `OFFHAND_WRITE_DOCS=1` writes anew.

use std::sync::Mutex;

use crate::versions;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/routes.md");
/// The cell for a control that a toolkit has not got.
pub const ABSENT: &str = "–";
/// Tests run side by side, and each rewrites the whole page.
static USING_PAGE: Mutex<()> = Mutex::new(());

pub fn most_intrusive(routes: &[&str]) -> Option<&'static str> {
    ["semantic", "addressed", "seat", "foreground"].into_iter().rfind(|route| routes.contains(route))
}

fn cells_of(line: &str) -> Vec<&str> {
    line.trim_matches('|').split('|').map(str::trim).collect()
}

pub struct Table {
    /// The first cell of its header.
    pub corner: &'static str,
    /// In the order of the columns.
    pub toolkits: &'static [&'static str],
}

impl Table {
    /// The lines under its header.
    fn rows<'a>(&self, page: &'a str) -> Vec<&'a str> {
        let header = format!("| {} |", self.corner);
        let lines = page.lines().skip_while(|line| !line.starts_with(&header));
        lines.skip(2).take_while(|line| line.starts_with('|')).collect()
    }

    /// Checks or writes a toolkit's cells in the rows of these names.
    pub fn hold(&self, toolkit: &str, routes: &[(&str, &str)]) {
        let _using = USING_PAGE.lock();
        let page = std::fs::read_to_string(PAGE).unwrap();
        let column = 1 + self.toolkits.iter().position(|own| *own == toolkit).unwrap();
        let mut rewritten = page.clone();
        let mut differences = Vec::new();
        for (name, route) in routes {
            let row = self.rows(&page).into_iter().find(|row| cells_of(row)[0] == *name);
            let row = row.unwrap_or_else(|| panic!("docs/routes.md has no row for {name}"));
            let mut cells = cells_of(row);
            // The page has the routes of one version. Another must not need the foreground more often.
            let is_allowed = cells[column] == *route || versions::is_current() && *route != "foreground";
            if !is_allowed {
                differences.push(format!("{name} took {route}, not {}", cells[column]));
            }
            cells[column] = route;
            rewritten = rewritten.replace(row, &format!("| {} |", cells.join(" | ")));
        }
        if std::env::var_os("OFFHAND_WRITE_DOCS").is_some() {
            std::fs::write(PAGE, rewritten).unwrap();
        } else {
            assert!(differences.is_empty(), "docs/routes.md is wrong about {toolkit}: {differences:#?}");
        }
    }

    #[track_caller]
    pub fn assert_nine_in_ten_need_no_foreground(&self, row_count: usize) {
        let _using = USING_PAGE.lock();
        let page = std::fs::read_to_string(PAGE).unwrap();
        let mut cells: Vec<&str> = self.rows(&page).into_iter().flat_map(|row| cells_of(row).split_off(1)).collect();
        assert_eq!(cells.len(), row_count * self.toolkits.len());
        assert!(!cells.contains(&""), "some cells have not been written");
        cells.retain(|cell| *cell != ABSENT);
        let in_foreground = cells.iter().filter(|cell| **cell == "foreground").count();
        assert!(10 * in_foreground <= cells.len(), "{in_foreground} of {} cells need the foreground", cells.len());
    }
}
