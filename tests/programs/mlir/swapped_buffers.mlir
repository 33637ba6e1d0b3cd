// A number of steps that is an argument, each of which shifts one buffer into the other.
// input 3
// input [1,2,3]
// input [10,20,30]
// expect [10,1,10]
// expect [1,10,1]
// expect [10,1,10]
func.func @main(%steps: index, %a: memref<3xi32>, %b: memref<3xi32>) -> memref<3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %t = %c0 to %steps step %c1 iter_args(%from = %a, %to = %b) -> (memref<3xi32>, memref<3xi32>) {
    %head = memref.subview %from[0] [2] [1] : memref<3xi32> to memref<2xi32, strided<[1]>>
    %tail = memref.subview %to[1] [2] [1] : memref<3xi32> to memref<2xi32, strided<[1], offset: 1>>
    memref.copy %head, %tail : memref<2xi32, strided<[1]>> to memref<2xi32, strided<[1], offset: 1>>
    scf.yield %to, %from : memref<3xi32>, memref<3xi32>
  }
  return %r#0 : memref<3xi32>
}
