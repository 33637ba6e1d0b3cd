//! A program's way through the stages of the compiler.

mod accelerated;

use codegen::{Compiled, Target};
use dpia::flat;
use rise::{FloatMode, Program, Sizes};
use strategies::{Scheduled, Settings, Strategy};

use crate::executable::Code;
use crate::{Executable, Result, c, machine};
pub use accelerated::device_name;

/// The name of a kernel that is loaded into this process.
const SYMBOL: &str = "rise_kernel";

/// How to compile. The default is this machine, relaxed floats and no size fixed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The sizes to fix. The others become parameters of the kernel.
    pub sizes: Sizes,
    pub target: Target,
    pub floats: FloatMode,
    /// Whether to record [`Compilation::trace`].
    pub trace: bool,
}

/// A form in which a compilation can be written out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// The program after the strategy.
    Rise,
    /// Its loops, under the names that directives take.
    Loops,
    /// A strategy file that gives the same code, with what `auto` chose written out.
    Strategy,
    Dpia,
    Mlir,
    /// The program as written, on tensors in `linalg` and `scf`.
    MlirLinalg,
    /// The program after the strategy, in the `rise` dialect.
    MlirRise,
    /// Optimised LLVM IR.
    Llvm,
    Assembly,
    Object,
    SharedLibrary,
    Ptx,
    Spirv,
    /// How to launch the kernels of [`Emit::Spirv`], as JSON.
    LaunchDescription,
}

/// A program that a strategy has rewritten. The later stages run when their output is asked for.
pub struct Compilation {
    /// The program as written, with the given sizes fixed.
    source: Program,
    scheduled: Scheduled,
    options: Options,
}

impl Compilation {
    pub fn new(program: &Program, strategy: &Strategy, options: Options) -> Result<Self> {
        let source = program.specialise(&options.sizes)?;
        Ok(Self { source, scheduled: strategy.apply(program, &options.settings())?, options })
    }

    /// The low-level program that the strategy made.
    pub fn program(&self) -> &Program {
        &self.scheduled.program
    }

    /// A line for each nest that `auto` could not schedule, and that may therefore be slow.
    pub fn warnings(&self) -> &[String] {
        &self.scheduled.warnings
    }

    /// What the strategy did, if [`Options::trace`] asked.
    pub fn trace(&self) -> &str {
        &self.scheduled.trace
    }

    /// A strategy file that gives the same code, with what `auto` chose written out.
    pub fn strategy(&self) -> Result<&str> {
        Ok(self.scheduled.strategy.as_deref().map_err(Clone::clone)?)
    }

    /// What bounds each stage, why loops stayed scalar, and where copies are made.
    pub fn explain(&self) -> Result<String> {
        let copies = self.procedure()?.copies().into_iter().map(|copy| format!("{copy}\n"));
        let stages = match self.is_for_gpu() {
            true => self.kernels()?.to_string(),
            false => self.scheduled.explain(&self.options.settings()),
        };
        Ok(stages + &copies.collect::<String>())
    }

    /// The imperative form.
    #[doc(hidden)]
    pub fn procedure(&self) -> Result<dpia::Procedure> {
        Ok(dpia::translate(self.program())?)
    }

