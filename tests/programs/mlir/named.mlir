// input [[1,2,3],[4,5,6]]
// input [[1,-1],[0,2],[-1,0]]
// expect [[-2,3],[-2,6]]
// expect [6,15]
// expect [[1,4],[2,5],[3,6]]
// expect [[7,8,9],[19,20,21]]
// expect [[0.09003057,0.24472848,0.66524094],[0.09003057,0.24472848,0.66524094]]
module attributes {producer.note = #producer.version<3>} {
func.func @main(%a: tensor<?x3xf32>, %b: tensor<3x2xi8>) -> (tensor<?x2xf32>, tensor<?xf32>, tensor<3x?xf32>, tensor<?x3xf32>, tensor<?x3xf32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %a, %c0 : tensor<?x3xf32>
  %zeros = tensor.splat %zero[%n] : tensor<?x2xf32>
  %product = linalg.matmul ins(%a, %b : tensor<?x3xf32>, tensor<3x2xi8>) outs(%zeros : tensor<?x2xf32>) -> tensor<?x2xf32>
  %none = tensor.splat %zero[%n] : tensor<?xf32>
  %sums = linalg.reduce { arith.addf } ins(%a : tensor<?x3xf32>) outs(%none : tensor<?xf32>) dimensions = [1]
  %tall = tensor.empty(%n) : tensor<3x?xf32>
  %turned = linalg.transpose ins(%a : tensor<?x3xf32>) outs(%tall : tensor<3x?xf32>) permutation = [1, 0]
  %wide = tensor.empty(%n) : tensor<?x3xf32>
  %spread = linalg.broadcast ins(%sums : tensor<?xf32>) outs(%wide : tensor<?x3xf32>) dimensions = [1]
  %added = linalg.map { arith.addf } ins(%a, %spread : tensor<?x3xf32>, tensor<?x3xf32>) outs(%wide : tensor<?x3xf32>)
  %soft = linalg.softmax dimension(1) ins(%a : tensor<?x3xf32>) outs(%wide : tensor<?x3xf32>) -> tensor<?x3xf32>
  return %product, %sums, %turned, %added, %soft : tensor<?x2xf32>, tensor<?xf32>, tensor<3x?xf32>, tensor<?x3xf32>, tensor<?x3xf32>
}
}
