//! The root crate, as other Rust programs use it.

use std::env;
use std::process::Command;

use risec::{Compilation, Emit, Module, Options, Strategy, Tensor};

use crate::sandbox::Sandbox;

#[path = "../../examples/from-rust/build.rs"]
mod build_script;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/from-rust");

/// The listing of docs/rust.md.
fn rule_and_call() -> risec::Result<()> {
    let source = "
        rule double(x: i32) = x * 2 ==> x + x
        def main{n}(xs: Array[n, i32]) = xs |> map(fun(x => x * 2))";
    let module = Module::from_source("double.rise", source)?;
    let strategy = Strategy::resolve("topDown(double) ; vectorize(x, 4)", &module)?;
    let compilation = Compilation::new(&module.program(None)?, &strategy, Options::default())?;
    assert!(String::from_utf8_lossy(&compilation.emit(Emit::Loops, "double")?).contains("vector"));

    let xs = Tensor::from_slice(&[3], &[1, 2, 3]).unwrap();
    assert_eq!(compilation.load()?.run(&[xs])?[0].as_slice(), Some(&[2, 4, 6][..]));
    Ok(())
}

#[test]
fn the_listing_in_the_manual_runs() {
    let listing =
        include_str!("../../docs/rust.md").split("```rust\n").nth(1).unwrap().split("```").next().unwrap();
    let own = include_str!("library.rs");
    assert!(listing.lines().all(|line| own.contains(line)), "the two copies differ");
    rule_and_call().unwrap();
}

/// Runs itself again as the build script, and then does what Cargo would with its instructions.
#[test]
fn a_build_script_links_a_kernel() {
    if env::var_os("RISEC_AS_BUILD_SCRIPT").is_some() {
        return build_script::main().unwrap();
    }
    let sandbox = Sandbox::with("");
    let mut script = Command::new(env::current_exe().unwrap());
    script
        .args(["a_build_script_links_a_kernel", "--nocapture"])
        .current_dir(EXAMPLE)
        .env("RISEC_AS_BUILD_SCRIPT", "1");
    let output = script.env("OUT_DIR", sandbox.path("")).env("TARGET", env::consts::ARCH).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        printed.contains("cargo::rerun-if-changed=../blur.rise"),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "-Dwarnings", "-o", "example", &format!("{EXAMPLE}/src/main.rs")]);
    for (key, value) in
        printed.lines().filter_map(|line| line.strip_prefix("cargo::rustc-link-")?.split_once('='))
    {
        rustc.args([if key == "search" { "-L" } else { "-l" }, value]);
    }
    sandbox.run(rustc.env("OUT_DIR", sandbox.path(""))).prints(&[]);
    let refusal = r#"Err("`image` must be an Array[h + 2, w + 2, f32]")"#;
    sandbox.shell("./example").prints(&["[6.0, 7.0, 8.0, 11.0, 12.0, 13.0]", refusal]);
}
