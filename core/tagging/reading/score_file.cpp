#include "core/tagging/reading/score_file.h"

#include "core/batch/layouts.h"
#include "core/batch/reading/field_names.h"
#include "core/batch/reading/roles.h"
#include "core/checkpoint/checkpoint.h"
#include "core/tagging/reading/crf_layouts.h"
#include "core/tagging/reading/score_roles.h"
#include "core/tagging/reading/sequence_cells.h"
#include "core/tagging/reading/sequence_words.h"
#include "core/tagging/reading/tag_list.h"
#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"
#include "core/text/input/text_file.h"

#include <cmath>

namespace loupe {
namespace {

class ScoreFileReader {
public:
    ScoreFileReader(const Checkpoint& file, const ScoreFileOptions& options, Assumptions& assumptions)
        : m_options(options), m_assumptions(assumptions), m_fields(fieldsOf(*file.root, Ragged::Flattened)),
          m_roles(scoreRolesIn(m_fields)), m_words(wordsFor(*file.root, options.text)) {
        m_tagged.warnings = file.warnings;
        m_names = options.tags.empty() ? m_names : readTagList(options.tags);
        for (const char* key : {"tags", "tag_names", "id2label", "id2tag", "label_names", "labels", "tag2id",
                                "label2id", "tag_to_ix"}) {
            m_names = m_names.empty() && file.root->find(key) != nullptr
                          ? numberedNamesIn(*file.root->find(key))
                          : m_names;
        }
    }

    TaggedText read() {
        const NamedTensor* main = m_roles.emissions != nullptr ? m_roles.emissions : m_roles.decoded;
        if (main == nullptr || main->tensor->elementCount() == 0 ||
            (main == m_roles.decoded && squeezed(main->tensor->shape).size() > 2)) {
            throw Error("it holds neither emissions [B, T, tags] nor tag ids [B, T]",
                        "Save {\"emissions\": …, \"mask\": …, **crf.state_dict()}. A model's own checkpoint "
                        "goes after --crf.");
        }
        if (main->tensor->elementCount() > kMostScores) {
            throw Error(fmt::format("{} has more than the limit of {}", inQuotes(main->name),
                                    formatCount(kMostScores, "value")),
                        "Save it in parts.");
        }
        Shape steps = main->tensor->shape;
        steps.resize(main == m_roles.emissions ? steps.size() - 1 : std::min<std::size_t>(steps.size(), 2));
        // Only transformers marks labels with -100 and has no CRF, and it puts the batch first.
        const bool isFromTrainer = m_options.crf.empty() && std::ranges::none_of(m_fields, isCrfPart) &&
                                   m_roles.gold != nullptr && holdsIgnoredLabels(*m_roles.gold->tensor);
        std::vector<std::string> doubts;
        m_cells = findSequenceCells(m_fields, *main, steps, m_assumptions,
                                    isFromTrainer ? doubts : m_tagged.warnings);
        const Integers decoded = main == m_roles.decoded ? readIntegers(*main->tensor) : Integers();
        Integers gold = storedGold();
        const std::optional<StoredCrf> crf = main == m_roles.emissions ? storedCrf() : std::nullopt;
        dropSpecialSteps(decoded, gold, crf.has_value());
        m_tagged.starts = m_cells.starts;
        settleTags(crf, decoded);
        m_tagged.predicted = tagsOf(decoded, *main);
        m_tagged.gold = gold.empty() ? m_tagged.gold : tagsOf(gold, *m_roles.gold);
        m_tagged.tags =
            makeTagSet(m_names, m_assumptions,
                       {m_isNamed && m_tagged.isLabelled.empty()
                            ? std::span(m_tagged.gold.empty() ? m_tagged.predicted : m_tagged.gold)
                            : std::span<TagId>(),
                        m_tagged.starts});
        m_tagged.isSegmentation = m_tagged.tags.markerIsLast;
        if (main == m_roles.emissions) {
            readEmissions(crf);
        }
        addText();
        return std::move(m_tagged);
    }

private:
    static constexpr std::int64_t kMostScores = 1 << 30;

    std::size_t columns() const { return m_roles.emissions->tensor->shape.back(); }

