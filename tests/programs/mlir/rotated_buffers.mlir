// Three buffers take turns, as in a wave equation.
// input [1,2]
// input [10,20]
// input [0,0]
// expect [21,42]
// expect [32,64]
// expect [53,106]
func.func @main(%a: memref<2xi32>, %b: memref<2xi32>, %c: memref<2xi32>) {
  %r:3 = affine.for %t = 0 to 4 iter_args(%old = %a, %now = %b, %new = %c) -> (memref<2xi32>, memref<2xi32>, memref<2xi32>) {
    linalg.add ins(%old, %now : memref<2xi32>, memref<2xi32>) outs(%new : memref<2xi32>)
    affine.yield %now, %new, %old : memref<2xi32>, memref<2xi32>, memref<2xi32>
  }
  return
}
