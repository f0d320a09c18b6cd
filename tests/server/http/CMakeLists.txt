# The system's Python, which is the one that sees Debian's Selenium.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(name site browser)
  add_test(NAME http_${name}_test COMMAND ${SYSTEM_PYTHON} -B -m unittest ${name}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(http_${name}_test PROPERTIES ENVIRONMENT NADIR_BIN=$<TARGET_FILE_DIR:nadir>)
endforeach()
