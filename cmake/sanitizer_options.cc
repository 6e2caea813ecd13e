// The sanitizers' options are compiled in, because a cluster's processes do not inherit the environment.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the runtimes ask for these names.
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }

// gRPC and Abseil are not instrumented, so the sanitizer does not see their locks.
extern "C" const char* __tsan_default_options() { return "halt_on_error=1 ignore_noninstrumented_modules=1"; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
