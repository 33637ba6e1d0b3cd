//! Random terms of a given type: the choice of a form, and the forms that any type has.

use super::generator::Generator;
use crate::{AddressSpace, Nat, Op, Prim, Term, Type};

/// Draws a term of the given type, or declines if the type does not suit it.
type Form = fn(&mut Generator, &Type) -> Option<Term>;

/// Each form with its weight. These are all that a vector loop's body has.
const SCALAR_FORMS: [(usize, Form); 6] = [
    (30, Generator::operation),
    (20, Generator::pair),
    (10, Generator::index_value),
    (3, Generator::choice),
    (5, Generator::named),
    (3, Generator::read),
];

const HIGH_LEVEL_FORMS: [(usize, Form); 15] = [
    (3, Generator::element),
    (2, Generator::projection),
    (12, Generator::map),
    (6, Generator::generate),
    (4, Generator::listed),
    (10, Generator::zipped),
    (6, Generator::rearranged),
    (4, Generator::stencil),
    (8, Generator::product),
    (8, Generator::vector),
    (6, Generator::reduce),
    (4, Generator::scan),
    (3, Generator::iterate),
    (1, Generator::while_loop),
    (2, Generator::reduce_by_index),
];

const LOW_LEVEL_FORMS: [(usize, Form); 8] = [
    (3, Generator::vector_map),
    (7, Generator::nest),
    (3, Generator::tiled),
    (3, Generator::window),
    (4, Generator::fold),
    (2, Generator::fold_all),
    (2, Generator::updated),
    (3, Generator::hinted),
];

impl Generator {
    /// A term whose type is exactly `ty`.
    pub fn term(&mut self, ty: &Type) -> Term {
        if self.place.depth == 0 || !self.affords(ty) {
            return self.leaf(ty);
        }
        let mut forms = SCALAR_FORMS.to_vec();
        if !self.place.in_vector {
            forms.extend(HIGH_LEVEL_FORMS);
            forms.extend(LOW_LEVEL_FORMS.iter().filter(|_| self.options.low_level));
        }
        let lots: Vec<Form> = forms.into_iter().flat_map(|(weight, form)| vec![form; weight]).collect();
        self.deeper(|g| {
            loop {
                if let Some(term) = g.pick(&lots)(g, ty) {
                    return term;
                }
            }
        })
    }

    pub fn any_term(&mut self) -> Term {
        if self.place.in_vector {
            let ty = self.scalar_type();
            return self.term(&ty.into());
        }
        if self.chance(0.35) {
            let xs = self.any_array();
            let unzipped = Term::try_prim(Prim::Unzip, vec![xs.clone()]);
            return unzipped.filter(|_| self.chance(0.4)).unwrap_or(xs);
        }
        let ty = self.data_type(3);
        self.term(&ty)
    }

