// `cmath` to `arith`. A complex number becomes two values, which `convertValue` gives.

pdl.pattern @make : benefit(1) {
  %parts = pdl.operands
  %type = pdl.type
  %make = pdl.operation "cmath.make"(%parts : !pdl.range<value>) -> (%type : !pdl.type)
  pdl.rewrite %make {
    pdl.replace %make with (%parts : !pdl.range<value>)
  }
}

pdl.pattern @parts : benefit(1) {
  %z = pdl.operand
  %types = pdl.types
  %op = pdl.operation "cmath.parts"(%z : !pdl.value) -> (%types : !pdl.range<type>)
  pdl.rewrite %op {
    %parts = pdl.apply_native_rewrite "convertValue"(%z : !pdl.value) : !pdl.range<value>
    pdl.replace %op with (%parts : !pdl.range<value>)
  }
}

// Its result is illegal too, and is converted in turn.
pdl.pattern @square : benefit(1) {
  %z = pdl.operand
  %type = pdl.type
  %square = pdl.operation "cmath.square"(%z : !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %square {
    %mul = pdl.operation "cmath.mul"(%z, %z : !pdl.value, !pdl.value)
    pdl.replace %square with %mul
  }
}

// (a + bi)(c + di) = (ac - bd) + (ad + bc)i
pdl.pattern @mul : benefit(1) {
  %left = pdl.operand
  %right = pdl.operand
  %type = pdl.type
  %mul = pdl.operation "cmath.mul"(%left, %right : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %mul {
    %a, %b = pdl.apply_native_rewrite "convertValue"(%left : !pdl.value) : !pdl.value, !pdl.value
    %c, %d = pdl.apply_native_rewrite "convertValue"(%right : !pdl.value) : !pdl.value, !pdl.value
    %0 = pdl.operation "arith.mulf"(%a, %c : !pdl.value, !pdl.value)
    %1 = pdl.operation "arith.mulf"(%b, %d : !pdl.value, !pdl.value)
    %2 = pdl.operation "arith.mulf"(%a, %d : !pdl.value, !pdl.value)
    %3 = pdl.operation "arith.mulf"(%b, %c : !pdl.value, !pdl.value)
    %ac = pdl.result 0 of %0
    %bd = pdl.result 0 of %1
    %ad = pdl.result 0 of %2
    %bc = pdl.result 0 of %3
    %4 = pdl.operation "arith.subf"(%ac, %bd : !pdl.value, !pdl.value)
    %5 = pdl.operation "arith.addf"(%ad, %bc : !pdl.value, !pdl.value)
    %re = pdl.result 0 of %4
    %im = pdl.result 0 of %5
    pdl.replace %mul with (%re, %im : !pdl.value, !pdl.value)
  }
}
