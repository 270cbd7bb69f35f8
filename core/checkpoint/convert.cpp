#include "core/checkpoint/convert.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/saving.h"
#include "core/tensor/copy_tree.h"
#include "core/tensor/derived.h"

#include <fmt/format.h>

#include <atomic>
#include <map>

namespace loupe {
namespace {

class Converter {
public:
    Converter(const ConvertOptions& options, std::string outerPrefix)
        : m_options(options), m_filter(options.select), m_outerPrefix(std::move(outerPrefix)) {}

    TensorPart converted(const NamedTensor& named) {
        const auto& [name, tensor] = named;
        if (!m_filter.matches(m_outerPrefix + name) && !m_filter.matches(name.substr(name.rfind('/') + 1))) {
            return nullptr;
        }
        ++m_kept;
        m_dequantized +=
            std::holds_alternative<Computed>(tensor->encoding) && !tensor->storedType.empty() ? 1 : 0;
        if (!m_options.dtype || traits(tensor->dtype).kind != DTypeKind::Float ||
            std::holds_alternative<NoValues>(tensor->encoding)) {
            return tensor;
        }
        return castTo(*m_options.dtype, tensor, m_overflows);
    }

    std::string stripped(const std::string& name) {
        const std::string& prefix = m_options.stripPrefix;
        const std::string_view inner =
            std::string_view(prefix).substr(prefix.starts_with(m_outerPrefix) ? m_outerPrefix.size() : 0);
        if (prefix.empty() || !name.starts_with(inner)) {
            return name;
        }
        ++m_strippedCount;
        // "module" means "module.".
        const bool leavesSeparator =
            !inner.empty() && name.find_first_of("./", inner.size() - 1) == inner.size();
        return name.substr(inner.size() + (leavesSeparator ? 1 : 0));
    }

    void refuseEmptySelection() const {
        if (m_kept == 0) {
            throw m_options.select.empty() ? Error("it holds no tensors", "Inspect it to see what it holds.")
                                           : Error("no tensor's name matches " + inQuotes(m_options.select),
                                                   "Inspect it to see their names.");
        }
    }

    void addWarnings(std::vector<std::string>& warnings) const {
        if (!m_options.stripPrefix.empty() && m_strippedCount == 0) {
            warnings.push_back(
                fmt::format("No name begins with {}, so none was changed.", inQuotes(m_options.stripPrefix)));
        }
        if (m_dequantized > 0) {
            warnings.push_back(fmt::format("Only GGUF has block types, so {} dequantized.",
                                           formatCount(m_dequantized, "tensor was", "tensors were")));
        }
        if (*m_overflows > 0) {
            warnings.push_back(fmt::format("{} too large for {}, and no longer finite.",
                                           formatCount(*m_overflows, "value was", "values were"),
                                           traits(*m_options.dtype).name));
        }
    }

private:
    const ConvertOptions& m_options;
    NameFilter m_filter;
    std::string m_outerPrefix;
    std::int64_t m_kept = 0;
    std::int64_t m_strippedCount = 0;
    std::int64_t m_dequantized = 0;
    std::shared_ptr<std::atomic<std::int64_t>> m_overflows = std::make_shared<std::atomic<std::int64_t>>(0);
};

} // namespace

Written convertCheckpoint(const Checkpoint& checkpoint, const Path& output, const ConvertOptions& options,
                          const Progress& progress) {
    Written written;
    ValueArena arena;
    const StateDict weights =
        options.weightsOnly ? requireStateDict(checkpoint, written.warnings) : StateDict();
    const Value* source = checkpoint.root;
    if (options.weightsOnly) {
        source = &dictOf(weights.tensors, arena);
    } else if (contains(options.stripPrefix,
                        "/")) { // such a prefix reaches across containers, so they cannot stay
        source = &dictOf(checkpoint.tensors, arena);
    }
    Converter converter(options, weights.prefix);
    const Value* root = blaming(checkpoint.path, [&] {
        const Value& copy =
            plainCopy(*source, arena,
                      {.tensor = [&](const NamedTensor& named) { return converter.converted(named); },
                       .key = [&](const std::string& key) { return converter.stripped(key); },
                       .tensorsOnly = !options.select.empty()});
        converter.refuseEmptySelection();
        return &copy;
    });
    saveTree(*root, {&checkpoint, 1}, output, progress, written);
    converter.addWarnings(written.warnings);
    return written;
}

DType parseFloatType(std::string_view name) {
    const std::map<std::string, std::string> shortNames{
        {"half", "float16"},  {"fp16", "float16"}, {"f16", "float16"}, {"bf16", "bfloat16"},
        {"float", "float32"}, {"fp32", "float32"}, {"f32", "float32"}, {"double", "float64"},
        {"fp64", "float64"},  {"f64", "float64"}};
    const std::string lower = lowerCase(split(trimmed(name), ".").back());
    const auto dtype =
        findDType(&DTypeTraits::name, shortNames.contains(lower) ? shortNames.at(lower) : lower);
    if (!dtype || traits(*dtype).kind != DTypeKind::Float) {
        throw Error(inQuotes(name) + " is not a floating-point type",
                    "Use float32, float16, bfloat16, float64 or a float8 type.");
    }
    return *dtype;
}

} // namespace loupe
