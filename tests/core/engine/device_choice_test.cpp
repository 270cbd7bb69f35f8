#include "core/engine/attribution/device_choice.h"
#include "tests/support/shape_folders.h"

#include <QObject>

namespace loupe::test {

/// Another model on the CPU stands in for the one on a GPU, and a note among its warnings shows that it was
/// taken.
class DeviceChoiceTest : public QObject {
    Q_OBJECT

    static std::string warningsAfterChoice(std::optional<std::int64_t> runs, const Path& onGpu) {
        const auto loadOnGpu = [&] {
            VisionModel model = loadVisionModel(onGpu, {.device = Device::Cpu});
            model.facts.warnings = {"taken"};
            return model;
        };
        const auto warnings =
            onBetterDevice(loadVisionModel(sample("shapes"), {.device = Device::Cpu}), runs, loadOnGpu)
                .facts.warnings;
        return warnings.empty() ? "none" : warnings.back();
    }

private Q_SLOTS:
    void autoTakesAGpuOnlyIfItPaysAndAgrees() {
        const Scratch scratch;
        QCOMPARE(warningsAfterChoice(1'000'000, sample("shapes")), "taken");
        QCOMPARE(warningsAfterChoice(std::nullopt, sample("shapes")), "taken");
        QCOMPARE(warningsAfterChoice(3, sample("shapes")), "none");
        VERIFY_CONTAINS(warningsAfterChoice(1'000'000, writeBiasedShapesModel(scratch, 0)),
                        "the GPU gives other scores");
        VERIFY_CONTAINS(warningsAfterChoice(1'000'000, scratch / "absent"), "a test on the GPU failed");
    }

    void aDivergedModelIsNotBlamedOnTheGpu() {
        const auto load = [] {
            return loadVisionModel(fixture("networks/nan.pth"), {.device = Device::Cpu});
        };
        QCOMPARE(onBetterDevice(load(), std::nullopt, load).facts.warnings, load().facts.warnings);
    }
};

LOUPE_TEST(DeviceChoiceTest);

} // namespace loupe::test

#include "device_choice_test.moc"
