//! [`Dot`]s: by an instruction where the processor has one for the vector, and else by their definition.

use dpia::flat::Expr;
use rise::ScalarType::{self, BF16, I8, I16, I32, U32};
use rise::{Dot, FloatMode, Op, Scalar};

use crate::builder::{Type, Value};
use crate::ops::Operations;
use crate::scope::Scope;

const NARROWEST_BITS: usize = 128;

/// The dot-product instructions of an x86 processor: for each, the bits of its widest vector, or 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dots {
    /// `pmaddwd`
    multiply_add: usize,
    /// `vpdpbusd` and `vpdpwssd`
    vnni: usize,
    /// `vdpbf16ps`
    bfloat: usize,
}

impl Dots {
    /// `has` says whether the processor has a feature, named as in LLVM.
    pub fn of(has: impl Fn(&str) -> bool) -> Self {
        let widest =
            |all: &[(&str, usize)]| all.iter().find(|(name, _)| has(name)).map_or(0, |(_, bits)| *bits);
        Self {
            multiply_add: widest(&[("avx512bw", 512), ("avx2", 256), ("sse2", 128)]),
            vnni: widest(&[("avx512vnni", 512), ("avxvnni", 256)]),
            bfloat: widest(&[("avx512bf16", 512)]),
        }
    }

    pub fn has(self, dot: Dot) -> bool {
        self.bits(dot) > 0
    }

    fn bits(self, dot: Dot) -> usize {
        match dot {
            Dot::U8I8 => self.vnni,
            Dot::I16 => {
                if self.vnni > 0 {
                    self.vnni
                } else {
                    self.multiply_add
                }
            }
            Dot::BF16 => self.bfloat,
        }
    }
}

impl Scope<'_, '_> {
    /// An operation that vectors can do in fewer steps than its parts take: a sum with a dot product, or the
    /// joining of narrow numbers into a word.
    pub fn on_words(&self, op: Op, operands: &[Expr], operations: Operations) -> Option<Value> {
        self.lanes.as_ref()?;
        match (op, operands) {
            (Op::Add, [sum, Expr::Op(Op::Dot(dot), words)]) => {
                let words = [0, 1].map(|side| self.expression(&words[side]));
                Some(operations.dot(*dot, Some(self.expression(sum)), words))
            }
            (Op::BitOr, [rest, last]) => {
                let mut parts = Vec::new();
                word_parts(rest, &mut parts)?;
                word_parts(last, &mut parts)?;
                let ty = parts[0].ty();
                (parts.len() * ty.bytes() == 4 && parts.iter().all(|part| part.ty() == ty)).then_some(())?;
                Some(match self.side_by_side(&parts, operations).filter(|all| all.is_vector()) {
                    Some(all) => self.as_words(all),
                    None => self.interleaved(parts.iter().map(|part| self.expression(part)).collect()),
                })
            }
            _ => None,
        }
    }

    /// Parts that do the same to neighbouring elements, as one vector in which each lane's parts are together.
    fn side_by_side(&self, parts: &[&Expr], operations: Operations) -> Option<Value> {
        let parts: Vec<&Expr> = parts.iter().map(|part| self.in_interior(part)).collect();
        match parts[0] {
            Expr::Literal(_) | Expr::Var(..) if parts.iter().all(|part| *part == parts[0]) => {
                Some(self.expression(parts[0])).filter(|value| !value.is_vector())
            }
            Expr::Load { buffer, offset, element } => {
                let next = |position: i64| Expr::Load {
                    buffer: *buffer,
                    offset: offset + position,
                    element: *element,
                };
                parts.iter().zip(0..).all(|(part, position)| **part == next(position)).then_some(())?;
                self.load_runs(*buffer, offset, parts.len())
            }
            Expr::Op(op, operands) => {
                let operand = |at: usize| {
                    let each = parts.iter().map(|part| match part {
                        Expr::Op(own, operands) if own == op => Some(&operands[at]),
                        _ => None,
                    });
                    self.side_by_side(&each.collect::<Option<Vec<_>>>()?, operations)
                };
                Some(operations.apply(*op, &(0..operands.len()).map(operand).collect::<Option<Vec<_>>>()?))
            }
            _ => None,
        }
    }

