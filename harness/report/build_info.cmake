# Writes OUTPUT, the definition of harness::build_info.
if(EXISTS ${SOURCE}/.git)
    execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
                    OUTPUT_VARIABLE COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "harness/report/build_info.hpp"
const harness::BuildInfo harness::build_info{"@VERSION@", "@COMMIT@", "@COMPILER@", "@BUILD_TYPE@"};
]])
