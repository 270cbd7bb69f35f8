#include "core/saliency/fit/measured_guesses.h"

#include "core/saliency/fit/plain_scene.h"
#include "core/saliency/preprocess.h"
#include "core/saliency/recipe_summary.h"
#include "core/saliency/setup/recipe_proposals.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// The first norms show the input's scale, at a fifth of a run's cost.
constexpr std::int64_t kNormsThatShowScale = 8;
/// Ordinary photos stay below this under the right settings.
constexpr double kGoodMisfit = 0.3;
constexpr double kBadMisfit = 0.8;
/// How many times the misfit of a guess must be that of the winner, on the picture and on the plain scene.
constexpr double kMarginToOverrule = 1.5;
constexpr double kMarginToConfirm = 1.2;
constexpr std::size_t kMostLabelled = 32;
constexpr double kGoodAccuracy = 0.8;
constexpr std::size_t kPicturesForFraming = 8;

/// A way to run the model, with the assumptions that would say so.
struct Candidate {
    Recipe recipe;
    std::string activation;
    Overrides values;
};

struct Misfits {
    double ofPicture = 0;
    double ofScene = 0;

    double sum() const { return ofPicture + ofScene; }
    bool beats(const Misfits& other, double margin) const {
        return ofPicture * margin <= other.ofPicture && ofScene * margin <= other.ofScene;
    }
};

const Assumption* findGuess(const ModelFacts& model, std::string_view name) {
    const auto found = std::ranges::find(model.assumptions, name, &Assumption::name);
    return found != model.assumptions.end() && found->source == Source::Guess ? &*found : nullptr;
}

bool guessesNormalisation(const ModelFacts& model) {
    return findGuess(model, "mean") != nullptr && findGuess(model, "std") != nullptr;
}

std::vector<Candidate> otherNormalisations(const Candidate& current) {
    using Numbers = std::vector<double>;
    const bool isColour = current.recipe.mean.size() == 3;
    const std::vector<std::pair<Numbers, Numbers>> usual{
        isColour ? std::pair(Numbers{0.485, 0.456, 0.406}, Numbers{0.229, 0.224, 0.225})
                 : std::pair(Numbers{0.449}, Numbers{0.226}),
        {{0.5}, {0.5}},
        {{0}, {1}},
        {{0}, {1.0 / 255}}};
    std::vector<Candidate> others;
    for (const auto& [mean, deviation] : usual) {
        Candidate other = current;
        for (std::size_t channel = 0; channel < other.recipe.mean.size(); ++channel) {
            other.recipe.mean[channel] = static_cast<float>(mean[channel % mean.size()]);
            other.recipe.deviation[channel] = static_cast<float>(deviation[channel % deviation.size()]);
        }
        other.values["mean"] = numberList(mean);
        other.values["std"] = numberList(deviation);
        if (other.recipe.mean != current.recipe.mean || other.recipe.deviation != current.recipe.deviation) {
            others.push_back(std::move(other));
        }
    }
    return others;
}

std::vector<Candidate> otherSizesAndActivations(const ModelFacts& model, const Candidate& current) {
    std::vector<Candidate> others;
    if (const Assumption* guess = findGuess(model, "activation");
        guess != nullptr && guess->value == "relu") {
        for (const char* activation : {"silu", "gelu"}) {
            others.push_back(current);
            others.back().activation = others.back().values["activation"] = activation;
        }
    }
    const bool guessesSize = findGuess(model, "crop") != nullptr && findGuess(model, "resize") != nullptr &&
                             model.classifier.fixedSize.empty() && model.classifier.usual.crop.empty() &&
                             isOneRow(model.classifier.task);
    for (const int side : {32, 64, 128, 224}) {
        if (const PixelSize size{side, side}; guessesSize && current.recipe.crop != size) {
            Candidate& other = others.emplace_back(current);
            other.recipe.crop = other.recipe.size = size;
            other.values["crop"] = other.values["resize"] = std::to_string(side);
        }
    }
    return others;
}

