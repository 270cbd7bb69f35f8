#include "ui/tagging/tagging_matrices.h"

#include "core/base/text.h"
#include "core/image/qt/value_colours.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace loupe {
namespace {

constexpr int kMatrixTitleRoom = 92;
constexpr int kMostFittedColumns = 12;

template <class Key>
std::int64_t countIn(const std::map<Key, std::int64_t>& counts, const Key& key) {
    const auto found = counts.find(key);
    return found == counts.end() ? 0 : found->second;
}

float logShare(std::int64_t count, std::int64_t most) {
    return std::log1p(static_cast<float>(count)) /
           std::log1p(static_cast<float>(std::max<std::int64_t>(most, 1)));
}

/// The first row is the start, and the last column the end.
std::pair<int, int> moveAt(const TaggedText& tagged, Cell place) {
    return {static_cast<int>(place.row) - 1, std::cmp_equal(place.column, tagged.tags.size())
                                                 ? kEdgeOfSentence
                                                 : static_cast<int>(place.column)};
}

QString moveEndName(const TaggedText& tagged, int tag, bool isStart) {
    return tag != kEdgeOfSentence ? shown(tagged.tags[tag].name)
           : isStart              ? QObject::tr("start")
                                  : QObject::tr("end");
}

QString moveName(const TaggedText& tagged, std::pair<int, int> move) {
    return moveEndName(tagged, move.first, true) + " \u2192 " + moveEndName(tagged, move.second, false);
}

bool isForbidden(const TagSet& tags, std::pair<int, int> move) {
    return !tags.allows(move.first == kEdgeOfSentence ? Tag() : tags[move.first],
                        move.second == kEdgeOfSentence ? Tag() : tags[move.second]);
}

double scoreOfMove(const Crf& crf, std::pair<int, int> move) {
    return move.first == kEdgeOfSentence    ? crf.start[move.second]
           : move.second == kEdgeOfSentence ? crf.end[move.first]
                                            : crf.move(move.first, move.second);
}

QString describeMove(const TaggingReview& review, std::pair<int, int> move) {
    const TaggedText& tagged = *review.tagged;
    return moveName(tagged, move) + ": " +
           (tagged.hasMoves ? QObject::tr("score %1, ").arg(scoreOfMove(*tagged.crf, move), 0, 'f', 3)
                            : QString()) +
           QObject::tr("made %1").arg(shown(formatCount(countIn(review.moves, move), "time"))) +
           (isForbidden(tagged.tags, move)
                ? QObject::tr(", forbidden in %1").arg(shown(tagged.tags.schemeTitle()))
                : QString());
}

GridContent transitionContent(const std::shared_ptr<const TaggingReview>& review) {
    constexpr double kHugeScore = 1000;
    const TaggedText& tagged = *review->tagged;
    double reach = 1e-6;
    for (const double score : tagged.hasMoves ? std::span(tagged.crf->moves) : std::span<const double>()) {
        reach = std::abs(score) < kHugeScore ? std::max(reach, std::abs(score)) : reach;
    }
    const std::pair<int, int> nowhere(kEdgeOfSentence, kEdgeOfSentence);
    const auto at = [=, &tagged](Cell place, bool withText) {
        const std::pair<int, int> move = moveAt(tagged, place);
        const std::int64_t count = countIn(review->moves, move);
        const double score = tagged.hasMoves && move != nowhere ? scoreOfMove(*tagged.crf, move) : 0;
        const bool isBarred = isForbidden(tagged.tags, move);
        const QColor fill =
            tagged.hasMoves
                ? QColor(ValueColours(-1.4 * reach, 1.4 * reach, ValueScale::Linear, theme().dark)
                             .at(static_cast<float>(std::clamp(score, -reach, reach))))
                : blended(theme().window, theme().accent, 0.6F * logShare(count, tagged.starts.back()));
        const QString text = !tagged.hasMoves      ? (count > 0 ? QString::number(count) : QString())
                             : score < -kHugeScore ? "\u2212\u221E"
                                                   : QString::number(score, 'f', 1);
        return GridCell{.isAbsent = move == nowhere,
                        .fill = fill,
                        .isHatched = isBarred,
                        .frame = isBarred && count > 0 ? theme().error : QColor(),
                        .lines = withText ? QStringList(text) : QStringList()};
    };
    const auto readout = [=, &tagged](Cell place) {
        return moveAt(tagged, place) == nowhere ? QString() : describeMove(*review, moveAt(tagged, place));
    };
    const std::int64_t side = std::ssize(tagged.tags.tags) + 1;
    return {
        .size = {side, side},
        .cellSize = {48, 22},
        .at = at,
        .rowTitle =
            [&tagged](std::int64_t row) { return moveEndName(tagged, moveAt(tagged, {row, 0}).first, true); },
        .columnTitle =
            [&tagged](std::int64_t column) {
                return moveEndName(tagged, moveAt(tagged, {0, column}).second, false);
            },
        .readout = readout,
        .rowTitleWidth = kMatrixTitleRoom,
        .columnTitleHeight =
            std::ranges::any_of(tagged.tags.tags, [](const Tag& tag) { return tag.name.size() > 7; })
                ? kMatrixTitleRoom
                : 0};
}

/// The rows are the gold types and then "no span". The columns are the predicted ones, "boundary" and
/// "missed".
std::tuple<SpanOutcome, int, int> confusionAt(const TaggedText& tagged, Cell place) {
    const std::int64_t types = std::ssize(tagged.tags.types);
    const int gold = place.row < types ? static_cast<int>(place.row) : kNoType;
    const int predicted = place.column < types ? static_cast<int>(place.column) : kNoType;
    if (predicted == kNoType) {
        return {place.column == types ? SpanOutcome::WrongBoundary : SpanOutcome::Missed, gold, kNoType};
    }
    return {gold == kNoType     ? SpanOutcome::Spurious
            : gold == predicted ? SpanOutcome::Correct
                                : SpanOutcome::WrongType,
            gold, predicted};
}

QString confusionName(const TaggedText& tagged, Cell place) {
    const auto [outcome, gold, predicted] = confusionAt(tagged, place);
    return outcome == SpanOutcome::WrongType
               ? QObject::tr("%1 taken for %2")
                     .arg(shown(tagged.typeName(gold)), shown(tagged.typeName(predicted)))
               : shown(tagged.typeName(std::max(gold, predicted))) + ", " +
                     kSpanOutcomeNames.at(static_cast<std::size_t>(outcome));
}

GridContent confusionContent(const std::shared_ptr<const TaggingReview>& review) {
    const TaggedText& tagged = *review->tagged;
    const std::int64_t types = std::ssize(tagged.tags.types);
    const auto at = [review, &tagged, types](Cell place, bool withText) {
        const std::int64_t count = countIn(review->confusions, confusionAt(tagged, place));
        return GridCell{
            .isAbsent = place.row == types && place.column >= types,
            .fill =
                blended(theme().window, place.row == place.column ? theme().accent : theme().error,
                        0.6F * logShare(count, review->scores->total.gold + review->scores->total.predicted)),
            .ink = theme().text,
            .lines = withText && count > 0 ? QStringList(QString::number(count)) : QStringList()};
    };
    const auto name = [&tagged](std::int64_t type) { return shown(tagged.typeName(static_cast<int>(type))); };
    return {.size = {types + 1, types + 2},
            .cellSize = {70, 26},
            .at = at,
            .rowTitle = [=](std::int64_t row) { return row < types ? name(row) : QObject::tr("no span"); },
            .columnTitle =
                [=](std::int64_t column) {
                    return column < types    ? name(column)
                           : column == types ? QObject::tr("boundary")
                                             : QObject::tr("missed");
                },
            .readout =
                [review, &tagged](Cell place) {
                    return confusionName(tagged, place) + ": " +
                           shown(
                               formatCount(countIn(review->confusions, confusionAt(tagged, place)), "span"));
                },
            .rowTitleWidth = kMatrixTitleRoom};
}

} // namespace

