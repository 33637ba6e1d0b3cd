//! A strategy as data that a tuner can vary: its `oneOf` choices, and the small changes that may speed it up.

mod neighbours;
mod print;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rise::{Diagnostic, Module, StrategyDef, StrategyExpr, StrategyForm};

use crate::Strategy;
use crate::resolve::Resolver;
pub use neighbours::Neighbour;

const ONE_OF: &str = "oneOf";
/// The name that an expression gets as a definition.
const MAIN: &str = "chosen";
/// A file that a tuner wrote starts with this and the number of its format.
pub const FILE_MARK: &str = "// risec tuned strategy, format ";
pub const FILE_FORMAT: u32 = 1;

/// An expression after the user's definitions that it needs. It prints as the text of a strategy file,
/// which means the same beside the program that the strategy was resolved for.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// Never empty. The last is the one to apply.
    definitions: Vec<StrategyDef>,
}

impl Recipe {
    pub fn of(strategy: &Strategy) -> Result<Self, Diagnostic> {
        let modules = [strategy.module].into_iter().chain(&strategy.file);
        let mut all: Vec<StrategyDef> = modules.flat_map(Module::strategies).cloned().collect();
        let body = strategy.expr.clone();
        all.push(StrategyDef { name: MAIN.into(), span: body.span.clone(), params: Vec::new(), body });
        let mut needed = needed(&all);
        needed.iter().try_for_each(|position| check_movable(&all, *position))?;
        // `chosen = fast` adds nothing after the definition of `fast`.
        if let (StrategyForm::Name(name), [.., named, _]) = (&strategy.expr.form, &needed[..])
            && all[*named].name == *name
            && all[*named].params.is_empty()
        {
            needed.pop();
        }
        Ok(Self { definitions: needed.into_iter().map(|position| all[position].clone()).collect() })
    }

    /// Reads what a recipe printed.
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostic> {
        let definitions = Module::from_source(name, text)?.strategies().to_vec();
        match definitions.is_empty() {
            true => Err(Diagnostic::new(format!("{name} defines no strategy"))),
            false => Ok(Self { definitions }),
        }
    }

    /// Whether this is `auto` and nothing else.
    pub fn is_auto(&self) -> bool {
        matches!(&self.definitions[..], [only] if matches!(&only.body.form, StrategyForm::Name(name) if name == "auto"))
    }

    /// How many alternatives each `oneOf` has, in reading order. One that is written once is one choice,
    /// however often its definition is called.
    pub fn choices(&self) -> Vec<usize> {
        let mut counts = Vec::new();
        for definition in &self.definitions {
            visit(&definition.body, &mut |expr| counts.extend(alternatives(expr).map(<[_]>::len)));
        }
        counts
    }

    /// Replaces each `oneOf` by the alternative at the position in `picks`, which matches [`Self::choices`].
    /// Also gives the text of what took the place of each outermost one.
    pub fn fixed(&self, picks: &[usize]) -> (Self, Vec<String>) {
        fn fix<'p>(expr: &mut StrategyExpr, picks: &mut impl Iterator<Item = &'p usize>) -> Vec<String> {
            let pick = alternatives(expr).and_then(|_| picks.next());
            let inner = parts_mut(expr).into_iter().flat_map(|part| fix(part, picks)).collect();
            let Some(pick) = pick else { return inner };
            *expr = parts(expr)[*pick].clone();
            vec![print::text(expr)]
        }
        let (mut all, mut picks) = (self.definitions.clone(), picks.iter());
        let chosen = all.iter_mut().flat_map(|definition| fix(&mut definition.body, &mut picks)).collect();
        let definitions = needed(&all).into_iter().map(|position| all[position].clone()).collect();
        (Self { definitions }, chosen)
    }
}

impl Strategy<'_> {
    /// The strategy as a file. If `auto` ran once, what it chose stands in its place.
    pub(crate) fn written_out(&self, chosen: &[String]) -> Result<String, Diagnostic> {
        fn replace(expr: &mut StrategyExpr, chosen: &StrategyExpr) {
            match &expr.form {
                StrategyForm::Name(name) if name == "auto" => *expr = chosen.clone(),
                _ => parts_mut(expr).into_iter().for_each(|part| replace(part, chosen)),
            }
        }
        if self.has_own_rules() {
            return Err(Diagnostic::new(
                "the strategy's file has rules or sketches, so it cannot be written as one",
            ));
        }
        let mut recipe = Recipe::of(self)?;
        if let [text] = chosen {
            let expr = rise::parse_strategy("auto", text)?;
            let mut meant = Vec::new();
            visit(&expr, &mut |part| meant.extend(arity(part)));
            let is_hiding = |each: &&StrategyDef| meant.contains(&(each.name.as_str(), each.params.len()));
            if let Some(hiding) = self.module.strategies().iter().find(is_hiding) {
                let error = Diagnostic::new(format!("this hides the `{}` that `auto` chose", hiding.name));
                return Err(error
                    .at(&hiding.span)
                    .help("rename it, so that a strategy file can mean the other"));
            }
            if recipe.is_auto() {
                return Ok(format!("strategy {MAIN} =\n  {text}\n"));
            }
            recipe.definitions.iter_mut().for_each(|definition| replace(&mut definition.body, &expr));
        }
        Ok(recipe.to_string())
    }

    /// Whether its own file brings rules or sketches, which a [`Recipe`] does not repeat.
    pub fn has_own_rules(&self) -> bool {
        self.file.as_ref().is_some_and(|file| !file.rules().is_empty() || !file.sketches().is_empty())
    }
}

