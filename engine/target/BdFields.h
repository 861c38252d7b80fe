#pragma once

#include "engine/target/Device.h"
#include "engine/target/Registers.h"

#include <array>
#include <string_view>

namespace sluice {

/// Every field that a BD has on some kind of tile, in the order in which they are shown.
enum class BdField : std::uint8_t {
  Length,
  Address,
  AddressHigh,
  Wrap0,
  Step0,
  PadBefore0,
  PadAfter0,
  Wrap1,
  Step1,
  PadBefore1,
  PadAfter1,
  Wrap2,
  Step2,
  PadBefore2,
  PadAfter2,
  Wrap3,
  Step3,
  PadBefore3,
  PadAfter3,
  IterationWrap,
  IterationStep,
  IterationCurrent,
  AcquireEnable,
  AcquireLock,
  AcquireValue,
  ReleaseLock,
  ReleaseValue,
  PacketEnable,
  PacketId,
  PacketType,
  OutOfOrderBd,
  UseNext,
  NextBd,
  Valid,
  SuppressTlast,
  Compression,
  Burst,
  AxCache,
  AxQos,
  Smid,
  Secure
};

inline constexpr int bdFieldCount = raw(BdField::Secure) + 1;

/// The counterpart in another dimension of Wrap0, Step0, PadBefore0 or PadAfter0.
constexpr BdField inDimension(BdField innermost, int dimension) {
  return static_cast<BdField>(raw(innermost) +
                              (raw(BdField::Wrap1) - raw(BdField::Wrap0)) * dimension);
}

/// Both ends are included.
struct FieldLimits {
  std::int64_t least;
  std::int64_t most;

  [[nodiscard]] constexpr bool contains(std::int64_t value) const {
    return value >= least && value <= most;
  }
};

/// Where a field lies among a BD's words. The default is nowhere.
struct FieldPlace {
  int word = 0;
  int high = -1;
  int low = 0;

  [[nodiscard]] constexpr BitField bits() const { return {low, high - low + 1}; }
};

struct BdFieldInfo {
  enum class Unit : std::uint8_t { None, Word };
  /// How a value is stored.
  enum class Coding : std::uint8_t { Plain, LessOne, Signed };

  BdField field;
  /// For listings.
  std::string_view key;
  /// For sentences and labels.
  std::string_view name;
  Unit unit;
  Coding coding;
  /// By TileKind.
  std::array<FieldPlace, 3> places;

