// IREE's note that integers are unsigned, and the high halves of signed products.
// input [200,7]
// input [-4611686018427387904,5]
// expect [156,14]
// expect [-1,0]
// expect [1152921504606846976,0]
func.func @main(%x: tensor<2xi8> {iree.abi.encoding = tensor<2xui8>}, %y: tensor<2xi64>)
    -> (tensor<2xi8> {iree.abi.encoding = tensor<2xui8>}, tensor<2xi8>, tensor<2xi64>) {
  %factors = arith.constant dense<[3, 2]> : tensor<2xi8>
  %low, %high = arith.mulsi_extended %x, %factors : tensor<2xi8>
  %shift = arith.constant dense<[68, 0]> : tensor<2xi8>
  %sum = arith.addi %low, %shift : tensor<2xi8>
  %square:2 = arith.mulsi_extended %y, %y : tensor<2xi64>
  return %sum, %high, %square#1 : tensor<2xi8>, tensor<2xi8>, tensor<2xi64>
}
