//! Native code, called safely on tensors.

use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use dpia::flat::{self, Storage};
use rise::{Program, ScalarType, Sizes, Tensor};

use crate::{Result, Signature, Slot, Timing, data, memory};

/// The alignment of the buffers that are timed: a cache line, and the widest vector.
const ALIGNMENT: usize = 64;

/// A kernel that is loaded into this process. Any number of threads may call it at once.
pub struct Executable {
    program: Program,
    signature: Signature,
    buffers: Vec<flat::Buffer>,
    code: Code,
}

pub(crate) enum Code {
    Native(codegen::Kernel),
    Device(Box<dyn devices::Loaded>),
}

impl Executable {
    pub(crate) fn new(program: Program, buffers: Vec<flat::Buffer>, code: Code) -> Self {
        Self { signature: Signature::of(&program), program, buffers, code }
    }

    /// Computes the outputs, with the sizes that the shapes of the inputs give.
    pub fn run(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        let dimensions = self.signature.dimensions(inputs.iter().map(Tensor::shape));
        self.call(&crate::shapes::solve(&dimensions, &Sizes::new())?, inputs)
    }

    /// Computes the outputs. `sizes` must hold each size that was not fixed when compiling. An `inout`
    /// parameter is among the inputs, which stay as they are, and its new value is among the outputs.
    pub fn call(&self, sizes: &Sizes, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        let mut outputs = self.prepare(sizes, inputs)?;
        let pointer = |slot: &Slot| match *slot {
            Slot::Input(input) => inputs[input].bytes().as_ptr().cast_mut().cast(),
            Slot::InOut { output, .. } | Slot::Output { output, .. } => {
                outputs[output].bytes_mut().as_mut_ptr().cast()
            }
        };
        let mut slots: Vec<*mut c_void> = self.signature.slots.iter().map(pointer).collect();
        let values = self.size_values(sizes);
        slots.extend(values.iter().map(size_slot));
        // SAFETY: `prepare` has checked each tensor against its buffer, tensors are aligned for any
        // element, and a kernel never writes to an input.
        unsafe { self.code.with_run(&slots, |run| run()) }?;
        Ok(outputs)
    }

    /// Times calls on aligned copies of the inputs.
    pub fn time(&self, sizes: &Sizes, inputs: &[Tensor]) -> Result<Timing> {
        self.with_call(sizes, inputs, |call| Timing::measure(call))
    }

    /// Lends `user` a call of the kernel on aligned copies of the inputs. The call first gives the `inout`
    /// parameters their old values back, and says how long that took. A device keeps their new ones.
    pub(crate) fn with_call<T>(
        &self,
        sizes: &Sizes,
        inputs: &[Tensor],
        user: impl FnOnce(&mut dyn FnMut() -> Result<Duration>) -> Result<T>,
    ) -> Result<T> {
        let outputs = self.prepare(sizes, inputs)?;
        let copies = self.signature.slots.iter().map(|&slot| Aligned::copy(passed(slot, inputs, &outputs)));
        let mut buffers = copies.collect::<Result<Vec<_>>>()?;
        drop(outputs);
        let values = self.size_values(sizes);
        let slots: Vec<_> =
            buffers.iter_mut().map(Aligned::slot).chain(values.iter().map(size_slot)).collect();
        let old_value = |(slot, &pointer): (&Slot, &*mut c_void)| match *slot {
            Slot::InOut { input, .. } => Some((inputs[input].bytes(), pointer.cast::<u8>())),
            _ => None,
        };
        let old_values: Vec<_> = self.signature.slots.iter().zip(&slots).filter_map(old_value).collect();
        let restoring = |run: &mut dyn FnMut() -> Result<()>| {
            user(&mut || {
                let start = (!old_values.is_empty()).then(Instant::now);
                for (bytes, buffer) in &old_values {
                    // SAFETY: the buffer was made as a copy of these bytes.
                    unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
                }
                let untimed = start.map_or(Duration::ZERO, |start| start.elapsed());
                run().map(|()| untimed)
            })
        };
        // SAFETY: each buffer is an aligned copy of a tensor that `prepare` has checked.
        unsafe { self.code.with_run(&slots, restoring) }
    }

    /// Runs parallel loops on this many threads, whatever `OMP_NUM_THREADS` says.
    pub fn set_threads(&mut self, threads: NonZeroUsize) {
        if let Code::Native(kernel) = &mut self.code {
            kernel.set_threads(threads);
        }
    }

    /// How many threads a call uses: one if there is no parallel loop.
    pub fn threads(&self) -> usize {
        if let Code::Native(kernel) = &self.code { kernel.threads() } else { 1 }
    }