/// The whole picture: at its own size where all have one that is smaller than the guess, and at the crop's.
std::vector<Candidate> otherFramings(const ModelFacts& model, const Candidate& current,
                                     const std::vector<Picture>& pictures) {
    std::vector<Candidate> others;
    const std::optional<PixelSize> crop = current.recipe.crop;
    if (!crop || pictures.empty()) {
        return others;
    }
    const auto addWholeAt = [&](PixelSize size) {
        Candidate& other = others.emplace_back(current);
        other.recipe.resize = Recipe::Resize::Squash;
        other.recipe.size = size;
        other.recipe.crop.reset();
        other.values = {{"resize", fmt::format("{}x{}", size.height, size.width)}, {"crop", "none"}};
    };
    const PixelSize own = pictures.front().size;
    if (findGuess(model, "crop") != nullptr && model.classifier.fixedSize.empty() &&
        own.area() < crop->area() &&
        std::ranges::count(pictures, own, &Picture::size) == std::ssize(pictures)) {
        addWholeAt(own);
    }
    addWholeAt(*crop);
    return others;
}

class GuessMeasurer {
public:
    GuessMeasurer(const SaliencyModel& model, const FitWitnesses& witnesses, const Progress& progress)
        : m_model(model), m_witnesses(witnesses), m_progress(progress), m_current{model.recipe} {}

    MeasuredGuesses measure() && {
        if (m_model.classifier.hasBatchNorms) {
            m_scene = plainScene();
            if (guessesNormalisation(m_model)) {
                compareNormalisations();
            }
            judgeWholeNetwork();
        }
        if (guessesNormalisation(m_model) && m_witnesses.labelledCount > 0 && m_result.confirmed.empty() &&
            !m_result.overruled.contains("mean") && m_current.activation.empty()) {
            compareAccuracies();
        }
        if (m_model.classifier.hasBatchNorms && m_witnesses.labelledCount >= kPicturesForFraming &&
            m_current.activation.empty() && findGuess(m_model, "resize") != nullptr) {
            compareFramings();
        }
        return std::move(m_result);
    }

private:
    /// Infinite where the model does not run so.
    double misfitOn(const Picture& picture, const Candidate& candidate, MisfitTrial trial = {}) const {
        trial.activation = candidate.activation;
        try {
            const FloatArray input = preprocess(picture, candidate.recipe).values;
            return misfitOf(m_model, input, trial, m_progress).value_or(INFINITY);
        } catch (const Error& error) {
            if (error.kind() == Error::Kind::EngineStopped) {
                throw;
            }
            return INFINITY;
        }
    }

    Misfits misfitsOf(const Candidate& candidate, const MisfitTrial& trial) const {
        return {misfitOn(m_witnesses.picture, candidate, trial), misfitOn(m_scene, candidate, trial)};
    }

    void overruleWith(const Candidate& winner, const std::string& reason) {
        for (const auto& [name, value] : winner.values) {
            m_result.overruled.try_emplace(name, Proposal{value, Source::Measured, reason});
        }
        m_current = winner;
    }

    void confirmNormalisation(const std::string& reason) {
        for (const char* name : {"mean", "std"}) {
            m_result.confirmed[name] = {findGuess(m_model, name)->value, Source::Measured, reason};
        }
    }

    static std::string fitsBetter(double winner, double other) {
        return fmt::format("it fits the batch norms best, with a misfit of {:.2g} against {:.2g}", winner,
                           other);
    }

