//! Where each combinator applies a rule.

use super::{IDENTITIES, gives, opt, renaming};

/// Seven `t.a`, of which those in `hit` are `t.b`.
fn nest(hit: &[usize]) -> String {
    let op = |n: usize| format!("\"t.{}\"() : () -> ()\n", if hit.contains(&n) { 'b' } else { 'a' });
    let [a, b, c, d, e, f, g] = [1, 2, 3, 4, 5, 6, 7].map(op);
    format!(
        "{a} \"t.box\"() ({{ {b} {c} }}, {{ {d} ^next: {e} {f} }}) {{sym_name = \"box\"}} : () -> ()\n {g}"
    )
}

#[test]
fn each_reaches_its_places() {
    let all = [1, 2, 3, 4, 5, 6, 7];
    let cases: [(&str, &[usize]); 23] = [
        ("topDown(r)", &[1]),
        ("topToBottom(skip(3, r))", &[4]),
        ("topDown(skip(oneOf(1 + 1, 5), r))", &[3]),
        ("bottomToTop(r)", &[7]),
        ("bottomToTop(skip(2, r))", &[5]),
        ("topDown(skip(1, r)) ; topDown(skip(1, r))", &[2, 3]),
        ("bottomUp(r) @ box", &[2]),
        ("one(r)", &[1]),
        ("some(r)", &[1, 7]),
        ("op(1, all(r))", &[2, 3, 4, 5, 6]),
        ("all(r) <+ id", &[]),
        ("tryAll(r)", &all),
        ("normalize(r)", &all),
        ("normalize(skip(2, r))", &[3, 4, 5, 6, 7]),
        ("op(1, region(1, all(r)))", &[4, 5, 6]),
        ("op(1, region(1, block(1, op(1, r))))", &[6]),
        ("op(1, block(1, all(r)))", &[4]),
        ("r @ path(1, 2)", &[4]),
        ("r @ nth(2 + 1, isa(t.a))", &[3]),
        ("r @ every(isa(\"t.a\"))", &all),
        ("one(r) @ innermost(isa(t) ; not(isa(t.a)))", &[2]),
        ("ifElse(topDown(isa(t.b)), fail, bottomToTop(r))", &[7]),
        ("(tryAll(r) ; topDown(r)) <+ one(r)", &[1]),
    ];
    cases
        .iter()
        .for_each(|(strategy, hit)| gives(&nest(&[]), &renaming("r", "t.a", "t.b"), strategy, &nest(hit)));
}

#[test]
fn normalize_comes_back_for_what_a_later_rewrite_allowed() {
    let rules = r#"pdl.pattern @last : benefit(1) {
      %x = pdl.operand
      %use = pdl.operation "t.use"(%x : !pdl.value)
      pdl.apply_native_constraint "hasOneUse"(%x : !pdl.value)
      pdl.rewrite %use { pdl.erase %use }
    }
    pdl.pattern @other : benefit(1) {
      %x = pdl.operand
      %use = pdl.operation "t.other"(%x : !pdl.value)
      pdl.rewrite %use { pdl.erase %use }
    }"#;
    let (source, stay) = (r#"%x = "t.source"() : () -> i32"#, r#""t.stay"() : () -> ()"#);
    let input = format!(r#"{source} "t.use"(%x) : (i32) -> () {stay} "t.other"(%x) : (i32) -> ()"#);
    gives(&input, rules, "normalize(last <+ other)", &format!("{source} {stay}"));
}

#[test]
fn a_failure_has_a_place_and_a_reason() {
    let rules = renaming("r", "t.a", "t.b") + &renaming("back", "t.b", "t.a");
    for (strategy, message) in [
        ("r", "the rule is for another operation"),
        ("topDown(back)", "it applies at none of the places tried"),
        ("r @ nth(8, isa(t.a))", "too few places match"),
        ("op(1, region(2, id))", "there is no such part"),
        ("try(repeat(id))", "it succeeds without changing the module"),
        ("try(normalize(r <+ back))", "`normalize` does not end"),
        ("topdown(r)", "did you mean `topDown`?"),
        ("skip(r)", "write `skip(N, S)`"),
        ("isa(arith.addd)", "the dialect `arith` has no operation `arith.addd`"),
        ("op(-1, r)", "expected at least 0"),
        ("one(retype)", "only in a conversion"),
    ] {
        opt(&nest(&[]), &rules, strategy).fails(message);
    }
    let input = "func.func @f(%x: i32) -> i32 {\n %one = arith.constant 1 : i32\n %y = arith.addi %x, %one : i32\n return %y : i32 }";
    opt(input, IDENTITIES, "topDown(addZero)").fails("`addZero` came near at in.mlir:3:7, but rules.mlir:7:");
}
