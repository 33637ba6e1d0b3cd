// Tiles that do not divide, on tensors and on memrefs whose size follows from its uses.
// input [1,2,3,4,5]
// expect [2,4,6,8,10]
// expect 15
// expect [1,-2,3,-4,5]
func.func @main(%a: tensor<?xi32>, %out: memref<?xi32>) -> (tensor<?xi32>, i32) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?xi32>
  %doubled = scf.forall (%i) = (0) to (%n) step (2) shared_outs(%all = %a) -> tensor<?xi32> {
    %size = affine.min affine_map<(i)[n] -> (2, n - i)>(%i)[%n]
    %tile = tensor.extract_slice %a[%i] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    %new = linalg.add ins(%tile, %tile : tensor<?xi32>, tensor<?xi32>) outs(%tile : tensor<?xi32>) -> tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %new into %all[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  %sum = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addi") -> i32 {
    %x = tensor.extract %a[%i] : tensor<?xi32>
    affine.yield %x : i32
  }
  %zero = arith.constant 0 : i32
  affine.for %t = 0 to %n step 2 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t)[n] -> (t + 2, n)>(%t)[%n] {
      %x = tensor.extract %a[%i] : tensor<?xi32>
      %y = affine.if affine_set<(i) : (i mod 2 == 0)>(%i) -> i32 {
        affine.yield %x : i32
      } else {
        %negated = arith.subi %zero, %x : i32
        affine.yield %negated : i32
      }
      affine.store %y, %out[%i] : memref<?xi32>
    }
  }
  return %doubled, %sum : tensor<?xi32>, i32
}
