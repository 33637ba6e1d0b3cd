//! Runs the programs in `cases/`. A line `// --- title` starts a program, and its comments say what
//! to expect of it:
//!
//! - `error`: text in its error, and `caret`: the source that the error points at
//! - `type`: its result type, and `value`: its outputs, flattened and separated by `|`
//! - `where`: all of its size conditions, and `reason`: the reason of one of them
//! - `body`: its printed body, and `labels`: the labels of its binders
//!
//! A program that is accepted must also print and parse to the same term and conditions.

use rise::{Diagnostic, Program, Sizes};

use crate::support::{compile, labels, one_line, rise_files, round_trip};

#[test]
fn each_case_meets_its_expectations() {
    let mut failures = Vec::new();
    for path in rise_files("tests/language/cases") {
        let text = std::fs::read_to_string(&path).unwrap();
        for case in text.split("// --- ").skip(1) {
            let (title, source) = case.split_once('\n').unwrap();
            if let Err(failure) = check(source) {
                failures.push(format!("{}: {title}\n{failure}", path.display()));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_examples_in_the_reference_compile() {
    let examples: Vec<&str> = include_str!("../../../docs/language.md").split("```rise\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let module = rise::Module::from_source("language.md", example.split("```").next().unwrap()).unwrap();
        if module.has_definitions() {
            module.program(None).unwrap();
        }
    }
}

fn check(source: &str) -> Result<(), String> {
    let expectations: Vec<_> =
        source.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": ")).collect();
    assert!(!expectations.is_empty(), "nothing is expected of\n{source}");
    let outcome = compile(source);
    for (key, expected) in expectations {
        let found = observe(key, &outcome)?;
        let is_part = key == "error" || key == "reason";
        if found != expected && !(is_part && found.contains(expected)) {
            return Err(format!("expected {key}: {expected}\n   found {key}: {found}"));
        }
    }
    let Ok(program) = outcome else { return Ok(()) };
    match conditions(&round_trip(&program)?) {
        again if again == conditions(&program) => Ok(()),
        again => Err(format!("{program}\nparses with the conditions {again}")),
    }
}

fn observe(key: &str, outcome: &Result<Program, Diagnostic>) -> Result<String, String> {
    Ok(match (key, outcome) {
        ("error", Err(error)) => {
            // The quoted source could hold the expected text by chance.
            let is_source = |line: &&str| line.trim_start().starts_with(|c: char| c.is_ascii_digit());
            error.to_string().lines().filter(|line| !is_source(line)).collect::<Vec<_>>().join("\n")
        }
        ("caret", Err(error)) => error.span().map_or("", |span| span.text()).into(),
        (_, Err(error)) => return Err(error.to_string()),
        ("error" | "caret", Ok(program)) => return Err(format!("accepted as\n{program}")),
        ("type", Ok(program)) => program.body.ty().to_string(),
        ("value", Ok(program)) => {
            let outputs = program.interpret(&Sizes::new(), &[])?;
            let each =
                outputs.iter().map(|output| output.scalars().map(|x| x.to_string()).collect::<Vec<_>>());
            each.map(|elements| elements.join(" ")).collect::<Vec<_>>().join(" | ")
        }
        ("where", Ok(program)) => conditions(program),
        ("reason", Ok(program)) => program.conditions.iter().map(|each| each.reason.clone() + "\n").collect(),
        ("body", Ok(program)) => one_line(&program.body),
        ("labels", Ok(program)) => labels(&program.body).join(" "),
        _ => panic!("`{key}` is no expectation"),
    })
}

fn conditions(program: &Program) -> String {
    let each: Vec<String> = program.conditions.iter().map(ToString::to_string).collect();
    if each.is_empty() { "nothing".into() } else { each.join(", ") }
}
