//! An optimised module, and the forms in which it can be emitted.

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::targets::FileType;

use crate::{Error, Image, Kernel, Target, link, llvm, lower, openmp, wrapper};

/// A module that has been lowered to LLVM and optimised for one target.
pub struct Compiled {
    /// Generating machine code alters an LLVM module, so each output starts from a fresh copy.
    bitcode: Vec<u8>,
    target: Target,
    exports: Vec<String>,
    parallel: bool,
}

impl Compiled {
    /// Verifies, lowers and optimises `module`. MLIR's diagnostics go into the error.
    pub fn new(module: melior::ir::Module, target: &Target) -> Result<Self, Error> {
        let context = Context::create();
        let exports = lower::public_functions(&module);
        let module = lower::to_llvm(module, &context)?;
        llvm::optimise(&module, &exports, target)?;
        Ok(Self {
            bitcode: module.write_bitcode_to_memory().as_slice().to_vec(),
            target: target.clone(),
            exports,
            parallel: openmp::is_used_by(&module),
        })
    }

    /// Whether the code starts threads, and so needs the OpenMP runtime.
    pub fn is_parallel(&self) -> bool {
        self.parallel
    }

    /// The optimised LLVM IR.
    pub fn llvm_ir(&self) -> String {
        self.module(&Context::create()).to_string()
    }

    /// The target's assembly language.
    pub fn assembly(&self) -> Result<String, Error> {
        let text = llvm::emit(&self.module(&Context::create()), &self.target, FileType::Assembly)?;
        String::from_utf8(text).map_err(Error::llvm)
    }

    /// A position-independent object file.
    pub fn object(&self) -> Result<Vec<u8>, Error> {
        llvm::emit(&self.module(&Context::create()), &self.target, FileType::Object)
    }

    /// A shared library that exports the public functions. It needs only libc, libm and, if
    /// [parallel](Self::is_parallel), libomp.
    pub fn shared_library(&self) -> Result<Vec<u8>, Error> {
        if !self.target.links_here() {
            return Err(Error::CrossLink(self.target.to_string()));
        }
        link::shared_library(&self.object()?, self.parallel)
    }

    /// Loads the public function `entry` into this process.
    pub fn load(&self, entry: &str) -> Result<Kernel, Error> {
        self.image(entry)?.load()
    }

    /// The public function `entry` as machine code that this machine can load.
    pub fn image(&self, entry: &str) -> Result<Image, Error> {
        if !self.target.runs_here() {
            return Err(Error::CannotRun(self.target.to_string()));
        }
        let context = Context::create();
        let module = self.module(&context);
        let function = (self.exports.iter().find(|name| *name == entry))
            .and_then(|name| module.get_function(name))
            .ok_or_else(|| Error::Load(format!("the module has no public function `{entry}`")))?;
        let wrapper = wrapper::build(&context, entry, function)?;
        let parameters = function.count_params() as usize;
        let objects = [
            llvm::emit(&module, &self.target, FileType::Object)?,
            llvm::emit(&wrapper, &self.target, FileType::Object)?,
        ];
        Ok(Image { objects, parameters, parallel: self.parallel })
    }

    fn module<'c>(&self, context: &'c Context) -> Module<'c> {
        let buffer = MemoryBuffer::create_from_memory_range(&self.bitcode, "risec");
        Module::parse_bitcode_from_buffer(&buffer, context).expect("LLVM reads the bitcode that it wrote")
    }
}
