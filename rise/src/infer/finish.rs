//! The end of a definition: defaults, the last equations, and generalisation.

use std::collections::{BTreeMap, HashSet};

use super::{Checked, Checker, Goal, Kind, Requirement, Ty};
use crate::checked::{Code, Def, Implicit, Resolve};
use crate::need::Need;
use crate::syntax::{self, Definition};
use crate::{Atom, Diagnostic, Facts, Nat, ScalarType, Span, Symbol, need};

/// How many size conditions a type passes on to its users. They only help proofs: elaboration
/// enforces every condition in any case.
const INHERITED_NEEDS: usize = 64;

impl Checker<'_> {
    pub(super) fn finish(
        &mut self,
        definition: &Definition,
        mut implicit: Vec<Implicit>,
        mut body: Code,
        ty: &Ty,
    ) -> Checked<Def> {
        self.settle()?;
        self.apply_defaults(ty);
        self.settle()?;
        self.refuted_need()?;
        let has_equations = self.postponed.iter().any(|(goal, _)| matches!(goal, Goal::Equal { .. }));
        let facts = self.prove_equations()?;
        self.check_escapes()?;
        self.generalise(ty, &mut implicit);
        let known = |symbol: &Symbol| implicit.iter().any(|param| param.symbol == *symbol);
        let requirements = self.requirements_since((0, 0), |vars| vars.iter().all(known));
        let mut obligations = std::mem::take(&mut self.obligations);
        for (need, _) in &mut obligations {
            *need = need.map(&mut |size| self.resolved_size(size));
        }
        let ty = self.resolved(ty);
        let mut solved = Solved { checker: self, facts, has_simplified: false };
        body.resolve(&mut solved);
        let relies_on_needs = has_equations || solved.has_simplified;
        let premises = if relies_on_needs { self.undecided_needs() } else { Vec::new() };
        self.within_limits(&definition.span)?;
        let (name, span) = (syntax::label_of(&definition.name).into(), definition.span.clone());
        let (in_prelude, inout) = (self.context.in_prelude, definition.inout.clone());
        let inlined_size = body.inlined_size();
        Ok(Def {
            name,
            span,
            in_prelude,
            implicit,
            inout,
            requirements,
            obligations,
            premises,
            ty,
            body,
            inlined_size,
        })
    }

    /// The size conditions that do not plainly hold, each once.
    fn undecided_needs(&mut self) -> Vec<(Need, Span)> {
        let (mut seen, mut kept) = (HashSet::new(), Vec::new());
        for (need, span) in self.needs.clone() {
            let need = need.map(&mut |size| self.resolved_size(size));
            if seen.insert(need.clone()) && need.decide() != Some(true) {
                kept.push((need, span));
            }
        }
        kept
    }

    /// The undecided classes and size conditions from these positions on whose variables pass `test`.
    pub(super) fn requirements_since(
        &mut self,
        (first_class, first_need): (usize, usize),
        test: impl Fn(&[Symbol]) -> bool,
    ) -> Vec<Requirement> {
        let classes = self.classes.iter().skip(first_class);
        let classes = classes.map(|(class, ty, _)| Requirement::Class(class.clone(), ty.clone()));
        let needs = self.needs.iter().skip(first_need).map(|(need, _)| Requirement::Size(need.clone()));
        let (mut seen, mut kept, mut room) = (HashSet::new(), Vec::new(), INHERITED_NEEDS);
        for requirement in classes.chain(needs).collect::<Vec<_>>() {
            let requirement = self.with_solutions(|solutions| solutions.requirement(&requirement));
            let is_need = match &requirement {
                Requirement::Size(need) if room == 0 || need.decide() == Some(true) => continue,
                other => matches!(other, Requirement::Size(_)),
            };
            if test(&requirement.vars()) && seen.insert(requirement.clone()) {
                room -= usize::from(is_need);
                kept.push(requirement);
            }
        }
        kept
    }

    fn settle(&mut self) -> Checked<()> {
        loop {
            self.retry(0)?;
            self.review_classes(0)?;
            if !self.pursue_each(0, false)? && !self.pursue_each(0, true)? {
                return Ok(());
            }
        }
    }

    /// Gives their default types to the unknowns that no argument of the definition will decide.
    fn apply_defaults(&mut self, ty: &Ty) {
        let (mut rest, mut from_arguments) = (self.resolved(ty), HashSet::new());
        loop {
            rest = match rest {
                Ty::Function(param, result) => {
                    from_arguments.extend(param.vars());
                    (*result).clone()
                }
                Ty::Dependent(inner) => inner.result.clone(),
                _ => break,
            };
        }
        let mut defaults: BTreeMap<Symbol, (ScalarType, bool)> = BTreeMap::new();
        for (class, ty, _) in &self.classes {
            let lane = if let Ty::Vec(_, lane) = ty { lane } else { ty };
            if let Ty::Var(symbol) = self.head(lane)
                && self.open.contains_key(&symbol)
            {
                let (default, made) = defaults.entry(symbol).or_insert((ScalarType::Bool, false));
                (*default, *made) = (class.default_type().max(*default), *made || class.makes_value());
            }
        }
        for (symbol, (default, made)) in defaults {
            // A literal in a rule is a term, and so has one type.
            if !from_arguments.contains(&symbol) || self.context.is_rule && made {
                self.open.remove(&symbol);
                self.type_solutions.insert(symbol, Ty::Scalar(default));
            }
        }
    }

    /// Proves the equations that are left from the size conditions, and returns those as facts.
    fn prove_equations(&mut self) -> Checked<Facts> {
        let mut conditions = Vec::new();
        for (need, span) in self.needs.clone() {
            conditions.push(need.map(&mut |size| self.resolved_size(size)).at(&span));
            self.within_limits(&span)?;
        }
        let mut facts = Facts::default();
        need::unproved(conditions, &mut facts);
        for (goal, span) in std::mem::take(&mut self.postponed) {
            if let Goal::Equal { sizes, types } = goal {
                let [a, b] = sizes.each_ref().map(|size| self.resolved_size(size));
                if !facts.proves_eq(&a, &b) {
                    return Err(self.size_mismatch(&sizes, &types, &span));
                }
            }
        }
        Ok(facts)
    }

    fn check_escapes(&mut self) -> Checked<()> {
        for (param, ty, span) in std::mem::take(&mut self.outer_types) {
            let ty = self.resolved(&ty);
            if ty.vars().contains(&param) {
                return Err(Diagnostic::new(format!("`{param}` would be used outside of its function"))
                    .at(&span)
                    .note(format!("a value from outside would need the type `{ty}`")));
            }
        }
        Ok(())
    }

    /// Makes a parameter of each unknown in the type.
    fn generalise(&mut self, ty: &Ty, implicit: &mut Vec<Implicit>) {
        let (mut sizes, mut types) = (1.., 1..);
        for unknown in self.resolved(ty).vars() {
            let Some(kind) = self.open.remove(&unknown) else { continue };
            let (stem, numbers) = if kind == Kind::Size { ('n', &mut sizes) } else { ('t', &mut types) };
            let is_free = |label: &String| {
                let taken = implicit.iter().map(|param| &param.symbol).chain(&self.static_params);
                taken.into_iter().all(|symbol| symbol.label() != label)
            };
            let symbol =
                Symbol::fresh(numbers.map(|n: u32| format!("{stem}{n}")).find(is_free).unwrap_or_default());
            match kind {
                Kind::Size => self.solve_size(&unknown, Nat::var(&symbol)),
                _ => _ = self.type_solutions.insert(unknown, Ty::Var(symbol.clone())),
            }
            implicit.push(Implicit { symbol, kind, declared: false });
        }
    }
}

struct Solved<'c, 'a> {
    checker: &'c mut Checker<'a>,
    facts: Facts,
    has_simplified: bool,
}

impl Resolve for Solved<'_, '_> {
    fn ty(&mut self, ty: &Ty) -> Ty {
        self.checker.resolved(ty)
    }

    fn size(&mut self, size: &Nat) -> Nat {
        self.checker.resolved_size(size)
    }

    fn inferred_size(&mut self, size: &Nat) -> Nat {
        let (size, mut is_polynomial) = (self.size(size), true);
        size.for_each_atom(&mut |atom| is_polynomial &= matches!(atom, Atom::Var(_)));
        let simple = if is_polynomial { size.clone() } else { self.facts.simplify(&size) };
        self.has_simplified |= simple != size;
        simple
    }
}
