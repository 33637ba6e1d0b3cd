//! From strategy expressions to plans.
//!
//! A definition's arguments are passed by name, and mean a strategy, a number or a loop according to
//! where they end up. A definition sees the library and the definitions before it, and the number of
//! arguments picks between those of one name.

mod exploration;
mod sketch;

use std::cell::Cell;
use std::rc::Rc;
use std::sync::LazyLock;

use rewrite::Rule;
use rise::{Diagnostic, Module, Span, StrategyDef, StrategyExpr, StrategyForm};

use crate::directives::{DIRECTIVES, Directive, Param};
use crate::plan::{Arguments, COMBINATORS, Combinator, Form, Location, NameKind, Plan, Predicate};
use crate::predicates::PREDICATES;

/// How many steps a strategy may have once its definitions are expanded.
const MAX_STEPS: usize = 100_000;
/// How many calls of parameters may be inside each other. Only through those can a strategy reach itself.
const MAX_PASSED_CALLS: usize = 64;

pub(crate) static LIBRARY: LazyLock<Module> = LazyLock::new(|| {
    Module::from_source("library.rise", include_str!("../library.rise"))
        .unwrap_or_else(|error| panic!("{error}"))
});

/// The names that are neither in a table nor defined in the strategy language.
const OTHER_NAMES: [&str; 13] = [
    "id", "fail", "naive", "auto", "saturate", "guide", "undo", "oneOf", "argument", "ifElse", "mapNest",
    "atMost", "hasFold",
];

type Resolved<T> = Result<T, Diagnostic>;

pub(crate) struct Resolver<'d> {
    /// The library's, then the user's.
    definitions: Vec<&'d StrategyDef>,
    /// The user's files, and what is in them.
    modules: Vec<&'d Module>,
    sketches: Vec<&'d StrategyDef>,
    rules: &'d [Rule],
    /// The numbers that describe the target.
    constants: [(&'static str, i64); 2],
    steps: Cell<usize>,
    passed_calls: Cell<usize>,
}

/// An expression with what its names mean.
#[derive(Clone)]
struct Closure<'d> {
    expr: &'d StrategyExpr,
    scope: Rc<Scope<'d>>,
}

struct Scope<'d> {
    /// How many definitions can be seen.
    visible: usize,
    /// Inside a sketch, how many sketches can be seen. A strategy sees them all.
    sketches: Option<usize>,
    params: Vec<(&'d str, Closure<'d>)>,
    /// Inside the library, the user's call that led there.
    call: Option<Span>,
}

