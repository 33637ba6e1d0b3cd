// The `rise` dialect, version 1. `risec dialect` prints this.
irdl.dialect @rise {
  irdl.type @idx {
    %1 = irdl.base "#builtin.string"
    irdl.parameters(size: %1)
  }
  irdl.type @array {
    %1 = irdl.base "#builtin.string"
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %2 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.any
    %4 = irdl.parametric @rise::@idx<%3>
    %5 = irdl.any
    %6 = irdl.any
    %7 = irdl.parametric @rise::@array<%5, %6>
    %8 = irdl.any
    %9 = irdl.any
    %10 = irdl.parametric @rise::@vec<%8, %9>
    %11 = irdl.any
    %12 = irdl.any
    %13 = irdl.parametric @rise::@tuple<%11, %12>
    %14 = irdl.any
    %15 = irdl.any
    %16 = irdl.any
    %17 = irdl.any
    %18 = irdl.parametric @rise::@fragment<%14, %15, %16, %17>
    %19 = irdl.any_of(%2, %4, %7, %10, %13, %18)
    irdl.parameters(size: %1, element: %19)
  }
  irdl.type @vec {
    %1 = irdl.base "#builtin.string"
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %2 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    irdl.parameters(size: %1, lane: %2)
  }
  irdl.type @tuple {
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %2 = irdl.any
    %3 = irdl.parametric @rise::@idx<%2>
    %4 = irdl.any
    %5 = irdl.any
    %6 = irdl.parametric @rise::@array<%4, %5>
    %7 = irdl.any
    %8 = irdl.any
    %9 = irdl.parametric @rise::@vec<%7, %8>
    %10 = irdl.any
    %11 = irdl.any
    %12 = irdl.parametric @rise::@tuple<%10, %11>
    %13 = irdl.any
    %14 = irdl.any
    %15 = irdl.any
    %16 = irdl.any
    %17 = irdl.parametric @rise::@fragment<%13, %14, %15, %16>
    %18 = irdl.any_of(%1, %3, %6, %9, %12, %17)
    %19 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %20 = irdl.any
    %21 = irdl.parametric @rise::@idx<%20>
    %22 = irdl.any
    %23 = irdl.any
    %24 = irdl.parametric @rise::@array<%22, %23>
    %25 = irdl.any
    %26 = irdl.any
    %27 = irdl.parametric @rise::@vec<%25, %26>
    %28 = irdl.any
    %29 = irdl.any
    %30 = irdl.parametric @rise::@tuple<%28, %29>
    %31 = irdl.any
    %32 = irdl.any
    %33 = irdl.any
    %34 = irdl.any
    %35 = irdl.parametric @rise::@fragment<%31, %32, %33, %34>
    %36 = irdl.any_of(%19, %21, %24, %27, %30, %35)
    irdl.parameters(first: %18, second: %36)
  }
  irdl.type @fragment {
    %1 = irdl.base "#builtin.string"
    %2 = irdl.base "#builtin.string"
    %3 = irdl.base "#builtin.string"
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %4 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    irdl.parameters(role: %1, rows: %2, columns: %3, lane: %4)
  }
  irdl.type @fun {
    %1 = irdl.any
    %2 = irdl.any
    irdl.parameters(from: %1, to: %2)
  }
  irdl.operation @lambda {
    %s = irdl.any
    %1 = irdl.any
    %2 = irdl.parametric @rise::@fun<%s, %1>
    %3 = irdl.base "#builtin.string"
    %body = irdl.region(%s) with size 1
    irdl.regions(body: %body)
    irdl.attributes {"label" = %3}
    irdl.results(result: %2)
  }
  irdl.operation @yield {
    %1 = irdl.any
    irdl.operands(arg0: %1)
  }
  irdl.operation @apply {
    %s = irdl.any
    %t = irdl.any
    %1 = irdl.parametric @rise::@fun<%s, %t>
    irdl.operands(arg0: %1, arg1: %s)
    irdl.results(result: %t)
  }
  irdl.operation @let {
    %t = irdl.any
    %1 = irdl.base "#builtin.string"
    irdl.attributes {"label" = %1}
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @coerce {
    %1 = irdl.any
    %2 = irdl.any
    irdl.operands(arg0: %1)
    irdl.results(result: %2)
  }
  irdl.operation @literal {
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %2 = irdl.any
    irdl.attributes {"value" = %2}
    irdl.results(result: %1)
  }
  irdl.operation @table {
    %1 = irdl.base "#builtin.string"
    %t = irdl.any
    %2 = irdl.parametric @rise::@array<%1, %t>
    %3 = irdl.base "#builtin.string"
    %4 = irdl.any
    irdl.attributes {"label" = %3, "value" = %4}
    irdl.results(result: %2)
  }
  irdl.operation @position {
    %1 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@idx<%1>
    %i64 = irdl.is i64
    %3 = irdl.any_of(%2, %i64)
    %index = irdl.is index
    irdl.operands(arg0: %3)
    irdl.results(result: %index)
  }
  irdl.operation @expression {
    %index = irdl.is index
    %i64 = irdl.is i64
    %1 = irdl.base "#builtin.string"
    irdl.attributes {"value" = %1}
    irdl.operands(arg0: variadic %index)
    irdl.results(result: %i64)
  }
  irdl.operation @if {
    %i1 = irdl.is i1
    %t = irdl.any
    irdl.operands(arg0: %i1, arg1: %t, arg2: %t)
    irdl.results(result: %t)
  }
  irdl.operation @pair {
    %s = irdl.any
    %t = irdl.any
    %1 = irdl.parametric @rise::@tuple<%s, %t>
    irdl.operands(arg0: %s, arg1: %t)
    irdl.results(result: %1)
  }
  irdl.operation @list {
    %t = irdl.any
    %1 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%1, %t>
    irdl.operands(arg0: variadic %t)
    irdl.results(result: %2)
  }
  irdl.operation @index {
    %n = irdl.base "#builtin.string"
    %t = irdl.any
    %1 = irdl.parametric @rise::@array<%n, %t>
    %2 = irdl.parametric @rise::@vec<%n, %t>
    %3 = irdl.any_of(%1, %2)
    %4 = irdl.parametric @rise::@idx<%n>
    %i64 = irdl.is i64
    %5 = irdl.any_of(%4, %i64)
    irdl.operands(arg0: %3, arg1: %5)
    irdl.results(result: %t)
  }
  irdl.operation @cast {
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %4 = irdl.base "#builtin.string"
    %5 = irdl.parametric @rise::@idx<%4>
    %6 = irdl.any_of(%1, %3, %5)
    %7 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %8 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %9 = irdl.parametric @rise::@vec<%lanes, %8>
    %10 = irdl.any_of(%7, %9)
    irdl.operands(arg0: %6)
    irdl.results(result: %10)
  }
  irdl.operation @bitcast {
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %4 = irdl.any_of(%1, %3)
    %5 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %6 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %7 = irdl.parametric @rise::@vec<%lanes, %6>
    %8 = irdl.any_of(%5, %7)
    irdl.operands(arg0: %4)
    irdl.results(result: %8)
  }
  irdl.operation @update {
    %t = irdl.any
    %1 = irdl.any
    %index = irdl.is index
    irdl.operands(arg0: %t, arg1: %1, arg2: variadic %index)
    irdl.results(result: %t)
  }
  irdl.operation @nest {
    %1 = irdl.any
    %2 = irdl.any
    %3 = irdl.base "#builtin.string"
    %4 = irdl.base "#builtin.string"
    irdl.attributes {"schedules" = %3, "layout" = %4}
    irdl.operands(arg0: %1)
    irdl.results(result: %2)
  }
  irdl.operation @load_fragment {
    %m = irdl.base "#builtin.string"
    %n = irdl.base "#builtin.string"
    %t = irdl.any
    %1 = irdl.parametric @rise::@array<%n, %t>
    %2 = irdl.parametric @rise::@array<%m, %1>
    %role = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@fragment<%role, %m, %n, %t>
    irdl.attributes {"role" = %role}
    irdl.operands(arg0: %2)
    irdl.results(result: %3)
  }
  irdl.operation @fold {
    %t = irdl.any
    %n = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@idx<%n>
    %2 = irdl.parametric @rise::@fun<%t, %t>
    %3 = irdl.parametric @rise::@fun<%1, %2>
    %4 = irdl.base "#builtin.string"
    irdl.attributes {"schedule" = %4}
    irdl.operands(arg0: %t, arg1: %3)
    irdl.results(result: %t)
  }
  irdl.operation @fold_seq {
    %t = irdl.any
    %n = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@idx<%n>
    %2 = irdl.parametric @rise::@fun<%t, %t>
    %3 = irdl.parametric @rise::@fun<%1, %2>
    %4 = irdl.base "#builtin.string"
    irdl.attributes {"schedule" = %4}
    irdl.operands(arg0: %t, arg1: %3)
    irdl.results(result: %t)
  }
  irdl.operation @fold_all {
    %t = irdl.any
    %n = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@idx<%n>
    %2 = irdl.parametric @rise::@fun<%t, %t>
    %3 = irdl.parametric @rise::@fun<%1, %2>
    %4 = irdl.parametric @rise::@array<%n, %t>
    %5 = irdl.base "#builtin.string"
    irdl.attributes {"schedule" = %5}
    irdl.operands(arg0: %t, arg1: %3)
    irdl.results(result: %4)
  }
  irdl.operation @fold_all_seq {
    %t = irdl.any
    %n = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@idx<%n>
    %2 = irdl.parametric @rise::@fun<%t, %t>
    %3 = irdl.parametric @rise::@fun<%1, %2>
    %4 = irdl.parametric @rise::@array<%n, %t>
    %5 = irdl.base "#builtin.string"
    irdl.attributes {"schedule" = %5}
    irdl.operands(arg0: %t, arg1: %3)
    irdl.results(result: %4)
  }
  irdl.operation @as_scalar {
    %n0 = irdl.base "#builtin.string"
    %n1 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@vec<%n1, %t2>
    %2 = irdl.parametric @rise::@array<%n0, %1>
    %3 = irdl.base "#builtin.string"
    %4 = irdl.parametric @rise::@array<%3, %t2>
    irdl.operands(arg0: %2)
    irdl.results(result: %4)
  }
  irdl.operation @as_vector {
    %n1 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@array<%n1, %t2>
    %2 = irdl.base "#builtin.string"
    %n0 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@vec<%n0, %t2>
    %4 = irdl.parametric @rise::@array<%2, %3>
    irdl.attributes {"lanes" = %n0}
    irdl.operands(arg0: %1)
    irdl.results(result: %4)
  }
  irdl.operation @associative {
    %t0 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t0>
    %2 = irdl.parametric @rise::@fun<%t0, %1>
    irdl.operands(arg0: %2, arg1: %t0, arg2: %t0)
    irdl.results(result: %t0)
  }
  irdl.operation @associative_commutative {
    %t0 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t0>
    %2 = irdl.parametric @rise::@fun<%t0, %1>
    irdl.operands(arg0: %2, arg1: %t0, arg2: %t0)
    irdl.results(result: %t0)
  }
  irdl.operation @circular_buffer {
    %i64 = irdl.is i64
    %n1 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@array<%n1, %t2>
    %n0 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n0, %t2>
    irdl.attributes {"slots" = %n0}
    irdl.operands(arg0: %i64, arg1: %1)
    irdl.results(result: %2)
  }
  irdl.operation @clamp_idx {
    %t1 = irdl.any
    %n0 = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@idx<%n0>
    irdl.attributes {"k" = %n0}
    irdl.operands(arg0: %t1)
    irdl.results(result: %1)
  }
  irdl.operation @concat {
    %n0 = irdl.base "#builtin.string"
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@array<%n0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t1>
    %3 = irdl.base "#builtin.string"
    %4 = irdl.parametric @rise::@array<%3, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %4)
  }
  irdl.operation @drop {
    %n1 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@array<%n1, %t2>
    %2 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%2, %t2>
    %n0 = irdl.base "#builtin.string"
    irdl.attributes {"k" = %n0}
    irdl.operands(arg0: %1)
    irdl.results(result: %3)
  }
  irdl.operation @fill_fragment {
    %t2 = irdl.any
    %accumulator = irdl.is "accumulator"
    %n0 = irdl.base "#builtin.string"
    %n1 = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@fragment<%accumulator, %n0, %n1, %t2>
    irdl.attributes {"rows" = %n0, "columns" = %n1}
    irdl.operands(arg0: %t2)
    irdl.results(result: %1)
  }
  irdl.operation @from_index {
    %n0 = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@idx<%n0>
    %t1 = irdl.any
    irdl.operands(arg0: %1)
    irdl.results(result: %t1)
  }
  irdl.operation @fst {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@tuple<%t0, %t1>
    irdl.operands(arg0: %1)
    irdl.results(result: %t0)
  }
  irdl.operation @generate {
    %n0 = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@idx<%n0>
    %t1 = irdl.any
    %2 = irdl.parametric @rise::@fun<%1, %t1>
    %3 = irdl.parametric @rise::@array<%n0, %t1>
    irdl.attributes {"k" = %n0}
    irdl.operands(arg0: %2)
    irdl.results(result: %3)
  }
  irdl.operation @iterate {
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t1, %t1>
    %n0 = irdl.base "#builtin.string"
    irdl.attributes {"k" = %n0}
    irdl.operands(arg0: %1, arg1: %t1)
    irdl.results(result: %t1)
  }
  irdl.operation @join {
    %n0 = irdl.base "#builtin.string"
    %n1 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@array<%n1, %t2>
    %2 = irdl.parametric @rise::@array<%n0, %1>
    %3 = irdl.base "#builtin.string"
    %4 = irdl.parametric @rise::@array<%3, %t2>
    irdl.operands(arg0: %2)
    irdl.results(result: %4)
  }
  irdl.operation @map {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_fragment {
    %t0 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t0>
    %accumulator = irdl.is "accumulator"
    %n1 = irdl.base "#builtin.string"
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@fragment<%accumulator, %n1, %n2, %t0>
    %3 = irdl.parametric @rise::@fragment<%accumulator, %n1, %n2, %t0>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_grid {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_par {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_seq {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_thread {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_tile {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_unroll {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_vec {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_warp {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @map_workgroup {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t1>
    %n2 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %3)
  }
  irdl.operation @multiply_add {
    %t0 = irdl.any
    %t1 = irdl.any
    %accumulator = irdl.is "accumulator"
    %n3 = irdl.base "#builtin.string"
    %n4 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@fragment<%accumulator, %n3, %n4, %t2>
    %2 = irdl.parametric @rise::@fragment<%accumulator, %n3, %n4, %t2>
    irdl.operands(arg0: %t0, arg1: %t1, arg2: %1)
    irdl.results(result: %2)
  }
  irdl.operation @pad_clamp {
    %n2 = irdl.base "#builtin.string"
    %t3 = irdl.any
    %1 = irdl.parametric @rise::@array<%n2, %t3>
    %2 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%2, %t3>
    %n0 = irdl.base "#builtin.string"
    %n1 = irdl.base "#builtin.string"
    irdl.attributes {"l" = %n0, "r" = %n1}
    irdl.operands(arg0: %1)
    irdl.results(result: %3)
  }
  irdl.operation @pad_const {
    %t2 = irdl.any
    %n3 = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@array<%n3, %t2>
    %2 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%2, %t2>
    %n0 = irdl.base "#builtin.string"
    %n1 = irdl.base "#builtin.string"
    irdl.attributes {"l" = %n0, "r" = %n1}
    irdl.operands(arg0: %t2, arg1: %1)
    irdl.results(result: %3)
  }
  irdl.operation @prefetch {
    %t0 = irdl.any
    %t1 = irdl.any
    irdl.operands(arg0: %t0, arg1: %t1)
    irdl.results(result: %t1)
  }
  irdl.operation @reduce {
    %t0 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t0>
    %2 = irdl.parametric @rise::@fun<%t0, %1>
    %n1 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%n1, %t0>
    irdl.operands(arg0: %2, arg1: %t0, arg2: %3)
    irdl.results(result: %t0)
  }
  irdl.operation @reduce_by_index {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t1, %t0>
    %2 = irdl.parametric @rise::@fun<%t0, %1>
    %n2 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%n2, %t0>
    %n3 = irdl.base "#builtin.string"
    %i64 = irdl.is i64
    %4 = irdl.parametric @rise::@tuple<%i64, %t1>
    %5 = irdl.parametric @rise::@array<%n3, %4>
    %6 = irdl.parametric @rise::@array<%n2, %t0>
    irdl.operands(arg0: %2, arg1: %3, arg2: %5)
    irdl.results(result: %6)
  }
  irdl.operation @reduce_seq {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t1, %t0>
    %2 = irdl.parametric @rise::@fun<%t0, %1>
    %n2 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    irdl.operands(arg0: %2, arg1: %t0, arg2: %3)
    irdl.results(result: %t0)
  }
  irdl.operation @reverse {
    %n0 = irdl.base "#builtin.string"
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@array<%n0, %t1>
    %2 = irdl.parametric @rise::@array<%n0, %t1>
    irdl.operands(arg0: %1)
    irdl.results(result: %2)
  }
  irdl.operation @rotate_values {
    %i64 = irdl.is i64
    %n1 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@array<%n1, %t2>
    %n0 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n0, %t2>
    irdl.attributes {"slots" = %n0}
    irdl.operands(arg0: %i64, arg1: %1)
    irdl.results(result: %2)
  }
  irdl.operation @scan {
    %t0 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t0, %t0>
    %2 = irdl.parametric @rise::@fun<%t0, %1>
    %n1 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%n1, %t0>
    %4 = irdl.parametric @rise::@array<%n1, %t0>
    irdl.operands(arg0: %2, arg1: %t0, arg2: %3)
    irdl.results(result: %4)
  }
  irdl.operation @scan_seq {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@fun<%t1, %t0>
    %2 = irdl.parametric @rise::@fun<%t0, %1>
    %n2 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%n2, %t1>
    %4 = irdl.parametric @rise::@array<%n2, %t0>
    irdl.operands(arg0: %2, arg1: %t0, arg2: %3)
    irdl.results(result: %4)
  }
  irdl.operation @slide {
    %n2 = irdl.base "#builtin.string"
    %t3 = irdl.any
    %1 = irdl.parametric @rise::@array<%n2, %t3>
    %2 = irdl.base "#builtin.string"
    %n0 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%n0, %t3>
    %4 = irdl.parametric @rise::@array<%2, %3>
    %n1 = irdl.base "#builtin.string"
    irdl.attributes {"size" = %n0, "step" = %n1}
    irdl.operands(arg0: %1)
    irdl.results(result: %4)
  }
  irdl.operation @snd {
    %t0 = irdl.any
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@tuple<%t0, %t1>
    irdl.operands(arg0: %1)
    irdl.results(result: %t1)
  }
  irdl.operation @split {
    %n1 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@array<%n1, %t2>
    %2 = irdl.base "#builtin.string"
    %n0 = irdl.base "#builtin.string"
    %3 = irdl.parametric @rise::@array<%n0, %t2>
    %4 = irdl.parametric @rise::@array<%2, %3>
    irdl.attributes {"k" = %n0}
    irdl.operands(arg0: %1)
    irdl.results(result: %4)
  }
  irdl.operation @store_fragment {
    %accumulator = irdl.is "accumulator"
    %n1 = irdl.base "#builtin.string"
    %n2 = irdl.base "#builtin.string"
    %t0 = irdl.any
    %1 = irdl.parametric @rise::@fragment<%accumulator, %n1, %n2, %t0>
    %2 = irdl.parametric @rise::@array<%n2, %t0>
    %3 = irdl.parametric @rise::@array<%n1, %2>
    irdl.operands(arg0: %1)
    irdl.results(result: %3)
  }
  irdl.operation @stream {
    %t0 = irdl.any
    irdl.operands(arg0: %t0)
    irdl.results(result: %t0)
  }
  irdl.operation @take {
    %n1 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@array<%n1, %t2>
    %n0 = irdl.base "#builtin.string"
    %2 = irdl.parametric @rise::@array<%n0, %t2>
    irdl.attributes {"k" = %n0}
    irdl.operands(arg0: %1)
    irdl.results(result: %2)
  }
  irdl.operation @to_mem {
    %t0 = irdl.any
    irdl.operands(arg0: %t0)
    irdl.results(result: %t0)
  }
  irdl.operation @to_mem_in {
    %t1 = irdl.any
    %n0 = irdl.base "#builtin.string"
    irdl.attributes {"space" = %n0}
    irdl.operands(arg0: %t1)
    irdl.results(result: %t1)
  }
  irdl.operation @transpose {
    %n0 = irdl.base "#builtin.string"
    %n1 = irdl.base "#builtin.string"
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@array<%n1, %t2>
    %2 = irdl.parametric @rise::@array<%n0, %1>
    %3 = irdl.parametric @rise::@array<%n0, %t2>
    %4 = irdl.parametric @rise::@array<%n1, %3>
    irdl.operands(arg0: %2)
    irdl.results(result: %4)
  }
  irdl.operation @unzip {
    %n0 = irdl.base "#builtin.string"
    %t1 = irdl.any
    %t2 = irdl.any
    %1 = irdl.parametric @rise::@tuple<%t1, %t2>
    %2 = irdl.parametric @rise::@array<%n0, %1>
    %3 = irdl.parametric @rise::@array<%n0, %t1>
    %4 = irdl.parametric @rise::@array<%n0, %t2>
    %5 = irdl.parametric @rise::@tuple<%3, %4>
    irdl.operands(arg0: %2)
    irdl.results(result: %5)
  }
  irdl.operation @vector_from_scalar {
    %t1 = irdl.any
    %n0 = irdl.base "#builtin.string"
    %1 = irdl.parametric @rise::@vec<%n0, %t1>
    irdl.attributes {"lanes" = %n0}
    irdl.operands(arg0: %t1)
    irdl.results(result: %1)
  }
  irdl.operation @while {
    %t0 = irdl.any
    %i1 = irdl.is i1
    %1 = irdl.parametric @rise::@fun<%t0, %i1>
    %2 = irdl.parametric @rise::@fun<%t0, %t0>
    irdl.operands(arg0: %1, arg1: %2, arg2: %t0)
    irdl.results(result: %t0)
  }
  irdl.operation @zip {
    %n0 = irdl.base "#builtin.string"
    %t1 = irdl.any
    %1 = irdl.parametric @rise::@array<%n0, %t1>
    %t2 = irdl.any
    %2 = irdl.parametric @rise::@array<%n0, %t2>
    %3 = irdl.parametric @rise::@tuple<%t1, %t2>
    %4 = irdl.parametric @rise::@array<%n0, %3>
    irdl.operands(arg0: %1, arg1: %2)
    irdl.results(result: %4)
  }
  irdl.operation @abs {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @add {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @bit_and {
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %1 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @bit_or {
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %1 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @bit_xor {
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %1 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @cos {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @div {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @dot_b_f16 {
    %ui32 = irdl.is ui32
    %1 = irdl.any_of(%ui32)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%ui32)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    %f32 = irdl.is f32
    %4 = irdl.any_of(%f32)
    %5 = irdl.any_of(%f32)
    %6 = irdl.parametric @rise::@vec<%lanes, %5>
    %7 = irdl.any_of(%4, %6)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %7)
  }
  irdl.operation @dot_i16 {
    %ui32 = irdl.is ui32
    %1 = irdl.any_of(%ui32)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%ui32)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    %i32 = irdl.is i32
    %4 = irdl.any_of(%i32)
    %5 = irdl.any_of(%i32)
    %6 = irdl.parametric @rise::@vec<%lanes, %5>
    %7 = irdl.any_of(%4, %6)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %7)
  }
  irdl.operation @dot_u8_i8 {
    %ui32 = irdl.is ui32
    %1 = irdl.any_of(%ui32)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%ui32)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    %i32 = irdl.is i32
    %4 = irdl.any_of(%i32)
    %5 = irdl.any_of(%i32)
    %6 = irdl.parametric @rise::@vec<%lanes, %5>
    %7 = irdl.any_of(%4, %6)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %7)
  }
  irdl.operation @eq {
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %4 = irdl.base "#builtin.string"
    %5 = irdl.parametric @rise::@idx<%4>
    %t = irdl.any_of(%1, %3, %5)
    %6 = irdl.any_of(%i1)
    %7 = irdl.any_of(%i1)
    %8 = irdl.parametric @rise::@vec<%lanes, %7>
    %9 = irdl.any_of(%6, %8)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %9)
  }
  irdl.operation @erf {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @exp {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @floor {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @ge {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %4 = irdl.base "#builtin.string"
    %5 = irdl.parametric @rise::@idx<%4>
    %t = irdl.any_of(%1, %3, %5)
    %i1 = irdl.is i1
    %6 = irdl.any_of(%i1)
    %7 = irdl.any_of(%i1)
    %8 = irdl.parametric @rise::@vec<%lanes, %7>
    %9 = irdl.any_of(%6, %8)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %9)
  }
  irdl.operation @gt {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %4 = irdl.base "#builtin.string"
    %5 = irdl.parametric @rise::@idx<%4>
    %t = irdl.any_of(%1, %3, %5)
    %i1 = irdl.is i1
    %6 = irdl.any_of(%i1)
    %7 = irdl.any_of(%i1)
    %8 = irdl.parametric @rise::@vec<%lanes, %7>
    %9 = irdl.any_of(%6, %8)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %9)
  }
  irdl.operation @le {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %4 = irdl.base "#builtin.string"
    %5 = irdl.parametric @rise::@idx<%4>
    %t = irdl.any_of(%1, %3, %5)
    %i1 = irdl.is i1
    %6 = irdl.any_of(%i1)
    %7 = irdl.any_of(%i1)
    %8 = irdl.parametric @rise::@vec<%lanes, %7>
    %9 = irdl.any_of(%6, %8)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %9)
  }
  irdl.operation @log {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @lt {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %4 = irdl.base "#builtin.string"
    %5 = irdl.parametric @rise::@idx<%4>
    %t = irdl.any_of(%1, %3, %5)
    %i1 = irdl.is i1
    %6 = irdl.any_of(%i1)
    %7 = irdl.any_of(%i1)
    %8 = irdl.parametric @rise::@vec<%lanes, %7>
    %9 = irdl.any_of(%6, %8)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %9)
  }
  irdl.operation @max {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @min {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @mul {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @ne {
    %i1 = irdl.is i1
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %4 = irdl.base "#builtin.string"
    %5 = irdl.parametric @rise::@idx<%4>
    %t = irdl.any_of(%1, %3, %5)
    %6 = irdl.any_of(%i1)
    %7 = irdl.any_of(%i1)
    %8 = irdl.parametric @rise::@vec<%lanes, %7>
    %9 = irdl.any_of(%6, %8)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %9)
  }
  irdl.operation @neg {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @not {
    %i1 = irdl.is i1
    %1 = irdl.any_of(%i1)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i1)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @pow {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @rem {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @round {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @shl {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @shr {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @sin {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @sqrt {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
  irdl.operation @sub {
    %i8 = irdl.is i8
    %i16 = irdl.is i16
    %i32 = irdl.is i32
    %i64 = irdl.is i64
    %ui8 = irdl.is ui8
    %ui16 = irdl.is ui16
    %ui32 = irdl.is ui32
    %ui64 = irdl.is ui64
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t, arg1: %t)
    irdl.results(result: %t)
  }
  irdl.operation @tanh {
    %f16 = irdl.is f16
    %bf16 = irdl.is bf16
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %1 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %lanes = irdl.base "#builtin.string"
    %2 = irdl.any_of(%f16, %bf16, %f32, %f64)
    %3 = irdl.parametric @rise::@vec<%lanes, %2>
    %t = irdl.any_of(%1, %3)
    irdl.operands(arg0: %t)
    irdl.results(result: %t)
  }
}
