#include "engine/ir/Editor.h"

#include "engine/ir/Printing.h"
#include "engine/ir/Writer.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/FifoOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/TaskOps.h"
#include "engine/ir/reading/Tokens.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/AsmState.h>

namespace sluice::ir {
namespace {

using llvm::StringRef;
using mlir::Block;
using mlir::Operation;
using mlir::Value;

/// The attribute that holds a field that is one number.
StringRef attributeOf(Operation *op, Field field, int index) {
  const auto firstOf = [&](std::initializer_list<StringRef> names) {
    const auto *found =
        llvm::find_if(names, [&](StringRef name) { return op->getInherentAttr(name).has_value(); });
    return found == names.end() ? *names.begin() : *found;
  };
  switch (field) {
  case Field::Direction:
    return firstOf({"direction", "channel_dir"});
  case Field::Channel:
    return firstOf({"channel", "channel_index", index == 0 ? "source_channel" : "dest_channel"});
  case Field::LockAmount:
    return "value";
  case Field::LockId:
    return "lockID";
  case Field::LockInit:
    return "init";
  case Field::RepeatCount:
    return "repeat_count";
  case Field::BdId:
    return firstOf({"bd_id", "id"});
  default:
    return {};
  }
}

mlir::DenseI64ArrayAttr withEntry(mlir::DenseI64ArrayAttr literals,
                                  mlir::MutableOperandRange values, int index,
                                  std::int64_t number) {
  llvm::SmallVector<std::int64_t> list(literals.asArrayRef());
  if (mlir::ShapedType::isDynamic(list[index]))
    values.erase(std::count(list.begin(), list.begin() + index, mlir::ShapedType::kDynamic));
  list[index] = number;
  return mlir::DenseI64ArrayAttr::get(literals.getContext(), list);
}

/// Stores a field of an op that can hold it as a literal in every generation.
void storeLiteral(Operation *op, Field field, std::int64_t number, int index) {
  const auto inLists = [&](auto transfer) {
    if (field == Field::Size)
      transfer.setStaticSizesAttr(withEntry(transfer.getStaticSizesAttr(),
                                            transfer.getDynamicSizesMutable(), index, number));
    if (field == Field::Stride)
      transfer.setStaticStridesAttr(withEntry(transfer.getStaticStridesAttr(),
                                              transfer.getDynamicStridesMutable(), index, number));
  };
  if (const StringRef name = attributeOf(op, field, index); !name.empty()) {
    op->setAttr(name, name == "id" ? mlir::Builder(op->getContext()).getI64IntegerAttr(number)
                                   : aie::literalAttr(op->getContext(), number));
  } else if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(op)) {
    inLists(bd);
    if (field == Field::Offset)
      bd.assignOffset(number);
    if (field == Field::Length)
      bd.assignLength(number);
  } else if (auto copy = llvm::dyn_cast<aiex::MemcpyOp>(op)) {
    inLists(copy);
    if (field == Field::Offset)
      copy.setStaticOffsetsAttr(
          withEntry(copy.getStaticOffsetsAttr(), copy.getDynamicOffsetsMutable(), index, number));
  } else if (auto fifo = llvm::dyn_cast<aie::FifoOp>(op)) {
    mlir::Builder builder(op->getContext());
    mlir::Attribute depth = aie::literalAttr(op->getContext(), number);
    if (const auto list = llvm::dyn_cast<mlir::ArrayAttr>(fifo.getElemNumber())) {
      llvm::SmallVector<mlir::Attribute> depths(list.getValue());
      depths[index] = depth;
      depth = builder.getArrayAttr(depths);
    }
    fifo.setElemNumberAttr(depth);
  }
}

/// The operand that holds a field which cannot be a literal in the op's generation.
mlir::OpOperand *operandOf(Operation *op, Field field) {
  if (llvm::isa<aie::UseLockOp>(op) && field == Field::LockAmount && op->getNumOperands() == 2)
    return &op->getOpOperand(1);
  if (op->getNumOperands() == 2 && llvm::isa<aiex::PushQueueOp>(op) &&
      (field == Field::RepeatCount || field == Field::BdId))
    return &op->getOpOperand(field == Field::BdId ? 1 : 0);
  if (field == Field::RepeatCount &&
      llvm::isa<aiex::ConfigureTaskOp, aiex::ConfigureTaskForOp, aiex::StartTaskOp>(op))
    for (mlir::OpOperand &operand : op->getOpOperands())
      if (operand.get().getType().isInteger(32) &&
          (!llvm::isa<aiex::ConfigureTaskOp>(op) ||
           llvm::cast<aiex::ConfigureTaskOp>(op).getRepeatCountVal()))
        return &operand;
  return nullptr;
}

/// An i32 constant that is in scope at `user`, made if need be.
Value constantBefore(Operation *user, std::int64_t number) {
  for (Operation *scope = user; !llvm::isa<aie::DeviceOp>(scope); scope = scope->getParentOp())
    for (Block *block : {scope->getBlock(), &scope->getParentRegion()->front()})
      for (Operation &op : *block) {
        if (&op == scope)
          break;
        if (llvm::isa<mlir::arith::ConstantOp>(op) && op.getResult(0).getType().isInteger(32) &&
            aie::constantOf(op.getResult(0)) == number)
          return op.getResult(0);
      }
  mlir::OpBuilder builder(user);
  return mlir::arith::ConstantOp::create(
      builder, user->getLoc(), builder.getI32IntegerAttr(static_cast<std::int32_t>(number)));
}

} // namespace

