// Each step picks the buffer to read and the one to write, as a C front end prints `t % 2 ? a : b`.
// input [1,2,3]
// input [0,0,0]
// expect [4,8,12]
// expect [24,16,8]
func.func @main(%a: memref<3xi32>, %b: memref<3xi32>) {
  affine.for %t = 0 to 3 {
    %odd = arith.index_cast %t : index to i1
    %from = arith.select %odd, %b, %a : memref<3xi32>
    %to = arith.select %odd, %a, %b : memref<3xi32>
    affine.for %i = 0 to 3 {
      %x = memref.load %from[%i] : memref<3xi32>
      %twice = arith.addi %x, %x : i32
      affine.store %twice, %to[2 - %i] : memref<3xi32>
    }
  }
  return
}
