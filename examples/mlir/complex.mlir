// Lowers a dialect that is defined in IRDL to `arith`, by full conversion. Its type becomes two floats.

// RUN: risec opt %s --irdl-file %S/complex.irdl.mlir --rules %S/complex.rules.mlir --strategy %S/complex.rise -o %t
// RUN: FileCheck %s --implicit-check-not=cmath --implicit-check-not=unrealized < %t
// RUN: %S/execute %t | FileCheck %s --check-prefix=RESULT

// Without the rule for `mul`, the conversion fails, says where, and has changed nothing.
// RUN: opt() { risec opt %s --irdl-file %S/complex.irdl.mlir --rules %S/complex.rules.mlir --rules %S/complex.rise "$@"; }; \
// RUN:   { opt --strategy 'lowerWith(make <+ parts <+ square)' 2>&1 || echo "status $?"; } | FileCheck %s --check-prefix=FAILED; \
// RUN:   diff <(opt --strategy 'try(lowerWith(make <+ parts <+ square))') <(opt --strategy id)

// FAILED: error: the conversion failed: `cmath.square` stayed illegal
// FAILED: complex.mlir:[[# @LINE + 15]]
// FAILED: note: `cmath.mul` at {{.*}} would stay illegal
// FAILED: status 1

!complex = !cmath.complex<f32>

// CHECK:         func.func @power(%[[RE:.*]]: f32, %[[IM:.*]]: f32, %{{.*}}: index) -> (f32, f32)
// CHECK-COUNT-4:   arith.mulf
// CHECK:           %[[LOOP:.*]]:2 = scf.for {{.*}} iter_args(%{{.*}} = %[[RE]], %{{.*}} = %[[IM]]) -> (f32, f32)
// CHECK:             %[[A:.*]] = arith.subf
// CHECK-NEXT:        %[[B:.*]] = arith.addf
// CHECK-NEXT:        scf.yield %[[A]], %[[B]]
// CHECK:           return %[[LOOP]]#0, %[[LOOP]]#1
// z to the power of 2n + 1
func.func @power(%z: !complex, %n: index) -> !complex {
  %square = "cmath.square"(%z) : (!complex) -> !complex
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %power = scf.for %i = %c0 to %n step %c1 iter_args(%product = %z) -> !complex {
    %next = "cmath.mul"(%product, %square) : (!complex, !complex) -> !complex
    scf.yield %next : !complex
  }
  return %power : !complex
}

func.func @main() {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %n = arith.constant 2 : index
  %z = "cmath.make"(%one, %two) : (f32, f32) -> !complex
  // CHECK: call @power({{.*}}) : (f32, f32, index) -> (f32, f32)
  %power = call @power(%z, %n) : (!complex, index) -> !complex
  %re, %im = "cmath.parts"(%power) : (!complex) -> (f32, f32)
  // (1 + 2i)^5 = 41 - 38i
  // RESULT:      41
  // RESULT-NEXT: -38
  vector.print %re : f32
  vector.print %im : f32
  return
}
