// A[r, q] = A[r, q] C4 for each row of A, by way of sum.
// Sizes: nr = 75, nq = 70, np = 120
func.func @main(%A: memref<75x70x120xf64>, %C4: memref<120x120xf64>, %sum: memref<120xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.for %r = 0 to 75 {
    affine.for %q = 0 to 70 {
      affine.for %p = 0 to 120 {
        affine.store %zero, %sum[%p] : memref<120xf64>
        affine.for %s = 0 to 120 {
          %0 = affine.load %A[%r, %q, %s] : memref<75x70x120xf64>
          %1 = affine.load %C4[%s, %p] : memref<120x120xf64>
          %2 = arith.mulf %0, %1 : f64
          %3 = affine.load %sum[%p] : memref<120xf64>
          %4 = arith.addf %3, %2 : f64
          affine.store %4, %sum[%p] : memref<120xf64>
        }
      }
      affine.for %p = 0 to 120 {
        %5 = affine.load %sum[%p] : memref<120xf64>
        affine.store %5, %A[%r, %q, %p] : memref<75x70x120xf64>
      }
    }
  }
  return
}
