//! The primitives. A term applies one to all of its arguments at once; sizes are part of it.

use std::cell::RefCell;

use crate::{FragmentOp, Layout, Level, Nat, Op, Table, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    /// `[a]` or `[a, b]`. A cast also takes an `Idx`, and a comparison takes two.
    Op(Op),
    /// `[condition, then, otherwise]`. `a && b` is `if a then b else false`, and `||` likewise.
    If,
    /// `[value, fun(x => body)]`
    Let,
    /// `[function, argument]`
    Apply,
    /// `[a, b]`
    Pair,
    Fst,
    Snd,
    /// One or more elements.
    Array,
    /// A packed constant array, with no arguments.
    Table(Table),
    /// `[xs, i]`, where `i` is an `Idx` of the right size or an index expression. Out of range, the
    /// result is unspecified: that happens only where a tile overhangs, and the value is dropped.
    Index,
    /// `[xs, value, i, j, ...]`: `xs` with `xs[i][j]...` replaced. Out of range, it is `xs`.
    Update,
    /// `[integer]`
    ClampIdx(Nat),

    /// `[f, xs]`. A mode makes it `mapSeq`, `mapPar`, `mapVec`, `mapUnroll` or a map over a GPU.
    Map(Option<Mode>),
    /// `[f]`
    Generate(Nat),
    /// `[f, z, xs]`
    Reduce(Grouping),
    /// `[f, z, xs]`
    Scan(Grouping),
    /// `[f, x]`
    Iterate(Nat),
    /// `[test, f, x]`
    While,
    /// `[f, dest, pairs]`
    ReduceByIndex,
    /// `[f, a, b]`: `f(a, b)`, for an `f: t -> t -> t` that is declared to obey these laws.
    Combine(Laws),

    /// `[xs, ys]`
    Zip,
    Unzip,
    Split(Nat),
    Join,
    Transpose,
    Reverse,
    Take(Nat),
    Drop(Nat),
    /// `[xs, ys]`
    Concat,
    Slide {
        size: Nat,
        step: Nat,
    },
    PadClamp(Nat, Nat),
    /// `[value, xs]`
    PadConst(Nat, Nat),
    AsVector(Nat),
    AsScalar,
    /// `[scalar]`
    VectorFromScalar(Nat),

    /// `[fun(i: Idx[m], j: Idx[n], ... => body)]`: a perfect nest with one schedule per loop.
    Nest(Vec<Schedule>, Layout),
    /// `[z, fun(i: Idx[n], acc => step)]`: the last accumulator.
    Fold(Schedule, Grouping),
    /// `[z, fun(i: Idx[n], acc => step)]`: the array of the accumulators after each step.
    FoldAll(Schedule, Grouping),
    /// `[x]`: stores `x`. Without an address space, its size decides.
    ToMem(Option<AddressSpace>),
    /// `[first, rows]`: `generate(slots, fun(d => rows[first + d]))` for an index expression `first`.
    /// Rows that the previous window had too are not computed again.
    Window {
        slots: Nat,
        reuse: Reuse,
    },
    /// `[x]`: `x`, written past the caches.
    Stream,
    /// `[element, x]`: `x`, after a hint that `element` will soon be read.
    Prefetch,
    Fragment(FragmentOp),
}

/// How a loop runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    #[default]
    Sequential,
    Unrolled,
    /// One iteration per lane. The body stays scalar.
    Vector,
    Parallel,
    Gpu(Level),
    /// All iterations at once, as an axis of an NPU's tiles. Elsewhere they run in order.
    Npu(Unit),
}

/// A part of an NPU's core that computes on whole tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Vector,
    Matrix,
}

impl Unit {
    /// Its name as a schedule.
    pub fn name(self) -> &'static str {
        ["tile", "matrix"][self as usize]
    }
}

