#pragma once

#include "engine/ir/Field.h"
#include "engine/ir/Syntax.h"

#include <algorithm>
#include <vector>

namespace sluice::aie {

/// What the ops' parsers see in the text and the module does not keep.
struct ParseLog {
  struct FieldStart {
    const char *opName;
    ir::Field field;
    int index;
    const char *token;
  };

  /// The generations that can have written all that was seen.
  ir::Syntax oldest = ir::Syntax::Iree;
  ir::Syntax newest = ir::Syntax::AfterAugust2026;
  /// IREE always writes a BD's length there, and mlir-aie seldom.
  bool lengthInDictionary = false;
  /// A device is called `npu1_4col`, where plain `npu1` would have had five columns.
  bool namesFourColumns = false;

  bool recordsFields = false;
  std::vector<FieldStart> fields;

  void since(ir::Syntax syntax) { oldest = std::max(oldest, syntax); }
  void until(ir::Syntax syntax) { newest = std::min(newest, syntax); }
};

} // namespace sluice::aie
