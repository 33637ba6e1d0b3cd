//! Scalar operations and index expressions in `arith` and `math`, with RISE's meaning: nothing traps.

use rise::ScalarType::{self, BF16, Bool, F16, F32, F64, I64, U64};
use rise::{Atom, Nat, NatOp, Op, Scalar};

use super::{Exporter, Value};
use crate::text::{scalar_attribute, signless};

impl Exporter {
    pub(super) fn literal(&mut self, value: Scalar) -> Value {
        let attribute = scalar_attribute(value, &signless(value.ty()));
        Value::scalar(self.code.constant(format!("arith.constant {attribute}")), value.ty())
    }

    /// `known` is the last operand, if that is a literal. `None` if MLIR has no such operation.
    pub(super) fn apply(&mut self, op: Op, operands: &[Value], known: Option<Scalar>) -> Option<Value> {
        let (x, y, ty) = (&operands[0], &operands[operands.len() - 1], operands[0].element);
        let by_kind = |float, signed, unsigned| match ty {
            _ if ty.is_float() => float,
            _ if ty.is_signed_integer() => signed,
            _ => unsigned,
        };
        let name = match op {
            Op::Cast(to) => return Some(self.cast(x, to)),
            Op::Bitcast(to) if signless(to) == signless(ty) => return Some(Value::scalar(x.name(), to)),
            Op::Bitcast(to) => return Some(self.convert("arith.bitcast", x, to)),
            _ if op.is_comparison() => return Some(self.compare(op, x, y)),
            Op::Div | Op::Rem if !ty.is_float() => return Some(self.divide(op, x, y, known)),
            Op::Neg if !ty.is_float() => {
                let zero = self.integer(ty, 0);
                return Some(self.plain("arith.subi", &[&zero, x]));
            }
            Op::Not => {
                let yes = self.integer(Bool, 1);
                return Some(self.plain("arith.xori", &[x, &yes]));
            }
            Op::Shl | Op::Shr => {
                let most = 8 * ty.bytes() as i128 - 1;
                let mask = self.integer(ty, most);
                let is_small = known.is_some_and(|count| (0..=most).contains(&count.to_integer()));
                let count = if is_small { y.clone() } else { self.plain("arith.andi", &[y, &mask]) };
                let name =
                    if op == Op::Shl { "arith.shli" } else { by_kind("", "arith.shrsi", "arith.shrui") };
                return Some(self.plain(name, &[x, &count]));
            }
            Op::Abs if !ty.is_float() && !ty.is_signed_integer() => return Some(x.clone()),
            Op::Add => by_kind("arith.addf", "arith.addi", "arith.addi"),
            Op::Sub => by_kind("arith.subf", "arith.subi", "arith.subi"),
            Op::Mul => by_kind("arith.mulf", "arith.muli", "arith.muli"),
            Op::Min => by_kind("arith.minimumf", "arith.minsi", "arith.minui"),
            Op::Max => by_kind("arith.maximumf", "arith.maxsi", "arith.maxui"),
            Op::Abs => by_kind("math.absf", "math.absi", ""),
            Op::Div => "arith.divf",
            Op::Rem => "arith.remf",
            Op::Neg => "arith.negf",
            Op::Floor => "math.floor",
            Op::Round => "math.roundeven",
            Op::Sqrt => "math.sqrt",
            Op::Exp => "math.exp",
            Op::Log => "math.log",
            Op::Pow => "math.powf",
            Op::Tanh => "math.tanh",
            Op::Erf => "math.erf",
            Op::Sin => "math.sin",
            Op::Cos => "math.cos",
            Op::BitAnd => "arith.andi",
            Op::BitOr => "arith.ori",
            Op::BitXor => "arith.xori",
            _ => return None,
        };
        Some(self.plain(name, &operands.iter().collect::<Vec<_>>()))
    }

    /// `clampIdx(n, value)`
    pub(super) fn clamp(&mut self, mut value: Value, n: &Nat) -> Value {
        if value.element == U64 {
            let most = self.integer(U64, i64::MAX.into());
            value = self.plain("arith.minui", &[&value, &most]);
        }
        let (value, last, zero) = (self.cast(&value, I64), self.integer_of(&(n - 1)), self.integer(I64, 0));
        let below = self.plain("arith.minsi", &[&value, &last]);
        self.plain("arith.maxsi", &[&below, &zero])
    }

    pub(super) fn plain(&mut self, name: &str, operands: &[&Value]) -> Value {
        let (ty, names) = (operands[0].element, crate::text::list(operands, |operand| operand.name()));
        Value::scalar(self.code.value(format!("{name} {names} : {}", signless(ty))), ty)
    }