    /// With a value for each stored step.
    Integers storedGold() {
        Integers given = m_roles.gold == nullptr ? Integers() : readIntegers(*m_roles.gold->tensor);
        if (given.empty() ||
            (std::ssize(given) == m_cells.storedSteps &&
             (m_roles.gold->tensor->shape.size() > 1 || std::ranges::is_sorted(m_cells.cells)))) {
            return given;
        }
        const Shape& shape = m_roles.gold->tensor->shape;
        if (shape.size() == 2 && shape[0] + 1 == std::ssize(m_cells.starts) &&
            given.size() > m_cells.cells.size() && std::ssize(m_cells.cells) == m_cells.storedSteps) {
            Integers unpadded; // beside paths that are not padded, as a CRF's decode() returns them
            for (std::int64_t row = 0; row < shape[0]; ++row) {
                std::copy_n(given.begin() + (row * shape[1]),
                            std::min(shape[1], m_cells.starts[row + 1] - m_cells.starts[row]),
                            std::back_inserter(unpadded));
            }
            given = std::move(unpadded);
        }
        if (given.size() != m_cells.cells.size()) {
            throw Error(fmt::format("{} has {}, and the sequences have {}", inQuotes(m_roles.gold->name),
                                    formatCount(std::ssize(given), "tag"),
                                    formatCount(std::ssize(m_cells.cells), "step")),
                        "Pad the gold tags like the emissions, or leave them out.");
        }
        Integers spread(m_cells.storedSteps);
        for (std::size_t index = 0; index < given.size(); ++index) {
            spread[m_cells.cells[index]] = given[index];
        }
        return spread;
    }

    std::optional<StoredCrf> storedCrf() {
        if (columns() > kMostTags) {
            throw Error(fmt::format("{} has more than the limit of {}", inQuotes(m_roles.emissions->name),
                                    formatCount(kMostTags, "tag")),
                        "Check that its last axis is the tags.");
        }
        if (m_options.crf.empty()) {
            return readCrf(m_fields, columns(), m_names, m_assumptions);
        }
        return blaming(m_options.crf, [&] {
            std::optional<StoredCrf> crf =
                readCrf(openCheckpoint(m_options.crf).tensors, columns(), m_names, m_assumptions);
            return crf ? crf
                       : throw Error("it has no tensor named transitions or crfw",
                                     "Inspect it to see what it holds.");
        });
    }

    bool hasSpecialEnds(const Integers& decoded, const Integers& gold) const {
        const auto isSpecial = [&](std::int64_t index) {
            const std::int64_t id = decoded.empty() ? 0 : decoded[m_cells.cells[index]];
            return (!gold.empty() && gold[m_cells.cells[index]] < 0) || id < 0 ||
                   (!decoded.empty() && id < std::ssize(m_names) && isSpecialTag(m_names[id]));
        };
        for (std::size_t sequence = 0; sequence + 1 < m_cells.starts.size(); ++sequence) {
            const std::int64_t inner = m_cells.starts[sequence + 1] - m_cells.starts[sequence] - 2;
            bool isSpaced = false;
            const bool textIsShorter =
                sequence < m_words.size() &&
                std::ssize(tokensOfLength(m_words[sequence], inner, isSpaced)) == inner &&
                std::ssize(tokensOfLength(m_words[sequence], inner + 2, isSpaced)) != inner + 2;
            if (inner < 1 || !(textIsShorter || (isSpecial(m_cells.starts[sequence]) &&
                                                 isSpecial(m_cells.starts[sequence + 1] - 1)))) {
                return false;
            }
        }
        return true;
    }

    /// There is no mask, and a sequence ends in more steps without a label than a word has pieces.
    bool seemsPadded(const Integers& gold) const {
        constexpr std::int64_t kLongestTail = 8;
        const auto endsUnlabelled = [&](std::int64_t end) {
            return end >= kLongestTail &&
                   std::all_of(m_cells.cells.begin() + end - kLongestTail, m_cells.cells.begin() + end,
                               [&](std::int64_t cell) { return gold[cell] < 0; });
        };
        return std::ranges::none_of(m_fields, isMaskName, &NamedTensor::name) &&
               std::ssize(m_cells.cells) == m_cells.storedSteps &&
               std::ranges::any_of(m_cells.starts, endsUnlabelled);
    }

    /// Without a mask, the labels may show the padding.
    void dropUnlabelledTails(const Integers& gold) {
        std::int64_t textEnd = 0;
        m_cells = filtered(m_cells, [&](std::int64_t first, std::int64_t index, std::int64_t end) {
            textEnd = index == first ? end : textEnd;
            while (textEnd > first && gold[m_cells.cells[textEnd - 1]] < 0) {
                --textEnd;
            }
            return index < textEnd || std::ssize(m_cells.cells) < m_cells.storedSteps ||
                   gold[m_cells.cells[first]] < 0;
        });
    }

