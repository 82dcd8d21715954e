## The driver compiles the programs itself, once for each compiler that it finds.
EXTRA_DIST += \
	bench/driver/__init__.py \
	bench/driver/binaries.py \
	bench/driver/comparison.py \
	bench/driver/main.py \
	bench/driver/plot.py \
	bench/driver/real_programs.py \
	bench/driver/report.py \
	bench/driver/rows.py \
	bench/driver/runtimes.py \
	bench/driver/sampling.py \
	bench/driver/scale.py \
	bench/driver/simulator.py \
	bench/driver/validation.py \
	bench/empty_tool.c \
	bench/first_region.c \
	bench/harness.c \
	bench/harness.h \
	bench/round_trip.c \
	bench/rows/allocators.c \
	bench/rows/applications.c \
	bench/rows/fortran.c \
	bench/rows/fortran.f90 \
	bench/rows/grain.c \
	bench/rows/many_core.c \
	bench/rows/process.c \
	bench/rows/programs.c \
	bench/rows/services.c \
	bench/rows/target.c \
	bench/rows/tasks.c \
	bench/rows/teams.c \
	bench/run \
	bench/scale \
	bench/simulator/cache.c \
	bench/simulator/context.c \
	bench/simulator/guest.c \
	bench/simulator/guest.h \
	bench/simulator/kernel.c \
	bench/simulator/plugin.c \
	bench/simulator/protocol.h \
	bench/simulator/qemu.h \
	bench/simulator/scheduler.c \
	bench/simulator/simulator.h \
	bench/simulator/spin.c

phony_targets += bench bench-scale clean-bench

bench: all
	BENCH_PEERS='$(BENCH_PEERS)' $(srcdir)/bench/run $(BENCH_FLAGS)

bench-scale: all
	BENCH_PEERS='$(BENCH_PEERS)' $(srcdir)/bench/scale $(BENCH_FLAGS)

clean-local: clean-bench
clean-bench:
	rm -rf bench/out
