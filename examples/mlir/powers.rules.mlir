// x * 2^k = x << k, for integers of any width and vectors of them.
pdl.pattern @shift : benefit(1) {
  %type = pdl.type
  %x = pdl.operand
  %right = pdl.operand
  %mul = pdl.operation "arith.muli"(%x, %right : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  %factor = pdl.apply_native_constraint "constant"(%right : !pdl.value) : !pdl.attribute
  pdl.apply_native_constraint "isPowerOfTwo"(%factor : !pdl.attribute)
  pdl.rewrite %mul {
    %k = pdl.apply_native_rewrite "log2"(%factor : !pdl.attribute) : !pdl.attribute
    %constant = pdl.operation "arith.constant" {"value" = %k}
    %count = pdl.result 0 of %constant
    %shl = pdl.operation "arith.shli"(%x, %count : !pdl.value, !pdl.value)
    pdl.replace %mul with %shl
  }
}
