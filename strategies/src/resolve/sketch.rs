//! From sketch expressions to sketches. A named sketch sees those before it, and takes its arguments
//! by name, as a strategy does.

use rewrite::egraph::{LoopSketch, SizeSketch, Sketch, TypeSketch, primitives};
use rise::{Diagnostic, Mode, ScalarType, Span, StrategyForm};

use super::{Closure, Resolved, Resolver};

/// The names of loops, each with whether it is a fold, and its mode.
const LOOPS: [(&str, bool, Option<Mode>); 6] = [
    ("for", false, None),
    ("parallelFor", false, Some(Mode::Parallel)),
    ("vectorFor", false, Some(Mode::Vector)),
    ("unrolledFor", false, Some(Mode::Unrolled)),
    ("fold", true, None),
    ("unrolledFold", true, Some(Mode::Unrolled)),
];

/// Where the sizes of the program are named.
type Uses = Vec<Span>;

impl<'d> Resolver<'d> {
    pub fn check_sketches(&self) -> Resolved<()> {
        let mut plain = self.sketches.iter().enumerate().filter(|(_, sketch)| sketch.params.is_empty());
        plain
            .try_for_each(|(position, _)| self.named_sketch(position, Vec::new(), &mut Uses::new()).map(drop))
    }

    pub(super) fn sketch(&self, closure: &Closure<'d>, uses: &mut Uses) -> Resolved<Sketch> {
        let closure = self.expansion.step(closure)?;
        let (name, args) = match &closure.expr.form {
            StrategyForm::Either(a, b) => {
                let both = [self.sketch(&closure.part(a), uses)?, self.sketch(&closure.part(b), uses)?];
                return Ok(Sketch::Either(both.into()));
            }
            StrategyForm::Typed(inner, ty) => {
                let inner = self.sketch(&closure.part(inner), uses)?;
                return Ok(Sketch::Typed(inner.into(), self.type_sketch(&closure.part(ty), uses)?));
            }
            StrategyForm::Name(name) => (name, Vec::new()),
            StrategyForm::Call(name, args) => (name, args.iter().map(|arg| closure.part(arg)).collect()),
            _ => return Err(closure.expected("a sketch")),
        };
        let visible = &self.sketches[..closure.visible_sketches().unwrap_or(self.sketches.len())];
        if let Some(position) =
            visible.iter().rposition(|def| def.name == *name && def.params.len() == args.len())
        {
            return self.named_sketch(position, args, uses);
        }
        if let Some(sketch) = self.built_in_sketch(name, &args, uses)? {
            return Ok(sketch);
        }
        let mut names: Vec<String> = primitives().map(|(name, ..)| name).collect();
        names.extend(visible.iter().map(|def| def.name.clone()));
        names.extend(LOOPS.iter().map(|(name, ..)| *name).chain(["contains"]).map(String::from));
        let error = match (names.contains(name), args.len()) {
            (true, 1) => Diagnostic::new(format!("sketch `{name}` does not take 1 argument")),
            (true, count) => Diagnostic::new(format!("sketch `{name}` does not take {count} arguments")),
            (false, _) => Diagnostic::new(format!("there is no sketch `{name}`")).suggest(name, &names),
        };
        Err(error.at(&closure.place()))
    }

    fn named_sketch(&self, position: usize, args: Vec<Closure<'d>>, uses: &mut Uses) -> Resolved<Sketch> {
        self.sketch(&Closure::sketch_body(self.sketches[position], position, args), uses)
    }

    fn built_in_sketch(&self, name: &str, args: &[Closure<'d>], uses: &mut Uses) -> Resolved<Option<Sketch>> {
        if let Some((_, is_fold, mode)) = LOOPS.into_iter().find(|(own, ..)| *own == name) {
            let Some((inside, extents @ [_, ..])) = args.split_last() else { return Ok(None) };
            let mut sketch = self.sketch(inside, uses)?;
            for extent in extents.iter().rev() {
                sketch = Sketch::Loop(
                    LoopSketch { is_fold, mode, extent: self.size_sketch(extent, uses)? },
                    sketch.into(),
                );
            }
            return Ok(Some(sketch));
        }
        Ok(Some(match (name, args, primitives().find(|(own, ..)| own == name)) {
            ("?", [], _) => Sketch::Any,
            ("contains", [inner], _) => Sketch::Contains(self.sketch(inner, uses)?.into()),
            (_, _, Some((name, sizes, terms))) if args.len() <= sizes + terms => {
                let (sizes, args) = args.split_at(sizes.min(args.len()));
                Sketch::Primitive {
                    name,
                    sizes: sizes.iter().map(|size| self.size_sketch(size, uses)).collect::<Resolved<_>>()?,
                    args: args.iter().map(|arg| self.sketch(arg, uses)).collect::<Resolved<_>>()?,
                }
            }
            _ => return Ok(None),
        }))
    }

    fn size_sketch(&self, closure: &Closure<'d>, uses: &mut Uses) -> Resolved<SizeSketch> {
        let closure = self.expansion.step(closure)?;
        Ok(match (&closure.expr.form, self.expansion.number(&closure)) {
            (_, Ok(value)) => SizeSketch::Number(value),
            (StrategyForm::Name(name), _) if name == "?" => SizeSketch::Any,
            (StrategyForm::Name(name), _) => {
                uses.push(closure.expr.span.clone());
                SizeSketch::Variable(name.clone())
            }
            (StrategyForm::Arithmetic(operator, a, b), Err(no_value)) => {
                match [self.size_sketch(&closure.part(a), uses)?, self.size_sketch(&closure.part(b), uses)?] {
                    [SizeSketch::Number(_), SizeSketch::Number(_)] => return Err(no_value),
                    [SizeSketch::Any, _] | [_, SizeSketch::Any] => SizeSketch::Any,
                    both => SizeSketch::Arithmetic(*operator, both.into()),
                }
            }
            _ => return Err(closure.expected("a size")),
        })
    }

    fn type_sketch(&self, closure: &Closure<'d>, uses: &mut Uses) -> Resolved<TypeSketch> {
        let closure = self.expansion.step(closure)?;
        let (name, args) = match &closure.expr.form {
            StrategyForm::Name(name) if name == "?" => return Ok(TypeSketch::Any),
            StrategyForm::Name(name) if let Some(scalar) = ScalarType::named(name) => {
                return Ok(TypeSketch::Scalar(scalar));
            }
            StrategyForm::Call(name, args) => {
                (name, args.iter().map(|arg| closure.part(arg)).collect::<Vec<_>>())
            }
            _ => return Err(closure.expected("a type")),
        };
        Ok(match (name.as_str(), args.as_slice()) {
            ("Idx", [size]) => TypeSketch::Idx(self.size_sketch(size, uses)?),
            ("Vec", [size, lane]) => {
                TypeSketch::Vec(self.size_sketch(size, uses)?, self.type_sketch(lane, uses)?.into())
            }
            ("Tuple", [a, b]) => {
                TypeSketch::Tuple([self.type_sketch(a, uses)?, self.type_sketch(b, uses)?].into())
            }
            ("Array", [sizes @ .., element]) if !sizes.is_empty() => {
                let element = self.type_sketch(element, uses)?;
                let array = |inner: TypeSketch, size| {
                    Ok(TypeSketch::Array(self.size_sketch(size, uses)?, inner.into()))
                };
                return sizes.iter().try_rfold(element, array);
            }
            _ => return Err(closure.expected("a type")),
        })
    }
}