CellGrid* makeTransitionGrid(TaggingFocus& focus) {
    auto* grid = new CellGrid(QObject::tr("Transitions"));
    QObject::connect(&focus, &TaggingFocus::reviewChanged, grid, [&focus, grid] {
        grid->setContent(focus.review() ? transitionContent(focus.review()) : GridContent());
    });
    QObject::connect(grid, &CellGrid::chosen, &focus, [&focus](Cell, Cell place) {
        if (place.column >= 0) {
            focus.setFilter({.move = moveAt(focus.tagged(), place)},
                            moveName(focus.tagged(), moveAt(focus.tagged(), place)));
        }
    });
    return grid;
}

CellGrid* makeConfusionGrid(TaggingFocus& focus) {
    auto* grid = new CellGrid(QObject::tr("Confusion"));
    QObject::connect(&focus, &TaggingFocus::reviewChanged, grid, [&focus, grid] {
        grid->setContent(focus.review() && focus.review()->scores ? confusionContent(focus.review())
                                                                  : GridContent());
        grid->setFitted(grid->content().size.column <= kMostFittedColumns); // or the missed are out of sight
    });
    QObject::connect(grid, &CellGrid::chosen, &focus, [&focus](Cell, Cell place) {
        if (place.column >= 0) {
            const auto [outcome, gold, predicted] = confusionAt(focus.tagged(), place);
            focus.setFilter({.kind = TaggingFilter::Outcome,
                             .outcome = outcome,
                             .goldType = gold,
                             .predictedType = outcome == SpanOutcome::WrongBoundary
                                                  ? std::nullopt
                                                  : std::optional(predicted)},
                            confusionName(focus.tagged(), place));
        }
    });
    return grid;
}

} // namespace loupe
