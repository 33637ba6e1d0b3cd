//! A checked entry point, and what Python asks about its interface.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rise::{Module, Sizes, SourceFile, Type};
use risec::shapes;
use risec::{Argument, MlirSource, Signature};

use crate::{compiling, term};

/// The fields of a [`SourceFile`].
pub type File = (String, OsString, String);

pub fn module_of(files: &[File]) -> risec::Result<Module> {
    let file = |(name, identity, text): File| SourceFile { name, identity: identity.into(), text };
    Ok(Module::from_files(&files.iter().cloned().map(file).collect::<Vec<_>>())?)
}

/// A function of MLIR text or bytecode, as RISE source.
#[pyfunction]
pub fn import_mlir(py: Python, name: String, contents: &[u8], entry: Option<String>) -> PyResult<String> {
    compiling(py, || {
        Ok(risec::import(&MlirSource::new(name, contents))?.program(entry.as_deref())?.to_string())
    })
}

/// The text of a file and of all that it imports. With `text`, the file itself is not read.
#[pyfunction]
#[pyo3(signature = (path, text = None))]
pub fn read_files(py: Python, path: PathBuf, text: Option<String>) -> PyResult<Vec<File>> {
    compiling(py, || {
        let module = match text {
            Some(text) => Module::from_source(&path.to_string_lossy(), &text)?,
            None => Module::load(&path)?,
        };
        Ok(module.files().iter().cloned().map(|file| (file.name, file.identity.into(), file.text)).collect())
    })
}

#[pyclass(frozen, module = "risec._native")]
pub struct Program {
    pub module: Module,
    pub program: rise::Program,
}

/// The element type and the shape of an array.
type Form = (String, Vec<usize>);

#[pymethods]
impl Program {
    #[new]
    #[pyo3(signature = (files, entry = None))]
    fn new(py: Python, files: Vec<File>, entry: Option<String>) -> PyResult<Self> {
        compiling(py, || {
            let module = module_of(&files)?;
            Ok(Self { program: module.program(entry.as_deref())?, module })
        })
    }

    #[getter]
    fn name(&self) -> &str {
        &self.program.name
    }

    #[getter]
    fn sizes(&self) -> Vec<&str> {
        self.program.sizes.iter().map(|size| size.label()).collect()
    }

    /// The name, element type and rank of each input, and whether the kernel writes it.
    #[getter]
    fn inputs(&self) -> Vec<(String, String, usize, bool)> {
        let signature = Signature::of(&self.program);
        let describe = |(position, Argument { name, leaf }): (usize, &Argument)| {
            (
                name.clone(),
                leaf.element.to_string(),
                leaf.shape.len(),
                signature.new_value_of(position).is_some(),
            )
        };
        signature.inputs.iter().enumerate().map(describe).collect()
    }

    fn text(&self, py: Python) -> PyResult<String> {
        compiling(py, || Ok(self.program.to_string()))
    }

    fn term(&self, py: Python) -> PyResult<Vec<term::Row>> {
        compiling(py, || Ok(term::rows(&self.program)))
    }

    /// The program as a definition for inputs of these shapes, the pattern that takes its result apart, with
    /// `{}` for each array, and the forms of those. `None` if a type has no form of arrays.
    fn definition(
        &self,
        py: Python,
        name: String,
        shapes: Vec<Vec<usize>>,
        sizes: HashMap<String, i64>,
    ) -> PyResult<Option<(String, String, Vec<Form>)>> {
        let signature = Signature::of(&self.program);
        let sizes = solve(&self.program, &signature, &shapes, &self.sizes_named(&sizes)?)?;
        compiling(py, || {
            let fixed = rise::Program { name, ..self.program.specialise(&sizes)? };
            let form = |each: &Argument| Ok((each.leaf.element.to_string(), each.shape(&sizes)?));
            let forms = signature.outputs.iter().map(form).collect::<Result<_, String>>()?;
            let takes_arrays = fixed.params.iter().all(|param| is_plain(&param.ty));
            Ok(pattern(fixed.body.ty())
                .filter(|_| takes_arrays)
                .map(|pattern| (fixed.to_string(), pattern, forms)))
        })
    }

    /// The value of every size, for inputs of these shapes.
    fn solve(&self, shapes: Vec<Vec<usize>>, sizes: HashMap<String, i64>) -> PyResult<HashMap<String, i64>> {
        let all = solve(&self.program, &Signature::of(&self.program), &shapes, &self.sizes_named(&sizes)?)?;
        Ok(all.into_iter().map(|(size, value)| (size.label().into(), value)).collect())
    }
}

impl Program {
    pub fn sizes_named(&self, given: &HashMap<String, i64>) -> PyResult<Sizes> {
        let symbol = |(name, value): (&String, &i64)| {
            let found = self.program.sizes.iter().find(|size| size.label() == name);
            let unknown =
                || format!("`{}` has no size `{name}`; it has {:?}", self.program.name, self.sizes());
            found.map(|size| (size.clone(), *value)).ok_or_else(|| PyValueError::new_err(unknown()))
        };
        let sizes = given.iter().map(symbol).collect::<PyResult<_>>()?;
        self.program.check_sizes(&sizes).map_err(PyValueError::new_err)?;
        Ok(sizes)
    }
}

/// Every size, from those that are given and from the shapes of the inputs, checked against the program.
pub fn solve(
    program: &rise::Program,
    signature: &Signature,
    shapes: &[Vec<usize>],
    given: &Sizes,
) -> PyResult<Sizes> {
    for (input, shape) in signature.inputs.iter().zip(shapes) {
        if shape.len() != input.leaf.shape.len() {
            let message =
                format!("argument `{}`: expected {}, found shape {shape:?}", input.name, input.ty());
            return Err(PyValueError::new_err(message));
        }
    }
    let dimensions = signature.dimensions(shapes.iter().map(Vec::as_slice));
    let refusal = |message: String| PyValueError::new_err(message.replace("input `", "argument `"));
    let sizes = shapes::solve(&dimensions, given).map_err(refusal)?;
    if let Some(open) = program.sizes.iter().find(|size| !sizes.contains_key(size)) {
        return Err(refusal(format!("no argument determines the size {open}: give it in `sizes=`")));
    }
    program.check_sizes(&sizes).map_err(refusal)?;
    Ok(sizes)
}

fn pattern(ty: &Type) -> Option<String> {
    match ty.as_tuple() {
        Some((first, second)) => Some(format!("({}, {})", pattern(first)?, pattern(second)?)),
        None => is_plain(ty).then(|| "{}".into()),
    }
}

fn is_plain(ty: &Type) -> bool {
    match ty {
        Type::Array(_, element) => is_plain(element),
        other => matches!(other, Type::Scalar(_)),
    }
}
