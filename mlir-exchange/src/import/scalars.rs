//! The `arith`, `math` and `index` dialects. What is no single operation of RISE is defined in `operations.rise`.

use std::collections::HashMap;

use rise::{Module, Op as Arithmetic, Program, Scalar, ScalarType, Term, Type};

use super::Result;
use super::importer::Importer;
use super::value::{Value, cast};
use crate::ir::{Op, Operation};

const LIBRARY: &str = include_str!("operations.rise");

/// The definitions of the library, each at the types at which it has been called.
pub(super) type Definitions = HashMap<String, Option<Program>>;

impl<'m> Importer<'m> {
    /// An operation on scalars, or on each element of tensors.
    pub fn elementwise(&mut self, op: Op<'m>, kind: &str, operands: &[Value]) -> Result<Vec<Value>> {
        let (name, outputs) = (kind.rsplit('.').next().unwrap_or(kind), op.outputs());
        let name = match kind.strip_prefix("index.") {
            Some("casts") => "index_cast".into(),
            Some("castu") => "index_castui".into(),
            Some(_) => format!("{name}i"),
            None if kind == "llvm.intr.assume" => return Ok(Vec::new()),
            None if matches!(kind, "llvm.intr.fmuladd" | "llvm.intr.fma") => "fma".into(),
            None if kind.starts_with("llvm") && !matches!(name, "undef" | "poison") => {
                return Err(self.unsupported(op));
            }
            None => name.into(),
        };
        let mut results = Vec::new();
        for (which, output) in outputs.iter().enumerate() {
            let (shape, ty) = self.shape_of(op, *output)?;
            let name = if outputs.len() > 1 { format!("{name}{which}") } else { name.clone() };
            let is_array = operands.iter().any(|operand| operand.as_view().is_some());
            let reshapes = kind == "builtin.unrealized_conversion_cast"
                && op
                    .inputs()
                    .into_iter()
                    .any(|input| self.shape_of(op, input).is_ok_and(|own| own.0 != shape));
            if shape.is_some() != is_array || (is_array && !crate::ir::is_tensor(*output)) || reshapes {
                return Err(self.unsupported(op));
            }
            results.push(self.lifted(op, &name, operands, ty)?);
        }
        if results.is_empty() { Err(self.unsupported(op)) } else { Ok(results) }
    }

    /// The result, of type `ty`, of the operation that `arith` or `math` calls `name`.
    pub fn scalar(&mut self, op: Op<'m>, name: &str, operands: &[Value], ty: ScalarType) -> Option<Value> {
        if let Some(index) = self.on_indices(name, operands, ty) {
            return Some(Value::Index(index, ty));
        }
        let terms: Vec<Term> = operands.iter().map(Value::term).collect();
        let term = match (name, &terms[..]) {
            ("undef" | "poison", []) => Term::literal(Scalar::zero(ty)),
            ("cmpi", _) => return Some(self.compare_integers(op, operands)),
            ("cmpf", [a, b]) => compare_floats(op.integer("predicate")?, a, b),
            ("select", [condition, a, b]) => match condition.as_literal() {
                Some(known) => return Some(operands[if known.is_true() { 1 } else { 2 }].clone()),
                None => Term::if_else(condition.clone(), a.clone(), b.clone()),
            },
            ("andi", [a, b]) if ty == ScalarType::Bool => match a.as_literal() {
                Some(known) => return Some(operands[usize::from(known.is_true())].clone()),
                None if b.as_literal().is_some_and(Scalar::is_true) => return Some(operands[0].clone()),
                None => Term::if_else(a.clone(), b.clone(), Term::literal(false)),
            },
            // The library would count in a whole byte.
            ("ctlz" | "cttz", [a]) if ty == ScalarType::Bool => Term::op(Arithmetic::Not, [a.clone()]),
            ("addui_extended1", [a, b]) if *a.ty() == Type::BOOL => {
                Term::op(Arithmetic::BitAnd, [a.clone(), b.clone()])
            }
            ("bitcast" | "unrealized_conversion_cast", [a]) => match a.ty().as_scalar()? {
                own if own == ty => return Some(operands[0].clone()),
                own if name == "bitcast" || (own.is_integer() && ty.is_integer()) => {
                    apply(Arithmetic::Bitcast(ty), vec![a.clone()])?
                }
                _ => return None,
            },
            ("extf" | "truncf", [a]) if op.integer("roundingmode").is_none_or(|mode| mode == 0) => {
                cast(a.clone(), ty)
            }
            ("extsi" | "sitofp" | "index_cast" | "trunci", [a]) => narrow(signed(a), ty),
            ("extui" | "uitofp" | "index_castui", [a]) => narrow(unsigned(a), ty),
            ("fptosi", [a]) => narrow(cast(a.clone(), wide(ty)), ty),
            ("fptoui", [a]) => narrow(cast(a.clone(), unsigned_type(wide(ty))), ty),
            _ => {
                let is_unsigned =
                    name.ends_with("ui") || name.starts_with("ct") || name.ends_with("_extended1");
                // The library's series and constants need more than 16 bits.
                let is_short =
                    |term: &Term| matches!(term.ty().as_scalar(), Some(ScalarType::F16 | ScalarType::BF16));
                let widen = |term: &Term| match plain(name) {
                    None if is_short(term) && !name.starts_with("max") && !name.starts_with("min") => {
                        cast(term.clone(), ScalarType::F32)
                    }
                    _ if is_unsigned => unsigned(term),
                    _ if matches!(name, "ori" | "xori") => term.clone(),
                    _ => signed(term),
                };
                let terms: Vec<Term> = terms.iter().map(widen).collect();
                narrow(
                    if let Some(plain) = plain(name) {
                        apply(plain, terms)?
                    } else {
                        self.defined(name, terms)?
                    },
                    ty,
                )
            }
        };
        Some(self.bind(term))
    }

