//! Sketches: shapes of programs, with the details left open.

use rise::{Grouping, Mode, Nat, Op, Prim, ScalarType, Type};

use crate::Context;

#[derive(Clone, Debug)]
pub enum Sketch {
    Any,
    Contains(Box<Sketch>),
    Either(Box<[Sketch; 2]>),
    Typed(Box<Sketch>, TypeSketch),
    /// Sizes and arguments that are left out are open. The sketch of a function is that of its body.
    Primitive {
        name: String,
        sizes: Vec<SizeSketch>,
        args: Vec<Sketch>,
    },
    /// The next loop on some way down the term, and what is inside it.
    Loop(LoopSketch, Box<Sketch>),
}

#[derive(Clone, Debug)]
pub struct LoopSketch {
    pub is_fold: bool,
    /// `None` admits every mode.
    pub mode: Option<Mode>,
    pub extent: SizeSketch,
}

#[derive(Clone, Debug)]
pub enum SizeSketch {
    Any,
    Number(i64),
    /// One of the program's sizes.
    Variable(String),
    /// `+`, `-`, `*`, or `/`, which may round either way.
    Arithmetic(char, Box<[SizeSketch; 2]>),
}

#[derive(Clone, Debug)]
pub enum TypeSketch {
    Any,
    Scalar(ScalarType),
    Idx(SizeSketch),
    Array(SizeSketch, Box<TypeSketch>),
    Vec(SizeSketch, Box<TypeSketch>),
    Tuple(Box<[TypeSketch; 2]>),
}

/// The primitives other than scalar operations, each with its number of sizes and of arguments.
#[rustfmt::skip]
const PRIMITIVES: [(&str, usize, usize); 36] = [
    ("select", 0, 3), ("stage", 0, 2), ("pair", 0, 2), ("fst", 0, 1), ("snd", 0, 1), ("index", 0, 2),
    ("clampIdx", 1, 1), ("map", 0, 2), ("mapSeq", 0, 2), ("mapPar", 0, 2), ("mapVec", 0, 2),
    ("mapUnroll", 0, 2), ("generate", 1, 1), ("reduce", 0, 3), ("reduceSeq", 0, 3), ("scan", 0, 3),
    ("scanSeq", 0, 3), ("iterate", 1, 2), ("while", 0, 3), ("reduceByIndex", 0, 3), ("zip", 0, 2),
    ("unzip", 0, 1), ("split", 1, 1), ("join", 0, 1), ("transpose", 0, 1), ("reverse", 0, 1),
    ("take", 1, 1), ("drop", 1, 1), ("concat", 0, 2), ("slide", 2, 1), ("padClamp", 2, 1),
    ("padConst", 2, 2), ("asVector", 1, 1), ("asScalar", 0, 1), ("vectorFromScalar", 1, 1), ("toMem", 0, 1),
];

/// The primitives that a sketch may name, each with its number of sizes and of arguments.
pub fn primitives() -> impl Iterator<Item = (String, usize, usize)> {
    let operations = Op::PLAIN.into_iter().map(|op| (op.name(), 0, op.arity()));
    PRIMITIVES.into_iter().map(|(name, sizes, args)| (name.into(), sizes, args)).chain(operations)
}

/// A primitive's name and sizes, as a sketch writes them.
pub(super) fn spelling(prim: &Prim) -> (String, Vec<Nat>) {
    let name = match prim {
        Prim::Op(op) => return (op.name(), Vec::new()),
        Prim::If => "select",
        Prim::Let => "stage",
        Prim::Map(Some(mode)) => mode.map_name(),
        Prim::Reduce(Grouping::Left) => "reduceSeq",
        Prim::Scan(Grouping::Left) => "scanSeq",
        _ => &format!("{prim:?}").chars().take_while(char::is_ascii_alphabetic).collect::<String>(),
    };
    (name[..1].to_lowercase() + &name[1..], prim.sizes())
}

impl Sketch {
    /// Whether it speaks of the loop form.
    pub fn has_loops(&self) -> bool {
        self.parts().iter().any(|part| matches!(part, Sketch::Loop(..)))
    }

    /// The sketch and all that are in it, outer ones first.
    pub(super) fn parts(&self) -> Vec<&Sketch> {
        [self].into_iter().chain(self.inner().iter().flat_map(Sketch::parts)).collect()
    }

