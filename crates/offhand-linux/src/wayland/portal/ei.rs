//! libei, through which newer portals take input. Unlike their older calls it tells when the compositor has taken what
//! was sent, and may tell which layout is active.

use std::os::fd::OwnedFd;
use std::sync::Arc;

use offhand_core::{Deadline, Error, LogError, Result};
use parking_lot::{Condvar, Mutex};
use reis::event::{Connection, Device, DeviceCapability as Can, EiEvent, EiEventConverter};
use reis::{PendingRequestResult, ei};
use rustix::event::PollFlags;

use super::errors::{denied, unshared};
use super::keyboard::{ActiveLayout, KeyboardState};
use crate::wait;
use crate::wayland::devices::now;
use crate::wayland::errors::{TIMEOUT, timed_out};
use crate::wayland::protocol::read_keymap;

#[derive(Default)]
struct State {
    connection: Option<Connection>,
    /// Those that take input now.
    devices: Vec<Device>,
    keymap: Option<Arc<str>>,
    /// None until it is told for this keymap.
    keyboard: Option<KeyboardState>,
    asked: u64,
    answered: u64,
    ended: bool,
}

#[derive(Default)]
pub(super) struct Ei {
    state: Mutex<State>,
    changed: Condvar,
}

fn paused() -> Error {
    denied("the desktop takes no input from offhand at present, as while the screen is locked")
}

impl State {
    fn apply(&mut self, event: EiEvent, connection: &Connection, sequence: &mut u32) {
        const CAPS_LOCK: u32 = 2;
        match event {
            EiEvent::SeatAdded(added) => added
                .seat
                .bind_capabilities(Can::Keyboard | Can::PointerAbsolute | Can::Button | Can::Scroll | Can::Text),
            EiEvent::DeviceAdded(added) => {
                let keymap = added
                    .device
                    .keymap()
                    .and_then(|map| read_keymap(&map.fd.try_clone().or_log("open the keymap")?.into(), map.size));
                if keymap.is_some() {
                    self.keymap = keymap;
                    self.keyboard = None;
                }
                if added.device.device().version() >= 3 {
                    added.device.device().ready();
                }
            }
            EiEvent::DeviceResumed(resumed) => {
                *sequence += 1;
                resumed.device.device().start_emulating(connection.serial(), *sequence);
                self.devices.push(resumed.device);
            }
            EiEvent::DevicePaused(paused) => self.devices.retain(|device| *device != paused.device),
            EiEvent::DeviceRemoved(removed) => self.devices.retain(|device| *device != removed.device),
            EiEvent::KeyboardModifiers(now) => {
                let active = ActiveLayout::Number(now.group as usize);
                self.keyboard = Some(KeyboardState { active, caps_lock: now.locked & CAPS_LOCK != 0 });
            }
            EiEvent::Disconnected(_) => self.ended = true,
            _ => {}
        }
    }
}

impl Ei {
    /// Returns once there are a keyboard and a pointer.
    pub fn connect(socket: OwnedFd) -> Result<Arc<Self>> {
        let context = ei::Context::new(socket.into()).map_err(Error::internal)?;
        let ei = Arc::<Self>::default();
        let listener = ei.clone();
        let listen = move || {
            listener.listen(&context);
            listener.state.lock().ended = true;
            listener.changed.notify_all();
        };
        std::thread::Builder::new().name("ei".into()).spawn(listen).map_err(Error::internal)?;
        let has = |state: &State, can| state.devices.iter().any(|device| device.has_capability(can));
        ei.wait(|state| has(state, Can::Keyboard) && has(state, Can::PointerAbsolute))?;
        Ok(ei)
    }

