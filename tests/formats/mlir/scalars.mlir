module {
  func.func private @rise_main.compute(%arg0: f32, %arg1: i32, %arg2: i8, %arg3: i16, %arg4: i16, %arg5: i16, %arg6: memref<10xf32> {llvm.noalias}, %arg7: memref<8xf32> {llvm.noalias}, %arg8: memref<9xi32> {llvm.noalias}, %arg9: memref<7xi8> {llvm.noalias}, %arg10: memref<1xi8> {llvm.noalias}, %arg11: memref<1xi16> {llvm.noalias}, %arg12: memref<1xi16> {llvm.noalias}, %arg13: memref<1xi8> {llvm.noalias}, %arg14: memref<1xi16> {llvm.noalias}, %arg15: memref<1xi64> {llvm.noalias}, %arg16: memref<1xf64> {llvm.noalias}, %arg17: memref<1xi64> {llvm.noalias}) {
    %cst = arith.constant 1.000000e+00 : f32
    %0 = arith.addf %arg0, %cst fastmath<arcp,contract> : f32
    %c0 = arith.constant 0 : index
    memref.store %0, %arg6[%c0] : memref<10xf32>
    %cst_0 = arith.constant 2.000000e+00 : f32
    %1 = arith.subf %arg0, %cst_0 fastmath<arcp,contract> : f32
    %c1 = arith.constant 1 : index
    memref.store %1, %arg6[%c1] : memref<10xf32>
    %cst_1 = arith.constant 3.000000e+00 : f32
    %2 = arith.mulf %arg0, %cst_1 fastmath<arcp,contract> : f32
    %c2 = arith.constant 2 : index
    memref.store %2, %arg6[%c2] : memref<10xf32>
    %cst_2 = arith.constant 4.000000e+00 : f32
    %3 = arith.divf %arg0, %cst_2 fastmath<arcp,contract> : f32
    %c3 = arith.constant 3 : index
    memref.store %3, %arg6[%c3] : memref<10xf32>
    %cst_3 = arith.constant 5.000000e-01 : f32
    %4 = arith.remf %arg0, %cst_3 : f32
    %c4 = arith.constant 4 : index
    memref.store %4, %arg6[%c4] : memref<10xf32>
    %5 = arith.negf %arg0 : f32
    %c5 = arith.constant 5 : index
    memref.store %5, %arg6[%c5] : memref<10xf32>
    %6 = math.absf %arg0 : f32
    %c6 = arith.constant 6 : index
    memref.store %6, %arg6[%c6] : memref<10xf32>
    %7 = arith.cmpf olt, %arg0, %cst_3 : f32
    %8 = arith.select %7, %arg0, %cst_3 : f32
    %c7 = arith.constant 7 : index
    memref.store %8, %arg6[%c7] : memref<10xf32>
    %cst_4 = arith.constant 0x7F800000 : f32
    %9 = arith.cmpf ogt, %arg0, %cst_4 : f32
    %10 = arith.select %9, %arg0, %cst_4 : f32
    %c8 = arith.constant 8 : index
    memref.store %10, %arg6[%c8] : memref<10xf32>
    %11 = math.roundeven %arg0 : f32
    %c9 = arith.constant 9 : index
    memref.store %11, %arg6[%c9] : memref<10xf32>
    %12 = math.sqrt %arg0 : f32
    %cst_5 = arith.constant 6.400000e+01 : f32
    %13 = arith.mulf %12, %cst_5 fastmath<arcp,contract> : f32
    %14 = math.floor %13 : f32
    memref.store %14, %arg7[%c0] : memref<8xf32>
    %15 = math.exp %arg0 : f32
    %16 = arith.mulf %15, %cst_5 fastmath<arcp,contract> : f32
    %17 = math.floor %16 : f32
    memref.store %17, %arg7[%c1] : memref<8xf32>
    %18 = math.log %arg0 : f32
    %19 = arith.mulf %18, %cst_5 fastmath<arcp,contract> : f32
    %20 = math.floor %19 : f32
    memref.store %20, %arg7[%c2] : memref<8xf32>
    %21 = math.powf %arg0, %arg0 : f32
    %22 = arith.mulf %21, %cst_5 fastmath<arcp,contract> : f32
    %23 = math.floor %22 : f32
    memref.store %23, %arg7[%c3] : memref<8xf32>
    %24 = math.tanh %arg0 : f32
    %25 = arith.mulf %24, %cst_5 fastmath<arcp,contract> : f32
    %26 = math.floor %25 : f32
    memref.store %26, %arg7[%c4] : memref<8xf32>
    %27 = math.erf %arg0 : f32
    %28 = arith.mulf %27, %cst_5 fastmath<arcp,contract> : f32
    %29 = math.floor %28 : f32
    memref.store %29, %arg7[%c5] : memref<8xf32>
    %30 = math.sin %arg0 : f32
    %31 = arith.mulf %30, %cst_5 fastmath<arcp,contract> : f32
    %32 = math.floor %31 : f32
    memref.store %32, %arg7[%c6] : memref<8xf32>
    %33 = math.cos %arg0 : f32
    %34 = arith.mulf %33, %cst_5 fastmath<arcp,contract> : f32
    %35 = math.floor %34 : f32
    memref.store %35, %arg7[%c7] : memref<8xf32>
    %c2_i32 = arith.constant 2 : i32
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %36 = arith.cmpi eq, %c2_i32, %c0_i32 : i32
    %c-1_i32 = arith.constant -1 : i32
    %37 = arith.cmpi eq, %c2_i32, %c-1_i32 : i32
    %38 = arith.ori %36, %37 : i1
    %39 = arith.select %38, %c1_i32, %c2_i32 : i32
    %40 = arith.subi %c0_i32, %arg1 : i32
    %41 = arith.divsi %arg1, %39 : i32
    %42 = arith.select %37, %40, %41 : i32
    %43 = arith.select %36, %c0_i32, %42 : i32
    memref.store %43, %arg8[%c0] : memref<9xi32>
    %c4_i32 = arith.constant 4 : i32
    %44 = arith.cmpi eq, %c4_i32, %c0_i32 : i32
    %45 = arith.cmpi eq, %c4_i32, %c-1_i32 : i32
    %46 = arith.ori %44, %45 : i1
    %47 = arith.select %46, %c1_i32, %c4_i32 : i32
    %48 = arith.remsi %arg1, %47 : i32
    %49 = arith.select %44, %arg1, %48 : i32
    memref.store %49, %arg8[%c1] : memref<9xi32>
    %c7_i32 = arith.constant 7 : i32
    %50 = arith.addi %arg1, %c7_i32 : i32
    %51 = arith.cmpi eq, %50, %c0_i32 : i32
    %52 = arith.cmpi eq, %50, %c-1_i32 : i32
    %53 = arith.ori %51, %52 : i1
    %54 = arith.select %53, %c1_i32, %50 : i32
    %55 = arith.divsi %arg1, %54 : i32
    %56 = arith.select %52, %40, %55 : i32
    %57 = arith.select %51, %c0_i32, %56 : i32
    memref.store %57, %arg8[%c2] : memref<9xi32>
    %c12_i32 = arith.constant 12 : i32
    %58 = arith.andi %arg1, %c12_i32 : i32
    memref.store %58, %arg8[%c3] : memref<9xi32>
    %59 = arith.ori %arg1, %c2_i32 : i32
    memref.store %59, %arg8[%c4] : memref<9xi32>
    %c5_i32 = arith.constant 5 : i32
    %60 = arith.xori %arg1, %c5_i32 : i32
    memref.store %60, %arg8[%c5] : memref<9xi32>
    %c3_i32 = arith.constant 3 : i32
    %c31_i32 = arith.constant 31 : i32
    %61 = arith.andi %c3_i32, %c31_i32 : i32
    %62 = arith.shli %arg1, %61 : i32
    memref.store %62, %arg8[%c6] : memref<9xi32>
    %63 = arith.andi %c1_i32, %c31_i32 : i32
    %64 = arith.shrsi %arg1, %63 : i32
    memref.store %64, %arg8[%c7] : memref<9xi32>
    %65 = arith.bitcast %arg0 : f32 to i32
    memref.store %65, %arg8[%c8] : memref<9xi32>
    %cst_6 = arith.constant 1.000000e+30 : f32
    %66 = arith.mulf %arg0, %cst_6 fastmath<arcp,contract> : f32
    %cst_7 = arith.constant -9.22337203E+18 : f32
    %cst_8 = arith.constant 9.22337203E+18 : f32
    %67 = arith.cmpf ogt, %66, %cst_7 : f32
    %68 = arith.select %67, %66, %cst_7 : f32
    %69 = arith.cmpf olt, %68, %cst_8 : f32
    %70 = arith.fptosi %68 : f32 to i64
    %c9223372036854775807_i64 = arith.constant 9223372036854775807 : i64
    %71 = arith.select %69, %70, %c9223372036854775807_i64 : i64
    %72 = arith.cmpf oeq, %66, %66 : f32
    %c0_i64 = arith.constant 0 : i64
    %73 = arith.select %72, %71, %c0_i64 : i64
    memref.store %73, %arg17[%c0] : memref<1xi64>
    %74 = arith.extf %arg0 : f32 to f64
    memref.store %74, %arg16[%c0] : memref<1xf64>
    %75 = arith.extsi %arg1 : i32 to i64
    memref.store %75, %arg15[%c0] : memref<1xi64>
    memref.store %arg5, %arg14[%c0] : memref<1xi16>
    %76 = arith.trunci %arg5 : i16 to i8
    memref.store %76, %arg13[%c0] : memref<1xi8>
    %c16256_i16 = arith.constant 16256 : i16
    %77 = arith.extui %arg4 : i16 to i32
    %c16_i32 = arith.constant 16 : i32
    %78 = arith.shli %77, %c16_i32 : i32
    %79 = arith.bitcast %78 : i32 to f32
    %80 = arith.extui %c16256_i16 : i16 to i32
    %81 = arith.shli %80, %c16_i32 : i32
    %82 = arith.bitcast %81 : i32 to f32
    %83 = arith.addf %79, %82 fastmath<arcp,contract> : f32
    %84 = arith.truncf %83 : f32 to bf16
    %85 = arith.bitcast %84 : bf16 to i16
    memref.store %85, %arg12[%c0] : memref<1xi16>
    %c16384_i16 = arith.constant 16384 : i16
    %86 = arith.bitcast %arg3 : i16 to f16
    %87 = arith.extf %86 : f16 to f32
    %88 = arith.bitcast %c16384_i16 : i16 to f16
    %89 = arith.extf %88 : f16 to f32
    %90 = arith.mulf %87, %89 fastmath<arcp,contract> : f32
    %91 = arith.truncf %90 : f32 to f16
    %92 = arith.bitcast %91 : f16 to i16
    memref.store %92, %arg11[%c0] : memref<1xi16>
    %c3_i8 = arith.constant 3 : i8
    %c0_i8 = arith.constant 0 : i8
    %c1_i8 = arith.constant 1 : i8
    %93 = arith.cmpi eq, %c3_i8, %c0_i8 : i8
    %94 = arith.select %93, %c1_i8, %c3_i8 : i8
    %95 = arith.divui %arg2, %94 : i8
    %96 = arith.select %93, %c0_i8, %95 : i8
    memref.store %96, %arg10[%c0] : memref<1xi8>
    %97 = arith.cmpi eq, %arg1, %c1_i32 : i32
    %98 = arith.extui %97 : i1 to i8
    memref.store %98, %arg9[%c0] : memref<7xi8>
    %99 = arith.cmpi ne, %arg1, %c1_i32 : i32
    %100 = arith.extui %99 : i1 to i8
    memref.store %100, %arg9[%c1] : memref<7xi8>
    %101 = arith.cmpi slt, %arg1, %c1_i32 : i32
    %102 = arith.extui %101 : i1 to i8
    memref.store %102, %arg9[%c2] : memref<7xi8>
    %103 = arith.cmpi sle, %arg1, %c1_i32 : i32
    %104 = arith.extui %103 : i1 to i8
    memref.store %104, %arg9[%c3] : memref<7xi8>
    %c100_i8 = arith.constant 100 : i8
    %105 = arith.cmpi ugt, %arg2, %c100_i8 : i8
    %106 = arith.extui %105 : i1 to i8
    memref.store %106, %arg9[%c4] : memref<7xi8>
    %107 = arith.cmpf oge, %arg0, %cst : f32
    %108 = arith.extui %107 : i1 to i8
    memref.store %108, %arg9[%c5] : memref<7xi8>
    %109 = arith.cmpf oeq, %arg0, %arg0 : f32
    %true = arith.constant true
    %110 = arith.xori %109, %true : i1
    %111 = arith.extui %110 : i1 to i8
    memref.store %111, %arg9[%c6] : memref<7xi8>
    return
  }
  func.func @rise_main(%arg0: f32, %arg1: i32, %arg2: i8, %arg3: i16, %arg4: i16, %arg5: i16, %arg6: memref<10xf32> {llvm.noalias}, %arg7: memref<8xf32> {llvm.noalias}, %arg8: memref<9xi32> {llvm.noalias}, %arg9: memref<7xi8> {llvm.noalias}, %arg10: memref<1xi8> {llvm.noalias}, %arg11: memref<1xi16> {llvm.noalias}, %arg12: memref<1xi16> {llvm.noalias}, %arg13: memref<1xi8> {llvm.noalias}, %arg14: memref<1xi16> {llvm.noalias}, %arg15: memref<1xi64> {llvm.noalias}, %arg16: memref<1xf64> {llvm.noalias}, %arg17: memref<1xi64> {llvm.noalias}) -> i32 attributes {rise.entry = {inputs = ["x", "k", "u", "h", "b", "s"], types = ["f32", "i32", "u8", "f16", "bf16", "i16", "Tuple[Array[10, f32], Tuple[Array[8, f32], Tuple[Array[9, i32], Tuple[Array[7, bool], Tuple[u8, Tuple[f16, Tuple[bf16, Tuple[i8, Tuple[u16, Tuple[u64, Tuple[f64, i64]]]]]]]]]]]"], version = 1 : i64}} {
    %true = arith.constant true
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %0 = scf.if %true -> (i32) {
      func.call @rise_main.compute(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %arg11, %arg12, %arg13, %arg14, %arg15, %arg16, %arg17) : (f32, i32, i8, i16, i16, i16, memref<10xf32>, memref<8xf32>, memref<9xi32>, memref<7xi8>, memref<1xi8>, memref<1xi16>, memref<1xi16>, memref<1xi8>, memref<1xi16>, memref<1xi64>, memref<1xf64>, memref<1xi64>) -> ()
      scf.yield %c0_i32 : i32
    } else {
      scf.yield %c1_i32 : i32
    }
    return %0 : i32
  }
}
