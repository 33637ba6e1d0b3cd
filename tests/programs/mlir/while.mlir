// The steps that each number takes to reach 1, with a count of the tests.
// input [1,6,27]
// expect [0,8,111]
// expect 122
func.func @main(%xs: memref<3xi64>, %tests: memref<i32>) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 3 {
    %x = affine.load %xs[%i] : memref<3xi64>
    %r:2 = scf.while (%n = %x, %steps = %c0) : (i64, i64) -> (i64, i64) {
      %count = memref.load %tests[] : memref<i32>
      %more = arith.addi %count, %one : i32
      memref.store %more, %tests[] : memref<i32>
      %goes = arith.cmpi ugt, %n, %c1 : i64
      scf.condition(%goes) %n, %steps : i64, i64
    } do {
    ^bb0(%n: i64, %steps: i64):
      %odd = arith.trunci %n : i64 to i1
      %next = scf.if %odd -> i64 {
        %thrice = arith.muli %n, %c3 : i64
        %up = arith.addi %thrice, %c1 : i64
        scf.yield %up : i64
      } else {
        %down = arith.shrui %n, %c1 : i64
        scf.yield %down : i64
      }
      %taken = arith.addi %steps, %c1 : i64
      scf.yield %next, %taken : i64, i64
    }
    affine.store %r#1, %xs[%i] : memref<3xi64>
  }
  return
}
