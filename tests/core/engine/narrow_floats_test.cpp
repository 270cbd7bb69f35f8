#include "core/tensor/narrow_floats.h"
#include "core/tensor/numbers.h"
#include "tests/support/testing.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

namespace loupe::test {

namespace {

at::Tensor widened(DType dtype, const at::Tensor& codes) {
    at::Tensor floats = at::empty(codes.sizes(), at::kFloat);
    widen(dtype, static_cast<const std::byte*>(codes.const_data_ptr()),
          std::span(floats.data_ptr<float>(), floats.numel()));
    return floats;
}

/// The sign of a zero counts, and which NaN it is does not.
std::int64_t countUnequal(const at::Tensor& a, const at::Tensor& b) {
    return a.view(at::kInt)
        .eq(b.view(at::kInt))
        .logical_or(a.isnan().logical_and(b.isnan()))
        .logical_not()
        .sum()
        .item<std::int64_t>();
}

} // namespace

class NarrowFloatsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachEqualsLibTorchs_data() {
        QTest::addColumn<DType>("ours");
        QTest::addColumn<at::ScalarType>("theirs");
        QTest::addRow("float16") << DType::Float16 << at::kHalf;
        QTest::addRow("bfloat16") << DType::BFloat16 << at::kBFloat16;
        QTest::addRow("e4m3fn") << DType::Float8E4M3 << at::kFloat8_e4m3fn;
        QTest::addRow("e5m2") << DType::Float8E5M2 << at::kFloat8_e5m2;
        QTest::addRow("e4m3fnuz") << DType::Float8E4M3Uz << at::kFloat8_e4m3fnuz;
        QTest::addRow("e5m2fnuz") << DType::Float8E5M2Uz << at::kFloat8_e5m2fnuz;
        QTest::addRow("e8m0") << DType::Float8E8M0 << at::kFloat8_e8m0fnu;
    }

    void eachEqualsLibTorchs() {
        QFETCH(const DType, ours);
        QFETCH(const at::ScalarType, theirs);
        const bool isByte = traits(ours).bytes == 1;
        const at::Tensor codes =
            at::arange(isByte ? 1 << 8 : 1 << 16, at::kInt).to(isByte ? at::kByte : at::kShort);
        QCOMPARE(countUnequal(widened(ours, codes), codes.view(theirs).to(at::kFloat)), 0);

        // Every pattern of a float's top 20 bits, which has all ties, and each with the least bit more and
        // less.
        const at::Tensor tops = at::arange(1 << 20, at::kLong).mul(1 << 12);
        at::Tensor numbers = at::cat({tops, tops.add(1), tops.sub(1)}).to(at::kInt).view(at::kFloat);
        if (ours == DType::Float8E4M3) { // older versions overflow to NaN, and newer ones saturate as we do
            numbers = numbers.clamp(-448, 448);
        }
        const at::Tensor doubles = numbers.to(at::kDouble);
        const at::Tensor narrowed = at::empty(numbers.sizes(), codes.options());
        narrow(ours, std::span(doubles.const_data_ptr<double>(), doubles.numel()),
               static_cast<std::byte*>(narrowed.data_ptr()));
        QCOMPARE(countUnequal(widened(ours, narrowed), numbers.to(theirs).to(at::kFloat)), 0);
    }

    void e4m3Saturates() { QCOMPARE(static_cast<float>(FloatE4M3(-1e9F)), -448); }
};

LOUPE_TEST(NarrowFloatsTest);

} // namespace loupe::test

#include "narrow_floats_test.moc"
