// Finds attention layers among ONNX operations, with and without a mask. The dialect is unregistered.

// RUN: risec opt %s --rules %S/attention.rules.mlir --strategy %S/attention.rise | FileCheck %s

!heads = tensor<1x12x128x64xf32>
!scores = tensor<1x12x128x128xf32>

// CHECK-LABEL: func.func @plain
// CHECK-NEXT:  %[[RESULT:.*]] = "onnx.Attention"(%arg0, %arg1, %arg2) {scale = 1.250000e-01 : f32}
// CHECK-NEXT:  return %[[RESULT]]
func.func @plain(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %root = "onnx.Constant"() {value = dense<8.0> : tensor<f32>} : () -> tensor<f32>
  %keys = "onnx.Transpose"(%k) {perm = [0, 1, 3, 2]} : (!heads) -> tensor<1x12x64x128xf32>
  %product = "onnx.MatMul"(%q, %keys) : (!heads, tensor<1x12x64x128xf32>) -> !scores
  %scaled = "onnx.Div"(%product, %root) : (!scores, tensor<f32>) -> !scores
  %weights = "onnx.Softmax"(%scaled) {axis = -1 : si64} : (!scores) -> !scores
  %result = "onnx.MatMul"(%weights, %v) : (!scores, !heads) -> !heads
  return %result : !heads
}

// CHECK-LABEL: func.func @masked
// CHECK-NEXT:  %[[RESULT:.*]] = "onnx.Attention"(%arg0, %arg1, %arg2, %arg3) {scale = 1.250000e-01 : f32}
// CHECK-NEXT:  return %[[RESULT]]
func.func @masked(%q: !heads, %k: !heads, %v: !heads, %mask: !scores) -> !heads {
  %root = "onnx.Constant"() {value = dense<8.0> : tensor<f32>} : () -> tensor<f32>
  %keys = "onnx.Transpose"(%k) {perm = [0, 1, 3, 2]} : (!heads) -> tensor<1x12x64x128xf32>
  %product = "onnx.MatMul"(%q, %keys) : (!heads, tensor<1x12x64x128xf32>) -> !scores
  %scaled = "onnx.Div"(%product, %root) : (!scores, tensor<f32>) -> !scores
  %masked = "onnx.Add"(%scaled, %mask) : (!scores, !scores) -> !scores
  %weights = "onnx.Softmax"(%masked) {axis = -1 : si64} : (!scores) -> !scores
  %result = "onnx.MatMul"(%weights, %v) : (!scores, !heads) -> !heads
  return %result : !heads
}

// A near miss: the softmax is over the queries. Two parts match before the last fails, and both are taken back.
// CHECK-LABEL: func.func @wrong_axis
// CHECK-NEXT:  "onnx.Constant"
// CHECK-NEXT:  "onnx.Transpose"
// CHECK-NEXT:  "onnx.MatMul"
// CHECK-NEXT:  "onnx.Div"
// CHECK-NEXT:  "onnx.Add"
// CHECK-NEXT:  "onnx.Softmax"
// CHECK-NEXT:  "onnx.MatMul"
// CHECK-NEXT:  return
func.func @wrong_axis(%q: !heads, %k: !heads, %v: !heads, %mask: !scores) -> !heads {
  %root = "onnx.Constant"() {value = dense<8.0> : tensor<f32>} : () -> tensor<f32>
  %keys = "onnx.Transpose"(%k) {perm = [0, 1, 3, 2]} : (!heads) -> tensor<1x12x64x128xf32>
  %product = "onnx.MatMul"(%q, %keys) : (!heads, tensor<1x12x64x128xf32>) -> !scores
  %scaled = "onnx.Div"(%product, %root) : (!scores, tensor<f32>) -> !scores
  %masked = "onnx.Add"(%scaled, %mask) : (!scores, !scores) -> !scores
  %weights = "onnx.Softmax"(%masked) {axis = 2 : si64} : (!scores) -> !scores
  %result = "onnx.MatMul"(%weights, %v) : (!scores, !heads) -> !heads
  return %result : !heads
}

// Another: the weights are needed too.
// CHECK-LABEL: func.func @weights_escape
// CHECK-NOT:   {{[aA]ttention}}
func.func @weights_escape(%q: !heads, %k: !heads, %v: !heads) -> (!heads, !scores) {
  %root = "onnx.Constant"() {value = dense<8.0> : tensor<f32>} : () -> tensor<f32>
  %keys = "onnx.Transpose"(%k) {perm = [0, 1, 3, 2]} : (!heads) -> tensor<1x12x64x128xf32>
  %product = "onnx.MatMul"(%q, %keys) : (!heads, tensor<1x12x64x128xf32>) -> !scores
  %scaled = "onnx.Div"(%product, %root) : (!scores, tensor<f32>) -> !scores
  %weights = "onnx.Softmax"(%scaled) {axis = -1 : si64} : (!scores) -> !scores
  %result = "onnx.MatMul"(%weights, %v) : (!scores, !heads) -> !heads
  return %result, %weights : !heads, !scores
}
