//! The loop form in the words that a person would use: `generate`, `reduce`, and indices without `#`.

use rise::{Fold, Grouping, Nest, Prim, Schedule, Term, Type, Var};

/// An equal term, whose loop form is this one.
pub(super) fn readable(term: &Term) -> Term {
    within(term, &[])
}

fn within(term: &Term, indices: &[Var]) -> Term {
    if let Some(nest) = Nest::open(term).filter(|nest| nest.layout.is_identity()) {
        let vars: Vec<Var> = nest.loops.iter().map(|each| each.var.clone()).collect();
        return vars.iter().rfold(within(&nest.body, &[indices, &vars].concat()), generate);
    }
    if let Some(fold) = Fold::open(term)
        && !fold.keeps_all
        && (fold.grouping, fold.over.schedule) == (Grouping::Free, Schedule::default())
        && let Some((prim @ Prim::Op(_), [acc, element])) = fold.step.as_prim()
        && *acc == fold.acc.term()
        && element.ty() == acc.ty()
        && !element.mentions(&fold.acc.symbol)
    {
        let [a, b] = ["a", "b"].map(|name| Var::fresh(name, acc.ty().clone()));
        let operator = Term::lambda(&a, Term::lambda(&b, Term::prim(prim.clone(), [a.term(), b.term()])));
        let elements = generate(
            within(element, &[indices, std::slice::from_ref(&fold.over.var)].concat()),
            &fold.over.var,
        );
        return Term::prim(Prim::Reduce(Grouping::Free), [operator, within(&fold.init, indices), elements]);
    }
    if let Some((var, body)) = term.open() {
        let label = if rewrite::is_named(var.label()) { var.label() } else { short(var.label()) };
        let is_index = matches!(var.ty, Type::Idx(_));
        let indices: Vec<Var> = indices.iter().chain(is_index.then_some(&var)).cloned().collect();
        return Term::labelled_lambda(label, &var, within(&body, &indices));
    }
    let term = term.map_children(|child, _| within(child, indices));
    let (prim, mut args, first) = match term.as_prim() {
        Some((Prim::Index, args)) => (Prim::Index, args.to_vec(), 1),
        Some((Prim::Update, args)) => (Prim::Update, args.to_vec(), 2),
        _ => return term,
    };
    let shape = args[0].ty().shape();
    for (position, length) in args[first..].iter_mut().zip(shape) {
        let symbol = position.as_nat().and_then(|index| index.as_var());
        if let Some(index) = indices
            .iter()
            .find(|index| Some(&index.symbol) == symbol && index.ty == Type::Idx(length.clone()))
        {
            *position = index.term();
        }
    }
    Term::prim(prim, args)
}

fn generate(body: Term, index: &Var) -> Term {
    let Type::Idx(extent) = &index.ty else { unreachable!("a loop has an index") };
    Term::prim(Prim::Generate(extent.clone()), [Term::labelled_lambda(short(index.label()), index, body)])
}

/// The label without its path, and as a name.
fn short(label: &str) -> &str {
    let name = label.rsplit('.').next().unwrap_or(label).trim_start_matches('_');
    if name.is_empty() { "x" } else { name }
}
