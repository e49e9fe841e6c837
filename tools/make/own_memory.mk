# Tests of a caller's own memory watch the library's requests for more: see own_memory.h.

WATCHED_CALLS := malloc calloc realloc $(if $(filter windows,$(TARGET_KIND)), \
    __imp__aligned_malloc __imp_VirtualAlloc,aligned_alloc posix_memalign mmap munmap madvise)
$(foreach test,$(basename $(wildcard tests/*/test_own_memory*.c)), \
    $(eval LIBS_$(test) += $(WATCHED_CALLS:%=-Wl,--wrap=%)))
