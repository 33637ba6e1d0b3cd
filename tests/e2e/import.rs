//! MLIR as input. Whole programs with their results are under `tests/programs/mlir`.

use rise::ScalarType::{F64, I8};
use risec::data::npy;

use crate::sandbox::Sandbox;

const PRODUCT: &str = "func.func @product(%A: memref<?x4xf32>, %x: memref<4xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %A, %c0 : memref<?x4xf32>
  affine.for %k = 0 to 4 { affine.for %row = 0 to %n {
    %a = affine.load %A[%row, %k] : memref<?x4xf32>
    %b = affine.load %x[%k] : memref<4xf32>
    %old = affine.load %y[%row] : memref<?xf32>
    %new = math.fma %a, %b, %old : f32
    affine.store %new, %y[%row] : memref<?xf32>
  } }
  return
}";

fn with(mlir: &str) -> Sandbox {
    let sandbox = Sandbox::with("");
    sandbox.write("p.mlir", mlir);
    sandbox
}

/// A function that applies each operation to the elements of `%a` and `%b`, and gives results of type `result`.
fn applying(operations: &[String], operand: &str, result: &str) -> Sandbox {
    let (input, output) = (format!("tensor<?x{operand}>"), format!("tensor<?x{result}>"));
    let lines: String =
        operations.iter().enumerate().map(|(at, op)| format!("%r{at} = {op} : {input}\n")).collect();
    let names: Vec<String> = (0..operations.len()).map(|at| format!("%r{at}")).collect();
    let (names, types) = (names.join(", "), vec![output; operations.len()].join(", "));
    with(&format!(
        "func.func @main(%a: {input}, %b: {input}) -> ({types}) {{\n{lines}return {names} : {types}\n}}"
    ))
}

#[test]
fn the_printed_program_is_readable_and_takes_the_same_strategies() {
    let sandbox = with(PRODUCT);
    sandbox.risec("import p.mlir -o p.rise").succeeds();
    let text = sandbox.text("p.rise");
    assert!(text.contains("inout y") && text.contains("generate(") && !text.contains("update("), "{text}");
    let loops = ["p.mlir", "p.rise"]
        .map(|file| sandbox.risec(&format!("build {file} --emit loops --strategy naive")));
    assert_eq!(loops[0].succeeds(), loops[1].succeeds());
    let inputs = "--input [[1,2,3,4],[0,1,0,1]] --input [1,1,1,2]";
    for file in ["p.mlir", "p.rise"] {
        sandbox.risec(&format!("run {file} --strategy unroll(k) {inputs}")).prints(&["[14.0, 3.0]"]);
        sandbox.risec(&format!("run {file} {inputs} --input [1,2,3]")).prints(&["[15.0, 5.0, 3.0]"]);
        sandbox.risec(&format!("run {file} {inputs} --input [1]")).fails("does not hold");
    }
}

#[test]
fn bytecode_generic_form_and_locations_give_the_same_program() {
    let sandbox = with(&PRODUCT.replace("%A", "%arg0").replace("%x", "%arg1").replace("%y", "%arg2"));
    let opt = format!("{}/bin/mlir-opt p.mlir", env!("MLIR_SYS_220_PREFIX"));
    let script = format!(
        "{opt} --emit-bytecode -o a.mlirbc; {opt} --mlir-print-op-generic --mlir-print-debuginfo -o b.mlir"
    );
    sandbox.shell(&script).succeeds();
    for file in ["p.mlir", "a.mlirbc", "b.mlir"] {
        sandbox
            .risec(&format!("run {file} --interpret --input [[1,2,3,4]] --input [1,1,1,2]"))
            .prints(&["[14.0]"]);
    }
    sandbox.write("cut.mlirbc", &sandbox.read("a.mlirbc")[..100]);
    sandbox.risec("check cut.mlirbc").fails("cut.mlirbc");
}

