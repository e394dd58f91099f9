if HAVE_FUSE
check_PROGRAMS += tests/rigs/hangfs
tests_rigs_hangfs_CPPFLAGS = $(AM_CPPFLAGS) $(FUSE_CFLAGS)
tests_rigs_hangfs_LDADD = $(FUSE_LIBS)
endif

EXTRA_DIST += .ci/run .clang-format .clang-tidy .shellcheckrc scripts tests/system \
	tests/rigs/bin tests/rigs/fabric.net tests/rigs/graft tests/rigs/guest-image \
	tests/rigs/guest-init tests/rigs/pbs tests/rigs/sandbox-init tests/rigs/syslog-sink.py
	tests/rigs/bin tests/rigs/replies.py tests/rigs/fabric.net tests/rigs/graft tests/rigs/guest-image \
	tests/rigs/guest-init tests/rigs/sandbox-init tests/rigs/syslog-sink.py

# A stand-in for NVIDIA's library.
check_PROGRAMS += tests/rigs/nvml/libnvidia-ml.so.1
tests_rigs_nvml_libnvidia_ml_so_1_SOURCES = tests/rigs/nvml/replay.c
tests_rigs_nvml_libnvidia_ml_so_1_CFLAGS = $(AM_CFLAGS) -fPIC
tests_rigs_nvml_libnvidia_ml_so_1_LDFLAGS = -shared
tests_rigs_nvml_libnvidia_ml_so_1_LDADD =
EXTRA_DIST += tests/rigs/nvml/record.c tests/rigs/nvml/h100.txt
EXTRA_DIST += tests/rigs/cpu-tree.py
