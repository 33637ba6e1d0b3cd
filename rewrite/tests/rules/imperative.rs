//! Loops of stores, and the maps and reductions that they become.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rewrite::{Context, to_loop_form};
use rise::{FloatMode, Prim, Program, Sizes, Term, Tolerance};

use crate::support::{assert_equivalent, program};

const STATE: &str = "(a, (b, (v, s)))";

/// A program that runs statements on two matrices, a vector and a scalar, and gives `result`.
fn running(statements: &str, result: &str) -> Program {
    program(&format!(
        "def main(a: Array[6, 6, i32], b: Array[6, 6, i32], v: Array[6, i32], s: i32, x: Array[6, 6, i32]) =
            {statements} {result}"
    ))
}

fn repeat(index: &str, extent: i64, guard: &str, body: &str) -> String {
    let step = if guard.is_empty() {
        format!("{body} {STATE}")
    } else {
        format!("if {guard} then ({body} {STATE}) else old")
    };
    format!(
        "let {STATE} = fold(seq, {STATE}, fun({index}: Idx[{extent}], old => let {STATE} = old in {step})) in\n"
    )
}

fn store(array: &str, position: &[&str], value: &str) -> String {
    let position: Vec<String> = position.iter().map(|index| format!("#({index})")).collect();
    format!("let {array} = update({array}, [{}], {value}) in\n", position.join(", "))
}

/// The loop form, once it is known to be equal.
fn raised(source: &Program) -> Term {
    let body = to_loop_form(&source.body, &Context::new(source, FloatMode::Strict, &Sizes::new()));
    assert_equivalent(source, &source.with_body(body.clone()), &Sizes::new(), Tolerance::EXACT);
    body
}

fn updates(term: &Term) -> bool {
    term.contains(&|prim| *prim == Prim::Update)
}

#[test]
fn a_product_becomes_a_nest_around_a_reduction_in_every_loop_order() {
    let step = store("a", &["i", "j"], "a[i][j] + b[i][k] * x[k][j]");
    for order in ["ijk", "ikj", "jik", "jki", "kij", "kji"] {
        let loops = order.chars().rfold(step.clone(), |body, index| repeat(&index.to_string(), 6, "", &body));
        let term = raised(&running(&loops, "a"));
        assert!(!updates(&term), "{order}: {term:?}");
        assert_eq!(rise::Nest::open(&term).unwrap().loops.len(), 2, "{order}");
    }
}

