/* A recursive descent parser that evaluates a selector to a set: bit i is device i, and bit
 * `device_count` is the host. */
#include "settings/device_selector.h"

#include "settings/scan.h"
#include "settings/settings.h"

#include <string.h>

static constexpr int MAX_NESTING_DEPTH = 32; /* bounds the stack */
static constexpr int INITIAL_DEVICE = -1;

enum trait : int { KIND, VENDOR, ARCH, ISA, UID, DEVICE_NUM };

struct parser {
    const char *cursor;
    const struct kmp_device_traits *devices;
    int device_count;
    bool selects_default; /* the host and the trait device_num are allowed */
};

static uint64_t get_bit(int index)
{
    KMP_ASSERT(index >= 0 && index <= KMP_MAX_SELECTABLE_DEVICES);
    return UINT64_C(1) << index;
}

static uint64_t get_all_devices(const struct parser *parser)
{
    uint64_t host = get_bit(parser->device_count);
    return (host - 1) | (parser->selects_default ? host : 0);
}

/* Whether the rest of a trait at `argument` is `name`, possibly in quotes. */
static bool is_argument(const char *argument, const char *name)
{
    bool is_quoted = kmp_scan_char(&argument, '"');
    return name && kmp_scan_word(&argument, name) &&
           (!is_quoted || kmp_scan_char(&argument, '"')) && kmp_scan_char(&argument, ')');
}

static bool has_trait(const struct parser *parser, int index, enum trait trait)
{
    const char *argument = parser->cursor;
    bool is_host = index == parser->device_count;
    if (trait == KIND)
        return is_argument(argument, "any") || is_argument(argument, is_host ? "host" : "nohost") ||
               is_argument(argument, is_host ? "cpu" : "gpu");
    const struct kmp_device_traits *device =
        is_host ? &(struct kmp_device_traits){.uid = KMP_HOST_UID} : &parser->devices[index];
    const char *names[] = {
        [VENDOR] = device->vendor, [ARCH] = device->arch, [ISA] = device->isa, [UID] = device->uid};
    return is_argument(argument, names[trait]);
}

static bool scan_device_number(struct parser *parser, uint64_t *set)
{
    int64_t number;
    if (!parser->selects_default || !kmp_scan_integer(&parser->cursor, 0, INT32_MAX, &number))
        return false;
    *set = number <= parser->device_count ? get_bit((int)number) : 0;
    return true;
}

static bool scan_trait(struct parser *parser, uint64_t *set)
{
    static const char *const names[] = {"kind", "vendor", "arch", "isa", "uid", "device_num"};
    enum trait trait = kmp_scan_choice(&parser->cursor, names, KMP_ARRAY_LENGTH(names));
    if (trait < 0 || !kmp_scan_char(&parser->cursor, '('))
        return false;
    if (trait == DEVICE_NUM)
        return scan_device_number(parser, set) && kmp_scan_char(&parser->cursor, ')');
    parser->cursor = kmp_skip_spaces(parser->cursor);
    size_t length = strcspn(parser->cursor, "(),");
    if (!length ||
        (trait == KIND && !parser->selects_default && is_argument(parser->cursor, "host")))
        return false;
    *set = 0;
    for (int index = 0; index <= parser->device_count; index++)
        *set |= has_trait(parser, index, trait) ? get_bit(index) : 0;
    *set &= get_all_devices(parser);
    parser->cursor += length;
    return kmp_scan_char(&parser->cursor, ')');
}

static bool scan_operator(struct parser *parser, char symbol)
{
    const char *next = kmp_skip_spaces(parser->cursor);
    if (next[0] != symbol || next[1] != symbol)
        return false;
    parser->cursor = next + 2;
    return true;
}

static bool scan_expression(struct parser *parser, int depth, uint64_t *set);

static bool scan_operand(struct parser *parser, int depth, uint64_t *set)
{
    bool is_negated = kmp_scan_char(&parser->cursor, '!');
    bool is_valid = kmp_scan_char(&parser->cursor, '(')
                        ? depth < MAX_NESTING_DEPTH && scan_expression(parser, depth + 1, set) &&
                              kmp_scan_char(&parser->cursor, ')')
                        : scan_trait(parser, set);
    if (is_valid && is_negated)
        *set ^= get_all_devices(parser);
    return is_valid;
}

