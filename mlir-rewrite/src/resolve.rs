//! From strategy expressions to plans.
//!
//! As for RISE, arguments are passed by name, a definition sees those before it, and the number of arguments
//! picks between those of one name.

mod drivers;

use std::rc::Rc;

use melior::Context;
use rise::{Diagnostic, StrategyDef, StrategyExpr, StrategyForm};
use strategies::expand::{Closure, Expansion, wrong_count};

use crate::names::{self, Names};
use crate::parse;
use crate::plan::{Form, Location, Part, Plan, Traversal};
use crate::rule::{Handle, Kind, Rule};

const TRAVERSALS: [(&str, Traversal); 8] = [
    ("one", Traversal::One),
    ("some", Traversal::Some),
    ("all", Traversal::All),
    ("topDown", Traversal::TopDown),
    ("topToBottom", Traversal::TopDown),
    ("bottomUp", Traversal::BottomUp),
    ("bottomToTop", Traversal::BottomToTop),
    ("tryAll", Traversal::TryAll),
];

const PARTS: [(&str, Part); 4] =
    [("region", Part::Region), ("block", Part::Block), ("op", Part::Op), ("operand", Part::Operand)];

/// How the other built-in strategies are written.
const OTHERS: [&str; 19] = [
    "id",
    "fail",
    "try(S)",
    "not(S)",
    "repeat(S)",
    "normalize(S)",
    "ifElse(TEST, A, B)",
    "skip(N, S)",
    "isa(NAME, ...)",
    "greedy",
    "partialConversion(...)",
    "fullConversion(...)",
    "hasLegalTypes",
    "retype",
    "fold",
    "passes(\"PIPELINE\")",
    "rise",
    "auto",
    "naive",
];

type Resolved<T> = Result<T, Diagnostic>;

struct Resolver<'d, 'c> {
    context: &'c Context,
    definitions: &'d [StrategyDef],
    rules: &'d [Rc<Rule<'c>>],
    expansion: Expansion,
}

pub fn resolve<'c>(
    context: &'c Context,
    definitions: &[StrategyDef],
    rules: &[Rc<Rule<'c>>],
    expr: &StrategyExpr,
) -> Resolved<Plan<'c>> {
    let resolver = Resolver { context, definitions, rules, expansion: Expansion::default() };
    resolver.plan(&Closure::new(expr, definitions.len()))
}

impl<'d, 'c> Resolver<'d, 'c> {
    fn plan(&self, closure: &Closure<'d>) -> Resolved<Plan<'c>> {
        let closure = self.expansion.step(closure)?;
        let part = |expr| self.plan(&closure.part(expr));
        let (name, form) = match &closure.expr.form {
            StrategyForm::Then(a, b) => (";", Form::Then([part(a)?, part(b)?].into())),
            StrategyForm::Or(a, b) => ("<+", Form::Or([part(a)?, part(b)?].into())),
            StrategyForm::At(s, location) => {
                return self.located(part(s)?, &closure.part(location), &closure);
            }
            _ => {
                let (name, args) = closure.call().ok_or_else(|| closure.expected("a strategy"))?;
                return self.expansion.call(name, &closure, |name, at| self.call(name, args, at));
            }
        };
        Ok(Plan::new(&closure, name, form))
    }

    fn call(&self, name: &str, args: Vec<Closure<'d>>, at: &Closure<'d>) -> Resolved<Plan<'c>> {
        let visible = &self.definitions[..at.visible()];
        if let Some(position) =
            visible.iter().rposition(|def| def.name == name && def.params.len() == args.len())
        {
            return self.plan(&Closure::body(&visible[position], position, args, None));
        }
        if let Some(rule) =
            self.rules.iter().rfind(|rule| rule.name == name && rule.parameters().len() == args.len())
        {
            let arguments = args.iter().zip(rule.parameters()).map(|(arg, kind)| self.argument(arg, kind));
            return Ok(Plan::new(at, name, Form::Rule(rule.clone(), arguments.collect::<Resolved<_>>()?)));
        }
        match self.built_in(name, &args, at)? {
            Some(form) => Ok(Plan::new(at, name, form)),
            None => Err(self.unknown(name, args.len(), visible).at(&at.expr.span)),
        }
    }

