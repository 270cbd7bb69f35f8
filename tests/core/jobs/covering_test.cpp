#include "core/jobs/saliency/saliency_job.h"
#include "tests/support/testing.h"

#include <QObject>

using namespace loupe;
using namespace loupe::test;

class CoveringTest : public QObject {
    Q_OBJECT

private slots:
    void aCoverAddsNoMarkToAnInputThatIsNotCentred() {
        const SaliencyResult loaded = prepare(SaliencyRequest{.model = sample("shapes")}, {}, {});
        const FloatArray plain{{1, 3, 96, 96}, std::vector(3UL * 96 * 96, 0.75F)};
        const std::vector<double> chances =
            coverPlaces(*loaded.model, plain, 1, {PixelRect(), {30, 30, {36, 36}}});
        VERIFY_BELOW(std::abs(chances.at(1) - chances.at(0)), 1e-5);
    }
};

LOUPE_TEST(CoveringTest);
#include "covering_test.moc"
