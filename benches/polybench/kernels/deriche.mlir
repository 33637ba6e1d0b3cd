// imgOut = imgIn under Deriche's recursive smoothing filter, run both ways along each axis.
// Sizes: w = 2560, h = 1440
func.func @main(
    %alpha: f32, %imgIn: memref<2560x1440xf32>, %imgOut: memref<2560x1440xf32>, %y1: memref<2560x1440xf32>,
    %y2: memref<2560x1440xf32>) {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %zero = arith.constant 0.0 : f32
  %0 = arith.negf %alpha : f32
  %1 = math.exp %0 : f32
  %2 = arith.subf %one, %1 : f32
  %3 = arith.mulf %2, %2 : f32
  %4 = arith.mulf %two, %alpha : f32
  %5 = arith.mulf %4, %1 : f32
  %6 = arith.addf %one, %5 : f32
  %7 = math.exp %4 : f32
  %8 = arith.subf %6, %7 : f32
  %k = arith.divf %3, %8 : f32
  %9 = arith.negf %alpha : f32
  %10 = math.exp %9 : f32
  %11 = arith.mulf %k, %10 : f32
  %12 = arith.subf %alpha, %one : f32
  %a2 = arith.mulf %11, %12 : f32
  %13 = arith.negf %alpha : f32
  %14 = math.exp %13 : f32
  %15 = arith.mulf %k, %14 : f32
  %16 = arith.addf %alpha, %one : f32
  %a3 = arith.mulf %15, %16 : f32
  %17 = arith.negf %k : f32
  %18 = arith.negf %two : f32
  %19 = arith.mulf %18, %alpha : f32
  %20 = math.exp %19 : f32
  %a4 = arith.mulf %17, %20 : f32
  %21 = arith.negf %alpha : f32
  %b1 = math.powf %two, %21 : f32
  %22 = arith.negf %two : f32
  %23 = arith.mulf %22, %alpha : f32
  %24 = math.exp %23 : f32
  %b2 = arith.negf %24 : f32
  affine.for %i = 0 to 2560 {
    %last:3 = affine.for %j = 0 to 1440
        iter_args(%ym1 = %zero, %ym2 = %zero, %xm1 = %zero) -> (f32, f32, f32) {
      %25 = affine.load %imgIn[%i, %j] : memref<2560x1440xf32>
      %26 = arith.mulf %k, %25 : f32
      %27 = arith.mulf %a2, %xm1 : f32
      %28 = arith.addf %26, %27 : f32
      %29 = arith.mulf %b1, %ym1 : f32
      %30 = arith.addf %28, %29 : f32
      %31 = arith.mulf %b2, %ym2 : f32
      %32 = arith.addf %30, %31 : f32
      affine.store %32, %y1[%i, %j] : memref<2560x1440xf32>
      %xm1_1 = affine.load %imgIn[%i, %j] : memref<2560x1440xf32>
      %ym1_1 = affine.load %y1[%i, %j] : memref<2560x1440xf32>
      affine.yield %ym1_1, %ym1, %xm1_1 : f32, f32, f32
    }
  }
  affine.for %i = 0 to 2560 {
    %last:4 = affine.for %rj = 0 to 1440
        iter_args(%yp1 = %zero, %yp2 = %zero, %xp1 = %zero, %xp2 = %zero) -> (f32, f32, f32, f32) {
      %j = affine.apply affine_map<(rj) -> (1440 - 1 - rj)>(%rj)
      %33 = arith.mulf %a3, %xp1 : f32
      %34 = arith.mulf %a4, %xp2 : f32
      %35 = arith.addf %33, %34 : f32
      %36 = arith.mulf %b1, %yp1 : f32
      %37 = arith.addf %35, %36 : f32
      %38 = arith.mulf %b2, %yp2 : f32
      %39 = arith.addf %37, %38 : f32
      affine.store %39, %y2[%i, %j] : memref<2560x1440xf32>
      %xp1_1 = affine.load %imgIn[%i, %j] : memref<2560x1440xf32>
      %yp1_1 = affine.load %y2[%i, %j] : memref<2560x1440xf32>
      affine.yield %yp1_1, %yp1, %xp1_1, %xp1 : f32, f32, f32, f32
    }
  }
  affine.for %i = 0 to 2560 {
    affine.for %j = 0 to 1440 {
      %40 = affine.load %y1[%i, %j] : memref<2560x1440xf32>
      %41 = affine.load %y2[%i, %j] : memref<2560x1440xf32>
      %42 = arith.addf %40, %41 : f32
      affine.store %42, %imgOut[%i, %j] : memref<2560x1440xf32>
    }
  }
  affine.for %j = 0 to 1440 {
    %last:3 = affine.for %i = 0 to 2560
        iter_args(%tm1 = %zero, %ym1 = %zero, %ym2 = %zero) -> (f32, f32, f32) {
      %43 = affine.load %imgOut[%i, %j] : memref<2560x1440xf32>
      %44 = arith.mulf %k, %43 : f32
      %45 = arith.mulf %a2, %tm1 : f32
      %46 = arith.addf %44, %45 : f32
      %47 = arith.mulf %b1, %ym1 : f32
      %48 = arith.addf %46, %47 : f32
      %49 = arith.mulf %b2, %ym2 : f32
      %50 = arith.addf %48, %49 : f32
      affine.store %50, %y1[%i, %j] : memref<2560x1440xf32>
      %tm1_1 = affine.load %imgOut[%i, %j] : memref<2560x1440xf32>
      %ym1_1 = affine.load %y1[%i, %j] : memref<2560x1440xf32>
      affine.yield %tm1_1, %ym1_1, %ym1 : f32, f32, f32
    }
  }
  affine.for %j = 0 to 1440 {
    %last:4 = affine.for %ri = 0 to 2560
        iter_args(%tp1 = %zero, %tp2 = %zero, %yp1 = %zero, %yp2 = %zero) -> (f32, f32, f32, f32) {
      %i = affine.apply affine_map<(ri) -> (2560 - 1 - ri)>(%ri)
      %51 = arith.mulf %a3, %tp1 : f32
      %52 = arith.mulf %a4, %tp2 : f32
      %53 = arith.addf %51, %52 : f32
      %54 = arith.mulf %b1, %yp1 : f32
      %55 = arith.addf %53, %54 : f32
      %56 = arith.mulf %b2, %yp2 : f32
      %57 = arith.addf %55, %56 : f32
      affine.store %57, %y2[%i, %j] : memref<2560x1440xf32>
      %tp1_1 = affine.load %imgOut[%i, %j] : memref<2560x1440xf32>
      %yp1_1 = affine.load %y2[%i, %j] : memref<2560x1440xf32>
      affine.yield %tp1_1, %tp1, %yp1_1, %yp1 : f32, f32, f32, f32
    }
  }
  affine.for %i = 0 to 2560 {
    affine.for %j = 0 to 1440 {
      %58 = affine.load %y1[%i, %j] : memref<2560x1440xf32>
      %59 = affine.load %y2[%i, %j] : memref<2560x1440xf32>
      %60 = arith.addf %58, %59 : f32
      affine.store %60, %imgOut[%i, %j] : memref<2560x1440xf32>
    }
  }
  return
}
