//! The person's own keys and clicks: overheard in one app, or caught while they point at a control.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;

use offhand_core::{Error, Gesture, Heard, Hearing, Key, LogError, Result, WindowId};

use crate::api::{Hwnd, InputListener, Shell};
use crate::toplevel;

struct Overhearer {
    shell: Arc<dyn Shell>,
    pid: u32,
    heard: Sender<Heard>,
    /// The app's window in which a button has gone down.
    pressed_in: Option<WindowId>,
}

impl Overhearer {
    fn own_window(&self, hwnd: Hwnd) -> Option<WindowId> {
        let info = self.shell.window_info(hwnd)?;
        (toplevel::content_pid(&*self.shell, &info) == self.pid).then(|| toplevel::id(&info))
    }
}

impl InputListener for Overhearer {
    fn wants_keys(&self, hwnd: Hwnd) -> bool {
        self.own_window(hwnd).is_some()
    }

    fn hear(&mut self, hwnd: Hwnd, gesture: Gesture) -> bool {
        let window = match gesture {
            Gesture::Move(_) => None,
            Gesture::Down(..) => {
                self.pressed_in = self.own_window(hwnd);
                self.pressed_in
            }
            Gesture::Up(_) => self.pressed_in.take().map(|pressed_in| self.own_window(hwnd).unwrap_or(pressed_in)),
            _ => self.own_window(hwnd),
        };
        if window.is_some() {
            self.heard.send(Heard { time: Instant::now(), window, gesture }).or_log("pass on the person's input");
        }
        false
    }
}

struct Catcher {
    shell: Arc<dyn Shell>,
    heard: Sender<Heard>,
}

impl InputListener for Catcher {
    fn wants_keys(&self, _: Hwnd) -> bool {
        true
    }

    fn hear(&mut self, hwnd: Hwnd, gesture: Gesture) -> bool {
        let is_caught = match gesture {
            Gesture::Move(_) => false,
            Gesture::Down(..) | Gesture::Up(_) => true,
            Gesture::Key(chord) if chord.key == Key::Escape => true,
            _ => return false,
        };
        let window = self.shell.window_info(hwnd).as_ref().map(toplevel::id);
        self.heard.send(Heard { time: Instant::now(), window, gesture }).or_log("pass on the person's pointing");
        is_caught
    }
}

fn listen(shell: &dyn Shell, listener: impl InputListener + 'static, heard: Receiver<Heard>) -> Result<Hearing> {
    if !shell.takes_input() {
        let hint = "do this on the desktop that the person is at";
        return Err(Error::unsupported("no mouse or keyboard reaches this desktop", hint));
    }
    let unhook = shell.hook_input(Box::new(listener));
    Ok(Hearing::new(heard, unhook.map_err(|_| Error::internal("Windows has refused a hook for input"))?))
}

pub fn overhear(shell: &Arc<dyn Shell>, pid: u32) -> Result<Hearing> {
    let (heard, receiver) = channel();
    listen(&**shell, Overhearer { shell: shell.clone(), pid, heard, pressed_in: None }, receiver)
}

pub fn catch_pointer(shell: &Arc<dyn Shell>) -> Result<Hearing> {
    let (heard, receiver) = channel();
    listen(&**shell, Catcher { shell: shell.clone(), heard }, receiver)
}
