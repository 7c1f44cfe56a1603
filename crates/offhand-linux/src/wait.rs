//! Waiting for a condition or a descriptor, up to a deadline.

use std::os::fd::AsFd;
use std::time::Duration;

use offhand_core::{Deadline, LogError, Pulse};
use rustix::event::{PollFd, PollFlags, Timespec};

/// The longest time between two checks.
pub(crate) const INTERVAL: Duration = Duration::from_millis(10);
/// Most of what is waited for takes no longer. The time doubles from here.
const FIRST_INTERVAL: Duration = Duration::from_millis(1);

/// Waits for something that the desktop is about to do, and checks at once after each of its events.
pub(crate) fn until(pulse: &Pulse, deadline: Deadline, mut holds: impl FnMut() -> bool) -> bool {
    let mut interval = FIRST_INTERVAL;
    loop {
        let mark = pulse.mark();
        if holds() {
            return true;
        }
        if deadline.passed() {
            return false;
        }
        pulse.wait(0, mark, deadline.at_most(interval));
        interval = INTERVAL.min(2 * interval);
    }
}

/// Waits for something that sends no event.
pub(crate) fn poll(deadline: Deadline, holds: impl FnMut() -> bool) -> bool {
    offhand_backend::wait::until(deadline, INTERVAL, holds)
}

/// Waits until a descriptor can be read or written without blocking. False if it cannot by the deadline.
pub(crate) fn until_ready(file: &impl AsFd, wanted: PollFlags, deadline: Deadline) -> bool {
    // A wait that a signal has cut short says nothing, and the read or write after it would block without a deadline.
    let ready = rustix::io::retry_on_intr(|| {
        if deadline.passed() {
            return Ok(0);
        }
        let left = Timespec::try_from(deadline.left()).unwrap_or_default();
        rustix::event::poll(&mut [PollFd::new(file, wanted)], Some(&left))
    });
    ready.or_log("wait for a descriptor").is_some_and(|count| count > 0)
}

/// The same without a deadline, for a thread or process that has nothing else to do.
pub(crate) fn until_event(file: &impl AsFd, wanted: PollFlags) {
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut [PollFd::new(file, wanted)], None))
        .or_log("wait for a descriptor");
}
