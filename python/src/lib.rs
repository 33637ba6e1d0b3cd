//! `risec._native`: the compiler, and the part of a call that has to be quick. `risec/_native.pyi` has its types.

#![cfg(feature = "extension")]

mod argument;
mod call;
mod code;
mod compile;
mod program;
mod term;

use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;

pyo3::create_exception!(
    risec,
    CompileError,
    PyException,
    "A fault in a program or a strategy, with its place."
);

// Linking against the OpenMP runtime makes maturin put a copy of it into the wheel.
#[link(name = "libomp.so.5", kind = "dylib", modifiers = "+verbatim")]
unsafe extern "C" {
    fn __kmpc_fork_call();
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    openmp_path().into_iter().for_each(codegen::use_openmp_at);
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("BUILD", env!("RISEC_BUILD"))?;
    module.add("CompileError", module.py().get_type::<CompileError>())?;
    module.add_class::<program::Program>()?;
    module.add_class::<compile::Job>()?;
    module.add_class::<compile::Compilation>()?;
    module.add_class::<code::Code>()?;
    module.add_class::<call::Plan>()?;
    module.add_class::<call::Dispatcher>()?;
    module.add_function(wrap_pyfunction!(program::read_files, module)?)?;
    module.add_function(wrap_pyfunction!(program::import_mlir, module)?)?;
    module.add_function(wrap_pyfunction!(compile::neighbours, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)
}

/// Runs the `risec` command, and gives its exit status.
#[pyfunction]
fn main(py: Python, launcher: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| risec::cli::main(risec::cli::Invocation { launcher, arguments }))
}

/// The runtime that the loader chose: the wheel's, unless the process had one already.
fn openmp_path() -> Option<PathBuf> {
    // SAFETY: zeros are a valid `Dl_info`, and on success its name is a C string that the loader keeps.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(__kmpc_fork_call as *const libc::c_void, &mut found) != 0)
            .then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}

/// Runs a stage of the compiler without the GIL, on a stack that is deep enough for it.
fn compiling<T: Send>(py: Python, stage: impl FnOnce() -> risec::Result<T> + Send) -> PyResult<T> {
    let ended = py.detach(|| panic::catch_unwind(AssertUnwindSafe(|| risec::with_deep_stack(stage))));
    let result = ended.map_err(|_| PyRuntimeError::new_err("internal error: this is a bug in risec"))?;
    result.map_err(|error| CompileError::new_err(error.to_string().trim_start_matches("error: ").to_owned()))
}
