#include "core/checkpoint/convert.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/quantised/quantisation.h"
#include "core/checkpoint/saving.h"
#include "core/tensor/copy_tree.h"
#include "core/tensor/derived.h"

#include <fmt/format.h>

#include <atomic>
#include <map>

namespace loupe {
namespace {

bool isSelected(const NameFilter& filter, const std::string& name) {
    return filter.matches(name) || filter.matches(name.substr(name.rfind('/') + 1));
}

std::vector<NamedTensor> selectedTensors(const Checkpoint& checkpoint, const std::string& pattern) {
    const NameFilter filter(pattern);
    std::vector<NamedTensor> selected;
    std::ranges::copy_if(checkpoint.tensors, std::back_inserter(selected),
                         [&](const NamedTensor& named) { return isSelected(filter, named.name); });
    if (selected.empty()) {
        throw Error(pattern.empty() ? "it holds no tensors" : "no tensor's name matches " + inQuotes(pattern),
                    "Inspect it to see what it holds.", checkpoint.path);
    }
    return selected;
}

/// Names the first object, and the first module, that no output can keep as it is.
void noteObjects(const Value& source, std::vector<std::string>& warnings) {
    std::map<Value::Kind, std::string> examples;
    walk(source, [&](const Visit& visit) {
        const Value& value = visit.value;
        if (value.kind == Value::Kind::Object || value.kind == Value::Kind::Module) {
            examples.try_emplace(value.kind, visit.path.empty() ? printable(value.text())
                                                                : fmt::format("{} ({})", inQuotes(visit.path),
                                                                              printable(value.text())));
        }
        return value.kind != Value::Kind::Module;
    });
    for (const auto& [kind, example] : examples) {
        warnings.push_back(kind == Value::Kind::Module
                               ? fmt::format("Modules such as {} are written as their state dicts, without "
                                             "their classes and attributes.",
                                             example)
                               : fmt::format("Objects such as {} are written as plain dicts or tuples, so "
                                             "that the file loads without their classes.",
                                             example));
    }
}

class Converter {
public:
    Converter(const ConvertOptions& options, std::string outerPrefix)
        : m_options(options), m_filter(options.select), m_outerPrefix(std::move(outerPrefix)) {}

    SharedTensor converted(const NamedTensor& named) {
        const auto& [name, tensor] = named;
        if (!isSelected(m_filter, m_outerPrefix + name)) {
            return nullptr;
        }
        m_dequantized += std::holds_alternative<Computed>(tensor->encoding) && !tensor->storedType.empty() &&
                                 tensor->quantisation.empty()
                             ? 1
                             : 0;
        if (m_options.dtype && tensor->holdsCodes) {
            throw Error(
                fmt::format("{} holds quantised codes ({}), which cannot be cast as if they were weights",
                            inQuotes(name), tensor->quantisation),
                "Leave out --dtype, or dequantise the model with the library that wrote it.");
        }
        if (!m_options.dtype || tensor->storedType == traits(*m_options.dtype).name ||
            traits(tensor->dtype).kind != DTypeKind::Float ||
            std::holds_alternative<NoValues>(tensor->encoding)) {
            return tensor;
        }
        m_narrowsOptimizer = m_narrowsOptimizer ||
                             (traits(*m_options.dtype).bytes < std::min(traits(tensor->dtype).bytes, 4) &&
                              isTrainingState(m_outerPrefix + name));
        SharedTensor cast = castTo(*m_options.dtype, tensor, m_overflows);
        m_expanded += cast != tensor && (!tensor->parts().empty() || !tensor->quantisation.empty()) ? 1 : 0;
        return cast;
    }

