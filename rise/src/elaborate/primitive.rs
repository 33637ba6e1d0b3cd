//! Applies primitives, whose function arguments become literal functions.

use super::{Elaborated, Elaborator, Env, Tree, Value};
use crate::checked::{Code, Primitive, Static};
use crate::infer::{Class, Ty};
use crate::need::{Need, Test};
use crate::syntax::Number;
use crate::{Diagnostic, Facts, FragmentOp, Nat, Op, Prim, ScalarType, Span, Term, Type, Var, limits};

/// The primitive applied to `args`. Only a type that inference could not see is refused here.
pub fn build(prim: Prim, args: Vec<Tree>, span: &Span) -> Elaborated<Tree> {
    let (first, may_double) = (args[0].ty().clone(), matches!(prim, Prim::Pair | Prim::Zip));
    let refusal = || Diagnostic::new(format!("this does not take a value of type `{first}`")).at(span);
    let tree = Tree::prim(prim, args).ok_or_else(refusal)?;
    if may_double && !fits(tree.ty(), &mut { limits::TYPE_NODES }) {
        return Err(limits::type_too_large(span));
    }
    match tree.ty().as_array() {
        Some((length, _)) if limits::bounded(length.clone()).is_none() => Err(limits::size_too_large(span)),
        _ => Ok(tree),
    }
}

fn fits(ty: &Type, room: &mut usize) -> bool {
    *room = room.saturating_sub(1);
    *room > 0
        && ty.as_array().is_none_or(|(_, element)| fits(element, room))
        && ty.as_tuple().is_none_or(|(a, b)| fits(a, room) && fits(b, room))
}

impl<'a> Elaborator<'a> {
    pub(super) fn primitive(
        &mut self,
        primitive: &Primitive,
        args: &'a [Code],
        env: &Env<'a>,
        span: &Span,
    ) -> Elaborated<Tree> {
        let is_index_literal = |arg: &Code| match arg {
            Code::Number(_, ty, _) => matches!(env.ty(ty, span), Ok(Ty::Idx(_))),
            _ => false,
        };
        if let Primitive::Core(Prim::Op(op)) = primitive
            && op.is_comparison()
            && args.iter().any(is_index_literal)
        {
            return self.index_comparison(*op, args, env, span);
        }
        let args = args.iter().map(|arg| self.eval(arg, env)).collect::<Elaborated<Vec<_>>>()?;
        let (place, mut loops) = (env.place(span), Vec::new());
        let prim = match primitive {
            Primitive::Core(Prim::Table(table)) => return Ok(Tree::leaf(table.clone().term())),
            Primitive::Core(prim) => sized(prim, env, span)?,
            Primitive::Loops(prim, extents) => {
                loops = extents.iter().map(|n| env.size(n, span)).collect::<Elaborated<_>>()?;
                for extent in &loops {
                    self.require(&Need::not_negative("the extent of the loop", extent), place)?;
                }
                sized(prim, env, span)?
            }
            Primitive::FromIndex(ty) if matches!(env.ty(ty, span)?, Ty::Idx(_)) => {
                return Ok(args[0].clone().into_tree());
            }
            Primitive::Cast(ty) | Primitive::FromIndex(ty) => {
                Prim::Op(Op::Cast(scalar(&env.ty(ty, span)?, place)?))
            }
            Primitive::Bitcast(ty) => Prim::Op(Op::Bitcast(scalar(&env.ty(ty, span)?, place)?)),
            Primitive::ToMemIn(space) => match env.argument(space, span)? {
                Static::Space(space) => Prim::ToMem(space),
                _ => unreachable!("inference found an address space"),
            },
        };
        let data: Vec<Tree> = args.iter().filter_map(Value::as_data).cloned().collect();
        self.check_arguments(&prim, &data, place)?;
        let types = prim.parameter_types(&data.iter().map(Tree::ty).collect::<Vec<_>>());
        let types: Vec<Type> =
            loops.iter().cloned().map(Type::Idx).chain(types.into_iter().flatten()).collect();
        loops.extend(match (&prim, data.last().and_then(|xs| xs.ty().as_array())) {
            (Prim::Generate(n) | Prim::Iterate(n), _) => Some(n.clone()),
            (Prim::Map(_) | Prim::Reduce(_) | Prim::Scan(_) | Prim::ReduceByIndex, Some((n, _))) => {
                Some(n.clone())
            }
            _ => None,
        });
        let outer = self.extents.len();
        self.extents.extend(loops);
        let args = args.into_iter().map(|arg| match arg.as_data() {
            Some(tree) => Ok(tree.clone()),
            None => self.reify(arg, &types, env, place),
        });
        let args = args.collect::<Elaborated<_>>()?;
        self.extents.truncate(outer);
        build(prim, args, place)
    }

    /// `i < 5`, where `i` turned out to be an index only later. Nothing asks that 5 be a valid index.
    fn index_comparison(&mut self, op: Op, args: &'a [Code], env: &Env<'a>, span: &Span) -> Elaborated<Tree> {
        let (place, mut numbers) = (env.place(span), Vec::new());
        for arg in args {
            numbers.push(match arg {
                Code::Number(number, _, span) => self.number(number, &Ty::I64, env, span)?,
                _ => {
                    build(Prim::Op(Op::Cast(ScalarType::I64)), vec![self.eval(arg, env)?.into_tree()], place)?
                }
            });
        }
        build(Prim::Op(op), numbers, place)
    }