    pub(super) fn inner(&self) -> &[Sketch] {
        match self {
            Sketch::Any => &[],
            Sketch::Contains(inner) | Sketch::Typed(inner, _) | Sketch::Loop(_, inner) => {
                std::slice::from_ref(inner)
            }
            Sketch::Either(both) => &**both,
            Sketch::Primitive { args, .. } => args,
        }
    }

    /// How many loops, primitives and types it asks for.
    pub(super) fn demands(&self) -> usize {
        let inner = self.inner().iter().map(Sketch::demands);
        match self {
            Sketch::Any | Sketch::Contains(_) | Sketch::Either(_) => inner.max().unwrap_or(0),
            _ => 1 + inner.sum::<usize>(),
        }
    }

    /// The sketch with only its first `count` demands.
    pub(super) fn shortened(&self, count: usize) -> Sketch {
        let Some(mut left) = count.checked_sub(1) else { return Sketch::Any };
        match self {
            Sketch::Any => Sketch::Any,
            Sketch::Contains(inner) => Sketch::Contains(inner.shortened(count).into()),
            Sketch::Either(both) => Sketch::Either(both.each_ref().map(|each| each.shortened(count)).into()),
            Sketch::Typed(inner, ty) => Sketch::Typed(inner.shortened(left).into(), ty.clone()),
            Sketch::Loop(over, inner) => Sketch::Loop(over.clone(), inner.shortened(left).into()),
            Sketch::Primitive { name, sizes, args } => {
                let shortened = |arg: &Sketch| {
                    let rest = left.saturating_sub(arg.demands());
                    arg.shortened(std::mem::replace(&mut left, rest))
                };
                Sketch::Primitive {
                    name: name.clone(),
                    sizes: sizes.clone(),
                    args: args.iter().map(shortened).collect(),
                }
            }
        }
    }
}

impl LoopSketch {
    pub(super) fn admits(&self, is_fold: bool, extent: &Nat, mode: Mode, context: &Context) -> bool {
        self.is_fold == is_fold
            && self.mode.is_none_or(|own| own == mode)
            && self.extent.admits(extent, context)
    }
}

impl SizeSketch {
    pub(super) fn admits(&self, size: &Nat, context: &Context) -> bool {
        let is_equal = |value: Nat| context.facts.proves_eq(&value, size);
        matches!(self, SizeSketch::Any)
            || [true, false].iter().filter_map(|up| self.value(*up, context)).any(is_equal)
    }

    pub(super) fn number(&self, context: &Context) -> Option<i64> {
        self.value(true, context)?.as_constant()
    }

    /// The `f` of `n / f`.
    pub(super) fn divisor(&self, context: &Context) -> Option<i64> {
        if let SizeSketch::Arithmetic('/', both) = self { both[1].number(context) } else { None }
    }

    fn value(&self, rounds_up: bool, context: &Context) -> Option<Nat> {
        match self {
            SizeSketch::Any => None,
            SizeSketch::Number(value) => Some((*value).into()),
            SizeSketch::Variable(name) => context.size_named(name),
            SizeSketch::Arithmetic(operator, both) => {
                let (a, b) = (both[0].value(rounds_up, context)?, both[1].value(rounds_up, context)?);
                Some(match operator {
                    '+' => a + b,
                    '-' => a - b,
                    '*' => a * b,
                    _ if rounds_up => a.div_ceil(&b),
                    _ => a / b,
                })
            }
        }
    }
}

impl TypeSketch {
    pub(super) fn admits(&self, ty: &Type, context: &Context) -> bool {
        match (self, ty) {
            (TypeSketch::Any, _) => true,
            (TypeSketch::Scalar(ours), Type::Scalar(theirs)) => ours == theirs,
            (TypeSketch::Idx(size), Type::Idx(n)) => size.admits(n, context),
            (TypeSketch::Array(size, ours), Type::Array(n, theirs))
            | (TypeSketch::Vec(size, ours), Type::Vec(n, theirs)) => {
                size.admits(n, context) && ours.admits(theirs, context)
            }
            (TypeSketch::Tuple(ours), Type::Tuple(a, b)) => {
                ours[0].admits(a, context) && ours[1].admits(b, context)
            }
            _ => false,
        }
    }
}