impl<'d> Resolver<'d> {
    pub fn new(modules: &[&'d Module], rules: &'d [Rule], lanes: i64, registers: i64) -> Self {
        let definitions = [&*LIBRARY].iter().chain(modules).flat_map(|module| module.strategies()).collect();
        Self {
            definitions,
            modules: modules.to_vec(),
            sketches: modules.iter().flat_map(|module| module.sketches()).collect(),
            rules,
            constants: [("lanes", lanes), ("registers", registers)],
            steps: Cell::new(0),
            passed_calls: Cell::new(0),
        }
    }

    pub fn resolve(&self, expr: &'d StrategyExpr) -> Resolved<Plan> {
        self.plan(&Closure {
            expr,
            scope: Scope { visible: self.definitions.len(), sketches: None, params: Vec::new(), call: None }
                .into(),
        })
    }

    fn plan(&self, closure: &Closure<'d>) -> Resolved<Plan> {
        let closure = closure.followed();
        let span = closure.place();
        self.count_step(&span)?;
        let part = |expr| self.plan(&closure.part(expr)).map(Box::new);
        let form = match &closure.expr.form {
            StrategyForm::Then(a, b) => Form::Then(part(a)?, part(b)?),
            StrategyForm::Or(a, b) => Form::Or(part(a)?, part(b)?),
            StrategyForm::At(s, location) => Form::At(part(s)?, self.location(&closure.part(location))?),
            StrategyForm::Name(name) => return self.call(name, Vec::new(), &closure),
            StrategyForm::Call(name, args) => {
                return self.call(name, args.iter().map(|arg| closure.part(arg)).collect(), &closure);
            }
            _ => return Err(closure.expected("a strategy")),
        };
        Ok(Plan { form, span })
    }

    fn call(&self, name: &str, args: Vec<Closure<'d>>, at: &Closure<'d>) -> Resolved<Plan> {
        // A parameter may stand for a strategy that still needs its arguments.
        if let Some(passed) = at.scope.param(name) {
            let StrategyForm::Name(name) = &passed.expr.form else {
                return Err(passed.expected("the name of a strategy"));
            };
            let outer = self.passed_calls.replace(self.passed_calls.get() + 1);
            if outer == MAX_PASSED_CALLS {
                let message = format!("calls of parameters nest over {MAX_PASSED_CALLS} deep");
                return Err(Diagnostic::new(message)
                    .at(&at.place())
                    .help("there is no recursion: loop with `repeat`"));
            }
            let plan = self.call(name, args, &passed);
            self.passed_calls.set(outer);
            return plan;
        }
        let (span, visible) = (at.place(), &self.definitions[..at.scope.visible]);
        let position = visible.iter().rposition(|def| def.name == name && def.params.len() == args.len());
        // The user's rules hide all that is built in, but not from the library.
        if at.scope.call.is_none()
            && position.is_none_or(|position| position < LIBRARY.strategies().len())
            && let Some(form) = self.rule(self.rules.iter().rev(), name, &args)?
        {
            return Ok(Plan { form, span });
        }
        if let Some(position) = position {
            let (definition, call) =
                (visible[position], (position < LIBRARY.strategies().len()).then_some(span));
            let params = definition.params.iter().map(String::as_str).zip(args).collect();
            return self.plan(&Closure {
                expr: &definition.body,
                scope: Scope { visible: position, sketches: None, params, call }.into(),
            });
        }
        match self.built_in(name, &args)? {
            Some(form) => Ok(Plan { form, span }),
            None => Err(self.unknown(name, args.len(), visible).at(&span)),
        }
    }

    fn built_in(&self, name: &str, args: &[Closure<'d>]) -> Resolved<Option<Form>> {
        if let Some(directive) =
            DIRECTIVES.iter().find(|directive| directive.name == name && directive.takes(args.len()))
        {
            return Ok(Some(Form::Directive(directive, self.arguments(directive, args)?)));
        }
        let combinator = COMBINATORS.iter().find(|(own, _)| *own == name).map(|(_, combinator)| *combinator);
        let predicate = PREDICATES.iter().find(|(own, _)| *own == name).map(|(_, test)| *test);
        Ok(Some(match (name, args, combinator, predicate) {
            (_, [s], Some(combinator), _) => match (combinator, self.plan(s)?) {
                // A primitive holds all of its arguments, so `function` only moves `argument` left.
                (Combinator::Function, Plan { form: Form::Argument(after, inner), .. }) => {
                    Form::Argument(after + 1, inner)
                }
                (_, inner) => Form::Combinator(combinator, inner.into()),
            },
            (_, [], _, Some(test)) => Form::Predicate(Predicate::Holds(test)),
            ("id", [], ..) => Form::Id,
            ("fail", [], ..) => Form::Fail,
            ("naive", [], ..) => Form::Lower,
            ("auto", [], ..) => Form::Auto,
            ("saturate", ..) => self.saturate(args)?,
            ("guide", [_, ..], ..) => self.guide(args)?,
            ("undo", [definition, s], ..) => self.undo(definition, s)?,
            ("argument", [s], ..) => Form::Argument(0, self.plan(s)?.into()),
            ("ifElse", [test, a, b], ..) => {
                Form::IfElse([self.plan(test)?, self.plan(a)?, self.plan(b)?].into())
            }
            ("mapNest", [depth], ..) => Form::Predicate(Predicate::MapNest(self.count(depth)?)),
            ("atMost", [limit], ..) => Form::Predicate(Predicate::AtMost(self.number(limit)?)),
            ("hasFold", [name], ..) => Form::Predicate(Predicate::HasFold(name.name()?)),
            _ => return self.rule(Rule::built_in(name).iter(), name, args),
        }))
    }

    /// The first of `rules` that has this name and takes these arguments.
    fn rule<'r>(
        &self,
        mut rules: impl Iterator<Item = &'r Rule>,
        name: &str,
        args: &[Closure<'d>],
    ) -> Resolved<Option<Form>> {
        let Some(rule) = rules.find(|rule| rule.name() == name && rule.parameters().len() == args.len())
        else {
            return Ok(None);
        };
        Ok(Some(Form::Rule(rule.clone(), args.iter().map(|arg| self.number(arg)).collect::<Resolved<_>>()?)))
    }

    fn arguments(&self, directive: &Directive, args: &[Closure<'d>]) -> Resolved<Arguments> {
        let (mut arguments, mut texts) = (Arguments::default(), Vec::new());
        let params = directive.params.iter().filter(|param| **param != Param::Here);
        for (arg, param) in args.iter().zip(params.chain(directive.params.last().into_iter().cycle())) {
            let kind = match param {
                Param::Number | Param::Numbers => {
                    arguments.numbers.push(self.number(arg)?);
                    texts.extend(arguments.numbers.last().map(i64::to_string));
                    continue;
                }
                Param::Word(words) => {
                    let word = arg.name().ok().and_then(|name| words.iter().find(|word| **word == name));
                    arguments.word =
                        Some(word.ok_or_else(|| arg.expected(&format!("one of {}", words.join(", "))))?);
                    texts.extend(arguments.word.map(String::from));
                    continue;
                }
                Param::Stage => NameKind::Stage,
                Param::Array => NameKind::Array,
                _ => NameKind::Loop,
            };
            let names =
                if directive.params.contains(&Param::Loops) { arg.names()? } else { vec![arg.name()?] };
            texts.extend(names.clone());
            arguments.names.extend(names.into_iter().map(|name| (name, kind)));
        }
        arguments.text = if texts.is_empty() {
            directive.name.into()
        } else {
            format!("{}({})", directive.name, texts.join(", "))
        };
        Ok(arguments)
    }

    fn location(&self, closure: &Closure<'d>) -> Resolved<Location> {
        let closure = closure.followed();
        let test = |expr| self.plan(&closure.part(expr)).map(Box::new);
        let StrategyForm::Call(name, args) = &closure.expr.form else {
            return closure.name().map(Location::Named);
        };
        Ok(match (name.as_str(), args.as_slice()) {
            ("outermost", [p]) => Location::Nth(1, test(p)?),
            ("innermost", [p]) => Location::Innermost(test(p)?),
            ("every", [p]) => Location::Every(test(p)?),
            ("nth", [n, p]) => Location::Nth(self.count(&closure.part(n))?, test(p)?),
            ("path", positions) => {
                let position = |expr| {
                    let part = closure.part(expr);
                    usize::try_from(self.number(&part)?).map_err(|_| part.expected("at least 0"))
                };
                Location::Path(positions.iter().map(position).collect::<Resolved<_>>()?)
            }
            _ => {
                let forms = "a location is a name, `outermost(P)`, `innermost(P)`, `every(P)`, `nth(N, P)` or `path(N, ...)`";
                return Err(closure.expected("a location").note(forms));
            }
        })
    }

    fn number(&self, closure: &Closure<'d>) -> Resolved<i64> {
        let closure = closure.followed();
        self.count_step(&closure.place())?;
        let value = match &closure.expr.form {
            StrategyForm::Number(value) => Some(*value),
            StrategyForm::Name(name) => {
                self.constants.iter().find(|(own, _)| own == name).map(|(_, value)| *value)
            }
            StrategyForm::Arithmetic(operator, a, b) => {
                let (a, b) = (self.number(&closure.part(a))?, self.number(&closure.part(b))?);
                Some(calculate(*operator, a, b).map_err(|error| error.at(&closure.place()))?)
            }
            _ => None,
        };
        value.ok_or_else(|| {
            closure.expected("a number").note("`lanes` and `registers` describe the target's vectors")
        })
    }

    fn count(&self, closure: &Closure<'d>) -> Resolved<usize> {
        usize::try_from(self.number(closure)?)
            .ok()
            .filter(|count| *count > 0)
            .ok_or_else(|| closure.expected("at least 1"))
    }

    fn count_step(&self, span: &Span) -> Resolved<()> {
        match self.steps.replace(self.steps.get() + 1) {
            ..MAX_STEPS => Ok(()),
            _ => Err(Diagnostic::new(format!("the strategy has over {MAX_STEPS} steps once it is expanded"))
                .at(span)),
        }
    }

    fn unknown(&self, name: &str, count: usize, visible: &[&StrategyDef]) -> Diagnostic {
        let rules = self.rules.iter().filter(|rule| rule.name() == name).cloned().chain(Rule::built_in(name));
        let defined = visible.iter().filter(|def| def.name == name).map(|def| def.params.join(", "));
        let defined = defined
            .chain(rules.map(|rule| rule.parameters().join(", ")))
            .map(|params| if params.is_empty() { name.into() } else { format!("{name}({params})") });
        let forms: Vec<String> =
            DIRECTIVES.iter().filter(|d| d.name == name).map(Directive::usage).chain(defined).collect();
        let tables =
            COMBINATORS.iter().map(|(name, _)| *name).chain(PREDICATES.iter().map(|(name, _)| *name));
        let names: Vec<&str> = tables
            .chain(OTHER_NAMES)
            .chain(DIRECTIVES.iter().map(|d| d.name))
            .chain(Rule::built_in_names().map(|name| -> &str { name }))
            .chain(visible.iter().map(|def| &*def.name))
            .chain(self.rules.iter().map(Rule::name))
            .collect();
        if !names.contains(&name) && self.definitions.iter().any(|def| def.name == name) {
            return Diagnostic::new(format!("there is no strategy or rule `{name}` at this point")).help(
                "a strategy sees only those before it, so there is no recursion; `repeat` and `topDown` loop",
            );
        }
        if !names.contains(&name) {
            let error =
                Diagnostic::new(format!("there is no strategy or rule `{name}`")).suggest(name, names);
            let own: Vec<&str> =
                visible.iter().skip(LIBRARY.strategies().len()).map(|def| &*def.name).collect();
            return if own.is_empty() {
                error
            } else {
                error.note(format!("your strategies are {}", own.join(", ")))
            };
        }
        let error = Diagnostic::new(format!(
            "`{name}` does not take {count} argument{}",
            if count == 1 { "" } else { "s" }
        ));
        if forms.is_empty() { error } else { error.help(format!("write `{}`", forms.join("` or `"))) }
    }
}

/// The arithmetic of the strategy language.
pub fn calculate(operator: char, a: i64, b: i64) -> Result<i64, Diagnostic> {
    let operation = match operator {
        '+' => i64::checked_add,
        '-' => i64::checked_sub,
        '*' => i64::checked_mul,
        _ => i64::checked_div,
    };
    operation(a, b).ok_or_else(|| Diagnostic::new(format!("{a} {operator} {b} has no value")))
}

impl<'d> Scope<'d> {
    fn param(&self, name: &str) -> Option<Closure<'d>> {
        self.params.iter().find(|(own, _)| *own == name).map(|(_, value)| value.followed())
    }
}

impl<'d> Closure<'d> {
    fn part(&self, expr: &'d StrategyExpr) -> Self {
        Self { expr, scope: self.scope.clone() }
    }

    /// What a parameter stands for, or the first alternative of an open choice. Any other expression is itself.
    fn followed(&self) -> Self {
        match &self.expr.form {
            StrategyForm::Name(name) => self.scope.param(name).unwrap_or_else(|| self.clone()),
            StrategyForm::Call(name, choices) if name == "oneOf" && !choices.is_empty() => {
                self.part(&choices[0]).followed()
            }
            _ => self.clone(),
        }
    }

    fn place(&self) -> Span {
        self.scope.call.as_ref().unwrap_or(&self.expr.span).clone()
    }

    /// A loop's or a stage's name. In `x.o`, the `x` may be a parameter.
    fn name(&self) -> Resolved<String> {
        let this = self.followed();
        let StrategyForm::Name(name) = &this.expr.form else { return Err(this.expected("a name")) };
        let (head, tail) = name.split_at(name.find('.').unwrap_or(name.len()));
        Ok(this.scope.param(head).map_or(Ok(head.into()), |passed| passed.name())? + tail)
    }

    fn names(&self) -> Resolved<Vec<String>> {
        let closure = self.followed();
        match &closure.expr.form {
            StrategyForm::List(parts) if !parts.is_empty() => {
                parts.iter().map(|part| closure.part(part).name()).collect()
            }
            _ => Ok(vec![closure.name()?]),
        }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::new(format!("expected {what}, found `{}`", self.expr.span.text())).at(&self.place())
    }
}
