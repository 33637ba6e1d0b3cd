// Strategies in MLIR. An expression is a value, and `define` gives one a name.
irdl.dialect @elevate {
  irdl.type @expr

  // A strategy, rule, option or location, with its arguments: `name` or `name(a, b)`.
  irdl.operation @apply {
    %expr = irdl.parametric @elevate::@expr<>
    %name = irdl.base "#builtin.string"
    irdl.operands(arguments: variadic %expr)
    irdl.attributes {"name" = %name}
    irdl.results(result: %expr)
  }

  // A number or a string.
  irdl.operation @constant {
    %expr = irdl.parametric @elevate::@expr<>
    %number = irdl.base "#builtin.integer"
    %text = irdl.base "#builtin.string"
    %value = irdl.any_of(%number, %text)
    irdl.attributes {"value" = %value}
    irdl.results(result: %expr)
  }

  // `a ; b ; c`
  irdl.operation @sequence {
    %expr = irdl.parametric @elevate::@expr<>
    irdl.operands(first: %expr, rest: variadic %expr)
    irdl.results(result: %expr)
  }

  // `a <+ b <+ c`
  irdl.operation @choice {
    %expr = irdl.parametric @elevate::@expr<>
    irdl.operands(first: %expr, rest: variadic %expr)
    irdl.results(result: %expr)
  }

  // `strategy @ location`
  irdl.operation @at {
    %expr = irdl.parametric @elevate::@expr<>
    irdl.operands(strategy: %expr, location: %expr)
    irdl.results(result: %expr)
  }

  // `strategy name(parameters) = body`. Each parameter is an `apply` without arguments.
  irdl.operation @define {
    %expr = irdl.parametric @elevate::@expr<>
    %name = irdl.base "#builtin.string"
    irdl.operands(body: %expr, parameters: variadic %expr)
    irdl.attributes {"name" = %name}
  }

  // Declares that an operation, or each of a dialect, has no effects.
  irdl.operation @pure {
    %name = irdl.base "#builtin.string"
    irdl.attributes {"name" = %name}
  }
}
