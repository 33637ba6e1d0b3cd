// Products of a counter that wrap around: a multiplicative hash, and a fourth power.
// expect 140
// expect [0,49,61,73]
// expect [false,true,true,true]
func.func @main(%digits: memref<4xi64>, %signs: memref<4xi1>) -> i64 {
  %zero = arith.constant 0 : i64
  %factor = arith.constant 4000000007 : i64
  %modulus = arith.constant 4294967291 : i64
  %thousand = arith.constant 1000 : i64
  %scale = arith.constant 250 : i64
  affine.for %i = 0 to 4 {
    %k = arith.index_cast %i : index to i64
    %first = arith.muli %k, %factor : i64
    %short = arith.remui %first, %modulus : i64
    %second = arith.muli %short, %factor : i64
    %last = arith.remui %second, %thousand : i64
    %is_negative = arith.cmpi slt, %second, %zero : i64
    affine.store %last, %digits[%i] : memref<4xi64>
    affine.store %is_negative, %signs[%i] : memref<4xi1>
  }
  %negatives = affine.for %i = 0 to 14000 iter_args(%count = %zero) -> i64 {
    %k = arith.index_cast %i : index to i64
    %square = arith.muli %k, %k : i64
    %multiple = arith.muli %square, %scale : i64
    %power = arith.muli %square, %multiple : i64
    %is_negative = arith.cmpi slt, %power, %zero : i64
    %one = arith.extui %is_negative : i1 to i64
    %next = arith.addi %count, %one : i64
    affine.yield %next : i64
  }
  return %negatives : i64
}
