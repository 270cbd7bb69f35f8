#include "core/batch/building/sounds.h"

#include "core/base/failed_download.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sndfile.h>

#include <cmath>
#include <numeric>
#include <set>

namespace loupe {
namespace {

constexpr int kMuLawCodes = 256;
constexpr std::int64_t kMostSoundSamples = 1 << 28;

bool hasSoundSuffix(const Path& path) {
    return isOneOf(suffixOf(path), ".wav .flac .ogg");
}

std::vector<Path> soundsAt(const Path& path) {
    if (!isFolder(path)) {
        return {path};
    }
    std::vector<Path> files;
    std::error_code ignored;
    std::ranges::copy_if(std::filesystem::directory_iterator(path, ignored), std::back_inserter(files),
                         hasSoundSuffix);
    std::ranges::sort(files, isNaturallyBefore, [](const Path& file) { return file.string(); });
    return files;
}

/// Returns the sample rate.
int appendSound(const Path& path, const Progress& progress, DataSet& data) {
    refuseFailedDownload(openFile(path));
    SF_INFO info{};
    const std::unique_ptr<SNDFILE, decltype(&sf_close)> sound(sf_open(path.c_str(), SFM_READ, &info),
                                                              sf_close);
    if (!sound) {
        throw Error(fmt::format("it cannot be read as sound ({})", trimmed(sf_strerror(nullptr))),
                    "Save it as WAV.");
    }
    if (info.frames == 0 || info.frames > kMostSoundSamples - std::ssize(data.ids)) {
        throw Error(info.frames == 0 ? "it has no samples"
                                     : "the sounds have more than the limit of " +
                                           formatCount(kMostSoundSamples, "sample"),
                    "Leave it out.");
    }
    constexpr sf_count_t kFramesAtOnce = 4096;
    std::vector<float> block(kFramesAtOnce * info.channels);
    for (sf_count_t frames = 0; (frames = sf_readf_float(sound.get(), block.data(), kFramesAtOnce)) > 0;) {
        progress.throwIfCancelled();
        for (auto frame = block.begin(); frames-- > 0; frame += info.channels) {
            data.ids.push_back(muLawCode(std::accumulate(frame, frame + info.channels, 0.0F) /
                                         static_cast<float>(info.channels)));
        }
    }
    return info.samplerate;
}

} // namespace

bool isNamedLikeSound(const Path& path) {
    return isFolder(path) ? !soundsAt(path).empty() : hasSoundSuffix(path);
}

DataSet readSounds(const std::vector<TextSource>& sources, const Progress& progress) {
    Vocabulary codes;
    for (int code = 0; code <= kMuLawCodes; ++code) {
        codes.add(code == kMuLawCodes ? "<pad>" : std::to_string(code), code);
    }
    DataSet data{.tokenizer = wholeWordTokenizer(std::move(codes))};
    std::set<int> rates;
    for (const TextSource& source : sources) {
        for (const Path& file : soundsAt(source.name)) {
            progress.report("Reading " + file.filename().string());
            rates.insert(blaming(file, [&] { return appendSound(file, progress, data); }));
            data.close(data.size() + 1);
        }
    }
    if (data.size() == 0) {
        throw Error("it has no samples", "Check that it is the right file.", sources.front().name);
    }
    if (rates.size() > 1) {
        data.warnings.push_back(
            fmt::format("The sounds have different sample rates ({} Hz), and were not resampled.",
                        fmt::join(rates, ", ")));
    }
    return data;
}

TokenId muLawCode(float sample) {
    constexpr float kMu = kMuLawCodes - 1;
    const float size = std::isnan(sample) ? 0 : std::min(std::abs(sample), 1.0F);
    const float compressed = std::copysign(std::log1p(kMu * size) / std::log1p(kMu), sample);
    return static_cast<TokenId>(std::floor(((compressed + 1) / 2 * kMu) + 0.5F));
}

} // namespace loupe
