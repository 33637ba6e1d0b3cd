// A becomes L below its diagonal and U elsewhere, where A = L U and L has a unit diagonal.
// Sizes: n = 600
func.func @main(%A: memref<600x600xf64>) {
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
        %0 = affine.load %A[%i, %k] : memref<600x600xf64>
        %1 = affine.load %A[%k, %j] : memref<600x600xf64>
        %2 = arith.mulf %0, %1 : f64
        %3 = affine.load %A[%i, %j] : memref<600x600xf64>
        %4 = arith.subf %3, %2 : f64
        affine.store %4, %A[%i, %j] : memref<600x600xf64>
      }
      %5 = affine.load %A[%j, %j] : memref<600x600xf64>
      %6 = affine.load %A[%i, %j] : memref<600x600xf64>
      %7 = arith.divf %6, %5 : f64
      affine.store %7, %A[%i, %j] : memref<600x600xf64>
    }
    affine.for %j = affine_map<(i) -> (i)>(%i) to 600 {
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %8 = affine.load %A[%i, %k] : memref<600x600xf64>
        %9 = affine.load %A[%k, %j] : memref<600x600xf64>
        %10 = arith.mulf %8, %9 : f64
        %11 = affine.load %A[%i, %j] : memref<600x600xf64>
        %12 = arith.subf %11, %10 : f64
        affine.store %12, %A[%i, %j] : memref<600x600xf64>
      }
    }
  }
  return
}
