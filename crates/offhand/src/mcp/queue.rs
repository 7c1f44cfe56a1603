//! The order of one client's calls. A model that sends several at once has written them as steps, so each waits for
//! those before it: a snapshot for a click, a click for a `wait`, and any call for the one that names its window.

use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::{Mutex, MutexGuard};

#[derive(Default)]
pub(super) struct Queue {
    /// Held by the call that runs. It is fair, so calls get it in the order in which they came.
    turn: Mutex<()>,
    arrivals: AtomicU64,
    /// The places that have a call, each with whether one before it was cancelled since it came.
    places: parking_lot::Mutex<Vec<(u64, bool)>>,
}

/// A call's place in the queue, from its arrival to its end.
pub(super) struct Place<'a> {
    queue: &'a Queue,
    number: u64,
}

impl Queue {
    pub fn join(&self) -> Place<'_> {
        let number = self.arrivals.fetch_add(1, Ordering::Relaxed);
        self.places.lock().push((number, false));
        Place { queue: self, number }
    }
}

impl Place<'_> {
    /// Returns once the calls before this one have ended.
    pub async fn turn(&self) -> MutexGuard<'_, ()> {
        self.queue.turn.lock().await
    }

    /// Tells the calls that wait behind this one.
    pub fn cancel(&self) {
        for (number, follows_cancelled) in self.queue.places.lock().iter_mut() {
            *follows_cancelled |= *number > self.number;
        }
    }

    /// Whether a call that this one has waited for was cancelled.
    pub fn follows_cancelled(&self) -> bool {
        self.queue.places.lock().contains(&(self.number, true))
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.queue.places.lock().retain(|(number, _)| *number != self.number);
    }
}
