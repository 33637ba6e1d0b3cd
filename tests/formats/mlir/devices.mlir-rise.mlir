module {
  func.func @main(%arg0: !rise.array<"2", !rise.array<"2", f16>>) -> !rise.tuple<!rise.array<"2", !rise.array<"2", f32>>, !rise.tuple<!rise.array<"2", !rise.array<"2", f16>>, !rise.array<"2", !rise.array<"2", f16>>>> attributes {rise.entry = {inputs = ["a"], version = 1 : i64}} {
    %0 = "rise.load_fragment"(%arg0) {role = "left(rowMajor)"} : (!rise.array<"2", !rise.array<"2", f16>>) -> !rise.fragment<"left(rowMajor)", "2", "2", f16>
    %1 = "rise.load_fragment"(%arg0) {role = "right(columnMajor)"} : (!rise.array<"2", !rise.array<"2", f16>>) -> !rise.fragment<"right(columnMajor)", "2", "2", f16>
    %2 = "rise.literal"() {value = 1.000000e+00 : f32} : () -> f32
    %3 = "rise.fill_fragment"(%2) {columns = "2", rows = "2"} : (f32) -> !rise.fragment<"accumulator", "2", "2", f32>
    %4 = "rise.multiply_add"(%0, %1, %3) : (!rise.fragment<"left(rowMajor)", "2", "2", f16>, !rise.fragment<"right(columnMajor)", "2", "2", f16>, !rise.fragment<"accumulator", "2", "2", f32>) -> !rise.fragment<"accumulator", "2", "2", f32>
    %5 = "rise.let"(%4) {label = "product"} : (!rise.fragment<"accumulator", "2", "2", f32>) -> !rise.fragment<"accumulator", "2", "2", f32>
    %6 = "rise.lambda"() ({
    ^bb0(%arg1: f32):
      %15 = "rise.neg"(%arg1) : (f32) -> f32
      "rise.yield"(%15) : (f32) -> ()
      ub.unreachable
    }) {label = "_x"} : () -> !rise.fun<f32, f32>
    %7 = "rise.map_fragment"(%6, %5) : (!rise.fun<f32, f32>, !rise.fragment<"accumulator", "2", "2", f32>) -> !rise.fragment<"accumulator", "2", "2", f32>
    %8 = "rise.store_fragment"(%7) : (!rise.fragment<"accumulator", "2", "2", f32>) -> !rise.array<"2", !rise.array<"2", f32>>
    %9 = "rise.lambda"() ({
    ^bb0(%arg1: !rise.array<"2", f16>):
      %15 = "rise.lambda"() ({
      ^bb0(%arg2: f16):
        %20 = "rise.abs"(%arg2) : (f16) -> f16
        "rise.yield"(%20) : (f16) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f16, f16>
      %16 = "rise.lambda"() ({
      ^bb0(%arg2: f16):
        %20 = "rise.neg"(%arg2) : (f16) -> f16
        "rise.yield"(%20) : (f16) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f16, f16>
      %17 = "rise.map_thread"(%16, %arg1) : (!rise.fun<f16, f16>, !rise.array<"2", f16>) -> !rise.array<"2", f16>
      %18 = "rise.to_mem_in"(%17) {space = "local"} : (!rise.array<"2", f16>) -> !rise.array<"2", f16>
      %19 = "rise.map_warp"(%15, %18) : (!rise.fun<f16, f16>, !rise.array<"2", f16>) -> !rise.array<"2", f16>
      "rise.yield"(%19) : (!rise.array<"2", f16>) -> ()
      ub.unreachable
    }) {label = "row"} : () -> !rise.fun<!rise.array<"2", f16>, !rise.array<"2", f16>>
    %10 = "rise.map_workgroup"(%9, %arg0) : (!rise.fun<!rise.array<"2", f16>, !rise.array<"2", f16>>, !rise.array<"2", !rise.array<"2", f16>>) -> !rise.array<"2", !rise.array<"2", f16>>
    %11 = "rise.lambda"() ({
    ^bb0(%arg1: !rise.array<"2", f16>):
      %15 = "rise.lambda"() ({
      ^bb0(%arg2: f16):
        %17 = "rise.neg"(%arg2) : (f16) -> f16
        "rise.yield"(%17) : (f16) -> ()
        ub.unreachable
      }) {label = "_x"} : () -> !rise.fun<f16, f16>
      %16 = "rise.map_tile"(%15, %arg1) : (!rise.fun<f16, f16>, !rise.array<"2", f16>) -> !rise.array<"2", f16>
      "rise.yield"(%16) : (!rise.array<"2", f16>) -> ()
      ub.unreachable
    }) {label = "_x"} : () -> !rise.fun<!rise.array<"2", f16>, !rise.array<"2", f16>>
    %12 = "rise.map_grid"(%11, %arg0) : (!rise.fun<!rise.array<"2", f16>, !rise.array<"2", f16>>, !rise.array<"2", !rise.array<"2", f16>>) -> !rise.array<"2", !rise.array<"2", f16>>
    %13 = "rise.pair"(%10, %12) : (!rise.array<"2", !rise.array<"2", f16>>, !rise.array<"2", !rise.array<"2", f16>>) -> !rise.tuple<!rise.array<"2", !rise.array<"2", f16>>, !rise.array<"2", !rise.array<"2", f16>>>
    %14 = "rise.pair"(%8, %13) : (!rise.array<"2", !rise.array<"2", f32>>, !rise.tuple<!rise.array<"2", !rise.array<"2", f16>>, !rise.array<"2", !rise.array<"2", f16>>>) -> !rise.tuple<!rise.array<"2", !rise.array<"2", f32>>, !rise.tuple<!rise.array<"2", !rise.array<"2", f16>>, !rise.array<"2", !rise.array<"2", f16>>>>
    return %14 : !rise.tuple<!rise.array<"2", !rise.array<"2", f32>>, !rise.tuple<!rise.array<"2", !rise.array<"2", f16>>, !rise.array<"2", !rise.array<"2", f16>>>>
  }
}
