//! The RISE language: terms, types and sizes, with a parser, a printer and the interpreter that
//! defines what a program means.

mod checked;
mod compare;
mod diagnostic;
mod elaborate;
mod guards;
mod infer;
mod interpret;
mod layout;
mod limits;
mod loops;
mod module;
mod nat;
mod need;
mod op;
mod prim;
mod print;
mod program;
pub mod random;
mod rules;
mod scalar;
mod symbol;
mod syntax;
mod table;
mod tensor;
mod term;
mod types;
mod verify;

pub use compare::{Tolerance, compare};
pub use diagnostic::{Diagnostic, Span, closest};
pub use interpret::{available_memory, constant_value};
pub use layout::{Layout, Step};
pub use loops::{Fold, Loop, Nest};
pub use module::Module;
pub use nat::{Atom, Facts, Nat, NatOp, Summand};
pub use op::Op;
pub use prim::{AddressSpace, Grouping, Laws, Mode, Prim, Reuse, Schedule, Tail};
pub use program::{Condition, FloatMode, Program, Relation, Sizes};
pub use rules::{Declaration, RuleDef, StrategyDef, StrategyExpr, StrategyForm};
pub use scalar::Scalar;
pub use symbol::Symbol;
pub use syntax::parse_strategy;
pub use table::Table;
pub use tensor::Tensor;
pub use term::{Binder, Node, Term, Var};
pub use types::{Leaf, ScalarType, Type};