/// Walks the module beside the text, and makes the changes that bring the text in line with it.
class Editor::Printer {
public:
  explicit Printer(Editor &editor)
      : m_editor(editor), m_map(*editor.m_source.map), m_text(m_map.text()),
        m_lineEnd(m_text.split('\n').first.ends_with("\r") ? "\r\n" : "\n") {}

  TextChanges run() {
    Operation *module = *m_editor.m_source.module;
    prepare(module);
    m_state.emplace(module, printingFlags().printUniqueSSAIDs());
    visit(module);
    // What is erased inside an op that is erased or printed anew needs no change of its own.
    std::map<std::size_t, std::size_t> covered;
    for (const TextChange &change : m_changes)
      if (change.range.size() != 0)
        covered[change.range.begin] = change.range.end;
    std::ranges::sort(m_editor.m_erased, std::greater(), &ByteRange::size);
    for (const ByteRange range : m_editor.m_erased) {
      if (const auto next = covered.upper_bound(range.begin);
          next != covered.begin() && std::prev(next)->second >= range.end)
        continue;
      covered[range.begin] = range.end;
      m_changes.push_back({range, ""});
    }
    return std::move(m_changes);
  }

private:
  /// Where new text goes: after what was last seen in the region, or else before the next thing.
  struct Cursor {
    std::optional<std::size_t> after;
    std::string pending;
  };

  [[nodiscard]] bool isNew(Operation *op) const {
    return !m_map.rangeOf(op) && !m_editor.m_implicitOps.contains(op);
  }
  [[nodiscard]] bool isNew(Block *block) const {
    return !m_map.rangeOf(block) && !m_editor.m_implicitBlocks.contains(block);
  }
  [[nodiscard]] bool isPrintedAnew(Operation *op) const {
    const auto found = m_editor.m_changes.find(op);
    return found != m_editor.m_changes.end() && found->second.printAnew;
  }

  /// Gives all that is to be printed the file's spelling.
  void prepare(Operation *module) {
    llvm::SmallVector<Operation *> printed;
    module->walk<mlir::WalkOrder::PreOrder>([&](Operation *op) {
      if (!isNew(op) && !isPrintedAnew(op))
        return mlir::WalkResult::advance();
      printed.push_back(op);
      return mlir::WalkResult::skip();
    });
    for (Operation *op : printed) {
      respell(op, m_editor.m_source.syntax);
      // The tile that the reader made for an old allocation is written once something else needs
      // it.
      op->walk([&](Operation *user) {
        for (const Value operand : user->getOperands())
          if (!llvm::isa<aie::ShimDmaAllocationOp>(user))
            m_editor.m_implicitOps.erase(operand.getDefiningOp());
      });
      for (mlir::Region &region : op->getRegions())
        for (Block &block : region)
          m_editor.m_source.map->forget(&block);
      if (isNew(op) || op->isRegistered())
        maskUnknownOps(op);
    }
  }

