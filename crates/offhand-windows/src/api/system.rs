//! The traits that `sys` implements, and so do the fakes.

use std::net::SocketAddrV4;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use offhand_backend::devtools::Pipes;
use offhand_core::{
    Deadline, Frame, Gesture, LaunchSpec, Monitor, Person, Point, Rect, Result, ScrollPosition, WindowOp,
};

use super::fault::Call;
use super::value::Dispatch;
use super::window::{Hwnd, MenuEntry, WindowInfo};
use super::{java, msaa, uia};
use crate::keys::InputEvent;

/// A block of another process's memory, for the messages whose pointers Windows does not carry across.
pub trait Memory {
    fn address(&self) -> u64;
    /// The size of a pointer in that process.
    fn pointer_size(&self) -> usize;
    fn write(&self, bytes: &[u8]) -> Call<()>;
    /// Reads from anywhere in the process, since a control may answer with a pointer of its own.
    fn read(&self, address: u64, bytes: &mut [u8]) -> Call<()>;
    /// Leaves the block allocated, because a message that points to it may still be handled.
    fn abandon(&self);
}

/// Windows, their messages and their accessibility objects.
pub trait Win32: Send + Sync {
    fn window_info(&self, hwnd: Hwnd) -> Option<WindowInfo>;
    /// Front to back. Those of 0 are the top-level windows.
    fn children(&self, hwnd: Hwnd) -> Vec<Hwnd>;
    /// The top-level windows that are visible. Unlike those above they include the shell's toasts and menus.
    fn visible_windows(&self) -> Vec<Hwnd>;
    /// Neither number may be a pointer into this process.
    fn send(&self, hwnd: Hwnd, message: u32, w: usize, l: isize, deadline: Deadline) -> Call<isize>;
    /// Sends a system message whose last parameter is this buffer, which Windows carries there and back.
    fn send_buffer(&self, hwnd: Hwnd, message: u32, w: usize, buffer: &mut [u16], deadline: Deadline) -> Call<isize>;
    fn post(&self, hwnd: Hwnd, message: u32, w: usize, l: isize) -> Call<()>;
    /// What an edit control has selected, in its own units.
    fn selection(&self, hwnd: Hwnd, deadline: Deadline) -> Call<Range<usize>>;
    /// The number of a registered message.
    fn message(&self, name: &str) -> u32;
    fn memory(&self, pid: u32, bytes: usize) -> Call<Box<dyn Memory>>;
    /// Where a window's own scroll bars are. None if it has none.
    fn scroll_bars(&self, hwnd: Hwnd) -> Option<ScrollPosition>;
    fn menu_bar(&self, hwnd: Hwnd) -> Option<u32>;
    fn menu(&self, hwnd: Hwnd, menu: u32) -> Call<Vec<MenuEntry>>;
    /// Whether real input goes to this desktop, as it does not to a private or locked one.
    fn takes_input(&self) -> bool;
    /// The window that gets the person's keys.
    fn foreground(&self) -> Hwnd;
    /// The window that has the focus among those of a thread.
    fn focus(&self, thread: u32) -> Hwnd;
    /// Moves the focus among the windows of one thread, or with 0 takes it from all. Leaves the foreground alone, and
    /// waits for the app.
    fn set_focus(&self, thread: u32, hwnd: Hwnd) -> Call<()>;
    /// The same for a top-level window, whose app then puts the focus back where it was in that.
    fn set_active(&self, thread: u32, hwnd: Hwnd) -> Call<()>;
    /// The app's own object for a client area, or with `stand_in` the one that the system makes up.
    fn accessible(&self, hwnd: Hwnd, stand_in: bool, deadline: Deadline) -> Call<Arc<dyn msaa::Accessible>>;
    /// `Unsupported` unless the app has a provider for this window, or is `expected` to.
    fn automation(&self, hwnd: Hwnd, expected: bool) -> Call<uia::Cached>;
    fn document(&self, hwnd: Hwnd, deadline: Deadline) -> Call<Arc<dyn Dispatch>>;
    /// What stands for a window in its app's own object model.
    fn native_object(&self, hwnd: Hwnd, deadline: Deadline) -> Call<Arc<dyn Dispatch>>;
    /// What an app has entered under this name in the table of running objects. It starts no app.
    fn running_object(&self, name: &str) -> Call<Arc<dyn Dispatch>>;
    /// `Unsupported` unless the process is Java's, and has its Access Bridge switched on.
    fn java(&self, _pid: u32) -> Call<Arc<dyn java::Bridge>> {
        Err(super::Fault::Unsupported)
    }
    /// Has all Java apps let go of what they keep for this service.
    fn leave_java(&self) {}
}

/// A running program.
#[derive(Clone, Debug, Default)]
pub struct Process {
    pub path: String,
    /// None if even that may not be asked.
    pub integrity: Option<u32>,
}

