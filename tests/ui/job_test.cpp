#include "tests/support/testing.h"
#include "ui/shell/job_runner.h"

#include <QSemaphore>

using namespace loupe;
using namespace loupe::test;

class JobTest : public QObject {
    Q_OBJECT

private slots:
    void aNewerRequestDropsTheOlderResult() {
        JobRunner runner;
        Job job(runner, {});
        QSemaphore finished;
        QList<int> delivered;
        const auto deliver = [&](int result) { delivered << result; };
        job.start(
            [&](const Progress&) {
                finished.release();
                return 1;
            },
            deliver);
        finished.acquire();
        job.start([](const Progress&) { return 2; }, deliver);
        QTRY_VERIFY(!runner.isBusy());
        QCOMPARE(delivered, QList<int>{2});
    }

    void aDestroyedJobDeliversNothing() {
        bool delivered = false;
        {
            JobRunner runner;
            Job(runner, {}).start([](const Progress&) { return 1; }, [&](int) { delivered = true; });
            QTest::qWait(30);
            QVERIFY(!runner.isBusy());
        }
        QVERIFY(!delivered);
    }

    void anyExceptionBecomesAnError() {
        JobRunner runner;
        std::string failure;
        Job job(runner, {.failed = [&](const Error& error) { failure = error.cause(); }});
        job.start([](const Progress&) -> int { throw std::bad_alloc(); }, [](int) {});
        QTRY_VERIFY(!runner.isBusy());
        VERIFY_CONTAINS(failure, "not enough memory");
    }
};

LOUPE_TEST(JobTest);
#include "job_test.moc"
