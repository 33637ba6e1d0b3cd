//! Tries the laws that operators are declared to obey, as rules are tried.

use rise::{Declaration, Diagnostic, Laws, Prim, Program, RuleDef, Span, Term, Var};

use super::check::{Claim, check};
use crate::terms::apply;

const ASSOCIATIVE: Claim = Claim::Law("associative", ["(a ⊕ b) ⊕ c", "a ⊕ (b ⊕ c)"]);
const COMMUTATIVE: Claim = Claim::Law("commutative", ["a ⊕ b", "b ⊕ a"]);

/// Tries each declared operator at the types at which the program uses it. This also covers those
/// that are written with the primitive `associative`, and have no definition.
pub fn check_laws(program: &Program) -> Result<(), Diagnostic> {
    let mut seen = Vec::new();
    for operator in operators(&program.body, &program.params) {
        if !seen.contains(&(operator.function.clone(), operator.laws)) {
            let text = operator.function.to_string();
            let owner = Declaration {
                name: format!("{}(...)", operator.laws.name()),
                span: Span::whole(format!("in {}", program.name), text),
                params: Vec::new(),
                sizes: program.sizes.clone(),
                types: Vec::new(),
                assumes: program.conditions.clone(),
                term: operator.function.clone(),
                passed: Default::default(),
            };
            operator.check(&owner)?;
            seen.push((operator.function, operator.laws));
        }
    }
    Ok(())
}

pub(super) fn check_declaration(declaration: &Declaration) -> Result<(), Diagnostic> {
    if declaration.passed.get().is_some() {
        return Ok(());
    }
    // The operators that the outermost one calls have declarations of their own.
    let outermost = operators(&declaration.term, &declaration.params).into_iter().next();
    outermost.map_or(Ok(()), |operator| operator.check(declaration))?;
    declaration.passed.get_or_init(|| ());
    Ok(())
}

struct Operator {
    function: Term,
    laws: Laws,
    /// The variables that are free in the function. The laws must hold whatever their values are.
    captures: Vec<Var>,
}

/// Outer ones first.
fn operators(term: &Term, scope: &[Var]) -> Vec<Operator> {
    if !term.contains(&|prim| matches!(prim, Prim::Combine(_))) {
        return Vec::new();
    }
    if let Some((var, body)) = term.open() {
        return operators(&body, &[scope, &[var]].concat());
    }
    let (prim, args) = term.as_prim().expect("only primitives and functions have parts");
    let own = if let Prim::Combine(laws) = prim {
        let captures = scope.iter().filter(|var| args[0].mentions(&var.symbol)).cloned().collect();
        Some(Operator { function: args[0].clone(), laws: *laws, captures })
    } else {
        None
    };
    own.into_iter().chain(args.iter().flat_map(|arg| operators(arg, scope))).collect()
}

impl Operator {
    fn check(&self, owner: &Declaration) -> Result<(), Diagnostic> {
        let (ty, _) = self.function.ty().as_function().expect("an operator is a function");
        let operands = ["a", "b", "c"].map(|name| Var::fresh(name, ty.clone()));
        let [a, b, c] = operands.each_ref().map(Var::term);
        let of = |a: &Term, b: &Term| apply(&apply(&self.function, a.clone()), b.clone());
        let law = |claim, count: usize, left, right| {
            let rule = RuleDef {
                name: owner.name.clone(),
                span: owner.span.clone(),
                params: [&self.captures, &operands[..count]].concat(),
                sizes: owner.sizes.clone(),
                types: owner.types.clone(),
                left,
                right,
                assumes: owner.assumes.clone(),
                needs: Vec::new(),
            };
            check(&rule, claim).map(drop)
        };
        law(ASSOCIATIVE, 3, of(&of(&a, &b), &c), of(&a, &of(&b, &c)))?;
        match self.laws {
            Laws::Associative => Ok(()),
            Laws::AssociativeCommutative => law(COMMUTATIVE, 2, of(&a, &b), of(&b, &a)),
        }
    }
}
