//! NVIDIA's GPUs, through the driver API.
//!
//! The host's side is C, so that a shared library can hold it. Running a program loads such a library:
//! the code that runs is the code that would be shipped.

mod source;

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;

use libloading::Library;

use crate::{Error, Loaded, Result, Run};
pub use source::{Exports, source};

/// The most workgroups that one launch has along each axis.
pub const MAX_GRID: [i64; 3] = [i32::MAX as i64, 65535, 65535];

const DRIVER: &str = "libcuda.so.1";
const NO_DEVICE: i32 = 3;
/// A status from here on is this plus the driver's `CUresult`.
const DRIVER_ERROR: i32 = 1000;

type RunOnce = unsafe extern "C" fn(call: *mut c_void) -> i32;
type User = unsafe extern "C" fn(state: *mut c_void, run: RunOnce, call: *mut c_void) -> i32;
type Session = unsafe extern "C" fn(slots: *const *mut c_void, user: User, state: *mut c_void) -> i32;

/// The name of the device that programs run on.
pub fn device_name() -> Result<String> {
    const MAJOR_COMPUTE_CAPABILITY: c_int = 75;
    let missing = |cause: &str| Error::NoDevice { api: "CUDA", cause: cause.into() };
    let too_old = |_| missing("the driver is older than CUDA 12");
    // SAFETY: the driver is made to be loaded at run time, and is never unloaded. Each function has the
    // signature that cuda.h gives it, and each pointer leads to as much room as it needs.
    unsafe {
        let driver = ManuallyDrop::new(
            Library::new(DRIVER).map_err(|_| missing("the driver, libcuda.so.1, is not installed"))?,
        );
        driver.get::<*const ()>("cuLibraryLoadData").map_err(too_old)?;
        let init = driver.get::<unsafe extern "C" fn(c_uint) -> c_int>("cuInit").map_err(too_old)?;
        let get =
            driver.get::<unsafe extern "C" fn(*mut c_int, c_int) -> c_int>("cuDeviceGet").map_err(too_old)?;
        let ask =
            driver.get::<unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int>("cuDeviceGetAttribute");
        let name_of =
            driver.get::<unsafe extern "C" fn(*mut c_char, c_int, c_int) -> c_int>("cuDeviceGetName");
        let (mut device, mut major, mut name) = (0, 0, [0 as c_char; 256]);
        if init(0) != 0 || get(&mut device, 0) != 0 {
            return Err(missing("the driver finds none"));
        }
        name_of.map_err(too_old)?(name.as_mut_ptr(), name.len() as c_int - 1, device);
        ask.map_err(too_old)?(&mut major, MAJOR_COMPUTE_CAPABILITY, device);
        let name = CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned();
        if major < 8 {
            Err(missing(&format!("{name} is older than compute capability 8.0")))
        } else {
            Ok(name)
        }
    }
}

/// A library that was made from [`source`] with [`Exports::Session`].
pub struct Program {
    session: Session,
    _library: Library,
}

impl Program {
    /// # Safety
    /// `path` must lead to such a library.
    pub unsafe fn load(path: &Path) -> Result<Self> {
        let unloadable = |cause| Error::Device(format!("cannot load the CUDA library: {cause}"));
        // SAFETY: the caller vouches for the library, which has no initialisers.
        let library = unsafe { Library::new(path) }.map_err(unloadable)?;
        // SAFETY: runtime.c defines it with this signature, and it is stored beside its library.
        let session = *unsafe { library.get::<Session>("risec_session") }.map_err(unloadable)?;
        Ok(Self { session, _library: library })
    }
}

impl Loaded for Program {
    unsafe fn session(
        &self,
        slots: &[*mut c_void],
        user: &mut dyn FnMut(&mut Run) -> Result<()>,
    ) -> Result<()> {
        struct State<'a> {
            user: &'a mut dyn FnMut(&mut Run) -> Result<()>,
            outcome: Result<()>,
        }
        unsafe extern "C" fn lend(state: *mut c_void, run: RunOnce, call: *mut c_void) -> i32 {
            // SAFETY: this is the state that was passed below.
            let state = unsafe { &mut *state.cast::<State>() };
            // SAFETY: the library keeps `call` alive until this function returns.
            state.outcome = (state.user)(&mut || check(unsafe { run(call) }));
            state.outcome.is_err().into()
        }
        let mut state = State { user, outcome: Ok(()) };
        // SAFETY: the caller vouches for the slots, and the state outlives the call.
        let status = unsafe { (self.session)(slots.as_ptr(), lend, (&raw mut state).cast()) };
        state.outcome.and(check(status))
    }
}

fn check(status: i32) -> Result<()> {
    match status {
        0 => Ok(()),
        1 => Err(Error::BadArguments),
        2 => Err(Error::OutOfMemory),
        NO_DEVICE => device_name().and(Err(Error::Device("the CUDA driver could not be started".into()))),
        _ => Err(Error::Device(format!("the CUDA driver failed with CUresult {}", status - DRIVER_ERROR))),
    }
}
