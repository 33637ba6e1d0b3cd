// `x[n - 5:]`, with PyTorch's rule that a negative start counts from the end.
// input [1,2,3,4]
// expect [4]
func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %given = arith.subi %n, %c5 : index
  %is_negative = arith.cmpi slt, %given, %c0 : index
  %wrapped = arith.addi %given, %n : index
  %chosen = arith.select %is_negative, %wrapped, %given : index
  %start = arith.maxsi %chosen, %c0 : index
  %length = arith.subi %n, %start : index
  %rest = tensor.extract_slice %x[%start] [%length] [1] : tensor<?xi32> to tensor<?xi32>
  return %rest : tensor<?xi32>
}
