// A sparse product, whose number of rows is an argument. The rest of the output keeps its values.
// input 3
// input [0,2,2,5]
// input [0,2,0,1,99]
// input [1,2,3,4,5]
// input [1,10,100]
// input [7,7,7,7]
// expect [201,0,543,7]
func.func @main(%rows: i32, %starts: memref<?xi32>, %columns: memref<?xi32>, %values: memref<?xf64>, %x: memref<?xf64>, %y: memref<?xf64>) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = arith.index_cast %rows : i32 to index
  affine.for %i = 0 to %n {
    %s = affine.load %starts[%i] : memref<?xi32>
    %e = affine.load %starts[%i + 1] : memref<?xi32>
    %from = arith.index_cast %s : i32 to index
    %to = arith.index_cast %e : i32 to index
    %sum = scf.for %k = %from to %to step %c1 iter_args(%acc = %zero) -> f64 {
      %c = memref.load %columns[%k] : memref<?xi32>
      %j = arith.index_cast %c : i32 to index
      %v = memref.load %values[%k] : memref<?xf64>
      %w = memref.load %x[%j] : memref<?xf64>
      %next = math.fma %v, %w, %acc : f64
      scf.yield %next : f64
    }
    affine.store %sum, %y[%i] : memref<?xf64>
  }
  return
}
