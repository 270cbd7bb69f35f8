#pragma once

#include "core/tokenizer/tokenizer.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace loupe {

using Integers = std::vector<std::int64_t>;

enum class BatchForm { Padded, Flat, PackedSequence };
enum class PadSide { None, Left, Right };
/// A Target is the labels of an encoder-decoder, read as the text that they are.
/// A Completion follows a prompt that is stored apart, as in GRPO.
enum class SequenceRole { Input, Encoder, Decoder, Target, Completion };
inline constexpr std::array<const char*, 3> kPadSideNames{"none", "left", "right"};
inline constexpr std::int64_t kUsualIgnoredLabel = -100;
inline constexpr std::int64_t kMostBatchCells = 1 << 27;

/// A mask with a row for each query and a column for each key.
struct AttentionSquares {
    std::int64_t side = 0;
    std::int64_t count = 0; ///< one for each stored row, or one for all
    std::vector<std::uint8_t> sees;

    /// Between two cells of the same stored row.
    bool allows(std::int64_t query, std::int64_t key) const {
        return sees[(((count == 1 ? 0 : query / side * side) + (query % side)) * side) + (key % side)] != 0;
    }
};

/// The rows of one tensor, however they were stored. The cells of row r are those from starts[r] to
/// starts[r + 1], so a padded batch has rows of one width, and a packed one a row for each of its sequences.
struct Batch {
    std::string name;
    SequenceRole role = SequenceRole::Input;
    BatchForm form = BatchForm::Padded;
    Integers starts{0};
    std::int64_t storedWidth = 0; ///< of the rows in the file, of which packed sequences are parts

    // For each cell, or empty.
    Integers ids;
    std::vector<float> features; ///< `channels` for each
    std::vector<std::uint8_t> kept;
    Integers labels;
    Integers positions;

    std::int64_t channels = 0;
    bool hasMask = false;         ///< otherwise `kept` follows from the lengths, or from the padding
    bool hasPlainMask = false;    ///< a [B, T] mask that does not tell packed sequences apart
    bool padsWithSilence = false; ///< as Whisper's features do, whose model takes no mask
    bool mayBePrompts = true;     ///< nothing beside it shows that it is for training
    AttentionSquares squares;
    Integers statedLengths;
    Integers offsets;

    std::optional<std::int64_t> padId;
    PadSide padSide = PadSide::None;
    std::int64_t ignoredLabel = kUsualIgnoredLabel;
    std::string idsName;
    std::string labelsName; ///< or that of the loss mask which stands for them
    std::shared_ptr<const SubwordTokenizer> tokenizer;
    std::vector<std::string> warnings;
    std::vector<TokenId> stops; ///< at which its model's generation stops; empty if that is not known

    std::int64_t rows() const { return std::ssize(starts) - 1; }
    std::int64_t cells() const { return starts.back(); }
    std::int64_t widthOf(std::int64_t row) const { return starts[row + 1] - starts[row]; }
    std::int64_t width() const;
    std::int64_t rowOf(std::int64_t cell) const;
    template <class Element>
    std::span<const Element> inRow(const std::vector<Element>& values, std::int64_t row) const {
        return std::span(values).subspan(starts[row], widthOf(row));
    }

    /// It holds the pad id, or features that are all zero; all alike, where silence pads.
    bool holdsPad(std::int64_t cell) const {
        if (channels == 0) {
            return ids[cell] == padId;
        }
        const auto step = std::span(features).subspan(cell * channels, channels);
        return std::ranges::all_of(
            step, [pad = padsWithSilence ? step[0] : 0](float value) { return value == pad; });
    }
    /// How many cells at the padded edge of a row hold it.
    std::int64_t padRun(std::int64_t row) const;
    /// The cell that is `steps` in from the padded edge.
    std::int64_t fromEdge(std::int64_t row, std::int64_t steps) const {
        return padSide == PadSide::Left ? starts[row] + steps : starts[row + 1] - 1 - steps;
    }
    /// From a row's first kept cell to just past its last; empty if it keeps none.
    std::pair<std::int64_t, std::int64_t> keptExtent(std::int64_t row) const;

    /// What the batch declares, right or wrong.
    Integers lengths() const;
    double paddingFraction() const;
    /// An id as its token where there is a vocabulary, and else as its number.
    std::string spell(std::int64_t id) const;
};

/// For rows of one width.
Integers evenStarts(std::int64_t rows, std::int64_t width);
/// The smallest of the commonest. `values` must not be empty.
std::int64_t commonest(const Integers& values);

} // namespace loupe
