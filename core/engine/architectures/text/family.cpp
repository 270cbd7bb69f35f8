#include "core/engine/architectures/text/family.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {

Slot Family::encode(TransformerWriter& /*writer*/, Slot /*ids*/, Slot /*mask*/) {
    throw Error("this family has no encoder");
}

Slot Family::decode(TransformerWriter& /*writer*/, const DecoderInputs& /*inputs*/) {
    throw Error("this family has no decoder");
}

void Family::outputForDecoder(TransformerWriter& /*writer*/, Slot /*encoded*/) {
    throw Error("this family has no decoder after an encoder");
}

std::unique_ptr<Family> makeFamily(ModelFolder& model) {
    const TextFamily& family = model.family();
    if (family.form == TextForm::Encoder) {
        return makeBert(model);
    }
    if (family.form == TextForm::Decoder) {
        return family.type == "gpt2" ? makeGpt2(model) : makeLlama(model);
    }
    return family.type == "t5" ? makeT5(model) : makeBart(model);
}

Error unbuiltHead(const ModelFolder& model, std::string_view built) {
    const Json& classes = member(model.wholeConfig(), "architectures");
    const bool isNamed = classes.is_array() && !classes.empty() && classes.front().is_string();
    return Error(isNamed ? fmt::format("it was saved from {}, which has no head that can be run",
                                       inQuotes(classes.front().get<std::string>()))
                         : "its config.json does not name the class that it was saved from",
                 fmt::format("A {} runs with a head for {}.", model.family().title, built));
}

} // namespace loupe
