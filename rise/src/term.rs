//! Typed terms: immutable, shared, and equal up to the names of bound variables.
//!
//! A bound variable is a de Bruijn index, but no index ever leaves this crate: [`Term::open`] gives
//! the body of a function with a fresh variable in its place, and [`Term::lambda`] closes it again.
//! Code that moves terms around therefore shifts nothing and cannot capture.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::{Atom, Nat, Op, Prim, Scalar, Symbol, Type};

#[derive(Clone)]
pub struct Term(Arc<Shared>);

struct Shared {
    node: Node,
    ty: Type,
    /// A Bloom filter of the free variables.
    free: u64,
    /// One more than the largest de Bruijn index that is not bound inside.
    loose: u32,
    /// Bit `i` is set if index `i` is loose. The top bit stands for all the larger indices too.
    loose_bits: u64,
    size: u64,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Node {
    Var(Symbol),
    Literal(Scalar),
    /// An index expression, `#(i * 4 + j)`, as an `i64`.
    Nat(Nat),
    Lambda(Binder),
    Prim(Prim, Vec<Term>),
}

/// The inside of a function. Its label is for people, and equality ignores it.
#[derive(Clone, Debug)]
pub struct Binder {
    label: Arc<str>,
    pub(crate) body: Term,
}

/// A free variable with its type.
#[derive(Clone, Debug, PartialEq)]
pub struct Var {
    pub symbol: Symbol,
    pub ty: Type,
}

impl Var {
    pub fn fresh(label: impl Into<Arc<str>>, ty: Type) -> Self {
        Self { symbol: Symbol::fresh(label), ty }
    }

    pub fn label(&self) -> &str {
        self.symbol.label()
    }

    pub fn term(&self) -> Term {
        Term::new(Node::Var(self.symbol.clone()), self.ty.clone())
    }

    /// A variable of type `Idx[n]`, as an index expression.
    pub fn nat(&self) -> Nat {
        Nat::var(&self.symbol)
    }
}

impl Term {
    pub fn literal(value: impl Into<Scalar>) -> Self {
        let value = value.into();
        Self::new(Node::Literal(value), value.ty().into())
    }

    pub fn nat(value: impl Into<Nat>) -> Self {
        Self::new(Node::Nat(value.into()), Type::I64)
    }

    pub fn lambda(param: &Var, body: Term) -> Self {
        Self::labelled_lambda(param.symbol.shared_label(), param, body)
    }

    /// A function whose binder is labelled `label`, whatever `param` is called.
    pub fn labelled_lambda(label: impl Into<Arc<str>>, param: &Var, body: Term) -> Self {
        let label = label.into();
        let ty = Type::function(param.ty.clone(), body.ty().clone());
        let body = body.replace(0, &|term, _| term.may_mention(&param.symbol), &|symbol, depth| {
            (*symbol == param.symbol).then(|| Replacement::Symbol(Symbol::bound(depth, label.clone())))
        });
        Self::new(Node::Lambda(Binder { label, body }), ty)
    }

    /// The primitive applied to `args`, or `None` if they do not have the form that it needs.
    pub fn try_prim(prim: Prim, args: Vec<Term>) -> Option<Self> {
        let ty = prim.result_type(&args.iter().map(Term::ty).collect::<Vec<_>>())?;
        Some(Self::new(Node::Prim(prim, args), ty))
    }

    /// Like [`Self::try_prim`], for arguments known to fit.
    #[track_caller]
    pub fn prim(prim: Prim, args: impl Into<Vec<Term>>) -> Self {
        let args = args.into();
        let types: Vec<&Type> = args.iter().map(Term::ty).collect();
        let Some(ty) = prim.result_type(&types) else { panic!("{prim:?} does not take {types:?}") };
        Self::new(Node::Prim(prim, args), ty)
    }

    pub fn op(op: Op, args: impl Into<Vec<Term>>) -> Self {
        Self::prim(Prim::Op(op), args)
    }

