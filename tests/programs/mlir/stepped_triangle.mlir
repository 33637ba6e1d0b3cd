// A loop with a step stays below its upper bound wherever it starts, so `%b` need be no longer than `%a`.
// input [1,2,3,4,5]
// input [10,20,30,40,50]
// expect [11,22,34,46,59]
func.func @main(%a: memref<?xi32>, %b: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(i) -> (i)>(%i) to %n step 2 {
      %x = affine.load %a[%i] : memref<?xi32>
      %old = affine.load %b[%j] : memref<?xi32>
      %new = arith.addi %old, %x : i32
      affine.store %new, %b[%j] : memref<?xi32>
    }
  }
  return
}
