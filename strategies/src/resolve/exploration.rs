//! The arguments of `saturate`, `guide` and `undo`.

use std::time::Duration;

use rewrite::egraph::Stages;
use rise::{Diagnostic, StrategyForm};

use super::{Closure, Resolved, Resolver};
use crate::plan::{Exploration, Form, Goal};

/// A step of `guide` takes far longer than one of `saturate`, and a sketch that needs more nodes than
/// this is better reached in stages.
const GUIDE_NODES: usize = 20_000;

impl<'d> Resolver<'d> {
    pub(super) fn saturate(&self, args: &[Closure<'d>]) -> Resolved<Form> {
        let (mut exploration, mut stages) = (Exploration::default(), Stages::Whole);
        for arg in args {
            if matches!(&arg.followed().expr.form, StrategyForm::Name(name) if name == "tiled") {
                stages = Stages::Tiled;
            } else if !self.option(arg, &mut exploration)? {
                let forms =
                    "`saturate` takes `tiled`, `rules(R, ...)`, `nodes(N)`, `iterations(N)` and `seconds(N)`";
                return Err(arg.followed().expected("an option").note(forms));
            }
        }
        Ok(Form::Saturate(exploration, stages))
    }

    pub(super) fn guide(&self, args: &[Closure<'d>]) -> Resolved<Form> {
        let (mut exploration, mut goals) = (Exploration::default(), Vec::new());
        exploration.limits.nodes = GUIDE_NODES;
        for arg in args {
            if !self.option(arg, &mut exploration)? {
                let mut sizes = Vec::new();
                goals.push(Goal {
                    sketch: self.sketch(arg, &mut sizes)?,
                    span: arg.followed().place(),
                    sizes,
                });
            }
        }
        if goals.is_empty() { Err(args[0].expected("a sketch")) } else { Ok(Form::Guide(goals, exploration)) }
    }

    pub(super) fn undo(&self, definition: &Closure<'d>, s: &Closure<'d>) -> Resolved<Form> {
        let name = definition.name()?;
        let programs = self.modules.iter().rev().map(|module| module.program(Some(&name)));
        let program =
            programs.reduce(Result::or).unwrap_or_else(|| Err(Diagnostic::new("there is no definition")));
        Ok(Form::Undo(program.map_err(|error| error.at(&definition.place()))?, self.plan(s)?.into()))
    }

    /// Notes the argument in `exploration`, if it is an option.
    fn option(&self, arg: &Closure<'d>, exploration: &mut Exploration) -> Resolved<bool> {
        let arg = arg.followed();
        let StrategyForm::Call(name, parts) = &arg.expr.form else { return Ok(false) };
        let limits = &mut exploration.limits;
        match (name.as_str(), parts.as_slice()) {
            _ if self.sketches.iter().any(|sketch| sketch.name == *name) => return Ok(false),
            ("nodes", [n]) => limits.nodes = self.expansion.count(&arg.part(n), 1)?,
            ("iterations", [n]) => limits.iterations = self.expansion.count(&arg.part(n), 1)?,
            ("seconds", [n]) => {
                limits.time = Some(Duration::from_secs(self.expansion.count(&arg.part(n), 1)? as u64))
            }
            ("rules", rules) => {
                let picked = exploration.rules.get_or_insert_default();
                for rule in rules.iter().map(|rule| arg.part(rule)) {
                    let Form::Rule(rule, sizes) = self.plan(&rule)?.form else {
                        return Err(rule.followed().expected("a rule"));
                    };
                    picked.push((rule, sizes));
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