  void visit(Operation *op) {
    const auto range = m_map.rangeOf(op);
    if (range && isPrintedAnew(op)) {
      const auto parts = partsOf(m_text, *range);
      m_changes.push_back({{parts.front().begin, parts.back().end},
                           textOf(op, indentAt(m_text, range->begin), false)});
      return;
    }
    if (const auto found = m_editor.m_changes.find(op);
        range && found != m_editor.m_changes.end()) {
      for (const TokenChange &token : found->second.tokens)
        m_changes.push_back({token.range, token.value ? nameOf(token.value) : token.text});
      changeDictionary(op, *range, found->second.attributes.getArrayRef());
    }
    for (mlir::Region &region : op->getRegions())
      visit(region);
  }

  void visit(mlir::Region &region) {
    const auto parent = m_map.rangeOf(region.getParentOp());
    const std::string outer = parent ? indentAt(m_text, parent->begin).str() : "";
    std::string inner = outer + (!parent ? "" : StringRef(outer).contains('\t') ? "\t" : "  ");
    std::string label = outer;
    for (Block &block : region) {
      if (const auto range = m_map.rangeOf(&block))
        label = indentAt(m_text, range->begin);
      for (Operation &op : block)
        if (const auto range = m_map.rangeOf(&op);
            range && indentAt(m_text, range->begin).size() ==
                         range->begin - lineStartOf(m_text, range->begin)) {
          inner = indentAt(m_text, range->begin);
          break;
        }
    }

    Cursor cursor;
    for (Block &block : region) {
      if (const auto range = m_map.rangeOf(&block)) {
        ByteRange colon = groupAt(m_text, range->end);
        colon = slice(m_text, colon) == ":" ? colon : tokenAt(m_text, colon.end);
        pass(cursor, {range->begin, colon.end});
      } else if (isNew(&block) && !block.isEntryBlock()) {
        cursor.pending += m_lineEnd + label + nameOf(&block) + ':';
      }
      for (Operation &op : block) {
        if (isNew(&op)) {
          const MovedText moved = m_editor.m_moved.lookup(&op);
          const bool isAsWritten = !moved.op.empty() && !isPrintedAnew(&op);
          cursor.pending += m_lineEnd + inner +
                            (isAsWritten ? moved.op : textOf(&op, inner, true)) + moved.comment;
          continue;
        }
        if (const auto range = m_map.rangeOf(&op))
          pass(cursor, *range);
        visit(&op);
      }
    }
    if (!cursor.after && !cursor.pending.empty() && parent)
      openRegion(region, *parent, cursor, outer);
    pass(cursor, {m_text.size(), m_text.size()});
  }

  void pass(Cursor &cursor, ByteRange next) {
    std::string pending = std::exchange(cursor.pending, "");
    if (!pending.empty() && cursor.after) {
      const std::size_t place = bareLineEnd(m_text, *cursor.after).value_or(*cursor.after);
      m_changes.push_back({{place, place}, std::move(pending)});
    } else if (!pending.empty()) {
      const std::size_t start = lineStartOf(m_text, next.begin);
      const std::size_t place = m_text.slice(start, next.begin).trim().empty() ? start : next.begin;
      m_changes.push_back({{place, place}, pending.substr(m_lineEnd.size()) + m_lineEnd});
    }
    cursor.after = next.end;
  }

  /// Puts the cursor behind the opening brace of a region in which nothing that was read is left.
  void openRegion(mlir::Region &region, ByteRange parent, Cursor &cursor,
                  const std::string &indent) {
    const auto dictionary = m_map.findDictionary(region.getParentOp());
    std::vector<ByteRange> regions;
    for (const ByteRange part : partsOf(m_text, parent)) {
      const bool isList = StringRef("([").contains(m_text[part.begin]) &&
                          slice(m_text, tokenAt(m_text, part.begin + 1)) == "{";
      if (isList)
        llvm::append_range(regions, listIn(m_text, {part.begin + 1, part.end - 1}));
      else if (m_text[part.begin] == '{' && part != dictionary)
        regions.push_back(part);
    }
    if (region.getRegionNumber() >= regions.size())
      return;
    cursor.after = regions[region.getRegionNumber()].begin + 1;
    if (!bareLineEnd(m_text, *cursor.after))
      cursor.pending += m_lineEnd + indent;
  }

