// E = A B; F = C D; G = E F.
// Sizes: ni = 270, nj = 290, nk = 300, nl = 310, nm = 330
func.func @main(
    %E: memref<270x290xf64>, %A: memref<270x300xf64>, %B: memref<300x290xf64>, %F: memref<290x310xf64>,
    %C: memref<290x330xf64>, %D: memref<330x310xf64>, %G: memref<270x310xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to 270 {
    affine.for %j = 0 to 290 {
      affine.store %zero, %E[%i, %j] : memref<270x290xf64>
      affine.for %k = 0 to 300 {
        %0 = affine.load %A[%i, %k] : memref<270x300xf64>
        %1 = affine.load %B[%k, %j] : memref<300x290xf64>
        %2 = arith.mulf %0, %1 : f64
        %3 = affine.load %E[%i, %j] : memref<270x290xf64>
        %4 = arith.addf %3, %2 : f64
        affine.store %4, %E[%i, %j] : memref<270x290xf64>
      }
    }
  }
  affine.for %i = 0 to 290 {
    affine.for %j = 0 to 310 {
      affine.store %zero, %F[%i, %j] : memref<290x310xf64>
      affine.for %k = 0 to 330 {
        %5 = affine.load %C[%i, %k] : memref<290x330xf64>
        %6 = affine.load %D[%k, %j] : memref<330x310xf64>
        %7 = arith.mulf %5, %6 : f64
        %8 = affine.load %F[%i, %j] : memref<290x310xf64>
        %9 = arith.addf %8, %7 : f64
        affine.store %9, %F[%i, %j] : memref<290x310xf64>
      }
    }
  }
  affine.for %i = 0 to 270 {
    affine.for %j = 0 to 310 {
      affine.store %zero, %G[%i, %j] : memref<270x310xf64>
      affine.for %k = 0 to 290 {
        %10 = affine.load %E[%i, %k] : memref<270x290xf64>
        %11 = affine.load %F[%k, %j] : memref<290x310xf64>
        %12 = arith.mulf %10, %11 : f64
        %13 = affine.load %G[%i, %j] : memref<270x310xf64>
        %14 = arith.addf %13, %12 : f64
        affine.store %14, %G[%i, %j] : memref<270x310xf64>
      }
    }
  }
  return
}
