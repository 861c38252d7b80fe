#pragma once

#include "engine/program/Program.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::document {

/// A number in the source, in the source's units: elements, not words.
struct Number {
  std::int64_t value = 0;
  /// What the hardware's field can hold. An edit may go past `most`: the design then does not fit.
  std::int64_t least = 0;
  std::int64_t most = 0;
  /// Why it cannot be edited. Empty if it can.
  std::string_view fixedBecause;

  [[nodiscard]] bool editable() const { return fixedBecause.empty(); }
  [[nodiscard]] bool overLimit() const { return value > most; }
};

struct Axis {
  Number size;
  Number stride;
};

struct LockUse {
  /// The name of one of Snapshot::locks.
  std::string lock;
  Number value;
};

/// A buffer, lock or cascade that the source declares.
struct Declaration {
  /// As the source refers to it, less the `%`.
  std::string name;
  TileId tile;
  SourceLocation location;
  /// Into Snapshot::devices.
  int device = 0;
};

/// A fifo's producer, or one of its consumers.
struct FifoEnd {
  /// Empty until it is placed.
  std::optional<TileId> tile;
  /// Empty for an end without a DMA. An edit pins it.
  std::optional<Number> channel;
  /// Whether the file's compiler lets the text choose the channel.
  bool pinnable = false;
  std::vector<Axis> axes;
  int maxAxes = 0;
};

/// One op that moves data, as the user wrote it. A field that its kind lacks is empty.
struct Transfer {
  enum class Kind : std::uint8_t {
    /// A dma_bd in a chain that starts when the design is loaded.
    ChainBd,
    /// A dma_bd in a task of the sequence.
    TaskBd,
    Memcpy,
    ObjectFifo,
    /// An amdaie copy.
    Copy,
    /// A BD of a binary, or one that raw register writes make. Nothing of it can be edited.
    Raw
  };

  Kind kind = Kind::Raw;
  /// Its identity: where the op starts, which is also sim::Trace::locationOf() its runs.
  SourceLocation location;
  int lastLine = 0;
  /// Into Snapshot::devices.
  int device = 0;
  /// The user's name for what it carries. May be empty.
  std::string name;
  /// Those that carry its data, senders first. Only fifos and copies have several, or none.
  std::vector<ChannelId> channels;
  std::string buffer;
  /// Of the buffer, or of one object of a fifo.
  Layout layout;

  /// The index of channels.front(). Changing it moves the whole chain.
  std::optional<Number> channel;
  std::optional<Number> offset;
  std::optional<Number> length;
  /// Outermost first, and empty for a linear transfer.
  std::vector<Axis> axes;
  /// A copy has a pattern for each end. The fields above are of its source, unless that has none;
  /// if both ends have one, these are the target's. Edits number them on from `axes`.
  std::vector<Axis> targetAxes;
  /// The most axes that SetAxes may give it. 0 if it may not.
  int maxAxes = 0;
  /// Whether SetLock and SetBuffer apply.
  bool takesLocks = false;
  std::optional<LockUse> acquire;
  std::optional<LockUse> release;
  /// How often a finite chain or a task runs, or a fifo sends each object. 1 is once.
  std::optional<Number> repeats;
  /// Objects in a fifo.
  std::optional<Number> depth;
  /// Of a fifo, the producer first. `channel`, `axes` and `maxAxes` are the producer's.
  std::vector<FifoEnd> ends;

  /// Its chain loops for ever.
  bool circular = false;
  /// The BDs that it becomes, and so the number of transfers that an edit changes: more than one
  /// for a fifo or inside a loop.
  std::int64_t instances = 0;
  /// In the simulation.
  std::int64_t runs = 0;

  /// The same with the `channel`, `axes` and `maxAxes` of one of its ends, if it has that end.
  [[nodiscard]] Transfer atEnd(int end) const {
    Transfer seen = *this;
    if (end >= 0 && end < std::ssize(ends)) {
      seen.channel = ends[end].channel;
      seen.axes = ends[end].axes;
      seen.maxAxes = ends[end].maxAxes;
    }
    return seen;
  }
};

/// A wait or a bd_id_reset, which can be moved and removed.
struct Marker {
  enum class Kind : std::uint8_t { Wait, Reset };

  Kind kind = Kind::Wait;
  /// Of a wait, also that of its command.
  SourceLocation location;
};

} // namespace sluice::document
