//! The allocator.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay`, in milliseconds. The bindings do not name it.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

/// By default what is freed is kept for a second, in which a push of 100,000 files piles up 70 MB of it.
/// To be called before any thread is started.
#[allow(unsafe_code)]
pub fn give_back_promptly() {
    // SAFETY: it only stores a number, and no other thread can be reading that yet.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, 10) }
}
