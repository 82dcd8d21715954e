runtime_sources += \
	libomp/device/device.c \
	libomp/device/device.h \
	libomp/device/transfer.c \
	libomp/device/transfer.h
