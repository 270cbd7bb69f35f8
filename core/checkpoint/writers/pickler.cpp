#include "core/checkpoint/writers/pickler.h"

#include "core/base/text.h"
#include "core/checkpoint/writers/writers.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace loupe {
namespace {

/// The only symbols that stay symbols. Any other becomes its name.
bool isTorchType(const std::string& name) {
    return name.starts_with("torch.") &&
           (findDType(&DTypeTraits::name, name.substr(6)) || name == "torch.qint8" || name == "torch.quint8");
}

} // namespace

std::string Pickler::pickle(const Value& root) {
    put(Opcode::Proto);
    putRaw<std::uint8_t>(2);
    putValue(root);
    put(Opcode::Stop);
    return std::move(m_bytes);
}

void Pickler::putInteger(std::int64_t number) {
    if (std::in_range<std::int32_t>(number)) {
        put(Opcode::BinInt);
        return putRaw(static_cast<std::int32_t>(number));
    }
    put(Opcode::Long1);
    putRaw<std::uint8_t>(sizeof number);
    putRaw(number);
}

void Pickler::putReal(double number) {
    put(Opcode::BinFloat);
    putRaw(__builtin_bswap64(std::bit_cast<std::uint64_t>(number)));
}

void Pickler::putText(std::string_view text) {
    const std::string valid = asUtf8(text);
    if (!std::in_range<std::int32_t>(valid.size())) {
        throw Error("it holds a string of more than 2 GiB", "Write the weights alone.");
    }
    put(Opcode::BinUnicode);
    putRaw(static_cast<std::uint32_t>(valid.size()));
    m_bytes += valid;
}

void Pickler::putSymbol(std::string_view module, std::string_view name) {
    put(Opcode::Global);
    m_bytes += fmt::format("{}\n{}\n", module, name);
}

void Pickler::putShape(const Shape& shape) {
    putTuple([&] { std::ranges::for_each(shape, [this](std::int64_t size) { putInteger(size); }); });
}

void Pickler::putTuple(const Items& items) {
    put(Opcode::Mark);
    if (items) {
        items();
    }
    put(Opcode::Tuple);
}

void Pickler::putCall(std::string_view module, std::string_view name, const Items& arguments) {
    putSymbol(module, name);
    putTuple(arguments);
    put(Opcode::Reduce);
}

void Pickler::putValue(const Value& value) {
    if (const auto known = m_memo.find(&value); known != m_memo.end()) {
        put(Opcode::LongBinGet);
        return putRaw(known->second);
    }
    putContent(value);
    if (value.kind >= Value::Kind::String) {
        put(Opcode::LongBinPut);
        putRaw(m_memo.emplace(&value, m_memo.size()).first->second);
    }
}

void Pickler::putItems(const Value& container) {
    for (const auto& [key, item] : container.entries) {
        if (key != nullptr) {
            putValue(*key);
        }
        putValue(*item);
    }
}

void Pickler::putContent(const Value& value) {
    using enum Value::Kind;
    switch (value.kind) {
    case None:
        return put(Opcode::None);
    case Bool:
        return put(value.integer() != 0 ? Opcode::NewTrue : Opcode::NewFalse);
    case Integer:
        return putInteger(value.integer());
    case Real:
        return putReal(value.real());
    case Tensor:
        return m_writeTensor(value.tensor());
    case Tuple:
        return putTuple([&] { putItems(value); });
    case Bytes:
        return putCall("_codecs", "encode", [&] {
            std::string characters;
            for (const unsigned char byte : value.bytes().readAll()) {
                characters += utf8Of(byte);
            }
            putText(characters);
            putText("latin1");
        });
    case List:
        put(Opcode::EmptyList);
        put(Opcode::Mark);
        putItems(value);
        return put(Opcode::Appends);
    case Dict:
        if (value.dictState != nullptr) {
            putCall("collections", "OrderedDict");
        } else {
            put(Opcode::EmptyDict);
        }
        put(Opcode::Mark);
        putItems(value);
        put(Opcode::SetItems);
        if (value.dictState != nullptr) {
            putValue(*value.dictState);
            put(Opcode::Build);
        }
        return;
    case Symbol:
        return isTorchType(value.text()) ? putSymbol("torch", value.text().substr(6)) : putText(value.text());
    default:
        if (value.wideInteger == nullptr) {
            return putText(value.text());
        }
        put(Opcode::Long1); // a seed, or a random generator's state
        putRaw(static_cast<std::uint8_t>(value.wideInteger->bytes().size()));
        m_bytes += value.wideInteger->bytes().readAll();
    }
}

} // namespace loupe
