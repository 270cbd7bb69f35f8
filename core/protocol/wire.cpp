#include "core/protocol/wire.h"

#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"

namespace loupe {

Json wire::appendRaw(std::string_view bytes, std::string& raw) {
    raw.append(bytes);
    return Json::array({raw.size() - bytes.size(), bytes.size()});
}

std::string_view wire::rawAt(const Json& place, std::string_view raw) {
    return raw.substr(place.at(0).get<std::size_t>(), place.at(1).get<std::size_t>());
}

Json wire::packTensor(const StoredTensor& tensor, std::string& raw) {
    refuseUnreadable(tensor);
    std::vector<std::byte> bytes(tensor.elementCount() * traits(tensor.dtype).bytes);
    readBox(tensor, Box::whole(tensor.shape), bytes.data());
    return pack(std::tie(tensor.dtype, tensor.shape, bytes), raw);
}

SharedTensor wire::unpackTensor(const Json& fields, std::string_view raw) {
    std::tuple<DType, Shape, std::vector<std::byte>> parts;
    unpack(fields, raw, parts);
    const auto& [dtype, shape, bytes] = parts;
    return tensorOf(dtype, shape, bytes);
}

Packed packedError(const Error& error) {
    return packed(std::tuple(error.cause(), error.advice(), error.subject(), error.snippet(), error.kind(),
                             error.option()));
}

Error unpackedError(const Packed& source) {
    using Text = std::string;
    const auto [cause, advice, subject, snippet, kind, option] =
        unpacked<std::tuple<Text, Text, Text, Text, Error::Kind, Text>>(source);
    return Error(cause, advice, subject).withSnippet(snippet).mendedBy(option).ofKind(kind);
}

} // namespace loupe
