//! The strategies that differ from a given one by one small change. They need not apply.

use rise::{StrategyExpr, StrategyForm};

use super::print::text;
use super::{Recipe, parts, parts_mut};

/// Steps that no later one depends on, as a rule.
const HINTS: [&str; 6] = ["prefetch", "stream", "unroll", "peelBorders", "cacheWrite", "parallel"];
/// Their numbers say where a step applies, and not how.
const SELECTORS: [&str; 3] = ["nth", "mapNest", "atMost"];
/// Their numbers are only worth halving and doubling.
const COARSE_ONLY: [&str; 2] = ["vectorize", "prefetch"];
/// Up to here a number probably counts registers, and beyond it elements that should fill whole vectors.
const SMALL: i64 = 15;

pub struct Neighbour {
    pub recipe: Recipe,
    /// What was changed and how, in the same words for the same change to a similar recipe.
    pub change: String,
    /// Whether it only adjusts: a number moved by less than a factor of two, or two traded one.
    pub is_fine: bool,
}

/// An expression in a recipe: a definition, then which part to take at each level.
type Path = Vec<usize>;

/// A literal number, or `lanes` as a whole argument.
struct Knob {
    path: Path,
    /// For `lanes`, none.
    value: Option<i64>,
    /// The call around it, with `_` for it and `N` for other numbers.
    place: String,
    is_coarse: bool,
}

impl Recipe {
    pub fn neighbours(&self) -> Vec<Neighbour> {
        let (mut knobs, mut hints) = (Vec::new(), Vec::new());
        for (position, definition) in self.definitions.iter().enumerate() {
            self.find_knobs(&definition.body, vec![position], None, &mut knobs);
            find_hints(&definition.body, vec![position], &mut hints);
        }
        let mut found: Vec<Neighbour> =
            knobs.iter().flat_map(|knob| self.turn(&[knob], &knob.place)).collect();
        // Equal numbers often have to stay equal, as the widths of a producer and its consumer do.
        for knob in &knobs {
            let equal: Vec<&Knob> = knobs.iter().filter(|other| other.value == knob.value).collect();
            if equal.len() > 1 && equal[0].path == knob.path {
                found.extend(self.turn(&equal, &format!("{} and its equals", knob.place)));
            }
        }
        found.extend(
            knobs
                .windows(2)
                .flat_map(|pair| [self.trade(&pair[0], &pair[1]), self.trade(&pair[1], &pair[0])])
                .flatten(),
        );
        found.extend(hints.iter().map(|(path, side)| self.without(path, *side)));
        found.extend(self.streamed());
        found
    }

    /// `call` is the innermost call around `expr`.
    fn find_knobs(&self, expr: &StrategyExpr, path: Path, call: Option<&Path>, knobs: &mut Vec<Knob>) {
        let (value, call) = match (&expr.form, call) {
            (StrategyForm::Call(name, _), _) if SELECTORS.contains(&name.as_str()) => return,
            (StrategyForm::Number(value), Some(call)) => (Some(*value), call),
            (StrategyForm::Name(name), Some(call)) if name == "lanes" && path.len() == call.len() + 1 => {
                (None, call)
            }
            (form, _) => {
                let call = if matches!(form, StrategyForm::Call(..)) { Some(&path) } else { call };
                for (index, part) in parts(expr).into_iter().enumerate() {
                    self.find_knobs(part, [&path[..], &[index]].concat(), call, knobs);
                }
                return;
            }
        };
        let mut masked = without_numbers(self.at(call));
        descend(&mut masked, &path[call.len()..]).form = StrategyForm::Name("_".into());
        let is_divisor = path.last() == Some(&1)
            && matches!(self.at(&path[..path.len() - 1]).form, StrategyForm::Arithmetic('/', ..));
        let is_coarse = value.is_none() || is_divisor || COARSE_ONLY.contains(&head(&masked));
        knobs.push(Knob { path, value, place: text(&masked), is_coarse });
    }

