# The libraries that tickd's own libraries link. The installed package includes this file too.
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(tickd_xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(tickd_zstd REQUIRED IMPORTED_TARGET libzstd)
