//! Random programs: each member of the root class computes what the source does, and its proof replays.
//!
//! `RISEC_SEEDS=5000..9000` runs other seeds.

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rewrite::egraph::{Instance, Limits, Saturation, Stages};
use rewrite::{Context, Rule, without_vectors};
use rise::{FloatMode, Module, Program, Sizes, Tolerance, Var, compare, random};

const SEEDS: u64 = 600;
const MEMBERS: usize = 6;

fn seeds() -> std::ops::Range<u64> {
    let given = std::env::var("RISEC_SEEDS").ok();
    let range = given.as_deref().map(|text| text.split_once("..").unwrap_or((text, text)));
    range.map_or(0..SEEDS, |(start, end)| {
        let [start, end] =
            [start, end].map(|text| text.parse::<u64>().expect("RISEC_SEEDS is a range of seeds"));
        start..end.max(start + 1)
    })
}

#[test]
fn members_of_any_program_keep_its_result() {
    let classic: Vec<Rule> = Rule::built_in_names().filter_map(Rule::built_in).collect();
    let classic: Vec<&Rule> = classic.iter().filter(|rule| rule.definition().is_some()).collect();
    let draw = |rng: &mut ChaCha8Rng| {
        let (program, sizes) = random::program(rng);
        let instance = |rule: &&Rule| ((*rule).clone(), vec![2; rule.parameters().len()]);
        let count = rng.random_range(0..4);
        let mut rules: Vec<Instance> = classic.sample(rng, count).map(instance).collect();
        // It seldom leads to a cheap member, so it needs more than its share of the draws.
        let split_join = classic.iter().filter(|rule| rule.name() == "splitJoin" && count == 0);
        rules.extend(split_join.map(instance));
        (program, sizes, rules)
    };
    check_all(draw, FloatMode::Strict, &["fuseStage", "hoistInvariants", "mapFusion", "splitJoin"]);
}

#[test]
fn members_of_sums_of_products_keep_their_result() {
    let draw = |rng: &mut ChaCha8Rng| {
        let text = Writer {
            is_float: rng.random_ratio(1, 3),
            rng,
            indices: Vec::new(),
            arrays: vec!["a".into(), "b".into()],
        }
        .program();
        let program = Module::from_source("random.rise", &text).and_then(|module| module.program(None));
        let program = program.unwrap_or_else(|error| panic!("{error}"));
        let sizes = program.sizes.iter().map(|size| (size.clone(), rng.random_range(0..4))).collect();
        (program, sizes, Vec::new())
    };
    check_all(
        draw,
        FloatMode::Relaxed,
        &["regroup", "tabulate", "expandProducts", "shareCommon", "foldIndices", "hoistInvariants"],
    );
}

