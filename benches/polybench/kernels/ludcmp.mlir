// Factors A = L U in place, then solves L y = b and U x = y.
// Sizes: n = 600
func.func @main(%A: memref<600x600xf64>, %b: memref<600xf64>, %x: memref<600xf64>, %y: memref<600xf64>) {
  %w = memref.alloca() : memref<f64>
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %0 = affine.load %A[%i, %j] : memref<600x600xf64>
      affine.store %0, %w[] : memref<f64>
      affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
        %1 = affine.load %A[%i, %k] : memref<600x600xf64>
        %2 = affine.load %A[%k, %j] : memref<600x600xf64>
        %3 = arith.mulf %1, %2 : f64
        %4 = affine.load %w[] : memref<f64>
        %5 = arith.subf %4, %3 : f64
        affine.store %5, %w[] : memref<f64>
      }
      %6 = affine.load %w[] : memref<f64>
      %7 = affine.load %A[%j, %j] : memref<600x600xf64>
      %8 = arith.divf %6, %7 : f64
      affine.store %8, %A[%i, %j] : memref<600x600xf64>
    }
    affine.for %j = affine_map<(i) -> (i)>(%i) to 600 {
      %9 = affine.load %A[%i, %j] : memref<600x600xf64>
      affine.store %9, %w[] : memref<f64>
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %10 = affine.load %A[%i, %k] : memref<600x600xf64>
        %11 = affine.load %A[%k, %j] : memref<600x600xf64>
        %12 = arith.mulf %10, %11 : f64
        %13 = affine.load %w[] : memref<f64>
        %14 = arith.subf %13, %12 : f64
        affine.store %14, %w[] : memref<f64>
      }
      %15 = affine.load %w[] : memref<f64>
      affine.store %15, %A[%i, %j] : memref<600x600xf64>
    }
  }
  affine.for %i = 0 to 600 {
    %16 = affine.load %b[%i] : memref<600xf64>
    affine.store %16, %w[] : memref<f64>
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %17 = affine.load %A[%i, %j] : memref<600x600xf64>
      %18 = affine.load %y[%j] : memref<600xf64>
      %19 = arith.mulf %17, %18 : f64
      %20 = affine.load %w[] : memref<f64>
      %21 = arith.subf %20, %19 : f64
      affine.store %21, %w[] : memref<f64>
    }
    %22 = affine.load %w[] : memref<f64>
    affine.store %22, %y[%i] : memref<600xf64>
  }
  affine.for %ri = 0 to 600 {
    %i = affine.apply affine_map<(ri) -> (600 - 1 - ri)>(%ri)
    %23 = affine.load %y[%i] : memref<600xf64>
    affine.store %23, %w[] : memref<f64>
    affine.for %j = affine_map<(i) -> (i + 1)>(%i) to 600 {
      %24 = affine.load %A[%i, %j] : memref<600x600xf64>
      %25 = affine.load %x[%j] : memref<600xf64>
      %26 = arith.mulf %24, %25 : f64
      %27 = affine.load %w[] : memref<f64>
      %28 = arith.subf %27, %26 : f64
      affine.store %28, %w[] : memref<f64>
    }
    %29 = affine.load %w[] : memref<f64>
    %30 = affine.load %A[%i, %i] : memref<600x600xf64>
    %31 = arith.divf %29, %30 : f64
    affine.store %31, %x[%i] : memref<600xf64>
  }
  return
}
