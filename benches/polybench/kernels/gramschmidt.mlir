// A = Q R by the modified Gram-Schmidt process, which leaves the columns of A orthogonal.
// Sizes: m = 460, n = 380
func.func @main(%A: memref<460x380xf64>, %R: memref<380x380xf64>, %Q: memref<460x380xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.for %k = 0 to 380 {
    %norm_total = affine.for %i = 0 to 460 iter_args(%norm = %zero) -> (f64) {
      %0 = affine.load %A[%i, %k] : memref<460x380xf64>
      %1 = arith.mulf %0, %0 : f64
      %2 = arith.addf %norm, %1 : f64
      affine.yield %2 : f64
    }
    %3 = math.sqrt %norm_total : f64
    affine.store %3, %R[%k, %k] : memref<380x380xf64>
    affine.for %i = 0 to 460 {
      %4 = affine.load %A[%i, %k] : memref<460x380xf64>
      %5 = affine.load %R[%k, %k] : memref<380x380xf64>
      %6 = arith.divf %4, %5 : f64
      affine.store %6, %Q[%i, %k] : memref<460x380xf64>
    }
    affine.for %j = affine_map<(k) -> (k + 1)>(%k) to 380 {
      affine.store %zero, %R[%k, %j] : memref<380x380xf64>
      affine.for %i = 0 to 460 {
        %7 = affine.load %Q[%i, %k] : memref<460x380xf64>
        %8 = affine.load %A[%i, %j] : memref<460x380xf64>
        %9 = arith.mulf %7, %8 : f64
        %10 = affine.load %R[%k, %j] : memref<380x380xf64>
        %11 = arith.addf %10, %9 : f64
        affine.store %11, %R[%k, %j] : memref<380x380xf64>
      }
      affine.for %i = 0 to 460 {
        %12 = affine.load %A[%i, %j] : memref<460x380xf64>
        %13 = affine.load %Q[%i, %k] : memref<460x380xf64>
        %14 = affine.load %R[%k, %j] : memref<380x380xf64>
        %15 = arith.mulf %13, %14 : f64
        %16 = arith.subf %12, %15 : f64
        affine.store %16, %A[%i, %j] : memref<460x380xf64>
      }
    }
  }
  return
}