#[test]
fn what_cannot_be_imported_is_named_with_its_place() {
    let function =
        |body: &str| format!("func.func @main(%m: memref<4xf32>, %n: index) {{\n{body}\nreturn\n}}");
    for (body, message) in [
        (
            "%v = vector.load %m[%n] : memref<4xf32>, vector<4xf32> vector.print %v : vector<4xf32>",
            "the operation `vector.load` is not supported",
        ),
        ("\"other.op\"() : () -> ()", "the operation `other.op` is not supported"),
        (
            "%c = memref.alloc() : memref<4xcomplex<f32>> \"use\"(%c) : (memref<4xcomplex<f32>>) -> ()",
            "the type `memref<4xcomplex<f32>>`",
        ),
        (
            "%x = affine.load %m[0] : memref<4xf32> %i = arith.fptosi %x : f32 to i32 \
             %k = arith.index_cast %i : i32 to index %t = memref.alloc(%k) : memref<?xf32> \
             memref.copy %t, %m : memref<?xf32> to memref<4xf32>",
            "depends on data",
        ),
        (
            "%own = memref.alloc() : memref<4xf32> \
             %last = affine.for %i = 0 to %n iter_args(%now = %m) -> memref<4xf32> { affine.yield %own : memref<4xf32> } \
             %x = arith.constant 1.0 : f32 affine.store %x, %last[0] : memref<4xf32>",
            "`affine.store` writes to memory that may be used afterwards as another memref",
        ),
        (
            "%last = affine.for %i = 0 to %n iter_args(%now = %m) -> memref<4xf32> { \
               %x = affine.load %m[1] : memref<4xf32> affine.store %x, %now[0] : memref<4xf32> \
               %new = memref.alloc() : memref<4xf32> affine.yield %new : memref<4xf32> }",
            "`affine.for` writes to memory that may be used afterwards as another memref",
        ),
        ("%x = affine.load %m[7] : memref<4xf32> affine.store %x, %m[0] : memref<4xf32>", "needs 8 <= 4"),
        (
            "affine.for %i = 0 to 4 step 0 { affine.for %j = 0 to min affine_map<(i) -> (i + 1, 2)>(%i) { \
               %x = affine.load %m[%i] : memref<4xf32> affine.store %x, %m[%j] : memref<4xf32> } }",
            "the step of `affine.for` must be positive",
        ),
        ("%x = arith.addf %n, %n : f32", "expects different type"),
    ] {
        let outcome = with(&function(body)).risec("import p.mlir");
        outcome.fails(message);
        outcome.fails("p.mlir:2:");
    }
    with(&function("")).risec("check p.mlir").fails("returns nothing and writes to none");
    with(&function("func.call @main(%m, %n) : (memref<4xf32>, index) -> ()"))
        .risec("check p.mlir")
        .fails("calls itself");
    let elided = "func.func @main() -> tensor<9xf32> {
        %w = arith.constant dense_resource<gone> : tensor<9xf32> return %w : tensor<9xf32> }";
    with(elided).risec("check p.mlir").fails("no data for the resource `gone`");
}

#[test]
fn only_the_c_librarys_functions_are_known_by_name() {
    let calling = |name: &str| {
        with(&format!(
            "func.func private @{name}(f32) -> f32
             func.func @main(%x: f32) -> f32 {{ %y = call @{name}(%x) : (f32) -> f32 return %y : f32 }}"
        ))
    };
    calling("truncf").risec("run p.mlir --interpret --input 2.5").prints(&["2.0"]);
    for name in ["saturate", "halveAngle", "cmpi", "bitcast"] {
        calling(name).risec("check p.mlir").fails("which has no body");
    }
}

