//! Reading all of a window, and putting the elements that match a text in order.

use std::sync::Arc;

use offhand_core::{Deadline, Limits, LogError, NodeId, Pixels, Result, Role, Traits, Window, quote};

use super::sheet_search;
use crate::context::Context;
use crate::controls::selectors::Selectors;
use crate::desktop::memory::recall::find_remembered;
use crate::reply::element::Element;
use crate::text::{names, ocr_match};
use crate::tree::selector::prefer;
use crate::tree::view::{ElementRef, View};

/// How an element matches, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    WholeName,
    StartOfName,
    StartOfWord,
    PartOfName,
    /// All that a cell of a spreadsheet holds.
    WholeValue,
    Value,
    DescriptionOrId,
    /// Text in pixels that matches but for what OCR may have misread.
    Loose,
}

fn rank(cx: &Context, element: &ElementRef, wanted: &str) -> Result<Option<Rank>> {
    let name = names::normal(&element.name);
    let starts_word = name.match_indices(wanted).any(|(start, _)| !name[..start].ends_with(char::is_alphanumeric));
    Ok(if name == wanted {
        Some(Rank::WholeName)
    } else if name.starts_with(wanted) {
        Some(Rank::StartOfName)
    } else if starts_word {
        Some(Rank::StartOfWord)
    } else if name.contains(wanted) {
        Some(Rank::PartOfName)
    } else if element.is_sheet_cell() && names::normal(element.text()) == wanted {
        Some(Rank::WholeValue)
    } else if element.value.is_some() && names::contains(&cx.reader.whole_text(element)?, wanted) {
        Some(Rank::Value)
    } else if element.ocr.is_some() {
        let is_near =
            ocr_match::nearly_contains(&element.name, wanted) || ocr_match::nearly_contains(element.text(), wanted);
        is_near.then_some(Rank::Loose)
    } else if names::contains(&element.description, wanted) || element.automation_id.eq_ignore_ascii_case(wanted) {
        Some(Rank::DescriptionOrId)
    } else {
        None
    })
}

/// A window that has been read as far as it can be.
pub(super) struct SearchedWindow {
    pub window: Window,
    pixels: Pixels,
    view: Arc<View>,
    /// As it is without its far rows, in which a command looks first.
    first_view: Arc<View>,
    /// The lists that lack their far rows, and have been scrolled through.
    scanned_lists: Vec<NodeId>,
    /// How many of their rows match, whether or not they are in the reading.
    pub scanned_matches: usize,
    /// The cells of its spreadsheet that have been searched, if those beyond the corner were.
    pub searched_range: Option<String>,
}

impl SearchedWindow {
    pub fn read(cx: &Context, window: Window, pixels: Pixels, wanted: &str, role: Option<Role>) -> Result<Self> {
        let read_deeply = || cx.reader.read(&window, Limits { pixels, ..cx.reader.deep_limits() });
        let mut view = cx.reader.read_soon(&window, Limits { pixels, ..Limits::default() })?;
        let first_view = view.clone();
        if view.is_cut() {
            view = read_deeply()?;
        }

        let lists: Vec<ElementRef> = view.all().filter(|element| element.has(Traits::PARTIAL)).collect();
        let mut scanned_lists = Vec::new();
        let mut scanned_matches = 0;
        let is_best_match = |element: ElementRef| {
            role.is_none_or(|role| element.role == role) && names::normal(&element.name) == wanted
        };
        for list in &lists {
            if wanted.is_empty() || view.all().any(is_best_match) {
                break;
            }
            if let Some(count) = scroll_to_best_match(cx, list, wanted)? {
                scanned_matches += count;
                scanned_lists.push(list.id.clone());
                view = read_deeply()?;
            }
        }
        Ok(Self { window, pixels, view, first_view, scanned_lists, scanned_matches, searched_range: None })
    }

    /// Whether a text is the whole name of something in it.
    pub fn has_control_named(&self, wanted: &str) -> bool {
        self.view.all().any(|element| element.role != Role::Row && names::normal(&element.name) == wanted)
    }

    /// Searches the rest of its spreadsheet's data.
    pub fn search_sheet(&mut self, cx: &Context, wanted: &str) -> Result<()> {
        let is_readable = |element: &ElementRef| element.has(Traits::SHEET) && element.blank.is_none();
        let Some(sheet) = self.view.all().find(is_readable) else { return Ok(()) };
        if wanted.is_empty() {
            return Ok(());
        }
        let until = Deadline::after(cx.call.app_deadline.get().left() * 3 / 4);
        let Some(found) = sheet_search::search(cx, &sheet, wanted, until)? else { return Ok(()) };
        if !found.required_rows.is_empty() {
            let limits = Limits { required_rows: found.required_rows, pixels: self.pixels, ..cx.reader.deep_limits() };
            self.view = cx.reader.read(&self.window, limits)?;
        }
        self.scanned_matches += found.matches;
        self.searched_range = Some(found.range);
        Ok(())
    }

    /// The window's front dialog, or else the window.
    pub fn front(&self) -> Window {
        self.view.front().map_or(self.window.clone(), |front| front.window().clone())
    }

