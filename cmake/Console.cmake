# Builds console/ with Vite, and makes the result the library hostler_console. No header tells of its content, so a
# change to the console compiles nothing else.
function(hostler_console)
  find_program(NPM npm REQUIRED)
  set(console ${PROJECT_SOURCE_DIR}/console)
  set(built ${PROJECT_BINARY_DIR}/console)

  set(installed ${console}/node_modules/.package-lock.json)
  add_custom_command(
    OUTPUT ${installed}
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-console
    DEPENDS ${console}/package.json ${console}/package-lock.json
    COMMENT "Installing the console's packages")

  file(GLOB settings CONFIGURE_DEPENDS ${console}/*.html ${console}/*.json ${console}/*.ts)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${console}/src/* ${console}/public/*)
  list(FILTER sources EXCLUDE REGEX "\\.test\\.tsx?$")
  # Rewritten only when the list changes, so that removing a file counts as a change too.
  file(CONFIGURE OUTPUT ${GENERATED}/console_sources.txt CONTENT "${sources}")
  set(embed ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(
    OUTPUT ${GENERATED}/console_files.cc
    COMMAND ${NPM} run --silent build -- --outDir ${built} --logLevel warn
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${built} -DSYMBOL=hostler_console_files -DOUT=${GENERATED}/console_files.cc
            -P ${embed}
    WORKING_DIRECTORY ${console}
    DEPENDS ${installed} ${settings} ${sources} ${GENERATED}/console_sources.txt ${embed}
    COMMENT "Building the console"
    VERBATIM)
  add_library(hostler_console STATIC ${GENERATED}/console_files.cc)
endfunction()
