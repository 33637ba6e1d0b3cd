// tmp = alpha A B; D = tmp C + beta D.
// Sizes: ni = 300, nj = 340, nk = 410, nl = 450
func.func @main(
    %alpha: f64, %beta: f64, %tmp: memref<300x340xf64>, %A: memref<300x410xf64>, %B: memref<410x340xf64>,
    %C: memref<340x450xf64>, %D: memref<300x450xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to 300 {
    affine.for %j = 0 to 340 {
      affine.store %zero, %tmp[%i, %j] : memref<300x340xf64>
      affine.for %k = 0 to 410 {
        %0 = affine.load %A[%i, %k] : memref<300x410xf64>
        %1 = arith.mulf %alpha, %0 : f64
        %2 = affine.load %B[%k, %j] : memref<410x340xf64>
        %3 = arith.mulf %1, %2 : f64
        %4 = affine.load %tmp[%i, %j] : memref<300x340xf64>
        %5 = arith.addf %4, %3 : f64
        affine.store %5, %tmp[%i, %j] : memref<300x340xf64>
      }
    }
  }
  affine.for %i = 0 to 300 {
    affine.for %j = 0 to 450 {
      %6 = affine.load %D[%i, %j] : memref<300x450xf64>
      %7 = arith.mulf %6, %beta : f64
      affine.store %7, %D[%i, %j] : memref<300x450xf64>
      affine.for %k = 0 to 340 {
        %8 = affine.load %tmp[%i, %k] : memref<300x340xf64>
        %9 = affine.load %C[%k, %j] : memref<340x450xf64>
        %10 = arith.mulf %8, %9 : f64
        %11 = affine.load %D[%i, %j] : memref<300x450xf64>
        %12 = arith.addf %11, %10 : f64
        affine.store %12, %D[%i, %j] : memref<300x450xf64>
      }
    }
  }
  return
}