  std::string entryOf(Operation *op, mlir::StringAttr name) {
    const mlir::Attribute value = op->getAttr(name);
    if (!value)
      return {};
    std::string entry = name.str();
    if (llvm::raw_string_ostream stream(entry); !llvm::isa<mlir::UnitAttr>(value))
      value.print(stream << " = ", *m_state);
    return entry;
  }

  void changeDictionary(Operation *op, ByteRange range, llvm::ArrayRef<mlir::StringAttr> names) {
    std::vector<std::string> added;
    std::vector<ByteRange> removed;
    for (const mlir::StringAttr name : names) {
      const auto old = m_map.findAttribute(op, name);
      std::string entry = entryOf(op, name);
      if (old && entry.empty())
        removed.push_back(*old);
      else if (old)
        m_changes.push_back({*old, std::move(entry)});
      else if (!entry.empty())
        added.push_back(std::move(entry));
    }
    if (added.empty() && removed.empty())
      return;
    const auto dictionary = m_map.findDictionary(op);
    const std::string addition = llvm::join(added, ", ");
    if (!dictionary)
      addDictionary(op, range, addition);
    for (const ByteRange written : m_map.dictionariesOf(op))
      changeEntries(written, removed, written == dictionary ? addition : "");
  }

  void changeEntries(ByteRange dictionary, llvm::ArrayRef<ByteRange> removed,
                     const std::string &addition) {
    const auto entries = listIn(m_text, {dictionary.begin + 1, dictionary.end - 1});
    const auto isRemoved = [&](ByteRange entry) { return llvm::is_contained(removed, entry); };
    const bool holdsProperties = m_text[dictionary.begin - 1] == '<';
    if (addition.empty() && !entries.empty() && llvm::all_of(entries, isRemoved) &&
        !holdsProperties) {
      StringRef before = m_text.take_front(dictionary.begin).rtrim(" \t");
      before.consume_back(" attributes");
      m_changes.push_back({{before.size(), dictionary.end}, ""});
      return;
    }
    bool anyKept = false;
    for (const auto [index, entry] : llvm::enumerate(entries)) {
      if (!isRemoved(entry))
        anyKept = true;
      else if (anyKept)
        m_changes.push_back({{entries[index - 1].end, entry.end}, ""});
      else
        m_changes.push_back(
            {{entry.begin, index + 1 < entries.size() ? entries[index + 1].begin : entry.end}, ""});
    }
    const std::size_t end = entries.empty() ? dictionary.begin + 1 : entries.back().end;
    if (!addition.empty())
      m_changes.push_back({{end, end}, (anyKept ? ", " : "") + addition});
  }

  /// A dictionary comes before an op's types, or else last.
  void addDictionary(Operation *op, ByteRange range, const std::string &entries) {
    const bool isCustom = m_text[partsOf(m_text, range).front().begin] != '"';
    const bool needsKeyword = isCustom && llvm::isa<aie::RuntimeSequenceOp, mlir::ModuleOp>(op);
    const char follower = needsKeyword ? '{' : isCustom && llvm::isa<aie::DmaOp>(op) ? '[' : ':';
    std::size_t place = range.begin;
    for (const ByteRange part : partsOf(m_text, range)) {
      if (m_text[part.begin] == follower)
        break;
      place = part.end;
    }
    if (!entries.empty())
      m_changes.push_back(
          {{place, place}, (needsKeyword ? " attributes {" : " {") + entries + '}'});
  }

  std::string freshName(char sigil, StringRef wanted) {
    if (m_taken.empty()) {
      std::string kept = m_text.str();
      for (const ByteRange range : m_editor.m_erased)
        kept.replace(range.begin, range.size(), range.size(), ' ');
      for (ByteRange token = tokenAt(kept, 0); token.size() != 0; token = tokenAt(kept, token.end))
        if (kept[token.begin] == '%' || kept[token.begin] == '^')
          m_taken.insert(slice(kept, token).split('#').first);
    }
    std::string base = sigil +
                       std::string(wanted.empty() || llvm::isDigit(wanted.front()) ? "v" : "") +
                       wanted.str();
    std::replace_if(base.begin() + 1, base.end(), [](char c) { return !llvm::isAlnum(c); }, '_');
    std::string name = base;
    for (int &suffix = m_suffixes[base]; !m_taken.insert(name).second;)
      name = text("{0}_{1}", base, ++suffix);
    return name;
  }

