# Defences that cost next to nothing at run time. The tests run with them too, so that what is
# tested is what ships.
include(CheckCCompilerFlag)
include(CheckPIESupported)

check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-fstack-protector-strong)
check_c_compiler_flag("-Werror -fstack-clash-protection" HAS_STACK_CLASH_PROTECTION)
if(HAS_STACK_CLASH_PROTECTION)
  add_compile_options(-fstack-clash-protection)
endif()

# It needs the optimiser, hides calls from the sanitizers, and gives way to a packager's own level.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug" AND NOT BLOOMSWAP_SANITIZE
   AND NOT CMAKE_C_FLAGS MATCHES "_FORTIFY_SOURCE")
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()

add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack,--as-needed)