#[test]
fn odd_operations_are_refused() {
    let part = "memref<2xf32, strided<[1], offset: 2>>";
    let reinterpreted = format!(
        "%a = memref.subview %m[2] [2] [1] : memref<4xf32> to {part}
         %b = scf.if %c -> {part} {{ scf.yield %a : {part} }} else {{ scf.yield %a : {part} }}
         %r = memref.reinterpret_cast %b to offset: [0], sizes: [4], strides: [1] : {part} to memref<4xf32>
         memref.copy %r, %m : memref<4xf32> to memref<4xf32> return"
    );
    // Each `%r` is used, or MLIR would remove its operation as dead.
    let using =
        |operation: &str, ty: &str| format!("%r = {operation} \"other.use\"(%r) : ({ty}) -> () return");
    for (body, message) in [
        (reinterpreted, "of a memref with a layout"),
        ("\"other.last\"(%x) : (f32) -> ()".into(), "`other.last` is not supported"),
        ("\"other.constant\"() {value = 1} : () -> () return".into(), "`other.constant` is not supported"),
        (
            using(
                "scf.execute_region -> f32 { cf.cond_br %c, ^a, ^b ^a: ub.unreachable ^b: scf.yield %x : f32 }",
                "f32",
            ),
            "`ub.unreachable` is not supported",
        ),
        (
            using("\"other.constant\"() {value = dense<[1, 2]> : tensor<2xi8>} : () -> tensor<99999xf64>", "tensor<99999xf64>"),
            "does not have the type of its result",
        ),
        (using("arith.constant dense<1.0> : memref<2xf32>", "memref<2xf32>"), "of a memref is not supported"),
        (
            using(
                "linalg.softmax dimension(0) ins(%t : tensor<2x3xi32>) outs(%t : tensor<2x3xi32>) -> tensor<2x3xi32>",
                "tensor<2x3xi32>",
            ),
            "`linalg.softmax` is not supported",
        ),
        (
            using("builtin.unrealized_conversion_cast %t : tensor<2x3xi32> to tensor<3x2xi32>", "tensor<3x2xi32>"),
            "`builtin.unrealized_conversion_cast` is not supported",
        ),
        (using("\"tt.splat\"(%x) : (f32) -> f32", "f32"), "with results of these types"),
        (
            "scf.for %i = %c to %d step %d : i1 { memref.copy %m, %m : memref<4xf32> to memref<4xf32> \"other.op\"() : () -> () } return".into(),
            "`scf.for` is not supported",
        ),
        ("func.call @\"\\FF\"() : () -> () return".into(), "a name that is not UTF-8"),
    ] {
        let parameters = "%m: memref<4xf32>, %t: tensor<2x3xi32>, %x: f32, %c: i1, %d: i1";
        with(&format!("func.func @main({parameters}) {{\n{body}\n}}")).risec("check p.mlir").fails(message);
    }
    for (body, message) in [
        ("^entry:", "`tt.func` has an empty block"),
        (
            "\"tt.assert\"(%r) : (i1) -> () %r = \"tt.later\"() : () -> i1 \"tt.return\"() : () -> ()",
            "before it is defined",
        ),
    ] {
        let kernel = format!("\"tt.func\"() ({{ {body} }}) {{sym_name = \"k\"}} : () -> ()");
        let module =
            format!("module attributes {{rise.grid = [1, 1, 1], rise.arguments = []}} {{ {kernel} }}");
        with(&module).risec("check p.mlir").fails(message);
    }
}

#[test]
fn names_may_be_empty_or_not_text() {
    let sandbox = with(
        r#"func.func @"\FF"(%x: f32) -> f32 { return %x : f32 }
           func.func @""(%x: f32) -> f32 { return %x : f32 }
           func.func @main(%x: f32 loc("")) -> f32 { %y = call @""(%x) : (f32) -> f32 return %y : f32 }"#,
    );
    sandbox.risec("run p.mlir --interpret --input 2").prints(&["2.0"]);
}

#[test]
fn any_line_ends_give_the_same_names_and_places() {
    let text = "// A comment with one \" in it.
        func.func @main(%xs: tensor<4xf32>) -> tensor<4xf32> attributes {note = \"//\"} {
          %powers = math.exp %xs : tensor<4xf32>
          %squares = arith.mulf %powers, %powers : tensor<4xf32>
          %sums = arith.addf %squares, %powers : tensor<4xf32>
          return %sums : tensor<4xf32>
        }";
    let expected = with(text).risec("import p.mlir").succeeds().to_owned();
    assert!(expected.contains("xs") && expected.contains("let powers"), "{expected}");
    for end in ["\r", "\r\n"] {
        let text = text.replace('\n', end);
        assert_eq!(with(&text).risec("import p.mlir").succeeds(), expected);
        with(&text.replace("return %sums", "return %none")).risec("check p.mlir").fails("p.mlir:6:18");
    }
}

