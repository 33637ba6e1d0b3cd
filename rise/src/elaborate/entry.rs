//! Makes a program of an entry point, and two terms of a rule.

use std::collections::HashMap;

use super::{Elaborated, Elaborator, Env, Tree, Value};
use crate::checked::{Code, Def, Implicit, Pattern, Static};
use crate::infer::{Kind, Requirement, Ty};
use crate::need::{self, Need};
use crate::{
    Condition, Declaration, Diagnostic, Facts, Nat, Program, RuleDef, Span, Symbol, Term, Type, Var, limits,
};

pub fn program(def: &Def) -> Elaborated<Program> {
    let mut interface = Interface::new(def, false)?;
    let (body, conditions) = interface.elaborate(0)?;
    let conditions = conditions.into_iter().map(|(condition, _)| condition).collect();
    let conditions = need::unproved(conditions, &mut Facts::default());
    let Interface { sizes, params, .. } = interface;
    let program = Program { name: def.name.clone(), sizes, params, inout: Vec::new(), conditions, body };
    if program.params.iter().map(|param| &param.ty).chain([program.body.ty()]).any(Type::holds_fragment) {
        let error = Diagnostic::new(format!("the entry `{}` cannot take or give a fragment", def.name));
        return Err(error
            .at(&def.span)
            .help("`loadFragment` makes one of an array, and `storeFragment` an array of one"));
    }
    // Inference proves an equation for a definition's own sizes, and the prover may not find the
    // proof again for those of a particular call. The rest of the compiler depends on finding it.
    program.verify().map_err(|cause| {
        Diagnostic::new(format!("cannot check `{}` once its definitions are inlined", def.name))
            .at(&def.span)
            .note(cause)
    })?;
    program.with_inout(&inout_params(def)).map_err(|cause| {
        Diagnostic::new(format!("`{}` cannot be an entry point: {cause}", def.name)).at(&def.span)
    })
}

/// The positions of the `inout` parameters among those that are data.
fn inout_params(def: &Def) -> Vec<usize> {
    let arrows = std::iter::successors(Some(&def.ty), |ty| match ty {
        Ty::Dependent(inner) => Some(&inner.result),
        Ty::Function(_, result) => Some(&**result),
        _ => None,
    });
    let data = arrows.enumerate().filter(|(_, ty)| matches!(ty, Ty::Function(..)));
    data.enumerate().filter(|(_, (written, _))| def.inout.contains(written)).map(|(param, _)| param).collect()
}

/// `None` if the operator has a meaning only at the types of a call, as one with literals of any type.
pub fn declaration(def: &Def) -> Option<Declaration> {
    [true, false].into_iter().find_map(|is_generic| {
        let mut interface = Interface::new(def, is_generic).ok()?;
        let (term, conditions) = interface.elaborate(0).ok()?;
        let assumes = conditions.into_iter().map(|(condition, _)| condition).collect();
        let Interface { sizes, types, params, .. } = interface;
        Some(Declaration {
            name: def.name.clone(),
            span: def.span.clone(),
            params,
            sizes,
            types,
            assumes,
            term,
            passed: Default::default(),
        })
    })
}

pub fn rule(def: &Def) -> Elaborated<RuleDef> {
    let mut interface = Interface::new(def, true)?;
    let ((left, assumes), (right, needs)) = (interface.elaborate(0)?, interface.elaborate(1)?);
    let mut body = &def.body;
    while let Code::Lambda(_, inner) = body {
        body = inner;
    }
    // The obligations of a rule are not part of either side's code, so their places tell.
    let on_right = |span: &Span| matches!(body, Code::Sides(_, right) if right.contains(span));
    let assumes = assumes.into_iter().filter(|(_, span)| !on_right(span)).map(|(condition, _)| condition);
    let mut facts = Facts::default();
    let assumes = need::unproved(assumes.collect(), &mut facts);
    let needs = need::unproved(needs.into_iter().map(|(condition, _)| condition).collect(), &mut facts);
    let Interface { sizes, types, params, .. } = interface;
    Ok(RuleDef {
        name: def.name.clone(),
        span: def.span.clone(),
        params,
        sizes,
        types,
        left,
        right,
        assumes,
        needs,
    })
}

/// The variables that a definition is applied to. Every arrow of its type is a parameter.
struct Interface<'a> {
    def: &'a Def,
    is_rule: bool,
    sizes: Vec<Symbol>,
    types: Vec<Symbol>,
    params: Vec<Var>,
    /// The values of the implicit and explicit parameters that are not data.
    statics: HashMap<Symbol, Static>,
}

impl<'a> Interface<'a> {
    fn new(def: &'a Def, is_rule: bool) -> Elaborated<Self> {
        let (sizes, types, params, statics) = Default::default();
        let mut interface = Self { def, is_rule, sizes, types, params, statics };
        for Implicit { symbol, kind, declared } in &def.implicit {
            let default = match kind {
                Kind::Space => Some(Static::Space(None)),
                _ if *declared || is_rule => None,
                _ => interface.default_type(symbol),
            };
            match default {
                Some(value) => _ = interface.statics.insert(symbol.clone(), value),
                None => _ = interface.declare(symbol, *kind)?,
            }
        }
        Ok(interface)
    }