    /// A picture of unusual contrast looks like a wrong scale, and so does a model that was trained on such
    /// pictures. So the plain scene and the user's picture must agree.
    void compareNormalisations() {
        const MisfitTrial early{kNormsThatShowScale};
        const Misfits ofGuess = misfitsOf(m_current, early);
        const std::vector<Candidate> others = otherNormalisations(m_current);
        std::vector<Misfits> misfits;
        for (const Candidate& other : others) {
            misfits.push_back(misfitsOf(other, early));
        }
        const auto best = std::ranges::min_element(misfits, {}, &Misfits::sum);
        if (!std::isfinite(ofGuess.sum())) {
            return;
        }
        const auto bestOnScene = std::ranges::min_element(misfits, {}, &Misfits::ofScene);
        if (best == bestOnScene && best->beats(ofGuess, kMarginToOverrule) &&
            std::min(best->ofPicture, best->ofScene) < kBadMisfit) {
            overruleWith(others[best - misfits.begin()], fitsBetter(best->ofPicture, ofGuess.ofPicture));
        } else if (ofGuess.ofPicture < kBadMisfit &&
                   std::ranges::all_of(
                       misfits,
                       [&](const Misfits& other) { return ofGuess.beats(other, kMarginToConfirm); })) {
            confirmNormalisation(fitsBetter(ofGuess.ofPicture, best->ofPicture));
        } else if (bestOnScene->ofScene < ofGuess.ofScene) {
            m_result.fit.rival = normalisationInWords(others[bestOnScene - misfits.begin()].recipe);
        }
    }

    void judgeWholeNetwork() {
        double misfit = misfitOn(m_witnesses.picture, m_current);
        if (!std::isfinite(misfit)) {
            return;
        }
        if (misfit > kGoodMisfit) {
            misfit = compareSizesAndActivations({misfit, misfitOn(m_scene, m_current)});
        }
        noteFit(misfit);
    }

    void noteFit(double misfit) {
        m_result.fit.misfit = misfit;
        if (!std::isfinite(misfit)) {
            m_result.fit = {};
        } else if (misfit <= kGoodMisfit) {
            m_result.fit.verdict = Fit::Verdict::Good;
        } else {
            m_result.fit.verdict = misfit > kBadMisfit ? Fit::Verdict::Bad : Fit::Verdict::Loose;
        }
    }

    /// Returns the picture's misfit under what is then assumed.
    double compareSizesAndActivations(const Misfits& ofGuess) {
        if (ofGuess.ofScene <= kGoodMisfit) { // it is the picture that is odd
            return ofGuess.ofPicture;
        }
        // A small picture leaves the last norms few values, and must not win by hiding a fault in them.
        const MisfitTrial everyNorm{.poolsSmallMaps = true};
        std::optional<Candidate> best;
        Misfits ofBest{kBadMisfit};
        double misfitOfBest = 0; // as it is reported, without the pooled norms
        for (const Candidate& other : otherSizesAndActivations(m_model, m_current)) {
            const double misfit = misfitOn(m_witnesses.picture, other);
            if (misfit >= kGoodMisfit) {
                continue;
            }
            if (const double pooled = misfitOn(m_witnesses.picture, other, everyNorm);
                pooled < ofBest.ofPicture) {
                best = other;
                ofBest.ofPicture = pooled;
                misfitOfBest = misfit;
            }
        }
        if (!best || !Misfits{ofBest.ofPicture, misfitOn(m_scene, *best, everyNorm)}.beats(
                         ofGuess, kMarginToOverrule)) {
            return ofGuess.ofPicture;
        }
        overruleWith(*best, fitsBetter(misfitOfBest, ofGuess.ofPicture));
        return misfitOfBest;
    }

    /// Whether each of a sample of the labelled pictures is classified rightly, under each candidate.
    std::vector<std::vector<bool>> hitsUnder(const std::vector<Candidate>& candidates) const {
        const std::size_t count = std::min(m_witnesses.labelledCount, kMostLabelled);
        std::vector<std::vector<bool>> hits(candidates.size());
        for (std::size_t drawn = 0; drawn < count; ++drawn) {
            m_progress.report("Trying the guesses on the pictures", drawn, count);
            const auto labelled = m_witnesses.readLabelled(drawn * m_witnesses.labelledCount / count);
            for (std::size_t place = 0; labelled && place < candidates.size(); ++place) {
                const std::vector<double> probabilities = predict(
                    m_model, preprocess(labelled->first, candidates[place].recipe).values, m_progress);
                hits[place].push_back(std::ranges::max_element(probabilities) - probabilities.begin() ==
                                      labelled->second);
            }
        }
        return hits;
    }

