//! Keeps an idle service small.

pub use self::sys::trim;

#[allow(unsafe_code)]
mod sys {
    use std::ffi::{c_int, c_void};

    /// Unmaps the pages of a loaded file that cannot have been written. The system's cache keeps them for next time.
    unsafe extern "C" fn release(file: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // A multiple of every page size that Linux has on x86 and Arm.
        let page = 1 << 16;
        // SAFETY: the loader passes a record that is valid for this call, with `dlpi_phnum` headers.
        let (base, parts) =
            unsafe { ((*file).dlpi_addr, std::slice::from_raw_parts((*file).dlpi_phdr, (*file).dlpi_phnum.into())) };
        for part in parts.iter().filter(|part| part.p_type == libc::PT_LOAD && part.p_flags & libc::PF_W == 0) {
            let start = (base + part.p_vaddr) as usize;
            let (start, end) = (start.next_multiple_of(page), (start + part.p_filesz as usize) / page * page);
            // SAFETY: these whole pages are those of the file, unchanged, and are mapped from it again when touched.
            unsafe { libc::madvise(start as *mut c_void, end.saturating_sub(start), libc::MADV_DONTNEED) };
        }
        // The executable comes first, and is the only one that is known to have no relocations in its code.
        1
    }

    /// Gives the system back what glibc's allocator has kept of freed memory, and the code that has been run.
    pub fn trim() {
        // SAFETY: it takes the allocator's own locks, and releases only pages that hold no allocation.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::malloc_trim(0);
        }
        // SAFETY: the callback has the signature that the loader expects, and takes no data.
        unsafe { libc::dl_iterate_phdr(Some(release), std::ptr::null_mut()) };
    }
}
