#include "core/engine/architectures/vision/classifier.h"
#include "core/saliency/setup/model_config.h"
#include "tests/support/testing.h"

namespace loupe::test {

namespace {

Classifier classifierOf(const Checkpoint& checkpoint, const Overrides& overrides = {}) {
    Assumptions assumptions(overrides);
    return buildClassifier(checkpoint, {}, {Device::Cpu}, assumptions, {});
}

} // namespace

class RecognitionTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void shapesGiveDepthGroupsAndClasses() {
        const Classifier classifier = classifierOf(openCheckpoint(fixture("resnets/resnext.pth")));
        QCOMPARE(qt(classifier.architecture), "ResNeXt-17"); // five blocks of three, the stem and the head
        QCOMPARE(classifier.outputs, 11);
    }

    void otherWeightsAreAnUnknownArchitecture() {
        VERIFY_FAILS(classifierOf(openCheckpoint(fixture("checkpoints/views.pt"))), "unknown architecture");
    }

    void anUnknownModelComesWithTheLinesThatExportIt() {
        try {
            classifierOf(openCheckpoint(fixture("checkpoints/resumable.pt")));
            QFAIL("it was recognised");
        } catch (const Error& error) {
            VERIFY_CONTAINS(error.snippet(), "resumable.pt\", map_location=\"cpu\"");
            VERIFY_CONTAINS(
                error.snippet(),
                "{key.removeprefix(\"module.\"): value for key, value in saved[\"model\"].items()}");
            VERIFY_CONTAINS(error.snippet(), "torch.export.save(");
        }
    }

    void noTensorCanGoMissingUnnoticed() {
        const Checkpoint whole = openCheckpoint(fixture("resnets/basic.pth"));
        for (const auto* name : {"conv1.weight", "bn1.running_var", "layer2.0.conv2.weight",
                                 "layer3.0.downsample.0.weight", "layer3.0.conv1.weight", "fc.weight"}) {
            Checkpoint lacking = whole;
            QCOMPARE(
                std::erase_if(lacking.tensors, [&](const NamedTensor& named) { return named.name == name; }),
                1);
            VERIFY_FAILS(classifierOf(lacking), "unknown architecture");
        }
    }

    void aLayerThatWouldBeLeftOutIsRefused() {
        Checkpoint checkpoint = openCheckpoint(fixture("resnets/basic.pth"));
        checkpoint.tensors.push_back({"layer1.0.attention.weight", checkpoint.tensors.front().tensor});
        VERIFY_FAILS(classifierOf(checkpoint), "layer1.0.attention.weight");
        QCOMPARE(classifierOf(checkpoint, {{"unused-weights", "ignore"}}).outputs, 5);
    }

    void cudaIsRefusedWhereThereIsNone() {
        if (cudaAvailable()) {
            QSKIP("this machine has a GPU");
        }
        QCOMPARE(resolveDevice(Device::Auto), Device::Cpu);
        VERIFY_FAILS(resolveDevice(Device::Cuda), "--device cpu");
    }
};

LOUPE_TEST(RecognitionTest);

} // namespace loupe::test

#include "recognition_test.moc"
