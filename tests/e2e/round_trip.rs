//! Programs keep their signatures and results through each form of MLIR.

use mlir_exchange::{Source, dialect, export};
use rise::{FloatMode, Module, Program, Sizes};
use risec::{Compilation, Emit, Options, Signature};
use strategies::Strategy;

use crate::export::{CLOSE, Case, for_each_example};
use crate::sandbox::Sandbox;

const FORMS: [&str; 3] = ["mlir-rise", "mlir-linalg", "mlir"];

#[test]
fn the_examples_with_open_sizes() {
    for_each_example(|case| FORMS.iter().try_for_each(|form| check(case, &case.program, form, true)));
}

#[test]
fn the_examples_with_fixed_sizes() {
    for_each_example(|case| {
        let program = case.program.specialise(&case.sizes)?;
        FORMS.iter().try_for_each(|form| check(case, &program, form, false))
    });
}

#[test]
fn signs_flags_tuples_indices_and_conditions_survive() {
    let sandbox = Sandbox::with(
        "def f{n}(xs: Array[n, Tuple[u8, bool]], at: Idx[n], half: f16, inout total: Array[2, u32]) =
           let rows = xs |> split(2) |> map(fun(row => if snd(row[0]) then fst(row[0]) / 3 else fst(row[1]))) in
           (zip(rows, rows |> map(fun(x => x > 100))), clampIdx(n, fst(xs[at])), half * 2.0,
            total |> map(fun(t => t + cast(u32, fst(xs[at])))))",
    );
    let run = |file: &str, bytes: &str, flags: &str, at: u8| {
        sandbox.risec(&format!("run {file} --input {bytes} --input {flags} --input at={at} --input half=1.5 --input total=[1,4000000000]"))
    };
    for form in FORMS {
        sandbox.risec(&format!("build p.rise --strategy naive --emit {form} -o p.mlir")).succeeds();
        let expected = ["[83, 200]", "[false, true]", "3", "3.0", "[201, 4000000200]"];
        run("p.mlir", "[250,1,2,200]", "[true,true,false,false]", 3).prints(&expected);
        run("p.mlir", "[1,2,3]", "[true,true,false]", 0).fails("does not hold for n = 3");
        run("p.mlir", "[1,2]", "[true,true]", 2).fails("out of range");
        assert!(sandbox.risec("import p.mlir").succeeds().contains("inout total: Array[2, u32]"));
    }
}

/// `program` is that of the case, perhaps with its sizes fixed. What comes back is interpreted, and if asked compiled.
fn check(case: &Case, program: &Program, form: &str, compiles: bool) -> Result<(), String> {
    let work = || -> risec::Result<()> {
        let empty = Module::from_source("empty.rise", "")?;
        let compile = |program, strategy| {
            Compilation::new(program, &Strategy::resolve(strategy, &empty)?, Options::default())
        };
        let text = match form {
            "mlir-rise" => dialect::write(program, "f")?.into_bytes(),
            "mlir-linalg" => export::linalg(program, "f", FloatMode::Relaxed)?.into_bytes(),
            _ => compile(program, "naive")?.emit(Emit::Mlir, "f")?,
        };
        let back = risec::import(&Source::new("p.mlir", text))?.program(None)?;
        let shown = |program| {
            Signature::of(program)
                .arguments()
                .map(|each| format!("{}: {}", each.name, each.ty()))
                .collect::<Vec<_>>()
        };
        if shown(program) != shown(&back) {
            return Err(format!("{:?} came back as {:?}", shown(program), shown(&back)).into());
        }
        let sizes: Sizes =
            back.sizes.iter().zip(&program.sizes).map(|(new, old)| (new.clone(), case.sizes[old])).collect();
        rise::compare(&case.expected, &back.interpret(&sizes, &case.inputs)?, CLOSE)?;
        if compiles && form != "mlir-rise" {
            let found = Compilation::new(&back, &Strategy::resolve("auto", &empty)?, Options::default())?
                .load()?
                .call(&sizes, &case.inputs)?;
            rise::compare(&case.expected, &found, CLOSE)?;
        }
        Ok(())
    };
    work().map_err(|fault| format!("through {form}: {fault}"))
}
