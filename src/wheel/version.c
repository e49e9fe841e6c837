/* What the library says about itself. */
#include <tickwheel/tickwheel.h>

#define TEXT(number) #number
#define DOTTED(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *tkw_version(void) {
    return DOTTED(TKW_VERSION_MAJOR, TKW_VERSION_MINOR, TKW_VERSION_PATCH);
}

uint32_t tkw_version_number(void) {
    return TKW_VERSION_NUMBER;
}

const char *tkw_status_text(tkw_status status) {
    switch (status) {
    case TKW_OK:
        return "ok";
    case TKW_RUNNING:
        return "ended, but a call is still in progress";
    case TKW_GONE:
        return "the handle is null, ended or stale";
    case TKW_FULL:
        return "a capacity is used up";
    case TKW_RANGE:
        return "a number is past its limit";
    case TKW_INVALID:
        return "a malformed argument, or a call out of sequence";
    case TKW_NOT_OWNER:
        return "only the owner thread may make this call";
    case TKW_BUSY:
        return "not possible just now";
    case TKW_MORE:
        return "the budget is spent, and calls remain";
    case TKW_BAD_DATA:
        return "saved state is damaged, or of an unknown format";
    case TKW_UNNAMED:
        return "a callback has no name, or a name no callback";
    }
    return "unknown status";
}
