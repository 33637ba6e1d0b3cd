// Replaces each inner point by the mean of five, from A to B and back.
// Sizes: n = 800, steps = 100
func.func @main(%A: memref<800x800xf64>, %B: memref<800x800xf64>) {
  %fifth = arith.constant 0.2 : f64
  affine.for %t = 0 to 100 {
    affine.for %i = 1 to affine_map<() -> (800 - 1)>() {
      affine.for %j = 1 to affine_map<() -> (800 - 1)>() {
        %0 = affine.load %A[%i, %j] : memref<800x800xf64>
        %1 = affine.load %A[%i, %j - 1] : memref<800x800xf64>
        %2 = arith.addf %0, %1 : f64
        %3 = affine.load %A[%i, %j + 1] : memref<800x800xf64>
        %4 = arith.addf %2, %3 : f64
        %5 = affine.load %A[%i + 1, %j] : memref<800x800xf64>
        %6 = arith.addf %4, %5 : f64
        %7 = affine.load %A[%i - 1, %j] : memref<800x800xf64>
        %8 = arith.addf %6, %7 : f64
        %9 = arith.mulf %fifth, %8 : f64
        affine.store %9, %B[%i, %j] : memref<800x800xf64>
      }
    }
    affine.for %i = 1 to affine_map<() -> (800 - 1)>() {
      affine.for %j = 1 to affine_map<() -> (800 - 1)>() {
        %10 = affine.load %B[%i, %j] : memref<800x800xf64>
        %11 = affine.load %B[%i, %j - 1] : memref<800x800xf64>
        %12 = arith.addf %10, %11 : f64
        %13 = affine.load %B[%i, %j + 1] : memref<800x800xf64>
        %14 = arith.addf %12, %13 : f64
        %15 = affine.load %B[%i + 1, %j] : memref<800x800xf64>
        %16 = arith.addf %14, %15 : f64
        %17 = affine.load %B[%i - 1, %j] : memref<800x800xf64>
        %18 = arith.addf %16, %17 : f64
        %19 = arith.mulf %fifth, %18 : f64
        affine.store %19, %A[%i, %j] : memref<800x800xf64>
      }
    }
  }
  return
}