/// What becomes of the last tile of a split loop, which may overhang.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tail {
    /// Every tile runs the same code, with guarded writes.
    #[default]
    Mask,
    /// Whole tiles get code of their own, without guards.
    Peel,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub mode: Mode,
    pub tail: Tail,
}

/// Whether the optimiser may regroup a fold whose operator it knows to be associative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grouping {
    /// `reduce` and `scan`
    Free,
    /// `reduceSeq` and `scanSeq`
    Left,
}

/// What is declared of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Laws {
    Associative,
    AssociativeCommutative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    Global,
    Local,
    Private,
}

/// How a [`Prim::Window`] keeps the rows that it shares with the previous one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reuse {
    /// `circularBuffer`: they stay where they are, and indices wrap around.
    Circular,
    /// `rotateValues`: they move down, so that they can live in registers.
    Rotate,
}

impl Mode {
    pub(crate) fn all() -> impl Iterator<Item = Mode> {
        let on_cpu = [Mode::Sequential, Mode::Parallel, Mode::Unrolled, Mode::Vector];
        on_cpu.into_iter().chain(Level::ALL.map(Mode::Gpu)).chain([Unit::Vector, Unit::Matrix].map(Mode::Npu))
    }

    /// Its name as a schedule.
    pub fn name(self) -> &'static str {
        match self {
            Mode::Sequential => "seq",
            Mode::Parallel => "par",
            Mode::Unrolled => "unroll",
            Mode::Vector => "vec",
            Mode::Gpu(level) => level.name(),
            Mode::Npu(unit) => unit.name(),
        }
    }

    /// The name of the map that runs so. The matrix unit takes only folds, and has no name of its own.
    pub fn map_name(self) -> &'static str {
        match self {
            Mode::Sequential => "mapSeq",
            Mode::Parallel => "mapPar",
            Mode::Unrolled => "mapUnroll",
            Mode::Vector => "mapVec",
            Mode::Gpu(level) => level.map_name(),
            Mode::Npu(_) => "mapTile",
        }
    }

    /// Whether each iteration may rely on having seen the one before end.
    pub fn is_in_order(self) -> bool {
        matches!(self, Mode::Sequential | Mode::Unrolled | Mode::Npu(_))
    }

    pub fn level(self) -> Option<Level> {
        if let Mode::Gpu(level) = self { Some(level) } else { None }
    }
}

impl AddressSpace {
    pub const ALL: [AddressSpace; 3] = [AddressSpace::Global, AddressSpace::Local, AddressSpace::Private];

    pub fn name(self) -> &'static str {
        ["global", "local", "private"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|space| space.name() == name)
    }
}

impl Laws {
    /// The name of [`Prim::Combine`] in source.
    pub fn name(self) -> &'static str {
        match self {
            Laws::Associative => "associative",
            Laws::AssociativeCommutative => "associativeCommutative",
        }
    }
}

impl Prim {
    /// Rebuilds the primitive with `size` applied to each of its sizes.
    #[must_use]
    pub fn map_sizes(&self, size: &impl Fn(&Nat) -> Nat) -> Self {
        use Prim::*;
        match self {
            ClampIdx(n) => ClampIdx(size(n)),
            Generate(n) => Generate(size(n)),
            Iterate(n) => Iterate(size(n)),
            Split(n) => Split(size(n)),
            Take(n) => Take(size(n)),
            Drop(n) => Drop(size(n)),
            Slide { size: width, step } => Slide { size: size(width), step: size(step) },
            PadClamp(l, r) => PadClamp(size(l), size(r)),
            PadConst(l, r) => PadConst(size(l), size(r)),
            AsVector(n) => AsVector(size(n)),
            VectorFromScalar(n) => VectorFromScalar(size(n)),
            Nest(schedules, layout) => Nest(schedules.clone(), layout.map_sizes(size)),
            Window { slots, reuse } => Window { slots: size(slots), reuse: *reuse },
            Fragment(FragmentOp::Fill(rows, columns)) => {
                Fragment(FragmentOp::Fill(size(rows), size(columns)))
            }
            // Listed, so that the sizes of a new primitive cannot be forgotten.
            Op(_) | If | Let | Apply | Pair | Fst | Snd | Array | Table(_) | Index | Update => self.clone(),
            Map(_) | Reduce(_) | Scan(_) | While | ReduceByIndex | Combine(_) => self.clone(),
            Zip | Unzip | Join | Transpose | Reverse | Concat | AsScalar => self.clone(),
            Fold(..) | FoldAll(..) | ToMem(_) | Stream | Prefetch | Fragment(_) => self.clone(),
        }
    }