  template <typename Named>
  std::string printedNameOf(Named &&named) {
    std::string name;
    llvm::raw_string_ostream stream(name);
    named.printAsOperand(stream, *m_state);
    return name;
  }

  std::string nameOf(Value value) {
    if (std::string name = m_map.nameOf(value); !name.empty())
      return name;
    const std::string printed = printedNameOf(value);
    const auto [base, position] = StringRef(printed).drop_front().split('#');
    const Value first = position.empty() ? value : value.getDefiningOp()->getResult(0);
    std::string &name = m_valueNames[first];
    if (name.empty()) {
      std::string wanted = suggestedNameOf(first);
      if (const auto number = aie::constantOf(first); number && wanted.empty())
        wanted = text("c{0}_{1}", *number, first.getType());
      name = freshName('%', wanted.empty() && !llvm::isDigit(base.front()) ? base : wanted);
    }
    return position.empty() ? name : name + '#' + position.str();
  }

  std::string nameOf(Block *block) {
    if (const auto range = m_map.rangeOf(block))
      return slice(m_text, *range).str();
    std::string &name = m_blockNames[block];
    if (name.empty()) {
      const bool holdsBd = !block->getOps<aie::DmaBdOp>().empty();
      name = freshName('^', holdsBd                                                   ? "bd"
                            : !block->empty() && llvm::isa<aie::EndOp>(block->back()) ? "end"
                                                                                      : "next");
    }
    return name;
  }

  /// The op with the file's names, and with `indent` before every line but the first.
  std::string textOf(Operation *op, StringRef indent, bool withResults) {
    const bool namesResults = withResults && op->getNumResults() != 0 &&
                              (!op->use_empty() || !suggestedNameOf(op->getResult(0)).empty());
    llvm::StringMap<std::string> names;
    const auto add = [&](mlir::ValueRange values) {
      for (Value value : values) {
        const std::string printed = printedNameOf(value);
        const std::string name = nameOf(value);
        names.try_emplace(printed, name);
        names.try_emplace(StringRef(printed).split('#').first,
                          StringRef(name).split('#').first.str());
      }
    };
    op->walk([&](Block *block) { add(block->getArguments()); });
    op->walk([&](Operation *inner) {
      add(inner->getOperands());
      if (inner != op || namesResults)
        add(inner->getResults());
    });
    for (Block *successor : op->getSuccessors())
      names[printedNameOf(*successor)] = nameOf(successor);

    std::string printed;
    llvm::raw_string_ostream stream(printed);
    op->print(stream, *m_state);
    if (op->getNumResults() != 0 && !namesResults)
      printed.erase(0, printed.find(" = ") + 3);
    TextChanges renamings;
    for (ByteRange token = tokenAt(printed, 0); token.size() != 0;
         token = tokenAt(printed, token.end))
      if (const auto name = names.find(slice(printed, token)); name != names.end())
        renamings.push_back({token, name->second});
    const std::string renamed =
        polished(applied(printed, std::move(renamings)), m_editor.m_source.syntax);
    // The printer's comments on a block's predecessors would go stale.
    const auto lines = llvm::map_to_vector(llvm::split(renamed, '\n'), [](StringRef line) {
      return line.ltrim().starts_with("^") ? line.split("  // ").first : line;
    });
    return llvm::join(lines, m_lineEnd + indent.str());
  }

  Editor &m_editor;
  const SourceMap &m_map;
  StringRef m_text;
  std::string m_lineEnd;
  std::optional<mlir::AsmState> m_state;
  llvm::StringSet<> m_taken;
  llvm::StringMap<int> m_suffixes;
  llvm::DenseMap<Value, std::string> m_valueNames;
  llvm::DenseMap<Block *, std::string> m_blockNames;
  TextChanges m_changes;
};

Editor::Editor(Source &source) : m_source(source) {
  source.context->loadDialect<mlir::arith::ArithDialect>();
  source.module->walk([&](Operation *op) {
    if (!source.map->rangeOf(op))
      m_implicitOps.insert(op);
    for (mlir::Region &region : op->getRegions())
      if (!region.empty())
        m_implicitBlocks.insert(&region.front());
  });
}

