// Explicit steps of the heat equation in three dimensions, from A to B and back.
// Sizes: n = 90, steps = 40
func.func @main(%A: memref<90x90x90xf64>, %B: memref<90x90x90xf64>) {
  %eighth = arith.constant 0.125 : f64
  %two = arith.constant 2.0 : f64
  affine.for %t = 0 to 40 {
    affine.for %i = 1 to affine_map<() -> (90 - 1)>() {
      affine.for %j = 1 to affine_map<() -> (90 - 1)>() {
        affine.for %k = 1 to affine_map<() -> (90 - 1)>() {
          %0 = affine.load %A[%i + 1, %j, %k] : memref<90x90x90xf64>
          %1 = affine.load %A[%i, %j, %k] : memref<90x90x90xf64>
          %2 = arith.mulf %two, %1 : f64
          %3 = arith.subf %0, %2 : f64
          %4 = affine.load %A[%i - 1, %j, %k] : memref<90x90x90xf64>
          %5 = arith.addf %3, %4 : f64
          %6 = arith.mulf %eighth, %5 : f64
          %7 = affine.load %A[%i, %j + 1, %k] : memref<90x90x90xf64>
          %8 = arith.subf %7, %2 : f64
          %9 = affine.load %A[%i, %j - 1, %k] : memref<90x90x90xf64>
          %10 = arith.addf %8, %9 : f64
          %11 = arith.mulf %eighth, %10 : f64
          %12 = arith.addf %6, %11 : f64
          %13 = affine.load %A[%i, %j, %k + 1] : memref<90x90x90xf64>
          %14 = arith.subf %13, %2 : f64
          %15 = affine.load %A[%i, %j, %k - 1] : memref<90x90x90xf64>
          %16 = arith.addf %14, %15 : f64
          %17 = arith.mulf %eighth, %16 : f64
          %18 = arith.addf %12, %17 : f64
          %19 = arith.addf %18, %1 : f64
          affine.store %19, %B[%i, %j, %k] : memref<90x90x90xf64>
        }
      }
    }
    affine.for %i = 1 to affine_map<() -> (90 - 1)>() {
      affine.for %j = 1 to affine_map<() -> (90 - 1)>() {
        affine.for %k = 1 to affine_map<() -> (90 - 1)>() {
          %20 = affine.load %B[%i + 1, %j, %k] : memref<90x90x90xf64>
          %21 = affine.load %B[%i, %j, %k] : memref<90x90x90xf64>
          %22 = arith.mulf %two, %21 : f64
          %23 = arith.subf %20, %22 : f64
          %24 = affine.load %B[%i - 1, %j, %k] : memref<90x90x90xf64>
          %25 = arith.addf %23, %24 : f64
          %26 = arith.mulf %eighth, %25 : f64
          %27 = affine.load %B[%i, %j + 1, %k] : memref<90x90x90xf64>
          %28 = arith.subf %27, %22 : f64
          %29 = affine.load %B[%i, %j - 1, %k] : memref<90x90x90xf64>
          %30 = arith.addf %28, %29 : f64
          %31 = arith.mulf %eighth, %30 : f64
          %32 = arith.addf %26, %31 : f64
          %33 = affine.load %B[%i, %j, %k + 1] : memref<90x90x90xf64>
          %34 = arith.subf %33, %22 : f64
          %35 = affine.load %B[%i, %j, %k - 1] : memref<90x90x90xf64>
          %36 = arith.addf %34, %35 : f64
          %37 = arith.mulf %eighth, %36 : f64
          %38 = arith.addf %32, %37 : f64
          %39 = arith.addf %38, %21 : f64
          affine.store %39, %A[%i, %j, %k] : memref<90x90x90xf64>
        }
      }
    }
  }
  return
}
