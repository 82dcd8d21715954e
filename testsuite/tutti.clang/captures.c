/* Regions with 0 to 2,048 captured variables, and the error above the limit.
   tutti-compilers: clang
   tutti-flags: -O0
   tutti-teams: 1 3 */
#define _GNU_SOURCE
#include "../tutti.process/child.h"

/* TIMES_N(f, prefix) applies f to N distinct hexadecimal literals that begin with the prefix. */
#define TIMES_4(f, p) f(p##0) f(p##1) f(p##2) f(p##3)
#define TIMES_16(f, p) TIMES_4(f, p##0) TIMES_4(f, p##1) TIMES_4(f, p##2) TIMES_4(f, p##3)
#define TIMES_64(f, p) TIMES_16(f, p##0) TIMES_16(f, p##1) TIMES_16(f, p##2) TIMES_16(f, p##3)
#define TIMES_256(f, p) TIMES_64(f, p##0) TIMES_64(f, p##1) TIMES_64(f, p##2) TIMES_64(f, p##3)

#define DECLARE(number) int variable_##number = number;
#define VERIFY(number) verify(variable_##number, number);

static int regions_run;

static void verify(int value, int expected)
{
    CHECK_EQ(value, expected);
}

/* `variables` is a macro that applies its argument to each variable's number. */
#define CAPTURE(variables, ...)                                                                    \
    do {                                                                                           \
        variables(DECLARE);                                                                        \
        PRAGMA(omp __VA_ARGS__)                                                                    \
        {                                                                                          \
            variables(VERIFY);                                                                     \
            increment_relaxed(&regions_run);                                                       \
        }                                                                                          \
    } while (0)

/* clang-format off */
#define CAPTURES_0(f)
#define CAPTURES_15(f) TIMES_4(f, 0x1) TIMES_4(f, 0x2) TIMES_4(f, 0x3) f(0x4) f(0x5) f(0x6)
#define CAPTURES_16(f) TIMES_16(f, 0x1)
#define CAPTURES_17(f) CAPTURES_16(f) f(0x2)
#define CAPTURES_64(f) TIMES_64(f, 0x1)
#define CAPTURES_500(f) TIMES_256(f, 0x1) TIMES_64(f, 0x2) TIMES_64(f, 0x3) TIMES_64(f, 0x4) \
    TIMES_16(f, 0x5) TIMES_16(f, 0x6) TIMES_16(f, 0x7) TIMES_4(f, 0x8)
#define TIMES_1024(f, p) TIMES_256(f, p##0) TIMES_256(f, p##1) TIMES_256(f, p##2) TIMES_256(f, p##3)
#define CAPTURES_1024(f) TIMES_1024(f, 0x1)
#define CAPTURES_2048(f) TIMES_1024(f, 0x1) TIMES_1024(f, 0x2)
/* clang-format on */

static void regions_get_every_variable(void) /* NOLINT(readability-function-size) */
{
    CAPTURE(CAPTURES_0, parallel);
    CAPTURE(CAPTURES_15, parallel);
    CAPTURE(CAPTURES_16, parallel);
    CAPTURE(CAPTURES_17, parallel);
    CAPTURE(CAPTURES_64, parallel);
    CAPTURE(CAPTURES_500, parallel);
    CAPTURE(CAPTURES_1024, parallel);
    CAPTURE(CAPTURES_2048, parallel);
    CHECK_EQ(regions_run, 8 * omp_get_max_threads());
}

static void leagues_get_every_variable(void)
{
    CAPTURE(CAPTURES_0, teams num_teams(2));
    CAPTURE(CAPTURES_17, teams num_teams(2));
    CAPTURE(CAPTURES_64, teams num_teams(2));
    CHECK_EQ(regions_run, 6);
}

void __kmpc_fork_call(void *, int, void *, ...);

static void capture_too_many(void)
{
    __kmpc_fork_call(NULL, 16385, NULL);
}

static void count_above_the_limit_is_fatal(void)
{
    int status;
    CHECK_EQ(count_messages(capture_too_many, "captures 16385 variables", &status), 1);
    check_fatal_error(status);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(regions_get_every_variable),
        CASE(leagues_get_every_variable),
        CASE(count_above_the_limit_is_fatal),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}
