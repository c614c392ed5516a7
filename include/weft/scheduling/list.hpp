#pragma once

// A released header path. The list itself is in base/.

#include <weft/base/list.hpp>
