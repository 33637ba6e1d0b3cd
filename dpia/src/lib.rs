//! DPIA: the imperative form of a RISE program.
//!
//! [`translate`] turns a program in loop form into a [`Procedure`] by acceptor and continuation
//! translation. It takes no optimisation decision beyond where values are stored.
//! There are then three ways to a back end:
//!
//! - [`Procedure::flatten`] resolves views to offsets, and gives a [`flat`] kernel for a CPU.
//! - [`Procedure::on_gpu`] places barriers, and [`gpu::Mapped::flatten`] gives flat kernels and a [`launch`] plan.
//! - [`Procedure::on_npu`] gives instructions on tiles.

mod check;
mod copies;
pub mod flat;
mod flatten;
mod fragment;
pub mod gpu;
mod interpret;
pub mod launch;
pub mod npu;
mod phrase;
mod place;
mod print;
mod storage;
mod translate;

pub use copies::{Copied, Reason};
pub use fragment::{Fragment, Operation};
pub use phrase::{Access, Comm, Exp, PhraseType, Procedure};
pub use place::{Place, View};
pub use translate::translate;

/// Why a program cannot be translated or run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;
