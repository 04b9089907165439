#pragma once

namespace harness {

struct BuildInfo {
    const char* version;
    const char* commit;  ///< Empty outside a git checkout.
    const char* compiler;
    const char* build_type;
};

extern const BuildInfo build_info;

}  // namespace harness
