//! Low-level hooks for the mouse and the keyboard, on a thread that lasts as long as they do.

use std::cell::RefCell;
use std::sync::mpsc::{Sender, channel};

use offhand_core::{Button, Gesture, LogError, Modifiers, Point};
use windows::Win32::Foundation::{LPARAM, LRESULT, WPARAM};
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::System::Threading::*;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::events::{is_down, pump};
use super::handles::{handle, number};
use super::input::{self, OWN_INPUT};
use crate::api::{Call, Fault, Hwnd, InputListener};
use crate::keys;

/// Has `ToUnicodeEx` leave a waiting accent alone, from Windows 10 1607 on.
const KEEP_KEYBOARD_STATE: u32 = 0x4;
const KEY_IS_DOWN: u8 = 0x80;

thread_local! {
    /// The hooks' callbacks get no argument of their own.
    static LISTENER: RefCell<Option<Box<dyn InputListener>>> = const { RefCell::new(None) };
}

/// False while the listener is in use, since a hook may be entered again.
fn with_listener(with: impl FnOnce(&mut dyn InputListener) -> bool) -> bool {
    let Some(mut listener) = LISTENER.take() else { return false };
    let outcome = with(&mut *listener);
    LISTENER.set(Some(listener));
    outcome
}

fn modifiers() -> Modifiers {
    keys::MODIFIERS.iter().filter(|(_, key)| is_down(*key)).map(|(modifier, _)| *modifier).collect()
}

/// The one character that a key types in a window.
fn typed_by(key: &KBDLLHOOKSTRUCT, hwnd: Hwnd) -> Option<char> {
    if key.vkCode == u32::from(VK_PACKET.0) {
        return char::from_u32(key.scanCode);
    }
    let mut state = [0_u8; 256];
    for (_, modifier) in keys::MODIFIERS.into_iter().filter(|(_, modifier)| is_down(*modifier)) {
        state[usize::from(modifier)] = KEY_IS_DOWN;
    }
    let mut units = [0_u16; 4];
    // SAFETY: these check the handle, read the state, and write no more than the buffer holds.
    let count = unsafe {
        state[usize::from(VK_CAPITAL.0)] = (GetKeyState(VK_CAPITAL.0.into()) & 1) as u8;
        let layout = GetKeyboardLayout(GetWindowThreadProcessId(handle(hwnd), None));
        ToUnicodeEx(key.vkCode, key.scanCode, &state, &mut units, KEEP_KEYBOARD_STATE, Some(layout))
    };
    char::from_u32(units[0].into()).filter(|_| count == 1)
}

fn hear_key(key: &KBDLLHOOKSTRUCT) -> bool {
    if key.dwExtraInfo == OWN_INPUT || key.flags.contains(LLKHF_UP) {
        return false;
    }
    // SAFETY: it takes nothing.
    let hwnd = number(unsafe { GetForegroundWindow() });
    with_listener(|listener| {
        let gesture = || keys::gesture(key.vkCode as u8, modifiers(), typed_by(key, hwnd));
        listener.wants_keys(hwnd) && gesture().is_some_and(|gesture| listener.hear(hwnd, gesture))
    })
}

fn hear_mouse(message: u32, event: &MSLLHOOKSTRUCT) -> bool {
    let at = Point { x: event.pt.x, y: event.pt.y };
    let gesture = match message {
        _ if event.dwExtraInfo == OWN_INPUT => return false,
        WM_LBUTTONDOWN => Gesture::Down(at, Button::Left, modifiers()),
        WM_MBUTTONDOWN => Gesture::Down(at, Button::Middle, modifiers()),
        WM_RBUTTONDOWN => Gesture::Down(at, Button::Right, modifiers()),
        WM_LBUTTONUP | WM_MBUTTONUP | WM_RBUTTONUP => Gesture::Up(at),
        WM_MOUSEWHEEL | WM_MOUSEHWHEEL => Gesture::Wheel(at),
        WM_XBUTTONDOWN => Gesture::OtherKey,
        WM_MOUSEMOVE => Gesture::Move(at),
        _ => return false,
    };
    with_listener(|listener| listener.hear(input::window_at(at), gesture))
}

unsafe extern "system" fn on_key(code: i32, message: WPARAM, event: LPARAM) -> LRESULT {
    // SAFETY: with this code, the parameter points to such a structure for the time of the call.
    if code == HC_ACTION as i32 && hear_key(unsafe { &*(event.0 as *const KBDLLHOOKSTRUCT) }) {
        return LRESULT(1);
    }
    // SAFETY: the arguments are passed on as they came.
    unsafe { CallNextHookEx(None, code, message, event) }
}

unsafe extern "system" fn on_mouse(code: i32, message: WPARAM, event: LPARAM) -> LRESULT {
    // SAFETY: with this code, the parameter points to such a structure for the time of the call.
    if code == HC_ACTION as i32 && hear_mouse(message.0 as u32, unsafe { &*(event.0 as *const MSLLHOOKSTRUCT) }) {
        return LRESULT(1);
    }
    // SAFETY: the arguments are passed on as they came.
    unsafe { CallNextHookEx(None, code, message, event) }
}

/// Sends this thread's id once both hooks are in place, and returns when it is told to quit.
fn run(listener: Box<dyn InputListener>, hooked: &Sender<u32>) {
    LISTENER.set(Some(listener));
    // SAFETY: the callbacks have the signatures that are asked for, and are unhooked before their thread ends.
    unsafe {
        // The person's input must not wait for a service that has lowered its priority.
        SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL).or_log("raise the priority of the hooks");
        let module = GetModuleHandleW(None).ok().map(Into::into);
        let keyboard = SetWindowsHookExW(WH_KEYBOARD_LL, Some(on_key), module, 0).or_log("hear the keyboard");
        let mouse = SetWindowsHookExW(WH_MOUSE_LL, Some(on_mouse), module, 0).or_log("hear the mouse");
        // This gives the thread the queue to which its end is posted.
        let _ = PeekMessageW(&mut MSG::default(), None, 0, 0, PM_NOREMOVE);
        if keyboard.is_some() && mouse.is_some() && hooked.send(GetCurrentThreadId()).is_ok() {
            pump();
        }
        for hook in keyboard.into_iter().chain(mouse) {
            UnhookWindowsHookEx(hook).or_log("remove a hook");
        }
    }
}

pub(super) fn install(listener: Box<dyn InputListener>) -> Call<Box<dyn FnOnce() + Send>> {
    let (hooked, thread_id) = channel();
    let thread = std::thread::spawn(move || run(listener, &hooked));
    let thread_id = thread_id.recv().map_err(|_| Fault::Unsupported)?;
    Ok(Box::new(move || {
        // SAFETY: it takes numbers.
        let posted = unsafe { PostThreadMessageW(thread_id, WM_QUIT, WPARAM(0), LPARAM(0)) };
        if posted.or_log("end the hooks").is_some() && thread.join().is_err() {
            tracing::warn!("the thread of the hooks has crashed");
        }
    }))
}