    /// Runs `draw` with one level fewer left.
    pub fn deeper<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|g| {
            g.place.depth = g.place.depth.saturating_sub(1);
            draw(g)
        })
    }

    /// A term of type `ty` that depends on `source`, if the types allow.
    pub fn term_from(&mut self, source: &Term, ty: &Type) -> Term {
        match self.part(source.clone(), ty) {
            Some(part) if self.chance(0.1) => part,
            Some(part) if self.chance(0.8) => {
                let other = self.term(ty);
                self.combine(part, other)
            }
            _ => self.term(ty),
        }
    }

    /// A term that depends on both `a` and `b`, which have the same type.
    pub fn combine(&mut self, a: Term, b: Term) -> Term {
        let ty = a.ty().clone();
        match &ty {
            Type::Scalar(_) | Type::Vec(..) => Term::op(self.combining_op(&ty), [a, b]),
            Type::Array(n, _) if self.affords(&ty) => {
                let pairs = Term::prim(Prim::Zip, [a, b]);
                self.map_over(pairs, n, |g, pair| g.combine(first(&pair), second(&pair)))
            }
            Type::Tuple(..) => self.bind(a, |g, a| {
                g.bind(b, |g, b| {
                    Term::prim(
                        Prim::Pair,
                        [g.combine(first(&a), first(&b)), g.combine(second(&a), second(&b))],
                    )
                })
            }),
            _ => Term::if_else(self.deeper(Self::test), a, b),
        }
    }

    /// A term that computes next to nothing: a part of a variable, a literal or a new parameter.
    pub fn leaf(&mut self, ty: &Type) -> Term {
        if let Some(term) = (0..3).find_map(|_| self.read(ty)).filter(|_| self.chance(0.85)) {
            return term;
        }
        match ty {
            Type::Scalar(scalar) if self.chance(0.6) => self.literal(*scalar),
            Type::Vec(lanes, element) if self.chance(0.6) => {
                Term::prim(Prim::VectorFromScalar(lanes.clone()), [self.leaf(element)])
            }
            _ => self.new_param(ty),
        }
    }

    fn read(&mut self, ty: &Type) -> Option<Term> {
        let var = self.variable(|_| true)?;
        self.part(var.term(), ty)
    }

    /// Projects, indexes and casts `whole` until it has type `ty`.
    fn part(&mut self, whole: Term, ty: &Type) -> Option<Term> {
        let part = match (whole.ty(), ty) {
            (own, _) if own == ty => return Some(whole),
            (Type::Scalar(_) | Type::Idx(_), Type::Scalar(to)) => Term::op(Op::Cast(*to), [whole]),
            (Type::Tuple(..), _) => Term::prim(self.pick(&[Prim::Fst, Prim::Snd]), [whole]),
            (Type::Array(n, _) | Type::Vec(n, _), _) => {
                let position = self.position(n)?;
                Term::prim(Prim::Index, [whole, position])
            }
            _ => return None,
        };
        self.part(part, ty)
    }

    /// A position below `length`, unless there is none.
    pub fn position(&mut self, length: &Nat) -> Option<Term> {
        let index_type = Type::Idx(length.clone());
        if let Some(i) = self.variable(|ty| *ty == index_type).filter(|_| self.chance(0.8)) {
            return Some(match self.below(8) {
                0..=3 => i.term(),
                4 => Term::nat(i.nat()),
                5 => Term::nat(length - 1 - i.nat()),
                6 => Term::nat((i.nat() + self.pick(&[-2, -1, 1, 2])).clamp_below(length)),
                _ => Term::nat((i.nat() + 1) % length),
            });
        }
        let literal = self.pick(&[0, 0, 1, 2]);
        self.at_most(1, length).then(|| match self.below(5) {
            0 => Term::nat(self.index_expression().clamp_below(length)),
            1 => Term::nat(self.index_expression() % length),
            2 if self.place.depth > 0 => self.deeper(|g| g.term(&index_type)),
            3 if self.at_most(literal + 1, length) => Term::nat(literal),
            _ => Term::nat(length - 1),
        })
    }

    /// An index expression with any value, a negative one too.
    pub fn index_expression(&mut self) -> Nat {
        let mut sum = Nat::from(self.pick(&[-2, -1, 0, 0, 1, 3]));
        for _ in 0..=self.below(2) {
            if let Some(i) = self.variable(|ty| matches!(ty, Type::Idx(_))) {
                sum = sum + i.nat() * self.pick(&[1, 1, 1, 2, 3, -1]);
            }
        }
        match self.below(8) {
            0 => sum / self.pick(&[2, 3]),
            1 => sum % self.pick(&[2, 3]),
            2 => sum + self.length(),
            _ => sum,
        }
    }

    fn index_value(&mut self, ty: &Type) -> Option<Term> {
        match ty {
            Type::Idx(n) if self.at_most(1, n) => {
                let integer = match self.scalar_type() {
                    scalar if scalar.is_integer() => self.term(&scalar.into()),
                    _ => Term::nat(self.index_expression()),
                };
                Some(Term::prim(Prim::ClampIdx(n.clone()), [integer]))
            }
            _ if *ty == Type::I64 => Some(Term::nat(self.index_expression())),
            _ if *ty == Type::BOOL => {
                let i = self.variable(|ty| matches!(ty, Type::Idx(_)))?;
                let j = self.variable(|ty| *ty == i.ty)?;
                Some(Term::op(self.pick(&[Op::Eq, Op::Ne, Op::Lt, Op::Ge]), [i.term(), j.term()]))
            }
            _ => None,
        }
    }

    fn pair(&mut self, ty: &Type) -> Option<Term> {
        let (a, b) = ty.as_tuple()?;
        Some(Term::prim(Prim::Pair, [self.term(a), self.term(b)]))
    }

    fn choice(&mut self, ty: &Type) -> Option<Term> {
        Some(Term::if_else(self.test(), self.term(ty), self.term(ty)))
    }

    fn named(&mut self, ty: &Type) -> Option<Term> {
        let value = if self.chance(0.4) { self.term(ty) } else { self.any_term() };
        Some(self.bind(value, |g, x| g.term_from(&x, ty)))
    }

    fn element(&mut self, ty: &Type) -> Option<Term> {
        let length = self.length();
        let position = self.position(&length)?;
        Some(Term::prim(Prim::Index, [self.term(&Type::array(length, ty.clone())), position]))
    }

    fn projection(&mut self, ty: &Type) -> Option<Term> {
        let other = self.data_type(1);
        Some(match self.chance(0.5) {
            true => first(&self.term(&Type::tuple(ty.clone(), other))),
            false => second(&self.term(&Type::tuple(other, ty.clone()))),
        })
    }

    fn hinted(&mut self, ty: &Type) -> Option<Term> {
        let is_small = |length: Nat| length.as_constant().is_some_and(|count| count <= 64);
        let hint = match self.below(6) {
            0 => {
                let array = Type::array(self.length(), self.scalar_type().into());
                let element = self.leaf(&array).at(&[self.index_expression()]);
                return Some(Term::prim(Prim::Prefetch, [element, self.term(ty)]));
            }
            1 => Prim::Stream,
            2 => Prim::ToMem(Some(AddressSpace::Global)),
            3 | 4 if ty.leaves().iter().all(|leaf| is_small(leaf.length())) => {
                Prim::ToMem(Some(self.pick(&[AddressSpace::Local, AddressSpace::Private])))
            }
            _ => Prim::ToMem(None),
        };
        Some(Term::prim(hint, [self.term(ty)]))
    }
}

pub fn first(pair: &Term) -> Term {
    Term::prim(Prim::Fst, [pair.clone()])
}

pub fn second(pair: &Term) -> Term {
    Term::prim(Prim::Snd, [pair.clone()])
}
