//! The two helper processes that put panels on the screen: the overlay, and a prompt.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use offhand_core::{Error, Result};

use super::note::{Note, Prompt};
use super::paint::Painter;
use super::scene::Scene;
use crate::ipc::protocol::Answer;
use crate::system::Screen;

/// The buttons of a prompt from left to right, and the exit status that each gives. No crash or error ends with one.
pub(crate) const ANSWERS: [(Answer, u8); 3] = [(Answer::No, 12), (Answer::Always, 11), (Answer::Once, 10)];

const FADE_TIME: Duration = Duration::from_millis(400);

/// A click this soon after a prompt appears was meant for what was there before.
const TOO_SOON: Duration = Duration::from_millis(600);
const MAX_QUESTION_LENGTH: usize = 1200;
/// How long to wait for a note while nothing on the screen will expire.
const IDLE_WAIT: Duration = Duration::from_secs(3600);

/// Shows the notes on standard input until that closes.
pub(crate) fn overlay() -> Result<()> {
    let mut screen = Screen::open()?;
    let mut painter = Painter::new();
    let mut scene = Scene::default();
    let (sender, notes) = channel();
    std::thread::spawn(move || {
        let lines = std::io::stdin().lines().map_while(std::io::Result::ok);
        lines.map_while(|line| serde_json::from_str::<Note>(&line).ok()).try_for_each(|note| sender.send(note))
    });

    let mut next_expiry = None;
    loop {
        match notes.recv_timeout(next_expiry.unwrap_or(IDLE_WAIT)) {
            Ok(first) => {
                for note in std::iter::once(first).chain(notes.try_iter()) {
                    scene.apply(note);
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        next_expiry = scene.expire();
        let panels = scene.paint(&mut painter, &screen.monitors()?);
        if panels.is_empty() {
            screen.fade(FADE_TIME)?;
        }
        screen.show(&panels, false)?;
    }
}

/// Shows the question on standard input until the person clicks a button, and gives the status to exit with.
pub(crate) fn prompt() -> Result<u8> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).map_err(Error::internal)?;
    let Prompt { question, offers_always } = serde_json::from_str(&line).map_err(Error::internal)?;
    // Nobody can approve what they are not shown whole.
    if question.chars().count() > MAX_QUESTION_LENGTH {
        return Err(Error::internal("the question is too long to show"));
    }
    // The service closes the pipe when it ends, and the question goes with it.
    std::thread::spawn(|| {
        std::io::stdin().lines().count();
        std::process::exit(1);
    });
    let mut screen = Screen::open()?;
    let monitor = screen.monitors()?.first().copied();
    let (panel, buttons) = monitor
        .and_then(|monitor| Painter::new().prompt(&question, offers_always, monitor))
        .ok_or_else(|| Error::internal("no monitor"))?;
    screen.show(&[panel], true)?;
    let shown = Instant::now();
    loop {
        let click = screen.next_click()?;
        if shown.elapsed() > TOO_SOON
            && let Some(index) = buttons.iter().position(|button| button.contains(click))
        {
            let (_, status) = ANSWERS[index];
            return Ok(status);
        }
    }
}
