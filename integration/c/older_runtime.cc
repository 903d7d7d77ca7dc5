// A library shares libstdc++ with its host, so it must do with the host's. This function is all
// that ours would need from one later than GCC 12's, so the shared libraries bring it along.

#include <string>

template void std::string::_M_replace_cold(char*, size_type, const char*, size_type, size_type);
