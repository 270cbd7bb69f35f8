#include "core/base/json.h"
#include "core/base/text.h"
#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/writers/writers.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

std::string jsonText(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// `transformers` refuses a file whose metadata lacks "format".
Json safetensorsMetadata(const Metadata& metadata) {
    Json object = metadata;
    object.emplace("format", "pt");
    return object;
}

void noteLosses(const std::vector<NamedTensor>& tensors, std::size_t placeholders,
                std::vector<std::string>& warnings) {
    const auto expanded = std::ranges::count_if(
        tensors, [](const NamedTensor& named) { return !named.tensor->parts().empty(); });
    if (expanded > 0) {
        warnings.push_back(fmt::format(
            "safetensors has only dense, plain types, so {} expanded. A .pt file keeps them.",
            formatCount(expanded, "sparse or quantized tensor was", "sparse or quantized tensors were")));
    }
    if (placeholders > 0) {
        warnings.push_back(
            fmt::format("{} left out, for having no values.",
                        formatCount(static_cast<std::int64_t>(placeholders), "tensor was", "tensors were")));
    }
}

} // namespace

void writeSafetensors(const Writing& writing) {
    std::vector<NamedTensor> tensors = listTensors(writing.root);
    const std::size_t placeholders =
        std::erase_if(tensors, [](const NamedTensor& named) { return named.tensor->isPlaceholder(); });
    noteLosses(tensors, placeholders, writing.warnings);
    // Wide types first, which aligns every tensor without a gap.
    std::ranges::stable_sort(tensors, std::greater(),
                             [](const NamedTensor& named) { return traits(named.tensor->dtype).bytes; });

    Json header{{kMetadataKey, safetensorsMetadata(writing.metadata)}};
    std::int64_t end = 0;
    for (const auto& [name, tensor] : tensors) {
        const DTypeTraits& type = traits(tensor->dtype);
        if (type.safetensors.empty()) {
            throw Error(fmt::format("safetensors has no {}, the type of {}", type.name, inQuotes(name)),
                        "Write a .pt file, or leave it out with --select.");
        }
        const std::int64_t begin = std::exchange(end, checkedSum(end, tensor->elementCount() * type.bytes));
        const std::string key = asUtf8(name);
        if (!header
                 .emplace(key.empty() ? "tensor" : key, Json{{"dtype", type.safetensors},
                                                             {"shape", tensor->shape},
                                                             {"data_offsets", {begin, end}}})
                 .second) {
            throw Error(fmt::format("two entries would be named {}", inQuotes(name)),
                        "Write a .pt file, or leave one out with --select.");
        }
    }
    std::string text = jsonText(header);
    text.append((8 - text.size() % 8) % 8, ' ');
    const std::uint64_t length = text.size();
    writing.file.write({reinterpret_cast<const char*>(&length), sizeof length});
    writing.file.write(text);

    Tally tally(writing.progress, "Writing the tensors", totalsOf(tensors).elements);
    for (const NamedTensor& named : tensors) {
        inTensor(named.name, [&] {
            streamTensor(*named.tensor, tally, [&](std::string_view bytes) { writing.file.write(bytes); });
        });
    }
}

} // namespace loupe