#[test]
fn an_index_from_a_pair_or_from_updates_can_be_named() {
    for index in
        ["fst(p)", "snd(fold(seq, (v, fst(p)), fun(k: Idx[6], s => (update(fst(s), [k], 1), snd(s)))))"]
    {
        raised(&program(&format!(
            "def main(p: Tuple[Idx[6], i32], v: Array[6, i32]) =
                let i = {index} in update(v, [#(5 - i)], v[#(i / 2)])"
        )));
    }
}

#[test]
fn triangles_borders_scratch_and_later_values_leave_no_update() {
    let row = repeat("j", 6, "", &store("v", &["j"], "a[i][#(5 - j)] + 1"))
        + &repeat("j", 6, "", &store("a", &["i", "j"], "v[j]"));
    for loops in [
        repeat("i", 6, "", &repeat("j", 6, "#j <= #i", &store("a", &["i", "j"], "a[i][j] * 2"))),
        repeat("i", 4, "", &store("v", &["i + 1"], "x[0][#i] + x[0][#(i + 2)]")),
        repeat("i", 5, "", &store("v", &["i"], "v[#i] + v[#(i + 1)]")),
        repeat("i", 3, "", &store("v", &["5 - 2 * i"], "x[0][#i]")),
        repeat("i", 6, "", &row),
        repeat("i", 2, "", &repeat("j", 3, "", &store("v", &["i * 3 + j"], "v[#(i * 3 + j)] + x[#i][#j]"))),
        repeat("i", 2, "", &repeat("j", 4, "#(i * 4 + j) < #6", &store("v", &["i * 4 + j"], "x[#i][#j]"))),
    ] {
        assert!(!updates(&raised(&running(&loops, "(a, v)"))), "{loops}");
    }
}

#[test]
fn a_loop_that_reads_what_it_wrote_stays_in_order() {
    for value in ["v[#i] + 1", "v[3] + 1"] {
        assert!(
            updates(&raised(&running(&repeat("i", 5, "", &store("v", &["i + 1"], value)), "v"))),
            "{value}"
        );
    }
}

/// Draws statements whose reads are all in range.
struct Drawer(ChaCha8Rng);

impl Drawer {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())].clone()
    }

    fn index(&mut self, loops: &[(String, i64)]) -> String {
        if loops.is_empty() || self.0.random_bool(0.1) {
            return self.0.random_range(0..6).to_string();
        }
        let ((name, extent), (other, length)) = (self.pick(loops), self.pick(loops));
        match self.0.random_range(0..10) {
            5.. if (extent - 1) * 3 + length <= 6 => format!("{name} * {} + {other}", self.pick(&[2, 3])),
            0 => format!("5 - {name}"),
            1 | 2 => format!("{name} + {}", 6 - extent),
            3 if extent == 3 => format!("2 * {name}"),
            4 if extent == 3 => format!("({name} + {other}) % 6"),
            _ => name,
        }
    }

    fn read(&mut self, loops: &[(String, i64)]) -> String {
        match self.pick(&["a", "b", "x", "x", "x", "v", "s"]) {
            "s" => "s".into(),
            "v" => format!("v[#({})]", self.index(loops)),
            matrix => format!("{matrix}[#({})][#({})]", self.index(loops), self.index(loops)),
        }
    }

    fn statement(&mut self, loops: &[(String, i64)]) -> String {
        if loops.len() < 3 && self.0.random_bool([0.95, 0.65, 0.3][loops.len()]) {
            let (name, extent) = (["i", "j", "k"][loops.len()], self.pick(&[6, 6, 6, 6, 5, 3, 3, 2]));
            let guard = match self.0.random_range(0..12) {
                0 | 1 if !loops.is_empty() => {
                    format!("#{name} {} #{}", self.pick(&["<", "<=", ">", ">="]), self.pick(loops).0)
                }
                2 => format!("{} > 0", self.read(loops)),
                _ => String::new(),
            };
            return repeat(name, extent, &guard, &self.block(&[loops, &[(name.into(), extent)]].concat()));
        }
        let target = self.pick(&["a", "a", "b", "v", "v", "s"]);
        let position: Vec<String> = (0..["s", "v"].iter().position(|own| *own == target).unwrap_or(2))
            .map(|_| self.index(loops))
            .collect();
        let old: String = position.iter().fold(target.into(), |array, index| format!("{array}[#({index})]"));
        let value = match self.0.random_range(0..5) {
            0 => self.read(loops),
            1 => format!("{} * 3 + {}", self.read(loops), self.read(loops)),
            2 => format!("{old} - {}", self.read(loops)),
            _ => format!("{old} * {} + {}", self.pick(&[1, 1, 3]), self.read(loops)),
        };
        match target {
            "s" => format!("let s = {value} in\n"),
            _ => store(target, &position.iter().map(String::as_str).collect::<Vec<_>>(), &value),
        }
    }

    fn block(&mut self, loops: &[(String, i64)]) -> String {
        (0..self.pick(&[1, 1, 1, 2, 2, 3])).map(|_| self.statement(loops)).collect()
    }
}

#[test]
fn random_nests_keep_their_results() {
    let count = std::env::var("RISEC_NESTS").map_or(400, |count| count.parse().unwrap());
    let has_map = |seed: &u64| {
        let mut drawer = Drawer(ChaCha8Rng::seed_from_u64(*seed));
        let source = running(&drawer.statement(&[]), drawer.pick(&[STATE, STATE, "a", "(a, v)"]));
        raised(&source).contains(&|prim| matches!(prim, Prim::Nest(..)))
    };
    let mapped = (0..count).filter(has_map).count() as u64;
    assert!(mapped > count / 5, "only {mapped} of {count} have a map");
}
