// Sizes that go through arrays, as ONNX computes them, on tensors and after bufferization.
// input [[1,2,3],[4,5,6]]
// input [1,2,3,4]
// expect [[1,2],[3,4],[5,6]]
// expect [[1,2],[3,4]]
memref.global "private" constant @two : memref<1xi64> = dense<2>
func.func @main(%x: tensor<?x3xi32>, %y: memref<?xi32>) -> (tensor<?x?xi32>, memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x3xi32>
  %count = arith.index_cast %rows : index to i64
  %own = tensor.from_elements %count : tensor<1xi64>
  %table = arith.constant dense<[7, 3]> : tensor<2xi64>
  %three = tensor.extract_slice %table[1] [1] [1] : tensor<2xi64> to tensor<1xi64>
  %shape = tensor.concat dim(0) %three, %own : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %a = tensor.reshape %x(%shape) : (tensor<?x3xi32>, tensor<2xi64>) -> tensor<?x?xi32>

  %lengths = memref.alloc() : memref<2xi64>
  %two = memref.get_global @two : memref<1xi64>
  %head = memref.subview %lengths[0] [1] [1] : memref<2xi64> to memref<1xi64, strided<[1]>>
  memref.copy %two, %head : memref<1xi64> to memref<1xi64, strided<[1]>>
  memref.store %count, %lengths[%c1] : memref<2xi64>
  %b = memref.reshape %y(%lengths) : (memref<?xi32>, memref<2xi64>) -> memref<?x?xi32>
  return %a, %b : tensor<?x?xi32>, memref<?x?xi32>
}
