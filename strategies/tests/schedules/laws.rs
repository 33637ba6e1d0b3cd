//! Each combinator and location against its definition in ELEVATE.

use std::collections::HashSet;

use crate::support::apply;

const PROGRAMS: [&str; 4] = [
    "def main(x: i32) = x + 1",
    "def main(a: Array[8, 4, i32]) = a |> map(sum)",
    "def main(a: Array[4, i32], b: Array[8, i32]) = (sum(a) * sum(b), b |> map(mul(3)))",
    "def main(a: Array[8, 4, i32]) =
       a |> map(fun(row => let ys = row |> map(mul(sum(row))) in ys |> map(add(sum(ys)))))",
];

/// Strategies that apply at no place, at some and at all, to put for `S`.
const PROBES: [&str; 7] = [
    "fail",
    "id",
    "isLet",
    "(isMap ; not(atMost(2)) ; split(2))",
    "(isReduce ; not(atMost(2)) ; split(2))",
    "(isReduce ; atMost(4) ; not(atMost(2)) ; split(2))",
    "(isReduce ; split(2) ; fail)",
];

const LAWS: [(&str, &str); 19] = [
    ("id ; S", "S"),
    ("S ; id", "S"),
    ("fail <+ S", "S"),
    ("S <+ fail", "S"),
    ("(S ; fail) <+ S", "S"),
    ("try(S)", "S <+ id"),
    ("not(S)", "ifElse(S, fail, id)"),
    ("repeat(S)", "try(S ; repeat(S))"),
    ("repeat(one(S))", "try(one(S) ; repeat(one(S)))"),
    ("some(S)", "not(not(one(S))) ; all(try(S))"),
    ("all(S)", "not(one(not(S))) ; all(try(S))"),
    ("topDown(S)", "S <+ one(topDown(S))"),
    ("bottomUp(S)", "one(bottomUp(S)) <+ S"),
    ("tryAll(S)", "all(tryAll(S)) ; try(S)"),
    ("normalize(S)", "repeat(topDown(S))"),
    ("topDown(body(S))", "topDown(isFunction ; one(S))"),
    ("S @ outermost(S)", "topDown(S)"),
    ("S @ innermost(S)", "bottomUp(S)"),
    ("try(S @ every(S))", "tryAll(S)"),
];

#[test]
fn both_sides_of_each_law_agree() {
    for (left, right) in LAWS {
        let mut outcomes = HashSet::new();
        for program in PROGRAMS {
            for probe in PROBES {
                let [found, expected] = [left, right].map(|side| outcome(program, &side.replace('S', probe)));
                assert_eq!(found, expected, "{left} = {right}, for S = {probe} on\n{program}");
                outcomes.insert(found);
            }
        }
        assert!(outcomes.len() > PROGRAMS.len(), "no probe makes a difference to {left}");
    }
}

/// The loops, or the kind of failure.
fn outcome(program: &str, strategy: &str) -> String {
    match apply(program, &format!("naive ; ({strategy})")) {
        Ok(scheduled) => {
            format!("{}\n{}", scheduled.program.body.ty(), scheduled.loops)
        }
        Err(error) if error.message().contains("does not end") => "endless".into(),
        Err(error) if error.message().contains("does not apply") => "failure".into(),
        Err(error) => panic!("{error}"),
    }
}
