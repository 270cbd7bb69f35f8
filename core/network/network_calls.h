#pragma once

#include "core/network/pairing.h"
#include "core/network/values.h"
#include "core/protocol/message.h"
#include "core/protocol/packed_outline.h"

namespace loupe {

// What the program asks the engine about a whole network. All but the first call also serve a model that
// was loaded as a classifier.

struct NetworkFacts {
    std::string title;
    Shape input; ///< the first one's, as it is stated or usual
    std::vector<Path> files;
};

/// A model's first input, in its own layout. Without values, they are made up. The other inputs always are.
using NetworkInput = FloatArray;

/// For a text model, or a graph whose input is no picture. It is built as a classifier is, by ModelOptions.
template <class Options>
inline constexpr EngineCall<NetworkFacts, Path, Options> kLoadNetwork{"load-network"};
inline constexpr EngineCall<Outline, Shape> kOutlineNetwork{"outline-network"};

// The slots of these are those of the outline that is passed.

inline constexpr EngineCall<ValueSurvey, Outline, NetworkInput> kSurveyValues{"survey-values"};
/// The string is the slot's name in an ONNX file. The last argument asks for the gradient in its place.
inline constexpr EngineCall<FloatArray, NetworkInput, Slot, std::string, bool> kValueAt{"value-at"};
/// The number is the other model's in the engine.
inline constexpr EngineCall<Pairing, Outline, NetworkInput, std::uint64_t, Outline, NetworkInput> kPairValues{
    "pair-values"};

LOUPE_PACKED(NetworkFacts, title, input, files)
LOUPE_PACKED(ValueSurvey, values, firstNonFinite, gradientOf, warnings)
LOUPE_PACKED(ValuePair, a, b, difference)
LOUPE_PACKED(NamedPair, name, otherName, values)
LOUPE_PACKED(Pairing, values, layers, outputs, onlyInA, onlyInB)

} // namespace loupe
