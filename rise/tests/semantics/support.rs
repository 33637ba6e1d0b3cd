//! Shorthands for building terms and reading results.

use rise::{Nat, Op, Prim, Program, Scalar, ScalarType, Sizes, Symbol, Tensor, Term, Type, Var};

pub const I64: Type = Type::I64;

pub fn size(label: &str) -> (Symbol, Nat) {
    let symbol = Symbol::fresh(label);
    (symbol.clone(), Nat::var(&symbol))
}

pub fn idx(bound: impl Into<Nat>) -> Type {
    Type::Idx(bound.into())
}

pub fn int(value: i64) -> Term {
    Term::literal(value)
}

pub fn ints(values: &[i64]) -> Term {
    Term::prim(Prim::Array, values.iter().copied().map(int).collect::<Vec<_>>())
}

/// `[[1, 2, 3], [4, 5, 6]]`
pub fn matrix() -> Term {
    Term::prim(Prim::Array, [ints(&[1, 2, 3]), ints(&[4, 5, 6])])
}

pub fn pair(a: Term, b: Term) -> Term {
    Term::prim(Prim::Pair, [a, b])
}

pub fn add(a: Term, b: Term) -> Term {
    Term::op(Op::Add, [a, b])
}

/// `a * 10 + b`, which shows the order of a fold's steps in its digits.
pub fn digits(a: Term, b: Term) -> Term {
    add(Term::op(Op::Mul, [a, int(10)]), b)
}

pub fn fun(param: Type, body: impl FnOnce(&Var) -> Term) -> Term {
    let var = Var::fresh("x", param);
    Term::lambda(&var, body(&var))
}

pub fn fun2(first: Type, second: Type, body: impl FnOnce(Term, Term) -> Term) -> Term {
    fun(first, |a| fun(second, |b| body(a.term(), b.term())))
}

pub fn bind(value: Term, body: impl FnOnce(Term) -> Term) -> Term {
    let function = fun(value.ty().clone(), |x| body(x.term()));
    Term::prim(Prim::Let, [value, function])
}

pub fn program(sizes: &[&Symbol], params: &[&Var], body: Term) -> Program {
    let (sizes, params) =
        (sizes.iter().copied().cloned().collect(), params.iter().copied().cloned().collect());
    Program { name: "main".into(), sizes, params, inout: Vec::new(), conditions: Vec::new(), body }
}

pub fn tensor(element: ScalarType, shape: &[usize], values: &[f64]) -> Tensor {
    let mut tensor = Tensor::zeros(element, shape.to_vec()).unwrap();
    assert_eq!(tensor.len(), values.len());
    values.iter().enumerate().for_each(|(i, value)| tensor.set(i, Scalar::from_float(element, *value)));
    tensor
}

/// Each output as its shape and its elements: `[2]: 1 2 | []: 3`.
pub fn show(outputs: &[Tensor]) -> String {
    let each = outputs.iter().map(|tensor| {
        tensor.scalars().fold(format!("{:?}:", tensor.shape()), |text, x| format!("{text} {x}"))
    });
    each.collect::<Vec<_>>().join(" | ")
}

/// The outputs of a closed term, or the error.
#[track_caller]
pub fn eval(term: Term) -> String {
    let program = program(&[], &[], term);
    assert_eq!(program.verify(), Ok(()));
    program.interpret(&Sizes::new(), &[]).map_or_else(|cause| cause, |outputs| show(&outputs))
}
