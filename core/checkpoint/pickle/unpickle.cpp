#include "core/checkpoint/pickle/unpickle.h"

#include "core/base/text.h"
#include "core/checkpoint/pickle/literals.h"
#include "core/checkpoint/pickle/objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace loupe {
namespace {

// Most opcodes add a value and so meet that limit first. This one stops those that do not.
constexpr std::uint64_t kMaxOpcodes = 4 * ValueArena::kMaxValues;

class PickleMachine {
public:
    PickleMachine(ByteReader& reader, ValueArena& arena, const PickleHooks& hooks)
        : m_reader(reader), m_arena(arena), m_objects(arena), m_hooks(hooks) {}

    const Value& run(const Progress& progress) {
        for (std::uint64_t count = 0; count < kMaxOpcodes; ++count) {
            progress.throwIfCancelled();
            const auto opcode = m_reader.read<Opcode>();
            if (opcode == Opcode::Stop) {
                m_objects.finish();
                return pop();
            }
            if (Value* literal = readPickleLiteral(opcode, m_reader, m_arena)) {
                push(*literal);
            } else if (!runContainer(opcode) && !runMemo(opcode) && !runObject(opcode) && !runStack(opcode)) {
                throw damagedFile(fmt::format("its pickle has the unknown opcode 0x{:02x} at byte {}",
                                              static_cast<int>(opcode), m_reader.position() - 1));
            }
        }
        throw Error(fmt::format("its pickle is longer than the limit of {} steps", formatCount(kMaxOpcodes)),
                    "Save long lists as tensors, or save the weights alone.");
    }

private:
    bool runContainer(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case EmptyList:
        case EmptySet:
            return push(collect(Value::Kind::List, 0));
        case EmptyTuple:
            return push(collect(Value::Kind::Tuple, 0));
        case EmptyDict:
            return push(collect(Value::Kind::Dict, 0));
        case Tuple1:
        case Tuple2:
        case Tuple3:
            return push(collect(Value::Kind::Tuple, 1 + static_cast<int>(opcode) - static_cast<int>(Tuple1)));
        case Tuple:
            return push(collect(Value::Kind::Tuple, sinceMark()));
        case List:
        case FrozenSet:
            return push(collect(Value::Kind::List, sinceMark()));
        case Dict: {
            Value& dict = m_arena.add(Value::Kind::Dict);
            moveInto(dict, sinceMark(), true);
            return push(dict);
        }
        case Append:
            return extendBelow(1, false);
        case Appends:
        case AddItems:
            return extendBelow(sinceMark(), false);
        case SetItem:
            return extendBelow(2, true);
        case SetItems:
            return extendBelow(sinceMark(), true);
        default:
            return false;
        }
    }

