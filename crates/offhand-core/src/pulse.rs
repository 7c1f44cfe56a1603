//! Tells waiting threads that an app may have changed.
//!
//! Events carry no content, because toolkits drop and reorder them. They only say when to look again.

use std::collections::{HashMap, VecDeque};

use parking_lot::{Condvar, Mutex};

use crate::{Deadline, NodeId};

/// How many of the elements whose text was set last are remembered.
const REWRITES: usize = 256;

/// Counts events by process.
#[derive(Default)]
pub struct Pulse {
    counts: Mutex<Counts>,
    beat: Condvar,
    /// Each with the moment at which its text was set, newest first.
    rewrites: Mutex<VecDeque<(NodeId, u64)>>,
}

#[derive(Default)]
struct Counts {
    all: u64,
    desktop: u64,
    /// The value of `all` at each app's last event.
    apps: HashMap<u32, u64>,
    /// The same for its last repaint.
    paints: HashMap<u32, u64>,
}

impl Counts {
    fn last_event(&self, pid: u32) -> u64 {
        self.desktop.max(self.apps.get(&pid).copied().unwrap_or(0))
    }

    fn last_event_or_paint(&self, pid: u32) -> u64 {
        self.last_event(pid).max(self.paints.get(&pid).copied().unwrap_or(0))
    }
}

impl Pulse {
    /// Notes an event of this app, or of the desktop as a whole.
    pub fn beat(&self, pid: Option<u32>) {
        let mut counts = self.counts.lock();
        counts.all += 1;
        let now = counts.all;
        match pid {
            Some(pid) => {
                counts.apps.insert(pid, now);
            }
            // This outdates every app's entry, so those of ended apps do not pile up.
            None => *counts = Counts { all: now, desktop: now, ..Counts::default() },
        }
        self.beat.notify_all();
    }

    /// Notes that an app has painted.
    pub fn note_paint(&self, pid: u32) {
        let mut counts = self.counts.lock();
        counts.all += 1;
        let now = counts.all;
        counts.paints.insert(pid, now);
        self.beat.notify_all();
    }

    /// Notes that an app has just set an element's text. No reading tells that, if the text ends as it began.
    pub fn note_rewrite(&self, node: NodeId) {
        let now = self.mark();
        let mut rewrites = self.rewrites.lock();
        rewrites.retain(|(other, _)| *other != node);
        rewrites.truncate(REWRITES - 1);
        rewrites.push_front((node, now));
    }

    /// Whether that is known to have happened to this element since `mark`.
    pub fn is_rewritten(&self, node: &NodeId, mark: u64) -> bool {
        self.rewrites.lock().iter().any(|(own, moment)| own == node && *moment > mark)
    }

    /// The present moment, to pass to [`Self::wait`]. Take it before looking.
    pub fn mark(&self) -> u64 {
        self.counts.lock().all
    }

    /// Waits for an event or a repaint of this app, or an event of the desktop, since `mark`. False if none came in time.
    pub fn wait(&self, pid: u32, mark: u64, deadline: Deadline) -> bool {
        self.wait_until(deadline, |counts| counts.last_event_or_paint(pid) > mark)
    }

    /// The same for an event alone.
    pub fn wait_for_event(&self, pid: u32, mark: u64, deadline: Deadline) -> bool {
        self.wait_until(deadline, |counts| counts.last_event(pid) > mark)
    }

    fn wait_until(&self, deadline: Deadline, holds: impl Fn(&Counts) -> bool) -> bool {
        let mut counts = self.counts.lock();
        self.beat.wait_while_until(&mut counts, |counts| !holds(counts), deadline.instant());
        holds(&counts)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn an_app_hears_its_own_events_and_the_desktops_only() {
        let pulse = Pulse::default();
        let now = Deadline::after(Duration::ZERO);
        let mark = pulse.mark();
        pulse.beat(Some(1));
        assert!(pulse.wait(1, mark, now) && !pulse.wait(2, mark, now));
        pulse.beat(None);
        assert!(pulse.wait(1, mark, now) && pulse.wait(2, mark, now));
        assert!(!pulse.wait(1, pulse.mark(), now));
    }

    #[test]
    fn a_repaint_is_no_event() {
        let pulse = Pulse::default();
        let now = Deadline::after(Duration::ZERO);
        let mark = pulse.mark();
        pulse.note_paint(1);
        assert!(pulse.wait(1, mark, now) && !pulse.wait(2, mark, now));
        assert!(!pulse.wait_for_event(1, mark, now));
    }
}
