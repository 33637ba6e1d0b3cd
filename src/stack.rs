//! A stack that is deep enough for the compiler.

use crate::Result;

/// The stack that a thread needs to compile the deepest programs, since every stage recurses on terms.
pub const STACK_BYTES: usize = 512 << 20;

/// Runs `work` on a thread with a stack of [`STACK_BYTES`], and passes on its panic.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| format!("cannot reserve the compiler's stack: {cause}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
