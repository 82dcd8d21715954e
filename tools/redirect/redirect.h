/* Definitions shared by `tutti run` and its LD_AUDIT module. */
#ifndef TUTTI_REDIRECT_H
#define TUTTI_REDIRECT_H

#include <link.h>

/* musl has no auditing interface. There the runtime is preloaded, and the module is empty. */
#ifdef LAV_CURRENT
#define LOADER_HAS_AUDIT 1
#else
#define LOADER_HAS_AUDIT 0
#endif

constexpr char REDIRECT_MODULE_NAME[] = "tutti-redirect.so";
constexpr char RUNTIME_VARIABLE[] = "TUTTI_RUNTIME";

/* Macros, because they are concatenated with other string literals. */
#define TUNABLES_VARIABLE "GLIBC_TUNABLES"
#define TLS_SURPLUS_TUNABLE "glibc.rtld.optional_static_tls="
#define INITIAL_TLS_SURPLUS "2048"

/* Call for each library loaded at start-up. Re-executes the program if the static TLS surplus is
 * too small for the libraries so far. */
void reserve_static_tls(const struct link_map *library);

#endif
