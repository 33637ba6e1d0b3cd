// x + 0 = x and x * 2 = x << 1, at one chosen place and everywhere.

// RUN: risec opt %s --rules %S/identities.rules.mlir -o %t.one \
// RUN:   --strategy 'addZero @ nth(2, isa(arith.addi)) ; bottomToTop(skip(1, double))'
// RUN: FileCheck %s --check-prefix=ONE < %t.one
// RUN: risec opt %s --rules %S/identities.rules.mlir --strategy %S/identities.strategy.mlir | diff - %t.one

// RUN: risec opt %s --rules %S/identities.rules.mlir --strategy 'normalize(addZero <+ double)' -o %t.all
// RUN: FileCheck %s --check-prefix=ALL < %t.all
// RUN: risec opt %s --rules %S/identities.rules.mlir --strategy 'tryAll(addZero <+ double)' | diff - %t.all
// RUN: risec opt %s --rules %S/identities.rules.mlir --strategy 'greedy(noFolding)' | diff - %t.all

// RUN: risec opt %s --rules %S/powers.rules.mlir --strategy 'tryAll(shift) @ f' -o %t.powers
// RUN: FileCheck %s --check-prefix=POWERS < %t.powers

// RUN: for file in %s %t.one %t.all %t.powers; do %S/execute $file | FileCheck %s --check-prefix=RESULT; done

func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %eight = arith.constant 8 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.muli %a, %two : i32
  %c = arith.addi %b, %zero : i32
  %d = arith.muli %c, %two : i32
  %e = arith.muli %d, %two : i32
  %f = arith.muli %e, %eight : i32
  return %f : i32
}

// ONE-LABEL: func.func @f
// ONE:       %[[A:.*]] = arith.addi %arg0, %c0_i32
// ONE-NEXT:  %[[B:.*]] = arith.muli %[[A]], %c2_i32
// ONE-NEXT:  %c1_i32 = arith.constant 1
// ONE-NEXT:  %[[D:.*]] = arith.shli %[[B]], %c1_i32
// ONE-NEXT:  arith.muli %[[D]], %c2_i32

// The constants 0 and 2 have lost their last users.
// ALL-LABEL: func.func @f
// ALL-NEXT:  arith.constant 8
// ALL-NEXT:  arith.constant 1
// ALL-NEXT:  %[[B:.*]] = arith.shli %arg0
// ALL-NEXT:  arith.constant 1
// ALL-NEXT:  %[[D:.*]] = arith.shli %[[B]]
// ALL-NEXT:  arith.constant 1
// ALL-NEXT:  %[[E:.*]] = arith.shli %[[D]]
// ALL-NEXT:  arith.muli %[[E]], %c8_i32

// POWERS-NOT:     arith.muli
// POWERS-COUNT-3: arith.shli %{{.*}}, %c1_i32
// POWERS:         arith.shli %{{.*}}, %c3_i32

func.func @main() {
  %x = arith.constant -5 : i32
  %y = call @f(%x) : (i32) -> i32
  // RESULT: -320
  vector.print %y : i32
  return
}
