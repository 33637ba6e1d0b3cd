//! The quick way through a call. Whatever is unusual goes back to Python, which mends or refuses it.

use std::collections::HashMap;
use std::ptr;
use std::sync::Mutex;

use pyo3::exceptions::PyMemoryError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use rise::ScalarType;
use risec::Slot;

use crate::argument::{Argument, Array, Key, stored};
use crate::code::Code;

/// A dispatcher that has seen this many kinds of call starts afresh.
const MAX_PLANS: usize = 4096;

/// All that is the same in the calls on arguments of one key.
#[pyclass(frozen, module = "risec._native")]
pub struct Plan {
    pub code: Py<Code>,
    pub key: Key,
    /// The positions of the arguments that the kernel writes.
    pub written: Vec<usize>,
    /// What it returns.
    pub outputs: Vec<Output>,
    pub sizes: Vec<i64>,
    /// `numpy.empty`
    pub empty: Py<PyAny>,
}

pub struct Output {
    pub element: ScalarType,
    pub shape: Vec<usize>,
    /// The shape and the dtype, as Python has them.
    pub recipe: Py<PyTuple>,
}

/// The base of every kernel. Calls that have no plan go to its method `_call`.
#[pyclass(frozen, subclass, module = "risec._native")]
#[derive(Default)]
pub struct Dispatcher {
    plans: Mutex<HashMap<Key, Py<Plan>>>,
}

type Object<'py> = Bound<'py, PyAny>;

#[pymethods]
impl Dispatcher {
    #[new]
    #[pyo3(signature = (*_arguments, **_keywords))]
    fn new(_arguments: &Bound<PyTuple>, _keywords: Option<&Bound<PyDict>>) -> Self {
        Self::default()
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        let py = this.py();
        let out = keywords.map(|keywords| keywords.get_item(intern!(py, "out"))).transpose()?.flatten();
        if keywords.map_or(0, |keywords| keywords.len()) == usize::from(out.is_some())
            && let Some((taken, key)) = take(arguments)
            && let Some(plan) = this.get().find(py, &key)
            && let Some(result) = plan.get().run(py, &taken, out.as_ref())?
        {
            return Ok(result);
        }
        this.call_method1(
            intern!(py, "_call"),
            (arguments, keywords.cloned().unwrap_or_else(|| PyDict::new(py))),
        )
    }

    fn _remember(&self, plan: Py<Plan>) {
        let Ok(mut plans) = self.plans.lock() else { return };
        let forgotten = (plans.len() >= MAX_PLANS).then(|| std::mem::take(&mut *plans));
        let replaced = plans.insert(plan.get().key.clone(), plan);
        // Freeing a Python object may run any code, so the lock goes first.
        drop((plans, forgotten, replaced));
    }
}

impl Dispatcher {
    fn find(&self, py: Python, key: &Key) -> Option<Py<Plan>> {
        self.plans.lock().ok()?.get(key).map(|plan| plan.clone_ref(py))
    }
}

#[pymethods]
impl Plan {
    /// The shape and dtype of each result.
    #[getter]
    fn results(&self, py: Python) -> Vec<Py<PyTuple>> {
        self.outputs.iter().map(|output| output.recipe.clone_ref(py)).collect()
    }

    /// Gives `NotImplemented` if the arguments are not of the plan's kind, or overlap.
    #[pyo3(signature = (arguments, out = None))]
    fn __call__<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        out: Option<Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let py = arguments.py();
        let taken = take(arguments).filter(|(_, key)| *key == self.key);
        let result = taken.map(|(taken, _)| self.run(py, &taken, out.as_ref())).transpose()?.flatten();
        Ok(result.unwrap_or_else(|| py.NotImplemented().into_bound(py)))
    }
}

