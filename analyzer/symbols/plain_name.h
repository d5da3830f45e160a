// A function's name without the parts that change from one build to the next.
#pragma once

// "void app::(anonymous namespace)::Pool<int>::grow(int) const" gives "app::Pool::grow". The result comes
// from interned(). NULL for the helpers of a compiler or its library, which depend on their version.
const char *plain_name(const char *demangled);
