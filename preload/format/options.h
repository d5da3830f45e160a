// The keys of LEAKSWEEP_OPTIONS: `key=value` items between colons. A backslash quotes the next character,
// a key alone means `key=1`, and `_` is the same as `-`. The launcher passes its options on this way.
#pragma once

#define OPTIONS_VARIABLE "LEAKSWEEP_OPTIONS"

// X(field, key, type). The library acts on these.
#define LIBRARY_OPTIONS(X)                                                                                   \
    X(depth, "depth", NUMBER)                                                                                \
    X(graph, "graph", FLAG)                                                                                  \
    X(only_lost, "only-lost", FLAG)                                                                          \
    X(stats, "stats", FLAG)                                                                                  \
    X(temporaries, "temporaries", FLAG)                                                                      \
    X(reclaim, "reclaim", STRATEGY)                                                                          \
    X(spill_dir, "spill-dir", PATH)                                                                          \
    X(spill_limit, "spill-limit", SIZE)                                                                      \
    X(exit_code, "exitcode", NUMBER)                                                                         \
    X(output, "output", PATH)                                                                                \
    X(verify_stacks, "verify-stacks", FLAG)                                                                  \
    X(cycle_every_ms, "cycle-every-ms", NUMBER)                                                              \
    X(collect_at_exit, "collect-at-exit", FLAG)                                                              \
    X(poison, "poison", FLAG)                                                                                \
    X(ignore_free, "ignore-free", FLAG)

// X(key, is a path). The library hands these to `leaksweep report` as `--key=value` when it has a result
// printed.
#define REPORT_OPTIONS(X)                                                                                    \
    X("suppressions", true)                                                                                  \
    X("baseline", true)                                                                                      \
    X("max-growth", false)                                                                                   \
    X("only", true)                                                                                          \
    X("debug-dir", true)                                                                                     \
    X("report", true)                                                                                        \
    X("format", false)
