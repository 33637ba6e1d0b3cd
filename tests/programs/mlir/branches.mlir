// A loop and a switch, as branches: the count of each remainder by three, up to the first zero.
// input [3,4,7,5,10,0,1]
// expect [1,3,1]
func.func @main(%xs: memref<7xi32>, %counts: memref<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  cf.br ^test(%c0 : index)
^test(%i: index):
  %x = memref.load %xs[%i] : memref<7xi32>
  %ends = arith.cmpi eq, %x, %zero : i32
  cf.cond_br %ends, ^end, ^body
^body:
  %rest = arith.remsi %x, %three : i32
  cf.switch %rest : i32, [default: ^count(%c2 : index), 0: ^count(%c0 : index), 1: ^count(%c1 : index)]
^count(%at: index):
  %old = memref.atomic_rmw addi %one, %counts[%at] : (i32, memref<3xi32>) -> i32
  %next = arith.addi %i, %c1 : index
  cf.br ^test(%next : index)
^end:
  return
}
