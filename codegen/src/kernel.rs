//! Compiled code loaded into this process.

use std::ffi::{c_int, c_void};
use std::num::NonZeroUsize;

use crate::Error;
use crate::jit::Jit;
use crate::openmp::Runtime;
use crate::wrapper::{self, Wrapper};

/// An entry that is ready to be called, from any number of threads at once.
pub struct Kernel {
    wrapper: Wrapper,
    parameters: usize,
    /// Present if the code has parallel loops.
    openmp: Option<&'static Runtime>,
    threads: Option<c_int>,
    _code: Jit,
}

impl Kernel {
    /// Calls the entry and returns its status. `arguments` has one slot per parameter: for a pointer the
    /// pointer itself, and for a scalar the address of its value.
    ///
    /// # Safety
    /// Each slot must be valid and aligned for all that the entry reads and writes through it.
    ///
    /// # Panics
    /// If the number of slots is not the number of parameters.
    pub unsafe fn call(&self, arguments: &[*mut c_void]) -> i32 {
        assert_eq!(arguments.len(), self.parameters, "a kernel takes one slot per parameter");
        // SAFETY: the code is still loaded, the count is right, and the caller vouches for the slots.
        let call = || unsafe { (self.wrapper)(arguments.as_ptr()) };
        let Some((openmp, threads)) = self.openmp.zip(self.threads) else { return call() };
        let previous = (openmp.max_threads)();
        (openmp.set_threads)(threads);
        let status = call();
        (openmp.set_threads)(previous);
        status
    }

    /// Runs this kernel's parallel loops on `threads` threads, whatever `OMP_NUM_THREADS` says.
    pub fn set_threads(&mut self, threads: NonZeroUsize) {
        self.threads = Some(threads.get().try_into().unwrap_or(c_int::MAX));
    }

    /// How many threads a call uses: one if the code has no parallel loop.
    pub fn threads(&self) -> usize {
        self.openmp.map_or(1, |openmp| self.threads.unwrap_or_else(|| (openmp.max_threads)()) as usize)
    }

    pub(crate) fn new(code: Jit, parameters: usize, openmp: Option<&'static Runtime>) -> Result<Self, Error> {
        // SAFETY: the wrapper was generated with this signature, and is stored beside its code.
        let wrapper =
            unsafe { std::mem::transmute::<*const c_void, Wrapper>(code.address(wrapper::SYMBOL)?) };
        Ok(Self { wrapper, parameters, openmp, threads: None, _code: code })
    }
}
