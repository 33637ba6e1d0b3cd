// LLVM's C API cannot tell whether a CPU name is known, nor which features it implies: given an
// unknown name, it prints a warning and later aborts.

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/TargetParser/Triple.h>

#include <memory>
#include <string>

// Calls `visit` with each feature of `cpu`, as amended by `features`. Returns false if LLVM knows
// no such CPU for the triple.
extern "C" bool risec_visit_cpu_features(const char *tripleName, const char *cpu, const char *features,
                                         void (*visit)(const char *, void *), void *state) {
  using Subtarget = std::unique_ptr<llvm::MCSubtargetInfo>;
  llvm::Triple triple(tripleName);
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target || !Subtarget(target->createMCSubtargetInfo(triple, "", ""))->isCPUStringValid(cpu))
    return false;

  Subtarget subtarget(target->createMCSubtargetInfo(triple, cpu, features));
  for (const llvm::SubtargetFeatureKV &feature : subtarget->getAllProcessorFeatures())
    if (subtarget->hasFeature(feature.Value))
      visit(feature.Key, state);
  return true;
}
