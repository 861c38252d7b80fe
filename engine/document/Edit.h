#pragma once

#include "engine/document/Snapshot.h"

#include <string>
#include <variant>
#include <vector>

namespace sluice::document {

/// Edits name a transfer or marker by its location in the snapshot that they are applied to.
namespace edit {

/// The Numbers of a Transfer.
enum class Field : std::uint8_t {
  Channel,
  Offset,
  Length,
  Size,
  Stride,
  AcquireValue,
  ReleaseValue,
  Repeats,
  Depth
};

/// A new size also changes the length, and a new length the outermost size. A new channel takes the
/// flow and the allocation along.
struct SetNumber {
  SourceLocation transfer;
  Field field;
  std::int64_t value;
  /// For Size and Stride: the position in Transfer::axes.
  int axis = 0;
  /// For a fifo's Channel, Size and Stride: the position in Transfer::ends.
  int end = 0;
};

struct Step {
  std::int64_t size;
  std::int64_t stride;

  bool operator==(const Step &) const = default;
};

/// Replaces the whole pattern, outermost first, and the length with it. None makes it linear.
struct SetAxes {
  SourceLocation transfer;
  std::vector<Step> axes;
  /// As SetNumber::end.
  int end = 0;
};

struct SetLock {
  enum class Role : std::uint8_t { Acquire, Release };

  SourceLocation transfer;
  Role role;
  /// One of Snapshot::locks. Empty removes the use.
  std::string lock;
};

struct SetBuffer {
  SourceLocation transfer;
  /// One of Snapshot::buffers.
  std::string buffer;
};

/// Connects two tiles: a flow, and at each end a ring over buffers with locks or, on a shim, a new
/// host buffer and its transfer in the sequence. proposeTransfer() fills one in.
struct Add {
  /// The stem of all new names.
  std::string name;
  ChannelId from;
  ChannelId to;
  /// Of one object.
  Layout layout;
  /// Buffers at an end that gets new ones.
  int depth = 1;
  /// Objects in a new host buffer.
  int objects = 1;
  /// A transfer that fills buffers of the sending tile, or drains those of the receiving tile. That
  /// end then shares its buffers and locks. Empty makes new ones.
  std::optional<SourceLocation> sendsFrom;
  std::optional<SourceLocation> receivesInto;
};

/// A transfer or a marker.
struct Remove {
  SourceLocation what;
};

/// The copy follows the original.
struct Duplicate {
  SourceLocation transfer;
};

/// Puts a transfer or marker next to another op of the same chain or sequence. In a sequence,
/// `anchor` may be the location of any command.
struct Move {
  enum class Side : std::uint8_t { Before, After };

  SourceLocation what;
  SourceLocation anchor;
  Side side = Side::Before;
};

/// Into two that move the same data, halving the outermost axis.
struct Split {
  SourceLocation transfer;
};

/// With the next on its channel, if one BD can do the work of both.
struct Merge {
  SourceLocation transfer;
};

/// Puts a sluice.bd_id_reset before a BD of a chain.
struct InsertReset {
  SourceLocation transfer;
};

} // namespace edit

using Edit = std::variant<edit::SetNumber, edit::SetAxes, edit::SetLock, edit::SetBuffer, edit::Add,
                          edit::Remove, edit::Duplicate, edit::Move, edit::Split, edit::Merge,
                          edit::InsertReset>;

/// The source's bytes after the edit, which differ only where they must. Safe on any thread. An
/// edit may well break the design: analysing the result tells.
Result<std::string> applyEdit(const Snapshot &snapshot, const Edit &edit);

/// For the undo history: "Change offset", "Split transfer".
std::string labelOf(const Edit &edit);

/// Free channels, a free name, and buffers that wait for a partner.
Result<edit::Add> proposeTransfer(const Snapshot &snapshot, TileId from, TileId to);

/// The names that SetLock and SetBuffer may give a transfer: those its channel can reach.
std::vector<std::string> lockChoices(const Snapshot &snapshot, const Transfer &transfer);
std::vector<std::string> bufferChoices(const Snapshot &snapshot, const Transfer &transfer);

/// A device with an empty sequence.
Source emptyDesign(Device device, Syntax syntax = Syntax::August2026);

} // namespace sluice::document
