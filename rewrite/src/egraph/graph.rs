//! RISE terms as the nodes of an egg e-graph.
//!
//! A bound variable is a level: one more than the highest level that is free in its function. So
//! nothing is captured or shifted, and a term has the same nodes wherever it stands. A node holds its
//! type and its sizes, and all members of a class have the same free variables.
//!
//! Explanations are always on. An [`Id`] then stands for one definite term, as well as for its class.

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use rise::{Nat, Node, Prim, Scalar, Symbol, Term, Type, Var};

use crate::labels::{is_named, is_new_stage, new_stage};

pub(super) struct Graph {
    pub egg: EGraph<ENode, Classes>,
    heads: HashMap<Rc<Head>, u32>,
    /// The symbol of each level, so that an inner one is newer.
    levels: Vec<Symbol>,
    terms: HashMap<Id, Term>,
    /// The ids of those `terms` that add back to themselves, by address.
    addresses: HashMap<*const Node, Id>,
    /// Whether binders keep their labels. Terms that differ only in those are then different nodes.
    keeps_labels: bool,
}

#[derive(Clone, Debug)]
pub(super) struct ENode {
    /// The number of the head.
    key: u32,
    pub head: Rc<Head>,
    pub children: Vec<Id>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Head {
    pub shape: Shape,
    pub ty: Type,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    /// An input, or another variable from outside the graph.
    Free(Symbol),
    Bound(usize),
    Literal(Scalar),
    Nat(Nat, Vec<Bound>),
    Lambda(usize, String),
    Prim(Prim),
    /// Its child, where these variables exist. What a rule has proved from their ranges stays behind it.
    Within(Vec<Bound>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bound {
    level: usize,
    ty: Type,
}

/// The analysis that gives each class its [`Class`].
pub(super) struct Classes;

#[derive(Debug)]
pub(super) struct Class {
    pub ty: Type,
    /// In the order of their levels.
    free: Vec<Bound>,
    /// Whether it is a table of constants, or a row of one.
    pub is_table: bool,
}

impl Graph {
    pub fn new(keeps_labels: bool) -> Self {
        let egg = EGraph::new(Classes).with_explanations_enabled().without_explanation_length_optimization();
        let (heads, levels, terms, addresses) = Default::default();
        Self { egg, heads, levels, terms, addresses, keeps_labels }
    }

    pub fn add(&mut self, term: &Term) -> Id {
        self.add_in(term, &[], false)
    }

    /// Adds what a rule has made of `old`, in a form that may join its class.
    pub fn add_rewritten(&mut self, old: Id, new: &Term) -> Id {
        let (free, ty) = (self.egg[old].data.free.clone(), self.egg[old].data.ty.clone());
        let scope: Vec<_> = free.iter().map(|var| (self.symbol(var.level), var.clone())).collect();
        let id = self.add_in(new, &scope, false);
        // An index expression must stay alone in its class, since nothing else can take its place.
        match self.egg[id].data.free == free && *new.ty() == ty && new.as_nat().is_none() {
            true => id,
            false => self.add_node(Shape::Within(free), &ty, vec![id]),
        }
    }

    /// The node that an id stands for, with definite terms as its children.
    pub fn node(&self, id: Id) -> &ENode {
        self.egg.id_to_node(id)
    }

    pub fn with_children(&mut self, node: &ENode, children: Vec<Id>) -> Id {
        self.egg.add_uncanonical(ENode { children, key: node.key, head: node.head.clone() })
    }

    pub fn term(&mut self, id: Id) -> Term {
        if let Some(term) = self.terms.get(&id) {
            return term.clone();
        }
        let node = self.node(id).clone();
        let children: Vec<Term> = node.children.iter().map(|child| self.term(*child)).collect();
        let is_faithful = |child: &Term| self.addresses.contains_key(&std::ptr::from_ref(child.node()));
        let is_within = |child: &Id| matches!(self.node(*child).head.shape, Shape::Within(_));
        let adds_back = children.iter().all(is_faithful) && !node.children.iter().chain([&id]).any(is_within);
        let term = self.assembled(&node.head, children);
        if adds_back {
            self.addresses.insert(term.node(), id);
        }
        self.terms.insert(id, term.clone());
        term
    }

    pub fn assembled(&mut self, head: &Head, mut children: Vec<Term>) -> Term {
        match &head.shape {
            Shape::Free(symbol) => Var { symbol: symbol.clone(), ty: head.ty.clone() }.term(),
            Shape::Bound(level) => Var { symbol: self.symbol(*level), ty: head.ty.clone() }.term(),
            Shape::Literal(value) => Term::literal(*value),
            Shape::Nat(value, _) => Term::nat(value),
            Shape::Lambda(_, label) => {
                let param = self.parameter(head).expect("a function has a parameter");
                Term::labelled_lambda(label.as_str(), &param, children.remove(0))
            }
            Shape::Prim(prim) => Term::prim(prim.clone(), children),
            Shape::Within(_) => children.remove(0),
        }
    }

    pub fn parameter(&mut self, function: &Head) -> Option<Var> {
        let Shape::Lambda(level, _) = function.shape else { return None };
        Some(Var { symbol: self.symbol(level), ty: function.ty.as_function()?.0.clone() })
    }

    /// The variables that are bound around a class, outermost first.
    pub fn free_vars(&self, id: Id) -> Vec<Var> {
        let var = |bound: &Bound| Var { symbol: self.levels[bound.level].clone(), ty: bound.ty.clone() };
        self.egg[id].data.free.iter().map(var).collect()
    }

    fn add_in(&mut self, term: &Term, scope: &[(Symbol, Bound)], is_let_body: bool) -> Id {
        if let Some(id) = self.addresses.get(&std::ptr::from_ref(term.node())) {
            return *id;
        }
        let bound = |symbol: &Symbol| scope.iter().find(|(own, _)| own == symbol).map(|(_, bound)| bound);
        let (shape, children) = match term.node() {
            Node::Var(symbol) => (
                bound(symbol).map_or_else(|| Shape::Free(symbol.clone()), |own| Shape::Bound(own.level)),
                Vec::new(),
            ),
            Node::Literal(value) => (Shape::Literal(*value), Vec::new()),
            Node::Nat(value) => {
                let mut vars: Vec<Bound> = value.vars().iter().filter_map(bound).cloned().collect();
                vars.sort_by_key(|var| var.level);
                let level = |symbol: &Symbol| bound(symbol).map(|own| Nat::var(&self.levels[own.level]));
                (Shape::Nat(value.substitute(&level), vars), Vec::new())
            }
            Node::Lambda(_) => {
                let mut scope: Vec<_> =
                    scope.iter().filter(|(symbol, _)| term.mentions(symbol)).cloned().collect();
                let level = scope.iter().map(|(_, own)| own.level + 1).max().unwrap_or(0);
                let (var, body) = term.open().expect("a function opens");
                self.symbol(level);
                let label =
                    if self.keeps_labels { var.label().into() } else { kind_of(var.label(), is_let_body) };
                scope.push((var.symbol, Bound { level, ty: var.ty }));
                (Shape::Lambda(level, label), vec![self.add_in(&body, &scope, false)])
            }
            Node::Prim(prim, args) => {
                let args = args.iter().map(|arg| self.add_in(arg, scope, *prim == Prim::Let));
                (Shape::Prim(prim.clone()), args.collect())
            }
        };
        self.add_node(shape, term.ty(), children)
    }

    fn add_node(&mut self, shape: Shape, ty: &Type, children: Vec<Id>) -> Id {
        let count = self.heads.len() as u32;
        let entry = self.heads.entry(Head { shape, ty: ty.clone() }.into());
        let head = entry.key().clone();
        self.egg.add_uncanonical(ENode { key: *entry.or_insert(count), head, children })
    }

    fn symbol(&mut self, level: usize) -> Symbol {
        while self.levels.len() <= level {
            self.levels.push(Symbol::fresh(format!("%{}", self.levels.len())));
        }
        self.levels[level].clone()
    }
}

/// One label for all those that rules treat alike.
fn kind_of(label: &str, is_let: bool) -> String {
    match is_let && is_named(label) {
        true if is_new_stage(label) => new_stage("stage"),
        true if label.contains('.') => "call.stage".into(),
        true => "stage".into(),
        false => "_".into(),
    }
}

impl Analysis<ENode> for Classes {
    type Data = Class;

    fn make(egraph: &mut EGraph<ENode, Self>, node: &ENode, _: Id) -> Class {
        let children: Vec<&Class> = node.children.iter().map(|child| &egraph[*child].data).collect();
        let mut free: Vec<Bound> = children.iter().flat_map(|child| child.free.iter().cloned()).collect();
        match &node.head.shape {
            Shape::Bound(level) => free.push(Bound { level: *level, ty: node.head.ty.clone() }),
            Shape::Nat(_, vars) | Shape::Within(vars) => free.clone_from(vars),
            Shape::Lambda(level, _) => free.retain(|var| var.level != *level),
            _ => {}
        }
        free.sort_by_key(|var| var.level);
        free.dedup_by_key(|var| var.level);
        let is_table = match &node.head.shape {
            Shape::Literal(_) => true,
            Shape::Prim(Prim::Array) => children.iter().all(|child| child.is_table),
            Shape::Prim(Prim::Index) => children[0].is_table,
            _ => false,
        };
        Class { ty: node.head.ty.clone(), free, is_table }
    }

    fn merge(&mut self, _: &mut Class, _: Class) -> DidMerge {
        DidMerge(false, false)
    }
}

impl ENode {
    pub fn as_prim(&self) -> Option<&Prim> {
        if let Shape::Prim(prim) = &self.head.shape { Some(prim) } else { None }
    }

    fn identity(&self) -> (u32, &[Id]) {
        (self.key, &self.children)
    }
}

impl Language for ENode {
    type Discriminant = u32;

    fn discriminant(&self) -> u32 {
        self.key
    }

    fn matches(&self, other: &Self) -> bool {
        self.key == other.key && self.len() == other.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

impl PartialEq for ENode {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for ENode {}

impl Ord for ENode {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl PartialOrd for ENode {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl std::hash::Hash for ENode {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// The node's label in a drawing.
impl fmt::Display for ENode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.head.shape {
            Shape::Free(symbol) => write!(f, "{symbol}"),
            Shape::Bound(level) => write!(f, "%{level}"),
            Shape::Literal(value) => write!(f, "{value}"),
            Shape::Nat(value, _) => write!(f, "#({value})"),
            Shape::Lambda(level, label) => write!(f, "fun %{level} ({label})"),
            Shape::Prim(prim) => {
                let (name, sizes) = super::sketch::spelling(prim);
                f.write_str(&name)?;
                sizes.iter().try_for_each(|size| write!(f, " {size}"))
            }
            Shape::Within(_) => f.write_str("="),
        }
    }
}
