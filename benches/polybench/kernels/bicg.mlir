// s = A^T r; q = A p.
// Sizes: n = 5250, m = 4750
func.func @main(
    %A: memref<5250x4750xf64>, %s: memref<4750xf64>, %q: memref<5250xf64>, %p: memref<4750xf64>,
    %r: memref<5250xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to 4750 {
    affine.store %zero, %s[%i] : memref<4750xf64>
  }
  affine.for %i = 0 to 5250 {
    affine.store %zero, %q[%i] : memref<5250xf64>
    affine.for %j = 0 to 4750 {
      %0 = affine.load %s[%j] : memref<4750xf64>
      %1 = affine.load %r[%i] : memref<5250xf64>
      %2 = affine.load %A[%i, %j] : memref<5250x4750xf64>
      %3 = arith.mulf %1, %2 : f64
      %4 = arith.addf %0, %3 : f64
      affine.store %4, %s[%j] : memref<4750xf64>
      %5 = affine.load %q[%i] : memref<5250xf64>
      %6 = affine.load %A[%i, %j] : memref<5250x4750xf64>
      %7 = affine.load %p[%j] : memref<4750xf64>
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.addf %5, %8 : f64
      affine.store %9, %q[%i] : memref<5250xf64>
    }
  }
  return
}