    /// A literal function with parameters of these types that does what `function` does.
    fn reify(
        &mut self,
        function: Value<'a>,
        types: &[Type],
        site: &Env<'a>,
        span: &Span,
    ) -> Elaborated<Tree> {
        if self.loops == limits::LOOP_DEPTH {
            return Err(limits::loops_too_deep(span));
        }
        self.loops += 1;
        let mut params = Vec::new();
        let body = self.enclosed(|this| {
            types.iter().try_fold(function, |function, ty| {
                let (label, written) = match &function {
                    Value::Closure(f)
                        if f.anonymous || f.env.def.in_prelude || f.param.name().starts_with('_') =>
                    {
                        (site.anonymous_label(f.param.name()), this.written_type(f.param, &f.env))
                    }
                    Value::Closure(f) => (f.env.label(f.param.name()), this.written_type(f.param, &f.env)),
                    _ => (site.anonymous_label("x"), None),
                };
                let param = Var::fresh(label, written.unwrap_or_else(|| ty.clone()));
                params.push(param.clone());
                this.apply(function, Value::Term(Tree::leaf(param.term())), span)
            })
        })?;
        self.loops -= 1;
        Ok(params.into_iter().rfold(body.into_tree(), |body, param| Tree::lambda(param, body)))
    }

    fn check_arguments(&mut self, prim: &Prim, data: &[Tree], span: &Span) -> Elaborated<()> {
        match (prim, data) {
            (Prim::ClampIdx(n), [value]) if !value.is_index_expression() => {
                self.require_element("`clampIdx`", n, &1.into(), span)
            }
            (Prim::PadClamp(l, r), [xs]) => xs
                .ty()
                .as_array()
                .into_iter()
                .try_for_each(|(length, _)| self.require_element("`padClamp`", length, &(l + r), span)),
            (Prim::Fragment(FragmentOp::MultiplyAdd), [left, right, sum]) => {
                FragmentOp::check_product(left.ty(), right.ty(), sum.ty(), &Facts::default())
                    .map_err(|cause| Diagnostic::new(cause).at(span))
            }
            (Prim::Window { .. }, [first, _]) if !first.is_index_expression() => {
                Err(Diagnostic::new("the first row of a window is an index expression such as `#i`").at(span))
            }
            _ => Ok(()),
        }
    }

    /// Requires that `length` is not zero, unless `copies` or the extent of an enclosing loop is.
    fn require_element(&mut self, subject: &str, length: &Nat, copies: &Nat, span: &Span) -> Elaborated<()> {
        let mut counts: Vec<&Nat> = self.extents.iter().chain([copies]).collect();
        counts.retain(|count| Need::new("", "", 1, Test::AtMost, count).decide() != Some(true));
        counts.sort();
        counts.dedup();
        let needed = match counts.iter().any(|count| count.is(0)) {
            true => 0.into(),
            false => counts.into_iter().fold(Nat::from(1), |least, count| least.least(count)),
        };
        self.require(
            &Need::new(subject, "needs an array that is not empty", needed, Test::AtMost, length),
            span,
        )
    }

    pub(super) fn number(&mut self, number: &Number, ty: &Ty, env: &Env, span: &Span) -> Elaborated<Tree> {
        let (ty, span) = (env.ty(ty, span)?, env.place(span));
        let refusal = || Class::Literal(number.clone()).refusal(&ty, span);
        let literal =
            |ty: &Ty| Ok(Tree::leaf(Term::literal(number.at(scalar(ty, span)?).ok_or_else(refusal)?)));
        match &ty {
            Ty::Vec(lanes, lane) => build(Prim::VectorFromScalar(lanes.clone()), vec![literal(lane)?], span),
            Ty::Idx(n) => {
                let index = Nat::from(number.at(ScalarType::I64).ok_or_else(refusal)?.to_integer() as i64);
                Need::in_range(&index, n).iter().try_for_each(|need| self.require(need, span))?;
                build(Prim::ClampIdx(n.clone()), vec![Tree::leaf(Term::nat(index))], span)
            }
            _ => literal(&ty),
        }
    }
}

impl Value<'_> {
    fn as_data(&self) -> Option<&Tree> {
        if let Value::Term(tree) = self { Some(tree).filter(|tree| tree.ty().is_data()) } else { None }
    }
}

/// The primitive with the values of its sizes.
fn sized(prim: &Prim, env: &Env, span: &Span) -> Elaborated<Prim> {
    let failure = std::cell::Cell::new(None);
    let prim = prim.map_sizes(&|size| {
        env.size(size, span).unwrap_or_else(|error| {
            failure.set(Some(error));
            size.clone()
        })
    });
    failure.take().map_or(Ok(prim), Err)
}

fn scalar(ty: &Ty, span: &Span) -> Elaborated<ScalarType> {
    match ty {
        Ty::Scalar(scalar) => Ok(*scalar),
        Ty::Var(_) => Err(Diagnostic::new(format!("this needs one scalar type, but `{ty}` stands for any"))
            .at(span)
            .help("annotate a parameter with a type such as `f32`")),
        _ => Err(Class::Scalar.refusal(ty, span)),
    }
}
