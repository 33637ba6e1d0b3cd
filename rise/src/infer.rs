//! Type inference, one definition at a time.
//!
//! Unknown types and sizes are symbols that unification solves. What cannot be decided on the spot
//! is postponed to the end of the definition, where literals get their default types and the
//! unknowns that are still open become implicit parameters.

mod call;
mod classes;
mod expr;
mod finish;
mod fragments;
mod functions;
mod listing;
mod loops;
mod primitives;
mod scope;
mod sizes;
mod statics;
mod table;
mod ty;
mod unify;

use std::collections::HashMap;

use crate::checked::{Def, Implicit};
use crate::need::Need;
use crate::syntax::Definition;
use crate::{Diagnostic, Nat, Span, Symbol};
pub use classes::Class;
pub use listing::{PrimitiveType, named_operations, primitive_types, special_forms};
pub use primitives::is_builtin;
use scope::Binding;
pub use scope::Context;
pub use ty::{Kind, Requirement, Substitution, Ty};

type Checked<T> = Result<T, Diagnostic>;

pub fn infer(definition: &Definition, context: &Context) -> Checked<Def> {
    let mut checker = Checker::new(context, definition);
    let result = checker.definition(definition);
    // A `split` that does not fit explains the mismatch that follows from it.
    result.map_err(|error| checker.refuted_need().err().unwrap_or(error))
}

struct Checker<'a> {
    context: &'a Context<'a>,
    name: &'a str,
    /// What each local name has meant, the innermost last.
    locals: HashMap<String, Vec<Binding>>,
    /// The local names in the order of their binding.
    trail: Vec<String>,
    /// The names of the `let`s whose values enclose the current expression.
    being_defined: Vec<String>,
    /// The explicit size and type parameters seen so far.
    static_params: Vec<Symbol>,

    /// The unknowns that have no solution yet.
    open: HashMap<Symbol, Kind>,
    type_solutions: HashMap<Symbol, Ty>,
    size_solutions: HashMap<Symbol, Nat>,

    postponed: Vec<(Goal, Span)>,
    classes: Vec<(Class, Ty, Span)>,
    /// Size conditions that elaboration will enforce, so that equations may rely on them.
    needs: Vec<(Need, Span)>,
    obligations: Vec<(Need, Span)>,
    /// Types from outside an explicit parameter's function, which must not come to mention it.
    outer_types: Vec<(Symbol, Ty, Span)>,
    /// Set when a type or size passes its limit. What is computed afterwards is meaningless.
    overflow: Option<fn(&Span) -> Diagnostic>,
}

/// Something that waits for an unknown to be solved.
enum Goal {
    /// Two sizes are equal, as part of making the two types equal.
    Equal { sizes: [Nat; 2], types: [Ty; 2] },
    /// `result` is `scalar`, or as many lanes of it as `operand` has.
    Lanewise { operand: Ty, scalar: Ty, result: Ty },
    /// `array` is an array or a vector.
    Indexable { array: Ty, length: Nat, element: Ty },
}

impl<'a> Checker<'a> {
    fn new(context: &'a Context<'a>, definition: &'a Definition) -> Self {
        Self {
            context,
            name: &definition.name,
            locals: HashMap::new(),
            trail: Vec::new(),
            being_defined: Vec::new(),
            static_params: Vec::new(),
            open: HashMap::new(),
            type_solutions: HashMap::new(),
            size_solutions: HashMap::new(),
            postponed: Vec::new(),
            classes: Vec::new(),
            needs: Vec::new(),
            obligations: Vec::new(),
            outer_types: Vec::new(),
            overflow: None,
        }
    }

    fn definition(&mut self, definition: &Definition) -> Checked<Def> {
        let mut implicit = Vec::new();
        for param in &definition.implicit {
            let Some((name, kind)) = statics::static_param(param)? else {
                let written = param.unascribed().1.unwrap_or(param);
                return Err(Diagnostic::new(
                    "the kind of an implicit parameter is `Nat`, `DataType` or `AddrSp`",
                )
                .at(&written.span)
                .suggest(written.span.text(), ["Nat", "DataType", "AddrSp"]));
            };
            implicit.push(Implicit { symbol: self.bind_static(name, kind), kind, declared: true });
        }
        let (body, ty) = self.infer(&definition.body)?;
        self.finish(definition, implicit, body, &ty)
    }

    fn unknown(&mut self, label: &str, kind: Kind) -> Symbol {
        let symbol = Symbol::fresh(format!("?{label}"));
        self.open.insert(symbol.clone(), kind);
        symbol
    }

    fn any_type(&mut self) -> Ty {
        Ty::Var(self.unknown("t", Kind::Any))
    }

    fn data_type(&mut self) -> Ty {
        Ty::Var(self.unknown("t", Kind::Data))
    }

    fn any_size(&mut self) -> Nat {
        Nat::var(&self.unknown("n", Kind::Size))
    }

    fn within_limits(&self, span: &Span) -> Checked<()> {
        self.overflow.map_or(Ok(()), |error| Err(error(span)))
    }

    /// Takes on a requirement of something that is used at `span`.
    fn require(&mut self, requirement: Requirement, span: &Span) -> Checked<()> {
        match requirement {
            Requirement::Class(class, ty) => return self.demand(class, &ty, span),
            Requirement::Size(need) => self.needs.push((need, span.clone())),
            Requirement::Lanewise { operand, scalar, result } => {
                self.postponed.push((Goal::Lanewise { operand, scalar, result }, span.clone()));
            }
        }
        Ok(())
    }

    fn refuted_need(&mut self) -> Checked<()> {
        for (need, span) in self.needs.clone() {
            let need = need.map(&mut |size| self.resolved_size(size));
            if self.overflow.is_none() {
                need.check(&span)?;
            }
        }
        Ok(())
    }
}