/// Refuses a file that a tuner wrote in another format. Any other fault is left for the loader to report.
pub(crate) fn check_format(path: &Path) -> Result<(), Diagnostic> {
    // A pipe can be read only once.
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let line = file.and_then(|file| BufReader::new(file.take(100)).lines().next()?.ok()).unwrap_or_default();
    check_mark(&path.display().to_string(), &line)
}

/// [`check_format`] for a file that has been read.
pub(crate) fn check_mark(name: &str, text: &str) -> Result<(), Diagnostic> {
    let rest = text.trim_start_matches('\u{feff}').strip_prefix(FILE_MARK);
    match rest.and_then(|rest| rest.split_whitespace().next()) {
        Some(format) if format != FILE_FORMAT.to_string() => {
            let message = format!("{name} has format {format}, and this risec reads format {FILE_FORMAT}");
            Err(Diagnostic::new(message).help("run `risec tune` again"))
        }
        _ => Ok(()),
    }
}

/// The positions of the last definition and of all that it may lead to, in order.
fn needed(all: &[StrategyDef]) -> Vec<usize> {
    let mut is_needed = vec![false; all.len()];
    is_needed[all.len() - 1] = true;
    for position in (0..all.len()).rev() {
        if !is_needed[position] {
            continue;
        }
        for (name, arity) in mentions(&all[position]) {
            // A bare name may be passed on and given its arguments elsewhere, so it reaches every arity.
            let mut arities = Vec::new();
            for (earlier, definition) in all[..position].iter().enumerate().rev() {
                let own = definition.params.len();
                if definition.name == name && arity.is_none_or(|n| n == own) && !arities.contains(&own) {
                    arities.push(own);
                    is_needed[earlier] = true;
                }
            }
        }
    }
    (0..all.len()).filter(|position| is_needed[*position]).collect()
}

/// A strategy file sees all of the program's definitions. One that moves there must not use a built-in
/// name that the user redefines after it.
fn check_movable(all: &[StrategyDef], position: usize) -> Result<(), Diagnostic> {
    let (earlier, later) = all[..all.len() - 1].split_at(position);
    for (name, arity) in mentions(&all[position]) {
        let matches = |each: &&StrategyDef| each.name == name && each.params.len() == arity.unwrap_or(0);
        let (None, Some(hiding)) = (earlier.iter().find(matches), later.iter().find(matches)) else {
            continue;
        };
        // A bare name that is nothing built in is that of a loop or a stage.
        let bare = StrategyExpr { form: StrategyForm::Name(name.into()), span: hiding.span.clone() };
        if arity.is_some() || Resolver::new(&[], &[], 1, 1).resolve(&bare).is_ok() {
            let user = &all[position].name;
            let error = Diagnostic::new(format!("this hides the `{name}` that strategy `{user}` uses"));
            return Err(error.at(&hiding.span).help("rename it, so that a strategy file can mean the other"));
        }
    }
    Ok(())
}

/// The names in a definition other than its parameters, with the number of arguments of those it calls.
fn mentions(definition: &StrategyDef) -> Vec<(&str, Option<usize>)> {
    let mut found = Vec::new();
    visit(&definition.body, &mut |expr| match &expr.form {
        StrategyForm::Name(name) => found.push((name.as_str(), None)),
        StrategyForm::Call(name, args) => found.push((name.as_str(), Some(args.len()))),
        _ => {}
    });
    found.retain(|(name, _)| !definition.params.iter().any(|param| param == name));
    found
}

fn alternatives(expr: &StrategyExpr) -> Option<&[StrategyExpr]> {
    match &expr.form {
        StrategyForm::Call(name, args) if name == ONE_OF && !args.is_empty() => Some(args),
        _ => None,
    }
}

/// The name and the number of arguments of a call.
fn arity(expr: &StrategyExpr) -> Option<(&str, usize)> {
    if let StrategyForm::Call(name, args) = &expr.form { Some((name, args.len())) } else { None }
}

/// Outer expressions first.
fn visit<'e>(expr: &'e StrategyExpr, each: &mut impl FnMut(&'e StrategyExpr)) {
    each(expr);
    parts(expr).into_iter().for_each(|part| visit(part, each));
}

fn parts(expr: &StrategyExpr) -> Vec<&StrategyExpr> {
    use StrategyForm::{Arithmetic, At, Call, Either, List, Name, Number, Or, Text, Then, Typed};
    match &expr.form {
        Name(_) | Number(_) | Text(_) => Vec::new(),
        Call(_, parts) | List(parts) => parts.iter().collect(),
        Arithmetic(_, a, b) | Then(a, b) | Or(a, b) | At(a, b) | Either(a, b) | Typed(a, b) => vec![a, b],
    }
}

fn parts_mut(expr: &mut StrategyExpr) -> Vec<&mut StrategyExpr> {
    use StrategyForm::{Arithmetic, At, Call, Either, List, Name, Number, Or, Text, Then, Typed};
    match &mut expr.form {
        Name(_) | Number(_) | Text(_) => Vec::new(),
        Call(_, parts) | List(parts) => parts.iter_mut().collect(),
        Arithmetic(_, a, b) | Then(a, b) | Or(a, b) | At(a, b) | Either(a, b) | Typed(a, b) => vec![a, b],
    }
}
