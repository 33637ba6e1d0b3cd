// Inlines one stencil into the next. The dialect is unregistered.

// RUN: risec opt %s --rules %S/stencil.rules.mlir --strategy 'normalize(inline)' -o %t
// RUN: FileCheck %s < %t
// RUN: test $(wc -l < %S/stencil.rules.mlir) -lt 60
// RUN: for file in %s %t; do \
// RUN:   risec opt $file --rules %S/stencil.lowering.mlir --strategy 'tryAll(lowerApply)' \
// RUN:     | %S/execute - | FileCheck %s --check-prefix=RESULT; done

!field = vector<8xf32>

func.func @f(%u: !field, %weights: !field) -> !field {
  %difference = "stencil.apply"(%u) ({
  ^bb0(%a: !field):
    %right = "stencil.access"(%a) {offset = [1]} : (!field) -> f32
    %here = "stencil.access"(%a) {offset = [0]} : (!field) -> f32
    %d = arith.subf %right, %here : f32
    "stencil.return"(%d) : (f32) -> ()
  }) : (!field) -> !field
  %curvature = "stencil.apply"(%weights, %difference) ({
  ^bb0(%w: !field, %d: !field):
    %here = "stencil.access"(%d) {offset = [0]} : (!field) -> f32
    %left = "stencil.access"(%d) {offset = [-1]} : (!field) -> f32
    %weight = "stencil.access"(%w) {offset = [0]} : (!field) -> f32
    %second = arith.subf %here, %left : f32
    %scaled = arith.mulf %second, %weight : f32
    "stencil.return"(%scaled) : (f32) -> ()
  }) : (!field, !field) -> !field
  return %curvature : !field
}

// CHECK-LABEL: func.func @f
// CHECK-NEXT:  %[[FUSED:.*]] = "stencil.apply"(%arg1, %arg0)
// CHECK-NEXT:  ^bb0(%[[W:.*]]: vector<8xf32>, %[[U:.*]]: vector<8xf32>):
// CHECK-NEXT:    "stencil.access"(%[[U]]) {offset = [1]}
// CHECK-NEXT:    "stencil.access"(%[[U]]) {offset = [0]}
// CHECK-NEXT:    %[[HERE:.*]] = arith.subf
// CHECK-NEXT:    "stencil.access"(%[[U]]) {offset = [0]}
// CHECK-NEXT:    "stencil.access"(%[[U]]) {offset = [-1]}
// CHECK-NEXT:    %[[LEFT:.*]] = arith.subf
// CHECK-NEXT:    "stencil.access"(%[[W]]) {offset = [0]}
// CHECK-NEXT:    arith.subf %[[HERE]], %[[LEFT]]
// CHECK-NEXT:    arith.mulf
// CHECK-NEXT:    "stencil.return"
// CHECK-NEXT:  })
// CHECK-NEXT:  return %[[FUSED]]

func.func @main() {
  %u = arith.constant dense<[0.0, 1.0, 8.0, 27.0, 64.0, 125.0, 216.0, 343.0]> : !field
  %weights = arith.constant dense<[0.5, 1.0, 1.0, 2.0, 2.0, 1.0, 1.0, 0.5]> : !field
  %result = call @f(%u, %weights) : (!field, !field) -> !field
  // RESULT: ( 172, 6, 12, 36, 48, 30, 36, -235 )
  vector.print %result : !field
  return
}