void Editor::changeToken(Operation *op, TokenChange change) {
  auto &tokens = m_changes[op].tokens;
  std::erase_if(tokens, [&](const TokenChange &earlier) { return earlier.range == change.range; });
  tokens.push_back(std::move(change));
}

void Editor::setNumber(Operation *op, Field field, std::int64_t number, int index) {
  const auto token = m_source.map->find(op, field, index);
  if (mlir::OpOperand *operand = operandOf(op, field)) {
    operand->set(constantBefore(op, number));
    return token ? changeToken(op, {token->range, "", operand->get()}) : modified(op);
  }
  storeLiteral(op, field, number, index);
  if (!token) {
    const StringRef name = attributeOf(op, field, index);
    return name.empty() ? modified(op) : setAttribute(op, name, op->getAttr(name));
  }

  if (field == Field::RepeatCount && llvm::isa<aie::DmaStartOp, aiex::PushQueueOp>(op))
    number = aie::spelledRepeatCount(op, number);
  std::string spelled = std::to_string(number);
  if (token->spelling == Spelling::Hexadecimal && number >= 0)
    spelled = "0x" + llvm::utohexstr(number);
  else if (field == Field::Direction)
    spelled = text(token->spelling == Spelling::Quoted ? "\"{0}\"" : "{0}",
                   static_cast<Direction>(number));
  changeToken(op, {token->range, std::move(spelled), nullptr});
}

void Editor::setOperand(Operation *op, Field field, Value value) {
  const auto token = m_source.map->find(op, field);
  const bool keepsType = op->getOperand(0).getType() == value.getType();
  op->setOperand(0, value);
  token &&keepsType ? changeToken(op, {token->range, "", value}) : modified(op);
}

void Editor::setAttribute(Operation *op, StringRef name, mlir::Attribute attribute) {
  if (attribute)
    op->setAttr(name, attribute);
  else
    op->removeAttr(name);
  // One of the op's own attributes may be written outside its dictionary.
  if (op->getInherentAttr(name) && op->getNumRegions() == 0 &&
      !m_source.map->findAttribute(op, name))
    modified(op);
  else
    m_changes[op].attributes.insert(mlir::StringAttr::get(op->getContext(), name));
}

void Editor::modified(Operation *op) { m_changes[op].printAnew = true; }

void Editor::moved(Operation *from, Operation *to) {
  const auto range = m_source.map->rangeOf(from);
  if (!range)
    return;
  const StringRef text = m_source.map->text();
  const bool isSame = from->getNumResults() == 0 && from->getNumRegions() == 0 &&
                      from->getNumSuccessors() == 0 && !m_changes.contains(from) &&
                      llvm::equal(from->getOperands(), to->getOperands());
  m_moved[to] = {isSame ? slice(text, *range).str() : "",
                 text.slice(range->end, bareLineEnd(text, range->end).value_or(range->end)).str()};
}

void Editor::eraseText(std::optional<ByteRange> range) {
  if (!range)
    return;
  const StringRef text = m_source.map->text();
  const std::size_t start = lineStartOf(text, range->begin);
  const auto end = bareLineEnd(text, range->end);
  if (end && text.slice(start, range->begin).trim().empty())
    range = {start, std::min(text.find('\n', *end), text.size() - 1) + 1};
  m_erased.push_back(*range);
}

void Editor::erase(Operation *op) {
  eraseText(m_source.map->rangeOf(op));
  op->walk([&](Block *block) { m_implicitBlocks.erase(block); });
  op->walk([&](Operation *inner) {
    m_changes.erase(inner);
    m_moved.erase(inner);
    m_implicitOps.erase(inner);
  });
  m_source.map->forget(op);
  op->dropAllUses();
  op->erase();
}

void Editor::erase(Block *block) {
  while (!block->empty())
    erase(&block->back());
  if (const auto label = m_source.map->rangeOf(block))
    eraseText(ByteRange{label->begin, m_source.map->text().find(':', label->end) + 1});
  m_implicitBlocks.erase(block);
  m_source.map->forget(block);
  block->dropAllUses();
  block->erase();
}

TextChanges Editor::changes() { return Printer(*this).run(); }

} // namespace sluice::ir
