//! Keeps an idle service small.

pub use self::sys::trim;

#[allow(unsafe_code)]
mod sys {
    /// Gives the system back what glibc's allocator has kept of freed memory.
    pub fn trim() {
        // SAFETY: it takes the allocator's own locks, and releases only pages that hold no allocation.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::malloc_trim(0);
        }
    }
}
