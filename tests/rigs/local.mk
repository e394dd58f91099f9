if HAVE_FUSE
check_PROGRAMS += tests/rigs/hangfs
tests_rigs_hangfs_CPPFLAGS = $(AM_CPPFLAGS) $(FUSE_CFLAGS)
tests_rigs_hangfs_LDADD = $(FUSE_LIBS)
endif

EXTRA_DIST += .ci/run .clang-format .clang-tidy .shellcheckrc tests/system

# Whole, but only from the source: as EXTRA_DIST, their namesakes in the build would come too.
dist-hook: dist-scripts-and-rigs
dist-scripts-and-rigs:
	tar -C $(srcdir) -cf - --exclude='*.o' --exclude='.d*' --exclude=__pycache__ \
		scripts tests/bench tests/rigs | tar -C $(distdir) -xf -
.PHONY: dist-scripts-and-rigs

# A stand-in for NVIDIA's library.
check_PROGRAMS += tests/rigs/nvml/libnvidia-ml.so.1
tests_rigs_nvml_libnvidia_ml_so_1_SOURCES = tests/rigs/nvml/replay.c
tests_rigs_nvml_libnvidia_ml_so_1_CFLAGS = $(AM_CFLAGS) -fPIC
tests_rigs_nvml_libnvidia_ml_so_1_LDFLAGS = -shared
tests_rigs_nvml_libnvidia_ml_so_1_LDADD =

# A stand-in for an NVMe drive's SMART log.
check_PROGRAMS += tests/rigs/smart.so
tests_rigs_smart_so_SOURCES = tests/rigs/smart.c
tests_rigs_smart_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_rigs_smart_so_LDFLAGS = -shared
tests_rigs_smart_so_LDADD =
