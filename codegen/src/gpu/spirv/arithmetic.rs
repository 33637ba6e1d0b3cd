//! The `arith` and `math` dialects, on scalars.

use melior::ir::attribute::{FloatAttribute, IntegerAttribute};
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, ValueLike};
use spirv::{Decoration, GlslStd450Op as Glsl, Op};

use super::writer::{Id, Number};
use super::{Kernel, Value, number_type, unsupported};
use crate::Error;
use crate::gpu::name;

/// By MLIR's number for the predicate.
const INTEGER_RELATIONS: [Op; 10] = {
    use Op::*;
    [
        IEqual,
        INotEqual,
        SLessThan,
        SLessThanEqual,
        SGreaterThan,
        SGreaterThanEqual,
        ULessThan,
        ULessThanEqual,
        UGreaterThan,
        UGreaterThanEqual,
    ]
};

impl Kernel<'_> {
    pub(super) fn arithmetic(&mut self, operation: OperationRef) -> Result<Value, Error> {
        let result = operation.result(0).map_err(|_| unsupported(operation))?;
        let (name, ty, operands) = (name(operation), number_type(result.into())?, self.operands(operation)?);
        let half = |value: melior::ir::Value| Half::named(&value.r#type().to_string());
        let halves = (operation.operands().next().and_then(half), half(result.into()));
        let attribute = |name| operation.attribute(name).ok();
        let integer = |name| Some(IntegerAttribute::try_from(attribute(name)?).ok()?.value());
        let ids: Vec<Id> = operands.iter().map(|operand| operand.id).collect();

        let value = match (name.as_str(), halves) {
            ("arith.constant", (_, half)) => match attribute("value").map(FloatAttribute::try_from) {
                Some(Ok(float)) => Some(self.float(ty, half, float.value())),
                _ => integer("value").map(|bits| self.constant(ty, bits as u64)),
            },
            ("arith.select", _) => Some(self.apply(Op::Select, ty, &ids)),
            ("arith.bitcast", _) => Some(self.convert(Op::Bitcast, operands[0], ty)),
            ("arith.extf", (Some(half), _)) => {
                let single = self.widen(operands[0], half);
                Some(self.convert(Op::FConvert, single, ty))
            }
            ("arith.truncf", (_, Some(half))) if operands[0].ty == Number::F32 => {
                Some(self.narrow(operands[0], half))
            }
            (_, (Some(_), _) | (_, Some(_))) => None,
            _ if matches!(operands.first(), Some(Value { ty: Number::Float(_), .. })) => {
                let may_fuse =
                    attribute("fastmath").is_some_and(|flags| flags.to_string().contains("contract"));
                self.on_floats(&name, ty, &operands, integer("predicate"), may_fuse)
            }
            _ if operands.is_empty() => None,
            _ => self.on_integers(&name, ty, &operands, integer("predicate")),
        };
        value.ok_or_else(|| unsupported(operation))
    }

    fn on_integers(
        &mut self,
        name: &str,
        ty: Number,
        operands: &[Value],
        predicate: Option<i64>,
    ) -> Option<Value> {
        let (x, y) = (operands[0], operands[operands.len() - 1]);
        let op = match name {
            "arith.andi" if ty == Number::Bool => Op::LogicalAnd,
            "arith.ori" if ty == Number::Bool => Op::LogicalOr,
            "arith.xori" if ty == Number::Bool => Op::LogicalNotEqual,
            // SPIR-V's booleans are not numbers.
            _ if x.ty == Number::Bool => {
                let is_signed =
                    name.ends_with("si") || name == "arith.sitofp" || matches!(predicate, Some(2..=5));
                let [no, yes] =
                    [0, if is_signed { u64::MAX } else { 1 }].map(|it| self.constant(Number::I32, it));
                let numbers: Vec<Value> =
                    operands.iter().map(|&operand| self.select(operand, yes, no)).collect();
                let wide = self.on_integers(
                    name,
                    if ty == Number::Bool { Number::I32 } else { ty },
                    &numbers,
                    predicate,
                )?;
                return Some(self.convert(Op::UConvert, wide, ty));
            }
            "arith.cmpi" => return Some(self.compare(*INTEGER_RELATIONS.get(predicate? as usize)?, x, y)),
            // Mesa 22 gets a comparison of such an `OpSConvert` with a constant wrong.
            "arith.extsi" | "arith.index_cast" if (x.ty.bits(), ty.bits()) == (32, 64) => {
                const SIGN: u64 = 1 << 31;
                let wide = self.convert(Op::UConvert, x, ty);
                let biased = self.with(Op::BitwiseXor, wide, SIGN);
                return Some(self.with(Op::ISub, biased, SIGN));
            }
            "arith.extsi" | "arith.index_cast" => return Some(self.convert(Op::SConvert, x, ty)),
            "arith.extui" | "arith.trunci" | "arith.index_castui" => {
                return Some(self.convert(Op::UConvert, x, ty));
            }
            "arith.sitofp" => return Some(self.convert(Op::ConvertSToF, x, ty)),
            "arith.uitofp" => return Some(self.convert(Op::ConvertUToF, x, ty)),
            "math.absi" => return Some(self.glsl(Glsl::SAbs, operands)),
            "arith.minsi" => return Some(self.glsl(Glsl::SMin, operands)),
            "arith.minui" => return Some(self.glsl(Glsl::UMin, operands)),
            "arith.maxsi" => return Some(self.glsl(Glsl::SMax, operands)),
            "arith.maxui" => return Some(self.glsl(Glsl::UMax, operands)),
            // Vulkan leaves `OpSRem` undefined for negative operands.
            "arith.remsi" => {
                let quotient = self.binary(Op::SDiv, x, y);
                let multiple = self.binary(Op::IMul, quotient, y);
                return Some(self.binary(Op::ISub, x, multiple));
            }
            "arith.addi" => Op::IAdd,
            "arith.subi" => Op::ISub,
            "arith.muli" => Op::IMul,
            "arith.divsi" => Op::SDiv,
            "arith.divui" => Op::UDiv,
            "arith.remui" => Op::UMod,
            "arith.andi" => Op::BitwiseAnd,
            "arith.ori" => Op::BitwiseOr,
            "arith.xori" => Op::BitwiseXor,
            "arith.shli" => Op::ShiftLeftLogical,
            "arith.shrsi" => Op::ShiftRightArithmetic,
            "arith.shrui" => Op::ShiftRightLogical,
            _ => return None,
        };
        Some(self.binary(op, x, y))
    }

    fn on_floats(
        &mut self,
        name: &str,
        ty: Number,
        operands: &[Value],
        predicate: Option<i64>,
        may_fuse: bool,
    ) -> Option<Value> {
        let (x, y) = (operands[0], operands[operands.len() - 1]);
        let mut rounded = |op| {
            let result = self.binary(op, x, y);
            if !may_fuse {
                self.w.decorate(result.id, Decoration::NoContraction, &[]);
            }
            result
        };
        Some(match name {
            "arith.addf" => rounded(Op::FAdd),
            "arith.subf" => rounded(Op::FSub),
            "arith.mulf" => rounded(Op::FMul),
            "arith.divf" => rounded(Op::FDiv),
            "arith.negf" => self.apply(Op::FNegate, ty, &[x.id]),
            "arith.cmpf" => self.compare(float_relation(predicate?)?, x, y),
            "arith.extf" | "arith.truncf" => self.convert(Op::FConvert, x, ty),
            "arith.fptosi" => self.convert(Op::ConvertFToS, x, ty),
            "arith.fptoui" => self.convert(Op::ConvertFToU, x, ty),
            "arith.minimumf" => self.extremum(x, y, Op::FOrdLessThan, Op::BitwiseOr),
            "arith.maximumf" => self.extremum(x, y, Op::FOrdGreaterThan, Op::BitwiseAnd),
            "arith.minnumf" => self.glsl(Glsl::NMin, operands),
            "arith.maxnumf" => self.glsl(Glsl::NMax, operands),
            "math.absf" => self.glsl(Glsl::FAbs, operands),
            "math.floor" => self.glsl(Glsl::Floor, operands),
            // Mesa drops the sign of an `f64` that rounds to zero.
            "math.roundeven" => {
                let whole = self.glsl(Glsl::RoundEven, operands);
                self.copy_sign(whole, x)
            }
            "math.sqrt" => self.glsl(Glsl::Sqrt, operands),
            "math.fma" => self.glsl(Glsl::Fma, operands),
            "math.copysign" => self.copy_sign(x, y),
            _ => return None,
        })
    }

    fn copy_sign(&mut self, x: Value, y: Value) -> Value {
        let (ty, sign, [x, y]) = (x.ty, 1 << (x.ty.bits() - 1), [x, y].map(|it| self.bits(it)));
        let (magnitude, sign) = (self.with(Op::BitwiseAnd, x, !sign), self.with(Op::BitwiseAnd, y, sign));
        let joined = self.binary(Op::BitwiseOr, magnitude, sign);
        self.convert(Op::Bitcast, joined, ty)
    }

    /// IEEE's minimum or maximum. `join` combines the bits of equal operands, which settles a zero's sign.
    fn extremum(&mut self, x: Value, y: Value, beats: Op, join: Op) -> Value {
        let [x_bits, y_bits] = [x, y].map(|it| self.bits(it));
        let joined = self.binary(join, x_bits, y_bits);
        let (tie, is_tie) = (self.convert(Op::Bitcast, joined, x.ty), self.compare(Op::FOrdEqual, x, y));
        let (x_wins, x_is_nan) = (self.compare(beats, x, y), self.apply(Op::IsNan, Number::Bool, &[x.id]));
        let takes_x = self.binary(Op::LogicalOr, x_wins, x_is_nan);
        let winner = self.select(takes_x, x, y);
        self.select(is_tie, tie, winner)
    }

    fn float(&mut self, ty: Number, half: Option<Half>, value: f64) -> Value {
        if ty == Number::Float(64) {
            return self.constant(ty, value.to_bits());
        }
        let single = self.constant(Number::F32, (value as f32).to_bits().into());
        half.map_or(single, |half| self.narrow(single, half))
    }

    fn widen(&mut self, x: Value, half: Half) -> Value {
        let bits = self.convert(Op::UConvert, x, Number::I32);
        if half == Half::Brain {
            let shifted = self.with(Op::ShiftLeftLogical, bits, 16);
            return self.convert(Op::Bitcast, shifted, Number::F32);
        }
        let single = self.w.number(Number::F32);
        let (pair, operands) =
            (self.w.ty(Op::TypeVector, &[single, 2]), self.w.extended(Glsl::UnpackHalf2x16, &[bits.id]));
        let both = self.w.value(Op::ExtInst, pair, &operands);
        self.apply(Op::CompositeExtract, Number::F32, &[both, 0])
    }

    /// Rounds to nearest, with ties to even. Vulkan's own conversion may round in any direction.
    fn narrow(&mut self, x: Value, half: Half) -> Value {
        const INFINITY: u64 = 0x7f80_0000;
        let (dropped, rebias, infinity, nan) = match half {
            Half::Brain => (16, 0, 0x7f80, 0x7fc0),
            Half::Ieee => (13, (127 - 15) << 23, 0x7c00, 0x7e00),
        };
        let bits = self.bits(x);
        let magnitude = self.with(Op::BitwiseAnd, bits, 0x7fff_ffff);
        let kept = self.with(Op::ShiftRightLogical, magnitude, dropped);
        let parity = self.with(Op::BitwiseAnd, kept, 1);
        let nudged = self.binary(Op::IAdd, magnitude, parity);
        let biased = self.with(Op::IAdd, nudged, ((1u64 << (dropped - 1)) - 1).wrapping_sub(rebias));
        let rounded = self.with(Op::ShiftRightLogical, biased, dropped);
        let [infinity, nan, least_normal, wide_infinity] =
            [infinity, nan, rebias + (1 << 23), INFINITY].map(|bits| self.constant(Number::I32, bits));
        let mut result = self.glsl(Glsl::UMin, &[rounded, infinity]);
        if half == Half::Ieee {
            // A subnormal counts in units of 2^-24.
            let (size, scale) =
                (self.glsl(Glsl::FAbs, &[x]), self.float(Number::F32, None, (1 << 24).into()));
            let units = self.binary(Op::FMul, size, scale);
            let whole = self.glsl(Glsl::RoundEven, &[units]);
            let subnormal = self.convert(Op::ConvertFToU, whole, Number::I32);
            let is_subnormal = self.compare(Op::ULessThan, magnitude, least_normal);
            result = self.select(is_subnormal, subnormal, result);
        }
        let is_nan = self.compare(Op::UGreaterThan, magnitude, wide_infinity);
        let (result, top) = (self.select(is_nan, nan, result), self.with(Op::ShiftRightLogical, bits, 16));
        let sign = self.with(Op::BitwiseAnd, top, 0x8000);
        let signed = self.binary(Op::BitwiseOr, result, sign);
        self.convert(Op::UConvert, signed, Number::Integer(16))
    }

    pub(super) fn convert(&mut self, op: Op, x: Value, to: Number) -> Value {
        match to {
            _ if x.ty == to => x,
            Number::Bool => {
                let (low, one) = (self.with(Op::BitwiseAnd, x, 1), self.constant(x.ty, 1));
                self.compare(Op::IEqual, low, one)
            }
            _ => self.apply(op, to, &[x.id]),
        }
    }

    fn bits(&mut self, x: Value) -> Value {
        self.convert(Op::Bitcast, x, Number::Integer(x.ty.bits()))
    }

    /// An integer operation whose second operand is a constant.
    fn with(&mut self, op: Op, x: Value, constant: u64) -> Value {
        let constant = self.constant(x.ty, constant);
        self.binary(op, x, constant)
    }

    fn compare(&mut self, relation: Op, x: Value, y: Value) -> Value {
        self.apply(relation, Number::Bool, &[x.id, y.id])
    }

    fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.apply(Op::Select, then.ty, &[condition.id, then.id, otherwise.id])
    }

    fn glsl(&mut self, op: Glsl, operands: &[Value]) -> Value {
        let words = self.w.extended(op, &operands.iter().map(|operand| operand.id).collect::<Vec<_>>());
        self.apply(Op::ExtInst, operands[0].ty, &words)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Half {
    Ieee,
    Brain,
}

impl Half {
    fn named(name: &str) -> Option<Self> {
        [("f16", Self::Ieee), ("bf16", Self::Brain)].into_iter().find(|it| it.0 == name).map(|it| it.1)
    }
}

fn float_relation(predicate: i64) -> Option<Op> {
    Some(match predicate {
        1 => Op::FOrdEqual,
        2 => Op::FOrdGreaterThan,
        3 => Op::FOrdGreaterThanEqual,
        4 => Op::FOrdLessThan,
        5 => Op::FOrdLessThanEqual,
        6 => Op::FOrdNotEqual,
        13 => Op::FUnordNotEqual,
        _ => return None,
    })
}
