// path[i, j] becomes the length of the shortest path from i to j.
// Sizes: n = 500
func.func @main(%path: memref<500x500xi32>) {
  affine.for %k = 0 to 500 {
    affine.for %i = 0 to 500 {
      affine.for %j = 0 to 500 {
        %0 = affine.load %path[%i, %j] : memref<500x500xi32>
        %1 = affine.load %path[%i, %k] : memref<500x500xi32>
        %2 = affine.load %path[%k, %j] : memref<500x500xi32>
        %3 = arith.addi %1, %2 : i32
        %4 = arith.cmpi slt, %0, %3 : i32
        %5 = arith.select %4, %0, %3 : i32
        affine.store %5, %path[%i, %j] : memref<500x500xi32>
      }
    }
  }
  return
}
