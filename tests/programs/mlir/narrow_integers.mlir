// Counters whose range is wider than their type's positive half, and arithmetic on single bits.
// input 3
// input 100
// input [false,true]
// expect 600
// expect 87
// expect [true,false]
// expect [true,false]
// expect [false,true]
func.func @main(%k: i32, %end: i8, %bits: tensor<2xi1>) -> (i32, i32, tensor<2xi1>, tensor<2xi1>, tensor<2xi1>) {
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  %one = arith.constant 1 : i8
  %seven = arith.constant 7 : i8
  %zero = arith.constant 0 : i32
  %all = scf.for %i = %low to %high step %one iter_args(%n = %zero) -> i32 : i8 {
    %next = arith.addi %n, %k : i32
    scf.yield %next : i32
  }
  %some = scf.for %i = %low to %end step %seven iter_args(%n = %zero) -> i32 : i8 {
    %next = arith.addi %n, %k : i32
    scf.yield %next : i32
  }
  %leading = math.ctlz %bits : tensor<2xi1>
  %trailing = math.cttz %bits : tensor<2xi1>
  %sum, %carry = arith.addui_extended %bits, %bits : tensor<2xi1>, tensor<2xi1>
  return %all, %some, %leading, %trailing, %carry : i32, i32, tensor<2xi1>, tensor<2xi1>, tensor<2xi1>
}
