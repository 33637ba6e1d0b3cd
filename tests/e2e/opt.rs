//! `risec opt`: strategies on MLIR.

mod command;
mod drivers;
mod rules;
mod traversals;

use std::process::Command;

use crate::sandbox::{Outcome, RISEC, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const IDENTITIES: &str = include_str!("../../examples/mlir/identities.rules.mlir");

#[test]
fn the_examples_pass_under_lit() {
    let sandbox = Sandbox::with("");
    let mut lit = tool("lit");
    lit.args(["-v", &format!("{ROOT}/examples/mlir"), &format!("--param=risec={RISEC}")]);
    let outcome = sandbox.run(lit.arg(format!("--param=scratch={}", sandbox.path("lit").display())));
    for example in ["identities", "loops", "stencil", "attention", "complex"] {
        assert!(outcome.succeeds().contains(&format!("PASS: risec :: {example}.mlir")));
    }
}

fn tool(name: &str) -> Command {
    Command::new(format!("{}/bin/{name}", env!("MLIR_SYS_220_PREFIX")))
}

/// A folder with `in.mlir` and `rules.mlir`.
fn sandbox(input: &str, rules: &str) -> Sandbox {
    let sandbox = Sandbox::with("");
    sandbox.write("in.mlir", input);
    sandbox.write("rules.mlir", rules);
    sandbox
}

fn opt(input: &str, rules: &str, strategy: &str) -> Outcome {
    sandbox(input, rules).run(Command::new(RISEC).args([
        "opt",
        "in.mlir",
        "--rules",
        "rules.mlir",
        "--strategy",
        strategy,
    ]))
}

/// Checks that a strategy gives what `expected` prints as.
#[track_caller]
fn gives(input: &str, rules: &str, strategy: &str, expected: &str) {
    assert_eq!(opt(input, rules, strategy).succeeds(), stock(expected, &[]), "{strategy}");
}

/// What `mlir-opt` prints.
#[track_caller]
fn stock(input: &str, options: &[&str]) -> String {
    let outcome = sandbox(input, "")
        .run(tool("mlir-opt").args(["in.mlir", "--allow-unregistered-dialect"]).args(options));
    format!("{}\n", outcome.succeeds().trim_end())
}

/// A pattern that replaces one operation without operands or results by another.
fn renaming(name: &str, from: &str, to: &str) -> String {
    format!(
        r#"pdl.pattern @{name} : benefit(1) {{
          %old = pdl.operation "{from}"
          pdl.rewrite %old {{
            %new = pdl.operation "{to}"
            pdl.replace %old with %new
          }}
        }}
        "#
    )
}
