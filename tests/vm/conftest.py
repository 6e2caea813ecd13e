"""The hosts provider and the .deb on virtual machines. HOSTLER_PROGRAM names another build to test."""

import os

# Before the harness is imported. Emulation is some twenty times slower than the machine that does it.
os.environ.setdefault("HOSTLER_TEST_PATIENCE", "1800")
