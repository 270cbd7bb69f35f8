#include "core/base/assumptions.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

class AssumptionsTest : public QObject {
    Q_OBJECT

private slots:
    void theUserOutranksTheGuess() {
        Assumptions assumptions(Overrides{{"pool", " MAX "}});
        QCOMPARE(qt(assumptions.pick("pool", guessed("avg", "usual"), {"avg", "max"})), "max");
        QCOMPARE(assumptions.pickInteger("stride", guessed("2", "usual"), 1, 4), 2);
        QCOMPARE(assumptions.all().at(0).source, Source::User);
        QCOMPARE(assumptions.all().at(1).source, Source::Guess);
    }

    void noOverrideIsIgnored() {
        Assumptions assumptions({{"stride", "9"}, {"strid", "1"}});
        VERIFY_FAILS(assumptions.pickInteger("stride", guessed("2", "usual"), 1, 4), "from 1 to 4");
        VERIFY_FAILS(assumptions.refuseUnusedOverrides(), "nothing named \"strid\"");
    }
};

LOUPE_TEST(AssumptionsTest);
#include "assumptions_test.moc"
