// The lower triangle of C = alpha A A^T + beta C.
// Sizes: n = 600, m = 500
func.func @main(%alpha: f64, %beta: f64, %C: memref<600x600xf64>, %A: memref<600x500xf64>) {
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %0 = affine.load %C[%i, %j] : memref<600x600xf64>
      %1 = arith.mulf %0, %beta : f64
      affine.store %1, %C[%i, %j] : memref<600x600xf64>
    }
    affine.for %k = 0 to 500 {
      affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
        %2 = affine.load %A[%i, %k] : memref<600x500xf64>
        %3 = arith.mulf %alpha, %2 : f64
        %4 = affine.load %A[%j, %k] : memref<600x500xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = affine.load %C[%i, %j] : memref<600x600xf64>
        %7 = arith.addf %6, %5 : f64
        affine.store %7, %C[%i, %j] : memref<600x600xf64>
      }
    }
  }
  return
}
