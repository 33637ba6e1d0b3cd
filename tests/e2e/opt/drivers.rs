//! Greedy rewriting, conversion and stock passes.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{IDENTITIES, gives, opt, renaming, stock};

/// Functions of random arithmetic, with constants that the rules and the folders react to.
fn random_functions(ops: &[&str]) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut function = |name: usize| {
        let mut text = format!("func.func @f{name}(%v0: i32) -> i32 {{\n");
        for n in 1..=12 {
            let (a, b) = (random.random_range(n.max(3) - 3..n), random.random_range(0..n));
            let (op, constant) = (ops[random.random_range(0..ops.len())], random.random_range(0..4));
            let right = if constant < 3 { format!("%c{n}") } else { format!("%v{b}") };
            text += &format!(
                "%c{n} = arith.constant {constant} : i32\n%v{n} = \"{op}\"(%v{a}, {right}) : (i32, i32) -> i32\n"
            );
        }
        text + "return %v12 : i32\n}\n"
    };
    (0..100).map(&mut function).collect()
}

#[test]
fn greedy_agrees_with_mlirs_own_driver() {
    // MLIR folds the first kind of operation by itself. It knows nothing of the second.
    for dialect in ["arith", "t"] {
        let own = |text: &str| {
            text.replace("arith.addi", &format!("{dialect}.addi"))
                .replace("arith.muli", &format!("{dialect}.muli"))
        };
        let (rules, input) =
            (own(IDENTITIES), own(&random_functions(&["arith.addi", "arith.muli", "arith.xori"])));
        let both = stock(
            &format!("module @patterns {{ {rules} }} module @ir {{ {input} }}"),
            &["--test-pdl-bytecode-pass"],
        );
        let expected = stock(&both[both.find("module @ir").unwrap()..both.rfind('}').unwrap()], &[]);
        assert!(expected.contains("arith.shli"));
        let ours = opt(&format!("module @ir {{ {input} }}"), &rules, "greedy");
        assert_eq!(with_sorted_constants(ours.succeeds()), with_sorted_constants(&expected));
    }
}

/// Constants are hoisted in the order in which they arise, and MLIR folds at other moments than `greedy`.
fn with_sorted_constants(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().collect();
    lines
        .chunk_by_mut(|a, b| a.contains("arith.constant") && b.contains("arith.constant"))
        .for_each(<[_]>::sort);
    lines
}

#[test]
fn greedy_keeps_to_its_bounds_and_its_place() {
    let rules = renaming("forth", "t.a", "t.b") + &renaming("back", "t.b", "t.a");
    let (a, b) = (r#""t.a"() : () -> ()"#, r#""t.b"() : () -> ()"#);
    gives(&a.repeat(3), &rules, "greedy(forth, rewrites(1), iterations(2))", &[a, b, b].concat());
    gives(&a.repeat(3), &rules, "greedy(forth, topDown, rewrites(1), iterations(1))", &[b, a, a].concat());
    opt(a, &rules, "try(greedy)").fails("`greedy` does not end");

    let function = |constant: &str, inside: &str| {
        format!(
            "func.func @f(%x: i32, %c: i1) -> i32 {{ %one = arith.constant 1 : i32 %a = arith.addi %one, %one : i32 {constant}
             %r = scf.if %c -> i32 {{ {inside} scf.yield %z : i32 }} else {{ scf.yield %a : i32 }} return %r : i32 }}"
        )
    };
    let input = function("", "%two = arith.addi %one, %one : i32 %z = arith.muli %x, %two : i32");
    let expected = function("%n = arith.constant 1 : i32", "%z = arith.shli %x, %n : i32");
    gives(&input, IDENTITIES, "greedy @ outermost(isa(scf.if))", &expected);
    gives(&input, IDENTITIES, "greedy(noFolding)", &input);
}

#[test]
fn conversion_takes_back_a_pattern_that_leads_nowhere() {
    let rules = [
        ("lost", "old.a", "old.stuck"),
        ("first", "old.a", "old.b"),
        ("cycle", "old.b", "old.a"),
        ("second", "old.b", "new.a"),
    ];
    let rules: String = rules.map(|(name, from, to)| renaming(name, from, to)).concat();
    let ops =
        |names: &[&str]| names.iter().map(|name| format!("\"{name}\"() : () -> ()\n")).collect::<String>();
    let input = ops(&["old.a", "other.x"]);
    gives(&input, &rules, "partialConversion(legal(new), illegal(old))", &ops(&["new.a", "other.x"]));
    gives(&input, &rules, "partialConversion(illegal(old), legal(old.b))", &ops(&["old.b", "other.x"]));
    gives(&input, &rules, "partialConversion(legal(new), lost)", &input);
    gives(
        &input,
        &rules,
        "fullConversion(legal(new), legalIf(other, isa(other.x)))",
        &ops(&["new.a", "other.x"]),
    );
    gives(&input, &rules, "try(fullConversion(legal(new)))", &input);
    opt(&input, &rules, "fullConversion(legal(new))").fails("`other.x` stayed illegal\n --> in.mlir:2:1");
    opt(&input, &rules, "partialConversion(illegal(old), lost)")
        .fails("`old.stuck` at in.mlir:1:1 would stay illegal");
}

