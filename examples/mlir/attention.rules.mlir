// The parts of an attention layer. Each folds one more operation into `attention.scores`, which exists only
// until the last part has matched.
"elevate.pure"() {name = "onnx"} : () -> ()
"elevate.pure"() {name = "attention"} : () -> ()

// Q x transpose(K) / divisor
pdl.pattern @scores : benefit(1) {
  %q = pdl.operand
  %k = pdl.operand
  %divisor = pdl.operand
  %lastTwo = pdl.attribute = [0, 1, 3, 2]
  %keysType = pdl.type
  %type = pdl.type
  %transpose = pdl.operation "onnx.Transpose"(%k : !pdl.value) {"perm" = %lastTwo} -> (%keysType : !pdl.type)
  %keys = pdl.result 0 of %transpose
  %matmul = pdl.operation "onnx.MatMul"(%q, %keys : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  %product = pdl.result 0 of %matmul
  %div = pdl.operation "onnx.Div"(%product, %divisor : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.apply_native_constraint "hasOneUse"(%div : !pdl.operation)
  %constant = pdl.apply_native_constraint "constant"(%divisor : !pdl.value) : !pdl.attribute
  pdl.rewrite %div {
    %one = pdl.attribute = 1.0 : f32
    %scale = pdl.apply_native_rewrite "div"(%one, %constant : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %scores = pdl.operation "attention.scores"(%q, %k : !pdl.value, !pdl.value) {"scale" = %scale}
    pdl.replace %div with %scores
  }
}

// scores + mask
pdl.pattern @mask : benefit(1) {
  %q = pdl.operand
  %k = pdl.operand
  %mask = pdl.operand
  %scale = pdl.attribute
  %type = pdl.type
  %scores = pdl.operation "attention.scores"(%q, %k : !pdl.value, !pdl.value) {"scale" = %scale} -> (%type : !pdl.type)
  %plain = pdl.result 0 of %scores
  %add = pdl.operation "onnx.Add"(%plain, %mask : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.apply_native_constraint "hasOneUse"(%add : !pdl.operation)
  pdl.rewrite %add {
    %masked = pdl.operation "attention.scores"(%q, %k, %mask : !pdl.value, !pdl.value, !pdl.value) {"scale" = %scale}
    pdl.replace %add with %masked
  }
}

// softmax(scores) x V
pdl.pattern @weighValues : benefit(1) {
  %q = pdl.operand
  %k = pdl.operand
  %v = pdl.operand
  %mask = pdl.operands
  %scale = pdl.attribute
  %last = pdl.attribute = -1 : si64
  %scoresType = pdl.type
  %type = pdl.type
  %scores = pdl.operation "attention.scores"(%q, %k, %mask : !pdl.value, !pdl.value, !pdl.range<value>) {"scale" = %scale} -> (%scoresType : !pdl.type)
  %logits = pdl.result 0 of %scores
  %softmax = pdl.operation "onnx.Softmax"(%logits : !pdl.value) {"axis" = %last} -> (%scoresType : !pdl.type)
  %weights = pdl.result 0 of %softmax
  %matmul = pdl.operation "onnx.MatMul"(%weights, %v : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.apply_native_constraint "hasOneUse"(%softmax : !pdl.operation)
  pdl.rewrite %matmul {
    %attention = pdl.operation "onnx.Attention"(%q, %k, %v, %mask : !pdl.value, !pdl.value, !pdl.value, !pdl.range<value>) {"scale" = %scale}
    pdl.replace %matmul with %attention
  }
}