    void dropSpecialSteps(const Integers& decoded, Integers& gold, bool hasCrf) {
        const auto keepOnly = [this](const Integers& ids) {
            m_cells = filtered(m_cells, [&](auto, std::int64_t index, auto) {
                return ids.empty() || ids[m_cells.cells[index]] >= 0;
            });
        };
        const auto hasIgnored = [&](const Integers& ids) {
            return !ids.empty() &&
                   std::ranges::any_of(m_cells.cells, [&](std::int64_t cell) { return ids[cell] < 0; });
        };
        const bool isSpecial = !hasCrf && hasSpecialEnds(decoded, gold);
        if (m_assumptions.pick("ends",
                               isSpecial ? guessed("special", "every sequence has special tokens at its ends")
                                         : guessed("text", "nothing shows special tokens"),
                               {"text", "special"}) == "special") {
            m_cells = filtered(m_cells, [](std::int64_t first, std::int64_t index, std::int64_t end) {
                return index > first && index + 1 < end;
            });
        }
        if (hasCrf && hasIgnored(gold)) {
            dropUnlabelledTails(gold);
        }
        if (hasCrf && hasIgnored(gold) && seemsPadded(gold)) {
            m_tagged.warnings.emplace_back(
                "The gold tags were left out: they show padding, and no mask tells the CRF where it begins.");
            gold.clear();
        } else if (hasCrf && hasIgnored(gold)) {
            const std::int64_t filler =
                std::max<std::int64_t>(std::ranges::max(gathered(gold, m_cells.cells)), 0);
            for (const std::int64_t cell : m_cells.cells) {
                m_tagged.isLabelled.push_back(gold[cell] >= 0 ? 1 : 0);
                gold[cell] = gold[cell] >= 0 ? gold[cell] : filler;
            }
        }
        for (const Integers* ids : std::initializer_list<const Integers*>{&gold, &decoded}) {
            if (hasIgnored(*ids)) { // padding, or the later parts of words
                keepOnly(*ids);
            }
        }
    }

    void settleTags(const std::optional<StoredCrf>& crf, const Integers& decoded) {
        m_isNamed = !m_names.empty();
        const std::size_t count =
            decoded.empty() ? columns()
            : m_isNamed
                ? m_names.size()
                : std::min<std::size_t>(std::ranges::max(gathered(decoded, m_cells.cells)) + 1, kMostTags);
        while (!m_isNamed && m_names.size() < count) {
            m_names.push_back(std::to_string(m_names.size()));
        }
        const bool lacksColumns = crf && m_names.size() == count + 2 && isSpecialTag(m_names.back());
        if ((m_names.size() != count && !lacksColumns && (!crf || m_names.size() != crf->columns.size())) ||
            m_names.size() > kMostTags) {
            throw Error(fmt::format("the tag list has {}, and {} has {}",
                                    formatCount(std::ssize(m_names), "name"),
                                    inQuotes((decoded.empty() ? m_roles.emissions : m_roles.decoded)->name),
                                    std::min(count, kMostTags)),
                        "List every tag in the order of its id, with any for padding.");
        }
        if (crf && m_names.size() != crf->columns.size()) {
            m_names = gathered(m_names, Integers(crf->columns.begin(), crf->columns.end()));
        }
        m_tagged.idsInFile =
            crf && crf->columns.back() + 1U != crf->columns.size() ? crf->columns : m_tagged.idsInFile;
        if (!m_isNamed) {
            m_tagged.warnings.emplace_back(
                "The tags have no names, so each step is a span of its own. Give them with --tags.");
        }
    }

    std::vector<TagId> tagsOf(const Integers& stored, const NamedTensor& field) const {
        const std::vector<TagId>& inFile = m_tagged.idsInFile;
        std::vector<TagId> tags;
        for (const std::int64_t given : gathered(stored, m_cells.cells)) {
            const std::int64_t id =
                inFile.empty() ? given : std::ranges::find(inFile, given) - inFile.begin();
            if (id >= std::ssize(m_names)) {
                throw Error(fmt::format("{} holds the unknown tag {}, and there are {}", inQuotes(field.name),
                                        given, formatCount(std::ssize(m_names), "tag")),
                            "List every tag with --tags, and save a mask or lengths if this is padding.");
            }
            tags.push_back(static_cast<TagId>(id));
        }
        return tags;
    }

