// A loop over tiles that has no steps, whose inner bound MLIR's own folding cannot handle.
// expect [1,0]
func.func @main(%y: memref<2xi32>) {
  %one = arith.constant 1 : i32
  affine.store %one, %y[0] : memref<2xi32>
  affine.for %i = 1 to 1 {
    affine.for %j = 0 to min affine_map<(i) -> (3 * i, i)>(%i) {
      affine.store %one, %y[%j] : memref<2xi32>
    }
  }
  return
}
