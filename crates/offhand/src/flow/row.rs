//! One row: its turn in the app, its steps, and the verdict on it.

use std::time::Instant;

use offhand_core::{Error, Result};

use super::evidence::{Evidence, for_look, prevents_looking};
use super::play::Player;
use super::played::Played;
use super::syntax::Flow;
use super::turn::{play_body, recover};
use crate::commands::probe::Probe;
use crate::commands::ran::{RowOutcome, RowStatus};
use crate::ipc::link::Link;
use crate::runs::ending::Ending;

/// A row that has ended.
pub(crate) struct Ended {
    pub outcome: RowOutcome,
    pub played: Played,
    pub ending: Ending,
    /// How the flow's `on failure` has gone, if it was run.
    pub recovery: Option<Result<()>>,
}

/// Asks how the apps stand. Not to know that speaks against the row too.
fn ending_of(player: &Player) -> Ending {
    let played = &player.played;
    if played.error.as_ref().is_some_and(prevents_looking) {
        return Ending::default();
    }
    let has_failed = played.error.is_some();
    let mut link = Link { options: player.link.options.clone(), ..player.link };
    if has_failed {
        link.options.timeout = for_look(&link).options.timeout;
    }
    let probe = Probe::End { is_proved: played.unproved.is_none(), has_failed, may_quit: played.may_quit };
    match probe.send(&link) {
        Ok(answer) => answer.ending,
        Err(error) => Ending { trouble: Some(error), ..Ending::default() },
    }
}

/// One error for what a step has met and what the row has ended in.
fn joined(of_step: Option<Error>, at_end: Option<Error>) -> Option<Error> {
    match (of_step, at_end) {
        (Some(mut error), Some(trouble)) if !error.message.contains(&trouble.message) => {
            error.message = format!("{}; {}", error.message, trouble.message);
            Some(error)
        }
        (of_step, at_end) => of_step.or(at_end),
    }
}

fn status_of(played: &Played, ending: &Ending) -> RowStatus {
    let has_trouble = ending.trouble.is_some();
    if played.error.is_none() && !has_trouble {
        if played.unproved.is_none() { RowStatus::Ok } else { RowStatus::Unconfirmed }
    } else if !played.committed {
        RowStatus::Failed
    } else if played.lacks_proof && !has_trouble {
        RowStatus::Unconfirmed
    } else {
        RowStatus::InDoubt
    }
}

/// Plays the row of this number, in the turn that the player's link has.
pub(crate) fn play(row: usize, flow: &Flow, mut player: Player) -> Ended {
    let began = Instant::now();
    play_body(flow, &mut player);
    player.prove_by_wait();
    let mut ending = ending_of(&player);
    let status = status_of(&player.played, &ending);
    tracing::debug!(row, %status, committed = player.played.committed, "a row has ended");
    if player.played.error.is_none()
        && let Some(trouble) = &mut ending.trouble
    {
        player.played.evidence = Evidence::keep(&player.link, player.settings.evidence.as_deref(), trouble);
    }
    let error = joined(player.played.error.clone(), ending.trouble.clone());
    let can_recover = error.as_ref().is_some_and(|error| !prevents_looking(error)) && !ending.has_lost_app;
    let recovery = if can_recover && flow.has_recovery() { Some(recover(flow, &player)) } else { None };

    let mut played = player.played;
    let note = if error.is_none() { played.describe_unproved() } else { None };
    let outcome = RowOutcome {
        elapsed_ms: began.elapsed().as_millis() as u64,
        read: std::mem::take(&mut played.read),
        error: error.map(|error| if played.committed { error.after_sending() } else { error }),
        snapshot: played.evidence.snapshot.clone(),
        screenshot: played.evidence.screenshot.clone(),
        note,
        typed: std::mem::take(&mut played.typed),
        ..RowOutcome::new(row, status)
    };
    Ended { outcome, played, ending, recovery }
}
