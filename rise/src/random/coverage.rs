//! Which primitives a run of random programs has drawn.

use std::collections::HashSet;

use crate::{AddressSpace, Grouping, Laws, Mode, Node, Op, Prim, Program, Reuse, Step, Tail, Term};

/// The primitives, operations, loop modes and layout steps seen so far.
#[derive(Clone, Debug, Default)]
pub struct Coverage(HashSet<&'static str>);

impl Coverage {
    pub fn record(&mut self, program: &Program) {
        self.visit(&program.body);
    }

    /// What no recorded program had, aside from `Apply`, which no first-order program has, and from what
    /// `tensorize` introduces, which is tested with it.
    pub fn missing(&self) -> Vec<&'static str> {
        let all = [Prim::KINDS, Op::KINDS, Mode::KINDS, Tail::KINDS, Step::KINDS].concat();
        let never_drawn = [
            Prim::Apply.kind(),
            Prim::Fragment(crate::FragmentOp::Store).kind(),
            Op::Dot(crate::Dot::I16).kind(),
        ];
        all.into_iter().filter(|kind| !self.0.contains(kind) && !never_drawn.contains(kind)).collect()
    }

    fn visit(&mut self, term: &Term) {
        let (prim, args) = match term.node() {
            Node::Lambda(binder) => return self.visit(&binder.body),
            Node::Prim(prim, args) => (prim, args),
            Node::Var(_) | Node::Literal(_) | Node::Nat(_) => return,
        };
        self.0.insert(prim.kind());
        match prim {
            Prim::Op(op) => self.0.extend([op.kind()]),
            Prim::Nest(schedules, layout) => {
                self.0.extend(schedules.iter().flat_map(|each| [each.mode.kind(), each.tail.kind()]));
                self.0.extend(layout.steps().iter().map(Step::kind));
            }
            _ => {}
        }
        args.iter().for_each(|arg| self.visit(arg));
    }
}

trait Kinds {
    const KINDS: &[&str];
    fn kind(&self) -> &'static str;
}

/// Makes the list and the `match` from the same patterns, so that a new variant does not compile
/// until it is listed, and then is missing until it is drawn.
macro_rules! kinds {
    ($ty:ident: $($pattern:pat),+ $(,)?) => {
        impl Kinds for $ty {
            const KINDS: &[&str] = &[$(concat!(stringify!($ty), "::", stringify!($pattern))),+];

            #[deny(unused_variables)]
            fn kind(&self) -> &'static str {
                use $ty::*;
                match self {
                    $($pattern => concat!(stringify!($ty), "::", stringify!($pattern))),+
                }
            }
        }
    };
}

kinds! { Prim:
    Op(_), If, Let, Apply, Pair, Fst, Snd, Array, Table(_), Index, Update, ClampIdx(_),
    Map(None), Map(Some(Mode::Sequential)), Map(Some(Mode::Unrolled)), Map(Some(Mode::Vector)),
    Map(Some(Mode::Parallel | Mode::Gpu(_) | Mode::Npu(_))), Generate(_), Reduce(Grouping::Free), Reduce(Grouping::Left),
    Scan(Grouping::Free), Scan(Grouping::Left), Iterate(_), While, ReduceByIndex,
    Combine(Laws::Associative), Combine(Laws::AssociativeCommutative),
    Zip, Unzip, Split(_), Join, Transpose, Reverse, Take(_), Drop(_), Concat, Slide { .. },
    PadClamp(..), PadConst(..), AsVector(_), AsScalar, VectorFromScalar(_),
    Nest(..), Fold(..), FoldAll(..), ToMem(None), ToMem(Some(AddressSpace::Global)),
    ToMem(Some(AddressSpace::Local)), ToMem(Some(AddressSpace::Private)),
    Window { reuse: Reuse::Circular, .. }, Window { reuse: Reuse::Rotate, .. }, Stream, Prefetch,
    Fragment(_),
}
kinds! { Op:
    Add, Sub, Mul, Div, Rem, Min, Max, Neg, Abs, Floor, Round, Sqrt, Exp, Log, Pow, Tanh, Erf, Sin, Cos,
    BitAnd, BitOr, BitXor, Shl, Shr, Not, Eq, Ne, Lt, Le, Gt, Ge, Cast(_), Bitcast(_), Dot(_),
}
kinds! { Mode: Sequential, Unrolled, Vector, Parallel | Gpu(_) | Npu(_) }
kinds! { Tail: Mask, Peel }
kinds! { Step: Permute(_), Merge { .. }, Overlap { .. }, Split { .. } }
