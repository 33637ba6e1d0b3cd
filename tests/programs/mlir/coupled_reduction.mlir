// input [[1,7,7,2],[9,3,4,9]]
// expect [7,9]
// expect [1,0]
func.func @main(%a: tensor<2x4xf32>) -> (tensor<2xf32>, tensor<2xi32>) {
  %low = arith.constant dense<0xFF800000> : tensor<2xf32>
  %first = arith.constant dense<0> : tensor<2xi32>
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<2x4xf32>) outs(%low, %first : tensor<2xf32>, tensor<2xi32>) {
  ^bb0(%x: f32, %best: f32, %at: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %wins = arith.cmpf ogt, %x, %best : f32
    %value = arith.select %wins, %x, %best : f32
    %place = arith.select %wins, %here, %at : i32
    linalg.yield %value, %place : f32, i32
  } -> (tensor<2xf32>, tensor<2xi32>)
  return %r#0, %r#1 : tensor<2xf32>, tensor<2xi32>
}