#[test]
fn what_a_c_front_end_adds_does_no_harm() {
    let attributes =
        r#"{dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<f80, dense<128> : vector<2xi32>>>, a.b = "\"}"}"#;
    let functions = "func.func private @abs(i32) -> i32
        func.func @main(%n: i32, %x: f32) -> (i32, f32) {
          %m = func.call @abs(%n) : (i32) -> i32
          %y = llvm.intr.fmuladd(%x, %x, %x) : (f32, f32, f32) -> f32
          return %m, %y : i32, f32
        }";
    for text in [
        format!("module attributes {attributes} {{\n{functions}\n}}"),
        format!("\"builtin.module\"() ({{\n{functions}\n}}) {attributes} : () -> ()"),
    ] {
        with(&text).risec("run p.mlir --interpret --input -3 --input 2").prints(&["3", "6.0"]);
        with(&text.replace("%m, %y", "%m, %z")).risec("check p.mlir").fails("p.mlir:6:");
    }
}

#[test]
fn an_argument_that_sizes_a_buffer_is_a_size() {
    let sandbox = with(
        "func.func @main(%n: i32, %x: memref<?xi32>) {
           %length = arith.index_cast %n : i32 to index
           %t = memref.alloca(%length) : memref<?xi32>
           affine.for %i = 0 to %length {
             %v = affine.load %x[%i] : memref<?xi32>
             affine.store %v, %t[symbol(%length) - 1 - %i] : memref<?xi32>
           }
           affine.for %i = 0 to %length {
             %v = affine.load %t[%i] : memref<?xi32>
             affine.store %v, %x[%i] : memref<?xi32>
           }
           return
         }",
    );
    sandbox.risec("run p.mlir --size n=3 --input [1,2,3,4]").prints(&["[3, 2, 1, 4]"]);
    sandbox.risec("run p.mlir --size n=5 --input [1,2,3,4]").fails("does not hold");
    assert!(sandbox.risec("opt p.mlir").stderr.contains("a scalar argument decides the size"));
}