    /// Its sizes, in the order in which they are written.
    pub fn sizes(&self) -> Vec<Nat> {
        let sizes = RefCell::new(Vec::new());
        let _ = self.map_sizes(&|size| {
            sizes.borrow_mut().push(size.clone());
            size.clone()
        });
        sizes.into_inner()
    }

    /// The parameter types of its function arguments, as far as the types of its `data` arguments
    /// give them. Those of a nest or fold begin with one index per loop, which is left out.
    pub(crate) fn parameter_types(&self, data: &[&Type]) -> Option<Vec<Type>> {
        let element = |xs: &Type| Some(xs.as_array()?.1.clone());
        Some(match (self, data) {
            (Prim::Map(_), [xs]) => vec![element(xs)?],
            (Prim::Generate(n), _) => vec![Type::Idx(n.clone())],
            (Prim::Reduce(_) | Prim::Scan(_), [z, xs]) => vec![(*z).clone(), element(xs)?],
            (Prim::Iterate(_) | Prim::While | Prim::Let | Prim::Fold(..) | Prim::FoldAll(..), [x]) => {
                vec![(*x).clone()]
            }
            (Prim::Fragment(FragmentOp::Map), [source]) => vec![source.leaves().first()?.element.into()],
            (Prim::Combine(_), [a, b]) => vec![(*a).clone(), (*b).clone()],
            (Prim::ReduceByIndex, [dest, pairs]) => {
                vec![element(dest)?, element(pairs)?.as_tuple()?.1.clone()]
            }
            _ => Vec::new(),
        })
    }

