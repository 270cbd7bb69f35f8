#pragma once

namespace loupe {

enum ExitStatus { Done = 0, CheckFoundSomething = 1, BadInput = 2 };

struct AttributeRequest;
struct AverageRequest;
struct BatchRequest;
struct CompareRequest;
struct ConvertRequest;
struct DiffRequest;
struct ExtractRequest;
struct GenerateRequest;
struct HistoryRequest;
struct InspectRequest;
struct ModelRequest;
struct SaliencyRequest;
struct TaggingRequest;

// Each runs its job, and prints the result.
ExitStatus inspectInTerminal(const InspectRequest& request, bool asJson);
ExitStatus diffInTerminal(const DiffRequest& request, bool asJson);
ExitStatus extractInTerminal(const ExtractRequest& request, bool asJson);
ExitStatus convertInTerminal(const ConvertRequest& request, bool asJson);
ExitStatus averageInTerminal(const AverageRequest& request, bool asJson);
ExitStatus historyInTerminal(const HistoryRequest& request, bool asJson);
ExitStatus modelInTerminal(const ModelRequest& given, bool asJson);
ExitStatus saliencyInTerminal(const SaliencyRequest& given, bool asJson);
ExitStatus batchCheckInTerminal(const BatchRequest& request, bool asJson);
ExitStatus batchBuildInTerminal(const BatchRequest& request, bool asJson);
ExitStatus tagDecodeInTerminal(const TaggingRequest& given, bool asJson);
ExitStatus tagRunInTerminal(const TaggingRequest& given, bool asJson);
ExitStatus tagScoreInTerminal(const TaggingRequest& request, bool asJson);
ExitStatus compareInTerminal(const CompareRequest& request, bool asJson);
ExitStatus generateInTerminal(const GenerateRequest& given, bool asJson);
ExitStatus attributeInTerminal(const AttributeRequest& request, bool asJson);

} // namespace loupe
