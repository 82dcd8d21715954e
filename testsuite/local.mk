## The DejaGnu suite. docs/testing.md describes the targets and their variables.

EXTRA_DIST += testsuite/run-suite testsuite/run-variant testsuite/count-jobs \
	testsuite/lib testsuite/config testsuite/boards testsuite/solaris
CLEANFILES += testsuite/tutti.sum testsuite/tutti.log

run_suite = $(SHELL) $(srcdir)/testsuite/run-suite $(RUNTESTFLAGS)

check-local:
	@$(run_suite)

## Areas that take too long for `make check`.
slow_checks = check-browser check-mkl check-offload check-outside check-programs check-package
$(slow_checks): all
	@AREAS=`echo $@ | cut -d- -f2` $(run_suite)
check-package: dist

## Single tests of check-package.
package_checks = check-autopkgtest check-clone check-conda check-debian check-rpm check-scriptlets \
	check-switch
$(package_checks): all dist
	@AREAS=package ONLY=`echo $@ | cut -d- -f2` $(run_suite)

phony_targets += check-gpu
check-gpu: all
	@AREAS=offload TUTTI_GPU=1 $(run_suite)

## The suite on other builds of the runtime.
variant_checks = check-asan check-tsan check-posix check-musl \
	check-sparc64 check-sparc32 check-aarch64 check-i386 \
	check-armhf check-ppc64le check-riscv64 check-s390x \
	check-solaris check-solaris-sparc64 check-solaris-sysroot
$(variant_checks):
	@MAKE='$(MAKE)' $(SHELL) $(srcdir)/testsuite/run-variant `echo $@ | cut -d- -f2-`

phony_targets += print-runtime-sources
print-runtime-sources:
	@echo $(runtime_sources)

phony_targets += $(slow_checks) $(package_checks) $(variant_checks)

clean-local:
	rm -rf testsuite/results testsuite/outside variants

## Every area is distributed whole, so that a new test needs no entry here.
dist-hook:
	cp -R $(srcdir)/testsuite/tutti.* $(distdir)/testsuite
	rm -f $(distdir)/testsuite/tutti.sum $(distdir)/testsuite/tutti.log

SOAK_SECONDS = 1200
phony_targets += soak
soak: all
	@SOAK_SECONDS=$(SOAK_SECONDS) AREAS=property ONLY=soak $(run_suite)
