nadir_test(io_test nadir_io ZLIB::ZLIB)
