# The benchmark's load generators, for work that Python is too slow for.
add_custom_target(bench-load)
foreach(name absence lookups madd ping)
  add_executable(bench-${name} load/${name}.c load/tool.c)
  target_link_libraries(bench-${name} PRIVATE bs_lib)
  add_dependencies(bench-load bench-${name})
endforeach()
target_link_libraries(bench-absence PRIVATE PkgConfig::WORKER_DEPS)
target_link_libraries(bench-lookups PRIVATE libbloomswap)