    bool runMemo(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case Memoize:
            return remember(std::ssize(m_memo));
        case BinPut:
            return remember(m_reader.read<std::uint8_t>());
        case LongBinPut:
            return remember(m_reader.read<std::uint32_t>());
        case Put:
            return remember(parseInteger(readPickleLine(m_reader)).value_or(-1));
        case BinGet:
            return recall(m_reader.read<std::uint8_t>());
        case LongBinGet:
            return recall(m_reader.read<std::uint32_t>());
        case Get:
            return recall(parseInteger(readPickleLine(m_reader)).value_or(-1));
        default:
            return false;
        }
    }

    bool runObject(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case Global:
            return push(readSymbol());
        case StackGlobal: {
            const Value& name = pop();
            return push(m_objects.symbol(pop().text(), name.text()));
        }
        case NewObjEx:
        case NewObj:
        case Reduce: {
            const Value* keywords = opcode == NewObjEx ? &pop() : nullptr;
            const Value& arguments = pop();
            const Value& callable = pop();
            if (m_hooks.loadStorage && callable.kind == Value::Kind::Symbol &&
                callable.text() == "torch.storage._load_from_bytes") {
                return push(m_arena.addTensor(*m_hooks.loadStorage(arguments.at(0)).tensor()));
            }
            Value& object = m_objects.call(callable, arguments);
            if (keywords != nullptr) {
                m_objects.build(object, *keywords);
            }
            return push(object);
        }
        case Inst: {
            const Value& symbol = readSymbol();
            return push(m_objects.call(symbol, collect(Value::Kind::Tuple, sinceMark())));
        }
        case Obj: {
            const Value& arguments = collect(Value::Kind::Tuple, sinceMark() - 1);
            return push(m_objects.call(pop(), arguments));
        }
        case Build: {
            const Value& state = pop();
            m_objects.build(below(0), state);
            if (m_hooks.afterBuild) {
                m_hooks.afterBuild(below(0));
            }
            return true;
        }
        case PersId:
        case BinPersId:
            if (!m_hooks.loadPersistent) {
                throw keptElsewhere();
            }
            return push(
                m_hooks.loadPersistent(opcode == PersId ? m_arena.addText(readPickleLine(m_reader)) : pop()));
        default:
            return false;
        }
    }

    bool runStack(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case Mark:
            m_marks.push_back(m_stack.size());
            return true;
        case Pop:
            pop();
            return true;
        case PopMark:
            collect(Value::Kind::Tuple, sinceMark());
            return true;
        case Dup:
            return push(below(0));
        case Proto:
        case Frame:
            m_reader.take(opcode == Proto ? 1 : 8);
            return true;
        case NextBuffer:
            throw keptElsewhere();
        default:
            return opcode == ReadOnlyBuffer;
        }
    }

    static Error keptElsewhere() {
        return Error("this pickle refers to data that is kept outside it, as the data.pkl of an unpacked .pt "
                     "file does",
                     "Open the whole archive, or save it again with torch.save.");
    }

    static Error unbalanced() { return damagedFile("its pickle uses a value that it has not made"); }

    bool push(Value& value) {
        m_stack.push_back(&value);
        return true;
    }

    Value& below(std::size_t count) const {
        if (count >= m_stack.size()) {
            throw unbalanced();
        }
        return *m_stack[m_stack.size() - 1 - count];
    }

    Value& pop() {
        Value& top = below(0);
        m_stack.pop_back();
        return top;
    }

    /// Removes the last mark, and counts the values above it.
    std::size_t sinceMark() {
        if (m_marks.empty() || m_marks.back() > m_stack.size()) {
            throw unbalanced();
        }
        const std::size_t count = m_stack.size() - m_marks.back();
        m_marks.pop_back();
        return count;
    }

    void moveInto(Value& container, std::size_t count, bool keyed) {
        if (count > m_stack.size() || (keyed && count % 2 != 0) || !container.isContainer()) {
            throw unbalanced();
        }
        for (std::size_t at = m_stack.size() - count; at < m_stack.size(); ++at) {
            const Value* key = keyed ? m_stack[at++] : nullptr;
            container.entries.push_back({key, m_stack[at]});
        }
        m_stack.resize(m_stack.size() - count);
    }

    Value& collect(Value::Kind kind, std::size_t count) {
        Value& container = m_arena.add(kind);
        container.entries.reserve(std::min(count, m_stack.size()));
        moveInto(container, count, false);
        return container;
    }

    bool extendBelow(std::size_t count, bool keyed) {
        moveInto(below(count), count, keyed);
        return true;
    }

    bool remember(std::int64_t index) {
        m_memo[index] = &below(0);
        return true;
    }

    bool recall(std::int64_t index) {
        const auto found = m_memo.find(index);
        if (found == m_memo.end()) {
            throw unbalanced();
        }
        return push(*found->second);
    }

    Value& readSymbol() {
        const std::string module = readPickleLine(m_reader);
        return m_objects.symbol(module, readPickleLine(m_reader));
    }

    ByteReader& m_reader;
    ValueArena& m_arena;
    PickleObjects m_objects;
    const PickleHooks& m_hooks;
    std::vector<Value*> m_stack;
    std::vector<std::size_t> m_marks;
    std::unordered_map<std::int64_t, Value*> m_memo;
};

} // namespace

const Value& unpickle(ByteReader& reader, ValueArena& arena, const Progress& progress,
                      const PickleHooks& hooks) {
    return PickleMachine(reader, arena, hooks).run(progress);
}

} // namespace loupe