/// `expected` are rules that some proof must use.
fn check_all(
    draw: impl Fn(&mut ChaCha8Rng) -> (Program, Sizes, Vec<Instance>),
    floats: FloatMode,
    expected: &[&str],
) {
    let (mut used, mut failed) = (BTreeSet::new(), Vec::new());
    for seed in seeds() {
        println!("trying seed {seed}");
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (program, sizes, rules) = draw(&mut rng);
        if let Err(fault) = check(&program, &sizes, &rules, floats, &mut rng, &mut used) {
            eprintln!("{program}\nFAULT in seed {seed} for {sizes:?}: {fault}\n");
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    let unused: Vec<_> = expected.iter().filter(|rule| !used.contains(**rule)).collect();
    assert!(seeds().count() < SEEDS as usize || unused.is_empty(), "no proof used {unused:?}");
}

fn check(
    program: &Program,
    sizes: &Sizes,
    rules: &[Instance],
    floats: FloatMode,
    rng: &mut ChaCha8Rng,
    used: &mut BTreeSet<String>,
) -> Result<(), String> {
    let inputs = random::inputs(program, sizes, rng)?;
    let expected = program.interpret(sizes, &inputs)?;
    let context = Context::new(program, floats, &Sizes::new());
    let mut saturation = Saturation::new(
        &program.body,
        rules,
        Limits { nodes: 3000, ..Limits::default() },
        Stages::Whole,
        &context,
    );
    let params = program.params.iter().map(|param| Var { ty: without_vectors(&param.ty), ..param.clone() });
    let plain = Program { params: params.collect(), ..program.clone() };
    let tolerance =
        if floats == FloatMode::Strict { random::tolerance(program) } else { Tolerance::Relative(1e-4) };
    for found in saturation.cheapest(MEMBERS) {
        let (member, proof) = (plain.with_body(found.term.clone()), saturation.proof(&found));
        let steps: Vec<String> = proof.steps.iter().map(|step| step.described()).collect();
        let at_fault = |fault: String| format!("{fault}\n{}\n{member}", steps.join("\n"));
        member.verify().map_err(|fault| at_fault(fault.to_string()))?;
        member
            .interpret(sizes, &inputs)
            .and_then(|found| compare(&expected, &found, tolerance))
            .map_err(at_fault)?;
        let procedure = dpia::translate(&member).map_err(|error| at_fault(error.to_string()))?;
        let translated = procedure.interpret(sizes, &inputs).map_err(|error| error.to_string());
        translated.and_then(|found| compare(&expected, &found, tolerance)).map_err(at_fault)?;
        let terms = proof.replay(&program.body, &context).map_err(|refusal| at_fault(refusal.0))?;
        if *terms.last().unwrap_or(&program.body) != found.term {
            return Err(at_fault("the proof leads to another program".into()));
        }
        used.extend(steps.iter().filter_map(|step| step.split([' ', '(', ',']).next().map(String::from)));
    }
    Ok(())
}

/// Writes nested sums of products of integers, which every regrouping must keep exactly, or of `f64`.
struct Writer<'r> {
    rng: &'r mut ChaCha8Rng,
    is_float: bool,
    /// The loop variables in scope, each with its extent.
    indices: Vec<(String, &'static str)>,
    /// All have the type of the inputs `a` and `b`.
    arrays: Vec<String>,
}

impl Writer<'_> {
    fn program(mut self) -> String {
        let mut text = "def main{m, n, k}(a: Array[m + 1, n + 1, i32], b: Array[m + 1, n + 1, i32], \
                        v: Array[k, i32], c: i32) ="
            .to_string();
        if self.is_float {
            text = text.replace("i32", "f64");
        }
        for stage in 0..self.rng.random_range(0..3) {
            text += &format!("\n  let s{stage} = {} in", self.array());
            self.arrays.push(format!("s{stage}"));
        }
        text + "\n  " + &self.array()
    }

    fn array(&mut self) -> String {
        self.over("m + 1", |this| this.over("n + 1", |this| this.sum(3)))
    }

    fn over(&mut self, extent: &'static str, body: impl FnOnce(&mut Self) -> String) -> String {
        let name = format!("i{}", self.indices.len());
        self.indices.push((name.clone(), extent));
        let body = body(self);
        self.indices.pop();
        format!("generate({extent}, fun({name} => {body}))")
    }

    fn sum(&mut self, depth: u32) -> String {
        let extent = *["m + 1", "n + 1", "k", "3", "3"].choose(self.rng).unwrap();
        let operator = *["add, 0", "add, 0", "add, 0", "add, 0", "add, c", "max, -5", "bitXor, 0"]
            .choose(self.rng)
            .unwrap();
        let operator = if self.is_float { &operator.replace("bitXor", "min") } else { operator };
        format!("reduce({operator}, {})", self.over(extent, |this| this.scalar(depth)))
    }

    fn scalar(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf() };
        match self.rng.random_range(0..10) {
            // Outside its sum, this divisor may be zero.
            0 if self.variable("k").is_some() => {
                format!("({} / cast({}, k))", self.scalar(depth), if self.is_float { "f64" } else { "i32" })
            }
            0..4 => format!("({} * {})", self.scalar(depth), self.leaf()),
            4..7 => self.sum(depth),
            7 => format!("({} - {})", self.scalar(depth), self.scalar(depth)),
            8 => format!("(let x = {} in x * {} * x)", self.scalar(depth), self.leaf()),
            _ => format!("(if {} > 0 then {1} / 3 else {1} / 3 + 1)", self.leaf(), self.scalar(depth)),
        }
    }

    fn leaf(&mut self) -> String {
        let array = self.arrays.choose(self.rng).unwrap().clone();
        match (self.rng.random_range(0..8), self.variable("3"), self.variable("3"), self.variable("k")) {
            (0, ..) => "c".into(),
            (1 | 2, Some(r), Some(s), _) => format!("[[2, 4, -2], [3, 6, -3], [0, 0, 0]][{r}][{s}]"),
            (3 | 4, _, _, Some(i)) => format!("v[{i}]"),
            _ => format!("{array}[{}][{}]", self.index("m + 1"), self.index("n + 1")),
        }
    }

    fn variable(&mut self, extent: &str) -> Option<String> {
        let fitting: Vec<_> = self.indices.iter().filter(|(_, own)| *own == extent).collect();
        fitting.choose(self.rng).map(|(name, _)| name.clone())
    }

    fn index(&mut self, extent: &str) -> String {
        let own = self.variable(extent).unwrap_or("0".into());
        let (ty, sign) = (
            ["i64", "i32", "u8"].choose(self.rng).unwrap(),
            ["+", "-", "* 2 +", "/ 2 -", "% 2 +"].choose(self.rng).unwrap(),
        );
        match self.variable("3").filter(|_| own != "0" && self.rng.random()) {
            Some(tap) => format!("clampIdx({extent}, cast({ty}, {own}) {sign} cast({ty}, {tap}) - 1)"),
            None => own,
        }
    }
}
