//! What can go wrong between an MLIR module and a running kernel.

use std::fmt;

/// A failure to choose a target, or to compile, link or load a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The name is neither a CPU nor a target triple.
    UnknownTarget(String),
    /// The name is understood, but no code can be generated for it.
    UnsupportedTarget { name: String, reason: &'static str },
    /// MLIR refused the module, with these diagnostics.
    Mlir(String),
    /// LLVM refused the module.
    Llvm(String),
    /// The system's linker cannot make a library for this target.
    CrossLink(String),
    /// The linker is missing or failed.
    Link(String),
    /// This machine cannot execute code for this target.
    CannotRun(String),
    /// The entry is missing, has a signature that cannot be called, or the loader refused it.
    Load(String),
}

impl Error {
    pub(crate) fn unsupported_target(name: &str, reason: &'static str) -> Self {
        Self::UnsupportedTarget { name: name.to_owned(), reason }
    }

    pub(crate) fn llvm(cause: impl ToString) -> Self {
        Self::Llvm(cause.to_string().trim_end().to_owned())
    }

    pub(crate) fn loader(error: libloading::Error) -> Self {
        // The system's own explanation is the source, where there is one.
        Self::Load(std::error::Error::source(&error).unwrap_or(&error).to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UnknownTarget(name) => write!(
                f,
                "unknown target `{name}`: expected `cpu`, `cuda`, `vulkan`, `npu`, a CPU name such as `haswell`, `znver4` or \
                 `neoverse-n1`, or a triple such as `aarch64-linux-gnu`"
            ),
            Self::UnsupportedTarget { name, reason } => {
                write!(f, "target `{name}` is not supported yet: {reason}")
            }
            Self::Mlir(diagnostics) => write!(f, "MLIR could not lower the module:\n{diagnostics}"),
            Self::Llvm(cause) => write!(f, "LLVM could not compile the module: {cause}"),
            Self::CrossLink(target) => write!(
                f,
                "cannot link a shared library for {target} on this machine: \
                 emit an object file and link it with that target's toolchain"
            ),
            Self::Link(cause) => write!(f, "cannot link the shared library: {cause}"),
            Self::CannotRun(target) => write!(f, "this machine cannot run code for {target}"),
            Self::Load(cause) => write!(f, "cannot load the kernel: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<inkwell::builder::BuilderError> for Error {
    fn from(cause: inkwell::builder::BuilderError) -> Self {
        Self::llvm(cause)
    }
}