    /// The term for one side, and its size conditions.
    fn elaborate(&mut self, side: usize) -> Elaborated<(Term, Vec<(Condition, Span)>)> {
        let (def, mut elaborator) = (self.def, Elaborator::new(self.def, side));
        // Only functions that are passed around can make the work exceed this count.
        if def.inlined_size > limits::INLINING_STEPS {
            return Err(elaborator.too_large());
        }
        let implicit =
            def.implicit.iter().map(|param| (param.symbol.clone(), self.statics[&param.symbol].clone()));
        let mut env = Env::new(def, "".into(), None, implicit.collect());
        elaborator.oblige(&env, None)?;
        let body = elaborator.enclosed(|elaborator| {
            let (mut value, mut ty, mut position) = (elaborator.eval(&def.body, &env)?, &def.ty, 0);
            loop {
                let arg = match ty {
                    Ty::Dependent(inner) => {
                        let arg = self.declare(&inner.param, inner.kind)?;
                        (env, ty) = (env.with_static(&inner.param, arg.clone()), &inner.result);
                        Value::Static(arg)
                    }
                    Ty::Function(param, result) => {
                        if position == self.params.len() {
                            let pattern = if let Value::Closure(f) = &value { Some(f.param) } else { None };
                            self.add_param(pattern.map_or("_x", Pattern::name), &env.ty(param, &def.span)?)?;
                        }
                        let param = &self.params[position];
                        for size in sizes_in(&param.ty) {
                            let subject = format!("the size `{size}` in the type of `{}`", param.label());
                            elaborator.require(&Need::not_negative(&subject, &size), &def.span)?;
                        }
                        (position, ty) = (position + 1, result);
                        Value::Term(Tree::leaf(param.term()))
                    }
                    _ => return Ok(value),
                };
                value = elaborator.apply(value, arg, &def.span)?;
            }
        })?;
        // Premises come last, so that they add only what is missing. Those of a rule mix its two sides.
        if !self.is_rule {
            for (need, span) in std::mem::take(&mut elaborator.premises) {
                elaborator.require(&need, &span)?;
            }
        }
        Ok((body.into_tree().to_term(), elaborator.conditions))
    }

    fn add_param(&mut self, name: &str, ty: &Ty) -> Elaborated<()> {
        let Some(core) = ty.to_core().filter(|core| core.is_data() || self.is_rule) else {
            let rule = if self.is_rule { "a dependent function" } else { "a function" };
            let error = self.refusal(format!("its parameter `{name}` is {rule}"));
            return Err(error.label(format!("`{name}` has type `{ty}`")));
        };
        self.params.push(Var::fresh(name, core));
        Ok(())
    }

    /// The variable that stands for a size or type parameter.
    fn declare(&mut self, param: &Symbol, kind: Kind) -> Elaborated<Static> {
        if let Some(known) = self.statics.get(param) {
            return Ok(known.clone());
        }
        let symbol = Symbol::fresh(param.label());
        match kind {
            Kind::Size => self.sizes.push(symbol.clone()),
            Kind::Data | Kind::Any if self.is_rule => self.types.push(symbol.clone()),
            Kind::Space => return Err(self.refusal(format!("its parameter `{param}` is an address space"))),
            Kind::Data | Kind::Any => {
                return Err(self
                    .refusal(format!("the type `{param}` is left open"))
                    .label(format!("it has type `{}`", self.def.ty))
                    .help("give its parameters types such as `Array[n, f32]`, or call it from a `def main` that does"));
            }
        }
        let value = Static::var(&symbol, kind);
        self.statics.insert(param.clone(), value.clone());
        Ok(value)
    }

    /// The type of the literals of type `param`, if there are some.
    fn default_type(&self, param: &Symbol) -> Option<Static> {
        let classes = self.def.requirements.iter().filter_map(|requirement| match requirement {
            Requirement::Class(class, Ty::Var(symbol)) if symbol == param => Some(class),
            _ => None,
        });
        let default = classes.clone().map(|class| class.default_type()).max()?;
        classes.into_iter().any(|class| class.makes_value()).then_some(Static::Type(Ty::Scalar(default)))
    }

    fn refusal(&self, cause: String) -> Diagnostic {
        let role = if self.is_rule { "a rule" } else { "an entry point" };
        Diagnostic::new(format!("`{}` cannot be {role}: {cause}", self.def.name)).at(&self.def.span)
    }
}

fn sizes_in(ty: &Type) -> Vec<Nat> {
    ty.leaves().into_iter().flat_map(|leaf| leaf.shape.into_iter().chain(leaf.bound)).collect()
}
