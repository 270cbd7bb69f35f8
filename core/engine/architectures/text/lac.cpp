#include "core/base/ledger.h"
#include "core/base/text.h"
#include "core/batch/layouts.h"
#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/state_dict.h"
#include "core/engine/architectures/text/tagging_model.h"
#include "core/engine/graph/device.h"
#include "core/engine/graph/tensors.h"
#include "core/tagging/reading/crf_layouts.h"
#include "core/tagging/reading/tag_list.h"
#include "core/text/input/text_file.h"
#include "core/tokenizer/vocabulary.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/lerp.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>

#include <numeric>

namespace loupe {
namespace {

/// Enough rows for the products to be efficient, in some tens of megabytes.
constexpr std::int64_t kLettersInBatch = 8192;

/// Lines of an id, a tab and a text, which is never trimmed: control characters and spaces are entries too.
Vocabulary readLacDictionary(const Path& path) {
    return blaming(path, [&] {
        const std::string text = readTextFile(path);
        const bool hasReturns = text.substr(0, text.find('\n')).ends_with('\r') && text.ends_with("\r\n");
        Vocabulary entries;
        forEachLine(text, [&](std::string_view line, std::size_t number) {
            line.remove_suffix(hasReturns && line.ends_with('\r') ? 1 : 0);
            const auto id = parseInteger(line.substr(0, line.find('\t')));
            if (id && contains(line, "\t")) {
                entries.add(std::string(line.substr(line.find('\t') + 1)), *id);
            } else if (!line.empty()) {
                throw Error(fmt::format("line {} is not an id, a tab and a text", number),
                            "Use the dictionary that came with the model.");
            }
        });
        return entries;
    });
}

class LacNetwork {
public:
    LacNetwork(const Checkpoint& weights, Vocabulary letters, std::int64_t tags, Device device)
        : m_letters(std::move(letters)), m_device(torchDevice(device)) {
        Ledger ledger;
        for (const NamedTensor& named : weights.tensors) {
            ledger.give(named.name);
        }
        const auto take = [&](const std::string& name, const Shape& expected) {
            ledger.use(name);
            const StoredTensor& stored = *findTensor(weights.tensors, name).tensor;
            const bool fits =
                stored.shape.size() == expected.size() &&
                std::ranges::equal(stored.shape, expected, [](std::int64_t size, std::int64_t wanted) {
                    return size > 0 && (wanted < 0 || size == wanted);
                });
            if (!fits) {
                throw Error(fmt::format("{} is {}, and {} was expected", inQuotes(name),
                                        formatShape(stored.shape), formatShape(expected)),
                            "Use the weights and the dictionaries of one model.");
            }
            return readTensor(stored).to(m_device);
        };
        m_embedding = take("word_emb", {m_letters.size(), -1});
        std::int64_t width = m_embedding.size(1);
        for (std::size_t index = 0; index < m_directions.size(); ++index) {
            const std::int64_t hidden = take(fmt::format("gru_{}.w_0", index), {-1, -1}).size(0);
            // Paddle stores the gates' matrix and then the candidate's, whatever the shape says.
            const at::Tensor recurrent =
                take(fmt::format("gru_{}.w_0", index), {hidden, 3 * hidden}).flatten();
            m_directions.at(index) = {
                take(fmt::format("fc_{}.w_0", index), {width, 3 * hidden}),
                take(fmt::format("fc_{}.b_0", index), {3 * hidden})
                    .add(take(fmt::format("gru_{}.b_0", index), {1, 3 * hidden}).flatten()),
                recurrent.narrow(0, 0, 2 * hidden * hidden).view({hidden, 2 * hidden}),
                recurrent.narrow(0, 2 * hidden * hidden, hidden * hidden).view({hidden, hidden})};
            width = index % 2 == 0 ? width : 2 * hidden;
        }
        m_output = take("fc_4.w_0", {width, tags});
        m_outputBias = take("fc_4.b_0", {tags});
        // An optimizer names its state after the weight, and the rate of learning is a variable too.
        ledger.useWhere([](const std::string& name) {
            return name == "crfw" || contains(name, "_moment") || contains(name, "_pow_acc") ||
                   name.starts_with("learning_rate");
        });
        if (const std::vector<std::string> unused = ledger.unused(); !unused.empty()) {
            throw Error("no layer of LAC uses " + listNames(unused),
                        "Only its network of two layers of GRUs is built.");
        }
        m_unknown = m_letters.find("OOV");
        if (m_unknown == kNoToken) {
            throw Error("its word.dic has no entry OOV", "Use the dictionary that came with the model.");
        }
    }

