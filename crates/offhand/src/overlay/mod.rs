//! What the person sees of offhand: a mark, a feed, a border, and the question that asks for their approval.
//!
//! It is drawn by a process of its own, so that fonts cost the service no memory and drawing costs an action no time.

mod paint;
pub(crate) mod process;

use std::io::Write;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use offhand_core::{Code, Deadline, Error, Rect, Result};
use serde::{Deserialize, Serialize};

use crate::policy::audit::Entry;
use crate::policy::profile::Showing;
use crate::service::helper;
use crate::system;

/// The painter is ended after this long without anything to show.
const IDLE: Duration = Duration::from_secs(30);

/// Something to show.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Note {
    /// The element that is being acted on.
    Mark(Rect),
    /// An action has ended.
    Done(Box<Entry>),
    /// The foreground is held, and this pauses; or it is given back.
    Foreground(Option<String>),
    /// The person has paused, and this chord resumes; or they have resumed.
    Paused(Option<String>),
    /// Whether the feed stays when idle.
    Stay(bool),
}

/// The service's end.
pub(crate) struct Overlay(SyncSender<Note>);

impl Overlay {
    pub fn new() -> Self {
        let (notes, queue) = sync_channel(64);
        // Without the thread nothing is shown, and nothing else is lost.
        let _ = std::thread::Builder::new().name("overlay".into()).spawn(move || relay(&queue));
        Self(notes)
    }

    /// Never waits: a note that the painter has no time for is dropped.
    pub fn show(&self, showing: Showing, private: bool, note: Note) {
        if showing == Showing::Always || showing == Showing::Auto && !private {
            let _ = self.0.try_send(Note::Stay(showing == Showing::Always)).and(self.0.try_send(note));
        }
    }
}

/// Starts a painter when there is something to show, and lets it go when there has long been nothing.
fn relay(queue: &Receiver<Note>) {
    while let Ok(first) = queue.recv() {
        let Ok(mut painter) = helper("overlay").spawn() else { continue };
        let (mut next, mut stay) = (Some(first), false);
        while let (Some(note), Some(input)) = (next, painter.stdin.as_mut()) {
            stay = if let Note::Stay(stay) = note { stay } else { stay };
            next = crate::protocol::send(input, &note)
                .ok()
                .and_then(|()| if stay { queue.recv().ok() } else { queue.recv_timeout(IDLE).ok() });
        }
        drop(painter.stdin.take());
        let _ = painter.wait();
    }
}

/// Asks on the person's desktop, which for a private one is another. No answer in time is a refusal.
pub(crate) fn ask(question: &str, private: bool, deadline: Deadline, given_up: impl Fn() -> bool) -> Result<bool> {
    let nobody = |why: &str| {
        Error::new(
            Code::NeedsConfirmation,
            format!("the person has to approve this, and {why}"),
            "tell them; --confirm does not count here",
        )
    };
    let mut command = helper("prompt");
    if private {
        system::desktop::persons().ok_or_else(|| nobody("they have no desktop to ask on"))?.host(&mut command);
    }
    let mut prompt = command.spawn().map_err(|_| nobody("the question cannot be shown"))?;
    // The prompt closes with this pipe, should the service end.
    let _ = prompt.stdin.as_mut().map(|input| writeln!(input, "{}", serde_json::json!(question)));
    loop {
        if let Some(status) = prompt.try_wait().map_err(Error::internal)? {
            return Ok(status.code() == Some(process::APPROVED.into()));
        }
        if deadline.passed() || given_up() {
            let _ = prompt.kill().and(prompt.wait());
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
