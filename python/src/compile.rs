//! A program with all that decides its code, and the stages after it.

use std::collections::HashMap;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rise::FloatMode;
use risec::{Emit, Options, Target};
use strategies::Strategy;
use strategies::choices::Recipe;

use crate::program::{File, Program, module_of};
use crate::{compiling, term};

/// More than any search has time for.
const MAX_COMBINATIONS: usize = 4096;

#[derive(FromPyObject)]
enum StrategySource {
    Expression(String),
    Files(Vec<File>),
}

/// What to compile, and how. Making one compiles nothing.
#[pyclass(frozen, module = "risec._native")]
pub struct Job {
    pub program: Py<Program>,
    pub options: Options,
    strategy: StrategySource,
}

#[pyclass(frozen, module = "risec._native")]
pub struct Compilation(pub risec::Compilation);

#[pymethods]
impl Job {
    #[new]
    fn new(
        program: Py<Program>,
        strategy: StrategySource,
        target: &str,
        sizes: HashMap<String, i64>,
        strict_float: bool,
    ) -> PyResult<Self> {
        let options = Options::default()
            .with_sizes(program.get().sizes_named(&sizes)?)
            .with_target(Target::named(target).map_err(|error| PyValueError::new_err(error.to_string()))?)
            .with_floats(if strict_float { FloatMode::Strict } else { FloatMode::Relaxed });
        Ok(Self { program, options, strategy })
    }

    /// All that the code depends on in the processor, and in this machine's if they differ.
    #[getter]
    fn machine(&self) -> String {
        format!("{:?} {:?} {:?}", self.options.target, self.options.settings().machine, Target::host())
    }

    /// Whether its code can be had as an image.
    #[getter]
    fn is_for_cpu(&self) -> bool {
        self.options.target.accelerator().is_none()
    }

    /// Applies the strategy.
    fn compile(&self, py: Python) -> PyResult<Compilation> {
        let program = &self.program.get().program;
        compiling(py, || {
            Ok(Compilation(risec::Compilation::new(program, &self.resolve()?, self.options.clone())?))
        })
    }

    /// Where a search starts, as strategy files, and whether it may go on to their neighbours: `auto`'s first
    /// `count` candidates, the combinations of the `oneOf`s, or else the strategy itself.
    fn seeds(&self, py: Python, count: usize) -> PyResult<(Vec<String>, bool)> {
        let Program { module, program } = self.program.get();
        compiling(py, || {
            let strategy = self.resolve()?;
            if strategy.has_own_rules() {
                return Err("a strategy that brings its own rules cannot be varied".to_owned().into());
            }
            let recipe = Recipe::of(&strategy)?;
            if recipe.is_auto() {
                let settings = self.options.settings();
                let written = |text: String| Ok(Recipe::of(&Strategy::resolve(&text, module)?)?.to_string());
                let each = strategy.candidates(program, &settings).take(count).map(written);
                return Ok((each.collect::<risec::Result<_>>()?, true));
            }
            let choices = recipe.choices();
            let total = choices.iter().fold(1usize, |total, each| total.saturating_mul(*each));
            let combination = |mut number: usize| {
                let mut pick = |alternatives: &usize| {
                    let own = number % alternatives;
                    number /= alternatives;
                    own
                };
                recipe.fixed(&choices.iter().map(&mut pick).collect::<Vec<_>>()).0.to_string()
            };
            Ok(((0..total.min(MAX_COMBINATIONS)).map(combination).collect(), choices.is_empty()))
        })
    }
}

impl Job {
    fn resolve(&self) -> risec::Result<Strategy<'_>> {
        let module = &self.program.get().module;
        Ok(match &self.strategy {
            StrategySource::Expression(text) => Strategy::resolve(text, module)?,
            StrategySource::Files(files) => Strategy::last_of(module_of(files)?, module)?,
        })
    }
}

/// The strategy files that differ from this one by one change.
#[pyfunction]
pub fn neighbours(py: Python, strategy: &str) -> PyResult<Vec<String>> {
    compiling(py, || {
        let each = Recipe::parse("the strategy", strategy)?.neighbours().into_iter();
        Ok(each.map(|neighbour| neighbour.recipe.to_string()).collect())
    })
}

#[pymethods]
impl Compilation {
    fn emit(&self, py: Python, kind: &str) -> PyResult<String> {
        let kind = match kind {
            "explain" => return compiling(py, || self.0.explain()),
            "rise" => Emit::Rise,
            "loops" => Emit::Loops,
            "strategy" => Emit::Strategy,
            "dpia" => Emit::Dpia,
            "mlir" => Emit::Mlir,
            "llvm" => Emit::Llvm,
            "asm" => Emit::Assembly,
            _ => {
                let known = "rise, loops, strategy, explain, dpia, mlir, llvm or asm";
                return Err(PyValueError::new_err(format!("cannot emit `{kind}`: expected {known}")));
            }
        };
        let symbol = risec::c::default_symbol(&self.0.program().name);
        compiling(py, || Ok(String::from_utf8_lossy(&self.0.emit(kind, &symbol)?).into()))
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings().to_vec()
    }

    fn term(&self, py: Python) -> PyResult<Vec<term::Row>> {
        compiling(py, || Ok(term::rows(self.0.program())))
    }

    fn image<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &compiling(py, || Ok(self.0.image()?.to_bytes()))?))
    }
}
