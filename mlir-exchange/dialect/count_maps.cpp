// A small C++ client of the `rise` dialect: it reads a module and counts the maps in it.
// docs/mlir-export.md says how to build it.

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/TypeSwitch.h"

#define GEN_DIALECT_DECL_HEADER
#include "rise.inc"

namespace mlir::rise {
// The translator cannot declare types with parameters. The generated parser prefers this overload to its own,
// which knows no type, and so keeps each of the dialect's types as text.
static OptionalParseResult generatedTypeParser(DialectAsmParser &parser, StringRef *, Type &type) {
  type = OpaqueType::get(parser.getBuilder().getStringAttr("rise"), parser.getFullSymbolSpec());
  // What is left is the text that the type now holds.
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&] {
    Attribute parameter;
    return parser.parseAttribute(parameter);
  });
}
} // namespace mlir::rise

#define GEN_DIALECT_DEF
#include "rise.inc"

// `OpaqueType` is only for dialects that allow it, and only the dialect itself may say so.
struct Permit : mlir::Dialect {
  static void unknownTypes(mlir::Dialect *dialect) { (dialect->*&Permit::allowUnknownTypes)(true); }
};

int main(int count, char **arguments) {
  if (count != 2)
    return 2;
  mlir::MLIRContext context;
  context.loadDialect<mlir::func::FuncDialect, mlir::ub::UBDialect>();
  Permit::unknownTypes(context.getOrLoadDialect<mlir::rise::RiseDialect>());
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(arguments[1], &context);
  if (!module)
    return 1;
  int maps = 0;
  module->walk([&](mlir::rise::MapOp) { ++maps; });
  llvm::outs() << maps << " maps\n";
}
