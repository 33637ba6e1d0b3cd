//! The built-in names and their types.
//!
//! The result sizes are written as functions of the arguments' sizes, as in the core, so that a
//! size condition never has to be solved for: it is only required.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{Checked, Checker, Class, Kind, Requirement, Ty, fragments};
use crate::checked::{Code, Pattern, Primitive, Static};
use crate::need::{Need, Test};
use crate::{AddressSpace, Dot, Grouping, Laws, Mode, Nat, Op, Prim, Reuse, ScalarType, Span, Symbol};

#[derive(Clone, Copy, PartialEq)]
pub enum Builtin {
    Op(Op),
    /// A function whose type [`Checker::signature`] gives.
    Function(&'static str),
    /// `nest`, `update` and the folds, some of whose arguments are not expressions.
    Special(&'static str),
    /// `inf` and `nan`
    Float,
    Scalar(ScalarType),
    Space(AddressSpace),
}

const FUNCTIONS: &str = "map generate reduce reduceSeq scan scanSeq iterate while reduceByIndex zip unzip fst \
    snd split join transpose reverse take drop concat slide padClamp padConst cast bitcast clampIdx \
    fromIndex toMem toMemIn asVector asScalar vectorFromScalar circularBuffer rotateValues stream prefetch \
    associative associativeCommutative";
const SPECIAL_FORMS: &str = "nest fold foldSeq foldAll foldAllSeq fromBase64 update loadFragment";

static BUILTINS: LazyLock<HashMap<String, Builtin>> = LazyLock::new(|| {
    let others = AddressSpace::ALL
        .map(|space| (space.name(), Builtin::Space(space)))
        .into_iter()
        .chain([("inf", Builtin::Float), ("nan", Builtin::Float)])
        .chain(FUNCTIONS.split(' ').chain(fragments::FUNCTIONS).map(|name| (name, Builtin::Function(name))))
        .chain(Mode::all().map(|mode| (mode.map_name(), Builtin::Function(mode.map_name()))))
        .chain(SPECIAL_FORMS.split(' ').map(|name| (name, Builtin::Special(name))));
    let ops = Op::PLAIN.into_iter().chain(Dot::ALL.map(Op::Dot)).map(|op| (op.name(), Builtin::Op(op)));
    let scalars = ScalarType::ALL.map(|scalar| (scalar.to_string(), Builtin::Scalar(scalar)));
    others.map(|(name, builtin)| (name.into(), builtin)).chain(ops).chain(scalars).collect()
});

pub fn named(name: &str) -> Option<Builtin> {
    BUILTINS.get(name.trim_start_matches(crate::syntax::UNSHADOWED)).copied()
}

pub fn names() -> Vec<String> {
    BUILTINS.keys().cloned().collect()
}

pub fn is_builtin(name: &str) -> bool {
    BUILTINS.contains_key(name)
}

pub struct Signature {
    pub primitive: Primitive,
    /// The leading size, type and address space parameters.
    pub statics: Vec<(Symbol, Kind)>,
    pub params: Vec<Ty>,
    pub result: Ty,
    pub requirements: Vec<Requirement>,
}

impl Checker<'_> {
    /// The primitive as a curried function, and its type.
    pub(super) fn curried(&mut self, signature: Signature, span: &Span) -> Checked<(Code, Ty)> {
        let Signature { primitive, statics, params, result, mut requirements } = signature;
        let vars: Vec<Symbol> = params.iter().map(|_| Symbol::fresh("_x")).collect();
        let call =
            Code::Primitive(primitive.into(), vars.iter().cloned().map(Code::Var).collect(), span.clone());
        let mut code = requirements.iter().rfold(call, |code, requirement| match requirement {
            Requirement::Size(need) => Code::Require(need.clone().into(), span.clone(), code.into()),
            _ => code,
        });
        code = vars.into_iter().rfold(code, |body, var| Code::Lambda(Pattern::Name(var, None), body.into()));
        let mut ty = Ty::function(&params, &result);
        for (symbol, kind) in statics.into_iter().rev() {
            ty = Ty::dependent(&symbol, kind, std::mem::take(&mut requirements), ty);
            code = Code::Lambda(Pattern::Static(symbol), code.into());
        }
        requirements.into_iter().try_for_each(|requirement| self.require(requirement, span))?;
        Ok((code, ty))
    }

    pub(super) fn operation(&mut self, op: Op) -> Signature {
        if let Op::Dot(dot) = op {
            let (params, result) = (vec![Ty::Scalar(ScalarType::U32); 2], Ty::Scalar(dot.result()));
            let primitive = Primitive::Core(Prim::Op(op));
            return Signature { primitive, statics: Vec::new(), params, result, requirements: Vec::new() };
        }
        let operand = self.data_type();
        let mut requirements = vec![Requirement::Class(Class::Operand(op), operand.clone())];
        let mut result = operand.clone();
        if op.is_comparison() {
            result = self.data_type();
            requirements.push(lanewise(&operand, &Ty::BOOL, &result));
        }
        let (primitive, params) = (Primitive::Core(Prim::Op(op)), vec![operand; op.arity()]);
        Signature { primitive, statics: Vec::new(), params, result, requirements }
    }

    pub(super) fn signature(&mut self, name: &str) -> Signature {
        if fragments::FUNCTIONS.contains(&name) {
            return self.fragment_signature(name, crate::Role::Accumulator);
        }
        let (s, t, m, n) = (self.data_type(), self.data_type(), self.any_size(), self.any_size());
        let statics: Vec<(Symbol, Kind)> =
            static_params(name).iter().map(|(label, kind)| (Symbol::fresh(*label), *kind)).collect();
        let given = |position: usize| statics.get(position).map_or(0.into(), |(symbol, _)| Nat::var(symbol));
        let (k, l) = (given(0), given(1));
        let (xs, mut requirements) = (Ty::array(&n, &t), size_needs(name, &n, &k, &l));
        let mut class = |class, ty: &Ty| requirements.push(Requirement::Class(class, ty.clone()));
        let function = |params: &[&Ty], result| {
            Ty::function(&params.iter().copied().cloned().collect::<Vec<_>>(), result)
        };
        let (array, pair, core) = (|n: &Nat, t: &Ty| Ty::array(n, t), Ty::tuple(&s, &t), Primitive::Core);
        let vector = |lanes: &Nat| Ty::Vec(lanes.clone(), t.clone().into());
        let (primitive, params, result) = match name {
            _ if name.starts_with("map") => {
                let mode = Mode::all().find(|mode| mode.map_name() == name);
                (core(Prim::Map(mode)), vec![function(&[&t], &s), xs], array(&n, &s))
            }
            "generate" => {
                (core(Prim::Generate(k.clone())), vec![function(&[&Ty::Idx(k.clone())], &t)], array(&k, &t))
            }
            "reduce" | "reduceSeq" | "scan" | "scanSeq" => {
                let (grouping, acc) =
                    if name.ends_with("Seq") { (Grouping::Left, s) } else { (Grouping::Free, t.clone()) };
                let params = vec![function(&[&acc, &t], &acc), acc.clone(), xs];
                match name.starts_with("scan") {
                    true => (core(Prim::Scan(grouping)), params, array(&n, &acc)),
                    false => (core(Prim::Reduce(grouping)), params, acc),
                }
            }
            "iterate" => (core(Prim::Iterate(k)), vec![function(&[&t], &t), t.clone()], t),
            "while" => {
                (core(Prim::While), vec![function(&[&t], &Ty::BOOL), function(&[&t], &t), t.clone()], t)
            }
            "reduceByIndex" => {
                let pairs = array(&m, &Ty::tuple(&Ty::I64, &s));
                (core(Prim::ReduceByIndex), vec![function(&[&t, &s], &t), xs.clone(), pairs], xs)
            }
            "associative" | "associativeCommutative" => {
                let laws =
                    if name == "associative" { Laws::Associative } else { Laws::AssociativeCommutative };
                (core(Prim::Combine(laws)), vec![function(&[&t, &t], &t), t.clone(), t.clone()], t)
            }
            "zip" => (core(Prim::Zip), vec![array(&n, &s), xs], array(&n, &pair)),
            "unzip" => (core(Prim::Unzip), vec![array(&n, &pair)], Ty::tuple(&array(&n, &s), &xs)),
            "fst" => (core(Prim::Fst), vec![pair], s),
            "snd" => (core(Prim::Snd), vec![pair], t),
            "split" => (core(Prim::Split(k.clone())), vec![xs], array(&(&n / &k), &array(&k, &t))),
            "join" => (core(Prim::Join), vec![array(&m, &xs)], array(&(&m * &n), &t)),
            "transpose" => (core(Prim::Transpose), vec![array(&m, &xs)], array(&n, &array(&m, &t))),
            "reverse" => (core(Prim::Reverse), vec![xs.clone()], xs),
            "take" => (core(Prim::Take(k.clone())), vec![xs], array(&k, &t)),
            "drop" => (core(Prim::Drop(k.clone())), vec![xs], array(&(&n - &k), &t)),
            "concat" => (core(Prim::Concat), vec![array(&m, &t), xs], array(&(&m + &n), &t)),
            "slide" => {
                let windows = array(&((&n - &k + &l) / &l), &array(&k, &t));
                (core(Prim::Slide { size: k, step: l }), vec![xs], windows)
            }
            "padClamp" => (core(Prim::PadClamp(k.clone(), l.clone())), vec![xs], array(&(&n + k + l), &t)),
            "padConst" => {
                (core(Prim::PadConst(k.clone(), l.clone())), vec![t.clone(), xs], array(&(&n + k + l), &t))
            }
            "cast" | "bitcast" => {
                let to = Ty::Var(statics[0].0.clone());
                class(Class::Scalar, &to);
                class(if name == "cast" { Class::Castable } else { Class::BitcastTo(to.clone()) }, &s);
                requirements.push(lanewise(&s, &to, &t));
                (if name == "cast" { Primitive::Cast(to) } else { Primitive::Bitcast(to) }, vec![s], t)
            }
            "clampIdx" => {
                class(Class::Integer, &t);
                (core(Prim::ClampIdx(k.clone())), vec![t], Ty::Idx(k))
            }
            "fromIndex" => {
                class(Class::HoldsIndex(n.clone()), &t);
                (Primitive::FromIndex(t.clone()), vec![Ty::Idx(n)], t)
            }
            "toMem" => (core(Prim::ToMem(None)), vec![t.clone()], t),
            "toMemIn" => (Primitive::ToMemIn(Static::SpaceVar(statics[0].0.clone())), vec![t.clone()], t),
            "asVector" => {
                class(Class::Scalar, &t);
                (core(Prim::AsVector(k.clone())), vec![xs], array(&(&n / &k), &vector(&k)))
            }
            "asScalar" => (core(Prim::AsScalar), vec![array(&m, &vector(&n))], array(&(&m * &n), &t)),
            "vectorFromScalar" => {
                class(Class::Scalar, &t);
                (core(Prim::VectorFromScalar(k.clone())), vec![t.clone()], vector(&k))
            }
            "circularBuffer" | "rotateValues" => {
                let reuse = if name == "circularBuffer" { Reuse::Circular } else { Reuse::Rotate };
                (core(Prim::Window { slots: k.clone(), reuse }), vec![Ty::I64, xs], array(&k, &t))
            }
            "stream" => (core(Prim::Stream), vec![t.clone()], t),
            "prefetch" => (core(Prim::Prefetch), vec![s, t.clone()], t),
            _ => unreachable!("`{name}` is not among the functions"),
        };
        Signature { primitive, statics, params, result, requirements }
    }
}

fn static_params(name: &str) -> &'static [(&'static str, Kind)] {
    match name {
        "generate" | "iterate" | "split" | "take" | "drop" | "clampIdx" => &[("k", Kind::Size)],
        "asVector" | "vectorFromScalar" => &[("lanes", Kind::Size)],
        "circularBuffer" | "rotateValues" => &[("slots", Kind::Size)],
        "slide" => &[("size", Kind::Size), ("step", Kind::Size)],
        "padClamp" | "padConst" => &[("l", Kind::Size), ("r", Kind::Size)],
        "cast" | "bitcast" => &[("t", Kind::Data)],
        "toMemIn" => &[("space", Kind::Space)],
        _ => &[],
    }
}