    void readEmissions(const std::optional<StoredCrf>& stored) {
        const std::size_t tags = m_names.size();
        std::vector<float>& emissions = m_tagged.emissions = readReals<float>(*m_roles.emissions->tensor);
        if (tags != columns() || std::ssize(m_cells.cells) != m_cells.storedSteps ||
            !std::ranges::is_sorted(m_cells.cells)) {
            std::vector<float> kept(m_cells.cells.size() * tags);
            for (std::size_t at = 0; at < kept.size(); ++at) {
                kept[at] = emissions[(m_cells.cells[at / tags] * columns()) +
                                     (stored ? stored->columns[at % tags] : at % tags)];
            }
            emissions = std::move(kept);
        }
        if (const auto bad =
                std::ranges::find_if(emissions, [](float score) { return !(score < -kImpossible); });
            bad != emissions.end()) {
            const auto step = static_cast<std::int64_t>((bad - emissions.begin()) / tags);
            const auto start = std::prev(std::ranges::upper_bound(m_cells.starts, step));
            throw Error(
                fmt::format("{} holds {} in sequence {}, step {}", inQuotes(m_roles.emissions->name),
                            std::isnan(*bad) ? "NaN" : "+inf", start - m_cells.starts.begin(), step - *start),
                "If that is padding, save the mask or the lengths too. Otherwise the model has diverged.");
        }
        const Crf crf = stored ? stored->crf : Crf::neutral(tags);
        m_tagged.hasMoves = stored.has_value();
        m_tagged.crf =
            std::make_shared<Crf>(m_options.isConstrained ? crf.constrainedTo(m_tagged.tags) : crf);
        if (const auto doubt = stored ? doubtAboutDirection(crf, m_tagged.tags)
                                      : "There are no transitions, so each step takes its own best tag. For "
                                        "a CRF, name its checkpoint with --crf.") {
            m_tagged.warnings.push_back(*doubt);
        }
    }

    void addText() {
        for (std::int64_t sequence = 0; sequence < m_tagged.size() && !m_words.empty(); ++sequence) {
            bool isSpaced = true;
            std::vector<std::string> tokens =
                std::ssize(m_words) == m_tagged.size()
                    ? tokensOfLength(m_words[sequence], m_tagged.lengthOf(sequence), isSpaced)
                    : std::vector<std::string>();
            if (std::ssize(tokens) == m_tagged.lengthOf(sequence) + 2 && isSpecialTag(tokens.front())) {
                tokens = {tokens.begin() + 1, tokens.end() - 1};
            }
            if (std::ssize(tokens) != m_tagged.lengthOf(sequence)) {
                return leaveTextOut(tokens.empty()
                                        ? fmt::format("there are {} for {}",
                                                      formatCount(std::ssize(m_words), "text"),
                                                      formatCount(m_tagged.size(), "sequence"))
                                        : fmt::format("sequence {} has {}, and its text has {}", sequence,
                                                      formatCount(m_tagged.lengthOf(sequence), "step"),
                                                      formatCount(std::ssize(tokens), "token")));
            }
            std::ranges::for_each(
                tokens, [&](const std::string& token) { m_tagged.addToken(token, isSpaced ? " " : ""); });
            m_tagged.closeTextOfSentence();
        }
    }

    void leaveTextOut(const std::string& why) {
        if (!m_options.text.empty()) {
            throw Error(why, "Write each sequence on a line, with a word or a character for each step.",
                        m_options.text);
        }
        m_tagged.warnings.push_back(fmt::format("The text was left out, because {}.", why));
        m_tagged.tokens.clear();
        m_tagged.sentences.clear();
    }

    const ScoreFileOptions& m_options;
    Assumptions& m_assumptions;
    std::vector<NamedTensor> m_fields;
    ScoreRoles m_roles;
    std::vector<std::vector<std::string>> m_words;
    std::vector<std::string> m_names;
    bool m_isNamed = false;
    SequenceCells m_cells;
    TaggedText m_tagged;
};

} // namespace

TaggedText readScoreFile(const Path& path, const ScoreFileOptions& options, Assumptions& assumptions,
                         const Progress& progress) {
    const Checkpoint file = openCheckpoint(path, progress);
    return blaming(path, [&] { return ScoreFileReader(file, options, assumptions).read(); });
}

} // namespace loupe
