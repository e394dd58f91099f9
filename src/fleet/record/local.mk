libnodevet_a_SOURCES += \
	src/fleet/record/coverage.c \
	src/fleet/record/database.c \
	src/fleet/record/events.c \
	src/fleet/record/evidence.c \
	src/fleet/record/incidents.c \
	src/fleet/record/messages.c \
	src/fleet/record/news.c \
	src/fleet/record/news_events.c \
	src/fleet/record/notify.c \
	src/fleet/record/outages.c \
	src/fleet/record/repeats.c \
	src/fleet/record/schema.c \
	src/fleet/record/untold.c \
	src/fleet/record/update.c
