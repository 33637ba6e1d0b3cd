// The lower triangle of C = alpha (A B^T + B A^T) + beta C.
// Sizes: n = 500, m = 420
func.func @main(
    %alpha: f64, %beta: f64, %C: memref<500x500xf64>, %A: memref<500x420xf64>, %B: memref<500x420xf64>) {
  affine.for %i = 0 to 500 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %0 = affine.load %C[%i, %j] : memref<500x500xf64>
      %1 = arith.mulf %0, %beta : f64
      affine.store %1, %C[%i, %j] : memref<500x500xf64>
    }
    affine.for %k = 0 to 420 {
      affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
        %2 = affine.load %A[%j, %k] : memref<500x420xf64>
        %3 = arith.mulf %2, %alpha : f64
        %4 = affine.load %B[%i, %k] : memref<500x420xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = affine.load %B[%j, %k] : memref<500x420xf64>
        %7 = arith.mulf %6, %alpha : f64
        %8 = affine.load %A[%i, %k] : memref<500x420xf64>
        %9 = arith.mulf %7, %8 : f64
        %10 = arith.addf %5, %9 : f64
        %11 = affine.load %C[%i, %j] : memref<500x500xf64>
        %12 = arith.addf %11, %10 : f64
        affine.store %12, %C[%i, %j] : memref<500x500xf64>
      }
    }
  }
  return
}
