set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# nadir_generate(TARGET ROOT FILE [GRPC]): compiles ROOT/FILE into the target.
function(nadir_generate target root file)
  string(REGEX REPLACE "\\.proto$" "" stem ${PROJECT_BINARY_DIR}/generated/${file})
  set(sources ${stem}.pb.cc)
  set(headers ${stem}.pb.h)
  set(flags --cpp_out=${PROJECT_BINARY_DIR}/generated)
  if(ARGN)
    list(APPEND sources ${stem}.grpc.pb.cc)
    list(APPEND headers ${stem}.grpc.pb.h)
    list(APPEND flags --grpc_out=${PROJECT_BINARY_DIR}/generated
         --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  file(GLOB imports ${PROJECT_SOURCE_DIR}/proto/nadir/v1/*.proto)
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto -I ${root} ${flags} ${root}/${file}
    DEPENDS ${root}/${file} ${imports}
    VERBATIM)
  target_sources(${target} PRIVATE ${sources} ${headers})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-O1;-w"
    SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# The messages, their translation to the core's types, and the model file.
nadir_library(nadir_proto *.cc)
foreach(name spec data model)
  nadir_generate(nadir_proto ${CMAKE_CURRENT_SOURCE_DIR} nadir/v1/${name}.proto)
endforeach()
nadir_generate(nadir_proto ${CMAKE_CURRENT_SOURCE_DIR} nadir/v1/service.proto GRPC)
target_include_directories(nadir_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(nadir_proto
  PUBLIC nadir_types absl::time gRPC::grpc++ protobuf::libprotobuf
  PRIVATE ZLIB::ZLIB)
