# Only the fuzz preset can link these. Other presets keep them for clang-tidy.
function(loupe_fuzzer name library)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL)
  loupe_sources(fuzz_${name} FILES_IN ${name})
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

loupe_fuzzer(readers loupe_checkpoint)
loupe_fuzzer(logs loupe_history)
loupe_fuzzer(templates loupe_chat)
loupe_fuzzer(tokenizers loupe_tokenizer)
loupe_fuzzer(graphs loupe_network)
loupe_fuzzer(onnx loupe_engine)
