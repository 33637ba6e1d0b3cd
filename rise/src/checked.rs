//! Definitions after inference: names are resolved, and every implicit argument is spelt out.

use std::sync::Arc;

use crate::infer::{Kind, Requirement, Ty};
use crate::need::Need;
use crate::syntax::Number;
use crate::{AddressSpace, Nat, Prim, Span, Symbol};

/// A checked `def` or `rule`.
pub struct Def {
    pub name: String,
    pub span: Span,
    pub in_prelude: bool,
    /// Those declared, then those that inference left open.
    pub implicit: Vec<Implicit>,
    /// The positions of the `inout` parameters among the explicit ones.
    pub inout: Vec<usize>,
    /// What the implicit arguments must satisfy at each use.
    pub requirements: Vec<Requirement>,
    /// The equations that inference solved by a quotient, which holds only if it is exact.
    pub obligations: Vec<(Need, Span)>,
    /// The size conditions, if inference reasoned from them. Elaboration may not meet them again: one
    /// may stand in a function that is never called, or be about a size that it helped to simplify.
    pub premises: Vec<(Need, Span)>,
    pub ty: Ty,
    pub body: Code,
    /// [`Code::inlined_size`] of the body.
    pub inlined_size: usize,
}

pub struct Implicit {
    pub symbol: Symbol,
    pub kind: Kind,
    pub declared: bool,
}

pub enum Code {
    Var(Symbol),
    Bool(bool),
    Number(Number, Ty, Span),
    /// An index expression, and the variables of type `Idx` in it.
    Index(Nat, Vec<Symbol>, Span),
    Static(Static, Span),
    /// A definition with its implicit arguments.
    Def(Arc<Def>, Vec<Static>, Span),
    Lambda(Pattern, Box<Code>),
    Apply(Box<Code>, Vec<Code>, Span),
    Let(Pattern, Box<[Code; 2]>),
    If(Box<[Code; 3]>),
    /// With all of its arguments. Inference wraps a primitive in functions when it is named.
    Primitive(Box<Primitive>, Vec<Code>, Span),
    /// Code that may only run if the size condition holds.
    Require(Box<Need>, Span, Box<Code>),
    /// The two sides of a rule, and where the right one is.
    Sides(Box<[Code; 2]>, Span),
}

/// An argument that is known at compile time.
#[derive(Clone)]
pub enum Static {
    Size(Nat),
    Type(Ty),
    /// `None` leaves the choice to the compiler.
    Space(Option<AddressSpace>),
    SpaceVar(Symbol),
}

pub enum Pattern {
    /// With its type, if that was written.
    Name(Symbol, Option<Ty>),
    Pair(Box<[Pattern; 2]>),
    Static(Symbol),
}

pub enum Primitive {
    Core(Prim),
    /// A nest or fold, with the extents of its loops.
    Loops(Prim, Vec<Nat>),
    Cast(Ty),
    Bitcast(Ty),
    /// An index as a value of this type, which is a number type or its own.
    FromIndex(Ty),
    ToMemIn(Static),
}

/// Rewrites the types and sizes that stand in code.
pub trait Resolve {
    fn ty(&mut self, ty: &Ty) -> Ty;
    fn size(&mut self, size: &Nat) -> Nat;
    /// A size that the user did not write, and that may therefore be simplified.
    fn inferred_size(&mut self, size: &Nat) -> Nat;
}

impl Code {
    pub fn core(prim: Prim, args: impl Into<Vec<Code>>, span: &Span) -> Self {
        Code::Primitive(Primitive::Core(prim).into(), args.into(), span.clone())
    }

    /// The number of expressions, with a copy of each definition at each place that names it.
    pub fn inlined_size(&self) -> usize {
        let (own, children): (usize, &[Code]) = match self {
            Code::Var(_) | Code::Bool(_) | Code::Number(..) | Code::Index(..) | Code::Static(..) => {
                (1, &[][..])
            }
            Code::Def(def, ..) => (def.inlined_size, &[][..]),
            Code::Lambda(_, body) | Code::Require(_, _, body) => (1, std::slice::from_ref(&**body)),
            Code::Apply(function, args, _) => (function.inlined_size(), args.as_slice()),
            Code::Let(_, parts) | Code::Sides(parts, _) => (1, parts.as_slice()),
            Code::If(parts) => (1, parts.as_slice()),
            Code::Primitive(_, args, _) => (1, args.as_slice()),
        };
        children.iter().map(Code::inlined_size).fold(own, usize::saturating_add)
    }

    pub fn resolve(&mut self, with: &mut impl Resolve) {
        let children: &mut [Code] = match self {
            Code::Var(_) | Code::Bool(_) | Code::Index(..) | Code::Static(..) => return,
            Code::Number(_, ty, _) => return *ty = with.ty(ty),
            Code::Def(_, args, _) => {
                return args.iter_mut().for_each(|arg| match arg {
                    Static::Size(size) => *size = with.inferred_size(size),
                    Static::Type(ty) => *ty = with.ty(ty),
                    Static::Space(_) | Static::SpaceVar(_) => {}
                });
            }
            Code::Lambda(_, body) => return body.resolve(with),
            Code::Apply(function, args, _) => {
                function.resolve(with);
                args
            }
            Code::Let(_, parts) | Code::Sides(parts, _) => &mut **parts,
            Code::If(parts) => &mut **parts,
            Code::Primitive(primitive, args, _) => {
                match &mut **primitive {
                    Primitive::Loops(_, extents) => extents.iter_mut().for_each(|n| *n = with.size(n)),
                    Primitive::Core(Prim::VectorFromScalar(lanes)) => *lanes = with.size(lanes),
                    Primitive::FromIndex(ty) => *ty = with.ty(ty),
                    _ => {}
                }
                args
            }
            Code::Require(need, _, body) => {
                **need = need.map(&mut |size| with.size(size));
                return body.resolve(with);
            }
        };
        children.iter_mut().for_each(|child| child.resolve(with));
    }
}

impl Pattern {
    /// The name that it gives to the whole value.
    pub fn name(&self) -> &str {
        match self {
            Pattern::Name(symbol, _) | Pattern::Static(symbol) => symbol.label(),
            Pattern::Pair(_) => "_pair",
        }
    }
}