    pub fn let_in(var: &Var, value: Term, body: Term) -> Self {
        Self::prim(Prim::Let, [value, Self::lambda(var, body)])
    }

    pub fn if_else(condition: Term, then: Term, otherwise: Term) -> Self {
        Self::prim(Prim::If, [condition, then, otherwise])
    }

    /// `self[#i][#j]...`
    #[must_use]
    pub fn at(&self, indices: &[Nat]) -> Self {
        indices.iter().fold(self.clone(), |xs, i| Self::prim(Prim::Index, [xs, Self::nat(i)]))
    }

    pub fn node(&self) -> &Node {
        &self.0.node
    }

    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    /// The number of nodes, counting a shared one at each of its places.
    pub fn size(&self) -> u64 {
        self.0.size
    }

    pub fn is_same_object(&self, other: &Term) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn as_prim(&self) -> Option<(&Prim, &[Term])> {
        if let Node::Prim(prim, args) = self.node() { Some((prim, args)) } else { None }
    }

    pub fn as_var(&self) -> Option<&Symbol> {
        if let Node::Var(symbol) = self.node() { Some(symbol) } else { None }
    }

    pub fn as_nat(&self) -> Option<&Nat> {
        if let Node::Nat(value) = self.node() { Some(value) } else { None }
    }

    pub fn as_literal(&self) -> Option<Scalar> {
        if let Node::Literal(value) = self.node() { Some(*value) } else { None }
    }

    /// The variable, the value and the body of a `let`.
    pub fn as_let(&self) -> Option<(Var, &Term, Term)> {
        let (Prim::Let, [value, body]) = self.as_prim()? else { return None };
        body.open().map(|(var, body)| (var, value, body))
    }

    /// The labels of a curried function's binders, outermost first.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(self.binder(), |binder| binder.body.binder()).map(|binder| &*binder.label)
    }

    /// A function's parameter, as a fresh variable, and its body.
    pub fn open(&self) -> Option<(Var, Term)> {
        let binder = self.binder()?;
        let var = Var::fresh(binder.label.clone(), self.ty().as_function()?.0.clone());
        let body = binder.body.replace(0, &|term, depth| term.0.loose > depth, &|symbol, depth| {
            (symbol.de_bruijn_index() == Some(depth)).then(|| Replacement::Symbol(var.symbol.clone()))
        });
        Some((var, body))
    }

    /// Whether the variable occurs, as a term or in an index expression. Types are not searched.
    pub fn mentions(&self, symbol: &Symbol) -> bool {
        self.may_mention(symbol)
            && match self.node() {
                Node::Var(own) => own == symbol,
                Node::Literal(_) => false,
                Node::Nat(value) => value.mentions(symbol),
                Node::Lambda(binder) => binder.body.mentions(symbol),
                Node::Prim(_, args) => args.iter().any(|arg| arg.mentions(symbol)),
            }
    }

    /// Whether no variable is free in it, size variables in types aside.
    pub fn is_closed(&self) -> bool {
        self.0.free == 0
    }

    /// Whether `test` holds for some primitive in it.
    pub fn contains(&self, test: &impl Fn(&Prim) -> bool) -> bool {
        match self.node() {
            Node::Lambda(binder) => binder.body.contains(test),
            Node::Prim(prim, args) => test(prim) || args.iter().any(|arg| arg.contains(test)),
            _ => false,
        }
    }

    /// Whether some binder in it has this label.
    pub fn binds(&self, label: &str) -> bool {
        match self.node() {
            Node::Lambda(binder) => *binder.label == *label || binder.body.binds(label),
            Node::Prim(_, args) => args.iter().any(|arg| arg.binds(label)),
            _ => false,
        }
    }

