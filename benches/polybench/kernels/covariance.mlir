// cov = the sample covariance matrix of the columns of data, which are centred in place.
// Sizes: n = 640, m = 500
func.func @main(%data: memref<640x500xf64>, %cov: memref<500x500xf64>, %mean: memref<500xf64>) {
  %zero = arith.constant 0.0 : f64
  %n = arith.constant 640.0 : f64
  %one = arith.constant 1.0 : f64
  affine.for %j = 0 to 500 {
    affine.store %zero, %mean[%j] : memref<500xf64>
    affine.for %i = 0 to 640 {
      %0 = affine.load %data[%i, %j] : memref<640x500xf64>
      %1 = affine.load %mean[%j] : memref<500xf64>
      %2 = arith.addf %1, %0 : f64
      affine.store %2, %mean[%j] : memref<500xf64>
    }
    %3 = affine.load %mean[%j] : memref<500xf64>
    %4 = arith.divf %3, %n : f64
    affine.store %4, %mean[%j] : memref<500xf64>
  }
  affine.for %i = 0 to 640 {
    affine.for %j = 0 to 500 {
      %5 = affine.load %mean[%j] : memref<500xf64>
      %6 = affine.load %data[%i, %j] : memref<640x500xf64>
      %7 = arith.subf %6, %5 : f64
      affine.store %7, %data[%i, %j] : memref<640x500xf64>
    }
  }
  affine.for %i = 0 to 500 {
    affine.for %j = affine_map<(i) -> (i)>(%i) to 500 {
      affine.store %zero, %cov[%i, %j] : memref<500x500xf64>
      affine.for %k = 0 to 640 {
        %8 = affine.load %data[%k, %i] : memref<640x500xf64>
        %9 = affine.load %data[%k, %j] : memref<640x500xf64>
        %10 = arith.mulf %8, %9 : f64
        %11 = affine.load %cov[%i, %j] : memref<500x500xf64>
        %12 = arith.addf %11, %10 : f64
        affine.store %12, %cov[%i, %j] : memref<500x500xf64>
      }
      %13 = arith.subf %n, %one : f64
      %14 = affine.load %cov[%i, %j] : memref<500x500xf64>
      %15 = arith.divf %14, %13 : f64
      affine.store %15, %cov[%i, %j] : memref<500x500xf64>
      %16 = affine.load %cov[%i, %j] : memref<500x500xf64>
      affine.store %16, %cov[%j, %i] : memref<500x500xf64>
    }
  }
  return
}
