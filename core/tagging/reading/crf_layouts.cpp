#include "core/tagging/reading/crf_layouts.h"

#include "core/batch/layouts.h"
#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"

#include <numeric>
#include <ranges>

namespace loupe {
namespace {

/// What Flair and AllenNLP store for a forbidden move.
constexpr double kForbiddenScore = -10000;

/// By a whole word of its name.
const NamedTensor* crfPart(const std::vector<NamedTensor>& fields, std::size_t rank,
                           std::initializer_list<std::string_view> words) {
    const auto found = std::ranges::find_if(fields, [&](const NamedTensor& field) {
        const std::string leaf = leafName(field.name);
        return field.tensor->shape.size() == rank && (isFloating(*field.tensor) || rank == 2) &&
               std::ranges::any_of(split(leaf, "_"), [&](std::string_view word) {
                   return std::ranges::count(words, word) > 0;
               });
    });
    return found == fields.end() ? nullptr : &*found;
}

const NamedTensor* transitionsIn(const std::vector<NamedTensor>& fields) {
    return crfPart(fields, 2, {"transitions", "transition", "trans", "transmat", "crfw", "chain"});
}

std::vector<double> scoresIn(const NamedTensor& field, const Shape& expected, std::size_t tags) {
    if (field.tensor->shape != expected) {
        throw Error(fmt::format("{} is {}, and {} was expected for emissions of {}", inQuotes(field.name),
                                formatShape(field.tensor->shape), formatShape(expected),
                                formatCount(static_cast<std::int64_t>(tags), "tag")),
                    "Check --layout, and that the emissions and the CRF are of one model.");
    }
    std::vector<double> scores = readReals<double>(*field.tensor);
    if (std::ranges::any_of(scores, [](double score) { return !(score < -kImpossible); })) {
        throw Error(inQuotes(field.name) + " holds NaN or +inf",
                    "The model has diverged: use an earlier checkpoint.");
    }
    return scores;
}

Shape squareOf(std::size_t side) {
    return Shape(2, static_cast<std::int64_t>(side));
}

std::optional<std::size_t> tagNamed(const std::vector<std::string>& names,
                                    std::initializer_list<std::string_view> words) {
    const auto found = std::ranges::find_if(names, [&](const std::string& name) {
        return isSpecialTag(name) &&
               std::ranges::count(words, lowerCase(name.substr(1, name.size() - 2))) > 0;
    });
    return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

/// The last row, or column, that is forbidden throughout.
std::optional<std::size_t> forbiddenLine(const std::vector<double>& matrix, std::size_t side, bool isRow) {
    for (std::size_t line = side; line-- > 0;) {
        if (std::ranges::all_of(std::views::iota(std::size_t{0}, side), [&](std::size_t at) {
                return matrix[isRow ? (line * side) + at : (at * side) + line] < 0.9 * kForbiddenScore;
            })) {
            return line;
        }
    }
    return std::nullopt;
}

StoredCrf flairCrf(const NamedTensor& transitions, std::size_t columns, const std::vector<std::string>& names,
                   Assumptions& assumptions) {
    const std::size_t side = transitions.tensor->shape == squareOf(columns + 2) ? columns + 2 : columns;
    std::vector<double> matrix = scoresIn(transitions, squareOf(side), columns);
    const bool isTurned =
        forbiddenLine(matrix, side, false) == tagNamed(names, {"start", "bos"}).value_or(side - 2) &&
        (!names.empty() || forbiddenLine(matrix, side, true) == side - 1);
    if (assumptions.pick("direction",
                         isTurned ? guessed("from-to", "the column of <START> is forbidden, and not its row")
                                  : guessed("to-from", "as the layout has it"),
                         {"from-to", "to-from"}) == "from-to") {
        matrix = gathered(matrix,
                          transposedPlaces(static_cast<std::int64_t>(side), static_cast<std::int64_t>(side)));
    }
    const std::size_t start =
        tagNamed(names, {"start", "bos"}).value_or(forbiddenLine(matrix, side, true).value_or(side - 2));
    const std::size_t stop = tagNamed(names, {"stop", "end", "eos"})
                                 .value_or(forbiddenLine(matrix, side, false).value_or(side - 1));
    if (side < 3 || start == stop || std::max(start, stop) >= side ||
        (side > columns && std::min(start, stop) < columns)) {
        throw Error("Flair's <START> and <STOP> are not where " + inQuotes(transitions.name) +
                        " has room for them",
                    "List them with --tags, as the tag dictionary has them.");
    }
    StoredCrf stored{{side - 2}};
    for (std::size_t tag = 0; tag < side; ++tag) {
        if (tag != start && tag != stop) {
            stored.columns.push_back(static_cast<TagId>(tag));
        }
    }
    for (const std::size_t from : stored.columns) {
        stored.crf.start.push_back(matrix[(from * side) + start]);
        stored.crf.end.push_back(matrix[(stop * side) + from]);
        for (const std::size_t to : stored.columns) {
            stored.crf.moves.push_back(matrix[(to * side) + from]);
        }
    }
    return stored;
}

Crf paddleCrf(const NamedTensor& transitions, std::size_t tags) {
    const auto count = static_cast<std::int64_t>(tags);
    const std::vector<double> rows = scoresIn(transitions, {count + 2, count}, tags);
    return {tags,
            {rows.begin() + (2 * count), rows.end()},
            {rows.begin(), rows.begin() + count},
            {rows.begin() + count, rows.begin() + (2 * count)}};
}

void applyAllenNlpMask(const NamedTensor& field, Crf& crf) {
    const std::size_t side = crf.tags + 2;
    const std::vector<double> allowed = scoresIn(field, squareOf(side), crf.tags);
    const auto limit = [&](double& score, std::size_t from, std::size_t to) {
        score = allowed[(from * side) + to] != 0 ? score : kForbiddenScore;
    };
    for (std::size_t tag = 0; tag < crf.tags; ++tag) {
        limit(crf.start[tag], crf.tags, tag);
        limit(crf.end[tag], tag, crf.tags + 1);
        for (std::size_t to = 0; to < crf.tags; ++to) {
            limit(crf.moves[(tag * crf.tags) + to], tag, to);
        }
    }
}

Crf squareCrf(const std::vector<NamedTensor>& fields, const NamedTensor& transitions, std::size_t tags,
              Assumptions& assumptions) {
    Crf crf = Crf::neutral(tags);
    crf.moves = scoresIn(transitions, squareOf(tags), tags);
    if (assumptions.pick("direction", guessed("from-to", "as the layout has it"), {"from-to", "to-from"}) ==
        "to-from") {
        crf.moves = gathered(
            crf.moves, transposedPlaces(static_cast<std::int64_t>(tags), static_cast<std::int64_t>(tags)));
    }
    if (const NamedTensor* start = crfPart(fields, 1, {"start"})) {
        crf.start = scoresIn(*start, {static_cast<std::int64_t>(tags)}, tags);
    }
    if (const NamedTensor* end = crfPart(fields, 1, {"end", "stop"})) {
        crf.end = scoresIn(*end, {static_cast<std::int64_t>(tags)}, tags);
    }
    return crf;
}

Proposal likeliestLayout(const std::vector<NamedTensor>& fields, const NamedTensor& transitions,
                         std::size_t columns, const std::vector<std::string>& names) {
    const Shape& shape = transitions.tensor->shape;
    if (shape[0] == shape[1] + 2) {
        return guessed("paddle", "the transitions have two more rows than columns");
    }
    if (crfPart(fields, 2, {"constraint"}) != nullptr) {
        return guessed("allennlp", "there is a _constraint_mask");
    }
    if (crfPart(fields, 1, {"start"}) != nullptr) {
        return guessed("pytorch-crf", "there are start and end transitions");
    }
    if (shape == squareOf(columns + 2) || (tagNamed(names, {"start"}) && tagNamed(names, {"stop"}))) {
        return guessed("flair", "there are tags for the start and the stop");
    }
    const std::vector<double> matrix = scoresIn(transitions, squareOf(columns), columns);
    if (forbiddenLine(matrix, columns, true) && forbiddenLine(matrix, columns, false)) {
        return guessed("flair", "one row and one column are forbidden, as for <START> and <STOP>");
    }
    return guessed("pytorch-crf", "a square matrix does not show its layout");
}

} // namespace

std::optional<StoredCrf> readCrf(const std::vector<NamedTensor>& fields, std::size_t columns,
                                 const std::vector<std::string>& names, Assumptions& assumptions) {
    const NamedTensor* transitions = transitionsIn(fields);
    if (transitions == nullptr) {
        return std::nullopt;
    }
    const std::string layout = assumptions.pick("layout",
                                                assumptions.isOverridden("layout")
                                                    ? Proposal()
                                                    : likeliestLayout(fields, *transitions, columns, names),
                                                {"pytorch-crf", "allennlp", "flair", "paddle"});
    if (layout == "flair") {
        return flairCrf(*transitions, columns, names, assumptions);
    }
    StoredCrf stored{layout == "paddle" ? paddleCrf(*transitions, columns)
                                        : squareCrf(fields, *transitions, columns, assumptions),
                     std::vector<TagId>(columns)};
    std::iota(stored.columns.begin(), stored.columns.end(), 0);
    if (const NamedTensor* mask = crfPart(fields, 2, {"constraint"});
        mask != nullptr && layout == "allennlp") {
        applyAllenNlpMask(*mask, stored.crf);
    }
    return stored;
}

bool isCrfPart(const NamedTensor& field) {
    return transitionsIn({field}) != nullptr || crfPart({field}, 2, {"constraint"}) != nullptr ||
           crfPart({field}, 1, {"start", "end", "stop"}) != nullptr;
}

std::optional<std::string> doubtAboutDirection(const Crf& crf, const TagSet& tags) {
    std::size_t pairs = 0;
    std::size_t turned = 0;
    for (std::size_t from = 0; from < crf.tags; ++from) {
        for (std::size_t to = 0; to < crf.tags; ++to) {
            if (tags.allows(tags[from], tags[to]) && !tags.allows(tags[to], tags[from])) {
                ++pairs;
                turned += crf.move(from, to) < crf.move(to, from) ? 1 : 0;
            }
        }
    }
    if (pairs < 4 || turned * 10 < pairs * 9) {
        return std::nullopt;
    }
    return "The transitions favour moves that the scheme forbids over their reverses. Check the layout, or "
           "try --direction to-from.";
}

} // namespace loupe
