// Steps Maxwell's equations for the fields ex, ey and hz on a staggered grid, driven at row 0.
// Sizes: nx = 600, ny = 720, steps = 100
func.func @main(
    %ex: memref<600x720xf64>, %ey: memref<600x720xf64>, %hz: memref<600x720xf64>, %source: memref<100xf64>) {
  %half = arith.constant 0.5 : f64
  %courant = arith.constant 0.7 : f64
  affine.for %t = 0 to 100 {
    affine.for %j = 0 to 720 {
      %0 = affine.load %source[%t] : memref<100xf64>
      affine.store %0, %ey[0, %j] : memref<600x720xf64>
    }
    affine.for %i = 1 to 600 {
      affine.for %j = 0 to 720 {
        %1 = affine.load %ey[%i, %j] : memref<600x720xf64>
        %2 = affine.load %hz[%i, %j] : memref<600x720xf64>
        %3 = affine.load %hz[%i - 1, %j] : memref<600x720xf64>
        %4 = arith.subf %2, %3 : f64
        %5 = arith.mulf %half, %4 : f64
        %6 = arith.subf %1, %5 : f64
        affine.store %6, %ey[%i, %j] : memref<600x720xf64>
      }
    }
    affine.for %i = 0 to 600 {
      affine.for %j = 1 to 720 {
        %7 = affine.load %ex[%i, %j] : memref<600x720xf64>
        %8 = affine.load %hz[%i, %j] : memref<600x720xf64>
        %9 = affine.load %hz[%i, %j - 1] : memref<600x720xf64>
        %10 = arith.subf %8, %9 : f64
        %11 = arith.mulf %half, %10 : f64
        %12 = arith.subf %7, %11 : f64
        affine.store %12, %ex[%i, %j] : memref<600x720xf64>
      }
    }
    affine.for %i = 0 to affine_map<() -> (600 - 1)>() {
      affine.for %j = 0 to affine_map<() -> (720 - 1)>() {
        %13 = affine.load %hz[%i, %j] : memref<600x720xf64>
        %14 = affine.load %ex[%i, %j + 1] : memref<600x720xf64>
        %15 = affine.load %ex[%i, %j] : memref<600x720xf64>
        %16 = arith.subf %14, %15 : f64
        %17 = affine.load %ey[%i + 1, %j] : memref<600x720xf64>
        %18 = arith.addf %16, %17 : f64
        %19 = affine.load %ey[%i, %j] : memref<600x720xf64>
        %20 = arith.subf %18, %19 : f64
        %21 = arith.mulf %courant, %20 : f64
        %22 = arith.subf %13, %21 : f64
        affine.store %22, %hz[%i, %j] : memref<600x720xf64>
      }
    }
  }
  return
}
