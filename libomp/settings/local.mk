runtime_sources += \
	libomp/settings/abi_policy.h \
	libomp/settings/defaults.c \
	libomp/settings/device_selector.c \
	libomp/settings/device_selector.h \
	libomp/settings/display.c \
	libomp/settings/environment.c \
	libomp/settings/environment.h \
	libomp/settings/grammar.c \
	libomp/settings/grammar.h \
	libomp/settings/icvs.h \
	libomp/settings/idle_cpus.c \
	libomp/settings/scan.c \
	libomp/settings/scan.h \
	libomp/settings/settings.c \
	libomp/settings/settings.h \
	libomp/settings/snapshot.c \
	libomp/settings/snapshot.h \
	libomp/settings/unused.c \
	libomp/settings/variables.c \
	libomp/settings/variables.h

## Fuzzes the parsers with libFuzzer: see docs/environment.md.
FUZZ_CC = clang-22
FUZZ_SECONDS = 600
fuzz_dir = $(srcdir)/testsuite/tutti.env/fuzz
fuzz_sources = base/heap.c base/message.c port/common.c port/image.c port/posix.c \
  port/symbol.c 'settings/*.c' \
  place/format.c place/grammar.c place/list.c place/mask.c place/ordering.c place/subset.c \
  place/topology.c memory/account.c memory/allocator.c memory/environment.c port/parking.c \
  'sync/*.c'
CLEANFILES += fuzz-parsers
phony_targets += fuzz
fuzz:
	$(FUZZ_CC) $(STD_CFLAGS) -DKMP_ASSERTIONS=1 -g -O1 \
	  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	  -Wl,--wrap=kmp_heap_allocate_permanent \
	  -D_GNU_SOURCE= -I$(srcdir)/libomp -o fuzz-parsers $(fuzz_dir)/parsers.c \
	  `for file in $(fuzz_sources); do echo $(srcdir)/libomp/$$file; done`
	./fuzz-parsers -dict=$(fuzz_dir)/words.dict -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
	  -close_fd_mask=2 -print_final_stats=1