    /// Gives the best matches their selectors. Each takes several searches of the whole reading.
    pub fn add_selectors(&self, cx: &Context, matches: &mut [Match]) {
        const MAX_ELEMENTS_SEARCHED: usize = 1_000_000;
        let count = MAX_ELEMENTS_SEARCHED / self.view.everything().count().max(1);
        let selectors = Selectors::new(cx, &self.view, &self.first_view);
        for found in matches.iter_mut().take(count.max(1)) {
            found.selector = selectors.of(&found.element);
        }
    }

    /// Whether all of it could be searched.
    pub fn is_complete(&self) -> bool {
        self.view.all().all(|element| {
            let lacks_rows = element.has(Traits::PARTIAL) && !self.scanned_lists.contains(&element.id);
            element.unread == 0 && !lacks_rows && element.blank.is_none()
        })
    }
}

/// Scrolls a list that lacks its far rows to the best match, and counts the rows that match. None if it cannot be
/// scrolled.
fn scroll_to_best_match(cx: &Context, list: &ElementRef, wanted: &str) -> Result<Option<usize>> {
    let Some(scan) = cx.lists.read_all(list, usize::MAX)? else { return Ok(None) };
    let mut found: Vec<_> = scan.rows.iter().filter(|row| names::contains(&row.node.name, wanted)).collect();
    let count = found.len();
    prefer(&mut found, |row| row.node.walk().any(|part| names::normal(&part.name) == wanted));
    cx.lists.scroll(list, found.first().map_or(scan.original_position, |row| row.position))?;
    Ok(Some(count))
}

pub(super) struct Match {
    pub element: ElementRef,
    rank: Rank,
    /// The name that `remember` has given it, if that is what matches.
    remembered_as: Option<String>,
    /// Whether it has such a name, or has been acted on before.
    is_known: bool,
    selector: Option<String>,
}

impl Match {
    /// The element for a reply, with a note on why it matches or where it is.
    pub fn describe(&self, cx: &Context, window: &Window) -> Element {
        let mut element = cx.presenter.element(&self.element);
        let place = self.place(window).map(|place| cx.presenter.element(&place).heading());
        let note = if self.rank == Rank::Loose {
            Some("a loose match".to_owned())
        } else if let Some(name) = &self.remembered_as {
            Some(format!("remembered as {}", quote(name)))
        } else {
            place.map(|place| format!("in {place}"))
        };
        element.note = element.note.or(note);
        element.selector.clone_from(&self.selector);
        element
    }

    /// The row, group or dialog that it is in.
    fn place(&self, window: &Window) -> Option<ElementRef> {
        let has_name =
            |above: &ElementRef| !above.name.is_empty() && !above.role.is_cell() && above.role != Role::Document;
        self.element.ancestors().find(has_name).filter(|place| !place.is_top() || place.window().id != window.id)
    }
}

/// The elements that suit and match, best first.
pub(super) fn ranked_matches(
    cx: &Context,
    searched: &SearchedWindow,
    wanted: &str,
    suits: impl Fn(&ElementRef) -> bool,
) -> Result<Vec<Match>> {
    let view = &searched.view;
    let named = cx.memory.named(view, |name| names::contains(name, wanted));
    let memory = cx.memory.of_app(&searched.window.app).or_log("read what is remembered").unwrap_or_default();
    let mut used: Vec<ElementRef> = memory.targets.iter().filter_map(|target| find_remembered(target, view)).collect();
    used.extend(memory.recognised(view).into_iter().map(|(_, element)| element));

    let mut matches = Vec::new();
    for element in view.all().filter(suits) {
        let own_rank = rank(cx, &element, wanted)?;
        let remembered_as = named.iter().find(|(_, found)| found.contains(&element)).map(|(name, _)| name.clone());
        let rank = if remembered_as.is_some() { Some(Rank::WholeName) } else { own_rank };
        if let Some(rank) = rank {
            let is_known = remembered_as.is_some() || used.contains(&element);
            matches.push(Match { element, rank, remembered_as, is_known, selector: None });
        }
    }
    // A plain list stays in reading order.
    if !wanted.is_empty() {
        matches.sort_by_key(|found| (!found.is_known, found.rank, !found.element.role.is_control()));
    }
    Ok(matches)
}

/// Reads the matches again if only the text of some is known, as of a table's far rows.
pub(super) fn with_details(cx: &Context, searched: &SearchedWindow, matches: Vec<Match>) -> Result<Vec<Match>> {
    if !matches.iter().any(|found| found.element.has(Traits::TEXT_ONLY)) {
        return Ok(matches);
    }
    let required_rows = matches.iter().flat_map(|found| found.element.required_rows()).collect();
    let limits = Limits { required_rows, nodes: 100_000, pixels: searched.pixels, ..Limits::default() };
    let view = cx.reader.read(&searched.window, limits)?;
    Ok(matches.into_iter().filter_map(|found| Some(Match { element: view.get(&found.element.id)?, ..found })).collect())
}
