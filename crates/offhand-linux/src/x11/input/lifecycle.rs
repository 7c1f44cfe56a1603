//! Opening a session and finishing it, and the session as the rest of the back end sees it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use offhand_core::{Button, Chord, Deadline, Held, LogError, Point, Result, Route, WindowId};

use super::freeze::KeyboardFreeze;
use super::seat::Seat;
use super::session::Session;
use super::state::{InputState, RouteState};
use super::{key_forwarder, seat_record};
use crate::input_session::{HELD_ELSEWHERE, InputSession, Obstacle};
use crate::toolkits::Activation;
use crate::x11::connection::{XResult, xid};
use crate::x11::server::X11;

/// Whether the person is in an app that would drop their keys while there is a second seat.
pub(super) fn seat_would_mute_person(x11: &X11) -> bool {
    x11.focused().is_some_and(|persons| key_forwarder::ignores_person(x11, persons))
}

fn acquire_seat(x11: &Arc<X11>, shared: &InputState, wanted: &RouteState, opens_menu: bool) -> XResult<Seat> {
    let would_mute = seat_would_mute_person(x11);
    // A menu takes the keyboard itself, and does not open if it cannot.
    let freeze = if would_mute && !opens_menu { Some(KeyboardFreeze::new(&shared.conn)?) } else { None };
    let seat = Seat::acquire(x11, freeze, wanted.toolkit.input.keeps_list_of_devices)?;
    if would_mute && let Some(persons) = x11.focused() {
        // That app has to have seen the seat come and go, or it would take a key and its forwarded copy.
        seat_record::add_dependent_window(x11, persons)?;
    }
    if would_mute && opens_menu {
        key_forwarder::start(x11);
    }
    seat_record::add_dependent_window(x11, wanted.window)?;
    if wanted.toolkit.input.activation == Activation::TakeFocus {
        seat.lend_to(wanted.window)?;
    }
    Ok(seat)
}

impl<'a> Session<'a> {
    /// Readies a route to a window, or says why it cannot be used.
    pub fn open(
        x11: &'a Arc<X11>,
        shared: &'a mut InputState,
        mut wanted: RouteState,
        opens_menu: bool,
    ) -> Result<Self, Obstacle> {
        let route = wanted.route;
        let takes_focus = wanted.toolkit.input.activation == Activation::TakeFocus;
        let needs_seat = route == Route::Seat || route == Route::Addressed && takes_focus;
        if (needs_seat || route == Route::Foreground) && !x11.has_extension("XTEST") {
            return Err("the X server lacks XTEST");
        }
        if shared
            .holding
            .as_ref()
            .is_some_and(|held| held.route != route || !shared.is_same_app(held.window, wanted.window))
        {
            return Err(HELD_ELSEWHERE);
        }
        if let Some(holding) = shared.holding.take() {
            wanted = RouteState { window: wanted.window, ..holding };
        } else if needs_seat {
            let seat = acquire_seat(x11, shared, &wanted, opens_menu).or_log("add a second seat");
            wanted.seat = Some(seat.ok_or("the X server allows no second keyboard")?);
        }
        shared.foreground.is_held.store(route == Route::Foreground, Ordering::Relaxed);
        shared.completer_watch = None;
        Ok(Self { x11, shared, state: wanted, sent: false })
    }

    fn switch(&mut self, held: Held, down: bool) -> XResult<()> {
        match held {
            Held::Pointer => {}
            Held::Button(button) => self.switch_button(button, down)?,
            key => self.switch_key(key, down)?,
        }
        self.sent = true;
        self.state.held.set(held, down);
        self.flush()
    }

    /// Leaves what is held for the next input.
    fn keep_holding(&mut self) {
        // The person may go to an app that drops their keys while the seat stays.
        if self.state.seat.is_some() {
            key_forwarder::start(self.x11);
        }
        let empty = RouteState::new(self.state.window, self.state.route, self.state.toolkit);
        self.shared.holding = Some(std::mem::replace(&mut self.state, empty));
    }

    /// Releases all, and puts everything back.
    pub fn close(&mut self) -> XResult<()> {
        // Each is tried, whatever has become of the window.
        self.undo_drag().or_log("take a drag back to its start");
        for held in self.state.held.clone().as_slice().iter().rev() {
            self.switch(*held, false).or_log("release a key or button");
        }
        self.withdraw_pointer()?;
        self.keep_or_end_lease()?;
        if let Some(seat) = self.state.seat.take() {
            drop(seat);
            self.correct_manager()?;
        }
        Ok(())
    }
}

impl InputSession for Session<'_> {
    fn activate(&mut self, deadline: Deadline) -> Result<Option<Obstacle>> {
        self.begin_lease(deadline).map_err(Into::into)
    }

    fn deactivate(&mut self, deadline: Deadline) -> Result<()> {
        self.end_own_lease(deadline).map_err(Into::into)
    }

    fn repeat_activation(&mut self, deadline: Deadline) -> Result<()> {
        self.repeat_lease(deadline).map_err(Into::into)
    }

    fn keep_active(&mut self) {
        self.state.has_popup = true;
    }

    fn is_over(&self, window: WindowId, point: Point) -> bool {
        self.x11.is_under(xid(window), point).or_log("ask what is under a point") == Some(true)
    }

    fn keys(&mut self, chords: &[Chord], deadline: Deadline) -> Result<()> {
        self.send_chords(chords, false, deadline).map_err(Into::into)
    }

    fn text(&mut self, chords: &[Chord], deadline: Deadline) -> Result<()> {
        self.type_text(chords, deadline).map_err(Into::into)
    }

    fn move_to(&mut self, to: Point) -> Result<()> {
        self.move_pointer(to).map_err(Into::into)
    }

    fn press(&mut self, held: Held, down: bool) -> Result<()> {
        if down {
            self.check_not_paused()?;
        }
        self.switch(held, down).map_err(Into::into)
    }

    fn press_again(&mut self, button: Button) -> Result<()> {
        self.switch(Held::Button(button), true).map_err(Into::into)
    }

    fn wheel(&mut self, right: i32, down: i32) -> Result<()> {
        self.turn_wheel(right, down).map_err(Into::into)
    }

    fn sync(&self, deadline: Deadline) -> Result<()> {
        self.await_app(deadline).map_err(Into::into)
    }

    fn is_holding(&self) -> bool {
        !self.state.held.is_empty()
    }

    fn has_sent(&self) -> bool {
        self.sent
    }

    fn set_sent(&mut self, sent: bool) {
        self.sent = sent;
    }

    fn finish(&mut self, release: bool) -> Result<()> {
        if self.is_holding() && !release {
            self.keep_holding();
            return Ok(());
        }
        self.close().map_err(Into::into)
    }
}
