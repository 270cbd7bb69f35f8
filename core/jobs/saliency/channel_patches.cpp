#include "core/jobs/saliency/channel_patches.h"

#include "core/base/text.h"
#include "core/jobs/saliency/picture_stream.h"
#include "core/jobs/saliency/saliency_picture.h"

namespace loupe {

ChannelPatches findChannelPatches(const SaliencyResult& loaded, const std::vector<std::string>& pictures,
                                  const std::string& layer, const Progress& progress) {
    constexpr std::size_t kValuesAtOnce = 2'400'000;
    ChannelPatches result;
    for (std::size_t next = 0; next < pictures.size();) {
        progress.report("Looking through the pictures", next, pictures.size());
        std::vector<FloatArray> inputs;
        std::vector<std::pair<std::size_t, Corners>> origins;
        for (std::size_t values = 0; next < pictures.size() && values < kValuesAtOnce; ++next) {
            try {
                ModelInput input =
                    readSaliencyInput(pictures[next], loaded.model->recipe, loaded.request.stretch).input;
                values += input.values.values.size();
                origins.emplace_back(next, seenPartOf(input));
                inputs.push_back(std::move(input.values));
            } catch (...) {
                result.failures.push_back(failureOfPicture(pictures[next]));
            }
        }
        for (auto origin = origins.begin();
             const ChannelMaxima& peaks : channelMaxima(*loaded.model, inputs, layer, progress.quiet())) {
            result.top.add(origin->first, origin->second, peaks);
            ++origin;
        }
    }
    if (result.top.byChannel.empty()) {
        throw result.failures.empty() ? Error("there is no picture to look through")
                                      : result.failures.front();
    }
    return result;
}

const std::vector<TopPatch>& patchesOfChannel(const TopPatches& patches, std::int64_t channel) {
    if (channel >= std::ssize(patches.byChannel)) {
        throw Error(fmt::format("{} has no channel {}", inQuotes(patches.layer), channel),
                    fmt::format("Its channels run from 0 to {}.", patches.byChannel.size() - 1), "--channel");
    }
    return patches.byChannel[channel];
}

} // namespace loupe