#[test]
fn conversion_retypes_signatures_and_branches() {
    let input = r#"func.func @f(%p: tuple<i32, vector<2xf32>> {t.mark}, %unit: none, %c: i1) -> tuple<i32, vector<2xf32>> {
      cf.cond_br %c, ^a(%p : tuple<i32, vector<2xf32>>), ^b(%unit, %p : none, tuple<i32, vector<2xf32>>)
      ^a(%q: tuple<i32, vector<2xf32>>): return %q : tuple<i32, vector<2xf32>>
      ^b(%n: none, %r: tuple<i32, vector<2xf32>>): return %r : tuple<i32, vector<2xf32>> }"#;
    let expected = r#"func.func @f(%p: vector<2xf32> {t.mark}, %o: i32 {t.mark}, %c: i1) -> (vector<2xf32>, i32) {
      cf.cond_br %c, ^a(%p, %o : vector<2xf32>, i32), ^b(%p, %o : vector<2xf32>, i32)
      ^a(%q: vector<2xf32>, %s: i32): return %q, %s : vector<2xf32>, i32
      ^b(%r: vector<2xf32>, %t: i32): return %r, %t : vector<2xf32>, i32 }"#;
    let types = r#"type("tuple<$A, $B>", "$B", "$A"), type(none)"#;
    gives(input, "", &format!("fullConversion({types}, legalIf(func, cf, hasLegalTypes), retype)"), expected);

    let input = r#"func.func @f(%x: f64) { "t.use"(%x) : (f64) -> () return }"#;
    let options = "type(f64, f32), legal(t), legalIf(func, hasLegalTypes), retype";
    let expected = r#"func.func @f(%y: f32) { %x = builtin.unrealized_conversion_cast %y : f32 to f64 "t.use"(%x) : (f64) -> () return }"#;
    gives(input, "", &format!("partialConversion({options})"), expected);
    opt(input, "", &format!("fullConversion({options})"))
        .fails("`t.use` would need a cast from (f32) to (f64)");
    opt(input, "", "fullConversion(type(f64, f32), legal(func), legalIf(t, hasLegalTypes), retype)")
        .fails("`func.func` would need a cast from (f64) to (f32)");
    opt(input, "", r#"partialConversion(type("f$N", "oops$N"), retype)"#).fails("`oops64` is not a type");
}

#[test]
fn a_pipeline_is_a_strategy() {
    let function =
        |name: &str, body: &str| format!("func.func @{name}(%x: i32) -> i32 {{ {body} return %z : i32 }}");
    let twice = "%a = arith.muli %x, %x : i32 %b = arith.muli %x, %x : i32 %z = arith.addi %a, %b : i32";
    let once = "%a = arith.muli %x, %x : i32 %z = arith.addi %a, %a : i32";
    let module = |f, g| function("f", f) + &function("g", g);
    let input = module(twice, twice);
    gives(&input, "", "passes(cse)", &module(once, once));
    gives(
        &input,
        "",
        r#"passes("builtin.module(func.func(cse, canonicalize{top-down=false}))")"#,
        &module(once, once),
    );
    gives(&input, "", "passes(cse) @ g", &module(twice, once));
    gives(&input, "", "passes(cse) @ every(isa(func.func))", &module(once, once));
    gives(&input, "", "(passes(cse) ; fail) <+ id", &input);
    opt(&input, "", "repeat(passes(cse))").fails("it succeeds without changing the module");
    opt(&input, "", r#"try(passes("no-such-pass"))"#)
        .fails("'no-such-pass' does not refer to a registered pass");
    opt(&input, "", "passes(cse) @ outermost(isa(arith.muli))").fails("IsolatedFromAbove");
}

#[test]
fn fold_works_at_one_place() {
    let function = |second: &str, result: &str| {
        format!(
            "func.func @f(%x: i32) -> i32 {{ %zero = arith.constant 0 : i32 %a = arith.addi %x, %zero : i32
             {second} return {result} : i32 }}"
        )
    };
    let input = function("%b = arith.addi %a, %zero : i32", "%b");
    gives(&input, "", "fold @ nth(2, isa(arith.addi))", &function("", "%a"));
    opt(&input, "", "fold ; fold").fails("there is nothing to fold");
}
