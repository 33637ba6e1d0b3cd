// table[i, j] = the most nested pairs of complementary bases (those that sum to 3) in seq[i..j].
// Sizes: n = 800
func.func @main(%seq: memref<800xi8>, %table: memref<800x800xi32>) {
  %three = arith.constant 3 : i32
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  affine.for %ri = 0 to 800 {
    %i = affine.apply affine_map<(ri) -> (800 - 1 - ri)>(%ri)
    affine.for %j = affine_map<(i) -> (i + 1)>(%i) to 800 {
      affine.if affine_set<(j) : (j - 1 >= 0)>(%j) {
        %0 = affine.load %table[%i, %j] : memref<800x800xi32>
        %1 = affine.load %table[%i, %j - 1] : memref<800x800xi32>
        %2 = arith.cmpi sge, %0, %1 : i32
        %3 = arith.select %2, %0, %1 : i32
        affine.store %3, %table[%i, %j] : memref<800x800xi32>
      }
      affine.if affine_set<(i) : (800 - 2 - i >= 0)>(%i) {
        %4 = affine.load %table[%i, %j] : memref<800x800xi32>
        %5 = affine.load %table[%i + 1, %j] : memref<800x800xi32>
        %6 = arith.cmpi sge, %4, %5 : i32
        %7 = arith.select %6, %4, %5 : i32
        affine.store %7, %table[%i, %j] : memref<800x800xi32>
      }
      affine.if affine_set<(i, j) : (j - 1 >= 0, 800 - 2 - i >= 0)>(%i, %j) {
        affine.if affine_set<(i, j) : (j - i - 2 >= 0)>(%i, %j) {
          %8 = affine.load %table[%i, %j] : memref<800x800xi32>
          %9 = affine.load %table[%i + 1, %j - 1] : memref<800x800xi32>
          %10 = affine.load %seq[%i] : memref<800xi8>
          %11 = arith.extsi %10 : i8 to i32
          %12 = affine.load %seq[%j] : memref<800xi8>
          %13 = arith.extsi %12 : i8 to i32
          %14 = arith.addi %11, %13 : i32
          %15 = arith.cmpi eq, %14, %three : i32
          %16 = arith.select %15, %one, %zero : i32
          %17 = arith.addi %9, %16 : i32
          %18 = arith.cmpi sge, %8, %17 : i32
          %19 = arith.select %18, %8, %17 : i32
          affine.store %19, %table[%i, %j] : memref<800x800xi32>
        } else {
          %20 = affine.load %table[%i, %j] : memref<800x800xi32>
          %21 = affine.load %table[%i + 1, %j - 1] : memref<800x800xi32>
          %22 = arith.cmpi sge, %20, %21 : i32
          %23 = arith.select %22, %20, %21 : i32
          affine.store %23, %table[%i, %j] : memref<800x800xi32>
        }
      }
      affine.for %k = affine_map<(i) -> (i + 1)>(%i) to affine_map<(j) -> (j)>(%j) {
        %24 = affine.load %table[%i, %j] : memref<800x800xi32>
        %25 = affine.load %table[%i, %k] : memref<800x800xi32>
        %26 = affine.load %table[%k + 1, %j] : memref<800x800xi32>
        %27 = arith.addi %25, %26 : i32
        %28 = arith.cmpi sge, %24, %27 : i32
        %29 = arith.select %28, %24, %27 : i32
        affine.store %29, %table[%i, %j] : memref<800x800xi32>
      }
    }
  }
  return
}
