// input [[1,2,3],[4,5,6]]
// input 7
// expect [[0,0,0,0],[1,2,3,0],[4,5,6,0]]
// expect [1,3,5,6]
// expect [[1,2,3],[1,3,6]]
// expect [[1,2],[3,4],[5,6]]
// expect [2,4,6,8]
func.func @main(%a: tensor<2x3xi32>, %far: index) -> (tensor<3x4xi32>, tensor<4xi32>, tensor<2x3xi32>, tensor<3x2xi32>, tensor<4xi32>) {
  %zero = arith.constant 0 : i32
  %padded = tensor.pad %a low[1, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i32
  } : tensor<2x3xi32> to tensor<3x4xi32>
  %ends = tensor.extract_slice %a[0, 0] [1, 2] [1, 2] : tensor<2x3xi32> to tensor<2xi32>
  %clamped = tensor.extract_slice %a[%far, %far] [1, 2] [1, 1] : tensor<2x3xi32> to tensor<2xi32>
  %joined = tensor.concat dim(0) %ends, %clamped : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %inserted = tensor.insert_slice %ends into %a[1, 0] [1, 2] [1, 1] : tensor<2xi32> into tensor<2x3xi32>
  %shape = arith.constant dense<[3, 2]> : tensor<2xindex>
  %reshaped = tensor.reshape %a(%shape) : (tensor<2x3xi32>, tensor<2xindex>) -> tensor<3x2xi32>
  %stored = arith.constant dense_resource<counts> : tensor<4xi32>
  %doubled = func.call @twice(%stored) : (tensor<4xi32>) -> tensor<4xi32>
  return %padded, %joined, %inserted, %reshaped, %doubled : tensor<3x4xi32>, tensor<4xi32>, tensor<2x3xi32>, tensor<3x2xi32>, tensor<4xi32>
}
func.func private @twice(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = arith.addi %x, %x : tensor<4xi32>
  return %y : tensor<4xi32>
}
{-# dialect_resources: { builtin: { counts: "0x0400000001000000020000000300000004000000" } } #-}
