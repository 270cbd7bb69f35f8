#include "tests/support/checkpoints/made_checkpoints.h"

#include "core/base/json.h"

#include <random>

namespace loupe::test {
namespace {

std::string bytesOf(const FloatArray& array) {
    return {reinterpret_cast<const char*>(array.values.data()), array.values.size() * sizeof(float)};
}

} // namespace

SharedTensor tensorOf(const FloatArray& array) {
    return std::make_shared<StoredTensor>(
        StoredTensor::dense(DType::Float32, array.shape, ByteRange::inMemory(bytesOf(array))));
}

FloatArray noise(const Shape& shape, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<float> normal;
    FloatArray array{shape, std::vector<float>(elementCount(shape))};
    std::ranges::generate(array.values, [&] { return normal(random); });
    return array;
}

Path writeArrays(const Scratch& scratch, const Path& name, const Arrays& arrays) {
    Json header = Json::object();
    std::string data;
    for (const auto& [key, array] : arrays) {
        const std::size_t begin = data.size();
        data += bytesOf(array);
        header[key] = {{"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {begin, data.size()}}};
    }
    const std::string text = header.dump();
    const std::uint64_t size = text.size();
    return scratch.write(name, std::string(reinterpret_cast<const char*>(&size), sizeof size) + text + data);
}

} // namespace loupe::test
