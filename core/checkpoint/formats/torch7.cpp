#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/pickle/torch_objects.h"
#include "core/tensor/walk.h"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

namespace loupe {
namespace {

enum class LuaTag : std::int32_t {
    Nil,
    Number,
    String,
    Table,
    Object,
    Boolean,
    Function,
    OldRecursiveFunction,
    RecursiveFunction
};

/// "torch.CudaHalfTensor" holds what "HalfStorage" does, and "torch.CudaTensor" floats.
std::optional<DType> torch7Type(std::string_view name, std::string_view suffix) {
    if (!name.starts_with("torch.") || !name.ends_with(suffix)) {
        return std::nullopt;
    }
    name.remove_prefix(name.starts_with("torch.Cuda") ? 10 : 6);
    name.remove_suffix(suffix.size());
    return findDType(&DTypeTraits::torchStorage, fmt::format("{}Storage", name.empty() ? "Float" : name));
}

class Torch7Reader {
public:
    explicit Torch7Reader(const Reading& reading)
        : m_reader(reading.file), m_arena(reading.arena), m_progress(reading.progress) {}

    const Value& readValue(int depth) {
        if (depth > kMaxNesting) {
            throw nestsTooDeeply();
        }
        m_progress.throwIfCancelled();
        const auto tag = m_reader.read<LuaTag>();
        switch (tag) {
        case LuaTag::Nil:
            return m_arena.add(Value::Kind::None);
        case LuaTag::Number: {
            const auto number = m_reader.read<double>();
            return std::abs(number) < 1e15 && number == std::floor(number)
                       ? m_arena.addInteger(static_cast<std::int64_t>(number))
                       : m_arena.addReal(number);
        }
        case LuaTag::String:
            return m_arena.addText(readText());
        case LuaTag::Boolean:
            return m_arena.addBool(m_reader.read<std::int32_t>() != 0);
        default:
            return readShared(tag, depth);
        }
    }

private:
    std::string readText() { return m_reader.readString(m_reader.read<std::uint32_t>()); }

    const Value& readShared(LuaTag tag, int depth) {
        if (tag < LuaTag::Table || tag > LuaTag::RecursiveFunction) {
            throw Error(fmt::format("its Torch7 data has an unknown tag at byte {}", m_reader.position() - 4),
                        "It is damaged, or holds a class with a writer of its own. Save the weights alone.");
        }
        const auto [known, isNew] = m_shared.try_emplace(m_reader.read<std::int32_t>());
        if (!isNew) {
            return *known->second;
        }
        Value& value =
            *(known->second = &m_arena.add(Value::Kind::Dict)); // before its children, which may refer to it
        if (tag == LuaTag::Table) {
            readPairs(value, m_reader.read<std::int32_t>(), depth);
        } else if (tag == LuaTag::Object) {
            readObject(value, depth);
        } else {
            value = {.kind = Value::Kind::Symbol, .payload = "function"};
            m_reader.take(m_reader.read<std::uint32_t>()); // bytecode
            readValue(depth + 1);                          // upvalues
        }
        return value;
    }

    void readPairs(Value& table, std::int64_t count, int depth) {
        for (std::int64_t pair = 0; pair < count; ++pair) {
            const Value& key = readValue(depth + 1);
            const Value& item = readValue(depth + 1);
            if (key.isContainer() || key.kind == Value::Kind::Tensor) {
                m_arena.insert(table, fmt::format("key{}", pair), key);
                m_arena.insert(table, fmt::format("value{}", pair), item);
            } else {
                table.entries.push_back({&key, &item});
            }
        }
    }

    void readObject(Value& object, int depth) {
        std::string name = readText();
        name = name.starts_with("V ") ? readText() : name;
        if (const auto storageType = torch7Type(name, "Storage")) {
            const auto count = m_reader.read<std::int64_t>();
            return become(object, StoredTensor::dense(
                                      *storageType, {count},
                                      m_reader.take(checkedProduct(count, traits(*storageType).bytes))));
        }
        if (const auto tensorType = torch7Type(name, "Tensor")) {
            return become(object, readTensor(*tensorType, depth));
        }
        object = {.kind = Value::Kind::Object, .payload = name, .isGraph = name == "nn.gModule"};
        if (name == "tds.Hash") {
            return readPairs(object, m_reader.read<std::int64_t>(), depth);
        }
        if (name == "tds.Vec") {
            for (std::int64_t count = m_reader.read<std::int64_t>(), index = 1; index <= count; ++index) {
                object.entries.push_back({&m_arena.addInteger(index), &readValue(depth + 1)});
            }
            return;
        }
        const Value& fields = readValue(depth + 1);
        m_copiedEntries += fields.entries.size();
        if (m_copiedEntries > ValueArena::kMaxValues) {
            throw ValueArena::tooManyValues();
        }
        object.entries = fields.entries;
    }

    StoredTensor readTensor(DType dtype, int depth) {
        const auto rank = m_reader.read<std::int32_t>();
        Shape shape = readShape<std::int64_t>(m_reader, rank);
        Shape strides = readShape<std::int64_t>(m_reader, rank);
        const std::int64_t offset = checkedSum(m_reader.read<std::int64_t>(), -1);
        const Value& storage = readValue(depth + 1);
        if (rank == 0 || storage.kind == Value::Kind::None) {
            return StoredTensor::dense(dtype, {0}, {});
        }
        return viewOfStorage(*storage.tensor(), offset, std::move(shape), std::move(strides));
    }

    static void become(Value& value, StoredTensor tensor) {
        value = {.kind = Value::Kind::Tensor,
                 .payload = std::make_shared<const StoredTensor>(std::move(tensor))};
    }

    ByteReader m_reader;
    ValueArena& m_arena;
    const Progress& m_progress;
    std::unordered_map<std::int32_t, Value*> m_shared;
    std::size_t m_copiedEntries = 0;
};

} // namespace

bool looksLikeTorch7(std::string_view head) {
    // A table or an object, with the first index.
    return head.size() > 8 && (head[0] == 3 || head[0] == 4) &&
           head.substr(1, 7) == std::string_view("\0\0\0\1\0\0\0", 7);
}

Contents readTorch7(const Reading& reading) {
    return {"torch7", &Torch7Reader(reading).readValue(0)};
}

} // namespace loupe
