# The tests of snapshots, hashes and saves.

PINNED_TESTS += tests/state/test_pinned_files
