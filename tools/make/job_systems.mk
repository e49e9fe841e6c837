# Parallel groups on real job systems. `make test` needs neither, so they have a goal of their own.

PAGES_WITH_PROGRAMS += docs/firing.md

JOB_SYSTEMS := tests/firing/job_systems
JOB_SYSTEMS_TEST := $(BUILD)/$(JOB_SYSTEMS)/main

# The adapters are part of their libraries' hand-over, which ThreadSanitizer cannot see: see main.c.
CFLAGS_$(JOB_SYSTEMS)/openmp = -fopenmp -fno-sanitize=thread
CFLAGS_$(JOB_SYSTEMS)/tbb = $(call package_cflags,tbb) -fno-sanitize=thread

.PHONY: test-job-systems job-systems-needs

$(call objects_of,$(JOB_SYSTEMS)/tbb): | job-systems-needs
job-systems-needs:
	@$(PKG_CONFIG) --exists tbb || { echo 'tickwheel: this test needs oneTBB' >&2; \
	    echo '  On Debian or Ubuntu: sudo apt-get install libtbb-dev' >&2; exit 1; }

$(JOB_SYSTEMS_TEST): $(call objects_of,$(addprefix $(JOB_SYSTEMS)/,main openmp tbb)) \
    $(TEST_SUPPORT) $(STATIC_LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(LINK_CXX) -fopenmp -o $@ $^ $(call package_libs,cmocka tbb) $(LIBRARY_LIBS) $(LDLIBS)

test-job-systems: export OMP_NUM_THREADS = 4
test-job-systems: $(JOB_SYSTEMS_TEST).result ## test parallel groups on OpenMP and oneTBB (needs libtbb-dev)
	@tools/summarise.sh $^
