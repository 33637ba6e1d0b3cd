// The lower triangle of a positive definite A becomes L, where A = L L^T.
// Sizes: n = 800
func.func @main(%A: memref<800x800xf64>) {
  affine.for %i = 0 to 800 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
        %0 = affine.load %A[%i, %k] : memref<800x800xf64>
        %1 = affine.load %A[%j, %k] : memref<800x800xf64>
        %2 = arith.mulf %0, %1 : f64
        %3 = affine.load %A[%i, %j] : memref<800x800xf64>
        %4 = arith.subf %3, %2 : f64
        affine.store %4, %A[%i, %j] : memref<800x800xf64>
      }
      %5 = affine.load %A[%j, %j] : memref<800x800xf64>
      %6 = affine.load %A[%i, %j] : memref<800x800xf64>
      %7 = arith.divf %6, %5 : f64
      affine.store %7, %A[%i, %j] : memref<800x800xf64>
    }
    affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
      %8 = affine.load %A[%i, %k] : memref<800x800xf64>
      %9 = arith.mulf %8, %8 : f64
      %10 = affine.load %A[%i, %i] : memref<800x800xf64>
      %11 = arith.subf %10, %9 : f64
      affine.store %11, %A[%i, %i] : memref<800x800xf64>
    }
    %12 = affine.load %A[%i, %i] : memref<800x800xf64>
    %13 = math.sqrt %12 : f64
    affine.store %13, %A[%i, %i] : memref<800x800xf64>
  }
  return
}
