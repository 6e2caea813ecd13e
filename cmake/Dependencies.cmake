# Every library is linked statically: the one binary is copied to machines that have none of them.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RPC REQUIRED grpc++ protobuf)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)

add_library(hostler_third_party INTERFACE)
list(REMOVE_DUPLICATES RPC_STATIC_LIBRARIES)
list(TRANSFORM RPC_STATIC_LIBRARIES PREPEND -l)
list(JOIN RPC_STATIC_LIBRARIES " " rpc_libraries)
target_link_libraries(hostler_third_party INTERFACE "-Wl,--start-group ${rpc_libraries} -Wl,--end-group")

add_link_options(-pthread -Wl,--gc-sections)
find_program(MOLD mold)
# A cross-compiler does not find it.
if(MOLD AND NOT CMAKE_CROSSCOMPILING)
  add_link_options(-fuse-ld=mold)
endif()
