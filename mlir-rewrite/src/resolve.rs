//! From strategy expressions to plans.
//!
//! As for RISE, arguments are passed by name, a definition sees those before it, and the number of arguments
//! picks between those of one name.

mod drivers;

use std::cell::Cell;
use std::rc::Rc;

use melior::Context;
use melior::ir::Attribute;
use mlir_exchange::Source;
use rise::{Diagnostic, Span, StrategyDef, StrategyExpr, StrategyForm};

use crate::conversion::parse_type;
use crate::names::{self, Names};
use crate::plan::{Form, Location, Part, Plan, Traversal};
use crate::rule::{Handle, Kind, Rule};

/// How many steps a strategy may have once its definitions are expanded.
const MAX_STEPS: usize = 100_000;
/// How many calls of parameters may be inside each other. Only through those can a strategy reach itself.
const MAX_PASSED_CALLS: usize = 64;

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

pub struct Resolver<'d, 'c> {
    pub context: &'c Context,
    pub definitions: &'d [StrategyDef],
    pub rules: &'d [Rc<Rule<'c>>],
    pub steps: Cell<usize>,
    pub passed_calls: Cell<usize>,
}

/// An expression with what its names mean.
#[derive(Clone)]
struct Closure<'d> {
    expr: &'d StrategyExpr,
    /// How many definitions can be seen.
    visible: usize,
    params: Rc<[(&'d str, Closure<'d>)]>,
}

impl<'d, 'c> Resolver<'d, 'c> {
    pub fn resolve(&self, expr: &'d StrategyExpr) -> Resolved<Plan<'c>> {
        self.plan(&Closure { expr, visible: self.definitions.len(), params: Rc::new([]) })
    }

    fn plan(&self, closure: &Closure<'d>) -> Resolved<Plan<'c>> {
        let closure = closure.followed();
        self.count_step(&closure.expr.span)?;
        let part = |expr| self.plan(&closure.part(expr));
        let (name, form) = match &closure.expr.form {
            StrategyForm::Then(a, b) => (";", Form::Then([part(a)?, part(b)?].into())),
            StrategyForm::Or(a, b) => ("<+", Form::Or([part(a)?, part(b)?].into())),
            StrategyForm::At(s, location) => {
                return self.located(part(s)?, &closure.part(location), &closure);
            }
            _ => {
                let (name, args) = closure.call().ok_or_else(|| closure.expected("a strategy"))?;
                return self.call(name, args, &closure);
            }
        };
        Ok(closure.plan(name, form))
    }

    fn call(&self, name: &str, args: Vec<Closure<'d>>, at: &Closure<'d>) -> Resolved<Plan<'c>> {
        // A parameter may stand for a strategy that still needs its arguments.
        if let Some(passed) = at.param(name) {
            let StrategyForm::Name(name) = &passed.expr.form else {
                return Err(passed.expected("the name of a strategy"));
            };
            let outer = self.passed_calls.replace(self.passed_calls.get() + 1);
            if outer == MAX_PASSED_CALLS {
                let message = format!("calls of parameters nest over {MAX_PASSED_CALLS} deep");
                return Err(Diagnostic::new(message)
                    .at(&at.expr.span)
                    .help("there is no recursion: loop with `repeat`"));
            }
            let plan = self.call(name, args, &passed);
            self.passed_calls.set(outer);
            return plan;
        }
        let visible = &self.definitions[..at.visible];
        if let Some(position) =
            visible.iter().rposition(|def| def.name == name && def.params.len() == args.len())
        {
            let params = visible[position].params.iter().map(String::as_str).zip(args).collect();
            return self.plan(&Closure { expr: &visible[position].body, visible: position, params });
        }
        if let Some(rule) =
            self.rules.iter().rfind(|rule| rule.name == name && rule.parameters().len() == args.len())
        {
            let arguments = args.iter().zip(rule.parameters()).map(|(arg, kind)| self.argument(arg, kind));
            return Ok(at.plan(name, Form::Rule(rule.clone(), arguments.collect::<Resolved<_>>()?)));
        }
        match self.built_in(name, &args, at)? {
            Some(form) => Ok(at.plan(name, form)),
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
                Form::Part(part, self.count(n, 0)?, inner(s)?)
            }
            ("id", []) => Form::Id,
            ("fail", []) => Form::Fail,
            ("try", [s]) => Form::Try(inner(s)?),
            ("not", [s]) => Form::Not(inner(s)?),
            ("repeat", [s]) => Form::Repeat(inner(s)?),
            ("normalize", [s]) => {
                Form::Repeat(at.plan(name, Form::Traverse(Traversal::TopDown, inner(s)?)).into())
            }
            ("ifElse", [test, a, b]) => Form::IfElse([self.plan(test)?, self.plan(a)?, self.plan(b)?].into()),
            ("skip", [n, s]) => Form::Skip(self.count(n, 0)?, inner(s)?),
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
            ("nth", [n, p]) => Location::Nth(self.count(n, 1)?, test(p)?),
            ("innermost", [p]) => Location::InsideOut(1, test(p)?),
            ("every", [p]) => Location::InsideOut(usize::MAX, test(p)?),
            ("path", [_, ..]) => {
                let step =
                    |s: Plan<'c>, n| Ok(at.plan(name, Form::Part(Part::Op, self.count(n, 0)?, s.into())));
                return args.iter().try_rfold(s, step);
            }
            (_, []) if let Ok(symbol) = location.text() => {
                Location::Nth(1, location.plan(name, Form::Symbol(symbol)).into())
            }
            _ => {
                let forms = "a location is a symbol, `outermost(P)`, `innermost(P)`, `every(P)`, `nth(N, P)` or `path(N, ...)`";
                return Err(location.expected("a location").note(forms));
            }
        };
        Ok(at.plan("@", Form::At(s.into(), location)))
    }