    /// The expression without a test of an index that all lanes are known to pass.
    fn in_interior<'e>(&self, expression: &'e Expr) -> &'e Expr {
        match expression {
            Expr::If(parts)
                if matches!(parts[0], Expr::NotNegative(_))
                    && self.is_settled(self.expression(&parts[0])) =>
            {
                &parts[1]
            }
            _ => expression,
        }
    }

    /// Every target is little-endian.
    fn as_words(&self, parts: Value) -> Value {
        let lanes = parts.lanes() * parts.element().bytes() / 4;
        self.b.pure("vector.bitcast", &[parts], &[], Type::Number(U32, lanes))
    }

    fn interleaved(&self, parts: Vec<Value>) -> Value {
        let (b, count) = (self.b, parts.len() as i64);
        let lanes = parts.iter().map(|part| part.lanes()).max().unwrap_or(1);
        if lanes == 1 {
            let placed = parts.iter().zip(0..).map(|(part, position)| {
                b.immediate("arith.shli", b.convert("arith.extui", *part, U32), 32 / count * position)
            });
            return placed.reduce(|word, part| b.binary("arith.ori", word, part)).expect("a word has parts");
        }
        let (parts, n) = (parts.iter().map(|part| b.splat(*part, lanes)).collect::<Vec<_>>(), lanes as i64);
        let half = |parts: &[Value]| match parts {
            [first, second] => b.shuffle(*first, *second, 0..2 * n),
            _ => parts[0],
        };
        let (low, high) = parts.split_at(parts.len() / 2);
        self.as_words(b.shuffle(half(low), half(high), (0..count * n).map(|at| at % count * n + at / count)))
    }
}

/// Adds the unsigned numbers that `word` ors together, if each lies just above the one before.
fn word_parts<'e>(word: &'e Expr, parts: &mut Vec<&'e Expr>) -> Option<()> {
    let (widened, shift) = match word {
        Expr::Op(Op::BitOr, both) => return both.iter().try_for_each(|each| word_parts(each, parts)),
        Expr::Op(Op::Shl, both) if let Expr::Literal(shift) = &both[1] => (&both[0], shift.bits()),
        _ => (word, 0),
    };
    let Expr::Op(Op::Cast(U32), part) = widened else { return None };
    let ty = part[0].ty();
    let is_next =
        matches!(ty, ScalarType::U8 | ScalarType::U16) && shift == (8 * ty.bytes() * parts.len()) as u64;
    is_next.then(|| parts.push(&part[0]))
}

impl Operations<'_, '_> {
    /// The dot product of the words, added to `sum` if there is one.
    pub fn dot(self, dot: Dot, sum: Option<Value>, words: [Value; 2]) -> Value {
        let (b, lanes) = (self.b, words[0].lanes().max(words[1].lanes()));
        // `vdpbf16ps` flushes subnormals, and adds in another order.
        let is_allowed = dot != Dot::BF16 || self.floats != FloatMode::Strict;
        let widths =
            [512, 256, NARROWEST_BITS].into_iter().filter(|bits| *bits <= self.features.dots.bits(dot));
        let width = widths.map(|bits| bits / 32).find(|width| lanes % width == 0 && is_allowed);
        let Some(width) = width else {
            let product = self.by_definition(dot, words);
            return sum.map_or(product, |sum| self.apply(Op::Add, &[sum, product]));
        };
        let sum = sum.unwrap_or_else(|| b.constant(Scalar::zero(dot.result())));
        let pieces = (0..lanes as i64).step_by(width).map(|first| {
            let [sum, x, y] = [sum, words[0], words[1]].map(|all| match all.lanes() {
                own if own == 1 || own == width => b.splat(all, width),
                _ => b.shuffle(all, all, first..first + width as i64),
            });
            self.instruction(dot, sum, [x, y])
        });
        let whole = pieces.reduce(|left, right| b.shuffle(left, right, 0..(left.lanes() + width) as i64));
        whole.expect("a vector has a piece")
    }

    fn instruction(self, dot: Dot, sum: Value, words: [Value; 2]) -> Value {
        let (b, bits) = (self.b, 32 * sum.lanes());
        let [x, y] = words.map(|word| {
            let element = if dot == Dot::U8I8 { I8 } else { I16 };
            let parts =
                b.pure("vector.bitcast", &[word], &[], Type::Number(element, word.lanes() * dot.count()));
            if dot == Dot::BF16 { b.convert_to_half("arith.bitcast", parts, BF16) } else { parts }
        });
        let name = match dot {
            Dot::U8I8 => "avx512.vpdpbusd",
            Dot::I16 if self.features.dots.vnni > 0 => "avx512.vpdpwssd",
            Dot::BF16 => "avx512bf16.dpbf16ps",
            Dot::I16 => {
                let name = match bits {
                    512 => "llvm.x86.avx512.pmaddw.d.512",
                    256 => "llvm.x86.avx2.pmadd.wd",
                    _ => "llvm.x86.sse2.pmadd.wd",
                };
                return b.binary("arith.addi", sum, b.intrinsic(name, &[x, y], sum.shaped(I32)));
            }
        };
        b.intrinsic(&format!("llvm.x86.{name}.{bits}"), &[sum, x, y], sum.ty)
    }

    fn by_definition(self, dot: Dot, words: [Value; 2]) -> Value {
        let product = |position: usize| {
            let factors = [0, 1].map(|side| {
                let element = dot.elements()[side];
                let shifted =
                    self.b.immediate("arith.shrui", words[side], (8 * element.bytes() * position) as i64);
                self.apply(Op::Cast(dot.result()), &[self.b.convert("arith.trunci", shifted, element)])
            });
            self.apply(Op::Mul, &factors)
        };
        (1..dot.count()).fold(product(0), |sum, position| self.apply(Op::Add, &[sum, product(position)]))
    }
}
