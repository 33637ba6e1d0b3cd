// Rules for an `scf.for` whose bounds and step are constants.

// split(n): one loop for the most iterations that are a multiple of n, and a second for the rest.
pdl.pattern @split : benefit(1) {
  %lower = pdl.operand
  %upper = pdl.operand
  %step = pdl.operand
  %initial = pdl.operands
  %types = pdl.types
  %loop = pdl.operation "scf.for"(%lower, %upper, %step, %initial : !pdl.value, !pdl.value, !pdl.value, !pdl.range<value>) -> (%types : !pdl.range<type>)
  %n = pdl.apply_native_constraint "parameters"(%loop : !pdl.operation) : !pdl.attribute
  %from = pdl.apply_native_constraint "constant"(%lower : !pdl.value) : !pdl.attribute
  %to = pdl.apply_native_constraint "constant"(%upper : !pdl.value) : !pdl.attribute
  %by = pdl.apply_native_constraint "constant"(%step : !pdl.value) : !pdl.attribute
  %zero = pdl.attribute = 0
  pdl.apply_native_constraint "ge"(%from, %zero : !pdl.attribute, !pdl.attribute)
  pdl.apply_native_constraint "lt"(%from, %to : !pdl.attribute, !pdl.attribute)
  pdl.rewrite %loop {
    %length = pdl.apply_native_rewrite "sub"(%to, %from : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %steps = pdl.apply_native_rewrite "div"(%length, %by : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %spare = pdl.apply_native_rewrite "rem"(%steps, %n : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %taken = pdl.apply_native_rewrite "sub"(%steps, %spare : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %whole = pdl.apply_native_rewrite "mul"(%taken, %by : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %at = pdl.apply_native_rewrite "add"(%from, %whole : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %constant = pdl.operation "arith.constant" {"value" = %at}
    %middle = pdl.result 0 of %constant
    %first = pdl.operation "scf.for"(%lower, %middle, %step, %initial : !pdl.value, !pdl.value, !pdl.value, !pdl.range<value>) -> (%types : !pdl.range<type>)
    pdl.apply_native_rewrite "cloneRegion"(%first, %loop : !pdl.operation, !pdl.operation)
    %carried = pdl.results of %first
    %second = pdl.operation "scf.for"(%middle, %upper, %step, %carried : !pdl.value, !pdl.value, !pdl.value, !pdl.range<value>) -> (%types : !pdl.range<type>)
    pdl.apply_native_rewrite "moveRegion"(%second, %loop : !pdl.operation, !pdl.operation)
    pdl.replace %loop with %second
  }
}

// The first iteration, and then a loop over the others.
pdl.pattern @peel : benefit(1) {
  %lower = pdl.operand
  %upper = pdl.operand
  %step = pdl.operand
  %initial = pdl.operands
  %types = pdl.types
  %loop = pdl.operation "scf.for"(%lower, %upper, %step, %initial : !pdl.value, !pdl.value, !pdl.value, !pdl.range<value>) -> (%types : !pdl.range<type>)
  %from = pdl.apply_native_constraint "constant"(%lower : !pdl.value) : !pdl.attribute
  %to = pdl.apply_native_constraint "constant"(%upper : !pdl.value) : !pdl.attribute
  %by = pdl.apply_native_constraint "constant"(%step : !pdl.value) : !pdl.attribute
  %next = pdl.apply_native_constraint "add"(%from, %by : !pdl.attribute, !pdl.attribute) : !pdl.attribute
  %zero = pdl.attribute = 0
  pdl.apply_native_constraint "ge"(%from, %zero : !pdl.attribute, !pdl.attribute)
  pdl.apply_native_constraint "lt"(%from, %to : !pdl.attribute, !pdl.attribute)
  pdl.apply_native_constraint "lt"(%from, %next : !pdl.attribute, !pdl.attribute)
  pdl.rewrite %loop {
    %carried = pdl.apply_native_rewrite "inline"(%loop, %lower, %initial : !pdl.operation, !pdl.value, !pdl.range<value>) : !pdl.range<value>
    %constant = pdl.operation "arith.constant" {"value" = %next}
    %start = pdl.result 0 of %constant
    %rest = pdl.operation "scf.for"(%start, %upper, %step, %carried : !pdl.value, !pdl.value, !pdl.value, !pdl.range<value>) -> (%types : !pdl.range<type>)
    pdl.apply_native_rewrite "moveRegion"(%rest, %loop : !pdl.operation, !pdl.operation)
    pdl.replace %loop with %rest
  }
}

// A loop that never runs gives its initial values.
pdl.pattern @dropEmpty : benefit(1) {
  %lower = pdl.operand
  %upper = pdl.operand
  %step = pdl.operand
  %initial = pdl.operands
  %types = pdl.types
  %loop = pdl.operation "scf.for"(%lower, %upper, %step, %initial : !pdl.value, !pdl.value, !pdl.value, !pdl.range<value>) -> (%types : !pdl.range<type>)
  %from = pdl.apply_native_constraint "constant"(%lower : !pdl.value) : !pdl.attribute
  %to = pdl.apply_native_constraint "constant"(%upper : !pdl.value) : !pdl.attribute
  %zero = pdl.attribute = 0
  pdl.apply_native_constraint "ge"(%to, %zero : !pdl.attribute, !pdl.attribute)
  pdl.apply_native_constraint "ge"(%from, %to : !pdl.attribute, !pdl.attribute)
  pdl.rewrite %loop {
    pdl.replace %loop with (%initial : !pdl.range<value>)
  }
}
