//! Expanding the definitions of the strategy language, whatever its built-in strategies then work on.
//!
//! A definition's arguments are passed by name, and mean a strategy, a number or a name according to where they end up.

use std::cell::Cell;
use std::rc::Rc;

use rise::{Diagnostic, Span, StrategyDef, StrategyExpr, StrategyForm};

/// How many steps a strategy may have once its definitions are expanded.
const MAX_STEPS: usize = 100_000;
/// How many calls of parameters may be inside each other. Only through those can a strategy reach itself.
const MAX_PASSED_CALLS: usize = 64;

type Expanded<T> = Result<T, Diagnostic>;

/// An expression with what its names mean.
#[derive(Clone)]
pub struct Closure<'d> {
    pub expr: &'d StrategyExpr,
    scope: Rc<Scope<'d>>,
}

#[derive(Default)]
struct Scope<'d> {
    /// How many definitions can be seen.
    visible: usize,
    /// Inside a sketch, how many sketches can be seen. A strategy sees them all.
    sketches: Option<usize>,
    params: Vec<(&'d str, Closure<'d>)>,
    /// Inside the library, the user's call that led there.
    call: Option<Span>,
}

/// One expansion, which is stopped once it has grown too large.
#[derive(Default)]
pub struct Expansion {
    /// The values of `lanes` and `registers`, if there is a target.
    vectors: Option<[i64; 2]>,
    steps: Cell<usize>,
    passed_calls: Cell<usize>,
}

impl<'d> Closure<'d> {
    /// An expression that stands after `visible` definitions.
    pub fn new(expr: &'d StrategyExpr, visible: usize) -> Self {
        Self { expr, scope: Scope { visible, ..Scope::default() }.into() }
    }

    /// The body of the strategy at `position`. Its errors point at `call`, if that is given.
    pub fn body(definition: &'d StrategyDef, position: usize, args: Vec<Self>, call: Option<Span>) -> Self {
        Self::called(definition, args, Scope { visible: position, call, ..Scope::default() })
    }

    /// The body of the sketch at `position`.
    pub(crate) fn sketch_body(definition: &'d StrategyDef, position: usize, args: Vec<Self>) -> Self {
        Self::called(definition, args, Scope { sketches: Some(position), ..Scope::default() })
    }

    /// How many definitions can be seen.
    pub fn visible(&self) -> usize {
        self.scope.visible
    }

    /// `None` stands for all.
    pub(crate) fn visible_sketches(&self) -> Option<usize> {
        self.scope.sketches
    }

    pub(crate) fn is_in_library(&self) -> bool {
        self.scope.call.is_some()
    }

    /// An expression inside this one.
    #[must_use]
    pub fn part(&self, expr: &'d StrategyExpr) -> Self {
        Self { expr, scope: self.scope.clone() }
    }

    /// What a parameter stands for, or the first alternative of an open choice. Any other expression is itself.
    #[must_use]
    pub fn followed(&self) -> Self {
        match &self.expr.form {
            StrategyForm::Name(name) => self.param(name).unwrap_or_else(|| self.clone()),
            StrategyForm::Call(name, choices) if name == "oneOf" && !choices.is_empty() => {
                self.part(&choices[0]).followed()
            }
            _ => self.clone(),
        }
    }

    /// A name with its arguments, if it has any.
    pub fn call(&self) -> Option<(&'d str, Vec<Self>)> {
        match &self.expr.form {
            StrategyForm::Name(name) => Some((name, Vec::new())),
            StrategyForm::Call(name, args) => Some((name, args.iter().map(|arg| self.part(arg)).collect())),
            _ => None,
        }
    }

    /// A loop's or a stage's name. In `x.o`, the `x` may be a parameter.
    pub(crate) fn name(&self) -> Expanded<String> {
        let this = self.followed();
        let StrategyForm::Name(name) = &this.expr.form else { return Err(this.expected("a name")) };
        let (head, tail) = name.split_at(name.find('.').unwrap_or(name.len()));
        Ok(this.param(head).map_or(Ok(head.into()), |passed| passed.name())? + tail)
    }

    /// One name, or a list of them.
    pub(crate) fn names(&self) -> Expanded<Vec<String>> {
        let this = self.followed();
        match &this.expr.form {
            StrategyForm::List(parts) if !parts.is_empty() => {
                parts.iter().map(|part| this.part(part).name()).collect()
            }
            _ => Ok(vec![this.name()?]),
        }
    }