#[test]
fn floats_keep_their_treatment_of_nan() {
    let run = "run p.mlir --input [1,2,nan,1,nan] --input [2,2,1,nan,nan]";
    let extremes = ["maximumf", "minimumf", "maxnumf", "minnumf"].map(|name| format!("arith.{name} %a, %b"));
    applying(&extremes, "f32", "f32").risec(run).prints(&[
        "[2.0, 2.0, nan, nan, nan]",
        "[1.0, 2.0, nan, nan, nan]",
        "[2.0, 2.0, 1.0, 1.0, nan]",
        "[1.0, 2.0, 1.0, 1.0, nan]",
    ]);
    let orders = [
        ("eq", [false, true]),
        ("ne", [true, false]),
        ("lt", [true, false]),
        ("le", [true, true]),
        ("gt", [false, false]),
        ("ge", [false, true]),
    ];
    let (mut tests, mut lines) = (Vec::new(), Vec::new());
    for ((name, [less, equal]), nan) in orders.iter().flat_map(|order| [(order, false), (order, true)]) {
        tests.push(format!("arith.cmpf {}{name}, %a, %b", if nan { 'u' } else { 'o' }));
        lines.push(format!("{:?}", [*less, *equal, nan, nan, nan]));
    }
    applying(&tests, "f32", "i1").risec(run).prints(&lines.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn integers_take_their_sign_from_the_operation() {
    type Model = fn(i8, i8) -> i8;
    let models: [(&str, Model); 12] = [
        ("arith.divui %a, %b", |a, b| (a as u8 / b as u8) as i8),
        ("arith.remui %a, %b", |a, b| (a as u8 % b as u8) as i8),
        ("arith.maxui %a, %b", |a, b| (a as u8).max(b as u8) as i8),
        ("arith.minsi %a, %b", |a, b| a.min(b)),
        ("arith.ceildivui %a, %b", |a, b| (a as u8).div_ceil(b as u8) as i8),
        ("arith.floordivsi %a, %b", |a, b| (f32::from(a) / f32::from(b)).floor() as i8),
        ("arith.ceildivsi %a, %b", |a, b| (f32::from(a) / f32::from(b)).ceil() as i8),
        ("math.ctpop %a", |a, _| a.count_ones() as i8),
        ("math.ctlz %a", |a, _| a.leading_zeros() as i8),
        ("math.cttz %a", |a, _| a.trailing_zeros() as i8),
        ("math.absi %b", |_, b| b.abs()),
        ("math.ipowi %a, %b", |a, b| u32::try_from(b).map_or(0, |b| a.wrapping_pow(b))),
    ];
    let (a, b) = ([-7, 7, -100, 0, 96, 5], [2, -2, -7, 3, 3, 5]);
    let sandbox = applying(&models.map(|(op, _)| op.to_owned()), "i8", "i8");
    sandbox.write_npy("a.npy", I8, &format!("{a:?}"));
    sandbox.write_npy("b.npy", I8, &format!("{b:?}"));
    let lines = models
        .map(|(_, model)| format!("{:?}", a.iter().zip(b).map(|(a, b)| model(*a, b)).collect::<Vec<_>>()));
    sandbox
        .risec("run p.mlir --strategy naive --input a.npy --input b.npy")
        .prints(&lines.each_ref().map(String::as_str));
}

#[test]
fn the_functions_of_math_agree_with_the_c_library() {
    type Model = fn(f64, f64) -> f64;
    let models: [(&str, Model); 22] = [
        ("ceil %a", |a, _| a.ceil()),
        ("trunc %a", |a, _| a.trunc()),
        ("round %a", |a, _| a.round()),
        ("rsqrt %a", |a, _| 1.0 / a.sqrt()),
        ("cbrt %a", |a, _| a.cbrt()),
        ("exp2 %a", |a, _| a.exp2()),
        ("expm1 %a", |a, _| a.exp_m1()),
        ("log2 %a", |a, _| a.log2()),
        ("log10 %a", |a, _| a.log10()),
        ("log1p %a", |a, _| a.ln_1p()),
        ("sinh %a", |a, _| a.sinh()),
        ("cosh %a", |a, _| a.cosh()),
        ("asinh %a", |a, _| a.asinh()),
        ("acosh %a", |a, _| a.acosh()),
        ("atanh %a", |a, _| a.atanh()),
        ("tan %a", |a, _| a.tan()),
        ("atan %a", |a, _| a.atan()),
        ("asin %a", |a, _| a.asin()),
        ("acos %a", |a, _| a.acos()),
        ("atan2 %a, %b", f64::atan2),
        ("copysign %a, %b", f64::copysign),
        // SAFETY: `erfc` takes any number.
        ("erfc %a", |a, _| unsafe { erfc(a) }),
    ];
    unsafe extern "C" {
        fn erfc(x: f64) -> f64;
    }
    let magnitudes =
        [0.0, 1e-12, 0.01, 0.29, 0.31, 0.5, 0.9, 1.0, 1.5, 2.1, 2.5, 9.0, 20.0, 600.0, 1e12, f64::INFINITY];
    let a: Vec<f64> = magnitudes.iter().flat_map(|x| [*x, -x]).collect();
    let b: Vec<f64> = a.iter().cycle().skip(7).step_by(3).take(a.len()).copied().collect();
    let sandbox = applying(&models.map(|(op, _)| format!("math.{op}")), "f64", "f64");
    sandbox.write_npy("a.npy", F64, &format!("{a:?}"));
    sandbox.write_npy("b.npy", F64, &format!("{b:?}"));
    let outputs: String = (0..models.len()).map(|at| format!(" --output {at}.npy")).collect();
    sandbox.risec(&format!("run p.mlir --strategy naive --input a.npy --input b.npy{outputs}")).succeeds();
    for (at, (op, model)) in models.iter().enumerate() {
        for (found, (a, b)) in
            npy::decode(&sandbox.read(&format!("{at}.npy"))).unwrap().scalars().zip(a.iter().zip(&b))
        {
            let (found, wanted) = (found.to_float(), model(*a, *b));
            let is_close = (found - wanted).abs() <= 1e-13 * wanted.abs() && wanted.is_finite();
            assert!(
                is_close || found == wanted || (found.is_nan() && wanted.is_nan()),
                "{op} of {a}, {b}: {found}, not {wanted}"
            );
        }
    }
}
