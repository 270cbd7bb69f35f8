#include "core/tensor/walk.h"
#include "tests/support/testing.h"

#include <utility>

using namespace loupe;
using namespace loupe::test;

class ValueTest : public QObject {
    Q_OBJECT

private slots:
    void cyclesEndAndSharedTensorsKeepEveryName() {
        ValueArena arena;
        Value& root = arena.add(Value::Kind::Dict);
        Value& list = arena.add(Value::Kind::List);
        const Value& tensor =
            arena.addTensor(StoredTensor::dense(DType::UInt8, {1}, ByteRange::inMemory("x")));
        list.entries = {{nullptr, &root}, {nullptr, &tensor}};
        arena.insert(root, "list", list);
        arena.insert(root, "again", list);
        arena.insert(root, "tied", tensor);

        QStringList names;
        for (const NamedTensor& named : listTensors(root)) {
            names << qt(named.name);
        }
        QCOMPARE(names, QStringList({"list/1", "again/1", "tied"}));
    }

    void deepNestingIsRefused() {
        ValueArena arena;
        const Value* inner = &arena.addInteger(0);
        for (int depth = 0; depth <= kMaxNesting; ++depth) {
            Value& outer = arena.add(Value::Kind::List);
            outer.entries = {{nullptr, std::exchange(inner, &outer)}};
        }
        VERIFY_FAILS(listTensors(*inner), "nest deeper");
    }

    void scalarsPrintAsInPython() {
        ValueArena arena;
        Value& pair = arena.add(Value::Kind::Tuple);
        pair.entries = {{nullptr, &arena.addReal(1)}, {nullptr, &arena.addBool(true)}};
        QCOMPARE(qt(describe(pair)), "(1.0, True)");
        VERIFY_FAILS(pair.integer(), "where an integer should be");
    }
};

LOUPE_TEST(ValueTest);
#include "value_test.moc"
