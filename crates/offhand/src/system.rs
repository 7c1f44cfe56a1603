//! The one module that knows which system this is. Each system's file gives the same names.

#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(target_os = "macos", path = "system/macos.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod own;

pub(crate) use self::own::*;

/// Gives freed memory back to the system, where the allocator does not do that by itself.
pub(crate) fn trim() {
    #[cfg(target_os = "linux")]
    offhand_linux::memory::trim();
}
