//! The one place in this crate that needs `unsafe`.

#![allow(unsafe_code)]

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Makes the command start a session of its own, with no descriptor but its standard three.
///
/// A long-lived child that inherited a caller's pipe would keep that caller waiting for ever.
pub fn detach(command: &mut Command) -> &mut Command {
    // SAFETY: between fork and exec the closure makes only system calls, and touches no memory or lock.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            // Kernels before 5.11 refuse this, which leaves only descriptors that the caller chose to pass on.
            #[cfg(target_os = "linux")]
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC);
            // There is no call for a range. The limit may be in the millions, and descriptors are given lowest first.
            #[cfg(not(target_os = "linux"))]
            for descriptor in 3..libc::getdtablesize().min(4096) {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            Ok(())
        })
    }
}
