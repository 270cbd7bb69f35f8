#include "core/engine/architectures/text/text_graphs.h"

namespace loupe {
namespace {

Slot writeBody(TransformerWriter& writer, TextForm form, Family& family) {
    const Slot ids = writer.input("ids");
    const Slot mask = writer.input("ids_mask");
    if (form != TextForm::EncoderDecoder) {
        return form == TextForm::Encoder ? family.encode(writer, ids, mask)
                                         : family.decode(writer, {ids, mask});
    }
    const Slot decoderIds = writer.input("decoder_ids");
    const Slot decoderMask = writer.input("decoder_mask");
    return family.decode(writer, {.ids = decoderIds,
                                  .mask = decoderMask,
                                  .source = family.encode(writer, ids, mask),
                                  .sourceMask = mask});
}

Slot writeStep(TransformerWriter& writer, Slot hidden, std::int64_t step) {
    return writer.call(kTopLevel, "aten::select.int", {hidden, 1, step});
}

} // namespace

TextNetwork writeTextNetwork(ModelFolder& model, Family& family) {
    TransformerWriter body(model);
    body.output(kHidden, writeBody(body, model.family().form, family));
    TransformerWriter head(model);
    head.output(kLogits, family.head(head, head.input(kHidden)));
    return {body.finish(), head.finish(), body.landmarks(), model.device()};
}

Decoder writeDecoder(ModelFolder& model, Family& family) {
    Decoder decoder{.device = model.device(),
                    .longestPrompt = family.facts().longestInput,
                    .start = family.facts().start};
    const bool hasEncoder = model.family().form == TextForm::EncoderDecoder;
    if (hasEncoder) {
        TransformerWriter writer(model);
        const Slot ids = writer.input("ids");
        const Slot mask = writer.input("ids_mask");
        writer.output("source_mask", mask);
        family.outputForDecoder(writer, family.encode(writer, ids, mask));
        decoder.encoder = writer.finish();
    }
    TransformerWriter writer(model);
    const DecoderInputs inputs{.ids = writer.input("ids"),
                               .mask = writer.growingMask(writer.input("ids_mask")),
                               .hasCache = true,
                               .sourceMask = hasEncoder ? writer.input("source_mask") : Slot()};
    writer.output(kLogits, family.head(writer, writeStep(writer, family.decode(writer, inputs), -1)));
    decoder.step = writer.finish();
    return decoder;
}

Graph writeForward(ModelFolder& model, Family& family) {
    TransformerWriter writer(model);
    Slot hidden = writeBody(writer, model.family().form, family);
    if (model.head() == TextHead::Classes) {
        hidden = writeStep(writer, hidden, model.family().form == TextForm::Encoder ? 0 : -1);
    }
    writer.output(kLogits, family.head(writer, hidden));
    return writer.finish();
}

} // namespace loupe
