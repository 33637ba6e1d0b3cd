// C = alpha A B + beta C.
// Sizes: ni = 600, nj = 660, nk = 720
func.func @main(
    %alpha: f64, %beta: f64, %C: memref<600x660xf64>, %A: memref<600x720xf64>, %B: memref<720x660xf64>) {
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to 660 {
      %0 = affine.load %C[%i, %j] : memref<600x660xf64>
      %1 = arith.mulf %0, %beta : f64
      affine.store %1, %C[%i, %j] : memref<600x660xf64>
    }
    affine.for %k = 0 to 720 {
      affine.for %j = 0 to 660 {
        %2 = affine.load %A[%i, %k] : memref<600x720xf64>
        %3 = arith.mulf %alpha, %2 : f64
        %4 = affine.load %B[%k, %j] : memref<720x660xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = affine.load %C[%i, %j] : memref<600x660xf64>
        %7 = arith.addf %6, %5 : f64
        affine.store %7, %C[%i, %j] : memref<600x660xf64>
      }
    }
  }
  return
}
