//! Machine code that is ready to load, as bytes that can be kept.

use crate::jit::Jit;
use crate::openmp::Runtime;
use crate::{Error, Kernel};

const MARK: &[u8] = b"risec image, format 1\n";

/// An entry and its wrapper as object files. Loading one takes no compilation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub(crate) objects: [Vec<u8>; 2],
    pub(crate) parameters: usize,
    pub(crate) parallel: bool,
}

impl Image {
    pub fn to_bytes(&self) -> Vec<u8> {
        let [entry, wrapper] = &self.objects;
        let numbers = [self.parameters, self.parallel.into(), entry.len()].map(|n| (n as u64).to_le_bytes());
        [MARK, numbers.as_flattened(), entry, wrapper].concat()
    }

    /// Reads what [`Self::to_bytes`] wrote. Only the frame is checked, and not the code.
    ///
    /// # Safety
    /// The bytes must be those of an image for a target that this machine runs.
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let read = || {
            let mut rest = bytes.strip_prefix(MARK)?;
            let mut number =
                || usize::try_from(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)).ok();
            let (parameters, parallel, length) = (number()?, number()? != 0, number()?);
            let (entry, wrapper) = rest.split_at_checked(length)?;
            Some(Self { objects: [entry.to_vec(), wrapper.to_vec()], parameters, parallel })
        };
        read().ok_or_else(|| Error::Load("the bytes are no image of format 1".into()))
    }

    /// Links the code into this process.
    pub fn load(&self) -> Result<Kernel, Error> {
        let openmp = self.parallel.then(Runtime::get).transpose()?;
        Kernel::new(Jit::new(&self.objects, openmp)?, self.parameters, openmp)
    }
}
