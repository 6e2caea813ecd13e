# What `cmake --install` installs, and what `make package` packs. No file names the prefix, so any will do.
add_custom_command(
  TARGET hostler POST_BUILD
  COMMAND hostler internal manual > hostler.1
  COMMAND gzip --best --no-name --force hostler.1
  BYPRODUCTS hostler.1.gz)

install(TARGETS hostler DESTINATION bin)
# After `make arm64`.
install(PROGRAMS ${PROJECT_BINARY_DIR}/hostler-arm64 DESTINATION bin OPTIONAL)
install(FILES ${PROJECT_BINARY_DIR}/hostler.1.gz DESTINATION share/man/man1)
install(FILES packaging/completions/hostler.bash DESTINATION share/bash-completion/completions RENAME hostler)
install(FILES packaging/completions/hostler.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh looks in the first under /usr, and every zsh in the second under /usr/local.
install(FILES packaging/completions/_hostler DESTINATION share/zsh/vendor-completions)
install(FILES packaging/completions/_hostler DESTINATION share/zsh/site-functions)
install(FILES packaging/hostler-server.service DESTINATION lib/systemd/system)
install(FILES packaging/usr.bin.hostler DESTINATION share/hostler/apparmor)
install(FILES README.md DESTINATION share/doc/hostler)
install(FILES LICENSE DESTINATION share/doc/hostler RENAME copyright)
install(DIRECTORY docs examples DESTINATION share/doc/hostler)

# The package depends on what scripts/setup installs for running.
set(package_lists ${PROJECT_SOURCE_DIR}/scripts/lib/packages.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${package_lists})
execute_process(
  COMMAND bash -c [[. "$0" && printf '%s, ' "${RUN_PACKAGES[@]/|/ | }"]] ${package_lists}
  OUTPUT_VARIABLE run_packages
  COMMAND_ERROR_IS_FATAL ANY)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The hostler maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "turns one file into a running Slurm cluster")
set(CPACK_PACKAGE_DESCRIPTION [[
The cluster has job accounting, login nodes, shared homes and compute nodes
that come and go with the queue. It runs in sandboxes on this computer, on
machines that you own, or on Google Cloud.]])
set(CPACK_PACKAGE_FILE_NAME hostler-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
# Whatever the builder's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${run_packages}ca-certificates, passwd (>= 1:4.13)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ansible-core, bash-completion, prometheus")
foreach(script postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/${script})
endforeach()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