    /// A comparison of signed integers, which is a guard if they are indices.
    pub fn compare(&mut self, test: Arithmetic, a: &Value, b: &Value) -> Value {
        let (Some(a), Some(b)) = (a.as_index(), b.as_index()) else {
            return self.bind(Term::op(test, [signed(&a.term()), signed(&b.term())]));
        };
        let term = Term::op(test, [Term::nat(a), Term::nat(b)]);
        match term.as_guard().map(|guard| self.place.facts.undecided(&guard)) {
            Some(open) => self.bind(open.map_or(Term::literal(false), |open| Term::guard(&open))),
            None => self.bind(term),
        }
    }

    fn compare_integers(&mut self, op: Op<'m>, operands: &[Value]) -> Value {
        use Arithmetic::{Eq, Ge, Gt, Le, Lt, Ne};
        const NAMES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
        let spelt = melior::ir::operation::OperationLike::attribute(&op, "pred")
            .map(|name| name.to_string())
            .unwrap_or_default();
        let named =
            NAMES.iter().position(|name| spelt.trim_end_matches('>').rsplit([' ', '<']).next() == Some(name));
        let predicate = named.unwrap_or(op.integer("predicate").unwrap_or(0) as usize);
        let test = [Eq, Ne, Lt, Le, Gt, Ge, Lt, Le, Gt, Ge][predicate];
        let is_natural =
            |value: &Value| value.as_index().is_some_and(|index| self.place.facts.proves_nonnegative(index));
        if predicate < 6 || operands.iter().all(is_natural) {
            return self.compare(test, &operands[0], &operands[1]);
        }
        self.bind(Term::op(test, [unsigned(&operands[0].term()), unsigned(&operands[1].term())]))
    }

    /// A call of the library's definition.
    fn defined(&mut self, name: &str, arguments: Vec<Term>) -> Option<Term> {
        let is_defined =
            |name: &String| ["(", "{"].iter().any(|next| LIBRARY.contains(&format!("def {name}{next}")));
        let name =
            [format!("{name}_{}", arguments.first()?.ty()), name.into()].into_iter().find(is_defined)?;
        let params: Vec<String> =
            arguments.iter().enumerate().map(|(at, term)| format!("a{at}: {}", term.ty())).collect();
        let names: Vec<String> = (0..arguments.len()).map(|at| format!("a{at}")).collect();
        let entry = format!("def main({}) = {name}({})", params.join(", "), names.join(", "));
        let load = |entry: &String| {
            Module::from_source("operations.rise", &format!("{LIBRARY}\n{entry}"))
                .and_then(|module| module.program(None))
        };
        let program = self.definitions.entry(entry).or_insert_with_key(|entry| load(entry).ok()).as_ref()?;
        (program.params.len() == arguments.len()).then_some(())?;
        Some(
            program
                .params
                .iter()
                .zip(&arguments)
                .fold(program.body.clone(), |body, (param, value)| body.substitute(param, value)),
        )
    }
}

