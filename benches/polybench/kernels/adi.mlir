// Heat diffusion in u by alternating directions: a tridiagonal solve for each column, then each row.
// Sizes: n = 500, steps = 20
func.func @main(
    %u: memref<500x500xf64>, %v: memref<500x500xf64>, %p: memref<500x500xf64>, %q: memref<500x500xf64>) {
  %one = arith.constant 1.0 : f64
  %n = arith.constant 500.0 : f64
  %steps = arith.constant 20.0 : f64
  %two = arith.constant 2.0 : f64
  %zero = arith.constant 0.0 : f64
  %dx = arith.divf %one, %n : f64
  %dt = arith.divf %one, %steps : f64
  %0 = arith.mulf %two, %dt : f64
  %1 = arith.mulf %dx, %dx : f64
  %mul1 = arith.divf %0, %1 : f64
  %2 = arith.mulf %dx, %dx : f64
  %mul2 = arith.divf %dt, %2 : f64
  %3 = arith.negf %mul1 : f64
  %a = arith.divf %3, %two : f64
  %b = arith.addf %one, %mul1 : f64
  %4 = arith.negf %mul2 : f64
  %d = arith.divf %4, %two : f64
  %e = arith.addf %one, %mul2 : f64
  affine.for %t = 0 to 20 {
    affine.for %i = 1 to affine_map<() -> (500 - 1)>() {
      affine.store %one, %v[0, %i] : memref<500x500xf64>
      affine.store %zero, %p[%i, 0] : memref<500x500xf64>
      %5 = affine.load %v[0, %i] : memref<500x500xf64>
      affine.store %5, %q[%i, 0] : memref<500x500xf64>
      affine.for %j = 1 to affine_map<() -> (500 - 1)>() {
        %6 = arith.negf %a : f64
        %7 = affine.load %p[%i, %j - 1] : memref<500x500xf64>
        %8 = arith.mulf %a, %7 : f64
        %9 = arith.addf %8, %b : f64
        %10 = arith.divf %6, %9 : f64
        affine.store %10, %p[%i, %j] : memref<500x500xf64>
        %11 = arith.negf %d : f64
        %12 = affine.load %u[%j, %i - 1] : memref<500x500xf64>
        %13 = arith.mulf %11, %12 : f64
        %14 = arith.mulf %two, %d : f64
        %15 = arith.addf %one, %14 : f64
        %16 = affine.load %u[%j, %i] : memref<500x500xf64>
        %17 = arith.mulf %15, %16 : f64
        %18 = arith.addf %13, %17 : f64
        %19 = affine.load %u[%j, %i + 1] : memref<500x500xf64>
        %20 = arith.mulf %d, %19 : f64
        %21 = arith.subf %18, %20 : f64
        %22 = affine.load %q[%i, %j - 1] : memref<500x500xf64>
        %23 = arith.mulf %a, %22 : f64
        %24 = arith.subf %21, %23 : f64
        %25 = affine.load %p[%i, %j - 1] : memref<500x500xf64>
        %26 = arith.mulf %a, %25 : f64
        %27 = arith.addf %26, %b : f64
        %28 = arith.divf %24, %27 : f64
        affine.store %28, %q[%i, %j] : memref<500x500xf64>
      }
      affine.store %one, %v[500 - 1, %i] : memref<500x500xf64>
      affine.for %rj = 1 to affine_map<() -> (500 - 1)>() {
        %j = affine.apply affine_map<(rj) -> (500 - 1 - rj)>(%rj)
        %29 = affine.load %p[%i, %j] : memref<500x500xf64>
        %30 = affine.load %v[%j + 1, %i] : memref<500x500xf64>
        %31 = arith.mulf %29, %30 : f64
        %32 = affine.load %q[%i, %j] : memref<500x500xf64>
        %33 = arith.addf %31, %32 : f64
        affine.store %33, %v[%j, %i] : memref<500x500xf64>
      }
    }
    affine.for %i = 1 to affine_map<() -> (500 - 1)>() {
      affine.store %one, %u[%i, 0] : memref<500x500xf64>
      affine.store %zero, %p[%i, 0] : memref<500x500xf64>
      %34 = affine.load %u[%i, 0] : memref<500x500xf64>
      affine.store %34, %q[%i, 0] : memref<500x500xf64>
      affine.for %j = 1 to affine_map<() -> (500 - 1)>() {
        %35 = arith.negf %d : f64
        %36 = affine.load %p[%i, %j - 1] : memref<500x500xf64>
        %37 = arith.mulf %d, %36 : f64
        %38 = arith.addf %37, %e : f64
        %39 = arith.divf %35, %38 : f64
        affine.store %39, %p[%i, %j] : memref<500x500xf64>
        %40 = arith.negf %a : f64
        %41 = affine.load %v[%i - 1, %j] : memref<500x500xf64>
        %42 = arith.mulf %40, %41 : f64
        %43 = arith.mulf %two, %a : f64
        %44 = arith.addf %one, %43 : f64
        %45 = affine.load %v[%i, %j] : memref<500x500xf64>
        %46 = arith.mulf %44, %45 : f64
        %47 = arith.addf %42, %46 : f64
        %48 = affine.load %v[%i + 1, %j] : memref<500x500xf64>
        %49 = arith.mulf %a, %48 : f64
        %50 = arith.subf %47, %49 : f64
        %51 = affine.load %q[%i, %j - 1] : memref<500x500xf64>
        %52 = arith.mulf %d, %51 : f64
        %53 = arith.subf %50, %52 : f64
        %54 = affine.load %p[%i, %j - 1] : memref<500x500xf64>
        %55 = arith.mulf %d, %54 : f64
        %56 = arith.addf %55, %e : f64
        %57 = arith.divf %53, %56 : f64
        affine.store %57, %q[%i, %j] : memref<500x500xf64>
      }
      affine.store %one, %u[%i, 500 - 1] : memref<500x500xf64>
      affine.for %rj = 1 to affine_map<() -> (500 - 1)>() {
        %j = affine.apply affine_map<(rj) -> (500 - 1 - rj)>(%rj)
        %58 = affine.load %p[%i, %j] : memref<500x500xf64>
        %59 = affine.load %u[%i, %j + 1] : memref<500x500xf64>
        %60 = arith.mulf %58, %59 : f64
        %61 = affine.load %q[%i, %j] : memref<500x500xf64>
        %62 = arith.addf %60, %61 : f64
        affine.store %62, %u[%i, %j] : memref<500x500xf64>
      }
    }
  }
  return
}
