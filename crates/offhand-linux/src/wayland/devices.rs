//! What a keyboard and pointer have to do, and what is known of them between two calls.

use offhand_backend::held::HeldKeys;
use offhand_core::{Button, Chord, Held, Point, Result};

use crate::atspi::LayoutIndicator;

/// XKB's number of a key is the kernel's and this.
pub(super) const XKB_OFFSET: u8 = 8;

/// What a desktop shows of the person's keyboard, apart from what it tells the devices.
#[derive(Clone, Copy, Default)]
pub(super) struct Indicators {
    pub layout: Option<LayoutIndicator>,
    pub caps_lock: bool,
}

/// The person's seat, as a compositor or a portal lends it. Whatever is sent goes to the surface that has the focus.
pub(super) trait Devices: Send {
    /// Finds out which layout is active and whether Caps Lock is on. Each window may have its own.
    fn read_keyboard(&mut self, _: &dyn Fn() -> Indicators) -> Result<()> {
        Ok(())
    }
    /// Whether the key can be pressed at all.
    fn has(&self, chord: Chord) -> bool;
    /// Presses and releases each, with what is held.
    fn chords(&mut self, chords: &[Chord]) -> Result<()>;
    fn hold(&mut self, held: Held, down: bool) -> Result<()>;
    fn move_to(&mut self, to: Point) -> Result<()>;
    fn wheel(&mut self, right: i32, down: i32) -> Result<()>;
    /// Returns once the compositor has taken all that was sent.
    fn flush(&mut self) -> Result<()>;
    /// Where the pointer is, if that can be found out.
    fn pointer(&mut self) -> Option<Point>;
    /// False once the desktop has taken them away.
    fn is_alive(&self) -> bool;
}

/// By the kernel's numbers.
pub(super) fn button_code(button: Button) -> u32 {
    match button {
        Button::Left => 0x110,
        Button::Right => 0x111,
        Button::Middle => 0x112,
    }
}

/// The clock by which compositors stamp events, in microseconds.
pub(super) fn now() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000 + time.tv_nsec as u64 / 1000
}

/// What outlasts a call while something is held.
#[derive(Default)]
pub(super) struct Gesture {
    pub held: HeldKeys,
    /// The app for which it is held.
    pub pid: u32,
    /// Where the person's pointer was before it was borrowed, once that has been looked for.
    pub persons_pointer: Option<Option<Point>>,
    pub pointer: Option<Point>,
    /// Where a button was last pressed.
    pub last_press: Option<Point>,
}

/// What the lock for input guards.
#[derive(Default)]
pub(super) struct InputState {
    /// They are made when they are first needed.
    pub devices: Option<Box<dyn Devices>>,
    pub gesture: Gesture,
}
