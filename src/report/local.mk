libnodevet_a_SOURCES += \
	src/report/event_lines.c \
	src/report/json.c \
	src/report/metrics.c \
	src/report/nagios.c \
	src/report/parcel.c \
	src/report/prometheus.c \
	src/report/reply.c \
	src/report/reply_write.c \
	src/report/report.c \
	src/report/table.c \
	src/report/terminal.c \
	src/report/wire.c
