//! From strategy expressions to plans.
//!
//! A definition sees the library and the definitions before it, and the number of arguments picks between those of
//! one name.

mod exploration;
mod sketch;

use std::sync::LazyLock;

use rewrite::Rule;
use rise::{Diagnostic, Module, StrategyDef, StrategyExpr, StrategyForm};

use crate::directives::{DIRECTIVES, Directive, Param};
use crate::expand::{Closure, Expansion, wrong_count};
use crate::plan::{Arguments, COMBINATORS, Combinator, Form, Location, NameKind, Plan, Predicate};
use crate::predicates::PREDICATES;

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
    expansion: Expansion,
}

impl<'d> Resolver<'d> {
    pub fn new(modules: &[&'d Module], rules: &'d [Rule], lanes: i64, registers: i64) -> Self {
        let definitions = [&*LIBRARY].iter().chain(modules).flat_map(|module| module.strategies()).collect();
        Self {
            definitions,
            modules: modules.to_vec(),
            sketches: modules.iter().flat_map(|module| module.sketches()).collect(),
            rules,
            expansion: Expansion::for_vectors(lanes, registers),
        }
    }

    pub fn resolve(&self, expr: &'d StrategyExpr) -> Resolved<Plan> {
        self.plan(&Closure::new(expr, self.definitions.len()))
    }

    fn plan(&self, closure: &Closure<'d>) -> Resolved<Plan> {
        let closure = self.expansion.step(closure)?;
        let part = |expr| self.plan(&closure.part(expr)).map(Box::new);
        let form = match &closure.expr.form {
            StrategyForm::Then(a, b) => Form::Then(part(a)?, part(b)?),
            StrategyForm::Or(a, b) => Form::Or(part(a)?, part(b)?),
            StrategyForm::At(s, location) => Form::At(part(s)?, self.location(&closure.part(location))?),
            _ => {
                let (name, args) = closure.call().ok_or_else(|| closure.expected("a strategy"))?;
                return self.expansion.call(name, &closure, |name, at| self.call(name, args, at));
            }
        };
        Ok(Plan { form, span: closure.place() })
    }

    fn call(&self, name: &str, args: Vec<Closure<'d>>, at: &Closure<'d>) -> Resolved<Plan> {
        let (span, visible) = (at.place(), &self.definitions[..at.visible()]);
        let position = visible.iter().rposition(|def| def.name == name && def.params.len() == args.len());
        // The user's rules hide all that is built in, but not from the library.
        if !at.is_in_library()
            && position.is_none_or(|position| position < LIBRARY.strategies().len())
            && let Some(form) = self.rule(self.rules.iter().rev(), name, &args)?
        {
            return Ok(Plan { form, span });
        }
        if let Some(position) = position {
            let call = (position < LIBRARY.strategies().len()).then_some(span);
            return self.plan(&Closure::body(visible[position], position, args, call));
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
            ("mapNest", [depth], ..) => Form::Predicate(Predicate::MapNest(self.expansion.count(depth, 1)?)),
            ("atMost", [limit], ..) => Form::Predicate(Predicate::AtMost(self.expansion.number(limit)?)),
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
        Ok(Some(Form::Rule(
            rule.clone(),
            args.iter().map(|arg| self.expansion.number(arg)).collect::<Resolved<_>>()?,
        )))
    }

    fn arguments(&self, directive: &Directive, args: &[Closure<'d>]) -> Resolved<Arguments> {
        let (mut arguments, mut texts) = (Arguments::default(), Vec::new());
        let params = directive.params.iter().filter(|param| **param != Param::Here);
        for (arg, param) in args.iter().zip(params.chain(directive.params.last().into_iter().cycle())) {
            let kind = match param {
                Param::Number | Param::Numbers => {
                    arguments.numbers.push(self.expansion.number(arg)?);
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
            ("nth", [n, p]) => Location::Nth(self.expansion.count(&closure.part(n), 1)?, test(p)?),
            ("path", positions) => {
                let position = |expr| self.expansion.count(&closure.part(expr), 0);
                Location::Path(positions.iter().map(position).collect::<Resolved<_>>()?)
            }
            _ => {
                let forms = "a location is a name, `outermost(P)`, `innermost(P)`, `every(P)`, `nth(N, P)` or `path(N, ...)`";
                return Err(closure.expected("a location").note(forms));
            }
        })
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
        wrong_count(name, count, &forms)
    }
}
