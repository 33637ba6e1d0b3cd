//! Makes a first-order term of one side of a rule, by reducing the calls of its function parameters.

use std::collections::{HashMap, HashSet};

use rise::{Node, Prim, Symbol, Term, Type, Var};

use super::lets::share;
use super::walk::{call, subterms, subtypes};
use crate::labels::is_named;

/// `side` with `functions` put in. Its sizes and types must be in already, and it is `None` if a
/// primitive does not take those types. `labels` renames the binders that the rule has named.
pub(super) fn reduced(
    side: &Term,
    functions: &HashMap<Symbol, Term>,
    labels: &HashMap<String, String>,
) -> Option<Term> {
    Builder { functions, labels, inherited: HashSet::new() }.term(side)
}

struct Builder<'m> {
    functions: &'m HashMap<Symbol, Term>,
    labels: &'m HashMap<String, String>,
    /// The names that binders have taken over. Each is given once, so that it names one loop.
    inherited: HashSet<String>,
}

impl Builder<'_> {
    fn term(&mut self, term: &Term) -> Option<Term> {
        if let Some((function, arguments)) = self.call(term) {
            let arguments = arguments.into_iter().map(|argument| self.term(argument));
            return applied(&function, &arguments.collect::<Option<Vec<_>>>()?);
        }
        if let Some((var, value, body)) = term.as_let().filter(|(var, ..)| !is_named(var.label())) {
            let value = self.term(value)?;
            return Some(share(&var, &value, &self.term(&body)?));
        }
        if let Some((var, body)) = term.open() {
            return Some(Term::labelled_lambda(self.label(&var, &body), &var, self.term(&body)?));
        }
        let Node::Prim(prim, args) = term.node() else { return Some(term.clone()) };
        let args: Vec<Term> = args.iter().map(|arg| self.term(arg)).collect::<Option<_>>()?;
        if matches!(prim, Prim::ClampIdx(_)) && !args[0].ty().as_scalar()?.is_integer() {
            return None;
        }
        let has_bad_lanes = |ty: &&Type| matches!(ty, Type::Vec(_, lane) if lane.as_scalar().is_none());
        Term::try_prim(prim.clone(), args).filter(|new| !subtypes(new.ty()).iter().any(has_bad_lanes))
    }

    fn call<'t>(&self, term: &'t Term) -> Option<(Term, Vec<&'t Term>)> {
        let (head, arguments) = call(term).filter(|(_, arguments)| !arguments.is_empty())?;
        Some((self.functions.get(head)?.clone(), arguments))
    }

    /// A binder without a name is called after the parameter that its variable is passed to. Of
    /// several, the outermost wins, as it does when the loop form fuses two maps.
    fn label(&mut self, var: &Var, body: &Term) -> String {
        if is_named(var.label()) {
            return self.labels.get(var.label()).map_or(var.label(), String::as_str).into();
        }
        let mut offered: Vec<String> = Vec::new();
        for (function, arguments) in subterms(body).iter().filter_map(|part| self.call(part)) {
            let passed = function.labels().zip(arguments).filter(|(_, value)| value.mentions(&var.symbol));
            offered.extend(passed.map(|(label, _)| label.into()));
        }
        let name = offered.iter().find(|label| is_named(label) && self.inherited.insert((*label).clone()));
        name.or_else(|| offered.iter().find(|label| !is_named(label)))
            .map_or(var.label(), String::as_str)
            .into()
    }
}

fn applied(function: &Term, arguments: &[Term]) -> Option<Term> {
    let Some((first, rest)) = arguments.split_first() else { return Some(function.clone()) };
    let (var, body) = function.open()?;
    Some(share(&var, first, &applied(&body, rest)?))
}
