//! The service's end of the overlay and the prompt.

use std::process::ChildStdin;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use offhand_core::{Deadline, LogError};

use super::note::{Note, Prompt};
use super::process;
use crate::helper_process::helper;
use crate::ipc::protocol::{self, Answer};
use crate::policy::profile::Showing;
use crate::system;

/// The painter is ended after this long without anything to show.
const IDLE: Duration = Duration::from_secs(30);
/// How often to look whether a prompt has ended or is no longer wanted.
const PROMPT_POLL: Duration = Duration::from_millis(20);

/// The service's end.
pub(crate) struct Overlay(SyncSender<Note>);

impl Overlay {
    pub fn new() -> Self {
        let (notes, queue) = sync_channel(64);
        // Without the thread nothing is shown, and nothing else is lost.
        std::thread::Builder::new().name("overlay".into()).spawn(move || relay(&queue)).or_log("start the overlay");
        Self(notes)
    }

    /// Never waits: a note that the painter has no time for is dropped.
    pub fn show(&self, showing: Showing, is_private: bool, note: Note) {
        let is_shown = match showing {
            Showing::Always => true,
            Showing::Auto => !is_private,
            Showing::Off => false,
        };
        if is_shown {
            for note in [Note::Stay(showing == Showing::Always), note] {
                self.0.try_send(note).or_log("queue a note for the overlay");
            }
        }
    }

    /// Shows what the person has to see while offhand follows their input, whatever the profile says.
    pub fn insist(&self, note: Note) {
        self.0.try_send(note).or_log("queue a note for the overlay");
    }
}

/// Starts a painter when there is something to show, and lets it go when there has long been nothing.
fn relay(queue: &Receiver<Note>) {
    while let Ok(first) = queue.recv() {
        let Some(mut painter) = helper("overlay").spawn().or_log("start the overlay's process") else { continue };
        // It ends when its input is closed.
        if let Some(stdin) = painter.stdin.take() {
            forward_until_idle(first, queue, stdin);
        }
        painter.wait().or_log("wait for the overlay's process");
    }
}

fn forward_until_idle(first: Note, queue: &Receiver<Note>, mut painter: ChildStdin) {
    let mut next = Some(first);
    let mut feed_stays = false;
    while let Some(note) = next {
        if let Note::Stay(stays) = note {
            feed_stays = stays;
        }
        if protocol::send(&mut painter, &note).or_log("send a note to the overlay").is_none() {
            return;
        }
        next = if feed_stays { queue.recv().ok() } else { queue.recv_timeout(IDLE).ok() };
    }
}

/// Asks on the person's desktop, which for a private one is another. None if they have none, or it cannot show this.
pub(crate) fn ask(
    question: &Prompt,
    is_private: bool,
    deadline: Deadline,
    given_up: impl Fn() -> bool,
) -> Option<Answer> {
    let mut command = helper("prompt");
    if is_private {
        system::desktop::persons()?.host(&mut command);
    }
    let mut prompt = command.spawn().or_log("start the prompt")?;
    // The pipe stays open, and the prompt closes with it should the service end.
    if let Some(stdin) = &mut prompt.stdin {
        protocol::send(stdin, question).or_log("send the question to the prompt");
    }
    loop {
        if let Some(status) = prompt.try_wait().or_log("wait for the prompt")? {
            tracing::debug!(%status, "the prompt has ended");
            let (answer, _) = process::ANSWERS.into_iter().find(|(_, code)| status.code() == Some((*code).into()))?;
            return Some(answer);
        }
        if deadline.passed() || given_up() {
            prompt.kill().or_log("close the prompt");
            prompt.wait().or_log("wait for the prompt");
            return Some(Answer::Silence);
        }
        std::thread::sleep(PROMPT_POLL);
    }
}
