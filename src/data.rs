//! Data as users have it: `.npy` files, PNG images and literals, to and from [`Tensor`]s.

mod convert;
pub mod literal;
pub mod npy;
pub mod png;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use rise::{Leaf, ScalarType, Tensor};

use crate::memory;
pub use convert::{Converted, convert};

/// Reads a `.npy` or PNG file, whichever its first bytes say, with the element type of `leaf`.
pub fn read(path: &Path, leaf: &Leaf) -> Result<Converted, String> {
    let unreadable = |cause: io::Error| format!("cannot read the file: {cause}");
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    // A file of the wrong kind may be long, or endless.
    let is_image = match file.fill_buf().map_err(unreadable)? {
        [] => return Err("the file is empty".into()),
        [0x93, ..] => false,
        [0x89, ..] => true,
        [b'P', b'K', ..] => {
            return Err("this is an .npz archive; save each array with numpy.save instead".into());
        }
        _ => return Err("this is neither a .npy file nor a PNG image".into()),
    };
    memory::ensure("reading the file", path.metadata().map_or(0, |metadata| metadata.len().into()))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    match is_image {
        true => Ok(Converted { tensor: png::decode(&bytes, leaf)?, warning: None }),
        false => convert(npy::decode(&bytes)?, leaf.element),
    }
}

/// The contents of an output file: a PNG image if `path` ends in `.png`, and otherwise `.npy`.
pub fn encode(path: &Path, tensor: &Tensor, leaf: &Leaf) -> Result<Vec<u8>, String> {
    match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        true => png::encode(tensor, leaf),
        false => npy::encode(tensor),
    }
}

/// A tensor of zeros, unless the machine has no room for it.
pub fn zeros(element: ScalarType, shape: Vec<usize>) -> Result<Tensor, String> {
    let what = format!("an array of {element} with shape {shape:?}");
    memory::ensure(&what, byte_count(element, &shape))?;
    Tensor::zeros(element, shape).ok_or_else(|| format!("there is not enough memory for {what}"))
}

/// The bytes of an array, saturating.
pub(crate) fn byte_count(element: ScalarType, shape: &[usize]) -> u128 {
    shape.iter().fold(element.bytes() as u128, |bytes, &length| bytes.saturating_mul(length as u128))
}
