// The insertions of a `forall` write what their slices held before any of them.
// input [1,2,3,4]
// input [5,6,7,8]
// expect [5,6,7,8]
// expect [1,2,3,4]
// expect [1,1,2,3]
func.func @main(%a: tensor<4xi32>, %b: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) {
  %swapped:2 = scf.forall (%i) = (0) to (4) step (2) shared_outs(%p = %a, %q = %b) -> (tensor<4xi32>, tensor<4xi32>) {
    %x = tensor.extract_slice %p[%i] [2] [1] : tensor<4xi32> to tensor<2xi32>
    %y = tensor.extract_slice %q[%i] [2] [1] : tensor<4xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %y into %p[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
      tensor.parallel_insert_slice %x into %q[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
    }
  }
  %shifted = scf.forall (%i) in (1) shared_outs(%p = %a) -> tensor<4xi32> {
    %x = tensor.extract_slice %p[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %x into %p[1] [3] [1] : tensor<3xi32> into tensor<4xi32>
    }
  }
  return %swapped#0, %swapped#1, %shifted : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>
}
