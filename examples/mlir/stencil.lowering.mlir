// Gives the stencil dialect a meaning, so that the example can run: a field is a periodic vector of 8 elements.
"elevate.pure"() {name = "stencil"} : () -> ()

pdl.pattern @lowerAccess : benefit(1) {
  %field = pdl.operand
  %offsets = pdl.attribute
  %type = pdl.type
  %access = pdl.operation "stencil.access"(%field : !pdl.value) {"offset" = %offsets} -> (%type : !pdl.type)
  %position = pdl.apply_native_constraint "parameters"(%access : !pdl.operation) : !pdl.value
  pdl.rewrite %access {
    %zero = pdl.attribute = 0
    %index = pdl.type : index
    %offset = pdl.apply_native_rewrite "element"(%offsets, %zero : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %distance = pdl.apply_native_rewrite "cast"(%offset, %index : !pdl.attribute, !pdl.type) : !pdl.attribute
    %last = pdl.attribute = 7 : index
    %0 = pdl.operation "arith.constant" {"value" = %distance}
    %1 = pdl.operation "arith.constant" {"value" = %last}
    %by = pdl.result 0 of %0
    %mask = pdl.result 0 of %1
    %2 = pdl.operation "arith.addi"(%position, %by : !pdl.value, !pdl.value)
    %moved = pdl.result 0 of %2
    %3 = pdl.operation "arith.andi"(%moved, %mask : !pdl.value, !pdl.value)
    %wrapped = pdl.result 0 of %3
    %dynamic = pdl.attribute = array<i64: -9223372036854775808>
    %element = pdl.operation "vector.extract"(%field, %wrapped : !pdl.value, !pdl.value) {"static_position" = %dynamic} -> (%type : !pdl.type)
    pdl.replace %access with %element
  }
}

pdl.pattern @lowerApply : benefit(1) {
  %inputs = pdl.operands
  %type = pdl.type
  %apply = pdl.operation "stencil.apply"(%inputs : !pdl.range<value>) -> (%type : !pdl.type)
  pdl.rewrite %apply {
    %zero = pdl.attribute = 0 : index
    %one = pdl.attribute = 1 : index
    %eight = pdl.attribute = 8 : index
    %zeros = pdl.apply_native_rewrite "cast"(%zero, %type : !pdl.attribute, !pdl.type) : !pdl.attribute
    %0 = pdl.operation "arith.constant" {"value" = %zero}
    %1 = pdl.operation "arith.constant" {"value" = %eight}
    %2 = pdl.operation "arith.constant" {"value" = %one}
    %3 = pdl.operation "arith.constant" {"value" = %zeros}
    %lower = pdl.result 0 of %0
    %upper = pdl.result 0 of %1
    %step = pdl.result 0 of %2
    %empty = pdl.result 0 of %3
    %loop = pdl.operation "scf.for"(%lower, %upper, %step, %empty : !pdl.value, !pdl.value, !pdl.value, !pdl.value)
    %position, %field = pdl.apply_native_rewrite "newRegion"(%loop, %lower, %type : !pdl.operation, !pdl.value, !pdl.type) : !pdl.value, !pdl.value
    pdl.apply_native_rewrite "insertAtEnd"(%loop : !pdl.operation)
    %element = pdl.apply_native_rewrite "inline"(%apply, %inputs : !pdl.operation, !pdl.range<value>) : !pdl.value
    %dynamic = pdl.attribute = array<i64: -9223372036854775808>
    %insert = pdl.operation "vector.insert"(%element, %field, %position : !pdl.value, !pdl.value, !pdl.value) {"static_position" = %dynamic} -> (%type : !pdl.type)
    %filled = pdl.result 0 of %insert
    %yield = pdl.operation "scf.yield"(%filled : !pdl.value)
    pdl.apply_native_rewrite "applyInside"(%loop, %position : !pdl.operation, !pdl.value) {pattern = @lowerAccess}
    pdl.replace %apply with %loop
  }
}
