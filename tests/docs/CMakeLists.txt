foreach(name examples problems)
  add_test(NAME docs_${name}_test COMMAND ${SYSTEM_PYTHON} -B -m unittest ${name}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(docs_${name}_test PROPERTIES ENVIRONMENT NADIR_BIN=$<TARGET_FILE_DIR:nadir>)
endforeach()
