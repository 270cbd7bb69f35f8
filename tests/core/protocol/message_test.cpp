#include "core/protocol/child_process.h"
#include "core/protocol/message.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"
#include "tests/support/testing.h"

#include <poll.h>
#include <unistd.h>

#include <cmath>
#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

std::vector<Message> readInPieces(std::string_view stream, const std::function<std::size_t()>& nextSize) {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) {
        return {};
    }
    const Descriptor reading(ends[0]);
    const Descriptor writing(ends[1]);
    MessageReader reader;
    std::vector<Message> messages;
    while (!stream.empty()) {
        stream.remove_prefix(::write(writing.number(), stream.data(), std::min(nextSize(), stream.size())));
        for (pollfd unread{reading.number(), POLLIN}; ::poll(&unread, 1, 0) > 0;) {
            reader.readFrom(reading.number());
            if (std::optional<Message> message = reader.take()) {
                messages.push_back(std::move(*message));
            }
        }
    }
    return messages;
}

Message throughStream(const Message& message) {
    return readInPieces(encodeMessage(message), [] { return 7; }).at(0);
}

} // namespace

class MessageTest : public QObject {
    Q_OBJECT

private slots:
    void valuesComeThroughBitForBit() {
        using Values = std::tuple<double, double, std::string, Path, std::optional<std::int64_t>,
                                  std::optional<std::int64_t>, std::map<std::string, Shape>>;
        const Values sent{NAN,       -INFINITY,    std::string("a\0\xFF", 3), "\xE9t\xE9.pt",
                          INT64_MIN, std::nullopt, {{"x", {}}, {"y", {2, 3}}}};
        Values received = unpacked<Values>(throughStream({.body = packed(sent)}).body);
        QVERIFY(std::isnan(std::get<0>(received)));
        Values expected = sent;
        std::get<0>(expected) = std::get<0>(received) = 0;
        QVERIFY(received == expected);
    }

    void anErrorKeepsItsKindAndItsWords() {
        const Error sent = Error("no head", "Name it.", "a.pt").withSnippet("x = 1").mendedBy("--assume");
        const Error received = unpackedError(throughStream({.body = packedError(sent)}).body);
        QCOMPARE(received.what(), "a.pt: no head. Name it.");
        QCOMPARE(received.snippet(), "x = 1");
        QCOMPARE(received.kind(), Error::Kind::NeedsOption);
        QCOMPARE(received.option(), "--assume");
    }

    void aTensorKeepsItsType() {
        const std::vector<std::int64_t> values{1, -2, (1LL << 53) + 1, 4, 5, 6};
        const auto received = unpacked<NamedTensor>(
            throughStream({.body = packed(NamedTensor{"ids", tensorOf(DType::Int64, {2, 3}, values)})}).body);
        QCOMPARE(received.tensor->shape, (Shape{2, 3}));
        QCOMPARE(readElementText(*received.tensor, {0, 2}), "9007199254740993");
    }

    void messagesAreFoundHoweverTheStreamIsCut() {
        std::mt19937 random(1);
        std::vector<std::vector<float>> sent(200);
        std::string stream;
        for (std::size_t call = 0; call < sent.size(); ++call) {
            sent[call].resize(random() % 50);
            std::ranges::generate(sent[call], [&] { return static_cast<float>(random()); });
            stream += encodeMessage({.kind = Message::Kind::Part, .call = call, .body = packed(sent[call])});
        }
        const std::vector<Message> received = readInPieces(stream, [&] { return 1 + (random() % 300); });
        QCOMPARE(received.size(), sent.size());
        for (std::size_t call = 0; call < sent.size(); ++call) {
            QCOMPARE(received[call].call, call);
            QCOMPARE(unpacked<std::vector<float>>(received[call].body), sent[call]);
        }
    }
};

LOUPE_TEST(MessageTest);
#include "message_test.moc"
