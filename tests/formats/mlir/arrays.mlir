#map = affine_map<()[s0] -> (s0 * 2)>
module {
  memref.global "private" constant @rise_main.constant18 : memref<4xf32> = dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> {alignment = 64 : i64}
  memref.global "private" constant @rise_main.constant19 : memref<2xf32> = dense<0.000000e+00> {alignment = 64 : i64}
  func.func private @rise_main.compute(%arg0: memref<0xf32> {llvm.noalias}, %arg1: memref<2xi8> {llvm.noalias}, %arg2: memref<2xi8> {llvm.noalias}, %arg3: i64, %arg4: memref<2xi32> {llvm.noalias}, %arg5: memref<0xf32> {llvm.noalias}, %arg6: memref<0xf32> {llvm.noalias}, %arg7: memref<0xf32> {llvm.noalias}, %arg8: memref<0xf32> {llvm.noalias}, %arg9: memref<1xf32> {llvm.noalias}, %arg10: memref<0xf32> {llvm.noalias}, %arg11: memref<1xf32> {llvm.noalias}, %arg12: memref<2xf32> {llvm.noalias}, %arg13: memref<1xf32> {llvm.noalias}, %arg14: memref<0xf32> {llvm.noalias}, %arg15: memref<1xf32> {llvm.noalias}, %arg16: memref<2xi64> {llvm.noalias}, %arg17: memref<2xi8> {llvm.noalias}, %arg18: memref<0xf32> {llvm.noalias}, %arg19: i64) {
    %0 = arith.index_cast %arg19 : i64 to index
    %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%0], strides: [1] : memref<0xf32> to memref<?xf32>
    %c2_i64 = arith.constant 2 : i64
    %c1_i64 = arith.constant 1 : i64
    %1 = arith.shrsi %arg19, %c1_i64 : i64
    %2 = arith.muli %c2_i64, %1 : i64
    %3 = arith.index_cast %2 : i64 to index
    %reinterpret_cast_0 = memref.reinterpret_cast %arg5 to offset: [0], sizes: [%3], strides: [1] : memref<0xf32> to memref<?xf32>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg6 to offset: [0], sizes: [%0], strides: [1] : memref<0xf32> to memref<?xf32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg7 to offset: [0], sizes: [%0], strides: [1] : memref<0xf32> to memref<?xf32>
    %reinterpret_cast_3 = memref.reinterpret_cast %arg8 to offset: [0], sizes: [%0], strides: [1] : memref<0xf32> to memref<?xf32>
    %reinterpret_cast_4 = memref.reinterpret_cast %arg10 to offset: [0], sizes: [%0], strides: [1] : memref<0xf32> to memref<?xf32>
    %reinterpret_cast_5 = memref.reinterpret_cast %arg14 to offset: [0], sizes: [%3], strides: [1] : memref<0xf32> to memref<?xf32>
    %c32_i64 = arith.constant 32 : i64
    %4 = arith.addi %arg19, %c32_i64 : i64
    %5 = arith.maxsi %4, %c1_i64 : i64
    %6 = arith.index_cast %5 : i64 to index
    %reinterpret_cast_6 = memref.reinterpret_cast %arg18 to offset: [0], sizes: [%6], strides: [1] : memref<0xf32> to memref<?xf32>
    %7 = arith.index_cast %1 : i64 to index
    %alloca = memref.alloca() {alignment = 64 : i64} : memref<1xf32>
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    affine.for %arg20 = 0 to 2 {
      %29 = arith.index_cast %arg20 : index to i64
      affine.for %arg21 = 0 to %7 {
        %30 = arith.index_cast %arg21 : index to i64
        memref.store %cst, %alloca[%c0] : memref<1xf32>
        affine.for %arg22 = 0 to 2 {
          %35 = arith.index_cast %arg22 : index to i64
          %36 = memref.load %alloca[%c0] : memref<1xf32>
          %37 = arith.muli %c2_i64, %30 : i64
          %38 = arith.addi %37, %35 : i64
          %39 = arith.index_cast %38 : i64 to index
          %40 = memref.load %reinterpret_cast[%39] : memref<?xf32>
          %41 = memref.get_global @rise_main.constant18 : memref<4xf32>
          %42 = arith.muli %c2_i64, %29 : i64
          %43 = arith.addi %42, %35 : i64
          %44 = arith.index_cast %43 : i64 to index
          %45 = memref.load %41[%44] : memref<4xf32>
          %46 = arith.mulf %40, %45 fastmath<arcp,contract> : f32
          %47 = arith.addf %36, %46 fastmath<arcp,contract> : f32
          memref.store %47, %alloca[%c0] : memref<1xf32>
        }
        %31 = memref.load %alloca[%c0] : memref<1xf32>
        %32 = arith.muli %1, %29 : i64
        %33 = arith.addi %32, %30 : i64
        %34 = arith.index_cast %33 : i64 to index
        memref.store %31, %reinterpret_cast_0[%34] : memref<?xf32>
      }
    }
    %alloca_7 = memref.alloca() {alignment = 64 : i64} : memref<1xf32>
    %c-1_i64 = arith.constant -1 : i64
    %c0_i64 = arith.constant 0 : i64
    affine.for %arg20 = 0 to %0 {
      %29 = arith.index_cast %arg20 : index to i64
      memref.store %cst, %alloca_7[%c0] : memref<1xf32>
      affine.for %arg21 = 0 to 3 {
        %32 = arith.index_cast %arg21 : index to i64
        %33 = memref.load %alloca_7[%c0] : memref<1xf32>
        %34 = arith.addi %29, %32 : i64
        %35 = arith.addi %34, %c-1_i64 : i64
        %36 = arith.addi %arg19, %c-1_i64 : i64
        %37 = arith.minsi %35, %36 : i64
        %38 = arith.maxsi %37, %c0_i64 : i64
        %39 = arith.index_cast %38 : i64 to index
        %40 = memref.load %reinterpret_cast[%39] : memref<?xf32>
        %41 = arith.cmpf ogt, %33, %40 : f32
        %42 = arith.select %41, %33, %40 : f32
        memref.store %42, %alloca_7[%c0] : memref<1xf32>
      }
      %30 = memref.load %alloca_7[%c0] : memref<1xf32>
      %31 = arith.index_cast %29 : i64 to index
      memref.store %30, %reinterpret_cast_1[%31] : memref<?xf32>
    }
    %alloca_8 = memref.alloca() {alignment = 64 : i64} : memref<1xf32>
    memref.store %cst, %alloca_8[%c0] : memref<1xf32>
    %cst_9 = arith.constant 2.000000e+00 : f32
    affine.for %arg20 = 0 to %0 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = memref.load %alloca_8[%c0] : memref<1xf32>
      %31 = arith.index_cast %29 : i64 to index
      %32 = memref.load %reinterpret_cast[%31] : memref<?xf32>
      %33 = arith.cmpf ogt, %32, %cst_9 : f32
      scf.if %33 {
        %35 = memref.load %reinterpret_cast[%31] : memref<?xf32>
        memref.store %35, %alloca_8[%c0] : memref<1xf32>
      } else {
        memref.store %30, %alloca_8[%c0] : memref<1xf32>
      }
      %34 = memref.load %alloca_8[%c0] : memref<1xf32>
      memref.store %34, %reinterpret_cast_3[%31] : memref<?xf32>
    }
    %alloca_10 = memref.alloca() {alignment = 64 : i64} : memref<1xf32>
    %alloca_11 = memref.alloca() {alignment = 64 : i64} : memref<1xf32>
    %8 = arith.index_cast %arg3 : i64 to index
    %9 = memref.load %reinterpret_cast[%8] : memref<?xf32>
    memref.store %9, %alloca_11[%c0] : memref<1xf32>
    %cst_12 = arith.constant 1.000000e+00 : f32
    affine.for %arg20 = 0 to 3 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = memref.load %alloca_11[%c0] : memref<1xf32>
      %31 = arith.addf %30, %cst_12 fastmath<arcp,contract> : f32
      memref.store %31, %alloca_11[%c0] : memref<1xf32>
    }
    %10 = memref.load %alloca_11[%c0] : memref<1xf32>
    memref.store %10, %alloca_10[%c0] : memref<1xf32>
    affine.for %arg20 = 0 to %0 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.index_cast %29 : i64 to index
      %31 = memref.load %reinterpret_cast[%30] : memref<?xf32>
      memref.store %31, %reinterpret_cast_4[%30] : memref<?xf32>
    }
    %11 = memref.load %alloca_10[%c0] : memref<1xf32>
    memref.store %11, %reinterpret_cast_4[%8] : memref<?xf32>
    affine.for %arg20 = 0 to #map()[%7] {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.index_cast %29 : i64 to index
      %31 = memref.load %reinterpret_cast[%30] : memref<?xf32>
      %32 = memref.load %reinterpret_cast[%30] : memref<?xf32>
      %33 = arith.mulf %31, %32 fastmath<arcp,contract> : f32
      memref.store %33, %reinterpret_cast_5[%30] : memref<?xf32>
    }
    %alloca_13 = memref.alloca() {alignment = 64 : i64} : memref<2xi32>
    affine.for %arg20 = 0 to 2 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.index_cast %29 : i64 to index
      %31 = memref.load %arg4[%30] : memref<2xi32>
      %32 = memref.load %arg1[%c0] : memref<2xi8>
      %33 = arith.extui %32 : i8 to i32
      %34 = arith.addi %31, %33 : i32
      memref.store %34, %alloca_13[%30] : memref<2xi32>
    }
    %alloca_14 = memref.alloca() {alignment = 64 : i64} : memref<2xf32>
    affine.for %arg20 = 0 to 2 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = memref.get_global @rise_main.constant19 : memref<2xf32>
      %31 = arith.index_cast %29 : i64 to index
      %32 = memref.load %30[%31] : memref<2xf32>
      memref.store %32, %alloca_14[%31] : memref<2xf32>
    }
    %c3_i64 = arith.constant 3 : i64
    %false = arith.constant false
    %alloca_15 = memref.alloca() {alignment = 64 : i64} : memref<1xf32>
    affine.for %arg20 = 0 to %0 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.cmpi eq, %c3_i64, %c0_i64 : i64
      %31 = arith.cmpi eq, %c3_i64, %c-1_i64 : i64
      %32 = arith.ori %30, %31 : i1
      %33 = arith.select %32, %c1_i64, %c3_i64 : i64
      %34 = arith.remsi %29, %33 : i64
      %35 = arith.select %30, %29, %34 : i64
      %36 = arith.cmpi sge, %35, %c0_i64 : i64
      %37 = arith.cmpi slt, %35, %c2_i64 : i64
      %38 = arith.select %36, %37, %false : i1
      scf.if %38 {
        %39 = arith.minsi %35, %c1_i64 : i64
        %40 = arith.maxsi %39, %c0_i64 : i64
        %41 = arith.index_cast %40 : i64 to index
        %42 = memref.load %alloca_14[%41] : memref<2xf32>
        %43 = arith.index_cast %29 : i64 to index
        %44 = memref.load %reinterpret_cast[%43] : memref<?xf32>
        %45 = arith.addf %42, %44 fastmath<arcp,contract> : f32
        memref.store %45, %alloca_15[%c0] : memref<1xf32>
        %46 = memref.load %alloca_15[%c0] : memref<1xf32>
        memref.store %46, %alloca_14[%41] : memref<2xf32>
      }
    }
    %cst_16 = arith.constant 5.000000e-01 : f32
    memref.store %cst_16, %reinterpret_cast_2[%c0] : memref<?xf32>
    affine.for %arg20 = 1 to 3 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.addi %29, %c-1_i64 : i64
      %31 = arith.index_cast %30 : i64 to index
      %32 = memref.load %reinterpret_cast[%31] : memref<?xf32>
      %33 = arith.index_cast %29 : i64 to index
      memref.store %32, %reinterpret_cast_2[%33] : memref<?xf32>
    }
    affine.for %arg20 = 3 to %0 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.muli %c-1_i64, %29 : i64
      %31 = arith.addi %arg19, %30 : i64
      %32 = arith.addi %31, %c2_i64 : i64
      %33 = arith.index_cast %32 : i64 to index
      %34 = memref.load %reinterpret_cast[%33] : memref<?xf32>
      %35 = arith.index_cast %29 : i64 to index
      memref.store %34, %reinterpret_cast_2[%35] : memref<?xf32>
    }
    %alloca_17 = memref.alloca() {alignment = 64 : i64} : memref<1xf32>
    memref.store %cst_12, %alloca_17[%c0] : memref<1xf32>
    %c16_i64 = arith.constant 16 : i64
    affine.for %arg20 = 0 to %0 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = memref.load %alloca_17[%c0] : memref<1xf32>
      %31 = arith.mulf %30, %cst_9 fastmath<arcp,contract> : f32
      %32 = arith.index_cast %29 : i64 to index
      %33 = memref.load %reinterpret_cast[%32] : memref<?xf32>
      %34 = arith.subf %31, %33 fastmath<arcp,contract> : f32
      memref.store %34, %alloca_17[%c0] : memref<1xf32>
      %35 = memref.load %alloca_17[%c0] : memref<1xf32>
      %36 = arith.addi %29, %c16_i64 : i64
      %37 = arith.index_cast %36 : i64 to index
      memref.store %35, %reinterpret_cast_6[%37] : memref<?xf32>
    }
    %alloca_18 = memref.alloca() {alignment = 64 : i64} : memref<1xf32>
    %12 = memref.load %reinterpret_cast[%8] : memref<?xf32>
    memref.store %12, %alloca_18[%c0] : memref<1xf32>
    affine.for %arg20 = 0 to %0 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = memref.load %alloca_18[%c0] : memref<1xf32>
      %31 = arith.addi %29, %c16_i64 : i64
      %32 = arith.index_cast %31 : i64 to index
      %33 = memref.load %reinterpret_cast_6[%32] : memref<?xf32>
      %34 = arith.subf %30, %33 fastmath<arcp,contract> : f32
      memref.store %34, %alloca_18[%c0] : memref<1xf32>
    }
    %13 = memref.load %alloca_18[%c0] : memref<1xf32>
    memref.store %13, %arg9[%c0] : memref<1xf32>
    %alloca_19 = memref.alloca() {alignment = 64 : i64} : memref<1xf32>
    %14 = memref.load %reinterpret_cast[%c0] : memref<?xf32>
    %15 = math.absf %14 : f32
    %16 = arith.addf %cst_12, %15 fastmath<arcp,contract> : f32
    memref.store %16, %alloca_19[%c0] : memref<1xf32>
    %alloca_20 = memref.alloca() {alignment = 64 : i64} : memref<1xi8>
    %true = arith.constant true
    %cst_21 = arith.constant 1.000000e+02 : f32
    %c0_i8 = arith.constant 0 : i8
    %17 = scf.while (%arg20 = %true) : (i1) -> i1 {
      %29 = memref.load %alloca_19[%c0] : memref<1xf32>
      %30 = arith.cmpf olt, %29, %cst_21 : f32
      %31 = arith.extui %30 : i1 to i8
      memref.store %31, %alloca_20[%c0] : memref<1xi8>
      %32 = memref.load %alloca_20[%c0] : memref<1xi8>
      %33 = arith.cmpi ne, %32, %c0_i8 : i8
      scf.if %33 {
        %34 = memref.load %alloca_19[%c0] : memref<1xf32>
        %35 = arith.mulf %34, %cst_9 fastmath<arcp,contract> : f32
        memref.store %35, %alloca_19[%c0] : memref<1xf32>
      }
      scf.condition(%33) %33 : i1
    } do {
    ^bb0(%arg20: i1):
      scf.yield %arg20 : i1
    }
    %18 = memref.load %alloca_19[%c0] : memref<1xf32>
    memref.store %18, %arg11[%c0] : memref<1xf32>
    affine.for %arg20 = 0 to 2 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.index_cast %29 : i64 to index
      %31 = memref.load %alloca_14[%30] : memref<2xf32>
      memref.store %31, %arg12[%30] : memref<2xf32>
    }
    %19 = memref.load %reinterpret_cast[%c0] : memref<?xf32>
    %20 = memref.load %reinterpret_cast[%c0] : memref<?xf32>
    %21 = arith.mulf %19, %20 fastmath<arcp,contract> : f32
    memref.store %21, %arg13[%c0] : memref<1xf32>
    %22 = memref.load %arg1[%c0] : memref<2xi8>
    %23 = arith.extui %22 : i8 to i64
    %24 = arith.addi %arg19, %c-1_i64 : i64
    %25 = arith.minsi %23, %24 : i64
    %26 = arith.maxsi %25, %c0_i64 : i64
    %27 = arith.index_cast %26 : i64 to index
    %28 = memref.load %reinterpret_cast[%27] : memref<?xf32>
    memref.store %28, %arg15[%c0] : memref<1xf32>
    affine.for %arg20 = 0 to 2 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.index_cast %29 : i64 to index
      memref.store %29, %arg16[%30] : memref<2xi64>
    }
    affine.for %arg20 = 0 to 2 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.index_cast %29 : i64 to index
      %31 = memref.load %arg2[%30] : memref<2xi8>
      %32 = arith.cmpi ne, %31, %c0_i8 : i8
      %33 = arith.extui %32 : i1 to i8
      memref.store %33, %arg17[%30] : memref<2xi8>
    }
    affine.for %arg20 = 0 to 2 {
      %29 = arith.index_cast %arg20 : index to i64
      %30 = arith.index_cast %29 : i64 to index
      %31 = memref.load %alloca_13[%30] : memref<2xi32>
      memref.store %31, %arg4[%30] : memref<2xi32>
    }
    return
  }
  func.func @rise_main(%arg0: memref<0xf32> {llvm.noalias}, %arg1: memref<2xi8> {llvm.noalias}, %arg2: memref<2xi8> {llvm.noalias}, %arg3: i64, %arg4: memref<2xi32> {llvm.noalias}, %arg5: memref<0xf32> {llvm.noalias}, %arg6: memref<0xf32> {llvm.noalias}, %arg7: memref<0xf32> {llvm.noalias}, %arg8: memref<0xf32> {llvm.noalias}, %arg9: memref<1xf32> {llvm.noalias}, %arg10: memref<0xf32> {llvm.noalias}, %arg11: memref<1xf32> {llvm.noalias}, %arg12: memref<2xf32> {llvm.noalias}, %arg13: memref<1xf32> {llvm.noalias}, %arg14: memref<0xf32> {llvm.noalias}, %arg15: memref<1xf32> {llvm.noalias}, %arg16: memref<2xi64> {llvm.noalias}, %arg17: memref<2xi8> {llvm.noalias}, %arg18: i64) -> i32 attributes {rise.entry = {conditions = ["n % 2 == 0", "3 <= n"], inout = ["total"], inputs = ["xs", "ps", "at", "total"], scratch = ["Array[max(n + 32, 1), f32]"], sizes = ["n"], types = ["Array[n, f32]", "Array[2, Tuple[u8, bool]]", "Idx[n]", "Array[2, u32]", "Tuple[Array[(n / 2) * 2, f32], Tuple[Array[n, f32], Tuple[Array[n, f32], Tuple[Array[n, f32], Tuple[f32, Tuple[Array[n, f32], Tuple[f32, Tuple[Array[2, f32], Tuple[f32, Tuple[Array[(n / 2) * 2, f32], Tuple[f32, Tuple[Array[2, i64], Tuple[Array[2, bool], Array[2, u32]]]]]]]]]]]]]]"], version = 1 : i64}} {
    %c0_i64 = arith.constant 0 : i64
    %0 = arith.cmpi sge, %arg18, %c0_i64 : i64
    %c2_i64 = arith.constant 2 : i64
    %c1_i64 = arith.constant 1 : i64
    %1 = arith.cmpi eq, %c2_i64, %c0_i64 : i64
    %c-1_i64 = arith.constant -1 : i64
    %2 = arith.cmpi eq, %c2_i64, %c-1_i64 : i64
    %3 = arith.ori %1, %2 : i1
    %4 = arith.select %3, %c1_i64, %c2_i64 : i64
    %5 = arith.subi %c0_i64, %arg18 : i64
    %6 = arith.divsi %arg18, %4 : i64
    %7 = arith.select %2, %5, %6 : i64
    %8 = arith.select %1, %c0_i64, %7 : i64
    %9 = arith.muli %8, %c2_i64 : i64
    %10 = arith.subi %arg18, %9 : i64
    %11 = arith.xori %10, %c2_i64 : i64
    %12 = arith.cmpi slt, %11, %c0_i64 : i64
    %13 = arith.cmpi ne, %10, %c0_i64 : i64
    %14 = arith.cmpi ne, %c2_i64, %c0_i64 : i64
    %15 = arith.andi %12, %13 : i1
    %16 = arith.andi %15, %14 : i1
    %17 = arith.subi %8, %c1_i64 : i64
    %18 = arith.select %16, %17, %8 : i64
    %19 = arith.muli %18, %c2_i64 : i64
    %20 = arith.subi %arg18, %19 : i64
    %21 = arith.cmpi sge, %20, %c0_i64 : i64
    %low, %high = arith.mulsi_extended %c-1_i64, %20 : i64
    %c63_i64 = arith.constant 63 : i64
    %22 = arith.shrsi %low, %c63_i64 : i64
    %23 = arith.cmpi eq, %high, %22 : i64
    %24 = arith.cmpi sge, %low, %c0_i64 : i64
    %c-3_i64 = arith.constant -3 : i64
    %25 = arith.addi %arg18, %c-3_i64 : i64
    %26 = arith.cmpi slt, %25, %arg18 : i64
    %27 = arith.cmpi slt, %c-3_i64, %c0_i64 : i64
    %28 = arith.cmpi eq, %26, %27 : i1
    %29 = arith.cmpi sge, %25, %c0_i64 : i64
    %c4_i64 = arith.constant 4 : i64
    %low_0, %high_1 = arith.mulsi_extended %c4_i64, %arg18 : i64
    %30 = arith.shrsi %low_0, %c63_i64 : i64
    %31 = arith.cmpi eq, %high_1, %30 : i64
    %32 = arith.cmpi sge, %low_0, %c0_i64 : i64
    %c8_i64 = arith.constant 8 : i64
    %low_2, %high_3 = arith.mulsi_extended %c8_i64, %18 : i64
    %33 = arith.shrsi %low_2, %c63_i64 : i64
    %34 = arith.cmpi eq, %high_3, %33 : i64
    %35 = arith.cmpi sge, %low_2, %c0_i64 : i64
    %c32_i64 = arith.constant 32 : i64
    %36 = arith.addi %arg18, %c32_i64 : i64
    %37 = arith.cmpi slt, %36, %arg18 : i64
    %38 = arith.cmpi slt, %c32_i64, %c0_i64 : i64
    %39 = arith.cmpi eq, %37, %38 : i1
    %40 = arith.maxsi %36, %c1_i64 : i64
    %low_4, %high_5 = arith.mulsi_extended %c4_i64, %40 : i64
    %41 = arith.shrsi %low_4, %c63_i64 : i64
    %42 = arith.cmpi eq, %high_5, %41 : i64
    %43 = arith.cmpi sge, %low_4, %c0_i64 : i64
    %44 = arith.andi %0, %21 : i1
    %45 = arith.andi %44, %23 : i1
    %46 = arith.andi %45, %24 : i1
    %47 = arith.andi %46, %28 : i1
    %48 = arith.andi %47, %29 : i1
    %49 = arith.andi %48, %31 : i1
    %50 = arith.andi %49, %32 : i1
    %51 = arith.andi %50, %34 : i1
    %52 = arith.andi %51, %35 : i1
    %53 = arith.andi %52, %39 : i1
    %54 = arith.andi %53, %42 : i1
    %55 = arith.andi %54, %43 : i1
    %c0 = arith.constant 0 : index
    %c0_i32 = arith.constant 0 : i32
    %c2_i32 = arith.constant 2 : i32
    %c1_i32 = arith.constant 1 : i32
    %56 = scf.if %55 -> (i32) {
      %57 = arith.cmpi sge, %arg3, %c0_i64 : i64
      %58 = arith.cmpi slt, %arg3, %arg18 : i64
      %59 = arith.andi %57, %58 : i1
      %60 = scf.if %59 -> (i32) {
        %61 = arith.muli %c4_i64, %40 : i64
        %62 = arith.index_cast %61 : i64 to index
        %alloc = memref.alloc(%62) {alignment = 64 : i64} : memref<?xi8>
        %intptr = memref.extract_aligned_pointer_as_index %alloc : memref<?xi8> -> index
        %63 = arith.index_cast %intptr : index to i64
        %64 = arith.cmpi ne, %63, %c0_i64 : i64
        %65 = scf.if %64 -> (i32) {
          %view = memref.view %alloc[%c0][] : memref<?xi8> to memref<0xf32>
          func.call @rise_main.compute(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %arg11, %arg12, %arg13, %arg14, %arg15, %arg16, %arg17, %view, %arg18) : (memref<0xf32>, memref<2xi8>, memref<2xi8>, i64, memref<2xi32>, memref<0xf32>, memref<0xf32>, memref<0xf32>, memref<0xf32>, memref<1xf32>, memref<0xf32>, memref<1xf32>, memref<2xf32>, memref<1xf32>, memref<0xf32>, memref<1xf32>, memref<2xi64>, memref<2xi8>, memref<0xf32>, i64) -> ()
          scf.yield %c0_i32 : i32
        } else {
          scf.yield %c2_i32 : i32
        }
        memref.dealloc %alloc : memref<?xi8>
        scf.yield %65 : i32
      } else {
        scf.yield %c1_i32 : i32
      }
      scf.yield %60 : i32
    } else {
      scf.yield %c1_i32 : i32
    }
    return %56 : i32
  }
}
