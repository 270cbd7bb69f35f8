#include "tests/support/shape_folders.h"

#include "core/base/json.h"

#include <cstring>

namespace loupe::test {

Path writeShapeFolders(const Scratch& scratch, const std::map<std::string, int>& counts) {
    for (const auto& [folder, count] : counts) {
        for (int index = 0; index < count; ++index) {
            scratch.write(Path("set") / folder / (std::to_string(index) + ".png"),
                          contentOf(sample("shapes.png")));
        }
    }
    return scratch / "set";
}

Path writeBiasedShapesModel(const Scratch& scratch, std::size_t index) {
    std::string weights = contentOf(sample("shapes/model.safetensors"));
    std::uint64_t headerSize = 0;
    std::memcpy(&headerSize, weights.data(), sizeof headerSize);
    const std::size_t bias =
        Json::parse(weights.substr(sizeof headerSize, headerSize))["fc.bias"]["data_offsets"][0];
    const float large = 30;
    std::memcpy(&weights[sizeof headerSize + headerSize + bias + (index * sizeof large)], &large,
                sizeof large);
    scratch.write("biased/config.json", contentOf(sample("shapes/config.json")));
    return scratch.write("biased/model.safetensors", weights).parent_path();
}

} // namespace loupe::test
