//! A procedure with its views turned into offsets and its storage chosen: what a back end emits.
//!
//! Everything here is scalar. Given the kernel's conditions, every access that is executed is in
//! bounds, so a back end adds no checks of its own.

mod matrix;
mod uses;

use rise::{FloatMode, Level, Mode, Nat, Op, Scalar, ScalarType, Symbol};

pub use matrix::{Matrix, Registers, Tile};
pub(crate) use uses::move_accesses;
pub use uses::{Use, mentioned, visit_uses};

#[derive(Clone, Debug)]
pub struct Kernel {
    /// Inputs, then outputs, each in the order of the C ABI; then the others.
    pub buffers: Vec<Buffer>,
    /// The size variables, which follow the outputs in the C ABI.
    pub sizes: Vec<Symbol>,
    /// The kernel returns 1 before any write unless every size and each of these is at least zero,
    /// with no overflow of 64 bits on the way. They include the bytes of each argument and heap buffer.
    pub conditions: Vec<Nat>,
    pub floats: FloatMode,
    pub body: Vec<Stmt>,
}

/// A position in [`Kernel::buffers`].
pub type BufferId = usize;

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub element: ScalarType,
    /// In elements. It mentions only size variables.
    pub length: Nat,
    pub storage: Storage,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    /// A parameter. With a `bound`, the kernel returns 1 unless each element is in `0..bound`.
    Input {
        by_value: bool,
        bound: Option<Nat>,
    },
    /// A parameter that the kernel reads and overwrites. It stands among the inputs, and not again among the
    /// outputs. Even a scalar is passed by pointer.
    InOut,
    Output,
    Constant(rise::Table),
    /// Of small constant length, and declared by a [`Stmt::Local`].
    Stack,
    /// Allocated on entry; the kernel returns 2 before any write if that fails. A buffer that is
    /// `per_thread` is used only inside parallel loops, and each thread has its own.
    Heap {
        per_thread: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Stmt {
    /// With `streaming`, the store should bypass the caches.
    Store {
        buffer: BufferId,
        offset: Nat,
        value: Expr,
        streaming: bool,
    },
    /// Names a value until the end of the enclosing list. An `i64` may appear in later [`Nat`]s.
    Let {
        name: Symbol,
        value: Expr,
    },
    /// Runs `body` for `index` in `start..end`, which may be empty or backwards.
    ///
    /// A vector loop runs from 0 to a constant and holds no vector or parallel loop; the bounds of
    /// the loops inside it are the same in every lane. A parallel loop holds no parallel loop. In
    /// both, iterations touch different elements of whatever they write, outer locals included.
    /// No loop is [`Mode::Unrolled`]: those have been expanded.
    For {
        index: Symbol,
        start: Nat,
        end: Nat,
        mode: Mode,
        body: Vec<Stmt>,
    },
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    /// Runs `head`, leaves unless `condition` holds, runs `body`, and repeats.
    While {
        head: Vec<Stmt>,
        condition: Expr,
        body: Vec<Stmt>,
    },
    /// A stack buffer whose contents are undefined at the start of `body` and dead at its end.
    ///
    /// A buffer declared inside a vector loop is `per_lane`: its offsets already interleave the
    /// lanes, so a whole vector of it can be read and written whatever lanes are active.
    Local {
        buffer: BufferId,
        per_lane: bool,
        body: Vec<Stmt>,
    },
    /// Only on a GPU: every thread of the workgroup or the warp comes here, and waits for the others.
    Barrier(Level),
    /// Only on a GPU that has a matrix unit.
    Matrix(Box<Matrix>),
    /// A hint. Its offset may be out of bounds.
    Prefetch {
        buffer: BufferId,
        offset: Nat,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Literal(Scalar),
    Var(Symbol, ScalarType),
    /// An `i64`.
    Index(Nat),
    /// Whether the index expression is at least zero.
    NotNegative(Nat),
    Load {
        buffer: BufferId,
        offset: Nat,
        element: ScalarType,
    },
    Op(Op, Vec<Expr>),
    /// `[condition, then, otherwise]`. If the condition has an [`Expr::NotNegative`], a load in the branch
    /// not taken may be out of bounds.
    If(Box<[Expr; 3]>),
}

impl Buffer {
    pub fn bytes(&self) -> Nat {
        &self.length * self.element.bytes() as i64
    }

    /// Whether it is a scalar that the caller passes itself, and not by pointer.
    pub fn is_by_value(&self) -> bool {
        matches!(self.storage, Storage::Input { by_value: true, .. })
    }
}

impl Storage {
    /// Whether the caller passes the buffer.
    pub fn is_argument(&self) -> bool {
        matches!(self, Storage::Input { .. } | Storage::InOut | Storage::Output)
    }
}

impl Expr {
    pub fn ty(&self) -> ScalarType {
        match self {
            Expr::Literal(value) => value.ty(),
            Expr::Var(_, ty) | Expr::Load { element: ty, .. } => *ty,
            Expr::Index(_) => ScalarType::I64,
            Expr::NotNegative(_) => ScalarType::Bool,
            Expr::Op(op, operands) => op.result_type(operands[0].ty()).expect("operands are well typed"),
            Expr::If(parts) => parts[1].ty(),
        }
    }
}
