#pragma once

#include "core/checkpoint/pickle/opcodes.h"
#include "core/tensor/value.h"

#include <functional>
#include <unordered_map>

namespace loupe {

/// Writes pickle protocol 2, in the subset that torch.load(weights_only=True) accepts.
class Pickler {
public:
    using WriteTensor = std::function<void(const SharedTensor&)>;
    using Items = std::function<void()>;

    explicit Pickler(WriteTensor writeTensor) : m_writeTensor(std::move(writeTensor)) {}

    /// A whole pickle of a plain tree.
    std::string pickle(const Value& root);

    void put(Opcode opcode) { m_bytes += static_cast<char>(opcode); }
    void putInteger(std::int64_t number);
    void putReal(double number);
    void putText(std::string_view text);
    void putSymbol(std::string_view module, std::string_view name);
    void putShape(const Shape& shape);
    void putTuple(const Items& items);
    void putCall(std::string_view module, std::string_view name, const Items& arguments = {});

private:
    void putValue(const Value& value);
    void putContent(const Value& value);
    void putItems(const Value& container);

    template <class Number>
    void putRaw(Number number) {
        m_bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    }

    WriteTensor m_writeTensor;
    std::string m_bytes;
    std::unordered_map<const Value*, std::uint32_t> m_memo;
};

} // namespace loupe
