//! `risec opt`: functions behave the same before and after, when MLIR's own tools run them.

use mlir_exchange::Source;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{Module, Sizes, Tensor, random};
use risec::Options;

use crate::sandbox::Sandbox;
use crate::stock::{self, Caller, Value};

const PRODUCT: &str = "func.func @f(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %d = linalg.matmul ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %d : tensor<?x?xi32>
}";

/// `y[i] += 3 * x[i]`, whose result depends on how the two overlap.
fn axpy(ty: &str) -> String {
    format!(
        "func.func @f(%x: {ty}, %y: {ty}) {{
           %zero = arith.constant 0 : index
           %three = arith.constant 3 : i32
           %n = memref.dim %y, %zero : {ty}
           affine.for %i = 0 to %n {{
             %a = affine.load %x[%i] : {ty}
             %b = affine.load %y[%i] : {ty}
             %c = arith.muli %a, %three : i32
             %d = arith.addi %b, %c : i32
             affine.store %d, %y[%i] : {ty}
           }}
           return
         }}"
    )
}

#[test]
fn a_function_on_tensors_gets_a_kernel() {
    let [before, after] = optimised(PRODUCT);
    assert!(!after.contains("linalg.") && after.contains("vector."), "{after}");
    same_results([&before, &after], "a: Array[37, 19, i32], b: Array[19, 45, i32], c: Array[37, 45, i32]");
    same_results([&before, &after], "a: Array[3, 0, i32], b: Array[0, 2, i32], c: Array[3, 2, i32]");
}

#[test]
fn a_function_on_memrefs_takes_arrays_of_any_sufficient_length() {
    let [before, after] = optimised(&axpy("memref<?xi32>"));
    same_results([&before, &after], "x: Array[50, i32], y: Array[50, i32]");
    same_results([&before, &after], "x: Array[70, i32], y: Array[50, i32]");
}

#[test]
fn strides_and_overlaps_keep_their_meaning() {
    let ty = "memref<?xi32, strided<[?], offset: ?>>";
    let modules = optimised(&axpy(ty));
    let memory = inputs("memory: Array[200, i32]").remove(0);
    // Offsets and strides: apart, interleaved, the same, shifted, reversed, and all of `y` in one place.
    let places = [
        [0, 1, 100, 2],
        [0, 2, 1, 2],
        [0, 1, 0, 1],
        [0, 1, 1, 1],
        [60, -1, 30, 1],
        [199, -1, 0, 1],
        [0, 1, 99, 0],
    ];
    let [before, after] = modules.map(|module| {
        let mut caller = Caller::default();
        for [a, b, c, d] in places {
            let (all, whole) = caller.argument(&memory, "memref<200xi32>");
            let views: [Value; 2] = [[a, b], [c, d]].map(|[offset, stride]| {
                let [offset, length, stride] = [offset, 40, stride].map(|n| caller.value(&format!("arith.constant {n} : index"), "").0);
                let cast = format!("memref.reinterpret_cast {} to offset: [{offset}], sizes: [{length}], strides: [{stride}]", all.0);
                caller.value(&format!("{cast} : {} to {ty}", all.1), ty)
            });
            caller.call(&module, "f", &views);
            caller.print(&whole);
        }
        caller.run(&module).unwrap()
    });
    assert_eq!(before.len(), places.len());
    assert_eq!(before, after);
}

#[test]
fn narrow_types_scalars_and_new_memrefs_pass_through() {
    let modules = optimised(
        "func.func @f(%x: memref<3x5xf16>, %limit: f16, %keep: i1, %at: memref<3x5xindex>) -> (memref<3x5xi1>, index) {
           %zero = arith.constant 0 : index
           %above = memref.alloc() : memref<3x5xi1>
           affine.for %i = 0 to 3 {
             affine.for %j = 0 to 5 {
               %v = affine.load %x[%i, %j] : memref<3x5xf16>
               %test = arith.cmpf ogt, %v, %limit : f16
               %flag = arith.xori %test, %keep : i1
               affine.store %flag, %above[%i, %j] : memref<3x5xi1>
               %which = arith.select %test, %i, %j : index
               affine.store %which, %at[%i, %j] : memref<3x5xindex>
             }
           }
           %last = affine.load %at[2, 4] : memref<3x5xindex>
           return %above, %last : memref<3x5xi1>, index
         }",
    );
    same_results(
        [&modules[0], &modules[1]],
        "x: Array[3, 5, f16], limit: f16, keep: bool, at: Array[3, 5, i64]",
    );
}

