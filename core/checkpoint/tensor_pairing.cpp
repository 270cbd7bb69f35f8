#include "core/checkpoint/tensor_pairing.h"

#include "core/checkpoint/quantised/gguf_pairing.h"

#include <numeric>

namespace loupe {

TensorPairing pairTensors(const Checkpoint& a, const Checkpoint& b) {
    TensorPairing pairing{a.tensors, b.tensors};
    pairing.placesInA.resize(a.tensors.size());
    std::iota(pairing.placesInA.begin(), pairing.placesInA.end(), 0);
    const bool isFirstGguf = a.format == "gguf";
    if (isFirstGguf == (b.format == "gguf")) {
        pairing.matching = matchNames(pairing.a, pairing.b);
        return pairing;
    }
    const GgufAsSource translated =
        isFirstGguf ? asSourceWeights(a, b.tensors) : asSourceWeights(b, a.tensors);
    std::vector<NamedTensor>& ofGguf = (isFirstGguf ? pairing.a : pairing.b) = translated.tensors;
    pairing.matching = matchNames(pairing.a, pairing.b);
    for (std::size_t place = 0; place < ofGguf.size(); ++place) {
        ofGguf[place].name = translated.ownNames[place];
    }
    if (isFirstGguf) {
        pairing.placesInA = translated.places;
    }
    if (!translated.warning.empty()) {
        pairing.warnings.push_back(translated.warning);
    }
    return pairing;
}

} // namespace loupe
