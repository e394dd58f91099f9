libnodevet_a_SOURCES += \
	src/state/disk.c \
	src/state/finding.c \
	src/state/hardware.c \
	src/state/history.c \
	src/state/kept_events.c \
	src/state/lock.c \
	src/state/marker.c \
	src/state/migrations.c \
	src/state/order.c \
	src/state/part_counts.c \
	src/state/paths.c \
	src/state/quotes.c \
	src/state/record.c \
	src/state/result.c \
	src/state/result_file.c \
	src/state/result_header.c \
	src/state/settled.c \
	src/state/spared.c \
	src/state/step_failure.c \
	src/state/store.c