    std::string stripped(const std::string& name) {
        const std::string& prefix = m_options.stripPrefix;
        const std::string_view inner =
            std::string_view(prefix).substr(prefix.starts_with(m_outerPrefix) ? m_outerPrefix.size() : 0);
        // "module" means "module.", and so leaves "modules" alone.
        const bool cutsWord = !inner.empty() && !contains("./_-", inner.substr(inner.size() - 1)) &&
                              name.find_first_of("./", inner.size()) != inner.size();
        if (prefix.empty() || !name.starts_with(inner) || cutsWord) {
            return name;
        }
        ++m_strippedCount;
        const bool leavesSeparator =
            !inner.empty() && name.find_first_of("./", inner.size() - 1) == inner.size();
        return name.substr(inner.size() + (leavesSeparator ? 1 : 0));
    }

    void addWarnings(std::vector<std::string>& warnings) const {
        if (!m_options.stripPrefix.empty() && m_strippedCount == 0) {
            warnings.push_back(
                fmt::format("No name begins with {}, so none was changed.", inQuotes(m_options.stripPrefix)));
        }
        if (m_narrowsOptimizer) {
            warnings.emplace_back("The optimizer's state was cast too. Its small moments may now be zero, so "
                                  "do not resume training from this file.");
        }
        if (m_dequantized > 0) {
            warnings.push_back(fmt::format("Only GGUF has block types, so {} dequantized.",
                                           formatCount(m_dequantized, "tensor was", "tensors were")));
        }
        if (m_expanded > 0) {
            warnings.push_back(fmt::format("The cast stores {} dense and dequantized.",
                                           formatCount(m_expanded, "sparse or quantized tensor")));
        }
        if (*m_overflows > 0) {
            warnings.push_back(fmt::format(
                "{} too large for {}, and became its largest value or no longer finite.",
                formatCount(*m_overflows, "value was", "values were"), traits(*m_options.dtype).name));
        }
    }

private:
    const ConvertOptions& m_options;
    NameFilter m_filter;
    std::string m_outerPrefix;
    bool m_narrowsOptimizer = false;
    std::int64_t m_strippedCount = 0;
    std::int64_t m_dequantized = 0;
    std::int64_t m_expanded = 0;
    std::shared_ptr<std::atomic<std::int64_t>> m_overflows = std::make_shared<std::atomic<std::int64_t>>(0);
};

} // namespace

Written convertCheckpoint(const Checkpoint& checkpoint, const Path& output, const ConvertOptions& options,
                          const Progress& progress) {
    Written written;
    ValueArena arena;
    const std::vector<NamedTensor> selected = selectedTensors(checkpoint, options.select);
    const StateDict weights =
        options.weightsOnly ? requireStateDict(checkpoint, selected, written.warnings) : StateDict();
    const Value* source = checkpoint.root;
    if (options.weightsOnly) {
        source = weights.whole != nullptr ? weights.whole : &dictOf(weights.tensors, arena);
    } else if (contains(options.stripPrefix,
                        "/")) { // such a prefix reaches across containers, so they cannot stay
        source = &dictOf(checkpoint.tensors, arena);
    }
    Converter converter(options, weights.prefix);
    Ledger ledger = ledgerOfWeights(selected, weights);
    const CopyRules rules{.tensor =
                              [&](const NamedTensor& named) {
                                  ledger.use(weights.prefix + named.name);
                                  return converter.converted(named);
                              },
                          .key = [&](const std::string& key) { return converter.stripped(key); },
                          .tensorsOnly = !options.select.empty(),
                          .savedOnly = options.weightsOnly};
    const Value& plain = *blaming(checkpoint.path, [&] { return &plainCopy(*source, arena, rules); });
    separateScales(arena);

    CarriedSettings settings;
    settings.addMetadataOf(checkpoint);
    const bool isFlat = writerFor(output).write == writeSafetensors;
    if (isFlat && source == checkpoint.root) {
        settings.addTree(plain);
    } else if (!options.weightsOnly && source != checkpoint.root && !rules.tensorsOnly) {
        settings.addTree(plainTreeOf(checkpoint, arena));
    }
    saveTree(plain, settings, {&checkpoint, 1}, output, progress, written);
    if (!rules.tensorsOnly && !options.weightsOnly) {
        noteObjects(*source, written.warnings);
    }
    warnOfUnwritten(ledger, written.warnings);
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