    fn built_in(&self, name: &str, args: &[Closure<'d>], at: &Closure<'d>) -> Resolved<Option<Form<'c>>> {
        let inner = |s| self.plan(s).map(Box::new);
        Ok(Some(match (name, args) {
            (_, [s]) if let Some(traversal) = look_up(&TRAVERSALS, name) => {
                Form::Traverse(traversal, inner(s)?)
            }
            (_, [n, s]) if let Some(part) = look_up(&PARTS, name) => {
                Form::Part(part, self.expansion.count(n, 0)?, inner(s)?)
            }
            ("id", []) => Form::Id,
            ("fail", []) => Form::Fail,
            ("try", [s]) => Form::Try(inner(s)?),
            ("not", [s]) => Form::Not(inner(s)?),
            ("repeat", [s]) => Form::Repeat(inner(s)?),
            ("normalize", [s]) => {
                Form::Repeat(Plan::new(at, name, Form::Traverse(Traversal::TopDown, inner(s)?)).into())
            }
            ("ifElse", [test, a, b]) => Form::IfElse([self.plan(test)?, self.plan(a)?, self.plan(b)?].into()),
            ("skip", [n, s]) => Form::Skip(self.expansion.count(n, 0)?, inner(s)?),
            ("isa", [_, ..]) => Form::Isa(self.names(args)?),
            ("greedy", _) => self.greedy(args, at)?,
            ("partialConversion" | "fullConversion", [_, ..]) => {
                self.conversion(name == "fullConversion", args)?
            }
            ("hasLegalTypes", []) => Form::HasLegalTypes,
            ("retype", []) => Form::Retype,
            ("fold", []) => Form::Fold,
            ("passes", [pipeline]) => {
                let text = pipeline.text()?;
                crate::stock::check_pipeline(self.context, &text)
                    .map_err(|why| why.at(&pipeline.followed().expr.span))?;
                Form::Passes(text)
            }
            ("rise" | "auto", []) => Form::Rise("auto".into()),
            ("naive", []) => Form::Rise(name.into()),
            ("rise", [strategy]) => Form::Rise(strategy.text()?),
            _ => return Ok(None),
        }))
    }

    fn located(&self, s: Plan<'c>, location: &Closure<'d>, at: &Closure<'d>) -> Resolved<Plan<'c>> {
        let location = location.followed();
        let test = |p| self.plan(p).map(Box::new);
        let (name, args) = location.call().unwrap_or_default();
        let location = match (name, &args[..]) {
            ("outermost", [p]) => Location::Nth(1, test(p)?),
            ("nth", [n, p]) => Location::Nth(self.expansion.count(n, 1)?, test(p)?),
            ("innermost", [p]) => Location::InsideOut(1, test(p)?),
            ("every", [p]) => Location::InsideOut(usize::MAX, test(p)?),
            ("path", [_, ..]) => {
                let step = |s: Plan<'c>, n| {
                    Ok(Plan::new(at, name, Form::Part(Part::Op, self.expansion.count(n, 0)?, s.into())))
                };
                return args.iter().try_rfold(s, step);
            }
            (_, []) if let Ok(symbol) = location.text() => {
                Location::Nth(1, Plan::new(&location, name, Form::Symbol(symbol)).into())
            }
            _ => {
                let forms = "a location is a symbol, `outermost(P)`, `innermost(P)`, `every(P)`, `nth(N, P)` or `path(N, ...)`";
                return Err(location.expected("a location").note(forms));
            }
        };
        Ok(Plan::new(at, "@", Form::At(s.into(), location)))
    }

    /// A rule's argument: a number, or the text of an attribute or a type.
    fn argument(&self, arg: &Closure<'d>, kind: Kind) -> Resolved<Handle<'c>> {
        let text = arg.text().or_else(|_| self.expansion.number(arg).map(|number| number.to_string()))?;
        let (handle, wanted) = match kind {
            Kind::Attribute => (parse::attribute(self.context, &text).map(Handle::Attribute), "an attribute"),
            Kind::Type => (parse::ty(self.context, &text).map(|ty| Handle::Types(vec![ty])), "a type"),
            _ => (None, "something that only `applyInside` can pass"),
        };
        handle.ok_or_else(|| arg.followed().expected(wanted))
    }

    fn names(&self, args: &[Closure<'d>]) -> Resolved<Names> {
        let name = |arg: &Closure<'d>| {
            let name = arg.text()?;
            names::load(self.context, &name)
                .map_err(|why| Diagnostic::new(why).at(&arg.followed().expr.span))?;
            Ok(name)
        };
        args.iter().map(name).collect::<Resolved<_>>().map(Names)
    }

    fn unknown(&self, name: &str, count: usize, visible: &[StrategyDef]) -> Diagnostic {
        let usage = |name: &str, params: String| {
            if params.is_empty() { name.into() } else { format!("{name}({params})") }
        };
        let forms: Vec<String> = (OTHERS.map(String::from).into_iter())
            .chain(TRAVERSALS.map(|(name, _)| format!("{name}(S)")))
            .chain(PARTS.map(|(name, _)| format!("{name}(N, S)")))
            .chain(visible.iter().map(|def| usage(&def.name, def.params.join(", "))))
            .chain(
                self.rules
                    .iter()
                    .map(|rule| usage(&rule.name, vec!["VALUE"; rule.parameters().len()].join(", "))),
            )
            .collect();
        let names = forms.iter().map(|form| form.split('(').next().unwrap_or(form));
        match names.clone().position(|own| own == name) {
            Some(position) => wrong_count(name, count, &forms[position..=position]),
            None => Diagnostic::new(format!("there is no strategy or rule `{name}`")).suggest(name, names),
        }
    }
}

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(own, _)| *own == name).map(|(_, value)| *value)
}
