// corr = the correlation matrix of the columns of data, which are standardised in place.
// Sizes: n = 640, m = 500
func.func @main(
    %data: memref<640x500xf64>, %corr: memref<500x500xf64>, %mean: memref<500xf64>,
    %stddev: memref<500xf64>) {
  %zero = arith.constant 0.0 : f64
  %n = arith.constant 640.0 : f64
  %epsilon = arith.constant 0.1 : f64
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
  affine.for %j = 0 to 500 {
    affine.store %zero, %stddev[%j] : memref<500xf64>
    affine.for %i = 0 to 640 {
      %5 = affine.load %data[%i, %j] : memref<640x500xf64>
      %6 = affine.load %mean[%j] : memref<500xf64>
      %7 = arith.subf %5, %6 : f64
      %8 = arith.mulf %7, %7 : f64
      %9 = affine.load %stddev[%j] : memref<500xf64>
      %10 = arith.addf %9, %8 : f64
      affine.store %10, %stddev[%j] : memref<500xf64>
    }
    %11 = affine.load %stddev[%j] : memref<500xf64>
    %12 = arith.divf %11, %n : f64
    affine.store %12, %stddev[%j] : memref<500xf64>
    %13 = affine.load %stddev[%j] : memref<500xf64>
    %14 = math.sqrt %13 : f64
    affine.store %14, %stddev[%j] : memref<500xf64>
    %15 = affine.load %stddev[%j] : memref<500xf64>
    %16 = arith.cmpf ole, %15, %epsilon : f64
    %17 = arith.select %16, %one, %15 : f64
    affine.store %17, %stddev[%j] : memref<500xf64>
  }
  affine.for %i = 0 to 640 {
    affine.for %j = 0 to 500 {
      %18 = affine.load %mean[%j] : memref<500xf64>
      %19 = affine.load %data[%i, %j] : memref<640x500xf64>
      %20 = arith.subf %19, %18 : f64
      affine.store %20, %data[%i, %j] : memref<640x500xf64>
      %21 = math.sqrt %n : f64
      %22 = affine.load %stddev[%j] : memref<500xf64>
      %23 = arith.mulf %21, %22 : f64
      %24 = affine.load %data[%i, %j] : memref<640x500xf64>
      %25 = arith.divf %24, %23 : f64
      affine.store %25, %data[%i, %j] : memref<640x500xf64>
    }
  }
  affine.for %i = 0 to affine_map<() -> (500 - 1)>() {
    affine.store %one, %corr[%i, %i] : memref<500x500xf64>
    affine.for %j = affine_map<(i) -> (i + 1)>(%i) to 500 {
      affine.store %zero, %corr[%i, %j] : memref<500x500xf64>
      affine.for %k = 0 to 640 {
        %26 = affine.load %data[%k, %i] : memref<640x500xf64>
        %27 = affine.load %data[%k, %j] : memref<640x500xf64>
        %28 = arith.mulf %26, %27 : f64
        %29 = affine.load %corr[%i, %j] : memref<500x500xf64>
        %30 = arith.addf %29, %28 : f64
        affine.store %30, %corr[%i, %j] : memref<500x500xf64>
      }
      %31 = affine.load %corr[%i, %j] : memref<500x500xf64>
      affine.store %31, %corr[%j, %i] : memref<500x500xf64>
    }
  }
  affine.store %one, %corr[500 - 1, 500 - 1] : memref<500x500xf64>
  return
}
