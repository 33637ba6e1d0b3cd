// A remainder need not take every value below its divisor.
// input [1,2,3,4,5,6,7,8]
// expect [1,8,5]
func.func @main(%x: memref<8xi32>, %y: memref<3xi32>) {
  affine.for %i = 0 to 3 {
    %v = affine.load %x[(%i * 7) mod 10] : memref<8xi32>
    affine.store %v, %y[%i] : memref<3xi32>
  }
  return
}
