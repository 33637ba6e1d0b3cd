// What bufferization makes of a `while` and an `if` on tensors. Only the first step writes to the argument.
// input [1,2]
// expect [16,15]
// expect [2,2]
func.func @main(%x: memref<2xi32>) -> memref<2xi32> {
  %one = arith.constant 1 : i32
  %limit = arith.constant 10 : i32
  %last = scf.while (%now = %x) : (memref<2xi32>) -> memref<2xi32> {
    %first = affine.load %now[0] : memref<2xi32>
    %goes = arith.cmpi slt, %first, %limit : i32
    scf.condition(%goes) %now : memref<2xi32>
  } do {
  ^bb0(%now: memref<2xi32>):
    %first = affine.load %now[0] : memref<2xi32>
    %more = arith.addi %first, %one : i32
    affine.store %more, %now[0] : memref<2xi32>
    %next = memref.alloc() : memref<2xi32>
    linalg.add ins(%now, %now : memref<2xi32>, memref<2xi32>) outs(%next : memref<2xi32>)
    scf.yield %next : memref<2xi32>
  }
  // [4, 4] and then [10, 8]. The buffer of one branch is used again once the result of the `if` has been read.
  %reused = memref.alloc() : memref<2xi32>
  %second = affine.load %last[1] : memref<2xi32>
  %small = arith.cmpi slt, %second, %limit : i32
  %chosen = scf.if %small -> memref<2xi32> {
    linalg.add ins(%last, %last : memref<2xi32>, memref<2xi32>) outs(%reused : memref<2xi32>)
    scf.yield %reused : memref<2xi32>
  } else {
    scf.yield %last : memref<2xi32>
  }
  %kept = affine.load %chosen[1] : memref<2xi32>
  %less = arith.subi %kept, %one : i32
  affine.store %kept, %reused[0] : memref<2xi32>
  affine.store %less, %reused[1] : memref<2xi32>
  return %reused : memref<2xi32>
}