    fn listen(&self, context: &ei::Context) -> Option<()> {
        let greeting = reis::handshake::ei_handshake_blocking(context, "offhand", ei::handshake::ContextType::Sender);
        let mut events = EiEventConverter::new(context, greeting.or_log("greet libei")?);
        let mut sequence = 0;
        let connection = self.state.lock().connection.insert(events.connection().clone()).clone();
        loop {
            let mut state = self.state.lock();
            while let Some(pending) = context.pending_event() {
                match pending {
                    PendingRequestResult::Request(ei::Event::Callback(..)) => state.answered += 1,
                    PendingRequestResult::Request(event) => {
                        events.handle_event(event).or_log("take an event of libei")?
                    }
                    PendingRequestResult::ParseError(cause) => Err(cause).or_log("parse an event of libei")?,
                    PendingRequestResult::InvalidObject(_) => {}
                }
                while let Some(event) = events.next_event() {
                    state.apply(event, &connection, &mut sequence);
                }
            }
            // What a full socket does not take now goes with the next flush.
            context.flush().or_log("write to libei");
            drop(state);
            self.changed.notify_all();
            wait::until_event(context, PollFlags::IN);
            context.read().or_log("hear from libei any longer")?;
        }
    }

    fn wait(&self, holds: impl Fn(&State) -> bool) -> Result<()> {
        let mut state = self.state.lock();
        self.changed.wait_while_until(
            &mut state,
            |state| !state.ended && !holds(state),
            Deadline::after(TIMEOUT).instant(),
        );
        if state.ended {
            return Err(paused());
        }
        if holds(&state) { Ok(()) } else { Err(timed_out()) }
    }

    pub fn is_alive(&self) -> bool {
        !self.state.lock().ended
    }

    pub fn keymap(&self) -> Option<Arc<str>> {
        self.state.lock().keymap.clone()
    }

    pub fn keyboard_state(&self) -> Option<KeyboardState> {
        self.state.lock().keyboard
    }

    pub fn takes_text(&self) -> bool {
        self.state.lock().devices.iter().any(|device| device.has_capability(Can::Text))
    }

    /// Sends one frame through the first device that has the interface, the absolute pointer's before others.
    fn emit<T: ei::Interface>(&self, fits: impl Fn(&Device) -> bool, send: impl FnOnce(T)) -> Result<()> {
        let state = self.state.lock();
        let able =
            state.devices.iter().filter(|device| fits(device)).filter_map(|own| Some((own, own.interface::<T>()?)));
        let (device, interface) =
            able.min_by_key(|(own, _)| !own.has_capability(Can::PointerAbsolute)).ok_or_else(paused)?;
        send(interface);
        device.device().frame(state.connection.as_ref().map_or(0, Connection::serial), now());
        Ok(())
    }

    pub fn key(&self, code: u32, down: bool) -> Result<()> {
        let state = if down { ei::keyboard::KeyState::Press } else { ei::keyboard::KeyState::Released };
        self.emit(|_| true, |keyboard: ei::Keyboard| keyboard.key(code, state))
    }

    pub fn text(&self, c: char) -> Result<()> {
        self.emit(|_| true, |text: ei::Text| text.utf8(&c.to_string()))
    }

    pub fn button(&self, code: u32, down: bool) -> Result<()> {
        let state = if down { ei::button::ButtonState::Press } else { ei::button::ButtonState::Released };
        self.emit(|_| true, |button: ei::Button| button.button(code, state))
    }

    /// A point outside a device's regions would be dropped, and the click land where the pointer was.
    pub fn move_to(&self, (x, y): (f64, f64)) -> Result<()> {
        let within = |start: u32, length: u32, at: f64| (0.0..f64::from(length)).contains(&(at - f64::from(start)));
        let reaches = |device: &Device| {
            device.regions().iter().any(|own| within(own.x, own.width, x) && within(own.y, own.height, y))
        };
        let moved = self.emit(reaches, |pointer: ei::PointerAbsolute| pointer.motion_absolute(x as f32, y as f32));
        moved.or_log("move the pointer").ok_or_else(unshared)
    }

    pub fn wheel(&self, right: i32, down: i32) -> Result<()> {
        const NOTCH: i32 = 120;
        self.emit(
            |_| true,
            |wheel: ei::Scroll| wheel.scroll_discrete(right.saturating_mul(NOTCH), down.saturating_mul(NOTCH)),
        )
    }

    pub fn flush(&self) -> Result<()> {
        let mut state = self.state.lock();
        let connection = state.connection.clone().ok_or_else(paused)?;
        state.asked += 1;
        connection.connection().sync(1);
        let asked = state.asked;
        drop(state);
        connection.flush().or_log("write to libei").ok_or_else(timed_out)?;
        self.wait(|state| state.answered >= asked)
    }
}
