// The rows of a buffer follow each other without gaps, also where it grows from step to step.
// input 7
// expect [0,0,7,7,7]
func.func @main(%x: i32, %y: memref<5xi32>) {
  affine.for %n = 2 to 5 {
    %rows = memref.alloc(%n) : memref<2x?xi32>
    affine.store %x, %rows[1, 0] : memref<2x?xi32>
    %length = affine.apply affine_map<(n) -> (2 * n)>(%n)
    %flat = memref.reinterpret_cast %rows to offset: [0], sizes: [%length], strides: [1] : memref<2x?xi32> to memref<?xi32>
    %v = affine.load %flat[%n] : memref<?xi32>
    affine.store %v, %y[%n] : memref<5xi32>
  }
  return
}
