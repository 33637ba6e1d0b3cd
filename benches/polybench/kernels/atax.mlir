// tmp = A x; y = A^T tmp.
// Sizes: m = 4750, n = 5250
func.func @main(
    %A: memref<4750x5250xf64>, %x: memref<5250xf64>, %y: memref<5250xf64>, %tmp: memref<4750xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to 5250 {
    affine.store %zero, %y[%i] : memref<5250xf64>
  }
  affine.for %i = 0 to 4750 {
    affine.store %zero, %tmp[%i] : memref<4750xf64>
    affine.for %j = 0 to 5250 {
      %0 = affine.load %tmp[%i] : memref<4750xf64>
      %1 = affine.load %A[%i, %j] : memref<4750x5250xf64>
      %2 = affine.load %x[%j] : memref<5250xf64>
      %3 = arith.mulf %1, %2 : f64
      %4 = arith.addf %0, %3 : f64
      affine.store %4, %tmp[%i] : memref<4750xf64>
    }
    affine.for %j = 0 to 5250 {
      %5 = affine.load %y[%j] : memref<5250xf64>
      %6 = affine.load %A[%i, %j] : memref<4750x5250xf64>
      %7 = affine.load %tmp[%i] : memref<4750xf64>
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.addf %5, %8 : f64
      affine.store %9, %y[%j] : memref<5250xf64>
    }
  }
  return
}
