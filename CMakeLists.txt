cmake_minimum_required(VERSION 3.22)
project(hostler VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# hostler waits on other programs, so -O2 would cost build time and gain nothing.
if(NOT CMAKE_BUILD_TYPE AND NOT HOSTLER_SANITIZE)
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)

include(cmake/Sanitizers.cmake)
include(cmake/Console.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

hostler_protocol()
hostler_console()

# A layer uses only the layers above it.
hostler_layer(base hostler_proto)
hostler_layer(net hostler_base)
hostler_layer(store hostler_base SQLiteCpp sqlite3)
hostler_layer(hardware hostler_base)
hostler_layer(spec hostler_hardware)
hostler_layer(formats hostler_spec yaml-cpp)
hostler_layer(slurm hostler_spec)
hostler_layer(burn_in hostler_slurm)
hostler_layer(providers hostler_spec hostler_net)
hostler_layer(agent hostler_hardware hostler_net)
hostler_layer(steward hostler_providers hostler_slurm hostler_store)
hostler_layer(director hostler_providers hostler_slurm hostler_store)
hostler_layer(api hostler_director hostler_formats hostler_console)
hostler_layer(cli hostler_api hostler_burn_in hostler_agent hostler_steward)

add_executable(hostler src/main.cc)
target_link_libraries(hostler hostler_cli)
set_source_files_properties(src/cli/command_line.cc PROPERTIES COMPILE_DEFINITIONS HOSTLER_VERSION="${PROJECT_VERSION}")

# The manual page comes from running the program.
if(NOT CMAKE_CROSSCOMPILING)
  include(cmake/Package.cmake)
endif()
