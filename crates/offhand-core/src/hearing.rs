//! The person's own keys and clicks, while they show a job or point at a control.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use crate::{Button, Chord, Error, Modifiers, Point, WindowId};

/// One thing that the person does. It may be a letter of a password, so it cannot be printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gesture {
    /// A button goes down here, while these keys are held.
    Down(Point, Button, Modifiers),
    /// It comes up here.
    Up(Point),
    /// The pointer has come here. Only [`crate::InputDevices::catch_pointer`] tells that.
    Move(Point),
    /// The wheel turns here.
    Wheel(Point),
    /// A key goes down. A character is what it types, and has no Shift unless it is part of a command.
    Key(Chord),
    /// One that is no modifier and has no name, such as an accent that waits for its letter.
    OtherKey,
}

/// A gesture, and when and where it was made.
#[derive(Clone, Copy)]
pub struct Heard {
    /// No later than the moment at which its app could have had it.
    pub time: Instant,
    /// The window that has it, in its content or its frame. None is the desktop, or something that is not listed.
    pub window: Option<WindowId>,
    /// What it is.
    pub gesture: Gesture,
}

/// A back end listens until this is dropped.
pub struct Hearing {
    /// What it hears, in order. The channel closes if it cannot go on.
    pub heard: Receiver<Heard>,
    stop: Option<Box<dyn FnOnce() + Send>>,
}

impl Hearing {
    /// One that calls `stop` at its end.
    pub fn new(heard: Receiver<Heard>, stop: impl FnOnce() + Send + 'static) -> Self {
        Self { heard, stop: Some(Box::new(stop)) }
    }

    /// Stops listening. What was heard until now is still in the channel.
    pub fn stop(&mut self) {
        if let Some(stop) = self.stop.take() {
            stop();
        }
    }

    /// The error of a desktop that has no way to listen.
    pub fn unsupported() -> Error {
        Error::unsupported(
            "offhand follows a person's mouse and keyboard only on X11 and Windows",
            "take selectors from `find --json`, and record commands with `record start`",
        )
    }
}

impl Drop for Hearing {
    fn drop(&mut self) {
        self.stop();
    }
}
