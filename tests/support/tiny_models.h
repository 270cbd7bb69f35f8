#pragma once

#include "core/base/json.h"
#include "core/saliency/classifier_facts.h"
#include "tests/support/testing.h"

namespace loupe::test {

/// A tiny model of each family and each way of exporting, with what must be assumed of it.
inline std::map<Path, Overrides> modelsOfEveryKind() {
    std::map<Path, Overrides> models{{sample("shapes"), {}}};
    for (const Json& each : readJsonFile(fixture("families/cases.json"))) {
        models[fixture("families") / each["model"]] = each["assume"];
    }
    for (const char* name :
         {"net.pt2", "net-traced.pt", "net-decomposed.pt2", "swin.pt2", "vit-scripted.pt"}) {
        models[fixture("exported") / name];
    }
    return models;
}

inline Shape smallInputFor(const ClassifierFacts& model) {
    return {1, model.channels, model.fixedSize.empty() ? 32 : model.fixedSize[0],
            model.fixedSize.empty() ? 32 : model.fixedSize[1]};
}

} // namespace loupe::test