    fn convert(&mut self, name: &str, x: &Value, to: ScalarType) -> Value {
        Value::scalar(self.code.value(format!("{name} {} : {} to {}", x.name, x.ty(), signless(to))), to)
    }

    pub(super) fn integer(&mut self, ty: ScalarType, value: i128) -> Value {
        self.literal(Scalar::from_integer(ty, value))
    }

    fn compare(&mut self, op: Op, x: &Value, y: &Value) -> Value {
        let (name, prefix) = match (x.element, op) {
            (ty, Op::Ne) if ty.is_float() => ("cmpf", "u"),
            (ty, _) if ty.is_float() => ("cmpf", "o"),
            (_, Op::Eq | Op::Ne) => ("cmpi", ""),
            (ty, _) => ("cmpi", if ty.is_signed_integer() { "s" } else { "u" }),
        };
        let operation = format!("arith.{name} {prefix}{}, {}, {} : {}", op.name(), x.name, y.name, x.ty());
        Value::scalar(self.code.value(operation), Bool)
    }

    /// The divisors that could trap are replaced by one.
    fn divide(&mut self, op: Op, x: &Value, y: &Value, known: Option<Scalar>) -> Value {
        let (ty, is_signed) = (x.element, x.element.is_signed_integer());
        let name = format!("arith.{}{}i", op.name(), if is_signed { 's' } else { 'u' });
        if known.is_some_and(|divisor| !(-1..=0).contains(&divisor.to_integer())) {
            return self.plain(&name, &[x, y]);
        }
        let [zero, one, minus_one] = [0, 1, -1].map(|value| self.integer(ty, value));
        let by_zero = self.compare(Op::Eq, y, &zero).name;
        let (mut dividend, mut divisor) = (x.clone(), self.select(&by_zero, &one, y));
        if is_signed {
            let by_minus_one = self.compare(Op::Eq, y, &minus_one).name;
            let negated = self.plain("arith.subi", &[&zero, x]);
            (dividend, divisor) =
                (self.select(&by_minus_one, &negated, x), self.select(&by_minus_one, &one, &divisor));
        }
        let result = self.plain(&name, &[&dividend, &divisor]);
        self.select(&by_zero, if op == Op::Div { &zero } else { x }, &result)
    }

    fn cast(&mut self, x: &Value, to: ScalarType) -> Value {
        let from = x.element;
        let by_sign = |signed, unsigned| if from.is_signed_integer() { signed } else { unsigned };
        match (from, to) {
            _ if signless(from) == signless(to) => Value::scalar(x.name(), to),
            (_, Bool) => {
                let zero = self.integer(from, 0);
                self.compare(Op::Ne, x, &zero)
            }
            (F16 | BF16, F32) | (F32, F64) => self.convert("arith.extf", x, to),
            (F32, F16 | BF16) | (F64, F32) => self.convert("arith.truncf", x, to),
            (F16 | BF16, _) | (_, F16 | BF16) => {
                let wide = self.cast(x, F32);
                self.cast(&wide, to)
            }
            (F32 | F64, _) => self.saturate(x, to),
            (_, F32 | F64) => self.convert(by_sign("arith.sitofp", "arith.uitofp"), x, to),
            _ if from == Bool || from.bytes() < to.bytes() => {
                self.convert(by_sign("arith.extsi", "arith.extui"), x, to)
            }
            _ => self.convert("arith.trunci", x, to),
        }
    }

    /// Truncates a float to an integer. A NaN passes neither test, and gives zero.
    fn saturate(&mut self, x: &Value, to: ScalarType) -> Value {
        let (least, greatest) = to.range();
        let [low, high, zero] = [least, greatest, 0].map(|value| self.integer(x.element, value));
        let (above, below) = (self.compare(Op::Gt, x, &low), self.compare(Op::Lt, x, &high));
        let fits = self.plain("arith.andi", &[&above, &below]);
        let inside = self.select(&fits.name, x, &zero);
        let mut result = self.convert(if least < 0 { "arith.fptosi" } else { "arith.fptoui" }, &inside, to);
        for (op, bound, limit) in [(Op::Le, low, least), (Op::Ge, high, greatest)] {
            let (beyond, limit) = (self.compare(op, x, &bound), self.integer(to, limit));
            result = self.select(&beyond.name, &limit, &result);
        }
        result
    }

