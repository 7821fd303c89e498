cmake_minimum_required(VERSION 3.22)
file(STRINGS VERSION version)
project(bloomswap VERSION ${version} LANGUAGES C)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)

option(BLOOMSWAP_TESTS "Build the tests" OFF)
option(BLOOMSWAP_WERROR "Treat warnings as errors" OFF)
set(BLOOMSWAP_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

math(EXPR version_number
  "(${PROJECT_VERSION_MAJOR} * 1000 + ${PROJECT_VERSION_MINOR}) * 1000 + ${PROJECT_VERSION_PATCH}")
add_compile_definitions(_GNU_SOURCE BS_VERSION="${PROJECT_VERSION}"
  BS_VERSION_NUMBER=${version_number})
# Sizing must round as Java's does, so multiplications and additions are never fused.
add_compile_options(-ffp-contract=off
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wvla -Wundef -Wwrite-strings
  -Wstrict-prototypes -Wmissing-prototypes)
if(BLOOMSWAP_WERROR)
  add_compile_options(-Werror)
endif()
if(BLOOMSWAP_SANITIZE)
  add_compile_options(-fsanitize=${BLOOMSWAP_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${BLOOMSWAP_SANITIZE})
endif()
include(packaging/harden.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIB_DEPS REQUIRED IMPORTED_TARGET hiredis libxxhash>=0.8 openssl)
pkg_check_modules(WORKER_DEPS REQUIRED IMPORTED_TARGET libpq>=14 yaml-0.1 jansson libmicrohttpd)

# Defines bs_NAME_<file> for each file that matches the patterns, declared in "embedded/NAME.h".
function(embed name)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(output ${PROJECT_BINARY_DIR}/generated/embedded/${name})
  add_custom_command(OUTPUT ${output}.c BYPRODUCTS ${output}.h
    COMMAND ${CMAKE_COMMAND} -DPREFIX=bs_${name} "-DFILES=${files}" -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/packaging/embed.cmake
    DEPENDS ${files} packaging/embed.cmake VERBATIM)
  set(${name}_source ${output}.c PARENT_SCOPE)
endfunction()
embed(native_lua lib/native/*.lua)
embed(lua worker/store/lua/*.lua)
embed(sql sql/adopt/*.sql sql/capture/*.sql sql/source/*.sql)

# Everything under lib/. The shared library keeps only the functions that its API reaches.
file(GLOB lib_sources CONFIGURE_DEPENDS lib/*/*.c)
add_library(bs_lib STATIC ${lib_sources} ${native_lua_source})
target_include_directories(bs_lib PUBLIC lib lib/include ${PROJECT_BINARY_DIR}/generated)
target_compile_options(bs_lib PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(bs_lib PUBLIC PkgConfig::LIB_DEPS Threads::Threads m)

add_library(libbloomswap SHARED lib/bloomswap.c)
target_link_libraries(libbloomswap PRIVATE bs_lib)
target_link_options(libbloomswap PRIVATE LINKER:--gc-sections)
set_target_properties(libbloomswap PROPERTIES OUTPUT_NAME bloomswap EXPORT_NAME bloomswap
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  PUBLIC_HEADER ${PROJECT_SOURCE_DIR}/lib/include/bloomswap.h)

file(GLOB_RECURSE worker_sources CONFIGURE_DEPENDS worker/*.c)
list(FILTER worker_sources EXCLUDE REGEX "/main\\.c$")
add_library(bs_worker STATIC ${worker_sources} ${lua_source} ${sql_source})
target_include_directories(bs_worker PUBLIC worker)
target_link_libraries(bs_worker PUBLIC bs_lib PkgConfig::WORKER_DEPS)

add_executable(bloomswap worker/main.c)
target_link_libraries(bloomswap PRIVATE bs_worker)

# A build from a clone names its commit in --version.
execute_process(COMMAND git --git-dir=${PROJECT_SOURCE_DIR}/.git rev-parse --short HEAD
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(CONFIGURE OUTPUT generated/embedded/commit.h CONTENT "#define BS_COMMIT \"${commit}\"\n")

add_subdirectory(packaging)

if(BLOOMSWAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
