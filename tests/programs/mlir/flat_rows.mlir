// Rows of a flat buffer, as C indexes them.
// input [1,2,3,4,5,6]
// input [1,0,0,1,1,1]
// expect [4,5,10,11]
func.func @main(%a: memref<6xf32>, %b: memref<6xf32>, %c: memref<4xf32>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      affine.for %k = 0 to 3 {
        %x = affine.load %a[%i * 3 + %k] : memref<6xf32>
        %y = affine.load %b[%k * 2 + %j] : memref<6xf32>
        %old = affine.load %c[%i * 2 + %j] : memref<4xf32>
        %new = math.fma %x, %y, %old : f32
        affine.store %new, %c[%i * 2 + %j] : memref<4xf32>
      }
    }
  }
  return
}
