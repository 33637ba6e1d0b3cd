//! The host's side of a GPU program: it holds the buffers and carries out a [`Plan`](dpia::launch::Plan).
//!
//! No driver is linked. Each is loaded when a program is first run. NPU kernels run in a simulator.

pub mod cuda;
pub mod npu;
mod plan;
pub mod vulkan;

use std::ffi::c_void;
use std::fmt;

/// Runs a program once on the data that the device holds, and waits for it.
pub type Run<'a> = dyn FnMut() -> Result<()> + 'a;

/// A program that is ready to run on a device, from any number of threads at once.
pub trait Loaded: Send + Sync {
    /// Copies the inputs to the device, lends `user` a [`Run`], and copies the outputs back.
    ///
    /// # Safety
    /// `slots` must hold the address of each argument of the C ABI: of an array's first element, or of a
    /// scalar or a size. Each must be valid and aligned for the length that the sizes give it.
    unsafe fn session(
        &self,
        slots: &[*mut c_void],
        user: &mut dyn FnMut(&mut Run) -> Result<()>,
    ) -> Result<()>;
}

pub type Result<T> = std::result::Result<T, Error>;

/// Each reads as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    NoDevice {
        api: &'static str,
        cause: String,
    },
    /// A size condition fails, or an index among the inputs is out of range.
    BadArguments,
    OutOfMemory,
    /// The device cannot run this program, or its driver failed.
    Device(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoDevice { api, cause } => write!(f, "there is no {api} device: {cause}"),
            Self::BadArguments => write!(f, "the kernel refused its sizes or an index among its inputs"),
            Self::OutOfMemory => write!(f, "the device has too little memory for the program's arrays"),
            Self::Device(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for Error {}
