# What `make install` and `make deb` put where.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_executable(bloomswap-describe describe.c)
target_link_libraries(bloomswap-describe PRIVATE bs_worker)

set(described bloomswap.1 bloomswap.bash bloomswap.zsh)
foreach(name IN LISTS described)
  set(template ${CMAKE_CURRENT_SOURCE_DIR}/${name}.in)
  add_custom_command(OUTPUT ${name} COMMAND bloomswap-describe ${template} ${name}
    DEPENDS bloomswap-describe ${template} VERBATIM)
endforeach()
add_custom_target(manuals ALL DEPENDS ${described})
configure_file(bloomswap.pc.in bloomswap.pc @ONLY)

set(built ${CMAKE_CURRENT_BINARY_DIR})
set(root ${PROJECT_SOURCE_DIR})
set(share ${CMAKE_INSTALL_DATADIR})
set(doc ${CMAKE_INSTALL_DOCDIR})

install(TARGETS bloomswap)
install(TARGETS libbloomswap EXPORT bloomswap INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/bloomswap)
install(EXPORT bloomswap NAMESPACE bloomswap:: FILE bloomswap-config.cmake DESTINATION ${package})
write_basic_package_version_file(bloomswap-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${built}/bloomswap-config-version.cmake DESTINATION ${package})
install(FILES ${built}/bloomswap.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${built}/bloomswap.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${built}/bloomswap.bash DESTINATION ${share}/bash-completion/completions
  RENAME bloomswap)
install(FILES ${built}/bloomswap.zsh DESTINATION ${share}/zsh/site-functions RENAME _bloomswap)
install(DIRECTORY ${root}/config/systemd/ DESTINATION lib/systemd/system)

# Laid out as in the source tree, so that the links between them hold.
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${root}
  ${root}/*.md ${root}/lib/*/README.md ${root}/tests/*/README.md ${root}/worker/*/README.md)
foreach(page IN LISTS pages ITEMS LICENSE lib/include/bloomswap.h lib/native/add.lua)
  cmake_path(GET page PARENT_PATH folder)
  install(FILES ${root}/${page} DESTINATION ${doc}/${folder})
endforeach()
install(DIRECTORY ${root}/config ${root}/docs ${root}/sql DESTINATION ${doc})

set(deb ${CMAKE_CURRENT_SOURCE_DIR}/deb)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "the bloomswap authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "rebuilds Bloom filters in Redis from PostgreSQL")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
A Bloom filter cannot forget. bloomswap makes it forget by building it anew
from PostgreSQL and swapping it in while the application keeps writing. The
package also holds libbloomswap, the C client of its native filters.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${deb}/conventions.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
# Beside what dpkg-shlibdeps finds. It would accept xxHash 0.7, whose XXH3 gives other hashes.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata, libxxhash0 (>= 0.8)")
# Newer releases keep names such as US/Eastern there. Older ones have no such package.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata-legacy)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${deb}/postinst ${deb}/prerm ${deb}/postrm ${deb}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
