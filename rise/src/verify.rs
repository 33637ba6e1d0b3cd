//! The type checker for core terms, which catches a pass that built something ill-formed.
//!
//! Whether `split`, `slide`, `take` and the like fit is not checked here: the front end turns
//! that into the program's conditions.

use crate::prim::nest_source;
use crate::{Atom, Facts, FragmentOp, Grouping, Layout, Nat, Node, Prim, Program, Symbol, Term, Type};

type Verdict = Result<(), String>;

impl Program {
    /// Checks that the program is well formed and well typed, or says where it is not.
    pub fn verify(&self) -> Verdict {
        let mut checker = Checker { program: self, facts: self.facts(), binders: Vec::new() };
        for condition in &self.conditions {
            checker.size(&condition.left).and(checker.size(&condition.right))?;
        }
        for (position, param) in self.params.iter().enumerate() {
            checker.data(&param.ty).map_err(|cause| format!("parameter `{}`: {cause}", param.label()))?;
            if self.params[..position].iter().any(|earlier| earlier.symbol == param.symbol) {
                return Err(format!("parameter `{}` is declared twice", param.label()));
            }
        }
        checker.term(&self.body).map_err(|cause| {
            let path: Vec<&str> = checker.binders.iter().map(|(label, _)| *label).collect();
            if path.is_empty() { cause } else { format!("{cause} (under the binders {})", path.join(", ")) }
        })?;
        checker.data(self.body.ty()).map_err(|cause| format!("the result: {cause}"))
    }
}

struct Checker<'p> {
    program: &'p Program,
    facts: Facts,
    /// The enclosing binders, the innermost last. A failure leaves them as they were at its place.
    binders: Vec<(&'p str, &'p Type)>,
}

impl<'p> Checker<'p> {
    fn term(&mut self, term: &'p Term) -> Verdict {
        let stored = term.ty();
        match term.node() {
            Node::Var(symbol) => {
                let declared = self.lookup(symbol)?;
                self.same(declared, stored).map_err(|cause| format!("variable `{symbol}`: {cause}"))?;
            }
            Node::Literal(value) => self.same(&value.ty().into(), stored)?,
            Node::Nat(value) => self.index_expression(value).and(self.same(&Type::I64, stored))?,
            Node::Lambda(binder) => {
                let (param, result) = stored.as_function().ok_or_else(|| mismatch("a function", stored))?;
                self.binders.push((term.labels().next().unwrap_or_default(), param));
                self.term(&binder.body)?;
                self.same(binder.body.ty(), result)?;
                self.binders.pop();
            }
            Node::Prim(prim, args) => {
                args.iter().try_for_each(|arg| self.term(arg))?;
                return self.prim(prim, args, stored).map_err(|cause| format!("{prim:?}: {cause}"));
            }
        }
        self.ty(stored)
    }

    #[inline(never)]
    fn prim(&self, prim: &Prim, args: &[Term], stored: &Type) -> Verdict {
        let types: Vec<&Type> = args.iter().map(Term::ty).collect();
        let Some(result) = prim.result_type(&types) else {
            let types: Vec<String> = types.iter().map(ToString::to_string).collect();
            return Err(format!("it does not take ({})", types.join(", ")));
        };
        if !types.first().is_some_and(|source| self.has_empty_rows(prim, source, stored)) {
            self.same(&result, stored).map_err(|cause| format!("its stored type is wrong: {cause}"))?;
        }
        self.ty(stored)?;
        prim.sizes().iter().try_for_each(|size| self.size(size))?;
        self.arguments(prim, args, &types)
    }

