// Branches, and an offset that moves on by the same amount in each step.
// input [1,2,3,4,5,6,7]
// input 3
// expect 9
// expect 6
func.func @main(%xs: memref<7xi32>, %count: index) -> (i32, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %none = arith.cmpi sle, %count, %c0 : index
  cf.cond_br %none, ^done(%zero, %c0 : i32, index), ^sum
^sum:
  %r:2 = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %zero, %at = %c0) -> (i32, index) {
    %x = memref.load %xs[%at] : memref<7xi32>
    %more = arith.addi %sum, %x : i32
    %next = arith.addi %c2, %at : index
    scf.yield %more, %next : i32, index
  }
  cf.br ^done(%r#0, %r#1 : i32, index)
^done(%total: i32, %end: index):
  return %total, %end : i32, index
}
