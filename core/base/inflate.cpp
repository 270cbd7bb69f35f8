#include "core/base/inflate.h"

#include "core/base/error.h"

#include <zlib.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

namespace loupe {
namespace {

constexpr std::uint64_t kMaxDeflateRatio = 1032;
constexpr std::size_t kInflateBlock = 8 << 10;

class Inflater {
public:
    explicit Inflater(ByteRange compressed) : m_unread(std::move(compressed)) {
        if (inflateInit2(&m_stream, -MAX_WBITS) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~Inflater() { inflateEnd(&m_stream); }
    Inflater(const Inflater& other) : m_unread(other.m_unread), m_input(other.m_input) {
        if (inflateCopy(&m_stream, const_cast<z_stream*>(&other.m_stream)) != Z_OK) {
            throw std::bad_alloc();
        }
        m_stream.next_in = reinterpret_cast<Bytef*>(m_input.data()) + (m_input.size() - m_stream.avail_in);
    }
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
        std::unique_ptr<Inflater> inflater = takeNearest(offset);
        auto* next = static_cast<char*>(out);
        std::string skipped;
        const std::uint64_t spacing = std::max<std::uint64_t>(4 << 20, m_size / 1024);
        while (inflater->position() < offset + count) {
            const std::uint64_t at = inflater->position();
            const std::uint64_t length =
                std::min((at < offset ? offset : offset + count) - at, spacing - at % spacing);
            skipped.resize(at < offset ? length : 0);
            inflater->produce(at < offset ? skipped.data() : next + (at - offset), length);
            if (inflater->position() % spacing == 0) {
                const std::scoped_lock lock(m_mutex);
                m_marks.try_emplace(inflater->position(), *inflater);
            }
        }
        // The next read usually goes on from here. Few are kept, and none for a header, as a file may have
        // many members.
        if (const std::scoped_lock lock(m_mutex);
            inflater->position() < m_size && inflater->position() > kInflateBlock) {
            m_paused.insert(m_paused.begin(), std::move(inflater));
            m_paused.resize(std::min(m_paused.size(), kMostPaused));
        }
    }

private:
    static constexpr std::size_t kMostPaused = 8;

    std::unique_ptr<Inflater> takeNearest(std::uint64_t offset) const {
        const std::scoped_lock lock(m_mutex);
        const auto after = m_marks.upper_bound(offset);
        const std::uint64_t marked = after == m_marks.begin() ? 0 : std::prev(after)->first;
        const auto paused = std::ranges::find_if(m_paused, [&](const auto& each) {
            return each->position() >= marked && each->position() <= offset;
        });
        if (paused != m_paused.end()) {
            std::unique_ptr<Inflater> taken = std::move(*paused);
            m_paused.erase(paused);
            return taken;
        }
        return marked == 0 ? std::make_unique<Inflater>(m_compressed)
                           : std::make_unique<Inflater>(std::prev(after)->second);
    }

    ByteRange m_compressed;
    std::uint64_t m_size;
    mutable std::mutex m_mutex;
    mutable std::map<std::uint64_t, Inflater> m_marks;
    mutable std::vector<std::unique_ptr<Inflater>> m_paused;
};

} // namespace

ByteRange inflated(const ByteRange& compressed, std::uint64_t size) {
    if (size / kMaxDeflateRatio > compressed.size()) {
        throw damagedFile("a compressed part states a size that its bytes cannot hold");
    }
    return ByteRange(std::make_shared<InflatedSource>(compressed, size));
}

} // namespace loupe