    /// Puts `value` for `var`. A `let` stays around the term if an index expression needs the variable.
    #[must_use]
    pub fn substitute(&self, var: &Var, value: &Term) -> Self {
        let replacement = match value.as_var() {
            Some(symbol) => Replacement::Symbol(symbol.clone()),
            None => Replacement::Term(value.clone()),
        };
        let result = self.replace(0, &|term, _| term.may_mention(&var.symbol), &|symbol, _| {
            (*symbol == var.symbol).then(|| replacement.clone())
        });
        let still_needed =
            matches!(var.ty, Type::Idx(_)) && !value.mentions(&var.symbol) && result.mentions(&var.symbol);
        if still_needed { Self::let_in(var, value.clone(), result) } else { result }
    }

    /// Puts `new` wherever the term has `old`.
    #[must_use]
    pub fn replace_all(&self, old: &Term, new: &Term) -> Self {
        match self {
            _ if self == old => new.clone(),
            _ if self.size() <= old.size() => self.clone(),
            _ => self.map_children(|child, _| child.replace_all(old, new)),
        }
    }

    /// Puts index expressions for index variables. One that is used as an `Idx` value is clamped.
    #[must_use]
    pub fn substitute_indices(&self, values: &[(Symbol, Nat)]) -> Self {
        let filter = values.iter().fold(0, |bits, (symbol, _)| bits | symbol.filter_bit());
        self.replace(0, &|term, _| term.0.free & filter != 0, &|symbol, _| {
            values.iter().find(|(own, _)| own == symbol).map(|(_, value)| Replacement::Nat(value.clone()))
        })
    }

    /// Puts sizes for size variables and types for type variables, everywhere.
    #[must_use]
    pub fn instantiate(
        &self,
        sizes: &impl Fn(&Symbol) -> Option<Nat>,
        types: &impl Fn(&Symbol) -> Option<Type>,
    ) -> Self {
        let size = |value: &Nat| value.substitute(sizes);
        let node = match self.node() {
            Node::Var(_) | Node::Literal(_) => self.node().clone(),
            Node::Nat(value) => Node::Nat(size(value)),
            Node::Lambda(Binder { label, body }) => {
                Node::Lambda(Binder { label: label.clone(), body: body.instantiate(sizes, types) })
            }
            Node::Prim(prim, args) => Node::Prim(
                prim.map_sizes(&size),
                args.iter().map(|arg| arg.instantiate(sizes, types)).collect(),
            ),
        };
        Self::new(node, self.ty().map(&size, types))
    }

    /// Rebuilds the term from what `child` makes of each argument, or of a function's opened body.
    /// `child` also gets the variable that was opened.
    pub fn try_map_children<E>(
        &self,
        mut child: impl FnMut(&Term, Option<&Var>) -> Result<Term, E>,
    ) -> Result<Self, E> {
        if let Some((var, body)) = self.open() {
            let new = child(&body, Some(&var))?;
            return Ok(if new.is_same_object(&body) { self.clone() } else { Self::lambda(&var, new) });
        }
        let Some((prim, args)) = self.as_prim() else { return Ok(self.clone()) };
        let new = args.iter().map(|arg| child(arg, None)).collect::<Result<Vec<_>, E>>()?;
        let unchanged = new.iter().zip(args).all(|(new, old)| new.is_same_object(old));
        Ok(if unchanged { self.clone() } else { Self::prim(prim.clone(), new) })
    }

    /// [`Self::try_map_children`] for a function that cannot fail.
    #[must_use]
    pub fn map_children(&self, mut child: impl FnMut(&Term, Option<&Var>) -> Term) -> Self {
        let Ok(term) = self.try_map_children(|term, var| Ok::<_, std::convert::Infallible>(child(term, var)));
        term
    }

