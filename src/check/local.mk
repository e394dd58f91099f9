libnodevet_a_SOURCES += \
	src/check/counters.c \
	src/check/draft.c \
	src/check/expect.c \
	src/check/ignore.c \
	src/check/inventory.c \
	src/check/inventory_counts.c \
	src/check/shared_library.c \
	src/check/output_filter.c \
	src/check/probe.c \
	src/check/run_program.c \
	src/check/section.c
