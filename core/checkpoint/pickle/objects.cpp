#include "core/checkpoint/pickle/objects.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checkpoint/pickle/numpy_objects.h"
#include "core/checkpoint/pickle/text_objects.h"
#include "core/checkpoint/pickle/torch_objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace loupe {
namespace {

constexpr std::size_t kMaxSymbolBytes = 512;

bool isModulePartTable(const Entry& entry) {
    if (entry.key == nullptr || entry.key->kind != Value::Kind::String) {
        return false;
    }
    const std::string& key = entry.key->text();
    return key == "_parameters" || key == "_buffers" || key == "_modules";
}

/// (its internal name, its array)
bool isPaddleTensor(const Value& pair) {
    return pair.entries.size() == 2 && pair.at(0).kind == Value::Kind::String &&
           pair.at(1).kind == Value::Kind::Tensor;
}

} // namespace

Value& PickleObjects::symbol(std::string_view module, std::string_view name) {
    if (module.size() + name.size() > kMaxSymbolBytes) {
        throw damagedFile(fmt::format("its pickle names a class of more than {} letters", kMaxSymbolBytes));
    }
    // Python 2 and NumPy 1 spell these modules differently.
    const std::string rest(module.substr(std::min(module.size(), std::string_view("numpy.core").size())));
    const std::string current = module == "__builtin__"            ? "builtins"
                                : module == "copy_reg"             ? "copyreg"
                                : module.starts_with("numpy.core") ? "numpy._core" + rest
                                                                   : std::string(module);
    return m_arena.addText(fmt::format("{}.{}", current, name), Value::Kind::Symbol);
}

Value& PickleObjects::call(const Value& callable, const Value& arguments) {
    if (callable.kind != Value::Kind::Symbol) {
        Value& object = opaque("call", arguments);
        m_arena.insert(object, "function", callable);
        return object;
    }
    const std::string& name = callable.text();
    if (name == "torch._tensor._rebuild_from_type_v2" || name == "torch._tensor._rebuild_from_type") {
        // A tensor subclass, or a tensor with attributes: (constructor, class, arguments, state).
        if (Value* tensor = callTorch(describe(arguments.at(0)), arguments.at(2), m_arena)) {
            return *tensor;
        }
        if (Value* local = localPartOfDTensor(arguments, m_arena)) {
            return *local;
        }
    }
    Value* known = callTorch(name, arguments, m_arena);
    known = known != nullptr ? known : callNumpy(name, arguments, m_arena);
    known = known != nullptr ? known : callContainer(name, arguments);
    known = known != nullptr ? known : callBuiltin(name, arguments);
    if (auto text = known == nullptr ? textOfCall(name, arguments) : std::nullopt) {
        return m_arena.addText(std::move(*text));
    }
    return known != nullptr ? *known : opaque(name, arguments);
}

Value* PickleObjects::callContainer(std::string_view name, const Value& arguments) {
    const bool hasArgument = !arguments.entries.empty();
    if (name == "collections.OrderedDict" || name == "builtins.dict" || name == "collections.Counter") {
        Value& dict = m_arena.add(Value::Kind::Dict);
        if (hasArgument) { // Python 2 passes [key, value] pairs
            copyEntries(dict, arguments.at(0));
            for (Entry& entry : dict.entries) {
                entry = entry.key != nullptr ? entry : Entry{&entry.value->at(0), &entry.value->at(1)};
            }
        }
        return &dict;
    }
    if (name == "collections.defaultdict" || name == "collections.deque") { // their items follow
        return &m_arena.add(name == "collections.deque" ? Value::Kind::List : Value::Kind::Dict);
    }
    if (name == "builtins.tuple" && hasArgument && isPaddleTensor(arguments.at(0))) {
        return &m_arena.addTensor(*arguments.at(0).at(1).tensor());
    }
    if (name.starts_with("torch.jit._pickle.") && hasArgument &&
        arguments.at(0).isContainer()) { // they only tag a list or dict with its type
        Value& untagged =
            m_arena.add(arguments.at(0).kind == Value::Kind::Dict ? Value::Kind::Dict : Value::Kind::List);
        copyEntries(untagged, arguments.at(0));
        return &untagged;
    }
    if (name == "builtins.set" || name == "builtins.frozenset" || name == "builtins.list" ||
        name == "builtins.tuple" || name == "torch.Size") {
        const bool isTuple = name == "builtins.tuple" || name == "torch.Size";
        Value& list = m_arena.add(isTuple ? Value::Kind::Tuple : Value::Kind::List);
        if (hasArgument) {
            copyEntries(list, arguments.at(0));
        }
        return &list;
    }
    return nullptr;
}

Value* PickleObjects::callBuiltin(std::string_view name, const Value& arguments) {
    const bool hasArgument = !arguments.entries.empty();
    if (name == "_codecs.encode") {
        return &latin1Bytes(arguments.at(0));
    }
    if ((name == "builtins.bytes" || name == "builtins.bytearray") &&
        (!hasArgument || arguments.at(0).kind == Value::Kind::Bytes)) {
        return &m_arena.addBytes(hasArgument ? arguments.at(0).bytes() : ByteRange());
    }
    if (name == "copyreg._reconstructor" && arguments.at(0).kind == Value::Kind::Symbol) {
        return &opaque(arguments.at(0).text(), arguments.at(2)); // (class, base class, the base's contents)
    }
    return nullptr;
}

