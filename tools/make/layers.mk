# What actions and lenses add to the build.

# Eased values have the same bits everywhere: see src/action/rounding.h.
CFLAGS_src/action/easing = -ffp-contract=off
CFLAGS_src/action/property = -ffp-contract=off
PINNED_TESTS += tests/action/test_easing
