// Inner loops that are not longest in the last step of the outer one: to `4 + i / -2`, and to `(m * n + 1 - i) * i`.
// input [[1,2],[3,4]]
// expect [5,5,3,1]
// expect [4,4,4,4,2,2,0,0]
func.func private @count(%end: index, %counts: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  scf.for %j = %c0 to %end step %c1 {
    %old = memref.load %counts[%j] : memref<?xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %counts[%j] : memref<?xi32>
  }
  return
}

func.func @main(%a: memref<?x?xi32>, %x: memref<4xi32>, %y: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %divisor = arith.constant -2 : index
  %m = memref.dim %a, %c0 : memref<?x?xi32>
  %n = memref.dim %a, %c1 : memref<?x?xi32>
  %area = arith.muli %m, %n : index
  %root = arith.addi %area, %c1 : index
  %xs = memref.cast %x : memref<4xi32> to memref<?xi32>
  %ys = memref.cast %y : memref<8xi32> to memref<?xi32>
  scf.for %i = %c0 to %c5 step %c1 {
    %quotient = arith.floordivsi %i, %divisor : index
    %line = arith.addi %quotient, %c4 : index
    func.call @count(%line, %xs) : (index, memref<?xi32>) -> ()
    %left = arith.subi %root, %i : index
    %parabola = arith.muli %left, %i : index
    func.call @count(%parabola, %ys) : (index, memref<?xi32>) -> ()
  }
  return
}
