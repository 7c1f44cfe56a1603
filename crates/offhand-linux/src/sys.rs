//! The one place in this crate that needs `unsafe`.

#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Gives a command that is detached these two as its descriptors 3 and 4. They have to be higher than that.
pub(crate) fn pass(command: &mut Command, files: [OwnedFd; 2]) {
    // SAFETY: between fork and exec the closure makes only system calls, on descriptors that it owns.
    unsafe {
        command.pre_exec(move || {
            match (3..).zip(&files).any(|(number, file)| libc::dup2(file.as_raw_fd(), number) < 0) {
                true => Err(std::io::Error::last_os_error()),
                false => Ok(()),
            }
        });
    }
}

/// The process at the other end of a Unix socket, or 0 if it lies outside this one's namespace.
pub(crate) fn peer(socket: &OwnedFd) -> u32 {
    let (mut peer, mut size) = (libc::ucred { pid: 0, uid: 0, gid: 0 }, size_of::<libc::ucred>() as libc::socklen_t);
    // SAFETY: the kernel writes at most `size` bytes to `peer`. rustix has this call, but cannot hold a pid of 0.
    unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    };
    peer.pid.unsigned_abs()
}

/// Gives the system back what glibc's allocator has kept of freed memory.
pub fn trim() {
    // SAFETY: it takes the allocator's own locks, and releases only pages that hold no allocation.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