    fn new(node: Node, ty: Type) -> Self {
        let (mut free, mut loose, mut loose_bits, mut size) = (0, 0, 0, 1u64);
        let mut note = |symbol: &Symbol| match symbol.de_bruijn_index() {
            Some(index) => (loose, loose_bits) = (loose.max(index + 1), loose_bits | 1 << index.min(63)),
            None => free |= symbol.filter_bit(),
        };
        match &node {
            Node::Var(symbol) => note(symbol),
            Node::Literal(_) => {}
            Node::Nat(value) => value.for_each_atom(&mut |atom| {
                if let Atom::Var(symbol) = atom {
                    note(symbol);
                }
            }),
            Node::Lambda(Binder { body, .. }) => {
                (free, loose, size) =
                    (body.0.free, body.0.loose.saturating_sub(1), body.0.size.saturating_add(1));
                loose_bits = (body.0.loose_bits.cast_signed() >> 1).cast_unsigned();
            }
            Node::Prim(_, args) => {
                for arg in args {
                    (free, loose, size) =
                        (free | arg.0.free, loose.max(arg.0.loose), size.saturating_add(arg.0.size));
                    loose_bits |= arg.0.loose_bits;
                }
            }
        }
        Self(Arc::new(Shared { node, ty, free, loose, loose_bits, size }))
    }

    /// A superset of the enclosing binders that the term reads, the innermost in bit 0.
    pub(crate) fn loose_bits(&self) -> u64 {
        self.0.loose_bits
    }

    /// Whether it reads one of the enclosing binders.
    pub(crate) fn needs_a_binder(&self) -> bool {
        self.0.loose > 0
    }

    fn binder(&self) -> Option<&Binder> {
        if let Node::Lambda(binder) = self.node() { Some(binder) } else { None }
    }

    fn may_mention(&self, symbol: &Symbol) -> bool {
        self.0.free & symbol.filter_bit() != 0
    }

    /// Replaces variables in the parts that `affects` admits. Both functions get the binder depth.
    fn replace(
        &self,
        depth: u32,
        affects: &impl Fn(&Term, u32) -> bool,
        replacement: &impl Fn(&Symbol, u32) -> Option<Replacement>,
    ) -> Self {
        if !affects(self, depth) {
            return self.clone();
        }
        let node = match self.node() {
            Node::Literal(_) => return self.clone(),
            Node::Var(symbol) => match (replacement(symbol, depth), self.ty()) {
                (None, _) => return self.clone(),
                (Some(Replacement::Symbol(symbol)), _) => Node::Var(symbol),
                (Some(Replacement::Term(term)), _) => return term,
                (Some(Replacement::Nat(value)), Type::Idx(n)) => {
                    Node::Prim(Prim::ClampIdx(n.clone()), vec![Self::nat(value)])
                }
                (Some(Replacement::Nat(_)), ty) => panic!("`{symbol}` of type {ty} is no index variable"),
            },
            Node::Nat(value) => Node::Nat(value.substitute(&|symbol| match replacement(symbol, depth)? {
                Replacement::Symbol(symbol) => Some(Nat::var(&symbol)),
                Replacement::Nat(value) => Some(value),
                Replacement::Term(_) => None,
            })),
            Node::Lambda(Binder { label, body }) => Node::Lambda(Binder {
                label: label.clone(),
                body: body.replace(depth + 1, affects, replacement),
            }),
            Node::Prim(prim, args) => Node::Prim(
                prim.clone(),
                args.iter().map(|arg| arg.replace(depth, affects, replacement)).collect(),
            ),
        };
        Self::new(node, self.ty().clone())
    }
}

#[derive(Clone)]
enum Replacement {
    Symbol(Symbol),
    Nat(Nat),
    Term(Term),
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.is_same_object(other)
            || self.size() == other.size() && self.node() == other.node() && self.ty() == other.ty()
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.node().hash(state);
    }
}

impl PartialEq for Binder {
    fn eq(&self, other: &Self) -> bool {
        self.body == other.body
    }
}

impl Hash for Binder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.body.hash(state);
    }
}

impl std::fmt::Debug for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.node().fmt(f)
    }
}
