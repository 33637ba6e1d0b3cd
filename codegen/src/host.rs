//! C that drives a device, compiled by the system's C compiler.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{Error, link};

/// A position-independent object for this machine. It needs only libc.
pub struct HostCode(Vec<u8>);

impl HostCode {
    pub fn compile(source: &str) -> Result<Self, Error> {
        let folder = TempDir::with_prefix("risec-").map_err(unusable)?;
        fs::write(folder.path().join("host.c"), source).map_err(unusable)?;
        link::run(
            Command::new("cc").args(["-std=gnu11", "-O1", "-fPIC", "-c", "host.c"]).current_dir(&folder),
        )?;
        Ok(Self(fs::read(folder.path().join("host.o")).map_err(unusable)?))
    }

    pub fn object(self) -> Vec<u8> {
        self.0
    }

    pub fn shared_library(self) -> Result<Vec<u8>, Error> {
        link::shared_library(&self.0, false)
    }

    /// Lends `user` a shared library on disk.
    pub fn with_library<T>(self, user: impl FnOnce(&Path) -> T) -> Result<T, Error> {
        let folder = TempDir::with_prefix("risec-").map_err(unusable)?;
        let path = folder.path().join("host.so");
        fs::write(&path, self.shared_library()?).map_err(unusable)?;
        Ok(user(&path))
    }
}

fn unusable(cause: std::io::Error) -> Error {
    Error::Link(format!("cannot use a temporary file: {cause}"))
}