Value& PickleObjects::opaque(const std::string& className, const Value& arguments) {
    Value& object = m_arena.addText(className, Value::Kind::Object);
    copyEntries(object, arguments);
    return object;
}

/// Protocol 2 has no bytes, so it writes each byte as one character.
Value& PickleObjects::latin1Bytes(const Value& text) {
    const auto [encoded, isNew] = m_encoded.try_emplace(&text);
    if (isNew) {
        std::string bytes;
        for (const unsigned char unit : text.text()) {
            if ((unit & 0xC0U) == 0x80 && !bytes.empty()) {
                bytes.back() =
                    static_cast<char>(static_cast<unsigned char>(bytes.back()) << 6U | (unit & 0x3FU));
            } else {
                bytes += static_cast<char>(unit);
            }
        }
        encoded->second = ByteRange::inMemory(std::move(bytes));
    }
    return m_arena.addBytes(encoded->second);
}

/// A pickle can name one long list many times, so copies count against the same limit as values.
void PickleObjects::copyEntries(Value& target, const Value& source) {
    m_copiedEntries += source.entries.size();
    if (m_copiedEntries > ValueArena::kMaxValues) {
        throw ValueArena::tooManyValues();
    }
    const std::vector<Entry> copied = source.entries; // the two may be one object
    target.entries.insert(target.entries.end(), copied.begin(), copied.end());
}

void PickleObjects::build(Value& object, const Value& state) {
    if (object.kind == Value::Kind::Dict && state.kind == Value::Kind::Dict) {
        object.dictState = &state;
    }
    // Others, such as tensors, have nowhere to keep a state.
    if (object.kind != Value::Kind::Object || buildNumpyArray(object, state, m_arena)) {
        return;
    }
    if (object.text() == "torch.nn.parameter.Parameter" && !state.entries.empty() &&
        state.at(0).kind == Value::Kind::Tensor) {
        object = {.kind = Value::Kind::Tensor, .payload = state.at(0).tensor()};
        return;
    }
    const auto isAttributes = [](const Entry& half) {
        return half.value->kind == Value::Kind::Dict || half.value->kind == Value::Kind::None;
    };
    if (state.kind == Value::Kind::Tuple && state.entries.size() == 2 &&
        std::ranges::all_of(state.entries, isAttributes)) { // __dict__ and __slots__
        copyEntries(object, state.at(0));
        copyEntries(object, state.at(1));
    } else if (state.kind == Value::Kind::Dict) {
        copyEntries(object, state);
    } else if (state.kind != Value::Kind::None) {
        m_arena.insert(object, "state", state);
    }
    m_built.push_back(&object);
}

void PickleObjects::finish() {
    std::ranges::sort(m_built);
    m_built.erase(std::unique(m_built.begin(), m_built.end()), m_built.end());
    for (Value* object : m_built) {
        if (object->kind != Value::Kind::Object) {
            continue;
        }
        if (object->text().starts_with("__torch__.")) { // TorchScript keeps every part as a plain attribute
            object->kind = Value::Kind::Module;
        } else if (object->text().starts_with("omegaconf.")) {
            unwrapConfigNode(*object);
        } else if (object->find("_parameters") != nullptr && object->find("_modules") != nullptr) {
            makeModule(*object);
        }
    }
}

void PickleObjects::makeModule(Value& object) {
    object.kind = Value::Kind::Module;
    Value& unsaved = m_arena.add(Value::Kind::Dict);
    object.unsavedEntries = &unsaved;
    if (const Value* names = object.find("_non_persistent_buffers_set")) {
        copyEntries(unsaved, *names);
        std::ranges::for_each(unsaved.entries, [](Entry& entry) { entry.key = entry.value; });
    }
    for (const Entry& entry : std::exchange(object.entries, {})) {
        if (isModulePartTable(entry)) {
            copyEntries(object, *entry.value);
        } else if (!entry.value->isContainer() ||
                   !entry.value->entries.empty()) { // a module has a dozen empty tables of hooks
            object.entries.push_back(entry);
            unsaved.entries.push_back(entry);
        }
    }
}

/// OmegaConf wraps every dict, list and scalar in a node that also points back at its parent.
void PickleObjects::unwrapConfigNode(Value& node) {
    constexpr std::size_t kLongestCopied = 4096;
    const Value* inner = node.find("_content") != nullptr ? node.find("_content") : node.find("_val");
    const auto* text = inner != nullptr ? std::get_if<std::string>(&inner->payload) : nullptr;
    if (inner != nullptr && inner != &node && (text == nullptr || text->size() <= kLongestCopied)) {
        node = {inner->kind, inner->payload};
        copyEntries(node, *inner);
    }
}

} // namespace loupe