    /// A rule's argument: a number, or the text of an attribute or a type.
    fn argument(&self, arg: &Closure<'d>, kind: Kind) -> Resolved<Handle<'c>> {
        let text = arg.text().or_else(|_| self.number(arg).map(|number| number.to_string()))?;
        let terminated = format!("{text}\0");
        let attribute = || Attribute::parse(self.context, &terminated[..text.len()]);
        let (handle, wanted) = match kind {
            Kind::Attribute => (
                Source::new("", "").diagnose(self.context, attribute).ok().map(Handle::Attribute),
                "an attribute",
            ),
            Kind::Type => (parse_type(self.context, &text).map(|ty| Handle::Types(vec![ty])), "a type"),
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

    fn number(&self, closure: &Closure<'d>) -> Resolved<i64> {
        let closure = closure.followed();
        self.count_step(&closure.expr.span)?;
        match &closure.expr.form {
            StrategyForm::Number(value) => Ok(*value),
            StrategyForm::Arithmetic(operator, a, b) => {
                let (a, b) = (self.number(&closure.part(a))?, self.number(&closure.part(b))?);
                strategies::calculate(*operator, a, b).map_err(|error| error.at(&closure.expr.span))
            }
            _ => Err(closure.expected("a number")),
        }
    }

    fn count(&self, closure: &Closure<'d>, least: usize) -> Resolved<usize> {
        let count = usize::try_from(self.number(closure)?).ok().filter(|count| *count >= least);
        count.ok_or_else(|| closure.followed().expected(&format!("at least {least}")))
    }

    fn count_step(&self, span: &Span) -> Resolved<()> {
        match self.steps.replace(self.steps.get() + 1) {
            ..MAX_STEPS => Ok(()),
            _ => Err(Diagnostic::new(format!("the strategy has over {MAX_STEPS} steps once it is expanded"))
                .at(span)),
        }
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
            Some(position) => {
                let plural = if count == 1 { "" } else { "s" };
                Diagnostic::new(format!("`{name}` does not take {count} argument{plural}"))
                    .help(format!("write `{}`", forms[position]))
            }
            None => Diagnostic::new(format!("there is no strategy or rule `{name}`")).suggest(name, names),
        }
    }
}

impl<'d> Closure<'d> {
    fn part(&self, expr: &'d StrategyExpr) -> Self {
        Self { expr, ..self.clone() }
    }

    fn param(&self, name: &str) -> Option<Self> {
        self.params.iter().find(|(own, _)| *own == name).map(|(_, value)| value.followed())
    }

    /// What a parameter stands for. Any other expression is itself.
    fn followed(&self) -> Self {
        if let StrategyForm::Name(name) = &self.expr.form { self.param(name) } else { None }
            .unwrap_or_else(|| self.clone())
    }

    /// A name with its arguments, if it has any.
    fn call(&self) -> Option<(&'d str, Vec<Self>)> {
        match &self.expr.form {
            StrategyForm::Name(name) => Some((name, Vec::new())),
            StrategyForm::Call(name, args) => Some((name, args.iter().map(|arg| self.part(arg)).collect())),
            _ => None,
        }
    }

    /// A name or a string.
    fn text(&self) -> Resolved<String> {
        let this = self.followed();
        match &this.expr.form {
            StrategyForm::Name(text) | StrategyForm::Text(text) => Ok(text.clone()),
            _ => Err(this.expected("a name or a string")),
        }
    }

    fn plan<'c>(&self, name: &str, form: Form<'c>) -> Plan<'c> {
        Plan { form, span: self.expr.span.clone(), name: name.into() }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::new(format!("expected {what}, found `{}`", self.expr.span.text())).at(&self.expr.span)
    }
}

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(own, _)| *own == name).map(|(_, value)| *value)
}
