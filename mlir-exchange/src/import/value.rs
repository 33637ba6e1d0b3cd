//! What a value of MLIR stands for.

use rise::{Nat, Op, Scalar, ScalarType, Symbol, Term, Type, Var};

/// Larger numbers stay out of index expressions, where nothing may overflow.
const MAX_INDEX_LITERAL: i128 = 1 << 32;

#[derive(Clone)]
pub(super) enum Value {
    /// A literal, a guard, or a variable that never changes.
    Scalar(Term),
    /// An integer that follows from the sizes and the indices of the loops.
    Index(Nat, ScalarType),
    Array(View),
}

/// A tensor or a memref: a way to index a variable. The variable of a tensor is not stored to once it is made.
#[derive(Clone)]
pub(super) struct View {
    pub cell: Var,
    pub shape: Vec<Nat>,
    /// Element `axes` of the view is element `position` of the variable.
    axes: Vec<Symbol>,
    position: Vec<Nat>,
}

impl Value {
    pub fn index(value: impl Into<Nat>) -> Self {
        Value::Index(value.into(), ScalarType::I64)
    }

    pub fn literal(value: Scalar) -> Self {
        match value.ty().is_signed_integer() && value.to_integer().abs() <= MAX_INDEX_LITERAL {
            true => Value::Index((value.to_integer() as i64).into(), value.ty()),
            false => Value::Scalar(Term::literal(value)),
        }
    }

    pub fn as_index(&self) -> Option<&Nat> {
        if let Value::Index(value, _) = self { Some(value) } else { None }
    }

    pub fn as_view(&self) -> Option<&View> {
        if let Value::Array(view) = self { Some(view) } else { None }
    }

    pub fn view(&self) -> &View {
        self.as_view().expect("the verifier asks for a tensor or a memref")
    }

    /// The type of a scalar, or of an array's elements.
    pub fn ty(&self) -> ScalarType {
        self.as_view().map_or_else(|| self.term().ty().as_scalar().expect("it is a scalar"), View::element)
    }

    /// The term of a scalar.
    pub fn term(&self) -> Term {
        match self {
            Value::Scalar(term) => term.clone(),
            Value::Index(value, ty) => match value.as_constant() {
                Some(constant) => Term::literal(Scalar::from_integer(*ty, constant.into())),
                None => cast(Term::nat(value), *ty),
            },
            Value::Array(_) => unreachable!("the verifier asks for a scalar"),
        }
    }
}

impl View {
    /// All of a variable.
    pub fn of(cell: &Var) -> Self {
        let whole = Self { cell: cell.clone(), shape: Vec::new(), axes: Vec::new(), position: Vec::new() };
        let shape = cell.ty.shape();
        let axes: Vec<Symbol> = shape.iter().map(|_| Symbol::fresh("axis")).collect();
        Self { position: axes.iter().map(Nat::var).collect(), shape, axes, ..whole }
    }

    /// The view whose element at `indices` is this one's at `origin(indices)`.
    pub fn reindexed(&self, shape: Vec<Nat>, origin: impl FnOnce(&[Nat]) -> Vec<Nat>) -> Self {
        let axes: Vec<Symbol> = shape.iter().map(|_| Symbol::fresh("axis")).collect();
        let index = |(axis, length): (&Symbol, &Nat)| if length.is(1) { 0.into() } else { Nat::var(axis) };
        let position = self.locate(&origin(&axes.iter().zip(&shape).map(index).collect::<Vec<_>>()));
        Self { cell: self.cell.clone(), shape, axes, position }
    }

    /// The place of an element in the variable.
    pub fn locate(&self, indices: &[Nat]) -> Vec<Nat> {
        let index = |symbol: &Symbol| indices.get(self.axes.iter().position(|axis| axis == symbol)?).cloned();
        self.position.iter().map(|at| at.substitute(&index)).collect()
    }

    pub fn is_whole(&self) -> bool {
        let mut each = self.position.iter().zip(&self.axes).zip(&self.shape);
        self.shape == self.cell.ty.shape()
            && each.all(|((at, axis), length)| length.is(1) || at.as_var() == Some(axis))
    }

    pub fn element(&self) -> ScalarType {
        let ty = self.cell.ty.element(self.position.len()).and_then(Type::as_scalar);
        ty.expect("an imported array holds scalars")
    }
}

pub(super) fn cast(term: Term, to: ScalarType) -> Term {
    match term.as_literal() {
        _ if term.ty().as_scalar() == Some(to) => term,
        Some(literal) => Term::literal(literal.cast(to)),
        None => Term::op(Op::Cast(to), [term]),
    }
}

/// The same bits, or the same truth value or index, under another type.
pub(super) fn reinterpret(term: Term, to: ScalarType) -> Term {
    match term.ty().as_scalar() {
        Some(own) if own.is_float() != to.is_float() || (own.is_float() && own != to) => {
            Term::op(Op::Bitcast(to), [term])
        }
        _ => cast(term, to),
    }
}

pub(super) fn product(lengths: &[Nat]) -> Nat {
    lengths.iter().fold(1.into(), |product, length| product * length)
}

/// The row-major position of an element.
pub(super) fn flatten(indices: &[Nat], shape: &[Nat]) -> Nat {
    indices.iter().zip(shape).fold(0.into(), |flat, (index, length)| flat * length + index)
}

/// The inverse of [`flatten`].
pub(super) fn unflatten(flat: &Nat, shape: &[Nat]) -> Vec<Nat> {
    let index = |axis: usize| {
        let row = flat / product(&shape[axis + 1..]);
        let is_first = shape[..axis].iter().all(|length| length.is(1));
        if is_first && !shape[axis].is(1) { row } else { row % &shape[axis] }
    };
    (0..shape.len()).map(index).collect()
}