/* One level of parentheses has only one of the operators && and ||. */
static bool scan_expression(struct parser *parser, int depth, uint64_t *set)
{
    if (!scan_operand(parser, depth, set))
        return false;
    char symbol = *kmp_skip_spaces(parser->cursor) == '&' ? '&' : '|';
    for (uint64_t operand; scan_operator(parser, symbol);) {
        if (!scan_operand(parser, depth, &operand))
            return false;
        *set = symbol == '&' ? *set & operand : *set | operand;
    }
    return true;
}

/* Applies an optional [INDEX] or [FIRST:LENGTH:STRIDE] to the elements of `set`. */
static bool scan_subscript(struct parser *parser, uint64_t *set)
{
    const char **cursor = &parser->cursor;
    if (!kmp_scan_char(cursor, '['))
        return true;
    int64_t first = 0, length = INT32_MAX, stride = 1;
    bool has_first = kmp_scan_integer(cursor, 0, INT32_MAX, &first);
    if (kmp_scan_char(cursor, ':')) {
        (void)kmp_scan_integer(cursor, 0, INT32_MAX, &length);
        if (kmp_scan_char(cursor, ':'))
            (void)kmp_scan_integer(cursor, 1, INT32_MAX, &stride);
    } else if (has_first) {
        length = 1;
    } else {
        return false;
    }
    int64_t offset = -first;
    for (uint64_t rest = *set; rest; rest &= rest - 1, offset++)
        if (offset < 0 || offset % stride || offset / stride >= length)
            *set &= ~(rest & -rest);
    return kmp_scan_char(cursor, ']');
}

static struct parser make_parser(const char *text, const struct kmp_device_traits *devices,
                                 int device_count, bool selects_default)
{
    KMP_ASSERT(device_count >= 0 && device_count <= KMP_MAX_SELECTABLE_DEVICES);
    return (struct parser){text, devices, device_count, selects_default};
}

int kmp_selector_list_devices(const char *text, const struct kmp_device_traits *devices,
                              int device_count, int *selected)
{
    struct parser parser = make_parser(text, devices, device_count, false);
    uint64_t remaining = get_all_devices(&parser);
    int selected_count = 0;
    do {
        uint64_t set = remaining;
        if (!kmp_scan_char(&parser.cursor, '*') && !scan_expression(&parser, 0, &set))
            return -1;
        set &= remaining;
        if (!scan_subscript(&parser, &set))
            return -1;
        for (remaining &= ~set; set; set &= set - 1)
            selected[selected_count++] = __builtin_ctzll(set);
    } while (kmp_scan_char(&parser.cursor, ','));
    return kmp_scan_end(parser.cursor) ? selected_count : -1;
}

bool kmp_selector_find_default(const char *text, const struct kmp_device_traits *devices,
                               int device_count, int default_number, int *number)
{
    static const char *const keywords[] = {"initial", "invalid", "default"};
    const int keyword_numbers[] = {INITIAL_DEVICE, KMP_INVALID_DEFAULT_DEVICE, default_number};
    struct parser parser = make_parser(text, devices, device_count, true);
    bool has_match = false;
    *number = KMP_INVALID_DEFAULT_DEVICE;
    do {
        uint64_t set = 0;
        int keyword = kmp_scan_choice(&parser.cursor, keywords, KMP_ARRAY_LENGTH(keywords));
        if (keyword < 0 && !scan_device_number(&parser, &set) &&
            !(scan_expression(&parser, 0, &set) && scan_subscript(&parser, &set)))
            return false;
        if (!has_match && (keyword >= 0 || set)) {
            *number = keyword >= 0 ? keyword_numbers[keyword] : __builtin_ctzll(set);
            has_match = true;
        }
    } while (kmp_scan_char(&parser.cursor, ','));
    return kmp_scan_end(parser.cursor);
}
