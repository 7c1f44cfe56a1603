//! What input leaves to be done later: ending leases, removing a seat that a busy app kept, and freeing the person's
//! devices from a completer. A thread does that, for as long as there is any.

use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Deadline, LogError, Route};
use parking_lot::Mutex;

use super::completer::free_persons_devices;
use super::seat::Seat;
use super::seat_record;
use super::session::Session;
use super::state::{InputState, RouteState};
use crate::toolkits::{self, Activation};
use crate::x11::server::X11;

const INTERVAL: Duration = Duration::from_millis(250);
/// How long after showing a window its app asks for the person's devices. No event tells of that, so this is a pause.
const GRAB_TIME: Duration = Duration::from_millis(30);

/// Starts the thread, unless it runs.
pub(super) fn start(x11: &Arc<X11>, state: &Arc<Mutex<InputState>>) {
    let mut locked = state.lock();
    if !locked.is_cleanup_running {
        let x11 = x11.clone();
        let state = state.clone();
        let thread = std::thread::Builder::new().name("input cleanup".into()).spawn(move || run(&x11, &state));
        // Without the thread, the next input starts it.
        locked.is_cleanup_running = thread.or_log("start the thread that cleans up after input").is_some();
    }
}

fn run(x11: &Arc<X11>, state: &Mutex<InputState>) {
    loop {
        let mark = x11.pulse.mark();
        {
            let mut state = state.lock();
            if !do_what_is_due(x11, &mut state) {
                state.is_cleanup_running = false;
                return;
            }
        }
        if x11.pulse.wait(0, mark, Deadline::after(INTERVAL)) {
            std::thread::sleep(GRAB_TIME);
        }
    }
}

/// False once nothing is left.
fn do_what_is_due(x11: &Arc<X11>, state: &mut InputState) -> bool {
    if state.holding.is_some() {
        return true;
    }
    free_persons_devices(x11, state).or_log("free the person's devices from a completer");
    end_leases(x11, state, Deadline::passed);
    let has_seat = !remove_unused_seat(x11, state);
    has_seat || !state.leases.is_empty() || state.completer_watch.is_some()
}

/// Removes a seat that no input uses, if its apps allow that by now. True once there is none.
pub(super) fn remove_unused_seat(x11: &Arc<X11>, state: &InputState) -> bool {
    let conn = &state.conn;
    if seat_record::exists(conn) && matches!(seat_record::is_claimed(conn, x11.atoms._OFFHAND_SEAT_OWNER), Ok(false)) {
        // It goes as it is dropped.
        Seat::acquire(x11, None, false).or_log("take over a seat that was left");
    }
    !seat_record::exists(conn)
}

/// Tells the windows whose time is up that they have lost the keyboard. One that has closed needs no telling.
pub(super) fn end_leases(x11: &Arc<X11>, state: &mut InputState, is_up: impl Fn(Deadline) -> bool) {
    state.leases.retain(|lease| x11.frame(lease.window).is_some());
    for lease in state.take_leases(|_, lease| is_up(lease.until)) {
        if x11.focused() == Some(lease.window) {
            continue;
        }
        let route = if lease.activation == Activation::SecondKeyboard { Route::Seat } else { Route::Addressed };
        let wanted = RouteState::new(lease.window, route, toolkits::UNKNOWN);
        if let Some(mut session) = Session::open(x11, state, wanted, false).or_log("reach a window whose lease is up") {
            session.end_lease(&lease).or_log("end a lease");
            session.close().or_log("finish the input that ends a lease");
        }
    }
}
