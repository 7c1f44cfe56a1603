//! Playing a flow in a turn of its own, and its `on failure`.

use std::path::PathBuf;

use offhand_core::Result;

use super::calls;
use super::function::Role;
use super::parts::in_part;
use super::play::Player;
use super::played::Played;
use super::settings::Settings;
use super::syntax::Flow;
use super::variables::Variables;
use crate::ipc::link::{Link, OpenTurn};
use crate::ipc::protocol::TurnRequest;
use crate::random::unique_name;

/// Opens a turn, and gives the link for its steps.
pub(crate) fn in_turn<'a>(link: &Link<'a>, opening: TurnRequest) -> Result<(OpenTurn, Link<'a>)> {
    let opening = TurnRequest { id: unique_name(), ..opening };
    let mut options = link.options.clone();
    options.in_run.turn = Some(opening.id.clone());
    let turn = link.open_turn(&opening)?;
    Ok((turn, Link { options, ..*link }))
}

pub(crate) fn play_body(flow: &Flow, player: &mut Player) {
    match &flow.function {
        Some(function) => calls::play(&*function.program, function.role, player),
        None => player.play(&flow.body),
    }
}

/// Runs a flow's recovery, which takes the app as it finds it.
pub(crate) fn recover(flow: &Flow, after: &Player) -> Result<()> {
    let mut options = after.link.options.clone();
    options.in_run.recovers = true;
    let evidence = after.settings.evidence.as_ref().map(|stem| PathBuf::from(format!("{}-recovery", stem.display())));
    let Settings { subject, confirmed_lines, .. } = after.settings.clone();
    let settings = Settings { subject, evidence, confirmed_lines, ..Settings::default() };
    let mut player = Player::new(Link { options, ..after.link }, settings, after.variables.clone());
    match &flow.function {
        Some(function) if function.has_on_failure => calls::play(&*function.program, Role::OnFailure, &mut player),
        _ => player.play(&flow.recovery),
    }
    match player.played.error {
        Some(error) => Err(in_part("on failure", error)),
        None => Ok(()),
    }
}

/// Plays a flow in a turn of its own. The link is left with the scope that the flow has ended in.
pub(crate) fn play(flow: &Flow, link: &mut Link, settings: Settings, variables: &Variables) -> Played {
    let (_turn, own) = match in_turn(link, TurnRequest::default()) {
        Ok(both) => both,
        Err(error) => return Played { error: Some(error), ..Played::default() },
    };
    let mut player = Player::new(own, settings, variables.clone());
    play_body(flow, &mut player);
    if player.played.error.is_some()
        && let Err(second) = recover(flow, &player)
        && let Some(error) = &mut player.played.error
    {
        error.message = format!("{}; {}", error.message, second.message);
    }
    link.options.app = player.link.options.app;
    link.options.window = player.link.options.window;
    player.played
}
