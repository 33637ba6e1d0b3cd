//! Random arrays: maps, chains of views, stencils and products.

use super::generator::Generator;
use super::terms::{first, second};
use crate::{Grouping, Mode, Nat, Op, Prim, Scalar, Table, Term, Type};

impl Generator {
    /// An array of any type, seen through a few views.
    pub fn any_array(&mut self) -> Term {
        let xs = match self.variable(|ty| matches!(ty, Type::Array(..))) {
            Some(xs) if self.affords(&xs.ty) && self.chance(0.6) => xs.term(),
            _ => {
                let ty = Type::array(self.length(), self.data_type(2));
                self.term(&ty)
            }
        };
        self.views(xs)
    }

    pub fn map(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty)?;
        let xs = self.array_of_length(length);
        Some(self.map_over(xs, length, |g, x| g.term_from(&x, element)))
    }

    /// `map(fun(x => body(x)), xs)`, where `xs` has this `length`.
    pub fn map_over(&mut self, xs: Term, length: &Nat, body: impl FnOnce(&mut Self, Term) -> Term) -> Term {
        let element = xs.ty().element(1).expect("only arrays are mapped").clone();
        self.scoped(|g| {
            let has_mode = g.options.low_level && g.chance(0.3);
            let mode = has_mode.then(|| g.enter_mode(length, false));
            Term::prim(Prim::Map(mode), [g.lambda(&element, length, body), xs])
        })
    }

    pub fn generate(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty)?;
        let index = Type::Idx(length.clone());
        Some(self.scoped(|g| match g.options.low_level && g.chance(0.3) {
            true => {
                let indices =
                    Term::prim(Prim::Generate(length.clone()), [g.lambda(&index, length, |_, i| i)]);
                let mode = g.enter_mode(length, element.as_scalar().is_some());
                let body = g.lambda(&index, length, |g, i| g.term_from(&i, element));
                Term::prim(Prim::Map(Some(mode)), [body, indices])
            }
            false => {
                Term::prim(Prim::Generate(length.clone()), [g.lambda(&index, length, |g, _| g.term(element))])
            }
        }))
    }

    /// A `mapVec` over each chunk of an array that is extended to whole chunks.
    pub fn vector_map(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty).filter(|(_, element)| element.as_scalar().is_some())?;
        let (lanes, source) = (Nat::from(self.pick(&[2, 3, 4, 8, 16])), Type::from(self.scalar_type()));
        let (xs, count) = (self.term(&Type::array(length, source.clone())), length.div_ceil(&lanes));
        let chunks = Term::prim(Prim::Split(lanes.clone()), [self.resized(xs, &(&count * &lanes))]);
        let chunks = self.map_over(chunks, &count, |g, chunk| {
            g.place.in_vector = true;
            let f = g.lambda(&source, &lanes, |g, x| g.term_from(&x, element));
            Term::prim(Prim::Map(Some(Mode::Vector)), [f, chunk])
        });
        Some(self.resized(Term::prim(Prim::Join, [chunks]), length))
    }

    pub fn listed(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty)?;
        let count = length.as_constant().filter(|count| (1..=5).contains(count))?;
        let listed =
            self.deeper(|g| Term::prim(Prim::Array, (0..count).map(|_| g.term(element)).collect::<Vec<_>>()));
        let Some(scalar) = element.as_scalar().filter(|_| count != 3) else { return Some(listed) };
        let values: Vec<_> = (0..count).rev().map(|i| Scalar::from_integer(scalar, i.into())).collect();
        Some(Table::of_scalars(scalar, vec![values.len()], &values).term())
    }

    /// A `zip` or an `unzip`.
    pub fn zipped(&mut self, ty: &Type) -> Option<Term> {
        if let Some((xs, ys)) = ty.as_tuple() {
            let ((length, x), (other_length, y)) = (parts(xs)?, parts(ys)?);
            let pairs = Type::array(length, Type::tuple(x.clone(), y.clone()));
            return (length == other_length).then(|| Term::prim(Prim::Unzip, [self.term(&pairs)]));
        }
        let (length, pair) = parts(ty)?;
        let (x, y) = pair.as_tuple()?;
        Some(Term::prim(Prim::Zip, [x, y].map(|half| self.term(&Type::array(length, half.clone())))))
    }

    /// A view of another array.
    pub fn rearranged(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty)?;
        let (view, source) = match (self.below(4), parts(element)) {
            (0, _) => (Prim::Reverse, ty.clone()),
            (1, Some((width, x))) => {
                (Prim::Transpose, Type::arrays(&[width.clone(), length.clone()], x.clone()))
            }
            (2, Some((width, x))) if self.at_most(1, width) => {
                (Prim::Split(width.clone()), Type::array(length * width, x.clone()))
            }
            _ => {
                let source = Type::array(self.length(), element.clone());
                let xs = self.term(&source);
                return Some(self.resized(xs, length));
            }
        };
        Some(Term::prim(view, [self.term(&source)]))
    }

    /// A reduction over each window of a padded array.
    pub fn stencil(&mut self, ty: &Type) -> Option<Term> {
        let (length, element) = parts(ty)?;
        let (left, right) = (self.pick(&[0, 1, 1, 2]), self.pick(&[1, 1, 2]));
        let xs = self.term(ty);
        let padded = self.padded(xs, left.into(), right.into());
        let windows = Term::prim(Prim::Slide { size: (left + right + 1).into(), step: 1.into() }, [padded]);
        Some(self.map_over(windows, length, |g, window| g.total(window, element)))
    }

    /// A matrix product, with any operator for the sum.
    pub fn product(&mut self, ty: &Type) -> Option<Term> {
        let (rows, row) = parts(ty)?;
        let (columns, element) = parts(row)?;
        element.as_scalar().filter(|scalar| Op::Mul.result_type(*scalar).is_some())?;
        let inner = self.length();
        let a = self.term(&Type::arrays(&[rows.clone(), inner.clone()], element.clone()));
        let b = self.term(&Type::arrays(&[inner.clone(), columns.clone()], element.clone()));
        Some(self.bind(b, |g, b| {
            g.map_over(a, rows, |g, row| {
                g.map_over(Term::prim(Prim::Transpose, [b]), columns, |g, column| {
                    let pairs = Term::prim(Prim::Zip, [row, column]);
                    let products =
                        g.map_over(pairs, &inner, |_, p| Term::op(Op::Mul, [first(&p), second(&p)]));
                    g.total(products, element)
                })
            })
        }))
    }

    pub fn array_of_length(&mut self, length: &Nat) -> Term {
        if self.chance(0.4) {
            let xs = self.any_array();
            return self.resized(xs, length);
        }
        let ty = Type::array(length, self.data_type(1));
        self.term(&ty)
    }

    fn total(&mut self, xs: Term, element: &Type) -> Term {
        let f = self.lambda2((element, element), &length_of(&xs), Self::combine);
        Term::prim(Prim::Reduce(Grouping::Free), [f, self.leaf(element), xs])
    }

    fn views(&mut self, mut xs: Term) -> Term {
        for _ in 0..self.below(4) {
            if let Some(view) = (0..4).find_map(|_| self.view(&xs)).filter(|view| self.affords(view.ty())) {
                xs = view;
            }
        }
        xs
    }

    fn view(&mut self, xs: &Term) -> Option<Term> {
        let (length, element) = parts(xs.ty())?;
        let count = if self.chance(0.8) { self.pick(&[1, 2, 2, 3, 4]).into() } else { self.length() };
        let view = match (self.below(14), element) {
            (0 | 1, Type::Array(..)) => Prim::Join,
            (2 | 3, Type::Array(..)) => Prim::Transpose,
            (0..=6, Type::Vec(..)) => Prim::AsScalar,
            (0, Type::Scalar(_)) if self.options.low_level => {
                let lanes = Nat::from(self.pick(&[2, 4, 8]));
                let whole = self.resized(xs.clone(), &(length.div_ceil(&lanes) * &lanes));
                return Some(Term::prim(Prim::AsVector(lanes), [whole]));
            }
            (4 | 5, _) if self.at_most(1, &count) && self.divides(&count, length) => Prim::Split(count),
            (6 | 7, _) => {
                let step = Nat::from(self.pick(&[1, 1, 2, 3]));
                let span = length - &count + &step;
                let fits = self.at_most(1, &count) && self.at_most(0, &span) && self.divides(&step, &span);
                fits.then_some(Prim::Slide { size: count, step })?
            }
            (8, _) => Prim::Reverse,
            (9, _) if self.at_most(&count, length) => Prim::Take(count),
            (10, _) if self.at_most(&count, length) => Prim::Drop(count),
            (11, _) => {
                let right = self.pick(&[0, 1, 2]);
                return Some(self.padded(xs.clone(), count, right.into()));
            }
            (12, _) => {
                let other = Type::array(length, self.data_type(1));
                return Some(Term::prim(Prim::Zip, [xs.clone(), self.deeper(|g| g.term(&other))]));
            }
            (13, _) => {
                let more = self.deeper(|g| g.term(&Type::array(count, element.clone())));
                return Some(Term::prim(Prim::Concat, [xs.clone(), more]));
            }
            _ => return None,
        };
        Some(Term::prim(view, [xs.clone()]))
    }

    /// `xs`, cut or extended to `length`.
    fn resized(&mut self, xs: Term, length: &Nat) -> Term {
        let own = length_of(&xs);
        if own == *length {
            xs
        } else if self.at_most(length, &own) {
            Term::prim(self.pick(&[Prim::Take(length.clone()), Prim::Drop(own - length)]), [xs])
        } else {
            self.at_most(&own, length);
            match self.chance(0.5) {
                true => self.padded(xs, length - own, 0.into()),
                false => self.padded(xs, 0.into(), length - own),
            }
        }
    }

    fn padded(&mut self, xs: Term, left: Nat, right: Nat) -> Term {
        let (length, element) = parts(xs.ty()).expect("only arrays are padded");
        match self.chance(0.5) && self.at_most(1, length) {
            true => Term::prim(Prim::PadClamp(left, right), [xs]),
            false => Term::prim(Prim::PadConst(left, right), [self.leaf(element), xs]),
        }
    }
}

/// The length and element of an array that is no vector.
pub fn parts(ty: &Type) -> Option<(&Nat, &Type)> {
    if let Type::Array(length, element) = ty { Some((length, element)) } else { None }
}

pub fn length_of(xs: &Term) -> Nat {
    xs.ty().shape().swap_remove(0)
}
