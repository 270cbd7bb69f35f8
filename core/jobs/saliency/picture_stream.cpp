#include "core/jobs/saliency/picture_stream.h"

#include <future>
#include <ranges>

namespace loupe {
namespace {

/// Fewer do not repay the tuning of the graph.
constexpr std::size_t kFewestForBatches = 8;
constexpr std::size_t kPicturesInBatch = 16;
constexpr std::size_t kValuesInBatch = 4'000'000;

using PictureBatch = std::vector<SaliencyResult>;

SaliencyResult readForStream(const SaliencyRequest& request, const SaliencyResult& loaded) {
    SaliencyResult result = prepare(request, loaded, {});
    if (result.input && result.input->photo) {
        const PictureFile& photo = *result.input->photo;
        PictureFile withoutSamples{.deep = photo.deep, .notes = photo.notes};
        withoutSamples.picture.size = photo.picture.size;
        result.input = std::make_shared<SaliencyInput>(SaliencyInput{result.input->input, withoutSamples});
    }
    return result;
}

PictureBatch readPictureBatch(const SaliencyResult& loaded, const PictureStream& stream, std::size_t first,
                              std::size_t most) {
    PictureBatch batch;
    std::size_t values = 0;
    while (first + batch.size() < stream.count && batch.size() < most && values < kValuesInBatch) {
        const SaliencyResult& read =
            batch.emplace_back(readForStream(stream.requestFor(first + batch.size()), loaded));
        values += read.input ? read.input->input.values.values.size() : 0;
    }
    return batch;
}

void attemptEach(PictureBatch& batch, const std::function<void(SaliencyResult&)>& work) {
    for (SaliencyResult& result : batch) {
        try {
            if (!result.failure) {
                work(result);
            }
        } catch (...) {
            result.failure = failureOfPicture(result.request.images.front());
        }
    }
}

void runEach(PictureBatch& batch, const Progress& progress) {
    attemptEach(batch, [&](SaliencyResult& result) { result = run(result.request, result, progress); });
}

/// False if they must be taken one by one, which shows whose fault it is.
bool explainTogether(PictureBatch& batch, const SaliencyResult& loaded, const SaliencyOptions& options,
                     const Progress& progress) {
    std::vector<FloatArray> inputs;
    for (const SaliencyResult& result : batch) {
        if (result.model != loaded.model) {
            return false;
        }
        if (!result.failure) {
            inputs.push_back(result.input->input.values);
        }
    }
    try {
        std::vector<Explanation> explanations = explainEach(*loaded.model, inputs, options, progress);
        auto next = explanations.begin();
        attemptEach(batch, [&](SaliencyResult& result) { result.explanation = std::move(*next++); });
        return true;
    } catch (const Error& error) {
        if (error.kind() == Error::Kind::EngineStopped) {
            throw;
        }
        return false;
    }
}

PictureBatch withMapsWritten(PictureBatch batch) {
    attemptEach(batch, writeMaps);
    return batch;
}

} // namespace

SaliencyResult prepareForMany(SaliencyRequest request, const std::vector<std::string>& pictures,
                              const SaliencyResult& earlier, const Progress& progress) {
    constexpr std::size_t kMostTried = 20;
    SaliencyResult loaded = earlier;
    for (const std::string& picture : pictures | std::views::take(kMostTried)) {
        request.images = {picture};
        loaded = prepare(request, loaded, progress);
        if (!loaded.failure) {
            break;
        }
    }
    return loaded;
}

void explainInTurn(const SaliencyResult& loaded, const PictureStream& stream) {
    if (stream.count == 0) {
        return;
    }
    const SaliencyRequest request = stream.requestFor(0);
    const SaliencyOptions options = loaded.completed(request.options);
    const bool isBatched = stream.count >= kFewestForBatches && !request.faithfulness &&
                           !request.listsLayers && explainsInBatches(*loaded.model, options);
    const auto readFrom = [&](std::size_t first) {
        return std::async(std::launch::async, readPictureBatch, std::cref(loaded), std::cref(stream), first,
                          isBatched ? kPicturesInBatch : 1);
    };
    std::size_t taken = 0;
    const auto takeAll = [&](const PictureBatch& batch) {
        for (const SaliencyResult& result : batch) {
            stream.take(taken++, result);
        }
    };
    std::future<PictureBatch> reading = readFrom(0);
    std::future<PictureBatch> writing;
    for (std::size_t begun = 0; begun < stream.count;) {
        const Progress progress = stream.progressFor(begun);
        progress.throwIfCancelled();
        PictureBatch batch = reading.get();
        begun += batch.size();
        reading = readFrom(begun);
        const bool isExplained = isBatched && explainTogether(batch, loaded, options, progress);
        if (writing.valid()) {
            takeAll(writing.get());
        }
        if (isExplained) {
            writing = std::async(std::launch::async, withMapsWritten, std::move(batch));
        } else {
            runEach(batch, progress);
            takeAll(batch);
        }
    }
    if (writing.valid()) {
        takeAll(writing.get());
    }
}

Error failureOfPicture(const std::string& picture) {
    Error error = currentError().about(picture);
    if (error.kind() == Error::Kind::EngineStopped) {
        throw Error(error);
    }
    return error;
}

} // namespace loupe
