// Solves L x = b for a lower triangular L.
// Sizes: n = 7000
func.func @main(%L: memref<7000x7000xf64>, %x: memref<7000xf64>, %b: memref<7000xf64>) {
  affine.for %i = 0 to 7000 {
    %0 = affine.load %b[%i] : memref<7000xf64>
    affine.store %0, %x[%i] : memref<7000xf64>
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %1 = affine.load %L[%i, %j] : memref<7000x7000xf64>
      %2 = affine.load %x[%j] : memref<7000xf64>
      %3 = arith.mulf %1, %2 : f64
      %4 = affine.load %x[%i] : memref<7000xf64>
      %5 = arith.subf %4, %3 : f64
      affine.store %5, %x[%i] : memref<7000xf64>
    }
    %6 = affine.load %x[%i] : memref<7000xf64>
    %7 = affine.load %L[%i, %i] : memref<7000x7000xf64>
    %8 = arith.divf %6, %7 : f64
    affine.store %8, %x[%i] : memref<7000xf64>
  }
  return
}
