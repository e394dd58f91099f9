libcore_a_SOURCES += src/result/finding.c
libcore_a_SOURCES += src/result/head.c
libcore_a_SOURCES += src/result/published.c
libcore_a_SOURCES += src/result/quotes.c src/result/quotes.h
libcore_a_SOURCES += src/result/result.c
libcore_a_SOURCES += src/result/trouble.c