    void score(TaggedText& tagged, const Progress& progress) const {
        const c10::InferenceMode noGradients;
        Integers ids;
        for (const TextRun sentence : tagged.sentences) {
            for (std::uint32_t at = sentence.begin, end = at; at < sentence.end; at = end) {
                ++end;
                while (end < sentence.end && continuesCharacter(tagged.text[end])) {
                    ++end;
                }
                const TokenId id = m_letters.find(tagged.view(tagged.tokens.emplace_back(at, end)));
                ids.push_back(id == kNoToken ? m_unknown : id);
            }
            tagged.starts.push_back(std::ssize(ids));
        }
        tagged.emissions.reserve(ids.size() * m_output.size(1));
        for (std::int64_t sentence = 0; sentence < tagged.size();) {
            progress.report("Tagging", sentence, tagged.size());
            const std::int64_t first = tagged.starts[sentence];
            Integers lengths;
            while (sentence < tagged.size() && tagged.starts[sentence] - first < kLettersInBatch) {
                lengths.push_back(tagged.lengthOf(sentence++));
            }
            if (const std::int64_t count = tagged.starts[sentence] - first; count > 0) {
                std::ranges::copy(toFloatArray(emissionsOf({ids.begin() + first, ids.begin() + first + count},
                                                           lengths, progress))
                                      .values,
                                  std::back_inserter(tagged.emissions));
            }
        }
    }

private:
    struct Direction {
        at::Tensor input;
        at::Tensor bias;
        at::Tensor gates;
        at::Tensor candidate;
    };

    at::Tensor indexOf(const Integers& places) const { return at::tensor(at::ArrayRef(places)).to(m_device); }

    /// The sentences run side by side as a PackedSequence does, so nothing is padded.
    at::Tensor emissionsOf(const Integers& ids, const Integers& lengths, const Progress& progress) const {
        const PackedOrder order = packedOrder(lengths);
        const Integers offsets = offsetsOf(lengths);
        Integers mirrored(ids.size());
        for (std::size_t sentence = 0; sentence < lengths.size(); ++sentence) {
            std::iota(mirrored.rend() - offsets[sentence + 1], mirrored.rend() - offsets[sentence],
                      offsets[sentence]);
        }
        const at::Tensor forward = indexOf(order.flatIndices);
        const at::Tensor backward = indexOf(gathered(mirrored, order.flatIndices));
        at::Tensor states = m_embedding.index_select(0, indexOf(ids));
        for (std::size_t first = 0; first < m_directions.size(); first += 2) {
            states = at::cat({run(m_directions.at(first), states, forward, order, progress),
                              run(m_directions.at(first + 1), states, backward, order, progress)},
                             1);
        }
        return at::addmm(m_outputBias, states, m_output);
    }

    /// LibTorch's own GRU resets after the product, and Paddle's before it.
    static at::Tensor run(const Direction& direction, const at::Tensor& inputs, const at::Tensor& places,
                          const PackedOrder& order, const Progress& progress) {
        const std::int64_t hidden = direction.candidate.size(0);
        const at::Tensor projected =
            at::addmm(direction.bias, inputs.index_select(0, places), direction.input);
        at::Tensor packed = at::empty({inputs.size(0), hidden}, inputs.options());
        at::Tensor state = at::zeros({order.batchSizes.front(), hidden}, inputs.options());
        for (std::int64_t done = 0; const std::int64_t rows : order.batchSizes) {
            progress.throwIfCancelled();
            const at::Tensor before = state.narrow(0, 0, rows);
            const at::Tensor step = projected.narrow(0, done, rows);
            const at::Tensor gates =
                at::addmm(step.narrow(1, 0, 2 * hidden), before, direction.gates).sigmoid_();
            const at::Tensor candidate =
                at::addmm(step.narrow(1, 2 * hidden, hidden), gates.narrow(1, hidden, hidden).mul(before),
                          direction.candidate)
                    .tanh_();
            state = packed.narrow(0, done, rows);
            at::lerp_out(state, before, candidate, gates.narrow(1, 0, hidden));
            done += rows;
        }
        return at::empty(packed.sizes(), packed.options()).index_copy_(0, places, packed);
    }

    Vocabulary m_letters;
    TokenId m_unknown = kNoToken;
    at::Device m_device;
    at::Tensor m_embedding;
    std::array<Direction, 4> m_directions;
    at::Tensor m_output;
    at::Tensor m_outputBias;
};

Path lacWeightsIn(const Path& folder) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
        if (isFile(entry.path() / "crfw")) {
            return entry;
        }
    }
    return folder;
}

} // namespace

TaggingModel openLac(const Path& folder, Device device, const Progress& progress) {
    const Checkpoint weights = openCheckpoint(lacWeightsIn(folder), progress);
    TaggerFacts tagger{.tagNames = readTagList(folder / "tag.dic"),
                       .hasMoves = true,
                       .isSegmentation = true,
                       .files = weights.files};
    tagger.files.insert(tagger.files.end(), {folder / "word.dic", folder / "tag.dic"});
    Assumptions layout(Overrides{{"layout", "paddle"}});
    tagger.crf = readCrf({findTensor(weights.tensors, "crfw")}, tagger.tagNames.size(), {}, layout)->crf;
    const auto score =
        std::bind_front(&LacNetwork::score,
                        std::make_shared<const LacNetwork>(weights, readLacDictionary(folder / "word.dic"),
                                                           std::ssize(tagger.tagNames), device));
    return {std::move(tagger), score};
}

} // namespace loupe
