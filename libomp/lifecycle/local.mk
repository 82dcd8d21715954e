runtime_sources += \
	libomp/lifecycle/lifecycle.c \
	libomp/lifecycle/lifecycle.h \
	libomp/lifecycle/tool.c \
	libomp/lifecycle/tool.h
