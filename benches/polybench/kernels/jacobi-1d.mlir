// Replaces each inner point by the mean of three, from A to B and back.
// Sizes: n = 20000, steps = 5000
func.func @main(%A: memref<20000xf64>, %B: memref<20000xf64>) {
  %third = arith.constant 0.33333 : f64
  affine.for %t = 0 to 5000 {
    affine.for %i = 1 to affine_map<() -> (20000 - 1)>() {
      %0 = affine.load %A[%i - 1] : memref<20000xf64>
      %1 = affine.load %A[%i] : memref<20000xf64>
      %2 = arith.addf %0, %1 : f64
      %3 = affine.load %A[%i + 1] : memref<20000xf64>
      %4 = arith.addf %2, %3 : f64
      %5 = arith.mulf %third, %4 : f64
      affine.store %5, %B[%i] : memref<20000xf64>
    }
    affine.for %i = 1 to affine_map<() -> (20000 - 1)>() {
      %6 = affine.load %B[%i - 1] : memref<20000xf64>
      %7 = affine.load %B[%i] : memref<20000xf64>
      %8 = arith.addf %6, %7 : f64
      %9 = affine.load %B[%i + 1] : memref<20000xf64>
      %10 = arith.addf %8, %9 : f64
      %11 = arith.mulf %third, %10 : f64
      affine.store %11, %A[%i] : memref<20000xf64>
    }
  }
  return
}
