//! The way from one term to another as rule applications, which can be checked without the e-graph.

use std::fmt;
use std::rc::Rc;

use egg::{Id, TreeTerm};
use rise::{Mode, Term, Var};

use super::graph::{ENode, Graph, Shape};
use crate::schedule::{self, Overhang};
use crate::{Context, Refusal, Rewritten, Rule, refuse, simplify, to_loop_form};

#[derive(Clone, Default)]
pub struct Proof {
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub struct Step {
    action: Move,
    /// Positions of arguments, from the root. A function stands for its body.
    path: Vec<usize>,
    /// For a rule that is used from right to left: the part that comes out, as a function of the
    /// variables that are bound on the way there.
    undone: Option<Term>,
}

/// What the e-graph may do to a term. It prints as the strategy that does the same.
#[derive(Clone)]
pub(super) enum Move {
    Rule(Rule, Vec<i64>),
    Lower,
    Split(String, i64),
    /// The two loops in their new order.
    Reorder(String, String),
    Mark(String, Mode),
}

impl Proof {
    /// The term after each step. A step that does not hold is refused.
    pub fn replay(&self, term: &Term, context: &Context) -> Rewritten<Vec<Term>> {
        let mut terms: Vec<Term> = Vec::new();
        for (number, step) in self.steps.iter().enumerate() {
            let next = step.take(terms.last().unwrap_or(term), context);
            terms
                .push(next.map_err(|Refusal(why)| Refusal(format!("step {}, `{step}`: {why}", number + 1)))?);
        }
        Ok(terms)
    }

    pub(super) fn push(&mut self, action: Move) {
        self.steps.push(Step { action, path: Vec::new(), undone: None });
    }

    pub(super) fn from_graph(graph: &mut Graph, moves: &[Move], from: Id, to: Id) -> Self {
        let explanation = graph.egg.explain_id_equivalence(from, to);
        let mut reader = Reader { graph, moves, path: Vec::new(), binders: Vec::new(), steps: Vec::new() };
        reader.read(&explanation.explanation_trees);
        Self { steps: reader.steps }
    }
}

impl Step {
    /// Whether the rule leads from the term after this step to the one before.
    pub fn is_backwards(&self) -> bool {
        self.undone.is_some()
    }

    /// The rule, its place and its direction.
    pub fn described(&self) -> String {
        format!("{self}{}", if self.is_backwards() { ", backwards" } else { "" })
    }

    fn take(&self, term: &Term, context: &Context) -> Rewritten {
        let applied =
            |part: &Term, vars: &[Var]| match self.action.apply(part, &context_for(part, vars, context))? {
                Some(new) => Ok(new),
                None => refuse!("the term has another form"),
            };
        let rewrite = &mut |part: &Term, vars: &[Var]| {
            let Some(function) = &self.undone else { return applied(part, vars) };
            let source = vars.iter().try_fold(function.clone(), |function, var| {
                function.open().map(|(param, body)| body.substitute(&param, &var.term()))
            });
            match source {
                Some(source) if applied(&source, vars)? == *part => Ok(source),
                _ => refuse!("the rule does not lead back to the term"),
            }
        };
        descend(term, &self.path, &mut Vec::new(), rewrite)
            .unwrap_or_else(|| refuse!("the term has no such part"))
    }
}

/// Rewrites the part at `path`, if there is one. `rewrite` gets what the graph would know there: `context`,
/// and the ranges of the variables that the part uses.
pub fn at_path<E>(
    term: &Term,
    path: &[usize],
    context: &Context,
    mut rewrite: impl FnMut(&Term, &Context) -> Result<Term, E>,
) -> Option<Result<Term, E>> {
    descend(term, path, &mut Vec::new(), &mut |part, vars| rewrite(part, &context_for(part, vars, context)))
}

pub(super) fn context_for(term: &Term, vars: &[Var], context: &Context) -> Context {
    let used = vars.iter().filter(|var| term.mentions(&var.symbol));
    context.with(used.fold(context.facts.clone(), |facts, var| facts.with_var(var)))
}

type Rewrite<'r, E> = &'r mut dyn FnMut(&Term, &[Var]) -> Result<Term, E>;

fn descend<E>(
    term: &Term,
    path: &[usize],
    vars: &mut Vec<Var>,
    rewrite: Rewrite<E>,
) -> Option<Result<Term, E>> {
    if let Some((var, body)) = term.open() {
        vars.push(var.clone());
        return Some(descend(&body, path, vars, rewrite)?.map(|body| Term::lambda(&var, body)));
    }
    let Some((position, rest)) = path.split_first() else { return Some(rewrite(term, vars)) };
    let (prim, args) = term.as_prim()?;
    Some(descend(args.get(*position)?, rest, vars, rewrite)?.map(|new| {
        let mut args = args.to_vec();
        args[*position] = new;
        Term::prim(prim.clone(), args)
    }))
}

/// Turns egg's explanation, a tree of rewritings, into steps.
struct Reader<'a> {
    graph: &'a mut Graph,
    moves: &'a [Move],
    path: Vec<usize>,
    binders: Vec<Var>,
    steps: Vec<Step>,
}

