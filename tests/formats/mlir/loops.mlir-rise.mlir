module {
  func.func @main(%arg0: !rise.array<"n", f32>, %arg1: ui32) -> !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>>>>> attributes {rise.entry = {conditions = ["n % 4 == 0"], inputs = ["xs", "w"], sizes = ["n"], version = 1 : i64}} {
    %0 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.idx<"(n + 3) / 4">):
      %42 = "rise.lambda"() ({
      ^bb0(%arg3: !rise.idx<"4">):
        %43 = "rise.position"(%arg2) : (!rise.idx<"(n + 3) / 4">) -> index
        %44 = "rise.position"(%arg3) : (!rise.idx<"4">) -> index
        %45 = "rise.expression"(%43, %44) {value = "$0 * 4 + $1"} : (index, index) -> i64
        %46 = "rise.index"(%arg0, %45) : (!rise.array<"n", f32>, i64) -> f32
        %47 = "rise.literal"() {value = 2.000000e+00 : f32} : () -> f32
        %48 = "rise.mul"(%46, %47) : (f32, f32) -> f32
        "rise.yield"(%48) : (f32) -> ()
        ub.unreachable
      }) {label = "i.i"} : () -> !rise.fun<!rise.idx<"4">, f32>
      "rise.yield"(%42) : (!rise.fun<!rise.idx<"4">, f32>) -> ()
      ub.unreachable
    }) {label = "i.o"} : () -> !rise.fun<!rise.idx<"(n + 3) / 4">, !rise.fun<!rise.idx<"4">, f32>>
    %1 = "rise.nest"(%0) {layout = "[merge(0, n)]", schedules = "[peel(par), vec]"} : (!rise.fun<!rise.idx<"(n + 3) / 4">, !rise.fun<!rise.idx<"4">, f32>>) -> !rise.array<"n", f32>
    %2 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
    %3 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.idx<"n">):
      %42 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %43 = "rise.position"(%arg2) : (!rise.idx<"n">) -> index
        %44 = "rise.expression"(%43) {value = "$0 + 2"} : (index) -> i64
        %45 = "rise.index"(%arg0, %44) : (!rise.array<"n", f32>, i64) -> f32
        %46 = "rise.position"(%arg2) : (!rise.idx<"n">) -> index
        %47 = "rise.expression"(%46) {value = "$0"} : (index) -> i64
        %48 = "rise.index"(%arg0, %47) : (!rise.array<"n", f32>, i64) -> f32
        %49 = "rise.prefetch"(%45, %48) : (f32, f32) -> f32
        %50 = "rise.add"(%arg3, %49) : (f32, f32) -> f32
        "rise.yield"(%50) : (f32) -> ()
        ub.unreachable
      }) {label = "acc"} : () -> !rise.fun<f32, f32>
      "rise.yield"(%42) : (!rise.fun<f32, f32>) -> ()
      ub.unreachable
    }) {label = "k"} : () -> !rise.fun<!rise.idx<"n">, !rise.fun<f32, f32>>
    %4 = "rise.fold"(%2, %3) {schedule = "seq"} : (f32, !rise.fun<!rise.idx<"n">, !rise.fun<f32, f32>>) -> f32
    %5 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
    %6 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.idx<"n">):
      %42 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %43 = "rise.position"(%arg2) : (!rise.idx<"n">) -> index
        %44 = "rise.expression"(%43) {value = "$0"} : (index) -> i64
        %45 = "rise.index"(%arg0, %44) : (!rise.array<"n", f32>, i64) -> f32
        %46 = "rise.sub"(%45, %arg3) : (f32, f32) -> f32
        "rise.yield"(%46) : (f32) -> ()
        ub.unreachable
      }) {label = "acc"} : () -> !rise.fun<f32, f32>
      "rise.yield"(%42) : (!rise.fun<f32, f32>) -> ()
      ub.unreachable
    }) {label = "k"} : () -> !rise.fun<!rise.idx<"n">, !rise.fun<f32, f32>>
    %7 = "rise.fold_seq"(%5, %6) {schedule = "seq"} : (f32, !rise.fun<!rise.idx<"n">, !rise.fun<f32, f32>>) -> f32
    %8 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
    %9 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.idx<"n">):
      %42 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %43 = "rise.position"(%arg2) : (!rise.idx<"n">) -> index
        %44 = "rise.expression"(%43) {value = "$0"} : (index) -> i64
        %45 = "rise.index"(%arg0, %44) : (!rise.array<"n", f32>, i64) -> f32
        %46 = "rise.add"(%arg3, %45) : (f32, f32) -> f32
        "rise.yield"(%46) : (f32) -> ()
        ub.unreachable
      }) {label = "acc"} : () -> !rise.fun<f32, f32>
      "rise.yield"(%42) : (!rise.fun<f32, f32>) -> ()
      ub.unreachable
    }) {label = "k"} : () -> !rise.fun<!rise.idx<"n">, !rise.fun<f32, f32>>
    %10 = "rise.fold_all"(%8, %9) {schedule = "seq"} : (f32, !rise.fun<!rise.idx<"n">, !rise.fun<f32, f32>>) -> !rise.array<"n", f32>
    %11 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
    %12 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.idx<"n">):
      %42 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %43 = "rise.position"(%arg2) : (!rise.idx<"n">) -> index
        %44 = "rise.expression"(%43) {value = "$0"} : (index) -> i64
        %45 = "rise.index"(%arg0, %44) : (!rise.array<"n", f32>, i64) -> f32
        %46 = "rise.sub"(%45, %arg3) : (f32, f32) -> f32
        "rise.yield"(%46) : (f32) -> ()
        ub.unreachable
      }) {label = "acc"} : () -> !rise.fun<f32, f32>
      "rise.yield"(%42) : (!rise.fun<f32, f32>) -> ()
      ub.unreachable
    }) {label = "k"} : () -> !rise.fun<!rise.idx<"n">, !rise.fun<f32, f32>>
    %13 = "rise.fold_all_seq"(%11, %12) {schedule = "seq"} : (f32, !rise.fun<!rise.idx<"n">, !rise.fun<f32, f32>>) -> !rise.array<"n", f32>
    %14 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.idx<"3">):
      %42 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %50 = "rise.lambda"() ({
        ^bb0(%arg4: f32):
          %51 = "rise.add"(%arg3, %arg4) : (f32, f32) -> f32
          "rise.yield"(%51) : (f32) -> ()
          ub.unreachable
        }) {label = "_x"} : () -> !rise.fun<f32, f32>
        "rise.yield"(%50) : (!rise.fun<f32, f32>) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
      %43 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
      %44 = "rise.position"(%arg2) : (!rise.idx<"3">) -> index
      %45 = "rise.expression"(%44) {value = "$0"} : (index) -> i64
      %46 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %50 = "rise.neg"(%arg3) : (f32) -> f32
        "rise.yield"(%50) : (f32) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f32, f32>
      %47 = "rise.map"(%46, %arg0) : (!rise.fun<f32, f32>, !rise.array<"n", f32>) -> !rise.array<"n", f32>
      %48 = "rise.circular_buffer"(%45, %47) {slots = "2"} : (i64, !rise.array<"n", f32>) -> !rise.array<"2", f32>
      %49 = "rise.reduce"(%42, %43, %48) : (!rise.fun<f32, !rise.fun<f32, f32>>, f32, !rise.array<"2", f32>) -> f32
      "rise.yield"(%49) : (f32) -> ()
      ub.unreachable
    }) {label = "i"} : () -> !rise.fun<!rise.idx<"3">, f32>
    %15 = "rise.nest"(%14) {layout = "[]", schedules = "[seq]"} : (!rise.fun<!rise.idx<"3">, f32>) -> !rise.array<"3", f32>
    %16 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.idx<"3">):
      %42 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %50 = "rise.lambda"() ({
        ^bb0(%arg4: f32):
          %51 = "rise.add"(%arg3, %arg4) : (f32, f32) -> f32
          "rise.yield"(%51) : (f32) -> ()
          ub.unreachable
        }) {label = "_x"} : () -> !rise.fun<f32, f32>
        "rise.yield"(%50) : (!rise.fun<f32, f32>) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
      %43 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
      %44 = "rise.position"(%arg2) : (!rise.idx<"3">) -> index
      %45 = "rise.expression"(%44) {value = "$0"} : (index) -> i64
      %46 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %50 = "rise.abs"(%arg3) : (f32) -> f32
        "rise.yield"(%50) : (f32) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f32, f32>
      %47 = "rise.map"(%46, %arg0) : (!rise.fun<f32, f32>, !rise.array<"n", f32>) -> !rise.array<"n", f32>
      %48 = "rise.rotate_values"(%45, %47) {slots = "2"} : (i64, !rise.array<"n", f32>) -> !rise.array<"2", f32>
      %49 = "rise.reduce"(%42, %43, %48) : (!rise.fun<f32, !rise.fun<f32, f32>>, f32, !rise.array<"2", f32>) -> f32
      "rise.yield"(%49) : (f32) -> ()
      ub.unreachable
    }) {label = "i"} : () -> !rise.fun<!rise.idx<"3">, f32>
    %17 = "rise.nest"(%16) {layout = "[]", schedules = "[seq]"} : (!rise.fun<!rise.idx<"3">, f32>) -> !rise.array<"3", f32>
    %18 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.vec<"4", f32>):
      %42 = "rise.literal"() {value = 3.000000e+00 : f32} : () -> f32
      %43 = "rise.vector_from_scalar"(%42) {lanes = "4"} : (f32) -> !rise.vec<"4", f32>
      %44 = "rise.mul"(%arg2, %43) : (!rise.vec<"4", f32>, !rise.vec<"4", f32>) -> !rise.vec<"4", f32>
      "rise.yield"(%44) : (!rise.vec<"4", f32>) -> ()
      ub.unreachable
    }) {label = "v"} : () -> !rise.fun<!rise.vec<"4", f32>, !rise.vec<"4", f32>>
    %19 = "rise.as_vector"(%arg0) {lanes = "4"} : (!rise.array<"n", f32>) -> !rise.array<"n / 4", !rise.vec<"4", f32>>
    %20 = "rise.map_seq"(%18, %19) : (!rise.fun<!rise.vec<"4", f32>, !rise.vec<"4", f32>>, !rise.array<"n / 4", !rise.vec<"4", f32>>) -> !rise.array<"n / 4", !rise.vec<"4", f32>>
    %21 = "rise.as_scalar"(%20) : (!rise.array<"n / 4", !rise.vec<"4", f32>>) -> !rise.array<"(n / 4) * 4", f32>
    %22 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.array<"2", f32>):
      %42 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %44 = "rise.literal"() {value = 1.000000e+00 : f32} : () -> f32
        %45 = "rise.add"(%arg3, %44) : (f32, f32) -> f32
        %46 = "rise.stream"(%45) : (f32) -> f32
        "rise.yield"(%46) : (f32) -> ()
        ub.unreachable
      }) {label = "x"} : () -> !rise.fun<f32, f32>
      %43 = "rise.map_vec"(%42, %arg2) : (!rise.fun<f32, f32>, !rise.array<"2", f32>) -> !rise.array<"2", f32>
      "rise.yield"(%43) : (!rise.array<"2", f32>) -> ()
      ub.unreachable
    }) {label = "_x"} : () -> !rise.fun<!rise.array<"2", f32>, !rise.array<"2", f32>>
    %23 = "rise.lambda"() ({
    ^bb0(%arg2: !rise.array<"2", f32>):
      %42 = "rise.lambda"() ({
      ^bb0(%arg3: f32):
        %44 = "rise.neg"(%arg3) : (f32) -> f32
        "rise.yield"(%44) : (f32) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f32, f32>
      %43 = "rise.map_unroll"(%42, %arg2) : (!rise.fun<f32, f32>, !rise.array<"2", f32>) -> !rise.array<"2", f32>
      "rise.yield"(%43) : (!rise.array<"2", f32>) -> ()
      ub.unreachable
    }) {label = "_x"} : () -> !rise.fun<!rise.array<"2", f32>, !rise.array<"2", f32>>
    %24 = "rise.split"(%arg0) {k = "2"} : (!rise.array<"n", f32>) -> !rise.array<"n / 2", !rise.array<"2", f32>>
    %25 = "rise.map_par"(%23, %24) : (!rise.fun<!rise.array<"2", f32>, !rise.array<"2", f32>>, !rise.array<"n / 2", !rise.array<"2", f32>>) -> !rise.array<"n / 2", !rise.array<"2", f32>>
    %26 = "rise.to_mem"(%25) : (!rise.array<"n / 2", !rise.array<"2", f32>>) -> !rise.array<"n / 2", !rise.array<"2", f32>>
    %27 = "rise.map_seq"(%22, %26) : (!rise.fun<!rise.array<"2", f32>, !rise.array<"2", f32>>, !rise.array<"n / 2", !rise.array<"2", f32>>) -> !rise.array<"n / 2", !rise.array<"2", f32>>
    %28 = "rise.dot_u8_i8"(%arg1, %arg1) : (ui32, ui32) -> i32
    %29 = "rise.dot_i16"(%arg1, %arg1) : (ui32, ui32) -> i32
    %30 = "rise.dot_b_f16"(%arg1, %arg1) : (ui32, ui32) -> f32
    %31 = "rise.pair"(%29, %30) : (i32, f32) -> !rise.tuple<i32, f32>
    %32 = "rise.pair"(%28, %31) : (i32, !rise.tuple<i32, f32>) -> !rise.tuple<i32, !rise.tuple<i32, f32>>
    %33 = "rise.pair"(%27, %32) : (!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>) -> !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>
    %34 = "rise.pair"(%21, %33) : (!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>) -> !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>
    %35 = "rise.pair"(%17, %34) : (!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>) -> !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>
    %36 = "rise.pair"(%15, %35) : (!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>) -> !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>
    %37 = "rise.pair"(%13, %36) : (!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>) -> !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>
    %38 = "rise.pair"(%10, %37) : (!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>) -> !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>>
    %39 = "rise.pair"(%7, %38) : (f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>>) -> !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>>>
    %40 = "rise.pair"(%4, %39) : (f32, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>>>) -> !rise.tuple<f32, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>>>>
    %41 = "rise.pair"(%1, %40) : (!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>>>>) -> !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>>>>>
    return %41 : !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"3", f32>, !rise.tuple<!rise.array<"(n / 4) * 4", f32>, !rise.tuple<!rise.array<"n / 2", !rise.array<"2", f32>>, !rise.tuple<i32, !rise.tuple<i32, f32>>>>>>>>>>>
  }
}
