#include "core/jobs/saliency/saliency_files.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/formats/npy.h"
#include "core/image/qt/picture_file.h"
#include "core/image/qt/picture_folder.h"

#include <fmt/format.h>

#include <set>

namespace loupe {
namespace {

bool namesOneFile(const Path& output, std::string_view extension, std::size_t imageCount) {
    const bool otherFormat = isNamedLikePicture(output) || output.extension() == ".npy" ||
                             output.extension() == ".csv" || output.extension() == ".svg" ||
                             output.extension() == ".pdf";
    if (isFolder(output) || !otherFormat) {
        return false;
    }
    if (suffixOf(output) != extension) {
        throw Error(fmt::format("this output can only be a {} file", extension),
                    "Change its extension, or name a folder.", output);
    }
    if (imageCount > 1) {
        throw Error(fmt::format("{} images cannot go into one file", imageCount), "Name a folder instead.",
                    output);
    }
    return true;
}

void refuseToReplaceUnnamed(const Path& output) {
    if (isFile(output) && !isOwnPng(output) && !isOwnNpy(openFile(output).head(kSniffedBytes))) {
        throw Error("a result would replace this file, which tensorloupe did not write",
                    "Name another folder for the outputs, or remove the file.", output);
    }
}

} // namespace

std::vector<SaliencyFiles> planSaliencyFiles(const std::vector<std::string>& images, const Path& picture,
                                             const Path& raw, std::vector<std::string>& warnings) {
    std::vector<SaliencyFiles> plan;
    std::vector<std::string> stems;
    std::set<std::string> taken;
    for (const std::string& given : images) {
        for (const std::string& image : isFolder(given) ? picturesIn(given, warnings) : std::vector{given}) {
            const std::string wanted =
                (image == given ? Path(image).filename() : Path(image).lexically_relative(given))
                    .replace_extension();
            std::string stem = wanted;
            for (int number = 2; !taken.insert(stem).second; ++number) {
                stem = fmt::format("{}-{}", wanted, number);
            }
            plan.push_back({image});
            stems.push_back(stem);
        }
    }
    const auto place = [&](std::string SaliencyFiles::* result, const Path& output, const char* extension) {
        const bool oneFile = output.empty() || namesOneFile(output, extension, plan.size());
        for (std::size_t index = 0; index < plan.size(); ++index) {
            plan[index].*result = oneFile ? output : output / (stems[index] + extension);
            if (!oneFile) {
                refuseToReplaceUnnamed(plan[index].*result);
            }
        }
    };
    place(&SaliencyFiles::picture, picture, ".png");
    place(&SaliencyFiles::raw, raw, ".npy");
    return plan;
}

Shard Shard::parse(const std::string& text) {
    const auto parts = split(text.empty() ? std::string_view("0/1") : text, "/");
    const std::int64_t own = parseInteger(parts.front()).value_or(-1);
    const std::int64_t shards = parseInteger(parts.back()).value_or(0);
    if (parts.size() != 2 || shards < 1 || shards > kMost || own < 0 || own > shards) {
        throw Error(inQuotes(text) + " is no shard",
                    "Write I/N, with I from 0 to N − 1 or from 1 to N, and N up to a million.", "--shard");
    }
    return {static_cast<std::size_t>(own), static_cast<std::size_t>(shards)};
}

std::vector<std::size_t> Shard::placesAmong(std::size_t images) const {
    std::vector<std::size_t> places;
    for (std::size_t place = index % count; place < images; place += count) {
        places.push_back(place);
    }
    return places;
}

} // namespace loupe
