// C = alpha A B + beta C, for a symmetric A of which the lower triangle is stored.
// Sizes: m = 420, n = 500
func.func @main(
    %alpha: f64, %beta: f64, %C: memref<420x500xf64>, %A: memref<420x420xf64>, %B: memref<420x500xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to 420 {
    affine.for %j = 0 to 500 {
      %sum_total = affine.for %k = 0 to affine_map<(i) -> (i)>(%i) iter_args(%sum = %zero) -> (f64) {
        %0 = affine.load %B[%i, %j] : memref<420x500xf64>
        %1 = arith.mulf %alpha, %0 : f64
        %2 = affine.load %A[%i, %k] : memref<420x420xf64>
        %3 = arith.mulf %1, %2 : f64
        %4 = affine.load %C[%k, %j] : memref<420x500xf64>
        %5 = arith.addf %4, %3 : f64
        affine.store %5, %C[%k, %j] : memref<420x500xf64>
        %6 = affine.load %B[%k, %j] : memref<420x500xf64>
        %7 = affine.load %A[%i, %k] : memref<420x420xf64>
        %8 = arith.mulf %6, %7 : f64
        %9 = arith.addf %sum, %8 : f64
        affine.yield %9 : f64
      }
      %10 = affine.load %C[%i, %j] : memref<420x500xf64>
      %11 = arith.mulf %beta, %10 : f64
      %12 = affine.load %B[%i, %j] : memref<420x500xf64>
      %13 = arith.mulf %alpha, %12 : f64
      %14 = affine.load %A[%i, %i] : memref<420x420xf64>
      %15 = arith.mulf %13, %14 : f64
      %16 = arith.addf %11, %15 : f64
      %17 = arith.mulf %alpha, %sum_total : f64
      %18 = arith.addf %16, %17 : f64
      affine.store %18, %C[%i, %j] : memref<420x500xf64>
    }
  }
  return
}
