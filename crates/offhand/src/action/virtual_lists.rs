//! Lists whose toolkit has objects only for the rows near those in view. They are read by scrolling through them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::time::Duration;

use offhand_core::{Action, Code, Deadline, Delivery, Error, Node, NodeId, Rect, Result, Traits};

use crate::desktop::call::Call;
use crate::desktop::reader::Reader;
use crate::guard::gate::Gate;
use crate::tree::view::ElementRef;

const MAX_ROWS: usize = 100_000;
/// How long rows get to follow the scroll bar.
const FOLLOW_TIME: Duration = Duration::from_secs(3);
const FOLLOW_POLL: Duration = Duration::from_millis(4);
/// Long enough for a list to be laid out. No event tells that.
const FRAME_TIME: Duration = Duration::from_millis(35);

/// How a list is scrolled through, which depends on how many of its rows have objects.
struct Stride {
    /// How far to move, which leaves each batch of rows overlapping the last.
    step: f64,
    /// A batch follows the last if they share this many.
    overlap: usize,
    /// The rows that are watched to see the list follow.
    sample: Range<usize>,
    /// A shorter move may change none of those.
    far: f64,
}

impl Stride {
    fn of(list: &ElementRef) -> Self {
        let bounds = list.parts().filter(|part| part.role.is_item()).find_map(|row| row.bounds);
        let row_height = f64::from(bounds.map_or(20, |bounds| bounds.height.clamp(8, 200)));
        if !list.has(Traits::ROWS_IN_VIEW) {
            // The toolkit has 200 rows, and keeps the focused and the selected one besides.
            return Self { step: 170.0 * row_height, overlap: 4, sample: 100..103, far: 110.0 * row_height };
        }
        let rows = list.parts().filter(|part| part.role.is_item()).filter_map(|row| row.bounds);
        let height = f64::from(rows.reduce(|all, next| all.union(next)).map_or(0, |all| all.height));
        // A row at either end may be out of view but for a pixel.
        Self { step: (height - 2.0 * row_height).max(row_height / 2.0), overlap: 1, sample: 0..1, far: 1.0 }
    }
}

/// Where one step has taken a list.
struct Move {
    position: f64,
    has_followed: bool,
    is_at_end: bool,
}

/// A row, with a position of the scroll bar at which it has an object.
pub(crate) struct ScannedRow {
    pub node: Node,
    pub position: f64,
}

/// The rows of a list, as scrolling through it has shown them.
pub(crate) struct Scan {
    pub rows: Vec<ScannedRow>,
    /// False if rows that read the same may have been taken for one.
    pub is_exact: bool,
    /// Where the list was before.
    pub original_position: f64,
}

type RowKey = (NodeId, String);

fn key(row: &Node) -> RowKey {
    (row.id.clone(), row.name.clone())
}

/// Adds a batch's new rows, each after the known one that it follows.
fn merge(all: &mut Vec<ScannedRow>, last_batch: &HashSet<RowKey>, batch: Vec<Node>, position: f64) {
    // The last batch's rows lie at the end, but for one or two that the toolkit keeps.
    let mut unplaced: HashSet<RowKey> = batch.iter().map(key).filter(|key| last_batch.contains(key)).collect();
    let mut index_of = HashMap::new();
    for (index, row) in all.iter().enumerate().rev() {
        if unplaced.is_empty() {
            break;
        }
        index_of.extend(unplaced.take(&key(&row.node)).map(|key| (key, index)));
    }
    let mut next = 0;
    let mut added = 0;
    for node in batch {
        if let Some(index) = index_of.get(&key(&node)) {
            next = next.max(index + added + 1);
        } else {
            all.insert(next.min(all.len()), ScannedRow { node, position });
            next += 1;
            added += 1;
        }
    }
}

/// Scrolls lists whose rows exist only near the view.
pub(crate) struct VirtualLists<'a> {
    pub call: &'a Call<'a>,
    pub reader: &'a Reader<'a>,
    pub gate: &'a Gate<'a>,
}