    /// The type of the result, if the arguments have the right form. Whether their sizes and types
    /// agree with each other is for [`crate::Program::verify`] to say.
    pub(crate) fn result_type(&self, args: &[&Type]) -> Option<Type> {
        use Prim::*;
        let resized = |xs: &Type, length: &dyn Fn(&Nat) -> Nat| {
            xs.as_array().map(|(n, element)| Type::array(length(n), element.clone()))
        };
        Some(match (self, args) {
            (Op(op), [a, ..]) if args.len() == op.arity() => operation_type(*op, a)?,
            (If, [_, x, _]) | (Update, [x, _, _, ..]) | (Prefetch, [_, x]) => (*x).clone(),
            (Iterate(_), [_, x])
            | (While, [_, _, x])
            | (Reduce(_) | ReduceByIndex | Combine(_), [_, x, _]) => (*x).clone(),
            (ToMem(_) | Stream | Reverse, [x]) | (Fold(..), [x, _]) => (*x).clone(),
            (Let, [_, f]) | (Apply, [f, _]) => f.as_function()?.1.clone(),
            (Pair, [a, b]) => Type::tuple((*a).clone(), (*b).clone()),
            (Fst, [pair]) => pair.as_tuple()?.0.clone(),
            (Snd, [pair]) => pair.as_tuple()?.1.clone(),
            (Array, [first, ..]) => Type::array(args.len() as i64, (*first).clone()),
            (Table(table), []) => table.ty(),
            (Index, [xs, _]) => xs.as_array()?.1.clone(),
            (ClampIdx(n), [_]) => Type::Idx(n.clone()),
            (Map(_), [f, xs]) => Type::array(xs.as_array()?.0, f.as_function()?.1.clone()),
            (Generate(n), [f]) => Type::array(n, f.as_function()?.1.clone()),
            (Scan(_), [_, z, xs]) => Type::array(xs.as_array()?.0, (*z).clone()),
            (Zip, [xs, ys]) => {
                let ((n, a), (_, b)) = (xs.as_array()?, ys.as_array()?);
                Type::array(n, Type::tuple(a.clone(), b.clone()))
            }
            (Unzip, [xs]) => {
                let (n, pair) = xs.as_array()?;
                let (a, b) = pair.as_tuple()?;
                Type::tuple(Type::array(n, a.clone()), Type::array(n, b.clone()))
            }
            (Split(size), [xs]) => {
                let (n, element) = xs.as_array()?;
                Type::arrays(&[quotient(n, size), size.clone()], element.clone())
            }
            (Slide { size, step }, [xs]) => {
                let (n, element) = xs.as_array()?;
                Type::arrays(&[quotient(&(n - size + step), step), size.clone()], element.clone())
            }
            (AsVector(lanes), [xs]) => {
                let (n, element) = xs.as_array()?;
                Type::array(quotient(n, lanes), Type::Vec(lanes.clone(), element.clone().into()))
            }
            (Join | AsScalar | Transpose, [xs]) => {
                let (m, row) = xs.as_array()?;
                let (n, element) = row.as_array()?;
                let shape = if *self == Transpose { vec![n.clone(), m.clone()] } else { vec![m * n] };
                Type::arrays(&shape, element.clone())
            }
            (Take(count), [xs]) | (Window { slots: count, .. }, [_, xs]) => resized(xs, &|_| count.clone())?,
            (Drop(count), [xs]) => resized(xs, &|n| n - count)?,
            (PadClamp(l, r), [xs]) | (PadConst(l, r), [_, xs]) => resized(xs, &|n| n + l + r)?,
            (Concat, [xs, ys]) => {
                let more = ys.as_array()?.0;
                resized(xs, &|n| n + more)?
            }
            (VectorFromScalar(lanes), [x]) => Type::Vec(lanes.clone(), (*x).clone().into()),
            (Nest(schedules, layout), [f]) if layout.is_well_formed() => {
                let source = nest_source(schedules.len(), f)?;
                let shape = source.shape().get(..layout.source_rank())?.to_vec();
                Type::arrays(&layout.shape(&shape), source.element(shape.len())?.clone())
            }
            (FoldAll(..), [z, f]) => Type::array(nest_source(1, f)?.as_array()?.0, (*z).clone()),
            (Fragment(op), _) => op.result_type(args)?,
            _ => return None,
        })
    }
}

/// The type of a nest of `loops` loops with body function `f`, before its layout applies.
pub(crate) fn nest_source(loops: usize, f: &Type) -> Option<Type> {
    if loops == 0 {
        return Some(f.clone());
    }
    let (Type::Idx(n), rest) = f.as_function()? else { return None };
    Some(Type::array(n, nest_source(loops - 1, rest)?))
}

/// The number of rows when `split` or `slide` fits exactly.
pub(crate) fn quotient(length: &Nat, divisor: &Nat) -> Nat {
    length.exact_div(divisor).unwrap_or_else(|| length / divisor)
}

fn operation_type(op: Op, operand: &Type) -> Option<Type> {
    match (op, operand) {
        (_, Type::Scalar(scalar)) => op.result_type(*scalar).map(Type::from),
        (_, Type::Vec(lanes, element)) => Some(Type::Vec(lanes.clone(), operation_type(op, element)?.into())),
        (Op::Cast(to), Type::Idx(_)) => Some(to.into()),
        (_, Type::Idx(_) | Type::Var(_)) if op.is_comparison() => Some(Type::BOOL),
        (Op::Cast(to) | Op::Bitcast(to), Type::Var(_)) => Some(to.into()),
        (_, Type::Var(_)) => Some(operand.clone()),
        _ => None,
    }
}
