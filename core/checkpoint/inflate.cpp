#include "core/checkpoint/inflate.h"

#include "core/base/error.h"

#include <zlib.h>

#include <algorithm>
#include <mutex>

namespace loupe {
namespace {

constexpr std::uint64_t kMaxDeflateRatio = 1032;
constexpr std::size_t kInflateBlock = 64 << 10;

class Inflater {
public:
    explicit Inflater(ByteRange compressed) : m_unread(std::move(compressed)) {
        if (inflateInit2(&m_stream, -MAX_WBITS) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~Inflater() { inflateEnd(&m_stream); }
    Inflater(const Inflater&) = delete;
    Inflater& operator=(const Inflater&) = delete;

    std::uint64_t position() const { return m_stream.total_out; }

    void produce(void* out, std::size_t count) {
        m_stream.next_out = static_cast<Bytef*>(out);
        for (const std::uint64_t end = position() + count; position() < end;) {
            if (m_stream.avail_in == 0) {
                m_input = m_unread.head(kInflateBlock);
                m_unread = m_unread.from(m_input.size());
                m_stream.next_in = reinterpret_cast<Bytef*>(m_input.data());
                m_stream.avail_in = m_input.size();
            }
            m_stream.avail_out = std::min<std::uint64_t>(end - position(), INT32_MAX);
            const int status = inflate(&m_stream, Z_NO_FLUSH);
            if (status != Z_OK && (status != Z_STREAM_END || position() < end)) {
                throw damagedFile("a compressed part does not inflate to its stated size");
            }
        }
    }

private:
    ByteRange m_unread;
    std::string m_input;
    z_stream m_stream{};
};

class InflatedSource final : public ByteSource {
public:
    InflatedSource(ByteRange compressed, std::uint64_t size)
        : m_compressed(std::move(compressed)), m_size(size) {}

    std::uint64_t size() const override { return m_size; }

    void read(std::uint64_t offset, void* out, std::size_t count) const override {
        const std::scoped_lock lock(m_mutex);
        // Taken out, so that neither a failed nor a finished stream is kept.
        std::unique_ptr<Inflater> inflater = std::move(m_inflater);
        if (!inflater || inflater->position() > offset) {
            inflater = std::make_unique<Inflater>(m_compressed);
        }
        for (std::string skipped; inflater->position() < offset;) {
            skipped.resize(std::min<std::uint64_t>(kInflateBlock, offset - inflater->position()));
            inflater->produce(skipped.data(), skipped.size());
        }
        inflater->produce(out, count);
        if (inflater->position() < m_size) {
            m_inflater = std::move(inflater);
        }
    }

private:
    ByteRange m_compressed;
    std::uint64_t m_size;
    mutable std::mutex m_mutex;
    mutable std::unique_ptr<Inflater> m_inflater;
};

} // namespace

ByteRange inflated(const ByteRange& compressed, std::uint64_t size) {
    if (size / kMaxDeflateRatio > compressed.size()) {
        throw damagedFile("a compressed part states a size that its bytes cannot hold");
    }
    return ByteRange(std::make_shared<InflatedSource>(compressed, size));
}

} // namespace loupe
