//! A sum of products of narrow numbers, as a shorter sum of [`Dot`]s.
//!
//! ```text
//! fold(z, k < n => a + x(k) * y(k))  =  fold(z, k < ceil(n / g) => a + dot(word(x, k), word(y, k)))
//! sum((x + p) * (y + q))             =  sum(x * y) + p * sum(y) + q * sum(x) + n * p * q
//! ```
//!
//! A word holds `g` neighbouring factors, and zeros past the last. The second equation is exact in wrapping
//! arithmetic. It brings a factor into the instruction's range, and takes out a zero point.

use rise::ScalarType::{self, BF16, F16, I32, U8, U16, U32};
use rise::{Dot, Fold, Grouping, Loop, Mode, Op, Scalar, Term, Var};

use super::product::{Operands, Product, Shifted, as_float, as_integer, cast};
use crate::{Context, Rewritten, refuse};

/// Makes each step of fold `name` one of the `dots`: the one that leaves the least other work.
pub fn tensorize_fold(term: &Term, name: &str, dots: &[Dot], context: &Context) -> Rewritten {
    let new = Operands::rewrite(term, name, context, &mut |term, operands, context| {
        let Some(fold) = Fold::open(term).filter(|fold| fold.over.name() == name) else { return Ok(None) };
        if fold.over.schedule.mode != Mode::Sequential {
            refuse!("`{name}` is marked already: tensorize a loop first, then schedule it");
        }
        if !context.facts.proves_nonnegative(fold.over.extent()) {
            refuse!("the extent of `{name}`, {}, is not known to be at least 0", fold.over.extent());
        }
        let [x, y] = Product::of(&fold, context)?.factors;
        let ways = dots.iter().flat_map(|dot| [(*dot, [&x, &y]), (*dot, [&y, &x])]);
        let ways = ways.filter_map(|(dot, factors)| Way::of(dot, factors, &fold));
        match ways.min_by_key(|way| way.unshared_sums(&fold.over, operands, context)) {
            Some(way) => Ok(Some(way.apply(&fold, operands, context))),
            None => refuse!("{}", mismatch(name, dots)),
        }
    })?;
    if new == *term {
        refuse!("`{name}` is a map, and not a sum of products");
    }
    Ok(new)
}

/// An instruction, and the factors as it takes them.
struct Way {
    dot: Dot,
    factors: [Shifted; 2],
}

const SIDES: [&str; 2] = ["left", "right"];

impl Way {
    fn of(dot: Dot, factors: [&Term; 2], fold: &Fold) -> Option<Self> {
        let sum = fold.acc.ty.as_scalar()?;
        let narrow = |side: usize| match dot {
            Dot::BF16 if matches!(sum, ScalarType::F32 | BF16) => {
                Some(Shifted { value: as_float(factors[side], BF16)?, offset: None })
            }
            Dot::U8I8 | Dot::I16 if matches!(sum, I32 | U32) => {
                as_integer(factors[side], dot.elements()[side], &fold.over.var.symbol)
            }
            _ => None,
        };
        Some(Self { dot, factors: [narrow(0)?, narrow(1)?] })
    }

    /// How many sums the offsets add to each result.
    fn unshared_sums(&self, over: &Loop, operands: &Operands, context: &Context) -> usize {
        let is_shared =
            |side: usize| operands.is_shared(&self.factors[side].value, std::slice::from_ref(over), context);
        (0..2).filter(|side| self.factors[1 - side].offset.is_some() && !is_shared(*side)).count()
    }