impl Reader<'_> {
    fn read(&mut self, trees: &[Rc<TreeTerm<ENode>>]) {
        for tree in trees {
            if let Some(number) = tree.forward_rule.or(tree.backward_rule) {
                let number: usize = number.as_str().parse().expect("a union is justified by a move's number");
                let undone = tree.backward_rule.map(|_| self.first_term(tree));
                let undone =
                    undone.map(|part| self.binders.iter().rfold(part, |body, var| Term::lambda(var, body)));
                self.steps.push(Step { action: self.moves[number].clone(), path: self.path.clone(), undone });
            }
            let (depth, bound) = (self.path.len(), self.binders.len());
            self.binders.extend(self.graph.parameter(&tree.node.head));
            for (position, child) in tree.child_proofs.iter().enumerate() {
                self.path.extend(matches!(tree.node.head.shape, Shape::Prim(_)).then_some(position));
                self.read(child);
                self.path.truncate(depth);
            }
            self.binders.truncate(bound);
        }
    }

    fn first_term(&mut self, tree: &TreeTerm<ENode>) -> Term {
        let children = tree.child_proofs.iter().map(|child| self.first_term(&child[0])).collect();
        self.graph.assembled(&tree.node.head, children)
    }
}

impl Move {
    pub fn apply(&self, term: &Term, context: &Context) -> Rewritten<Option<Term>> {
        let scheduled = match self {
            Move::Rule(rule, sizes) => return rule.apply(term, sizes, context),
            Move::Lower => return Ok(Some(to_loop_form(term, context))),
            Move::Split(name, factor) => schedule::split(term, name, *factor, Overhang::Mask, context),
            Move::Reorder(outer, inner) => schedule::reorder(term, &[outer, inner], context),
            Move::Mark(name, Mode::Parallel) => schedule::parallel(term, name, context),
            Move::Mark(name, Mode::Vector) => schedule::vectorize(term, name, context),
            Move::Mark(name, _) => schedule::unroll(term, name, context),
        };
        let new = simplify(&scheduled?, context);
        schedule::check_marks(term).map_or(Ok(()), |()| schedule::check_marks(&new))?;
        Ok(Some(new).filter(|new| new != term))
    }

    pub fn name(&self) -> &str {
        match self {
            Move::Rule(rule, _) => rule.name(),
            Move::Lower => "naive",
            Move::Split(..) => "split",
            Move::Reorder(..) => "reorder",
            Move::Mark(_, Mode::Parallel) => "parallel",
            Move::Mark(_, Mode::Vector) => "vectorize",
            Move::Mark(..) => "unroll",
        }
    }

    fn arguments(&self) -> Vec<String> {
        match self {
            Move::Rule(_, sizes) => sizes.iter().map(i64::to_string).collect(),
            Move::Lower => Vec::new(),
            Move::Split(name, factor) => vec![name.clone(), factor.to_string()],
            Move::Reorder(outer, inner) => vec![outer.clone(), inner.clone()],
            Move::Mark(name, _) => vec![name.clone()],
        }
    }
}

impl PartialEq for Move {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Move::Rule(a, these), Move::Rule(b, those)) => a.is_same(b) && these == those,
            (Move::Rule(..), _) | (_, Move::Rule(..)) => false,
            _ => self.name() == other.name() && self.arguments() == other.arguments(),
        }
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.arguments().as_slice() {
            [] => f.write_str(self.name()),
            arguments => write!(f, "{}({})", self.name(), arguments.join(", ")),
        }
    }
}

/// The strategy that applies the rule from left to right.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let path: Vec<String> = self.path.iter().map(usize::to_string).collect();
        match path.is_empty() {
            true => write!(f, "{}", self.action),
            false => write!(f, "{} @ path({})", self.action, path.join(", ")),
        }
    }
}