    /// A name or a string.
    pub fn text(&self) -> Expanded<String> {
        let this = self.followed();
        match &this.expr.form {
            StrategyForm::Name(text) | StrategyForm::Text(text) => Ok(text.clone()),
            _ => Err(this.expected("a name or a string")),
        }
    }

    /// Where errors point.
    pub fn place(&self) -> Span {
        self.scope.call.as_ref().unwrap_or(&self.expr.span).clone()
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::new(format!("expected {what}, found `{}`", self.expr.span.text())).at(&self.place())
    }

    fn called(definition: &'d StrategyDef, args: Vec<Self>, scope: Scope<'d>) -> Self {
        let params = definition.params.iter().map(String::as_str).zip(args).collect();
        Self { expr: &definition.body, scope: Scope { params, ..scope }.into() }
    }

    fn param(&self, name: &str) -> Option<Self> {
        self.scope.params.iter().find(|(own, _)| *own == name).map(|(_, value)| value.followed())
    }
}

impl Expansion {
    pub(crate) fn for_vectors(lanes: i64, registers: i64) -> Self {
        Self { vectors: Some([lanes, registers]), ..Self::default() }
    }

    /// Counts one step, and gives what the expression [stands for](Closure::followed).
    pub fn step<'d>(&self, closure: &Closure<'d>) -> Expanded<Closure<'d>> {
        let closure = closure.followed();
        if self.steps.replace(self.steps.get() + 1) >= MAX_STEPS {
            let message = format!("the strategy has over {MAX_STEPS} steps once it is expanded");
            return Err(Diagnostic::new(message).at(&closure.place()));
        }
        Ok(closure)
    }

    /// Gives `resolve` the name that a call `at` means, and where that was written. It is another if `name` is a
    /// parameter, which may stand for a strategy that still needs its arguments.
    pub fn call<'d, T>(
        &self,
        name: &str,
        at: &Closure<'d>,
        resolve: impl FnOnce(&str, &Closure<'d>) -> Expanded<T>,
    ) -> Expanded<T> {
        let Some(passed) = at.param(name) else { return resolve(name, at) };
        let StrategyForm::Name(name) = &passed.expr.form else {
            return Err(passed.expected("the name of a strategy"));
        };
        let outer = self.passed_calls.replace(self.passed_calls.get() + 1);
        if outer == MAX_PASSED_CALLS {
            let error = Diagnostic::new(format!("calls of parameters nest over {MAX_PASSED_CALLS} deep"));
            return Err(error.at(&at.place()).help("there is no recursion: loop with `repeat`"));
        }
        let resolved = resolve(name, &passed);
        self.passed_calls.set(outer);
        resolved
    }

    pub fn number(&self, closure: &Closure) -> Expanded<i64> {
        let closure = self.step(closure)?;
        match (&closure.expr.form, self.vectors) {
            (StrategyForm::Number(value), _) => Ok(*value),
            (StrategyForm::Name(name), Some([lanes, _])) if name == "lanes" => Ok(lanes),
            (StrategyForm::Name(name), Some([_, registers])) if name == "registers" => Ok(registers),
            (StrategyForm::Arithmetic(operator, a, b), _) => {
                let (a, b) = (self.number(&closure.part(a))?, self.number(&closure.part(b))?);
                let value = match operator {
                    '+' => a.checked_add(b),
                    '-' => a.checked_sub(b),
                    '*' => a.checked_mul(b),
                    _ => a.checked_div(b),
                };
                let undefined = || Diagnostic::new(format!("{a} {operator} {b} has no value"));
                value.ok_or_else(|| undefined().at(&closure.place()))
            }
            (_, Some(_)) => Err(closure
                .expected("a number")
                .note("`lanes` and `registers` describe the target's vectors")),
            (_, None) => Err(closure.expected("a number")),
        }
    }

    /// A number that is not below `least`.
    pub fn count(&self, closure: &Closure, least: usize) -> Expanded<usize> {
        let count = usize::try_from(self.number(closure)?).ok().filter(|count| *count >= least);
        count.ok_or_else(|| closure.followed().expected(&format!("at least {least}")))
    }
}

/// The error for a name that is known, but not with `count` arguments. `forms` are the ways to write it.
pub fn wrong_count(name: &str, count: usize, forms: &[String]) -> Diagnostic {
    let plural = if count == 1 { "" } else { "s" };
    let error = Diagnostic::new(format!("`{name}` does not take {count} argument{plural}"));
    if forms.is_empty() { error } else { error.help(format!("write `{}`", forms.join("` or `"))) }
}
