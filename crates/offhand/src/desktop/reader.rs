//! Reading windows, texts and rows, all of them masked.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use offhand_core::{
    Deadline, Limits, LogError, Node, NodeId, Result, ScrollPosition, Span, States, Text, Traits, Window,
};

use super::call::{Call, LAST_LOOK};
use super::fetcher::Fetcher;
use super::idle::{Idle, QUIET};
use super::privacy::Privacy;
use super::turns::Turns;
use super::windows::WindowFinder;
use crate::ipc::options::DEFAULT_TIMEOUT;
use crate::tree::distill::distill;
use crate::tree::view::{ElementRef, TreeForm, View};

/// The most characters of one text that are read.
pub(crate) const MAX_TEXT_LENGTH: usize = 16 << 20;

/// How many rows of this many columns to ask for in one call.
pub(crate) fn rows_per_chunk(columns: usize) -> usize {
    const CHUNK_CELLS: usize = 1500;
    (CHUNK_CELLS / columns.max(1)).max(1)
}

/// Reads windows and texts. A run's first reading of an app waits for its turn there.
pub(crate) struct Reader<'a> {
    pub call: &'a Call<'a>,
    pub privacy: &'a Privacy<'a>,
    pub windows: &'a WindowFinder<'a>,
    pub turns: &'a Turns<'a>,
    pub fetcher: &'a Fetcher<'a>,
    pub idle: &'a Idle<'a>,
}

impl Reader<'_> {
    /// Reads a window with its dialogs and popups.
    pub fn read(&self, root: &Window, limits: Limits) -> Result<Arc<View>> {
        self.read_until(root, limits, TreeForm::Distilled, self.call.next_deadline())
    }

    /// The same within the default timeout, so that a hung app does not cost all of a longer one that nobody asked for.
    pub fn read_soon(&self, root: &Window, limits: Limits) -> Result<Arc<View>> {
        let time = self.call.options.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let deadline = self.call.next_deadline().at_most(time.max(LAST_LOOK));
        self.read_until(root, limits, TreeForm::Distilled, deadline)
    }

    /// The same with a deadline of its own.
    pub fn read_until(&self, root: &Window, limits: Limits, form: TreeForm, deadline: Deadline) -> Result<Arc<View>> {
        let queue_time_before = self.call.queue_time.get();
        self.enter_app(root.pid)?;
        let deadline = deadline.later_by(self.call.queue_time.get() - queue_time_before);
        self.fetcher.fetch(root, limits, form, deadline)
    }

    /// The same, without distilling.
    pub fn read_raw(&self, root: &Window, limits: Limits) -> Result<Arc<View>> {
        self.read_until(root, limits, TreeForm::Raw, self.call.next_deadline())
    }

    /// Limits that reach as far into tables and long pages as half of the time left allows.
    pub fn deep_limits(&self) -> Limits {
        let until = Some(Deadline::after(self.call.app_deadline.get().left() / 2));
        Limits { rows: 100_000, nodes: 500_000, until, ..Limits::default() }
    }

    /// All that an element says, beyond what a reading holds of it.
    pub fn whole_text(&self, element: &ElementRef) -> Result<String> {
        if element.length <= Limits::TEXT || element.is(States::SECRET) {
            return Ok(element.text().to_owned());
        }
        let text = self.text(element.receiver(), 0..MAX_TEXT_LENGTH)?;
        Ok(text.content)
    }

    /// The styles of the text that [`Self::text`] gives.
    pub fn styles(&self, node: &NodeId) -> Result<Vec<Span>> {
        self.call.platform().styles(node, self.call.next_deadline())
    }

    /// Rows of a table, distilled. Each call has the whole timeout, so that a long table only has to keep coming.
    pub fn rows(&self, table: &NodeId, rows: Range<usize>, columns: Range<usize>) -> Result<Vec<Node>> {
        self.call.check_cancelled()?;
        let deadline = Deadline::after(self.call.timeout.max(LAST_LOOK));
        let children = self.call.platform().cells(table, rows, columns, deadline)?;
        let mut rows = distill(Node { children, traits: Traits::WEB, ..Node::default() });
        self.privacy.masker().mask_tree(&mut rows);
        Ok(rows.children)
    }

    /// Part of an element's text, masked.
    pub fn text(&self, node: &NodeId, range: Range<usize>) -> Result<Text> {
        let masker = self.privacy.masker();
        if masker.is_empty() {
            return self.call.platform().text(node, range, self.call.next_deadline());
        }
        // A match may reach beyond the part.
        let whole = self.unmasked_text(node)?;
        let shown = if masker.fields.contains(node) { "".into() } else { masker.mask(&whole.content) };
        Ok(Text { content: shown.chars().take(range.end).skip(range.start).collect(), ..whole.clone() })
    }

    /// All of an element's text, for comparing with what was typed. It must not be shown.
    pub fn unmasked_text(&self, node: &NodeId) -> Result<Text> {
        self.call.platform().text(node, 0..usize::MAX, self.call.next_deadline())
    }

    /// Takes an app for this call's turn, unless it has it. The time that this takes is added to the call's own.
    pub fn enter_app(&self, pid: u32) -> Result<()> {
        let Some(request) = self.turns.request_unless_holding(pid) else { return Ok(()) };
        let began = Instant::now();
        let deadline = self.call.app_deadline.get();
        self.turns.queue_for(&request.id, pid)?;
        let has_launched_it = self.call.audit.borrow().route.is_some();
        if request.awaits_rest && !has_launched_it {
            self.idle.await_rest(pid, QUIET)?;
        }
        self.call.queue_time.set(self.call.queue_time.get() + began.elapsed());
        self.call.app_deadline.set(deadline.later_by(began.elapsed()));

        let apps_windows = self.windows.visible()?.into_iter().filter(|window| window.pid == pid);
        self.turns.with_own(|turn| {
            turn.first_windows.extend(apps_windows.map(|window| window.id));
            turn.trail.forget_app(pid);
        });
        // What proves a row may come in another window than the one that it works in.
        let main_windows = self.windows.main_windows(pid)?;
        if request.is_row && main_windows.len() > 1 {
            for window in &main_windows {
                self.read(window, Limits::recalling()).or_log("read another window of the row's app");
            }
        }
        Ok(())
    }

    pub fn scroll_position(&self, element: &ElementRef) -> Result<Option<ScrollPosition>> {
        self.call.platform().scrolled(&element.id, self.call.next_deadline())
    }
}
