// Solves T y = -r, where T is the symmetric Toeplitz matrix whose first row is 1, r[0], r[1], ...
// Sizes: n = 10000
func.func @main(%r: memref<10000xf64>, %y: memref<10000xf64>) {
  %one = arith.constant 1.0 : f64
  %zero = arith.constant 0.0 : f64
  %z = memref.alloca() : memref<10000xf64>
  %0 = affine.load %r[0] : memref<10000xf64>
  %1 = arith.negf %0 : f64
  affine.store %1, %y[0] : memref<10000xf64>
  %2 = affine.load %r[0] : memref<10000xf64>
  %alpha = arith.negf %2 : f64
  %last:2 = affine.for %k = 1 to 10000 iter_args(%beta = %one, %alpha_1 = %alpha) -> (f64, f64) {
    %3 = arith.mulf %alpha_1, %alpha_1 : f64
    %4 = arith.subf %one, %3 : f64
    %beta_1 = arith.mulf %4, %beta : f64
    %sum_total = affine.for %i = 0 to affine_map<(k) -> (k)>(%k) iter_args(%sum = %zero) -> (f64) {
      %5 = affine.load %r[%k - %i - 1] : memref<10000xf64>
      %6 = affine.load %y[%i] : memref<10000xf64>
      %7 = arith.mulf %5, %6 : f64
      %8 = arith.addf %sum, %7 : f64
      affine.yield %8 : f64
    }
    %9 = affine.load %r[%k] : memref<10000xf64>
    %10 = arith.addf %9, %sum_total : f64
    %11 = arith.negf %10 : f64
    %alpha_2 = arith.divf %11, %beta_1 : f64
    affine.for %i = 0 to affine_map<(k) -> (k)>(%k) {
      %12 = affine.load %y[%i] : memref<10000xf64>
      %13 = affine.load %y[%k - %i - 1] : memref<10000xf64>
      %14 = arith.mulf %alpha_2, %13 : f64
      %15 = arith.addf %12, %14 : f64
      affine.store %15, %z[%i] : memref<10000xf64>
    }
    affine.for %i = 0 to affine_map<(k) -> (k)>(%k) {
      %16 = affine.load %z[%i] : memref<10000xf64>
      affine.store %16, %y[%i] : memref<10000xf64>
    }
    affine.store %alpha_2, %y[%k] : memref<10000xf64>
    affine.yield %beta_1, %alpha_2 : f64, f64
  }
  return
}
