#include "text.h"

#include <stdio.h>

struct cell format_duration(uint64_t time_ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct cell cell = {"-"};
    double value = (double)time_ns;
    size_t unit = 0;
    for (; unit < 3 && value >= 999.5; unit++)
        value /= 1000;
    int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995);
    if (time_ns)
        snprintf(cell.text, sizeof cell.text, "%.*f %s", decimals, value, units[unit]);
    return cell;
}

struct cell format_percentage(double fraction)
{
    struct cell cell = {"-"};
    if (fraction >= 0)
        snprintf(cell.text, sizeof cell.text, "%.0f%%", 100 * fraction);
    return cell;
}

struct cell format_ratio(double ratio)
{
    struct cell cell = {"-"};
    if (ratio >= 0)
        snprintf(cell.text, sizeof cell.text, "%.*f", ratio < 99.995 ? 2 : 0, ratio);
    return cell;
}

const char *get_plural_suffix(uint64_t count)
{
    return count == 1 ? "" : "s";
}
