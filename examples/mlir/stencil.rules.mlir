// Inlines one `stencil.apply` into another that reads its result.
"elevate.pure"() {name = "stencil"} : () -> ()

// Moves an access by an offset.
pdl.pattern @shift : benefit(1) {
  %field = pdl.operand
  %offset = pdl.attribute
  %type = pdl.type
  %access = pdl.operation "stencil.access"(%field : !pdl.value) {"offset" = %offset} -> (%type : !pdl.type)
  %by = pdl.apply_native_constraint "parameters"(%access : !pdl.operation) : !pdl.attribute
  pdl.rewrite %access {
    %sum = pdl.apply_native_rewrite "add"(%offset, %by : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %moved = pdl.operation "stencil.access"(%field : !pdl.value) {"offset" = %sum}
    pdl.replace %access with %moved
  }
}

// Computes an element of `%wanted` from `%inputs`, in place of reading it.
pdl.pattern @recompute : benefit(1) {
  %field = pdl.operand
  %offset = pdl.attribute
  %type = pdl.type
  %access = pdl.operation "stencil.access"(%field : !pdl.value) {"offset" = %offset} -> (%type : !pdl.type)
  %wanted, %inputs = pdl.apply_native_constraint "parameters"(%access : !pdl.operation) : !pdl.value, !pdl.range<value>
  pdl.apply_native_constraint "same"(%field, %wanted : !pdl.value, !pdl.value)
  pdl.rewrite %access {
    %producer = pdl.apply_native_rewrite "clone"(%field : !pdl.value) : !pdl.operation
    pdl.apply_native_rewrite "applyInside"(%producer, %offset : !pdl.operation, !pdl.attribute) {pattern = @shift}
    %element = pdl.apply_native_rewrite "inline"(%producer, %inputs : !pdl.operation, !pdl.range<value>) : !pdl.value
    pdl.replace %access with (%element : !pdl.value)
  }
}

// The consumer takes the producer's inputs in place of its result.
pdl.pattern @inline : benefit(1) {
  %inputs = pdl.operands
  %type = pdl.type
  %producer = pdl.operation "stencil.apply"(%inputs : !pdl.range<value>) -> (%type : !pdl.type)
  %field = pdl.result 0 of %producer
  %before = pdl.operands
  %after = pdl.operands
  %types = pdl.types
  %consumer = pdl.operation "stencil.apply"(%before, %field, %after : !pdl.range<value>, !pdl.value, !pdl.range<value>) -> (%types : !pdl.range<type>)
  pdl.rewrite %consumer {
    %fused = pdl.operation "stencil.apply"(%before, %inputs, %after : !pdl.range<value>, !pdl.range<value>, !pdl.range<value>)
    %b, %i, %a = pdl.apply_native_rewrite "newRegion"(%fused, %before, %inputs, %after : !pdl.operation, !pdl.range<value>, !pdl.range<value>, !pdl.range<value>) : !pdl.range<value>, !pdl.range<value>, !pdl.range<value>
    pdl.apply_native_rewrite "insertAtEnd"(%fused : !pdl.operation)
    %results = pdl.apply_native_rewrite "inline"(%consumer, %b, %field, %a : !pdl.operation, !pdl.range<value>, !pdl.value, !pdl.range<value>) : !pdl.range<value>
    %return = pdl.operation "stencil.return"(%results : !pdl.range<value>)
    pdl.apply_native_rewrite "applyInside"(%fused, %field, %i : !pdl.operation, !pdl.value, !pdl.range<value>) {pattern = @recompute}
    pdl.replace %consumer with %fused
  }
}
