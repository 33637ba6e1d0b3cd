//! Loaded code, and the checks that make a plan for calling it.

use std::ffi::c_void;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use rise::{Program, Sizes};
use risec::{Executable, Signature, Slot};

use crate::argument::{Argument, dtype_name};
use crate::call::{Output, Plan};
use crate::compile::{Compilation, Job};
use crate::{compiling, program};

#[pyclass(frozen, module = "risec._native")]
pub struct Code {
    /// The source, with the job's sizes fixed.
    program: Program,
    pub signature: Signature,
    runner: Runner,
}

enum Runner {
    Cpu(codegen::Kernel),
    /// It has memory of its own, so each call copies.
    Device(Box<Executable>),
}

#[pymethods]
impl Code {
    /// `source` is a compilation of the job, or the image that one of an equal job gave.
    #[new]
    fn new(py: Python, job: &Job, source: &Bound<PyAny>) -> PyResult<Self> {
        let source = match source.cast::<Compilation>() {
            Ok(compilation) => Ok(compilation.get()),
            Err(_) => Err(source.cast::<PyBytes>()?.as_bytes()),
        };
        compiling(py, || {
            let program = job.program.get().program.specialise(&job.options.sizes)?;
            let runner = match source {
                Ok(compilation) => Runner::Device(compilation.0.load()?.into()),
                // SAFETY: the package takes an image from the compiler, from a pickle, or from a store that checks
                // its digest, and always under a key that names the job, this build and this machine.
                Err(image) => Runner::Cpu(unsafe { codegen::Image::from_bytes(image) }?.load()?),
            };
            Ok(Self { signature: Signature::of(&program), program, runner })
        })
    }

    /// Checks the arguments, which are numbers and dense arrays, and plans the calls on all that are like them.
    fn plan(this: Bound<Self>, arguments: &Bound<PyTuple>) -> PyResult<Plan> {
        let (py, Self { program, signature, .. }) = (this.py(), this.get());
        if arguments.len() != signature.inputs.len() {
            let (name, count) = (&program.name, signature.inputs.len());
            return Err(PyTypeError::new_err(format!(
                "`{name}` takes {count} arguments, not {}",
                arguments.len()
            )));
        }
        let (mut key, mut shapes, mut written) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (input, object)) in signature.inputs.iter().zip(arguments).enumerate() {
            let mismatch = |found: String| {
                let expected = dtype_name(input.leaf.element);
                PyTypeError::new_err(format!("argument `{}`: expected {expected}, found {found}", input.name))
            };
            let argument = Argument::of(&object).ok_or_else(|| mismatch("something else".into()))?;
            if !argument.suits(input.leaf.element) {
                return Err(mismatch(argument.describe()));
            }
            if signature.new_value_of(position).is_some() {
                if !argument.as_array().is_some_and(|array| array.is_writable()) {
                    let message =
                        format!("argument `{}` is written, so it must be a writable array", input.name);
                    return Err(PyValueError::new_err(message));
                }
                written.push(position);
            }
            argument.add_to(&mut key);
            shapes.push(argument.shape().to_vec());
        }
        let sizes = program::solve(program, signature, &shapes, &Sizes::new())?;
        let numpy = py.import("numpy")?;
        let output = |result: &risec::Argument| {
            let shape = result.shape(&sizes).map_err(PyValueError::new_err)?;
            let dtype = numpy.call_method1("dtype", (dtype_name(result.leaf.element),))?;
            let recipe = (PyTuple::new(py, &shape)?, dtype).into_pyobject(py)?.unbind();
            Ok(Output { element: result.leaf.element, shape, recipe })
        };
        let returned = &signature.outputs[..signature.outputs.len() - written.len()];
        Ok(Plan {
            outputs: returned.iter().map(output).collect::<PyResult<_>>()?,
            sizes: program.sizes.iter().map(|size| sizes[size]).collect(),
            empty: numpy.getattr("empty")?.unbind(),
            code: this.clone().unbind(),
            key,
            written,
        })
    }
}

impl Code {
    /// Runs the kernel without the GIL.
    ///
    /// # Safety
    /// The slots must be those of the signature and then the sizes, and the written ones overlap no other.
    pub unsafe fn run(&self, py: Python, slots: &[*mut c_void]) -> PyResult<()> {
        let slots = Slots(slots);
        let kernel = match &self.runner {
            Runner::Cpu(kernel) => kernel,
            Runner::Device(executable) => {
                // SAFETY: the caller vouches for the slots.
                let outcome = py.detach(move || unsafe { self.through_tensors(executable, slots.get()) });
                return outcome.map_err(|error| PyRuntimeError::new_err(error.0.message().to_owned()));
            }
        };
        // SAFETY: likewise.
        match py.detach(move || unsafe { kernel.call(slots.get()) }) {
            0 => Ok(()),
            1 => Err(PyValueError::new_err(self.refusal())),
            _ => Err(PyMemoryError::new_err("the kernel could not allocate its temporary arrays")),
        }
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn through_tensors(&self, executable: &Executable, slots: &[*mut c_void]) -> risec::Result<()> {
        let (arrays, values) = slots.split_at(self.signature.slots.len());
        // SAFETY: the slot of a size is the address of its value.
        let values = values.iter().map(|value| unsafe { *value.cast::<i64>() });
        let sizes: Sizes = self.program.sizes.iter().cloned().zip(values).collect();
        let mut inputs =
            self.signature.inputs.iter().map(|input| input.zeros(&sizes)).collect::<Result<Vec<_>, _>>()?;
        for (slot, array) in self.signature.slots.iter().zip(arrays) {
            if let Slot::Input(input) | Slot::InOut { input, .. } = *slot {
                let bytes = inputs[input].bytes_mut();
                // SAFETY: the slot holds a value of the input's type.
                unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping(array.cast(), bytes.len()) };
            }
        }
        let outputs = executable.call(&sizes, &inputs)?;
        for (slot, array) in self.signature.slots.iter().zip(arrays) {
            if let Slot::Output { output, .. } | Slot::InOut { output, .. } = *slot {
                let bytes = outputs[output].bytes();
                // SAFETY: the slot has room for a value of the output's type.
                unsafe { bytes.as_ptr().copy_to_nonoverlapping(array.cast(), bytes.len()) };
            }
        }
        Ok(())
    }

    /// The sizes have been checked, which leaves two causes.
    fn refusal(&self) -> String {
        let indices = self.signature.inputs.iter().filter(|input| input.leaf.bound.is_some());
        let names: Vec<_> = indices.map(|input| format!("`{}`", input.name)).collect();
        match names.is_empty() {
            true => "a temporary array would have 2^63 bytes or more".into(),
            false => format!("argument {} holds an index that is out of range", names.join(" or ")),
        }
    }
}

/// Pointers that stay on this thread while it is detached.
struct Slots<'a>(&'a [*mut c_void]);

// SAFETY: `detach` asks for `Send` only to keep Python's objects out, and these are plain memory.
unsafe impl Send for Slots<'_> {}

impl<'a> Slots<'a> {
    fn get(self) -> &'a [*mut c_void] {
        self.0
    }
}
