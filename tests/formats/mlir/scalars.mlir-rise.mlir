module {
  func.func @main(%arg0: f32, %arg1: i32, %arg2: ui8, %arg3: f16, %arg4: bf16, %arg5: i16) -> !rise.tuple<!rise.array<"10", f32>, !rise.tuple<!rise.array<"8", f32>, !rise.tuple<!rise.array<"9", i32>, !rise.tuple<!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>>>>> attributes {rise.entry = {inputs = ["x", "k", "u", "h", "b", "s"], version = 1 : i64}} {
    %0 = "rise.literal"() {value = 1.000000e+00 : f32} : () -> f32
    %1 = "rise.add"(%arg0, %0) : (f32, f32) -> f32
    %2 = "rise.literal"() {value = 2.000000e+00 : f32} : () -> f32
    %3 = "rise.sub"(%arg0, %2) : (f32, f32) -> f32
    %4 = "rise.literal"() {value = 3.000000e+00 : f32} : () -> f32
    %5 = "rise.mul"(%arg0, %4) : (f32, f32) -> f32
    %6 = "rise.literal"() {value = 4.000000e+00 : f32} : () -> f32
    %7 = "rise.div"(%arg0, %6) : (f32, f32) -> f32
    %8 = "rise.literal"() {value = 5.000000e-01 : f32} : () -> f32
    %9 = "rise.rem"(%arg0, %8) : (f32, f32) -> f32
    %10 = "rise.neg"(%arg0) : (f32) -> f32
    %11 = "rise.abs"(%arg0) : (f32) -> f32
    %12 = "rise.literal"() {value = 5.000000e-01 : f32} : () -> f32
    %13 = "rise.min"(%arg0, %12) : (f32, f32) -> f32
    %14 = "rise.literal"() {value = 0x7F800000 : f32} : () -> f32
    %15 = "rise.max"(%arg0, %14) : (f32, f32) -> f32
    %16 = "rise.round"(%arg0) : (f32) -> f32
    %17 = "rise.list"(%1, %3, %5, %7, %9, %10, %11, %13, %15, %16) : (f32, f32, f32, f32, f32, f32, f32, f32, f32, f32) -> !rise.array<"10", f32>
    %18 = "rise.sqrt"(%arg0) : (f32) -> f32
    %19 = "rise.literal"() {value = 6.400000e+01 : f32} : () -> f32
    %20 = "rise.mul"(%18, %19) : (f32, f32) -> f32
    %21 = "rise.floor"(%20) : (f32) -> f32
    %22 = "rise.exp"(%arg0) : (f32) -> f32
    %23 = "rise.literal"() {value = 6.400000e+01 : f32} : () -> f32
    %24 = "rise.mul"(%22, %23) : (f32, f32) -> f32
    %25 = "rise.floor"(%24) : (f32) -> f32
    %26 = "rise.log"(%arg0) : (f32) -> f32
    %27 = "rise.literal"() {value = 6.400000e+01 : f32} : () -> f32
    %28 = "rise.mul"(%26, %27) : (f32, f32) -> f32
    %29 = "rise.floor"(%28) : (f32) -> f32
    %30 = "rise.pow"(%arg0, %arg0) : (f32, f32) -> f32
    %31 = "rise.literal"() {value = 6.400000e+01 : f32} : () -> f32
    %32 = "rise.mul"(%30, %31) : (f32, f32) -> f32
    %33 = "rise.floor"(%32) : (f32) -> f32
    %34 = "rise.tanh"(%arg0) : (f32) -> f32
    %35 = "rise.literal"() {value = 6.400000e+01 : f32} : () -> f32
    %36 = "rise.mul"(%34, %35) : (f32, f32) -> f32
    %37 = "rise.floor"(%36) : (f32) -> f32
    %38 = "rise.erf"(%arg0) : (f32) -> f32
    %39 = "rise.literal"() {value = 6.400000e+01 : f32} : () -> f32
    %40 = "rise.mul"(%38, %39) : (f32, f32) -> f32
    %41 = "rise.floor"(%40) : (f32) -> f32
    %42 = "rise.sin"(%arg0) : (f32) -> f32
    %43 = "rise.literal"() {value = 6.400000e+01 : f32} : () -> f32
    %44 = "rise.mul"(%42, %43) : (f32, f32) -> f32
    %45 = "rise.floor"(%44) : (f32) -> f32
    %46 = "rise.cos"(%arg0) : (f32) -> f32
    %47 = "rise.literal"() {value = 6.400000e+01 : f32} : () -> f32
    %48 = "rise.mul"(%46, %47) : (f32, f32) -> f32
    %49 = "rise.floor"(%48) : (f32) -> f32
    %50 = "rise.list"(%21, %25, %29, %33, %37, %41, %45, %49) : (f32, f32, f32, f32, f32, f32, f32, f32) -> !rise.array<"8", f32>
    %51 = "rise.literal"() {value = 2 : i32} : () -> i32
    %52 = "rise.div"(%arg1, %51) : (i32, i32) -> i32
    %53 = "rise.literal"() {value = 4 : i32} : () -> i32
    %54 = "rise.rem"(%arg1, %53) : (i32, i32) -> i32
    %55 = "rise.literal"() {value = 7 : i32} : () -> i32
    %56 = "rise.add"(%arg1, %55) : (i32, i32) -> i32
    %57 = "rise.div"(%arg1, %56) : (i32, i32) -> i32
    %58 = "rise.literal"() {value = 12 : i32} : () -> i32
    %59 = "rise.bit_and"(%arg1, %58) : (i32, i32) -> i32
    %60 = "rise.literal"() {value = 2 : i32} : () -> i32
    %61 = "rise.bit_or"(%arg1, %60) : (i32, i32) -> i32
    %62 = "rise.literal"() {value = 5 : i32} : () -> i32
    %63 = "rise.bit_xor"(%arg1, %62) : (i32, i32) -> i32
    %64 = "rise.literal"() {value = 3 : i32} : () -> i32
    %65 = "rise.shl"(%arg1, %64) : (i32, i32) -> i32
    %66 = "rise.literal"() {value = 1 : i32} : () -> i32
    %67 = "rise.shr"(%arg1, %66) : (i32, i32) -> i32
    %68 = "rise.bitcast"(%arg0) : (f32) -> i32
    %69 = "rise.list"(%52, %54, %57, %59, %61, %63, %65, %67, %68) : (i32, i32, i32, i32, i32, i32, i32, i32, i32) -> !rise.array<"9", i32>
    %70 = "rise.literal"() {value = 1 : i32} : () -> i32
    %71 = "rise.eq"(%arg1, %70) : (i32, i32) -> i1
    %72 = "rise.literal"() {value = 1 : i32} : () -> i32
    %73 = "rise.ne"(%arg1, %72) : (i32, i32) -> i1
    %74 = "rise.literal"() {value = 1 : i32} : () -> i32
    %75 = "rise.lt"(%arg1, %74) : (i32, i32) -> i1
    %76 = "rise.literal"() {value = 1 : i32} : () -> i32
    %77 = "rise.le"(%arg1, %76) : (i32, i32) -> i1
    %78 = "rise.literal"() {value = 100 : ui8} : () -> ui8
    %79 = "rise.gt"(%arg2, %78) : (ui8, ui8) -> i1
    %80 = "rise.literal"() {value = 1.000000e+00 : f32} : () -> f32
    %81 = "rise.ge"(%arg0, %80) : (f32, f32) -> i1
    %82 = "rise.eq"(%arg0, %arg0) : (f32, f32) -> i1
    %83 = "rise.not"(%82) : (i1) -> i1
    %84 = "rise.list"(%71, %73, %75, %77, %79, %81, %83) : (i1, i1, i1, i1, i1, i1, i1) -> !rise.array<"7", i1>
    %85 = "rise.literal"() {value = 3 : ui8} : () -> ui8
    %86 = "rise.div"(%arg2, %85) : (ui8, ui8) -> ui8
    %87 = "rise.literal"() {value = 2.000000e+00 : f16} : () -> f16
    %88 = "rise.mul"(%arg3, %87) : (f16, f16) -> f16
    %89 = "rise.literal"() {value = 1.000000e+00 : bf16} : () -> bf16
    %90 = "rise.add"(%arg4, %89) : (bf16, bf16) -> bf16
    %91 = "rise.cast"(%arg5) : (i16) -> i8
    %92 = "rise.cast"(%arg5) : (i16) -> ui16
    %93 = "rise.cast"(%arg1) : (i32) -> ui64
    %94 = "rise.cast"(%arg0) : (f32) -> f64
    %95 = "rise.literal"() {value = 1.000000e+30 : f32} : () -> f32
    %96 = "rise.mul"(%arg0, %95) : (f32, f32) -> f32
    %97 = "rise.cast"(%96) : (f32) -> i64
    %98 = "rise.pair"(%94, %97) : (f64, i64) -> !rise.tuple<f64, i64>
    %99 = "rise.pair"(%93, %98) : (ui64, !rise.tuple<f64, i64>) -> !rise.tuple<ui64, !rise.tuple<f64, i64>>
    %100 = "rise.pair"(%92, %99) : (ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>) -> !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>
    %101 = "rise.pair"(%91, %100) : (i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>) -> !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>
    %102 = "rise.pair"(%90, %101) : (bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>) -> !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>
    %103 = "rise.pair"(%88, %102) : (f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>) -> !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>
    %104 = "rise.pair"(%86, %103) : (ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>) -> !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>
    %105 = "rise.pair"(%84, %104) : (!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>) -> !rise.tuple<!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>>
    %106 = "rise.pair"(%69, %105) : (!rise.array<"9", i32>, !rise.tuple<!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>>) -> !rise.tuple<!rise.array<"9", i32>, !rise.tuple<!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>>>
    %107 = "rise.pair"(%50, %106) : (!rise.array<"8", f32>, !rise.tuple<!rise.array<"9", i32>, !rise.tuple<!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>>>) -> !rise.tuple<!rise.array<"8", f32>, !rise.tuple<!rise.array<"9", i32>, !rise.tuple<!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>>>>
    %108 = "rise.pair"(%17, %107) : (!rise.array<"10", f32>, !rise.tuple<!rise.array<"8", f32>, !rise.tuple<!rise.array<"9", i32>, !rise.tuple<!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>>>>) -> !rise.tuple<!rise.array<"10", f32>, !rise.tuple<!rise.array<"8", f32>, !rise.tuple<!rise.array<"9", i32>, !rise.tuple<!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>>>>>
    return %108 : !rise.tuple<!rise.array<"10", f32>, !rise.tuple<!rise.array<"8", f32>, !rise.tuple<!rise.array<"9", i32>, !rise.tuple<!rise.array<"7", i1>, !rise.tuple<ui8, !rise.tuple<f16, !rise.tuple<bf16, !rise.tuple<i8, !rise.tuple<ui16, !rise.tuple<ui64, !rise.tuple<f64, i64>>>>>>>>>>>
  }
}
