#include "ui/tagging/tagging_session.h"

#include "core/base/lists.h"
#include "core/jobs/tagging/tagging_files.h"
#include "ui/shell/file_set.h"

namespace loupe {
namespace {

ShownTagging taggingToShow(const TaggingRequest& request, const ShownTagging& earlier,
                           const Progress& progress, const TaggingSession::ShowPartial& /*showPartial*/) {
    ShownTagging result{run(request, earlier, progress)};
    const bool canBeMended =
        !result.assumptions.all().empty() || !request.overrides.empty() || !request.scores.empty();
    if (result.failure && !canBeMended) {
        throw Error(*result.failure);
    }
    result.allWarnings = result.warnings;
    if (result.failure || !result.tagged) {
        return result;
    }
    // One choice can make another needless, which the subcommand would refuse.
    std::erase_if(result.request.overrides, [&](const auto& chosen) {
        return std::ranges::count(result.assumptions.all(), chosen.first, &Assumption::name) == 0;
    });

    TaggingReview review = reviewTagging(result.tagged, request.isStrict, progress);
    if (result.comparison) {
        for (const std::int64_t sentence :
             result.comparison->differing.at(std::max<std::size_t>(result.request.shownSystem, 1))) {
            review.sentences[sentence].differs = true;
        }
    }
    append(result.allWarnings, result.tagged->warnings);
    if (review.scores) {
        append(result.allWarnings, review.scores->warnings);
    }
    result.review = std::make_shared<TaggingReview>(std::move(review));
    return result;
}

} // namespace

TaggingSession::TaggingSession(JobRunner& runner) : Session(runner, taggingToShow) {}

void TaggingSession::open(const QStringList& sources) {
    forgetFiles();
    changeWithFiles([added = stdStrings(sources)](TaggingRequest& wanted, const Progress&) {
        wanted = requestWith(wanted, added);
    });
}

} // namespace loupe
