//! Turns checked definitions into first-order core terms, by evaluating all that is not data.
//!
//! Functions are closures, and data is a [`Tree`]. An argument that is not an atom is bound by a
//! `let`, which closes around the nearest enclosing expression whose value is data.

mod entry;
mod env;
mod primitive;
mod tree;

use std::collections::HashMap;
use std::rc::Rc;

use crate::checked::{Code, Def, Pattern, Static};
use crate::need::Need;
use crate::{Condition, Diagnostic, Nat, Prim, Span, Symbol, Term, Type, Var, limits};
pub use entry::{declaration, program, rule};
use env::Env;
use tree::{Binding, Tree};

type Elaborated<T> = Result<T, Diagnostic>;

#[derive(Clone)]
enum Value<'a> {
    /// Data, or a function that a rule's parameter stands for.
    Term(Tree),
    Static(Static),
    Closure(Closure<'a>),
    /// One of two functions, by an atom.
    Choice(Tree, Rc<[Value<'a>; 2]>),
    /// A function with an implicit size that nothing decides, which is an error only if it is called.
    Uninferred(Diagnostic),
}

#[derive(Clone)]
struct Closure<'a> {
    param: &'a Pattern,
    body: &'a Code,
    env: Env<'a>,
    /// Whether it went through a parameter of the prelude, so that its binder names no loop.
    anonymous: bool,
}

struct Elaborator<'a> {
    entry: &'a Def,
    /// Which side of a rule is wanted.
    side: usize,
    /// The `let`s that have not been closed yet, the innermost last.
    pending: Vec<Binding>,
    /// The extents of the enclosing loops.
    extents: Vec<Nat>,
    conditions: Vec<(Condition, Span)>,
    /// Those of [`Def::premises`] whose sizes are known.
    premises: Vec<(Need, Span)>,
    /// How often each call path has been taken.
    inlinings: HashMap<String, usize>,
    /// How many primitives' functions enclose the current expression.
    loops: usize,
    steps: usize,
    depth: usize,
}

