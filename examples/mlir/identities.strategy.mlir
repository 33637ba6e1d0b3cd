// The same as:
//   strategy second(s) = topToBottom(skip(1, s))
//   strategy chosen = second(addZero) ; second(double <+ doubleByAdding)
%s = "elevate.apply"() {name = "s"} : () -> !elevate.expr
%one = "elevate.constant"() {value = 1} : () -> !elevate.expr
%skip = "elevate.apply"(%one, %s) {name = "skip"} : (!elevate.expr, !elevate.expr) -> !elevate.expr
%second = "elevate.apply"(%skip) {name = "topToBottom"} : (!elevate.expr) -> !elevate.expr
"elevate.define"(%second, %s) {name = "second"} : (!elevate.expr, !elevate.expr) -> ()

%addZero = "elevate.apply"() {name = "addZero"} : () -> !elevate.expr
%double = "elevate.apply"() {name = "double"} : () -> !elevate.expr
%adding = "elevate.apply"() {name = "doubleByAdding"} : () -> !elevate.expr
%either = "elevate.choice"(%double, %adding) : (!elevate.expr, !elevate.expr) -> !elevate.expr
%first = "elevate.apply"(%addZero) {name = "second"} : (!elevate.expr) -> !elevate.expr
%then = "elevate.apply"(%either) {name = "second"} : (!elevate.expr) -> !elevate.expr
%both = "elevate.sequence"(%first, %then) : (!elevate.expr, !elevate.expr) -> !elevate.expr
"elevate.define"(%both) {name = "chosen"} : (!elevate.expr) -> ()
