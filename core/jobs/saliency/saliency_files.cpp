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
    if (lowerCase(output.extension().string()) != extension) {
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
    for (const Path given : images) {
        for (const Path& image : isFolder(given) ? picturesIn(given, warnings) : std::vector{given}) {
            const std::string wanted =
                (image == given ? image.filename() : image.lexically_relative(given)).replace_extension();
            std::string stem = wanted;
            for (int number = 2; !taken.insert(stem).second; ++number) {
                stem = fmt::format("{}-{}", wanted, number);
            }
            plan.push_back({image});
            stems.push_back(stem);
        }
    }
    const auto place = [&](Path SaliencyFiles::* result, const Path& output, const char* extension) {
        const bool oneFile = output.empty() || namesOneFile(output, extension, plan.size());
        for (std::size_t index = 0; index < plan.size(); ++index) {
            plan[index].*result = oneFile ? output : output / (stems[index] + extension);
            if (!oneFile) {
                refuseToReplaceUnnamed(plan[index].*result);
                plan[index].folders.push_back((plan[index].*result).parent_path());
            }
        }
    };
    place(&SaliencyFiles::picture, picture, ".png");
    place(&SaliencyFiles::raw, raw, ".npy");
    return plan;
}

std::vector<std::size_t> imagesOfShard(const std::string& shard, std::size_t count) {
    const auto parts = split(shard.empty() ? std::string_view("0/1") : shard, "/");
    const std::int64_t own = parseInteger(parts.front()).value_or(-1);
    const std::int64_t shards = parseInteger(parts.back()).value_or(0);
    if (parts.size() != 2 || shards < 1 || own < 0 || own > shards) {
        throw Error(inQuotes(shard) + " is no shard", "Write I/N, with I from 0 to N − 1 or from 1 to N.",
                    "--shard");
    }
    std::vector<std::size_t> indexes;
    for (std::size_t index = own % shards; index < count; index += shards) {
        indexes.push_back(index);
    }
    return indexes;
}

} // namespace loupe
