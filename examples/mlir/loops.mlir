// Splits a loop and unrolls only the second of the two.

// RUN: risec opt %s --rules %S/loops.rules.mlir --rules %S/loops.rise --strategy 'unrollRemainder(4)' -o %t
// RUN: FileCheck %s < %t
// RUN: for file in %s %t; do %S/execute $file | FileCheck %s --check-prefix=RESULT; done

// Only one loop is left, so the last step fails after four rewrites, and `<+` goes back to the input.
// RUN: risec opt %s --rules %S/loops.rules.mlir --rules %S/loops.rise -o %t.back \
// RUN:   --strategy '(unrollRemainder(4) ; unroll @ nth(2, isa(scf.for))) <+ id'
// RUN: FileCheck %s --check-prefix=BACK < %t.back
// RUN: risec opt %s --strategy id | diff - %t.back

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %sum = scf.for %i = %c0 to %c10 step %c1 iter_args(%total = %c0) -> index {
    %square = arith.muli %i, %i : index
    %next = arith.addi %total, %square : index
    scf.yield %next : index
  }
  // RESULT: 285
  vector.print %sum : index
  return
}

// CHECK:      %[[EIGHT:.*]] = scf.for %{{.*}} = %c0 to %c8 step %c1
// CHECK:      }
// CHECK-NEXT: %[[A:.*]] = arith.muli %c8, %c8
// CHECK-NEXT: %[[NINE:.*]] = arith.addi %[[EIGHT]], %[[A]]
// CHECK-NEXT: %c9 = arith.constant 9
// CHECK-NEXT: %[[B:.*]] = arith.muli %c9, %c9
// CHECK-NEXT: %[[TEN:.*]] = arith.addi %[[NINE]], %[[B]]
// CHECK-NEXT: vector.print %[[TEN]]

// BACK:      scf.for %{{.*}} = %c0 to %c10 step %c1
// BACK:      }
// BACK-NEXT: vector.print