    /// Checks that arguments of the right form agree with each other.
    fn arguments(&self, prim: &Prim, args: &[Term], types: &[&Type]) -> Verdict {
        use Prim::*;
        match (prim, types) {
            (Op(_) | Array, [first, rest @ ..]) => rest.iter().try_for_each(|ty| self.same(first, ty)),
            (If, [test, then, otherwise]) => self.same(&Type::BOOL, test).and(self.same(then, otherwise)),
            (Let, [x, f]) | (Apply, [f, x]) => self.applied(f, &[x]).map(drop),
            (Index, [xs, _]) => self.element_at(xs, &args[1..]).map(drop),
            (Update, [xs, value, ..]) => self.same(self.element_at(xs, &args[2..])?, value),
            (ClampIdx(_), [Type::Scalar(scalar)]) if scalar.is_integer() => Ok(()),
            (ClampIdx(_), [other]) => Err(mismatch("an integer", other)),
            (Map(_), [f, xs]) => self.applied(f, &[array(xs)?.1]).map(drop),
            (Generate(n), [f]) => self.applied(f, &[&Type::Idx(n.clone())]).map(drop),
            (Reduce(grouping) | Scan(grouping), [f, z, xs]) => {
                if *grouping == Grouping::Free {
                    self.same(z, array(xs)?.1)?;
                }
                self.step(f, &[z, array(xs)?.1], z)
            }
            (Combine(_), [f, a, b]) => self.same(a, b).and(self.step(f, &[a, b], a)),
            (Iterate(_), [f, x]) => self.step(f, &[x], x),
            (While, [test, f, x]) => self.step(test, &[x], &Type::BOOL).and(self.step(f, &[x], x)),
            (ReduceByIndex, [f, dest, pairs]) => {
                let (element, pair) = (array(dest)?.1, array(pairs)?.1);
                let (index, value) = pair.as_tuple().ok_or_else(|| mismatch("a pair", pair))?;
                self.same(&Type::I64, index).and(self.step(f, &[element, value], element))
            }
            (Zip, [xs, ys]) => match self.facts.proves_eq(array(xs)?.0, array(ys)?.0) {
                true => Ok(()),
                false => Err(format!("{xs} and {ys} differ in length")),
            },
            (Reverse, [xs]) => array(xs).map(drop),
            (Concat, [xs, ys]) => self.same(array(xs)?.1, array(ys)?.1),
            (PadConst(..), [value, xs]) => self.same(array(xs)?.1, value),
            (AsScalar, [xs]) if !matches!(array(xs)?.1, Type::Vec(..)) => Err(mismatch("vectors", xs)),
            (Nest(schedules, layout), [f]) => self.nest(schedules.len(), layout, f),
            (Fold(..) | FoldAll(..), [z, f]) => match f.as_function() {
                Some((index @ Type::Idx(_), _)) => self.step(f, &[index, z], z),
                _ => Err(mismatch("a function of an index", f)),
            },
            (Window { .. }, _) if args[0].as_nat().is_none() => {
                Err(mismatch("an index expression", types[0]))
            }
            (Fragment(FragmentOp::Map), [f, source]) => {
                let element = source.leaves()[0].element.into();
                self.step(f, &[&element], &element)
            }
            (Fragment(FragmentOp::MultiplyAdd), [left, right, sum]) => {
                FragmentOp::check_product(left, right, sum, &self.facts)
            }
            (ToMem(_) | Stream | Prefetch, _) => types.iter().try_for_each(|ty| self.data(ty)),
            _ => Ok(()),
        }
    }

    /// Whether this cuts an array with a step that specialising made zero. The argument then no
    /// longer determines the number of rows, and the stored type does.
    fn has_empty_rows(&self, prim: &Prim, source: &Type, stored: &Type) -> bool {
        let (Prim::Split(size @ step) | Prim::Slide { size, step }) = prim else { return false };
        step.is(0) && stored.element(1).is_some_and(|row| row.equals(source, &self.facts)) && {
            source.as_array().is_some_and(|(length, _)| self.facts.proves_eq(length, size))
        }
    }

    fn nest(&self, loops: usize, layout: &Layout, f: &Type) -> Verdict {
        let source = nest_source(loops, f).ok_or_else(|| mismatch("a function of indices", f))?;
        self.data(&source)?;
        match layout.conditions(&source.shape()).iter().find(|gap| !self.facts.proves_nonnegative(gap)) {
            Some(gap) => Err(format!("the layout may not fit {source}: cannot prove 0 <= {gap}")),
            None => Ok(()),
        }
    }

