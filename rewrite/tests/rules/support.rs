//! Loading rules, applying them anywhere in a program, and comparing results.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rewrite::{Context, Refusal, Rule};
use rise::{FloatMode, Module, Program, Sizes, Term, Tolerance, compare, random};

pub fn module(source: &str) -> Module {
    Module::from_source("test.rise", source).unwrap_or_else(|error| panic!("{error}"))
}

pub fn program(source: &str) -> Program {
    module(source).program(None).unwrap_or_else(|error| panic!("{error}"))
}

/// The last rule of a source, or the built-in one of this name.
pub fn rule(text: &str) -> Rule {
    Rule::built_in(text).unwrap_or_else(|| {
        Rule::checked(module(text).rules().last().unwrap()).unwrap_or_else(|error| panic!("{error}"))
    })
}

/// What the rule makes of the program at each place where its left side matches, outer places first.
pub fn rewrites(
    rule: &Rule,
    arguments: &[i64],
    program: &Program,
    floats: FloatMode,
    fixed: &Sizes,
) -> Vec<Result<Program, String>> {
    let context = Context::new(program, floats, fixed);
    let attempt = |mut skipped: usize| {
        let mut fired = false;
        let body = at_match(rule, arguments, &program.body, &context, &mut skipped, &mut fired);
        fired.then(|| body.map(|body| program.with_body(body)).map_err(|Refusal(why)| why))
    };
    (0..8).map_while(attempt).collect()
}

fn at_match(
    rule: &Rule,
    arguments: &[i64],
    term: &Term,
    context: &Context,
    skipped: &mut usize,
    fired: &mut bool,
) -> Result<Term, Refusal> {
    if *fired {
        return Ok(term.clone());
    }
    if let Some(outcome) = rule.apply(term, arguments, context).transpose() {
        if *skipped == 0 {
            *fired = true;
            return outcome;
        }
        *skipped -= 1;
    }
    context.try_map(term, |child, context| at_match(rule, arguments, child, context, skipped, fired))
}

/// Checks that `new` is well typed and gives what `old` does.
pub fn assert_equivalent(old: &Program, new: &Program, sizes: &Sizes, tolerance: Tolerance) {
    let inputs = random::inputs(old, sizes, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
    let expected = old.interpret(sizes, &inputs).unwrap();
    let outcome = new.specialise(sizes).and_then(|fixed| fixed.verify());
    let outcome = outcome.and_then(|()| compare(&expected, &new.interpret(sizes, &inputs)?, tolerance));
    outcome.unwrap_or_else(|why| panic!("{why}\n{old}\nbecame\n{new}"));
}
