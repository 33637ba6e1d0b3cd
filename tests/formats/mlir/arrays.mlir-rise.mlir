module {
  func.func @main(%arg0: !rise.array<"n", f32>, %arg1: !rise.array<"2", !rise.tuple<ui8, i1>>, %arg2: !rise.idx<"n">, %arg3: !rise.array<"2", ui32>) -> !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>>>>> attributes {rise.entry = {conditions = ["n % 2 == 0", "3 <= n"], inout = ["total"], inputs = ["xs", "ps", "at", "total"], sizes = ["n"], version = 1 : i64}} {
    %0 = "rise.table"() {label = "weights", value = dense<[[1.000000e+00, 2.000000e+00], [3.000000e+00, 4.000000e+00]]> : tensor<2x2xf32>} : () -> !rise.array<"2", !rise.array<"2", f32>>
    %1 = "rise.split"(%arg0) {k = "2"} : (!rise.array<"n", f32>) -> !rise.array<"n / 2", !rise.array<"2", f32>>
    %2 = "rise.let"(%1) {label = "rows"} : (!rise.array<"n / 2", !rise.array<"2", f32>>) -> !rise.array<"n / 2", !rise.array<"2", f32>>
    %3 = "rise.unzip"(%arg1) : (!rise.array<"2", !rise.tuple<ui8, i1>>) -> !rise.tuple<!rise.array<"2", ui8>, !rise.array<"2", i1>>
    %4 = "rise.let"(%3) {label = "_pair"} : (!rise.tuple<!rise.array<"2", ui8>, !rise.array<"2", i1>>) -> !rise.tuple<!rise.array<"2", ui8>, !rise.array<"2", i1>>
    %5 = "rise.lambda"() ({
    ^bb0(%arg4: !rise.array<"2", f32>):
      %78 = "rise.lambda"() ({
      ^bb0(%arg5: !rise.array<"2", f32>):
        %80 = "rise.lambda"() ({
        ^bb0(%arg6: f32):
          %86 = "rise.lambda"() ({
          ^bb0(%arg7: f32):
            %87 = "rise.add"(%arg6, %arg7) : (f32, f32) -> f32
            "rise.yield"(%87) : (f32) -> ()
            ub.unreachable
          }) {label = "_x"} : () -> !rise.fun<f32, f32>
          "rise.yield"(%86) : (!rise.fun<f32, f32>) -> ()
          ub.unreachable
        }) {label = "_x"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
        %81 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
        %82 = "rise.lambda"() ({
        ^bb0(%arg6: !rise.tuple<f32, f32>):
          %86 = "rise.fst"(%arg6) : (!rise.tuple<f32, f32>) -> f32
          %87 = "rise.snd"(%arg6) : (!rise.tuple<f32, f32>) -> f32
          %88 = "rise.mul"(%86, %87) : (f32, f32) -> f32
          "rise.yield"(%88) : (f32) -> ()
          ub.unreachable
        }) {label = "_pair"} : () -> !rise.fun<!rise.tuple<f32, f32>, f32>
        %83 = "rise.zip"(%arg4, %arg5) : (!rise.array<"2", f32>, !rise.array<"2", f32>) -> !rise.array<"2", !rise.tuple<f32, f32>>
        %84 = "rise.map"(%82, %83) : (!rise.fun<!rise.tuple<f32, f32>, f32>, !rise.array<"2", !rise.tuple<f32, f32>>) -> !rise.array<"2", f32>
        %85 = "rise.reduce"(%80, %81, %84) : (!rise.fun<f32, !rise.fun<f32, f32>>, f32, !rise.array<"2", f32>) -> f32
        "rise.yield"(%85) : (f32) -> ()
        ub.unreachable
      }) {label = "_ys"} : () -> !rise.fun<!rise.array<"2", f32>, f32>
      %79 = "rise.map"(%78, %0) : (!rise.fun<!rise.array<"2", f32>, f32>, !rise.array<"2", !rise.array<"2", f32>>) -> !rise.array<"2", f32>
      "rise.yield"(%79) : (!rise.array<"2", f32>) -> ()
      ub.unreachable
    }) {label = "row"} : () -> !rise.fun<!rise.array<"2", f32>, !rise.array<"2", f32>>
    %6 = "rise.map"(%5, %2) : (!rise.fun<!rise.array<"2", f32>, !rise.array<"2", f32>>, !rise.array<"n / 2", !rise.array<"2", f32>>) -> !rise.array<"n / 2", !rise.array<"2", f32>>
    %7 = "rise.transpose"(%6) : (!rise.array<"n / 2", !rise.array<"2", f32>>) -> !rise.array<"2", !rise.array<"n / 2", f32>>
    %8 = "rise.join"(%7) : (!rise.array<"2", !rise.array<"n / 2", f32>>) -> !rise.array<"(n / 2) * 2", f32>
    %9 = "rise.lambda"() ({
    ^bb0(%arg4: !rise.array<"3", f32>):
      %78 = "rise.lambda"() ({
      ^bb0(%arg5: f32):
        %81 = "rise.lambda"() ({
        ^bb0(%arg6: f32):
          %82 = "rise.lambda"() ({
          ^bb0(%arg7: f32):
            %84 = "rise.lambda"() ({
            ^bb0(%arg8: f32):
              %85 = "rise.max"(%arg7, %arg8) : (f32, f32) -> f32
              "rise.yield"(%85) : (f32) -> ()
              ub.unreachable
            }) {label = "either.b"} : () -> !rise.fun<f32, f32>
            "rise.yield"(%84) : (!rise.fun<f32, f32>) -> ()
            ub.unreachable
          }) {label = "either.a"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
          %83 = "rise.associative_commutative"(%82, %arg5, %arg6) : (!rise.fun<f32, !rise.fun<f32, f32>>, f32, f32) -> f32
          "rise.yield"(%83) : (f32) -> ()
          ub.unreachable
        }) {label = "_x"} : () -> !rise.fun<f32, f32>
        "rise.yield"(%81) : (!rise.fun<f32, f32>) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
      %79 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
      %80 = "rise.reduce"(%78, %79, %arg4) : (!rise.fun<f32, !rise.fun<f32, f32>>, f32, !rise.array<"3", f32>) -> f32
      "rise.yield"(%80) : (f32) -> ()
      ub.unreachable
    }) {label = "_x"} : () -> !rise.fun<!rise.array<"3", f32>, f32>
    %10 = "rise.pad_clamp"(%arg0) {l = "1", r = "1"} : (!rise.array<"n", f32>) -> !rise.array<"n + 2", f32>
    %11 = "rise.slide"(%10) {size = "3", step = "1"} : (!rise.array<"n + 2", f32>) -> !rise.array<"n", !rise.array<"3", f32>>
    %12 = "rise.map"(%9, %11) : (!rise.fun<!rise.array<"3", f32>, f32>, !rise.array<"n", !rise.array<"3", f32>>) -> !rise.array<"n", f32>
    %13 = "rise.literal"() {value = 5.000000e-01 : f32} : () -> f32
    %14 = "rise.take"(%arg0) {k = "2"} : (!rise.array<"n", f32>) -> !rise.array<"2", f32>
    %15 = "rise.drop"(%arg0) {k = "3"} : (!rise.array<"n", f32>) -> !rise.array<"n - 3", f32>
    %16 = "rise.reverse"(%15) : (!rise.array<"n - 3", f32>) -> !rise.array<"n - 3", f32>
    %17 = "rise.concat"(%14, %16) : (!rise.array<"2", f32>, !rise.array<"n - 3", f32>) -> !rise.array<"n - 1", f32>
    %18 = "rise.pad_const"(%13, %17) {l = "1", r = "0"} : (f32, !rise.array<"n - 1", f32>) -> !rise.array<"n", f32>
    %19 = "rise.lambda"() ({
    ^bb0(%arg4: f32):
      %78 = "rise.lambda"() ({
      ^bb0(%arg5: f32):
        %79 = "rise.lambda"() ({
        ^bb0(%arg6: f32):
          %81 = "rise.lambda"() ({
          ^bb0(%arg7: f32):
            %82 = "rise.literal"() {value = 2.000000e+00 : f32} : () -> f32
            %83 = "rise.gt"(%arg7, %82) : (f32, f32) -> i1
            %84 = "rise.if"(%83, %arg7, %arg6) : (i1, f32, f32) -> f32
            "rise.yield"(%84) : (f32) -> ()
            ub.unreachable
          }) {label = "later.b"} : () -> !rise.fun<f32, f32>
          "rise.yield"(%81) : (!rise.fun<f32, f32>) -> ()
          ub.unreachable
        }) {label = "later.a"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
        %80 = "rise.associative"(%79, %arg4, %arg5) : (!rise.fun<f32, !rise.fun<f32, f32>>, f32, f32) -> f32
        "rise.yield"(%80) : (f32) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f32, f32>
      "rise.yield"(%78) : (!rise.fun<f32, f32>) -> ()
      ub.unreachable
    }) {label = "_x"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
    %20 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
    %21 = "rise.scan"(%19, %20, %arg0) : (!rise.fun<f32, !rise.fun<f32, f32>>, f32, !rise.array<"n", f32>) -> !rise.array<"n", f32>
    %22 = "rise.lambda"() ({
    ^bb0(%arg4: f32):
      %78 = "rise.lambda"() ({
      ^bb0(%arg5: f32):
        %79 = "rise.sub"(%arg4, %arg5) : (f32, f32) -> f32
        "rise.yield"(%79) : (f32) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f32, f32>
      "rise.yield"(%78) : (!rise.fun<f32, f32>) -> ()
      ub.unreachable
    }) {label = "_x"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
    %23 = "rise.index"(%arg0, %arg2) : (!rise.array<"n", f32>, !rise.idx<"n">) -> f32
    %24 = "rise.lambda"() ({
    ^bb0(%arg4: f32):
      %78 = "rise.lambda"() ({
      ^bb0(%arg5: f32):
        %79 = "rise.literal"() {value = 2.000000e+00 : f32} : () -> f32
        %80 = "rise.mul"(%arg4, %79) : (f32, f32) -> f32
        %81 = "rise.sub"(%80, %arg5) : (f32, f32) -> f32
        "rise.yield"(%81) : (f32) -> ()
        ub.unreachable
      }) {label = "x"} : () -> !rise.fun<f32, f32>
      "rise.yield"(%78) : (!rise.fun<f32, f32>) -> ()
      ub.unreachable
    }) {label = "acc"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
    %25 = "rise.literal"() {value = 1.000000e+00 : f32} : () -> f32
    %26 = "rise.scan_seq"(%24, %25, %arg0) : (!rise.fun<f32, !rise.fun<f32, f32>>, f32, !rise.array<"n", f32>) -> !rise.array<"n", f32>
    %27 = "rise.reduce_seq"(%22, %23, %26) : (!rise.fun<f32, !rise.fun<f32, f32>>, f32, !rise.array<"n", f32>) -> f32
    %28 = "rise.lambda"() ({
    ^bb0(%arg4: !rise.array<"n", f32>):
      %78 = "rise.index"(%arg4, %arg2) : (!rise.array<"n", f32>, !rise.idx<"n">) -> f32
      %79 = "rise.literal"() {value = 1.000000e+00 : f32} : () -> f32
      %80 = "rise.add"(%78, %79) : (f32, f32) -> f32
      %81 = "rise.position"(%arg2) : (!rise.idx<"n">) -> index
      %82 = "rise.update"(%arg4, %80, %81) : (!rise.array<"n", f32>, f32, index) -> !rise.array<"n", f32>
      "rise.yield"(%82) : (!rise.array<"n", f32>) -> ()
      ub.unreachable
    }) {label = "ys"} : () -> !rise.fun<!rise.array<"n", f32>, !rise.array<"n", f32>>
    %29 = "rise.iterate"(%28, %arg0) {k = "3"} : (!rise.fun<!rise.array<"n", f32>, !rise.array<"n", f32>>, !rise.array<"n", f32>) -> !rise.array<"n", f32>
    %30 = "rise.lambda"() ({
    ^bb0(%arg4: f32):
      %78 = "rise.literal"() {value = 1.000000e+02 : f32} : () -> f32
      %79 = "rise.lt"(%arg4, %78) : (f32, f32) -> i1
      "rise.yield"(%79) : (i1) -> ()
      ub.unreachable
    }) {label = "x"} : () -> !rise.fun<f32, i1>
    %31 = "rise.lambda"() ({
    ^bb0(%arg4: f32):
      %78 = "rise.literal"() {value = 2.000000e+00 : f32} : () -> f32
      %79 = "rise.mul"(%arg4, %78) : (f32, f32) -> f32
      "rise.yield"(%79) : (f32) -> ()
      ub.unreachable
    }) {label = "x"} : () -> !rise.fun<f32, f32>
    %32 = "rise.literal"() {value = 1.000000e+00 : f32} : () -> f32
    %33 = "rise.expression"() {value = "0"} : () -> i64
    %34 = "rise.index"(%arg0, %33) : (!rise.array<"n", f32>, i64) -> f32
    %35 = "rise.abs"(%34) : (f32) -> f32
    %36 = "rise.add"(%32, %35) : (f32, f32) -> f32
    %37 = "rise.while"(%30, %31, %36) : (!rise.fun<f32, i1>, !rise.fun<f32, f32>, f32) -> f32
    %38 = "rise.lambda"() ({
    ^bb0(%arg4: f32):
      %78 = "rise.lambda"() ({
      ^bb0(%arg5: f32):
        %79 = "rise.add"(%arg4, %arg5) : (f32, f32) -> f32
        "rise.yield"(%79) : (f32) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f32, f32>
      "rise.yield"(%78) : (!rise.fun<f32, f32>) -> ()
      ub.unreachable
    }) {label = "_x"} : () -> !rise.fun<f32, !rise.fun<f32, f32>>
    %39 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
    %40 = "rise.literal"() {value = 0.000000e+00 : f32} : () -> f32
    %41 = "rise.list"(%39, %40) : (f32, f32) -> !rise.array<"2", f32>
    %42 = "rise.lambda"() ({
    ^bb0(%arg4: !rise.idx<"n">):
      %78 = "rise.cast"(%arg4) : (!rise.idx<"n">) -> i64
      %79 = "rise.literal"() {value = 3 : i64} : () -> i64
      %80 = "rise.rem"(%78, %79) : (i64, i64) -> i64
      "rise.yield"(%80) : (i64) -> ()
      ub.unreachable
    }) {label = "i"} : () -> !rise.fun<!rise.idx<"n">, i64>
    %43 = "rise.generate"(%42) {k = "n"} : (!rise.fun<!rise.idx<"n">, i64>) -> !rise.array<"n", i64>
    %44 = "rise.zip"(%43, %arg0) : (!rise.array<"n", i64>, !rise.array<"n", f32>) -> !rise.array<"n", !rise.tuple<i64, f32>>
    %45 = "rise.reduce_by_index"(%38, %41, %44) : (!rise.fun<f32, !rise.fun<f32, f32>>, !rise.array<"2", f32>, !rise.array<"n", !rise.tuple<i64, f32>>) -> !rise.array<"2", f32>
    %46 = "rise.expression"() {value = "0"} : () -> i64
    %47 = "rise.index"(%arg0, %46) : (!rise.array<"n", f32>, i64) -> f32
    %48 = "rise.lambda"() ({
    ^bb0(%arg4: f32):
      %78 = "rise.mul"(%arg4, %arg4) : (f32, f32) -> f32
      "rise.yield"(%78) : (f32) -> ()
      ub.unreachable
    }) {label = "first"} : () -> !rise.fun<f32, f32>
    %49 = "rise.apply"(%48, %47) : (!rise.fun<f32, f32>, f32) -> f32
    %50 = "rise.lambda"() ({
    ^bb0(%arg4: !rise.tuple<f32, f32>):
      %78 = "rise.fst"(%arg4) : (!rise.tuple<f32, f32>) -> f32
      %79 = "rise.snd"(%arg4) : (!rise.tuple<f32, f32>) -> f32
      %80 = "rise.mul"(%78, %79) : (f32, f32) -> f32
      "rise.yield"(%80) : (f32) -> ()
      ub.unreachable
    }) {label = "_pair"} : () -> !rise.fun<!rise.tuple<f32, f32>, f32>
    %51 = "rise.join"(%2) : (!rise.array<"n / 2", !rise.array<"2", f32>>) -> !rise.array<"(n / 2) * 2", f32>
    %52 = "rise.coerce"(%arg0) : (!rise.array<"n", f32>) -> !rise.array<"(n / 2) * 2", f32>
    %53 = "rise.zip"(%51, %52) : (!rise.array<"(n / 2) * 2", f32>, !rise.array<"(n / 2) * 2", f32>) -> !rise.array<"(n / 2) * 2", !rise.tuple<f32, f32>>
    %54 = "rise.map"(%50, %53) : (!rise.fun<!rise.tuple<f32, f32>, f32>, !rise.array<"(n / 2) * 2", !rise.tuple<f32, f32>>) -> !rise.array<"(n / 2) * 2", f32>
    %55 = "rise.fst"(%4) : (!rise.tuple<!rise.array<"2", ui8>, !rise.array<"2", i1>>) -> !rise.array<"2", ui8>
    %56 = "rise.expression"() {value = "0"} : () -> i64
    %57 = "rise.index"(%55, %56) : (!rise.array<"2", ui8>, i64) -> ui8
    %58 = "rise.clamp_idx"(%57) {k = "n"} : (ui8) -> !rise.idx<"n">
    %59 = "rise.index"(%arg0, %58) : (!rise.array<"n", f32>, !rise.idx<"n">) -> f32
    %60 = "rise.lambda"() ({
    ^bb0(%arg4: !rise.idx<"2">):
      %78 = "rise.cast"(%arg4) : (!rise.idx<"2">) -> i64
      "rise.yield"(%78) : (i64) -> ()
      ub.unreachable
    }) {label = "_x"} : () -> !rise.fun<!rise.idx<"2">, i64>
    %61 = "rise.generate"(%60) {k = "2"} : (!rise.fun<!rise.idx<"2">, i64>) -> !rise.array<"2", i64>
    %62 = "rise.snd"(%4) : (!rise.tuple<!rise.array<"2", ui8>, !rise.array<"2", i1>>) -> !rise.array<"2", i1>
    %63 = "rise.lambda"() ({
    ^bb0(%arg4: ui32):
      %78 = "rise.fst"(%4) : (!rise.tuple<!rise.array<"2", ui8>, !rise.array<"2", i1>>) -> !rise.array<"2", ui8>
      %79 = "rise.expression"() {value = "0"} : () -> i64
      %80 = "rise.index"(%78, %79) : (!rise.array<"2", ui8>, i64) -> ui8
      %81 = "rise.cast"(%80) : (ui8) -> ui32
      %82 = "rise.add"(%arg4, %81) : (ui32, ui32) -> ui32
      "rise.yield"(%82) : (ui32) -> ()
      ub.unreachable
    }) {label = "t"} : () -> !rise.fun<ui32, ui32>
    %64 = "rise.map"(%63, %arg3) : (!rise.fun<ui32, ui32>, !rise.array<"2", ui32>) -> !rise.array<"2", ui32>
    %65 = "rise.pair"(%62, %64) : (!rise.array<"2", i1>, !rise.array<"2", ui32>) -> !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>
    %66 = "rise.pair"(%61, %65) : (!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>) -> !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>
    %67 = "rise.pair"(%59, %66) : (f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>) -> !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>
    %68 = "rise.pair"(%54, %67) : (!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>) -> !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>
    %69 = "rise.pair"(%49, %68) : (f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>) -> !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>
    %70 = "rise.pair"(%45, %69) : (!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>) -> !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>
    %71 = "rise.pair"(%37, %70) : (f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>) -> !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>
    %72 = "rise.pair"(%29, %71) : (!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>) -> !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>
    %73 = "rise.pair"(%27, %72) : (f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>) -> !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>
    %74 = "rise.pair"(%21, %73) : (!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>) -> !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>>
    %75 = "rise.pair"(%18, %74) : (!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>>) -> !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>>>
    %76 = "rise.pair"(%12, %75) : (!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>>>) -> !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>>>>
    %77 = "rise.pair"(%8, %76) : (!rise.array<"(n / 2) * 2", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>>>>) -> !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>>>>>
    return %77 : !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"n", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"(n / 2) * 2", f32>, !rise.tuple<f32, !rise.tuple<!rise.array<"2", i64>, !rise.tuple<!rise.array<"2", i1>, !rise.array<"2", ui32>>>>>>>>>>>>>>
  }
}
