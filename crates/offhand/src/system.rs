//! The one module that knows which system this is. Each system's file gives the same names.

#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod own;

pub(crate) use self::own::*;