    /// By a sign test on the pictures that only one of the two gets right, at about three standard
    /// deviations.
    static bool isClearlyBetter(const std::vector<bool>& hits, const std::vector<bool>& ofGuess) {
        double gain = 0;
        double differing = 0;
        for (std::size_t place = 0; place < std::min(hits.size(), ofGuess.size()); ++place) {
            if (hits[place] != ofGuess[place]) {
                gain += hits[place] ? 1 : -1;
                ++differing;
            }
        }
        return gain > 0 && gain * gain >= 7 * differing;
    }

    void compareAccuracies() {
        const auto countHits = [](const std::vector<bool>& hits) { return std::ranges::count(hits, true); };
        const std::vector<bool> ofGuess = hitsUnder({m_current}).front();
        if (static_cast<double>(countHits(ofGuess)) >= kGoodAccuracy * static_cast<double>(ofGuess.size())) {
            return;
        }
        const std::vector<Candidate> others = otherNormalisations(m_current);
        const std::vector<std::vector<bool>> hits = hitsUnder(others);
        const auto best = std::ranges::max_element(hits, {}, countHits);
        if (isClearlyBetter(*best, ofGuess)) {
            overruleWith(others[best - hits.begin()],
                         fmt::format("it gets {} of {} pictures right, and the usual guess {}",
                                     countHits(*best), ofGuess.size(), countHits(ofGuess)));
            m_result.fit = {};
        }
    }

    /// Another framing must fit the norms better on several pictures, and also get more of them right, or
    /// all. The pictures' own size is the likelier, and need only do as well.
    void compareFramings() {
        std::vector<Picture> pictures;
        for (std::size_t drawn = 0; drawn < kPicturesForFraming; ++drawn) {
            if (auto labelled =
                    m_witnesses.readLabelled(drawn * m_witnesses.labelledCount / kPicturesForFraming)) {
                pictures.push_back(std::move(labelled->first));
            }
        }
        const auto meanMisfit = [&](const Candidate& candidate) {
            double sum = 0;
            for (const Picture& picture : pictures) {
                sum += misfitOn(picture, candidate, {.poolsSmallMaps = true});
            }
            return sum / static_cast<double>(pictures.size());
        };
        const double ofGuess = meanMisfit(m_current);
        for (const Candidate& other : otherFramings(m_model, m_current, pictures)) {
            const bool isOwnSize =
                other.recipe.size == pictures.front().size && other.recipe.size != m_current.recipe.crop;
            const double margin = isOwnSize ? 1 / kMarginToOverrule : kMarginToConfirm;
            if (!std::isfinite(ofGuess) || (!isOwnSize && m_result.overruled.contains("resize")) ||
                meanMisfit(other) * margin > ofGuess) {
                continue;
            }
            const std::vector<std::vector<bool>> hits = hitsUnder({m_current, other});
            const auto before = std::ranges::count(hits.front(), true);
            const auto after = std::ranges::count(hits.back(), true);
            if (after > before || after == std::ssize(hits.back()) || (isOwnSize && after == before)) {
                m_result.overruled.erase("resize"); // one picture may have spoken for another size
                m_result.overruled.erase("crop");
                overruleWith(other, fmt::format("{}, and gets {} of {} pictures right against {}",
                                                isOwnSize ? "it is the pictures' own size"
                                                          : "it fits the batch norms better",
                                                after, hits.back().size(), before));
                return noteFit(misfitOn(m_witnesses.picture, m_current));
            }
        }
    }

    const SaliencyModel& m_model;
    const FitWitnesses& m_witnesses;
    const Progress& m_progress;
    Picture m_scene;
    Candidate m_current;
    MeasuredGuesses m_result;
};

} // namespace

bool hasGuessesToMeasure(const ModelFacts& model) {
    const auto mean = std::ranges::find(model.assumptions, "mean", &Assumption::name);
    return mean != model.assumptions.end() && mean->source != Source::Config;
}

MeasuredGuesses measureGuesses(const SaliencyModel& model, const FitWitnesses& witnesses,
                               const Progress& progress) {
    progress.report("Measuring the guesses");
    return GuessMeasurer(model, witnesses, progress).measure();
}

} // namespace loupe