    /// Whether none of the values is negative.
    pub(super) fn guard(&mut self, values: &[Nat]) -> Value {
        let mut all: Option<Value> = None;
        for value in values {
            let (positive, negative) = by_sign(value);
            let (positive, negative) = (self.nat(&positive), self.nat(&negative));
            let test = Value::scalar(
                self.code.value(format!("arith.cmpi sge, {positive}, {negative} : index")),
                Bool,
            );
            all = Some(all.map_or(test.clone(), |all| self.plain("arith.andi", &[&all, &test])));
        }
        all.unwrap_or_else(|| self.integer(Bool, 1))
    }

    /// An index expression as an `i64`.
    pub(super) fn integer_of(&mut self, value: &Nat) -> Value {
        if let Some(value) = value.as_constant() {
            return self.integer(I64, value.into());
        }
        let index = self.nat(value);
        Value::scalar(self.code.value(format!("arith.index_cast {index} : index to i64")), I64)
    }

    /// The length of a tensor. In a loop that never runs, a size may be negative.
    pub(super) fn length(&mut self, size: &Nat) -> String {
        if self.facts.proves_nonnegative(size) { self.nat(size) } else { self.nat(&size.greatest(&0.into())) }
    }

    /// An index expression as an `index`.
    pub(super) fn nat(&mut self, value: &Nat) -> String {
        if let Some(value) = value.as_constant() {
            return self.index_constant(value);
        }
        let (positive, negative) = by_sign(value);
        let mut sum = |part: Nat| {
            let products = part.summands().iter().map(|summand| {
                let mut factors: Vec<String> = summand.factors.iter().map(|atom| self.atom(atom)).collect();
                if summand.coefficient != 1 || factors.is_empty() {
                    factors.push(self.index_constant(summand.coefficient as i64));
                }
                self.on_indices("muli", factors)
            });
            let products: Vec<String> = products.collect();
            if products.is_empty() { self.index_constant(0) } else { self.on_indices("addi", products) }
        };
        let parts = if negative.is(0) { vec![sum(positive)] } else { vec![sum(positive), sum(negative)] };
        self.on_indices("subi", parts)
    }

    fn atom(&mut self, atom: &Atom) -> String {
        let (op, a, b) = match atom {
            Atom::Var(symbol) if let Some(index) = self.indices.get(symbol) => return index.clone(),
            Atom::Var(symbol) => {
                let value = self.read(&self.values[symbol][0].clone());
                return self.code.value(format!("arith.index_cast {} : i64 to index", value.name));
            }
            Atom::Binary(op, a, b) => (*op, a, b),
        };
        let (x, y) = (self.nat(a), self.nat(b));
        let is_positive = self.facts.proves_nonnegative(&(b - 1));
        let truncates = is_positive && self.facts.proves_nonnegative(a);
        let name = match op {
            NatOp::Min => "minsi",
            NatOp::Max => "maxsi",
            NatOp::Div if truncates => "divsi",
            NatOp::Mod if truncates => "remsi",
            NatOp::Div if is_positive => "floordivsi",
            NatOp::Div | NatOp::Mod => {
                // A zero divisor gives the quotient zero and leaves all, so any other may stand in for it.
                let divisor = match is_positive {
                    true => y.clone(),
                    false => self.if_zero(&y, 1, &y),
                };
                let quotient = self.on_indices("floordivsi", vec![x.clone(), divisor]);
                if op == NatOp::Div {
                    return self.if_zero(&y, 0, &quotient);
                }
                let taken = self.on_indices("muli", vec![quotient, y]);
                return self.on_indices("subi", vec![x, taken]);
            }
        };
        self.on_indices(name, vec![x, y])
    }

    fn if_zero(&mut self, tested: &str, then: i64, otherwise: &str) -> String {
        let (zero, then) = (self.index_constant(0), self.index_constant(then));
        let is_zero = self.code.value(format!("arith.cmpi eq, {tested}, {zero} : index"));
        self.code.value(format!("arith.select {is_zero}, {then}, {otherwise} : index"))
    }

    fn index_constant(&mut self, value: i64) -> String {
        self.code.constant(format!("arith.constant {value} : index"))
    }

    /// Combines one or more operands from the left.
    fn on_indices(&mut self, name: &str, operands: Vec<String>) -> String {
        let combine = |a, b| self.code.value(format!("arith.{name} {a}, {b} : index"));
        operands.into_iter().reduce(combine).unwrap_or_default()
    }
}

/// `p` and `n` without negative coefficients, such that the value is `p - n`.
fn by_sign(value: &Nat) -> (Nat, Nat) {
    let positive =
        Nat::from_summands(value.summands().iter().filter(|each| each.coefficient > 0).cloned().collect());
    let negative = &positive - value;
    (positive, negative)
}