    fn element_at<'a>(&self, xs: &'a Type, positions: &[Term]) -> Result<&'a Type, String> {
        positions.iter().try_fold(xs, |xs, position| {
            let (length, element) = array(xs)?;
            if position.as_nat().is_none() {
                self.same(&Type::Idx(length.clone()), position.ty())?;
            }
            Ok(element)
        })
    }

    /// Checks that `f` makes the data `result` of `arguments`.
    fn step(&self, f: &Type, arguments: &[&Type], result: &Type) -> Verdict {
        self.data(result).and(self.same(result, self.applied(f, arguments)?))
    }

    fn applied<'a>(&self, f: &'a Type, arguments: &[&Type]) -> Result<&'a Type, String> {
        arguments.iter().try_fold(f, |f, argument| {
            let (param, result) = f.as_function().ok_or_else(|| mismatch("a function", f))?;
            self.same(param, argument).map(|()| result)
        })
    }

    fn same(&self, expected: &Type, found: &Type) -> Verdict {
        if expected.equals(found, &self.facts) { Ok(()) } else { Err(mismatch(expected, found)) }
    }

    fn lookup(&self, symbol: &Symbol) -> Result<&'p Type, String> {
        let ty = match symbol.de_bruijn_index() {
            Some(index) => self.binders.iter().nth_back(index as usize).map(|(_, ty)| *ty),
            None => self.program.params.iter().find(|param| param.symbol == *symbol).map(|param| &param.ty),
        };
        ty.ok_or_else(|| format!("variable `{symbol}` is not in scope"))
    }

    fn index_expression(&self, value: &Nat) -> Verdict {
        each_var(value, |symbol| match self.program.sizes.contains(symbol) {
            true => Ok(()),
            false => match self.lookup(symbol)? {
                Type::Idx(_) => Ok(()),
                ty => Err(format!("the index expression {value} mentions `{symbol}` of type {ty}")),
            },
        })
    }

    fn size(&self, size: &Nat) -> Verdict {
        each_var(size, |symbol| match self.program.sizes.contains(symbol) {
            true => Ok(()),
            false => Err(format!("the size {size} mentions `{symbol}`, which is no size of the program")),
        })
    }

    fn data(&self, ty: &Type) -> Verdict {
        if ty.is_data() { self.ty(ty) } else { Err(mismatch("data", ty)) }
    }

    fn ty(&self, ty: &Type) -> Verdict {
        match ty {
            Type::Scalar(_) => Ok(()),
            Type::Idx(n) => self.size(n),
            Type::Array(n, element) => self.size(n).and(self.data(element)),
            Type::Vec(n, element) if element.as_scalar().is_some() => self.size(n),
            Type::Vec(_, element) => Err(mismatch("scalar lanes", element)),
            Type::Fragment(_, tile) if crate::fragment::is_tile(tile) => self.ty(tile),
            Type::Fragment(_, tile) => Err(mismatch("a matrix of numbers", tile)),
            Type::Tuple(first, second) => self.data(first).and(self.data(second)),
            Type::Function(from, to) => self.ty(from).and(self.ty(to)),
            Type::Var(symbol) => Err(format!("the type variable `{symbol}` has no value")),
        }
    }
}

fn each_var(value: &Nat, check: impl Fn(&Symbol) -> Verdict) -> Verdict {
    let mut verdict = Ok(());
    value.for_each_atom(&mut |atom| {
        if let (Atom::Var(symbol), Ok(())) = (atom, &verdict) {
            verdict = check(symbol);
        }
    });
    verdict
}

fn array(ty: &Type) -> Result<(&Nat, &Type), String> {
    ty.as_array().ok_or_else(|| mismatch("an array", ty))
}

fn mismatch(expected: impl std::fmt::Display, found: &Type) -> String {
    format!("expected {expected}, found {found}")
}
