//! Terms with named variables, whose compiler-made `let`s are still provisional.

use std::collections::HashMap;
use std::rc::Rc;

use crate::{Node, Prim, Scalar, Symbol, Term, Type, Var};

#[derive(Clone)]
pub struct Tree(Rc<Branch>);

struct Branch {
    shape: Shape,
    ty: Type,
    depth: usize,
}

enum Shape {
    /// A variable, a literal or an index expression.
    Leaf(Term),
    Lambda(Var, Tree),
    Prim(Prim, Vec<Tree>),
    Let(Binding, Tree),
}

pub struct Binding {
    pub var: Var,
    pub value: Tree,
    /// Whether the user wrote it.
    pub kept: bool,
}

/// How a variable is used. One that is not used has no entry.
#[derive(Clone, Copy, PartialEq)]
enum Uses {
    /// Once, under this many functions.
    Once(usize),
    /// In a way that needs the name.
    Named,
}

impl Tree {
    pub fn leaf(term: Term) -> Self {
        Self::new(term.ty().clone(), 0, Shape::Leaf(term))
    }

    pub fn lambda(param: Var, body: Tree) -> Self {
        Self::new(
            Type::function(param.ty.clone(), body.ty().clone()),
            body.depth(),
            Shape::Lambda(param, body),
        )
    }

    /// `None` if the arguments do not have the form that the primitive needs.
    pub fn prim(prim: Prim, args: Vec<Tree>) -> Option<Self> {
        let ty = prim.result_type(&args.iter().map(Tree::ty).collect::<Vec<_>>())?;
        Some(Self::new(ty, args.iter().map(Tree::depth).max()?, Shape::Prim(prim, args)))
    }

    pub fn choice(condition: Tree, then: Tree, otherwise: Tree) -> Self {
        Self::prim(Prim::If, vec![condition, then, otherwise]).expect("`if` takes any three arguments")
    }

    #[must_use]
    pub fn under(self, binding: Binding) -> Self {
        Self::new(self.ty().clone(), self.depth().max(binding.value.depth()), Shape::Let(binding, self))
    }

    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    pub fn depth(&self) -> usize {
        self.0.depth
    }

    pub fn is_atom(&self) -> bool {
        match &self.0.shape {
            Shape::Leaf(_) => true,
            Shape::Prim(Prim::Fst | Prim::Snd, args) => args[0].is_atom(),
            _ => false,
        }
    }

    pub fn as_var(&self) -> Option<&Symbol> {
        if let Shape::Leaf(term) = &self.0.shape { term.as_var() } else { None }
    }

    pub fn is_index_expression(&self) -> bool {
        matches!(&self.0.shape, Shape::Leaf(term) if term.as_nat().is_some())
    }

    pub fn as_pair(&self) -> Option<[Tree; 2]> {
        if let Shape::Prim(Prim::Pair, halves) = &self.0.shape {
            halves.clone().try_into().ok()
        } else {
            None
        }
    }

    pub fn halves(&self) -> [Tree; 2] {
        [Prim::Fst, Prim::Snd]
            .map(|half| Self::prim(half, vec![self.clone()]).expect("inference found a pair"))
    }

    /// The core term. A provisional `let` goes if it is not used, or used once and not under a function.
    pub fn to_term(&self) -> Term {
        let mut uses = HashMap::new();
        self.count(0, &mut uses);
        self.build(&uses, &mut HashMap::new())
    }

    fn new(ty: Type, below: usize, shape: Shape) -> Self {
        Self(Branch { shape, ty, depth: below + 1 }.into())
    }

    /// Some value of the type.
    fn any(ty: &Type) -> Option<Self> {
        match ty {
            Type::Scalar(scalar) => Some(Self::leaf(Term::literal(Scalar::zero(*scalar)))),
            Type::Idx(n) => Self::prim(Prim::ClampIdx(n.clone()), vec![Self::leaf(Term::nat(0))]),
            Type::Array(n, element) => {
                let each = Self::lambda(Var::fresh("_i", Type::Idx(n.clone())), Self::any(element)?);
                Self::prim(Prim::Generate(n.clone()), vec![each])
            }
            Type::Vec(n, lane) => Self::prim(Prim::VectorFromScalar(n.clone()), vec![Self::any(lane)?]),
            Type::Fragment(role, tile) => {
                Self::prim(Prim::Fragment(crate::FragmentOp::Load(*role)), vec![Self::any(tile)?])
            }
            Type::Tuple(a, b) => Self::prim(Prim::Pair, vec![Self::any(a)?, Self::any(b)?]),
            Type::Function(..) | Type::Var(_) => None,
        }
    }

    fn count(&self, functions: usize, uses: &mut HashMap<Symbol, Uses>) {
        match &self.0.shape {
            Shape::Leaf(term) => match term.node() {
                Node::Var(symbol) => {
                    uses.entry(symbol.clone())
                        .and_modify(|uses| *uses = Uses::Named)
                        .or_insert(Uses::Once(functions));
                }
                Node::Nat(value) => uses.extend(value.vars().into_iter().map(|var| (var, Uses::Named))),
                _ => {}
            },
            Shape::Lambda(_, body) => body.count(functions + 1, uses),
            Shape::Prim(_, args) => args.iter().for_each(|arg| arg.count(functions, uses)),
            Shape::Let(Binding { var, value, kept }, body) => {
                body.count(functions, uses);
                if *kept || uses.get(&var.symbol).is_some_and(|uses| *uses != Uses::Once(functions)) {
                    uses.insert(var.symbol.clone(), Uses::Named);
                }
                if uses.contains_key(&var.symbol) {
                    value.count(functions, uses);
                }
            }
        }
    }

    fn build(&self, uses: &HashMap<Symbol, Uses>, inlined: &mut HashMap<Symbol, Term>) -> Term {
        match &self.0.shape {
            Shape::Leaf(term) => {
                term.as_var().and_then(|var| inlined.remove(var)).unwrap_or_else(|| term.clone())
            }
            Shape::Lambda(param, body) => Term::lambda(param, body.build(uses, inlined)),
            Shape::Prim(prim, args) => {
                Term::prim(prim.clone(), args.iter().map(|arg| arg.build(uses, inlined)).collect::<Vec<_>>())
            }
            Shape::Let(Binding { var, value, .. }, body) => match uses.get(&var.symbol) {
                None => body.build(uses, inlined),
                Some(Uses::Once(_)) => {
                    let value = value.build(uses, inlined);
                    inlined.insert(var.symbol.clone(), value);
                    body.build(uses, inlined)
                }
                Some(Uses::Named) => Term::let_in(var, value.build(uses, inlined), body.build(uses, inlined)),
            },
        }
    }
}

impl Binding {
    /// Computes the value only if `condition` is `wanted`. Otherwise nothing will read it.
    pub fn guard(&mut self, condition: &Tree, wanted: bool) {
        if let Some(unread) = Tree::any(&self.var.ty) {
            let (then, otherwise) =
                if wanted { (self.value.clone(), unread) } else { (unread, self.value.clone()) };
            self.value = Tree::choice(condition.clone(), then, otherwise);
        }
    }
}