/// The operation of RISE, once the operands have the right sign.
fn plain(name: &str) -> Option<Arithmetic> {
    use Arithmetic::*;
    Some(match name {
        "addf" | "addi" | "addui_extended0" => Add,
        "subf" | "subi" => Sub,
        "mulf" | "muli" | "mului_extended0" | "mulsi_extended0" => Mul,
        "divf" | "divsi" | "divui" => Div,
        "remf" | "remsi" | "remui" => Rem,
        "minsi" | "minui" => Min,
        "maxsi" | "maxui" => Max,
        "andi" => BitAnd,
        "ori" => BitOr,
        "xori" => BitXor,
        "shli" => Shl,
        "shrsi" | "shrui" => Shr,
        "negf" => Neg,
        "absf" | "absi" => Abs,
        "roundeven" => Round,
        "powf" => Pow,
        _ => [Floor, Sqrt, Exp, Log, Tanh, Erf, Sin, Cos].into_iter().find(|op| op.name() == name)?,
    })
}

/// The value with which the operation of `arith` leaves its other operand as it is.
pub(super) fn neutral(name: &str, ty: ScalarType) -> Option<Scalar> {
    Some(match name {
        "maxnumf" | "minnumf" => Scalar::from_float(ty, f64::NAN),
        "maximumf" => Arithmetic::Max.neutral(ty),
        "minimumf" => Arithmetic::Min.neutral(ty),
        "maxui" | "minui" => plain(name)?.neutral(unsigned_type(ty)).cast(ty),
        "maxsi" | "minsi" if ty.is_signed_integer() => plain(name)?.neutral(ty),
        "addf" | "addi" | "mulf" | "muli" | "andi" | "ori" | "xori" => plain(name)?.neutral(ty),
        _ => return None,
    })
}

fn apply(op: Arithmetic, operands: Vec<Term>) -> Option<Term> {
    let is_uniform = operands.iter().all(|operand| operand.ty() == operands[0].ty());
    Term::try_prim(rise::Prim::Op(op), operands).filter(|_| is_uniform)
}

/// An ordered predicate fails on a NaN, and an unordered one holds.
fn compare_floats(predicate: i64, a: &Term, b: &Term) -> Term {
    use Arithmetic::{BitAnd, BitOr, Eq, Ge, Gt, Le, Lt, Ne, Not};
    let test = |op| Term::op(op, [a.clone(), b.clone()]);
    let is_number = |x: &Term| Term::op(Eq, [x.clone(), x.clone()]);
    match predicate {
        0 => Term::literal(false),
        1..=5 => test([Eq, Gt, Ge, Lt, Le][predicate as usize - 1]),
        6 => Term::op(BitOr, [test(Lt), test(Gt)]),
        7 => Term::op(BitAnd, [is_number(a), is_number(b)]),
        13 => test(Ne),
        15 => Term::literal(true),
        _ => Term::op(Not, [compare_floats([6, 5, 4, 3, 2, 1, 7][predicate as usize - 8], a, b)]),
    }
}

/// The integer with its top bit as the sign, so that `true` is -1.
fn signed(term: &Term) -> Term {
    match term.ty().as_scalar() {
        Some(ScalarType::Bool) => Term::op(Arithmetic::Neg, [cast(term.clone(), ScalarType::I8)]),
        _ => term.clone(),
    }
}

fn unsigned(term: &Term) -> Term {
    cast(term.clone(), unsigned_type(term.ty().as_scalar().expect("an operand is a scalar")))
}

pub(super) fn unsigned_type(ty: ScalarType) -> ScalarType {
    let fits =
        |other: &ScalarType| other.is_integer() && !other.is_signed_integer() && other.bytes() == ty.bytes();
    ScalarType::ALL.into_iter().find(fits).filter(|_| !ty.is_float()).unwrap_or(ty)
}

fn wide(ty: ScalarType) -> ScalarType {
    if ty == ScalarType::Bool { ScalarType::I8 } else { ty }
}

/// A cast that keeps the low bits, of which an `i1` has one.
fn narrow(term: Term, to: ScalarType) -> Term {
    match term.ty().as_scalar().filter(|own| own.is_integer() && to == ScalarType::Bool) {
        Some(own) => {
            cast(Term::op(Arithmetic::BitAnd, [term, Term::literal(Scalar::from_integer(own, 1))]), to)
        }
        None => cast(term, to),
    }
}