  [[nodiscard]] constexpr FieldPlace placeOn(TileKind kind) const { return places[raw(kind)]; }
  [[nodiscard]] constexpr bool existsOn(TileKind kind) const {
    return placeOn(kind).bits().width > 0;
  }
  /// The value of cleared bits, and the only one on a tile that lacks the field.
  [[nodiscard]] constexpr int resting() const { return coding == Coding::LessOne ? 1 : 0; }
};

// clang-format off
inline constexpr std::array<BdFieldInfo, bdFieldCount> bdFields = [] {
  using enum BdField;
  using enum BdFieldInfo::Unit;
  using enum BdFieldInfo::Coding;
  return std::array<BdFieldInfo, bdFieldCount>{{
    //                                                                 Word, high bit, low bit on a:      shim         memtile      core tile
    {Length,           "length",            "length",                     Word,  Plain,   {{{0, 31, 0},  {0, 16, 0},  {0, 13, 0} }}},
    {Address,          "address",           "address",                    Word,  Plain,   {{{1, 31, 2},  {1, 18, 0},  {0, 27, 14}}}},
    {AddressHigh,      "address_high",      "upper address",              None,  Plain,   {{{2, 15, 0},  {},          {}         }}},
    {Wrap0,            "d0_wrap",           "size of dimension 0",        None,  Plain,   {{{3, 29, 20}, {2, 26, 17}, {3, 20, 13}}}},
    {Step0,            "d0_step",           "stride of dimension 0",      Word,  LessOne, {{{3, 19, 0},  {2, 16, 0},  {2, 12, 0} }}},
    {PadBefore0,       "d0_pad_before",     "padding before dimension 0", Word,  Plain,   {{{},          {1, 31, 26}, {}         }}},
    {PadAfter0,        "d0_pad_after",      "padding after dimension 0",  Word,  Plain,   {{{},          {5, 22, 17}, {}         }}},
    {Wrap1,            "d1_wrap",           "size of dimension 1",        None,  Plain,   {{{4, 29, 20}, {3, 26, 17}, {3, 28, 21}}}},
    {Step1,            "d1_step",           "stride of dimension 1",      Word,  LessOne, {{{4, 19, 0},  {3, 16, 0},  {2, 25, 13}}}},
    {PadBefore1,       "d1_pad_before",     "padding before dimension 1", None,  Plain,   {{{},          {3, 31, 27}, {}         }}},
    {PadAfter1,        "d1_pad_after",      "padding after dimension 1",  None,  Plain,   {{{},          {5, 27, 23}, {}         }}},
    {Wrap2,            "d2_wrap",           "size of dimension 2",        None,  Plain,   {{{},          {4, 26, 17}, {}         }}},
    {Step2,            "d2_step",           "stride of dimension 2",      Word,  LessOne, {{{5, 19, 0},  {4, 16, 0},  {3, 12, 0} }}},
    {PadBefore2,       "d2_pad_before",     "padding before dimension 2", None,  Plain,   {{{},          {4, 30, 27}, {}         }}},
    {PadAfter2,        "d2_pad_after",      "padding after dimension 2",  None,  Plain,   {{{},          {5, 31, 28}, {}         }}},
    {Wrap3,            "d3_wrap",           "size of dimension 3",        None,  Plain,   {{{},          {},          {}         }}},
    {Step3,            "d3_step",           "stride of dimension 3",      Word,  LessOne, {{{},          {5, 16, 0},  {}         }}},
    {PadBefore3,       "d3_pad_before",     "padding before dimension 3", None,  Plain,   {{{},          {},          {}         }}},
    {PadAfter3,        "d3_pad_after",      "padding after dimension 3",  None,  Plain,   {{{},          {},          {}         }}},
    {IterationWrap,    "iteration_wrap",    "iteration size",             None,  LessOne, {{{6, 25, 20}, {6, 22, 17}, {4, 18, 13}}}},
    {IterationStep,    "iteration_step",    "iteration stride",           Word,  LessOne, {{{6, 19, 0},  {6, 16, 0},  {4, 12, 0} }}},
    {IterationCurrent, "iteration_current", "current iteration",          None,  Plain,   {{{6, 31, 26}, {6, 28, 23}, {4, 24, 19}}}},
    {AcquireEnable,    "acquire",           "acquire flag",               None,  Plain,   {{{7, 12, 12}, {7, 15, 15}, {5, 12, 12}}}},
    {AcquireLock,      "acquire_lock",      "acquired lock",              None,  Plain,   {{{7, 3, 0},   {7, 7, 0},   {5, 3, 0}  }}},
    {AcquireValue,     "acquire_value",     "acquire value",              None,  Signed,  {{{7, 11, 5},  {7, 14, 8},  {5, 11, 5} }}},
    {ReleaseLock,      "release_lock",      "released lock",              None,  Plain,   {{{7, 16, 13}, {7, 23, 16}, {5, 16, 13}}}},
    {ReleaseValue,     "release_value",     "release value",              None,  Signed,  {{{7, 24, 18}, {7, 30, 24}, {5, 24, 18}}}},
    {PacketEnable,     "packet",            "packet flag",                None,  Plain,   {{{2, 30, 30}, {0, 31, 31}, {1, 30, 30}}}},
    {PacketId,         "packet_id",         "packet ID",                  None,  Plain,   {{{2, 23, 19}, {0, 27, 23}, {1, 23, 19}}}},
    {PacketType,       "packet_type",       "packet type",                None,  Plain,   {{{2, 18, 16}, {0, 30, 28}, {1, 18, 16}}}},
    {OutOfOrderBd,     "out_of_order_bd",   "out-of-order BD ID",         None,  Plain,   {{{2, 29, 24}, {0, 22, 17}, {1, 29, 24}}}},
    {UseNext,          "use_next",          "chain flag",                 None,  Plain,   {{{7, 26, 26}, {1, 19, 19}, {5, 26, 26}}}},
    {NextBd,           "next_bd",           "next BD ID",                 None,  Plain,   {{{7, 30, 27}, {1, 25, 20}, {5, 30, 27}}}},
    {Valid,            "valid",             "valid flag",                 None,  Plain,   {{{7, 25, 25}, {7, 31, 31}, {5, 25, 25}}}},
    {SuppressTlast,    "suppress_tlast",    "TLAST suppression",          None,  Plain,   {{{7, 31, 31}, {2, 31, 31}, {5, 31, 31}}}},
    {Compression,      "compression",       "compression",                None,  Plain,   {{{},          {4, 31, 31}, {1, 31, 31}}}},
    {Burst,            "burst",             "burst code",                 None,  Plain,   {{{4, 31, 30}, {},          {}         }}},
    {AxCache,          "axcache",           "AxCache",                    None,  Plain,   {{{5, 27, 24}, {},          {}         }}},
    {AxQos,            "axqos",             "AxQoS",                      None,  Plain,   {{{5, 23, 20}, {},          {}         }}},
    {Smid,             "smid",              "SMID",                       None,  Plain,   {{{5, 31, 28}, {},          {}         }}},
    {Secure,           "secure",            "secure flag",                None,  Plain,   {{{3, 30, 30}, {},          {}         }}},
  }};
}();
// clang-format on

constexpr const BdFieldInfo &infoOf(BdField field) { return bdFields[raw(field)]; }

/// In real values, not stored ones. A wrap of 0 means that the dimension never wraps.
constexpr FieldLimits limitsOf(BdField field, TileKind kind, Chip chip = Chip::Npu2) {
  const BdFieldInfo &info = infoOf(field);
  const std::int64_t stored = info.placeOn(kind).bits().maximum();
  if (info.coding == BdFieldInfo::Coding::Signed)
    return {-(stored + 1) / 2, stored / 2};
  if (field == BdField::NextBd)
    return {0, resourcesOf(kind).bds - 1};
  // Only npu2 has bursts of 512 bytes.
  if (field == BdField::Burst && kind == TileKind::Shim && chip == Chip::Npu1)
    return {0, stored - 1};
  return {info.resting(), stored + info.resting()};
}

} // namespace sluice