    /// Checks all that a call relies on, and allocates its outputs.
    fn prepare(&self, sizes: &Sizes, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        if let Some(size) = self.program.sizes.iter().find(|size| !sizes.contains_key(size)) {
            return Err(format!("size {size} has no value").into());
        }
        self.program.check_sizes(sizes)?;
        self.signature.check_inputs(sizes, inputs)?;
        let outputs = self.signature.outputs.iter().map(|output| output.zeros(sizes));
        let mut outputs = outputs.collect::<std::result::Result<Vec<_>, _>>()?;
        for slot in &self.signature.slots {
            if let Slot::InOut { input, output } = *slot {
                outputs[output].bytes_mut().copy_from_slice(inputs[input].bytes());
            }
        }

        let mut tensors = self.signature.slots.iter().map(|&slot| passed(slot, inputs, &outputs));
        for buffer in &self.buffers {
            if let Storage::Input { .. } | Storage::InOut | Storage::Output = buffer.storage {
                let fits = tensors
                    .next()
                    .is_some_and(|t| t.element() == buffer.element && t.len() >= length(buffer, sizes));
                assert!(fits, "the kernel's buffer `{}` does not match the program's type", buffer.name);
            }
        }
        ensure_temporaries(&self.buffers, sizes, self.threads())?;
        Ok(outputs)
    }

    fn size_values(&self, sizes: &Sizes) -> Vec<i64> {
        self.program.sizes.iter().map(|size| sizes[size]).collect()
    }
}

/// Checks that there is memory for the heap buffers whose lengths follow from `sizes`.
pub(crate) fn ensure_temporaries(buffers: &[flat::Buffer], sizes: &Sizes, threads: usize) -> Result<()> {
    let bytes = |buffer: &flat::Buffer| match buffer.storage {
        Storage::Heap { per_thread } => {
            data::byte_count(buffer.element, &[if per_thread { threads } else { 1 }, length(buffer, sizes)])
        }
        _ => 0,
    };
    Ok(memory::ensure(
        "the program's temporary arrays",
        buffers.iter().map(bytes).fold(0, u128::saturating_add),
    )?)
}

/// Zero if it has none. The kernel then refuses the sizes before it touches anything.
fn length(buffer: &flat::Buffer, sizes: &Sizes) -> usize {
    buffer.length.evaluate(&|size| sizes.get(size).copied()).unwrap_or(0).max(0) as usize
}

impl Code {
    /// Lends `user` a call on `slots`. A device holds the arrays meanwhile, so a call copies nothing.
    ///
    /// # Safety
    /// As for [`codegen::Kernel::call`].
    unsafe fn with_run<T>(
        &self,
        slots: &[*mut c_void],
        user: impl FnOnce(&mut dyn FnMut() -> Result<()>) -> Result<T>,
    ) -> Result<T> {
        let loaded = match self {
            // SAFETY: the caller vouches for the slots.
            Self::Native(kernel) => return user(&mut || check_status(unsafe { kernel.call(slots) })),
            Self::Device(loaded) => loaded,
        };
        let (mut user, mut outcome) = (Some(user), None);
        let mut lend = |run: &mut devices::Run| {
            outcome = user.take().map(|user| user(&mut || Ok(run()?)));
            Ok(())
        };
        // SAFETY: as above.
        unsafe { loaded.session(slots, &mut lend) }?;
        outcome.expect("a session that succeeds has lent its call")
    }
}

fn passed<'t>(slot: Slot, inputs: &'t [Tensor], outputs: &'t [Tensor]) -> &'t Tensor {
    match slot {
        Slot::Input(input) => &inputs[input],
        Slot::InOut { output, .. } | Slot::Output { output, .. } => &outputs[output],
    }
}

fn size_slot(value: &i64) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}

fn check_status(status: i32) -> Result<()> {
    match status {
        0 => Ok(()),
        1 => Err("the kernel refused its sizes: an array or an index would not fit in 63 bits"
            .to_owned()
            .into()),
        _ => Err("the kernel could not allocate its temporary arrays".to_owned().into()),
    }
}

/// Bytes that start at a multiple of [`ALIGNMENT`].
struct Aligned {
    storage: Tensor,
    start: usize,
}

impl Aligned {
    fn copy(tensor: &Tensor) -> Result<Self> {
        let bytes = tensor.bytes();
        let mut storage = data::zeros(ScalarType::U8, vec![bytes.len() + ALIGNMENT])?;
        let start = storage.bytes().as_ptr().align_offset(ALIGNMENT);
        storage.bytes_mut()[start..][..bytes.len()].copy_from_slice(bytes);
        Ok(Self { storage, start })
    }

    fn slot(&mut self) -> *mut c_void {
        self.storage.bytes_mut()[self.start..].as_mut_ptr().cast()
    }
}
