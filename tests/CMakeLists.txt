pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Each unit/test_*.c is one cmocka program.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_definitions(${name} PRIVATE BS_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE bs_worker PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# bloomswap-hooked is the program with support/*.c linked over it. To intercept a function that
# one file of the product calls in another, define __wrap_<function> there; see support/hooks.h.
file(GLOB hook_sources CONFIGURE_DEPENDS support/*.c)
add_executable(bloomswap-hooked ${PROJECT_SOURCE_DIR}/worker/main.c ${hook_sources})
target_link_libraries(bloomswap-hooked PRIVATE bs_worker)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${hook_sources})
foreach(source IN LISTS hook_sources)
  file(READ ${source} text)
  string(REGEX MATCHALL "__wrap_[a-z0-9_]+" wraps "${text}")
  list(TRANSFORM wraps REPLACE "^__wrap_" "LINKER:--wrap=")
  target_link_options(bloomswap-hooked PRIVATE ${wraps})
endforeach()

add_executable(locate tools/locate.c)
target_link_libraries(locate PRIVATE bs_lib)

add_subdirectory(fuzz)
add_subdirectory(bench)
