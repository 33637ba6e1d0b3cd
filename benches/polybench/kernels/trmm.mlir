// B = alpha A^T B, for a lower triangular A with a unit diagonal.
// Sizes: m = 500, n = 600
func.func @main(%alpha: f64, %A: memref<500x500xf64>, %B: memref<500x600xf64>) {
  affine.for %i = 0 to 500 {
    affine.for %j = 0 to 600 {
      affine.for %k = affine_map<(i) -> (i + 1)>(%i) to 500 {
        %0 = affine.load %A[%k, %i] : memref<500x500xf64>
        %1 = affine.load %B[%k, %j] : memref<500x600xf64>
        %2 = arith.mulf %0, %1 : f64
        %3 = affine.load %B[%i, %j] : memref<500x600xf64>
        %4 = arith.addf %3, %2 : f64
        affine.store %4, %B[%i, %j] : memref<500x600xf64>
      }
      %5 = affine.load %B[%i, %j] : memref<500x600xf64>
      %6 = arith.mulf %alpha, %5 : f64
      affine.store %6, %B[%i, %j] : memref<500x600xf64>
    }
  }
  return
}
