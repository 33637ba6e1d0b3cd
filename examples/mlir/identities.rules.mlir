// Plain `pdl`: stock MLIR can run these too.

// x + 0 = x
pdl.pattern @addZero : benefit(1) {
  %type = pdl.type : i32
  %x = pdl.operand
  %zero = pdl.attribute = 0 : i32
  %constant = pdl.operation "arith.constant" {"value" = %zero} -> (%type : !pdl.type)
  %right = pdl.result 0 of %constant
  %add = pdl.operation "arith.addi"(%x, %right : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %add {
    pdl.replace %add with (%x : !pdl.value)
  }
}

// x * 2 = x << 1
pdl.pattern @double : benefit(2) {
  %type = pdl.type : i32
  %x = pdl.operand
  %two = pdl.attribute = 2 : i32
  %constant = pdl.operation "arith.constant" {"value" = %two} -> (%type : !pdl.type)
  %right = pdl.result 0 of %constant
  %mul = pdl.operation "arith.muli"(%x, %right : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %mul {
    %one = pdl.attribute = 1 : i32
    %shift = pdl.operation "arith.constant" {"value" = %one} -> (%type : !pdl.type)
    %count = pdl.result 0 of %shift
    %shl = pdl.operation "arith.shli"(%x, %count : !pdl.value, !pdl.value) -> (%type : !pdl.type)
    pdl.replace %mul with %shl
  }
}

// x * 2 = x + x. Its benefit is lower, so a driver that has both prefers the shift.
pdl.pattern @doubleByAdding : benefit(1) {
  %type = pdl.type : i32
  %x = pdl.operand
  %two = pdl.attribute = 2 : i32
  %constant = pdl.operation "arith.constant" {"value" = %two} -> (%type : !pdl.type)
  %right = pdl.result 0 of %constant
  %mul = pdl.operation "arith.muli"(%x, %right : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %mul {
    %add = pdl.operation "arith.addi"(%x, %x : !pdl.value, !pdl.value)
    pdl.replace %mul with %add
  }
}