impl Plan {
    /// `arguments` have the plan's key.
    fn run<'py>(
        &self,
        py: Python<'py>,
        arguments: &[Argument],
        out: Option<&Object<'py>>,
    ) -> PyResult<Option<Object<'py>>> {
        let out = out.filter(|out| !out.is_none());
        let results: Vec<Object> = match out.map(|out| (out, out.cast_exact::<PyTuple>())) {
            Some((_, Ok(several))) => several.iter().collect(),
            Some((single, Err(_))) => vec![single.clone()],
            None => self
                .outputs
                .iter()
                .map(|output| self.empty.bind(py).call1(output.recipe.bind(py)))
                .collect::<PyResult<_>>()?,
        };
        let Some(outputs) = self.memory_of(&results) else {
            return if out.is_some() {
                Ok(None)
            } else {
                Err(PyMemoryError::new_err("a result has no memory"))
            };
        };
        let inputs = || arguments.iter().filter_map(Argument::as_array);
        let mut written =
            self.written.iter().filter_map(|&position| arguments[position].as_array()).chain(&outputs);
        if written
            .any(|own| inputs().chain(&outputs).any(|other| !ptr::eq(own, other) && own.overlaps(other)))
        {
            return Ok(None);
        }
        self.launch(py, arguments, &outputs)?;
        self.package(py, results, out.is_some()).map(Some)
    }

    fn memory_of(&self, results: &[Object]) -> Option<Vec<Array>> {
        let memory = |(result, output): (&Object, &Output)| {
            let fits = |array: &Array| {
                array.is_writable()
                    && array.element == stored(output.element)
                    && array.shape() == output.shape
            };
            Array::of(result).filter(fits)
        };
        (results.len() == self.outputs.len())
            .then(|| results.iter().zip(&self.outputs).map(memory).collect())?
    }

    fn launch(&self, py: Python, arguments: &[Argument], outputs: &[Array]) -> PyResult<()> {
        let code = self.code.get();
        let signature = &code.signature;
        let bits = arguments
            .iter()
            .zip(&signature.inputs)
            .map(|(argument, input)| argument.bits(input.leaf.element, &input.name));
        let numbers = bits.collect::<PyResult<Vec<u64>>>()?;
        let pointer = |slot: &Slot| match *slot {
            Slot::Output { output, replaces: None } => outputs[output].pointer(),
            Slot::Input(input) | Slot::InOut { input, .. } | Slot::Output { replaces: Some(input), .. } => {
                arguments[input]
                    .as_array()
                    .map_or(ptr::from_ref(&numbers[input]).cast_mut().cast(), Array::pointer)
            }
        };
        let sizes = self.sizes.iter().map(|size| ptr::from_ref(size).cast_mut().cast());
        let slots: Vec<_> = signature.slots.iter().map(pointer).chain(sizes).collect();
        // SAFETY: the key and `memory_of` show that each array has the type, shape and access that `Code::plan`
        // checked for these sizes, and `run` has looked for overlaps.
        unsafe { code.run(py, &slots) }
    }

    /// Nothing, one result or a tuple. As in NumPy, a new array without dimensions becomes a scalar.
    fn package<'py>(
        &self,
        py: Python<'py>,
        mut results: Vec<Object<'py>>,
        were_given: bool,
    ) -> PyResult<Object<'py>> {
        for (result, output) in results.iter_mut().zip(&self.outputs) {
            if output.shape.is_empty() && !were_given {
                *result = result.get_item(PyTuple::empty(py))?;
            }
        }
        match results.len() {
            0 | 1 => Ok(results.pop().unwrap_or_else(|| py.None().into_bound(py))),
            _ => Ok(PyTuple::new(py, results)?.into_any()),
        }
    }
}

fn take(objects: &Bound<PyTuple>) -> Option<(Vec<Argument>, Key)> {
    let (mut arguments, mut key) = (Vec::with_capacity(objects.len()), Key::with_capacity(8 * objects.len()));
    for object in objects {
        let argument = Argument::of(&object)?;
        argument.add_to(&mut key);
        arguments.push(argument);
    }
    Some((arguments, key))
}