    /// Moves knobs that have one value, together.
    fn turn(&self, knobs: &[&Knob], place: &str) -> Vec<Neighbour> {
        let set = |(how, form, is_fine): (&str, StrategyForm, bool)| {
            let mut recipe = self.clone();
            knobs.iter().for_each(|knob| recipe.at_mut(&knob.path).form = form.clone());
            Neighbour { recipe, change: format!("{place}: {how}"), is_fine }
        };
        let Some(n) = knobs[0].value else {
            let lanes = self.at(&knobs[0].path);
            let two = StrategyExpr { form: StrategyForm::Number(2), span: lanes.span.clone() };
            return vec![set((
                "doubled",
                StrategyForm::Arithmetic('*', two.into(), lanes.clone().into()),
                false,
            ))];
        };
        let mut moves = vec![("doubled", n.saturating_mul(2), false), ("halved", n / 2, false)];
        if knobs.iter().all(|knob| !knob.is_coarse) {
            let (up, down) = if n <= SMALL { (1, 1) } else { (n / 16 * 8, n / 32 * 8) };
            moves.extend([("raised", n.saturating_add(up), true), ("lowered", n.saturating_sub(down), true)]);
        }
        let moves = moves.into_iter().filter(|(_, to, _)| *to >= 1 && *to != n);
        moves.map(|(how, to, is_fine)| set((how, StrategyForm::Number(to), is_fine))).collect()
    }

    /// Reshapes a tile and keeps its area, where either step alone would spill registers or waste them.
    fn trade(&self, up: &Knob, down: &Knob) -> Option<Neighbour> {
        let values = [up.value?.checked_mul(2)?, down.value? / 2];
        let mut recipe = self.clone();
        for (knob, value) in [up, down].into_iter().zip(values) {
            recipe.at_mut(&knob.path).form = StrategyForm::Number(value);
        }
        let change = format!("{}: doubled, and {}: halved", up.place, down.place);
        (values[1] >= 1 && !up.is_coarse && !down.is_coarse).then_some(Neighbour {
            recipe,
            change,
            is_fine: true,
        })
    }

    /// Leaves out one side of the `;` at `path`.
    fn without(&self, path: &Path, side: usize) -> Neighbour {
        let (sides, mut recipe) = (parts(self.at(path)), self.clone());
        *recipe.at_mut(path) = sides[1 - side].clone();
        Neighbour {
            recipe,
            change: format!("{}: dropped", text(&without_numbers(sides[side]))),
            is_fine: false,
        }
    }

    /// Whether a result is better written past the caches is hard to predict, so it is always worth a try.
    fn streamed(&self) -> Option<Neighbour> {
        let mentions = self.definitions.iter().flat_map(super::mentions);
        if mentions.into_iter().any(|mention| mention == ("stream", None)) {
            return None;
        }
        let mut recipe = self.clone();
        let body = &mut recipe.definitions.last_mut()?.body;
        let stream = StrategyExpr { form: StrategyForm::Name("stream".into()), span: body.span.clone() };
        body.form = StrategyForm::Then(body.clone().into(), stream.into());
        Some(Neighbour { recipe, change: "stream: added".into(), is_fine: false })
    }

    fn at(&self, path: &[usize]) -> &StrategyExpr {
        path[1..].iter().fold(&self.definitions[path[0]].body, |expr, index| parts(expr)[*index])
    }

    fn at_mut(&mut self, path: &[usize]) -> &mut StrategyExpr {
        descend(&mut self.definitions[path[0]].body, &path[1..])
    }
}

/// Each `;` that has a hint as one side, with that side.
fn find_hints(expr: &StrategyExpr, path: Path, hints: &mut Vec<(Path, usize)>) {
    for (side, part) in parts(expr).into_iter().enumerate() {
        find_hints(part, [&path[..], &[side]].concat(), hints);
        if matches!(expr.form, StrategyForm::Then(..)) && HINTS.contains(&head(part)) {
            hints.push((path.clone(), side));
        }
    }
}

/// The name of the strategy that a step applies, if it is a single one.
fn head(expr: &StrategyExpr) -> &str {
    match &expr.form {
        StrategyForm::Call(name, args) if name == "try" && args.len() == 1 => head(&args[0]),
        StrategyForm::Name(name) | StrategyForm::Call(name, _) => name,
        StrategyForm::At(strategy, _) => head(strategy),
        _ => "",
    }
}

fn without_numbers(expr: &StrategyExpr) -> StrategyExpr {
    fn mask(expr: &mut StrategyExpr) {
        match expr.form {
            StrategyForm::Number(_) => expr.form = StrategyForm::Name("N".into()),
            _ => parts_mut(expr).into_iter().for_each(mask),
        }
    }
    let mut masked = expr.clone();
    mask(&mut masked);
    masked
}

fn descend<'e>(expr: &'e mut StrategyExpr, path: &[usize]) -> &'e mut StrategyExpr {
    path.iter().fold(expr, |expr, index| parts_mut(expr).swap_remove(*index))
}
