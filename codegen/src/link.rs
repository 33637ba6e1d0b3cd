//! Linking objects into a shared library with the system's C compiler.

use std::ffi::OsStr;
use std::process::Command;
use std::{fs, io};

use libloading::Library;
use tempfile::TempDir;

use crate::{Error, openmp};

const FLAGS: &[&str] = &[
    "-shared",
    // The `f16` conversions of older processors come from libgcc, and must not be exported in turn.
    "-static-libgcc",
    "-Wl,--exclude-libs,ALL",
    // Calls within the library stay there, whatever else the process defines.
    "-Wl,-Bsymbolic",
    // A missing routine is an error now, not when the library is loaded.
    "-Wl,-z,defs",
    "-Wl,--as-needed",
];

/// Links `object` against libc, libm and, if `parallel`, the OpenMP runtime.
pub fn shared_library(object: &[u8], parallel: bool) -> Result<Vec<u8>, Error> {
    if !parallel {
        return link(object, &[]);
    }
    link(object, &[format!("-l:{}", openmp::LIBRARY).as_ref()]).or_else(|error| {
        let (path, folder) = openmp::own_copy().and_then(|path| Some((path, path.parent()?))).ok_or(error)?;
        let search = ["-Xlinker", "-rpath", "-Xlinker"].map(OsStr::new);
        link(object, &[&search[..], &[folder.as_os_str(), path.as_os_str()]].concat())
    })
}

fn link(object: &[u8], libraries: &[&OsStr]) -> Result<Vec<u8>, Error> {
    let unwritable = |cause| Error::Link(format!("cannot write a temporary file: {cause}"));
    let folder = TempDir::with_prefix("risec-").map_err(unwritable)?;
    let [input, linked] = ["kernel.o", "kernel.so"].map(|name| folder.path().join(name));
    fs::write(&input, object).map_err(unwritable)?;
    let mut command = Command::new("cc");
    command.args(FLAGS).arg("-o").arg(&linked).arg(input).args(libraries);
    run(command.args(["-lm", "-ldl", "-lpthread"]))?;
    fs::read(linked).map_err(|cause| Error::Link(format!("cannot read the linker's output: {cause}")))
}

/// Runs a command of the C compiler.
pub fn run(command: &mut Command) -> Result<(), Error> {
    let output = command.output().map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => Error::Link("there is no `cc` on the PATH; install a C compiler".into()),
        _ => Error::Link(format!("cannot run `cc`: {cause}")),
    })?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Link(format!("`cc` failed ({}):\n{}", output.status, message.trim_end())));
    }
    Ok(())
}

/// Whether libc or libm defines `name`, so that exporting it would displace their definition.
pub fn is_libc_symbol(name: &str) -> bool {
    // glibc links these statically into each program, where the loader cannot see them.
    const STATIC: &[&str] = &["atexit", "at_quick_exit", "pthread_atfork"];
    let defines = |library: &str| {
        // SAFETY: loading the C library has no effects, and the symbol's address is never used.
        unsafe { Library::new(library).is_ok_and(|library| library.get::<*const ()>(name).is_ok()) }
    };
    STATIC.contains(&name) || defines("libc.so.6") || defines("libm.so.6")
}
