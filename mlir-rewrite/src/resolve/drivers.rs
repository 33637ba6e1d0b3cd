//! The arguments of `greedy` and of the conversions. Whatever is not an option is a pattern.

use std::cmp::Reverse;

use super::{Closure, Resolved, Resolver};
use crate::conversion::{Template, Types};
use crate::parse;
use crate::plan::{Conversion, Form, Greedy, Legality, Plan};

impl<'d, 'c> Resolver<'d, 'c> {
    pub(super) fn greedy(&self, args: &[Closure<'d>], at: &Closure<'d>) -> Resolved<Form<'c>> {
        let mut greedy = Greedy {
            patterns: Vec::new(),
            iterations: None,
            rewrites: None,
            folds: true,
            is_top_down: false,
        };
        for arg in args {
            let (name, parts) = arg.followed().call().unwrap_or_default();
            match (name, &parts[..]) {
                ("iterations", [n]) => greedy.iterations = Some(self.expansion.count(n, 1)?),
                ("rewrites", [n]) => greedy.rewrites = Some(self.expansion.count(n, 1)?),
                ("noFolding", []) => greedy.folds = false,
                ("topDown", []) => greedy.is_top_down = true,
                _ => greedy.patterns.push(self.plan(arg)?),
            }
        }
        greedy.patterns = self.ordered(greedy.patterns, at);
        Ok(Form::Greedy(greedy))
    }

    pub(super) fn conversion(&self, is_full: bool, args: &[Closure<'d>]) -> Resolved<Form<'c>> {
        let (mut patterns, mut target, mut templates) = (Vec::new(), Vec::new(), Vec::new());
        for arg in args {
            let (name, parts) = arg.followed().call().unwrap_or_default();
            match (name, &parts[..]) {
                ("legal", [_, ..]) => target.push((self.names(&parts)?, Legality::Legal)),
                ("illegal", [_, ..]) => target.push((self.names(&parts)?, Legality::Illegal)),
                ("legalIf", [names @ .., test]) if !names.is_empty() => {
                    target.push((self.names(names)?, Legality::If(self.plan(test)?)));
                }
                ("type", [from, to @ ..]) => templates.push(Template {
                    from: self.type_text(from)?,
                    to: to.iter().map(|to| self.type_text(to)).collect::<Resolved<_>>()?,
                    span: arg.followed().expr.span.clone(),
                }),
                _ => patterns.push(self.plan(arg)?),
            }
        }
        let patterns = self.ordered(patterns, &args[0]).into_iter().flat_map(alternatives).collect();
        let types = Types::new(self.context, templates);
        Ok(Form::Convert(Conversion { is_full, patterns, target, types }.into()))
    }

    /// By benefit, and otherwise as written. No patterns means every rule that has no parameters.
    fn ordered(&self, mut patterns: Vec<Plan<'c>>, at: &Closure<'d>) -> Vec<Plan<'c>> {
        if patterns.is_empty() {
            let rules = self.rules.iter().filter(|rule| rule.parameters().is_empty());
            patterns
                .extend(rules.map(|rule| Plan::new(at, &rule.name, Form::Rule(rule.clone(), Vec::new()))));
        }
        patterns.sort_by_key(|pattern| Reverse(pattern.benefit()));
        patterns
    }

    /// As MLIR prints it, unless it has variables.
    fn type_text(&self, arg: &Closure<'d>) -> Resolved<String> {
        let text = arg.text()?;
        if text.contains('$') {
            return Ok(text);
        }
        parse::ty(self.context, &text)
            .map(|ty| ty.to_string())
            .ok_or_else(|| arg.followed().expected("a type"))
    }
}

/// In a conversion, each side of `<+` is a pattern of its own, which can be taken back or follow the other.
fn alternatives(plan: Plan) -> Vec<Plan> {
    match plan.form {
        Form::Or(parts) => (*parts).into_iter().flat_map(alternatives).collect(),
        _ => vec![plan],
    }
}
