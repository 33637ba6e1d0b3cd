//! LLVM's OpenMP runtime, which unlike GCC's still works in a forked child.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use inkwell::module::Module;
use libloading::Library;

use crate::Error;

pub const LIBRARY: &str = "libomp.so.5";

static OWN_COPY: OnceLock<PathBuf> = OnceLock::new();

/// Names a copy of the runtime that comes with the program. Kernels are loaded against it, and shared libraries
/// are linked against it where the system has none. Only the first call counts, before any kernel is loaded.
pub fn use_openmp_at(path: PathBuf) {
    OWN_COPY.get_or_init(|| path);
}

pub fn own_copy() -> Option<&'static Path> {
    OWN_COPY.get().map(PathBuf::as_path)
}

/// Whether `module` calls into the runtime.
pub fn is_used_by(module: &Module) -> bool {
    module.get_functions().filter(|function| function.as_global_value().is_declaration()).any(|function| {
        let name = function.get_name().to_bytes();
        name.starts_with(b"__kmpc_") || name.starts_with(b"omp_")
    })
}

/// The runtime as loaded into this process. Its thread count belongs to the calling thread.
pub struct Runtime {
    pub max_threads: extern "C" fn() -> c_int,
    pub set_threads: extern "C" fn(c_int),
    pub library: Library,
}

impl Runtime {
    /// Loads the runtime for good: its idle threads outlive every kernel, and would crash if their code
    /// were unloaded along with the last one.
    pub fn get() -> Result<&'static Self, Error> {
        static RUNTIME: LazyLock<Result<Runtime, Error>> =
            LazyLock::new(|| Runtime::load().map_err(Error::loader));
        RUNTIME.as_ref().map_err(Clone::clone)
    }

    fn load() -> Result<Self, libloading::Error> {
        // SAFETY: the library is an OpenMP runtime, so it has the standard's signatures. `get` never unloads it.
        unsafe {
            let library = Library::new(own_copy().unwrap_or(Path::new(LIBRARY)))?;
            let max_threads = *library.get("omp_get_max_threads")?;
            let set_threads = *library.get("omp_set_num_threads")?;
            Ok(Self { max_threads, set_threads, library })
        }
    }
}