/// What a shortcut starts.
#[derive(Clone, Debug, Default)]
pub struct Shortcut {
    pub name: String,
    /// A program's path, or a Store app's id after [`crate::launch::PACKAGED`].
    pub target: String,
    pub args: Vec<String>,
    /// The folder that it starts in, if it names one.
    pub folder: Option<PathBuf>,
}

/// The clipboard, while this process has it open.
pub trait ClipboardAccess {
    /// Each format's number, and its name unless it is a standard one.
    fn formats(&self) -> Vec<(u32, Option<String>)>;
    fn get(&self, format: u32) -> Call<Vec<u8>>;
    fn replace(&self, formats: &[(u32, Vec<u8>)]) -> Call<()>;
    /// The process that filled it.
    fn owner(&self) -> Option<u32>;
}

/// A process that was started.
pub trait Started: Send {
    fn pid(&self) -> u32;
    fn exit_code(&self) -> Option<u32>;
}

/// Where a picture of a window comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Print,
    Compositor,
    Screen,
}

/// Hears the person's input before any app has it. All input waits for it, so it asks no app.
pub trait InputListener: Send {
    /// Whether it is to hear what the keys for this top-level window mean.
    fn wants_keys(&self, hwnd: Hwnd) -> bool;
    /// A gesture for this top-level window. True keeps it from the app.
    fn hear(&mut self, hwnd: Hwnd, gesture: Gesture) -> bool;
}

/// The desktop as a whole.
pub trait Shell: Win32 {
    fn process(&self, pid: u32) -> Process;
    /// Each process with its parent.
    fn parents(&self) -> Vec<(u32, u32)>;
    /// The id of the Store app that a process is, and of the one that a frame is for.
    fn store_app_of_process(&self, pid: u32) -> Option<String>;
    fn store_app_of_frame(&self, frame: Hwnd) -> Option<String>;
    fn kill(&self, pid: u32) -> Call<()>;
    /// Minimizes, maximizes, restores, moves, resizes or pins a window. Only pinning waits for its app.
    fn arrange(&self, window: &WindowInfo, op: WindowOp) -> Call<()>;
    fn monitors(&self) -> Vec<Monitor>;
    fn start_menu(&self) -> Vec<Shortcut>;
    fn shortcut(&self, file: &Path) -> Option<Shortcut>;
    /// Waits while another program has it open.
    fn clipboard(&self, deadline: Deadline) -> Call<Box<dyn ClipboardAccess>>;
    fn clipboard_format(&self, name: &str) -> u32;
    /// Changes whenever the clipboard does.
    fn clipboard_version(&self) -> u32;
    /// The file that the system has registered for a program's name.
    fn registered(&self, name: &str) -> Option<PathBuf>;
    /// Starts a file, or a Store app. `chromium` gives it a DevTools channel where that can be done.
    fn start(&self, spec: &LaunchSpec, chromium: bool) -> Result<Box<dyn Started>>;
    /// The DevTools channel that a process was started with.
    fn devtools(&self, pid: u32) -> Option<Pipes>;
    /// The local and the remote address of each TCP socket of a process. One that listens has no remote address.
    fn sockets(&self, pid: u32) -> Call<Vec<(SocketAddrV4, Option<SocketAddrV4>)>>;
    /// The window that has taken the mouse among those of a thread, and whether the system is moving a window with it.
    fn mouse_capture(&self, thread: u32) -> (Hwnd, bool);
    fn pointer(&self) -> Point;
    fn move_pointer(&self, to: Point);
    /// All monitors together.
    fn screen(&self) -> Rect;
    /// The top-level window that would take a click here.
    fn window_at(&self, point: Point) -> Hwnd;
    /// Asks for the foreground.
    fn activate(&self, hwnd: Hwnd);
    fn is_down(&self, key: u8) -> bool;
    fn inject(&self, events: &[InputEvent]) -> Call<()>;
    /// The key of a character in a thread's layout, and the modifiers that it takes: Shift 1, Ctrl 2, Alt 4.
    fn key_of(&self, thread: u32, character: char) -> Option<(u8, u8)>;
    fn scan_code(&self, thread: u32, key: u8) -> u8;
    /// Lets a thread see these keys, and no other, as down while `work` runs.
    fn with_keys_down(&self, thread: u32, down: &[u8], work: &mut dyn FnMut() -> Call<()>) -> Call<()>;
    fn pixels(&self, window: &WindowInfo, source: Source, deadline: Deadline) -> Call<Frame>;
    /// Checks that UI Automation can be used.
    fn check_automation(&self) -> Call<()>;
    fn watch_person(&self, person: Arc<dyn Person>, foreground_is_held: Arc<AtomicBool>);
    /// Reports the person's input until what it gives is called.
    fn hook_input(&self, listener: Box<dyn InputListener>) -> Call<Box<dyn FnOnce() + Send>>;
    /// Notes that the service is at work.
    fn note_activity(&self);
}
