#pragma once

#include "app/commands.h"
#include "core/image/qt/overlay.h"
#include "core/saliency/options.h"
#include "core/saliency/saliency_model.h"

namespace loupe {

struct SaliencyArguments {
    std::string model;
    std::vector<std::string> images;
    std::string output;
    std::string raw;
    std::string shard;
    SaliencyOptions options;
    ModelOptions modelOptions;
    OverlayStyle style;
    bool stretch = false;
    bool faithfulness = false;
    bool listsLayers = false;
    bool json = false;
};

ExitStatus runSaliency(const SaliencyArguments& arguments);

} // namespace loupe
