#include "core/jobs/saliency/method_ranking.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/jobs/saliency/picture_stream.h"

namespace loupe {
namespace {

std::vector<std::string> methodsWorthRanking(const ClassifierFacts& model) {
    std::vector<std::string> methods;
    for (const Method& method : methodTable()) {
        if (method.suits(model) && !isOneOf(method.id, "score-cam rise smoothgrad")) {
            methods.emplace_back(method.id);
        }
    }
    return methods;
}

void addToMean(const MethodScore& score, std::size_t count, MethodScore& mean) {
    mean.methodId = score.methodId;
    mean.deletion += (score.deletion - mean.deletion) / static_cast<double>(count);
    mean.insertion += (score.insertion - mean.insertion) / static_cast<double>(count);
}

JsonLine areasAsJson(const MethodScore& score) {
    return {{"method", score.methodId}, {"deletion_auc", score.deletion}, {"insertion_auc", score.insertion}};
}

} // namespace

std::vector<MethodScore> MethodRanking::withRandom() const {
    std::vector<MethodScore> all = methods;
    all.insert(std::ranges::upper_bound(all, atRandom.merit(), std::greater(), &MethodScore::merit),
               atRandom);
    return all;
}

std::string MethodRanking::verdict() const {
    constexpr double kClearLead = 0.05;
    constexpr double kTie = 0.01;
    const std::string where =
        pictures.size() == 1 ? "this picture" : formatCount(std::ssize(pictures), "picture");
    if (methods.empty() || methods.front().merit() < atRandom.merit() + kClearLead) {
        return fmt::format("No method does clearly better than a random map on {}.", where);
    }
    const auto close =
        std::ranges::count_if(
            methods, [&](const MethodScore& each) { return each.merit() > methods.front().merit() - kTie; }) -
        1;
    return fmt::format("{} suits this model best on {}{}.", findMethod(methods.front().methodId).title, where,
                       close == 0 ? "" : fmt::format(", level with {}", formatCount(close, "other")));
}

MethodRanking rankMethods(const SaliencyResult& loaded, const std::vector<std::string>& pictures,
                          const SaliencyOptions& options, std::vector<std::string> methods,
                          const Progress& progress) {
    const SaliencyModel& model = *loaded.model;
    if (methods.empty()) {
        methods = methodsWorthRanking(model.classifier);
    }
    const std::vector<std::string> sample = evenlySpaced(pictures, MethodRanking::kMostPictures);
    MethodRanking ranking;
    for (const std::string& picture : sample) {
        try {
            const bool isAlone = sample.size() == 1;
            progress.report("Ranking the methods", ranking.pictures.size(), isAlone ? 0 : sample.size());
            const ModelInput input = readSaliencyInput(picture, model.recipe, loaded.request.stretch).input;
            const MethodScores scores = scoreMethods(model, input.values, loaded.completed(options), methods,
                                                     isAlone ? progress : progress.quiet());
            ranking.pictures.push_back(picture);
            ranking.methods.resize(scores.methods.size());
            for (std::size_t place = 0; place < scores.methods.size(); ++place) {
                addToMean(scores.methods[place], ranking.pictures.size(), ranking.methods[place]);
            }
            addToMean(scores.atRandom, ranking.pictures.size(), ranking.atRandom);
        } catch (...) {
            ranking.failures.push_back(failureOfPicture(picture));
        }
    }
    if (ranking.pictures.empty()) {
        throw ranking.failures.empty() ? Error("there is no picture to rank the methods on")
                                       : ranking.failures.front();
    }

    std::ranges::stable_sort(ranking.methods, std::greater(), &MethodScore::merit);
    return ranking;
}

JsonLine jsonOf(const MethodRanking& ranking, const std::vector<std::string>& warnings) {
    JsonLine object{{"images", ranking.pictures},
                    {"ranking", JsonLine::array()},
                    {"random", areasAsJson(ranking.atRandom)},
                    {"warnings", warnings}};
    for (const MethodScore& score : ranking.methods) {
        object["ranking"].push_back(areasAsJson(score));
    }
    return object;
}

} // namespace loupe
