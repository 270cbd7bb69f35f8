#include "ui/saliency/saliency_document.h"

#include "core/jobs/workspace/stored_options.h"
#include "ui/saliency/saliency_maps.h"

namespace loupe {
namespace {

constexpr const char* kMapsKey = "maps";

bool isOfOneMap(const Option& option) {
    constexpr std::array<std::string_view, 6> kFlags{"--method", "--target", "--region",
                                                     "--box",    "--layer",  "--precision"};
    return std::ranges::count(kFlags, option.flag()) > 0 || option.group == "Methods' settings";
}

bool isOfWholePage(const Option& option) {
    constexpr std::array<std::string_view, 10> kFlags{"MODEL",     "IMAGE",     "--method",  "--like",
                                                      "--device",  "--stretch", "--against", "--module",
                                                      "--colours", "--opacity"};
    return std::ranges::count(kFlags, option.flag()) > 0 || option.group == "What the weights do not tell";
}

void bindSomeOf(SaliencyRequest& request, bool (*isWanted)(const Option&), OptionTable& table) {
    OptionTable all;
    kSaliency.bindOptions(request, all);
    for (const Option& option : all.all()) {
        if (isWanted(option)) {
            table.add(option);
        }
    }
}

void bindMapDocument(SaliencyRequest& request, OptionTable& table) {
    bindSomeOf(request, isOfOneMap, table);
}

void bindSaliencyDocument(SaliencyDocument& document, OptionTable& table) {
    bindSomeOf(document.request, isOfWholePage, table);
    table.text("--shown-image", document.picture, "IMAGE", "");
}

} // namespace

Document documentOf(const SaliencyDocument& open) {
    if (open.request.model.empty() && open.request.images.empty()) {
        return {};
    }
    Document document = documentOf(bindSaliencyDocument, open);
    for (const SaliencyOptions& map : open.maps) {
        document.options[kMapsKey].push_back(documentOf(bindMapDocument, {.options = map}).options);
    }
    return document;
}

SaliencyDocument saliencyDocumentIn(Document document) {
    const Json maps = document.options.value(kMapsKey, Json::array());
    document.options.erase(kMapsKey);
    SaliencyDocument stored = requestIn(document, bindSaliencyDocument);
    const auto namesMethod = [](const Json& map) { return map.is_object() && map.contains("method"); };
    if (!maps.is_array() || maps.size() > SaliencyMaps::kMost || !std::ranges::all_of(maps, namesMethod)) {
        throw Error(
            fmt::format("its maps are not a list of at most {}, each with its method", SaliencyMaps::kMost),
            "Correct the workspace.");
    }
    for (const Json& map : maps) {
        stored.maps.push_back(requestIn({.options = map}, bindMapDocument).options);
    }
    return stored;
}

} // namespace loupe
