#map = affine_map<(d0, d1, d2) -> (d1 * 2 + d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0) -> (d0)>
#map4 = affine_map<(d0) -> (0)>
module {
  func.func @main(%arg0: tensor<?xf32>, %arg1: tensor<2xi8>, %arg2: tensor<2xi1>, %arg3: i64, %arg4: tensor<2xi32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, f32, tensor<?xf32>, f32, tensor<2xf32>, f32, tensor<?xf32>, f32, tensor<2xi64>, tensor<2xi1>, tensor<2xi32>) attributes {rise.entry = {conditions = ["n % 2 == 0", "3 <= n"], inout = ["total"], inputs = ["xs", "ps", "at", "total"], sizes = ["n"], types = ["Array[n, f32]", "Array[2, Tuple[u8, bool]]", "Idx[n]", "Array[2, u32]", "Tuple[Array[(n / 2) * 2, f32], Tuple[Array[n, f32], Tuple[Array[n, f32], Tuple[Array[n, f32], Tuple[f32, Tuple[Array[n, f32], Tuple[f32, Tuple[Array[2, f32], Tuple[f32, Tuple[Array[(n / 2) * 2, f32], Tuple[f32, Tuple[Array[2, i64], Tuple[Array[2, bool], Array[2, u32]]]]]]]]]]]]]]"], version = 1 : i64}} {
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f32
    %c2 = arith.constant 2 : index
    %cst_0 = arith.constant dense<[[1.000000e+00, 2.000000e+00], [3.000000e+00, 4.000000e+00]]> : tensor<2x2xf32>
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %cst_1 = arith.constant 2.000000e+00 : f32
    %cst_2 = arith.constant 1.000000e+00 : f32
    %cst_3 = arith.constant dense<0.000000e+00> : tensor<2xf32>
    %c3_i64 = arith.constant 3 : i64
    %c0_i64 = arith.constant 0 : i64
    %c2_i64 = arith.constant 2 : i64
    %false = arith.constant false
    %c1_i64 = arith.constant 1 : i64
    %cst_4 = arith.constant 5.000000e-01 : f32
    %cst_5 = arith.constant 1.000000e+02 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?xf32>
    %0 = arith.divsi %dim, %c2 : index
    %1 = tensor.empty(%0) : tensor<2x?xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<2x?xf32>) -> tensor<2x?xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %cst_0 : tensor<?xf32>, tensor<2x2xf32>) outs(%2 : tensor<2x?xf32>) {
    ^bb0(%in: f32, %in_9: f32, %out: f32):
      %37 = arith.mulf %in, %in_9 : f32
      %38 = arith.addf %out, %37 : f32
      linalg.yield %38 : f32
    } -> tensor<2x?xf32>
    %4 = arith.muli %0, %c2 : index
    %5 = tensor.empty(%4) : tensor<?xf32>
    %6 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} outs(%5 : tensor<?xf32>) {
    ^bb0(%out: f32):
      %37 = linalg.index 0 : index
      %38 = arith.divsi %37, %0 : index
      %39 = arith.remsi %37, %0 : index
      %extracted_9 = tensor.extract %3[%38, %39] : tensor<2x?xf32>
      linalg.yield %extracted_9 : f32
    } -> tensor<?xf32>
    %7 = tensor.empty(%dim) : tensor<?xf32>
    %8 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} outs(%7 : tensor<?xf32>) {
    ^bb0(%out: f32):
      %37 = linalg.index 0 : index
      %38 = scf.for %arg5 = %c0 to %c3 step %c1 iter_args(%arg6 = %cst) -> (f32) {
        %39 = arith.addi %arg5, %37 : index
        %40 = arith.subi %39, %c1 : index
        %41 = arith.subi %dim, %c1 : index
        %42 = arith.minsi %40, %41 : index
        %43 = arith.maxsi %42, %c0 : index
        %extracted_9 = tensor.extract %arg0[%43] : tensor<?xf32>
        %44 = arith.maximumf %arg6, %extracted_9 : f32
        scf.yield %44 : f32
      }
      linalg.yield %38 : f32
    } -> tensor<?xf32>
    %9:2 = scf.for %arg5 = %c0 to %dim step %c1 iter_args(%arg6 = %cst, %arg7 = %7) -> (f32, tensor<?xf32>) {
      %extracted_9 = tensor.extract %arg0[%arg5] : tensor<?xf32>
      %37 = arith.cmpf ogt, %extracted_9, %cst_1 : f32
      %38 = arith.select %37, %extracted_9, %arg6 : f32
      %inserted = tensor.insert %38 into %arg7[%arg5] : tensor<?xf32>
      scf.yield %38, %inserted : f32, tensor<?xf32>
    }
    %10 = arith.index_cast %arg3 : i64 to index
    %11 = arith.subi %dim, %c1 : index
    %12 = arith.minsi %10, %11 : index
    %extracted = tensor.extract %arg0[%12] : tensor<?xf32>
    %13 = scf.for %arg5 = %c0 to %c3 step %c1 iter_args(%arg6 = %extracted) -> (f32) {
      %37 = arith.addf %arg6, %cst_2 : f32
      scf.yield %37 : f32
    }
    %14 = arith.addi %10, %c1 : index
    %15 = arith.cmpi sge, %dim, %14 : index
    %16 = scf.if %15 -> (tensor<?xf32>) {
      %inserted = tensor.insert %13 into %arg0[%10] : tensor<?xf32>
      scf.yield %inserted : tensor<?xf32>
    } else {
      scf.yield %arg0 : tensor<?xf32>
    }
    %17 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} outs(%5 : tensor<?xf32>) {
    ^bb0(%out: f32):
      %37 = linalg.index 0 : index
      %extracted_9 = tensor.extract %arg0[%37] : tensor<?xf32>
      %38 = arith.mulf %extracted_9, %extracted_9 : f32
      linalg.yield %38 : f32
    } -> tensor<?xf32>
    %18 = tensor.empty() : tensor<2xi32>
    %19 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel"]} ins(%arg4, %arg1 : tensor<2xi32>, tensor<2xi8>) outs(%18 : tensor<2xi32>) {
    ^bb0(%in: i32, %in_9: i8, %out: i32):
      %37 = arith.extui %in_9 : i8 to i32
      %38 = arith.addi %in, %37 : i32
      linalg.yield %38 : i32
    } -> tensor<2xi32>
    %20 = scf.for %arg5 = %c0 to %dim step %c1 iter_args(%arg6 = %cst_3) -> (tensor<2xf32>) {
      %37 = arith.index_cast %arg5 : index to i64
      %38 = arith.remsi %37, %c3_i64 : i64
      %39 = arith.cmpi sge, %38, %c0_i64 : i64
      %40 = arith.cmpi slt, %38, %c2_i64 : i64
      %41 = arith.select %39, %40, %false : i1
      %42 = scf.if %41 -> (tensor<2xf32>) {
        %43 = arith.minsi %38, %c1_i64 : i64
        %44 = arith.maxsi %43, %c0_i64 : i64
        %45 = arith.index_cast %44 : i64 to index
        %extracted_9 = tensor.extract %arg6[%45] : tensor<2xf32>
        %extracted_10 = tensor.extract %arg0[%arg5] : tensor<?xf32>
        %46 = arith.addf %extracted_9, %extracted_10 : f32
        %inserted = tensor.insert %46 into %arg6[%45] : tensor<2xf32>
        scf.yield %inserted : tensor<2xf32>
      } else {
        scf.yield %arg6 : tensor<2xf32>
      }
      scf.yield %42 : tensor<2xf32>
    }
    %21 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} outs(%7 : tensor<?xf32>) {
    ^bb0(%out: f32):
      %37 = linalg.index 0 : index
      %38 = arith.cmpi sge, %37, %c1 : index
      %39 = scf.if %38 -> (f32) {
        %40 = arith.cmpi sge, %c2, %37 : index
        %41 = scf.if %40 -> (f32) {
          %42 = arith.subi %37, %c1 : index
          %extracted_9 = tensor.extract %arg0[%42] : tensor<?xf32>
          scf.yield %extracted_9 : f32
        } else {
          %42 = arith.addi %dim, %c2 : index
          %43 = arith.subi %42, %37 : index
          %extracted_9 = tensor.extract %arg0[%43] : tensor<?xf32>
          scf.yield %extracted_9 : f32
        }
        scf.yield %41 : f32
      } else {
        scf.yield %cst_4 : f32
      }
      linalg.yield %39 : f32
    } -> tensor<?xf32>
    %22:2 = scf.for %arg5 = %c0 to %dim step %c1 iter_args(%arg6 = %cst_2, %arg7 = %7) -> (f32, tensor<?xf32>) {
      %37 = arith.mulf %arg6, %cst_1 : f32
      %extracted_9 = tensor.extract %arg0[%arg5] : tensor<?xf32>
      %38 = arith.subf %37, %extracted_9 : f32
      %inserted = tensor.insert %38 into %arg7[%arg5] : tensor<?xf32>
      scf.yield %38, %inserted : f32, tensor<?xf32>
    }
    %23 = scf.for %arg5 = %c0 to %dim step %c1 iter_args(%arg6 = %extracted) -> (f32) {
      %extracted_9 = tensor.extract %22#1[%arg5] : tensor<?xf32>
      %37 = arith.subf %arg6, %extracted_9 : f32
      scf.yield %37 : f32
    }
    %extracted_6 = tensor.extract %arg0[%c0] : tensor<?xf32>
    %24 = math.absf %extracted_6 : f32
    %25 = arith.addf %cst_2, %24 : f32
    %26 = scf.while (%arg5 = %25) : (f32) -> f32 {
      %37 = arith.cmpf olt, %arg5, %cst_5 : f32
      scf.condition(%37) %arg5 : f32
    } do {
    ^bb0(%arg5: f32):
      %37 = arith.mulf %arg5, %cst_1 : f32
      scf.yield %37 : f32
    }
    %27 = arith.mulf %extracted_6, %extracted_6 : f32
    %extracted_7 = tensor.extract %arg1[%c0] : tensor<2xi8>
    %28 = arith.extui %extracted_7 : i8 to i64
    %29 = arith.index_cast %11 : index to i64
    %30 = arith.minsi %28, %29 : i64
    %31 = arith.maxsi %30, %c0_i64 : i64
    %32 = tensor.empty() : tensor<2xi64>
    %33 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} outs(%32 : tensor<2xi64>) {
    ^bb0(%out: i64):
      %37 = linalg.index 0 : index
      %38 = arith.index_cast %37 : index to i64
      linalg.yield %38 : i64
    } -> tensor<2xi64>
    %34 = tensor.empty() : tensor<2xi1>
    %35 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel"]} ins(%arg2 : tensor<2xi1>) outs(%34 : tensor<2xi1>) {
    ^bb0(%in: i1, %out: i1):
      linalg.yield %in : i1
    } -> tensor<2xi1>
    %36 = arith.index_cast %31 : i64 to index
    %extracted_8 = tensor.extract %arg0[%36] : tensor<?xf32>
    return %6, %8, %21, %9#1, %23, %16, %26, %20, %27, %17, %extracted_8, %33, %35, %19 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, f32, tensor<?xf32>, f32, tensor<2xf32>, f32, tensor<?xf32>, f32, tensor<2xi64>, tensor<2xi1>, tensor<2xi32>
  }
}