/// What the primitive asks of an array of length `n` and of its own sizes `k` and `l`.
fn size_needs(name: &str, n: &Nat, k: &Nat, l: &Nat) -> Vec<Requirement> {
    let need =
        |demand, left: Nat, test, right: &Nat| Need::new(&format!("`{name}`"), demand, left, test, right);
    let needs = match name {
        "split" | "asVector" => vec![
            need("needs a row length of at least 1", 1.into(), Test::AtMost, k),
            need("must fit exactly", n.clone(), Test::MultipleOf, k)
                .advising("`take` whole rows first, or fill the last one with `padConst` or `padClamp`"),
        ],
        "slide" => vec![
            need("needs a step of at least 1", 1.into(), Test::AtMost, l),
            need("needs at least `size - step` elements", k - l, Test::AtMost, n)
                .advising("`padConst` and `padClamp` make an array longer"),
            need("must fit exactly", n - k + l, Test::MultipleOf, l).advising(
                "the steps must cover `length - size + step` elements: `take` fewer, or add some with `padClamp`",
            ),
        ],
        "take" | "drop" => vec![need("must stay within its array", k.clone(), Test::AtMost, n)],
        _ => Vec::new(),
    };
    needs.into_iter().map(Requirement::Size).collect()
}

fn lanewise(operand: &Ty, scalar: &Ty, result: &Ty) -> Requirement {
    Requirement::Lanewise { operand: operand.clone(), scalar: scalar.clone(), result: result.clone() }
}
