#include "core/checkpoint/formats/numpy_types.h"

#include "core/base/json.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

namespace loupe {
namespace {

/// One field of every record, end to end.
class FieldBytes final : public ByteSource {
public:
    FieldBytes(ByteRange records, std::uint64_t stride, std::uint64_t offset, std::uint64_t width)
        : m_records(std::move(records)), m_stride(stride), m_offset(offset), m_width(width) {}

    std::uint64_t size() const override { return m_stride == 0 ? 0 : m_records.size() / m_stride * m_width; }

    void read(std::uint64_t offset, void* out, std::size_t count) const override {
        ByteReader reader(m_records);
        for (std::uint64_t at = offset; at < offset + count;) {
            const std::uint64_t taken = std::min(m_width - at % m_width, offset + count - at);
            reader.seek(at / m_width * m_stride + m_offset + at % m_width);
            reader.read(static_cast<char*>(out) + (at - offset), taken);
            at += taken;
        }
    }

private:
    ByteRange m_records;
    std::uint64_t m_stride;
    std::uint64_t m_offset;
    std::uint64_t m_width;
};

std::string_view withoutByteOrder(std::string_view code) {
    return code.substr(code.find_first_of("<>|=") == 0 ? 1 : 0);
}

std::optional<DType> dtypeOfCode(std::string_view code) {
    // NumPy has no codes for the types of ml_dtypes, which JAX uses. A pickle has their names; a .npy file
    // has these stand-ins, and one more for all the other 8-bit floats, which therefore cannot be told apart.
    const std::string_view bare = withoutByteOrder(code);
    if (bare == "V2" || bare == "f1") {
        return bare == "V2" ? DType::BFloat16 : DType::Float8E5M2;
    }
    constexpr std::string_view kModule = "ml_dtypes.";
    return bare.starts_with(kModule) ? findDType(&DTypeTraits::name, bare.substr(kModule.size()))
                                     : findDType(&DTypeTraits::numpy, bare);
}

/// The first literal of the text as JSON, with tuples as lists.
std::string literalAsJson(std::string_view literal) {
    std::string json;
    int depth = 0;
    for (std::size_t at = 0; at < literal.size() && (json.empty() || depth > 0); ++at) {
        const char letter = literal[at];
        if (letter == '\'' || letter == '"') {
            const std::size_t end = std::min(literal.find(letter, at + 1), literal.size());
            json += Json(printable(literal.substr(at + 1, end - at - 1))).dump();
            at = end;
        } else if (letter == '(' || letter == '[') {
            json += '[';
            ++depth;
        } else if (letter == ')' || letter == ']') {
            json.erase(json.size() - (json.ends_with(',') ? 1 : 0)) += ']';
            --depth;
        } else if (letter == ',' || (letter >= '0' && letter <= '9')) {
            json += letter;
        }
    }
    return json;
}

NumpyType typeOfDescr(const Json& descr) {
    if (!descr.is_array()) {
        return {descr.get<std::string>()};
    }
    NumpyType record;
    std::int64_t size = 0;
    for (const Json& entry : descr) { // (name or (title, name), type, shape)
        NumpyType field = typeOfDescr(entry.at(1));
        field.name = entry.at(0).is_array() ? entry.at(0).at(1) : entry.at(0);
        field.shape = entry.size() > 2 ? entry.at(2).get<Shape>() : Shape();
        field.offset =
            std::exchange(size, checkedSum(size, checkedProduct(field.bytes(), elementCount(field.shape))));
        if (!field.name.empty()) { // else it is padding
            record.fields.push_back(std::move(field));
        }
    }
    record.code = fmt::format("V{}", size);
    return record;
}

/// NumPy pads each text to one width, in UTF-32.
Value& textsOf(const ByteRange& bytes, std::int64_t width, ValueArena& arena) {
    Value& list = arena.add(Value::Kind::List);
    for (ByteReader reader(bytes); reader.remaining() > 0;) {
        std::string text;
        for (std::int64_t left = width; left > 0; left -= 4) {
            const auto codePoint = reader.read<std::uint32_t>();
            text += codePoint == 0 ? "" : utf8Of(codePoint);
        }
        list.entries.push_back({nullptr, &arena.addText(std::move(text))});
    }
    return list;
}

} // namespace

std::int64_t NumpyType::bytes() const {
    if (const auto dtype = dtypeOfCode(code)) {
        return traits(*dtype).bytes;
    }
    const std::string_view bare = withoutByteOrder(code);
    const std::string_view digits =
        bare.substr(0, bare.find('[')).substr(bare.empty() ? 0 : 1); // dates end in their unit
    return checkedProduct(std::max<std::int64_t>(parseInteger(digits).value_or(1), 0),
                          bare.starts_with('U') ? 4 : 1);
}

NumpyType parseNumpyType(std::string_view descr) {
    try {
        return typeOfDescr(parseJson(literalAsJson(descr), "its type"));
    } catch (const std::exception&) {
        throw damagedFile("its header has no type");
    }
}

Value& numpyArray(const NumpyType& type, const Shape& shape, bool fortranOrder, const ByteRange& bytes,
                  ValueArena& arena) {
    constexpr std::uint64_t kLargestText = 4 << 20;
    const ByteRange own = bytes.slice(0, checkedProduct(elementCount(shape), type.bytes()));
    if (type.fields.empty()) {
        if (const auto dtype = dtypeOfCode(type.code)) {
            StoredTensor tensor = StoredTensor::dense(*dtype, shape, own, type.code.starts_with('>'));
            if (fortranOrder) {
                std::get<Strided>(tensor.encoding).strides = columnMajorStrides(shape);
            }
            return arena.addTensor(std::move(tensor));
        }
        return type.code.starts_with("<U") && own.size() <= kLargestText
                   ? textsOf(own, type.bytes(), arena)
                   : arena.addTensor(StoredTensor::ofUnknownType(type.code, shape, own));
    }
    if (fortranOrder &&
        std::ranges::any_of(type.fields, [](const NumpyType& field) { return !field.shape.empty(); })) {
        return arena.addTensor(
            StoredTensor::ofUnknownType("records", shape, own)); // their axes are in two orders
    }
    Value& dict = arena.add(Value::Kind::Dict);
    for (const NumpyType& field : type.fields) {
        const std::int64_t width = checkedProduct(field.bytes(), elementCount(field.shape));
        if (field.offset < 0 || checkedSum(field.offset, width) > type.bytes()) {
            throw damagedFile(fmt::format("the field {} lies outside its record", inQuotes(field.name)));
        }
        Shape whole = shape;
        whole.insert(whole.end(), field.shape.begin(), field.shape.end());
        const ByteRange column(std::make_shared<FieldBytes>(own, type.bytes(), field.offset, width));
        arena.insert(dict, field.name, numpyArray(field, whole, fortranOrder, column, arena));
    }
    return dict;
}

} // namespace loupe
