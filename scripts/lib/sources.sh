# shellcheck shell=bash
# The project's source files by language, and the clang tools for them. Paths are from the checkout's root.

cpp_files() { find src cmake -name '*.cc' -o -name '*.h' | sort; }

programs_run_by() { grep -rlIE "^#!/(usr/)?bin/($1)\$" .ci bench packaging scripts --exclude='*.*'; }

python_files() { { find "$@" -name '*.py'; programs_run_by python3; } | sort; }

shell_files() { { find packaging scripts tests -name '*.sh' -o -name '*.bash'; programs_run_by 'sh|bash'; } | sort; }

# Releases before 19 cannot parse libstdc++'s ranges.
clang_tool() {
  command -v "$1-22" || command -v "$1-19" || {
    echo "$1 22 or 19 is not installed; run scripts/setup --lint" >&2
    return 1
  }
}
