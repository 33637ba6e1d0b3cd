//! Computing once what is written twice: `C[e, e]  =  let t = e in C[t, t]`.

use std::collections::HashMap;

use rise::{Prim, Symbol, Term, Var};

use super::is_worth_naming;
use crate::labels::{is_named, new_stage};
use crate::terms::{is_plain, is_sealed};

/// Names each repeated part just inside the last binder that it needs.
pub(super) fn share(term: &Term) -> Option<Term> {
    Some(in_scope(term, &[])).filter(|new| !new.is_same_object(term))
}

/// `params` are the variables of the function whose body the term is.
fn in_scope(term: &Term, params: &[Symbol]) -> Term {
    if let Some((var, body)) = term.open() {
        let new = in_scope(&body, &[params, std::slice::from_ref(&var.symbol)].concat());
        return if new.is_same_object(&body) { term.clone() } else { Term::lambda(&var, new) };
    }
    let mut census = Census { params, positions: HashMap::new(), parts: Vec::new() };
    census.count(term, None, true);
    match census.parts.into_iter().find(|part| part.count > 1 && part.is_certain) {
        Some(Part { term: value, label, .. }) => {
            let var = Var::fresh(label.unwrap_or_else(|| new_stage("common")), value.ty().clone());
            let rest = replaced(term, &value, &var);
            in_scope(&Term::let_in(&var, value, rest), params)
        }
        None => in_functions(term),
    }
}

fn in_functions(term: &Term) -> Term {
    match term.as_prim() {
        _ if is_scheduled(term) => term.clone(),
        Some(_) => term
            .map_children(|arg, _| if arg.ty().is_data() { in_functions(arg) } else { in_scope(arg, &[]) }),
        None => term.clone(),
    }
}

/// Counts the parts that need one of the `params` (if there are any), and no variable that is bound further in.
struct Census<'p> {
    params: &'p [Symbol],
    positions: HashMap<Term, usize>,
    /// Outer ones first.
    parts: Vec<Part>,
}

struct Part {
    term: Term,
    count: usize,
    /// Whether it stands somewhere that no `if` avoids.
    is_certain: bool,
    /// The first stage whose value it is.
    label: Option<String>,
}

impl Census<'_> {
    fn count(&mut self, term: &Term, stage: Option<&str>, is_certain: bool) {
        let is_ours = self.params.is_empty() || self.params.iter().any(|param| term.mentions(param));
        if !is_ours || is_scheduled(term) {
            return;
        }
        for part in term.invariants(&has_schedule) {
            self.count(part.term, part.label, is_certain && !part.is_conditional);
        }
        let Some((prim, args)) = term.as_prim() else { return };
        if (stage.is_some() || !term.ty().holds_array()) && is_worth_naming(term) {
            let at = *self.positions.entry(term.clone()).or_insert(self.parts.len());
            if at == self.parts.len() {
                self.parts.push(Part { term: term.clone(), count: 0, is_certain, label: None });
            }
            let part = &mut self.parts[at];
            (part.count, part.is_certain) = (part.count + 1, part.is_certain || is_certain);
            part.label = part.label.take().or(stage.filter(|label| is_named(label)).map(String::from));
        }
        for (position, arg) in args.iter().enumerate() {
            let stage = (*prim == Prim::Let && position == 0).then(|| args[1].labels().next()).flatten();
            self.count(arg, stage, is_certain && (*prim != Prim::If || position == 0));
        }
    }
}

fn replaced(term: &Term, old: &Term, var: &Var) -> Term {
    match term.as_prim() {
        _ if term.size() < old.size() || is_scheduled(term) => term.clone(),
        _ if term == old => var.term(),
        Some((Prim::Let, [value, function])) if value == old => match function.open() {
            Some((own, body)) => replaced(&body.substitute(&own, &var.term()), old, var),
            None => term.clone(),
        },
        _ => term.map_children(|child, _| replaced(child, old, var)),
    }
}

fn is_scheduled(term: &Term) -> bool {
    term.as_prim().is_some_and(|(prim, _)| has_schedule(prim))
}

fn has_schedule(prim: &Prim) -> bool {
    is_sealed(prim) || matches!(prim, Prim::Nest(..)) && !is_plain(prim)
}
