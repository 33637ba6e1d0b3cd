//! Everything that a command writes. No write panics, and files appear all together or not at all.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use risec::{Error, Result};
use tempfile::NamedTempFile;

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Writes to standard output.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = write(&mut out).and_then(|()| out.flush());
    written.map_err(|cause| format!("cannot write to standard output: {cause}").into())
}

/// Writes each file beside its destination, and moves them into place once all are complete.
pub fn write_files(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let (mut staged, mut streams) = (Vec::new(), Vec::new());
    for (path, bytes) in files {
        match destination(path).map_err(unwritable(path))? {
            Some(file) if staged.iter().any(|(_, _, other)| *other == file) => {
                return Err(format!("two outputs would be written to {}", path.display()).into());
            }
            Some(file) => staged.push((path, stage(&file, bytes).map_err(unwritable(path))?, file)),
            None => streams.push((path, bytes)),
        }
    }
    for (path, bytes) in streams {
        let stream = File::options().append(true).open(path);
        stream.and_then(|mut stream| stream.write_all(bytes)).map_err(unwritable(path))?;
    }
    let mut placed = Vec::new();
    for (path, temporary, file) in staged {
        if let Err(failure) = temporary.persist(&file) {
            placed.iter().for_each(|file| drop(fs::remove_file(file)));
            return Err(unwritable(path)(failure.error));
        }
        placed.push(file);
    }
    Ok(())
}

/// Checks that each output has a place, and would replace no source and no other output.
pub fn check_distinct<'p>(sources: &[&Path], outputs: impl IntoIterator<Item = &'p Path>) -> Result<()> {
    let sources: Vec<PathBuf> = sources.iter().filter_map(|source| source.canonicalize().ok()).collect();
    let mut taken = Vec::new();
    for path in outputs {
        match destination(path).map_err(unwritable(path))? {
            Some(file) if sources.contains(&file) => {
                return Err(format!("{} is a source, and would be overwritten", path.display()).into());
            }
            Some(file) if taken.contains(&file) => {
                return Err(format!("two outputs would be written to {}", path.display()).into());
            }
            Some(file) => {
                stage(&file, &[]).map_err(unwritable(path))?;
                taken.push(file);
            }
            None => {}
        }
    }
    Ok(())
}

/// The regular file that `path` leads to, which need not exist. It is `None` for a device, a pipe or
/// an open descriptor such as `/dev/stdout`, which must be written to and not replaced.
pub fn destination(path: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(metadata) if !metadata.is_file() => return Ok(None),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
        _ if path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
            return Err(io::ErrorKind::NotFound.into());
        }
        _ => {}
    }
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
    let folder = folder.canonicalize()?;
    match fs::read_link(&path) {
        _ if folder.starts_with("/proc") => Ok(None),
        Ok(link) => destination(&folder.join(link)),
        Err(_) => Ok(Some(folder.join(name))),
    }
}

/// A temporary file that holds `bytes`, with the permissions that writing to `file` would leave.
fn stage(file: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = file.parent().expect("a destination lies in a folder");
    let mut builder = tempfile::Builder::new();
    builder.prefix(".risec-").permissions(Permissions::from_mode(0o666));
    // The library's own message would name the temporary file, which means nothing to the user.
    let mut temporary = builder.tempfile_in(folder).map_err(|cause| io::Error::from(cause.kind()))?;
    if let Ok(existing) = file.metadata() {
        if existing.permissions().readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    Ok(temporary)
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| format!("cannot write {}: {cause}", path.display()).into()
}
