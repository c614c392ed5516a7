#include <weft/errors.hpp>

namespace weft::detail {

void throw_usage_error(const char* message) { throw UsageError(message); }
void throw_no_value(const char* message) { throw NoValue(message); }

}  // namespace weft::detail