impl VirtualLists<'_> {
    /// Scrolls a list, and returns once its rows have followed. False if they should have, and have not.
    pub fn scroll(&self, list: &ElementRef, position: f64) -> Result<bool> {
        let Some(now) = self.reader.scroll_position(list)? else { return Ok(true) };
        let Some(first) = list.parts().find(|part| part.role.is_item()) else { return Ok(true) };
        let distance = (now.at[1] - position).abs();
        if distance < 1.0 {
            return Ok(true);
        }
        if !self.call.behaviour.acts() {
            self.gate.aim_at(list);
            self.gate.note_detail("scrolled to read its rows".into());
        }

        let stride = Stride::of(list);
        let is_in_view = list.has(Traits::ROWS_IN_VIEW);
        // A jump gives the old objects other rows at once, in any order. They get their places with the next frame.
        let watched = if is_in_view && distance > 2.0 * stride.step { 0..usize::MAX } else { stride.sample };
        let sample = || -> Result<HashMap<RowKey, Option<Rect>>> {
            let rows = self.reader.rows(&first.parent, watched.clone(), 0..usize::MAX)?;
            let known_by = |row: &Node| if is_in_view { (row.id.clone(), String::new()) } else { key(row) };
            Ok(rows.iter().map(|row| (known_by(row), row.bounds)).collect())
        };
        let old = sample()?;
        let permit = self.gate.permit()?;
        let deadline = Deadline::after(self.call.timeout.max(FOLLOW_TIME));
        if let Delivery::Declined(why) = permit.act(&list.id, &Action::ScrollTo(position), deadline)? {
            return Err(Error::unsupported(format!("the list cannot be scrolled: {why}"), "use `scroll`"));
        }

        let is_far = if is_in_view {
            // The list may end before the position.
            let moved = self.reader.scroll_position(list)?.map_or(0.0, |later| (later.at[1] - now.at[1]).abs());
            moved >= stride.far
        } else {
            distance > stride.far
        };
        let patience = Deadline::after(if is_far { FOLLOW_TIME } else { FOLLOW_TIME / 10 });
        let pulse = self.call.platform().pulse();
        while sample()? == old {
            if patience.passed() {
                return Ok(!is_far);
            }
            pulse.wait(list.window().pid, pulse.mark(), patience.at_most(FOLLOW_POLL));
        }
        Ok(true)
    }

    fn advance(&self, list: &ElementRef, wanted: f64) -> Result<Move> {
        let bars = || Ok::<_, Error>(self.reader.scroll_position(list)?.unwrap_or_default());
        if !list.has(Traits::ROWS_IN_VIEW) {
            let end = bars()?.end[1];
            let position = wanted.min(end);
            return Ok(Move { position, has_followed: self.scroll(list, position)?, is_at_end: position >= end - 1.0 });
        }
        // Versions of a toolkit differ on where such a list ends, so it is moved until it goes no further.
        let has_followed = self.scroll(list, wanted)?;
        let now = bars()?;
        let page = f64::from(list.bounds.map_or(0, |bounds| bounds.height));
        let is_at_end = now.at[1] < wanted - 1.0 && now.at[1] + 2.0 * page >= now.end[1];
        Ok(Move { position: now.at[1], has_followed, is_at_end })
    }

    /// The rows that have objects now. Until its next frame a list may have blank ones that are no rows of its own, so
    /// a batch with such a row counts only once it has outlasted a frame.
    fn read_batch(&self, list: &ElementRef, body: &NodeId) -> Result<Vec<Node>> {
        let patience = Deadline::after(FOLLOW_TIME);
        let mut earlier = None;
        loop {
            let mut batch = self.reader.rows(body, 0..usize::MAX, 0..usize::MAX)?;
            batch.retain(|row| row.role.is_item());
            let keys: Vec<RowKey> = batch.iter().map(key).collect();
            let has_blank_row = list.has(Traits::ROWS_IN_VIEW) && batch.iter().any(|row| row.name.is_empty());
            if !has_blank_row || earlier.as_ref() == Some(&keys) {
                return Ok(batch);
            }
            if patience.passed() {
                return Err(Error::new(Code::Timeout, "the list's rows keep changing", "try again once it has loaded"));
            }
            earlier = Some(keys);
            std::thread::sleep(FRAME_TIME);
        }
    }

    /// Reads at least `min_rows` of such a list, and leaves it there. None if it is no such list, or may not be
    /// scrolled.
    pub fn read_all(&self, list: &ElementRef, min_rows: usize) -> Result<Option<Scan>> {
        if !list.has(Traits::PARTIAL) || self.call.policy.is_read_only() || list.window().minimized {
            return Ok(None);
        }
        let Some(first) = list.parts().find(|part| part.role.is_item()) else { return Ok(None) };
        // One that goes sideways has no end below.
        let Some(original) = self.reader.scroll_position(list)?.filter(|bars| bars.end[1] > 0.0 || bars.end[0] <= 0.0)
        else {
            return Ok(None);
        };

        let mut scan = Scan { rows: Vec::new(), is_exact: true, original_position: original.at[1] };
        let Stride { mut step, overlap, .. } = Stride::of(list);
        let is_in_view = list.has(Traits::ROWS_IN_VIEW);
        let mut last_keys = HashSet::new();
        let mut last_position: Option<f64> = None;
        loop {
            self.call.app_deadline.set(Deadline::after(self.call.timeout));
            let Move { position, has_followed, is_at_end } =
                self.advance(list, last_position.map_or(0.0, |last| last + step))?;
            let batch = self.read_batch(list, &first.parent)?;
            let keys: HashSet<RowKey> = batch.iter().map(key).collect();

            if last_position.is_some() && keys.intersection(&last_keys).count() < overlap && step > 1.0 {
                step /= 2.0;
                tracing::debug!(step, "rows were skipped, so the list is read again in shorter steps");
                // Going back binds the rows to other objects.
                scan.rows.clear();
                last_keys.clear();
                last_position = None;
                continue;
            }

            let names: HashSet<&String> = batch.iter().map(|row| &row.name).collect();
            scan.is_exact &= is_in_view || names.len() == batch.len();
            merge(&mut scan.rows, &last_keys, batch, position);
            let is_done = is_at_end || scan.rows.len() > min_rows.saturating_add(overlap);
            let is_stuck = if is_in_view {
                !has_followed || !is_done && last_position == Some(position)
            } else {
                !is_done && last_position > Some(0.0) && keys == last_keys
            };
            if is_done && !is_stuck {
                return Ok(Some(scan));
            }
            if scan.rows.len() > MAX_ROWS || is_stuck {
                self.scroll(list, scan.original_position)?;
                let message = "the list has over 100,000 rows, or its rows do not follow its scroll bar";
                return Err(Error::new(Code::Timeout, message, "filter it in the app"));
            }
            last_keys = keys;
            last_position = Some(position);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn batches_join_in_order_whichever_row_the_toolkit_keeps(total in 20_usize..90, step in 1_usize..8, kept in 0_usize..20) {
            let row = |number: usize| Node { id: NodeId((number % 30).to_string().into()), name: number.to_string(), ..Node::default() };
            let mut all = Vec::new();
            let mut last = HashSet::new();
            for start in (0..total).step_by(step) {
                let batch: Vec<Node> = (0..total).filter(|number| (start..start + 12).contains(number) || *number == kept).map(row).collect();
                let keys = batch.iter().map(key).collect();
                merge(&mut all, &last, batch, 0.0);
                last = keys;
            }
            prop_assert_eq!(all.into_iter().map(|row| row.node).collect::<Vec<_>>(), (0..total).map(row).collect::<Vec<_>>());
        }
    }
}
