//! A rule that is written in RISE: match its left side, prove its conditions, build its right side.

use rise::{Diagnostic, FloatMode, Nat, Node, RuleDef, Symbol, Term, Type};

use super::lets::{fold_constants, inline_transparent, restore, share};
use super::matcher::{Match, matches};
use super::walk::{holds_floats, sizes_in, subterms, subtypes};
use super::{build, sizes};
use crate::{Context, Rewritten, refuse};

pub(super) struct Equation {
    pub definition: RuleDef,
    /// The sizes that the left side does not determine.
    pub arguments: Vec<Symbol>,
    pub rounding: Rounding,
    /// A side condition that the language cannot state.
    pub proviso: Option<Proviso>,
    pub pattern: Term,
}

/// Gets the matched term, and the values of the rule's parameters in order.
pub(super) type Proviso = fn(&Term, &[&Term], &Context) -> Rewritten<()>;

/// Where the two sides may differ in the bits of a float.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rounding {
    Nowhere,
    /// Where a type variable stands for floats.
    AtFloatTypes,
    Everywhere,
}

impl Equation {
    pub fn new(definition: &RuleDef) -> Result<Self, Diagnostic> {
        let RuleDef { name, span, params, types, left, right, .. } = definition;
        let pattern = inline_transparent(&fold_constants(left));
        let unbound = |what: String| {
            Diagnostic::new(format!(
                "the right side of rule `{name}` uses {what}, which its left side does not bind"
            ))
            .at(span)
        };
        if let Some(param) = params.iter().find(|p| right.mentions(&p.symbol) && !pattern.mentions(&p.symbol))
        {
            return Err(unbound(format!("`{}`", param.label())));
        }
        let (left_parts, right_parts) = (subterms(&pattern), subterms(right));
        let occurs = |var: &Symbol, parts: &[Term]| {
            parts.iter().any(|part| subtypes(part.ty()).contains(&&Type::Var(var.clone())))
        };
        if let Some(var) = types.iter().find(|var| occurs(var, &right_parts) && !occurs(var, &left_parts)) {
            return Err(unbound(format!("the type `{var}`")));
        }
        let matched_sizes: Vec<Nat> = left_parts.iter().flat_map(matched_sizes).collect();
        Ok(Self {
            arguments: sizes::undetermined(&definition.sizes, &matched_sizes),
            definition: definition.clone(),
            rounding: Rounding::Nowhere,
            proviso: None,
            pattern,
        })
    }

    pub fn apply(&self, term: &Term, arguments: &[i64], context: &Context) -> Rewritten<Option<Term>> {
        let RuleDef { params, right, assumes, needs, .. } = &self.definition;
        let Some(found) = matches(params, &self.pattern, term) else { return Ok(None) };
        if let Some((size, value)) = self.arguments.iter().zip(arguments).find(|(_, value)| **value < 0) {
            refuse!("its size `{size}` is {value}, but a size cannot be negative");
        }
        let given = self.arguments.iter().cloned().zip(arguments.iter().map(|&value| value.into()));
        let solution = sizes::solve(&self.definition.sizes, &found.equations, given.collect(), context)?;
        if let Some(size) = self.definition.sizes.iter().find(|size| !solution.contains_key(size)) {
            refuse!("the term does not determine its size `{size}`");
        }
        // The rule was checked only where the conditions of both sides hold.
        assumes
            .iter()
            .chain(needs)
            .try_for_each(|condition| sizes::require(condition, &solution, context))?;
        self.check_provisos(term, &found, context)?;

        let right =
            right.instantiate(&|size| solution.get(size).cloned(), &|var| found.types.get(var).cloned());
        let Some(body) = build::reduced(&right, &found.terms, &found.labels) else {
            refuse!("its right side does not take the types that this term has");
        };
        let data = params.iter().filter(|param| param.ty.is_data());
        let body = data.filter_map(|param| Some((param, found.terms.get(&param.symbol)?))).rfold(
            body,
            |body, (param, value)| {
                share(&rise::Var { symbol: param.symbol.clone(), ty: value.ty().clone() }, value, &body)
            },
        );
        if !have_one_form(body.ty(), term.ty()) {
            refuse!("its right side would have the type {} here, and not {}", body.ty(), term.ty());
        }
        Ok(Some(found.lets.iter().rfold(body, |body, (var, value)| restore(var, value, &body))))
    }

    fn check_provisos(&self, term: &Term, found: &Match, context: &Context) -> Rewritten<()> {
        let rounds = match self.rounding {
            Rounding::Nowhere => false,
            Rounding::AtFloatTypes => found.types.values().any(holds_floats),
            Rounding::Everywhere => true,
        };
        if rounds && context.floats == FloatMode::Strict {
            refuse!("it changes the rounding of floats, which strict floats forbid");
        }
        let values = self.definition.params.iter().filter_map(|param| found.terms.get(&param.symbol));
        self.proviso.map_or(Ok(()), |proviso| proviso(term, &values.collect::<Vec<_>>(), context))
    }
}

/// The sizes that matching this part of a pattern compares with those of the term.
fn matched_sizes(part: &Term) -> Vec<Nat> {
    match (part.node(), part.ty()) {
        (Node::Prim(prim, _), _) => prim.sizes(),
        (Node::Nat(size), _) => vec![size.clone()],
        (Node::Lambda(_), Type::Function(param, _)) => sizes_in(param).cloned().collect(),
        (_, ty) => sizes_in(ty).cloned().collect(),
    }
}

/// Whether the types agree in all but their sizes, which inference has shown to be equal.
fn have_one_form(a: &Type, b: &Type) -> bool {
    let form = |ty: &Type| ty.map(&|_| 0.into(), &|_| None);
    form(a) == form(b)
}