    /// The contents of a file of the given kind, in which the kernel is called `symbol`.
    pub fn emit(&self, kind: Emit, symbol: &str) -> Result<Vec<u8>> {
        c::check_not_called(self.program(), symbol)?;
        let text = |text: String| Ok(format!("{}\n", text.trim_end()).into_bytes());
        let compiled = || self.optimise(&self.kernel()?, symbol);
        match kind {
            Emit::Rise => text(self.program().to_string()),
            Emit::Loops => text(self.scheduled.loops.clone()),
            Emit::Strategy => text(self.strategy()?.into()),
            Emit::Dpia if self.is_for_gpu() => text(self.on_gpu()?.procedure.to_string()),
            Emit::Dpia => text(self.procedure()?.to_string()),
            Emit::MlirLinalg => {
                text(mlir_exchange::export::linalg(&self.source, symbol, self.options.floats)?)
            }
            Emit::MlirRise => text(mlir_exchange::dialect::write(self.program(), symbol)?),
            _ if let Some(accelerator) = self.options.target.accelerator() => {
                self.emit_for(accelerator, kind, symbol)
            }
            Emit::Ptx | Emit::Spirv | Emit::LaunchDescription => {
                Err(accelerated::refusal(&self.options.target))
            }
            Emit::Mlir => {
                let context = mlir_bridge::context();
                let kernel = self.kernel()?;
                let module = mlir_bridge::emit_standalone(&context, &kernel, symbol, self.features())?;
                let heap = kernel
                    .buffers
                    .iter()
                    .filter(|buffer| matches!(buffer.storage, flat::Storage::Heap { .. }));
                let scratch: Vec<_> =
                    heap.map(|buffer| rise::Type::array(&buffer.length, buffer.element.into())).collect();
                mlir_exchange::export::describe(&module, symbol, &self.source, &scratch);
                text(module.as_operation().to_string())
            }
            Emit::Llvm => text(compiled()?.llvm_ir()),
            Emit::Assembly => text(compiled()?.assembly()?),
            Emit::Object => Ok(compiled()?.object()?),
            Emit::SharedLibrary => Ok(compiled()?.shared_library()?),
        }
    }

    /// The kernel as a module for another compiler's pipeline.
    pub(crate) fn standalone<'c>(
        &self,
        context: &'c melior::Context,
        symbol: &str,
    ) -> Result<melior::ir::Module<'c>> {
        Ok(mlir_bridge::emit_standalone(context, &self.kernel()?, symbol, self.features())?)
    }

    /// The C header for an object or a shared library.
    pub fn header(&self, symbol: &str) -> String {
        c::header(&self.source, &self.options, symbol)
    }

    /// Compiles to native code and loads that into this process.
    pub fn load(&self) -> Result<Executable> {
        if let Some(accelerator) = self.options.target.accelerator() {
            return self.load_on(accelerator);
        }
        let kernel = self.kernel()?;
        // A refusal need not wait for LLVM.
        crate::executable::ensure_temporaries(&kernel.buffers, &Sizes::new(), 1)?;
        let code = self.optimise(&kernel, SYMBOL)?.load(SYMBOL)?;
        Ok(Executable::new(self.source.clone(), kernel.buffers, Code::Native(code)))
    }

    /// Native code for this machine, which can be stored and loaded later. Its entry takes the slots of
    /// the program's [`Signature`](crate::Signature), and then the sizes that are not fixed.
    #[doc(hidden)]
    pub fn image(&self) -> Result<codegen::Image> {
        Ok(self.optimise(&self.kernel()?, SYMBOL)?.image(SYMBOL)?)
    }

    /// An object file, and whether it needs the OpenMP runtime.
    pub(crate) fn object(&self, symbol: &str) -> Result<(Vec<u8>, bool)> {
        let compiled = self.optimise(&self.kernel()?, symbol)?;
        Ok((compiled.object()?, compiled.is_parallel()))
    }

    fn kernel(&self) -> Result<flat::Kernel> {
        Ok(self.procedure()?.flatten(self.options.floats)?)
    }

    fn features(&self) -> mlir_bridge::Features {
        machine::features(&self.options.target)
    }

    fn optimise(&self, kernel: &flat::Kernel, symbol: &str) -> Result<Compiled> {
        let context = mlir_bridge::context();
        Ok(Compiled::new(
            mlir_bridge::emit(&context, kernel, symbol, self.features())?,
            &self.options.target,
        )?)
    }
}

impl Options {
    /// The same options, with these sizes fixed in place of any others.
    pub fn with_sizes(self, sizes: Sizes) -> Self {
        Self { sizes, ..self }
    }

    pub fn with_target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    pub fn with_floats(self, floats: FloatMode) -> Self {
        Self { floats, ..self }
    }

    /// What a strategy is told.
    #[doc(hidden)]
    pub fn settings(&self) -> Settings {
        let machine = machine::describe(&self.target);
        Settings { sizes: self.sizes.clone(), floats: self.floats, machine, trace: self.trace }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { sizes: Sizes::new(), target: Target::host(), floats: FloatMode::default(), trace: false }
    }
}