    fn apply(&self, fold: &Fold, operands: &mut Operands, context: &Context) -> Term {
        let (name, count) = (fold.over.name(), self.dot.count() as i64);
        let steps = Loop::new(name, fold.over.extent().div_ceil(&count.into()));
        let own = std::slice::from_ref(&steps);
        let mut shared =
            |label: String, value: Term, own: &[Loop]| match operands.is_shared(&value, own, context) {
                true => operands.stage(&label, &value, own, 0),
                false => value,
            };
        let words = [0, 1].map(|side| {
            shared(
                format!("{name}.{}", SIDES[side]),
                word(&self.factors[side].value, &fold.over, &steps),
                own,
            )
        });

        let mut start = cast(self.dot.result(), &fold.init);
        let mut add =
            |a: &Term, b: Term| start = Term::op(Op::Add, [start.clone(), Term::op(Op::Mul, [a.clone(), b])]);
        for side in 0..2 {
            let Some(offset) = &self.factors[1 - side].offset else { continue };
            let label = format!("{name}.{}.sum", SIDES[side]);
            let mut with_ones = words.clone();
            with_ones[1 - side] = ones(self.dot);
            let over = Loop::new(&operands.name(&format!("{label}.{name}")), steps.extent());
            let with_ones =
                with_ones.map(|word| word.substitute_indices(&[(steps.var.symbol.clone(), over.index())]));
            let sum = self.sum(over, Term::literal(Scalar::zero(I32)), with_ones);
            add(
                offset,
                if operands.is_shared(&sum, &[], context) {
                    operands.stage(&label, &sum, &[], 0)
                } else {
                    sum
                },
            );
        }
        if let [Some(p), Some(q)] = self.factors.each_ref().map(|factor| factor.offset.as_ref()) {
            add(p, Term::op(Op::Mul, [q.clone(), cast(I32, &Term::nat(fold.over.extent()))]));
        }
        cast(fold.acc.ty.as_scalar().expect("a product is a number"), &self.sum(steps, start, words))
    }

    fn sum(&self, over: Loop, init: Term, words: [Term; 2]) -> Term {
        let acc = Var::fresh("_acc", init.ty().clone());
        let step = Term::op(Op::Add, [acc.term(), Term::op(Op::Dot(self.dot), words)]);
        Fold { over, grouping: Grouping::Free, keeps_all: false, init, acc, step }.close()
    }
}

/// The values in the steps of `old` that one step of `new` takes, side by side in a `u32`.
fn word(value: &Term, old: &Loop, new: &Loop) -> Term {
    let ty = value.ty().as_scalar().expect("a factor is a number");
    let (count, unsigned) = (4 / ty.bytes() as i64, if ty.bytes() == 1 { U8 } else { U16 });
    let part = |position: i64| {
        let index = new.index() * count + position;
        let element = value.substitute_indices(&[(old.var.symbol.clone(), index.clone())]);
        let bits = if matches!(ty, F16 | BF16) { Op::Bitcast(unsigned) } else { Op::Cast(unsigned) };
        let (bits, zero) = (Term::op(bits, [element]), Term::literal(Scalar::zero(unsigned)));
        if position == 0 {
            return cast(U32, &bits);
        }
        let bits = Term::if_else(Term::guard(&[old.extent() - 1 - index]), bits, zero);
        let shift = Term::literal(Scalar::from_integer(U32, (32 / count * position).into()));
        Term::op(Op::Shl, [cast(U32, &bits), shift])
    };
    (1..count).fold(part(0), |word, position| Term::op(Op::BitOr, [word, part(position)]))
}

fn ones(dot: Dot) -> Term {
    Term::literal(Scalar::from_bits(U32, if dot.count() == 4 { 0x0101_0101 } else { 0x0001_0001 }))
}

fn mismatch(name: &str, dots: &[Dot]) -> String {
    let takes = |dot: &Dot| match dot {
        Dot::U8I8 => "8-bit integers into 32 bits",
        Dot::I16 => "16-bit integers into 32 bits",
        Dot::BF16 => "`bf16` into `f32`",
    };
    match dots.iter().map(takes).collect::<Vec<_>>().as_slice() {
        [] => format!("the target has no dot-product instruction; `tensorize({name}, i16)` names one"),
        all => format!("the instructions sum products of {}, and `{name}` does not", all.join(", or of ")),
    }
}