#[test]
fn the_other_functions_stay_and_the_reason_is_given() {
    let others = "func.func private @print(memref<4xf32>)
        memref.global @state : memref<4xf32> = dense<1.0>
        func.func @logs(%x: memref<4xf32>) { func.call @print(%x) : (memref<4xf32>) -> ()
          return }
        func.func @stateful(%x: memref<4xf32>) { %s = memref.get_global @state : memref<4xf32>
          memref.copy %s, %x : memref<4xf32> to memref<4xf32>
          return }
        func.func @shares(%x: memref<4xf32>) -> memref<4xf32> { return %x : memref<4xf32> }
        func.func @scalar(%x: f32) -> f32 { return %x : f32 }\n";
    let ([before, after], outcomes) = optimise(&format!("{others}{PRODUCT}"));
    let reasons = [
        "`@print`, which has no body",
        "global that is not constant",
        "may not be new",
        "no array",
        "@f: optimised",
    ];
    assert_eq!(outcomes.len(), reasons.len(), "{outcomes:?}");
    for (line, reason) in outcomes.iter().zip(reasons) {
        assert!(line.contains(reason), "{line}");
    }
    assert!(outcomes[0].ends_with("(at m.mlir:3:46)"), "{}", outcomes[0]);
    let unchanged =
        |text: &str| text.split("func.func @f(").next().unwrap().split_once("module {").unwrap().1.to_owned();
    assert_eq!(unchanged(&before), unchanged(&after));

    let ([_, again], outcomes) = optimise(&after);
    assert_eq!(again, after);
    assert!(outcomes[4].contains("optimised already"));
}

#[test]
fn every_block_has_a_say_in_whether_a_function_stays() {
    let (_, outcomes) = optimise(
        "memref.global @state : memref<4xf32> = dense<1.0>
         func.func @stateful(%x: memref<4xf32>, %c: i1) {
           cf.cond_br %c, ^copy, ^end
         ^copy:
           %s = memref.get_global @state : memref<4xf32>
           memref.copy %s, %x : memref<4xf32> to memref<4xf32>
           cf.br ^end
         ^end:
           return
         }
         func.func @shares(%x: memref<4xf32>, %c: i1) -> memref<4xf32> {
           cf.cond_br %c, ^new, ^old
         ^new:
           %y = memref.alloc() : memref<4xf32>
           return %y : memref<4xf32>
         ^old:
           return %x : memref<4xf32>
         }",
    );
    assert!(outcomes[0].contains("global that is not constant"), "{outcomes:?}");
    assert!(outcomes[1].contains("may not be new"), "{outcomes:?}");
}

#[test]
fn the_command_optimises_by_default() {
    let sandbox = Sandbox::with("");
    sandbox.write("m.mlir", PRODUCT);
    let outcome = sandbox.risec("opt m.mlir --target haswell --strict-float");
    let before = optimise(PRODUCT).0[0].clone();
    same_results(
        [&before, outcome.succeeds()],
        "a: Array[9, 5, i32], b: Array[5, 21, i32], c: Array[9, 21, i32]",
    );
    assert_eq!(outcome.stderr, "@f: optimised\n");
    sandbox.risec("opt m.mlir --target vulkan").fails("only for a CPU");
    sandbox.risec("opt m.mlir --strategy rise(\"unheardOf\")").fails("unheardOf");
}

/// The module before and after, as MLIR prints it, and what was said of each function.
fn optimise(text: &str) -> ([String; 2], Vec<String>) {
    let (source, context) = (Source::new("m.mlir", text), mlir_bridge::context());
    let mut module = source.parse(&context).unwrap();
    let before = module.as_operation().to_string();
    let outcomes =
        risec::optimise::functions(&context, &mut module, &source, None, "auto", &Options::default());
    ([before, module.as_operation().to_string()], outcomes.unwrap().iter().map(ToString::to_string).collect())
}

/// Likewise for a module whose `@f` must get a kernel and keep its signature.
fn optimised(text: &str) -> [String; 2] {
    let (modules, outcomes) = optimise(text);
    assert_eq!(outcomes, ["@f: optimised"]);
    let signatures =
        modules.each_ref().map(|module| module.lines().find(|line| line.contains("func.func @f(")).unwrap());
    assert_eq!(signatures[0], signatures[1]);
    modules
}

fn same_results(modules: [&str; 2], parameters: &str) {
    let [before, after] = modules.map(|module| stock::call(module, "f", &inputs(parameters)).unwrap());
    assert!(!before.is_empty());
    assert_eq!(before, after);
}

/// Random values for parameters that are spelt as in RISE.
fn inputs(parameters: &str) -> Vec<Tensor> {
    let program =
        Module::from_source("p.rise", &format!("def f({parameters}) = 0")).unwrap().program(None).unwrap();
    random::inputs(&program, &Sizes::new(), &mut ChaCha8Rng::seed_from_u64(1)).unwrap()
}