impl<'a> Elaborator<'a> {
    fn new(entry: &'a Def, side: usize) -> Self {
        let (pending, extents, conditions) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            entry,
            side,
            pending,
            extents,
            conditions,
            premises: Vec::new(),
            inlinings: HashMap::new(),
            loops: 0,
            steps: 0,
            depth: 0,
        }
    }

    fn eval(&mut self, code: &'a Code, env: &Env<'a>) -> Elaborated<Value<'a>> {
        self.enclosed(|this| match code {
            Code::Var(symbol) => Ok(env.value(symbol)),
            Code::Bool(value) => Ok(Value::Term(Tree::leaf(Term::literal(*value)))),
            Code::Number(number, ty, span) => this.number(number, ty, env, span).map(Value::Term),
            Code::Index(value, indices, span) => this.index_expression(value, indices, env, span),
            Code::Static(value, span) => env.argument(value, span).map(Value::Static),
            Code::Def(def, args, span) => this.inline(def, args, env, span),
            Code::Lambda(param, body) => {
                Ok(Value::Closure(Closure { param, body, env: env.clone(), anonymous: false }))
            }
            Code::Apply(function, args, span) => this.call(function, args, env, span),
            Code::Let(pattern, parts) => {
                let value = this.eval(&parts[0], env)?;
                let env = this.bind(pattern, value, env, !env.def.in_prelude)?;
                this.eval(&parts[1], &env)
            }
            Code::If(parts) => {
                let condition = this.eval(&parts[0], env)?.into_tree();
                let condition = this.atom(condition, || env.label("_x"));
                this.choose(condition, |this, branch| this.eval(&parts[1 + branch], env))
            }
            Code::Primitive(primitive, args, span) => {
                this.primitive(primitive, args, env, span).map(Value::Term)
            }
            Code::Require(need, span, body) => {
                this.require(&env.need(need, span)?, env.place(span))?;
                this.eval(body, env)
            }
            Code::Sides(sides, _) => this.eval(&sides[this.side], env),
        })
    }

    /// Does one step of work. If the result is data, the `let`s that the step made close around it.
    fn enclosed(&mut self, work: impl FnOnce(&mut Self) -> Elaborated<Value<'a>>) -> Elaborated<Value<'a>> {
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        if self.steps > limits::INLINING_STEPS || self.depth > limits::INLINED_DEPTH {
            return Err(self.too_large());
        }
        let first = self.pending.len();
        let value = work(self)?;
        self.depth -= 1;
        match value {
            Value::Term(tree) if tree.ty().is_data() => {
                let tree = self.pending.drain(first..).rfold(tree, Tree::under);
                if tree.depth() > limits::INLINED_DEPTH {
                    Err(self.too_large())
                } else {
                    Ok(Value::Term(tree))
                }
            }
            function => Ok(function),
        }
    }

    fn too_large(&self) -> Diagnostic {
        let (steps, depth) = (limits::INLINING_STEPS, limits::INLINED_DEPTH);
        Diagnostic::new(format!("`{}` is too large once its definitions are inlined", self.entry.name))
            .at(&self.entry.span)
            .note(format!("the limits are {steps} expressions and {depth} levels of nesting"))
            .help("`iterate` repeats a function without copying it")
    }

    fn call(
        &mut self,
        function: &'a Code,
        args: &'a [Code],
        env: &Env<'a>,
        span: &Span,
    ) -> Elaborated<Value<'a>> {
        let args = args.iter().map(|arg| self.eval(arg, env)).collect::<Elaborated<Vec<_>>>()?;
        let function = self.eval(function, env)?;
        args.into_iter().try_fold(function, |function, arg| self.apply(function, arg, env.place(span)))
    }

    fn apply(&mut self, function: Value<'a>, arg: Value<'a>, span: &Span) -> Elaborated<Value<'a>> {
        match (function, arg) {
            (Value::Closure(Closure { param, body, env, .. }), arg) => {
                let env = self.bind(param, arg, &env, false)?;
                self.eval(body, &env)
            }
            (Value::Choice(condition, functions), arg) => {
                let arg = if let Value::Term(tree) = arg {
                    Value::Term(self.atom(tree, || "_x".into()))
                } else {
                    arg
                };
                self.choose(condition, |this, branch| {
                    this.apply(functions[branch].clone(), arg.clone(), span)
                })
            }
            (Value::Uninferred(error), _) => Err(error),
            (Value::Term(function), Value::Term(arg)) => {
                let arg = self.atom(arg, || "_x".into());
                primitive::build(Prim::Apply, vec![function, arg], span).map(Value::Term)
            }
            _ => Err(Diagnostic::new("a function that is a parameter of a rule can take only data").at(span)),
        }
    }

    /// `if`, between data or between functions.
    fn choose(
        &mut self,
        condition: Tree,
        mut branch: impl FnMut(&mut Self, usize) -> Elaborated<Value<'a>>,
    ) -> Elaborated<Value<'a>> {
        let mut guarded = |this: &mut Self, which| {
            let first = this.pending.len();
            let value = this.enclosed(|this| branch(this, which))?;
            // A function's `let`s outlive its branch, yet must only be computed if it is taken.
            this.pending[first..].iter_mut().for_each(|binding| binding.guard(&condition, which == 0));
            Ok::<_, Diagnostic>(value)
        };
        Ok(match [guarded(self, 0)?, guarded(self, 1)?] {
            [Value::Term(then), Value::Term(otherwise)] if then.ty().is_data() => {
                Value::Term(Tree::choice(condition, then, otherwise))
            }
            functions => Value::Choice(condition, functions.into()),
        })
    }

    fn inline(
        &mut self,
        def: &'a Def,
        args: &[Static],
        caller: &Env<'a>,
        span: &Span,
    ) -> Elaborated<Value<'a>> {
        let (place, mut statics) = (caller.place(span), HashMap::new());
        for (param, arg) in def.implicit.iter().zip(args) {
            let subject = || format!("the size `{}` of `{}`", param.symbol, def.name);
            if matches!(arg, Static::Size(size) if !caller.knows(size)) {
                let error = Diagnostic::new(format!("cannot infer {}", subject())).at(place);
                let error = error.help("add a type annotation");
                return if def.ty.is_function() { Ok(Value::Uninferred(error)) } else { Err(error) };
            }
            let arg = caller.argument(arg, span)?;
            if let Static::Size(size) = &arg {
                self.require(&Need::not_negative(&subject(), size), place)?;
            }
            statics.insert(param.symbol.clone(), arg);
        }
        let env = match def.in_prelude {
            true => Env::new(def, caller.path.clone(), Some(place.clone()), statics),
            false => Env::new(def, self.call_path(&caller.path, &def.name).into(), None, statics),
        };
        self.oblige(&env, None)?;
        self.eval(&def.body, &env)
    }

    /// `outer.name.` the first time, then `outer.name2.` and so on.
    fn call_path(&mut self, outer: &str, name: &str) -> String {
        let stem = format!("{outer}{name}");
        loop {
            let count = self.inlinings.entry(stem.clone()).or_default();
            *count += 1;
            if *count == 1 {
                return stem + ".";
            }
            let numbered = format!("{stem}{count}");
            if *self.inlinings.entry(numbered.clone()).and_modify(|count| *count += 1).or_insert(1) == 1 {
                return numbered + ".";
            }
        }
    }

    /// Requires the obligations of the definition that have just become known, and notes such premises.
    fn oblige(&mut self, env: &Env<'a>, newly_bound: Option<&Symbol>) -> Elaborated<()> {
        let is_due = |need: &Need| {
            let sides = [&need.left, &need.right];
            let is_new = newly_bound.is_none_or(|symbol| sides.iter().any(|size| size.mentions(symbol)));
            is_new && sides.iter().all(|size| env.knows(size))
        };
        for (need, span) in env.def.obligations.iter().filter(|(need, _)| is_due(need)) {
            self.require(&env.need(need, span)?, env.place(span))?;
        }
        for (need, span) in env.def.premises.iter().filter(|(need, _)| is_due(need)) {
            self.premises.push((env.need(need, span)?, env.place(span).clone()));
        }
        Ok(())
    }

    fn require(&mut self, need: &Need, span: &Span) -> Elaborated<()> {
        if need.decide() != Some(true) {
            need.check(span)?;
            self.conditions.push((need.at(span), span.clone()));
        }
        Ok(())
    }

    /// `env` with the pattern matched against `value`. A `kept` binding stays a `let` in any case.
    fn bind(
        &mut self,
        pattern: &'a Pattern,
        value: Value<'a>,
        env: &Env<'a>,
        kept: bool,
    ) -> Elaborated<Env<'a>> {
        let label = || env.label(pattern.name());
        match (pattern, value) {
            (Pattern::Static(symbol), Value::Static(value)) => {
                let env = env.with_static(symbol, value);
                self.oblige(&env, Some(symbol)).map(|()| env)
            }
            (Pattern::Pair(parts), value) => {
                let pair = value.into_tree();
                let (halves, kept) = match pair.as_pair() {
                    Some(halves) => (halves, kept),
                    None if kept => (self.named(pair, label(), None, true).halves(), false),
                    None => (self.atom(pair, label).halves(), false),
                };
                let mut matches = parts.iter().zip(halves);
                matches
                    .try_fold(env.clone(), |env, (part, half)| self.bind(part, Value::Term(half), &env, kept))
            }
            (Pattern::Name(symbol, _) | Pattern::Static(symbol), value) => {
                let value = match value {
                    Value::Term(tree) if kept && tree.ty().is_data() => {
                        Value::Term(self.named(tree, label(), self.written_type(pattern, env), true))
                    }
                    Value::Term(tree) => Value::Term(self.atom(tree, label)),
                    Value::Closure(closure) if env.def.in_prelude && !symbol.label().starts_with('_') => {
                        Value::Closure(Closure { anonymous: true, ..closure })
                    }
                    other => other,
                };
                Ok(env.with_value(symbol, value))
            }
        }
    }

    /// The type that the entry itself gives to a binder. It may spell a size differently than the
    /// value's type does, and printed programs rely on that being kept.
    fn written_type(&self, pattern: &Pattern, env: &Env) -> Option<Type> {
        let Pattern::Name(_, Some(ty)) = pattern else { return None };
        std::ptr::eq(env.def, self.entry).then(|| env.ty(ty, &self.entry.span).ok()?.to_core())?
    }

    /// Something that can be copied for free and has the value of `tree`.
    fn atom(&mut self, tree: Tree, label: impl FnOnce() -> String) -> Tree {
        if tree.is_atom() || !tree.ty().is_data() { tree } else { self.named(tree, label(), None, false) }
    }

    fn named(&mut self, value: Tree, label: String, ty: Option<Type>, kept: bool) -> Tree {
        let var = Var::fresh(label, ty.unwrap_or_else(|| value.ty().clone()));
        let name = Tree::leaf(var.term());
        self.pending.push(Binding { var, value, kept });
        name
    }

    fn index_expression(
        &mut self,
        value: &Nat,
        indices: &[Symbol],
        env: &Env<'a>,
        span: &Span,
    ) -> Elaborated<Value<'a>> {
        let mut env = env.clone();
        for index in indices {
            let mut tree = env.value(index).into_tree();
            if tree.as_var().is_none() {
                tree = self.named(tree, env.label("_i"), None, false);
            }
            env = tree
                .as_var()
                .into_iter()
                .fold(env, |env, var| env.with_static(index, Static::Size(Nat::var(var))));
        }
        Ok(Value::Term(Tree::leaf(Term::nat(env.size(value, span)?))))
    }
}

impl Value<'_> {
    fn into_tree(self) -> Tree {
        if let Value::Term(tree) = self { tree } else { unreachable!("inference found this to be data") }
    }
}
