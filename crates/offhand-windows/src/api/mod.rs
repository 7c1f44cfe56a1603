//! What the logic needs of Windows, as plain data and plain steps.

mod fault;
pub mod java;
pub mod msaa;
mod system;
pub mod uia;
mod value;
mod window;

pub use fault::{Call, Fault, optional};
pub use system::{ClipboardAccess, InputListener, Memory, Process, Shell, Shortcut, Source, Started, Win32};
pub use value::{Dispatch, Value};
pub use window::{
    Hwnd, MenuEntry, WM_COMMAND, WM_NULL, WM_SYSCOMMAND, WS_CAPTION, WS_DISABLED, WS_GROUP, WS_MINIMIZE, WS_POPUP,
    WS_VISIBLE, WindowInfo,
};
