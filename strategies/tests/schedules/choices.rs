//! Recipes: a strategy restated as a file, with its choices fixed or its numbers changed.

use rise::{Diagnostic, Module};
use strategies::Strategy;
use strategies::choices::Recipe;

fn recipe(definitions: &str, strategy: &str) -> Result<Recipe, Diagnostic> {
    Recipe::of(&Strategy::resolve(strategy, &Module::from_source("p.rise", definitions)?)?)
}

#[test]
fn printing_keeps_the_parentheses_that_matter() {
    let text = "strategy s = (a ; b) @ x <+ (c <+ d) ; e((2 + -3) * 4 - (5 - 6), [x, y.o])\n";
    assert_eq!(Recipe::parse("s.rise", text).unwrap().to_string(), text);
    let idle = Recipe::parse("s.rise", "strategy s = (a) ; ((b <+ c) ; d((1 * 2) + 3))").unwrap();
    assert_eq!(idle.to_string(), "strategy s = a ; b <+ c ; d(1 * 2 + 3)\n");
}

#[test]
fn a_recipe_holds_what_its_strategy_reaches_and_no_more() {
    let definitions = "
        strategy rows(x) = split(x, oneOf(2, 4))
        strategy idle = split(z, oneOf(1, 2, 3))
        strategy twice(s) = s(x) ; s(y)
        strategy fast = twice(rows)
        strategy fast = oneOf(fast, id)";
    let recipe = recipe(definitions, "fast").unwrap();
    assert_eq!(recipe.choices(), [2, 2]);
    let expected = "strategy rows(x) = split(x, 4)\nstrategy twice(s) = s(x) ; s(y)\n\
                    strategy fast = twice(rows)\nstrategy fast = fast\n";
    let (fixed, chosen) = recipe.fixed(&[1, 0]);
    assert_eq!((fixed.to_string(), chosen.join(" ")), (expected.into(), "4 fast".into()));
    assert_eq!(recipe.fixed(&[1, 1]).0.to_string(), "strategy fast = id\n");
}

#[test]
fn a_built_in_name_that_is_hidden_later_is_refused() {
    for definitions in
        ["strategy a = sink(x) strategy sink(x) = id", "strategy a = stream strategy stream = id"]
    {
        assert!(recipe(definitions, "a").unwrap_err().message().contains("that strategy `a` uses"));
    }
    recipe("strategy rows = split(rows, 4)", "rows").expect("a loop may share a strategy's name");
}

#[test]
fn neighbours_change_one_number_or_one_hint() {
    let recipe = recipe("", "split(x, 6) ; unroll @ nth(2, isMap) ; vectorize(y, lanes) ; stream").unwrap();
    let found: Vec<String> =
        recipe.neighbours().iter().map(|each| each.recipe.to_string().replace("\n ", "")).collect();
    let expected = [
        "split(x, 12) ; unroll @ nth(2, isMap) ; vectorize(y, lanes) ; stream",
        "split(x, 3) ; unroll @ nth(2, isMap) ; vectorize(y, lanes) ; stream",
        "split(x, 7) ; unroll @ nth(2, isMap) ; vectorize(y, lanes) ; stream",
        "split(x, 5) ; unroll @ nth(2, isMap) ; vectorize(y, lanes) ; stream",
        "split(x, 6) ; unroll @ nth(2, isMap) ; vectorize(y, 2 * lanes) ; stream",
        "split(x, 6) ; vectorize(y, lanes) ; stream",
        "split(x, 6) ; unroll @ nth(2, isMap) ; vectorize(y, lanes)",
    ];
    assert_eq!(found, expected.map(|body| format!("strategy chosen = {body}\n")));
}

#[test]
fn the_sides_of_a_tile_also_move_together() {
    let neighbours = recipe("", "tile(x, y, 4, 4)").unwrap().neighbours();
    let found: String = neighbours.iter().map(|each| each.recipe.to_string()).collect();
    for sides in ["8, 8", "2, 2", "8, 2", "2, 8"] {
        assert!(found.contains(&format!("tile(x, y, {sides})")), "{found}");
    }
}
