//! Data as users have it: `.npy` files, PNG images and literals, to and from [`Tensor`]s.

mod convert;
pub mod literal;
pub mod npy;
pub mod png;

use std::path::Path;

use rise::{Leaf, ScalarType, Tensor};

use crate::memory;
pub use convert::{Converted, convert};

/// Reads a `.npy` or PNG file, whichever its first bytes say, with the element type of `leaf`.
pub fn read(path: &Path, leaf: &Leaf) -> Result<Converted, String> {
    if let Ok(metadata) = path.metadata() {
        memory::ensure("reading the file", metadata.len().into())?;
    }
    let bytes = std::fs::read(path).map_err(|cause| format!("cannot read the file: {cause}"))?;
    match bytes.as_slice() {
        [] => Err("the file is empty".into()),
        [0x93, ..] => convert(npy::decode(&bytes)?, leaf.element),
        [0x89, ..] => Ok(Converted { tensor: png::decode(&bytes, leaf)?, warning: None }),
        [b'P', b'K', ..] => Err("this is an .npz archive; save each array with numpy.save instead".into()),
        _ => Err("this is neither a .npy file nor a PNG image".into()),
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
